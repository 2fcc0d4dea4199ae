//! Finding the separator of delimited text, and cutting it into cells.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::{iter, mem};

use either::Either;

use super::grid::{Grid, Row, Rows};
use crate::spelling::{Decimal, is_complex, is_missing, is_number};
use crate::{DataError, Result};

/// How many rows decide the separator.
const SAMPLE: usize = 200;
/// About how much text is cut at a time.
const PART_BYTES: usize = 1 << 16;

/// What stands between cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// `\t`
    Tab,
    /// `;`
    Semicolon,
    /// `|`
    Pipe,
    /// `,`
    Comma,
    /// Any run of spaces and tabs.
    Space,
}

/// Whether it is like `#DIV/0!` or `#NAME?`.
pub(super) fn is_spreadsheet_error(cell: &str) -> bool {
    cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(' ')
}

/// The value of `True` or `False`, in any case.
pub(super) fn truth(cell: &str) -> Option<bool> {
    let is_true = cell.eq_ignore_ascii_case("true");
    (is_true || cell.eq_ignore_ascii_case("false")).then_some(is_true)
}

/// Complex numbers count, so that they are refused and not skipped as text.
pub(super) fn is_numeric(cell: &str) -> bool {
    is_number(cell) || is_complex(cell) || truth(cell).is_some()
}

pub(super) fn is_text(cell: &str) -> bool {
    !is_missing(cell) && !is_numeric(cell)
}

/// The commonest number of cells in the rows that have numbers; of equals, the earliest.
pub(super) fn usual_width(rows: Rows) -> usize {
    let mut tally = BTreeMap::new();
    let data = rows
        .iter()
        .filter(|row| !row.is_comment() && row.has_number());
    for row in data.take(SAMPLE) {
        let is_title = is_text(row.cell(0));
        let (count, _) = (tally.entry(row.len())).or_insert((0, (!is_title, Reverse(row.line))));
        *count += 1;
    }
    let usual = tally.into_iter().max_by_key(|&(_, votes)| votes);
    usual.map_or(0, |(width, _)| width)
}

impl Separator {
    pub(super) const ALL: [Self; 5] = [
        Self::Tab,
        Self::Semicolon,
        Self::Pipe,
        Self::Comma,
        Self::Space,
    ];

    pub(super) fn mark(self) -> &'static str {
        match self {
            Self::Tab => "\t",
            Self::Semicolon => ";",
            Self::Pipe => "|",
            Self::Comma => ",",
            Self::Space => " ",
        }
    }

    /// The first separator that cuts the rows into several cells with numbers among them.
    pub(super) fn detect(text: &str, decimal: Option<Decimal>) -> Self {
        let cuts = |separator: &Self| usual_width(separator.sample(text).rows()) > 1;
        let clean_rows = |separator: Self| {
            let sample = separator.sample(text);
            let rows = sample.rows().iter();
            rows.filter(|row| !row.cells().any(is_text)).count()
        };
        // Spaces may line up, or stand beside, the cells that another separator cuts.
        let best = |separator| {
            if clean_rows(Self::Space) > clean_rows(separator) && cuts(&Self::Space) {
                Self::Space
            } else {
                separator
            }
        };
        let commas_cut = decimal != Some(Decimal::Comma) || text.contains('"');
        let candidates = [Self::Tab, Self::Semicolon, Self::Pipe, Self::Comma];
        let mut candidates = (candidates.into_iter()).filter(|&it| it != Self::Comma || commas_cut);
        match candidates.find(cuts) {
            Some(separator) => best(separator),
            None if cuts(&Self::Space) => Self::Space,
            // One column, whose name may have spaces in it.
            None => Self::Tab,
        }
    }

    /// The first rows that are not comments, up to any that cannot be read.
    fn sample(self, text: &str) -> Grid {
        let mut grid = Grid::default();
        // The rows before an error are the sample.
        let _ = self.cut(text, 1, &mut grid, |grid, _| {
            if grid.rows().last().is_some_and(Row::is_comment) {
                grid.pop();
            }
            grid.rows().len() < SAMPLE
        });
        grid
    }

    /// All the rows, in the memory of the text.
    pub(super) fn grid(self, text: String) -> Result<Grid> {
        let mut line = 1;
        Grid::in_place(text, |rest| {
            let mut part = Grid::default();
            let taken = self.cut(rest, line, &mut part, |_, taken| taken < PART_BYTES)?;
            line += line_ends(&rest[..taken]);
            Ok((part, taken))
        })
    }

    /// Adds the rows of a text that starts on `line`, while `goes_on` says so of the grid and of the
    /// bytes that have been taken. It returns those.
    fn cut(
        self,
        text: &str,
        line: usize,
        grid: &mut Grid,
        mut goes_on: impl FnMut(&mut Grid, usize) -> bool,
    ) -> Result<usize> {
        if self != Self::Space {
            return delimited(text, self.mark().as_bytes()[0], line, grid, goes_on);
        }
        let mut taken = 0;
        for (line, raw) in (line..).zip(text.split_inclusive('\n')) {
            taken += raw.len();
            if !raw.trim().is_empty() {
                grid.push(line, words(raw.trim()), raw)?;
            }
            if !goes_on(grid, taken) {
                break;
            }
        }
        Ok(taken)
    }
}

fn line_ends(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}

/// The words of a line, where quotes hold words together.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split('"').enumerate().flat_map(|(index, part)| {
        if index % 2 == 1 {
            Either::Left(iter::once(part.trim()))
        } else {
            Either::Right(part.split_whitespace())
        }
    })
}

/// [`Separator::cut`] for CSV. A lone `""` is a missing cell, as pandas writes it, and not a blank row.
fn delimited(
    text: &str,
    delimiter: u8,
    mut next_line: usize,
    grid: &mut Grid,
    mut goes_on: impl FnMut(&mut Grid, usize) -> bool,
) -> Result<usize> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut record, mut start) = (csv::StringRecord::new(), 0);
    while (reader.read_record(&mut record))
        .map_err(|error| DataError::Line(next_line, error.to_string()))?
    {
        let end = reader.position().byte() as usize;
        let raw = &text[mem::replace(&mut start, end)..end];
        let line = next_line + raw.len() - raw.trim_start_matches('\n').len();
        next_line += line_ends(raw);
        if raw.trim().contains('\n') && raw.matches('"').count() % 2 == 1 {
            let problem = "a quote is opened and never closed".into();
            return Err(DataError::Line(line, problem));
        }
        // The reader keeps the quotes of a cell that starts with a space.
        let cells = || record.iter().map(|it| it.trim().trim_matches('"').trim());
        if !cells().all(str::is_empty) || raw.trim() == "\"\"" {
            grid.push(line, cells(), raw)?;
        }
        if !goes_on(grid, end) {
            return Ok(end);
        }
    }
    Ok(text.len())
}
