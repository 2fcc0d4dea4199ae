"""The pytest plugin: the fixture `ipu_cycles`, `--ipu-bless`, and case files as tests."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pytest

from . import _native, _pins
from ._errors import IpuWarning
from ._pins import Pin

if TYPE_CHECKING:
    from pluggy import Result

    from ._findings import Finding

_BLESSED = pytest.StashKey[dict[str, Pin]]()


class Counted(Protocol):
    """The result of any run."""

    @property
    def cycles(self) -> int: ...
    @property
    def compiler(self) -> str | None: ...
    @property
    def findings(self) -> Sequence[Finding]: ...


class Cycles:
    """What the fixture `ipu_cycles` gives. Call it with a run."""

    def __init__(self, test: pytest.Item) -> None:
        self._test, self._names = test, set[str]()

    def __call__(self, run: Counted, label: str | None = None) -> None:
        """Fails unless the run took the pinned cycles, and the checkers found no error.

        A test may pin several runs. Those without a label are numbered.
        """
        __tracebackhide__ = True
        if errors := [str(it) for it in run.findings if it.severity == "error"]:
            pytest.fail("\n\n".join(errors))
        pin = Pin(cycles=run.cycles, timing_model=_native.TIMING_MODEL)
        if run.compiler:
            pin["compiler"] = run.compiler
        name, path = self._name(label), _pins.beside(self._test.path)
        pinned = _pins.read(path).get(name)
        if self._test.config.getoption("ipu_bless"):
            if pinned != pin:
                self._test.stash.setdefault(_BLESSED, {})[name] = pin
        elif pinned is None:
            lack = f"{path.name} has no count for {name}, which took {run.cycles} cycles"
            pytest.fail(f"{lack}; `--ipu-bless` writes it")
        elif pinned["cycles"] != run.cycles:
            expected = pinned["cycles"]
            change = f"the run took {run.cycles} cycles, expected {expected} ({run.cycles - expected:+})"
            causes = [
                f"that count was blessed under {key} {pinned.get(key)}, and this is {pin.get(key)}"
                for key in ("timing_model", "compiler")
                if pinned.get(key) != pin.get(key)
            ]
            pytest.fail("; ".join([change, *causes, "if that is what you meant, `--ipu-bless` writes it"]))

    def _name(self, label: str | None) -> str:
        within = [node.name for node in self._test.listchain() if isinstance(node, pytest.Class)]
        test = "::".join([*within, self._test.name])
        if label is None and self._names:
            label = str(len(self._names) + 1)
        name = test if label is None else f"{test} {label}"
        if name in self._names:
            raise ValueError(f"this test has used the label {label!r} already")
        self._names.add(name)
        return name


@pytest.fixture
def ipu_cycles(request: pytest.FixtureRequest) -> Cycles:
    """`ipu_cycles(run)` holds a run's cycles to the count in `NAME.cycles.json`, beside the test."""
    return Cycles(request.node)


class _Blesser:
    """Gathers the new counts of the tests that pass. Under xdist they come with the workers' reports, so
    only one process writes."""

    def __init__(self) -> None:
        self._news: dict[str, tuple[str, dict[str, Pin]]] = {}
        self._failed: set[str] = set()
        self._messages: list[str] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed and hasattr(report, "ipu_blessed"):
            self._news[report.nodeid] = report.ipu_blessed
        elif report.failed:
            self._failed.add(report.nodeid)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        files: dict[str, dict[str, Pin]] = {}
        for test, (path, pins) in self._news.items():
            if test not in self._failed:
                files.setdefault(path, {}).update(pins)
        for path, pins in sorted(files.items()):
            try:
                _pins.update(Path(path), pins)
                self._messages.append(f"ipu: blessed {len(pins)} in {path}")
            except (OSError, ValueError) as error:
                self._messages.append(f"ipu: cannot bless {path}: {error}")
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for message in self._messages:
            terminalreporter.write_line(message)


def pytest_addoption(parser: pytest.Parser) -> None:
    text = "write the cycle counts of the tests and case files that are otherwise right"
    parser.getgroup("ipu").addoption("--ipu-bless", action="store_true", help=text)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("ipu_bless") and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Blesser())


# The plugin loads in every project, and the pluggy of pytest 7 may know no newer kind of wrapper.
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Result[pytest.TestReport], None]:
    outcome = yield
    if _BLESSED in item.stash:
        vars(outcome.get_result())["ipu_blessed"] = (str(_pins.beside(item.path)), item.stash[_BLESSED])


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> CaseFile | None:
    return CaseFile.from_parent(parent, path=file_path) if _native.is_case(file_path) else None


class CaseFile(pytest.File):
    """A case file, which is one test."""

    def collect(self) -> Iterator[CaseTest]:
        yield CaseTest.from_parent(self, name=self.path.stem)


class CaseTest(pytest.Item):
    """Runs every point of a case file, as `ipu test` does."""

    def runtest(self) -> None:
        status, has_warnings, text = _native.test_case(self.path, self.config.getoption("ipu_bless"))
        if status not in ("passed", "blessed"):
            pytest.fail(text, pytrace=False)
        if has_warnings:
            warnings.warn_explicit(text, IpuWarning, str(self.path), 1)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
