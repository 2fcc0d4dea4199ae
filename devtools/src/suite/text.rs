//! Reports as text, for the terminal, for JUnit and for `cargo test` alike.

use std::path::Path;

use super::Settings;
use super::report::{CaseReport, PointReport, ProblemKind, Status};
use crate::case::Point;

/// How many failed points of one file are told in full.
const MAX_TOLD: usize = 3;
/// How many more get a line each.
const MAX_LISTED: usize = 20;

impl CaseReport {
    /// A line with the verdict, and then what went wrong or was changed, and the warnings.
    pub fn text(&self, color: bool) -> String {
        let (word, code) = match self.status() {
            Status::Skipped => ("skipped", 2),
            Status::Passed => ("ok", 32),
            Status::Blessed => ("blessed", 36),
            Status::Failed => ("FAILED", 31),
            Status::Broken => ("BROKEN", 31),
        };
        let word = match color {
            true => format!("\x1b[{code}m{word:7}\x1b[0m"),
            false => format!("{word:7}"),
        };
        let heading = format!("{word} {}{}\n", self.path.display(), self.tally());
        let details = self.details(color);
        let lines = details.lines().map(|line| match line {
            "" => "\n".to_owned(),
            _ => format!("    {line}\n"),
        });
        heading + &lines.collect::<String>()
    }

    fn failures(&self) -> impl Iterator<Item = &PointReport> {
        (self.points.iter()).filter(|point| !point.problems.is_empty())
    }

    fn tally(&self) -> String {
        let counts = self.points.iter().filter_map(|point| point.cycles);
        let cycles = match counts.clone().min().zip(counts.max()) {
            Some((least, most)) if least == most => format!("{least} cycles"),
            Some((least, most)) => format!("{least} to {most} cycles"),
            None => String::new(),
        };
        match (self.points.len(), self.failures().count()) {
            (0, _) => " (it has no such point)".to_owned(),
            (1, 0) => format!(" ({cycles})"),
            (1, _) => String::new(),
            (points, 0) => format!(" ({points} points, {cycles})"),
            (points, failed) => format!(" ({failed} of {points} points)"),
        }
    }

    /// All but the line with the verdict.
    pub(super) fn details(&self, color: bool) -> String {
        let mut text = String::new();
        let (mut told, mut lines) = (Vec::<&PointReport>::new(), Vec::new());
        let mut failures: Vec<_> = self.failures().collect();
        // A wrong result must not hide behind changed counts.
        failures.sort_by_key(|it| it.problems.iter().all(|it| it.kind == ProblemKind::Cycles));
        for point in failures {
            let is_repeat = told.iter().any(|old| old.headline() == point.headline());
            if told.len() < MAX_TOLD && !is_repeat {
                text += &point.text(color);
                told.push(point);
            } else {
                lines.push(format!("{}: {}", point.point, point.headline()));
            }
        }
        if self.blessed {
            lines.extend(self.points.iter().filter_map(PointReport::change));
        }
        let hidden = lines.len().saturating_sub(MAX_LISTED);
        text.extend(
            lines
                .iter()
                .take(MAX_LISTED)
                .map(|line| format!("{line}\n")),
        );
        if hidden > 0 {
            text += &format!("... and {hidden} more points\n");
        }
        text.extend(
            self.warnings
                .iter()
                .map(|it| it.render(color).trim_end().to_owned() + "\n"),
        );
        text
    }
}

impl PointReport {
    /// The message of its first problem.
    pub(super) fn headline(&self) -> &str {
        let first = self.problems.first();
        first.map_or("", |problem| &problem.diagnostic.message)
    }

    /// Its problems, and the command that runs it alone.
    pub(super) fn text(&self, color: bool) -> String {
        let mut text = match self.point.is_empty() {
            true => String::new(),
            false => format!("at {}:\n", self.point),
        };
        for problem in &self.problems {
            text += problem.diagnostic.render(color).trim_end();
            text += "\n";
        }
        text + &format!("rerun: {}\n\n", self.command)
    }

    /// How blessing changed its count.
    fn change(&self) -> Option<String> {
        let new = self.cycles?;
        let change = match self.expected_cycles {
            Some(old) if old == new => return None,
            Some(old) => {
                let change = i128::from(new.0) - i128::from(old.0);
                format!("{old} -> {new} cycles ({change:+})")
            }
            None => return None,
        };
        Some(match self.point.is_empty() {
            true => change,
            false => format!("{}: {change}", self.point),
        })
    }
}

/// The shell command that runs one point as these settings did, without blessing.
pub(super) fn command(path: &Path, point: &Point, settings: &Settings) -> String {
    let overrides = &settings.overrides;
    let path = path.display().to_string();
    let guard = if path.starts_with('-') { "./" } else { "" };
    let mut words = vec![format!("{guard}{path}")];
    if !point.is_empty() {
        words.extend(["--point".to_owned(), point.to_string()]);
    }
    words.extend(overrides.target.map(|target| format!("--target={target}")));
    words.extend((overrides.includes.iter()).map(|path| format!("-I{}", path.display())));
    words.extend(overrides.defines.iter().map(|define| format!("-D{define}")));
    words.extend(
        settings
            .max_cycles
            .map(|it| format!("--max-cycles={}", it.0)),
    );
    words.extend(settings.unchecked.then(|| "--no-check".to_owned()));
    let words: Vec<_> = words.iter().map(|word| quoted(word)).collect();
    format!("ipu test {}", words.join(" "))
}

fn quoted(word: &str) -> String {
    match word
        .chars()
        .all(|c| c.is_alphanumeric() || "-_./:,=+".contains(c))
    {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}
