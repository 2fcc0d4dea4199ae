"""Graphs: variables and vertices on the tiles of a chip, and the programs that run them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import whole
from ._device import Device
from ._errors import InputError
from ._kernel import Target, Vertex
from ._sources import Defines, Paths, Sources
from ._tensor import Shape, Tensor, as_shape, native_of

Connection = Tensor | Sequence[Tensor] | ArrayLike

_CONTROL_LIMITS = {"bool": (0, 1), "int32": (-(2**31), 2**31 - 1)}


class ComputeSet:
    """Vertices that may run at the same time. `Graph.compute_set` makes one."""

    def __init__(self, graph: Graph, name: str) -> None:
        self._graph, self._native = graph, graph._native.add_compute_set(name)

    def add(self, vertex: str | Vertex, tile: int, fields: Mapping[str, Connection] | None = None) -> None:
        """Adds a vertex: a `Vertex`, a class of `Graph.add_source`, or a built-in kernel.

        A field takes any view on any tiles, and the exchange brings it. A field with rows takes a matrix
        or a list of views. One that is only read may take plain numbers.
        """
        name = vertex if isinstance(vertex, str) else self._graph._class_of(vertex)
        connections = {field: _connection(value) for field, value in (fields or {}).items()}
        self._graph._native.add_vertex(self._native, name, whole("`tile`", tile), connections)


def _connection(value: object) -> object:
    if isinstance(value, list | tuple) and value and all(isinstance(row, Tensor) for row in value):
        return [row._native for row in value]
    return value._native if isinstance(value, Tensor) else value


class Routine:
    """A program that can be called from many places, or run by itself. `Graph.routine` makes one."""

    def __init__(self) -> None:
        self._native: _native.Function | None = None

    def _as_program(self) -> _native.Program:
        if self._native is None:
            raise InputError("a routine can be used only after its `with` block has ended")
        program = _native.Program()
        program.call(self._native)
        return program


class Switch:
    """The arms of a branch on a value. `Graph.switch` makes one."""

    def __init__(self, graph: Graph, control: Tensor) -> None:
        self._graph, self._control = graph, control
        self._arms: dict[int | None, _native.Program] = {}

    @contextmanager
    def case(self, value: int) -> Iterator[None]:
        """The block runs if the control has this value."""
        limits = _CONTROL_LIMITS.get(str(self._control.dtype), (0, 2**32 - 1))
        yield from self._arm(whole(f"a case of {self._control!r}", value, *limits) % 2**32)

    @contextmanager
    def default(self) -> Iterator[None]:
        """The block runs if no case does."""
        yield from self._arm(None)

    def _arm(self, value: int | None) -> Iterator[None]:
        if value in self._arms or self._graph._blocks[-1] is not self:
            raise InputError("each arm comes once, directly within its `switch`")
        with self._graph._block() as body:
            yield
        self._arms[value] = body


class Graph:
    """Variables and vertices on the first `tiles` tiles of a chip, by default on all.

    `execute`, `copy` and arithmetic on tensors append to the main program, or to the innermost `with`
    block. `compile` then gives a `Device` that runs it.
    """

    def __init__(self, tiles: int | None = None, *, target: Target = "ipu2") -> None:
        self.tiles: int = _native.tiles_of(target) if tiles is None else whole("`tiles`", tiles)
        self.target = target
        self._native = _native.Graph(target, self.tiles)
        self._blocks: list[_native.Program | Switch] = [_native.Program()]
        self._classes: dict[Vertex, str] = {}
        self._sources: dict[str, tuple[object, ...]] = {}
        self._directory = os.getcwd()
        self._strings: dict[tuple[object, ...], str] = {}

    def add_source(
        self,
        sources: Paths = (),
        *,
        asm: str | None = None,
        cpp: str | None = None,
        includes: Paths = (),
        defines: Defines = (),
        optimize: int = 2,
    ) -> None:
        """Adds assembly and C++, from files or from strings. C++ declares its vertex classes."""
        self._add(Sources.of(sources, asm, cpp, includes, defines), optimize)

    def _add(self, sources: Sources, optimize: int) -> None:
        if optimize not in (0, 2):
            raise InputError("`optimize` takes 0 or 2")
        options = (sources.includes, sources.defines, optimize != 0)
        texts = dict(sources.texts)
        for path in sources.paths:
            text = texts.get(path)
            if text is not None:
                path = self._string_path(path, (text, options), sources.directory)
            if path not in self._sources:
                self._native.add_source(path, text, *options)
            if self._sources.setdefault(path, options) != options:
                raise InputError(f"{path} is in the graph already, with other macros or options")

    def _string_path(self, name: str, contents: object, directory: str) -> str:
        """Each string needs a name of its own, and finds its headers where it was given."""
        numbered = name.replace(">", f" {len(self._strings) + 1}>") if self._strings else name
        path = numbered if directory == self._directory else os.path.join(directory, numbered)
        return self._strings.setdefault((name, contents, directory), path)

    def _class_of(self, vertex: Vertex) -> str:
        if vertex not in self._classes:
            settings, declared = vertex._settings, vertex._declared
            known = {
                "sources",
                "includes",
                "defines",
                "vertex",
                "target",
                "optimize",
                "kind",
                "constraints",
                "scratch",
            }
            unknown = (settings.keys() - known) | {
                key for it in declared.values() for key in it if key != "type"
            }
            if unknown or not isinstance(settings["vertex"], str):
                raise InputError(f"a graph cannot honour {sorted(unknown) or 'the list'} of {vertex!r}")
            if settings.get("target", self.target) != self.target:
                raise InputError(f"{vertex!r} is for {settings['target']}, and the graph for {self.target}")
            self._add(vertex._sources, settings.get("optimize", 2))
            if declared or "kind" in settings or not vertex._axes:
                if vertex._axes.keys() - declared.keys():
                    raise InputError(
                        f"in a graph, {vertex!r} takes its kind and its types from its C++ alone"
                    )
                types = [(name, str(it.get("type"))) for name, it in declared.items()]
                extras = (np.atleast_1d(settings.get(key, [])).tolist() for key in ("constraints", "scratch"))
                self._native.add_class(settings["vertex"], settings.get("kind", "worker"), types, *extras)
            self._classes[vertex] = settings["vertex"]
        return self._classes[vertex]

    def variable(
        self, name: str, shape: Shape, dtype: DTypeLike = np.float32, *, expose: bool = True
    ) -> Tensor:
        """A new variable, which is on no tile yet. Unless it is exposed, it may share memory with others."""
        extents = as_shape(shape)
        if any(extent < 0 for extent in extents):
            raise InputError(f"`{name}` cannot have the shape {shape}")
        return self._variable(name, self._native.add_variable(name, dtype, extents), expose)

    def variable_like(
        self, name: str, model: Tensor, dtype: DTypeLike | None = None, *, expose: bool = True
    ) -> Tensor:
        """A new variable with the shape and the tiles of `model`, and by default with its type."""
        native = self._native.add_variable_like(
            name, model.dtype if dtype is None else dtype, native_of(model)
        )
        return self._variable(name, native, expose)

    def _variable(self, name: str, native: _native.Tensor, expose: bool) -> Tensor:
        tensor = Tensor(self, native, name)
        return self.expose(tensor) if expose else tensor

    def constant(self, name: str, values: ArrayLike, dtype: DTypeLike = np.float32) -> Tensor:
        """A new variable that is never written, and is on no tile yet."""
        return Tensor(self, self._native.add_constant(name, dtype, values), name)

    def expose(self, tensor: Tensor) -> Tensor:
        """Lets a `Device` read and write a tensor, such as the result of arithmetic. Returns it."""
        self._native.expose(native_of(tensor))
        return tensor

    def set_tile(self, tensor: Tensor, tile: int) -> None:
        """Puts every element of a view on one tile."""
        self._native.set_tile(native_of(tensor), whole("`tile`", tile))

    def map_linearly(self, tensor: Tensor) -> None:
        """Deals the elements of a view to the tiles, in row-major order."""
        self._native.map_linearly(native_of(tensor))

    def compute_set(self, name: str) -> ComputeSet:
        """A new compute set, without vertices."""
        return ComputeSet(self, name)

    @property
    def _program(self) -> _native.Program:
        block = self._blocks[-1]
        if isinstance(block, Switch):
            raise InputError("within a branch, work belongs in one of its arms")
        return block

    def execute(self, vertices: ComputeSet) -> None:
        """Runs a compute set."""
        self._program.execute(vertices._native)

    def copy(self, source: Tensor, destination: Tensor) -> None:
        """Copies between views of one type and size. Every element is read before any is written."""
        self._program.copy(native_of(source), native_of(destination))

    def undefine(self, tensor: Tensor) -> None:
        """Says that a tensor's values are no longer needed."""
        self._program.undefine(native_of(tensor))

    def call(self, routine: Routine) -> None:
        """Runs a routine."""
        self._program.append(routine._as_program())

    @contextmanager
    def _block(self) -> Iterator[_native.Program]:
        body = _native.Program()
        self._blocks.append(body)
        try:
            yield body
        finally:
            self._blocks.pop()

    @contextmanager
    def repeat(self, count: int) -> Iterator[None]:
        """The block runs so many times."""
        count = whole("`repeat`", count)
        with self._block() as body:
            yield
        self._program.repeat(count, body)

    @contextmanager
    def while_(self, predicate: Tensor | Callable[[], Tensor]) -> Iterator[None]:
        """The block runs for as long as one bool or integer is not zero.

        The work of a function, as in `while_(lambda: n > 0)`, is done before each pass. A plain `n > 0` is
        computed only once, so the block must update a tensor itself.
        """
        with self._block() as condition:
            native = native_of(predicate() if callable(predicate) else predicate)
        with self._block() as body:
            yield
        self._program.repeat_while(condition, native, body)

    @contextmanager
    def if_(self, predicate: Tensor) -> Iterator[None]:
        """The block runs if one bool or integer is not zero. For an `else`, `switch` on it."""
        with self.switch(predicate) as branch:
            branch._arms[0] = _native.Program()
            with branch.default():
                yield

    @contextmanager
    def switch(self, control: Tensor) -> Iterator[Switch]:
        """Branches on one bool or integer. Each arm in the block is a `Switch.case` or `Switch.default`."""
        native, switch = native_of(control), Switch(self, control)
        self._blocks.append(switch)
        try:
            yield switch
        finally:
            self._blocks.pop()
        cases = [(value, arm) for value, arm in switch._arms.items() if value is not None]
        self._program.switch(native, cases, switch._arms.get(None, _native.Program()))

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        """The cycles of the block are reported under this name."""
        with self._block() as body:
            yield
        self._program.phase(name, body)

    @contextmanager
    def routine(self) -> Iterator[Routine]:
        """The block runs only where it is given to `call`, or to `compile` and then to `Device.run`."""
        routine = Routine()
        with self._block() as body:
            yield routine
        routine._native = self._native.add_function(body)

    def compile(
        self,
        *routines: Routine,
        check: bool = False,
        poison: bool = False,
        fp: Sequence[str] = (),
        seed: int = 0,
        max_cycles: int | None = None,
    ) -> Device:
        """Compiles the main program, and any routines that are to run by themselves, and loads a device.

        Args:
            check: Whether the checkers watch every vertex.
            poison: Whether memory and registers start as NaNs, and not as zeros.
            fp: Floating-point modes, named as in a case.
            seed: For the workers' random numbers.
            max_cycles: The most of one run. By default it is 1,000,000,000.
        """
        if len(self._blocks) > 1:
            raise InputError("a graph cannot be compiled within one of its `with` blocks")
        programs = [self._program, *(routine._as_program() for routine in routines)]
        modes = [fp] if isinstance(fp, str) else list(fp)
        seed = whole("`seed`", seed)
        max_cycles = None if max_cycles is None else whole("`max_cycles`", max_cycles, 0, 2**64 - 1)
        options = {"check": check, "poison": poison, "fp": modes, "seed": seed, "max_cycles": max_cycles}
        return Device(_native.Device(self._native, programs, options), routines)
