"""Proof that an output which lies inside its job's input is that job's own, and so may be replaced.

Such a job leaves a hidden receipt beside its output. It is a digest of the job and of the files as they were written,
so it stops being valid if the files change, and is never valid for another job.
"""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..components import is_built_in
from ..planning.steps import Step, name_of
from ..storage.urls import is_url, without_credentials


class Origin(NamedTuple):
    """Two runs are of one job if they have the same inputs and components, even if code or options were edited."""

    steps: Sequence[Step] = ()
    sources: Sequence[object] = ()

    def paths(self) -> list[str]:
        return [os.fspath(source) for source in self.sources if isinstance(source, (str, os.PathLike))]

    def receipt(self, versions: Iterable[object]) -> bytes:
        import hashlib

        paths = {
            without_credentials(path).rstrip("/") if is_url(path) else os.path.realpath(path) for path in self.paths()
        }
        components = [_described(part) for step in self.steps for part in (step.mapper, step.reducer) if part]
        return hashlib.sha256(ascii((sorted(paths), components, list(versions))).encode()).hexdigest().encode()


def _described(component: object) -> tuple[object, ...]:
    """Its name, and its script or its command."""
    module = None if is_built_in(component) else sys.modules.get(getattr(component, "__module__", ""))
    script = getattr(module, "__file__", None)
    command = getattr(getattr(component, "command", None), "text", None)
    return name_of(component), script and os.path.basename(script), command
