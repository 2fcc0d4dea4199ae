from pathlib import Path

import ipu
import numpy as np
import pytest

here = Path(__file__).parent
softmax = ipu.Vertex("Softmax", sources=[here / "softmax.S", here / "softmax.cpp"])


@pytest.mark.parametrize("n", [1, 2, 3, 31, 64, 255, 1000])
def test_softmax(n, ipu_cycles):
    x = np.random.default_rng(n).uniform(-4, 4, (7, n)).astype(np.float16)
    run = softmax.run({"x": x, "y": np.zeros_like(x)}, check=True)

    exps = np.exp(x.astype(float))
    expected = exps / exps.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(run.fields["y"], expected, rtol=1e-3, atol=6e-8, equal_nan=False)
    ipu_cycles(run)
