"""Supply the `mrjob.*` names for a while, hiding any real installation."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

MODULES = ("compat", "conf", "job", "options", "protocol", "py2", "runner", "step", "util")


@contextmanager
def modules_replaced(modules: Mapping[str, ModuleType]) -> Iterator[None]:
    """Whatever was imported under these names, or below them, is put back afterwards."""
    hidden = {name: module for name, module in sys.modules.copy().items() if name.partition(".")[0] in modules}
    for name in hidden:
        del sys.modules[name]
    sys.modules.update(modules)
    try:
        yield
    finally:
        for name in modules:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)


def mrjob_modules() -> dict[str, ModuleType]:
    modules = {name: import_module(f".api.{name}", __package__) for name in MODULES}
    package = ModuleType("mrjob")
    vars(package).update(modules, __path__=[], __version__="0.7.4")
    return {"mrjob": package, **{f"mrjob.{name}": module for name, module in modules.items()}}
