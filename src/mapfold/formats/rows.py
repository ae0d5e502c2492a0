"""Output formats that have columns."""

from .csv import Csv
from .html import Html
from .json_lines import JsonLines
from .output import StockOutput
from .parquet import Parquet

FORMATS: dict[str, type[StockOutput]] = {".csv": Csv, ".jsonl": JsonLines, ".parquet": Parquet, ".html": Html}
