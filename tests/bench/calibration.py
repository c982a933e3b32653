"""How often `ltlpc verify` is right with no model declared, on simulated logs of many kinds.

Each log is asked whether the swing stays within 0.75, 0.9, 1.1 and 1.25 times the true one.
"""

import argparse
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import calibration_logs

SHARES = [0.75, 0.9, 1.1, 1.25]
HEADINGS = ["False holds", "False violated", "Bound too low", "Decided", "No numbers"]


def write(log, folder):
    """The specification and the records, in that order."""
    names = [f"u{i}" for i in range(log.runs[0][0].shape[1])]
    lines = [f"input {name} in [2, 8] rest 5" for name in names] + ["output y", log.declared]
    lines += [f"property p{k} = G[0,{log.horizon}] abs(y - rest(y)) <= {share * log.worst}"
              for k, share in enumerate(SHARES)]
    files = [folder / "plant.ltl"] + [folder / f"run{k}.csv" for k in range(len(log.runs))]
    files[0].write_text("\n".join(lines))
    for file, (inputs, output) in zip(files[1:], log.runs):
        np.savetxt(file, np.column_stack([5 + 3 * inputs, 70 + output]), "%.8g", ",",
                   header=",".join(names + ["y"]), comments="")
    return files


def outcome(ltlpc, log):
    """A number for each heading, and the bound promised at 95% over the truth."""
    with tempfile.TemporaryDirectory() as folder:
        command = [ltlpc, "verify", *write(log, Path(folder)), "--format=json", "--threads=1"]
        answers = json.loads(subprocess.run(command, capture_output=True).stdout)["properties"]
    verdicts = [answer["verdict"] for answer in answers]
    margin = answers[-1]["margin"]
    bound = np.inf
    if margin is not None and margin["q05"] is not None:
        bound = SHARES[-1] - margin["q05"] / log.worst
    return ["holds" in verdicts[:2], "violated" in verdicts[2:], bound < 0.99,
            verdicts[::3] == ["violated", "holds"], margin is None, bound]


def row(name, results):
    shares = " | ".join(f"{share:.1%}" for share in results[:, :-1].mean(axis=0))
    print(f"| {name} | {shares} | {np.median(results[:, -1]):.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("kinds", nargs="*", help="all, if none is named")
    parser.add_argument("--trials", type=int, default=50, help="for each kind")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="write each log under this folder too")
    options = parser.parse_args()
    print("| Log | " + " | ".join(HEADINGS) + " | Bound / truth |\n" + "|---" * 7 + "|")
    for title, group in ("telling", calibration_logs.TELLING), ("scant", calibration_logs.SCANT):
        tables = []
        for kind in group:
            if options.kinds and kind.__name__ not in options.kinds:
                continue
            logs = [kind(np.random.default_rng([options.seed, k, *kind.__name__.encode()]))
                    for k in range(options.trials)]
            for k, log in enumerate(logs if options.keep else []):
                (options.keep / f"{kind.__name__}-{k}").mkdir(parents=True, exist_ok=True)
                write(log, options.keep / f"{kind.__name__}-{k}")
            with ThreadPoolExecutor(2) as pool:
                results = pool.map(lambda log: outcome(options.build / "ltlpc", log), logs)
            tables.append(np.array(list(results), dtype=float))
            row(kind.__name__.replace("_", " "), tables[-1])
        if tables:
            row(f"**All {title} logs**", np.vstack(tables))


if __name__ == "__main__":
    main()
