"""The jobs in Polars, on its streaming engine."""

import sys

import polars as pl

from benchmarks.peers import (
    FILES,
    LOG_COLUMNS,
    MARKS,
    NGRAM_BREAK,
    TOKEN,
    TOP_NGRAMS,
    TOP_VALUES,
    main,
    read_lines,
    write_pairs,
)

LINE = pl.col("line").str
PLAIN_TABS = {"has_header": False, "separator": "\t", "quote_char": None}


def space_words(source: str, output: str) -> None:
    _save(_ranked(_chunk_counts(source), "chunk"), output)


def words(source: str, output: str) -> None:
    _save(_ranked(_with_tokens(_chunk_counts(source)).group_by("word").agg(pl.sum("len")), "word"), output)


def few_words(source: str, output: str, quotes: str) -> None:
    word = pl.col("chunk").str.strip_chars(MARKS).str.to_lowercase()
    _save(_ranked(_chunk_counts(source).group_by(word=word).agg(pl.sum("len")), "word"), output)


def many_words(source: str, output: str, quotes: str) -> None:
    lines = pl.scan_lines(source).select(LINE.replace_all(f"[{MARKS}]", "").str.to_lowercase())
    _save(_ranked(_with_chunks(lines).group_by("chunk").len(), "chunk"), output)


def ngrams(source: str, output: str, n: str) -> None:
    # A break becomes an empty chunk and then a null, which makes a null of every n-gram that holds it.
    padded = pl.format(" {} ", LINE.to_lowercase().str.replace_all("’", "'", literal=True))
    chunks = _with_chunks(pl.scan_lines(source).select(line=padded.str.replace_all(NGRAM_BREAK, "  ")))
    tokens = chunks.select(token=pl.when(pl.col("chunk") != "").then("chunk"))
    ngram = pl.concat_str([pl.col("token").shift(-i) for i in range(int(n))], separator=" ")
    _save_top(tokens.select(ngram=ngram).drop_nulls(), pl.col("ngram"), output, TOP_NGRAMS)


def top_queries(source: str, output: str) -> None:
    _save_top(_table(source, *LOG_COLUMNS), pl.col("query"), output)


def top_gbk_queries(source: str, output: str) -> None:
    log = pl.read_csv(source, encoding="gbk", columns=[2], infer_schema=False, **PLAIN_TABS)
    _save_top(log.lazy(), pl.first(), output)


def top_products(source: str, output: str) -> None:
    _save_top(pl.scan_csv(source, infer_schema=False), pl.col("product"), output)


def top_parquet_products(source: str, output: str) -> None:
    _save_top(pl.scan_parquet(source), pl.col("product"), output)


def top_pages(source: str, output: str) -> None:
    _save_top(pl.scan_ndjson(source, schema={"page": pl.String}), pl.col("page"), output)


def top_paths(source: str, output: str) -> None:
    _save_top(pl.scan_lines(source), LINE.splitn(" ", 8).struct[6], output)


def bytes_by_address(source: str, output: str) -> None:
    totals = _log(source, ip=0, size=9).group_by("ip").agg(len=pl.col("size").cast(pl.Int64).sum())
    _save(_ranked(totals, "ip").head(TOP_VALUES), output)


def visitors_by_path(source: str, output: str) -> None:
    _save_top(_log(source, ip=0, path=6).unique(), pl.col("path"), output)


def top_paths_by_hour(source: str, output: str) -> None:
    counts = _log(source, time=3, path=6).group_by("path", hour=pl.col("time").str.slice(1, 14)).len()
    best = counts.group_by("hour").agg(pl.col("path", "len").top_k_by(["len", "path"], 3, reverse=[False, True]))
    hour = (pl.col("hour") + ":00").str.to_datetime("%d/%b/%Y:%H:%M").dt.strftime("%Y-%m-%dT%H")
    rows = best.explode("path", "len").select("path", hour, "len")
    _save(rows.sort("hour", "len", "path", descending=[False, True, False]), output)


def _log(source: str, **places: int) -> pl.LazyFrame:
    words = pl.scan_lines(source).select(LINE.splitn(" ", max(places.values()) + 2))
    return words.select(**{name: pl.col("line").struct[place] for name, place in places.items()})


def listed_phrases(source: str, output: str, listing: str) -> None:
    # A phrase may wrap, so records end at a sign that no phrase holds.
    wanted = read_lines(listing)
    text = _table(source, "line", eol_char="!").select(LINE.replace_all("\n", " ", literal=True))
    found = text.select(LINE.extract_many(wanted, overlapping=True)).explode("line")
    counts = dict(found.group_by("line").len().collect(engine="streaming").iter_rows())
    write_pairs(((phrase, counts.get(phrase, 0)) for phrase in wanted), output)


def index(source: str, output: str) -> None:
    chunks = _with_chunks(pl.scan_lines(f"{source}/{FILES}", include_file_paths="path"))
    tokens = _with_tokens(chunks.select("chunk").unique())
    counts = chunks.join(tokens, on="chunk").group_by("word", "path").len()
    postings = pl.format("{}:{}", "path", "len").sort().str.join("\t")
    _save(counts.group_by("word").agg(pl.sum("len"), postings=postings).sort("word"), output)


def _with_chunks(lines: pl.LazyFrame) -> pl.LazyFrame:
    return lines.with_columns(chunk=LINE.split(" ")).drop("line").explode("chunk")


def _chunk_counts(source: str) -> pl.LazyFrame:
    lines = pl.scan_lines(sys.stdin.buffer.read() if source == "/dev/stdin" else source)  # it cannot scan a pipe
    return _with_chunks(lines).group_by("chunk").len().filter(pl.col("chunk") != "")


def _with_tokens(chunks: pl.LazyFrame) -> pl.LazyFrame:
    folded = pl.col("chunk").str.to_lowercase().str.normalize("NFC").str.replace_all("’", "'", literal=True)
    return chunks.with_columns(word=folded.str.extract_all(TOKEN)).explode("word").drop_nulls("word")


def _table(source: str, *names: str, **options: str) -> pl.LazyFrame:
    return pl.scan_csv(source, schema=dict.fromkeys(names, pl.String), **PLAIN_TABS, **options)


def _save_top(rows: pl.LazyFrame, item: pl.Expr, output: str, most: int = TOP_VALUES) -> None:
    _save(_ranked(rows.group_by(item=item).len(), "item").head(most), output)


def _ranked(counts: pl.LazyFrame, item: str) -> pl.LazyFrame:
    return counts.sort("len", item, descending=[True, False])


def _save(rows: pl.LazyFrame, output: str) -> None:
    rows.collect(engine="streaming").write_csv(output, separator="\t", include_header=False, quote_style="never")


if __name__ == "__main__":
    main(globals())
