"""Values that have no obvious text."""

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
