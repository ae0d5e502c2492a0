"""Buffers, and what a byte or a character is."""
