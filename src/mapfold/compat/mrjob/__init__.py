"""mrjob scripts as ordinary Jobs. `api` is what a script imports as `mrjob`; the other modules run it."""
