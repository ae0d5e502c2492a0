"""The jobs of jobs/plain.py in SQL. `{source}` stands for a table with the columns that the job's input has."""

from benchmarks.peers import LOG_COLUMNS, SALES_COLUMNS

LINE, CLICK_COLUMNS = ("line",), ("visitor", "time", "page")
REQUEST_COLUMNS = ("host", "identity", "name", "time", "zone", "request", "status", "size", "referer", "agent")
NUMBERS = {"rank", "quantity", "size", "duration_ms"}

# For each job: the format, the columns, the query for DuckDB, and that for ClickHouse if it differs.
QUERIES = {
    "words": (
        "lines",
        LINE,
        """SELECT trim(lower(chunk), '.,;:!?') AS word, sum(n) FROM (
            SELECT chunk, count(*) AS n FROM (SELECT unnest(string_split(line, ' ')) AS chunk FROM {source})
            GROUP BY chunk
        ) WHERE length(word) > 2 GROUP BY word ORDER BY word""",
        """SELECT trimBoth(lowerUTF8(chunk), '.,;:!?') AS word, sum(n) FROM (
            SELECT arrayJoin(splitByChar(' ', line)) AS chunk, count() AS n FROM {source} GROUP BY chunk
        ) WHERE lengthUTF8(word) > 2 GROUP BY word ORDER BY word""",
    ),
    "characters": (
        "tsv",
        LOG_COLUMNS,
        """SELECT han, count(*) FROM (SELECT unnest(string_split(query, '')) AS han FROM {source})
        WHERE han BETWEEN '\u4e00' AND '\u9fff' GROUP BY han ORDER BY han""",
        """SELECT arrayJoin(ngrams(query, 1)) AS han, count() FROM {source}
        GROUP BY han HAVING han BETWEEN '\u4e00' AND '\u9fff' ORDER BY han""",
    ),
    "totals": (
        "lines",
        LINE,
        """SELECT unnest(['characters', 'words']), unnest([sum(length(line)), sum(len(string_split(line, ' ')))])
        FROM {source}""",
        """SELECT untuple(arrayJoin([
            ('characters', sum(lengthUTF8(line))), ('words', sum(countSubstrings(line, ' ') + notEmpty(line)))
        ])) FROM {source}""",
    ),
    "pairs": (
        "lines",
        LINE,
        """SELECT first || ' ' || second AS pair, count(*) FROM (
            SELECT unnest(words[:-2]) AS first, unnest(words[2:]) AS second
            FROM (SELECT string_split(line, ' ') AS words FROM {source})
        ) WHERE ascii(first) BETWEEN 65 AND 90 GROUP BY first, second ORDER BY pair""",
        """SELECT concat(first, ' ', second) AS pair, count()
        FROM (SELECT splitByChar(' ', line) AS words FROM {source})
        ARRAY JOIN arrayPopBack(words) AS first, arrayPopFront(words) AS second
        WHERE ascii(first) BETWEEN 65 AND 90 GROUP BY pair ORDER BY pair""",
    ),
    "sums": ("tsv", LOG_COLUMNS, "SELECT query, sum(rank) FROM {source} GROUP BY query ORDER BY query", None),
    "means": (
        "tsv",
        LOG_COLUMNS,
        """SELECT substring(time, 9, 2) AS hour, floor(sum(rank) * 1000 / count(*))::BIGINT FROM {source}
        WHERE "order" = '1' GROUP BY hour ORDER BY hour""",
        None,
    ),
    "regex": (
        "spaces",
        REQUEST_COLUMNS,
        """SELECT split_part(request, ' ', 2) AS path, sum(size) FROM {source} WHERE status = '200'
        GROUP BY path ORDER BY path""",
        """SELECT cells[7] AS path, sum(toInt64(cells[10]))
        FROM (SELECT splitByChar(' ', line, 10) AS cells FROM {source})
        WHERE cells[9] = '200' GROUP BY path ORDER BY path""",
    ),
    "fields": (
        "json",
        ("type", "page", "duration_ms"),
        "SELECT page, max(duration_ms) FROM {source} WHERE type = 'page_view' GROUP BY page ORDER BY page",
        None,
    ),
    "rows": (
        "csv",
        SALES_COLUMNS,
        "SELECT city, sum(quantity) FROM {source} WHERE status = 'delivered' GROUP BY city ORDER BY city",
        None,
    ),
    "sets": (
        "tsv",
        CLICK_COLUMNS,
        "SELECT visitor, count(DISTINCT substring(time, 1, 10)) FROM {source} GROUP BY visitor ORDER BY visitor",
        None,
    ),
}
