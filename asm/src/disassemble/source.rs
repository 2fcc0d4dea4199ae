//! Puts the lines of the source files into a disassembly.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{Disassembly, Row};
use crate::files::{Files, decode};

impl Disassembly {
    /// The same, with each source line as a comment above the first row that it made. A file that
    /// `files` cannot supply is left out.
    #[must_use]
    pub fn with_source(&self, files: &dyn Files) -> Self {
        let mut texts = HashMap::new();
        let (mut rows, mut shown) = (Vec::new(), None);
        for row in &self.rows {
            let contents = row.contents.iter();
            let sources = contents.flat_map(|contents| [&contents.source, &contents.aux_source]);
            for source in sources.flatten() {
                if shown.replace(source) == Some(source) {
                    continue;
                }
                let lines = texts
                    .entry(&source.file)
                    .or_insert_with(|| lines(files, &source.file));
                let index = (source.line as usize).checked_sub(1);
                rows.extend(index.and_then(|index| lines.get(index)).map(|line| Row {
                    text: format!("// {:>5} | {line}", source.line),
                    contents: None,
                }));
            }
            rows.push(row.clone());
        }
        Self { rows }
    }

    /// Puts each text above the row at its section and address, and above the comments that the row has.
    pub fn add_comments<'a>(&mut self, texts: impl Iterator<Item = (&'a str, u32, String)>) {
        let mut comments = HashMap::<_, Vec<_>>::new();
        for (section, address, text) in texts {
            let row = Row {
                text: format!("// {text}"),
                contents: None,
            };
            comments
                .entry((Arc::from(section), address))
                .or_default()
                .push(row);
        }
        for row in std::mem::take(&mut self.rows) {
            if let Some(new) = (row.contents.as_ref())
                .and_then(|it| comments.remove(&(it.section.clone(), it.address)))
            {
                let at = (self
                    .rows
                    .iter()
                    .rposition(|row| !row.text.starts_with("//")))
                .map_or(0, |last| last + 1);
                self.rows.splice(at..at, new);
            }
            self.rows.push(row);
        }
    }
}

fn lines(files: &dyn Files, path: &str) -> Vec<String> {
    let text = decode(&files.read(Path::new(path)).unwrap_or_default());
    // A backslash at the end would continue the comment over the next row.
    let safe = |line: &str| {
        let line = line.replace(char::is_control, " ");
        line.trim_end_matches(|c: char| c == '\\' || c.is_whitespace())
            .trim_start()
            .to_owned()
    };
    text.lines().map(safe).collect()
}
