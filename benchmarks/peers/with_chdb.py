"""The jobs in ClickHouse, embedded as chdb."""

import os

import chdb

from benchmarks.peers import FILES, TOKEN, TOP_NGRAMS, TOP_VALUES, main
from benchmarks.peers.plain_sql import NUMBERS, QUERIES

_QUERY = "splitByChar('\t', line, 3)[3]"  # splitting lines is faster than the TSV reader


def space_words(source: str, output: str) -> None:
    _save(f"{_chunk_counts(source)} ORDER BY k DESC, chunk", output)


def words(source: str, output: str) -> None:
    _save_words(_chunk_counts(source), output)


def many_words(source: str, output: str, quotes: str) -> None:
    # `tokens` cuts at ASCII punctuation only.
    text = _replaced("line", dict.fromkeys(quotes, " "))
    _save(_ranked(f"arrayJoin(tokens(lowerUTF8({text})))", _lines(source)), output)


few_words = many_words


def words_once(source: str, output: str, quotes: str) -> None:
    text = _replaced("line", dict.fromkeys(quotes, " "))
    _save(_ranked(f"arrayJoin(arrayDistinct(tokens(lowerUTF8({text}))))", _lines(source)), output)


def matches(source: str, output: str, pattern: str) -> None:
    _save_words(_chunk_counts(source), output, f"lower(arrayJoin(extractAll(chunk, {_quoted(pattern)})))")


def top_paths_where(source: str, output: str, agent: str) -> None:
    # Nothing else in a line matches the pattern, so the agent need not be cut out.
    lines = f"{_lines(source)} WHERE match(line, {_quoted(agent)})"
    _save(_ranked("splitByChar(' ', line, 7)[7]", lines, TOP_VALUES), output)


def column_words(source: str, output: str) -> None:
    reader = {"jsonl": "JSONEachRow", "csv": "CSVWithNames", "parquet": "Parquet"}[source.rpartition(".")[2]]
    texts = f"file({_quoted(source)}, {reader}, 'text String')"
    _save_words(f"SELECT arrayJoin(splitByChar(' ', text)) AS chunk, count() AS k FROM {texts} GROUP BY chunk", output)


def words_in_files(source: str, output: str) -> None:
    # The default buffer of 1 MB costs more than reading a small file.
    _save_words(
        f"""SELECT arrayJoin(splitByWhitespace(text)) AS chunk, count() AS k FROM {_texts(source)} GROUP BY chunk
        SETTINGS storage_file_read_method = 'read', max_read_buffer_size = 16384""",
        output,
    )


def ngrams(source: str, output: str, n: str) -> None:
    # Plain replacements are faster than the regex NGRAM_BREAK.
    text = _replaced("lowerUTF8(concat(' ', line, ' '))", {"’": "'"} | dict.fromkeys([*"“”—", " '", "' "], "|"))
    clauses = f"""splitByChar('|', translate({text}, ',.;:?!"()-', '||||||||||'))"""
    runs = f"(SELECT splitByWhitespace(arrayJoin({clauses})) AS run FROM {_lines(source)} WHERE length(run) >= {n})"
    _save(_ranked(f"arrayStringConcat(arrayJoin(arrayShingles(run, {n})), ' ')", runs, TOP_NGRAMS), output)


def top_queries(source: str, output: str) -> None:
    _save(_ranked(_QUERY, _lines(source), TOP_VALUES), output)


def top_gbk_queries(source: str, output: str) -> None:
    # No GBK character holds a tab, so only the winners need decoding.
    _save(
        f"""SELECT convertCharset(raw, 'gbk', 'utf-8') AS query, n FROM (
            SELECT {_QUERY} AS raw, count() AS n FROM {_lines(source)}
            GROUP BY raw ORDER BY n DESC LIMIT {TOP_VALUES} WITH TIES
        ) ORDER BY n DESC, query LIMIT {TOP_VALUES}""",
        output,
    )


def top_products(source: str, output: str) -> None:
    _save(_ranked("product", f"file({_quoted(source)}, CSVWithNames, 'product String')", TOP_VALUES), output)


def top_parquet_products(source: str, output: str) -> None:
    _save(_ranked("product", f"file({_quoted(source)}, Parquet)", TOP_VALUES), output)


def top_pages(source: str, output: str) -> None:
    # This does not parse the rest of the line, and so is twice as fast as the JSONEachRow reader.
    _save(_ranked("simpleJSONExtractString(line, 'page')", _lines(source), TOP_VALUES), output)


def top_paths(source: str, output: str) -> None:
    _save(_ranked("splitByChar(' ', line, 7)[7]", _lines(source), TOP_VALUES), output)


def bytes_by_address(source: str, output: str) -> None:
    _save(
        f"""WITH splitByChar(' ', line, 10) AS words SELECT words[1] AS ip, sum(toUInt64(words[10])) AS n
        FROM {_lines(source)} GROUP BY ip ORDER BY n DESC, ip LIMIT {TOP_VALUES}""",
        output,
    )


def visitors_by_path(source: str, output: str) -> None:
    # Two plain groupings are faster than uniqExact.
    pairs = f"""(WITH splitByChar(' ', line, 7) AS words SELECT words[7] AS path, words[1] AS ip
        FROM {_lines(source)} GROUP BY path, ip)"""
    _save(_ranked("path", pairs, TOP_VALUES), output)


def top_paths_by_hour(source: str, output: str) -> None:
    # Only the winners' hours need parsing.
    _save(
        f"""SELECT path, formatDateTime(parseDateTime(start, '%d/%b/%Y:%H', 'UTC'), '%FT%H', 'UTC') AS hour, n FROM (
            WITH splitByChar(' ', line, 7) AS words SELECT words[7] AS path, substring(words[4], 2, 14) AS start,
            count() AS n FROM {_lines(source)} GROUP BY start, path ORDER BY n DESC, path LIMIT 3 BY start
        ) ORDER BY hour, n DESC, path""",
        output,
    )


def index(source: str, output: str) -> None:
    _save(
        f"""WITH chunks AS (
            SELECT substring(_path, length({_quoted(os.getcwd())}) + 2) AS path,
                arrayJoin(splitByWhitespace(text)) AS chunk
            FROM {_texts(source)}
        ), by_chunk AS (
            SELECT {_tokens("chunk")} AS word, groupArray((path, k)) AS postings
            FROM (SELECT path, chunk, count() AS k FROM chunks GROUP BY path, chunk) GROUP BY chunk
        ), by_word AS (
            SELECT word, path, sum(k) AS n FROM by_chunk
            ARRAY JOIN postings.1 AS path, postings.2 AS k GROUP BY word, path
        )
        SELECT word, sum(n), arrayStringConcat(arraySort(groupArray(concat(path, ':', toString(n)))), '\t')
        FROM by_word GROUP BY word ORDER BY word""",
        output,
    )


def _ranked(item: str, table: str, most: int | None = None) -> str:
    limit = f"LIMIT {most}" if most else ""
    return f"SELECT {item} AS item, count() AS n FROM {table} GROUP BY item ORDER BY n DESC, item {limit}"


def _save_words(chunk_counts: str, output: str, word: str = "") -> None:
    words = f"SELECT {word or _tokens('chunk')} AS word, sum(k) AS n FROM ({chunk_counts}) GROUP BY word"
    _save(f"{words} ORDER BY n DESC, word", output)


def _replaced(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        text = f"replaceAll({text}, {_quoted(old)}, {_quoted(new)})"
    return text


def plain(source: str, output: str, job: str) -> None:
    format, names, shared, own = QUERIES[job]
    columns = ", ".join(f"`{name}` {'Int64' if name in NUMBERS else 'String'}" for name in names)
    reader = {"tsv": "TSVRaw", "csv": "CSVWithNames", "json": "JSONEachRow"}.get(format)
    _save(
        (own or shared).format(source=f"file({_quoted(source)}, {reader}, '{columns}')" if reader else _lines(source)),
        output,
    )


def _texts(folder: str) -> str:
    return f"file({_quoted(f'{folder}/{FILES}')}, RawBLOB, 'text String')"


def _chunk_counts(source: str) -> str:
    return f"""SELECT arrayJoin(splitByChar(' ', line)) AS chunk, count() AS k FROM {_lines(source)}
        GROUP BY chunk HAVING chunk != ''"""


def _tokens(column: str) -> str:
    return f"arrayJoin(extractAll(replaceAll(normalizeUTF8NFC(lowerUTF8({column})), '’', ''''), {_quoted(TOKEN)}))"


def _lines(source: str) -> str:
    return f"file({_quoted(source)}, LineAsString)"


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def _save(query: str, output: str) -> None:
    chdb.query(f"{query} INTO OUTFILE {_quoted(output)} FORMAT TSVRaw")


if __name__ == "__main__":
    main(globals())
