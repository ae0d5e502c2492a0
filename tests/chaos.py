"""chaos.py [JOBS]: kill seeded jobs at random moments, and check that the output is always whole.

A worker is killed, or the whole job, either after a random time or just before one of the file operations of its
commit. The commit is too short for a kill by the clock to hit each of its steps.
"""

import contextlib
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from model import hadoop_partition
from processes import descendants, table, wait_until

RECOVERED = "killed between the renames, and the old output recovered"
JOBS = """
import os, signal, sys
import mapfold as mf

def words(offset, line):
    for word in line.split():
        yield word, 1

def total(word, ones):
    yield word, sum(ones)

stock = mf.Job(mf.Words("space"), mf.Sum())
fold = mf.Job(words, mf.Sum())
plain = mf.Job(words, total)
chain = mf.Job(words, total, combiner=total).top().then(mf.Job(None, total))

steps_left, committing = int(os.environ["STEPS"]), False

def count_down(event, arguments):
    global steps_left, committing
    committing = committing or (event == "os.mkdir" and arguments[0].endswith("/new"))
    if committing and event in ("open", "os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod"):
        moves_output = event == "os.rename" and os.path.basename(arguments[0]).startswith("out")
        if moves_output or not os.environ["AT"]:
            steps_left -= 1
            if steps_left == 0:
                os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count_down)
"""


def expected_output(text, name, partitions):
    rows = [(hadoop_partition(word, partitions), f"{word}\t{n}\n") for word, n in sorted(Counter(text.split()).items())]
    parts = {f"part-r-{index:05}": "".join(row for at, row in rows if at == index) for index in range(partitions)}
    return "".join(parts.values()) if name.endswith(".tsv") else {**parts, "_SUCCESS": ""}


def read_output(path):
    if path.is_dir():
        return {part.name: part.read_text("utf-8") for part in path.iterdir()}
    return path.read_text("utf-8") if path.exists() else None


def write_output(path, output):
    for file, text in (
        [(path / name, text) for name, text in output.items()] if isinstance(output, dict) else [(path, output)]
    ):
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, "utf-8")


def disturb(job, fault, delay, rng):
    """Returns the workers seen, and whether one was killed."""
    if fault == "commit":
        return [], False
    with contextlib.suppress(subprocess.TimeoutExpired):
        job.wait(delay)
    workers = descendants(job.pid)
    if fault == "job":
        job.kill()
    elif workers:
        with contextlib.suppress(ProcessLookupError):
            os.kill(rng.choice(workers), signal.SIGKILL)
            return workers, True
    return workers, False


def try_one(seed, folder, usual_seconds):
    """Returns what became of the output."""
    rng = random.Random(seed)
    vocabulary = [f"{rng.choice('ab悟')}{n}" for n in range(rng.choice([10, 5000]))]
    text = "\n".join(" ".join(rng.choices(vocabulary, k=12)) for _ in range(8000))
    (folder / "input.txt").write_text(text, "utf-8")
    (folder / "jobs.py").write_text(JOBS)
    name, partitions = rng.choice(["out", "out", "out", "out.tsv"]), rng.randint(1, 3)
    new = expected_output(text, name, partitions)
    old = rng.choice([None, *[expected_output("earlier words", name, 4)] * 3])
    if old:
        write_output(folder / name, old)
    command = [
        *(sys.executable, "-m", "mapfold", "run", f"jobs.py:{rng.choice(['stock', 'fold', 'plain', 'chain'])}"),
        *("input.txt", "-o", name, "--partitions", str(partitions), "--tmp", "tmp", "-q", "--workers", "2"),
        *("--memory", rng.choice(["400K", "64M"]), "--split-size", "60K", "--overwrite"),
    ]
    fault = ("worker", "job", "commit")[seed % 3] if usual_seconds else "worker"
    at = rng.choice(["", "rename"])
    steps = rng.randint(1, 2 if at else 40) if fault == "commit" else 0
    job = subprocess.Popen(command, cwd=folder, env={**os.environ, "STEPS": str(steps), "AT": at})
    workers, killed_worker = disturb(job, fault, rng.uniform(0.3, 1) * usual_seconds if usual_seconds else 120, rng)
    status = job.wait(120)
    wait_until(lambda: table().keys().isdisjoint(workers))

    found = read_output(folder / name)
    if status == 0:
        assert found == new
        outcome = "finished after a worker was killed" if killed_worker else "finished untouched"
    else:
        assert status == -signal.SIGKILL and fault != "worker"
        if old and found is None:
            assert [read_output(path) for path in folder.glob(f".mapfold-*/old/{name}")] == [old]
            outcome, found = RECOVERED, old
        else:
            assert found in (old, new)
            outcome = f"killed, leaving the {'new' if found == new else 'old'} output"

    # Even a job that fails clears up after the one that was killed.
    later = [sys.executable, "-m", "mapfold", "words", "missing", "-o", "other", "--tmp", "tmp"]
    assert subprocess.run(later, cwd=folder, capture_output=True).returncode == 1
    assert read_output(folder / name) == found
    assert set(os.listdir(folder)) <= {"input.txt", "jobs.py", "tmp", name} and os.listdir(folder / "tmp") == []
    return outcome


def main(count):
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        try_one(0, Path(folder), None)
        usual_seconds = (time.monotonic() - started) / 2  # about half goes on making the input and checking
    outcomes = Counter()
    for seed in range(count):
        with tempfile.TemporaryDirectory() as folder:
            try:
                outcomes[try_one(seed, Path(folder), usual_seconds)] += 1
            except AssertionError as error:
                error.add_note(f"with seed {seed}")
                raise
    for outcome, times in outcomes.most_common():
        print(f"{times:5} {outcome}")
    assert outcomes["finished untouched"] < count, "no job was disturbed"
    assert outcomes[RECOVERED] or count < 24, "no job was killed at the worst moment"
    print(f"{count} passed, 0 failed")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
