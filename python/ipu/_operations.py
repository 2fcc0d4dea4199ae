"""Whole operations on arrays, computed on the tiles: what the commands of the same names do."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._arguments import has_long_numbers, whole
from ._device import Report
from ._errors import InputError, warn
from ._kernel import Target
from ._progress import Progress, callback

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Sparse(Protocol):
    """A sparse matrix of SciPy."""

    def tocoo(self, copy: bool = ...) -> Any: ...


Matrix = ArrayLike | Sparse


class Options(TypedDict, total=False):
    """The keyword arguments of every operation. `lu` describes them."""

    tiles: int
    target: Target
    dtype: DTypeLike
    check: bool
    max_cycles: int
    profile: bool
    progress: Progress


@contextmanager
def _job(
    title: str,
    /,
    *,
    tiles: int | None = None,
    target: Target = "ipu2",
    dtype: DTypeLike = np.float32,
    check: bool = False,
    max_cycles: int | None = None,
    profile: bool = False,
    progress: Progress = False,
) -> Iterator[_native.Job]:
    tiles = _native.tiles_of(target) if tiles is None else whole("`tiles`", tiles)
    max_cycles = None if max_cycles is None else whole("`max_cycles`", max_cycles, 0, 2**64 - 1)
    with callback(progress) as show:
        yield _native.Job(target, tiles, dtype, check, max_cycles, title if profile else None, show)


def _operand(matrix: Matrix) -> object:
    if not hasattr(matrix, "tocoo"):
        return matrix
    if getattr(matrix, "ndim", 2) != 2:
        raise InputError("a sparse operand needs two axes")
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    rows, columns = entries.row.astype(np.uintp), entries.col.astype(np.uintp)
    return SimpleNamespace(triplets=(entries.shape, rows, columns, entries.data))


class Outcome(Report):
    """The report of an operation. Its warnings are issued as `IpuWarning`."""

    def __init__(self, ended: _native.Computed) -> None:
        super().__init__(*ended[1])
        self._arrays = ended[0]
        warn(self.report["warnings"], 3)


class LU(Outcome):
    """Factors with `a[perm] = l @ u`, and the relative error of that as `residual`."""

    def __init__(self, ended: _native.Computed) -> None:
        super().__init__(ended)
        self.l, self.u, self.perm = self._arrays
        self.residual: float = self.report["residual"]


class QR(Outcome):
    """Factors with `a = q @ r`, the relative error of that, and how far `q` is from orthogonal."""

    def __init__(self, ended: _native.Computed) -> None:
        super().__init__(ended)
        self.q, self.r = self._arrays
        self.residual: float = self.report["residual"]
        self.orthogonality: float = self.report["orthogonality"]


class Solution(Outcome):
    """The solution `x`, an estimate of its relative error, and its residual."""

    def __init__(self, ended: _native.Computed) -> None:
        super().__init__(ended)
        self.x: NDArray[Any] = self._arrays[0]
        self.forward_error: float = self.report["forward_error"]
        self.residual: float = self.report["residual"]


class Histogram(Outcome):
    """The `counts`, which are one more than the levels, and how many values were NaN and so `missing`."""

    def __init__(self, ended: _native.Computed) -> None:
        super().__init__(ended)
        self.counts: NDArray[np.int64] = self._arrays[0]
        self.missing: int = self.report["missing"]


class Product(Outcome):
    """The product `c`, and its relative error as `residual`."""

    def __init__(self, ended: _native.Computed) -> None:
        super().__init__(ended)
        self.c: NDArray[Any] = self._arrays[0]
        self.residual: float = self.report["residual"]


def lu(a: Matrix, *, pivot: bool = True, **options: Unpack[Options]) -> LU:
    """Factors a matrix as `a[perm] = l @ u`.

    Args:
        pivot: Whether rows are exchanged.
        tiles: How many to use. By default it is the whole chip.
        target: The chip. By default it is ipu2.
        dtype: The type on the chip, to which the inputs are rounded: `np.float32` or `np.float16`.
        check: Whether the checkers watch every vertex.
        max_cycles: A limit. By default there is none.
        profile: Whether to make a profile.
        progress: `True` to show it, or a function of the steps that are done and of their total.

    Raises:
        InputError: If an operand does not suit the operation, or cannot fit the tiles.
        AccuracyError: If the result is of no use for these numbers.
    """
    with _job("lu", **options) as job:
        return LU(job.lu(_operand(a), pivot))


def qr(a: Matrix, *, reduced: bool = False, **options: Unpack[Options]) -> QR:
    """Factors a matrix as `a = q @ r`. The options are those of `lu`.

    With `reduced`, a tall m x n matrix gets an m x n `q` and an n x n `r`.
    """
    with _job("qr", **options) as job:
        return QR(job.qr(_operand(a), reduced))


def solve(
    a: Matrix,
    b: Matrix,
    *,
    triangle: Literal["lower", "upper"] | None = None,
    unit_diagonal: bool = False,
    right: bool = False,
    **options: Unpack[Options],
) -> Solution:
    """Solves `a @ x = b`: by LU if `a` is square, and in least squares if it is tall.

    Args:
        triangle: Use only this triangle of `a`.
        unit_diagonal: Take the triangle's diagonal to be ones.
        right: Solve `x @ a = b`.

    The other options are those of `lu`.
    """
    if triangle not in ("lower", "upper") and (triangle is not None or unit_diagonal):
        raise InputError('`triangle` is "lower" or "upper", and `unit_diagonal` needs one')
    lower = None if triangle is None else triangle == "lower"
    with _job("solve", **options) as job:
        return Solution(job.solve(_operand(a), _operand(b), lower, unit_diagonal, right))


def histogram(
    values: Matrix, levels: ArrayLike, *, absolute: bool = False, **options: Unpack[Options]
) -> Histogram:
    """Counts the values between ascending levels. A level belongs to the bin above it.

    The counts are exact, unless a `dtype` is given to round to. With `absolute`, they are of magnitudes.
    The other options are those of `lu`.
    """
    # One array for a list of floats and long integers would round the integers.
    parts = list(levels) if isinstance(levels, Sequence) else [levels]
    operand, is_rounded = _operand(values), "dtype" in options
    if isinstance(operand, SimpleNamespace) and not is_rounded:
        entries = operand.triplets[-1]
        if entries.dtype.kind in "iu" and has_long_numbers(entries):
            raise InputError("values: a sparse matrix is exact only below 2**53; give a dense array")
    with _job("histogram", **options) as job:
        return Histogram(job.histogram(operand, parts, absolute, is_rounded))


def spmm(
    a: Matrix,
    b: Matrix,
    *,
    method: Literal["dynamic", "static", "dense"] = "dynamic",
    transpose: bool = False,
    block: int = 1,
    **options: Unpack[Options],
) -> Product:
    """Multiplies a sparse matrix by a dense one.

    Args:
        method: Whether the pattern of `a` is data, is compiled in, or is not used.
        transpose: Multiply by the transpose of `a`.
        block: Store `a` in square blocks of this side: 1, 4, 8 or 16.

    The other options are those of `lu`.
    """
    with _job("spmm", **options) as job:
        return Product(job.spmm(_operand(a), _operand(b), method, transpose, whole("`block`", block)))
