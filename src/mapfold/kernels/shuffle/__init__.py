"""Group, fold, sort and merge."""
