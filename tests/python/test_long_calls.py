"""Plants, threads, progress and Ctrl-C."""

import os
import signal
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ltlpc

SPEC = (
    "model fir(2) input u in [-1, 1] output y noise white(0.01) records(start = rest) "
    "prior normal(mean = [0, 0], covariance = 1) property p = G[1,5] y <= 1.6"
)
# Far too many facets to list within any test.
ENDLESS = "model laguerre(7, 0.5) input u in [-1, 2] output y property p = G[1,40] abs(y) <= 1"
RUN = {"length": 50, "may_exceed": True}


def oven(inputs):
    noise = 0.1 * np.random.default_rng(3).standard_normal(len(inputs))
    return np.convolve(inputs[:, 0], [0, 1, 0.25])[: len(inputs)] + noise


@pytest.mark.parametrize(
    "plant",
    [
        oven,
        lambda inputs: {"y": oven(inputs)},
        lambda inputs: {"y": oven(inputs), "u": inputs, "spare": inputs},
        lambda inputs: np.column_stack([inputs, oven(inputs)]),
        lambda inputs, experiment: ltlpc.simulate(SPEC, inputs, [1, 0.25], seed=experiment),
    ],
)
def test_a_function_is_a_plant(plant):
    answer = ltlpc.run(SPEC, plant=plant, dir="trial", **RUN)
    assert answer.properties["p"].verdict == "holds" and answer.experiments >= 1
    assert answer.posterior.mean == pytest.approx([1, 0.25], abs=0.1)
    again = ltlpc.verify(SPEC, [record.file for record in answer.records])
    assert again.to_dict()["posterior"] == answer.to_dict()["posterior"]


def test_a_plants_exception_comes_through_and_what_was_measured_is_kept(here, monkeypatch, capsys):
    def plant(inputs, experiment):
        assert threading.current_thread() is threading.main_thread()
        if experiment == 2:
            raise ZeroDivisionError
        return oven(inputs)

    monkeypatch.setattr(tempfile, "tempdir", str(here))
    with pytest.raises(ZeroDivisionError):
        ltlpc.run(SPEC.replace("1.6", "1.25"), plant=plant, confidence=0.9999, **RUN)
    [record] = here.glob("ltlpc-run-*/record-001.csv")
    assert str(record.parent) in capsys.readouterr().err


def test_a_plant_that_returns_too_little_is_an_error():
    with pytest.raises(ltlpc.PlantError, match="49 rows"):
        ltlpc.run(SPEC, plant=lambda inputs: oven(inputs)[1:], dir="trial", **RUN)


def test_ctrl_c_stops_a_plant_command_and_lets_it_shut_down(here):
    plant = f"trap 'touch off; exit' TERM; kill -INT {os.getpid()}; sleep 100 & wait"
    with pytest.raises(KeyboardInterrupt):
        ltlpc.run(SPEC, plant=plant, dir="trial", **RUN)
    assert (here / "off").exists()


def test_other_threads_run_and_see_progress_and_ctrl_c_stops_the_work():
    told = []
    working = threading.Event()

    def progress(task, fraction):
        told.append(0 <= fraction <= 1)
        working.set()

    def interrupt():
        working.wait()
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        ltlpc.compile(ENDLESS, max_facets=10**9, progress=progress)
    assert told and all(told)
    assert ltlpc.check(SPEC, [1, 0.25])


def test_calls_on_several_threads_agree():
    def verify(seed):
        return ltlpc.verify("heater.ltl", "heater.csv", seed=seed, to=300).to_dict()

    with ThreadPoolExecutor(3) as pool:
        first, second, third = pool.map(verify, [1, 2, 1])
    assert first == third != second
