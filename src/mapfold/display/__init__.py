"""Output for people: tables, progress and a report, for a terminal, a notebook or a browser."""
