"""What the checkers find."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Finding:
    """A mistake that a checker has found. `str` gives the whole message, with its source lines.

    `details` has all that `ipu run --json` says of it.
    """

    kind: str
    severity: str
    message: str
    file: str | None
    line: int | None
    tile: int | None
    details: Mapping[str, Any] = field(repr=False)
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def finding(details: Mapping[str, Any], text: str, tile: int | None = None) -> Finding:
    """From the command's JSON."""
    known = (details[key] for key in ("kind", "severity", "message", "file", "line"))
    kind, severity, message, file, line = known
    return Finding(kind, severity, message, file, line, details.get("tile", tile), details, text)


def of_graph(findings: Iterable[tuple[str, str]]) -> list[Finding]:
    """From the extension's reports and messages."""
    return [finding(json.loads(report), text) for report, text in findings]
