"""Where the cycles of a run went."""

from __future__ import annotations

import html
import os
from typing import NamedTuple

from . import _native


class Line(NamedTuple):
    """A source line, and the cycles of its instructions."""

    file: str
    number: int
    text: str
    cycles: int


class Profile:
    """The cycles of a run by source line. A notebook shows it as a page, and `str` as a summary."""

    def __init__(self, native: _native.Profile) -> None:
        self._native = native

    @property
    def cycles(self) -> int:
        """Those of the whole run."""
        return self._native.cycles()

    @property
    def lines(self) -> list[Line]:
        """The lines that took cycles, with the costliest first."""
        return [Line(*line) for line in self._native.lines()]

    def html(self) -> str:
        """The page, which needs no other file and no network."""
        return self._native.html()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page or, if the name ends in `.json`, a trace for Perfetto."""
        self._native.save(path, os.fspath(path).endswith(".json"))

    def __repr__(self) -> str:
        return self._native.summary()

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and scripts apart from the notebook's.
        page = html.escape(self.html())
        style = "width: 100%; height: 40em; border: 0"
        return (
            f'<iframe title="ipu profile" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
        )
