"""The command line, and what it shows on a terminal."""

import gzip
import lzma
import os
import sys

import pytest
import terminal

import mapfold as mf
from mapfold.cli.parsing import COMMANDS

ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def on_terminal(sh, *arguments):
    return terminal.on_terminal([*sh.mapfold, *arguments], lines=12, columns=60)[1]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_with_examples(sh, command):
    text = "\n".join(sh.lines(command, "--help", env=ASCII_LOCALE))
    assert f"mapfold {command} " in text.partition("examples:")[2]


def test_version_and_overview(sh):
    assert sh.lines("--version") == [f"mapfold {mf.__version__}"]
    assert all(command in "".join(sh.lines("--help")) for command in COMMANDS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("words", "INPUT"),
        ("words a -n some", "whole number or 'all'"),
        ("words a --workers 0", "from 1 up"),
        ("words a --memory lots", "such as 64K"),
        ("words a --encoding klingon", "unknown encoding"),
        ("words a --pattern (", "not a valid regular expression"),
        ("words a -D x", "KEY=VALUE"),
        ("words a -o out.gz", ".txt"),
        ("words a --partitions 10001", "limit of 10,000"),
    ],
)
def test_wrong_usage(sh, arguments, message):
    sh.write("a", "x")
    error = sh.fails(*arguments.split(), status=2)
    assert message in error and "Traceback" not in error


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import mapfold as mf; other = mf.Job()", "no Job called job; name one of job.py:other"),
        ("x = 1", "job = mf.Job(mapper, reducer)"),
        ("def f(:", 'job.py", line 1'),
        ("\nimport nowhere", 'job.py", line 2'),
    ],
)
def test_a_job_that_does_not_load(sh, source, message):
    error = sh.fails("run", sh.write("job.py", source), "a")
    assert message in error and "src/mapfold" not in error


@pytest.mark.parametrize("engine", ["local", "inline"])
def test_a_job_file_with_its_own_classes_siblings_and_prints(sh, engine):
    sh.write("code/units.py", "KILO = 1000")
    sh.script("code/job.py", """
        from __future__ import annotations
        import dataclasses, os, mapfold as mf, units
        print("loaded")
        @dataclasses.dataclass
        class Size:
            grams: int
        class Weigh(mf.Mapper):
            def map(self, offset, line):
                print("python"), os.system("echo child")
                self.counters["weighed"] += 1
                yield "total", Size(int(line) * units.KILO)
        job = mf.Job(Weigh(), lambda key, sizes: [(key, Size(sum(size.grams for size in sizes)))])
        if __name__ == "__main__":
            raise SystemExit("not reached")
    """)  # fmt: skip
    done = sh.run("run", "code/job.py", "-", "--engine", engine, stdin=b"1\n2\n")
    assert (done.returncode, done.stdout) == (0, b"total\t3000\n")
    messages = done.stderr.decode()
    assert [messages.count(word) for word in ("loaded", "python", "child", "counter weighed: 2")] == [1, 2, 2, 1]


def test_a_script_that_calls_main_unguarded_runs_both_ways(sh):
    sh.write("job.py", "import mapfold as mf; mf.main(mf.Job())"), sh.write("a", "x")
    assert sh.lines("run", "job.py", "a") == sh.lines("job.py", "a", program=[sys.executable]) == ["0\tx"]


def test_the_summary_and_quiet(sh):
    sh.write("a", b"x y x\n\xff\n")
    assert "2 records read, 3 tokens, 2 distinct in " in sh.run("words", "a", "--skip-bad").stderr.decode()
    quiet = sh.run("words", "a", "--skip-bad", "-q").stderr.decode().splitlines()
    assert quiet[0].startswith("skipped a, line 2: the bytes ff") and quiet[1:] == ["skipped 1 bad record in all"]
    assert "straight from bytes" in sh.run("words", "a", "--skip-bad", "-v").stderr.decode()


def test_a_closed_pipe_is_quiet(sh):
    sh.write("a", " ".join(map(str, range(100_000))))
    done = sh.run("-c", '"$@" words a | head -1', "sh", *sh.mapfold, program=["sh"])
    assert (done.stdout, done.stderr) == (b"0\t1\n", b"")


def test_inputs_of_every_kind(sh):
    sh.write("d [1]/sub/_index.md", "folder\n")
    for ignored in "_SUCCESS", ".hidden", "_temporary/x", "_logs/x", "_mapfold.json":
        sh.write(f"d [1]/{ignored}", "ignored\n")
    os.symlink("..", "d [1]/sub/loop")
    sh.write("g/a/b/1.XZ", lzma.compress(b"gl") + bytes(4) + lzma.compress(b"ob\n"))
    sh.write("-dash", "dash")
    found = sh.lines("words", "--sort", "item", "--", "d [1]", "g/**", "-", "-dash", stdin=b"stdin")
    assert found == ["dash\t1", "folder\t1", "glob\t1", "stdin\t1"]
    assert sh.lines("-c", '"$@" words <(echo pipe)', "sh", *sh.mapfold, program=["bash"]) == ["pipe\t1"]
    assert "the input nowhere does not exist" in sh.fails("words", "g", "nowhere")
    assert "the input g/*.txt matches no file" in sh.fails("words", "g/*.txt")


def test_a_stream_is_dealt_to_every_worker(sh):
    sh.write("job.py", "import os, mapfold as mf; job = mf.Job(lambda *_: [(os.getpid(), 1)], mf.Sum())")
    text = "".join(f"{os.urandom(20).hex()}\n" for _ in range(20_000)).encode()
    for source in "-", sh.write("a.gz", gzip.compress(text)):
        counts = [int(row.split()[1]) for row in sh.lines("run", "job.py", source, "--workers", 2, stdin=text)]
        assert (len(counts), sum(counts)) == (2, 20_000)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "binary"),
        ("a.bin", b"\0\1\2\3", "binary"),
        ("a.txt", "no BOM here\n".encode("utf-16-le"), "--encoding utf-16"),
        ("a.txt", "学习\n悟空\n".encode("gbk"), "--encoding"),
        ("a.gz", gzip.compress(b"a\n")[:-3], "cut short"),
        ("a.gz", b"plain text, not an archive\n", "is not .gz data"),
    ],
)
def test_a_file_that_is_not_text_is_named_with_the_remedy(sh, name, data, message):
    sh.write("in/good.txt", "x"), sh.write(f"in/{name}", data)
    error = sh.fails("words", "in")
    assert f"in/{name}" in error and message in error and "Traceback" not in error


def test_an_ascii_locale_and_odd_names(sh):
    sh.write("书 *&$/a b.txt", "悟空 Café")
    sh.lines("index", "书 *&$", "-o", "索引", "--workers", 2, "--split-size", 1, env=ASCII_LOCALE)
    assert sh.lines("lookup", "索引", "CAFÉ", env=ASCII_LOCALE) == ["café\t1\t书 *&$/a b.txt:1"]


def test_a_terminal_gets_a_screenful_of_table(sh):
    sh.write("a", "悟空 " * 6 + "\x1b[2J " * 3 + " ".join(map(str, range(91))))
    lines = on_terminal(sh, "words", "--tokens", "space", "a", "-q").splitlines()
    assert len(lines) < 12 and "\x1b" not in "".join(lines)
    rows = [line.split()[:3] for line in lines if "%" in line]
    assert rows[:2] == [["悟空", "6", "6.0%"], ["\\x1b[2J", "3", "3.0%"]]
    assert str(93 - len(rows)) in lines[-1] and "-o" in lines[-1]


def test_a_terminal_gets_progress_and_no_control_codes_from_data(sh):
    sh.script("job.py", """
        import time, mapfold as mf
        def slow(offset, line):
            time.sleep(0.5)
            yield line, int(line[-1])
        job = mf.Job(slow)
    """)  # fmt: skip
    shown = on_terminal(sh, "run", "job.py", sh.write("a", "\x1b]0;x\x071\n"))
    assert "map" in shown and "%" in shown and "\\x1b]0;x\\x071\t1\n" in shown
    assert "\x1b]" not in shown + on_terminal(sh, "run", "job.py", sh.write("\x1b]0;b", "x\n"))


def test_start_up_loads_no_heavy_library(sh):
    def modules_of(*arguments):
        done = sh.run("-Ximporttime", *arguments, program=[sys.executable])
        return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}

    unavoidable = modules_of("-c", "import argparse; argparse.ArgumentParser()")  # Python 3.14's has dataclasses
    loaded = modules_of("-m", "mapfold", "words", sh.write("a", "a b c")) - unavoidable
    assert "mapfold.kernels._core" in loaded
    assert loaded.isdisjoint(
        {"cloudpickle", "dataclasses", "fsspec", "icu4py", "msgspec", "pyarrow", "regex", "rjieba", "subprocess"}
    )


def test_a_dash_as_the_output_is_stdout(sh):
    assert sh.lines("words", sh.write("a.txt", "a a"), "-o", "-") == ["a\t2"]
    assert not (sh.folder / "-").exists()


def test_a_job_named_by_its_module_reads_python_files_and_times_its_stages_after_a_check(sh):
    sh.write("pack/job.py", "import mapfold as mf\njob = mf.Job(lambda _, line: [(line, 1)], mf.Sum())")
    done = sh.run("run", "pack.job", sh.write("a.py", "x"), "--check", "-v", "--engine", "inline")
    assert done.stdout == b"x\t1\n"
    assert b"1 task on 1 worker" in done.stderr
