"""Cutting text into tokens."""
