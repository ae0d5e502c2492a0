"""Pairs as text, tables and frames."""
