"""The rows for mrjob."""

import sys
from pathlib import Path

from benchmarks import answers, real_mrjob
from benchmarks.inputs import ENGLISH, Input
from benchmarks.programs import HERE, Program, mapfold
from benchmarks.row import Row
from benchmarks.targets import faster

TEXT_BYTES = 55_000_000
SCRIPT = str(HERE / "jobs/mrjob_word_count.py")


def _write_text(path: Path, scale: float, text: Path) -> None:
    with text.open("rb") as source:
        path.write_bytes(source.read(int(TEXT_BYTES * scale)) + source.readline())


TEXT = Input("english-for-mrjob.txt", _write_text, needs=(ENGLISH,))
MRJOB = Input(f"mrjob-{real_mrjob.VERSION}", lambda path, scale: real_mrjob.install(path))
_ARGUMENTS = (SCRIPT, "-r", "local", "--no-conf", "-q", TEXT)
# Its tasks start in other folders, so the path must be absolute.
_WITH_MRJOB = ("sh", "-c", f'PYTHONPATH="$PWD/{MRJOB}" exec "$@"', "sh", sys.executable)

ROWS = (
    Row(
        "mrjob",
        "An unchanged mrjob word count",
        mapfold("mrjob", *_ARGUMENTS, answer=answers.any_order),
        (Program("mrjob -r local", (*_WITH_MRJOB, *_ARGUMENTS), answers.any_order, needs=(MRJOB,)),),
        (faster(40),),
    ),
)
