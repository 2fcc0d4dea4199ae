"""The exceptions."""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._run import Run


class Error(Exception):
    """The base of this package's exceptions."""

    __module__ = "ipu"


class InputError(Error, ValueError):
    """A field, a value or a setting is wrong. The message names it."""

    __module__ = "ipu"


class BuildError(Error):
    """The code does not compile, assemble or link."""

    __module__ = "ipu"


class AccuracyError(Error, ArithmeticError):
    """An operation has run, and its result is of no use, as for a singular matrix."""

    __module__ = "ipu"


class Fault(Error):
    """The code has faulted, has reached the cycle limit, or has made a mistake in an exchange.

    Attributes:
        kind: The hardware's name for it, `CYCLE_LIMIT`, or the kind of the mishap.
        file, line: The source of the instruction.
        tile: Where it happened, in a `map`, a graph or a case with `tiles`.
        details: All that `ipu run --json` says of a fault.
        run: The run up to the fault, which can be saved for the debugger. A graph has none.
    """

    __module__ = "ipu"

    def __init__(self, message: str, details: str = "{}") -> None:
        super().__init__(message, details)
        self.details: dict[str, Any] = json.loads(details)
        self.kind: str = self.details.get("kind", "")
        self.file: str | None = self.details.get("file")
        self.line: int | None = self.details.get("line")
        self.tile: int | None = self.details.get("tile")
        self.run: Run | None = None

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[type[Fault], tuple[object, ...]]:
        return Fault, self.args


class Mismatch(Error, AssertionError):
    """A run has not met its `expect`, or has read past its fields.

    Attributes:
        run: That run.
    """

    __module__ = "ipu"
    run: Run | None = None

    def __reduce__(self) -> tuple[type[Mismatch], tuple[object, ...]]:
        return Mismatch, self.args


class IpuWarning(UserWarning):
    """What the compiler, the assembler or an operation has to say."""

    __module__ = "ipu"


def warn(messages: Iterable[str], depth: int) -> None:
    """Blames the user's line, which is `depth` calls above the caller."""
    for message in messages:
        warnings.warn(message.removeprefix("warning: "), IpuWarning, stacklevel=depth + 2)
