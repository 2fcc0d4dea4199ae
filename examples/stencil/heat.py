"""Heat spreads over a torus, which is cut into a block for each of the 1472 tiles. It needs clang."""

from pathlib import Path

import ipu
import numpy as np

ROWS, COLUMNS, SIDE = 32, 46, 12
STEPS, RATE = 100, 0.2

graph = ipu.Graph()
graph.add_source(Path(__file__).with_name("heat.cpp"))
grid = graph.variable("grid", (ROWS, COLUMNS, SIDE, SIDE))
for tile, (r, c) in enumerate(np.ndindex(ROWS, COLUMNS)):
    graph.set_tile(grid[r, c], tile)
other = graph.variable_like("other", grid)


def step(old: ipu.Tensor, new: ipu.Tensor) -> ipu.ComputeSet:
    """The edges of the neighbours are views of other tiles, so the graph exchanges them before each step."""
    vertices = graph.compute_set("step")
    for tile, (r, c) in enumerate(np.ndindex(ROWS, COLUMNS)):
        halo = {
            "north": old[r - 1, c, -1],
            "south": old[(r + 1) % ROWS, c, 0],
            "west": old[r, c - 1, :, -1],
            "east": old[r, (c + 1) % COLUMNS, :, 0],
        }
        vertices.add("Heat", tile, {"block": old[r, c], "next": new[r, c], "rate": RATE, **halo})
    return vertices


with graph.repeat(STEPS // 2):
    graph.execute(step(grid, other))
    graph.execute(step(other, grid))

plane = grid.transpose(0, 2, 1, 3).reshape(ROWS * SIDE, COLUMNS * SIDE)
expected = np.random.default_rng(1).uniform(0, 100, plane.shape)
device = graph.compile()
device[plane] = expected
report = device.run()

for _ in range(STEPS):
    around = sum(np.roll(expected, shift, axis) for shift in (-1, 1) for axis in (0, 1))
    expected = expected + RATE * (around - 4 * expected)
np.testing.assert_allclose(device[plane], expected, rtol=1e-5, equal_nan=False)
print(f"{STEPS} steps on {len(device.memory)} tiles agree with NumPy: {report}")
