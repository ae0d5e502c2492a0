"""The jobs in DuckDB."""

import duckdb

from benchmarks.peers import FILES, LOG_COLUMNS, TOKEN, main, write_pairs


def space_words(source: str, output: str) -> None:
    _save(f"{_chunk_counts(source)} ORDER BY k DESC, chunk", output)


def words(source: str, output: str) -> None:
    _save(
        f"""SELECT word, sum(k) AS n FROM (SELECT {_tokens("chunk")} AS word, k FROM ({_chunk_counts(source)}))
        GROUP BY word ORDER BY n DESC, word""",
        output,
    )


def top_queries(source: str, output: str) -> None:
    _save(
        f"""SELECT query, count(*) AS n FROM {_table(source, *LOG_COLUMNS)}
        GROUP BY query ORDER BY n DESC, query LIMIT 10""",
        output,
    )


def phrases(source: str, output: str, *wanted: str) -> None:
    # There is no function that counts substrings, so count the bytes that removing them saves.
    literals = [_quoted(phrase) for phrase in wanted]
    sums = ", ".join(f"sum(strlen(line) - strlen(replace(line, {text}, ''))) // strlen({text})" for text in literals)
    found = " OR ".join(f"contains(line, {text})" for text in literals)
    counts = duckdb.execute(f"SELECT {sums} FROM {_table(source, 'line')} WHERE {found}").fetchone()
    write_pairs(zip(wanted, counts, strict=True), output)


def index(source: str, output: str) -> None:
    _save(
        f"""WITH chunks AS (
            SELECT filename AS path, unnest(string_split(replace(content, chr(10), ' '), ' ')) AS chunk
            FROM read_text({_quoted(f"{source}/{FILES}")})
        ), by_chunk AS MATERIALIZED (
            SELECT path, chunk, count(*) AS k FROM chunks GROUP BY path, chunk
        ), tokens AS (
            SELECT chunk, {_tokens("chunk")} AS word FROM (SELECT DISTINCT chunk FROM by_chunk)
        ), by_word AS (
            SELECT word, path, sum(k) AS n FROM by_chunk JOIN tokens USING (chunk) GROUP BY word, path
        )
        SELECT word, sum(n), array_to_string(list_sort(list(path || ':' || n)), '\t')
        FROM by_word GROUP BY word ORDER BY word""",
        output,
    )


def _chunk_counts(source: str) -> str:
    return f"""SELECT chunk, count(*) AS k
        FROM (SELECT unnest(string_split(line, ' ')) AS chunk FROM {_table(source, "line")}) GROUP BY chunk"""


def _tokens(column: str) -> str:
    return f"unnest(regexp_extract_all(replace(nfc_normalize(lower({column})), '’', ''''), {_quoted(TOKEN)}))"


def _table(source: str, *names: str) -> str:
    columns = dict.fromkeys(names, "VARCHAR")
    return f"""read_csv({_quoted(source)}, columns = {columns}, delim = '\t', quote = '', escape = '',
        header = false, auto_detect = false)"""


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _save(query: str, output: str) -> None:
    duckdb.execute(
        f"COPY ({query}) TO {_quoted(output)} (FORMAT csv, DELIMITER '\t', HEADER false, QUOTE '', ESCAPE '')"
    )


if __name__ == "__main__":
    main(space_words, words, top_queries, phrases, index)
