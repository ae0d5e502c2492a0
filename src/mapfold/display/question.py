"""What a result is the answer to, which decides how it is shown."""

from typing import NamedTuple

ABSENT_WITH_BAR = "phrases with | that were not found"  # a counter, which the command line turns into a hint


class Question(NamedTuple):
    """A built-in's rows end with a number, and before that a group's name if there are groups."""

    job: str = ""  # a built-in's name; "context" for phrases in their context
    group: str = ""  # what a group is
    is_ranked: bool = True  # whether rows come highest first
    adds_up: bool = True  # unlike means, say
    lists_all: bool = True  # an item that has no row in a group is zero there
    inputs: str = ""
    command: str = ""
