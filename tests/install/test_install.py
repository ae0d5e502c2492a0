"""The package as a user gets it: installed away from the checkout, from a wheel and from a git URL."""

import subprocess
import sys
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]


def call(*command, cwd):
    return subprocess.run([*map(str, command)], cwd=cwd, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def wheel(folder):
    """Built from the source archive, so that what that leaves out is missed here."""
    call("git", "clone", "--quiet", PROJECT, "clone", cwd=folder)
    call(sys.executable, "-m", "build", "--outdir", "dist", "clone", cwd=folder)
    [built] = folder.glob("dist/*.whl")
    return built


def git_url(folder):
    return f"git+{PROJECT.as_uri()}@{call('git', 'rev-parse', 'HEAD', cwd=PROJECT).strip()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_installed_package_works(tmp_path, source):
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    call("venv/bin/pip", "install", "--quiet", source(tmp_path), cwd=tmp_path)
    sample, job = PROJECT / "examples/sample", PROJECT / "examples/word_count.py"
    assert call("venv/bin/mapfold", "words", sample, "-n", 2, cwd=tmp_path) == "the\t19\nand\t5\n"
    assert "slips\t3\n" in call("venv/bin/mapfold", "run", job, sample, cwd=tmp_path)
    call("venv/bin/mapfold", "words", sample, "-o", "report.html", cwd=tmp_path)
    assert "苹果" in (tmp_path / "report.html").read_text("utf-8")
    assert list(tmp_path.glob("venv/lib/*/site-packages/mapfold/py.typed"))
