"""The terminal table, the progress line and the report's HTML. tests/browser/ has the report in a browser."""

import io
import json
import math
import os
import re
import subprocess
import sys
import tracemalloc
from collections.abc import Iterable, Sequence

import pytest
from wcwidth import wcswidth

from mapfold.display import report, table, text
from mapfold.display.progress import ProgressLine

Rows = Iterable[Sequence[str | int | float]]
FAMILY = "👨\u200d👩\u200d👧"


def test_harmless_escapes_what_could_steer_a_terminal() -> None:
    raw = "\0\t\n\r\x1b[2J\x7f\x85\x9b\u2028\u2029\u202a\u202e\u2066\u2069\ud800\udcff"
    assert text.harmless(raw) == r"\x00\t\n\r\x1b[2J\x7f\x85\x9b\u2028\u2029\u202a\u202e\u2066\u2069\ud800\udcff"


def test_harmless_keeps_everything_else() -> None:
    kept = f"悟空 e\u0301 \\n 'a' \xa0\u202f שלום {FAMILY}"
    assert text.harmless(kept) == kept


@pytest.mark.parametrize(
    ("whole", "cells", "expected"),
    [
        ("abc", 3, "abc"),
        ("abcd", 3, "ab…"),
        ("孙悟空", 4, "孙…"),
        ("e\u0301" * 4, 3, "e\u0301e\u0301…"),
        (FAMILY * 3, 5, FAMILY * 2 + "…"),
        ("abc", 0, ""),
    ],
)
def test_cut_keeps_glyphs_whole(whole: str, cells: int, expected: str) -> None:
    assert text.cut(whole, cells) == expected


def test_the_shortcut_for_width_agrees_with_wcwidth() -> None:
    letters = text.harmless("".join(map(chr, range(0x2600))))
    assert [letter for letter in letters if text.width(letter) != wcswidth(letter)] == []


def test_shares_do_not_round_to_nothing_or_all() -> None:
    shares = [text.share(part, 10**6) for part in (0, 1, 123_456, 999_999, 10**6)]
    assert shares == ["0.0%", "<0.1%", "12.3%", ">99.9%", "100.0%"]


def draw(
    rows: Sequence[Sequence[str | int]],
    header: Sequence[str] = ("word", "count"),
    total: int | None = None,
    columns: int = 30,
    colour: bool = False,
) -> list[str]:
    drawn = table.render(header, rows, row_count=len(rows), total=total, columns=columns, lines=24, colour=colour)
    return drawn.splitlines()


def test_table_aligns_wide_characters_marks_and_emoji() -> None:
    assert draw([("悟空", 2000), ("cafe\u0301", 1100), (FAMILY, 1), ("\x1b", 0)], total=4000) == [
        "word  count  share",
        "悟空  2,000  50.0%  ██████████",
        "cafe\u0301  1,100  27.5%  █████▌",
        f"{FAMILY}        1  <0.1%  ▏",
        r"\x1b      0   0.0%",
    ]


def test_table_cuts_text_after_the_count_and_joins_surplus_cells() -> None:
    rows: list[Sequence[str | int]] = [("whale", 10, *["a.txt:1"] * 10_000), ("sea", 5, "b.txt:5"), ("oar", 0)]
    assert draw(rows, ("word", "total", "files"), columns=46) == [
        "word   total              files",
        "whale     10  ██████████  a.txt:1 a.txt:1 a.t…",
        "sea        5  █████       b.txt:5",
        "oar        0",
    ]


def test_a_narrow_table_gives_up_bar_and_share_before_the_count() -> None:
    assert draw([("a long phrase", 12345)], total=12345, columns=16) == ["word       count", "a long …  12,345"]


def test_table_without_rows_counts_or_numbers() -> None:
    assert draw([]) == ["No rows."]
    assert draw([("a", 0)], total=0) == ["word  count", "a         0"]
    assert draw([("a", "b")], ("key", "value")) == ["key  value", "a    b"]


def test_table_takes_only_a_screenful() -> None:
    rows = ((f"w{n}", 0) for n in range(5000))
    drawn = table.render(("word", "count"), rows, row_count=5000, total=None, columns=80, lines=5, colour=False)
    assert drawn == (
        "word  count\nw0        0\nw1        0\n… 4,998 more rows of 5,000. To see all, pipe to less or use -o FILE.\n"
    )
    assert next(rows) == ("w2", 0)


def test_table_uses_the_last_line_for_a_row_when_that_is_all() -> None:
    assert draw([("a", 0)] * 22)[22:] == ["a         0"]
    assert draw([("a", 0)] * 23)[22:] == ["… 2 more: | less or -o FILE"]


def test_table_colours() -> None:
    assert draw([("a", 1)], total=2, colour=True) == [
        "\x1b[1mword  \x1b[0m\x1b[1mcount  \x1b[0m\x1b[1mshare\x1b[0m",
        "a         1  \x1b[2m50.0%  \x1b[0m\x1b[36m██████████\x1b[0m",
    ]


@pytest.mark.parametrize("columns", [*range(1, 20), *range(20, 130, 7)])
def test_no_line_is_wider_than_the_terminal(columns: int) -> None:
    rows: list[Sequence[str | int]] = [("大师兄" * 30, "a/b", 10**12, "x" * 999), (FAMILY * 9, "\t", -3, "❤️" * 70)] * 12
    header = ("phrase", "path", "count", "files")
    plain = draw(rows, header, 10**13, columns)
    assert max(map(wcswidth, plain)) <= columns
    assert [re.sub(r"\x1b\[\d+m", "", line) for line in draw(rows, header, 10**13, columns, colour=True)] == plain


def test_a_plain_table_does_not_load_wcwidth() -> None:
    code = (
        "import sys; from mapfold.display import progress, table;"
        "table.render('ab', [('x' * 99, 1)], row_count=9, total=9, columns=80, lines=9, colour=True);"
        "sys.exit('wcwidth' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def progress(*calls: tuple[float, str, int, int | None], encoding: str = "utf-8") -> list[str]:
    """The lines drawn for (time, stage, done, total) calls, and by closing."""
    written = io.BytesIO()
    stream = io.TextIOWrapper(written, encoding, newline="")
    line = ProgressLine(stream, clock=iter([0.0, *(call[0] for call in calls)]).__next__)
    for _, stage, done, total in calls:
        line(stage, done, total)
    line.close()
    line.close()
    output = written.getvalue().decode()
    lines: list[str] = re.findall(r"\r(.*?)\x1b\[K", output)
    assert output == "".join(f"\r{line}\x1b[K" for line in lines)
    return lines


def test_a_short_job_shows_no_progress() -> None:
    assert progress((0.1, "map", 1, 10), (0.29, "map", 10, 10)) == []


def test_progress_restarts_its_rate_with_each_stage() -> None:
    assert progress(
        (0, "map", 0, 10**9), (2, "map", 10**8, 10**9), (3, "reduce", 0, 10**7), (4, "reduce", 2000, 10**7)
    ) == [
        f"map  ███{'░' * 27}   10%  50.0 MB/s  0:18 left",
        f"reduce  {'░' * 30}    0%",
        f"reduce  {'░' * 30}    0%  2.0 kB/s  1:23:19 left",
        "",
    ]


def test_progress_is_not_drawn_faster_than_it_can_be_read() -> None:
    calls = [(1 + tick / 1000, "map", tick, None) for tick in range(100)]
    assert len(progress(*calls)) == 3  # the first, one 90 ms later, and the erasure


def test_progress_without_a_total() -> None:
    assert progress((0, "map", 0, None), (2, "map", 999_900, None)) == ["map  1.0 MB  500 kB/s", ""]


def test_progress_with_nothing_to_do_too_much_done_or_a_retry() -> None:
    assert progress((1, "a", 0, 0), (2, "b", 20, 10), (3, "b", 5, 10), encoding="ascii") == [
        f"a  {'#' * 30}  100%",
        f"b  {'#' * 30}  100%",
        f"b  {'#' * 15}{'-' * 15}   50%",
        "",
    ]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (48, "map  █████░░░░░   50%  50 B/s  0:01 left"),
        (30, "map   50%  50 B/s  0:01 left"),
        (12, "map   50%"),
        (3, "m…"),
    ],
)
def test_progress_fits_the_terminal(monkeypatch: pytest.MonkeyPatch, columns: int, expected: str) -> None:
    monkeypatch.setattr(ProgressLine, "_columns", lambda _: columns)
    assert progress((0, "map", 0, 100), (1, "map", 50, 100)) == [expected, ""]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_progress_asks_its_own_terminal_for_the_width() -> None:
    import termios

    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 12))
    with open(screen, "rb", buffering=0) as reader, open(terminal, "w") as stream:
        ProgressLine(stream, clock=iter([0.0, 1.0]).__next__)("map", 1, 2)
        assert reader.read(99) == b"\rmap   50%\x1b[K"


def page(rows: Rows, header: Sequence[str] = ("word", "count"), title: str = "Words") -> str:
    file = io.BytesIO()
    report.write_report(file, title, header, iter(rows))
    return file.getvalue().decode()


def data(html: str) -> list[list[str]]:
    rows: list[list[str]] = json.loads(html.split('type="application/json">')[1].split("</script>")[0])
    return rows


def figures(html: str) -> dict[str, str]:
    return dict(re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", html))


def bars(html: str) -> list[tuple[str, str, str]]:
    return re.findall(r'class="label" title="(.*?)".*?<rect x="(.*?)" width="(.*?)"', html)


def test_the_table_keeps_the_order_and_the_charts_rank() -> None:
    rows: list[Sequence[str | int]] = [("z", 1), ("a", 100), ("y", 10), ("b", 10)]
    html = page(rows)
    assert data(html) == [["z", "1"], ["a", "100"], ["y", "10"], ["b", "10"]]
    assert figures(html) == {"Rows": "4", "Total": "121", "Highest": "100", "Counted once": "1"}
    assert [(label, size) for label, _, size in bars(html)] == [
        ("a", "100.00%"),
        ("y", "10.00%"),
        ("b", "10.00%"),
        ("z", "1.00%"),
    ]
    assert 'class="note"' not in html
    assert page(rows) == html


def test_the_plot_is_log_log_and_needs_ten_counts_above_zero() -> None:
    rows = [("a", count) for count in [1] * 90 + [100] + [10] * 9]
    assert '<polyline points="0.00,4.76 15.05,52.38 50.00,52.38 52.07,100.00 100.00,100.00"/>' in page(rows)
    assert "<polyline" in page(rows[:10])
    assert "<polyline" not in page([*rows[:9], ("a", 0)])


def test_text_stays_text() -> None:
    nasty = "</script><!--<script>\"'$title ${x} &amp; 悟空"
    html = page([(nasty + "\0\udcff", 1), ("b", 2)], (nasty, nasty), nasty)
    assert data(html)[0] == [nasty + r"\x00\udcff", "1"]
    assert (html.count("<script"), html.count("</script"), html.count("<!--")) == (2, 2, 0)


def test_large_counts_stay_exact() -> None:
    html = page([("a", 2**53 + 1), ("b", 2)])
    assert data(html)[0] == ["a", "9,007,199,254,740,993"]
    assert figures(html)["Total"] == "9,007,199,254,740,995"


def test_values_that_cannot_be_drawn_stay_in_the_table() -> None:
    values: list[str | float] = [math.nan, math.inf, -math.inf, "n/a", 10**5000, -1, 0, 3.0]
    html = page([(str(at), value) for at, value in enumerate(values)])
    assert [row[1][:7] for row in data(html)] == ["nan", "inf", "-inf", "n/a", "100,000", "-1", "0", "3.0"]
    assert figures(html) == {"Rows": "8", "Total": "2", "Highest": "3"}
    assert bars(html) == [("7", "25.00%", "75.00%"), ("6", "25.00%", "0.00%"), ("5", "0.00%", "25.00%")]
    assert "leave out 5 rows" in html


@pytest.mark.parametrize("values", [[0], [0, 0], [1], [1, 1], [-2, -1], [math.nan], [5e-324, 1e149], [0.25, 0.5]])
def test_charts_have_only_finite_coordinates(values: list[float]) -> None:
    html = page([("a", value) for value in values] * 10)
    assert len(data(html)) == len(values) * 10
    assert re.findall("nan|inf", "".join(re.findall("<svg.*?</svg>", html, re.DOTALL))) == []


@pytest.mark.parametrize("rows", [[], [["a", "b"]]])
def test_rows_without_numbers_give_just_the_table(rows: list[list[str]]) -> None:
    html = page(rows)
    assert (data(html), figures(html), "<svg aria" in html) == (rows, {}, False)


def test_ragged_rows() -> None:
    html = page([("a", 3, "x:1", "y:2"), ("b",)], ("word", "total", "files"))
    assert data(html) == [["a", "3", "x:1 y:2"], ["b", "", ""]]


def test_figures_and_charts_cover_rows_that_the_table_cannot_hold() -> None:
    html = page((f"w{n}", n) for n in range(1, 100_101))
    assert len(data(html)) == 100_000
    assert "hold only the first 100,000 of 100,100 rows" in html
    assert figures(html)["Total"] == "5,010,055,050"
    assert [label for label, _, _ in bars(html)] == [f"w{n}" for n in range(100_100, 100_085, -1)]


def test_long_cells_are_cut_and_the_page_is_bounded() -> None:
    html = page(("字" * 1000, 1) for _ in range(20_000))
    assert data(html) == [["字" * 399 + "…", "1"]] * 6623
    assert "Long cells are cut to 400 characters." in html
    assert len(html.encode()) < 8_300_000


def test_memory_does_not_grow_with_distinct_values(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(report, "TABLE_ROWS", 10)
    tracemalloc.start()
    try:
        page((f"w{n}", n / 7) for n in range(50_000))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1_000_000
