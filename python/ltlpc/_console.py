"""Where a command's messages and progress go."""

import sys
import time
from collections.abc import Callable

Progress = Callable[[str, float], object] | bool | None


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Console:
    """Writes to sys.stderr, which a notebook shows under its cell."""

    def __init__(self, progress: Progress = None) -> None:
        self._progress = progress
        self._width = 0
        self._start = time.monotonic()

    def write(self, text: str) -> None:
        self.clear()
        print(text, end="", file=sys.stderr, flush=True)

    def progress(self, task: str, fraction: float) -> None:
        if callable(self._progress):
            self._progress(task, fraction)
        elif self._progress or (self._progress is None and _is_watched()):
            share = f" {fraction:.0%}" if fraction > 0 else ""
            line = f"{task}{share} ({time.monotonic() - self._start:.0f} s)".ljust(self._width)
            self._width = len(line)
            print("\r" + line, end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._width > 0:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)
        self._width = 0
