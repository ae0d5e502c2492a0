"""Find the layout of a CSV or TSV file from its first lines."""

import re
from collections.abc import Iterator, Sequence

from ...errors import InputError
from ...kernels import bytes_in_lines, count_lines
from .headers import HeaderInDoubt, has_words_over_numbers, header_by_shape, header_naming, looks_like_units
from .sample import DELIMITERS, Reading, best_fit, read_csv, read_tsv
from .selection import Field, column_of, listing
from .settings import Settings
from .tabular import SAMPLE_SIZE, Layout

_SEP_LINE = rb'(?i)"?sep=([^\r\n"])"?[,;\t ]*(?:\r\n?|\n|$)'
_MAYBE_THOUSANDS = r"-?[1-9]\d{0,2}\.\d{3}"


def find_layout(sample: bytearray, path: str, settings: Settings, fields: Sequence[Field]) -> Layout:
    """`fields` are those that the job asks for."""
    names = [field for field in fields if isinstance(field, str)]
    start = skipped = bytes_in_lines(sample, settings.skip_rows or 0)
    if (settings.is_csv or settings.header) and (sep_line := re.compile(_SEP_LINE).match(sample, start)):
        start = sep_line.end()
        settings = settings._replace(delimiter=settings.delimiter or sep_line[1].decode())
    reading = _best_reading(sample, start, path, settings, names)
    rows, layout = reading.rows, Layout((), reading.delimiter, count_lines(sample[:start]), quotes=reading.quotes)
    if settings.header and not rows and len(sample) - skipped > SAMPLE_SIZE // 2:
        raise InputError(f"{path} has no header in its first {count_lines(sample):,} lines, which are all blank")
    if not settings.header or not rows:
        return layout._replace(remarks=tuple(_passed_over(sample[:skipped])))

    at = _find_header(reading, path, settings, names) if settings.finds_titles else 0
    header = rows[at]
    if not header.cells:
        raise InputError(
            f"{path}, line {reading.line_of(header)}: the header has a quote out of place. "
            "If that line is a title, pass --skip-rows"
        )
    is_missing = names and header_naming(reading, names) is None
    if is_missing and not settings.is_csv and re.search('[,;|"]', header.cells[0]):
        raise InputError(
            f"{path} lacks a column asked for; {listing(header.cells)}. "
            "If it is not tab-separated, pass --format csv, jsonl or access, or --delimiter"
        )
    remarks = list(_passed_over(sample[: header.start if at else skipped]))
    if settings.finds_titles and has_words_over_numbers(rows, at + 1):
        line = reading.line_of(rows[at + 1])
        if looks_like_units(rows, at + 1):
            raise InputError(
                f"{path}, line {line}, looks like units. If it is data, pass {_options_for(reading, at)}; "
                f"if not, pass --skip-rows {count_lines(sample[: rows[at + 1].end])} --no-header and number the fields"
            )
        remarks.append(f"counted line {line} as data, though it has words where the rows below have numbers")
    remarks += _doubtful_fields(reading, at, fields, path)
    return layout._replace(names=header.cells, top_lines=count_lines(sample[: header.end]), remarks=tuple(remarks))


def _best_reading(sample: bytearray, start: int, path: str, settings: Settings, names: Sequence[str]) -> Reading:
    def read(delimiter: str) -> Reading:
        if settings.quotes:
            return Reading(sample, start, delimiter, settings.quotes)
        return read_csv(sample, start, delimiter) if settings.is_csv else read_tsv(sample, start)

    possible = [each for each in DELIMITERS if each == "," or each.encode() in sample]
    readings = list(map(read, [settings.delimiter] if settings.delimiter else possible))
    readings = [each for each in readings if each.rows] or readings[:1]
    if names:
        readings = [each for each in readings if header_naming(each, names) is not None] or readings
    if settings.header and not settings.finds_titles:  # a delimiter that the header lacks is part of a value
        readings = [each for each in readings if each.rows and len(each.rows[0].cells) > 1] or readings[:1]
    return best_fit(readings, path)


def _find_header(reading: Reading, path: str, settings: Settings, names: Sequence[str]) -> int:
    if names and (at := header_naming(reading, names)) is not None:
        return at
    try:
        return header_by_shape(reading, bool(settings.delimiter) or reading.delimiter == ",")
    except HeaderInDoubt as doubt:
        if names:  # they are nowhere to be found, and any header will do for that message
            return 0
        line = reading.line_of(doubt.other)
        raise InputError(
            f"cannot tell whether {path} starts with a title or with its header. "
            f"Pass --header if the first row is the header, or --skip-rows {line - 1} if line {line} is"
        ) from None


def _doubtful_fields(reading: Reading, header_at: int, fields: Sequence[Field], path: str) -> Iterator[str]:
    """Remarks on those that may not mean what the user thinks. One that is not a column is an error."""
    names = reading.rows[header_at].cells
    for field in fields:
        column = column_of(field, names, path)
        if str(field) in names and names[column] != str(field):
            yield f"""field {field} is the column {names[column]!r}; for the name, write '"{field}"'"""
        # Spreadsheets save with semicolons where the decimal mark is a comma.
        rows = reading.rows[header_at + 1 :] if reading.delimiter == ";" else ()
        cells = (row.cells[column] for row in rows if column < len(row.cells))
        if cell := next((cell for cell in cells if re.fullmatch(_MAYBE_THOUSANDS, cell)), None):
            yield f"as a number, {cell} in field {field} has a decimal point; if it marks thousands, save without it"


def _options_for(reading: Reading, at: int) -> str:
    """Those that make this row the header."""
    return f"--skip-rows {reading.line_of(reading.rows[at]) - 1}" if at else "--header"


def _passed_over(top: bytearray) -> Iterator[str]:
    if lines := count_lines(top):
        first = top.strip()[:240].decode(errors="ignore").splitlines() or [""]
        yield f"passed over {f'lines 1 to {lines:,}, from' if lines > 1 else 'line 1,'} {first[0][:60]!r}"
