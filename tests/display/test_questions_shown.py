"""Groups and context on a terminal, and the charts that suit each question."""

import re
from html import unescape

import pytest

from mapfold.display.question import Question
from mapfold.display.table import render


def screen(header, rows, question, lines=24):
    options = {"row_count": len(rows), "total": None, "columns": 26, "lines": lines, "colour": False}
    return [line.rstrip(" █▏▎▍▌▋▊▉") for line in render(header, rows, question=question, **options).splitlines()]


def test_groups_are_under_headings_and_fit_the_screen():
    header, rows = ("word", "path", "count"), [("a", "x", 2), ("b", "x", 1), ("c", "y", 1), ("d", "z", 1)]
    assert screen(header, rows, Question("words", "path"), lines=7) == [
        "  word  count",
        "x",
        "  a         2",
        "  b         1",
        "… 2 more: | less or -o FI…",
    ]


def test_context_is_aligned_on_the_match():
    rows = [("in/a", 1, "孙", "悟空", "道"), ("in/a", 20, "a long way before ", "悟空", "")]
    assert screen("12345", rows, Question("context")) == ["a:1         孙悟空道", "a:20  …before 悟空"]


@pytest.mark.parametrize(
    ("command", "titles"),
    [
        ("words", ["Word cloud", "Top 4 by count"]),
        ("top --sort item", ["The count of each row"]),
        (r"phrases -e a --by-section ^\d", ["Count in each section", "In all, by phrase"]),
        ("top --field 2 --by 1", ["Count in each field 1", "1", "2"]),
        ("words --by-file", ["a.txt"]),
    ],
)
def test_the_page_draws_what_the_question_calls_for(sh, command, titles):
    sh.lines(*command.split(), sh.write("a.txt", "1\ta\n2\t<b>\n"), "-D", "token=hush", "-o", "a.html")
    page = sh.read("a.html")
    assert re.findall("<h2>(.*?)</h2>", page) == titles
    assert unescape(re.search('class="command">(.*?)<', page)[1]).replace("'", "") == f"mapfold {command} a.txt"
    assert "<h1>a.txt: " in page and "hush" not in page and "<b>" not in page


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("phrases a.txt -qi -e a", "phrases a.txt -i -e a"),
        ("streaming -input a.txt -verbose -cmdenv KEY=hush -jobconf token=hush", "streaming -input a.txt"),
    ],
)
def test_the_page_leaves_out_how_the_command_ran(sh, command, shown):
    sh.write("a.txt", "a\n")
    sh.lines(*command.split(), "-o", "a.html")
    assert re.search('class="command">(.*?)<', sh.read("a.html"))[1] == f"mapfold {shown}"
