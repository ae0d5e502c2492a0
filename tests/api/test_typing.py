"""What a user's type checker makes of jobs."""

import shutil
import sys
from pathlib import Path

import mapfold as mf

TESTS = Path(__file__).parents[1]


def test_strict_mypy_accepts_the_examples_and_refuses_parts_that_do_not_fit(sh):
    # A copy of the package, so that mypy need not read the libraries beside it.
    shutil.copytree(Path(mf.__file__).parent, "mapfold", ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    sh.write("numpy.pyi", "from typing import Any\ndef __getattr__(name: str) -> Any: ...\n")
    programs = [TESTS / "typed/jobs.py", *(TESTS.parent / "examples").glob("*.py")]
    options = ["--strict", "--no-site-packages", "--follow-imports=silent", "--cache-dir=/dev/null", "--config-file="]
    done = sh.run(*options, *programs, program=[sys.executable, "-m", "mypy"])
    assert done.stdout.decode() == f"Success: no issues found in {len(programs)} source files\n"


def test_annotations_work_at_run_time_and_load_nothing(sh):
    source = """
        import sys
        import mapfold as mf

        def run(job: mf.Job[str, int] | None, items: mf.Items[str, int]) -> mf.Result[str, int]:
            return job.run(items, engine=mf.Inline())

        print(list(run(mf.Job[str, int, str, int](None, mf.Sum()), mf.Items({"a": 1}))))
        print("typing_extensions" in sys.modules)
    """
    assert sh.python(source) == ["[('a', 1)]", "False"]
