"""Each function against the program, and its answer against plain arithmetic."""

import ast
import datetime
import errno
import html
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ltlpc

FIR = "model fir(2) input u in [-1, 1] output y noise white(1e-4) property p = G[1,5] y <= 1.6"


@pytest.mark.parametrize(
    "line, records, flags",
    [
        ("verify heater.ltl heater.csv --seed 3", ["heater.csv"], {"seed": 3}),
        (
            "identify heater.ltl heater.csv --from 11 --to 400s --validate heater.csv",
            [Path("heater.csv")],
            {"from_": 11, "to": datetime.timedelta(seconds=400), "validate": ["heater.csv"]},
        ),
        ("compile paper.ltl --vertices --raw", [], {"vertices": True, "raw": True, "plot": None}),
        ("check paper.ltl --theta -1.5,1.5", [], {"theta": np.array([-1.5, 1.5])}),
        (
            "design paper.ltl --length 20 --limit u=-0.1:0.2 --may-exceed",
            [],
            {"length": 20, "limit": {"u": (-0.1, 0.2)}, "may_exceed": True},
        ),
        (
            "verify exchanger.ltl exchanger.csv --set kp=3 --set ti=60s --property overshoot",
            ["exchanger.csv"],
            {"set": {"kp": 3, "ti": "60 s"}, "property": ["overshoot"]},
        ),
    ],
)
def test_the_answer_is_the_commands(command, line, records, flags):
    name, spec, *_ = words = line.split()
    answer = getattr(ltlpc, name)(Path(spec), *records, **flags)
    printed = command(*words, "--format", "json")
    assert answer.to_dict() == printed.json
    assert answer.exit_code == printed.returncode
    assert bool(answer) == (printed.returncode == 0)
    if name != "design":
        assert str(answer) == command(*words).stdout.rstrip("\n")


def test_fields_are_attributes_and_matrices_are_arrays():
    square = ltlpc.compile(FIR, vertices=True).properties["p"]
    # |theta1| + |theta2| <= 1.6
    assert square.H.shape == (4, 2) and square.b.shape == (4,) and square.rays.shape == (0, 2)
    assert np.abs(square.vertices).sum(axis=1) == pytest.approx([1.6] * 4)
    decided = ltlpc.check(FIR, [1, 0.5])
    assert decided.properties["p"].margin == pytest.approx(0.1)
    assert decided.properties[0] is decided.properties["p"] and list(decided.properties) == ["p"]
    with pytest.raises(AttributeError, match="verdict"):
        _ = decided.properties["p"].verdikt


def test_simulate_convolves_and_its_answer_is_a_record():
    u = np.random.default_rng(1).uniform(-1, 1, 200)
    clean = ltlpc.simulate(FIR, u, theta=(1, 0.5), no_noise=True)
    assert clean.outputs[:, 0] == pytest.approx(np.convolve(u, [0, 1, 0.5])[:200])
    assert ltlpc.simulate(FIR, [1, 0, 0], [2, 3], no_noise=True).outputs.T.tolist() == [[0, 2, 3]]
    noisy = ltlpc.simulate(FIR, {"u": u}, [1, 0.75])
    answer = ltlpc.verify(FIR, noisy, witness=True)
    assert answer.posterior.mean == pytest.approx([1, 0.75], abs=0.01)
    assert answer.properties["p"].verdict == "violated" and not answer
    worst = answer.properties["p"].witness.inputs
    assert np.convolve(worst[:, 0], [1, 0.75]).max() > 1.6
    assert ltlpc.verify(FIR, noisy.to_frame(), witness=True).to_dict() == answer.to_dict()


def test_a_plant_serves_in_place_of_its_records(command, here):
    spec = (here / "heater.ltl").read_text()
    plant = ltlpc.identify(spec, "heater.csv")
    wanted = command("verify", "heater.ltl", "heater.csv", "--format", "json").json
    assert ltlpc.verify(spec, plant).to_dict() == wanted
    pickle.loads(pickle.dumps(plant)).save("plant.json")
    saved = command("verify", "heater.ltl", "--identified", "plant.json", "--format", "json")
    assert saved.json == wanted
    log = (here / "heater.csv").read_text()
    with pytest.raises(ltlpc.UsageError, match="looks like a record"):
        plant.save("heater.csv")
    assert (here / "heater.csv").read_text() == log
    # The log was simulated with a gain of 4.
    A, B, C, D = (plant.state_space[name] for name in "ABCD")
    assert C @ np.linalg.solve(np.eye(len(A)) - A, B) + D == pytest.approx(4, abs=0.15)
    assert plant.learned.outputs["air"].paths[0].gain.q50 == pytest.approx(4, abs=0.15)


def test_python_control_gets_the_plant():
    pytest.importorskip("control")
    model = ltlpc.identify("heater.ltl", "heater.csv").to_control()
    assert (model.dt, model.input_labels, model.output_labels) == (0.5, ["heater"], ["air"])
    assert model.dcgain() == pytest.approx(4, abs=0.15)


def test_a_notebook_shows_the_report(here):
    answer = ltlpc.verify("heater.ltl", "heater.csv", report="report.html")
    assert answer.to_html() == (here / "report.html").read_text()
    framed = re.fullmatch('<iframe [^<>]*srcdoc="([^"]*)"[^<>]*></iframe>', answer._repr_html_())
    assert html.unescape(framed[1]) == answer.to_html()
    assert ltlpc.check(FIR, [1, 0.5])._repr_html_() is None


@pytest.mark.parametrize(
    "kind, line, records, flags",
    [
        (ltlpc.SpecificationError, "verify bad.ltl", [], {}),
        (ltlpc.RecordError, "verify paper.ltl heater.csv", ["heater.csv"], {}),
        (ltlpc.UsageError, "verify paper.ltl --confidence 2", [], {"confidence": 2}),
        (ltlpc.UsageError, "verify paper.ltl --confidense=0.9", [], {"confidense": 0.9}),
        (ltlpc.UsageError, "verify paper.ltl --report --seed=2", [], {"report": True}),
        (ltlpc.FileError, "verify absent.ltl", [], {}),
    ],
)
def test_an_error_has_the_commands_message(command, here, kind, line, records, flags):
    (here / "bad.ltl").write_text("output y\ninput u in [0, 1] property p = G z <= 1")
    with pytest.raises(kind) as raised:
        ltlpc.verify(Path(line.split()[1]), *records, **flags)
    assert str(raised.value) + "\n" == command(*line.split()).stderr
    if kind is ltlpc.SpecificationError:
        assert (raised.value.line, raised.value.column) == (2, 34)
    if kind is ltlpc.FileError:
        assert raised.value.errno == errno.ENOENT


def test_the_stubs_have_every_command_and_flag(command):
    tree = ast.parse(Path(ltlpc.__file__ + "i").read_text())
    stubs = {node.name: node.args for node in tree.body if isinstance(node, ast.FunctionDef)}
    listed = command("--help").stdout.lower().split("subcommands:")[1].split("example:")[0]
    assert set(re.findall(r"^  (\w+)", listed, re.M)) == set(stubs)
    for name, stub in stubs.items():
        flags = set(re.findall(r"^ +(?:-\w, *)?--([\w-]+)", command(name, "--help").stdout, re.M))
        keywords = {own.arg.rstrip("_").replace("_", "-") for own in stub.args + stub.kwonlyargs}
        assert keywords - {"spec", "inputs", "progress"} <= flags
        assert name == "inspect" or flags - {"help", "format"} <= keywords


def test_the_example_tunes_the_loop():
    example = Path(__file__).parents[2] / "examples/dataframe.py"
    printed = subprocess.check_output([sys.executable, example], text=True)
    assert "settles: violated" in printed and "meets all: True" in printed
