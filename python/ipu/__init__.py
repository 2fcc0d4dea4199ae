"""A cycle-accurate emulator of the Graphcore IPU: NumPy in, NumPy out.

`Vertex`, `Function` and `Statement` run your own code on a tile, and `Graph` on a whole chip. `lu`, `qr`,
`solve`, `histogram` and `spmm` compute on all the tiles. docs/python.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._api import *  # noqa: F403
    from ._api import __all__ as __all__
else:
    # The command and the pytest plugin start sooner without NumPy, so the names come on first use.
    def __getattr__(name):
        if name.startswith("_") and name not in ("__all__", "__version__"):
            raise AttributeError(f"module 'ipu' has no attribute {name!r}")
        api = import_module("._api", __name__)
        globals().update({key: getattr(api, key) for key in [*api.__all__, "__all__"]})
        if name not in globals():
            raise AttributeError(f"module 'ipu' has no attribute {name!r}")
        return globals()[name]

    def __dir__():
        return __getattr__("__all__")
