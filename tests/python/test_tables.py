"""A table in memory gives what the same log gives as a file."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import ltlpc

SPEC = "model fir(2) input u in [-1, 1] output y noise white(0.01) property p = G[1,5] y <= 1.6"
RANDOM = np.random.default_rng(2)
U = RANDOM.integers(-1, 2, 300).astype(float)
Y = np.convolve(U, [0, 1, 0.5])[:300] + 0.1 * RANDOM.standard_normal(300)
Y[[7, 100]] = np.nan
LOG = pd.DataFrame({"u": U, "y": Y})
SECONDS = 0.25 * np.arange(300)
DATES = pd.Timestamp("2024-03-01 12:00") + pd.to_timedelta(SECONDS, unit="s")


def learned(*records, spec=SPEC):
    answer = ltlpc.verify(spec, *records).to_dict()
    return answer["posterior"], answer["properties"], answer["learned"]


def from_file(table, spec=SPEC, **options):
    table.to_csv("log.csv", **options)
    return learned("log.csv", spec=spec)


UNTIMED = {
    "frame": LOG,
    "other order, other columns": LOG[["y", "u"]].assign(note="ok", flag=True),
    "dict": {"u": U.astype(int), "y": list(Y)},
    "array": np.column_stack([U, Y]),
    "rows": np.column_stack([U, Y]).tolist(),
    "structured": LOG.to_records(index=False),
    "masked": {"u": U, "y": np.ma.array(np.nan_to_num(Y, nan=99), mask=np.isnan(Y))},
    "nullable": LOG.convert_dtypes(),
    "text": LOG.astype(object).where(LOG.notna(), "unavailable"),
    "no header": pd.DataFrame(np.column_stack([U, Y])),
}
TIMED = {
    "column": LOG.assign(time=SECONDS),
    "dates": LOG.set_index(DATES),
    "zone": LOG.set_index(DATES.tz_localize("Europe/Berlin")),
    "durations": LOG.set_index(DATES - DATES[0]),
    "seconds": LOG.set_index(SECONDS),
    "named": LOG.set_index(pd.Index(1000 * SECONDS, name="Time (ms)")),
    "column of dates": LOG.assign(stamp=DATES),
    "column in a zone": LOG.assign(stamp=DATES.tz_localize("Asia/Tokyo")),
    "series": {"u": pd.Series(U, DATES), "y": pd.Series(Y, DATES).dropna()},
}


@pytest.mark.parametrize("kind", UNTIMED)
def test_rows_with_no_time(kind):
    assert learned(UNTIMED[kind]) == from_file(LOG, index=False)


@pytest.mark.parametrize("kind", TIMED)
def test_rows_with_a_time(kind):
    wanted = from_file(TIMED["column"], index=False)
    assert wanted[2]["period"] == 0.25
    assert learned(TIMED[kind]) == wanted


def test_the_grid_rule_is_the_files():
    holed = TIMED["dates"].drop(DATES[[20, 21, *range(150, 190)]]).rename_axis("time")
    assert learned(holed) == from_file(holed)
    assert learned(holed) != learned(holed.reset_index(drop=True))


def test_local_dates_may_pass_a_change_of_the_clock():
    utc = pd.date_range("2024-10-26 22:00", periods=300, freq="1min", tz="UTC")
    assert learned(LOG.set_index(utc.tz_convert("Europe/Berlin").tz_localize(None))) == learned(
        LOG.set_index(utc)
    )


def test_one_reading_a_row():
    long = TIMED["column"].melt("time", var_name="tag").dropna().sort_values("time")
    spec = SPEC + ' records(names = "tag", values = "value")'
    assert learned(long, spec=spec) == from_file(long, spec=spec, index=False)


def test_several_records_one_by_one_or_in_a_list():
    halves = [LOG[:150], LOG[150:]]
    assert learned(halves) == learned(*halves) != learned(LOG)
    assert [record.rows for record in ltlpc.verify(SPEC, halves).records] == [150, 150]


def test_inspect_prints_a_specification_for_a_frame():
    found = ltlpc.inspect(TIMED["dates"])
    record = found.records[0]
    assert (record.rows, record.period, record.columns["y"].missing) == (300, 0.25, 2)
    assert record.columns["y"].highest == np.nanmax(Y)
    gain = ltlpc.identify(found.specification, TIMED["dates"]).learned.outputs[0].paths[0].gain
    assert gain.q50 == pytest.approx(1.5, abs=0.1)


@pytest.mark.parametrize(
    "table, message",
    [
        ({"u": U, "y": Y[1:]}, "differ in length"),
        ({"u": U, "z": Y}, "`y`"),
        ({"u": U, "y": np.ones((300, 2))}, "shape"),
        (LOG.assign(y=np.inf), "<table 1>"),
        (LOG.assign(y=1j), "<table 1>"),
        (LOG[:0], "<table 1>"),
        ({}, "table"),
        (None, "NoneType"),
    ],
)
def test_a_bad_table_is_refused(table, message):
    with pytest.raises(ltlpc.Error, match=message):
        ltlpc.verify(SPEC, table)


def test_pandas_and_control_are_not_needed():
    script = (
        "import sys; sys.modules.update(pandas=None, control=None); import ltlpc;"
        f"print(ltlpc.simulate({SPEC!r}, {{'u': [1, 0, 0]}}, [2, 3], no_noise=True).outputs.sum())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "5.0\n"
