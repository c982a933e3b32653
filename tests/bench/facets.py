"""Times `ltlpc compile` beside cddlib and Qhull.

usage: facets.py BUILD_DIR [--quick] [peers] [growth] [kinds]
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

BUILD = Path(sys.argv[1]).resolve()
QUICK = "--quick" in sys.argv
PATIENCE = 3 if QUICK else 20
SYMMETRIC = "input u in [-0.2, 0.2] output y"
LOPSIDED = "input u in [-0.1, 0.3] output y"


def laguerre(order, pole=0.8, more=""):
    return f"model laguerre({order}, {pole}{more})"


def random_model(order):
    random = np.random.default_rng(order)
    a = random.normal(size=(order, order))
    a *= 0.9 / max(abs(np.linalg.eigvals(a)))
    return f"model state_space({a.tolist()}, {random.normal(size=order).tolist()})"


def band(steps, first=1):
    return f"property p = G[{first},{steps}] abs(y) <= 0.5"


def ours(text, *flags):
    """Median CPU seconds of the whole process, and its result."""
    Path("case.ltl").write_text(text)
    command = [BUILD / "ltlpc", "case.ltl", "--format", "json", "--threads", "1", *flags]
    times = []
    while len(times) < 15 and sum(times) < 0.5:
        with open("out.json", "w") as out:
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=out).pid, 0)
        assert status == 0, text
        times.append(usage.ru_utime + usage.ru_stime)
    return statistics.median(times), json.loads(Path("out.json").read_text())["properties"][0]


def peak_megabytes():
    command = ["/usr/bin/time", "-f", "%M", BUILD / "ltlpc", "case.ltl", "--format", "json",
               "--max-facets", "2e6"]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr) * 1024 / 1e6


def gauge(rows, bounds):
    """The reciprocal of the distance to the boundary along fixed directions."""
    directions = np.random.default_rng(0).normal(size=(rows.shape[1], 200))
    return (rows @ directions / bounds[:, None]).max(axis=0)


def compare(peer, seconds, result):
    """The cells for one peer: its time, the ratio, and whether it agrees."""
    done = subprocess.run(
        [BUILD / "tests/facets_bench", peer, "case.ltl"], capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (PATIENCE, PATIENCE)))
    if done.returncode < 0:
        return f"over {PATIENCE} s | over {PATIENCE / seconds:,.0f}× | not finished"
    if done.returncode > 0:
        return "| | " + done.stderr.splitlines()[-1]
    first, *lines = done.stdout.splitlines()
    theirs = np.loadtxt(lines)
    wanted = gauge(np.array(result["H"]), np.array(result["b"]))
    gap = max(abs(gauge(theirs[:, :-1], theirs[:, -1]) / wanted - 1))
    assert gap < 1e-4, f"{peer} disagrees by {gap}"
    return (f"{float(first):.3g} s | {float(first) / seconds:,.0f}× | "
            f"{len(theirs):,} rows, boundary within {gap:.0e}")


def peers():
    cases = [(f"Laguerre {n}, {k}", laguerre(n, 0.4), k, ["cdd", "cdd-exact"])
             for n, k in [(3, 14), (4, 12)]]
    for n, k in [(4, 40), (6, 14)]:
        cases.append((f"Laguerre {n}, {k}", laguerre(n), k, ["qhull"]))
        if not QUICK:
            cases.append((f"Kautz {n}, {k}", f"model kautz({n}, 0.9, 0.7)", k, ["qhull"]))
            cases.append((f"Random {n}, {k}", random_model(n), k, ["qhull"]))
    print("| Model n, k | Facets | ltlpc | Peer | Its time | Ratio | Its answer |")
    print("|---" * 7 + "|")
    for name, model, steps, rivals in cases:
        seconds, result = ours(f"{model} {SYMMETRIC} {band(steps)}")
        for peer in rivals:
            print(f"| {name} | {len(result['b']):,} | {1000 * seconds:.1f} ms | {peer} | "
                  f"{compare(peer, seconds, result)} |", flush=True)


def growth():
    print("| Laguerre n, k | Facets | Time | Peak memory | 3 × rows + 50 MB |\n" + "|---" * 5 + "|")
    for n, k in [(4, 32), (4, 68), (4, 145), (3, 1000), (8, 26)][:2 if QUICK else None]:
        seconds, result = ours(f"{laguerre(n, 0.99)} {SYMMETRIC} {band(k)}", "--max-facets", "2e6")
        facets = len(result["b"])
        print(f"| {n}, {k} | {facets:,} | {seconds:.3f} s | {peak_megabytes():.0f} MB | "
              f"{3 * facets * (n + 1) * 8 / 1e6 + 50:.0f} MB |", flush=True)


def kinds():
    circle = " & ".join(f"{np.cos(a)} * y + {np.sin(a)} * z <= 1"
                        for a in np.linspace(0, 2 * np.pi, 10000, endpoint=False))
    cases = {
        "Unknown offset and feed-through, 4, 30":
            (f"{laguerre(4, more=', offset = true, feedthrough = true')} {SYMMETRIC} {band(30)}",),
        "Input not symmetric about rest, 4, 40": (f"{laguerre(4)} {LOPSIDED} {band(40)}",),
        "A bound and a slew limit, 4, 30":
            (f"{laguerre(4)} {SYMMETRIC} {band(30)} & G[1,30] abs(y - prev(y)) <= 0.2",),
        "A box of initial states, 4, 20":
            (f"{laguerre(4)} {SYMMETRIC} initial box([-1,-1,-1,-1], [1,1,1,1]) {band(20, 0)}",),
        "Two inputs under `assume`, 4, 12":
            (f"{laguerre(2)} input v in [0,1] input w in [0,1] assume v + w <= 1 output y "
             + band(12),),
        "A loose limit over 200 steps beside a tight one, 6, 8":
            (f"{laguerre(6)} {SYMMETRIC} {band(8)} & G[1,200] abs(y) <= 1e9",),
        "`G` with no end, order 4": (f"{laguerre(4)} {SYMMETRIC} property p = G abs(y) <= 1",),
        "A dense 200 × 200 matrix, 10 steps": (f"{random_model(200)} {SYMMETRIC} {band(10)}",),
        "`--vertices`, 4, 40": (f"{laguerre(4)} {SYMMETRIC} {band(40)}", "--vertices"),
        "10,000 conjuncts around a circle":
            (f"model fir(1) {SYMMETRIC} output z property p = X ({circle})",),
    }
    print("| Case | Facets | Time | A facet |\n|---|---|---|---|")
    for name, arguments in list(cases.items())[:5 if QUICK else None]:
        seconds, result = ours(*arguments)
        facets = len(result["b"])
        print(f"| {name} | {facets:,} | {seconds:.3f} s | {1e6 * seconds / facets:.1f} µs |",
              flush=True)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    tables = [peers, growth, kinds]
    for table in [t for t in tables if t.__name__ in sys.argv] or tables:
        table()
        print()
