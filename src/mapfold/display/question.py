"""What a result is the answer to, which decides how it is shown."""

from typing import NamedTuple

ABSENT_WITH_BAR = "phrases with | that were not found"  # a counter, which the command line turns into a hint


class Question(NamedTuple):
    """A built-in's rows end with a number, and before that a group's name if there are groups."""

    job: str = ""  # a built-in's name; "context" for phrases in their context
    group: str = ""  # what the rows are grouped by: "path", "section", or a field's name
    is_ranked: bool = True  # whether rows come highest first
    adds_up: bool = True  # whether a total makes sense, which for means it does not
    lists_all: bool = True  # no row was cut, so an item with no row in a group is zero there
    inputs: str = ""  # this and the command are for the HTML page
    command: str = ""
