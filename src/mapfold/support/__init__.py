"""Small tools that know nothing of jobs."""
