"""Pairs to and from the lines of a Streaming command."""
