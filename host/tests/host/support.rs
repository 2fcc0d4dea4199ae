//! What the tests share.

use ipu_host::{Device, DeviceOptions, Graph, Program};
use proptest::test_runner::{Config, RngSeed};

/// Options for a device whose unwritten memory and registers hold NaNs.
pub fn poisoned() -> DeviceOptions {
    let mut options = DeviceOptions::default();
    options.poison = true;
    options
}

/// A poisoned device with one program.
pub fn load(graph: &Graph, program: Program) -> Device {
    Device::new(&graph.compile(&[program]).unwrap(), poisoned()).unwrap()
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
