"""A job's steps, and the planner that chooses how each is run. Tasks only run its plan; `explain` prints it."""
