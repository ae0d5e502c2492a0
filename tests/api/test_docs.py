"""The manual agrees with the product."""

import gzip
import re
import shutil

import pytest
from pages import PROJECT, Block, Reader, blocks_of

from mapfold.cli.parsing import COMMANDS, parser_of

PAGES = sorted([*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")])
SEARCHES = (PROJECT / "examples/data/search.log").read_bytes()
# Stand-ins for the reader's own files. A page that shows output uses only examples/, and files that it makes.
PROPS = {
    "novel.txt": "Call me early.\n",
    "西游记.txt": "悟空看着八戒。\n".encode("gbk"),
    "books/a.txt": "Sherlock\nHolmes met Watson, and a whale.\n",
    "names.txt": "Watson\n",
    "search.log": SEARCHES,
    "logs/a.gz": gzip.compress(SEARCHES),
    "orders.csv": "country,product,price\nCN,tea,2.5\n",
    "access.log": '192.0.2.1 - - [01/Jan/2020:00:00:00 +0000] "GET /a HTTP/1.1" 404 5\n',
    "reviews.jsonl": '{"text": "Too long", "stars": 2}\n',
    "map.py": "#!/usr/bin/env python3\nprint(*open(0).read().split(), sep='\\n')\n",
    "reduce.py": "#!/usr/bin/env python3\nprint(len(set(open(0))))\n",
}


def read(page):
    return (PROJECT / page).read_text("utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in read(page)], ids=lambda page: page.name)
def test_every_block_does_what_the_page_says(sh, page):
    shutil.copytree(PROJECT / "examples", "examples")
    for name, content in PROPS.items():
        sh.write(name, content)
    reader, blocks = Reader(), blocks_of(page)
    assert sum(4 if block.prints else 2 for block in blocks) == read(page).count("```"), "a block was not found"
    for block in blocks:
        reader.follow(block)


@pytest.mark.parametrize(
    "block",
    [
        Block("", "console", "$ echo 1\n2\n", ""),
        Block("", "console", "$ echo 1; echo 2\n...\n1\n", ""),
        Block("", "console", "$ false\n", ""),
        Block("", "sh", "false\ntrue\n", ""),
        Block("", "python", "print(1)\n", "2\n"),
        Block("from examples/word_count.py", "python", "def sentences():\n", ""),
        Block("not run: it needs a cluster", "sh", "mapfold words a --engine sprak\n", ""),
        Block("not run: it is slow", "sh", "make tea\n", ""),
    ],
)
def test_a_block_that_is_wrong_is_caught(sh, block):
    with pytest.raises((AssertionError, SystemExit)):
        Reader().follow(block)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", read(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@pytest.mark.parametrize("readme", ["README.md", "README.zh-CN.md"])
def test_the_readme_leads_to_every_page(readme):
    pages = [f"docs/{page.name}" for page in PAGES if page.parent != PROJECT and "zh-CN" not in page.name]
    assert [page for page in pages if f"({page})" not in read(readme).replace(".zh-CN", "")] == []


def test_the_readmes_give_the_same_figures():
    tables = ("".join(re.findall(r"(?m)^\|.*", read(page))) for page in ("README.md", "README.zh-CN.md"))
    english, chinese = (re.findall(r"(?a)\d[\d.]*(?: m?s|x)\b", table) for table in tables)
    assert english and english == chinese


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_and_option_is_in_the_reference(command):
    reference = read("docs/cli.md") + (read("docs/migrating.md") if command == "streaming" else "")
    options = re.findall(r"(?<![\w-])--?\w[\w-]*", parser_of(command).format_usage())
    assert f"`mapfold {command}" in reference
    assert options and [option for option in options if not re.search(rf"`{option}[` ]", reference)] == []


def test_the_tests_that_contributors_are_sent_to_exist():
    named = re.findall(r"`(tests/[\w/]+\.py)`", read("CONTRIBUTING.md"))
    assert named and [path for path in named if not (PROJECT / path).exists()] == []
