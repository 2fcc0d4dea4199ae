//! The options that ask for a profile, its files, and its summary for a terminal.

use std::cell::Cell;
use std::path::PathBuf;

use ipu_devtools::files::{self, Batch, Kind};
use ipu_devtools::profile::Profile;

use crate::console::Console;
use crate::failure::Failure;

/// What to make of a run's profile.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "profiling", multiple = true)]
pub struct Options {
    /// Write a page that shows where the cycles went, and print a summary
    #[arg(long, value_name = "OUT.html")]
    profile: Option<PathBuf>,
    /// Write a trace for Perfetto, and print a summary
    #[arg(long, value_name = "OUT.json")]
    perfetto: Option<PathBuf>,
}

impl Options {
    pub fn are_on(&self) -> bool {
        self.profile.is_some() || self.perfetto.is_some()
    }

    fn outputs(&self) -> impl Iterator<Item = (&PathBuf, Kind)> {
        let page = self.profile.iter().map(|path| (path, Kind::Page));
        page.chain(self.perfetto.iter().map(|path| (path, Kind::Perfetto)))
    }

    /// Refuses, before the run, files that could not or should not be written after it.
    pub fn check(&self, inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<(), Failure> {
        let mut taken = outputs.to_vec();
        for (path, kind) in self.outputs() {
            files::check_distinct(path, &taken)?;
            files::check_output(path, kind, inputs)?;
            taken.push(path.clone());
        }
        Ok(())
    }

    /// Drafts the files of an operation's profile.
    pub fn draft(&self, profile: &Profile) -> Result<Profiled, Failure> {
        let mut batch = Batch::default();
        let summary = self.add(profile, &mut batch)?;
        Ok(Profiled {
            summary,
            batch: batch.into(),
        })
    }

    /// Adds the files to `batch`, and returns the summary.
    pub fn add(&self, profile: &Profile, batch: &mut Batch) -> Result<String, Failure> {
        if let Some(path) = &self.profile {
            batch.add(path, profile.to_html().as_bytes())?;
        }
        if let Some(path) = &self.perfetto {
            batch.add(path, profile.to_perfetto().as_bytes())?;
        }
        let written = self
            .outputs()
            .map(|(path, _)| format!("Wrote {}\n", path.display()));
        Ok(format!("\n{profile}\n{}", String::from_iter(written)))
    }
}

/// The profile of an operation. Its files are written with the results, or alone if there are none.
#[derive(Default)]
pub struct Profiled {
    pub summary: String,
    batch: Cell<Batch>,
}

impl Profiled {
    /// Writes the profile and `results`, all or none.
    pub fn publish_with(&self, results: &[(PathBuf, Vec<u8>)]) -> Result<(), Failure> {
        let mut batch = self.batch.take();
        (results.iter()).try_for_each(|(path, bytes)| batch.add(path, bytes))?;
        Ok(batch.publish()?)
    }
}

impl Drop for Profiled {
    fn drop(&mut self) {
        // Files are left only if the operation has failed, and that is the error to report.
        let _ = self.publish_with(&[]);
    }
}

/// The command line without the options of the profile, as its title.
pub fn command() -> String {
    let mut words = crate::words();
    let mut title = "ipu".to_owned();
    while let Some(word) = words.next() {
        let word = word.to_string_lossy();
        match word.split('=').next() {
            Some("--profile" | "--perfetto") if word.contains('=') => {}
            Some("--profile" | "--perfetto") => _ = words.next(),
            _ => title += &format!(" {word}"),
        }
    }
    title
}

/// Prints a summary, unless standard output is kept for JSON.
pub fn print(summary: &str, console: &Console) -> Result<(), Failure> {
    match console.wants_json() {
        true => Ok(()),
        false => console.print(summary),
    }
}
