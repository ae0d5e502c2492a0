"""Output for people: a terminal table, a progress line and an HTML report. Imports nothing else of mapfold."""
