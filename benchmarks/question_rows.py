"""The rows for sums, distinct values and groups."""

from benchmarks.built_in_rows import built_in_row
from benchmarks.inputs import ACCESS_LOG
from benchmarks.programs import query_engines
from benchmarks.row import Row
from benchmarks.targets import faster


def _log_row(name: str, query: str, field: str, **options: str | int) -> Row:
    flags = [word for key, value in options.items() for word in ("-n" if key == "n" else f"--{key}", str(value))]
    arguments = ("top", "--format", "access", "--field", field, *flags)
    job = arguments, f"top(input=mf.Records('access', fields={field!r}), **{options})"
    return built_in_row(
        name, f"`{' '.join(arguments)}`", job, ACCESS_LOG, query_engines(query, ACCESS_LOG), faster(1.5)
    )


ROWS = (
    _log_row("top-sum", "bytes_by_address", "ip", sum="size"),
    _log_row("top-distinct", "visitors_by_path", "path", distinct="ip"),
    _log_row("top-by", "top_paths_by_hour", "path", by="hour", n=3),
)
