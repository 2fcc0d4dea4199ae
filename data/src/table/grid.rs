//! The cells of a table, end to end in one string, and views of its rows.

use std::ops::{Bound, RangeBounds};

use super::split::{is_numeric, is_spreadsheet_error};
use crate::Result;
use crate::spelling::is_missing;

/// The bits of a [`Record`]'s line. A file of at most 1 GiB needs no more for a line from 0.
const LINE_BITS: u32 = 30;

/// A row in 8 bytes.
#[derive(Clone, Copy)]
struct Record {
    /// Its line from 0, and above that the two flags of a [`Row`].
    line_and_flags: u32,
    /// The index of its first cell. The next record tells where it ends.
    first: u32,
}

/// The rows that are not blank. Besides their text, a cell takes 4 bytes and a row 8.
pub(super) struct Grid {
    text: String,
    /// Where each cell starts in `text`, and where the last one ends.
    bounds: Vec<u32>,
    /// One for each row, and one for the row that would come next.
    records: Vec<Record>,
}

impl Default for Grid {
    fn default() -> Self {
        let next = Record {
            line_and_flags: 0,
            first: 0,
        };
        Self {
            text: String::new(),
            bounds: vec![0],
            records: vec![next],
        }
    }
}

impl Grid {
    /// Adds the cells that were cut from the text `raw`.
    pub(super) fn push<'a>(
        &mut self,
        line: usize,
        cells: impl Iterator<Item = &'a str>,
        raw: &str,
    ) -> Result<()> {
        for cell in cells {
            self.text.try_reserve(cell.len())?;
            self.text.push_str(cell);
            self.bounds.try_reserve(1)?;
            self.bounds.push(self.text.len() as u32);
        }
        let starts_quoted = raw.trim_start().starts_with('"');
        let mut bare = raw.split('"').step_by(2);
        let has_bare_digit = bare.any(|part| part.contains(|it: char| it.is_ascii_digit()));
        let flags = u32::from(starts_quoted) | u32::from(has_bare_digit) << 1;
        let last = self.records.len() - 1;
        self.records[last].line_and_flags = (line - 1) as u32 | flags << LINE_BITS;
        self.records.push(Record {
            line_and_flags: 0,
            first: self.bounds.len() as u32 - 1,
        });
        Ok(())
    }

    /// Takes back the last row.
    pub(super) fn pop(&mut self) {
        self.records.pop();
        let cells = self.records[self.records.len() - 1].first as usize;
        self.bounds.truncate(cells + 1);
        self.text.truncate(self.bounds[cells] as usize);
    }

    /// A grid in the memory of the text that it is cut from. `cut` gives each next part of the rows,
    /// from the rest of the text, with the number of bytes that it took. Their cells are no longer.
    pub(super) fn in_place(
        text: String,
        mut cut: impl FnMut(&str) -> Result<(Self, usize)>,
    ) -> Result<Self> {
        let (mut grid, mut read) = (Self::default(), 0);
        grid.text = text;
        while read < grid.text.len() {
            let (part, taken) = cut(&grid.text[read..])?;
            grid.append(part)?;
            read += taken;
        }
        grid.text.truncate(grid.end());
        grid.text.shrink_to_fit();
        grid.bounds.shrink_to_fit();
        grid.records.shrink_to_fit();
        Ok(grid)
    }

    /// Where the last cell ends.
    fn end(&self) -> usize {
        self.bounds[self.bounds.len() - 1] as usize
    }

    /// Writes the cells of `part` over the text that follows the last cell.
    fn append(&mut self, mut part: Self) -> Result<()> {
        let (start, cells) = (self.end(), self.bounds.len() as u32 - 1);
        while !self.text.is_char_boundary(start + part.text.len()) {
            part.text.push(' ');
        }
        (self.text).replace_range(start..start + part.text.len(), &part.text);
        self.bounds.try_reserve(part.bounds.len())?;
        (self.bounds).extend(part.bounds[1..].iter().map(|end| end + start as u32));
        self.records.pop();
        self.records.try_reserve(part.records.len())?;
        self.records.extend(part.records.iter().map(|&it| Record {
            first: it.first + cells,
            ..it
        }));
        Ok(())
    }

    /// Drops the comments from row `from` on, and closes the gaps.
    pub(super) fn drop_comments(&mut self, from: usize) {
        let is_kept = |(index, row): (usize, Row)| index < from || !row.is_comment();
        let kept = Vec::from_iter(self.rows().iter().enumerate().map(is_kept));
        if !kept.contains(&false) {
            return;
        }
        let mut text = std::mem::take(&mut self.text).into_bytes();
        let (mut rows, mut cells, mut bytes) = (0, 0, 0);
        // Every write lands on something that was read before, or changes nothing.
        for index in (0..kept.len()).filter(|&index| kept[index]) {
            let (record, end) = (self.records[index], self.records[index + 1].first as usize);
            let (first, start) = (record.first as usize, self.bounds[record.first as usize]);
            let (stop, gap) = (self.bounds[end] as usize, start - bytes as u32);
            text.copy_within(start as usize..stop, bytes);
            self.records[rows] = Record {
                first: cells as u32,
                ..record
            };
            for cell in first..end {
                self.bounds[cells] = self.bounds[cell] - gap;
                cells += 1;
            }
            (rows, bytes) = (rows + 1, stop - gap as usize);
        }
        self.records.truncate(rows + 1);
        self.records[rows].first = cells as u32;
        self.bounds.truncate(cells + 1);
        self.bounds[cells] = bytes as u32;
        text.truncate(bytes);
        self.text = String::from_utf8(text).expect("whole cells were moved");
    }

    pub(super) fn rows(&self) -> Rows<'_> {
        let records = &self.records;
        Rows {
            grid: self,
            records,
        }
    }

    /// The line of each row from `from` on. The cells are freed first.
    pub(super) fn into_lines(self, from: usize) -> Vec<u32> {
        drop((self.text, self.bounds));
        let records = &self.records[from..self.records.len() - 1];
        records.iter().map(|record| record.line()).collect()
    }
}

impl Record {
    fn line(self) -> u32 {
        self.line_and_flags % (1 << LINE_BITS) + 1
    }
}

/// Consecutive rows of a grid.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    grid: &'a Grid,
    /// Theirs, and the one after them.
    records: &'a [Record],
}

impl<'a> Rows<'a> {
    pub(super) fn len(self) -> usize {
        self.records.len() - 1
    }

    pub(super) fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The row at an index that must exist.
    pub(super) fn at(self, index: usize) -> Row<'a> {
        let (record, next) = (self.records[index], self.records[index + 1]);
        Row {
            line: record.line() as usize,
            starts_quoted: record.line_and_flags >> LINE_BITS & 1 != 0,
            has_bare_digit: record.line_and_flags >> LINE_BITS & 2 != 0,
            text: &self.grid.text,
            bounds: &self.grid.bounds[record.first as usize..=next.first as usize],
        }
    }

    pub(super) fn iter(self) -> impl DoubleEndedIterator<Item = Row<'a>> + ExactSizeIterator {
        (0..self.len()).map(move |index| self.at(index))
    }

    pub(super) fn first(self) -> Option<Row<'a>> {
        self.iter().next()
    }

    pub(super) fn last(self) -> Option<Row<'a>> {
        self.iter().next_back()
    }

    /// Those in `..end` or `start..`.
    pub(super) fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let end = match range.end_bound().cloned() {
            Bound::Excluded(end) => Bound::Included(end),
            other => other,
        };
        let records = &self.records[(range.start_bound().cloned(), end)];
        Self { records, ..self }
    }

    /// The cells of a column.
    pub(super) fn column(self, column: usize) -> impl Iterator<Item = &'a str> {
        self.iter().map(move |row| row.cell(column))
    }
}

/// The trimmed cells of a row that is not blank.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) line: usize,
    pub(super) starts_quoted: bool,
    /// Whether it has a digit outside quotes.
    pub(super) has_bare_digit: bool,
    text: &'a str,
    bounds: &'a [u32],
}

impl<'a> Row<'a> {
    /// The number of its cells.
    pub(super) fn len(self) -> usize {
        self.bounds.len() - 1
    }

    pub(super) fn cells(self) -> impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator {
        (0..self.len()).map(move |column| self.cell(column))
    }

    /// A cell, which is empty beyond the row's end.
    pub(super) fn cell(self, column: usize) -> &'a str {
        match self.bounds.get(column..) {
            Some(&[start, end, ..]) => &self.text[start as usize..end as usize],
            _ => "",
        }
    }

    pub(super) fn extent(self) -> usize {
        extent(self.cells())
    }

    pub(super) fn has_number(self) -> bool {
        self.cells().any(is_numeric)
    }

    pub(super) fn is_comment(self) -> bool {
        let first = self.cell(0);
        let is_cell = || self.starts_quoted && self.has_number() || is_missing(first);
        first.starts_with(['#', '%']) && !is_cell() && !is_spreadsheet_error(first)
    }
}

/// The number of cells up to the last that is not empty.
pub(super) fn extent<'a>(
    mut cells: impl DoubleEndedIterator<Item = &'a str> + ExactSizeIterator,
) -> usize {
    let last = cells.rposition(|cell| !cell.is_empty());
    last.map_or(0, |last| last + 1)
}
