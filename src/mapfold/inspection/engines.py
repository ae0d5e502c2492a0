"""Reach into a run without a second way of running: the job gets the caller's own engine, slightly altered."""

import copy
from collections.abc import Callable

from ..engines.base import Engine, Runner
from ..engines.local import Local
from ..shipping import Classes
from ..tasks.attempt import Context

Start = Callable[[Context, Classes], Runner]


def altered(engine: Engine | None, start: Callable[[Start, Context, Classes], Runner]) -> Engine:
    """A copy of the engine whose runners come from `start`, which is given the original way to start one."""
    original = engine or Local()
    if not isinstance(original, Engine):
        return original  # for `Job.run` to refuse
    changed = copy.copy(original)
    vars(changed)["start"] = lambda context, classes: start(original.start, context, classes)
    return changed
