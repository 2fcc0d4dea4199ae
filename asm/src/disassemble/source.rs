//! Puts the lines of the source files into a disassembly.

use std::collections::HashMap;
use std::path::Path;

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
