"""Counting the fields of a table straight from bytes."""
