"""Plain text as input."""
