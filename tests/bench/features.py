"""Times every feature through the command and the library, on inputs drawn afresh.

usage: features.py BUILD_DIR [--quick] [--seed N] [--only WORD] [--polars PYTHON]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from features_peer import laguerre_states

SIGNALS = "input u in [-1, 1]\noutput y\n"
PAPER = Path(__file__).resolve().parents[2] / "examples" / "paper.ltl"


@dataclass
class Case:
    """`library` names the call that features_bench times; `command` follows `ltlpc`."""

    library: str
    command: str
    spec: str
    theta: tuple = (0,)
    rows: int = 0
    length: int = 0


class Plants:
    """Specifications and records of one random Laguerre plant."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.pole = round(self.random.uniform(0.7, 0.85), 3)
        self.all_theta = self.random.normal(size=200) * 0.7 ** np.arange(200)

    def theta(self, order):
        return tuple(self.all_theta[:order].tolist())

    def worst(self, order, steps):
        impulse = laguerre_states(np.eye(1, steps + 1)[0], order, self.pole) @ self.theta(order)
        return float(np.abs(impulse).sum())

    def declared(self, order, steps, room=1.1, variance=1.0, formula="G[1,{k}] abs(y) <= {b}"):
        bound = room * self.worst(order, steps)
        return (
            f"model laguerre({order}, {self.pole})\n{SIGNALS}"
            f"prior normal({list(self.theta(order))}, {variance})\n"
            "noise white(0.25)\nrecords(start = rest)\n"
            f"property p = {formula.format(k=steps, b=bound)}\n"
        )

    def bare(self):
        return f"{SIGNALS}property p = G abs(y - rest(y)) <= {1.3 * self.worst(8, 500)}\n"

    def matrix(self, size):
        entries = self.random.normal(size=(size, size)) / (2 * np.sqrt(size))
        return (f"model state_space({entries.tolist()}, {[1] * size})\n{SIGNALS}"
                "property p = X y <= 1\n")

    def conjuncts(self, count):
        parts = (f"X[{i % 100}] y <= {self.random.uniform(1, 2):.6f}" for i in range(count))
        return f"model fir(2)\n{SIGNALS}property p = " + "\n & ".join(parts)

    def write_record(self, path, rows):
        inputs = np.repeat(self.random.uniform(-1, 1, rows // 4 + 1), 4)[:rows]
        outputs = laguerre_states(inputs, 8, self.pole) @ self.theta(8)
        outputs += self.random.normal(size=rows) / 2
        with open(path, "w") as file:
            file.write("u,y\n")
            file.writelines(map("%.9g,%.9g\n".__mod__, zip(inputs.tolist(), outputs.tolist())))


def features(plant):
    """For each feature: what its size counts, three sizes, and the case of a size."""
    theta = plant.theta(8)
    recovery = "G[1,{k}] (y > {b} -> F[1,3] y <= 0.98 * {b})"

    def near(order, steps, formula="G[1,{k}] abs(y) <= {b}"):
        variance = 1e-3 * plant.worst(order, steps) ** 2 / order
        return plant.declared(order, steps, 1.05, variance, formula)

    return {
        "parse a matrix": ("states", (10, 200, 500), lambda n: Case(
            "parse", "check", plant.matrix(n), (0,) * n)),
        "parse conjuncts": ("conjuncts", (100, 10_000, 100_000), lambda n: Case(
            "parse", "check", plant.conjuncts(n), (0, 0))),
        "compile, order 4": ("steps", (10, 40, 86), lambda n: Case(
            "compile", "compile", plant.declared(4, n))),
        "vertices, order 4": ("steps", (6, 20, 42), lambda n: Case(
            "vertices", "compile --vertices", plant.declared(4, n))),
        "check": ("steps", (50, 10_000, 100_000), lambda n: Case(
            "check", "check", plant.declared(8, n), theta)),
        "read": ("rows", (1000, 500_000, 5_000_000), lambda n: Case(
            "read", "", plant.declared(8, 50), rows=n)),
        "verify, all declared": ("rows", (1000, 500_000, 5_000_000), lambda n: Case(
            "verify", "verify", plant.declared(8, 50), rows=n)),
        "verify, nothing declared": ("rows", (1000, 50_000, 500_000), lambda n: Case(
            "verify", "verify", plant.bare(), rows=n)),
        "confidence, order 20": ("steps", (20, 100, 1000), lambda n: Case(
            "verify", "verify", near(20, n))),
        "design, order 8": ("rows", (100, 1000, 10_000), lambda n: Case(
            "design", f"design --length {n} -o out", near(8, 50), length=n)),
        "check, not convex": ("steps", (10, 50, 500), lambda n: Case(
            "check", "check", plant.declared(8, n, 0.99, formula=recovery), theta)),
        "verify, not convex": ("steps", (10, 50, 500), lambda n: Case(
            "verify", "verify", near(8, n, recovery))),
        "simulate": ("rows", (1000, 500_000, 5_000_000), lambda n: Case(
            "simulate", "simulate -o out", plant.declared(8, 50), theta, n)),
        "report": ("rows", (1000, 500_000, 5_000_000), lambda n: Case(
            "report", "verify --report out", plant.declared(8, 50), rows=n)),
    }


def run_command(words, folder):
    """The best wall time of a few runs, the peak memory in MB, and the output."""
    def once(prefix):
        start = time.perf_counter()
        with open(folder / "stdout", "w") as output:
            done = subprocess.run(prefix + words, cwd=folder, stdout=output, stderr=subprocess.PIPE)
        if done.returncode not in (0, 1, 3):
            sys.exit(f"{words[1]} ended with {done.returncode}: {done.stderr.decode()}")
        return time.perf_counter() - start

    times = [once(["/usr/bin/time", "-f", "%M", "-o", "memory"])]
    while len(times) < 20 and sum(times) < 1:
        times.append(once([]))
    memory = int((folder / "memory").read_text().split()[-1]) / 1024
    return min(times), memory, (folder / "stdout").read_text()


def record_of(plant, rows, folder):
    path = folder / f"{rows}.csv"
    if not path.exists():
        plant.write_record(path, rows)
    return str(path)


def measure(case, plant, build, folder):
    (folder / "s.ltl").write_text(case.spec)
    record = [record_of(plant, case.rows, folder)] if case.rows else []
    theta = ",".join(map(repr, case.theta))
    library = subprocess.check_output(
        [build / "tests/features_bench", case.library, "s.ltl", theta, str(case.length), *record],
        cwd=folder)
    if not case.command:
        return f"| | {1e3 * float(library):.2f} |"
    name, *flags = case.command.split()
    flags += [f"--theta={theta}"] if name in ("check", "simulate") else []
    seconds, memory, _ = run_command(
        [build / "ltlpc", name, "s.ltl", *record, *flags, "--format", "json"], folder)
    return f"{1e3 * seconds:.1f} | {memory:.0f} | {1e3 * float(library):.2f} |"


def against_peers(plant, rows, options, folder):
    (folder / "s.ltl").write_text(plant.declared(8, 50))
    record = record_of(plant, rows, folder)
    seconds, memory, output = run_command(
        [options.build / "ltlpc", "verify", "s.ltl", record, "--format", "json"], folder)
    print(f"\nverify, {rows:,} rows: {seconds:.3f} s, {memory:.0f} MB "
          f"(the numbers are {16 * rows / 2**20:.0f} MB)")
    for reader, python in (("pandas", sys.executable), ("polars", options.polars)):
        if python is None:
            continue
        peer = json.loads(subprocess.check_output([
            python, Path(__file__).with_name("features_peer.py"), reader, record,
            str(plant.pole), json.dumps(plant.theta(8))]))
        np.testing.assert_allclose(json.loads(output)["posterior"]["mean"], peer["mean"], atol=1e-8)
        print(f"{reader} {peer['version']} with SciPy: {peer['seconds']:.3f} s, "
              f"{peer['seconds'] / seconds:.1f} times as long")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=lambda name: Path(name).resolve())
    parser.add_argument("--quick", action="store_true", help="leave out the largest size")
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--only", default="", help="features with this in their name")
    parser.add_argument("--polars", help="a Python that has Polars and SciPy")
    options = parser.parse_args()
    plant = Plants(options.seed)
    print(f"seed {options.seed}\n")
    print("| Feature | Size | Command, ms | MB | Library, ms |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for feature, (unit, sizes, case_of) in features(plant).items():
            for size in sizes[:2 if options.quick else 3] if options.only in feature else ():
                figures = measure(case_of(size), plant, options.build, folder)
                print(f"| {feature} | {size:,} {unit} | {figures}", flush=True)
        if options.only in "peers":
            against_peers(plant, 500_000 if options.quick else 5_000_000, options, folder)
            for command in ("compile", "verify"):
                seconds = run_command([options.build / "ltlpc", command, PAPER], folder)[0]
                print(f"the paper's case, {command}: {1e3 * seconds:.1f} ms")


if __name__ == "__main__":
    main()
