import os

import pytest

import mapfold as mf
from mapfold.driver import listing


def test_a_long_listing_is_kept_on_disk_and_read_whole(sh, monkeypatch):
    monkeypatch.setattr(listing, "_BATCH", 3)
    for number in range(40):
        sh.write(f"in/{number:02}", f"{number}\n")
    os.mkdir("spool")
    splits = list(mf.Lines().splits("in"))
    kept = listing.Listing(splits, "spool")
    assert list(kept) == list(kept) == splits
    assert len(os.listdir("spool")) == 9
    job = mf.Job(lambda offset, line: [(None, line)])
    for _ in range(2):  # the second run finds its own output among the input
        result = job.run("in", "in/zz", overwrite=True, engine=mf.Inline())
        assert [int(line) for _, line in result] == list(range(40))


def test_a_list_that_could_be_one_pair_or_two_is_refused():
    def doubtful(key, value):
        return [key, value]

    with pytest.raises(mf.UsageError, match=r"one pair or two.*return \[key, value\]"):
        mf.Job(doubtful)
    two = mf.Job(lambda key, value: [(key, 1), (value, 2)])
    assert list(two.run(mf.Items([("a", "b")]), engine=mf.Inline())) == [("a", 1), ("b", 2)]


@pytest.mark.parametrize("part", [{"partitioner": lambda key, n: n}, {"group_by": lambda key: key[5]}])
def test_a_fault_in_routing_is_never_skipped(part):
    job = mf.Job(lambda key, value: [(key, value)], mf.Sum(), **part)
    with pytest.raises(mf.JobError, match=rf"{next(iter(part))} <lambda>.* failed on the key 'a'"):
        job.run(mf.Items([("a", 1)]), skip_bad=True, engine=mf.Inline())


def test_a_secret_is_hidden_in_a_mappers_error():
    class Careless(mf.Mapper):
        def map(self, key, value):
            raise ValueError(dict(self.config))

    with pytest.raises(mf.JobError, match="ValueError") as raised:
        mf.Job(Careless()).run(mf.Items([(0, 0)]), config={"fs.s3a.secret.key": "hunter" + "22"}, engine=mf.Inline())
    assert "hunter22" not in str(raised.value)
