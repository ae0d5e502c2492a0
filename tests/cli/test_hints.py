"""Hints come where people stumble, and only there."""

import pytest


@pytest.mark.parametrize(
    ("slip", "meant", "hint"),
    [
        ("top a.txt --field 1", "top a.tsv --field 1", "--delimiter blanks"),
        (r"words a.txt --pattern \p{Han}{2,}", r"words a.txt --pattern \p{Han}", "--min-length 2"),
        ("phrases a.txt -e a|b -e a", "phrases a.txt -e x|y -e z", "--alias"),
        ("top shards --field text", "top shards/data --field text", "shards/**/*.jsonl"),
        ("words a.txt --by-section ^b", "words a.txt --by-section ^a", "no line matches"),
    ],
)
def test_a_hint(sh, slip, meant, hint):
    files = {"a.txt": "a b x|y\n", "a.tsv": "a b\tc\n", "shards/README.md": "#\n", "shards/data/0.jsonl": '{"text":1}'}
    for name, content in files.items():
        sh.write(name, content)
    assert hint in sh.run(*slip.split()).stderr.decode()
    assert hint not in sh.run(*meant.split()).stderr.decode()
