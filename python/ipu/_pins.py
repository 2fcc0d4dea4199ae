"""The file of cycle counts that lies beside a test module."""

from __future__ import annotations

import json
import os
import shutil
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


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """A merge can leave two counts for one test."""
    table: dict[str, object] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"it has {key!r} twice; remove one")
        table[key] = value
    return table


def read(path: Path) -> dict[str, Pin]:
    """By the name of the test. Raises `ValueError` if the file holds anything else."""
    try:
        pins = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"cannot read {path}: {error}") from None
    if not isinstance(pins, dict):
        raise ValueError(f"cannot read {path}: it should be an object, with an entry for each test")
    for name, pin in pins.items():
        if not isinstance(pin, dict) or type(pin.get("cycles")) is not int:
            raise ValueError(f"cannot read {path}: {name!r} needs a whole number of `cycles`")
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
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
