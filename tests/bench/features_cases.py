"""Random specifications and records for each feature, at three sizes."""

import gzip
from dataclasses import dataclass, field

import numpy as np
from scipy import signal

from features_peer import laguerre_states

SIGNALS = "input u in [-1, 1]\noutput y\n"
PHYSICAL = """parameter K in [0.2, 3]
parameter tau in [1 s, 60 s]
parameter L in [0, 10 s]
model y = K * exp(-L * s) / (tau * s + 1) * u
property p = G abs(y - rest(y)) <= 1.2
"""
LOOP = """setpoint r in [-0.2, 0.2]
controller u = pid(r, y, kp, ti)
property overshoot = G r == 0.2 -> G y <= 0.22
property settles = G r == 0.2 -> G[100, inf] abs(y - r) <= 0.01
"""


@dataclass
class Case:
    """`library` names the call that features_bench times. `log` names a method of Plants, which
    gets `size` and gives the record's columns."""

    library: str
    command: str
    spec: str
    log: str = ""
    size: int = 0
    flags: dict = field(default_factory=dict)


class Plants:
    """One random Laguerre plant, and one lag with a dead time."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.pole = round(self.random.uniform(0.7, 0.85), 3)
        self.all_theta = self.random.normal(size=200) * 0.7 ** np.arange(200)
        self.lag = self.random.uniform(8, 20)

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

    def matrix(self, size):
        entries = self.random.normal(size=(size, size)) / (2 * np.sqrt(size))
        return (f"model state_space({entries.tolist()}, {[1] * size})\n{SIGNALS}"
                "property p = X y <= 1\n")

    def conjuncts(self, count):
        parts = (f"X[{i % 100}] y <= {self.random.uniform(1, 2):.6f}" for i in range(count))
        return f"model fir(2)\n{SIGNALS}property p = " + "\n & ".join(parts)

    def box(self, size):
        """A known plant with a box of initial states."""
        entries = self.random.normal(size=(size, size)) / (2 * np.sqrt(size))
        return (f"model state_space({entries.round(6).tolist()}, {[1] * size}, C = {[1] * size})\n"
                f"{SIGNALS}initial box({[-1] * size}, {[1] * size})\n"
                "property p = G[0,2000] y <= 1e4\n")

    def steps(self, rows, hold):
        return np.repeat(self.random.uniform(-1, 1, rows // hold + 1), hold)[:rows]

    def laguerre(self, rows):
        u = self.steps(rows, 4)
        return {"u": u, "y": laguerre_states(u, 8, self.pole) @ self.theta(8)
                + self.random.normal(size=rows) / 2}

    def lagged(self, rows):
        u = self.steps(rows, 25)
        return {"time": np.arange(rows, dtype=float), "u": u, "y": self.through_lag(u)}

    def through_lag(self, u):
        pole = np.exp(-1 / self.lag)
        noise = signal.lfilter([0.01], [1, -0.7], self.random.normal(size=len(u)))
        return signal.lfilter([0, 0, 0, 1 - pole], [1, -pole], u) + noise

    def uneven(self, rows):
        log = self.lagged(rows)
        log["time"] = (log["time"] + self.random.uniform(-0.3, 0.3, rows)).round(3)
        kept = self.random.random(rows) > 0.01
        return {name: column[kept] for name, column in log.items()}

    packed = laguerre

    def outputs(self, count):
        u = self.steps(1000, 25)
        return {"u": u} | {f"y{k}": self.through_lag(u) for k in range(count)}


def write_log(path, columns):
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt") as file:
        file.write(",".join(columns) + "\n")
        line = ",".join(["%.10g"] * len(columns)) + "\n"
        file.writelines(map(line.__mod__, zip(*(column.tolist() for column in columns.values()))))


def features(plant):
    """For each feature: what its size counts, three sizes, and the case of a size."""
    theta = {"theta": plant.theta(8)}
    recovery = "G[1,{k}] (y > {b} -> F[1,3] y <= 0.98 * {b})"
    short, long = (1000, 10_000, 100_000), (1000, 500_000, 5_000_000)
    bound = "property p{k} = G abs({y} - rest({y})) <= {b}\n"

    def near(order, steps, formula="G[1,{k}] abs(y) <= {b}"):
        variance = 1e-3 * plant.worst(order, steps) ** 2 / order
        return plant.declared(order, steps, 1.05, variance, formula)

    def bounds(count):
        return SIGNALS + "".join(bound.format(k=k, y="y", b=0.9 + k / count) for k in range(count))

    def on_lag(library, command, spec, **flags):
        return lambda rows: Case(library, command, spec, "lagged", rows, flags)

    return {
        "parse a matrix": ("states", (10, 200, 500), lambda n: Case(
            "parse", "check", plant.matrix(n), flags={"theta": (0,) * n})),
        "parse conjuncts": ("conjuncts", (100, 10_000, 100_000), lambda n: Case(
            "parse", "check", plant.conjuncts(n), flags={"theta": (0, 0)})),
        "compile, order 4": ("steps", (10, 40, 86), lambda n: Case(
            "compile", "compile", plant.declared(4, n))),
        "compile, lopsided": ("steps", (10, 20, 42), lambda n: Case(
            "compile", "compile", plant.declared(4, n).replace("[-1, 1]", "[-0.3, 1]"))),
        "vertices, order 6": ("steps", (8, 13, 20), lambda n: Case(
            "vertices", "compile", plant.declared(6, n), flags={"vertices": True})),
        "check": ("steps", (50, 10_000, 100_000), lambda n: Case(
            "check", "check", plant.declared(8, n), flags=theta)),
        "check, not convex": ("steps", (10, 50, 500), lambda n: Case(
            "check", "check", plant.declared(8, n, 0.99, formula=recovery), flags=theta)),
        "check, initial box": ("states", (10, 100, 320), lambda n: Case(
            "check", "check", plant.box(n))),
        "inspect": ("rows", long, lambda n: Case("inspect", "inspect", "", "laguerre", n)),
        "read": ("rows", long, lambda n: Case("read", "", SIGNALS, "laguerre", n)),
        "read, uneven": ("rows", long, lambda n: Case("read", "", SIGNALS, "uneven", n)),
        "read, gzip": ("rows", short, lambda n: Case("read", "", SIGNALS, "packed", n)),
        "verify, all declared": ("rows", long, lambda n: Case(
            "verify", "verify", plant.declared(8, 50), "laguerre", n)),
        "verify, nothing declared": ("rows", short, on_lag("verify", "verify", bounds(1))),
        "verify, physical": ("rows", short, on_lag("verify", "verify", SIGNALS + PHYSICAL)),
        "verify, a loop": ("rows", short, on_lag(
            "verify", "verify", SIGNALS + "const kp = 1\nconst ti = 15 s\n" + LOOP)),
        "verify, a rate limit": ("steps", (100, 1000, 10_000), lambda n: Case(
            "verify", "verify",
            f"{SIGNALS}property p = G abs(u - prev(u)) <= 0.1 -> G[0,{n}] abs(y) <= 1.1",
            "lagged", 1000)),
        "verify, not convex": ("steps", (10, 50, 500), lambda n: Case(
            "verify", "verify", near(8, n, recovery))),
        "verify, many properties": ("properties", (2, 20, 200), lambda n: Case(
            "verify", "verify", bounds(n), "lagged", 1000)),
        "verify, many outputs": ("outputs", (2, 4, 16), lambda n: Case(
            "verify", "verify", "input u in [-1, 1]\n" + "".join(
                f"output y{k}\n" + bound.format(k=k, y=f"y{k}", b=1.3) for k in range(n)),
            "outputs", n)),
        "confidence, order 20": ("steps", (20, 100, 1000), lambda n: Case(
            "verify", "verify", near(20, n))),
        "identify": ("rows", short, on_lag("identify", "identify", SIGNALS)),
        "verify, a saved plant": ("rows", short, on_lag("saved", "verify", bounds(1))),
        "tune": ("rows", short, on_lag(
            "tune", "tune", SIGNALS + "tunable kp in [0.1, 10]\ntunable ti in [2, 100]\n" + LOOP)),
        "design, order 8": ("rows", (100, 1000, 10_000), lambda n: Case(
            "design", "design", near(8, 50), flags={"length": n, "output": "out"})),
        "design, nothing declared": ("rows", (100, 500, 5000), lambda n: Case(
            "design", "design", SIGNALS + bound.format(k="", y="y", b=1.02), "lagged", 300,
            {"length": n, "output": "out"})),
        "simulate": ("rows", long, lambda n: Case(
            "simulate", "simulate", plant.declared(8, 50), "laguerre", n,
            theta | {"output": "out"})),
        "report": ("rows", long, lambda n: Case(
            "report", "verify", plant.declared(8, 50), "laguerre", n, {"report": "out"})),
    }
