"""Code that is built once and run many times, each time on a fresh tile."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from . import _native
from ._arguments import whole
from ._errors import InputError, warn
from ._fields import Dealer, Declarations, Value, joined
from ._progress import Progress, callback
from ._run import MapRun, Run
from ._sources import Defines, Path, Paths, Sources, absolute, spelled

Engine = Literal["fast", "strict"]
Kind = Literal["worker", "multi", "supervisor"]
Target = Literal["ipu1", "ipu2", "ipu21"]


class _Kernel:
    _ENTRY: ClassVar[str]
    _TABLE: ClassVar[str]

    def __init__(
        self,
        entry: Value,
        sources: Sources,
        declared: Declarations | None,
        settings: Mapping[str, Value | None],
    ) -> None:
        self._title, self._sources = str(entry), sources
        self._declared: dict[str, Mapping[str, Value]] = {
            name: it if isinstance(it, Mapping) else {"type": it} for name, it in (declared or {}).items()
        }
        self._settings: dict[str, Any] = {
            "sources": sources.paths,
            "includes": sources.includes,
            "defines": sources.defines,
            self._ENTRY: entry,
            **self._keys(settings),
        }
        self._native = _native.Callable(dict(sources.texts))
        warnings, self._axes = self._native.build({**self._settings, self._TABLE: self._declared})
        warn(warnings, 2)

    def _keys(self, settings: Mapping[str, Any]) -> dict[str, Value]:
        """The keys of a case that keyword arguments stand for."""
        keys = {key.removesuffix("_"): value for key, value in settings.items() if value is not None}
        for key in keys.keys() & {"sweep", "sources", "includes", "defines", self._ENTRY, self._TABLE}:
            cure = "write a loop" if key == "sweep" else f"give it to {type(self).__name__}()"
            raise InputError(f"`{key}` has no place in a run; {cure}")
        if "placement" in keys:
            keys["sweep"] = {"placement": [keys.pop("placement")]}
        return keys

    def _case(self, fields: Mapping[str, Value] | None, keys: Mapping[str, Value]) -> dict[str, Value]:
        if not isinstance(fields, Mapping | None):
            raise InputError(f"the {self._TABLE} go in a dict, by their names")
        return {**self._settings, **keys, self._TABLE: joined(self._declared, fields or {})}

    def run(
        self,
        fields: Mapping[str, Value] | None = None,
        *,
        check: bool = False,
        engine: Engine = "fast",
        progress: Progress = False,
        **settings: Value,
    ) -> Run:
        """Runs it once. The arrays that are given do not change.

        Args:
            fields: By name, each a number, an array, a list of rows, or a dict like the entry of a case.
            check: Whether the checkers watch. What they find is in `Run.findings`.
            engine: Both give the same results and cycles.
            progress: `True` to show the cycles so far, or a function of those and of `None`.
            settings: `placement`, or any other key of a case, such as `fp`, `seed`, `state` or `expect`.

        Raises:
            InputError: If a field is missing, unknown, or has a wrong shape or value.
            Fault: If the code faults, or reaches `max_cycles`.
            Mismatch: If the run does not meet `expect`, or reads past its fields.
        """
        call = self._native.call(self._case(fields, self._keys(settings) if settings else {}))
        return _run(call, self._title, engine, check, progress)

    def map(
        self,
        fields: Mapping[str, Value],
        *,
        tiles: int | None = None,
        check: bool = False,
        engine: Engine = "fast",
        progress: Progress = False,
        **settings: Value,
    ) -> MapRun:
        """Runs it on many tiles at once, tile t with `seed` plus t. A single vertex has t in `$TILE_ID`.

        A value that has one axis more than its field is dealt out: row t of a 2-D array is tile t's
        vector, and entry t of a 1-D array its number. All tiles get a copy of any other value.

        Args:
            tiles: How many. It is needed only if no value is dealt out.

        The rest is as for `run`. If several tiles fail, the lowest is reported.
        """
        if not isinstance(fields, Mapping):
            raise InputError(f"the {self._TABLE} go in a dict, by their names")
        keys = {**self._settings, **self._keys(settings)}
        dealer = Dealer(self._axes_with(fields, keys), fields)
        counts = {f"`{name}`": count for name, count in dealer.counts.items()}
        count = _tile_count(
            counts if tiles is None else {**counts, "`tiles`": whole("`tiles`", tiles)},
            keys.get("target", "ipu2"),
        )
        cases = [
            self._case(dealer.fields(tile), {**keys, **self._on_tile(keys, tile)}) for tile in range(count)
        ]
        with callback(progress) as show:
            ended = self._native.map(cases, engine, check, show)
        return MapRun([Run(call, self._title, it, tile)._checked() for tile, (call, it) in enumerate(ended)])

    def _axes_with(self, fields: Mapping[str, Value], keys: Mapping[str, Value]) -> Mapping[str, int]:
        """The axes of the fields, to which a call may give types of its own."""
        types = {
            name: {"type": it["type"]}
            for name, it in fields.items()
            if isinstance(it, Mapping) and "type" in it
        }
        return (
            self._native.build({**keys, self._TABLE: {**self._declared, **types}})[1] if types else self._axes
        )

    def _on_tile(self, keys: Mapping[str, Any], tile: int) -> dict[str, Value]:
        launch = keys.get("launch", {})
        if not isinstance(launch, Mapping) or "tile" in launch:
            raise InputError("in a `map`, `launch` is a dict without `tile`")
        is_one_vertex = isinstance(keys.get("vertex"), str)
        own: dict[str, Value] = {"launch": {**launch, "tile": tile}} if is_one_vertex else {}
        if "generators" in launch and "seed" not in keys:
            return own
        return {**own, "seed": (whole("`seed`", keys.get("seed", 0)) + tile) % 2**32}

    def __repr__(self) -> str:
        return f"<ipu.{type(self).__name__} {self._title}>"


def _run(call: _native.Call, title: str, engine: Engine, check: bool, progress: Progress) -> Run:
    with callback(progress) as show:
        return Run(call, title, call.run(engine, check, show))._checked()


def _tile_count(counts: Mapping[str, int], target: str) -> int:
    if not counts:
        raise InputError("no value has an axis for the tiles; give a vector a 2-D array, or give `tiles`")
    if len(set(counts.values())) > 1:
        raise InputError(
            "the numbers of tiles differ: " + ", ".join(f"{n} for {name}" for name, n in counts.items())
        )
    (name, count), most = next(iter(counts.items())), _native.tiles_of(target)
    if not 1 <= count <= most:
        raise InputError(f"{name} is for {count} tiles, and {target} has 1 to {most}")
    return count


class Vertex(_Kernel):
    """A vertex in assembly or C++, which is built here, once.

    Args:
        name: Its class, such as `Scale<float>`, or a symbol. A list runs several in order.
        sources: Assembly, object and C++ files.
        asm, cpp: Code as a string.
        target: The chip. By default it is ipu2.
        includes: Directories to search for headers.
        defines: Macros: a dict, or texts such as `N=4`.
        kind: How it is launched, unless a C++ class says so.
        fields: Without a C++ class, the C++ type of each field, in order. A dict in place of a type can
            say more, as an entry of a case does.
        settings: Any other key of a case, for all runs. Write `class_` for `class`.

    Raises:
        BuildError: If the code does not compile, assemble or link.
    """

    _ENTRY, _TABLE = "vertex", "fields"

    def __init__(
        self,
        name: str | Sequence[Value],
        sources: Paths = (),
        *,
        asm: str | None = None,
        cpp: str | None = None,
        target: Target | None = None,
        includes: Paths = (),
        defines: Defines = (),
        kind: Kind | None = None,
        fields: Declarations | None = None,
        **settings: Value,
    ) -> None:
        code = Sources.of(sources, asm, cpp, includes, defines)
        super().__init__(name, code, fields, {"target": target, "kind": kind, **settings})


class Function(_Kernel):
    """A plain function in assembly or C++. What it returns is `Run.result`.

    Args:
        arguments: The C++ type of each, in order, unless the C++ or a mangled name says so.
        returns: The same for its result.

    The rest is as for `Vertex`.
    """

    _ENTRY, _TABLE = "function", "arguments"

    def __init__(
        self,
        name: str,
        sources: Paths = (),
        *,
        asm: str | None = None,
        cpp: str | None = None,
        target: Target | None = None,
        includes: Paths = (),
        defines: Defines = (),
        kind: Kind | None = None,
        arguments: Declarations | None = None,
        returns: str | None = None,
        **settings: Value,
    ) -> None:
        code = Sources.of(sources, asm, cpp, includes, defines)
        super().__init__(
            name, code, arguments, {"target": target, "kind": kind, "returns": returns, **settings}
        )


class Statement(_Kernel):
    """An `asm` statement of a C++ file, by its number from 1. A list runs several in order.

    Args:
        operands: The C++ type of each.

    The rest is as for `Vertex`.
    """

    _ENTRY, _TABLE = "asm", "operands"

    def __init__(
        self,
        number: int | Sequence[int],
        sources: Paths = (),
        *,
        cpp: str | None = None,
        target: Target | None = None,
        includes: Paths = (),
        defines: Defines = (),
        kind: Kind | None = None,
        operands: Declarations | None = None,
        **settings: Value,
    ) -> None:
        code = Sources.of(sources, None, cpp, includes, defines)
        super().__init__(number, code, operands, {"target": target, "kind": kind, **settings})


def run_case(
    path: Path,
    *,
    point: str | Mapping[str, object] | None = None,
    target: Target | None = None,
    includes: Paths = (),
    defines: Defines = (),
    check: bool = False,
    engine: Engine = "fast",
    progress: Progress = False,
) -> Run:
    """Runs a case file, as `ipu run` does. Of a sweep it runs the first point that has the values in `point`.

    Raises:
        Mismatch: If the run does not meet the case's expectations.
    """
    if isinstance(point, Mapping):
        point = ",".join(f"{name}={value}" for name, value in point.items()) or None
    call = _native.Call.read(os.path.abspath(path), target, absolute(includes), spelled(defines), point)
    warn(call.warnings(), 1)
    return _run(call, os.fspath(path), engine, check, progress)
