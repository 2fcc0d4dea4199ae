import json
import subprocess
import sys
from pathlib import Path

import ipu
import pytest

pytest_plugins = ["pytester"]
ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def axpy():
    return ipu.Vertex("Axpy", sources=[ROOT / "examples/axpy/axpy.S", ROOT / "examples/axpy/axpy.cpp"])


@pytest.fixture(scope="session")
def command():
    """Runs the command that the wheel has installed, and returns its JSON."""

    def run(*words, status=0, cwd=None):
        program = Path(sys.executable).with_name("ipu")
        done = subprocess.run([program, *map(str, words), "--json"], capture_output=True, text=True, cwd=cwd)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout)

    return run
