"""The rows for Spark."""

ROWS = ()
