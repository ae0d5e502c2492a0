"""Odd keys, odd text and odd engines, for the property tests."""

from collections import namedtuple

from hypothesis import strategies as st

import mapfold as mf

Point = namedtuple("Point", "x y")


class InProcess(mf.Inline):
    """Divides the work as Local would for this many workers, but is quick enough to run thousands of times."""

    def __init__(self, workers, **settings):
        super().__init__(**settings)
        self.workers = workers

    def __repr__(self):
        return f"InProcess({self.workers}, memory={self.memory}, split_size={self.split_size})"


engines = st.builds(
    InProcess,
    st.sampled_from([1, 2, 5]),
    memory=st.sampled_from([1, 20_000, "64M"]),
    split_size=st.sampled_from([1, 3, 50, None]),
)

strings = st.one_of(
    st.text("ab\0\1\2\x7fé悟\U0001f600\ud800", max_size=4),
    # Around the lengths at which a key leaves its slot, and the sort takes another word.
    st.builds(
        lambda length, tail: "x" * length + tail,
        st.sampled_from([5, 6, 12, 13, 14, 15, 30, 600]),
        st.text("\0a", max_size=2),
    ),
)
numbers = st.one_of(
    st.sampled_from([0, -0.0, 1, 1.0, True, False, 2**53, 2**53 + 1, 2.0**53, -(2**63), 2**63, 10**400, -(10**400)]),
    st.integers(-3, 3),
    st.integers(),
    st.floats(allow_nan=False),
    st.fractions(max_denominator=9, min_value=-2, max_value=2),
)
keys = st.recursive(
    st.one_of(st.none(), numbers, strings, st.lists(st.sampled_from([0, 1, 2, 255]), max_size=3).map(bytes)),
    lambda inner: st.one_of(st.lists(inner, max_size=3).map(tuple), st.builds(Point, inner, inner)),
    max_leaves=4,
)
values = st.recursive(
    keys,
    lambda inner: st.one_of(
        st.lists(inner, max_size=3), st.tuples(inner, inner), st.dictionaries(strings, inner, max_size=2)
    ),
    max_leaves=4,
)
amounts = st.one_of(st.integers(-200, 200), st.sampled_from([2**62, 2**63 - 1, -(2**63), 2**70, True]))


@st.composite
def pairs(draw, keys=keys, values=values):
    """Pairs that share a few keys."""
    pool = draw(st.lists(keys, min_size=1, max_size=10))
    return draw(st.lists(st.tuples(st.sampled_from(pool), values), max_size=40))


FRAGMENTS = [
    *["a", "B", "Z9", "_", "'", "’", "-", ",", "=", "x" * 7, "Y" * 15, "z" * 63, "w" * 520],
    *[" ", " ", "\t", "\n", "\n", "\r", "\r\n", "\n\n", "\x0b", "\x1c", "\x1f", "\x85", "\xa0", "\u2028", "\u3000"],
    *["\x1b", "\x7f", "\ufeff", "é", "e\u0301", "\u0338", "İ", "Σ", "ß", "Я", "हि", "悟空", "北京", "。", "\U0001f600"],
    *["\x1b[31m", "\x1b[2A", "\xad", "\u200b", "\u200c", "\u1ad9", "ها", "の", "経", "問題", "、", "ไทย", "ที่"],
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join)
