"""A CSV of sales, JSON Lines of events and a web server's log, each of about 500 MB."""

import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from benchmarks.inputs.columns import NEW_YEAR, fill, names, popular, random_text, times, weighted, write_rows

SALES = 5_500_000
EVENTS = 2_000_000
REQUESTS = 2_250_000
PRODUCTS = 100_000
PAGES = 200_000
HEX = "0123456789abcdef"

SALES_HEADER = "order_id,placed_at,customer,city,product,quantity,price,status,note\n"
SIZES = {"": 80, " XL": 6, " (café)": 2, ", 2-pack": 9, ' 24" wide': 3}
NOTES = {"": 85, "gift": 6, "leave at the door, ring twice": 7, 'marked "fragile"': 1.9, "call first\nback gate": 0.1}
SEARCHES = {"": 90, "red shoes": 5, "crème brûlée": 2, r"caf\u00e9": 1, r"\"exact words\"": 2}
AGENTS = [
    *(f"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/{n}.0 Safari/537.36" for n in (131, 130)),
    "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148",
    "Mozilla/5.0 (X11; Linux x86_64; rv:133.0) Gecko/20100101 Firefox/133.0",
    "Mozilla/5.0 (compatible; ExampleBot/2.1; +https://bot.example.com/about)",
    "curl/8.11.0",
]


def write_sales(path: Path, scale: float) -> None:
    """Cells are quoted only where they must be, as spreadsheets do it; a few hold a line break."""
    rng = np.random.default_rng(8)
    brands, kinds = popular(rng, names(rng, 2_000, capital=True), PRODUCTS), names(rng, PRODUCTS)
    products = _quoted(fill("@ @@", brands, kinds, weighted(rng, SIZES, PRODUCTS)))
    people, cities = names(rng, 20_000, capital=True), names(rng, 3_000, capital=True)

    def cells(rows):
        size = len(rows)
        return [
            10_000_000 + rows,
            times(rows * 6),
            *(popular(rng, items, size) for items in (people, people, cities, products)),
            *(rng.integers(low, high, size) for low, high in ((1, 10), (1, 400), (10, 100))),
            weighted(rng, {"delivered": 80, "shipped": 10, "awaiting payment": 6, "returned": 4}, size),
            _quoted(weighted(rng, NOTES, size)),
        ]

    write_rows(path, int(SALES * scale), "@,@,@ @,@,@,@,@.@,@,@\n", cells, SALES_HEADER)


def write_parquet(path: Path, scale: float, sales: Path) -> None:
    """With pyarrow's defaults: Snappy, and a million rows to a group."""
    parquet.write_table(csv.read_csv(sales, parse_options=csv.ParseOptions(newlines_in_values=True)), path)


def write_events(path: Path, scale: float) -> None:
    """`page` comes after a nested object, an array and a string that may hold escapes."""
    rng = np.random.default_rng(9)
    paths = pages(rng)
    template = (
        '{"id":@,"time":"@","type":"@","user":{"id":@,"session":"@","country":"@"},"tags":[@],"search":"@",'
        '"page":"@","duration_ms":@,"mobile":@,"referrer":@}\n'
    )

    def cells(rows):
        size = len(rows)
        return [
            rows,
            times(rows // 10),
            weighted(rng, {"page_view": 70, "click": 20, "add_to_cart": 7, "purchase": 3}, size),
            rng.integers(10**6, size=size),
            random_text(rng, HEX, 16, size),
            popular(rng, ["US", "CN", "IN", "DE", "BR", "GB", "FR", "JP"], size),
            weighted(rng, {"": 5, '"sale"': 3, '"new","mail"': 2}, size),
            weighted(rng, SEARCHES, size),
            popular(rng, paths, size),
            rng.integers(60_000, size=size),
            weighted(rng, {"true": 6, "false": 4}, size),
            weighted(rng, {"null": 6, '"https://search.example.com/"': 4}, size),
        ]

    write_rows(path, int(EVENTS * scale), template, cells)


def write_access_log(path: Path, scale: float) -> None:
    rng = np.random.default_rng(10)
    paths = pages(rng)
    visitors = fill("10.@.@.@", *rng.integers(256, size=(3, 300_000)))
    referers = pa.concat_arrays([pa.array(["-"] * 8), fill("https://www.example.com@", paths)])
    clock = pa.array(time.strftime("%d/%b/%Y:%H:%M:%S", time.gmtime(NEW_YEAR + second)) for second in range(86_400))
    total = int(REQUESTS * scale)

    def cells(rows):
        size = len(rows)
        return [
            popular(rng, visitors, size),
            clock.take(rows * len(clock) // total),
            weighted(rng, {"GET": 93, "POST": 6, "HEAD": 1}, size),
            popular(rng, paths, size),
            weighted(rng, {"200": 85, "304": 7, "404": 4, "301": 3, "500": 1}, size),
            rng.integers(100, 90_000, size),
            popular(rng, referers, size),
            popular(rng, AGENTS, size),
        ]

    write_rows(path, total, '@ - - [@ +0000] "@ @ HTTP/1.1" @ @ "@" "@"\n', cells)


def pages(rng: np.random.Generator) -> pa.Array:
    suffixes = weighted(rng, {".html": 5, "/": 2, ".jpg": 2, "?page=2": 1}, PAGES)
    return fill("/@/@-@@", popular(rng, names(rng, 200), PAGES), names(rng, PAGES), names(rng, PAGES), suffixes)


def _quoted(cells: pa.Array) -> pa.Array:
    doubled = pc.replace_substring(cells, '"', '""')
    return pc.if_else(pc.match_substring_regex(cells, '[,"\n]'), fill('"@"', doubled), cells)
