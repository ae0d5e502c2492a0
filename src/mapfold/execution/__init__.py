"""Carry out a plan: divide each stage into tasks, have an engine run them, and gather what they made."""
