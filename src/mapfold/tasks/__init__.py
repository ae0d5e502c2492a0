"""The map, reduce and write tasks, written once for all engines, and the commit of their output."""
