"""Building millions of lines of text from columns, without a Python object for each cell."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.inputs import vocabulary
from benchmarks.inputs.sampling import batch_sizes, draw, zipf_ranks

BATCH_ROWS = 250_000
NEW_YEAR = 1_767_225_600

Column = str | np.ndarray | pa.Array


def write_rows(path: Path, count: int, template: str, cells: Callable[[np.ndarray], list[Column]], head: str = ""):
    """`cells` is given row numbers, and gives a column for each `@` in the template."""
    with path.open("wb") as file:
        file.write(head.encode())
        for batch, size in enumerate(batch_sizes(count, BATCH_ROWS)):
            file.write(concatenated(fill(template, *cells(batch * BATCH_ROWS + np.arange(size)))))


def fill(template: str, *columns: Column) -> pa.Array:
    first, *rest = template.split("@")
    pieces = [piece for column, text in zip(columns, rest, strict=True) for piece in (_as_text(column), text)]
    return pc.binary_join_element_wise(first, *pieces, "")


def concatenated(texts: pa.Array) -> pa.Buffer:
    _, offsets, characters = texts.buffers()
    return characters[: int(np.frombuffer(offsets, np.int32)[len(texts)])]


def popular(rng: np.random.Generator, items: pa.Array | Sequence[str], size: int) -> pa.Array:
    return pa.array(items).take(zipf_ranks(rng, len(items), size))


def weighted(rng: np.random.Generator, shares: dict[str, float], size: int) -> pa.Array:
    return pa.array(shares.keys()).take(draw(rng, np.arange(len(shares)), np.array(list(shares.values())), size))


def names(rng: np.random.Generator, count: int, capital: bool = False) -> pa.Array:
    """Made-up words of 4 to 9 letters."""
    spellings = vocabulary.spellings(rng, vocabulary.CONSONANTS, vocabulary.VOWELS, count)
    words = pa.array(spelling[:n] for spelling, n in zip(spellings, rng.integers(4, 10, count).tolist(), strict=True))
    return pc.ascii_capitalize(words) if capital else words


def random_text(rng: np.random.Generator, alphabet: str, length: int, size: int) -> pa.Array:
    letters = np.frombuffer(alphabet.encode(), np.uint8)[rng.integers(len(alphabet), size=size * length, dtype="u1")]
    return pa.Array.from_buffers(pa.binary(length), size, [None, pa.py_buffer(letters)]).cast(pa.string())


def times(seconds: np.ndarray) -> pa.Array:
    """As 2026-01-01 00:00:00, counting from then."""
    return pa.array(NEW_YEAR + seconds, pa.timestamp("s")).cast(pa.string())


def _as_text(column: Column) -> str | pa.Array:
    return pa.array(column).cast(pa.string()) if isinstance(column, np.ndarray) else column
