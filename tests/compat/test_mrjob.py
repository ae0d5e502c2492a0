import gzip
import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapfold.compat.mrjob import wire
from mapfold.compat.mrjob.api import protocol
from mapfold.compat.mrjob.api.util import to_lines

COUNT = """
    def mapper(self, _, line):
        for word in line.split():
            yield word, 1
    def reducer(self, word, counts):
        yield word, sum(counts)
"""


def script(sh, *bodies, before="", after="Job.run()"):
    body = "".join(textwrap.indent(textwrap.dedent(body).strip("\n") + "\n", "    ") for body in bodies)
    head = "import os\nfrom mrjob.job import MRJob\nfrom mrjob.step import *\nfrom mrjob.protocol import *\n"
    main = textwrap.indent(textwrap.dedent(after), "    ")
    sh.write(
        "job.py", f"{head}{textwrap.dedent(before)}\nclass Job(MRJob):\n{body}if __name__ == '__main__':\n{main}\n"
    )
    sh.write("in.txt", "b a\n北 b\n")
    return "mrjob", "job.py"


ROWS = ['"\\u5317"\t1', '"a"\t1', '"b"\t2']
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner) | st.dictionaries(st.text() | st.integers(), inner),
    max_leaves=4,
)


@given(st.lists(st.tuples(JSON, JSON), max_size=4))
def test_the_json_short_cut_changes_nothing(pairs):
    plain = protocol.JSONProtocol()
    stored = list(wire.encoder(plain.write)(pairs))
    lines = [f"{json.dumps(key)}\t{json.dumps(value)}".encode() for key, value in pairs]
    assert [wire.line_of(*pair) for pair in stored] == lines
    expected = repr([tuple(json.loads(json.dumps(side)) for side in pair) for pair in pairs])
    assert repr(list(wire.decoded([(key, [value]) for key, value in stored], plain.read))) == expected
    assert repr([wire.pair_decoder(plain.read)(*pair) for pair in stored]) == expected


@pytest.mark.parametrize("name", ["Pickle", "Repr"])
def test_protocols_keep_python_values_on_one_line(name):
    value = (b"\t\n\\\xff", {1, 2}, set(), "北\n", -1.5)
    for suffix, key in (("Protocol", value), ("ValueProtocol", None)):
        codec = getattr(protocol, name + suffix)()
        line = codec.write(value, value)
        assert b"\n" not in line and codec.read(line) == (key, value)


def test_chunks_become_lines():
    assert list(to_lines([b"a", b"b\nc\n", b"", b"d", b"", b"e\rf"])) == [b"ab\n", b"c\n", b"d", b"e\rf"]


@pytest.mark.parametrize("runner", [[], ["-r", "inline"], ["-r", "local", "--num-cores", 2, "--split-size", 4]])
def test_rows_go_to_stdout(sh, runner):
    assert sh.lines(*script(sh, COUNT), *runner, stdin="b a\n北 b\n".encode()) == ROWS


def test_output_is_a_folder_that_is_not_replaced_unasked(sh):
    command = [*script(sh, COUNT, "JOBCONF = {'mapred.reduce.tasks': 2}"), "in.txt", "-o", "out.txt"]
    assert sh.lines(*command) == []
    assert sorted(path.name for path in (sh.folder / "out.txt").iterdir()) == ["_SUCCESS", "part-00000", "part-00001"]
    assert "--overwrite" in sh.fails(*command)
    assert sorted(sh.lines(*command, "--overwrite", "--cat-output")) == ROWS


def test_input_is_read_as_mrjob_reads_it(sh):
    command = script(sh, "def mapper(self, key, line): yield key, line")
    sh.write("in/a", b"\xef\xbb\xbfa\r\nb\rc\r\r\n\xe9\n\nd")
    sh.write("in/deep/_b.gz", gzip.compress("é\n".encode()))
    lines = ["\ufeffa", "b\rc", "é", "", "d", "é"]
    assert sh.lines(*command, "in", "--split-size", 3) == [f"null\t{json.dumps(line)}" for line in lines]
    assert sh.lines(*command, "--encoding", "gbk", stdin="北\n".encode("gbk")) == ['null\t"\\u5317"']


def test_neighbours_that_decode_alike_are_one_group(sh):
    body = """
        def mapper(self, _, line):
            yield from [(1, "int"), (1.0, "float"), (10, "ten"), (9, "nine")]
        def reducer(self, key, values):
            yield key, list(values)
    """
    assert sh.lines(*script(sh, body), stdin=b"x") == ['1\t["int", "float"]', '10\t["ten"]', '9\t["nine"]']


def test_hooks_steps_and_sorted_values(sh):
    body = """
        SORT_VALUES = True
        def start(self):
            self.seen = 0
            yield "n", 9
        def count(self, _, line):
            self.seen += 1
        def end(self):
            yield from [("n", self.seen), ("n", 10), ("n", (1,))]
        def listed(self, key, values):
            yield key, list(values)
        def steps(self):
            return [
                MRStep(mapper_init=self.start, mapper=self.count, mapper_final=self.end),
                MRStep(reducer=self.listed, reducer_final=lambda: [("end", None)]),
            ]
    """
    assert sh.lines(*script(sh, body), "in.txt") == ['"n"\t[10, 2, 9, [1]]', '"end"\tnull']


def test_a_combiner_with_no_reducer_still_runs(sh):
    assert sh.lines(*script(sh, COUNT.replace("reducer", "combiner")), "in.txt") == ROWS


def test_many_values_and_spills(sh):
    command = script(sh, COUNT, COUNT.replace("reducer", "combiner"))
    sh.write("in.txt", "".join(f"w{number % 5000} same\n" for number in range(40_000)))
    expected = ['"same"\t40000', *sorted(f'"w{number}"\t8' for number in range(5000))]
    assert sh.lines(*command, "in.txt", "--memory", "256K") == expected


@pytest.mark.parametrize("runner", ["inline", "local"])
def test_a_task_has_its_arguments_files_and_environment(sh, runner):
    sh.write("one/list.txt", "1")
    sh.write("two/list.txt", "2")
    sh.write("helper.py", "from mrjob.compat import jobconf_from_env as setting")
    body = """
        FILES = ["one/list.txt#beside"]
        JOBCONF = {"my.flag": True, "my.name": "class"}
        def configure_args(self):
            super().configure_args()
            self.add_passthru_arg("--memory", type=int)
            self.add_file_arg("--list", action="append")
            self.arg_parser.add_argument("--private")
        def mapper(self, _, line):
            print("not a row")
            options = self.options
            yield [options.memory, options.private, *(open(name).read() for name in [*options.list, "beside"])], [
                *map(helper.setting, ["my.flag", "my.name", "map.input.file"]), os.environ["GIVEN"]
            ]
    """
    command = script(sh, body, before="import helper", after="Job.run()\nprint(os.getcwd(), 'GIVEN' in os.environ)")
    arguments = [
        "--memory=-3",
        "--private=x",
        "--list",
        "one/list.txt",
        "--list",
        "two/list.txt",
        "-D",
        "my.name=given",
    ]
    *rows, last = sh.lines(*command, *arguments, "--cmdenv", "GIVEN=yes", "-r", runner, "in.txt")
    assert rows == ['[-3, null, "1", "2", "1"]\t["true", "given", "file://in.txt", "yes"]'] * 2
    assert last == f"{sh.folder} False"


def test_mapper_raw(sh):
    command = script(sh, "def mapper_raw(self, path, uri): yield os.path.basename(uri), open(path).read()")
    sh.write("a.gz", gzip.compress(b"packed"))
    assert sh.lines(*command, "-r", "local", "a.gz", "-", stdin=b"piped") == ['"a.gz"\t"packed"', '"-"\t"piped"']


def test_classes_and_state_of_the_script_reach_the_workers(sh):
    body = """
        INTERNAL_PROTOCOL = PickleProtocol
        def mapper(self, _, line):
            with STATE:
                yield None, Box(line)
        def reducer(self, _, boxes):
            yield WHEN, [box.text for box in boxes if isinstance(box, Box)]
    """
    for state in ("contextlib.nullcontext()", "threading.Lock()"):  # the second cannot be pickled
        before = (
            f"import contextlib, threading\nSTATE = {state}\nclass Box:\n def __init__(self, text): self.text = text"
        )
        command = script(sh, body, before=before, after="WHEN = 'late'\nJob.run()")
        assert sh.lines(*command, stdin=b"a\nb") == ['"late"\t["a", "b"]']


def test_commands(sh):
    command = script(sh, COUNT, "def mapper_pre_filter(self): return os.environ['FILTER']")
    assert sh.lines(*command, "in.txt", env={"FILTER": "grep a"}) == ['"a"\t1', '"b"\t1']
    assert sh.lines(*command, "in.txt", env={"FILTER": "grep nothing"}) == []
    assert "no-such-program" in sh.fails(*command, "in.txt", env={"FILTER": "no-such-program"})


def test_a_command_counts_and_is_not_told_the_secrets_of_a_configuration_file(sh):
    settings = '<property name="fs.s3a.secret.key" value="hush"/><property name="my.key" value="shown"/>'
    sh.write("site.xml", f"<configuration>{settings}</configuration>")
    sh.write("tell", "echo reporter:counter:in/out,n,2 >&2; echo $my_key$fs_s3a_secret_key")
    after = """
        with Job(["in.txt", "-r", "inline", "--conf", "site.xml", "--files", "tell"]).make_runner() as runner:
            runner.run()
            print(b"".join(runner.cat_output()), runner.counters())
    """
    command = script(sh, "def mapper_cmd(self): return 'sh tell'", after=after)
    assert sh.lines(*command) == ["b'shown\\n' [{'in/out': {'n': 2}}]"]


def test_a_program_drives_jobs(sh):
    after = """
        import io
        job = Job(["-"]).sandbox(stdin=io.BytesIO(b"a b a"))
        with job.make_runner() as runner:
            runner.run()
            print(dict(job.parse_output(runner.cat_output())), runner.counters())
            folder = runner.get_output_dir()
        try:
            Job(["in.txt", "-r", "inline"]).make_runner().run()
        except StepFailedException:
            print(os.path.exists(folder), os.path.exists("in.txt"))
    """
    body = """
        def mapper(self, _, line):
            self.increment_counter("a,b", 1, 2)
            yield from [(word.encode("ascii").decode(), 1) for word in line.split()]
    """
    assert sh.lines(*script(sh, COUNT, body, after=after)) == ["{'a': 2, 'b': 1} [{'a;b': {'1': 2}}]", "False True"]


def test_a_script_may_wrap_stdout_anew(sh):
    before = "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.buffer, encoding='utf-8')"
    command = script(sh, COUNT, before=before, after="print('北')\nJob.run()\nprint('end')")
    assert sh.lines(*command, "in.txt") == ["北", *ROWS, "end"]


def test_a_task_cannot_change_a_shipped_file(sh):
    sh.write("list.txt", "kept")
    command = script(sh, "FILES = ['list.txt']", "def mapper(self, _, line): open('list.txt', 'w').close()")
    sh.run(*command, "in.txt")
    assert sh.read("list.txt") == "kept"


def test_an_error_names_the_line_and_can_be_skipped(sh):
    command = script(sh, "def mapper(self, _, line): yield 1 // int(line), None")
    sh.write("in.txt", "1\n0\n2\n")
    message = sh.fails(*command, "in.txt")
    assert "in.txt, line 2" in message and "1 // int(line)" in message and "compat" not in message
    assert sh.lines(*command, "in.txt", "--skip-bad") == ["1\tnull", "0\tnull"]


def test_an_error_in_a_reducer_leaves_no_output(sh):
    message = sh.fails(*script(sh, COUNT, "def reducer(self, word, _): yield word, {1}"), "in.txt", "-o", "out")
    assert "not JSON serializable" in message and "reducer" in message and not (sh.folder / "out").exists()


@pytest.mark.parametrize(
    ("body", "arguments", "name"),
    [
        ("", ["-r", "emr"], "emr"),
        ("", ["--libjars", "a.jar"], "--libjars"),
        ("", ["-c", "mrjob.conf"], "mrjob.conf"),
        ("", ["--instance-type", "large"], "--instance-type"),
        ("LIBJARS = ['a.jar']", [], "a.jar"),
        ("PARTITIONER = 'com.example.Mine'", [], "com.example.Mine"),
        ("HADOOP_OUTPUT_FORMAT = 'com.example.Mine'", [], "com.example.Mine"),
        ("def steps(self): return [MRStep(mapper=self.mapper), JarStep('a.jar')]", [], "JarStep"),
        ("def spark(self, source, target): pass", [], "SparkStep"),
        ("def run_mapper(self, step_num): pass", [], "run_mapper"),
        ("import mrjob.emr", [], "mrjob.emr"),
    ],
)
def test_what_cannot_run_is_refused_by_name(sh, body, arguments, name):
    message = sh.fails(*script(sh, COUNT, body), "in.txt", "-o", "out", *arguments, status=2)
    assert name in message and "Traceback" not in message and not (sh.folder / "out").exists()


def test_hadoop_order_is_obeyed_only_by_the_hadoop_runner(sh):
    body = """
        JOBCONF = {
            "mapreduce.job.output.key.comparator.class": "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
            "mapreduce.partition.keycomparator.options": "-nr",
        }
        def mapper(self, _, line): yield int(line), None
        def reducer(self, number, _): yield number, None
    """
    command, numbers = script(sh, body), b"9\n10\n2\n"
    done = sh.run(*command, stdin=numbers)
    assert done.stdout == b"10\tnull\n2\tnull\n9\tnull\n" and b"only -r hadoop obeys" in done.stderr
    assert sh.lines(*command, "-r", "hadoop", "--engine", "local", stdin=numbers) == ["10\tnull", "9\tnull", "2\tnull"]
