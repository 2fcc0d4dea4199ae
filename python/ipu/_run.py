"""The results of runs of kernels and cases."""

from __future__ import annotations

import html
import json
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from . import _native
from ._errors import Fault, Mismatch
from ._findings import Finding, finding
from ._profile import Profile


@dataclass(frozen=True)
class TileRun:
    """What one of a case's `tiles` has given: its physical id, its cycles and its outputs."""

    tile: int
    cycles: int
    fields: dict[str, Any]


class Run:
    """The result of one run. A notebook shows it as a table.

    Attributes:
        fields: Each output by name: a NumPy scalar, an array, or for uneven rows a list of arrays.
        cycles: From the first instruction to the end of the last.
        tile: Its place in a `map`.
        tiles: Each of a case's `tiles`. `fields` then has an entry for each of them, as that of a `map` does.
    """

    def __init__(self, call: _native.Call, title: str, ended: _native.Ended, tile: int | None = None) -> None:
        self._call, self._title, self.tile = call, title, tile
        self.cycles: int = ended[0]
        self.fields: dict[str, Any] = ended[1]
        self._report, self._messages = ended[2:4]
        self.tiles = [TileRun(*own) for own in ended[4]]
        if self.tiles:
            self.fields = {
                name: _stacked([it.fields[name] for it in self.tiles]) for name in self.tiles[0].fields
            }

    @cached_property
    def report(self) -> dict[str, Any]:
        """What `ipu run --json` prints, less the `fields`."""
        report: dict[str, Any] = json.loads(self._report)
        for part in [report, *report.get("tiles", [])]:
            del part["fields"]
        return report

    @property
    def result(self) -> Any:
        """What a function has returned."""
        return self.fields.get("result")

    @cached_property
    def findings(self) -> list[Finding]:
        """What the checkers found, if `check` was on."""
        found = zip(self.report["findings"], self._messages, strict=False)
        return [finding(details, text, self.tile) for details, text in found]

    @property
    def compiler(self) -> str | None:
        """The name of our compiler, if it made any of the code."""
        name: str | None = self.report.get("compiler")
        return name

    @property
    def printed(self) -> str:
        """What `printf` wrote."""
        return "".join(line["text"] + "\n" for line in self.report.get("printed", {"lines": []})["lines"])

    @cached_property
    def profile(self) -> Profile:
        """Where the cycles went. The first use repeats the run under a profiler."""
        return Profile(self._call.profile(self._title))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the call as the case `NAME.toml`, with its data in `NAME.files`, for `ipu debug`."""
        self._call.save(path)

    def _checked(self) -> Run:
        """Raises if it has faulted or missed an expectation."""
        if not self._messages:
            return self
        place = "" if self.tile is None else f"on tile {self.tile}, "
        # The last message is that of the fault, and those before it may give its cause.
        message = place + "\n\n".join([self._messages[-1].removeprefix("error: "), *self._messages[:-1]])
        error: Fault | Mismatch
        mishaps = [{**it, **it["at"]} for it in self.report.get("mishaps", []) if it["is_error"]]
        if self.report["fault"]:
            error = Fault(message, json.dumps({"tile": self.tile, **self.report["fault"]}))
        elif mishaps:
            error = Fault("\n\n".join(self._messages).removeprefix("error: "), json.dumps(mishaps[0]))
        elif self.report["mismatches"]:
            error = Mismatch(message)
        else:
            return self
        error.run = self
        raise error

    def __repr__(self) -> str:
        return _summary(self._title, self)

    def _repr_html_(self) -> str:
        return _table(self._title, self)


class MapRun:
    """The result of one vertex on many tiles.

    Attributes:
        runs: The run of each tile.
        cycles: Those of the slowest tile.
    """

    def __init__(self, runs: list[Run]) -> None:
        self.runs = runs
        self._slowest = max(runs, key=lambda run: run.cycles)
        self._title = f"{self._slowest._title} on {len(runs)} tiles"
        self.cycles: int = self._slowest.cycles

    @cached_property
    def fields(self) -> dict[str, Any]:
        """Each output by name, with an entry for each tile: an array or, if their shapes differ, a list."""
        return {name: _stacked([run.fields[name] for run in self.runs]) for name in self._slowest.fields}

    @cached_property
    def findings(self) -> list[Finding]:
        """What the checkers found on any tile, if `check` was on."""
        return [found for run in self.runs if run._messages for found in run.findings]

    @property
    def compiler(self) -> str | None:
        """The name of our compiler, if it made any of the code."""
        return self._slowest.compiler

    @property
    def profile(self) -> Profile:
        """That of the slowest tile."""
        return self._slowest.profile

    def __repr__(self) -> str:
        return _summary(self._title, self)

    def _repr_html_(self) -> str:
        return _table(self._title, self)


def _stacked(parts: list[Any]) -> Any:
    are_alike = all(not isinstance(part, list) and part.shape == parts[0].shape for part in parts)
    return np.stack(parts) if are_alike else parts


def _summary(title: str, run: Run | MapRun) -> str:
    return f"<{title}: {run.cycles:,} cycles, fields {list(run.fields)}, {len(run.findings)} findings>"


def _table(title: str, run: Run | MapRun) -> str:
    most = 10
    with np.printoptions(threshold=24, linewidth=100):
        outputs = [(name, str(value)[:2000]) for name, value in run.fields.items()]
    rows = [("cycles", f"{run.cycles:,}"), *outputs, *((it.kind, str(it)) for it in run.findings[:most])]
    if len(run.findings) > most:
        rows.append(("", f"and {len(run.findings) - most:,} more findings"))
    head = '<th style="text-align: right; vertical-align: top; padding-right: 1em">'
    cell = '<td style="text-align: left"><pre style="margin: 0; white-space: pre-wrap">'
    body = "".join(
        f"<tr>{head}{html.escape(key)}</th>{cell}{html.escape(text)}</pre></td></tr>" for key, text in rows
    )
    return f"<table><caption>{html.escape(title)}</caption>{body}</table>"
