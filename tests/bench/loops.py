"""How well `ltlpc verify` and `ltlpc tune` judge new gains from a closed-loop log.

Each random plant is logged for 1,500 rows under a sluggish PI controller, with setpoint steps and
coloured noise. The truth comes from SciPy's filters.
"""

import argparse
import json
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy import optimize, signal

ROWS = 1500
FOLLOWED = 1200
OVERSHOOT = 0.1
BAND = 0.05
SIGNALS = """setpoint r in [-1, 1]
input u in [-100, 100]
output y
records(period = 1)
model linear
"""


def random_plant(kind, rng):
    """Its numerator and denominator in 1/z. No sum of a few learned branches is one of them."""
    lags = rng.uniform(0.5, 3, 3)
    slow = rng.uniform(8, 40)
    denominator = np.poly(-1 / lags) * np.prod(lags)
    if kind == "lags":
        denominator = np.polymul(denominator, [slow, 1])
    elif kind == "resonance":
        time, damping = rng.uniform(3, 8), rng.uniform(0.2, 0.6)
        denominator = np.polymul(denominator, [time**2, 2 * damping * time, 1])
    else:
        denominator = np.polymul(denominator, [slow, 0])
    b, a, _ = signal.cont2discrete(([rng.uniform(0.5, 2)], denominator), 1)
    return np.concatenate([np.zeros(rng.integers(0, 9)), b[0]]), a


def closed(plant, kp, ti):
    """The numerators from r to y and from the noise to y, and the denominator."""
    forward = np.convolve(plant[0], [kp * (1 + 1 / ti), -kp])
    own = np.convolve(plant[1], [1, -1])
    size = max(len(forward), len(own))
    forward, own = (np.pad(p, (0, size - len(p))) for p in (forward, own))
    return forward, own, forward + own


def is_stable(plant, kp, ti):
    return abs(np.roots(closed(plant, kp, ti)[2])).max() < 1


def step(plant, kp, ti):
    """The overshoot, and the time from which the error stays in the band."""
    forward, _, denominator = closed(plant, kp, ti)
    y = signal.lfilter(forward, denominator, np.ones(FOLLOWED))
    if not abs(y[-200:] - 1).max() < BAND:
        return np.inf, np.inf
    return max(y.max() - 1, 0), np.flatnonzero(abs(y - 1) > BAND)[-1] + 1


def simc(gain, lag, dead_time):
    """Skogestad's rule, with the loop's time constant equal to the dead time."""
    dead_time += 0.5
    return lag / (2 * gain * dead_time), min(lag, 8 * dead_time)


def lag_response(u, gain, lag, dead_time):
    pole = np.exp(-1 / lag)
    late = np.interp(np.arange(len(u)) - dead_time, np.arange(len(u)), u, left=0)
    return signal.lfilter([0, gain * (1 - pole)], [1, -pole], late)


def fitted_lag(u, y):
    """The lag with dead time that fits best by least squares, with the noise's colour taken out."""
    def residuals(x):
        error = y - x[3] - lag_response(u, np.exp(x[0] + x[1]), np.exp(x[1]), x[2])
        return error[1:] - 0.9 * error[:-1]
    fits = [optimize.least_squares(residuals, [-3, 3, delay, 0],
                                   bounds=([-9, 0, 0, -9], [2, 9, 60, 9])) for delay in (4.5, 14.5)]
    x = min(fits, key=lambda fit: fit.cost).x
    return np.exp(x[0] + x[1]), np.exp(x[1]), x[2]


def best_pi(plant):
    """The gains with the shortest settling time within the overshoot, and that time."""
    def cost(x):
        overshoot, settling = step(plant, *np.exp(x))
        return min(settling, 1e4) + 1e4 * min(max(overshoot - OVERSHOOT, 0), 1) + min(overshoot, 1)
    centre, width = np.log([0.5, 60]), np.array([4.0, 4.4])
    for points in (25, 11, 11, 11):
        grid = centre + width * (np.mgrid[:points, :points].reshape(2, -1).T * 2 / (points - 1) - 1)
        centre, width = min(grid, key=cost), width * 4 / points
    centre[1] = min(centre[1], np.log(5000))
    return np.exp(centre), step(plant, *np.exp(centre))[1]


def log(plant, kp, ti, rng):
    """r, u and y. The noise has 5% of a unit step's size, and a time constant of 10 rows."""
    rows = ROWS + 300
    r = np.repeat(rng.uniform(-1, 1, rows), rng.integers(60, 200, rows))[:rows]
    noise = signal.lfilter([0.04 * np.sqrt(0.19)], [1, -0.9], rng.normal(size=rows))
    noise += 0.03 * rng.normal(size=rows)
    forward, own, denominator = closed(plant, kp, ti)
    y = signal.lfilter(forward, denominator, r) + signal.lfilter(own, denominator, noise)
    u = signal.lfilter([kp * (1 + 1 / ti), -kp], [1, -1], r - y)
    return np.column_stack([r, u, y])[-ROWS:]


class Program:
    def __init__(self, build, folder):
        self.path, self.folder, self.times = build / "ltlpc", folder, {}

    def __call__(self, command, text, *arguments, timed=None):
        (self.folder / "loop.ltl").write_text(SIGNALS + text)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run([self.path, command, "loop.ltl", *arguments, "--format=json",
                               "--threads=1"], cwd=self.folder, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.times.setdefault(timed, []).append(sum(after[:2]) - sum(before[:2]))
        if done.returncode == 2:
            raise RuntimeError(done.stderr)
        return done.returncode, json.loads(done.stdout)


def tuning(settling, derivative=False):
    return f"""tunable kp in [0.01, 30]
tunable ti in [1, 5000]
{"tunable td in [0.1, 20]" if derivative else ""}
controller u = pid(r, y, kp, ti{", td" if derivative else ""})
property peak = G r == 1 -> G y <= {1 + OVERSHOOT}
property settles = G r == 1 -> G[{settling}, inf] abs(y - r) <= {BAND}
"""


def trial(ltlpc, kind, rng, tunes):
    plant = random_plant(kind, rng)
    (kp, ti), shortest = best_pi(plant)
    sluggish = kp / 2.5, min(ti, 40 / kp if kind == "integrator" else ti)
    while step(plant, *sluggish)[0] > 0.4:
        sluggish = sluggish[0], 2 * sluggish[1]
    record = log(plant, *sluggish, rng)
    np.savetxt(ltlpc.folder / "log.csv", record, "%.6g", ",", header="r,u,y", comments="")

    bold = kp * rng.uniform(1, 1.3), min(ti, 150)
    _, answer = ltlpc("verify", f"controller u = pid(r, y, {bold[0]}, {bold[1]})\n"
                      "property peak = G r == 1 -> G y <= 2", "log.csv", timed="verify")
    promises = answer["properties"][0]["promises"]
    result = {"kind": kind,
              "room": promises[0]["bound"] - 1 - step(plant, *bold)[0] if promises else np.inf}
    result["margin_high"] = not is_stable(plant, answer["loop"]["gain_margin"]["q05"] * bold[0],
                                          bold[1])
    if not tunes:
        return result

    # Bisection on the settling time that is asked for, to 4%.
    ltlpc("identify", "controller u = r - y", "log.csv", "--save", "plant.json")
    low, high, result["wrong"], result["ratio"] = 0.9, 3.3, [], np.inf
    for _ in range(5):
        settling = round(np.sqrt(low * high) * shortest)
        code, answer = ltlpc("tune", tuning(settling), "--identified", "plant.json")
        if code == 0:
            overshoot, took = step(plant, **answer["tuned"])
            result["wrong"].append(bool(overshoot > OVERSHOOT or took > settling))
            high = result["ratio"] = settling / shortest
        else:
            low = settling / shortest
    (ltlpc.folder / "plant.json").unlink()
    ltlpc("tune", tuning(round(1.3 * shortest), True), "log.csv", timed="tune")
    overshoot, took = step(plant, *simc(*fitted_lag(record[:, 1], record[:, 2])))
    return result | {"simc_ratio": took / shortest, "simc_breaks": bool(overshoot > OVERSHOOT)}


def share(flags):
    return f"{sum(flags)} of {len(flags)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--tuned", type=int, default=60, help="how many of them are also tuned")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    kinds = ["lags", "resonance", "integrator"]
    results = []
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        ltlpc = Program(arguments.build.resolve(), Path(folder))
        for k in range(arguments.trials):
            rng = np.random.default_rng(arguments.seed + k)
            results.append(trial(ltlpc, kinds[k % 3], rng, k < arguments.tuned))
            if arguments.verbose:
                print(k, results[-1], flush=True)
    print("| Plants | Promise too low | No promise | Median room | False `holds` of `tune` "
          "| Settling ratio | Never certified | SIMC's ratio | SIMC overshoots |")
    print("|---" * 9 + "|")
    for kind in kinds + ["all"]:
        own = [result for result in results if kind in (result["kind"], "all")]
        rooms = np.array([result["room"] for result in own])
        cells = [kind, share(rooms < 0), share(np.isinf(rooms)), f"{np.median(rooms):.1%}"]
        if tuned := [result for result in own if "ratio" in result]:
            ratios = [result["ratio"] for result in tuned]
            cells += [share(sum((result["wrong"] for result in tuned), [])),
                      f"{np.median(ratios):.2f}", share(np.isinf(ratios)),
                      f"{np.median([result['simc_ratio'] for result in tuned]):.2f}",
                      share([result["simc_breaks"] for result in tuned])]
        print("| " + " | ".join(cells) + " |")
    print("The gain margin's 5% quantile is too high in",
          share([result["margin_high"] for result in results]))
    for command in ("verify", "tune"):
        if times := ltlpc.times.get(command):
            print(f"{command}: median {np.median(times):.2f} s, longest {max(times):.2f} s")


if __name__ == "__main__":
    main()
