//! What a table's rows must have in common, and which lines are not rows of data.

use std::ops::Range;

use super::grid::{Row, Rows};
use super::labels::is_amount;
use super::split::{Separator, is_numeric, is_text, usual_width};
use crate::spelling::{is_missing, is_number};
use crate::text::quote;
use crate::{DataError, LeftOut, Result};

/// The number of columns, less the empty ones that trailing separators make.
pub(super) fn width(heading: Rows, rows: Rows, separator: Separator) -> Result<usize> {
    let usual = usual_width(rows).max(1);
    let named = heading
        .last()
        .filter(|row| !row.is_comment() && separator != Separator::Space);
    let named = named.map_or(0, Row::extent);
    // Some programs leave out the empty cells at the end of a row, but not their names.
    let widest = rows.iter().map(Row::extent).max().unwrap_or(0);
    let allowed = if named >= widest {
        named.max(usual)
    } else {
        usual
    };
    let width = widest.max(named.min(usual)).min(allowed);
    let is_ragged = |row: &Row| row.extent() > allowed || row.len() < width.min(usual);
    if let Some(row) = rows.iter().find(is_ragged) {
        let (found, start) = (row.len(), quote(row.cell(0)));
        let hint = match (separator, found.max(usual)) {
            (Separator::Comma, 2) => "; give --decimal comma if this is one column",
            _ => "",
        };
        let problem = format!(
            "the number of cells is {found} in the row that starts with {start}, and {usual} in others{hint}"
        );
        return Err(DataError::Line(row.line, problem));
    }
    let is_sum = |row: &Row| {
        ["total", "totals", "sum", "grand total", "all"]
            .contains(&&*row.cell(0).trim_end_matches(':').to_lowercase())
    };
    match rows.last().filter(is_sum) {
        Some(row) => Err(DataError::Line(
            row.line,
            "this row is a total, not data; delete it".into(),
        )),
        None => Ok(width),
    }
}

/// Why a file has no rows of data, given all its rows.
pub(super) fn none(heading: Rows) -> DataError {
    let mut rows = heading.iter().filter(|row| !row.is_comment());
    let is_disguised = |cell: &&str| is_text(cell) && is_amount(cell);
    match rows.find_map(|row| Some((row.line, row.cells().find(is_disguised)?))) {
        Some((line, cell)) => {
            let problem = "is not a number; write it as a plain number";
            DataError::Line(line, format!("{} {problem}", quote(cell)))
        }
        None => DataError::File("it has no rows of numbers".into()),
    }
}

/// The lines between each row and the next.
fn between(rows: Rows) -> impl Iterator<Item = Range<usize>> {
    rows.iter().zip(rows.iter().skip(1)).map(|(row, next)| {
        let breaks = row.cells().flat_map(|cell| cell.matches('\n'));
        row.line + breaks.count() + 1..next.line
    })
}

/// The heading, the comments, and the blank rows inside the data.
pub(super) fn left_out(heading: Rows, rows: Rows) -> Vec<LeftOut> {
    let titles = heading.iter().filter(|row| !row.is_comment());
    let comments = heading
        .iter()
        .chain(rows.iter())
        .filter(|row| row.is_comment());
    let parts = [
        LeftOut::lines(titles.map(|row| row.line), "heading"),
        LeftOut::lines(comments.map(|row| row.line), "comment"),
        LeftOut::lines(between(rows).flatten(), "blank"),
    ];
    parts.into_iter().flatten().collect()
}

/// Refuses a row such as `#7,1.5` among labelled rows, and one such as `####,1.5` inside the data.
pub(super) fn check_comments(heading: Rows, rows: Rows) -> Result<()> {
    let width = usual_width(rows);
    let mut data = rows.iter().filter(|row| !row.is_comment());
    let labelled = data.all(|row| is_text(row.cell(0)));
    let is_doubtful = |row: &Row| {
        let start = row.cell(0);
        row.is_comment()
            && start.len() > 1
            && !start[1..].starts_with(' ')
            && (labelled || !is_number(&start[1..]))
            && row.len() == width
            && row.cells().skip(1).any(is_numeric)
    };
    let above = heading.iter().filter(|_| labelled);
    above.chain(rows.iter()).find(is_doubtful).map_or(Ok(()), |row| {
        let problem = format!(
            "{} can start a comment or a row of data; put a space after its first sign for a comment, or quote the cell for data",
            quote(row.cell(0))
        );
        Err(DataError::Line(row.line, problem))
    })
}

/// Says so if every row, such as `1,5` or `1 250`, can be one number or several. It is an error at
/// once if a lone name above them, or a zero as in `1,05`, speaks for one.
pub(super) fn width_doubt(
    heading: Rows,
    rows: Rows,
    separator: Separator,
) -> Result<Option<String>> {
    let whole = |row: Row| Vec::from_iter(row.cells()).join(separator.mark());
    let could_be = |row: Row| {
        let is_cut = row.len() > 1 && !row.starts_quoted && !is_missing(row.cell(0));
        is_cut && is_number(&whole(row))
    };
    let name = heading.last().filter(|row| !row.is_comment());
    let has_names = heading
        .last()
        .is_some_and(|row| row.len() > 1 && row.len() == rows.at(0).len());
    if has_names || !rows.iter().all(could_be) {
        return Ok(None);
    }
    let is_padded = |cell: &str| matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]);
    let odd = |row: &Row| row.cell(0) == "-0" || is_padded(row.cell(1));
    let is_named = name.is_some_and(|row| row.len() == 1);
    let suspect = rows.iter().find(odd).or(rows.first().filter(|_| is_named));
    let row = suspect.unwrap_or(rows.at(0));
    let cure = match separator {
        Separator::Space => "--separator tab for one, or --separator space",
        _ if whole(row).contains('.') || row.len() > 2 => {
            "--separator tab for one, or --separator comma"
        }
        _ => "--decimal comma or --separator comma",
    };
    let count = if row.len() == 2 { "two" } else { "several" };
    let problem = format!(
        "{} can be one number or {count}; give {cure}",
        quote(&whole(row))
    );
    let doubt = DataError::Line(row.line, problem);
    match suspect {
        Some(_) => Err(doubt),
        None => Ok(Some(doubt.to_string())),
    }
}

/// The labels of a table's rows, and where lines were skipped between them.
#[derive(Debug, Default)]
pub struct RowOrder {
    count: usize,
    labels: Vec<String>,
    /// In a table without labels, the indices of the rows that skipped lines follow.
    gaps: Vec<usize>,
}

impl RowOrder {
    pub(super) fn new(rows: Rows, labels: Range<usize>) -> Self {
        let label = |row: Row| Vec::from_iter(labels.clone().map(|it| row.cell(it))).join(",");
        let skipped = between(rows).enumerate();
        let gaps = skipped.filter(|(_, lines)| labels.is_empty() && !lines.is_empty());
        Self {
            count: rows.len(),
            labels: (rows.iter().filter(|_| !labels.is_empty()))
                .map(label)
                .collect(),
            gaps: gaps.map(|(index, _)| index).collect(),
        }
    }

    /// Why the rows of two tables, which are as many, do not seem to go together one by one.
    pub fn conflict(&self, other: &Self) -> Option<String> {
        if self.count != other.count {
            return None;
        }
        let sorted = |order: &Self| {
            let mut labels = order.labels.clone();
            labels.sort_unstable();
            labels
        };
        let mut pairs = self.labels.iter().zip(&other.labels).enumerate();
        if let Some((index, (ours, theirs))) = pairs.find(|(_, (ours, theirs))| ours != theirs)
            && sorted(self) == sorted(other)
        {
            return Some(format!(
                "have the same row labels in different orders: row {} is {} in one and {} in the other; sort them alike, or give --labels N to pair the rows as they stand",
                index + 1,
                quote(ours),
                quote(theirs)
            ));
        }
        let both = !self.gaps.is_empty() && !other.gaps.is_empty();
        (both && self.gaps != other.gaps).then(|| {
            "skip lines at different places, so their rows may not go together; fill in or delete the blank and commented rows".into()
        })
    }
}
