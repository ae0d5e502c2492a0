"""Send a job to other processes: its code, its classes, and the state of the user's modules."""
