"""Turn an exception in a job's code into one message: what failed, on which input, and the user's own traceback."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..errors import BadRecord, Error, InputError, JobError, OutputError, PairError
from ..plan import is_stock, name_of
from ..urls import without_credentials

_VALUES_HINT = "\nIn f(key, values), the values are a stream. For a length or an index, use list(values)."
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def is_fatal(error: BaseException) -> bool:
    """Whether an error says nothing about the record at hand, and so passes through as it is."""
    return isinstance(error, (InputError, OutputError, JobError, MemoryError, KeyboardInterrupt))


def summarize(error: BaseException) -> str:
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"


def describe(error: BaseException) -> str:
    """The traceback without mapfold's own frames; or only the message, if it says all there is to say."""
    import traceback

    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if not _is_own(frame.filename)]
        link = link.__cause__ or link.__context__
    if isinstance(error, BadRecord) or (isinstance(error, PairError) and not report.stack):
        return str(error)
    is_about_values = isinstance(error, TypeError) and "_core.Values" in str(error)
    return "\n" + "".join(report.format()).rstrip() + (_VALUES_HINT if is_about_values else "")


def _is_own(filename: str) -> bool:
    return filename.startswith(_PACKAGE) or filename.endswith((f"kernels{os.sep}_core.py", f"{os.sep}contextlib.py"))


def title(role: str, part: object) -> str:
    """Such as 'the mapper parse (job.py, line 3)'."""
    if part is None:
        return "the job"
    code = None if is_stock(part) else getattr(part, "__code__", None)
    place = f" ({os.path.basename(code.co_filename)}, line {code.co_firstlineno})" if code else ""
    return f"{role} {name_of(part)}{place}"


def failure(what: str, error: BaseException, advice: str = "") -> JobError:
    text = describe(error)
    return JobError(without_credentials(f"{what}:{'' if text[:1] == chr(10) else ' '}{text}{advice}"))


@contextmanager
def blaming(role: str, part: object, where: str | Callable[[], str] = "") -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if is_fatal(error):
            raise
        raise failure(f"{title(role, part)} failed{where if isinstance(where, str) else where()}", error) from error
