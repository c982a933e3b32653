"""The public types. docs/commands.md says what each flag and field means."""

import datetime
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import Error as Error
from ._errors import FileError as FileError
from ._errors import LimitError as LimitError
from ._errors import PlantError as PlantError
from ._errors import RecordError as RecordError
from ._errors import SpecificationError as SpecificationError
from ._errors import UsageError as UsageError

__version__: str

class _HasColumns(Protocol):
    @property
    def columns(self) -> Any: ...

_Array: TypeAlias = NDArray[np.float64]
_Path: TypeAlias = str | os.PathLike[str]
_Table: TypeAlias = _HasColumns | Mapping[str, Any] | ArrayLike | Signals
_Records: TypeAlias = _Path | _Table | Sequence[_Path | _Table]
_Time: TypeAlias = float | str | datetime.timedelta
_Names: TypeAlias = str | Sequence[str]
_Values: TypeAlias = Mapping[str, _Time]
_Limits: TypeAlias = Mapping[str, tuple[float, float]]
_Progress: TypeAlias = bool | Callable[[str, float], object]
_Criterion: TypeAlias = Literal["decision", "relaxed", "d-optimal"]
_Verdict: TypeAlias = Literal["holds", "violated", "undecided", "misfit"]
_Entry = TypeVar("_Entry", covariant=True)

class _Fields(dict[str, Any]):
    def __getattr__(self, name: str) -> Any: ...

class _Entries(Protocol[_Entry]):
    def __getitem__(self, key: int | str) -> _Entry: ...
    def __iter__(self) -> Iterator[_Entry]: ...
    def __len__(self) -> int: ...

class _Quantiles(_Fields):
    q05: float | None
    q50: float | None
    q95: float | None

class _Property(_Fields):
    name: str
    verdict: _Verdict
    reason: str | None
    confidence: float | None
    risk: float | None
    error: float | None
    bound: bool
    margin: Any  # Quantiles; from `check`, a number; or None.
    input_scale: float | None
    promises: _Entries[_Fields]
    notes: list[str]
    witness: _Fields | None
    H: _Array
    b: _Array
    vertices: _Array

class _Properties(dict[str, _Property]):
    def __getitem__(self, key: int | str) -> _Property: ...

class _Check(_Fields):
    name: str
    status: Literal["ok", "warning", "misfit"]
    detail: str

class _Loop(_Fields):
    stable: float | None
    gain_margin: _Quantiles | None
    phase_margin: _Quantiles | None

class _StateSpace(_Fields):
    A: _Array
    B: _Array
    C: _Array
    D: _Array
    period: float | None
    input_rest: _Array
    output_rest: _Array

class Answer:
    exit_code: int
    properties: _Properties
    records: _Entries[_Fields]
    checks: _Entries[_Check]
    learned: _Fields
    loop: _Loop
    tuned: dict[str, float]
    specification: str
    def __getattr__(self, name: str) -> Any: ...
    def __bool__(self) -> bool: ...
    def to_dict(self) -> dict[str, Any]: ...
    def to_html(self) -> str: ...

class Plant(Answer):
    state_space: _StateSpace
    def save(self, path: _Path) -> None: ...
    def to_control(self) -> Any: ...

class Signals(Answer):
    rows: int
    period: float | None
    inputs: _Array
    outputs: _Array
    def to_frame(self) -> Any: ...

def inspect(
    *records: _Records,
    from_: _Time = ..., to: _Time = ...,
    threads: int = ..., progress: _Progress = ...,
) -> Answer: ...
def identify(
    spec: _Path, *records: _Records,
    validate: _Records = ..., save: _Path = ..., report: _Path = ...,
    from_: _Time = ..., to: _Time = ...,
    property: _Names = ..., set: _Values = ..., seed: int = ..., threads: int = ...,
    progress: _Progress = ...,
) -> Plant: ...
def verify(
    spec: _Path, *records: _Records | Plant,
    identified: _Path | Plant = ...,
    confidence: float = ..., error: float = ...,
    witness: _Path | bool = ..., report: _Path = ...,
    from_: _Time = ..., to: _Time = ...,
    property: _Names = ..., set: _Values = ..., seed: int = ..., threads: int = ...,
    progress: _Progress = ...,
) -> Answer: ...
def tune(
    spec: _Path, *records: _Records | Plant,
    identified: _Path | Plant = ...,
    confidence: float = ..., error: float = ...,
    witness: _Path | bool = ..., report: _Path = ...,
    from_: _Time = ..., to: _Time = ...,
    property: _Names = ..., set: _Values = ..., seed: int = ..., threads: int = ...,
    progress: _Progress = ...,
) -> Answer: ...
def compile(
    spec: _Path, *,
    vertices: bool = ..., raw: bool = ..., max_facets: int = ..., tolerance: float = ...,
    plot: _Path = ..., output: _Path = ..., format: Literal["text", "json", "ine", "ext"] = ...,
    property: _Names = ..., set: _Values = ..., seed: int = ..., threads: int = ...,
    progress: _Progress = ...,
) -> Answer: ...
def check(
    spec: _Path, theta: ArrayLike = ..., *,
    witness: _Path = ...,
    property: _Names = ..., set: _Values = ..., seed: int = ..., threads: int = ...,
    progress: _Progress = ...,
) -> Answer: ...
def simulate(
    spec: _Path, inputs: _Path | _Table, theta: ArrayLike = ..., *,
    initial_state: ArrayLike = ..., no_noise: bool = ..., output: _Path = ...,
    from_: _Time = ..., to: _Time = ...,
    property: _Names = ..., set: _Values = ..., seed: int = ..., threads: int = ...,
    progress: _Progress = ...,
) -> Signals: ...
def design(
    spec: _Path, *records: _Records | Plant,
    identified: _Path | Plant = ...,
    length: _Time = ..., hold: _Time = ..., criterion: _Criterion = ...,
    signal: Literal["free", "multisine"] = ..., fundamental: _Time = ..., harmonics: int = ...,
    limit: _Limits = ..., may_exceed: bool = ...,
    evaluate: _Path | _Table = ..., output: _Path = ..., plot: _Path = ...,
    confidence: float = ..., error: float = ...,
    from_: _Time = ..., to: _Time = ...,
    property: _Names = ..., set: _Values = ..., seed: int = ..., threads: int = ...,
    progress: _Progress = ...,
) -> Signals: ...
def run(
    spec: _Path, *records: _Records, plant: str | Callable[..., _Table],
    dir: _Path = ..., max_experiments: int = ..., timeout: _Time = ..., grace: _Time = ...,
    length: _Time = ..., hold: _Time = ..., criterion: _Criterion = ...,
    signal: Literal["free", "multisine"] = ..., fundamental: _Time = ..., harmonics: int = ...,
    limit: _Limits = ..., may_exceed: bool = ...,
    confidence: float = ..., error: float = ...,
    witness: _Path | bool = ..., report: _Path = ...,
    from_: _Time = ..., to: _Time = ...,
    property: _Names = ..., set: _Values = ..., seed: int = ..., threads: int = ...,
    progress: _Progress = ...,
) -> Answer: ...
