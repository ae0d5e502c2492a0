"""Engines only schedule tasks. None imports another."""
