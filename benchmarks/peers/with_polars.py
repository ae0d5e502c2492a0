"""The jobs in Polars, on its streaming engine."""

import polars as pl

from benchmarks.peers import FILES, LOG_COLUMNS, TOKEN, main, write_pairs


def space_words(source: str, output: str) -> None:
    _save(_ranked(_chunk_counts(source), "chunk"), output)


def words(source: str, output: str) -> None:
    _save(_ranked(_with_tokens(_chunk_counts(source)).group_by("word").agg(pl.sum("len")), "word"), output)


def top_queries(source: str, output: str) -> None:
    schema = dict.fromkeys(LOG_COLUMNS, pl.String)
    log = pl.scan_csv(source, has_header=False, separator="\t", quote_char=None, schema=schema)
    _save(_ranked(log.group_by("query").len(), "query").head(10), output)


def phrases(source: str, output: str, *wanted: str) -> None:
    # One pass of a regex drops most lines, and is faster at that than `contains_any`.
    line = pl.col("line").str
    found = pl.scan_lines(source).filter(line.contains("|".join(map(pl.escape_regex, wanted))))
    counts = found.select(line.count_matches(phrase, literal=True).sum().alias(phrase) for phrase in wanted)
    write_pairs(counts.collect(engine="streaming").row(0, named=True).items(), output)


def index(source: str, output: str) -> None:
    chunks = _with_chunks(pl.scan_lines(f"{source}/{FILES}", include_file_paths="path"))
    tokens = _with_tokens(chunks.select("chunk").unique())
    counts = chunks.join(tokens, on="chunk").group_by("word", "path").len()
    postings = pl.format("{}:{}", "path", "len").sort().str.join("\t")
    _save(counts.group_by("word").agg(pl.sum("len"), postings=postings).sort("word"), output)


def _with_chunks(lines: pl.LazyFrame) -> pl.LazyFrame:
    return lines.with_columns(chunk=pl.col("line").str.split(" ")).drop("line").explode("chunk")


def _chunk_counts(source: str) -> pl.LazyFrame:
    return _with_chunks(pl.scan_lines(source)).group_by("chunk").len().filter(pl.col("chunk") != "")


def _with_tokens(chunks: pl.LazyFrame) -> pl.LazyFrame:
    folded = pl.col("chunk").str.to_lowercase().str.normalize("NFC").str.replace_all("’", "'", literal=True)
    return chunks.with_columns(word=folded.str.extract_all(TOKEN)).explode("word").drop_nulls("word")


def _ranked(counts: pl.LazyFrame, item: str) -> pl.LazyFrame:
    return counts.sort("len", item, descending=[True, False])


def _save(rows: pl.LazyFrame, output: str) -> None:
    rows.collect(engine="streaming").write_csv(output, separator="\t", include_header=False, quote_style="never")


if __name__ == "__main__":
    main(space_words, words, top_queries, phrases, index)
