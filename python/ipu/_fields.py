"""The fields of a call: joining them with their declarations, and dealing them to tiles."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import as_array
from ._errors import InputError

Value: TypeAlias = "ArrayLike | Sequence[Value] | Mapping[str, Value]"
"""Anything that a case file can say, with arrays in place of `.npy` files."""

Declarations = Mapping[str, "str | Mapping[str, Value]"]

_CONTENTS = {"data", "random", "len", "pack"}


def as_entry(value: Value) -> Value:
    """An array of records is the `data` of a vector of structs."""
    return {"data": value} if isinstance(value, np.ndarray) and value.dtype.names and value.ndim else value


def joined(declared: Mapping[str, Mapping[str, Value]], given: Mapping[str, Value]) -> dict[str, Value]:
    """The entries of a case's `[fields]`, in the order of their declarations."""
    entries: dict[str, Value] = {}
    for name, own in declared.items():
        if name in given:
            value = given[name]
            table = value if isinstance(value, Mapping) else {"data": value}
            replaced = ("data", "random") if "data" in table or "random" in table else ()
            entries[name] = {**{key: it for key, it in own.items() if key not in replaced}, **table}
        elif own.keys() & _CONTENTS or "Output<" in str(own.get("type")):
            entries[name] = own
        else:
            others = [f"`{other}`" for other in given if other not in declared]
            raise InputError(
                f"`{name}` has no data" + (f", and {', '.join(others)} is given" if others else "")
            )
    entries.update((name, as_entry(value)) for name, value in given.items() if name not in declared)
    return entries


def _is_list(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, list | tuple) or (
        isinstance(value, np.ndarray) and value.dtype == object and value.ndim > 0
    )


def _has_more_axes(value: object, axes: int) -> bool:
    if not _is_list(value):
        own: int = 1 if isinstance(value, range) else getattr(value, "ndim", 0)
        return own > axes
    # An empty row says nothing of the depth of the others. A number says that they are numbers.
    if axes == 0 or len(value) == 0 or np.isscalar(value[0]):
        return axes == 0
    return any(_has_more_axes(row, axes - 1) for row in value)


class _ByTile:
    """A value that has an entry for each tile."""

    def __init__(self, name: str, entries: Any) -> None:
        self.entries = (
            entries if isinstance(entries, list | tuple | range) else as_array(f"`{name}`", entries)
        )


class Dealer:
    """Gives each tile its share of the values that have one axis more than their fields."""

    def __init__(self, axes: Mapping[str, int], fields: Mapping[str, Value]) -> None:
        self._axes = axes
        self.counts: dict[str, int] = {}
        self._fields = {name: self._marked(name, as_entry(value), False) for name, value in fields.items()}

    def _marked(self, name: str, value: Value, is_data: bool) -> object:
        if not isinstance(value, Mapping):
            if not _has_more_axes(value, self._axes.get(name, 1)):
                return value
            by_tile = _ByTile(name, value)
            self.counts[name] = len(by_tile.entries)
            return by_tile
        marked: dict[str, object] = dict(value)
        for key, part in value.items():
            if is_data or (key == "data" and f"{name}.data" not in self._axes):
                marked[key] = self._marked(name, part, True)
            elif any(known.startswith(f"{name}.{key}") for known in self._axes):
                marked[key] = self._marked(f"{name}.{key}", part, False)
        return marked

    def fields(self, tile: int) -> dict[str, Value]:
        """Those of one tile."""
        return {name: _share(value, tile) for name, value in self._fields.items()}


def _share(value: Any, tile: int) -> Any:
    if isinstance(value, dict):
        return {key: _share(part, tile) for key, part in value.items()}
    return value.entries[tile] if isinstance(value, _ByTile) else value
