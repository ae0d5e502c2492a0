import os
import subprocess
import sys
import textwrap

import pytest
from hypothesis import HealthCheck, settings

# Property tests try the same cases every time, unless they are given another seed.
SEED, EXAMPLES = int(os.environ.get("SEED", "0"), 16), int(os.environ.get("EXAMPLES", "60"))
settings.register_profile(
    "seeded", database=None, deadline=None, max_examples=EXAMPLES, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A developer's own site files must not reach the tests.
for name in "HADOOP_CONF_DIR", "HADOOP_HOME":
    os.environ.pop(name, None)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    config.option.hypothesis_seed = str(SEED)


def pytest_make_parametrize_id(val, argname):
    """Parallel workers must agree on the tests' names, and compressed bytes hold the time."""
    return argname if isinstance(val, bytes) else None


class Shell:
    """A scratch folder, which is also the working directory, in which to write files and run mapfold."""

    mapfold = (sys.executable, "-m", "mapfold")

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def script(self, name, source):
        return self.write(name, textwrap.dedent(source).lstrip("\n"))

    def read(self, name):
        return (self.folder / name).read_bytes().decode()

    def run(self, *arguments, program=mapfold, stdin=b"", env=None, **options):
        command = [*program, *map(str, arguments)]
        env = {**os.environ, **(env or {})}
        return subprocess.run(command, input=stdin, capture_output=True, timeout=120, env=env, **options)

    def lines(self, *arguments, **options):
        """The lines on stdout of a command that must succeed."""
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode().split("\n")[:-1]

    def fails(self, *arguments, status=1, **options):
        """The message of a command that must fail, having printed no results."""
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stdout) == (status, b""), done
        return done.stderr.decode()

    def python(self, source, **options):
        return self.lines(self.script("script.py", source), program=[sys.executable], **options)


@pytest.fixture
def sh(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell(tmp_path)
