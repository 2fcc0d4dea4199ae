import json

import pytest

TESTS = """
import ipu, pytest

@pytest.mark.parametrize("n", range(8))
def test_nops(n, ipu_cycles):
    ipu_cycles(ipu.Vertex("k", asm="k:" + "nop\\n" * (n + EXTRA) + "exitz $mzero").run())

class TestMore:
    def test_several(self, ipu_cycles):
        run = ipu.Vertex("k", asm="k: exitz $mzero").run()
        ipu_cycles(run), ipu_cycles(run), ipu_cycles(run, "named")
"""


@pytest.mark.parametrize("workers", ["0", "3"])
def test_counts_are_blessed_and_then_held(pytester, workers):
    pytester.makepyfile(test_k=TESTS.replace("EXTRA", "0"))
    pins = pytester.path / "test_k.cycles.json"
    unpinned = pytester.runpytest_subprocess()
    unpinned.assert_outcomes(failed=9)
    assert "--ipu-bless" in unpinned.stdout.str() and not pins.exists()

    pytester.runpytest_subprocess("--ipu-bless", "-n", workers).assert_outcomes(passed=9)
    counts = {name: pin["cycles"] for name, pin in json.loads(pins.read_text()).items()}
    several = {f"TestMore::test_several{label}": 6 for label in ("", " 2", " named")}
    assert counts == {f"test_nops[{n}]": 6 * n + 6 for n in range(8)} | several

    pins.write_bytes(b"\xef\xbb\xbf" + pins.read_bytes().replace(b"\n", b"\r\n"))
    pytester.makepyfile(test_k=TESTS.replace("EXTRA", "(n == 3) * 2"))
    changed = pytester.runpytest_subprocess()
    changed.assert_outcomes(passed=8, failed=1)
    changed.stdout.fnmatch_lines(["*took 36 cycles, expected 24 (+12)*"])
    pins.chmod(0o660)
    pytester.runpytest_subprocess("--ipu-bless", "-k", "3").assert_outcomes(passed=1)
    assert pins.stat().st_mode & 0o777 == 0o660
    pytester.runpytest_subprocess().assert_outcomes(passed=9)


def test_a_failing_test_is_not_blessed(pytester):
    pytester.makepyfile(
        test_k="""
        import ipu

        def test_wrong(ipu_cycles):
            ipu_cycles(ipu.Vertex("k", asm="k: exitz $mzero").run())
            assert False

        def test_finding(ipu_cycles):
            ipu_cycles(ipu.Vertex("k", asm="k: exitz $mzero", fields={"y": "Output<int>"}).run(check=True))
        """
    )
    pytester.runpytest_subprocess("--ipu-bless").assert_outcomes(failed=2)
    assert not (pytester.path / "test_k.cycles.json").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<<<<<<< HEAD", "line 1"),
        ('{"a": {"cycles": 6}, "a": {"cycles": 12}}', "'a' twice"),
        ('{"a": {"cycles": NaN}}', "'a' needs a whole number"),
    ],
)
def test_a_damaged_file_of_counts_is_kept(pytester, text, cause):
    pytester.makepyfile(test_k=TESTS.replace("EXTRA", "0"))
    pins = pytester.path / "test_k.cycles.json"
    pins.write_text(text)
    result = pytester.runpytest_subprocess("--ipu-bless")
    result.assert_outcomes(failed=9)
    assert cause in result.stdout.str() and pins.read_text() == text


def test_case_files_are_collected_and_blessed(pytester):
    pytester.makefile(".S", k="k: exitz $mzero")
    case = pytester.makefile(".toml", k="sources = ['k.S']\nvertex = 'k'\nexpect.cycles = 7", other="a = 1")
    failed = pytester.runpytest_subprocess()
    failed.assert_outcomes(failed=1)
    failed.stdout.fnmatch_lines(["*took 6 cycles, expected 7*"])
    pytester.runpytest_subprocess("--ipu-bless", "-n", "2").assert_outcomes(passed=1)
    assert "cycles = 6" in case.read_text()
