//! Reads a matrix back from its buckets, and checks every word on the way.
//!
//! The ids, rows and columns are checked against the geometry. All other words follow from them, so
//! they are written anew and compared.

use super::deal::Entry;
use super::layout::{self, ROW};
use super::{Distances, Geometry, Xyz, encode};
use crate::ops::sparse::{Coo, SparseError, Value};
use std::ops::Range;

/// An entry of the matrix, the word that names it, and the place of its values in the buckets.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    row: usize,
    column: usize,
    word: usize,
    values: usize,
}

pub(super) fn decode<T: Value>(
    geometry: &Geometry,
    meta_info: &[u16],
    values: &[T],
) -> Result<Coo<T>, SparseError> {
    for (what, found, expected) in [
        (
            "words of meta-information",
            meta_info.len(),
            geometry.meta_info_len(),
        ),
        ("values", values.len(), geometry.values_len()),
    ] {
        if found != expected {
            return Err(SparseError::Length {
                what,
                found,
                expected,
            });
        }
    }
    let mut reader = Reader {
        geometry,
        meta_info,
        distances: Distances::none(geometry),
        found: Vec::new(),
    };
    (0..geometry.buckets()).try_for_each(|bucket| reader.bucket(bucket))?;
    reader.compare(
        0..geometry.flag_words().end,
        &encode::distances(&reader.distances),
    )?;

    reader.found.sort_unstable();
    let found = &reader.found;
    if let Some([first, again]) = found
        .windows(2)
        .find(|two| (two[0].row, two[0].column) == (two[1].row, two[1].column))
    {
        let problem = format!(
            "which repeats row {}, column {} of word {}",
            first.row, first.column, first.word
        );
        return Err(reader.corrupt(again.word, problem));
    }

    let Geometry { block, size, .. } = *geometry;
    let place = |entry: &Found, at: usize| {
        if geometry.dense {
            (entry.column + at % block) * size.x + entry.row + at / block
        } else {
            entry.values + at
        }
    };
    let stored = found
        .iter()
        .flat_map(|entry| (0..geometry.area()).map(move |at| values[place(entry, at)]));
    let (rows, columns) = found.iter().map(|entry| (entry.row, entry.column)).unzip();
    Coo::new([size.x, size.y], block, rows, columns, stored.collect())?
        .with_block(geometry.matrix_block)
}

struct Reader<'a> {
    geometry: &'a Geometry,
    meta_info: &'a [u16],
    distances: Distances,
    found: Vec<Found>,
}

impl Reader<'_> {
    fn bucket(&mut self, bucket: usize) -> Result<(), SparseError> {
        let geometry = self.geometry;
        let (mut words, mut values) =
            (geometry.forward_words(bucket), geometry.value_range(bucket));
        let mut grad_a = Vec::new();
        while self.meta_info[words.start] != 0 {
            let owner = self.owner(words.start)?;
            let entries = self.entries(owner, words.clone(), &mut values)?;
            let expected = encode::forward(geometry, owner, &entries);
            self.compare(
                words.start..words.end.min(words.start + expected.len()),
                &expected,
            )?;
            if expected.len() >= words.len() {
                return Err(self.corrupt(
                    words.start,
                    "and its sub-group leaves no room for the end marker",
                ));
            }
            words.start += expected.len();
            self.distances
                .record(geometry, geometry.position(bucket), owner);
            if geometry.separate_grad_a() {
                grad_a.extend(encode::grad_a(geometry, owner, &entries));
            }
        }
        self.compare(words, &[])?;
        if geometry.separate_grad_a() {
            let words = geometry.grad_a_words(bucket);
            if grad_a.len() >= words.len() {
                return Err(
                    self.corrupt(words.end - 1, "and GradA's sub-groups do not end before it")
                );
            }
            self.compare(words, &grad_a)?;
        }
        Ok(())
    }

    /// The rectangle that the id at `word` stands for.
    fn owner(&self, word: usize) -> Result<Xyz, SparseError> {
        let splits = self.geometry.splits;
        let (id, last) = (usize::from(self.meta_info[word]), splits.x * splits.y);
        if id > last {
            return Err(self.corrupt(word, format!("and the last sub-group id is {last}")));
        }
        Ok(self.geometry.position((id - 1) * splits.z))
    }

    /// The entries of the sub-group that opens `words`. Their values are taken from `values`.
    fn entries(
        &mut self,
        owner: Xyz,
        words: Range<usize>,
        values: &mut Range<usize>,
    ) -> Result<Vec<Entry>, SparseError> {
        let geometry = self.geometry;
        let blocks = geometry.block > 1;
        let word = |at: usize| usize::from(self.meta_info[at]);
        let within = |end: usize, blame: usize| {
            if end < words.end {
                Ok(())
            } else {
                Err(self.corrupt(blame, "which leads past the end of the bucket"))
            }
        };
        within(words.start + layout::header(blocks, 0, 0), words.start)?;
        // Both kinds of header give the rows, and next what the first row's place follows from.
        let rows_word = words.start + if blocks { 5 } else { 6 };
        let header = word(rows_word + 1);
        let mut at = words.start
            + if blocks {
                layout::header(true, 0, header)
            } else {
                header
            };
        within(at, rows_word + 1)?;

        let (rows, columns) = (geometry.rows(owner.x), geometry.columns(owner.y));
        let column_unit = if blocks { 1 } else { geometry.line_bytes() };
        let (mut entries, mut found) = (Vec::new(), Vec::new());
        for _ in 0..=word(rows_word) {
            within(at + ROW, rows_word)?;
            let row = self.index(at, "row", 1, rows.len())?;
            let count = word(at + 1) + usize::from(blocks);
            within(at + ROW + count, at + 1)?;
            if count == 0 {
                return Err(self.corrupt(at + 1, "and a stored row has at least one entry"));
            }
            if count * geometry.area() > values.len() {
                return Err(self.corrupt(
                    at + 1,
                    "which is more entries than the bucket has values left for",
                ));
            }
            for word in at + ROW..at + ROW + count {
                let column = self.index(word, "column", column_unit, columns.len())?;
                entries.push(Entry {
                    row: row as u16,
                    column: column as u16,
                    source: entries.len(),
                });
                found.push(Found {
                    row: rows.start + row,
                    column: columns.start + column,
                    word,
                    values: values.start,
                });
                values.start += geometry.area();
            }
            at += ROW + count;
        }
        self.found.append(&mut found);
        Ok(entries)
    }

    /// The row or column at `word`, which counts `unit` for each of a rectangle's `size`.
    fn index(
        &self,
        word: usize,
        axis: &str,
        unit: usize,
        size: usize,
    ) -> Result<usize, SparseError> {
        let (value, step) = (
            usize::from(self.meta_info[word]),
            unit * self.geometry.block,
        );
        let index = value / unit;
        if !value.is_multiple_of(step) {
            Err(self.corrupt(word, format!("and a {axis} is a multiple of {step}")))
        } else if index >= size {
            Err(self.corrupt(
                word,
                format!("which is {axis} {index} of a rectangle that has {size}"),
            ))
        } else {
            Ok(index)
        }
    }

    /// Checks that `words` hold `expected`, and zeros after it.
    fn compare(&self, words: Range<usize>, expected: &[u16]) -> Result<(), SparseError> {
        let padded = expected.iter().copied().chain(std::iter::repeat(0));
        match words
            .zip(padded)
            .find(|&(word, expected)| self.meta_info[word] != expected)
        {
            Some((word, expected)) => {
                Err(self.corrupt(word, format!("where the other words call for {expected}")))
            }
            None => Ok(()),
        }
    }

    fn corrupt(&self, word: usize, problem: impl Into<String>) -> SparseError {
        let Geometry { capacity, .. } = self.geometry;
        let in_buckets = word.checked_sub(self.geometry.flag_words().end);
        SparseError::Corrupt {
            word,
            bucket: in_buckets.map(|word| word / (capacity.forward + capacity.grad_a)),
            value: self.meta_info[word],
            problem: problem.into(),
        }
    }
}
