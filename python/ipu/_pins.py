"""The file of cycle counts that lies beside a test module."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict


class Pin(TypedDict, total=False):
    """A count, and what it was blessed under."""

    cycles: int
    timing_model: int
    compiler: str


def beside(module: Path) -> Path:
    """`test_x.cycles.json` for `test_x.py`."""
    return module.with_suffix(".cycles.json")


def read(path: Path) -> dict[str, Pin]:
    """By the name of the test. Raises `ValueError` if the file holds anything else."""
    try:
        pins = json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    if not isinstance(pins, dict) or not all(
        isinstance(it, dict) and type(it.get("cycles")) is int for it in pins.values()
    ):
        raise ValueError(f"cannot read {path}: each of its entries needs a whole number of `cycles`")
    return pins


def update(path: Path, news: Mapping[str, Pin]) -> None:
    """Changes some counts and keeps the others. The file is replaced in one step."""
    lines = (
        f"  {json.dumps(name)}: {json.dumps(pin)}" for name, pin in sorted({**read(path), **news}.items())
    )
    text, real = "{\n" + ",\n".join(lines) + "\n}\n", path.resolve()
    draft = real.with_name(f".{real.name}.{os.getpid()}")
    try:
        draft.write_text(text)
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
