"""The rows for Hadoop Streaming."""

ROWS = ()
