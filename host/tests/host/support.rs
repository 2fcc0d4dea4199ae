//! What the tests share.

use ipu_host::{Device, DeviceOptions, Graph, Program, Report};
use proptest::test_runner::{Config, RngSeed};

/// Options for a device whose unwritten memory and registers hold NaNs. `IPU_CHECK` turns the
/// checkers on too.
pub fn poisoned() -> DeviceOptions {
    let mut options = DeviceOptions::default();
    options.poison = true;
    options.check = std::env::var_os("IPU_CHECK").is_some();
    options
}

/// A poisoned device with one program.
pub fn load(graph: &Graph, program: Program) -> Device {
    Device::new(&graph.compile(&[program]).unwrap(), poisoned()).unwrap()
}

/// Runs the first program. If the checkers are on, they must find nothing.
#[track_caller]
pub fn run_clean(device: &mut Device) -> Report {
    let report = device.run(0).unwrap();
    let describe = |found: &ipu_host::GraphFinding| {
        let line = found.line.as_ref().map(|line| (&line.file, line.line));
        format!("{line:?} {}: {}", found.place(), found.finding.message)
    };
    let findings = Vec::from_iter(report.findings.iter().map(describe));
    assert!(findings.is_empty(), "{}", findings.join("\n"));
    report
}

/// Seeded property tests. `PROPTEST_CASES` asks for more.
pub fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1472),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

/// Asserts that a page of the manual has a table row with these cells. Commas are not compared.
#[track_caller]
pub fn assert_documented(page: &str, cells: &str) {
    let path = format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap().replace(',', "");
    let row = format!("| {cells} |").replace(',', "");
    assert!(text.lines().any(|it| it == row), "{page} lacks {row}");
}

/// The cycles of each phase, as the cells of a table row.
pub fn phase_cells(report: &Report) -> String {
    let cycles = report.phases.iter().map(|it| it.1.cycles().0.to_string());
    Vec::from_iter(cycles).join(" | ")
}
