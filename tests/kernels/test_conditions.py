"""`--where FIELD ~ REGEX` finds what the `regex` library finds, whichever of the two searches."""

import random

import pytest
import regex
from conftest import EXAMPLES, SEED
from random_functions import Writer, random_lines

import mapfold as mf
from mapfold.formats.tables.selection import normal

pytestmark = pytest.mark.kernels
CELLS = ["a\xa0b", "e\u0301", "x\u0301", "²", "a\x1cb", "K", "\u212a", "ſ", "悟空", "a{e<=1}", "[:", "a" * 14, ""]
PATTERNS = [
    "a b", "é", r"^\w+$", r"a\sb", "(?i)k", "(?i)S", "(?i)\u212a", "[[:alpha:]]", r"\p{Han}", "(?:悟净){e<=1}",
    r"(a)\1", "^$", "^悟.$", r"x\b", "[a&&b]", "(?x)a b",
]  # fmt: skip


def test_a_search_is_the_librarys(sh):
    chance = random.Random(SEED)
    made = (f"(?:{Writer(chance).regex(2)})" for _ in range(EXAMPLES))
    cells = CELLS + [regex.sub(r"[\t\r\n\0]", "", line)[:12].strip() for line in random_lines(chance, 40)]
    path = sh.write("cells.txt", "".join(f"{number}\t{cell}\t.\n" for number, cell in enumerate(cells)))
    for pattern in [*PATTERNS, *made]:
        sign = chance.choice(["~", "!~"])
        wanted = {
            str(number)
            for number, cell in enumerate(cells)
            if bool(regex.search(pattern, normal(cell))) == (sign == "~")
        }
        job = mf.jobs.top(input=mf.Records("tsv", fields=1, header=False, where=f"2 {sign} {pattern}"), n=None)
        assert set(dict(job.run(path, engine=mf.Inline()))) == wanted, pattern
