"""The stock folds. Each also offers an accumulator, which does its work for plain numbers inside the hash table."""

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING, Any

from .components import Fold, built_in
from .errors import UsageError
from .kernels import Adder, CountAdder, Extreme, FoldAccumulator, MeanAdder, check_summable, key_bytes

if TYPE_CHECKING:
    from .signatures import Summable


class StockFold(Fold):
    def accumulator(self) -> FoldAccumulator:
        """It is not used for a subclass of the user's, which may fold differently."""
        raise NotImplementedError


class _Adding(StockFold):
    def _add(self, total: Any, value: Any) -> Any:
        from .shuffle.sums import add

        # A subclass may take its state for a plain number.
        return add(total, value, is_exact=type(self) in (Sum, Mean))

    def _merged(self, states: Iterator[Any]) -> Any:
        return reduce(self.merge, states, self.start())


@built_in
class Sum(_Adding):
    """Adds numbers without ever wrapping, floats exactly, and tuples element by element."""

    def start(self) -> Any:
        return 0

    def add(self, state: Any, value: "Summable") -> Any:
        check_summable(value, 0)
        return self._add(state, value)

    def merge(self, earlier: Any, later: Any) -> Any:
        return self._add(earlier, later)

    def finish(self, state: Any) -> Any:
        from .shuffle.sums import finished

        return finished(state)

    def accumulator(self) -> FoldAccumulator:
        return Adder(self._merged, self.finish)


@built_in
class Count(Sum):
    """The number of values, whatever they are."""

    def add(self, state: int, value: object) -> int:
        return state + 1

    def accumulator(self) -> FoldAccumulator:
        return CountAdder(self._merged, self.finish)


@built_in
class Mean(_Adding):
    """The mean of numbers, or of tuples element by element. The state is their total and their count."""

    def start(self) -> tuple[Any, int]:
        return 0, 0

    def add(self, state: tuple[Any, int], value: "Summable") -> tuple[Any, int]:
        check_summable(value, 0)
        return self.merge(state, (value, 1))

    def merge(self, earlier: tuple[Any, int], later: tuple[Any, int]) -> tuple[Any, int]:
        return self._add(earlier[0], later[0]), earlier[1] + later[1]

    def finish(self, state: tuple[Any, int]) -> Any:
        total, count = state
        if type(total) not in (int, float, tuple):
            from .shuffle.sums import finished

            total = finished(total)
        return tuple(self.finish((item, count)) for item in total) if isinstance(total, tuple) else total / count

    def accumulator(self) -> FoldAccumulator:
        return MeanAdder(self._merged, self.finish)


class _Extreme(StockFold):
    """The state is a tuple of the best value so far, or an empty one. Of equal values, the first wins."""

    is_highest: bool

    def start(self) -> tuple[Any, ...]:
        return ()

    def add(self, state: tuple[Any, ...], value: Any) -> tuple[Any, ...]:
        # NaN is neither above nor below anything. Letting it win keeps the answer the same however values are split.
        wins = not state or value != value or (value > state[0] if self.is_highest else value < state[0])
        return (value,) if wins else state

    def merge(self, earlier: tuple[Any, ...], later: tuple[Any, ...]) -> tuple[Any, ...]:
        return self.add(earlier, later[0]) if later else earlier

    def finish(self, state: tuple[Any, ...]) -> Any:
        return state[0]

    def accumulator(self) -> FoldAccumulator:
        return Extreme(self.is_highest, lambda values: self.finish(reduce(self.add, values, self.start())))


@built_in
class Min(_Extreme):
    is_highest = False


@built_in
class Max(_Extreme):
    is_highest = True


@built_in
class Top(Fold):
    """A list of the `n` highest values, highest first. Of equal ones the earlier comes first, and NaN before all."""

    def __init__(self, n: int) -> None:
        if not isinstance(n, int) or n < 0:
            raise UsageError(f"Top takes the number of values to keep, not {n!r}")
        self.n = n

    def start(self) -> list[Any]:
        return []

    def add(self, state: list[Any], value: Any) -> list[Any]:
        return self.merge(state, [value])

    def merge(self, earlier: list[Any], later: list[Any]) -> list[Any]:
        earlier += later
        return self.finish(earlier) if len(earlier) > 2 * self.n + 64 else earlier

    def finish(self, state: list[Any]) -> list[Any]:
        ordered = sorted((value for value in state if value == value), reverse=True)
        return [*(value for value in state if value != value), *ordered][: self.n]


@built_in
class CountDistinct(Fold):
    """The exact number of different values, which may be whatever a key may. Those of one key must fit in memory."""

    def start(self) -> set[bytes]:
        return set()

    def add(self, state: set[bytes], value: Any) -> set[bytes]:
        state.add(key_bytes(value))
        return state

    def merge(self, earlier: set[bytes], later: set[bytes]) -> set[bytes]:
        earlier |= later
        return earlier

    def finish(self, state: set[bytes]) -> int:
        return len(state)
