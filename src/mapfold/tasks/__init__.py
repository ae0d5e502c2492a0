"""The tasks, written once for all engines. Each runs its part of the plan, and declares what it reads and writes."""
