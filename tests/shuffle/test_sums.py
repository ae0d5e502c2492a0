"""`Sum` and `Mean` lose nothing, however the values are divided."""

import math
from collections import Counter
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import engines

import mapfold as mf

floats = st.floats(-1e300, 1e300) | st.sampled_from([1e16, -1e16, 1.0, 0.1, 5e-324])


def folded(fold, values, engine):
    ((_, result),) = mf.Job(None, fold).run(mf.Items([(0, value) for value in values]), engine=engine)
    return result


@given(st.lists(floats, min_size=1), engines)
def test_floats_are_rounded_once(values, engine):
    assert folded(mf.Sum(), values, engine) == math.fsum(values)
    assert folded(mf.Mean(), values, engine) == math.fsum(values) / len(values)
    assert folded(mf.Sum(), [(1, value) for value in values], engine) == (len(values), math.fsum(values))


@pytest.mark.parametrize("engine", [mf.Inline(), mf.Inline(memory=1, split_size=1)])
@pytest.mark.parametrize(
    ("values", "total"),
    [
        ([1, True], 2),
        ([2**62, 2**62, np.int64(2**62)], 3 * 2**62),
        ([np.uint8(200), np.uint8(100)], 300),
        ([np.array([200], "u1"), np.array([100], "u1")], np.array([300])),
        ([np.array([True, False])] * 3, np.array([3, 0])),
        ([np.array([1e16]), np.array([1.0]), np.array([-1e16])], np.array([1.0])),
        ([Counter(a=1, b=1), Counter(a=-3, b=-1)], Counter(a=-2, b=0)),
        ([Decimal("1e30"), Decimal(1), Decimal("-1e30")], Decimal(1)),
    ],
)
def test_other_values(values, total, engine):
    assert repr(folded(mf.Sum(), values, engine)) == repr(total)
