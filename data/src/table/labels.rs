//! Telling the columns that label the rows from the columns of data.

use std::collections::HashSet;
use std::ops::Range;

use super::grid::{Row, Rows};
use super::heading::{Names, counts_from};
use super::split::{Separator, is_text};
use crate::spelling::is_number;
use crate::text::quote;

/// What shows whether a table's first columns are labels.
pub(super) struct Margin<'a> {
    pub(super) names: &'a [Names],
    pub(super) rows: Rows<'a>,
    pub(super) separator: Separator,
    /// Whether the names were one cell short, and have been moved to the right.
    pub(super) shifted: bool,
}

/// Why a column could be labels or data.
type Doubt = String;

impl Margin<'_> {
    /// How many of these columns, from the left, are row labels. The last never is.
    pub(super) fn count(&self, columns: Range<usize>) -> Result<usize, Doubt> {
        let (first, inner) = (columns.start, columns.start..columns.end.saturating_sub(1));
        if inner.is_empty() {
            return Ok(0);
        }
        let unnamed = inner.clone().take_while(|&it| self.is_unnamed(it)).count();
        let mut rest = first + unnamed..columns.end;
        let is_stray_index = |&column: &usize| {
            self.name(column).starts_with("Unnamed: 0")
                || self.is_unnamed(column) && (unnamed > 0 || inner.contains(&column))
        };
        if let Some(column) = rest.find(is_stray_index) {
            let number = column + 1;
            return Err(format!(
                "column {number} has no name, so it can be an index or data (delete it if it is an index among the data)"
            ));
        }
        match unnamed {
            1 if self.shifted => self.under_short_names(first).map(usize::from),
            0 if self.cells(first).all(is_text) => self.of_words(first).map(|()| 1),
            0 => self.of_numbers(columns).map(usize::from),
            _ => self
                .of_numbers(first + unnamed..columns.end)
                .map(|more| unnamed + usize::from(more)),
        }
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.column(column)
    }

    fn name(&self, column: usize) -> &str {
        self.names.last().map_or("", |row| row.cell(column))
    }

    /// pandas and readr make up a name when they read a column that has none.
    fn is_unnamed(&self, column: usize) -> bool {
        let is_blank = |name: &str| matches!(name, "" | "...1") || name.starts_with("Unnamed: ");
        !self.names.is_empty() && self.names.iter().all(|row| is_blank(row.cell(column)))
    }

    fn repeated(&self, column: usize) -> Option<&str> {
        let mut seen = HashSet::new();
        self.cells(column).find(|&cell| !seen.insert(cell))
    }

    fn is_whole(&self, column: usize) -> bool {
        let is_whole = |cell: &str| cell.parse::<u64>().is_ok();
        self.cells(column).all(is_whole)
    }

    fn counts(&self, column: usize) -> bool {
        (0..2).any(|from| counts_from(from, self.cells(column)))
    }

    /// R quotes its row names, and not its numbers.
    fn is_quoted(&self, column: usize) -> bool {
        let is_marked = |row: Row| row.starts_quoted && row.has_bare_digit;
        column == 0
            && self.rows.iter().all(is_marked)
            && !self.cells(0).any(|it| it.contains([',', ' ']))
    }

    /// R leaves the name above its row names out. A title can have as many words.
    fn under_short_names(&self, column: usize) -> Result<bool, Doubt> {
        if self.is_quoted(column) {
            return Ok(true);
        }
        if self.cells(column).all(is_text) {
            return self.of_words(column).map(|()| true);
        }
        let names = &self.names[0];
        let (several, spaced) = (names.cells.len() > 2, self.separator == Separator::Space);
        let is_cut = several && !spaced && !names.cells.iter().any(|name| name.contains(' '));
        let is_index = self.is_whole(column) && self.repeated(column).is_none();
        if is_index && is_cut || several && self.rows.len() > 2 && self.counts(column) {
            Ok(true)
        } else if is_index || several && !spaced {
            Err(format!(
                "line {} has one cell fewer than the rows, so column {} can be an index or data",
                names.line,
                column + 1
            ))
        } else {
            Ok(false)
        }
    }

    /// Words are labels if they tell the rows apart, and are not numbers in disguise.
    fn of_words(&self, column: usize) -> Result<(), Doubt> {
        let amounts = || self.cells(column).filter(|cell| is_amount(cell));
        let answers = ["yes", "no", "y", "n", "t", "f"];
        let is_answer = |cell: &str| answers.iter().any(|it| cell.eq_ignore_ascii_case(it));
        let what = if let Some(first) = amounts().next()
            && 2 * amounts().count() >= self.rows.len()
        {
            format!("has amounts such as {}", quote(first))
        } else if let Some(cell) = self.repeated(column) {
            format!("repeats {}", quote(cell))
        } else if self.cells(column).all(is_answer) {
            "has answers of yes or no".to_owned()
        } else {
            return Ok(());
        };
        Err(format!(
            "{} {what}, so it can be labels, or data that must be written as plain numbers",
            self.describe(column)
        ))
    }

    /// Numbers that have a name, or no names at all, are data unless they look like an index.
    fn of_numbers(&self, columns: Range<usize>) -> Result<bool, Doubt> {
        let (column, name) = (columns.start, self.name(columns.start));
        let has_fraction = |column| self.cells(column).any(|cell| cell.contains('.'));
        let is_doubtful = match name {
            _ if columns.len() == 1 => false,
            "" if self.is_quoted(column) => return Ok(true),
            "#" if self.counts(column) => return Ok(true),
            // As pandas writes a frame with `header=False`.
            "" => {
                let least = if columns.clone().any(has_fraction) {
                    3
                } else {
                    5
                };
                self.separator != Separator::Space
                    && self.rows.len() >= least
                    && counts_from(0, self.cells(column))
            }
            // The names that pandas' `reset_index` and R's `read.csv` give to an index.
            "index" | "level_0" | "row.names" | "rowname" => self.is_whole(column),
            "X" => self.names[0].starts_quoted && counts_from(1, self.cells(column)),
            _ => self.is_quoted(column) && self.is_whole(column),
        };
        match is_doubtful {
            true => Err(format!("{} can be an index or data", self.describe(column))),
            false => Ok(false),
        }
    }

    fn describe(&self, column: usize) -> String {
        match self.name(column) {
            "" => format!("column {}", column + 1),
            name => format!("column {}", quote(name)),
        }
    }
}

/// Whether it is one number with a sign or unit, such as `$5`, `5%`, `(5)`, `USD 5` or `5 kg`.
pub(super) fn is_amount(cell: &str) -> bool {
    let is_affix = |letter: char| !letter.is_ascii_digit();
    let prefix = &cell[..cell.len() - cell.trim_start_matches(is_affix).len()];
    let is_code = prefix.len() == 4 && prefix.ends_with(' ') && prefix == prefix.to_uppercase();
    let is_sign = !prefix.contains(|it: char| it.is_alphabetic() || it == '#')
        || prefix.contains('$')
        || is_code;
    is_sign && is_number(cell.trim_matches(is_affix))
}
