"""The map operators of one task: one for each shape of batch, which its splits share."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from ..components import Shape, Split, Trait, has_trait, is_built_in
from ..formats.text.small_files import not_taken_together
from ..kernels import Operator, Sink, count_lines
from ..planning.plan import COMPILED_SHAPES, Compiling, PhysicalStep
from ..planning.steps import cannot_compile
from ..shuffle.pieces import format_of
from .attempt import Attempt
from .map_result import MapResult


class Operators:
    def __init__(
        self,
        attempt: Attempt,
        planned: PhysicalStep,
        sink: Sink,
        budget: int,
        size: int,
        by_words: bool,
        result: MapResult,
    ) -> None:
        self.attempt, self.planned, self.sink, self.budget, self.result = attempt, planned, sink, budget, result
        self.makers = dict(planned.operators)
        self.made: dict[Shape, Operator] = {}
        self.shared: dict[Any, Any] = {}  # for the formats
        if planned.mapper.applies_to(size):
            from .compiled import CompiledMapper

            self.makers = {
                shape: partial(CompiledMapper, planned, shape, by_words, result) for shape in COMPILED_SHAPES
            }

    def _for_shape(self, shape: Shape | None) -> Operator | None:
        if shape in self.makers and shape not in self.made:
            self.made[shape] = self.makers[shape](self.sink, self.budget)
        return self.made.get(shape) if shape else None

    def for_split(self, shape: Shape | None, split: Split, mapper: object) -> Operator | None:
        operator = self._for_shape(shape)
        if operator is None and self.planned.mapper.when is Compiling.OR_FAIL:
            raise cannot_compile(self.planned.step.mapper, "its input format is not one of those that are compiled")
        return operator if operator and operator.begin(split, mapper) else None

    def places_left(self, splits: Sequence[Split]) -> Iterator[int]:
        """Count small files many at a time, if a built-in mapper can. Gives the places of all other splits, in turn."""
        input, mapper = self.attempt.plan.input, self.planned.step.mapper
        can_join = Shape.LINE in self.planned.operators and has_trait(mapper, Trait.COUNTS) and is_built_in(input)
        if not can_join or self.attempt.watcher.sees_each_split:
            return iter(range(len(splits)))
        return not_taken_together(splits, lambda split: format_of(split, input), self._take_lines)

    def _take_lines(self, lines: bytearray, size: int) -> bool:
        count, operator = count_lines(lines), self._for_shape(Shape.LINE)
        if not operator or not operator.take_lines(lines):
            return False
        self.result.records += count
        self.attempt.advance(size)
        return True

    def close(self) -> None:
        for operator in self.made.values():
            operator.close()
            self.result.pairs += operator.saved
