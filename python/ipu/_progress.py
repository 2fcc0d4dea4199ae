"""Showing how far a long run has come."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

Callback = Callable[[int, "int | None"], object]
Progress = bool | Callback


class Line:
    """One line of standard error, which is written again and again."""

    def __init__(self) -> None:
        self.start = time.monotonic()

    def __call__(self, done: int, total: int | None) -> None:
        state = f"{100 * done // total}%" if total else f"{done:,} cycles" if done else "preparing"
        end = "\n" if done == total else ""
        print(f"\ripu: {state}, {time.monotonic() - self.start:.0f} s".ljust(40), end=end, file=sys.stderr)
        sys.stderr.flush()


def callback(progress: Progress) -> Callback | None:
    """What the `progress` argument asks for."""
    return progress if callable(progress) else Line() if progress else None
