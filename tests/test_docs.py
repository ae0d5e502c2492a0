"""The manual agrees with the product."""

import argparse
import importlib
import re
import shutil
from pathlib import Path

import pytest

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"


@pytest.mark.parametrize("page", ["README.md", "docs/api.md"])
def test_the_python_examples_run(sh, page):
    shutil.copytree(PROJECT / "examples/sample", "examples/sample")
    examples = re.findall(r"(?s)```python\n(.*?)```", (PROJECT / page).read_text("utf-8"))
    assert examples
    for example in examples:
        assert sh.python(example)


@pytest.mark.parametrize("command", ["words", "top", "phrases", "index", "lookup", "run"])
def test_every_option_is_documented(command):
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"mapfold.cli.{command}").add_arguments(parser)
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    options = re.findall(r"\[(--?[\w-]+)", parser.format_usage())
    assert options and [option for option in options if f"`{option}" not in manual] == []


def test_each_promise_names_a_test_that_exists():
    named = set(re.findall(r"`(test_\w+)`", (PROJECT / "docs/reliability.md").read_text("utf-8")))
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    assert named and named <= set(re.findall(r"def (test_\w+)", tests))
