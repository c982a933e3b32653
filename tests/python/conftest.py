import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """An empty folder with the examples' logs and specifications."""
    for file in [*EXAMPLES.glob("*.ltl"), *EXAMPLES.glob("*.csv")]:
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command():
    """Runs the program. The result has `json`, if that is what it printed."""

    def run(*words):
        done = subprocess.run([os.environ["LTLPC"], *words], capture_output=True, text=True)
        done.json = json.loads(done.stdout) if done.stdout.startswith("{") else None
        return done

    return run
