"""Physical models beside NumPy and SciPy, by CPU time on one thread; and their calibration.

usage: physical.py BUILD_DIR [--seed N] [--trials N] [check] [verify] [sampler] [calibration]
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
import numpy as np  # noqa: E402
from scipy import io, linalg, signal, sparse  # noqa: E402

SIGNALS = "input u in [-1, 1] output y records(period = 1{})\n"
LAG = """parameter K in [0.5, 2] parameter tau in [5, 40] parameter L in [0, 12]
model y = K * exp(-L * s) / (tau * s + 1) * u
"""
RINGING = """parameter K in [0.5, 2] parameter tau in [5, 40] parameter L in [0, 12]
parameter w in [0.1, 1] parameter zeta in [0.05, 0.7] parameter lead in [0, 20]
model y = K * exp(-L * s) * (lead * s + 1) / (tau * s + 1)
          * w^2 / (s^2 + 2 * zeta * w * s + w^2) * u
"""
LOWER = np.array([0.5, 5, 0, 0.1, 0.05, 0])
UPPER = np.array([2, 40, 12, 1, 0.7, 20])


def ltlpc(command, text, *arguments, runs=1):
    """The first property's answer, and the least CPU time of the whole process."""
    Path("spec.ltl").write_text(text)
    seconds = []
    for _ in range(runs):
        with subprocess.Popen([LTLPC, command, "spec.ltl", *arguments, "--threads", "1",
                               "--format", "json"], stdout=subprocess.PIPE) as child:
            answer = child.stdout.read()
            usage = os.wait4(child.pid, 0)[2]
        seconds.append(usage.ru_utime + usage.ru_stime)
    return json.loads(answer)["properties"][0], min(seconds)


def timed(call, runs):
    seconds = []
    for _ in range(runs):
        start = time.process_time()
        result = call()
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def peer_check(A, B, C, lower, upper, period, horizon):
    n = len(A)
    step = linalg.expm(np.block([[A, B], [np.zeros((1, n + 1))]]) * period)
    Ad, rows = np.ascontiguousarray(step[:n, :n]), np.empty((horizon + 1, n))
    rows[0] = C
    for t in range(horizon):
        np.dot(rows[t], Ad, out=rows[t + 1])
    reach = rows @ (upper + lower) / 2 + np.abs(rows) @ (upper - lower) / 2
    reach[1:] += np.cumsum(np.abs(rows[:-1] @ step[:n, n]))
    return reach.max()


def check(random):
    model = """input u in [-1, 1] output y records(period = 0.01)
    model state_space(matrix("m.mat", "A"), matrix("m.mat", "B"), C = matrix("m.mat", "C"),
                      continuous = true)
    initial box(matrix("m.mat", "lower"), matrix("m.mat", "upper")) property p = G[0,{}] y <= 1e3"""
    print("| States | Samples | ltlpc, ms | NumPy, ms | Ratio |\n|---|---|---|---|---|")
    ratios = []
    for n in (120, 270, 600):
        turn = random.normal(size=(n, n))
        A = (turn - turn.T) * 10 / np.sqrt(n) - np.diag(random.uniform(0.001, 0.05, n))
        parts = dict(A=A, B=random.normal(size=(n, 1)) / n, C=random.normal(size=n),
                     lower=-random.uniform(size=n), upper=random.uniform(size=n))
        io.savemat("m.mat", parts)
        for horizon in (2000, 20000):
            answer, own = ltlpc("check", model.format(horizon), runs=3)
            worst, peer = timed(lambda: peer_check(**parts, period=0.01, horizon=horizon), 3)
            assert abs(1e3 - answer["margin"] - worst) < 1e-8 * worst
            ratios.append(peer / own)
            print(f"| {n} | {horizon:,} | {1e3 * own:.1f} | {1e3 * peer:.1f} | {peer / own:.1f}× |",
                  flush=True)
    print(f"\nGeometric mean: {np.exp(np.mean(np.log(ratios))):.1f}×")
    n = 10000
    io.savemat("m.mat", dict(
        A=sparse.diags([1, -2, 1], [-1, 0, 1], (n, n), "csc") * 1e6, B=1e6 * np.eye(n, 1),
        C=np.ones(n) / n, lower=np.zeros(n), upper=random.uniform(size=n)))
    seconds = ltlpc("check", model.format(4000))[1]
    print(f"A sparse rod of {n:,} states, 4,000 samples: {seconds:.2f} s")


def lag_filter(K, tau, L):
    whole, pole = int(L), np.exp(-1 / tau)
    early = pole ** (1 + whole - L)
    return np.r_[np.zeros(whole + 1), K * (1 - early), K * (early - pole)], [1, -pole]


def impulse(values, length=3000):
    """From the continuous step response, by partial fractions."""
    K, tau, L, *rest = values
    above, below = [K], [tau, 1, 0]
    if rest:
        w, zeta, lead = rest
        above, below = [K * w * w * lead, K * w * w], np.polymul(below, [1, 2 * zeta * w, w * w])
    weights, poles, _ = signal.residue(above, below)
    times = np.maximum(np.arange(length) - L, 0)
    return np.diff((np.exp(np.outer(times, poles)) @ weights).real, prepend=0)


def write_log(random, values, rows, colour=0.0, warm=500):
    """Random holds, a level, and noise of 20% of the output's deviation."""
    total = rows + warm
    u = np.repeat(random.choice(np.linspace(-1, 1, 5), total), random.choice([1, 3, 10, 30], total))
    y = signal.fftconvolve(u[:total], impulse(values))[warm:total]
    noise = signal.lfilter([np.sqrt(1 - colour**2)], [1, -colour], random.normal(size=total))
    log = np.c_[u[warm:total], 20 + y + 0.2 * y.std() * noise[warm:]]
    np.savetxt("log.csv", log, "%.7g", ",", header="u,y", comments="")
    return log.T


def swing(limit):
    return f"property p = G y - rest(y) <= {limit}"


def verify(random):
    print("| Parameters | Rows | Noise | Decided, s | Near the edge, s |\n|---|---|---|---|---|")
    for model, count in ((LAG, 3), (RINGING, 6)):
        values = random.uniform(0.8 * LOWER + 0.2 * UPPER, 0.2 * LOWER + 0.8 * UPPER)[:count]
        for rows, colour in ((1000, 0), (1000, 0.9), (100000, 0), (100000, 0.9)):
            write_log(random, values, rows, colour)
            # Otherwise the noise itself would refute a limit at the edge.
            text = SIGNALS.format("") + model + "noise coloured() "
            answer, easy = ltlpc("verify", text + swing(100), "log.csv")
            assert answer["verdict"] == "holds"
            edge, hard = ltlpc("verify", text + swing(100 - answer["margin"]["q50"]), "log.csv")
            assert abs(edge["confidence"] - 0.5) < 0.05
            print(f"| {count} | {rows:,} | {'coloured' if colour else 'white'} | {easy:.2f} | "
                  f"{hard:.2f} (error {edge['error']:.1g}) |", flush=True)


def metropolis(random, u, y, start, steps):
    """Starts at the truth, and tunes on a pilot run. The level and noise are integrated out."""
    def height(x):
        if (x < LOWER[:3]).any() or (x > UPPER[:3]).any():
            return -np.inf
        return -(len(y) - 1) / 2 * np.log(np.var(y - signal.lfilter(*lag_filter(*x), u)))

    x, here, root = start, height(start), np.diag(0.005 * start)
    for count in (500, 1500, steps):
        chain = np.empty((count, 3))
        moves, bars = random.normal(size=(count, 3)) @ root.T, np.log(random.uniform(size=count))
        for k in range(count):
            if (there := height(x + moves[k])) - here > bars[k]:
                x, here = x + moves[k], there
            chain[k] = x
        root = 2.38 / np.sqrt(3) * np.linalg.cholesky(np.cov(chain.T))
    return chain


def sampler(random):
    values = random.uniform(0.8 * LOWER + 0.2 * UPPER, 0.2 * LOWER + 0.8 * UPPER)[:3]
    u, y = write_log(random, values, 1000, warm=0)
    chain, seconds = timed(lambda: metropolis(random, u, y, values, 100000), 1)
    print("| Chance | ltlpc | s | Metropolis | s, to that error | Ratio |")
    print("|---|---|---|---|---|---|")
    for share in (0.5, 0.95):
        limit = np.quantile(chain[:, 0], share)
        text = SIGNALS.format(", start = rest") + LAG + "noise white() " + swing(limit)
        answer, own = ltlpc("verify", text, "log.csv", runs=3)
        error = (chain[:, 0] <= limit).reshape(100, -1).mean(1).std(ddof=1) / 10
        assert abs(answer["confidence"] - share) < 4 * np.hypot(error, answer["error"])
        peer = seconds * (error / answer["error"]) ** 2
        print(f"| {share} | {answer['confidence']:.4f} ± {answer['error']:.4f} | {own:.3f} | "
              f"± {error:.4f} in {seconds:.1f} s | {peer:.1f} | {peer / own:.0f}× |", flush=True)


def calibration(random):
    print("| Parameters | Noise | Logs | Bound too low | No numbers | Bound / truth |")
    print("|---|---|---|---|---|---|")
    for model, count, trials in ((LAG, 3, OPTIONS.trials), (RINGING, 6, OPTIONS.trials // 4)):
        for colour in (0, 0.9):
            ratios = []
            for _ in range(trials):
                values = random.uniform(LOWER, UPPER)[:count]
                write_log(random, values, 400, colour)
                answer, _ = ltlpc("verify", SIGNALS.format("") + model + swing(100), "log.csv")
                if margin := answer["margin"]:
                    ratios.append((100 - margin["q05"]) / np.abs(impulse(values)).sum())
            low = sum(ratio < 1 for ratio in ratios)
            print(f"| {count} | {'coloured' if colour else 'white'} | {trials} | "
                  f"{low / trials:.1%} | {1 - len(ratios) / trials:.1%} | "
                  f"{np.median(ratios):.3f} |", flush=True)


TABLES = {table.__name__: table for table in (check, verify, sampler, calibration)}
parser = argparse.ArgumentParser()
parser.add_argument("build", type=Path)
parser.add_argument("tables", nargs="*")
parser.add_argument("--seed", type=int)
parser.add_argument("--trials", type=int, default=400)
OPTIONS = parser.parse_intermixed_args()
LTLPC = OPTIONS.build.resolve() / "ltlpc"
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for name in OPTIONS.tables or TABLES:
        print(f"\n{name}\n")
        TABLES[name](np.random.default_rng(OPTIONS.seed))
