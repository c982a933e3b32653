"""From a DataFrame to a verdict, to tuned gains, to a python-control model.

Run it with `./dev python examples/dataframe.py`. The log is simulated.
"""

from importlib.util import find_spec
from pathlib import Path

import pandas

import ltlpc

here = Path(__file__).parent
spec = here / "exchanger.ltl"
log = pandas.read_csv(here / "exchanger.csv", comment="#")
plant = ltlpc.identify(spec, log)

# The gains that the log was taken with.
answer = ltlpc.verify(spec, plant, set={"kp": 3, "ti": "60 s"})
for name, result in answer.properties.items():
    print(f"{name}: {result.verdict}")

better = ltlpc.tune(spec, plant)
print(better.tuned, "meets all:", bool(better))

if find_spec("control"):
    print("gain", plant.to_control().dcgain())
