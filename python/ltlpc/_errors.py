"""What the commands raise. The native module makes these by name."""


class Error(Exception):
    """Whatever makes the command exit with 2. The message is the one that it prints."""


class SpecificationError(Error, ValueError):
    """A fault in the specification, at a line and a column counted from 1."""

    line: int
    column: int


class RecordError(Error, ValueError):
    """A record or a saved plant cannot be read, or cannot serve."""


class UsageError(Error, ValueError):
    """An argument is wrong or missing."""


class LimitError(Error):
    """The job is larger than a stated limit."""


class PlantError(Error):
    """An experiment gave no record that can be used."""


class FileError(Error, OSError):
    """A file cannot be read or written. `errno` says why."""
