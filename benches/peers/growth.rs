//! How the time and memory of each command for data grow with ten times the data.

use crate::Failure;
use crate::measure::{IPU, command, medians, time_and_read, with_peak_memory};
use crate::options::OPTIONS;
use crate::table::{Goal, figure, milliseconds, publish};
use ipu_data::random::unit_interval;
use serde_json::Value;
use std::cell::Cell;
use std::fs;
use std::path::Path;
use tempfile::TempDir;

/// Each command, with the rows of its usual input and of one with ten times the entries.
const COMMANDS: [(&str, [usize; 2]); 5] = [
    ("lu", [512, 1619]),
    ("qr", [512, 1619]),
    ("solve", [512, 1619]),
    ("histogram", [500_000, 5_000_000]),
    ("spmm", [4096, 12_953]),
];

/// A command line, and the useful operations and MiB of its last run.
struct Run {
    arguments: String,
    figures: Cell<[f64; 2]>,
}

impl Run {
    fn new(verb: &str, rows: usize, directory: &Path) -> Result<Self, Failure> {
        let input = match verb {
            "histogram" => {
                let lines = unit_interval(1).take(rows).map(|it| format!("{it:.6}\n"));
                fs::write(
                    directory.join(format!("{rows}.csv")),
                    String::from_iter(lines),
                )?;
                format!("{rows}.csv --levels=0.25,0.5,0.75")
            }
            _ => format!("--random {rows}x{rows}"),
        };
        Ok(Self {
            arguments: format!("{verb} {input} --json"),
            figures: Cell::default(),
        })
    }

    /// A command fails if its result is wrong.
    fn seconds(&self, directory: &Path) -> Result<f64, Failure> {
        let ((seconds, report), memory) = with_peak_memory(|launcher| {
            let mut ipu = command(&[launcher, &[IPU]].concat());
            time_and_read(ipu.args(self.arguments.split(' ')).current_dir(directory))
        })?;
        let flops = serde_json::from_slice::<Value>(&report)?["flops"].as_f64();
        self.figures
            .set([flops.ok_or("the report has no FLOPs")?, memory]);
        Ok(seconds)
    }
}

fn row(&(verb, sizes): &(&str, [usize; 2])) -> Result<String, Failure> {
    let directory = TempDir::new()?;
    let [usual, large] = sizes.map(|rows| Run::new(verb, rows, directory.path()));
    let (usual, large, path) = (usual?, large?, directory.path());
    let [short, long] = medians([&|| usual.seconds(path), &|| large.seconds(path)])?;
    let ([few, little], [many, much]) = (usual.figures.get(), large.figures.get());
    let cells = [
        format!("`ipu {verb}`"),
        format!("{}, {}", sizes[0], sizes[1]),
        format!("{}, {}", milliseconds(short), milliseconds(long)),
        Goal::AtMost((many / few).round()).judge(long / short, ""),
        format!("{} MiB, {} MiB", figure(little), figure(much)),
        Goal::AtMost(10.0).judge(much / little, ""),
    ];
    Ok(cells.join(" | "))
}

pub fn measure() -> Result<(), Failure> {
    let wanted = (COMMANDS.iter()).filter(|(verb, _)| OPTIONS.wants(&format!("growth/{verb}")));
    let rows = wanted.map(row).collect::<Result<Vec<_>, _>>()?;
    let heading = "Command | Rows | Times | Growth | Target | Peak memory | Growth | Target";
    publish(heading, &rows, rows.len() == COMMANDS.len())
}
