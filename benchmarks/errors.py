"""The one error that the benchmark reports without a traceback."""


class BenchmarkError(Exception):
    """A row has no trustworthy result: an input is unfit, a program failed, or outputs disagree."""
