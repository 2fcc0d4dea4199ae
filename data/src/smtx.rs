//! `.smtx` patterns of the Deep Learning Matrix Collection: a size, CSR row pointers, and columns.

use super::sparse::{Entry, Sparse, check_memory, expand_pointers};
use super::text::{lines, quote};
use super::{DataError, Result, Shape};

/// The matrix with a 1 at each position of the pattern.
pub(super) fn parse(text: &str) -> Result<Sparse> {
    let mut lines = lines(text);
    let mut last = 0;
    let mut next = || {
        let (line, text) = lines.next().unwrap_or((last + 1, ""));
        last = line;
        integers(line, text).map(|numbers| (line, numbers))
    };
    let refuse = |line, problem| Err(DataError::Line(line, problem));

    let (line, size) = next()?;
    let [rows, columns, count] = size[..] else {
        return refuse(line, "expected `rows, columns, entries`".into());
    };
    check_memory(count.min(text.len() / 2))?;
    let (line, pointers) = next()?;
    let Some(entry_rows) = expand_pointers(&pointers, rows, count) else {
        let pointers = rows as u128 + 1;
        let problem = format!("expected {pointers} row pointers that rise from 0 to {count}");
        return refuse(line, problem);
    };
    let (line, indices) = next()?;
    if indices.len() != count {
        let found = indices.len();
        return refuse(line, format!("expected {count} columns, and found {found}"));
    }
    if let Some(column) = indices.iter().find(|&&column| column >= columns) {
        let problem = format!("there is no column {column} of {columns}; indices start at 0");
        return refuse(line, problem);
    }
    if let Some((line, _)) = lines.next() {
        return refuse(line, "an .smtx file has only three lines".into());
    }
    let entries = entry_rows.zip(indices).map(|(row, column)| Entry {
        row,
        column,
        value: 1.0.into(),
        line,
    });
    Sparse::new(Shape(rows, columns), entries.collect()).into_pattern()
}

fn integers(line: usize, text: &str) -> Result<Vec<usize>> {
    let words = text.split([',', ' ', '\t']).filter(|word| !word.is_empty());
    let refusal = |word| DataError::Line(line, format!("{} is not an index", quote(word)));
    words
        .map(|word| word.parse().map_err(|_| refusal(word)))
        .collect()
}
