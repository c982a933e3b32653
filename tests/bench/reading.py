"""Times the reading of a million rows, in CPU seconds of the whole process on one thread.

usage: reading.py BUILD_DIR
"""

import gzip
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SPEC = "input u in [-1, 1] output y model fir(1) noise white(1) property p = X y <= 9"


def seconds(ltlpc, folder, record):
    """The least of five runs. A second record that does not exist stops each after the reading."""
    times = []
    for _ in range(5):
        process = subprocess.Popen([ltlpc, "verify", "spec.ltl", record, "absent", "--threads=1"],
                                   cwd=folder, stderr=subprocess.PIPE, text=True)
        message = process.stderr.read()
        usage = os.wait4(process.pid, 0)[2]
        if "absent" not in message:
            sys.exit(message)
        times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def main():
    random.seed(1)
    rows = [f"{random.choice((-1, 1))},{random.gauss(0, 1):.4f}\n" for _ in range(1_000_000)]
    timed = [f"{i / 100:.2f},{row}" for i, row in enumerate(rows)]
    dated = [f"2027-01-{1 + i // 86400:02}T{i // 3600 % 24:02}:{i // 60 % 60:02}:{i % 60:02}Z,{row}"
             for i, row in enumerate(rows)]
    files = {
        "`u,y`": ["u,y\n"] + rows,
        "With seconds": ["time,u,y\n"] + timed,
        "With ISO dates": ["time,u,y\n"] + dated,
        "With seconds, and 1,000 rows lost":
            ["time,u,y\n"] + [row for i, row in enumerate(timed) if i % 1000 != 500],
        "With seconds, through gzip": ["time,u,y\n"] + timed,
    }
    print("| A million rows | CPU s |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "spec.ltl").write_text(SPEC)
        for name, lines in files.items():
            text = "".join(lines).encode()
            Path(folder, "log").write_bytes(gzip.compress(text, 1) if "gzip" in name else text)
            cost = seconds(Path(sys.argv[1]).resolve() / "ltlpc", folder, "log")
            print(f"| {name} | {cost:.2f} |", flush=True)


if __name__ == "__main__":
    main()
