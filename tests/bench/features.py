"""Times every feature through the command, the library and Python, on inputs drawn afresh.

usage: features.py BUILD_DIR [--quick] [--seed N] [--only WORD] [--polars PYTHON]
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import ltlpc
import numpy as np

from features_cases import Plants, features, write_log

PAPER = Path(__file__).resolve().parents[2] / "examples" / "paper.ltl"
PEER = Path(__file__).resolve().with_name("features_peer.py")


def best_seconds(job):
    """Of up to 20 runs, within about a second."""
    times = []
    while len(times) < 20 and sum(times) < 0.7:
        Path("out").unlink(missing_ok=True)
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def run_command(*words):
    """The best wall time, the peak memory in MB, and the output."""
    def once():
        with open("stdout", "w") as output:
            done = subprocess.run(["/usr/bin/time", "-f", "%M", "-o", "memory", *words],
                                  stdout=output, stderr=subprocess.PIPE)
        if done.returncode not in (0, 1, 3):
            sys.exit(f"{words[1]} ended with {done.returncode}: {done.stderr.decode()}")

    seconds = best_seconds(once)
    memory = int(Path("memory").read_text().split()[-1]) / 1024
    return seconds, memory, Path("stdout").read_text()


@functools.cache
def record_of(plant, log, size):
    """The file, and its columns."""
    path = Path(f"{log}-{size}.csv" + (".gz" if log == "packed" else ""))
    columns = getattr(plant, log)(size)
    write_log(path, columns)
    return path, columns


def words_of(flags):
    for name, value in flags.items():
        text = ",".join(map(repr, value)) if isinstance(value, tuple) else value
        yield f"--{name}" if value is True else f"--{name}={text}"


def measure(case, plant, build):
    Path("s.ltl").write_text(case.spec)
    files, tables = zip(record_of(plant, case.log, case.size)) if case.log else ((), ())
    theta = ",".join(map(repr, case.flags.get("theta", ())))
    library = 1e3 * float(subprocess.check_output(
        [build / "tests/features_bench", case.library, "s.ltl", theta,
         str(case.flags.get("length", 0)), *files]))
    if not case.command:
        return f"| | {library:.2f} | |"
    if case.library == "saved":
        tables = [ltlpc.identify(case.spec, *tables)]
        tables[0].save("plant.json")
        files = ["--identified=plant.json"]
    seconds, memory, _ = run_command(build / "ltlpc", case.command, *["s.ltl"] * bool(case.spec),
                                     *files, *words_of(case.flags), "--format=json")
    flags = {name: value for name, value in case.flags.items() if name != "output"}
    python = best_seconds(lambda: getattr(ltlpc, case.command)(
        *[case.spec] * bool(case.spec), *tables, progress=False, **flags))
    return f"{1e3 * seconds:.1f} | {memory:.0f} | {library:.2f} | {1e3 * python:.2f} |"


def against_peers(plant, rows, options):
    Path("s.ltl").write_text(plant.declared(8, 50))
    record, _ = record_of(plant, "laguerre", rows)
    seconds, memory, output = run_command(
        options.build / "ltlpc", "verify", "s.ltl", record, "--format=json")
    print(f"\nverify, {rows:,} rows: {seconds:.3f} s, {memory:.0f} MB "
          f"(the numbers are {16 * rows / 2**20:.0f} MB)")
    for reader, python in (("pandas", sys.executable), ("polars", options.polars)):
        if python is None:
            continue
        peer = json.loads(subprocess.check_output([
            python, PEER, reader, record,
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
    print("| Feature | Size | Command, ms | MB | Library, ms | Python, ms |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        os.chdir(name)
        for feature, (unit, sizes, case_of) in features(plant).items():
            for size in sizes[:2 if options.quick else 3] if options.only in feature else ():
                figures = measure(case_of(size), plant, options.build)
                print(f"| {feature} | {size:,} {unit} | {figures}", flush=True)
        if options.only in "peers":
            against_peers(plant, 500_000 if options.quick else 5_000_000, options)
            for command in ("compile", "verify"):
                seconds = run_command(options.build / "ltlpc", command, PAPER)[0]
                print(f"the paper's case, {command}: {1e3 * seconds:.1f} ms")


if __name__ == "__main__":
    main()
