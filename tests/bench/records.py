"""Times `ltlpc verify` with nothing declared, as a whole process on one thread.

usage: records.py BUILD_DIR [--quick]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import signal


def verify(ltlpc, folder, spec):
    """The verdict, CPU seconds and peak megabytes."""
    (folder / "spec.ltl").write_text(spec)
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", ltlpc, "verify", "spec.ltl", "log.csv",
         "--format=json", "--threads=1"], cwd=folder, capture_output=True, text=True)
    if not done.stdout:
        sys.exit(done.stderr)
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return json.loads(done.stdout)["properties"][0]["verdict"], user + system, kilobytes / 1e3


def learned(ltlpc, folder, random, rows, inputs=1, missed=0.0, gaps=0, slowness=1, colour=0.9):
    """Two lags and a dead time on each input, under noise of lag-1 correlation `colour`."""
    table = {"time": np.arange(rows) + 10 * (np.arange(rows) * (gaps + 1) // rows)}
    y = 0.02 * signal.lfilter([1], [1, -colour], random.normal(size=rows))
    spec = f"output y\nproperty p = G abs(y - rest(y)) <= {1.5 * inputs}\n"
    for i in range(inputs):
        u = table[f"u{i}"] = np.cumprod(np.where(random.random(rows) < 0.2 / slowness, -1, 1))
        lags = np.exp(-1 / random.uniform(1, 10, 2) / slowness)
        y += signal.lfilter([0] * (3 + i) + [np.prod(1 - lags)], np.poly(lags), u)
        spec += f"input u{i} in [-1, 1]\n"
    table["y"] = np.where(random.random(rows) < missed, np.nan, y.round(5))
    np.savetxt(folder / "log.csv", np.column_stack(list(table.values())), "%.8g", ",",
               header=",".join(table), comments="")
    verdict, seconds, megabytes = verify(ltlpc, folder, spec)
    print(f"| {rows:,} | {inputs} | {missed:.0%} | {gaps} | {10 * slowness:,} | {colour} "
          f"| {seconds:.2f} | {megabytes:.0f} | {verdict} |", flush=True)


def main():
    ltlpc = Path(sys.argv[1]).resolve() / "ltlpc"
    quick = "--quick" in sys.argv
    random = np.random.default_rng(20)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("| Rows | Inputs | Missed | Gaps | Lags up to | Colour | CPU s | MB | Verdict |")
        print("|---|---|---|---|---|---|---|---|---|")
        for rows in [1000, 10_000] if quick else [1000, 10_000, 100_000]:
            for case in [{}, {"missed": 0.2}, {"gaps": rows // 200}, {"inputs": 2}]:
                learned(ltlpc, folder, random, rows, **case)
        if not quick:
            learned(ltlpc, folder, random, 2000, inputs=6)
            learned(ltlpc, folder, random, 2000, inputs=12)
            learned(ltlpc, folder, random, 1_000_000, slowness=500)
            learned(ltlpc, folder, random, 1_000_000, slowness=500, colour=0)


if __name__ == "__main__":
    main()
