"""The HTML report in a real Chromium, found on PATH. Without one these tests fail."""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from mapfold.display.report import write_report

Rows = Iterable[Sequence[str | int | float]]
Show = Callable[..., Page]

ITEMS = [
    "<script>window.ran = 1</script>",
    "</script><script>window.ran = 1</script>",
    "<!--<script>",
    '"><img src=x onerror="window.ran = 1">',
    "$title ${data} 'a' &amp;",
    "悟空",
    "孙悟空",
    "Cafe\u0301",
]
ROWS = [(item, 9000 - 1000 * at) for at, item in enumerate(ITEMS)]


@pytest.fixture(scope="module")
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.fail("These tests need Chromium on PATH. On Debian: apt-get install chromium fonts-noto-cjk")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
        yield browser
        browser.close()


@pytest.fixture
def show(chromium: Browser, tmp_path: Path) -> Iterator[Show]:
    """Opens a report. The test fails if the page logs anything, throws, or asks for another file."""
    path = tmp_path / "report.html"
    complaints: list[str] = []
    requests: list[str] = []

    def show(rows: Rows, title: str = "Words", **options: Any) -> Page:
        with path.open("wb") as file:
            write_report(file, title, ("item", "count"), rows)
        page = chromium.new_page(**options)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        return page

    yield show
    for context in chromium.contexts:
        context.close()
    assert (complaints, requests) == ([], [path.as_uri()])


def column(page: Page, at: int) -> list[str]:
    return page.locator(f"td:nth-child({at + 1})").all_text_contents()


def test_text_is_shown_literally_and_never_runs(show: Show) -> None:
    page = show(ROWS, title=ITEMS[1])
    assert page.title() == page.inner_text("h1") == ITEMS[1]
    assert page.locator(".label").all_text_contents() == ITEMS
    assert column(page, 1) == ITEMS
    page.fill("#filter", "000")  # now the script draws the rows
    assert column(page, 1) == ITEMS
    assert page.evaluate("[window.ran, document.scripts.length, document.images.length]") == [None, 2, 0]


def test_the_policy_blocks_other_scripts_and_all_loading(chromium: Browser, tmp_path: Path) -> None:
    path = tmp_path / "report.html"
    with path.open("wb") as file:
        write_report(file, "Words", ("item", "count"), ROWS)
    with chromium.new_page() as page:
        page.goto(path.as_uri())
        page.evaluate("""() => {
            window.blocked = [];
            document.addEventListener("securitypolicyviolation", (event) => blocked.push(event.effectiveDirective));
            document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" }));
            new Image().src = "report.html?image";
        }""")
        page.wait_for_function("() => blocked.length === 2")
        assert page.evaluate("[window.ran, ...blocked.sort()]") == [None, "img-src", "script-src-elem"]


def test_typing_filters_the_table(show: Show) -> None:
    page = show(ROWS)
    page.get_by_label("Filter rows").press_sequentially("悟空")
    assert (column(page, 0), column(page, 1)) == (["6", "7"], ["悟空", "孙悟空"])
    assert page.inner_text("#status") == "2 of 8 rows"
    for typed, found in [("CAFÉ", ITEMS[7:]), ("<!--", ITEMS[2:3]), ("4000", ["悟空"]), (".*", []), ("", ITEMS)]:
        page.fill("#filter", typed)
        assert column(page, 1) == found
    assert page.inner_text("#status") == "8 rows"


def test_a_long_table_grows_on_scrolling_and_is_searched_whole(show: Show) -> None:
    page = show((f"w{n}", n) for n in range(120_000))
    assert "the first 100,000 of 120,000 rows" in page.inner_text(".note")
    page.locator("tbody tr").last.scroll_into_view_if_needed()
    expect(page.locator("tbody tr")).to_have_count(200)
    assert column(page, 1) == [f"w{n}" for n in range(200)]
    page.fill("#filter", "w99999")
    assert page.locator("td").all_text_contents() == ["100,000", "w99999", "99,999"]


def test_odd_values(show: Show) -> None:
    page = show([("a\x1b\n", 2**53 + 1), ("a", float("nan")), ("a", float("inf")), ("a", -1.5), ("a", 0), ("a", 1)])
    page.fill("#filter", "a")
    assert column(page, 1)[0] == r"a\x1b\n"
    assert column(page, 2) == ["9,007,199,254,740,993", "nan", "inf", "-1.5", "0", "1"]


def test_charts_and_first_rows_need_no_javascript(show: Show) -> None:
    page = show(ROWS * 2, java_script_enabled=False)
    expect(page.locator(".bars rect").first).to_be_visible()
    expect(page.locator(".plot polyline")).to_be_visible()
    expect(page.locator("#filter")).to_be_hidden()
    assert column(page, 1) == ITEMS * 2


def luminance(page: Page, selector: str, style: str) -> float:
    """Relative luminance, as WCAG defines it, of a computed colour."""
    colour = page.eval_on_selector(selector, "(element, style) => getComputedStyle(element)[style]", style)
    levels = [int(level) / 255 for level in re.findall(r"\d+", colour)]
    red, green, blue = (level / 12.92 if level <= 0.04045 else ((level + 0.055) / 1.055) ** 2.4 for level in levels)
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_colour_schemes_are_readable(show: Show, scheme: str) -> None:
    page = show([*ROWS, *ROWS, ("x" * 999, 1)], color_scheme=scheme)
    inks = [(selector, "color") for selector in ("h1", ".brand", "dt", "td.text", "th", ".share", ".note", "input")]
    inks += [(".plot text", "fill"), (".bars rect", "fill"), (".plot polyline", "stroke")]
    for surface in ("body", "section", ".note"):
        background = luminance(page, surface, "backgroundColor")
        assert (background > 0.5) == (scheme == "light")
        for selector, style in inks:
            darker, lighter = sorted([background, luminance(page, selector, style)])
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (selector, surface)


def test_a_narrow_screen_needs_no_sideways_scrolling(show: Show) -> None:
    page = show([*ROWS, *ROWS, ("x" * 999, 1234567)], title="y" * 200, viewport={"width": 340, "height": 700})
    overflows = page.eval_on_selector_all("html, .bars, .scroll", "all => all.map(e => e.scrollWidth - e.clientWidth)")
    assert overflows == [0, 0, 0]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_a_chart_is_saved_as_a_picture(show: Show, scheme: str) -> None:
    page = show(ROWS, color_scheme=scheme)
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save as PNG").first.click()
    picture = saving.value.path().read_bytes()
    assert saving.value.suggested_filename == "Top 8 by count.png"
    assert picture.startswith(b"\x89PNG") and len(picture) > 20_000  # a blank one takes less
