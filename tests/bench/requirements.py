"""Times long formulas, and the patterns on a learned model: user CPU time of the whole command.

usage: requirements.py BUILD_DIR
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

LTLPC = Path(sys.argv[1]).resolve() / "ltlpc"
PATTERNS = Path(__file__).resolve().parents[2] / "examples" / "patterns"

# At 100 samples a second: a resonance y of 4 rad/s and damping 0.5, and a lag z of 2 s behind it.
RESONANCE = """input u in [-1, 1] output y output z
model state_space([0.9992127525002905, 0.009761190988608174, 0;
                   -0.15617905581773078, 0.9523590357549713, 0;
                   0.004986205075632334, 2.456036775075522e-05, 0.9950124791926823],
                  [0.0007872474997095193, 0.15617905581773076, 1.3157316853524837e-06])
property p = """
LONG = [
    "G[0,3000] y < 0.7 -> G[0,2000] z < LIMIT",
    "G[0,8000] (G[0,2000] y <= LIMIT | F[0,2000] y - z >= 0.4)",
    "G[0,7000] F[0,3000] y - z >= -LIMIT",
    "held(u, 500) -> G[0,3700] (X abs(u - prev(u)) > 0.02 -> G[200,300] abs(y - u) < LIMIT)",
]
LEARNED = """input u in [-1, 1] output y records(period = 0.1 s)
signal error = y - final(y) signal size = final(y) - rest(y)
property p = """
SCENARIOS = [
    "true",
    "step(u) -> G[0,1000] abs(y) <= 1.3",
    "held(u, 30) -> G[0,1000] abs(y) <= 1.4",
    "G abs(u - prev(u)) <= 0.1 -> G[0,1000] abs(y) <= 1.3",
    "G[0,1000000] abs(y) <= 1.5",
    "G[0,500000] F[0,500000] y <= 1.1",
]


def timed(folder, text, command, *arguments):
    """The exit code, the seconds and the megabytes."""
    (folder / "spec.ltl").write_text(text)
    done = subprocess.run(
        ["time", "-f", "%U %M", LTLPC, command, "spec.ltl", "--threads", "1", *arguments],
        cwd=folder, capture_output=True, text=True)
    seconds, kilobytes = done.stderr.split()[-2:]
    return done.returncode, float(seconds), int(kilobytes) / 1024


def long_formulas(folder):
    print("| Formula | Edge | -10% | -1% | +1% | +10% |\n|---|---|---|---|---|---|")
    for formula in LONG:
        def check(limit):
            text = RESONANCE + formula.replace("LIMIT", str(limit))
            return timed(folder, text, "check", "--theta", "1,0,0,0,0,1")

        low, high = 0.0, 2.0
        while high - low > 0.004 * high:
            middle = (low + high) / 2
            low, high = (low, middle) if check(middle)[0] == 0 else (middle, high)
        edge = (low + high) / 2
        runs = [check(edge * factor) for factor in (0.9, 0.99, 1.01, 1.1)]
        assert [run[0] for run in runs] == [1, 1, 0, 0]
        cells = " | ".join(f"{run[1]:.2f} s" for run in runs)
        shown = formula.replace("|", "\\|")
        print(f"| `{shown}` | {edge:.3g} | {cells} |", flush=True)


def learned(folder):
    random.seed(1)
    levels = []
    while len(levels) < 1000:
        levels += [random.choice([-1, -0.5, 0, 0.5, 1])] * random.choice([1, 2, 5, 20])
    (folder / "u.csv").write_text("u\n" + "".join(f"{u}\n" for u in levels[:1000]))
    timed(folder, (PATTERNS / "bound.ltl").read_text() + "noise white(1e-4)", "simulate", "u.csv",
          "--theta", "0.267,0.334,0.006,-0.11,-0.033,0.027,0.019,-0.004", "-o", "log.csv")
    rows = [(f"`{formula}`", formula) for formula in SCENARIOS]
    for file in sorted(PATTERNS.iterdir()):
        rows.append((file.stem, file.read_text().splitlines()[-1].split(" = ", 1)[1]))
    print("| Property | Time | Memory |\n|---|---|---|")
    for name, formula in rows:
        code, seconds, megabytes = timed(folder, LEARNED + formula, "verify", "log.csv")
        assert code == 0, name
        print(f"| {name} | {seconds:.2f} s | {megabytes:.0f} MB |", flush=True)


with tempfile.TemporaryDirectory() as temporary:
    long_formulas(Path(temporary))
    learned(Path(temporary))
