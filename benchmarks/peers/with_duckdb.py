"""The jobs in DuckDB."""

import duckdb

from benchmarks.peers import (
    FILES,
    LOG_COLUMNS,
    MARKS,
    NGRAM_BREAK,
    SALES_COLUMNS,
    TOKEN,
    TOP_NGRAMS,
    TOP_VALUES,
    main,
)
from benchmarks.peers.plain_sql import NUMBERS, QUERIES


def space_words(source: str, output: str) -> None:
    _save(f"{_chunk_counts(source)} ORDER BY k DESC, chunk", output)


def words(source: str, output: str) -> None:
    _save_words(_tokens("chunk"), _chunk_counts(source), output)


def few_words(source: str, output: str, quotes: str) -> None:
    _save_words(f"lower(trim(chunk, {_quoted(MARKS)}))", _chunk_counts(source), output)


def many_words(source: str, output: str, quotes: str) -> None:
    text = f"lower(regexp_replace(line, {_quoted(f'[{MARKS}]')}, '', 'g'))"
    _save(_ranked(f"unnest(string_split({text}, ' '))", _table(source, "line")), output)


def words_once(source: str, output: str, quotes: str) -> None:
    text = f"lower(regexp_replace(line, {_quoted(f'[{MARKS}]')}, '', 'g'))"
    _save(_ranked(f"unnest(list_distinct(string_split({text}, ' ')))", _table(source, "line")), output)


def matches(source: str, output: str, pattern: str) -> None:
    _save_words(f"lower(unnest(regexp_extract_all(chunk, {_quoted(pattern)})))", _chunk_counts(source), output)


def top_paths_where(source: str, output: str, agent: str) -> None:
    lines = f"{_table(source, 'line')} WHERE regexp_matches(line, {_quoted(agent)})"
    _save(_ranked("split_part(line, ' ', 7)", lines, TOP_VALUES), output)


def column_words(source: str, output: str) -> None:
    chunks = f"SELECT unnest(string_split(text, ' ')) AS chunk FROM {_quoted(source)}"
    _save_words(_tokens("chunk"), f"SELECT chunk, count(*) AS k FROM ({chunks}) GROUP BY chunk", output)


def words_in_files(source: str, output: str) -> None:
    _save_words(_tokens("chunk"), f"SELECT chunk, count(*) AS k FROM ({_file_chunks(source)}) GROUP BY chunk", output)


def ngrams(source: str, output: str, n: str) -> None:
    clauses = f"regexp_split_to_array(' ' || replace(lower(line), '’', '''') || ' ', {_quoted(NGRAM_BREAK)})"
    runs = f"""(SELECT string_split(trim(unnest({clauses})), ' ') AS run FROM {_table(source, "line")})
        WHERE len(run) >= {n}"""
    columns = ", ".join(f"unnest(run[{i + 1}:{i - int(n)}])" for i in range(int(n)))
    _save(_ranked(f"concat_ws(' ', {columns})", runs, TOP_NGRAMS), output)


def top_queries(source: str, output: str) -> None:
    _save(_ranked("query", _table(source, *LOG_COLUMNS), TOP_VALUES), output)


def top_products(source: str, output: str) -> None:
    sales = f"""read_csv({_quoted(source)}, columns = {dict.fromkeys(SALES_COLUMNS, "VARCHAR")},
        quote = '"', escape = '"', header = true, auto_detect = false)"""
    _save(_ranked("product", sales, TOP_VALUES), output)


def top_parquet_products(source: str, output: str) -> None:
    _save(_ranked("product", f"read_parquet({_quoted(source)})", TOP_VALUES), output)


def top_pages(source: str, output: str) -> None:
    _save(_ranked("page", f"read_ndjson({_quoted(source)}, columns = {{page: 'VARCHAR'}})", TOP_VALUES), output)


def top_paths(source: str, output: str) -> None:
    _save(_ranked("split_part(line, ' ', 7)", _table(source, "line"), TOP_VALUES), output)


def bytes_by_address(source: str, output: str) -> None:
    total = "sum(split_part(line, ' ', 10)::BIGINT)"
    rows = f"SELECT split_part(line, ' ', 1), {total} FROM {_table(source, 'line')}"
    _save(f"{rows} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {TOP_VALUES}", output)


def visitors_by_path(source: str, output: str) -> None:
    rows = f"SELECT split_part(line, ' ', 7), count(DISTINCT split_part(line, ' ', 1)) FROM {_table(source, 'line')}"
    _save(f"{rows} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {TOP_VALUES}", output)


def top_paths_by_hour(source: str, output: str) -> None:
    _save(
        f"""SELECT path, strftime(strptime(start, '%d/%b/%Y:%H'), '%Y-%m-%dT%H') AS hour, n FROM (
            SELECT split_part(line, ' ', 7) AS path, split_part(line, ' ', 4)[2:15] AS start, count(*) AS n
            FROM {_table(source, "line")} GROUP BY 1, 2
            QUALIFY row_number() OVER (PARTITION BY start ORDER BY n DESC, path) <= 3
        ) ORDER BY hour, n DESC, path""",
        output,
    )


def index(source: str, output: str) -> None:
    _save(
        f"""WITH chunks AS ({_file_chunks(source)}), by_chunk AS MATERIALIZED (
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


def _ranked(item: str, table: str, most: int | None = None) -> str:
    limit = f"LIMIT {most}" if most else ""
    return f"SELECT item, count(*) AS n FROM (SELECT {item} AS item FROM {table}) GROUP BY 1 ORDER BY 2 DESC, 1 {limit}"


def plain(source: str, output: str, job: str) -> None:
    format, names, query, _ = QUERIES[job]
    columns = {name: "BIGINT" if name in NUMBERS else "VARCHAR" for name in names}
    quotes = "quote = '\"', escape = '\"'"
    dialect = {"csv": f"header = true, {quotes}", "spaces": f"header = false, delim = ' ', {quotes}"}.get(
        format, "header = false, delim = '\t', quote = '', escape = ''"
    )
    reader = (
        "read_ndjson({}, columns = {})"
        if format == "json"
        else f"read_csv({{}}, columns = {{}}, {dialect}, auto_detect = false)"
    )
    _save(query.format(source=reader.format(_quoted(source), columns)), output)


def _save_words(word: str, chunk_counts: str, output: str) -> None:
    _save(
        f"""SELECT word, sum(k) AS n FROM (SELECT {word} AS word, k FROM ({chunk_counts}))
        GROUP BY word ORDER BY n DESC, word""",
        output,
    )


def _file_chunks(folder: str) -> str:
    return f"""SELECT filename AS path, unnest(string_split(replace(content, chr(10), ' '), ' ')) AS chunk
        FROM read_text({_quoted(f"{folder}/{FILES}")})"""


def join(source: str, output: str) -> None:
    customers = _table(f"{source}/customers.tsv", "customer", "name", "city", "since")
    orders = _table(f"{source}/orders.tsv", "number", "customer", "placed", "product", "cents")
    duckdb.execute("SET preserve_insertion_order = false")
    _save(f"SELECT customer, name, city, number, cents FROM {orders} o JOIN {customers} c USING (customer)", output)


def secondary_sort(source: str, output: str) -> None:
    clicks = _table(source, "visitor", "moment", "page")
    duckdb.execute("SET preserve_insertion_order = false")
    _save(f"SELECT visitor, string_agg(page, ' ' ORDER BY moment) FROM {clicks} GROUP BY visitor", output)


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
    main(globals())
