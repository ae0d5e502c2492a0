"""Counts of given phrases."""

phrases = None
