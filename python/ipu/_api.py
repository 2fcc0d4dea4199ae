"""The names of the package."""

from ._device import Cost, Device, Report
from ._errors import AccuracyError, BuildError, Error, Fault, InputError, IpuWarning, Mismatch
from ._findings import Finding
from ._graph import ComputeSet, Graph, Routine, Switch
from ._kernel import Function, Statement, Vertex, run_case
from ._native import TIMING_MODEL
from ._native import VERSION as __version__
from ._operations import LU, QR, Histogram, Outcome, Product, Solution, histogram, lu, qr, solve, spmm
from ._profile import Line, Profile
from ._run import MapRun, Run, TileRun
from ._tensor import Tensor, concatenate

__all__ = [
    "LU",
    "QR",
    "TIMING_MODEL",
    "AccuracyError",
    "BuildError",
    "ComputeSet",
    "Cost",
    "Device",
    "Error",
    "Fault",
    "Finding",
    "Function",
    "Graph",
    "Histogram",
    "InputError",
    "IpuWarning",
    "Line",
    "MapRun",
    "Mismatch",
    "Outcome",
    "Product",
    "Profile",
    "Report",
    "Routine",
    "Run",
    "Solution",
    "Statement",
    "Switch",
    "Tensor",
    "TileRun",
    "Vertex",
    "__version__",
    "concatenate",
    "histogram",
    "lu",
    "qr",
    "run_case",
    "solve",
    "spmm",
]
