"""Showing how far a long run has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Callback = Callable[[int, "int | None"], object]
Progress = bool | Callback


class Line:
    """One line of standard error, which is written again and again."""

    def __init__(self) -> None:
        self.start, self.is_shown = time.monotonic(), False

    def __call__(self, done: int, total: int | None) -> None:
        state = f"{100 * done // total}%" if total else f"{done:,} cycles" if done else "preparing"
        self.is_shown = True
        print(f"\ripu: {state}, {time.monotonic() - self.start:.0f} s".ljust(40), end="", file=sys.stderr)
        sys.stderr.flush()


@contextmanager
def callback(progress: Progress) -> Iterator[Callback | None]:
    """What the `progress` argument asks for. However the run ends, so does its line."""
    if callable(progress) or not progress:
        yield progress if callable(progress) else None
        return
    line = Line()
    try:
        yield line
    finally:
        if line.is_shown:
            print(file=sys.stderr)
