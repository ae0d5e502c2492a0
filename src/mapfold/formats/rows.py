"""Output formats that have columns."""

from .output import StockOutput

FORMATS: dict[str, type[StockOutput]] = {}
