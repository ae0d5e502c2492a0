"""The process that runs a job: it lists the input, has the job planned, and hands each stage's tasks to an engine."""
