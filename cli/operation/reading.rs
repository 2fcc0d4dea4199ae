//! The options that say how to read each input file, and what the report says of those read.

use ipu_data::{Decimal, LeftOut, ReadOptions, RowOrder, Separator, Source, Width};
use serde_json::{Value, json};

use crate::failure::Failure;
use crate::values::one_of;

const SEPARATORS: &[(&[&str], Separator)] = &[
    (&["tab", "\t"], Separator::Tab),
    (&["semicolon", ";"], Separator::Semicolon),
    (&["pipe", "|"], Separator::Pipe),
    (&["comma", ","], Separator::Comma),
    (&["space", " "], Separator::Space),
];
const MARKS: &[(&[&str], Decimal)] = &[(&["point"], Decimal::Point), (&["comma"], Decimal::Comma)];

/// What to do where a file can be read in two ways.
#[derive(Debug, clap::Args)]
#[group(id = "reading")]
#[command(
    next_help_heading = "Reading files (give each once for all files, or once for each file)"
)]
pub(super) struct Options {
    /// What stands between cells [default: detected]
    #[arg(long, value_name = "NAME", value_parser = one_of(SEPARATORS))]
    separator: Vec<Separator>,
    /// The decimal mark [default: detected]
    #[arg(long, value_name = "MARK", value_parser = one_of(MARKS))]
    decimal: Vec<Decimal>,
    /// The line with the column names, or 0 for none; the data starts below it [default: detected]
    #[arg(long, value_name = "LINE")]
    header: Vec<usize>,
    /// How many of the first columns label the rows, and are left out [default: detected]
    #[arg(long, value_name = "N")]
    labels: Vec<usize>,
    /// The file or array to take from an archive [default: the only one]
    #[arg(long, value_name = "NAME")]
    member: Vec<String>,
}

/// The files that a command has opened so far.
#[derive(Default)]
pub(super) struct Reading {
    files: Vec<Opened>,
}

struct Opened {
    name: String,
    left_out: Vec<LeftOut>,
    row_order: RowOrder,
}

impl Reading {
    /// The options for the next file.
    pub(super) fn next(&self, options: &Options) -> ReadOptions {
        fn pick<T: Clone>(values: &[T], index: usize) -> Option<T> {
            values.get(index).or(values.last()).cloned()
        }
        let index = self.files.len();
        ReadOptions {
            separator: pick(&options.separator, index),
            decimal: pick(&options.decimal, index),
            header: pick(&options.header, index),
            labels: pick(&options.labels, index),
            member: pick(&options.member, index),
        }
    }

    /// Refuses an option that is given more often than there are files.
    pub(super) fn check_counts(&self, options: &Options) -> Result<(), Failure> {
        let counts = [
            ("separator", options.separator.len()),
            ("decimal", options.decimal.len()),
            ("header", options.header.len()),
            ("labels", options.labels.len()),
            ("member", options.member.len()),
        ];
        match counts.iter().find(|it| it.1 > self.files.len().max(1)) {
            Some((name, count)) => Err(Failure::Usage(format!(
                "--{name} is given {count} times; give it once, or once for each file"
            ))),
            None => Ok(()),
        }
    }

    /// Records a file whose columns are settled.
    pub(super) fn record(&mut self, source: &Source) {
        self.files.push(Opened {
            name: source.name().to_owned(),
            left_out: source.left_out(),
            row_order: source.row_order(),
        });
    }

    /// Records a file that is used whole: first A, and then B, whose rows must go with those of A.
    pub(super) fn record_matrix(&mut self, source: &Source) -> Result<(), Failure> {
        let is_a = self.files.is_empty();
        source.require_certain(if is_a { Width::Several } else { Width::Any })?;
        self.record(source);
        if let [a, b] = &self.files[..]
            && let Some(problem) = a.row_order.conflict(&b.row_order)
        {
            return Err(Failure::Usage(format!(
                "{} and {} {problem}",
                a.name, b.name
            )));
        }
        Ok(())
    }

    /// A line for each file that is not used whole.
    pub(super) fn text(&self) -> Vec<String> {
        let files = self.files.iter().filter(|file| !file.left_out.is_empty());
        let line = |file: &Opened| {
            let parts = Vec::from_iter(file.left_out.iter().map(LeftOut::to_string));
            format!("Left out of {}: {}", file.name, parts.join("; "))
        };
        files.map(line).collect()
    }

    pub(super) fn json(&self) -> Value {
        let parts = self.files.iter().flat_map(|file| {
            file.left_out.iter().map(|part| {
                let mut object = json!(part);
                object["file"] = json!(file.name);
                object
            })
        });
        parts.collect()
    }
}
