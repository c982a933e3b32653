"""Times `ltlpc verify` on simulated records, as a whole process on one thread.

usage: records.py BUILD_DIR [--quick]

With everything declared it runs beside equation (8) in pandas with SciPy, whose imports are not
counted, and checks that the posteriors agree.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
from scipy import linalg, signal  # noqa: E402

ORDER, POLE, PRIOR, NOISE = 8, 0.6, 0.2, 0.01
SIGNALS = "input u in [-1, 1]\noutput y\n"
DECLARED = f"""{SIGNALS}model laguerre({ORDER}, {POLE})
prior normal(0, {PRIOR})
noise white({NOISE})
records(start = rest)
property p = G[1,50] abs(y) <= 3
"""


def laguerre_states(u):
    states = np.empty((ORDER, len(u)))
    states[0] = signal.lfilter([0, np.sqrt(1 - POLE**2)], [1, -POLE], u)
    for k in range(1, ORDER):
        states[k] = signal.lfilter([-POLE, 1], [1, -POLE], states[k - 1])
    return states


def equation_8(file):
    start = time.process_time()
    table = pd.read_csv(file)
    states = laguerre_states(table["u"].to_numpy())
    precision = states @ states.T / NOISE + np.eye(ORDER) / PRIOR
    covariance = linalg.cho_solve(linalg.cho_factor(precision), np.eye(ORDER))
    mean = covariance @ (states @ table["y"].to_numpy()) / NOISE
    return time.process_time() - start, mean


def verify(ltlpc, folder, spec):
    """The answer, CPU seconds and peak megabytes."""
    (folder / "spec.ltl").write_text(spec)
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", ltlpc, "verify", "spec.ltl", "log.csv",
         "--format=json", "--threads=1"], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"expected the property to hold:\n{done.stdout}{done.stderr}")
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return json.loads(done.stdout), user + system, kilobytes / 1e3


def declared(ltlpc, folder, rows, random):
    u = random.uniform(-1, 1, rows).round(6)
    y = 0.5 ** np.arange(1, ORDER + 1) @ laguerre_states(u) + random.normal(0, NOISE**0.5, rows)
    pd.DataFrame({"u": u, "y": y.round(6)}).to_csv(folder / "log.csv", index=False)
    runs = [verify(ltlpc, folder, DECLARED) for _ in range(3)]
    answer, seconds, megabytes = min(runs, key=lambda run: run[1])
    print(f"{rows:,} rows, all declared: {seconds:.2f} s of CPU, "
          f"{megabytes:.0f} MB for a record of {rows * 16 / 1e6:.0f} MB")
    runs = [equation_8(folder / "log.csv") for _ in range(3)]
    theirs, mean = min(runs, key=lambda run: run[0])
    np.testing.assert_allclose(answer["posterior"]["mean"], mean, rtol=0, atol=1e-9)
    print(f"pandas with SciPy: {theirs:.2f} s of CPU, {theirs / seconds:.1f} times as long")


def learned(ltlpc, folder, random, rows, inputs=1, missed=0.0, gaps=0, bounds="[0,150]"):
    """Two lags and a dead time on each input, under noise of lag-1 correlation 0.9."""
    table = {"time": np.arange(rows) + 10 * (np.arange(rows) * (gaps + 1) // rows)}
    y = 0.02 * signal.lfilter([1], [1, -0.9], random.normal(size=rows))
    spec = f"output y\nproperty p = G{bounds} abs(y - rest(y)) <= {1.5 * inputs}\n"
    for i in range(inputs):
        u = table[f"u{i}"] = np.cumprod(np.where(random.random(rows) < 0.2, -1, 1))
        lags = np.exp(-1 / random.uniform(1, 10, 2))
        y += signal.lfilter([0] * (3 + i) + [np.prod(1 - lags)], np.poly(lags), u)
        spec += f"input u{i} in [-1, 1]\n"
    table["y"] = np.where(random.random(rows) < missed, np.nan, y.round(5))
    pd.DataFrame(table).to_csv(folder / "log.csv", index=False)
    _, seconds, megabytes = verify(ltlpc, folder, spec)
    print(f"| {rows:,} | {inputs} | {missed:.0%} | {gaps} | `G{bounds}` | {seconds:.2f} "
          f"| {megabytes:.0f} |", flush=True)


def main():
    ltlpc = Path(sys.argv[1]).resolve() / "ltlpc"
    quick = "--quick" in sys.argv
    random = np.random.default_rng(20)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        declared(ltlpc, folder, 500_000 if quick else 5_000_000, random)
        print("\n| Rows | Inputs | Missed | Gaps | Property | CPU s | MB |")
        print("|---|---|---|---|---|---|---|")
        for rows in [1000, 10_000] if quick else [1000, 10_000, 100_000]:
            for case in [{}, {"bounds": ""}, {"missed": 0.2}, {"gaps": rows // 200}, {"inputs": 2}]:
                learned(ltlpc, folder, random, rows, **case)
        if not quick:
            learned(ltlpc, folder, random, 1_000_000)
            learned(ltlpc, folder, random, 10_000, inputs=4)


if __name__ == "__main__":
    main()
