"""The repository's examples and the manual's Python."""

import re
import subprocess
import sys
from pathlib import Path

import ipu
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize(
    "case",
    sorted(it for it in ROOT.glob("examples/*/*.toml") if it.parent.name != "exchange"),
    ids=lambda it: f"{it.parent.name}/{it.stem}",
)
def test_python_and_the_command_give_the_same_bits_and_cycles(case, command, tmp_path):
    points = command("test", case)["cases"][0]["points"]
    for point in points:
        assert ipu.run_case(case, point=point["point"] or None).cycles == point["cycles"]
    last = points[-1]["point"]
    run = ipu.run_case(case, point=last or None, check=True)
    chosen = ["--point", last] if last else []
    report = command("run", case, *chosen, "--check", "--out", tmp_path)
    assert run.fields.keys() == report.pop("fields").keys() and run.report == report
    for name, value in run.fields.items():
        ours = np.concatenate(value) if isinstance(value, list) else value
        assert ours.tobytes() == np.load(tmp_path / f"{name}.npy").tobytes()


def test_the_stencil_agrees_with_numpy():
    done = subprocess.run([sys.executable, ROOT / "examples/stencil/heat.py"], capture_output=True, text=True)
    assert "on 1472 tiles agree" in done.stdout, done.stderr


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_python_runs(page, tmp_path, monkeypatch):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.M | re.S)
    assert blocks
    for source in ROOT.glob("examples/axpy/*"):
        (tmp_path / source.name).write_bytes(source.read_bytes())
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {})


def test_a_case_with_tiles_gives_the_outputs_of_each(command, tmp_path):
    case = ROOT / "examples/exchange/swap.toml"
    run = ipu.run_case(case, check=True)
    assert run.cycles == command("run", case, "--check", "--out", tmp_path)["cycles"]
    for tile in run.tiles:
        assert tile.fields["y"].tobytes() == np.load(tmp_path / f"y.tile{tile.tile}.npy").tobytes()
    assert run.fields["y"].tolist() == [[21, 22, 23, 24], [1, 2, 3, 4]]
    assert [(it.tile, it.cycles, it.fields["y"][0]) for it in run.tiles] == [(0, 166, 21), (2, 166, 1)]
    assert run.findings == [] and run.profile.cycles == 166


def test_a_lost_word_is_a_fault():
    with pytest.raises(ipu.Fault, match="1 cycle too late") as caught:
        ipu.run_case(ROOT / "examples/exchange/broken.toml")
    assert (caught.value.kind, caught.value.tile, caught.value.line) == ("lost-word", 2, 25)
