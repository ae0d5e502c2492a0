"""Pairs as a source and as a result."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self, overload

from .errors import UsageError
from .sending.classes import Classes
from .shuffle.pieces import Piece, PieceStore
from .storage.scratch import Scratch
from .support.generics import Generic, Key, Value

if TYPE_CHECKING:
    import pandas
    import polars

_SHOWN_ROWS = 20


class Items(Generic[Key, Value]):
    """(key, value) pairs in memory, as a job's source. A mapping gives its items."""

    if TYPE_CHECKING:

        @overload
        def __init__(self, pairs: Mapping[Key, Value]) -> None: ...

        @overload
        def __init__(self, pairs: Iterable[tuple[Key, Value]]) -> None: ...

    def __init__(self, pairs: Iterable[tuple[Any, Any]] | Mapping[Any, Any]) -> None:
        self.pairs = list(pairs.items() if isinstance(pairs, Mapping) else pairs)


class Summary:
    """What a run read, skipped and gave."""

    def __init__(self) -> None:
        self.bytes = 0  # of input
        self.records = 0  # read from the input, bad ones included
        self.pairs = 0  # given by the first mapper
        self.keys: int | None = 0  # distinct keys, or groups, in the first shuffle; None if rare ones were left out
        self.rows = 0  # in the result
        self.compiled: list[tuple[int, int]] = []  # for each step, the records that a compiled mapper took, and all
        self.skipped = 0
        self.skipped_examples: list[str] = []
        self.notes: list[str] = []  # what the input format has to say, such as the title rows that it passed over
        self.retries = 0  # tasks that were run again because their worker died
        self.resumed = 0  # steps that were taken from a checkpoint
        self.counters: Counter[Any] = Counter()

    def __repr__(self) -> str:
        return f"Summary({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class Result(Generic[Key, Value]):
    """A job's pairs, which can be read any number of times. They stay on disk, or in Spark, until it is closed.

    A result that is collected closes itself.
    """

    def __init__(
        self,
        pieces: list[Piece] | None,
        piece_store: PieceStore,
        scratch: Scratch,
        classes: Classes,
        summary: Summary,
        columns: tuple[str, ...] | None = None,
    ) -> None:
        self._pieces, self._piece_store, self._scratch = pieces, piece_store, scratch
        self._classes = classes  # its values may refer to these
        self._columns = columns
        self.summary = summary

    @property
    def counters(self) -> Counter[Any]:
        return self.summary.counters

    def stored(self) -> tuple[list[Piece], PieceStore, Classes]:
        """What a later job needs in order to read it."""
        if self._pieces is None:
            raise UsageError("this result was run with keep=False, so its pairs are only in its output")
        if self._scratch.closed:
            raise UsageError("this result has been closed")
        return self._pieces, self._piece_store, self._classes

    def __iter__(self) -> Iterator[tuple[Key, Value]]:
        # A generator, so that the result is not collected while it is being read.
        yield from self._piece_store.pairs(self.stored()[0])

    def __len__(self) -> int:
        return self.summary.rows

    def __repr__(self) -> str:
        return f"<mapfold.Result of {len(self):,} pairs>"

    def _repr_html_(self) -> str | None:
        from .display.html_table import html_table
        from .display.text import plural
        from .formats.output.frames import columns_of, shown_rows

        if self._pieces is None or self._scratch.closed:
            return None
        table = columns_of(islice(self, _SHOWN_ROWS), self._columns)
        notes = [f"the first {_SHOWN_ROWS} of " * (len(self) > _SHOWN_ROWS) + plural(len(self), "row")]
        if self.summary.skipped:
            notes.append(f"skipped {plural(self.summary.skipped, 'bad record')}: {self.summary.skipped_examples[0]}")
        notes += [f"counter {name}: {count:,}" for name, count in self.counters.most_common(_SHOWN_ROWS)]
        return html_table(list(table), shown_rows(table), note="\n".join(notes))

    def to_pandas(self, columns: Sequence[str] | None = None) -> "pandas.DataFrame":
        """A row for each pair, with tuples and dataclasses spread over columns. `columns` renames them."""
        from .formats.output.frames import to_pandas

        return to_pandas(self, self._columns, columns)

    def to_polars(self, columns: Sequence[str] | None = None) -> "polars.DataFrame":
        """A row for each pair, with tuples and dataclasses spread over columns. `columns` renames them."""
        from .formats.output.frames import to_polars

        return to_polars(self, self._columns, columns)

    def __reduce__(self) -> Any:
        raise TypeError("a Result stays on the disk of the job that made it; use dict(result) or list(result)")

    def close(self) -> None:
        self._scratch.close()
        self._piece_store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.close()
