"""The rows for mrjob."""

ROWS = ()
