"""A newcomer's usual mistakes. Each message says what to do."""

import pytest

import mapfold as mf


@pytest.mark.parametrize(
    ("arguments", "status", "remedy"),
    [
        ("", 2, "count words"),
        ("wrods book.txt", 2, "did you mean words?"),
        ("wordcount book.txt", 2, "did you mean words?"),
        ("book.txt", 2, "choose from words, top"),
        ("job.py book.txt", 2, "mapfold run job.py INPUT"),
        ("-v words book.txt", 2, "the command comes first: mapfold words"),
        ("--verison", 2, "did you mean --version?"),
        ("words", 2, "mapfold words --help"),
        ("words book.txt --encodng gbk", 2, "did you mean --encoding?"),
        ("words -encoding=gbk book.txt", 2, "did you mean --encoding?"),
        ("words book.txt --enc gbk", 2, "did you mean --encoding?"),
        ("words book.txt --top 3", 2, "did you mean -n?"),
        ("top book.txt --column 3", 2, "did you mean --field?"),
        ("words bok.txt", 1, "did you mean book.txt?"),
        ("words lgos/search.lg", 1, "did you mean logs/search.log?"),
        ("words elsewhere", 1, "the folder that you are in\n"),
        ("run job book.txt", 1, "did you mean job.py?"),
        ("run job.py book.txt counts", 1, "write -o counts"),
        ("run job.py book.txt -o logs", 1, "--overwrite"),
        ("run old.py book.txt", 1, "mapfold mrjob SCRIPT.py"),
        ("words gbk.txt", 1, "--encoding (gbk"),
        ("top logs --field 3", 1, "--delimiter"),
        ("run book.txt job.py", 2, "the job's file comes first"),
        ("top logs --field query", 1, "its columns are"),
    ],
)
def test_on_the_command_line(sh, arguments, status, remedy):
    sh.write("book.txt", "a b"), sh.write("logs/search.log", "1\t2\n"), sh.write("gbk.txt", "悟空".encode("gbk"))
    sh.write("job.py", "import mapfold as mf; job = mf.Job()")
    sh.write("old.py", "raise ModuleNotFoundError(\"No module named 'mrjob'\")")  # whether it is installed or not
    assert remedy in sh.fails(*arguments.split(), status=status)


def test_an_unknown_option_shows_no_secret_or_control_code(sh):
    error = sh.fails("words", "a", "--from=s3://key:secret@bucket/\x1b[2J", status=2)
    assert "bucket/\\x1b[2J" in error and "secret" not in error


def test_help_as_a_command(sh):
    assert sh.lines("help") == sh.lines("--help") != sh.lines("help", "top") == sh.lines("top", "--help")


def test_a_run_that_is_probably_a_slip_says_so(sh):
    sh.write("job.py", "import mapfold as mf; job = mf.Job(lambda offset, line: print(line, 1), mf.Sum())")
    notes = sh.run("run", "job.py", sh.write("a", "x"), "-o", "counts.xls", "--engine", "inline").stderr.decode()
    assert "`yield key, value`" in notes and "end its name in .csv" in notes
    assert len(sh.run("words", sh.write("b", "!"), "-o", "counts.index").stderr.splitlines()) == 1


def test_a_breakpoint_needs_the_inline_engine(sh):
    run = "run", sh.write("job.py", "import mapfold as mf; job = mf.Job(lambda offset, line: breakpoint())"), "a"
    sh.write("a", "a line")
    assert "--engine inline" in sh.fails(*run, stdin=b"p line\nc\n")
    assert b"'a line'" in sh.run(*run, "--engine", "inline", stdin=b"p line\nc\n").stderr


def words(offset, line):
    for word in line.split():
        yield word, 1


class WithoutSelf(mf.Mapper):
    def map(offset, line):
        yield line, 1


class WithoutSetup(mf.Mapper):
    def __init__(self):
        self.minimum = self.config["minimum"]


def message(job):
    with pytest.raises(mf.JobError) as raised:
        job.run(mf.Items([(0, "a b a")]), engine=mf.Inline())
    return str(raised.value)


@pytest.mark.parametrize(
    ("job", "remedy"),
    [
        (mf.Job(lambda line: [(line, 1)]), "mapper(key, value)"),
        (mf.Job(lambda key, line, context: None), "mapper(key, value)"),
        (mf.Job(WithoutSelf()), "has self before them"),
        (mf.Job(lambda line, offset: [(line.split()[0], 1)]), "(offset, line), in that order"),
        (mf.Job(lambda offset, line: (line, 1)), "return [(key, value)]"),
        (mf.Job(lambda offset, line: line.split()), "`yield key, value`"),
        (mf.Job(lambda offset, line: [(line, "1")], mf.Sum()), "int() or float()"),
        (mf.Job(lambda offset, line: WithoutSetup()), "use it in setup()"),
        (mf.Job(words, mf.Sum(), partitioner=lambda key: 0), "partitioner(key, partitions)"),
        (mf.Job(words, lambda values: None), "reducer(key, values)"),
        (mf.Job(words, lambda key, values: (key, sum(values))), "return [(key, value)]"),
        (mf.Job(words, lambda key, values: [(key, len(values))]), "list(values)"),
        (mf.Job(words, lambda key, values: values.sort()), "list(values)"),
        (mf.Job(words, sum), "mf.Sum()"),
    ],
)
def test_in_a_job(job, remedy):
    error = message(job)
    assert remedy in error and "--skip-bad" not in error


def test_a_wrong_call_inside_a_mapper_is_not_blamed_on_its_parameters():
    error = message(mf.Job(lambda offset, line: words(line)))
    assert "--skip-bad" in error and "mapper(key, value)" not in error
