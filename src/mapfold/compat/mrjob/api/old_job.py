"""The names that an MRJob had before mrjob 0.6, which most course material still uses."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any

from .protocol import Pair
from .step import MRStep

_OPTPARSE_TYPES = {"string": str, "str": str, "choice": str, "int": int, "long": int, "float": float}


class OldNames:
    arg_parser: ArgumentParser
    options: Namespace
    add_passthru_arg: Callable[..., None]
    add_file_arg: Callable[..., None]
    is_task: Callable[..., bool]
    output_protocol: Callable[..., Any]

    @classmethod
    def mr(cls, mapper: Any = None, reducer: Any = None, **parts: Any) -> MRStep:
        return MRStep(**{name: part for name, part in dict(parts, mapper=mapper, reducer=reducer).items() if part})

    def configure_options(self) -> None:
        self.option_parser = self.arg_parser

    def load_options(self, args: Sequence[str]) -> None:
        self.args = self.options.args

    def add_passthrough_option(self, *flags: str, **settings: Any) -> None:
        self.add_passthru_arg(*flags, **_for_argparse(settings))

    def add_file_option(self, *flags: str, **settings: Any) -> None:
        self.add_file_arg(*flags, **_for_argparse(settings))

    def is_mapper_or_reducer(self) -> bool:
        return self.is_task()

    def parse_output_line(self, line: bytes) -> Pair:
        pair: Pair = self.output_protocol().read(line)
        return pair


def _for_argparse(settings: dict[str, Any]) -> dict[str, Any]:
    """optparse's settings of an option. There, a switch that is not given is None unless it has a default."""
    changed = {"default": None, **settings}
    if isinstance(kind := settings.get("type"), str):
        changed["type"] = _OPTPARSE_TYPES.get(kind, kind)
    if settings.get("nargs") == 1:  # argparse would give a list of one
        del changed["nargs"]
    if text := settings.get("help"):
        changed["help"] = text.replace("%", "%%").replace("%%default", "%(default)s")
    return changed
