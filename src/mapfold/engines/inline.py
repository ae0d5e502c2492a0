"""The engine that runs everything in the calling process."""

from ..sending.classes import Classes
from ..tasks.attempt import Context
from .base import Engine, Runner


class Inline(Engine):
    """Runs one task at a time in the calling process, so breakpoints and profilers work."""

    def start(self, context: Context, classes: Classes) -> Runner:
        return Runner(context)
