//! What the tests share.

use ipu_host::{
    Device, DeviceOptions, Element, Graph, Program, Report, Scalar, Target, Tensor, f16,
};
use proptest::test_runner::{Config, RngSeed};

/// Options for a device whose unwritten memory and registers hold NaNs. `IPU_CHECK` turns the
/// checkers on too.
pub fn poisoned() -> DeviceOptions {
    let mut options = DeviceOptions::default();
    options.poison = true;
    options.check = std::env::var_os("IPU_CHECK").is_some();
    options
}

/// An empty graph for so many tiles of ipu2.
pub fn chip(tiles: u32) -> Graph {
    Graph::new(Target::Ipu2, tiles).unwrap()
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

/// Demands an error whose message has these words.
#[track_caller]
pub fn refused<T>(result: Result<T, impl ToString>, words: &str) {
    let message = result.err().expect(words).to_string();
    assert!(message.contains(words), "{message}");
}

pub fn expose(graph: &mut Graph, tensors: &[&Tensor]) {
    for tensor in tensors {
        graph.expose(tensor).unwrap();
    }
}

/// A variable that is spread evenly over the tiles.
pub fn spread(graph: &mut Graph, name: &str, scalar: Scalar, shape: &[usize]) -> Tensor {
    let tensor = graph.add_variable(name, scalar, shape).unwrap();
    graph.map_linearly(&tensor).unwrap();
    tensor
}

/// A constant that is spread evenly over the tiles.
pub fn constant<T: Element>(
    graph: &mut Graph,
    name: &str,
    shape: &[usize],
    values: &[T],
) -> Tensor {
    let tensor = graph.add_constant(name, shape, values).unwrap();
    graph.map_linearly(&tensor).unwrap();
    tensor
}

/// Writes numbers in the tensor's own type.
pub fn write<T: Copy + Into<f64>>(device: &mut Device, tensor: &Tensor, values: &[T]) {
    let values = values.iter().map(|&value| -> f64 { value.into() });
    let half = |x| f16::from_f32(x as f32);
    match tensor.scalar() {
        Scalar::F32 => device.write(tensor, &Vec::from_iter(values.map(|x| x as f32))),
        Scalar::F16 => device.write(tensor, &Vec::from_iter(values.map(half))),
        Scalar::I32 => device.write(tensor, &Vec::from_iter(values.map(|x| x as i32))),
        _ => device.write(tensor, &Vec::from_iter(values.map(|x| x as u32))),
    }
    .unwrap();
}

pub fn read(device: &Device, tensor: &Tensor) -> Vec<f64> {
    fn widen<T: Into<f64>>(values: ipu_host::Result<Vec<T>>) -> Vec<f64> {
        values.unwrap().into_iter().map(T::into).collect()
    }
    match tensor.scalar() {
        Scalar::F32 => widen(device.read::<f32>(tensor)),
        Scalar::F16 => widen(device.read::<f16>(tensor)),
        Scalar::I32 => widen(device.read::<i32>(tensor)),
        _ => widen(device.read::<u32>(tensor)),
    }
}

pub fn read_floats(device: &Device, tensor: &Tensor) -> Vec<f32> {
    read(device, tensor).into_iter().map(|x| x as f32).collect()
}

/// The usual increment for [`random_words`].
pub const KNUTH: u64 = 1442695040888963407;

/// A linear congruential generator. Its high bits are the random ones.
pub fn random_words(mut state: u64, increment: u64) -> impl FnMut() -> u64 {
    const MULTIPLIER: u64 = 6364136223846793005;
    move || {
        state = state.wrapping_mul(MULTIPLIER).wrapping_add(increment);
        state
    }
}

/// Whole numbers from `-most` to `most`.
pub fn whole_numbers(len: usize, most: u64, seed: u64) -> Vec<f64> {
    let mut next = random_words(seed, KNUTH);
    let number = |_| ((next() >> 33) % (2 * most + 1)) as f64 - most as f64;
    (0..len).map(number).collect()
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
/// With `IPU_BLESS`, they replace the row of their length that begins most like them.
#[track_caller]
pub fn assert_documented(page: &str, cells: &str) {
    static PAGES: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let path = format!("{}/../docs/{page}", env!("CARGO_MANIFEST_DIR"));
    let guard = PAGES.lock().unwrap();
    let (text, row) = (
        std::fs::read_to_string(&path).unwrap(),
        format!("| {cells} |"),
    );
    let is_same = |a: &str, b: &str| a.replace(',', "") == b.replace(',', "");
    if text.lines().any(|line| is_same(line, &row)) {
        return;
    }
    if std::env::var_os("IPU_BLESS").is_none() {
        drop(guard);
        panic!("{page} lacks {row}");
    }
    let new = Vec::from_iter(row.split(" | "));
    let likeness = |line: &&str| {
        line.split(" | ")
            .zip(&new)
            .take_while(|it| is_same(it.0, it.1))
            .count()
    };
    let rows = text
        .lines()
        .filter(|line| line.split(" | ").count() == new.len());
    let old = rows.max_by_key(likeness).unwrap();
    let cell = |(old, new): (&str, &&str)| match new.trim_end_matches(" |").parse() {
        _ if is_same(old, new) => old.to_owned(),
        Ok(count) => new.replace(&format!("{count}"), &ipu_host::numbers::grouped(count)),
        Err(_) => new.to_string(),
    };
    let blessed = Vec::from_iter(old.split(" | ").zip(&new).map(cell)).join(" | ");
    std::fs::write(path, text.replace(old, &blessed)).unwrap();
}

/// The cycles of each phase, as the cells of a table row.
pub fn phase_cells(report: &Report) -> String {
    let cycles = report.phases.iter().map(|it| it.1.cycles().0.to_string());
    Vec::from_iter(cycles).join(" | ")
}
