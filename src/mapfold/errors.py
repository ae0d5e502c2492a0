"""Everything that mapfold raises on purpose."""


class Error(Exception):
    """The base of mapfold's errors. The message is written for the person who ran the job."""


class UsageError(Error, ValueError):
    """A job, an engine or a command was given settings that make no sense."""


class CannotCompile(UsageError):
    """The job was told to compile its mappers, and one is not in the subset."""


class InputError(Error):
    """The input is missing or cannot be read as asked. `missing` is the path that does not exist, if that is why."""

    def __init__(self, message: str, missing: str | None = None) -> None:
        super().__init__(message)
        self.missing = missing


class OutputError(Error):
    """The output is refused, or it or a temporary file cannot be written."""


class JobError(Error):
    """A task failed: the job's own code raised, or its worker kept dying."""


class PairError(Error):
    """A mapper or reducer gave something that cannot be a key, a value or a pair."""


class RoutingError(Error):
    """The partitioner or `group_by` failed on a key. That is the job's fault, so the record is never skipped."""

    def __init__(self, role: str, part: object, key: object) -> None:
        super().__init__(role)
        self.role, self.part, self.key = role, part, key


class BadRecord(Error):
    """One record is unusable. It stops the job, unless bad records are skipped.

    A mapper raises it. An InputFormat yields it in place of a pair, so that it can go on reading.
    """

    def __init__(self, reason: str, key: object = None) -> None:
        super().__init__(reason)
        self.key = key
