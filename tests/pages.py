"""The fenced blocks of the manual, and how each kind is tried. CONTRIBUTING.md gives the rules."""

import io
import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from terminal import on_terminal

from mapfold.cli.parsing import parser_of
from mapfold.support.arguments import parse

PROJECT = Path(__file__).parent.parent
_BLOCK = r"(?ms)^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?"


class Block(NamedTuple):
    note: str  # the comment on the line before
    language: str
    text: str
    prints: str  # the text block that follows


def blocks_of(page):
    return [Block(*groups) for groups in re.findall(_BLOCK, page.read_text("utf-8"))]


def commands_of(console):
    """Each command of a console block, and the output shown below it."""
    return re.findall(r"(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", console)


def assert_shows(shown, real):
    """`...` stands for anything, and times may differ."""
    shown, real = (re.sub(r"(?m) +$", "", re.sub(r"\d+\.\d+ s\b", "0 s", text.expandtabs())) for text in (shown, real))
    if not re.fullmatch("(?s:.*)".join(map(re.escape, re.split(r"(?m)^ *\.\.\.\n|\.\.\.", shown))), real):
        assert real == shown


class Reader:
    """Follows one page from top to bottom, in the working directory."""

    def __init__(self):
        self.namespace = {"__name__": "__main__"}
        self.environment = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}

    def follow(self, block):
        if block.note.startswith("save as "):
            Path(block.note.removeprefix("save as ")).write_text(block.text, "utf-8")
        elif block.note.startswith("from "):
            assert block.text in (PROJECT / block.note.removeprefix("from ")).read_text("utf-8")
        elif block.note.startswith("not run: ") or re.fullmatch(r"(make .*\n)+", block.text):
            _parse(block)
        else:
            ways = {"sh": self._script, "console": self._console, "python": self._python}
            assert not block.note and block.language in ways, f"CONTRIBUTING.md has no rule for {block}"
            ways[block.language](block)

    def _shell(self, script):
        status, output = on_terminal(["bash", "-ec", script], lines=50, columns=100, environment=self.environment)
        return status, re.sub(r"\r[^\r]*?\x1b\[K", "", output)  # less the line of progress

    def _script(self, block):
        status, output = self._shell(block.text)
        assert status == 0, f"{block.text}\n{output}"

    def _console(self, block):
        assert block.text.startswith("$ ")
        for command, shown in commands_of(block.text):
            status, output = self._shell(command)
            assert_shows(shown, output)
            assert status == 0 or re.search(r"(?m)^(mapfold[ \w]*|usage): ", output), f"{command}\n{output}"

    def _python(self, block):
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(block.text, "<the page>", "exec"), self.namespace)
        if block.prints:
            assert_shows(block.prints, printed.getvalue())


def _parse(block):
    """Of what cannot run here: the syntax, mapfold's options and make's targets."""
    if block.language == "python":
        compile(block.text, "<the page>", "exec")
    elif block.language in ("sh", "console"):
        script = block.text if block.language == "sh" else "\n".join(command for command, _ in commands_of(block.text))
        subprocess.run(["bash", "-n"], input=script.encode(), check=True)
        for line in script.replace("\\\n", "").splitlines():
            match shlex.split(line, comments=True):
                case ["mapfold", name, *arguments]:
                    getattr(import_module(f"mapfold.cli.{name}"), "parse", parse)(parser_of(name), arguments)
                case ["make", target, *_]:
                    assert f"\n{target}:" in (PROJECT / "Makefile").read_text("utf-8")
