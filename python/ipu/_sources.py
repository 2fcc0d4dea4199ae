"""The sources of code, from files and from strings."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ._errors import InputError

Path = str | os.PathLike[str]
Paths = Path | Iterable[Path]
Defines = str | Iterable[str] | Mapping[str, object]


def absolute(paths: Paths) -> list[str]:
    """A later change of directory must not move them."""
    return [os.path.abspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def spelled(defines: Defines) -> list[str]:
    """As after `-D`."""
    if isinstance(defines, Mapping):
        values = {name: int(value) if isinstance(value, bool) else value for name, value in defines.items()}
        return [name if value is None else f"{name}={value}" for name, value in values.items()]
    return [defines] if isinstance(defines, str) else list(defines)


@dataclass(frozen=True)
class Sources:
    """Files by their absolute paths, strings by their names, and how to read them."""

    paths: tuple[str, ...]
    texts: tuple[tuple[str, str], ...]
    includes: tuple[str, ...]
    defines: tuple[str, ...]
    directory: str

    @staticmethod
    def of(files: Paths, asm: str | None, cpp: str | None, includes: Paths, defines: Defines) -> Sources:
        """A string counts as a file in the working directory."""
        given = (("<string>.S", asm), ("<string>.cpp", cpp))
        texts = tuple((name, text) for name, text in given if text is not None)
        paths = (*absolute(files), *(path for path, _ in texts))
        if not paths:
            raise InputError("there is no code: give files as `sources`, or a string as `asm` or `cpp`")
        if any("\n" in path for path in paths):
            raise InputError("`sources` takes the names of files; give a string of code as `asm` or `cpp`")
        return Sources(paths, texts, tuple(absolute(includes)), tuple(spelled(defines)), os.getcwd())
