"""A ranking that is dealt into ranges has the rows of one that is merged."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mapfold as mf
from mapfold.driver import rank_ranges, stages

TEXTS = st.text("aя\0", max_size=20).map(lambda text: f"<{text}")
ITEMS = st.one_of(
    *(st.lists(kind, max_size=60) for kind in (TEXTS, st.tuples(TEXTS, TEXTS), st.sampled_from([1, 1.0, 2.0, 2, -7])))
)
STARTS = st.lists(st.tuples(st.sampled_from([0, 253, 254]), st.binary(max_size=3) | TEXTS.map(str.encode)), min_size=1)


@given(ITEMS, STARTS, st.sampled_from(["1K", "64M"]), st.integers(1, 2), st.sampled_from([1, 300]))
def test_any_ranges_give_the_same_rows(items, starts, memory, min_count, repeats):
    source = mf.Items(list(enumerate(items + items[:1] * repeats)))
    job, engine = mf.jobs.top(n=None, min_count=min_count), mf.Inline(memory=memory)
    merged = list(job.run(source, engine=engine))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stages, "rank_ranges", lambda *_: sorted(bytes([rank, 3]) + rest for rank, rest in starts))
        assert repr(list(job.run(source, engine=engine))) == repr(merged)


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("start", "sort", "is_dealt"), [("", "count", True), ("", "item", True), ("the-same-long-start", "count", False)]
)
def test_ranges_come_from_the_first_bucket(sh, monkeypatch, start, sort, is_dealt):
    found = []
    monkeypatch.setattr(rank_ranges, "_SMALLEST_SHUFFLE", 0)
    monkeypatch.setattr(rank_ranges, "_FEWEST_KEYS", 0)
    monkeypatch.setattr(stages, "rank_ranges", lambda *given: found.extend(rank_ranges.rank_ranges(*given)) or found)
    words = [f"{start}{number % 190_000}" for number in range(200_000)]
    rows = mf.jobs.words(mf.Words("space"), sort=sort).run(sh.write("a.txt", "\n".join(words)), engine=mf.Local(2))
    assert list(rows) == sorted(Counter(words).items(), key=lambda row: (-row[1] * (sort == "count"), row[0]))
    assert bool(found) == is_dealt
