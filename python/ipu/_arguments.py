"""Taking arguments for arrays and for whole numbers, without changing any value."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

_EXACT_IN_DOUBLES = 2**53


def whole(name: str, value: Any, least: int = 0, most: int = 2**32 - 1) -> int:
    """The value as an `int`. Messages call it `name`."""
    try:
        if least <= (number := operator.index(value)) <= most:
            return number
    except TypeError:
        pass
    raise InputError(f"{name} takes a whole number from {least} to {most}, not {value!r}")


def as_array(name: str, value: Any) -> NDArray[Any]:
    """As `np.asarray`, which would drop masks, and round long integers that are among other numbers."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}") from None
    if _is_masked(value, array.ndim):
        raise InputError(f"{name}: some of its values are masked; fill them in first")
    if isinstance(value, list | tuple) and array.dtype == np.float64 and has_long_numbers(array):
        return _unrounded(name, value, array)
    return array


def has_long_numbers(array: NDArray[Any]) -> bool:
    """Whether any lies where doubles no longer hold every integer."""
    return bool(np.any((array >= _EXACT_IN_DOUBLES) | (array <= -_EXACT_IN_DOUBLES)))


def _is_masked(value: object, axes: int) -> bool:
    if not isinstance(value, list | tuple):
        return bool(np.ma.is_masked(value))
    return axes > 1 and any(_is_masked(row, axes - 1) for row in value)


def _unrounded(name: str, value: object, doubles: NDArray[Any]) -> NDArray[Any]:
    given = np.array(value, object).flat
    numbers = [it.item() if isinstance(it, np.generic | np.ndarray) else it for it in given]
    rounded = [it for it in numbers if isinstance(it, int) and it != float(it)]
    if not rounded:
        return doubles
    if all(float(it).is_integer() for it in numbers):
        for limits in (np.iinfo(np.int64), np.iinfo(np.uint64)):
            if limits.min <= min(numbers) and max(numbers) <= limits.max:
                return np.array([int(it) for it in numbers], limits.dtype).reshape(doubles.shape)
    raise InputError(f"{name}: no type holds both {rounded[0]} and its other values; give an array")
