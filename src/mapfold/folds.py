"""The stock folds."""

from typing import TYPE_CHECKING, Any

from .components import Fold
from .kernels import add_values

if TYPE_CHECKING:
    from .signatures import Summable


class Sum(Fold):
    """Adds numbers without ever wrapping, and tuples element by element."""

    def start(self) -> Any:
        return 0

    def add(self, state: Any, value: "Summable") -> Any:
        return add_values(state, value)

    def merge(self, earlier: Any, later: Any) -> Any:
        return add_values(earlier, later)


class Count(Sum):
    """The number of values, whatever they are."""

    def add(self, state: int, value: object) -> int:
        return state + 1


class Mean(Fold):
    """The mean of numbers, or of tuples element by element."""

    def start(self) -> tuple[Any, int]:
        return 0, 0

    def add(self, state: tuple[Any, int], value: "Summable") -> tuple[Any, int]:
        return add_values(state[0], value), state[1] + 1

    def merge(self, earlier: tuple[Any, int], later: tuple[Any, int]) -> tuple[Any, int]:
        return add_values(earlier[0], later[0]), earlier[1] + later[1]

    def finish(self, state: tuple[Any, int]) -> Any:
        total, count = state
        return tuple(self.finish((item, count)) for item in total) if isinstance(total, tuple) else total / count


class _Extreme(Fold):
    """The state is a tuple of the best value so far, or an empty one. Of equal values, the first wins."""

    def beats(self, value: Any, best: Any) -> bool:
        raise NotImplementedError

    def start(self) -> tuple[Any, ...]:
        return ()

    def add(self, state: tuple[Any, ...], value: object) -> tuple[Any, ...]:
        # NaN is neither above nor below anything. Letting it win keeps the answer the same however values are split.
        return (value,) if not state or value != value or self.beats(value, state[0]) else state

    def merge(self, earlier: tuple[Any, ...], later: tuple[Any, ...]) -> tuple[Any, ...]:
        return self.add(earlier, later[0]) if later else earlier

    def finish(self, state: tuple[Any, ...]) -> Any:
        return state[0]


class Min(_Extreme):
    def beats(self, value: Any, best: Any) -> bool:
        return bool(value < best)


class Max(_Extreme):
    def beats(self, value: Any, best: Any) -> bool:
        return bool(value > best)
