"""What mapfold's command line and an mrjob script's have in common."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence


def parse(parser: ArgumentParser, arguments: Sequence[str]) -> Namespace:
    # argparse loses `--` when it lets options and inputs mix.
    return (parser.parse_args if "--" in arguments else parser.parse_intermixed_args)(arguments)


def whole_number(minimum: int) -> Callable[[str], int]:
    def number(argument: str) -> int:
        if not argument.isdecimal() or int(argument) < minimum:
            raise ArgumentTypeError(f"expected a whole number from {minimum} up, not {argument!r}")
        return int(argument)

    return number


positive = whole_number(1)
