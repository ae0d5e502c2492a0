"""A run in a cell of a Jupyter notebook: its progress, and its errors."""

import linecache
import os
import re
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from html import escape
from typing import Any

from ..errors import Error
from .progress import Meter
from .text import harmless

_Progress = Callable[[str, int, int | None], None]
_FRAME = re.compile(r'(?m)^(?P<margin>[ |]+)File "(?P<path>.+)", line (?P<line>\d+), in .*$')


@contextmanager
def in_cell(shell: Any, progress: _Progress | None) -> Iterator[_Progress]:
    """`shell` is IPython's. Gives a bar to report to, unless the caller has a `progress` of their own."""
    with closing(_Bar(shell.display_pub)) as bar:
        try:
            yield progress or bar
        except Error as error:
            error.args = (_with_cells(str(error), shell),)
            calls = traceback.format_list([at for at in traceback.extract_stack() if _cell(at.filename, shell)])
            text = f"{_with_cells(''.join(calls), shell)}{type(error).__name__}: {error}"
            # IPython shows these lines in place of a page of mapfold's own frames.
            vars(error)["_render_traceback_"] = partial(list, [harmless(line) for line in text.split("\n")])
            raise


class _Bar(Meter):
    def __init__(self, publisher: Any) -> None:
        super().__init__()
        self._publish = partial(publisher.publish, transient={"display_id": os.urandom(16).hex()})
        self._drawn = False

    def draw(self, stage: str, fraction: float | None, figures: list[str]) -> None:
        text = " · ".join([stage, *map(str.strip, figures)])
        value = "" if fraction is None else f' value="{fraction:.3f}"'
        html = f"<progress{value}></progress> {escape(text)}"
        self._publish({"text/html": html, "text/plain": text}, update=self._drawn)
        self._drawn = True

    def close(self) -> None:
        if self._drawn:
            self._publish({"text/html": "", "text/plain": ""}, update=True)


def _cell(path: str, shell: Any) -> str | None:
    """Such as 'Cell In[3]', if the path is the one that IPython made up for a cell's code."""
    label = shell.compile.format_code_name(path) if hasattr(shell.compile, "format_code_name") else None
    return " ".join(label) if label else None


def _with_cells(text: str, shell: Any) -> str:
    """A traceback with each cell named as the notebook names it, and with its code, which a worker cannot look up."""
    cells = {path: cell for _, path, _ in _FRAME.findall(text) if (cell := _cell(path, shell))}

    def with_code(frame: re.Match[str]) -> str:
        code = f"\n{frame['margin']}  {linecache.getline(frame['path'], int(frame['line'])).strip()}"
        is_bare = frame["path"] in cells and not text.startswith(code, frame.end())
        return frame[0] + code * is_bare

    text = _FRAME.sub(with_code, text)
    for path, cell in cells.items():
        text = text.replace(f'File "{path}"', cell).replace(f"({os.path.basename(path)}, line", f"({cell}, line")
    return text
