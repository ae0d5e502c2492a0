"""A file or folder that is made once and then reused."""

import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Input:
    name: str
    write: Callable[..., None]  # called with the path to write, the scale, and the paths of `needs`
    needs: tuple["Input", ...] = ()

    def __str__(self) -> str:
        # Programs run in the data folder, so the paths in an index are the same wherever that is.
        return self.name

    def ensure(self, folder: Path, scale: float) -> Path:
        path = folder / self.name
        if not path.exists():
            sources = [need.ensure(folder, scale) for need in self.needs]
            print(f"making {path}", file=sys.stderr)
            # An interrupted write must not pass for a finished input next time.
            partial = folder / f"{self.name}.partial"
            remove(partial)
            self.write(partial, scale, *sources)
            partial.rename(path)
        return path


def files_in(path: Path) -> list[Path]:
    return sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
