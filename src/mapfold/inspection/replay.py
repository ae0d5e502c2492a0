"""Give several runs the same input as the one run that writes the output would have."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..components import InputFormat
from ..engines.base import Runner
from ..files import File, exists
from ..shipping import Classes
from ..tasks.attempt import Context
from ..tasks.commit import Output
from ..tasks.cut_task import Cutting, cut_input
from ..tasks.map_task import Input
from ..tasks.receipt import Origin
from .engines import Start

Cut = Callable[[Sequence[Input], Cutting], Iterator[Input]]


class Replay:
    """A pipe can be read only once, so it is copied to `folder`. The job's earlier output, in `to`, is not input."""

    def __init__(self, folder: str, to: object, overwrite: bool, origin: Origin) -> None:
        self.folder = folder
        self.copies: dict[str, File] = {}
        self.earlier: set[File] = set()
        is_there = isinstance(to, (str, os.PathLike)) and exists(os.fspath(to))
        self.output = Output(os.fspath(to), overwrite, origin) if is_there else None  # type: ignore[call-overload]

    def start(self, start: Start, context: Context, classes: Classes) -> Runner:
        runner = start(context, classes)
        vars(runner)["cut"] = partial(self._cut, runner.cut)
        return runner

    def _cut(self, cut: Cut, inputs: Sequence[Input], cutting: Cutting) -> Iterator[Input]:
        if output := self.output:
            self.output = None
            with output.claimed():  # it also refuses the output now, rather than after all the reruns
                self.earlier = output.check([(split.path, split.file) for split, _ in inputs if split.file], [])
        return cut([self._replayed(each, cutting) for each in inputs if each.split.file not in self.earlier], cutting)

    def _replayed(self, input: Input, cutting: Cutting) -> Input:
        file = input.split.file
        if not file or not file.is_pipe:
            return input
        if file.location not in self.copies:
            (whole,) = cut_input(input, InputFormat(), cutting.cutter(self.folder))
            # Still a pipe, so that it is cut just as the original would be, and by this process.
            self.copies[file.location] = (whole.file or file)._replace(size=0, is_pipe=True)
        return input._replace(split=input.split._replace(file=self.copies[file.location]))
