"""Tensors: views of a graph's variables, with NumPy's indexing."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _native
from ._arguments import whole
from ._errors import InputError

if TYPE_CHECKING:
    from ._graph import Graph

Index = SupportsIndex | slice | EllipsisType | None
Shape = int | Sequence[int]


def as_shape(*extents: Shape) -> list[int]:
    """From one number, several, or a sequence of them."""
    flat = (extent for part in extents for extent in np.array(part, object, ndmin=1))
    return [whole("an extent or an axis", extent, 1 - 2**32) for extent in flat]


def native_of(tensor: object) -> _native.Tensor:
    """What the extension takes for a tensor."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"this takes a tensor of the graph, not a value of type {type(tensor).__name__}")
    return tensor._native


class Tensor:
    """A view of the variables of a `Graph`. Indexing, `reshape` and `T` copy nothing.

    An assignment, as in `a[1:] = b[:-1]`, adds a copy to the program that is being built. So does
    arithmetic add its work: `+ - * / @`, comparisons, `& | ^ ~`, and the methods below.
    """

    __array_ufunc__ = None

    def __init__(self, graph: Graph, native: _native.Tensor, name: str) -> None:
        self._graph, self._native, self.name = graph, native, name
        self.shape: tuple[int, ...] = tuple(native.shape())
        self._place: tuple[Tensor, object] | None = None

    def _view(self, native: _native.Tensor) -> Tensor:
        return Tensor(self._graph, native, self.name)

    @property
    def dtype(self) -> np.dtype[Any] | str:
        """A NumPy type or, for FP8, `f143` or `f152`."""
        name = self._native.dtype()
        return np.dtype(name) if name.startswith("<") else name

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a tensor without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<ipu.Tensor {self.name} {self.shape} {self.dtype}>"

    def __bool__(self) -> NoReturn:
        raise TypeError("a tensor has no value until the graph runs; branch with `Graph.if_`")

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(f"`{self.name}` has no values of its own; read it from a device, as `device[tensor]`")

    def __getitem__(self, key: Index | tuple[Index, ...]) -> Tensor:
        indices = list(key) if isinstance(key, tuple) else [key]
        rest = self.ndim - sum(index is not None and index is not ... for index in indices)
        gaps = [at for at, index in enumerate(indices) if index is ...]
        if rest < 0 or len(gaps) > 1:
            raise IndexError(f"too many indices for {self!r}")
        gap = gaps[0] if gaps else len(indices)
        indices[gap : gap + 1] = [slice(None)] * rest
        native, axis, shape = self._native, 0, []
        for index in indices:
            if index is None:
                shape.append(1)
                continue
            chosen = self._chosen(axis, index)
            native = _taken(native, axis, chosen)
            shape += [len(chosen)] if isinstance(index, slice) else []
            axis += 1
        view = self._view(native.reshape(shape))
        view._place = (self, key)
        return view

    def _chosen(self, axis: int, index: object) -> range:
        entries = range(self.shape[axis])
        if isinstance(index, slice):
            return entries[index]
        if isinstance(index, bool) or not isinstance(index, int | np.integer):
            raise IndexError(
                "a tensor takes integers, slices, `...` and `None`; `ipu.concatenate` joins views"
            )
        if not -len(entries) <= index < len(entries):
            raise IndexError(f"index {index} is beyond axis {axis} of {self!r}")
        return range(entries[index], entries[index] + 1)

    def __setitem__(self, key: Index | tuple[Index, ...], value: Tensor | ArrayLike) -> None:
        # After `a[key] += b`, Python assigns the view that it has just updated.
        place = value._place if isinstance(value, Tensor) else None
        if place is None or place[0] is not self or place[1] is not key:
            view = self[key]
            self._graph.copy(self._operand(value).broadcast_to(view.shape), view)

    def reshape(self, *shape: Shape) -> Tensor:
        """The same elements in row-major order. One extent may be -1."""
        extents = as_shape(*shape)
        known = math.prod(extent for extent in extents if extent != -1)
        if extents.count(-1) == 1 and known > 0:
            extents[extents.index(-1)] = self.size // known
        if any(extent < 0 for extent in extents):
            raise InputError(f"{self!r} cannot have the shape {tuple(extents)}")
        return self._view(self._native.reshape(extents))

    def flatten(self) -> Tensor:
        """All elements on one axis."""
        return self.reshape(self.size)

    def transpose(self, *axes: Shape) -> Tensor:
        """With its axes in another order, by default in reverse."""
        return self._view(self._native.transpose(self._axes(as_shape(*axes)) or self._axes(None)[::-1]))

    @property
    def T(self) -> Tensor:
        """With its axes in reverse."""
        return self.transpose()

    def broadcast_to(self, shape: Shape) -> Tensor:
        """Repeated by NumPy's rules. It can be read, but not written."""
        extents = as_shape(shape)
        if any(extent < 0 for extent in extents):
            raise InputError(f"{self!r} cannot have the shape {tuple(extents)}")
        return self._view(self._native.broadcast(extents))

    def _axes(self, axes: Shape | None) -> list[int]:
        chosen = list(range(self.ndim)) if axes is None else as_shape(axes)
        if not all(-self.ndim <= axis < self.ndim for axis in chosen):
            raise InputError(f"{self!r} has no axis {axes}")
        return [axis % self.ndim for axis in chosen]

    def _operand(self, value: Tensor | ArrayLike) -> Tensor:
        if isinstance(value, Tensor):
            return value
        constant = self._graph.constant(f"a value for {self.name}", value, self.dtype)
        self._graph.map_linearly(constant)
        return constant

    def _made(self, name: str, native: _native.Tensor) -> Tensor:
        return Tensor(self._graph, native, name)

    def _unary(self, name: str) -> Tensor:
        return self._made(name, self._graph._program.unary(self._graph._native, name, self._native))

    def _binary(self, name: str, other: Tensor | ArrayLike, is_reflected: bool = False) -> Tensor:
        operands = [self, self._operand(other)][:: -1 if is_reflected else 1]
        try:
            shape = np.broadcast_shapes(*(it.shape for it in operands))
        except ValueError:
            raise InputError(f"{operands[0]!r} and {operands[1]!r} have no shape in common") from None
        a, b = (it._native.broadcast(shape) for it in operands)
        return self._made(name, self._graph._program.binary(self._graph._native, name, a, b))

    def _update(self, name: str, other: Tensor | ArrayLike) -> Tensor:
        operand = self._operand(other)._native.broadcast(self.shape)
        self._graph._program.update(self._graph._native, f"{name}_in_place", self._native, operand)
        return self

    def _assign(self, result: Tensor) -> Tensor:
        self[...] = result
        return self

    def _reduce(self, name: str, axis: Shape | None) -> Tensor:
        return self._made(
            name, self._graph._program.reduce(self._graph._native, name, self._native, self._axes(axis))
        )

    def astype(self, dtype: DTypeLike) -> Tensor:
        """A new variable with its values in another type."""
        return self._made("cast", self._graph._program.cast(self._graph._native, self._native, dtype))

    def sum(self, axis: Shape | None = None) -> Tensor:
        """The sum over some axes, by default all."""
        return self._reduce("sum", axis)

    def max(self, axis: Shape | None = None) -> Tensor:
        """The greatest value over some axes, by default all. As on the chip, it passes over NaNs."""
        return self._reduce("max", axis)

    def min(self, axis: Shape | None = None) -> Tensor:
        """The least value over some axes, by default all. As on the chip, it passes over NaNs."""
        return self._reduce("min", axis)

    def sqrt(self) -> Tensor:
        """The square root of each element."""
        return self._unary("sqrt")

    def __matmul__(self, other: Tensor | ArrayLike) -> Tensor:
        operand = self._operand(other)._native
        return self._made("matmul", self._graph._program.matmul(self._graph._native, self._native, operand))

    def __rmatmul__(self, other: ArrayLike) -> Tensor:
        return self._operand(other) @ self

    def __imatmul__(self, other: Tensor | ArrayLike) -> Tensor:
        product = self @ other
        if product.shape != self.shape:
            raise InputError(f"{self!r} cannot hold a product of the shape {product.shape}")
        return self._assign(product)

    def __neg__(self) -> Tensor:
        return self._unary("neg")

    def __abs__(self) -> Tensor:
        return self._unary("abs")

    def __invert__(self) -> Tensor:
        return self._unary("not")

    def __add__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("add", other)

    def __radd__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("add", other, True)

    def __iadd__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._update("add", other)

    def __sub__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("sub", other)

    def __rsub__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("sub", other, True)

    def __isub__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._update("sub", other)

    def __mul__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("mul", other)

    def __rmul__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("mul", other, True)

    def __imul__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._update("mul", other)

    def __truediv__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("div", other)

    def __rtruediv__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("div", other, True)

    def __itruediv__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._update("div", other)

    def __and__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("and", other)

    def __rand__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("and", other, True)

    def __iand__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._assign(self & other)

    def __or__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("or", other)

    def __ror__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("or", other, True)

    def __ior__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._assign(self | other)

    def __xor__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("xor", other)

    def __rxor__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("xor", other, True)

    def __ixor__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._assign(self ^ other)

    def __lt__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("less", other)

    def __le__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("less_equal", other)

    def __gt__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("greater", other)

    def __ge__(self, other: Tensor | ArrayLike) -> Tensor:
        return self._binary("greater_equal", other)

    def __eq__(self, other: Tensor | ArrayLike) -> Tensor:  # type: ignore[override]
        return self._binary("equal", other)

    def __ne__(self, other: Tensor | ArrayLike) -> Tensor:  # type: ignore[override]
        return self._binary("not_equal", other)

    __hash__ = object.__hash__


def _taken(native: _native.Tensor, axis: int, chosen: range) -> _native.Tensor:
    if not chosen:
        return native.slice(axis, 0, 0, 1)
    if chosen.step > 0:
        return native.slice(axis, chosen[0], chosen[-1] + 1, min(chosen.step, chosen[-1] + 1))
    return _native.Tensor.concatenate([native.slice(axis, at, at + 1, 1) for at in chosen], axis)


def concatenate(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """A view of tensors side by side along an axis."""
    parts = list(tensors)
    natives = [native_of(it) for it in parts]
    if not parts:
        raise InputError("there is nothing to concatenate")
    return parts[0]._view(_native.Tensor.concatenate(natives, parts[0]._axes(axis)[0]))
