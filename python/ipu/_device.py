"""A compiled graph on an emulated chip."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arguments import as_array
from ._errors import InputError, warn
from ._findings import Finding, of_graph
from ._profile import Profile
from ._progress import Progress, callback
from ._tensor import Tensor, native_of

if TYPE_CHECKING:
    from ._graph import Routine


class Cost:
    """Cycles of the whole chip: in all, and by what they were spent on. `instructions` is of all tiles."""

    def __init__(self, counts: Mapping[str, Any]) -> None:
        self.cycles: int = counts["cycles"]
        self.compute_cycles: int = counts["compute_cycles"]
        self.exchange_cycles: int = counts["exchange_cycles"]
        self.sync_cycles: int = counts["sync_cycles"]
        self.instructions: int = counts["instructions"]

    def __repr__(self) -> str:
        parts = (
            f"{self.compute_cycles:,} compute, {self.exchange_cycles:,} exchange, {self.sync_cycles:,} sync"
        )
        return f"<ipu.{type(self).__name__}: {self.cycles:,} cycles ({parts})>"


class Report(Cost):
    """The cost of one run on a chip.

    Attributes:
        phases: The cost of each phase, by name.
        findings: What the checkers found, if they were on.
        profile: Where the cycles went, if `profile=True` was given.
        compiler: The name of our compiler, if it made any of the code.
        report: All the figures, with the keys of the command's JSON.
    """

    def __init__(
        self, report: str, findings: Sequence[tuple[str, str]], profile: _native.Profile | None
    ) -> None:
        self.report: dict[str, Any] = json.loads(report)
        super().__init__(self.report)
        self.phases: dict[str, Cost] = {phase["name"]: Cost(phase) for phase in self.report["phases"]}
        self.findings: list[Finding] = of_graph(findings)
        self.profile: Profile | None = None if profile is None else Profile(profile)
        self.compiler: str | None = self.report.get("compiler")


class Device:
    """A chip with a graph on it, from `Graph.compile`.

    `device[tensor] = array` writes any view of exposed variables, and `device[tensor]` reads a copy. They
    keep their values from run to run. After a fault or Ctrl-C, a device can be read but runs no more.
    """

    def __init__(self, native: _native.Device, routines: Sequence[Routine]) -> None:
        self._native, self._programs = native, [None, *routines]

    def __getitem__(self, tensor: Tensor) -> NDArray[Any]:
        return self._native.read(native_of(tensor))

    def __setitem__(self, tensor: Tensor, values: ArrayLike) -> None:
        native, name = native_of(tensor), f"`{tensor.name}`"
        array = as_array(name, values)
        self._native.write(name, native, array if array.ndim else np.broadcast_to(array, tensor.shape))

    def _index(self, routine: Routine | None) -> int:
        if routine not in self._programs:
            raise InputError("give the routine to `Graph.compile` to run it by itself")
        return self._programs.index(routine)

    def run(
        self, routine: Routine | None = None, *, profile: bool = False, progress: Progress = False
    ) -> Report:
        """Runs the main program, or a routine.

        Args:
            profile: Whether to make `Report.profile`. The run is then slower.
            progress: `True` to show it, or a function of the steps that are done and of their total.

        Raises:
            Fault: If a vertex faults, or the run reaches its cycle limit.
        """
        with callback(progress) as show:
            report, made = self._native.run(self._index(routine), "graph" if profile else None, show)
        return Report(report, self._native.findings(), made)

    @property
    def findings(self) -> list[Finding]:
        """What the checkers have found since the device was loaded, also in a run that failed."""
        return of_graph(self._native.findings())

    @property
    def printed(self) -> str:
        """What `printf` wrote in the last run."""
        return self._native.printed()

    @property
    def memory(self) -> dict[int, int]:
        """The bytes in use on each tile that has any work."""
        return dict(self._native.memory())

    def save_vertex(
        self,
        path: str | os.PathLike[str],
        routine: Routine | None = None,
        *,
        vertex: str | None = None,
        tile: int | None = None,
        superstep: int | None = None,
        index: int | None = None,
    ) -> None:
        """Runs a copy of the device as far as the first vertex that matches, and saves that as a case.

        `index` is its place in its compute set. For a `Fault`, whose `details` say which vertex it was,
        use a device that has the same inputs and has not run.
        """
        difference = self._native.save_vertex(path, self._index(routine), (vertex, tile, superstep, index))
        warn([difference] if difference else [], 1)
