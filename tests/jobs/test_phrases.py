import gzip
import random
import re
import sys
import tracemalloc
from itertools import pairwise
from unicodedata import decomposition, normalize

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mapfold as mf
from mapfold.formats.text.blocks import TextFormat
from mapfold.formats.text.running_text import RunningText
from mapfold.kernels import Automaton, AutomatonSearch
from mapfold.tokens.phrases import Literals

FILLER = [f"absent{number}" for number in range(40)]  # enough phrases for the automaton to be used


def count(source, phrases, split_size=None, by_file=False, skip_bad=False, input=None, **options):
    job = mf.jobs.phrases(mf.Phrases(phrases, **options), input=input, by_file=by_file)
    return list(job.run(source, engine=mf.Inline(split_size=split_size), skip_bad=skip_bad))


def model(lines, phrase, ignore_case):
    """`None` stands for a line that does not decode."""

    def plain(text):
        text = normalize("NFC", text).replace("\u00a0", " ")
        return normalize("NFC", text.casefold()) if ignore_case else text

    phrase = plain(phrase)
    text = plain("".join("\0" if line is None else f"{line}\n" for line in lines))
    is_layout = re.search(r"\A(\t| [ \t]| \Z)|(\t|[ \t] )\Z|\n", phrase)
    closed = re.sub(r"(?<=[悟。])[ \t]*\n[ \t]*(?=[悟。”])|(?<=”)[ \t]*\n[ \t]*(?=[悟。])", "", text)
    return (text if is_layout else re.sub(r"[ \t]*\n[ \t]*", " ", closed)).count(phrase)


PIECES = ["a", "a", "a", "b", "A", " ", " ", "\t", "\u00a0", "é", "e\u0301", "e", "ß", "\u3000", *"悟悟。”"]
LINES = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
PHRASES = st.lists(st.sampled_from([*PIECES, "a", "a a", "a b", "悟悟", " ", "\n"]), min_size=1, max_size=3).map(
    "".join
)


@settings(max_examples=5 * settings.default.max_examples)
@given(
    lines=st.lists(LINES | st.sampled_from(["a", "b", "a", "悟", "悟", None]), max_size=30).filter(
        lambda x: x.count(None) < 11
    ),
    phrases=st.lists(PHRASES, min_size=1, max_size=4, unique=True),
    many=st.booleans(),
    ignore_case=st.booleans(),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "gb18030", "utf-16-le"]),
    bom=st.booleans(),
    name=st.sampled_from(["in.txt", "in.gz"]),
    split_size=st.sampled_from([1, 7, 30, None]),
    block_size=st.sampled_from([1, 9, 1000]),
)
def test_agrees_with_the_model(
    tmp_path_factory, lines, phrases, many, ignore_case, end, encoding, bom, name, split_size, block_size
):
    bad = b"\x00\xdc" if encoding == "utf-16-le" else b"\xff"
    data = b"".join((bad if line is None else line.encode(encoding)) + end.encode(encoding) for line in lines)
    data = "\ufeff".encode(encoding) * bom + data
    path = tmp_path_factory.mktemp("model") / name
    path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    phrases += FILLER * many
    blocks_of = TextFormat.blocks_of
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TextFormat, "blocks_of", lambda self, split, file, _: blocks_of(self, split, file, block_size))
        job = mf.jobs.phrases(mf.Phrases(phrases, ignore_case=ignore_case), input=mf.Records(encoding=encoding))
        result = job.run(path, engine=mf.Inline(split_size=split_size), skip_bad=True)
    assert list(result) == [(phrase, model(lines, phrase, ignore_case)) for phrase in phrases]
    assert (result.summary.records, result.summary.skipped) == (len(lines), lines.count(None))


@given(st.lists(LINES, max_size=8), st.lists(PHRASES, min_size=1, max_size=4, unique=True), st.booleans())
def test_the_mapper_counts_the_same_on_both_paths(tmp_path_factory, lines, phrases, regex):
    path = tmp_path_factory.mktemp("paths") / "in.txt"
    path.write_bytes("\r\n".join(lines).encode())
    mapper = mf.Phrases(phrases, regex=regex)
    fast, slow = mf.Job(mapper, mf.Count()), mf.Job(mapper, lambda phrase, ones: [(phrase, sum(ones))])
    assert "straight from bytes" in fast.explain() and "straight from bytes" not in slow.explain()
    assert list(fast.run(path, engine=mf.Inline())) == list(slow.run(path, engine=mf.Inline()))


@pytest.mark.parametrize(
    ("text", "phrase", "expected"),
    [
        ("aaaaa", "aa", 2),
        ("a.a aba", "a.a", 1),
        ("Sherlock \r\n\t Holmes", "Sherlock Holmes", 1),
        ("Sherlock\n\fHolmes", "Sherlock Holmes", 1),
        ("Sherlock\n\nHolmes", "Sherlock Holmes", 0),
        ("Sherlock  Holmes", "Sherlock Holmes", 0),
        ("Sherlock\nHolmes", "SherlockHolmes", 0),
        ("Mr.\u00a0Darcy Mr.\u202fDarcy", "Mr. Darcy", 2),
        ("Mr. Darcy", "Mr.\u00a0Darcy", 1),
        ("cafe\u0301 café", "cafe\u0301", 2),
        ("cafe\u0301 café", "cafe", 0),
        ("曹\r\n操，曹 \n  操，曹\n\n操，曹 操，曹\n\u3000\u3000操", "曹操", 2),
        ("曰：\n“善\n𠮷", "曰：“善𠮷", 1),
        ("コー\nヒー", "コーヒー", 1),
        ("said,”\n“no 한\n국", "” “no 한 국", 1),
        ("a cat\nthe cat", "cat ", 2),
        ("\ta\n\t\tb\t\n", "\t", 4),
        ("if x:\n    return\nreturn", "    return", 1),
    ],
)
def test_what_matches(sh, text, phrase, expected):
    assert count(sh.write("in.txt", text), [phrase, "x y"]) == [(phrase, expected), ("x y", 0)]


@pytest.mark.kernels
@pytest.mark.parametrize("table_size", [0, 300, 1 << 20])
@pytest.mark.parametrize("letters", [b"a", b"ab", b"abc\0\xff"])
def test_the_automaton_counts_as_bytes_do(table_size, letters):
    rng = random.Random(1)
    text = bytes(rng.choices(letters, k=30_000))
    starts = rng.choices(range(20_000), k=60)
    needles = [text[at : at + rng.choice([1, 2, 3, 5, 8, 13, 2000])] for at in starts] + [b"absent"]
    search = AutomatonSearch(Automaton(needles, table_size))
    for edges in ([0, len(text)], [0, 0, 1, 700, 15_000, 15_003, 29_000]):
        for start, end in pairwise(edges):
            search.feed(text[start:end])
        assert sorted(search.finish()) == list(enumerate(text[:end].count(needle) for needle in needles[:-1]))


def test_no_character_hides_its_ascii_from_the_short_cut():
    phrases = Literals([[bytes(range(33, 128)).decode()]], ignore_case=False, whole_words=False)
    for character in map(chr, range(128, sys.maxunicode)):
        if not (parts := decomposition(character).split()) or parts[0].startswith("<"):
            continue
        for text in (character, normalize("NFD", character)):
            expected = normalize("NFC", text).encode("ascii", "ignore")
            assert phrases.plain(text.encode()).decode().encode("ascii", "ignore") == expected


@pytest.mark.parametrize("ignore_case", [False, True])
def test_accents_and_case_are_those_of_pythons_unicode(ignore_case):
    phrases = Literals([["é"]], ignore_case, whole_words=False)
    for code in [*range(0x80, 0x3400), *range(0xA000, 0xAC00), *range(0xF900, 0x1F000)]:
        for sample in chr(code), f"a{chr(code)}\u0323", f"{chr(code)}\u0307":
            expected = normalize("NFC", re.sub("[\u00a0\u2007\u202f]", " ", sample))
            if ignore_case:
                expected = normalize("NFC", expected.casefold().replace("i\u0307", "i"))
            assert phrases.plain(sample.encode()) == expected.encode(), ascii(sample)


def test_ignoring_case_finds_a_turkish_capital(sh):
    assert count(sh.write("in.txt", "İstanbul istanbul"), ["istanbul"], ignore_case=True) == [("istanbul", 2)]


def test_ignoring_case_gives_each_spelling_its_row(sh):
    sh.write("in.txt", "Straße STRASSE ΟΔΟΣ οδος")
    expected = [("strasse", 2), ("STRAßE", 2), ("οδοσ", 2)]
    for regex in (False, True):
        assert count("in.txt", [phrase for phrase, _ in expected], ignore_case=True, regex=regex) == expected


def test_a_regex_is_matched_in_each_line(sh):
    sh.write("in.txt", "color colour\r\ncafe\u0301\rcolours\n")
    expected = [(r"colo(u)?r\b", 2), ("^c", 3), (r"\w$", 3), (r"r\sc", 1), ("x*", 0), ("caf.$", 1), ("e\u0301", 1)]
    assert count("in.txt", [pattern for pattern, _ in expected], regex=True) == expected


@pytest.mark.parametrize("format", ["paragraphs", "files"])
def test_records_of_several_lines_wrap_too(sh, format):
    sh.write("in.txt", "a\r\n  b\n\na\n\nb a b\n")
    assert count("in.txt", ["a b"], input=mf.Records(format)) == [("a b", 2)]


def test_fields_are_searched_apart_and_as_they_are():
    rows = mf.Items([(0, ("a", "b")), (1, ("a\nb", "a b")), (2, None)])
    assert count(rows, ["a b", "ab", "a"]) == [("a b", 1), ("ab", 0), ("a", 3)]


def test_zeros_for_empty_input(sh):
    (sh.folder / "nothing").mkdir()
    for source in ("nothing", sh.write("empty.txt", ""), "-"):
        assert sh.lines("phrases", source, "-e", "b", "-e", "a c") == ["b\t0", "a c\t0"]


def test_small_files_are_searched_apart(sh):
    for number in range(9):
        sh.write(f"in/{number}.txt", "b ab a")
    assert count("in", ["ab", "a"]) == [("ab", 9), ("a", 18)]
    assert count("in", ["a b", "a\nb", "b a"]) == [("a b", 0), ("a\nb", 0), ("b a", 18)]


def test_by_file(sh):
    sh.write("in/x/a.txt", "b b a")
    sh.write("in/y/a.txt", "b\n")
    sh.write("in/empty.txt", "")
    paths = ["in/empty.txt", "in/x/a.txt", "in/y/a.txt"]
    expected = {"b": [0, 2, 1], "a b": [0, 0, 0], "a": [0, 1, 0]}
    assert count("in", list(expected), by_file=True) == [
        ((phrase, path), found) for phrase in expected for path, found in zip(paths, expected[phrase], strict=True)
    ]


def test_the_command_keeps_the_order_given_across_parts(sh):
    sh.write("in.txt", "z\ty -x\n" * 3)
    sh.write("list.txt", "\ufeffy\r\n\r\nz\r\nq\r\n")
    arguments = ["phrases", "in.txt", "-e", "z\ty", "-f", "list.txt", "-e=-x", "-e", "y"]
    rows = ["z\\ty\t3", "y\t3", "z\t3", "q\t0", "-x\t3"]
    assert sh.lines(*arguments, "--workers", 2, "--split-size", 8) == rows
    sh.lines(*arguments, "-o", "out", "--partitions", 2)
    assert [sh.read(f"out/part-r-0000{part}").splitlines() for part in (0, 1)] == [rows[:3], rows[3:]]
    assert "list.txt" in sh.fails(*arguments, "-o", "list.txt", "--overwrite")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "-e PHRASE"), (["-e", ""], "one character"), (["--regex", "-e", "a("], "a( is not a valid")],
)
def test_wrong_usage(sh, arguments, message):
    assert message in sh.fails("phrases", sh.write("in.txt", "a"), *arguments, status=2)


@pytest.mark.parametrize("phrase", ["a", "a b"])
def test_bad_bytes(sh, phrase):
    sh.write("one.txt", b"a b\n" * 500 + b"a b \xff\na b\n")
    with pytest.raises(mf.InputError, match=r"one\.txt, line 501.*--encoding"):
        count("one.txt", [phrase], split_size=100)
    assert count("one.txt", [phrase], split_size=100, skip_bad=True) == [(phrase, 501)]
    sh.write("most.txt", b"\xff\n\n\n" * 11 + b"a b\n" * 10)
    with pytest.raises(mf.InputError, match="11 of the 21 records"):
        count("most.txt", [phrase], skip_bad=True)


def test_ordinary_text_is_still_cut_into_splits(sh, monkeypatch):
    sh.write("in.txt", "said Sherlock\nHolmes to me\n" * 1000)
    splits = []
    blocks = RunningText.blocks
    monkeypatch.setattr(RunningText, "blocks", lambda self, split: splits.append(split) or blocks(self, split))
    assert count("in.txt", ["Sherlock Holmes"], split_size=1000) == [("Sherlock Holmes", 1000)]
    assert len(splits) > 5


@pytest.mark.parametrize("name", ["in.txt", "in.gz"])
def test_memory_is_bounded_when_a_phrase_spans_every_line_break(sh, name):
    data = (b"a" * 99 + b"\n") * 100_001
    sh.write(name, gzip.compress(data, 1) if name.endswith(".gz") else data)
    phrase = f"{'a' * 99} {'a' * 99}"
    tracemalloc.start()
    try:
        assert count(name, [phrase], split_size="64K") == [(phrase, 50_000)]
        assert tracemalloc.get_traced_memory()[1] < len(data) / 3
    finally:
        tracemalloc.stop()


def test_a_phrase_wraps_round_an_enormous_line(sh):
    sh.write("in.txt", b"a\nb" + b"." * (20 << 20) + b"a\nb")
    assert count("in.txt", ["a b"]) == [("a b", 2)]


def test_a_hundred_thousand_phrases(sh):
    phrases = [f"<{number} x>" for number in range(100_000)]
    sh.write("in.txt", "<7\nx> <99999 x> <7 x>")
    rows = count("in.txt", phrases)
    assert [phrase for phrase, _ in rows] == phrases
    assert [row for row in rows if row[1]] == [("<7 x>", 2), ("<99999 x>", 1)]
