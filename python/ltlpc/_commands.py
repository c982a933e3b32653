"""Arguments to a command line, with what is in memory under names that stand for files."""

import datetime
import numbers
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from . import _native
from ._answers import Answer, Entries, Fields, Plant, Signals
from ._console import Console
from ._errors import UsageError
from ._tables import Array, Frame, frame_of

Kind = TypeVar("Kind", bound=Answer)


def _frame(table: Any) -> Frame:
    return table._frame() if isinstance(table, Signals) else frame_of(table)


def _path(path: str | os.PathLike[str]) -> str:
    """One that cannot be taken for a flag."""
    name = os.fsdecode(path)
    return os.path.join(os.curdir, name) if name.startswith("-") else name


def _each(records: Any) -> list[Any]:
    """A list holds records, unless it is itself a table of numbers."""
    if not isinstance(records, list | tuple):
        return [records]
    first = records[0] if records else None
    if isinstance(first, list | tuple) and first:
        first = first[0]
    if isinstance(first, numbers.Number):
        return [records]
    return [record for entry in records for record in _each(entry)]


def _word(value: Any) -> str:
    if isinstance(value, np.timedelta64):
        return f"{value / np.timedelta64(1, 's')} s"
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds()} s"
    if isinstance(value, np.floating):
        return repr(float(value))
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _is_sequence(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _values(value: Any) -> list[str]:
    """The flag is repeated for each."""
    if isinstance(value, Mapping):
        return [
            f"{name}=" + ":".join(map(_word, own if _is_sequence(own) else [own]))
            for name, own in value.items()
        ]
    entries = list(value) if _is_sequence(value) else [value]
    if entries and all(isinstance(entry, numbers.Real) for entry in entries):
        return [",".join(map(_word, entries))]
    return [_word(entry) for entry in entries]


class _Line:
    def __init__(self, command: str) -> None:
        self.words = [command]
        self.texts: dict[str, str] = {}
        self.frames: dict[str, Frame] = {}

    def spec(self, spec: Any) -> str:
        if not isinstance(spec, str | os.PathLike):
            raise UsageError(
                "ltlpc: error: the first argument is the specification, as text or a path, not "
                f"this {type(spec).__name__}"
            )
        if isinstance(spec, os.PathLike) or ("\n" not in spec and spec.endswith(".ltl")):
            return _path(spec)
        self.texts["<spec>"] = spec
        return "<spec>"

    def source(self, source: Any) -> str:
        if isinstance(source, str | os.PathLike):
            return _path(source)
        if isinstance(source, Plant):
            name = f"<plant {len(self.texts)}>" if "<plant>" in self.texts else "<plant>"
            self.texts[name] = source._form("plant") or ""
        else:
            name = f"<table {len(self.frames) + 1}>"
            self.frames[name] = _frame(source)
        return name

    def flag(self, keyword: str, value: Any) -> None:
        flag = "--" + keyword.rstrip("_").replace("_", "-")
        if isinstance(value, bool | np.bool_):
            self.words += [flag] * int(value)
        elif value is not None:
            if keyword in ("validate", "evaluate", "identified"):
                value = [self.source(entry) for entry in _each(value)]
            for word in _values(value):
                self.words += [f"{flag}={word}"] if word else [flag, ""]


def _execute(
    kind: type[Kind],
    command: str,
    spec: Any,
    records: Iterable[Any],
    flags: dict[str, Any],
    plant: Callable[[Array, int], Frame] | None = None,
) -> Kind:
    console = Console(flags.pop("progress", None))
    line = _Line(command)
    if command != "inspect":
        line.words.append(line.spec(spec))
    for record in (record for given in records for record in _each(given)):
        if isinstance(record, Plant):
            line.flag("identified", record)
        else:
            line.words.append(line.source(record))
    # Standard output is dropped, and the answer has the witness.
    if flags.get("witness") is True:
        flags["witness"] = "-"
    if command != "compile":
        flags["format"] = "json"
    for keyword, value in flags.items():
        line.flag(keyword, value)
    call = _native.Call([os.fsencode(word) for word in line.words], line.texts, line.frames)
    call.execute(console, plant)
    return kind(call, call.fields(Fields, Entries))


def inspect(*records: Any, **flags: Any) -> Answer:
    """What is in each record, and a first `specification` for them."""
    return _execute(Answer, "inspect", None, records, flags)


def identify(spec: Any, *records: Any, **flags: Any) -> Plant:
    """The plant that the records tell of, and the checks. The specification needs no property."""
    return _execute(Plant, "identify", spec, records, flags)


def verify(spec: Any, *records: Any, **flags: Any) -> Answer:
    """Whether each property holds, and how surely, from records or an identified plant."""
    return _execute(Answer, "verify", spec, records, flags)


def tune(spec: Any, *records: Any, **flags: Any) -> Answer:
    """The `tuned` values that make it likeliest that all properties hold, and their verdicts."""
    return _execute(Answer, "tune", spec, records, flags)


def compile(spec: Any, **flags: Any) -> Answer:
    """The parameters that satisfy each property: those with H @ theta <= b."""
    return _execute(Answer, "compile", spec, (), flags)


def check(spec: Any, theta: Any = None, **flags: Any) -> Answer:
    """The verdicts for one known model."""
    return _execute(Answer, "check", spec, (), {"theta": theta, **flags})


def simulate(spec: Any, inputs: Any, theta: Any = None, **flags: Any) -> Signals:
    """The record that a known model gives for these inputs."""
    return _execute(Signals, "simulate", spec, [inputs], {"theta": theta, **flags})


def design(spec: Any, *records: Any, **flags: Any) -> Signals:
    """The next experiment of this `length`, or the score of the input to `evaluate`."""
    return _execute(Signals, "design", spec, records, flags)


def run(spec: Any, *records: Any, plant: Any, **flags: Any) -> Answer:
    """Designs, measures and infers until every property is decided.

    `plant` is a shell command, or a function from an array of inputs, a row for each sample, to
    the outputs or the whole record. It gets the experiment's number if it takes `experiment`.
    """
    if not callable(plant):
        return _execute(Answer, "run", spec, records, {"plant": plant, **flags})
    try:
        numbered = "experiment" in signature(plant).parameters
    except ValueError:
        numbered = False

    def measure(inputs: Array, experiment: int) -> Frame:
        return _frame(plant(inputs, experiment=experiment) if numbered else plant(inputs))

    if flags.get("dir") is not None:
        return _execute(Answer, "run", spec, records, {"plant": "<function>", **flags}, measure)
    folder = tempfile.mkdtemp(prefix="ltlpc-run-")
    try:
        return run(spec, *records, plant=plant, **{**flags, "dir": folder})
    finally:
        if any(name.startswith(("record", "failed")) for name in os.listdir(folder)):
            Console().write(f"What was measured is kept in {folder}; give it as `dir` to resume.\n")
        else:
            shutil.rmtree(folder)
