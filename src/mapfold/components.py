"""The five programmable parts of a job, and what they are handed."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Set
from enum import Flag, IntEnum, auto
from typing import IO, TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeVar

from .errors import BadRecord, UsageError
from .storage.files import File, list_files, reading

if TYPE_CHECKING:
    from pathlib import Path

    from .kernels import Batch

K = TypeVar("K")
V = TypeVar("V")
Part = TypeVar("Part")
Pairs: TypeAlias = Iterable[tuple[K, V]]
MaybePairs: TypeAlias = Pairs[Any, Any] | None
RecordStream: TypeAlias = Iterable[tuple[Any, Any] | BadRecord]


class Trait(Flag):
    """What a part of a job declares about itself, with `declares`. A subclass declares its own, or has none."""

    NONE = 0
    BUILT_IN = auto()  # it runs none of the user's code
    STATELESS = auto()  # it carries nothing from one record to the next that the answer could show
    COUNTS = auto()  # it gives (item, 1), or (item, count)
    MEASURES = auto()  # it gives (item, number), in an order that does not matter
    COUNTS_BY_PATH = auto()  # it gives (item, (path, count))
    KEEPS_ORDER = auto()  # its operator gives the very pairs that it does, in the same order


def declares(traits: Trait) -> Callable[[Part], Part]:
    def declare(part: Part) -> Part:
        part._traits = traits  # type: ignore[attr-defined]
        return part

    return declare


built_in = declares(Trait.BUILT_IN)


def has_trait(part: object, trait: Trait) -> bool:
    of_its_class = vars(type(part)).get("_traits", Trait.NONE)
    declared: Trait = getattr(part, "__dict__", {}).get("_traits", of_its_class)
    return declared._value_ & trait._value_ == trait._value_  # `in` is slow, and this is asked for every file


def is_built_in(part: object) -> bool:
    return part is None or has_trait(part, Trait.BUILT_IN)


def definer_of(part: object, method: str) -> type:
    return next(cls for cls in type(part).__mro__ if method in vars(cls))


class Shape(IntEnum):
    """What a row of a format's batches is to a mapper."""

    LINE = 1  # (offset, text)
    PARAGRAPH = 2
    FILE = 3  # (path, text)
    KEY_AND_VALUE = 4
    JSON = 5  # (offset, the parsed line)
    CSV = 6  # (offset, a dict or a list)
    PAIR = 7  # a stored one
    CELLS = 8  # (offset or row number, the chosen fields)
    RUNNING_LINE = 9  # a line that continues the one before


class Dealt(NamedTuple):
    """What came before a split in its stream."""

    lines_before: int = 0
    encoding: str = ""
    bom: int = 0


class Section(NamedTuple):
    """A chapter, say. Sections sort in reading order."""

    source: int  # grows from file to file
    offset: int  # of its heading; -1 for what comes before a file's first
    name: str


class Split(NamedTuple):
    """A stretch of input for one mapper. A format of your own may put what it likes in `start`, `end` and `data`."""

    path: str
    start: int = 0
    end: int | None = None
    data: Any = None  # a note from the format that made or cut it, to its own `read`
    file: File | None = None
    dealt: Dealt | None = None  # set if `file` is a temporary copy of just this split of a stream
    is_stored: bool = False  # `file` holds the pairs of Items, of a Result or of the step before
    number: int = 0  # its place among a step's splits, for a mapper that takes each as a task of its own
    rows: range | None = None  # only these of its records are mapped, because it is shared among tasks
    section: Section | None = None  # the one that it lies in, if the input is divided into sections

    @property
    def name(self) -> str:
        return os.path.basename(self.path)

    @property
    def is_copy(self) -> bool:
        """Whether its file is a temporary one, dealt out from a stream."""
        return self.dealt is not None

    @property
    def size(self) -> int:
        """Roughly how many bytes there are to read."""
        if self.end is not None:
            return self.end - self.start
        return self.file.size - self.start if self.file else 0

    def open(self) -> IO[bytes]:
        """The split's file from its beginning, decompressed if its suffix says so."""
        return self.file.open() if self.file else open(self.path, "rb")


def announce(split: Split, opened: IO[bytes]) -> None:
    """Tell a remote file how far it will be read, so that it fetches no more."""
    if split.file and hasattr(opened, "will_read_to"):
        opened.will_read_to(split.file.size if split.end is None else split.end)


class Cutter(NamedTuple):
    """How the engine wants a file cut."""

    size: int
    stream_size: Callable[[int], int]  # the size for the next piece of a stream, given how much has been dealt
    deal_from: int  # a compressed file this large would hold up the job, so one reader deals it out
    spool: Callable[[Callable[[IO[bytes]], object]], File]  # makes a temporary file, which the callback fills

    def copy_of(self, split: Split) -> Split:
        """A stream as one temporary file, which can be read again and from anywhere."""
        with reading(split.path), split.open() as stream:
            return split._replace(file=self.spool(lambda copy: shutil.copyfileobj(stream, copy)), dealt=Dealt())


class _Default:
    """An attribute that the engine sets. Outside a job, as in a unit test, it starts empty."""

    def __init__(self, name: str, make: Callable[[], Any]) -> None:
        self.name, self.make = name, make

    def __get__(self, part: object, cls: type) -> Any:
        # In __init__, an empty config would be taken for the job's.
        frame: Any = sys._getframe(1)
        while frame and not (frame.f_code.co_name.endswith("init__") and frame.f_locals.get("self") is part):
            frame = frame.f_back
        if part is None or frame:
            raise AttributeError(f"'{cls.__name__}' object has no attribute '{self.name}'")
        return vars(part).setdefault(self.name, self.make())


def _with_defaults(**own: Callable[[], Any]) -> Callable[[Part], Part]:
    def add(cls: Part) -> Part:
        makers: dict[str, Any] = {"config": dict, "counters": Counter, "files": dict, **own}
        for name, make in makers.items():
            setattr(cls, name, _Default(name, make))
        return cls

    return add


class Component:
    """The engine sets these on the fresh copy that it makes for each split or partition."""

    config: Mapping[str, Any]
    counters: Counter[Any]
    files: Mapping[str, "Path"]
    scratch: str  # a temporary folder


@built_in
class InputFormat(Component):
    shape: Shape | None = None  # set by a built-in format that gives `batches`
    detail: Any = None  # what else the rows of its batches need to be records, such as the names of columns
    shared: dict[Any, Any]  # for what the splits of one task can all use

    @property
    def opens_zips(self) -> bool:
        """Whether a zip is a folder. A `read` of your own is given the zip itself, unless you set this to True."""
        return is_built_in(definer_of(self, "read"))

    def splits(self, source: str) -> Iterable[Split]:
        """Divide a source. By default it is a path, folder or glob, and each file is one split."""
        return (Split(path, file=file) for path, file in list_files(source, self.opens_zips))

    def read(self, split: Split) -> RecordStream:
        """Give the split's (key, value) records, or a BadRecord in place of each that is broken."""
        raise NotImplementedError(f"{type(self).__name__} must define read(self, split)")

    def batches(self, split: Split) -> Iterator["Batch | RecordStream"]:
        """The same records as `read`, in the form that an operator takes wherever that can be done."""
        yield self.read(split)

    def cut(self, split: Split, cutter: Cutter) -> Iterator[Split]:
        """Divide a split further, if the format can. This runs in the driver or, on Spark, on an executor."""
        if split.file and split.file.is_pipe:
            split = cutter.copy_of(split)
        yield split

    def for_file(self, split: Split) -> "InputFormat":
        """The format that cuts and reads this split, for a format that treats files differently."""
        return self

    def with_encoding(self, encoding: str | None = None, errors: str | None = None) -> "InputFormat":
        """A copy that decodes its text so, as `--encoding` and `--encoding-errors` ask. None changes nothing."""
        raise UsageError(f"--encoding does not apply: the job's {type(self).__name__} does not define with_encoding")

    def locate(self, split: Split, key: Any, index: int) -> str:
        """Where a record is, for a message. `index` counts the split's records from 0."""
        return f"{split.path}, record {index + 1}"

    def advance(self, count: int) -> None:
        """Call this with the number of bytes just read, to show progress within a split."""

    def note(self, fact: Hashable) -> None:
        """Call this while reading, with something that `review` should know."""

    def review(self, facts: Set[Any]) -> Iterable[str]:
        """Given every task's notes once the input is read: lines for the job's summary. It may raise InputError."""
        return ()


@built_in
@_with_defaults(split=lambda: Split("input"))
class Mapper(Component):
    split: Split

    def setup(self) -> MaybePairs:
        return None

    def map(self, key: Any, value: Any, /) -> MaybePairs:
        return [(key, value)]

    def cleanup(self) -> MaybePairs:
        return None


@built_in
@_with_defaults(partition=int)
class Reducer(Component):
    """One copy sees a whole partition, in key order."""

    partition: int | str | None  # None in a combiner

    def setup(self) -> MaybePairs:
        return None

    def reduce(self, key: Any, values: Iterator[Any], /) -> MaybePairs:
        return ((key, value) for value in values)

    def cleanup(self) -> MaybePairs:
        return None


class Fold(Component):
    """A reducer that builds up one state for each key, and so can be its own combiner."""

    def start(self) -> Any:
        """The state before any value."""
        raise NotImplementedError(f"{type(self).__name__} must define start(self)")

    def add(self, state: Any, value: Any, /) -> Any:
        """The state after one more value."""
        raise NotImplementedError(f"{type(self).__name__} must define add(self, state, value)")

    def merge(self, earlier: Any, later: Any, /) -> Any:
        """One state for the values of two."""
        raise NotImplementedError(f"{type(self).__name__} must define merge(self, earlier, later)")

    def finish(self, state: Any, /) -> Any:
        """The key's result."""
        return state


@built_in
class OutputFormat(Component):
    def write(self, pairs: Iterable[tuple[Any, Any]], file: IO[bytes]) -> None:
        """Write one part to a binary file. The engine names the file, and commits it."""
        raise NotImplementedError(f"{type(self).__name__} must define write(self, pairs, file)")

    def part_name(self, kind: str, number: int, rows: int) -> str | None:
        """The name of a part file, or None to leave it out. `kind` is m for a map-only job, and otherwise r."""
        return f"part-{kind}-{number:05}"

    def for_suffix(self, suffix: str) -> "OutputFormat":
        """The format to use when the output is one file with this suffix."""
        return self

    def metadata(self) -> Mapping[str, Any] | None:
        """Anything that a reader of the output folder needs to know. It is stored there as JSON."""
        return None
