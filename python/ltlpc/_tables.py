"""DataFrames, dicts and arrays as columns for the record reader, which does all else."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._errors import UsageError

Array = NDArray[np.float64]
Column = tuple[str, Array | list[str]]


class Frame(NamedTuple):
    columns: list[Column]
    seconds: Array | None = None


def _is_pandas(value: object, kind: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def _seconds(times: NDArray[Any]) -> Array:
    """From the first time, since a double cannot hold the nanoseconds of a date."""
    if times.size == 0:
        return np.empty(0)
    return np.asarray((times - times[np.isnat(times).argmin()]) / np.timedelta64(1, "s"))


def _column(name: str, given: Any) -> Column:
    dtype: Any = getattr(given, "dtype", None)
    if hasattr(given, "to_numpy") and hasattr(dtype, "na_value") and dtype.kind in "biuf":
        given = given.to_numpy(dtype=float, na_value=np.nan)
    in_utc = getattr(dtype, "tz", None) is not None
    values = given.values if in_utc else np.asanyarray(given)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise UsageError(f"ltlpc: error: column `{name}` has shape {values.shape}, not one axis")
    kind = values.dtype.kind
    if kind in "biuf":
        numbers = values.astype(float, copy=False)
        return name, numbers.filled(np.nan) if hasattr(numbers, "filled") else numbers
    if kind == "m":
        return f"{name} (s)", _seconds(values)
    if kind == "M":
        dates = np.datetime_as_string(values, timezone="UTC" if in_utc else "naive")
        return name, np.where(np.isnat(values), "", dates).tolist()
    if hasattr(given, "isna"):
        values = np.where(given.isna(), "", values.astype(object))
    return name, ["" if cell is None else str(cell) for cell in values.tolist()]


def _may_change_clock(index: Any, seconds: Array) -> bool:
    """Whether local dates may pass a change of summer time, which the reader finds in text."""
    if index.dtype.kind != "M" or index.tz is not None or len(seconds) < 2:
        return False
    steps = np.diff(seconds)
    return not 0 <= steps.min() <= steps.max() < 3600


def _from_pandas(table: Any) -> Frame:
    index = table.index.to_timestamp() if _is_pandas(table.index, "PeriodIndex") else table.index
    unnamed = list(table.columns) == list(range(table.shape[1]))
    columns = [
        _column("" if unnamed else str(label), series) for label, series in table.items()
    ]
    if index.dtype.kind in "mM":
        seconds = _seconds(index.values)
        if not _may_change_clock(index, seconds):
            return Frame(columns, seconds)
    if index.dtype.kind == "f" and index.name is None:
        return Frame(columns, index.to_numpy(dtype=float))
    # Any other index is a column, unless it only numbers the rows.
    for level in reversed(range(index.nlevels)):
        values = index.get_level_values(level)
        if values.name is not None or values.dtype.kind not in "iu":
            columns.insert(0, _column(str(values.name or "time"), values))
    return Frame(columns)


def frame_of(table: Any) -> Frame:
    """Numbers are not copied where they are doubles already."""
    if isinstance(table, Frame):
        return table
    if _is_pandas(table, "Series"):
        table = table.to_frame()
    if isinstance(table, Mapping) and any(_is_pandas(one, "Series") for one in table.values()):
        table = sys.modules["pandas"].DataFrame(table)
    if _is_pandas(table, "DataFrame"):
        return _from_pandas(table)
    if isinstance(table, Mapping):
        names = list(table)
    else:
        names = getattr(table, "column_names", None) or getattr(table, "columns", None) or []
        names = getattr(getattr(table, "dtype", None), "names", None) or names
    if names:
        columns = [_column(str(name), table[name]) for name in names]
    else:
        values = np.asanyarray(table)
        if values.ndim not in (1, 2):
            raise UsageError(
                "ltlpc: error: a table is a DataFrame, a dict of arrays or an array with a row "
                f"for each sample, not this {type(table).__name__}"
            )
        columns = [_column("", column) for column in np.atleast_2d(values.T)]
    if len({len(cells) for _, cells in columns}) > 1:
        lengths = ", ".join(f"`{name}` {len(cells)}" for name, cells in columns)
        raise UsageError(f"ltlpc: error: the columns differ in length: {lengths}")
    return Frame(columns)
