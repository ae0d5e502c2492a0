"""Turn an exception in a job's code into one message: what failed, on which input, and the user's own traceback."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..components import is_built_in
from ..errors import BadRecord, CannotCompile, Error, InputError, JobError, OutputError, PairError, RoutingError
from ..kernels import WordNeedsLine
from ..planning.steps import name_of
from ..storage.urls import without_credentials

# The mistakes of a first job: what Python says, and what to do.
_HINTS = {
    r"^TypeError: \S+\(\) (takes .*positional argument|missing \d+ required positional)": (
        "The parameters are mapper(key, value), reducer(key, values), partitioner(key, partitions) and group_by(key). "
        "A method has self before them."
    ),
    r"_core\.Values": (
        "A reducer is f(key, values), and the values are a stream. For a length, an index or a sort, use list(values). "
        "For a plain total, the reducer can be mf.Sum()."
    ),
    r"^AttributeError: 'int' object has no attribute '(split|strip|lower)'": (
        "If this is a mapper of lines, its parameters are (offset, line), in that order."
    ),
    r"^AttributeError: '\w+' object has no attribute '(config|counters|files)'": (
        "A Mapper or Reducer gets this as its task starts: use it in setup(), not in __init__."
    ),
    r"^Sum adds numbers .* not a str": "Turn text into a number with int() or float().",
    r"write `yield key, value`": "To give them with `return`, put them in a list: return [(key, value)].",
    r"^BdbQuit": "A debugger works only with --engine inline (engine=mf.Inline() in Python).",
    r"^ModuleNotFoundError: No module named 'mrjob'": "Run an mrjob script with: mapfold mrjob SCRIPT.py INPUT...",
}
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep


def is_fatal(error: BaseException) -> bool:
    """Whether an error says nothing about the record at hand, and so passes through as it is."""
    return isinstance(
        error, (InputError, OutputError, JobError, CannotCompile, MemoryError, KeyboardInterrupt, WordNeedsLine)
    )


def summarize(error: BaseException) -> str:
    return str(error) if isinstance(error, Error) else f"{type(error).__name__}: {error}"


def describe(error: BaseException) -> str:
    """The traceback without mapfold's own frames; or only the message, if it says all there is to say."""
    import traceback

    report = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = report
    while link:
        link.stack[:] = [frame for frame in link.stack if not is_own(frame.filename)]
        link = link.__cause__ or link.__context__
    if isinstance(error, BadRecord) or (isinstance(error, PairError) and not report.stack):
        return str(error)
    return "\n" + "".join(report.format()).rstrip()


def _hint(error: BaseException) -> str:
    import traceback

    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_from_debugger = files and os.path.basename(files[-1]) == "pdb.py"  # which exits, from Python 3.14
    text = "BdbQuit" if is_from_debugger else summarize(error)
    if text.startswith("TypeError") and "positional" in text and not all(map(is_own, files)):
        return ""  # a call of the user's own
    return next((f"\n{hint}" for pattern, hint in _HINTS.items() if re.search(pattern, text)), "")


def is_own(filename: str) -> bool:
    return (
        filename.startswith(_PACKAGE)
        or filename.startswith("mapfold/kernels/")
        or filename.endswith(f"{os.sep}contextlib.py")
    )


def title(role: str, part: object) -> str:
    """Such as 'the mapper parse (job.py, line 3)'."""
    if part is None:
        return "the job"
    code = None if is_built_in(part) else getattr(part, "__code__", None)
    place = f" ({os.path.basename(code.co_filename)}, line {code.co_firstlineno})" if code else ""
    return f"{role} {name_of(part)}{place}"


def failure(what: str, error: BaseException, advice: str = "", where: str = "") -> JobError:
    """A hint on the job's code takes the place of the advice, which is for bad data."""
    if isinstance(error, RoutingError) and error.__cause__:
        import reprlib

        culprit = f"{title(error.role, error.part)} failed on the key {reprlib.repr(error.key)}"
        return failure(culprit + where, error.__cause__)
    text, advice = describe(error), _hint(error) or advice
    return JobError(without_credentials(f"{what}:{'' if text[:1] == chr(10) else ' '}{text}{advice}"))


@contextmanager
def blaming(role: str, part: object, where: str | Callable[[], str] = "") -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if is_fatal(error):
            raise
        raise failure(f"{title(role, part)} failed{where if isinstance(where, str) else where()}", error) from error
