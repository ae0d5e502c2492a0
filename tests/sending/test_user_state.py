"""Workers see what the script has set, and agree with each other."""

import sys

import pytest

RULES = """
import threading
BLOCKED, LIMIT, LOCK = {"a"}, 1, threading.Lock()
class Settings:
    suffix = ""
SETTINGS = Settings()
def keeps(word):
    return word not in BLOCKED and len(word) <= LIMIT
def words(offset, line):
    for word in line.split():
        if keeps(word):
            yield word + SETTINGS.suffix + Settings.suffix, 1
"""


def printed(sh, script):
    sh.write("rules.py", RULES)
    sh.write("a.txt", "a b cc\n" * 3)
    sh.write("job.py", f"import mapfold as mf, rules\n{script}\n")
    return sh.lines("job.py", program=(sys.executable,))


@pytest.mark.parametrize("compile", [False, True])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("pass", ["b"]),
        ("rules.BLOCKED.add('b'); rules.LIMIT = 2", ["cc"]),
        ("rules.SETTINGS.suffix = '!'", ["b!"]),
        ("rules.Settings.suffix = '?'", ["b??"]),
        ("rules.keeps = lambda word: word == 'a'", ["a"]),
    ],
)
def test_a_change_to_a_module_reaches_the_workers(sh, change, expected, compile):
    run = f"mf.Job(rules.words, mf.Sum()).run('a.txt', engine=mf.Local(2, split_size=7), compile={compile})"
    assert printed(sh, f"{change}\nprint(list({run}))") == [str([(word, 3) for word in expected])]


def test_a_lock_that_only_the_script_has_is_refused(sh):
    script = """
import threading
rules.LIMIT = None
rules.MINE = threading.Lock()
try:
    mf.Job(lambda *_: [(rules.MINE.locked(), 1)]).run('a.txt')
except mf.Error as error:
    print(error)"""
    assert "rules.MINE was set to a lock" in "".join(printed(sh, script))


def test_caches_and_structs_reach_the_workers(sh):
    script = """
import functools, json, re, struct
split, quote = functools.lru_cache(9)(str.split), functools.cache(json.dumps)
rules.letters = functools.cache(re.compile("[a-z]").findall)
NUMBER = struct.Struct("<i")
class Lazy:
    @functools.cached_property
    def size(self):
        return NUMBER.size
def mapper(offset, line):
    yield quote(split(line)[2]), (len(rules.letters(line)), Lazy().size)
print(dict(mf.Job(mapper, mf.Sum()).run('a.txt', engine=mf.Local(1))))"""
    assert printed(sh, script) == ["""{'"cc"': (12, 12)}"""]


def test_the_decimal_context_reaches_the_workers(sh):
    script = """
import decimal
decimal.getcontext().prec = 3
print(dict(mf.Job(lambda *_: [(0, str(decimal.Decimal(1) / 3))]).run('a.txt')))"""
    assert printed(sh, script) == ["{0: '0.333'}"]


def test_all_workers_hash_a_key_alike(sh):
    script = """
pairs = mf.Items([((str(n % 20), None), 1) for n in range(400)])
job = mf.Job(None, mf.Sum(), partitioner=lambda key, n: hash(key) % n, partitions=7)
print(sorted({count for _, count in job.run(pairs, engine=mf.Local(2))}))"""
    assert printed(sh, script) == ["[20]"]
