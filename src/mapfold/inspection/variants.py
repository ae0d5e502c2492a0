"""Other ways in which the engine is free to run a step. A small input would never bring them about by itself."""

import copy
from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import chain, islice
from typing import Any, NamedTuple, Self, cast

from ..components import Component, Fold, Mapper, MaybePairs, Pairs, Reducer, is_built_in
from ..planning.steps import BulkMapper, BulkReducer, Step, keeps_state, name_of

_COMBINER_ADVICE = (
    "A combiner may run any number of times, on any share of a key's values, so it must not change what the reducer "
    "makes of them. Remove it, or have it give what the mapper gives. A mean of means is not the mean: make mf.Mean() "
    "the reducer, or add up (value, 1) pairs with combiner=mf.Sum() and divide in the reducer. "
    "For floats that cancel out, use mf.Sum(), which is exact."
)
_FOLD_ADVICE = (
    "A key's values may be added to several states, which are then merged. So start() must give a new, empty state, "
    "and merge(earlier, later) must give the state that add() would have built from the values of both, in that order."
)


class Variant(NamedTuple):
    step: Step
    how: str
    advice: str


def variants_of(step: Step) -> list[Variant]:
    """None or three. The first runs no combiner, or never merges a fold's states."""
    part = step.combining
    name = name_of(part)
    if part is None or isinstance(part, BulkReducer) or (isinstance(step.reducer, Fold) and is_built_in(part)):
        return []
    if isinstance(step.reducer, Fold):
        return [
            Variant(step._replace(reducer=_Refolding(part, sizes), combiner=None), how, _FOLD_ADVICE)
            for sizes, how in [
                ((), f"with no call of {name}.merge"),
                ((1,), f"with {name}.merge called on two states"),
                ((2, 1), f"with {name}.merge called on its own result"),
            ]
        ]
    return [
        Variant(step._replace(combiner=combiner), how, _COMBINER_ADVICE)
        for combiner, how in [
            (None, f"without the combiner {name}"),
            (_Recombining(part, again=False), f"with the combiner {name} run on two shares of the values"),
            (_Recombining(part, again=True), f"with the combiner {name} run again on its own output"),
        ]
    ]


def with_mapper_restarted(step: Step) -> Step:
    """Mimic a second split, for a step that reads stored pairs: a few of those are one block, and are never split."""
    may_keep_state = keeps_state(step.mapper) and not is_built_in(step.mapper)
    is_cut = may_keep_state and not isinstance(step.mapper, BulkMapper)
    return step._replace(mapper=_Restarting(step.mapper)) if is_cut else step


class _Wrapper(Component):
    def __init__(self, part: Any) -> None:
        self.part, self.__name__ = part, name_of(part)
        self._batching = Step(part).batching

    def __deepcopy__(self, memo: object) -> Self:
        return copy.copy(self)  # `fresh` copies the part

    def fresh(self, **settings: Any) -> Any:
        if not isinstance(self.part, Component):
            return self.part
        part = copy.deepcopy(self.part)
        vars(part).update(settings, config=self.config, files=self.files, counters=self.counters)
        return part


def _shares(values: Iterator[Any], sizes: tuple[int, ...]) -> Iterator[Iterator[Any]]:
    """Shares of these sizes, and then the rest as a stream. None is empty."""
    stream = iter(values)
    for size in sizes:
        if share := list(islice(stream, size)):
            yield iter(share)
    for first in islice(stream, 1):
        yield chain([first], stream)


class _Refolding(_Wrapper):
    """A fold as a reducer that makes a state for each share of a key's values."""

    def __init__(self, fold: Any, sizes: tuple[int, ...]) -> None:
        super().__init__(fold)
        self.sizes = sizes

    @cached_property
    def fold(self) -> Any:
        return self.fresh()

    def __call__(self, key: Any, values: Iterator[Any]) -> Pairs[Any, Any]:
        fold = self.fold
        states = [reduce(fold.add, share, fold.start()) for share in _shares(values, self.sizes)]
        return [(key, fold.finish(reduce(fold.merge, states)))]


class _Recombining(_Wrapper, Reducer):
    """Two copies of a combiner. One takes each key's first values, and the other the rest.

    With `again`, the second also takes what the first gave.
    """

    def __init__(self, combiner: Any, again: bool) -> None:
        super().__init__(combiner)
        self.again = again

    def setup(self) -> Pairs[Any, Any]:
        self.copies = self.fresh(partition=None), self.fresh(partition=None)
        return self._hooks("setup")

    def reduce(self, key: Any, values: Iterator[Any]) -> Pairs[Any, Any]:
        earlier, later = self.copies
        shares = _shares(values, (2 if self.again else 1,))
        fed_back = []
        for pair in _combine(earlier, key, next(shares)) or ():
            if self.again and pair[0] == key:
                fed_back.append(copy.deepcopy(pair[1]))  # as it is at the moment of the yield
            else:
                yield pair
        for share in _shares(chain(fed_back, next(shares, ())), ()):
            yield from _combine(later, key, share) or ()

    def cleanup(self) -> Pairs[Any, Any]:
        return self._hooks("cleanup")

    def _hooks(self, name: str) -> Pairs[Any, Any]:
        for each in self.copies:
            if isinstance(each, Reducer):
                yield from getattr(each, name)() or ()


def _combine(combiner: Any, key: Any, values: Iterator[Any]) -> Any:
    if isinstance(combiner, Fold):
        return [(key, combiner.finish(reduce(combiner.add, values, combiner.start())))]
    return (combiner.reduce if isinstance(combiner, Reducer) else combiner)(key, values)


class _Restarting(_Wrapper, Mapper):
    """A mapper whose split ends after one record, and whose next copy takes the rest."""

    def setup(self) -> MaybePairs:
        self.records = 0
        return self._start()

    def _start(self) -> MaybePairs:
        self.mapper = cast(Mapper, self.fresh(split=self.split))
        return self.mapper.setup()

    def map(self, key: Any, value: Any) -> Pairs[Any, Any]:
        self.records += 1
        if self.records == 2:
            yield from self.cleanup() or ()
            yield from self._start() or ()
        yield from self.mapper.map(key, value) or ()

    def cleanup(self) -> MaybePairs:
        return self.mapper.cleanup()
