"""The stock input and output formats."""
