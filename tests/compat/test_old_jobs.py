"""Scripts as courses and old projects have them."""

import pytest

OLD_SCRIPT = """
    from mrjob.conf import combine_dicts, combine_jobconfs, combine_lists, combine_values
    from mrjob.job import MRJob
    from mrjob.options import json
    from mrjob.runner import MRJobRunner
    from mrjob.util import bash_wrap

    class Old(MRJob):
        def configure_options(self):
            super(Old, self).configure_options()
            self.add_passthrough_option("--least", type="int", default=1, help="100% of %default")
            self.add_passthrough_option("--case", type="choice", choices=["upper", "lower"], nargs=1)
            self.add_passthrough_option("--loud", action="store_true")
            self.add_file_option("--stop")

        def load_options(self, args):
            super(Old, self).load_options(args)
            if self.options.least < 1:
                self.option_parser.error("too few")
            self.case = getattr(str, self.options.case or "lower")

        def words(self, _, line):
            stop = open(self.options.stop).read().split()
            return ((self.case(word), 1) for word in line.split() if word not in stop)

        def total(self, word, counts):
            if (total := sum(counts)) >= self.options.least:
                yield word, [total, self.options.loud]

        def steps(self):
            return [self.mr(self.words, self.total), self.mr(reducer=lambda word, rows: [(word, *rows)])]
"""
COUNT = """
    from mrjob.job import MRJob

    class Count(MRJob):
        def mapper(self, _, line):
            for word in line.split():
                yield word, 1

        def reducer(self, word, counts):
            yield word, sum(counts)
"""


@pytest.fixture
def mrjob(sh):
    sh.write("in.txt", "b a the\nthe b\n")
    sh.write("lists/stop.txt", "the")

    def command(source, main):
        sh.script("job.py", source)
        sh.write("job.py", f"{sh.read('job.py')}\n{main}\n")
        return "mrjob", "job.py"

    return command


def test_the_names_of_mrjob_0_5(sh, mrjob):
    command = [*mrjob(OLD_SCRIPT, "Old.run()"), "in.txt", "--stop", "lists/stop.txt"]
    assert sh.lines(*command, "--least", 2, "--case", "upper") == ['"B"\t[2, null]']
    assert "too few" in sh.fails(*command, "--least", 0, status=2)
    assert any("100% of 1" in line for line in sh.lines(*command, "--help"))


def test_a_job_that_declares_its_options_in_both_ways(sh, mrjob):
    main = """
class Both(Count):
    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--n")

    def configure_options(self):
        super().configure_options()
        self.add_passthrough_option("--n")

print(Both(["--n", "1"]).options.n)"""
    assert sh.lines(*mrjob(COUNT, main)) == ["1"]


def test_an_old_driver_and_its_file_system(sh, mrjob):
    main = """
job = Old(["in.txt", "--stop", "lists/stop.txt", "-o", "out"])
with job.make_runner() as runner:
    runner.run()
    print(isinstance(runner, MRJobRunner), job.args, [job.parse_output_line(line) for line in runner.stream_output()])
    fs = runner.fs
    fs.mkdir("kept/deep")
    fs.put(fs.join("out", "part-00000"), "kept/deep/rows")
    print(list(fs.ls("out")), fs.du("kept"), b"".join(fs.cat("ke*")))
    fs.rm("ou*")
    print(fs.exists("out"), fs.exists("kept/*/rows"))
print(combine_dicts({1: 1}, None, {1: 2}), combine_lists("ab", None, (1,), 2), combine_values(1, 2, None))
print(combine_jobconfs({"a": 1, "b": True}, {"a": None}), bash_wrap("a | b"))"""
    assert sh.lines(*mrjob(OLD_SCRIPT, main)) == [
        "True ['in.txt'] [('a', [1, None]), ('b', [2, None])]",
        """['out/_SUCCESS', 'out/part-00000'] 28 b'"a"\\t[1, null]\\n"b"\\t[2, null]\\n'""",
        "False True",
        "{1: 2} ['ab', 1, 2] 2",
        "{'b': 'true'} bash -c 'a | b'",
    ]
    refused = mrjob(COUNT, "Count([]).make_runner().fs.exists('s3://bucket/key')")
    assert "only local paths" in sh.fails(*refused, status=2)


def test_a_projects_tests_run(sh, mrjob):
    mrjob(COUNT, "")
    sh.script(
        "test_count.py",
        """
        import pytest
        from job import Count

        @pytest.mark.parametrize("runner, count", [("inline", 2), ("local", 2), ("local", 3)])
        def test_count(runner, count):
            job = Count(["in.txt", "-r", runner])
            with job.make_runner() as runner:
                runner.run()
                assert dict(job.parse_output(runner.cat_output()))["b"] == count
        """,
    )
    done = sh.run("mrjob", "-m", "pytest", "-q", "--disable-plugin-autoload", "test_count.py")
    assert done.returncode == 1 and b"1 failed, 2 passed" in done.stdout, done
    assert "no module called pytset" in sh.fails("mrjob", "-m", "pytset", status=2)


def test_a_combiner_knows_its_input_file(sh, mrjob):
    main = """
from mrjob.compat import jobconf_from_env

class Where(Count):
    def combiner(self, word, counts):
        yield jobconf_from_env("mapreduce.map.input.file"), sum(counts)

Where.run()"""
    command = mrjob(COUNT, main)
    sh.write("other.txt", "c c\n")
    assert sh.lines(*command, "in.txt", "other.txt") == ['"file://in.txt"\t5', '"file://other.txt"\t2']
    combiner = "sh -c 'cat > /dev/null; basename $mapreduce_map_input_file'"
    options = ["-input", "in.txt,other.txt", "-output", "-", "-mapper", "cat", "-combiner", combiner]
    assert sh.lines("streaming", *options) == ["in.txt\t", "other.txt\t"]


@pytest.mark.parametrize(
    ("hook", "output", "jobs"),
    [("reducer_made_up", ["-o", "out"], 3), ("reducer_final", ["-o", "out"], 70), ("reducer_final", [], 64)],
)
def test_many_reducers_make_no_more_jobs_than_can_matter(sh, mrjob, hook, output, jobs):
    main = f"""
class Many(Count):
    JOBCONF = {{"mapreduce.job.reduces": 70}}

    def __init__(self, args=None):
        super().__init__(args)
        if self.options.run_reducer:
            self.increment_counter("made", "jobs")

    def {hook}(self):
        pass

with Many(["in.txt", *{output}]).make_runner() as runner:
    runner.run()
    print(runner.counters())"""
    assert sh.lines(*mrjob(COUNT, main)) == [str([{"made": {"jobs": jobs}}])]
