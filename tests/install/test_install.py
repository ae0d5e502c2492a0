"""The package as a user gets it: installed away from the checkout. `wheels.sh` tests the wheels."""

import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]


def call(*command, cwd):
    return subprocess.run([*map(str, command)], cwd=cwd, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def test_a_package_from_a_git_url_works_with_no_extras(tmp_path):
    url = f"git+{PROJECT.as_uri()}@{call('git', 'rev-parse', 'HEAD', cwd=PROJECT).strip()}"
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    call("venv/bin/pip", "install", "--quiet", url, cwd=tmp_path)
    sample, job = PROJECT / "examples/sample", PROJECT / "examples/word_count.py"
    assert call("venv/bin/mapfold", "words", sample, "-n", 2, cwd=tmp_path) == "the\t19\nand\t5\n"
    assert "slips\t3\n" in call("venv/bin/mapfold", "run", job, sample, cwd=tmp_path)
    call("venv/bin/mapfold", "words", sample, "-o", "report.html", cwd=tmp_path)
    assert "苹果" in (tmp_path / "report.html").read_text("utf-8")
    assert "complete " in call("venv/bin/mapfold", "completion", "bash", cwd=tmp_path)
    assert list(tmp_path.glob("venv/lib/*/site-packages/mapfold/py.typed"))
