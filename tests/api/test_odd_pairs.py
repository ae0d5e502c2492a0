"""Pairs that could be taken in two ways, or that have no obvious text."""

import io

import pytest

import mapfold as mf


def text_of(mapper):
    file = io.BytesIO()
    mf.Job(mapper).run(mf.Items({"a": 1}), file, engine=mf.Inline(), keep=False)
    return file.getvalue()


def test_bytes_are_base64_inside_json_and_raw_outside():
    assert text_of(lambda key, _: [(key, (b"\xff", [b"\xff"]))]) == b'a\t\xff\t["/w=="]\n'


@pytest.mark.parametrize("make", [lambda: map(str, [1]), lambda: (n for n in [1]), lambda: [zip()]])
def test_an_iterator_is_refused(make):
    with pytest.raises(mf.JobError, match=r"is a stream, .* yield list"):
        text_of(lambda key, _: [(key, make())])


@pytest.mark.parametrize("role", ["mapper", "reducer"])
@pytest.mark.parametrize("pair", [("ab", "cd"), (("a", "b"), (1, 2)), (("a", "b"), [1, 2])])
def test_a_returned_pair_is_not_taken_for_two(role, pair):
    with pytest.raises(mf.JobError, match="write `yield key, value`"):
        mf.Job(**{role: lambda *_: pair}).run(mf.Items({"a": 1}), engine=mf.Inline())


def test_a_list_of_two_pairs_is_two_pairs():
    assert text_of(lambda *_: [("a", "b"), (1, 2)]) == b"a\tb\n1\t2\n"
