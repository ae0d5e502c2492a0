"""Tab-separated inputs for the hand-written join, secondary sort and sort."""

import string
from pathlib import Path

import numpy as np

from benchmarks.inputs.columns import fill, names, popular, random_text, times, write_rows
from benchmarks.inputs.tables import HEX, pages

RECORDS = 10_000_000
CUSTOMERS = 1_000_000
ORDERS = 6_400_000
CLICKS = 8_000_000
CLICKS_PER_VISITOR = 40


def write_records(path: Path, scale: float) -> None:
    """100 bytes each, with a random key of 10; there are so many possible keys that none repeats."""
    rng = np.random.default_rng(11)

    def cells(rows):
        return [random_text(rng, string.ascii_letters + string.digits, length, len(rows)) for length in (10, 88)]

    write_rows(path, int(RECORDS * scale), "@\t@\n", cells)


def write_shop(path: Path, scale: float) -> None:
    """customers.tsv (id, name, city, since) and orders.tsv (id, customer, time, product, cents), in no order."""
    rng = np.random.default_rng(12)
    count = int(CUSTOMERS * scale)
    ids = 1_000_000 + rng.permutation(count)
    words = names(rng, 50_000, capital=True)

    def customers(rows):
        return [ids[rows], *(popular(rng, words, len(rows)) for _ in range(3)), times(-30 * rows)]

    def orders(rows):
        size = len(rows)
        buyers = 1_000_000 + rng.integers(count + count // 100, size=size)  # one in a hundred matches no customer
        product = fill("@ @ @", *(popular(rng, words, size) for _ in range(3)))
        return [10_000_000 + rows, buyers, times(4 * rows), product, rng.integers(100, 50_000, size)]

    path.mkdir()
    write_rows(path / "customers.tsv", count, "C@\t@ @\t@\t@\n", customers)
    write_rows(path / "orders.tsv", int(ORDERS * scale), "N@\tC@\t@\t@\t@\n", orders)


def write_clicks(path: Path, scale: float) -> None:
    """Visitor, time and page, in no order. No two clicks have the same time, so their order is the same everywhere."""
    rng = np.random.default_rng(13)
    count = int(CLICKS * scale)
    visitors, seconds, paths = (
        random_text(rng, HEX, 16, count // CLICKS_PER_VISITOR),
        rng.permutation(count),
        pages(rng),
    )

    def cells(rows):
        size = len(rows)
        return [visitors.take(rng.integers(len(visitors), size=size)), times(seconds[rows]), popular(rng, paths, size)]

    write_rows(path, count, "@\t@\t@\n", cells)
