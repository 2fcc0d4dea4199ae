"""Prints the median seconds of a run of a built axpy. The arguments are its floats, repeats and runs."""

import statistics
import sys
import time

import ipu
import numpy as np

floats, repeats, runs = map(int, sys.argv[1:])
if floats == 13:
    axpy = ipu.Vertex("Axpy", ["examples/axpy/axpy.S", "examples/axpy/axpy.cpp"])
else:
    axpy = ipu.Vertex(
        "Repeat",
        ["benches/peers/cases/repeat.S", "examples/axpy/axpy.S"],
        defines=["MULTI=__runCodelet_Axpy"],
        kind="supervisor",
        fields={"x": "Input<Vector<float, ONE_PTR, 8>>", "y": "InOut<Vector<float, SPAN, 8>>", "a": "float"},
        state={"m1": repeats},
    )
x, y = np.full(floats, 1, np.float32), np.full(floats, 3, np.float32)
times = []
for _ in range(runs):
    start = time.perf_counter()
    result = axpy.run({"x": x, "y": y, "a": 2}).fields["y"]
    times.append(time.perf_counter() - start)
    assert (result == 3 + 2 * repeats).all()
print(statistics.median(times))
