"""The built-in mappers' operators."""
