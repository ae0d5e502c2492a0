"""The rows that race ordinary Python against the same work in SQL."""

from benchmarks import inputs
from benchmarks.inputs import Input
from benchmarks.programs import query_engines, reading, run_job, script
from benchmarks.row import Row
from benchmarks.targets import faster


def _row(job: str, title: str, source: Input) -> Row:
    rivals = query_engines("plain", source, job, tools=("chdb", "DuckDB"))
    api = script(job, source, f"from benchmarks.jobs.plain import {job}")
    cli = run_job("plain", job, source)
    return Row(f"plain-{job}", title, cli, rivals, (faster(1.5),), api=api, limit=reading(source), small_scale=0.002)


ROWS = (
    _row("words", "Python: clean and count the words of the English books", inputs.ENGLISH),
    _row("characters", "Python: count the Han characters of the search log", inputs.SEARCH_LOG),
    _row("totals", "Python: the characters and words of the English books", inputs.ENGLISH),
    _row("pairs", "Python: count each word with a capital and the next, 10 k distinct words", inputs.ENGLISH_10K),
    _row("sums", "Python: add up a field of the search log, by its 1 M queries", inputs.SEARCH_LOG),
    _row("means", "Python: filter the search log, and take a mean for each hour", inputs.SEARCH_LOG),
    _row("regex", "Python: bytes for each path of the access log, by a regular expression", inputs.ACCESS_LOG),
    _row("fields", "Python: `json.loads` each event, and keep each page's longest", inputs.EVENTS),
    _row("rows", "Python: add up a column of the CSV, for each city", inputs.SALES),
    _row("sets", "Python: the distinct days of each visitor", inputs.CLICKS),
)
