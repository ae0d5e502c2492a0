"""Where a job's time goes: the user's hottest functions over all workers, the heaviest keys and the slowest tasks."""

import cProfile
import heapq
import os
import reprlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType
from typing import Any

from ..batches import one_by_one
from ..components import Split
from ..kernels import may_hold_pairs
from ..planning.steps import Function
from ..sending.user_modules import is_installed
from ..tasks.attempt import Outcome
from ..tasks.failures import is_own
from ..tasks.watching import Watcher

_SHOWN = 10
_KEYS_KEPT = 50_000


def _trim(keys: Counter[Any]) -> None:
    """Forget the rare keys, to bound memory. With very many keys, a count may therefore be too low."""
    if len(keys) > 2 * _KEYS_KEPT:
        kept = keys.most_common(_KEYS_KEPT)
        keys.clear()
        keys.update(dict(kept))


class _Profiler(Watcher):
    def __init__(self) -> None:
        self.keys: Counter[Any] = Counter()

    def run(self, run: Callable[[], Any], task: Any, attempt: Any) -> tuple[Any, Any]:
        profiler = cProfile.Profile()
        result = profiler.runcall(run)
        functions = {
            f"{code.co_qualname} ({os.path.basename(path)}, line {code.co_firstlineno})": entry.totaltime
            for entry in profiler.getstats()
            if isinstance(code := entry.code, CodeType)
            and not (is_own(path := code.co_filename) or is_installed(path) or path.startswith(("<frozen", "<string")))
        }
        step = getattr(task, "step", 0) + 1
        keys = {f"{reprlib.repr(key)} in step {step}": count for key, count in self.keys.most_common(1000)}
        return result, (functions, keys)

    def split(self, split: Split, records_before: int) -> bool:
        return True

    def mapper(self, function: Function | None) -> Function:
        def counted(key: Any, value: Any) -> Any:
            pairs = function(key, value) if function else [(key, value)]
            return self._counting(pairs) if may_hold_pairs(pairs) else pairs

        return counted

    def _counting(self, pairs: Any) -> Iterator[Any]:
        for pair in one_by_one(pairs):
            with suppress(TypeError, LookupError):  # the sink will say what is wrong with it
                self.keys[pair[0]] += 1
            _trim(self.keys)
            yield pair


class Profile:
    watcher = _Profiler

    def __init__(self) -> None:
        self.functions: Counter[str] = Counter()
        self.keys: Counter[str] = Counter()
        self.tasks: list[tuple[float, str]] = []

    def add(self, stage: str, task: object, outcome: Outcome) -> None:
        functions, keys = outcome.notes
        self.functions.update(functions)
        self.keys.update(keys)
        _trim(self.keys)
        self.tasks = heapq.nlargest(_SHOWN // 2, [*self.tasks, (outcome.seconds, f"{stage}: {task}")])

    def lines(self) -> Iterator[str]:
        yield "hottest functions, with what they call, over all workers:"
        yield from (f"  {seconds:9.3f} s  {name}" for name, seconds in self.functions.most_common(_SHOWN))
        yield "heaviest keys, by the pairs that the mapper gave:"
        yield from (f"  {count:11,}  {key}" for key, count in self.keys.most_common(_SHOWN))
        yield "slowest tasks:"
        yield from (f"  {seconds:9.3f} s  {task}" for seconds, task in self.tasks)
