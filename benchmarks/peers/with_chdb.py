"""The jobs in ClickHouse, embedded as chdb."""

import os

import chdb

from benchmarks.peers import FILES, TOKEN, main, write_pairs


def space_words(source: str, output: str) -> None:
    _save(f"{_chunk_counts(source)} ORDER BY k DESC, chunk", output)


def words(source: str, output: str) -> None:
    _save(
        f"""SELECT {_tokens("chunk")} AS word, sum(k) AS n FROM ({_chunk_counts(source)})
        GROUP BY word ORDER BY n DESC, word""",
        output,
    )


def top_queries(source: str, output: str) -> None:
    # Splitting lines is faster than the TSV reader.
    _save(
        f"""SELECT splitByChar('\t', line, 3)[3] AS query, count() AS n FROM {_lines(source)}
        GROUP BY query ORDER BY n DESC, query LIMIT 10""",
        output,
    )


def phrases(source: str, output: str, *wanted: str) -> None:
    sums = ", ".join(f"sum(countSubstrings(line, {_quoted(phrase)}))" for phrase in wanted)
    counts = str(chdb.query(f"SELECT {sums} FROM {_lines(source)}", "TSV")).split()
    write_pairs(zip(wanted, counts, strict=True), output)


def index(source: str, output: str) -> None:
    _save(
        f"""WITH chunks AS (
            SELECT substring(_path, length({_quoted(os.getcwd())}) + 2) AS path,
                arrayJoin(splitByWhitespace(text)) AS chunk
            FROM file({_quoted(f"{source}/{FILES}")}, RawBLOB, 'text String')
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
    main(space_words, words, top_queries, phrases, index)
