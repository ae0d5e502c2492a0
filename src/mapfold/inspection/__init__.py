"""Look into a job: trace what its stages do, and check that it has one answer."""
