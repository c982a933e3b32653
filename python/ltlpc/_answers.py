"""A command's JSON as objects, and its other forms on request."""

import html
import os
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _native
from ._console import Console
from ._errors import UsageError
from ._tables import Column, Frame


class Fields(dict[str, Any]):
    """A JSON object, whose fields are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no field `{name}`, only {', '.join(self)}")
        return self[name]

    def __dir__(self) -> Iterable[str]:
        return self.keys()


class Entries(list[Any]):
    """A JSON list. A name in place of a position gives the first entry with that `name`."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        for entry in self:
            if isinstance(entry, dict) and entry.get("name") == key:
                return entry
        raise KeyError(key)


class Properties(dict[str, Fields]):
    """By name, in the order declared. A position serves too."""

    def __missing__(self, key: object) -> Fields:
        if not isinstance(key, int):
            raise KeyError(key)
        return list(self.values())[key]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        cells = value.astype(object)
        cells[~np.isfinite(value)] = None
        return cells.tolist()
    if isinstance(value, dict):
        return {key: _plain(field) for key, field in value.items()}
    return [_plain(entry) for entry in value] if isinstance(value, list) else value


class Answer:
    """What a command found. Its attributes are the JSON's fields, with matrices as NumPy arrays.

    It is true where the command exits with 0, and prints as the command's text.
    """

    def __init__(self, call: _native.Call, fields: Fields) -> None:
        self._call = call
        self._fields = fields
        self._forms: dict[str, str | None] = {}
        self._turn = threading.Lock()
        self.exit_code = call.exit_code
        if "properties" in fields:
            self.properties = Properties((entry.name, entry) for entry in fields.properties)

    def _form(self, name: str) -> str | None:
        with self._turn:
            if name not in self._forms:
                self._forms[name] = self._call.render(name, Console())
            return self._forms[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._fields, name)

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *self._fields}

    def __bool__(self) -> bool:
        return self.exit_code == 0

    def __str__(self) -> str:
        return (self._form("text") or "").rstrip("\n")

    def __repr__(self) -> str:
        lines = str(self).split("\n", 200)
        return "\n".join(lines[:200] + ["... (print it for the rest)"] * (len(lines) > 200))

    def __getstate__(self) -> dict[str, Any]:
        for name in ("text", "report", "plant"):
            self._form(name)
        return {key: own for key, own in vars(self).items() if key not in ("_call", "_turn")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _turn=threading.Lock())

    def _repr_html_(self) -> str | None:
        report = self._form("report")
        # In a frame, so that the report's styles and the notebook's leave each other alone.
        return report and (
            f'<iframe sandbox title="ltlpc report" srcdoc="{html.escape(report)}" '
            'style="width: 100%; height: 640px; border: 0; resize: vertical"></iframe>'
        )

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --format json."""
        return {key: _plain(field) for key, field in self._fields.items()}

    def to_html(self) -> str:
        """The page that --report writes."""
        report = self._form("report")
        if report is None:
            raise UsageError("ltlpc: error: only identify, verify, tune and run have a report")
        return report


class Plant(Answer):
    """What `identify` found. `verify`, `design` and `tune` take it in place of records."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes what --save does, whole or not at all, and never over a record."""
        _native.save_plant(os.fsencode(path), self._form("plant") or "")

    def to_control(self) -> Any:
        """The mean plant as a discrete python-control StateSpace, about its rest values."""
        import control

        model = self.state_space
        return control.ss(
            *(model[name] for name in "ABCD"),
            model.period or True,
            inputs=[entry.name for entry in self.learned.inputs],
            outputs=[entry.name for entry in self.learned.outputs],
        )


class Signals(Answer):
    """What `simulate` or `design` made. It serves as a record or an input as it is."""

    def _frame(self) -> Frame:
        if "inputs" not in self._fields:
            raise UsageError("ltlpc: error: with `output` or `evaluate` no signals are returned")
        columns: list[Column] = []
        for kind, names in self.names.items():
            columns += [(name, self._fields[kind][:, i]) for i, name in enumerate(names)]
        return Frame(columns, self.period and self.period * np.arange(self.rows, dtype=float))

    def to_frame(self) -> Any:
        """A DataFrame with a column for each signal, and a time index if the period is known."""
        import pandas

        columns, seconds = self._frame()
        index = None if seconds is None else pandas.to_timedelta(seconds, unit="s").rename("time")
        return pandas.DataFrame(dict(columns), index=index)
