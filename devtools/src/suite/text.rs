//! Reports as text, for the terminal, for JUnit and for `cargo test` alike.

use std::collections::HashMap;
use std::path::Path;

use super::Settings;
use super::report::{CaseReport, PointReport, ProblemKind, Status};
use crate::case::Point;

/// How many different failures of one file are told in full.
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
        let compiler = (self.compiler()).map_or(String::new(), |it| format!(", compiled by {it}"));
        let heading = format!("{word} {}{}{compiler}\n", self.path.display(), self.tally());
        let details = self.details(color);
        let lines = details.trim_end().lines().map(|line| match line {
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
        let mut failures: Vec<_> = self.failures().collect();
        // A wrong result must not hide behind changed counts.
        failures.sort_by_key(|it| it.problems.iter().all(|it| it.kind == ProblemKind::Cycles));
        let failures = failures
            .into_iter()
            .map(|it| (it, it.headline().to_owned()));
        let mut listed = grouped(failures);
        let told = listed.drain(..listed.len().min(MAX_TOLD));
        let mut text: String = told.map(|it| it.first.text(it.others, color)).collect();
        // A sweep shows only what its failed points printed.
        if let [only] = &self.points[..]
            && only.problems.is_empty()
        {
            text += &only.printed.to_string();
        }
        if self.blessed {
            listed = grouped(self.points.iter().filter_map(|it| Some((it, it.change()?))));
        }
        let lines: Vec<_> = listed
            .iter()
            .map(|it| it.first.place(it.others, ": ") + &it.news)
            .collect();
        let hidden = lines.len().saturating_sub(MAX_LISTED);
        text.extend(
            lines
                .iter()
                .take(MAX_LISTED)
                .map(|line| format!("{line}\n")),
        );
        if hidden > 0 {
            text += &format!("... and {hidden} more; --json lists all\n");
        }
        text.extend(
            self.warnings
                .iter()
                .map(|it| it.render(color).trim_end().to_owned() + "\n"),
        );
        text
    }
}

/// Points of which there is the same to say.
struct Group<'a> {
    first: &'a PointReport,
    others: usize,
    news: String,
}

fn grouped<'a>(points: impl Iterator<Item = (&'a PointReport, String)>) -> Vec<Group<'a>> {
    let (mut groups, mut indices) = (Vec::<Group>::new(), HashMap::new());
    for (first, news) in points {
        let index = *indices.entry(news.clone()).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.others += 1,
            None => groups.push(Group {
                first,
                others: 0,
                news,
            }),
        }
    }
    groups
}

impl PointReport {
    /// Its name and then `end`, or nothing if the case has no sweep.
    fn place(&self, others: usize, end: &str) -> String {
        match others {
            _ if self.point.is_empty() => String::new(),
            0 => format!("at {}{end}", self.point),
            _ => format!("at {} and {others} more{end}", self.point),
        }
    }

    /// The message of its first problem.
    pub(super) fn headline(&self) -> &str {
        let first = self.problems.first();
        first.map_or("", |problem| &problem.diagnostic.message)
    }

    /// Its problems, and the command that runs it alone.
    pub(super) fn text(&self, others: usize, color: bool) -> String {
        let mut text = self.place(others, ":\n") + &self.printed.to_string();
        for problem in &self.problems {
            text += problem.diagnostic.render(color).trim_end();
            text += "\n";
        }
        text + &format!("rerun: {}\n\n", self.command)
    }

    /// How blessing changed its count.
    fn change(&self) -> Option<String> {
        let (old, new) = self.expected_cycles.zip(self.cycles)?;
        let change = i128::from(new.0) - i128::from(old.0);
        (change != 0).then(|| format!("{old} -> {new} cycles ({change:+})"))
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
