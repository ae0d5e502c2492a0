"""Tables and logs as input."""
