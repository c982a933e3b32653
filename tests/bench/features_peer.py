"""Equation (8) for a Laguerre model with a data-frame reader and SciPy, timed without imports.

usage: features_peer.py pandas|polars RECORD POLE PRIOR_MEAN
"""

import importlib
import json
import sys
import time

import numpy as np
from scipy import linalg, signal


def laguerre_states(inputs, order, pole):
    states = np.empty((order, len(inputs)))
    states[0] = signal.lfilter([0, np.sqrt(1 - pole**2)], [1, -pole], inputs)
    for k in range(1, order):
        states[k] = signal.lfilter([-pole, 1], [1, -pole], states[k - 1])
    return states.T


def main():
    reader = importlib.import_module(sys.argv[1])
    prior = np.array(json.loads(sys.argv[4]))
    times = []
    for _ in range(3):
        start = time.perf_counter()
        table = reader.read_csv(sys.argv[2])
        states = laguerre_states(table["u"].to_numpy(), len(prior), float(sys.argv[3]))
        information = np.eye(len(prior)) + states.T @ states / 0.25
        mean = linalg.solve(information, prior + states.T @ table["y"].to_numpy() / 0.25)
        times.append(time.perf_counter() - start)
    print(json.dumps({"seconds": min(times), "mean": mean.tolist(), "version": reader.__version__}))


if __name__ == "__main__":
    main()
