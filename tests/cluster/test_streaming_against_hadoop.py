"""Each command line is run by the real hadoop-streaming jar and by mapfold, and must give the same part files."""

import bz2
import gzip
import io
import os
import random
import shlex
import shutil
import subprocess
import sys
import tarfile
import zipfile
import zlib

import pytest
from rig.batch import run_batch
from rig.hadoop import write_site

import mapfold as mf
from mapfold.storage.compression import compressing
from mapfold.storage.files import list_files

LIB = "org.apache.hadoop.mapred.lib"
BY_FIELDS = f"-partitioner {LIB}.KeyFieldBasedPartitioner"
COMPARE = f"-D mapreduce.job.output.key.comparator.class={LIB}.KeyFieldBasedComparator"
ORDER = f"{COMPARE} -D stream.num.map.output.key.fields=3 -D mapreduce.partition.keycomparator.options="
PARTITION = "-D stream.num.map.output.key.fields=3 -D mapreduce.partition.keypartitioner.options="
FOLDERS = "mapreduce.input.fileinputformat.input.dir"
CAT = "-mapper cat -reducer cat"
COUNT = "-input text -mapper 'awk -f words.awk' -reducer 'awk -f sum.awk'"
AWKS = "-files words.awk,sum.awk"
COMPRESS = "-D mapreduce.output.fileoutputformat.compress=true"
CODEC = f"{COMPRESS} -D mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress."
# Hadoop's size of split is that of a block. mapfold is given --split-size as well.
SMALL_BLOCKS = "-D fs.local.block.size=5000 -D fs.file.impl.disable.cache=true"
SEQUENCES = "-outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat"

# The order of a key's values is open in Hadoop, so in these no reducer shows it: keys are distinct, or values alike.
SAME = {
    "word count": f"{AWKS} {COUNT}",
    "five reducers": f"{AWKS} {COUNT} -numReduceTasks 5",
    "a combiner": f"{AWKS} {COUNT} -combiner 'awk -f sum.awk' -numReduceTasks 3",
    "old name for reducers": f"{AWKS} -D mapred.reduce.tasks=2 {COUNT}",
    "the flag beats the property": f"{AWKS} -Dmapreduce.job.reduces=2 {COUNT} -numReduceTasks 4",
    "jobconf": f"{AWKS} {COUNT} -jobconf mapred.reduce.tasks=3",
    "a configuration file": f"{AWKS} -conf job.xml -fs local -jt local {COUNT}",
    "no mapper given": "-input odd/ends -numReduceTasks 0",
    "NONE": "-input text -mapper 'tr a-z A-Z' -reducer NONE",
    "zero reducers": "-D mapreduce.job.reduces=0 -input odd -mapper cat -reducer false",
    "an empty file is mapped": "-input empty -mapper 'wc -l' -reducer NONE",
    "an idle reducer writes nothing": "-input odd/ends -mapper 'sed s/.*/k/' -reducer 'wc -l' -numReduceTasks 3",
    "lazy output": "-input odd/ends -mapper 'sed s/.*/k/' -reducer cat -numReduceTasks 4 -lazyOutput",
    "what a reducer is sent": "-input odd/bytes odd/bom -mapper cat -reducer 'od -c'",
    "what a mapper is sent": "-input odd -mapper 'od -c' -reducer NONE",
    "line ends from a command": """-input empty -mapper 'printf "a\\rb\\r\\n\\nc\\td\\te"' -reducer NONE""",
    "quotes": """-input table -mapper "sh -c 'cut -f1 | sort -u'" -reducer "sed  -e's/a/ /'" """,
    "several inputs": "-input text/a,text/b table -input text/a -mapper cat -reducer 'wc -lc'",
    "globs": "-input 'te?t/{a,[^ab]}' -input 'tab*' -mapper cat -reducer 'wc -lc'",
    "hidden names": "-input hidden -input 'hidden/*' -input _folder/seen -mapper cat -reducer 'uniq -c'",
    "recursive": f"-D {FOLDERS}.recursive=true -input nested {CAT}",
    "ignored folders": f"-D {FOLDERS}.nonrecursive.ignore.subdirs=true -input nested {CAT}",
    "compressed input": "-input packed -mapper cat -reducer 'uniq -c'",
    "split boundaries": f"{SMALL_BLOCKS} -input text/a -mapper 'sed -n -e 1p -e $p'",
    "least split size": f"{SMALL_BLOCKS} -D mapred.min.split.size=30000 -input text -mapper 'wc -l'",
    "record delimiter": "-D 'textinputformat.record.delimiter=e ' -input odd/ends text/c -mapper cksum -reducer NONE",
    "separators": "-D stream.map.output.field.separator=. -D stream.num.map.output.key.fields=4 "
    "-D stream.reduce.input.field.separator=:: -D stream.reduce.output.field.separator=.1 "
    f"-D stream.num.reduce.output.key.fields=2 -D mapred.textoutputformat.separator=→ -input dotted {CAT}",
    "key-value input": "-D key.value.separator.in.input.line=.x -D stream.map.input.field.separator=+ "
    "-inputformat KeyValueTextInputFormat -input dotted odd/ends -mapper cat -reducer NONE",
    "key-value input, no mapper": "-D stream.map.output=text -inputformat KeyValueTextInputFormat -input odd/bytes "
    "-reducer cat",
    "offsets": "-D stream.map.input.ignoreKey=false -input odd -mapper cat -reducer NONE",
    "n lines": f"-D mapred.line.input.format.linespermap=70 -inputformat {LIB}.NLineInputFormat -input dotted empty "
    "-mapper 'sed -n -e 1p -e $p'",
    "keys only, out": "-D stream.map.output=keyonlytext -input table -mapper cat -reducer NONE",
    "keys only, reducer": f"-D stream.reduce.input=keyonlytext -D stream.reduce.output=keyonlytext -input table {CAT}",
    "-io sends offsets": f"-io keyonlytext -input dotted {CAT}",
    "-io": f"-io keyonlytext -inputformat KeyValueTextInputFormat -input table {CAT} -numReduceTasks 2",
    "partition by a field": f"{PARTITION}-k1,1 {BY_FIELDS} -input table {CAT} -numReduceTasks 4",
    "partition by bytes": f"{PARTITION}'-k3.2,3.3 -k 1.2,2' {BY_FIELDS} -input table odd {CAT} -numReduceTasks 5",
    "partition with no options": f"{BY_FIELDS} -input odd/bytes text/c -mapper cat -numReduceTasks 4",
    "partition, old style": "-D map.output.key.field.separator=. -D num.key.fields.for.partition=2 "
    f"{BY_FIELDS} -input dotted {CAT} -numReduceTasks 6",
    "secondary sort": f"{ORDER}'-k1,1 -k2,2nr -k3' {PARTITION}-k1,1 {BY_FIELDS} -input table {CAT} -numReduceTasks 3",
    "numbers": f"{ORDER}'-k2,2n -k3,3r' -input table {CAT} -numReduceTasks 2",
    "flags for all": f"{ORDER}'-r -k1.2,1.3 -k3,3n' -input table -mapper cat",
    "reversed, with a combiner": f"{AWKS} {COMPARE} -D mapred.text.key.comparator.options=-r {COUNT} "
    "-combiner 'awk -f sum.awk' -numReduceTasks 2",
    "aggregate": "-files stats.awk -input table -mapper 'awk -f stats.awk' -reducer aggregate -numReduceTasks 2",
    "-file": "-input text -file tools/upper.sh tools/suffix -mapper tools/upper.sh -reducer 'uniq -c'",
    "an alias": "-files tools/suffix#other -input empty -mapper 'cat other' -reducer NONE",
    "archives": "-archives tools/one.zip,tools/two.tar.gz#lib -input empty "
    "-mapper 'cat one.zip/in/a lib/in/b' -reducer NONE",
    "variables": "-files variables.sh -D my.own-key=a=b -D mapred.job.name=named -input table text/c "
    "-cmdenv ONE=1 -cmdenv TWO=b=2 -mapper 'sh variables.sh' -reducer 'sh variables.sh' -numReduceTasks 2",
    "exit status ignored": "-D stream.non.zero.exit.is.failure=false -input table -mapper 'grep nothing'",
    "reporter lines": """-input table -mapper "sh -c 'echo reporter:counter:g,n,1 >&2; cat'" -reducer 'wc -l'""",
    "deflate": f"{AWKS} {COMPRESS} {COUNT} -numReduceTasks 2",
    "gzip": "-D mapred.output.compress=true -D mapred.output.compression.codec=org.apache.hadoop.io.compress.GzipCodec "
    "-input text empty -mapper cat -reducer NONE",
    "bzip2": f"{CODEC}BZip2Codec -input dotted {CAT}",
    "snappy": f"{CODEC}SnappyCodec -input text empty -mapper cat -reducer NONE",
    "lz4": f"{CODEC}Lz4Codec -input text empty -mapper cat -reducer NONE",
    "SequenceFile out": f"{AWKS} {COUNT} {SEQUENCES} -numReduceTasks 2",
    "SequenceFile blocks": f"{COMPRESS} -D mapred.output.compression.type=BLOCK -input dotted {CAT} {SEQUENCES}",
    "SequenceFile in": "-inputformat SequenceFileInputFormat -input sequences -mapper cat -reducer NONE",
    "SequenceFile in, as text": "-inputformat SequenceFileAsTextInputFormat -input sequences -mapper cat -reducer NONE",
}
# Here it shows, so lines are compared in the order of their first field, and then sorted.
SAME_BUT_FOR_TIES = {
    "no reducer given": "-input table -mapper cat -numReduceTasks 2",
    "identity classes": f"-input table -mapper cat -reducer {LIB}.IdentityReducer",
    "bytes and line ends": f"-input odd {CAT} -numReduceTasks 3",
    "key fields": f"-D stream.num.map.output.key.fields=2 -input table {CAT} -numReduceTasks 3",
    "keys that tie": f"{ORDER}-k1,1r -input table {CAT}",
    "values of a key": f"-input table {CAT} -numReduceTasks 3",
}
FAILING = {
    "a mapper fails": "-input table -mapper false",
    "a reducer fails": "-input table -mapper cat -reducer \"sh -c 'cat; exit 3'\"",
    "missing input": f"-input table absent {CAT}",
    "a glob matches nothing": f"-input 'table*x' {CAT}",
    "a hidden file": f"-input hidden/_unseen {CAT}",
    "a folder in the input": f"-input nested {CAT}",
    "no such aggregator": "-input table -mapper cat -reducer aggregate",
    "no such program": "-input table -mapper no-such-program",
}
CASES = SAME | SAME_BUT_FOR_TIES | FAILING

SCRIPTS = {
    "words.awk": '{ for (i = 1; i <= NF; i++) print $i "\\t" 1 }\n',
    "sum.awk": 'BEGIN { FS = "\\t" }\n$1 "" != word && NR > 1 { print word "\\t" n; n = 0 }\n'
    '{ word = $1 ""; n += $2 }\nEND { if (NR) print word "\\t" n }\n',
    "stats.awk": r"""BEGIN { FS = "\t" } {
        print "LongValueSum:s" $1 "\t" $3; print "longvaluemax:x" $1 "\t" (-$3); print "LongValueMin:n:" $1 "\t" $3
        print "DoubleValueSum:d" $1 "\t" $3 * 4096 ".25"; print "UniqValueCount:u" $1 "\t" $2
        print "StringValueMax:z\t" $1; print "StringValueMin:a" $1 "\t" $2
        print "ValueHistogram:h" $1 "\t" $2; print "ValueHistogram:weighted\t" $1 "\t" $3
    }""",
    "tools/upper.sh": '#!/bin/sh\ntr a-z A-Z | sed "s/$/$(cat suffix)/"\n',
    "tools/suffix": "!\n",
    "variables.sh": r"""
        [ "$mapreduce_task_ismap" = true ] && cat > /dev/null || cat
        echo "$ONE $TWO $my_own_key $mapreduce_job_name $mapreduce_job_reduces $mapred_task_is_map" \
            "${map_input_file%%/*}${mapreduce_map_input_file##*/} $map_input_start $mapreduce_map_input_length" \
            "$mapreduce_task_partition $mapred_task_partition" \
            "${mapred_task_id#attempt_*_*_} ${mapred_tip_id#task_*_*_}"
    """,
}


def write_inputs(folder):
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdeé中😀Z9", k=chance.randint(1, 5))) for _ in range(400)]
    numbers = ["0", "-0", "7", "007", "-7", "10", "9.5", "9.50", "-9.25", "-10", ".5", "100", "12345678901234567890"]

    def prose(lines):
        return "".join(" ".join(chance.choices(words, k=chance.randint(0, 9))) + "\n" for _ in range(lines))

    files = SCRIPTS | {
        # No two files of a map-only job are of one size, for then the order of their parts would be open.
        "text/a": prose(3000),
        "text/b": prose(12000),
        "text/c": prose(40),
        "table": "".join(f"{chance.choice(words[:12])}\t{chance.choice(numbers)}\t{n}\tx\ty\n" for n in range(500)),
        "dotted": "".join(f"11.{chance.randint(10, 14)}.{n % 17}.{n}.1.z\n" for n in range(200)),
        "empty": "",
        "odd/ends": b"one\r\ntwo\rthree\n\n\r\n\tlead\nk\tv\tw\ntrail\t\nlast",
        "odd/bom": b"\xef\xbb\xbfmarked\n\xef\xbb\xbfagain\n",
        "odd/bytes": b"\xff\xfe caf\xe9\n\xd1\xa7\xcf\xb0\tgbk\n\x00\x01\t\x00\n\x80\x81z\n\x7f\n",
        "hidden/seen": "seen\n",
        "hidden/_unseen": "no\n",
        "hidden/.unseen": "no\n",
        "_folder/seen": "through a hidden folder\n",
        "nested/top": "top\n",
        "nested/inner/deep": "deep\n",
        "nested/_skipped/deep": "no\n",
    }
    for suffix in (".gz", ".bz2", ".deflate", ".snappy", ".lz4"):
        file = io.BytesIO()
        with compressing(file, suffix) as packed:
            packed.write(files["text/b"].encode())
        files[f"packed/b{suffix}"] = file.getvalue()
    reals = [0.0, -1.5, 1e-3, 1e7, 1234567.125, 1.25e-9, float("inf"), float("nan"), 0.1, 3e38]
    for name, format, pairs in [
        ("text", mf.SequenceFile("block"), [(word, number) for number, word in enumerate(words)]),
        ("reals", mf.SequenceFile(key_type="FloatWritable"), [(real, real) for real in reals]),
        ("others", mf.SequenceFile("record"), [(None, b"raw \xff"), (None, b"")]),
        ("truths", mf.SequenceFile(value_type="VIntWritable"), [(True, -200)]),
    ]:
        file = io.BytesIO()
        format.write(pairs, file)
        files[f"sequences/{name}"] = file.getvalue()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    write_site(folder / "job.xml", {"wanted": 3, "mapred.reduce.tasks": "${wanted}"})
    with zipfile.ZipFile(folder / "tools/one.zip", "w") as archive:
        archive.writestr("in/a", "from a zip\n")
    with tarfile.open(folder / "tools/two.tar.gz", "w:gz") as archive:
        archive.add(folder / "hidden/seen", "in/b")


def arguments(name):
    return [*shlex.split(CASES[name]), "-output", f"out/{name}"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    ours, theirs = tmp_path_factory.mktemp("mapfold"), tmp_path_factory.mktemp("hadoop")
    write_inputs(ours)
    shutil.copytree(ours, theirs, dirs_exist_ok=True)
    return ours, theirs


@pytest.fixture(scope="module")
def hadoop(folders, hadoop_class_path):
    """The status of each case, and the log."""
    statuses, log = run_batch(hadoop_class_path, folders[1], [["streaming", *arguments(name)] for name in CASES])
    return dict(zip(CASES, statuses, strict=True)), log


def run_mapfold(folder, name):
    command = [sys.executable, "-m", "mapfold", "streaming", *arguments(name)]
    command += ["--split-size", "5000"] if SMALL_BLOCKS in CASES[name] else []
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=300)


def content(path):
    data = path.read_bytes()
    if data.startswith(b"SEQ"):  # its marker is random
        header = data[: data.index(bytes(3))].rstrip(b"\0")  # up to its metadata
        return header, list(mf.Job(input=mf.SequenceFile()).run(path, engine=mf.Inline()))
    if path.suffix in (".snappy", ".lz4"):  # that Hadoop reads mapfold's is the case "compressed input"
        [(_, file)] = list_files(str(path))
        with file.open() as opened:
            return opened.read()
    return {".gz": gzip.decompress, ".bz2": bz2.decompress, ".deflate": zlib.decompress, "": bytes}[path.suffix](data)


def both_outputs(folders, hadoop, name):
    statuses, log = hadoop
    assert statuses[name] == 0, log
    done = run_mapfold(folders[0], name)
    assert done.returncode == 0, done.stderr.decode()
    ours, theirs = ({path.name: content(path) for path in (side / "out" / name).glob("[!.]*")} for side in folders)
    assert any(theirs.values()) or name == "exit status ignored"
    return ours, theirs


@pytest.mark.parametrize("name", SAME)
def test_the_parts_are_hadoops(folders, hadoop, name):
    ours, theirs = both_outputs(folders, hadoop, name)
    assert ours == theirs


@pytest.mark.parametrize("name", SAME_BUT_FOR_TIES)
def test_the_parts_are_hadoops_but_for_the_order_of_values(folders, hadoop, name):
    def settled(data):
        lines = data.split(b"\n")
        return [line.partition(b"\t")[0] for line in lines], sorted(lines)

    ours, theirs = both_outputs(folders, hadoop, name)
    assert {part: settled(data) for part, data in ours.items()} == {
        part: settled(data) for part, data in theirs.items()
    }


@pytest.mark.parametrize("name", FAILING)
def test_what_fails_on_hadoop_fails(folders, hadoop, name):
    assert hadoop[0][name] != 0
    done = run_mapfold(folders[0], name)
    assert done.returncode in (1, 2)
    assert b"Traceback" not in done.stderr
    assert not (folders[0] / "out" / name).exists()
