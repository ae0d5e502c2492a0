"""The places at which a trace can look into a task."""

from collections.abc import Callable
from typing import Any

from ..components import MaybePairs, Split
from ..kernels import Merge
from ..planning.steps import Function
from ..shuffle.pieces import Partition


class Watcher:
    """Is shown what one attempt does, and gives back what the task should go on with. This one looks away."""

    sees_each_split = False

    def run(self, run: Callable[[], Any], task: Any, attempt: Any) -> tuple[Any, Any]:
        """The task's result, and the notes that were taken."""
        return run(), None

    def split(self, split: Split, records_before: int) -> bool:
        """A split begins. True if its records must go through the mapper, even where an operator exists."""
        return False

    def mapper(self, function: Function | None) -> Function | None:
        return function

    def bad_record(self, error: BaseException, key: Any) -> None:
        pass

    def groups(self, merge: Merge, partition: Partition | None) -> Merge:
        """The keys of a partition are about to be reduced; with None, those of a spill are about to be combined."""
        return merge

    def hook(self, name: str, pairs: MaybePairs) -> MaybePairs:
        """What a `setup` or a `cleanup` gave."""
        return pairs
