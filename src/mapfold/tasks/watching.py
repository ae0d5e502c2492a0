"""The places at which a trace can look into a task."""

from typing import TYPE_CHECKING, Any

from ..components import MaybePairs, Split
from ..kernels import Merge
from ..plan import Function
from ..shuffle.pieces import Partition

if TYPE_CHECKING:
    from .attempt import Attempt, Task


class Watcher:
    """Is shown what one attempt does, and gives back what the task should go on with. This one looks away."""

    def run(self, task: "Task", attempt: "Attempt") -> None:
        task.run(attempt)

    def split(self, split: Split) -> bool:
        """A split begins. True if its records must go through the mapper, even where a faster path exists."""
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
