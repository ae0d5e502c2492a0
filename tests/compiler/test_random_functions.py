"""A compiled function gives the interpreter's pairs, types and errors. `EXAMPLES=6000` tries a million records."""

import random

import pytest
from conftest import EXAMPLES, SEED
from random_functions import random_lines, random_module

import mapfold as mf
from mapfold.driver import summary
from mapfold.errors import CannotCompile

pytestmark = [pytest.mark.kernels, pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::FutureWarning")]
RECORDS = 50
SHARES = 4


def outcome(job, source, **options):
    try:
        with job.run(source, engine=mf.Inline(), **options) as result:
            facts = result.summary
            return repr(list(result)), facts.records, facts.pairs, facts.skipped, facts.skipped_examples
    except (mf.JobError, mf.InputError, MemoryError) as error:
        return str(error)


def job_of(names, chance):
    mapper, reducer = names["mapper"], names["reducer"]
    fold = chance.choice([mf.Sum(), mf.Count(), mf.Max(), mf.Mean()])
    return chance.choice(
        [mf.Job(mapper), mf.Job(mapper, fold), mf.Job(mapper, reducer), mf.Job(mapper, reducer, partitions=3)]
    )


@pytest.mark.parametrize("share", range(SHARES))
def test_the_interpreters_answer(sh, monkeypatch, share):
    monkeypatch.setattr(summary, "_BAD_RECORDS_ALWAYS_ALLOWED", RECORDS)
    compiled = 0
    for number in range(share, EXAMPLES * SHARES, SHARES):
        chance = random.Random(f"{SEED} {number}")
        names, source = random_module(chance)
        path = sh.write("lines.txt", "".join(f"{line}\n" for line in random_lines(chance, RECORDS)))
        job, skip_bad = job_of(names, chance), chance.random() < 0.9
        try:
            actual = outcome(job, path, skip_bad=skip_bad, compile=True)
        except CannotCompile:
            continue
        compiled += 1
        assert actual == outcome(job, path, skip_bad=skip_bad, compile=False), f"case {number}, {job!r}:\n{source}"
    assert compiled > EXAMPLES // 2
