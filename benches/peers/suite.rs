//! The suite of kernels on one tile, in every mode, against QEMU's axpy and the strict engine.

use crate::Failure;
use crate::emulated::{Mode, Workload, cases};
use crate::measure::medians;
use crate::options::OPTIONS;
use crate::peer::{Loop, Peer};
use crate::table::{Goal, figure, publish};
use ipu_emulator::Engine;
use std::fs;

/// The directories of its cases.
const GROUPS: [&str; 3] = ["kernels", "compiled", "awkward"];

/// The goal of the fast engine's speed over the strict engine's.
pub const OVER_STRICT: Goal = Goal::AtLeast(0.9);

/// A mode, and the goals of its ratios to QEMU.
struct Column {
    name: &'static str,
    mode: Mode,
    mean: Goal,
    worst: Goal,
}

const COLUMNS: [Column; 3] = [
    Column {
        name: "Default",
        mode: Mode::Default,
        mean: Goal::AtLeast(1.25),
        worst: Goal::AtLeast(0.2),
    },
    Column {
        name: "Trapping",
        mode: Mode::Trapping,
        mean: Goal::AtLeast(1.0),
        worst: Goal::AtLeast(0.2),
    },
    Column {
        name: "Checked",
        mode: Mode::Checked,
        mean: Goal::AtLeast(0.25),
        worst: Goal::None,
    },
];

/// The figures of one case. Each array has a figure for each of the [`COLUMNS`].
struct Row {
    name: String,
    qemu: f64,
    over_qemu: [f64; 3],
    over_strict: [f64; 3],
}

impl Row {
    fn measure(name: &str, peer: &Peer) -> Result<Self, Failure> {
        let workload = Workload::new(name)?;
        let trials = |engine| -> Result<_, Failure> {
            let [a, b, c] = COLUMNS.map(|column| workload.trial(column.mode, engine));
            Ok([a?, b?, c?].map(|trial| move || trial.rate()))
        };
        let (fast, strict) = (trials(Engine::Fast)?, trials(Engine::Strict)?);
        let [qemu, rates @ ..] = medians([
            &|| peer.rate(),
            &fast[0],
            &strict[0],
            &fast[1],
            &strict[1],
            &fast[2],
            &strict[2],
        ])?;
        Ok(Self {
            name: name.into(),
            qemu,
            over_qemu: [0, 2, 4].map(|fast| rates[fast] / qemu),
            over_strict: [0, 2, 4].map(|fast| rates[fast] / rates[fast + 1]),
        })
    }

    fn cells(&self) -> String {
        let [over_qemu, over_strict] = [self.over_qemu, self.over_strict].map(|it| it.map(figure));
        let (name, qemu) = (&self.name, figure(self.qemu));
        format!(
            "{name} | {qemu} | {} | {}",
            over_qemu.join(" | "),
            over_strict.join(", ")
        )
    }
}

fn names() -> Result<Vec<String>, Failure> {
    let mut names = Vec::new();
    for group in GROUPS {
        let start = names.len();
        for entry in fs::read_dir(cases().join(group))? {
            let file = entry?.file_name().display().to_string();
            names.extend(
                file.strip_suffix(".toml")
                    .map(|stem| format!("{group}/{stem}")),
            );
        }
        names[start..].sort();
    }
    Ok(names)
}

/// The row with the least of some ratio, as cells: its name, the ratio and the verdict.
fn worst(rows: &[Row], goal: Goal, ratio: impl Fn(&Row) -> f64) -> Option<String> {
    let row = rows.iter().min_by(|a, b| ratio(a).total_cmp(&ratio(b)))?;
    Some(format!("{} | {}", row.name, goal.judge(ratio(row), "")))
}

/// The geometric means and the worst rows, or nothing if there are no rows.
fn summary(rows: &[Row]) -> Option<Vec<String>> {
    let (mut lines, mut worst_lines) = (Vec::new(), Vec::new());
    for (index, column) in COLUMNS.iter().enumerate() {
        let (name, ratio) = (column.name, |row: &Row| row.over_qemu[index]);
        let logarithms: f64 = rows.iter().map(|row| ratio(row).ln()).sum();
        let mean = column
            .mean
            .judge((logarithms / rows.len() as f64).exp(), "");
        lines.push(format!(
            "{name}, over QEMU | geometric mean of {} | {mean}",
            rows.len()
        ));
        let worst = worst(rows, column.worst, ratio)?;
        worst_lines.push(format!("{name}, over QEMU | worst: {worst}"));
    }
    lines.append(&mut worst_lines);
    let least = |row: &Row| row.over_strict.into_iter().fold(f64::INFINITY, f64::min);
    let worst = worst(rows, OVER_STRICT, least)?;
    lines.push(format!("Any mode, over the strict engine | worst: {worst}"));
    Some(lines)
}

pub fn compare() -> Result<(), Failure> {
    let names = names()?;
    let wanted = Vec::from_iter(
        names
            .iter()
            .filter(|name| OPTIONS.wants(&format!("suite/{name}"))),
    );
    if wanted.is_empty() {
        return Ok(());
    }
    let peer = Peer::new(Loop::Axpy { trips: 32 })?;
    let mut rows = Vec::new();
    for name in wanted {
        rows.push(Row::measure(name, &peer).map_err(|error| format!("{name}: {error}"))?);
    }
    let is_complete = rows.len() == names.len();
    let columns = COLUMNS.map(|column| column.name).join(" | ");
    let heading = format!("Case | QEMU | {columns} | Over the strict engine");
    publish(
        &heading,
        &Vec::from_iter(rows.iter().map(Row::cells)),
        is_complete,
    )?;
    let summary = summary(&rows).unwrap_or_default();
    publish("Speed | Cases | Ratio | Target", &summary, is_complete)
}
