"""What moves between tasks: sorted runs, and stored pairs."""
