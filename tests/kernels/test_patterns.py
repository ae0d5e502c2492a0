"""A pattern finds what the `regex` library finds, whether the library searches or the machine does."""

import csv
import io
import random
import unicodedata
from collections import Counter

import pytest
import regex
from conftest import EXAMPLES, SEED
from random_functions import Writer, random_lines

import mapfold as mf
from mapfold.formats.tables.selection import normal

pytestmark = pytest.mark.kernels
CELLS = ["a\xa0b", "e\u0301", "x\u0301", "²", "a\x1cb", "K", "\u212a", "ſ", "悟空", "a{e<=1}", "[:", "a" * 14, ""]
CELLS += ["Straße boss", "ﬁx FIX", "ıİiI", "\uf900", "\u037e\u1fef", "\U000f0000\U000f0001", "the cat " * 20 + "x7"]
PATTERNS = [
    "a b", "é", r"^\w+$", r"a\sb", "(?i)k", "(?i)S", "(?i)\u212a", "[[:alpha:]]", r"\p{Han}", "(?:悟净){e<=1}",
    r"(a)\1", "^$", "^悟.$", r"x\b", "[a&&b]", "(?x)a b", "ss", "fi", r"\b[\w']{3}\b", "[^x]i", "i+", "\u8c48", "K|;`",
    "cat|x7|悟空", "\U000f0000.", r"(\w+) (?=cat)", r"[]a]\.", "(?i)[r-t]", r"(a)?\S", r"(?<![\p{L}])e", r"\x61\u0301?",
]  # fmt: skip


def patterns_and_lines(chance):
    lines = [*CELLS, *random_lines(chance, 40)]
    chance.shuffle(lines)
    return [*PATTERNS, *(Writer(chance).regex(2) for _ in range(EXAMPLES))], [line[:170] for line in lines]


def as_lines_or_cells(sh, chance, lines):
    """A path, its format, and its texts. A cell may hold line breaks."""
    if chance.random() < 0.5:
        return sh.write("a.txt", chance.choice(["\n", "\r\n", "\r"]).join(lines)), mf.Lines(), lines
    texts = [f"{one}\n{other}".strip() for one, other in zip(lines[::2], lines[1::2], strict=False)]
    texts = [text.replace("\0", "").replace("\\", "/") for text in texts]
    csv.writer(table := io.StringIO()).writerows([("n", "text"), *enumerate(texts)])
    return sh.write("a.csv", table.getvalue()), mf.Records("csv", fields="text", header=True), texts


def test_tokens_are_the_librarys(sh):
    chance = random.Random(SEED)
    patterns, lines = patterns_and_lines(chance)
    for pattern in patterns:
        path, input, texts = as_lines_or_cells(sh, chance, lines)
        options = chance.choice([{}, {"keep_case": True}, {"min_length": 2}, {"stopwords": ["a", "é", "cat"]}])
        words = mf.Words(pattern=pattern, ngram=chance.choice([1, 1, 2]), once=chance.random() < 0.3, **options)
        wanted = Counter(token for text in texts for token, _ in words.map(0, text))
        assert dict(mf.Job(words, mf.Sum(), input=input).run(path, engine=mf.Inline())) == wanted, pattern


def test_counts_of_phrases_are_the_librarys(sh):
    chance = random.Random(SEED)
    patterns, lines = patterns_and_lines(chance)
    for pattern in patterns:
        path, input, texts = as_lines_or_cells(sh, chance, lines)
        flags = {"ignore_case": chance.random() < 0.5, "whole_words": chance.random() < 0.2}
        phrases = mf.Phrases([pattern], regex=True, **flags)
        search = regex.compile(phrases.set.patterns[0]).finditer
        wanted = sum(bool(match[0]) for text in texts for match in search(unicodedata.normalize("NFC", text)))
        counts = mf.jobs.phrases(phrases, input=input).run(path, engine=mf.Inline())
        assert list(counts) == [(pattern, wanted)], flags


def test_a_search_is_the_librarys(sh):
    chance = random.Random(SEED)
    made = (f"(?:{Writer(chance).regex(2)})" for _ in range(EXAMPLES))
    cells = CELLS + [regex.sub(r"[\t\r\n\0]", "", line)[:12].strip() for line in random_lines(chance, 40)]
    path = sh.write("cells.txt", "".join(f"{number}\t{cell}\t.\n" for number, cell in enumerate(cells)))
    for pattern in [*PATTERNS, *made]:
        sign = chance.choice(["~", "!~"])
        wanted = {
            str(number)
            for number, cell in enumerate(cells)
            if bool(regex.search(pattern, normal(cell))) == (sign == "~")
        }
        job = mf.jobs.top(input=mf.Records("tsv", fields=1, header=False, where=f"2 {sign} {pattern}"), n=None)
        assert set(dict(job.run(path, engine=mf.Inline()))) == wanted, pattern


def test_a_first_match_is_the_librarys(sh):
    chance = random.Random(SEED)
    patterns, lines = patterns_and_lines(chance)
    cells = [regex.sub(r"[\t\0]", "", line).strip() or "a" for line in lines]
    path = sh.write("cells.txt", "".join(f"{cell}\tall\n" for cell in cells))
    for pattern in patterns:
        matches = (regex.search(normal(pattern), normal(cell)) for cell in cells)
        wanted = Counter(match[min(match.re.groups, 1)] for match in matches if match)
        del wanted[None]
        input = mf.Records("tsv", fields=1, header=False, quotes="none")
        plain, grouped = (
            mf.jobs.top(input=input, pattern=pattern, n=None, by=by).run(path, engine=mf.Inline()) for by in (None, 2)
        )
        assert dict(plain) == {item: count for (item, _), count in grouped} == wanted, pattern


def test_headings_are_the_librarys(sh):
    chance = random.Random(SEED)
    patterns, lines = patterns_and_lines(chance)
    lines = [line.replace("\0", "") + chance.choice(["", "", " ", "\u3000\t"]) for line in lines]
    path = sh.write("a.txt", "".join(line + chance.choice(["\n", "\r\n"]) for line in lines))
    for pattern in patterns:
        search = regex.compile(normal(pattern)).search
        wanted = sum(bool(search(line) or search(line.rstrip())) for line in map(normal, lines))
        counts = mf.jobs.phrases(["a"], by_section=pattern).run(path, engine=mf.Inline())
        assert counts.counters["sections"] == wanted, pattern
