"""Find rows in a block of stored pairs, without decoding them."""

from cython import Py_ssize_t, cast, p_uchar

from ..codec.values import skip_value


def measure_pairs(block: bytes, most: Py_ssize_t) -> tuple[int, int]:
    """How many pairs the block has, up to `most`, and how many bytes those take."""
    start: p_uchar = block
    end: p_uchar = start + len(block)
    at: p_uchar = start
    count: Py_ssize_t = 0
    while at < end and count < most:
        at = skip_value(skip_value(at))
        count += 1
    return count, cast(Py_ssize_t, at - start)
