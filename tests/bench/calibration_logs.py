"""Simulated logs of random plants, each with the true worst case of its output.

Inputs may move by 1 about rest. `TELLING` holds the kinds of log that should decide a limit a
quarter from the truth, and `SCANT` those that may not.
"""

from dataclasses import dataclass

import numpy as np
from scipy import signal

MEMORY = 6000


@dataclass
class Log:
    runs: list  # of (inputs, output); the inputs have a column each
    worst: float  # the largest |y - rest(y)| up to the horizon
    horizon: int = 300
    declared: str = ""


def between(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def through(poles, late=0):
    """The impulse response of these poles in series, with a gain of 1."""
    response = np.eye(1, MEMORY, 1 + late)[0].astype(complex)
    for pole in poles:
        response = signal.lfilter([1 - pole], [1, -pole], response)
    return response.real


def lags(*times, late=0):
    return through(np.exp(-1 / np.array(times)), late)


def ringing(period, damping, late=0):
    pole = np.exp(2 * np.pi / period * complex(-damping, np.sqrt(1 - damping**2)))
    return through([pole, pole.conjugate()], late)


def ordinary(random):
    """One to three lags in series, beside a weaker lag of either sign."""
    times = [between(random, 2, 15)] + [between(random, 0.7, 5) for _ in range(random.integers(3))]
    late = random.integers(4)
    side = random.uniform(-0.3, 0.3) * lags(between(random, 1, 25), late=late)
    return lags(*times, late=late) + side


def switching(random, rows, hold=8, levels=(-1, 1)):
    """Holds of geometric length, at these levels or, given none, anywhere."""
    moves = np.cumsum(random.random(rows) < 1 / hold)
    count = moves[-1] + 1
    return (random.choice(levels, count) if levels else random.uniform(-1, 1, count))[moves]


def filtered(random, rows, poles=(), zeros=()):
    """Noise of deviation 1."""
    white = random.normal(size=rows + 3000)
    noise = signal.lfilter(np.poly([0, *zeros]), np.poly([0, *poles]), white)[3000:]
    return noise.real / noise.real.std()


def output_of(response, drive):
    return signal.fftconvolve(drive, response)[:len(drive)]


def worst_of(response, horizon=300):
    return np.abs(response[:horizon + 1]).sum()


def open_loop(random, response=None, rows=600, drive=None, noise=None, size=0.1, horizon=300,
              acting=lambda u: u):
    """The end of a long run. The noise is `size` of the output's deviation."""
    response = ordinary(random) if response is None else response
    drive = switching(random, rows + 1500) if drive is None else drive
    clean = output_of(response, acting(drive))[-rows:]
    noise = filtered(random, rows) if noise is None else noise
    return Log([(drive[-rows:, None], clean + size * clean.std() * noise)],
               worst_of(response, horizon), horizon)


def closed_loop(random, poles, control, rows=1200, horizon=300, noise=None):
    """A plant of these poles that takes one row to act, under u = control(setpoint, y so far)."""
    denominator = np.poly(poles).real
    gain = abs(np.prod([0.02 if pole == 1 else 1 - pole for pole in poles]))
    setpoint = 0.3 * switching(random, rows, 100, None)
    noise = 0.01 * filtered(random, rows, [0.8]) if noise is None else noise
    x, y, u = np.zeros((3, rows))
    for t in range(len(poles) + 2, rows):
        x[t] = gain * u[t - 1] - denominator[1:] @ x[t - 1::-1][:len(poles)]
        y[t] = x[t] + noise[t]
        u[t] = control(setpoint[:t + 1], y[:t + 1], u[t - 1])
    response = signal.lfilter([0, gain], denominator, np.eye(1, horizon + 1)[0])
    scale = np.abs(u).max()
    return Log([(u[100:, None] / scale, y[100:] / scale)], worst_of(response, horizon), horizon)


def white_noise(random):
    return open_loop(random, size=0.2)


def arma_noise(random):
    colour = filtered(random, 600, [random.uniform(0.8, 0.95)], [random.uniform(-0.9, 0.7)])
    return open_loop(random, noise=colour)


def smooth_noise(random):
    colour = filtered(random, 800, random.uniform(0.8, 0.95, 2)) + 0.1 * filtered(random, 800)
    return open_loop(random, rows=800, noise=colour)


def ringing_noise(random):
    pole = 0.95 * np.exp(1j * between(random, 0.2, 2))
    return open_loop(random, noise=filtered(random, 600, [pole, pole.conjugate()]), size=0.15)


def heavy_tails(random):
    return open_loop(random, noise=random.standard_t(2, 600), size=0.05)


def glitch_bursts(random):
    log = open_loop(random, size=0.05)
    for first in random.choice(597, 4, replace=False):
        log.runs[0][1][first:first + random.integers(1, 4)] = random.choice([-999, -20, 7])
    return log


def hum(random):
    tone = np.sin(between(random, 0.3, 3) * np.arange(600) + random.uniform(0, 6))
    return open_loop(random, noise=filtered(random, 600) + 8 * tone, size=0.05)


def a_third_missed(random):
    log = open_loop(random, rows=900, noise=filtered(random, 900, [0.7]))
    log.runs[0][1][random.random(900) < 0.3] = np.nan
    return log


def slow_sensor(random):
    log = open_loop(random, rows=2000, size=0.05)
    log.runs[0][1][np.arange(2000) % 5 != 0] = np.nan
    return log


def switched_on(random):
    """The log begins as the plant leaves a level far from the test's, and nothing says so."""
    drive = np.r_[np.full(1500, random.uniform(-5, 5)), switching(random, 600)]
    return open_loop(random, drive=drive, size=0.05)


def eight_lags(random):
    drive = switching(random, 2500, 25)
    return open_loop(random, lags(*[between(random, 2, 6)] * 8), 1000, drive, size=0.05)


def late_resonance(random):
    mode = ringing(between(random, 6, 60), between(random, 0.03, 0.3), random.integers(10, 80))
    return open_loop(random, mode, 1200, switching(random, 2700, 3), horizon=600)


def close_modes(random):
    period = between(random, 10, 30)
    modes = ringing(period, 0.02) - 0.7 * ringing(period * random.uniform(1.08, 1.2), 0.03)
    return open_loop(random, modes, 2000, switching(random, 3500, 3), size=0.05, horizon=600)


def recycle(random):
    """Echoes that repeat, each weaker."""
    late, share = random.integers(25, 70), random.uniform(0.2, 0.45)
    response = sum(share**k * lags(*[2.5] * (k + 1), late=k * late) for k in range(6))
    return open_loop(random, response, 1500, size=0.05, horizon=500)


def lead(random):
    """Feed-through, and a response that falls back."""
    response = np.eye(1, MEMORY)[0] - random.uniform(0.4, 1) * lags(between(random, 2, 20))
    return open_loop(random, response, size=0.05)


def chirp(random):
    phase = np.cumsum(np.geomspace(0.01, 3, 1200))
    log = open_loop(random, rows=1200, drive=np.sin(phase), size=0.05)
    log.declared = "records(start = rest)"
    return log


def staircase(random):
    response = lags(between(random, 10, 25), between(random, 1, 5), late=random.integers(5))
    drive = np.r_[np.full(1500, -1), np.repeat([-1, -0.5, 0, 0.5, 1, 0, -1], 100)]
    return open_loop(random, response, 700, drive, size=0.02)


def pulse_test(random):
    drive = np.r_[np.zeros(20), np.ones(80), -np.ones(80), np.zeros(120)]
    log = open_loop(random, rows=300, drive=drive, size=0.02)
    log.declared = "records(start = rest)"
    return log


def saturating(random):
    knee = random.uniform(0.6, 1.2)
    log = open_loop(random, rows=1000, drive=switching(random, 2500, 15, None), size=0.05,
                    acting=lambda u: np.tanh(knee * u) / np.tanh(knee))
    return log


def clipped_sensor(random):
    log = open_loop(random, drive=switching(random, 2100, 15, None), size=0.03)
    output = log.runs[0][1]
    output.clip(0.6 * output.min(), 0.6 * output.max(), out=output)
    return log


def four_inputs(random):
    parts = [open_loop(random, random.uniform(-1, 1) * ordinary(random), 1200, size=0)
             for _ in range(4)]
    output = sum(part.runs[0][1] for part in parts)
    inputs = np.hstack([part.runs[0][0] for part in parts])
    return Log([(inputs, output + 0.1 * output.std() * filtered(random, 1200, [0.5]))],
               sum(part.worst for part in parts))


def many_runs(random):
    """Eight short runs, on days whose gains and levels differ."""
    response, gains = ordinary(random), random.uniform(0.85, 1.15, 8)
    runs = [open_loop(random, gain * response, 200, size=0.05).runs[0] for gain in gains]
    return Log([(u, y + 0.3 * random.normal()) for u, y in runs], gains.max() * worst_of(response))


def gain_changes(random):
    log = open_loop(random, rows=1200, size=0.05)
    growth = random.uniform(1.1, 1.3)
    log.runs[0][1][random.integers(300, 900):] *= growth
    log.worst *= growth
    return log


def late_controller(random):
    """A PI controller that reads the output of the row before."""
    time = between(random, 8, 25)

    def control(r, y, u):
        return u + 1.5 * ((r[-1] - y[-2]) * (1 + 1 / time) - (r[-2] - y[-3]))
    return closed_loop(random, [np.exp(-1 / time), 0.5], control)


def level_control(random):
    gain = random.uniform(2, 6)
    return closed_loop(random, [1, random.uniform(0.3, 0.8)],
                       lambda r, y, u: gain * (r[-1] - y[-1]), horizon=100)


def unstable(random):
    time = between(random, 15, 120)
    return closed_loop(random, [np.exp(1 / time), 0.4],
                       lambda r, y, u: (1 + time / 8) * (r[-1] - y[-1]), horizon=round(1.5 * time))


def flutter(random):
    """A growing oscillation, which a derivative damps."""
    angle = between(random, 0.1, 0.3)
    pole = np.exp(angle * complex(0.1, 1))
    return closed_loop(random, [pole, pole.conjugate()],
                       lambda r, y, u: r[-1] - 1.2 / angle * (y[-1] - y[-2]),
                       horizon=round(15 / angle))


def hundred_rows(random):
    return open_loop(random, rows=100, noise=filtered(random, 100, [0.7]), size=0.2)


def hiding(random):
    return 0.6 * ordinary(random) + 0.4 * ringing(between(random, 4, 12), 0.1)


def triangle(random):
    drive = signal.sawtooth(2 * np.pi * np.arange(2300) / between(random, 120, 400), 0.5)
    return open_loop(random, hiding(random), 800, drive, size=0.05)


def two_sines(random):
    angle = between(random, 0.03, 0.08) * np.arange(2300)
    drive = (np.sin(angle) + np.sin(2.7 * angle)) / 2
    return open_loop(random, hiding(random), 800, drive, size=0.05)


def short_step(random):
    """The test ends long before the slow part has."""
    response = 0.7 * lags(between(random, 3, 8)) + 0.3 * lags(between(random, 100, 250))
    log = open_loop(random, response, 130, np.r_[np.zeros(10), np.ones(120)], size=0.05,
                    horizon=1500)
    log.declared = "records(start = rest)"
    return log


def fast_square(random):
    response = 0.6 * lags(between(random, 1, 3)) + 0.4 * lags(between(random, 40, 150))
    drive = np.sign(np.sin(2 * np.pi * (np.arange(2100) + 0.5) / (2 * random.integers(4, 10))))
    return open_loop(random, response, drive=drive, horizon=800)


def drowned(random):
    return open_loop(random, noise=filtered(random, 600, [0.9]), size=3)


def quiet_setpoint(random):
    """Disturbances move the loop far more than its setpoint does."""
    time = between(random, 8, 25)

    def control(r, y, u):
        return u + 1.5 * ((r[-1] - y[-1]) * (1 + 1 / time) - (r[-2] - y[-2]))
    noise = filtered(random, 1200, [0.95, 0.5]) + 0.05 * filtered(random, 1200)
    return closed_loop(random, [np.exp(-1 / time), 0.5], control, noise=noise)


TELLING = [white_noise, arma_noise, smooth_noise, ringing_noise, heavy_tails, glitch_bursts, hum,
           a_third_missed, slow_sensor, switched_on, eight_lags, late_resonance, close_modes,
           recycle, lead, chirp, staircase, pulse_test, saturating, clipped_sensor, four_inputs,
           many_runs, gain_changes, late_controller, level_control, unstable, flutter]
SCANT = [hundred_rows, triangle, two_sines, short_step, fast_square, drowned, quiet_setpoint]
