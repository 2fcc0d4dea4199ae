import os
import signal
import subprocess
import sys
import threading

import ipu
import numpy as np
import pytest

ENDLESS = """
import ipu, numpy as np
source = ".globl __runCodelet_Spin\\n__runCodelet_Spin: bri __runCodelet_Spin"
spin = ipu.Vertex("Spin", asm=source)
graph = ipu.Graph(4)
vertices = graph.compute_set("spin")
vertices.add(spin, 1)
graph.execute(vertices)
options = {"progress": lambda *_: print(flush=True)}
forever = {"max_cycles": 2**60}
"""
RUNS = [
    "spin.run(**forever, **options)",
    "spin.run(check=True, **forever, **options)",
    "spin.map({}, tiles=100, **forever, **options)",
    "graph.compile(**forever).run(**options)",
    "graph.compile(**forever).run(profile=True, **options)",
    "ipu.qr(np.random.rand(400, 400), check=True, **options)",
]


@pytest.mark.parametrize("run", RUNS)
def test_ctrl_c_ends_a_run_and_python_goes_on(run):
    script = f"{ENDLESS}try:\n {run}\nexcept KeyboardInterrupt:\n print(ipu.lu([[2]], tiles=1).u)"
    heeded = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, text=True, preexec_fn=heeded
    ) as child:
        try:
            child.stdout.readline()
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=300)[0].strip() == "[[2.]]"
        finally:
            child.kill()


def test_other_threads_run_meanwhile():
    started, answered = threading.Event(), threading.Event()

    def progress(cycles, total):
        assert cycles > 0 and total is None
        started.set()
        if answered.is_set():
            raise LookupError

    threading.Thread(target=lambda: started.wait() and answered.set()).start()
    with pytest.raises(LookupError):
        ipu.Vertex("k", asm="k: bri k").run(max_cycles=2**60, progress=progress)


def test_progress_ends_at_its_total(capsys):
    seen = []
    ipu.lu(np.eye(20), progress=lambda *it: seen.append(it))
    assert seen[-1][0] == seen[-1][1] > 0
    ipu.lu(np.eye(20), progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_child_can_run():
    ipu.lu(np.eye(4))
    if (child := os.fork()) == 0:
        signal.alarm(300)
        os._exit(int(ipu.lu([[3]]).u[0, 0]))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3


def test_the_line_of_progress_ends_with_a_run_that_fails(capsys):
    with pytest.raises(ipu.Fault):
        ipu.Vertex("k", asm="k: bri k").map({}, tiles=50, max_cycles=100, progress=True)
    shown = capsys.readouterr().err
    assert shown.startswith("\ripu: ") and shown.endswith("\n") and shown.count("\n") == 1
