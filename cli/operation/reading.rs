//! The options that say how to read each input file.

use ipu_data::{Decimal, ReadOptions, Separator};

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

impl Options {
    /// The options for the file with this index.
    pub(super) fn of_file(&self, index: usize) -> ReadOptions {
        fn pick<T: Clone>(values: &[T], index: usize) -> Option<T> {
            values.get(index).or(values.last()).cloned()
        }
        ReadOptions {
            separator: pick(&self.separator, index),
            decimal: pick(&self.decimal, index),
            header: pick(&self.header, index),
            labels: pick(&self.labels, index),
            member: pick(&self.member, index),
        }
    }

    /// Refuses an option that is given more often than there are files.
    pub(super) fn check_counts(&self, files: usize) -> Result<(), Failure> {
        let counts = [
            ("separator", self.separator.len()),
            ("decimal", self.decimal.len()),
            ("header", self.header.len()),
            ("labels", self.labels.len()),
            ("member", self.member.len()),
        ];
        match counts.iter().find(|it| it.1 > files.max(1)) {
            Some((name, count)) => Err(Failure::Usage(format!(
                "--{name} is given {count} times; give it once, or once for each file"
            ))),
            None => Ok(()),
        }
    }
}
