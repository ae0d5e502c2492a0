"""Hadoop's own file formats."""
