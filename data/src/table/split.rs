//! Finding the separator of delimited text, and cutting it into cells.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::spelling::{Decimal, is_complex, is_missing, is_number};
use crate::text::lines;
use crate::{DataError, Result};

/// How many rows decide the separator.
const SAMPLE: usize = 200;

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

/// The trimmed cells of a row that is not blank.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub(super) line: usize,
    pub(super) cells: Vec<String>,
    pub(super) starts_quoted: bool,
    /// Whether it has a digit outside quotes.
    pub(super) has_bare_digit: bool,
}

impl Row {
    fn new(line: usize, cells: Vec<String>, raw: &str) -> Self {
        let mut bare = raw.split('"').step_by(2);
        Self {
            line,
            cells,
            starts_quoted: raw.trim_start().starts_with('"'),
            has_bare_digit: bare.any(|part| part.contains(|it: char| it.is_ascii_digit())),
        }
    }

    /// A cell, which is empty beyond the row's end.
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    /// The number of cells up to the last that is not empty.
    pub(super) fn extent(&self) -> usize {
        let last = self.cells.iter().rposition(|cell| !cell.is_empty());
        last.map_or(0, |last| last + 1)
    }

    pub(super) fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| is_numeric(cell))
    }

    pub(super) fn is_comment(&self) -> bool {
        let first = self.cell(0);
        let is_cell = self.starts_quoted && self.has_number() || is_missing(first);
        first.starts_with(['#', '%']) && !is_cell && !is_spreadsheet_error(first)
    }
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
pub(super) fn usual_width<'a>(rows: impl IntoIterator<Item = &'a Row>) -> usize {
    let mut tally = BTreeMap::new();
    let data = (rows.into_iter()).filter(|row| !row.is_comment() && row.has_number());
    for row in data.take(SAMPLE) {
        let is_title = is_text(row.cell(0));
        let (count, _) =
            (tally.entry(row.cells.len())).or_insert((0, (!is_title, Reverse(row.line))));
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
        let sample = |separator: Self| -> Vec<Row> {
            let rows = separator.rows(text).map_while(Result::ok);
            rows.filter(|row| !row.is_comment()).take(SAMPLE).collect()
        };
        let cuts = |separator: &Self| usual_width(&sample(*separator)) > 1;
        let clean_rows = |separator| {
            let rows = sample(separator).into_iter();
            rows.filter(|row| !row.cells.iter().any(|cell| is_text(cell)))
                .count()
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

    pub(super) fn rows(self, text: &str) -> Box<dyn Iterator<Item = Result<Row>> + '_> {
        if self == Self::Space {
            return Box::new(lines(text).map(|(line, raw)| Ok(Row::new(line, words(raw), raw))));
        }
        Box::new(delimited(text, self.mark().as_bytes()[0]).filter_map(Result::transpose))
    }
}

/// The words of a line, where quotes hold words together.
fn words(line: &str) -> Vec<String> {
    let cells = line.split('"').enumerate().flat_map(|(index, part)| {
        if index % 2 == 1 {
            vec![part.trim()]
        } else {
            part.split_whitespace().collect()
        }
    });
    cells.map(str::to_owned).collect()
}

/// The records, with `None` for a blank one. A lone `""` is a missing cell, as pandas writes it.
fn delimited(text: &str, delimiter: u8) -> impl Iterator<Item = Result<Option<Row>>> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut record, mut start, mut next_line) = (csv::StringRecord::new(), 0, 1);
    std::iter::from_fn(move || {
        match reader.read_record(&mut record) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(error) => return Some(Err(DataError::Line(next_line, error.to_string()))),
        }
        let end = reader.position().byte() as usize;
        let raw = &text[std::mem::replace(&mut start, end)..end];
        let line = next_line + raw.len() - raw.trim_start_matches('\n').len();
        next_line += raw.matches('\n').count();
        if raw.trim().contains('\n') && raw.matches('"').count() % 2 == 1 {
            let problem = "a quote is opened and never closed".into();
            return Some(Err(DataError::Line(line, problem)));
        }
        // The reader keeps the quotes of a cell that starts with a space.
        let cell = |cell: &str| cell.trim().trim_matches('"').trim().to_owned();
        let cells = record.iter().map(cell).collect();
        let row = Row::new(line, cells, raw);
        let is_blank = row.extent() == 0 && raw.trim() != "\"\"";
        Some(Ok((!is_blank).then_some(row)))
    })
}
