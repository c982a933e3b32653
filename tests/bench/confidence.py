"""Times the confidence beside NumPy and R, and checks its error bars.

    ./dev bench confidence [--quick] [speed] [paper] [large] [kernel] [learned] [coverage]
"""

import json
import os
import subprocess
import sys
import time

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[name] = "1"

import numpy as np  # noqa: E402
from scipy import signal, special  # noqa: E402
from scipy.stats import qmc  # noqa: E402

PROGRAM = os.path.join(sys.argv[1], "tests", "confidence_bench")
QUICK = "--quick" in sys.argv


def laguerre_rows(order, steps, pole):
    """Row j times the parameters is the impulse response at lag j + 1."""
    column = np.sqrt(1 - pole**2) * pole ** np.arange(steps)
    columns = []
    for _ in range(order):
        columns.append(column)
        column = signal.lfilter([-pole, 1], [1, -pole], column)
    return np.array(columns).T


class Case:
    """The set sum |rows x| <= limit, under a normal law."""

    def __init__(self, rows, mean, factor, limit=0.0):
        self.rows, self.mean, self.factor, self.limit = rows, mean, factor, limit

    @staticmethod
    def random(order, steps, pole, rng):
        mixing = np.eye(order) + 0.5 * rng.normal(size=(order, order)) / np.sqrt(order)
        mean = rng.normal(size=order) * 0.85 ** np.arange(order)
        return Case(laguerre_rows(order, steps, pole), mean, rng.uniform(0.08, 0.25) * mixing)

    def ours(self, error, threads=1, repeats=1):
        numbers = [self.limit, *self.rows.ravel(), *self.mean, *self.factor.ravel()]
        text = "%d %d " % self.rows.shape + " ".join(repr(float(x)) for x in numbers)
        command = [PROGRAM, "time", str(error), str(threads), str(repeats)]
        run = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
        return json.loads(run.stdout)

    def sums(self, points):
        values = points @ (self.rows @ self.factor).T
        values += self.rows @ self.mean
        return np.abs(values, out=values).sum(axis=1)

    def place_limit(self, risk, rng):
        sums = self.sums(rng.normal(size=(20000, len(self.mean))))
        self.limit = np.quantile(sums, 1 - max(risk, 0.01))
        for _ in range(5 if risk < 0.01 else 0):
            found = self.ours(1e-4)["outside"]
            self.limit += sums.std() * (special.ndtri(found) - special.ndtri(risk))

    def numpy_seconds(self, error, risk):
        """The time for that error, from runs of 2^18 points: by the variance seen among them, or
        by the binomial variance where no run could see a failure."""
        start = time.process_time()
        shares = []
        for seed in range(4 if QUICK or risk < 1e-3 else 10):
            sobol = qmc.Sobol(len(self.mean), seed=seed)
            blocks = (special.ndtri(sobol.random(2048)) for _ in range(128))
            shares.append(np.mean([np.mean(self.sums(z) > self.limit) for z in blocks]))
        one_run = (time.process_time() - start) / len(shares)
        variance = np.var(shares, ddof=1) if risk > 1e-3 else risk / 2**18
        return one_run * variance / error**2


def speed():
    print("| Case | n, k | ltlpc | NumPy | Ratio | Least ratio | Quantiles and scale |")
    print("|---|---|---|---|---|---|---|")
    rng = np.random.default_rng(int(os.environ.get("SEED", 2027)))
    for title, risk in (("confidence 0.5", 0.5), ("confidence 0.99", 0.01), ("risk 1e-6", 1e-6)):
        for order, steps in ((8, 50), (20, 100)):
            times = []
            for _ in range(1 if QUICK else 4):
                case = Case.random(order, steps, rng.uniform(0.6, 0.8), rng)
                case.place_limit(risk, rng)
                found = case.ours(1e-4, repeats=8)
                # NumPy gets the error that was asked for, although ours is below it.
                peer = case.numpy_seconds(min(1e-4, 0.05 * found["outside"]), found["outside"])
                times.append((found["cpu"], peer, peer / found["cpu"], found["slack"]))
            ours, peer, ratio, extra = np.exp(np.log(times).mean(axis=0))
            print(f"| {title} | {order}, {steps} | {1e3 * ours:.2f} ms | {peer:.3g} s "
                  f"| {ratio:,.0f}× | {min(t[2] for t in times):,.0f}× | {1e3 * extra:.1f} ms |",
                  flush=True)


def paper():
    """pmvnorm takes the eight facets as four two-sided rows."""
    rows, mean, variance = 0.2 * laguerre_rows(2, 4, 0.4), np.array([1.0, 0.0]), 0.2
    found = Case(rows, mean, np.sqrt(variance) * np.eye(2), 0.5).ours(1e-4, repeats=20000)
    facets = np.array([[1] * i + [-1] * (4 - i) for i in range(4)]) @ rows
    script = f"""library(mvtnorm)
        H <- matrix(c({",".join(repr(float(x)) for x in facets.ravel())}), 4, byrow = TRUE)
        m <- drop(H %*% c(1, 0)); S <- {variance} * H %*% t(H); b <- rep(0.5, 4)
        f <- function() pmvnorm(-b, b, m, sigma = S)
        t <- system.time(for (i in 1:500) p <- f())
        cat(p, (t[[1]] + t[[2]]) / 500)"""
    value, seconds = map(float, subprocess.check_output(["Rscript", "-e", script]).split())
    print(f"\nThe paper's case: {found['inside']:.6f} in {1e6 * found['cpu']:.1f} µs; pmvnorm "
          f"{value:.6f} in {1e6 * seconds:.0f} µs; {seconds / found['cpu']:.0f}×. "
          f"Quantiles and scale: {1e3 * found['slack']:.1f} ms.")


def large():
    print("\n| n, k | Risk | Error | One thread | Two threads, wall | Gain | Quantiles and scale |")
    print("|---|---|---|---|---|---|---|")
    rng = np.random.default_rng(7)
    sizes = [(20, 100, 0.5, 2e-5), (2, 5000, 0.01, 1e-4)]
    if not QUICK:
        sizes += [(100, 1000, risk, 1e-4) for risk in (0.5, 0.01, 1e-6)]
    for order, steps, risk, error in sizes:
        case = Case.random(order, steps, 0.999 if order == 2 else 0.8, rng)
        case.place_limit(risk, rng)
        one, two = (case.ours(error, threads) for threads in (1, 2))
        print(f"| {order}, {steps} | {one['outside']:.2g} | {one['error']:.1e} "
              f"| {one['cpu']:.3f} s | {two['wall']:.3f} s | {one['cpu'] / two['wall']:.2f}× "
              f"| {one['slack']:.3f} s |", flush=True)
    print(f"\nPeak memory of the last: {one['memory'] / 1024:.0f} MB")


def kernel():
    subprocess.run([PROGRAM, "kernel"], check=True)


def learned():
    print("\n| Log | Components | Limit 0.6 | Limit 1.02 | Limit 1.5 | Quantiles and scale |")
    print("|---|---|---|---|---|---|", flush=True)
    subprocess.run([PROGRAM, "learned"], check=True)


def coverage():
    print("\n| n | Truth | Within 2 errors | Mean miss | Worst miss | Time |")
    print("|---|---|---|---|---|---|", flush=True)
    sizes = ["20", "4", "8"] if QUICK else ["200", "4", "8", "20", "50"]
    subprocess.run([PROGRAM, "coverage", *sizes], check=True)


if __name__ == "__main__":
    parts = [speed, paper, large, kernel, learned, coverage]
    for part in [p for p in parts if p.__name__ in sys.argv] or parts:
        part()
