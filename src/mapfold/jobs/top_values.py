"""The most frequent values of a log or table."""

top = None
