"""Dead workers, dead jobs, full disks, changing files and races."""

import contextlib
import os
import resource
import signal
import stat
import subprocess
import sys

import pytest
from processes import children, table, wait_until

import mapfold as mf
from mapfold import limits
from mapfold.engines import resources as machine


def split(offset, line):
    for word in line.split():
        yield word, 1


def total(word, ones):
    yield word, sum(ones)


def die_once(marker):
    with contextlib.suppress(FileExistsError):
        os.mkdir(marker)
        os.kill(os.getpid(), signal.SIGKILL)


def limiting(kind, limit):
    return lambda: resource.setrlimit(kind, (limit, limit))


@pytest.fixture
def stalled(sh):
    """Starts a job whose mapper waits, inside C code, for as long as the file `hold` is there."""
    jobs = []

    def start(*options):
        sh.write("hold", "")
        sh.script("stall.py", """
            import os, re, time, mapfold as mf
            class Stall(mf.Mapper):
                def map(self, offset, line):
                    os.symlink(str(os.getpid()), "worker")
                    if "forever" in self.config:
                        re.match("(a+)+b", "a" * 99)
                    while os.path.exists("hold"):
                        time.sleep(0.01)
                    yield line, 1
            job = mf.Job(Stall(), mf.Sum())
        """)  # fmt: skip
        command = [*sh.mapfold, "run", "stall.py", sh.write("one.txt", "stalled\n"), "--tmp", "tmp", *options]
        default_sigint = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
        jobs.append(subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=default_sigint))
        wait_until(lambda: os.path.islink("worker"))
        return jobs[-1], int(os.readlink("worker"))

    yield start
    for job in jobs:
        job.kill()
        job.communicate()


@pytest.mark.parametrize("victim", ["mapper", "combiner", "reducer", "second step", "output"])
def test_a_killed_worker_is_retried_and_counted_once(sh, victim):
    def crash(role):
        if role == victim:
            die_once("died")

    class Words(mf.Mapper):
        def map(self, offset, line):
            self.counters["lines"] += 1
            yield from split(offset, line)
            crash("mapper")

    class Total(mf.Reducer):
        def __init__(self, role):
            self.role = role

        def reduce(self, word, ones):
            self.counters[self.role] += 1
            yield word, sum(ones)
            crash(self.role)

    class Output(mf.Text):
        def write(self, pairs, file):
            super().write(pairs, file)
            file.flush()
            crash("output")

    first = mf.Job(Words(), Total("reducer"), combiner=Total("combiner")).top()
    job = first.then(mf.Job(None, Total("second step"), output=Output()))
    result = job.run(sh.write("a", "a b a\n" * 300), "out", engine=mf.Local(2, split_size=500))
    assert sh.read("out/part-r-00000") == "a\t600\nb\t300\n"
    assert (result.counters["lines"], result.counters["reducer"], result.summary.retries) == (300, 2, 1)


def test_a_piece_of_standard_input_is_retried_too(sh):
    sh.script("job.py", """
        import os, mapfold as mf
        def flaky(offset, line):
            if line == "boom" and not os.path.exists("died"):
                open("died", "w").close()
                os._exit(3)
            yield line, 1
        job = mf.Job(flaky, mf.Sum())
    """)  # fmt: skip
    assert sh.lines("run", "job.py", "-", "--split-size", 99, stdin=b"a\n" * 200 + b"boom\na\n") == [
        "a\t201",
        "boom\t1",
    ]


def test_retries_end_and_exceptions_get_none(sh):
    def note_and(action):
        def mapper(offset, line):
            with open("attempts", "a") as file:
                file.write(".")
            action()

        return mf.Job(mapper)

    with pytest.raises(mf.JobError, match=r"died 4 times on the map task for a, .*signal 9"):
        note_and(lambda: os.kill(os.getpid(), signal.SIGKILL)).run(sh.write("a", "x"))
    assert sh.read("attempts") == "." * limits.TASK_ATTEMPTS
    with pytest.raises(mf.JobError, match="ZeroDivisionError"):
        note_and(lambda: 1 / 0).run("a")
    assert sh.read("attempts") == "." * (limits.TASK_ATTEMPTS + 1)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_an_interrupt_leaves_nothing(sh, stalled, stop, status):
    job, worker = stalled("-o", "new/out", "-D", "forever=1")
    job.send_signal(stop)
    assert (job.communicate(timeout=60)[1], job.returncode) == (b"", status)
    assert worker not in table()
    assert (sorted(os.listdir()), os.listdir("tmp")) == (["hold", "one.txt", "stall.py", "tmp", "worker"], [])


def test_workers_end_with_their_parent_and_a_later_run_clears_up(sh, stalled):
    job, worker = stalled("-o", "out", *(["-D", "forever=1"] if sys.platform == "linux" else []))
    job.kill()
    wait_until(lambda: worker not in table())
    assert len(os.listdir("tmp")) == len(list(sh.folder.glob(".mapfold-*"))) == 1
    sh.write("tmp/mapfold-notes/mine", "kept")
    sh.lines("words", "one.txt", "-o", "other", "--tmp", "tmp")
    assert (os.listdir("tmp"), list(sh.folder.glob(".mapfold-*"))) == (["mapfold-notes"], [])


@pytest.mark.parametrize("victim", ["worker", "parent"])
def test_the_forked_workers_of_a_built_in_are_retried_and_end_with_it(sh, victim):
    command = [*sh.mapfold, "words", "-", "--split-size", "1K", "--workers", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdin.write(b"a b a\n" * 2000)
        job.stdin.flush()
        workers = wait_until(lambda: len(children(job.pid)) == 2 and children(job.pid))
        for pid in workers if victim == "worker" else [job.pid]:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not table().keys() & workers)
        if victim == "worker":
            rows, summary = job.communicate(b"a b a\n" * 2000, timeout=60)
            assert (rows, b"retried" in summary) == (b"a\t8000\nb\t4000\n", True)


@pytest.mark.parametrize(
    "hindrance", ["", "threading.Thread(target=threading.Event().wait, daemon=True).start()", "held = bytes(1 << 30)"]
)
def test_a_worker_leaves_the_callers_files_and_handlers_alone(sh, hindrance):
    sh.write("text", "a b a\n" * 100)
    printed = sh.python(f"""
        import atexit, os, sys, threading, mapfold as mf
        forks, log = [], open("log", "w")
        os.register_at_fork(before=lambda: forks.append(1))
        atexit.register(print, "end")
        {hindrance}
        log.write("once")
        print("start")
        print(list(mf.jobs.words().run("text", engine=mf.Local(2, split_size=100))), bool(forks))
        log.close()
    """)
    is_forked = sys.platform == "linux" and not hindrance
    assert (printed, sh.read("log")) == (["start", f"[('a', 200), ('b', 100)] {is_forked}", "end"], "once")


def test_a_live_run_keeps_its_private_folder_and_its_output(sh, stalled):
    job, _ = stalled("-o", "out")
    [scratch] = (sh.folder / "tmp").iterdir()
    assert stat.S_IMODE(scratch.stat().st_mode) == 0o700
    for flags in [], ["--overwrite"]:
        assert "another job is writing out" in sh.fails("words", "one.txt", "-o", "out", "--tmp", "tmp", *flags)
    sh.lines("words", "one.txt", "-o", "other", "--tmp", "tmp")
    os.unlink("hold")
    assert (job.wait(60), sh.read("out/part-r-00000")) == (0, "stalled\t1\n")


def test_output_that_appears_during_the_job_is_left_alone(sh, stalled):
    job, _ = stalled("-o", "out.txt")
    sh.write("out.txt", "precious")
    os.unlink("hold")
    assert b"already exists" in job.communicate(timeout=60)[1]
    assert (job.returncode, sh.read("out.txt")) == (1, "precious")


@pytest.mark.parametrize(("limit", "message"), [(20_000, "temporary files in"), (150_000, "cannot write out:")])
def test_a_full_disk_keeps_the_earlier_output(sh, limit, message):
    """The system refuses writes past a size limit just as it does on a full disk. The pieces fit under the second."""
    sh.script("job.py", "import mapfold as mf; job = mf.Job()")
    sh.lines("run", "job.py", sh.write("old", "x"), "-o", "out")
    arguments = ["run", "job.py", sh.write("a", "some words\n" * 20_000), "-o", "out", "--overwrite", "--tmp", "tmp"]
    error = sh.fails(*arguments, "--split-size", "50K", preexec_fn=limiting(resource.RLIMIT_FSIZE, limit))
    assert message in error and "File too large" in error and "Traceback" not in error
    assert sh.read("out/part-m-00000") == "0\tx\n"
    assert (sorted(os.listdir()), os.listdir("tmp")) == (["a", "job.py", "old", "out", "tmp"], [])


@pytest.mark.parametrize("job", [mf.Job(split, total), mf.Job(split, mf.Sum()).top(), mf.Job(mf.Words(), mf.Sum())])
def test_a_spill_that_cannot_be_written_is_not_taken_for_a_bad_record(sh, job):
    sh.write("a", "\n".join(map(str, range(20_000))))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))
    try:
        with pytest.raises(mf.OutputError, match=r"temporary files in .*--tmp"):
            job.run("a", engine=mf.Inline(memory="1M"), skip_bad=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: os.truncate("in/a", 300_000), "in/a: it shrank"),
        (lambda: os.truncate("in/b", 1), "in/b: it shrank"),
        (lambda: os.replace("other", "in/b"), "in/b: it shrank or was replaced"),
        (lambda: os.unlink("in/b"), "in/b: No such file"),
    ],
)
@pytest.mark.parametrize("split_size", ["100K", "64M"])
def test_an_input_that_changes_is_an_error(sh, change, message, split_size):
    sh.write("in/a", ("x" * 99 + "\n") * 10_000), sh.write("in/b", "b\nb\n"), sh.write("other", "c\nc\nc\n")
    changes = [change]
    job = mf.Job(lambda offset, line: changes.pop()() if changes else None)
    with pytest.raises(mf.InputError, match=message):
        job.run("in", "out", engine=mf.Inline(split_size=split_size), skip_bad=True)
    assert not os.path.exists("out")


def test_a_reducer_cannot_hide_the_loss_of_a_spill(sh):
    def careless(key, values):
        for run in (sh.folder / "tmp").glob("*/*/*"):
            run.unlink()
        with contextlib.suppress(Exception):
            yield key, sum(values)

    with pytest.raises(mf.OutputError, match="temporary file"):
        mf.Job(lambda at, _: [(0, at)], careless).run(sh.write("a", "x\n" * 90_000), engine=mf.Inline(tmp="tmp"))


def test_an_unreadable_file_is_an_error(sh):
    sh.write("in/a", "a\n")
    os.chmod(sh.write("in/b", "b\n"), 0)
    # Root can read anything, unless it gives up the right to.
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    assert "cannot read in/b: Permission denied" in sh.fails(
        "words", "in", "--skip-bad", program=[*as_user, *sh.mapfold]
    )
    os.symlink("nowhere", "in/0")
    assert "cannot read in/0" in sh.fails("words", "in")


def test_thousands_of_runs_and_parts_need_few_descriptors(sh):
    sh.write("a", "\n".join(str(n % 7000) for n in range(21_000)))
    options = ["-o", "out", "--memory", "8K", "--workers", 2, "--partitions", 300]
    sh.lines("words", "a", *options, preexec_fn=limiting(resource.RLIMIT_NOFILE, 256))
    rows = "".join(sh.read(f"out/part-r-{n:05}") for n in range(300))
    assert rows == "".join(f"{word}\t3\n" for word in sorted(map(str, range(7000))))


def test_output_is_flushed_before_it_is_visible(sh, monkeypatch):
    flushed, fsync = {}, os.fsync

    def noting_fsync(descriptor):
        fsync(descriptor)
        flushed[os.fstat(descriptor).st_ino] = os.path.exists("out")

    monkeypatch.setattr(os, "fsync", noting_fsync)
    mf.Job(split, total, partitioner=lambda key, n: key).run(sh.write("a", "x y"), "out", engine=mf.Inline())
    inside = [sh.folder / "out", *(sh.folder / "out").rglob("*")]
    assert flushed == {**{path.stat().st_ino: False for path in inside}, sh.folder.stat().st_ino: True}


def test_overwriting_keeps_the_permissions_and_drops_the_old_parts(sh):
    job = mf.Job(split, total)
    job.replace(partitions=3).run(sh.write("a", "x"), "out", engine=mf.Inline())
    sh.write("out/.part-r-00000.crc", "")
    os.chmod("out", 0o700)
    job.run("a", "out", overwrite=True, engine=mf.Inline())
    assert (sorted(os.listdir("out")), stat.S_IMODE(os.stat("out").st_mode)) == (["_SUCCESS", "part-r-00000"], 0o700)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("words a.txt -o a.txt", "is or holds the input a.txt"),
        ("words a.txt -o hard.txt", "is or holds the input a.txt"),
        ("words a.txt -o soft.txt", "is or holds the input a.txt"),
        ("words *.txt -o b.txt", "is or holds the input b.txt"),
        ("words old -o old", "is or holds the input old/part-00000"),
        ("words old/part-00000 -o old/", "is or holds the input"),
        ("words a.txt --stopwords b.txt -o b.txt", "which the job needs"),
        ("run code.txt a.txt -o code.txt", "which the job needs"),
        ("words a.txt -o thesis", "holds deep/chapter.tex"),
        ("words a.txt -o .", "is or holds the input"),
        ("words a.txt -o notes", "the new output is a folder"),
        ("words a.txt -o folder.tsv", "the new output is one file"),
    ],
)
def test_overwrite_spares_what_is_not_earlier_output(sh, arguments, message):
    for name in (
        "a.txt",
        "b.txt",
        "notes",
        "old/part-00000",
        "thesis/deep/chapter.tex",
        "thesis/_SUCCESS",
        "folder.tsv/x",
    ):
        sh.write(name, "precious")
    sh.write("code.txt", "import mapfold as mf; job = mf.Job()")
    os.link("a.txt", "hard.txt"), os.symlink("a.txt", "soft.txt")
    snapshot = lambda: {path: path.is_file() and path.read_bytes() for path in sh.folder.rglob("*")}  # noqa: E731
    before = snapshot()
    assert message in sh.fails(*arguments.split(), "--overwrite")
    assert snapshot() == before


@pytest.mark.parametrize("output", ["in/out", "in/out.txt"])
def test_a_folder_is_read_without_the_jobs_own_output(sh, output):
    sh.write("in/a", "x\n")
    for _ in range(2):
        assert list(mf.Job(split, total).run("in", output, overwrite=True, engine=mf.Inline())) == [("x", 1)]


def test_the_default_budget_respects_a_container(sh, monkeypatch):
    monkeypatch.setattr(machine, "_MEMBERSHIP", sh.write("cgroup", "0::/pod/box\n"))
    monkeypatch.setattr(machine, "_CGROUPS", "groups")
    sh.write("groups/pod/box/memory.max", "max\n"), sh.write("groups/pod/memory.max", f"{400 << 20}\n")
    sh.write("groups/pod/box/cpu.max", "50000 100000\n"), sh.write("groups/pod/cpu.max", "max 100000\n")
    assert (mf.Local().memory, mf.Local().workers) == (100 << 20, 1)


def test_a_job_outlives_the_process_that_forks_its_workers(sh):
    sh.script(
        "job.py",
        """
        import os, signal, time, mapfold as mf
        def mapper(offset, line):
            if not os.path.exists("killed"):
                open("killed", "w").close()
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(100)
            yield line, 1
        job = mf.Job(mapper, mf.Sum())
        """,
    )
    assert sh.lines("run", "job.py", sh.write("in", "a\na\n")) == ["a\t2"]


@pytest.mark.parametrize(
    ("change", "look", "seen"),
    [
        ("os.environ['COLOUR'] = 'red'", "os.environ['COLOUR']", "red"),
        ("os.chdir('inner')", "os.path.basename(os.getcwd())", "inner"),
        ("os.umask(0o027)", "oct(os.umask(0))", "0o27"),
    ],
)
def test_workers_inherit_what_the_jobs_file_sets_as_it_loads(sh, change, look, seen):
    sh.script("job.py", f"import os, mapfold as mf\n{change}\njob = mf.Job(lambda key, line: [(line, {look})])")
    assert sh.lines("run", "job.py", sh.folder / sh.write("inner/in", "a")) == [f"a\t{seen}"]


def test_a_default_timeout_for_sockets_does_not_reach_the_fork_server(sh):
    printed = sh.python("""
        import socket, mapfold as mf
        socket.setdefaulttimeout(0.001)
        print(list(mf.Job(lambda key, value: [(value, key)]).run(mf.Items([("a", 1)]))))
    """)
    assert printed == ["[(1, 'a')]"]
