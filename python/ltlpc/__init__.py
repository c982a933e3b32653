"""Decides whether a plant meets a temporal requirement, from noisy records.

Each function runs the command of its name in this process. A keyword argument is that command's
flag, as `ltlpc COMMAND --help` lists them, with _ for -.
"""

from ._answers import Answer, Plant, Signals
from ._commands import check, compile, design, identify, inspect, run, simulate, tune, verify
from ._errors import (
    Error,
    FileError,
    LimitError,
    PlantError,
    RecordError,
    SpecificationError,
    UsageError,
)
from ._native import __version__

__all__ = [
    "Answer",
    "Error",
    "FileError",
    "LimitError",
    "Plant",
    "PlantError",
    "RecordError",
    "Signals",
    "SpecificationError",
    "UsageError",
    "__version__",
    "check",
    "compile",
    "design",
    "identify",
    "inspect",
    "run",
    "simulate",
    "tune",
    "verify",
]
