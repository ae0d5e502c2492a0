"""The classes that a run's stored values refer to. This is not in `pickling`, which is slow to import."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Classes = dict[bytes, type]
# The module that a job's file is loaded as. Like `__main__`, it is sent to the workers, which never run it.
SCRIPT_MODULE = "__mapfold_job__"

classes_in_use: ContextVar[Classes | None] = ContextVar("classes_in_use", default=None)


@contextmanager
def noting_classes() -> Iterator[Classes]:
    """Gather the classes of the values that this process stores meanwhile. Workers will need them, as will a Result."""
    classes: Classes = {}
    token = classes_in_use.set(classes)
    try:
        yield classes
    finally:
        classes_in_use.reset(token)
