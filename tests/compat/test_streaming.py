"""`mapfold streaming`. That its parts are Hadoop's is shown in cluster/test_streaming_against_hadoop.py."""

import gzip
import io
import os
import re
import shlex
import sys
import tarfile
import zipfile
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf
from mapfold import limits
from mapfold.cli import run_command
from mapfold.compat.java_text import double_text, float_text
from mapfold.compat.ordering import COMPARATOR, PARTITIONER, order_of, partitioner_of
from mapfold.compat.streaming.commands import words_of
from mapfold.kernels import drain_lines

PYTHON = shlex.join([sys.executable, "-IS"])


@pytest.fixture
def stream(sh, capfd):
    """Runs a command line in this process. Gives its stdout, or its message if it is to fail."""
    sh.write("in", "b\t2\na\t1\nb\t3\n")

    def run(line, status=0):
        arguments = shlex.split(line)
        arguments += [] if "-input" in arguments else ["-input", "in"]
        arguments += [] if "-output" in arguments or "-o" in arguments else ["-output", "-"]
        with pytest.raises(SystemExit) as ended:
            run_command(["streaming", "--engine", "inline", *arguments])
        out, run.stderr = capfd.readouterr()
        assert ended.value.code == status, run.stderr
        assert "Traceback" not in run.stderr
        return run.stderr if status else out

    return run


def parts(folder):
    return {path.name: path.read_bytes() for path in folder.glob("part-*")}


def test_workers_run_a_word_count_with_a_combiner(sh):
    sh.write("in/a", "x y\nx\n")
    sh.write("in/b.gz", gzip.compress(b"y x"))
    sh.write("sum.awk", '{ n[$1] += $2 } END { for (k in n) print k "\\t" n[k] }')
    mapper, total = "awk '{ for (i = 1; i <= NF; i++) print $i \"\\t1\" }'", "awk -f sum.awk"
    done = sh.run(
        *("streaming", "-input", "in", "-output", "out.txt", "-numReduceTasks", 2),
        *("-mapper", mapper, "-combiner", total, "-reducer", total),
    )
    assert b"3 records read, 5 pairs mapped, 2 rows" in done.stderr
    assert parts(sh.folder / "out.txt") == {"part-00000": b"y\t2\n", "part-00001": b"x\t3\n"}
    assert (sh.folder / "out.txt/_SUCCESS").exists()


def test_one_file_is_what_its_name_says(sh, stream):
    options = "-mapper 'sed s/a/é/' -D mapreduce.output.fileoutputformat.compress=true -o"
    for name in ("out.txt", "out.txt.gz", "out.jsonl", "out.parquet"):
        stream(f"{options} {name}")
    text = "b\t2\nb\t3\né\t1\n"
    assert sh.read("out.txt") == gzip.decompress((sh.folder / "out.txt.gz").read_bytes()).decode() == text
    for name, format in [("out.jsonl", mf.JsonLines()), ("out.parquet", mf.Parquet())]:
        rows = [row for _, row in mf.Job(input=format).run(name, engine=mf.Inline())]
        assert rows == [{"key": key, "value": value} for key, value in ["b2", "b3", "é1"]]
    sh.write("in", b"caf\xe9\n")
    assert "caf\\xe9', which is not UTF-8" in stream("-mapper cat -o other.jsonl", status=1)


def test_a_number_is_at_most_a_java_long(stream):
    options = "-mapper cat -inputformat NLineInputFormat -D mapreduce.input.lineinputformat.linespermap"
    assert stream(f"{options}={2**63 - 1}").count("\n") == 3
    assert "fits in 64 bits" in stream(f"{options}={2**63}", status=2)


def test_standard_input_and_output(sh):
    arguments = ("streaming", "-input", "-", "-output", "-", "-mapper", "cat", "-reducer", "uniq -c", "--split-size", 4)
    rows = sh.lines(*arguments, stdin=b"b\r\na\rb\nb")
    assert [row.split() for row in rows] == [["1", "a"], ["3", "b"]]


@pytest.mark.parametrize("tuning", ["", "--memory 2K", "--split-size 100", "--memory 2K -combiner cat"])
def test_values_come_in_input_order_whatever_the_splits_and_spills(sh, stream, tuning):
    rows = [(f"k{number * 7 % 5}", number) for number in range(90)]
    sh.write("in", "".join(f"{key}\t{value}\n" for key, value in rows))
    expected = "".join(f"{key}\t{value}\n" for key, value in sorted(rows))
    assert stream(f"-mapper cat -reducer cat {tuning}") == stream(f"-mapper cat {tuning}") == expected


@pytest.mark.parametrize("tuning", ["", "--memory 2K --split-size 30 -combiner cat"])
def test_keys_that_tie_under_a_comparator_stay_their_own(sh, stream, tuning):
    rows = [f"{'ab'[number % 2]}{number % 3}\t{number}\n" for number in range(24)]
    sh.write("in", "".join(rows))
    options = f"-D {COMPARATOR}=KeyFieldBasedComparator -D mapred.text.key.comparator.options=-k1.2nr"
    expected = sorted(rows, key=lambda row: (-int(row[1]), row[0]))
    assert stream(f"{options} -mapper cat -reducer cat {tuning}") == "".join(expected)


def test_a_map_only_job_has_a_part_for_each_split_largest_first(sh, stream):
    sh.write("many/small", "a\n")
    sh.write("many/large", "b\nc\n")
    sh.write("many/none", "")
    stream("-input many -output out -mapper cat -reducer NONE")
    assert parts(sh.folder / "out") == {"part-00000": b"b\t\nc\t\n", "part-00001": b"a\t\n", "part-00002": b""}
    stream("-input many -output out -mapper true -numReduceTasks 0 -lazyOutput --overwrite")
    assert os.listdir("out") == ["_SUCCESS"]


def test_the_number_of_maps_is_a_hint_that_is_taken(sh, stream):
    sh.write("in", "123456789\n" * 40)
    assert stream("-D mapred.map.tasks=4 -mapper 'grep -c .' -reducer NONE") == "11\t\n10\t\n10\t\n9\t\n"


def test_a_compressed_file_goes_to_one_mapper(sh, stream):
    sh.write("in.gz", gzip.compress(os.urandom(4000).hex("\n").encode()))
    assert stream("-input in.gz -mapper 'grep -c .' --split-size 100") == "4000\t\n"


@pytest.mark.parametrize("size", [1, 2, 3, 5, 8])
def test_no_split_size_cuts_a_line_or_a_record(sh, stream, size):
    sh.write("in", b"\xef\xbb\xbfa\r\n\r\nbb\rc\n\nlong line\r\nz")
    offsets = "0\ta\n6\t\n8\tbb\n11\tc\n13\t\n14\tlong line\n25\tz\n"
    assert stream(f"-numReduceTasks 0 --split-size {size}") == offsets
    sh.write("in", "a;;;b;;;;c;")
    assert stream(f"-D 'textinputformat.record.delimiter=;;' --split-size {size}") == "0\ta\n3\t;b\n7\t\n9\tc;\n"


def test_bytes_pass_as_they_are_unless_an_encoding_is_named(sh, stream):
    sh.write("in", b"\xff\xfe\n" + "学习\n".encode("gbk"))
    stream("-mapper cat -reducer cat -output out")
    assert parts(sh.folder / "out") == {"part-00000": "学习\t\n".encode("gbk") + b"\xff\xfe\t\n"}
    sh.write("in", "学习\r\n".encode("gbk") + b"\xff\n")
    assert "in, line 2" in stream("-mapper cat --encoding gbk", status=1)
    assert stream("-mapper cat --encoding gbk --skip-bad") == "学习\t\n"
    assert "skipped 1 bad record" in stream.stderr
    sh.write("in", "学习\r\nb".encode("utf-16"))
    assert stream("-mapper cat --encoding utf-16") == "b\t\n学习\t\n"


@pytest.mark.parametrize("codec", ["Default", "Gzip", "BZip2", "Snappy", "Lz4", "ZStandard"])
def test_compressed_parts_are_read_again(sh, stream, codec):
    sh.write("in", "".join(f"{number:06}\t{number * number}\n" for number in range(20_000)))
    settings = f"-D mapred.output.compress=true -D mapred.output.compression.codec={codec}Codec"
    stream(f"{settings} -mapper cat -output out")
    [part] = (sh.folder / "out").glob("part-00000.*")
    assert stream("-input out -mapper cat") == sh.read("in")
    part.write_bytes(part.read_bytes()[:-3])
    assert "cut short" in stream("-input out -mapper cat", status=1)


def test_a_path_that_exists_is_not_a_list_or_a_glob(sh, stream):
    sh.write("a,b{[1]", "odd\n")
    sh.write("x/1", "one\n")
    sh.write("x/2", "two\n")
    assert stream("-input 'a,b{[1]' 'x/{1,{2,3}},x/[^2]' -mapper cat") == "odd\t\none\t\none\t\ntwo\t\n"


# Shipped files


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_a_script_runs_however_it_was_saved(sh, stream, start, line_end):
    source = start + b"#!/bin/sh\nif true; then\n  cut -f1\nfi\n".replace(b"\n", line_end)
    sh.write("tools/map.sh", source)
    for options in ["-file tools/map.sh -mapper map.sh", "-files tools/map.sh#m -mapper \"sh -c './m | cat'\""]:
        assert stream(options) == "a\t\nb\t\nb\t\n"
    assert (sh.folder / "tools/map.sh").read_bytes() == source
    assert not os.access("tools/map.sh", os.X_OK)


def test_local_files_that_a_command_names_need_no_shipping(sh, stream, monkeypatch):
    sh.write("job/plain.sh", "cut -f2\n")
    sh.write("above.sed", "s/^/>/\n")
    monkeypatch.chdir("job")
    assert stream("-input ../in -mapper ./plain.sh -reducer 'sed -f ../above.sed'") == ">1\t\n>2\t\n>3\t\n"
    assert stream(f"-input ../in -mapper {sh.folder}/job/plain.sh") == "1\t\n2\t\n3\t\n"


def test_each_task_has_a_folder_of_its_own_which_is_removed(sh, stream):
    (sh.folder / "tmp").mkdir()
    mapper = shlex.quote("sh -c 'echo x >> own; echo y >> $TMPDIR/own; cat own $TMPDIR/own'")
    assert stream(f"-input in,in -mapper {mapper} --tmp tmp") == "x\t\nx\t\ny\t\ny\t\n"
    assert [path.name for path in sh.folder.rglob("own")] == []


def test_a_file_that_tasks_leave_behind_is_mentioned_once(stream):
    assert stream("-input in,in -mapper 'tee saved.txt' -reducer 'head -1'") == "a\t1\n"
    assert stream.stderr.count("left saved.txt in its working folder") == 1
    stream("-files in -mapper cat")
    assert "working folder" not in stream.stderr


@pytest.mark.parametrize(
    ("source", "name"),
    [("open('stop words.txt')", "stop words.txt"), ("open('./lists/a')", "lists"), ("import rules", "rules.py")],
)
def test_a_file_that_was_not_shipped_is_suggested(sh, stream, source, name):
    sh.write("map.py", f"import sys\nsys.tracebacklimit = 0\n{source}")
    options = f"-files map.py -mapper {shlex.quote(f'{PYTHON} map.py')}"
    assert "-files" not in stream(options, status=1)
    for path in "stop words.txt", "lists/a", "rules.py":
        sh.write(path, "")
    assert stream(options, status=1).endswith(f"add -files {shlex.quote(name)}\n")
    assert stream("-mapper \"sh -c 'cat rules.py'\"", status=1).endswith("add -files rules.py\n")


def test_a_partitioner_that_is_a_program_is_explained(stream):
    message = stream("-mapper cat -partitioner partition.py", status=2)
    assert "is a program" in message and "KeyFieldBasedPartitioner" in message and "Java" not in message


def test_doubles_are_added_as_java_adds_them(sh, stream):
    sh.write("in", "DoubleValueSum:n\t0.1\n" * 10)
    assert stream("-mapper cat -reducer aggregate") == "n\t0.9999999999999999\n"


def test_programs_in_archives_can_be_run(sh, stream):
    sh.write("run", "#!/bin/sh\nhead -1\n")
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write("run", "bin/run")
    with tarfile.open("b.tgz", "w:gz") as archive:
        archive.add("run", "bin/run")
    assert stream("-archives a.zip,b.tgz#env -mapper a.zip/bin/run -reducer env/bin/run") == "b\t2\n"


@pytest.mark.parametrize(
    "kind, name, target", [(tarfile.REGTYPE, "../../escaped", ""), (tarfile.LNKTYPE, "l", "../../x")]
)
def test_an_archive_cannot_reach_outside_its_folder(sh, stream, kind, name, target):
    with tarfile.open("a.tar", "w") as archive:
        member = tarfile.TarInfo(name)
        member.type, member.linkname = kind, target
        archive.addfile(member, io.BytesIO())
    assert "cannot unpack a.tar" in stream("-archives a.tar -mapper cat --tmp .", status=1)
    assert list(sh.folder.rglob("escaped")) == []


def test_output_cannot_replace_a_shipped_file(sh, stream):
    sh.write("out/part-00000", "kept\n")
    assert "which the job needs" in stream("-files out/part-00000 -mapper cat -output out --overwrite", status=1)


# What a command is told, and what it reports


def test_variables(sh, stream):
    options = "-D my.key=v -D fs.s3a.secret.key=hush -D mapreduce.map.env=A=1,B=2 -cmdenv 'B=with space'"
    options += " -D spark.hadoop.fs.s3a.secret.key=hush"
    found = dict(re.findall(r"(?m)^(\w+)=(.*)\t$", stream(f"{options} -mapper env -numReduceTasks 0")))
    wanted = {"my_key": "v", "A": "1", "B": "with space", "mapred_reduce_tasks": "0", "map_input_length": "12"}
    assert found.items() >= {**wanted, "mapreduce_map_input_file": f"file:{sh.folder}/in"}.items()
    assert re.fullmatch(r"attempt_\d+_0001_m_000000_0", found["mapreduce_task_attempt_id"])
    assert "hush" not in found.values()


def test_a_shipped_file_may_have_a_hash_sign_in_its_path(sh, stream):
    sh.write("run#1/list", "found\n")
    assert stream("-files run#1/list#mine -mapper 'cat mine' -numReduceTasks 0") == "found\t\n"


def test_every_task_has_its_own_number(stream):
    command = shlex.quote("sh -c 'cat; echo $mapreduce_task_ismap $mapreduce_task_partition'")
    rows = stream(f"-input in,in -mapper {command} -reducer {command} -numReduceTasks 2").split("\t\n")
    assert sorted(re.findall(r"(?:true|false) \d", " ".join(rows))) == ["false 0", "false 1", "true 0", "true 1"]


def test_counters_status_and_other_lines_on_stderr(sh, stream):
    lines = [
        "reporter:counter:g,n,2",
        "reporter:counter:g,n,-1\r",
        "reporter:status:busy",
        "reporter:counter:a,1",
        "note",
    ]
    sh.write("said", "\n".join(lines))
    stream("-input in,in -files said -mapper \"sh -c 'cat said >&2'\"")
    assert stream.stderr.split("\n")[:5] == ["reporter:counter:a,1", "note"] * 2 + ["counter g/n: 2"]
    stream("-files said -mapper \"sh -c 'cat said >&2'\" -verbose")
    assert "reporter:status:busy" in stream.stderr


@pytest.mark.parametrize(
    "options, words",
    [
        ("-mapper \"sh -c 'echo reporter:status:row 7 >&2; echo why >&2; exit 3'\"", "on in failed with exit status 3"),
        ("-mapper cat -reducer \"sh -c 'echo why >&2; kill -9 $$'\"", "on partition 0 was killed by signal 9"),
        ("-mapper cat -combiner \"sh -c 'echo why >&2; false'\"", "the combiner `sh -c"),
    ],
)
def test_a_failed_command_is_named_with_its_stderr_once(stream, options, words):
    message = stream(f"{options} -output out", status=1)
    assert words in message
    assert message.count("\nwhy") == 1 and not message.startswith("why")
    assert ("last status was: row 7" in message) == ("row 7" in options)
    assert not os.path.exists("out")


@pytest.mark.parametrize(
    "options, words",
    [
        ("-D mapred.task.timeout=1 -mapper 'sleep 600'", "neither read nor wrote"),
        ("-mapper \"sh -c 'touch $mapreduce_task_output_dir/side'\"", "wrote side in mapreduce_task_output_dir"),
        ("-mapper \"sh -c 'seq -f reporter:counter:g,%g,1 1001 >&2'\"", "over 1,000 counters"),
        ("-mapper lost.sh", "its #! line names a program that is not there"),
        ("-mapper cat -reducer aggregate", "the key 'a'; a key is TYPE:ID"),
        ("-mapper 'sed s/.*/LongValueSum:n/' -reducer Aggregate", "needs a number as the value of 'LongValueSum:n'"),
        ("-archives broken.zip -mapper cat", "cannot unpack broken.zip"),
        ("-files absent -mapper cat", "the file to ship, absent, does not exist"),
        ("-input '{x,y}' -mapper cat", "the input {x,y} matches no file"),
        ("-input 'a{b'", "mapfold: the input a{b has a { that is not closed"),
        ("-input in,", "stray comma"),
        ("-input _hidden -mapper cat", "is hidden"),
        ("-input . -mapper cat", "holds the folder ./folder"),
        ("-inputformat SequenceFileInputFormat -mapper cat", "it is not a SequenceFile"),
    ],
)
def test_failures(sh, stream, options, words):
    for name in ("lost.sh", "broken.zip", "_hidden", "folder/file"):
        sh.write(name, "#!/no/such/shell\n")
    assert words in stream(options, status=1)


@pytest.mark.parametrize(
    "options, words",
    [
        ("-libjars a.jar", "-libjars"),
        ("-D tmpjars=a.jar", "a.jar"),
        ("-inputreader StreamXmlRecordReader,begin=a,end=b", "-inputreader"),
        ("-background", "-background"),
        ("-mapdebug x", "-mapdebug"),
        ("-jt host:8032", "--engine spark"),
        ("-reducer com.example.Total", "com.example.Total is a Java class"),
        ("-D mapred.reducer.class=com.example.Total", "com.example.Total is a Java class"),
        ("-combiner org.apache.hadoop.mapred.lib.LongSumReducer", "LongSumReducer is a Java class"),
        ("-inputformat com.example.TextInputFormat", "com.example.TextInputFormat"),
        ("-outputformat org.apache.hadoop.mapred.MapFileOutputFormat", "MapFileOutputFormat"),
        ("-partitioner org.apache.hadoop.mapred.lib.TotalOrderPartitioner", "TotalOrderPartitioner"),
        (f"-D {COMPARATOR}=com.example.Order", "com.example.Order"),
        (f"-D {COMPARATOR}=KeyFieldBasedComparator -D mapred.text.key.comparator.options=-rn", "has '-rn'"),
        ("-D mapred.output.compress=true -D mapred.output.compression.codec=com.hadoop.LzopCodec", "LzopCodec"),
        ("-D mapred.output.compress=yes", "must be true or false"),
        ("-D mapred.linerecordreader.maxlength=9", "line.maxlength"),
        ("-D stream.num.map.output.key.fields=two", "must be a whole number"),
        ("-D stream.map.output.field.separator=", "cannot be empty"),
        ("-io typedbytes", "typedbytes"),
        ("-reducer no-such-program", "no-such-program is not a shipped file"),
        ('-reducer "awk \'{"', "quote that is not closed"),
        ("-archives in", "cannot unpack in"),
        ("-files in#../up", "not inside the working folder"),
        ("-files in#a,/dev/null#a", "two shipped files are called a"),
        ("-D mapred.map.tasks=many", "mapreduce.job.maps must be a whole number"),
        ("-numReduceTasks 10001", "limit of 10,000"),
        ("-output a -o b", "either -output or -o"),
        ("stray", "stray"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name_before_any_work(sh, stream, options, words):
    assert words in stream(f"-mapper 'touch {sh.folder}/ran' {options}", status=2)
    assert os.listdir() == ["in"]


# Pipes

GREEDY = {
    "writes before it reads": "o.write(b'k\\tv\\n' * 600_000); o.flush(); i.read()",
    "reads before it writes": "i.read(); o.write(b'k\\tv\\n' * 600_000)",
    "never reads": "o.write(b'k\\tv\\n' * 600_000)",
    "fills stderr first": "e.write(b'reporter:status:x\\n' * 20_000)"
    "; e.flush(); i.read(); o.write(b'k\\tv\\n' * 600_000)",
    "closes stdout early": "o.write(b'k\\tv\\n' * 600_000); o.flush(); os.close(1); i.read()",
}


@pytest.mark.parametrize("habit", GREEDY)
@pytest.mark.parametrize("roles", ["-mapper {} -reducer NONE", "-mapper cat -reducer {}"])
def test_no_order_of_reading_and_writing_blocks_a_command(sh, stream, habit, roles):
    sh.write("in", ("x" * 999 + "\n") * 3000)  # more than a pipe holds
    sh.write(
        "s.py", f"import os, sys\ni, o, e = sys.stdin.buffer, sys.stdout.buffer, sys.stderr.buffer\n{GREEDY[habit]}"
    )
    stream(roles.format(shlex.quote(f"{PYTHON} s.py")) + " -output out")
    assert parts(sh.folder / "out") == {"part-00000": b"k\tv\n" * 600_000}


def test_a_command_that_stops_reading_is_judged_by_its_status(sh, stream):
    sh.write("in", "x\n" * 2_000_000)
    assert stream("-mapper 'head -1'") == "x\t\n"
    assert "exit status 1" in stream("-mapper false", status=1)


def test_a_line_without_end_is_refused_and_its_command_stopped(stream, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1 << 20)
    assert "wrote a line over the limit of 1 MiB" in stream("-mapper 'cat /dev/zero'", status=1)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_memory_does_not_grow_with_what_a_command_writes(sh):
    sh.write("in", "one line\n")
    sh.write("flood.sh", f"yes {'v' * 999} | head -150000; head -c 50000000 /dev/zero >&2\n")
    [peak] = sh.python("""
        import os, re
        from mapfold.cli import run_command
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        line = "streaming -input in -output out -mapper flood.sh -reducer wc --engine inline --memory 8M"
        try:
            run_command(line.split())
        except SystemExit as ended:
            assert ended.code == 0
        print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
    """)
    assert sh.read("out/part-00000").split()[0] == "150000"
    assert int(peak) < 70 << 10


# The parts, against simple models

pieces = st.lists(st.sampled_from([b"a", b"\t", b"::", b":", b"\r", b"\n", b"\x00", b"\x01", b"\xff"])).map(b"".join)


@given(pieces, st.sampled_from([b"\t", b"::"]), st.integers(1, 3))
def test_lines_are_cut_after_the_key_fields(block, separator, count):
    written = []
    writer = mf.Text("|").writer(written.append)
    drain_lines(writer, bytearray(block), separator, count)
    writer.close()
    rows = (line.split(separator) for line in block.splitlines())
    assert b"".join(written) == b"".join(
        b"%s|%s\n" % (separator.join(r[:count]), separator.join(r[count:])) for r in rows
    )


def order(options):
    return order_of({COMPARATOR: "KeyFieldBasedComparator", "mapreduce.partition.keycomparator.options": options})


numbers = st.builds(
    "{}{}{}".format, st.sampled_from(["", "-"]), st.integers(0, 10**21), st.sampled_from(["", ".0", ".05", ".5", ".50"])
)


@given(st.lists(st.tuples(numbers, pieces.filter(lambda text: b"\t" not in text))))
def test_keys_sort_by_a_number_and_then_by_reversed_text(rows):
    def key(row):
        return row[0].encode() + b"\t" + row[1] + b"\tend"

    expected = sorted(sorted(rows, key=lambda row: row[1], reverse=True), key=lambda row: Fraction(row[0]))
    assert sorted(map(key, rows), key=order("-k1,1n -k 2,2r")) == list(map(key, expected))


def test_a_missing_field_sorts_first_and_text_is_zero():
    keys = [b"a\t1", b"b\tx", b"c", b"d\t-1", b"e\t1e9"]
    assert sorted(keys, key=order("-k2n")) == [b"c", b"d\t-1", b"b\tx", b"a\t1", b"e\t1e9"]
    assert sorted(keys, key=order("-k2 -nr")) == [b"a\t1", b"e\t1e9", b"b\tx", b"d\t-1", b"c"]


@given(pieces, st.lists(st.integers(1, 5), min_size=4, max_size=4))
def test_a_key_spec_never_reads_outside_its_key(key, bounds):
    options = "-k{}.{},{}.{}".format(*bounds)
    fields = key.split(b"\t")
    starts = [sum(len(field) + 1 for field in fields[:place]) for place in range(len(fields))] + [len(key)] * 5
    start, end = starts[bounds[0] - 1] + bounds[1] - 1, starts[bounds[2] - 1] + bounds[3]
    if start < len(key) and key[start:end]:
        assert order(options)(key) == order("-k1")(key[start:end])
    settings = {PARTITIONER: "KeyFieldBasedPartitioner", "mapreduce.partition.keypartitioner.options": options}
    assert 0 <= partitioner_of(settings, 7, False)(key, 7) < 7


def test_a_command_is_cut_as_hadoop_cuts_it():
    assert words_of("""a  'b c'"d'"e\\ f ''""") == ["a", "b c", "d'", "e\\", "f"]


def test_numbers_are_written_as_java_writes_them():
    numbers = [1.0, -0.0, 0.001, 9999999.0, 1e7, 0.00012, -1.5e300, float("-inf"), float("nan")]
    texts = ["1.0", "-0.0", "0.001", "9999999.0", "1.0E7", "1.2E-4", "-1.5E300", "-Infinity", "NaN"]
    assert list(map(double_text, numbers)) == texts
    assert [float_text(0.10000000149011612), float_text(3.4028234663852886e38)] == ["0.1", "3.4028235E38"]
