//! Telling titles and column names from the data under them.

use super::split::{Row, is_numeric, is_spreadsheet_error, is_text, usual_width};
use crate::data::text::quote;

/// How many rows show whether a column holds numbers.
const SAMPLE: usize = 200;

/// The number of rows before the data. A row with numbers and a stray word is data, so that a
/// typing mistake is reported and not skipped.
pub(super) fn length(rows: &[Row]) -> usize {
    let width = usual_width(rows);
    let is_title = |row: &Row| is_text(row.cell(0)) && row.cells.len() != width;
    let is_data = |row: &Row| row.has_number() && !row.is_comment() && !is_title(row);
    let Some(first) = rows.iter().position(is_data) else {
        return rows.len();
    };
    if is_frame_header(&rows[first], &rows[first + 1..]) {
        return first + 1;
    }
    // A title such as `Year,2024` has a number, and is shorter than the names under it.
    let is_short = |row: &&Row| row.is_comment() || is_text(row.cell(0)) && row.extent() < width;
    let titles = rows.iter().take_while(is_short).count();
    let all_text = |row: &Row| row.cells.iter().all(|cell| is_text(cell));
    if titles > first && titles + 1 < rows.len() && all_text(&rows[titles]) {
        return titles + 1;
    }
    // Rows whose numbers are all missing belong to the data.
    let numeric: Vec<_> = (0..width)
        .filter(|&column| holds_numbers(&rows[first..], column))
        .collect();
    let is_heading = |row: &Row| {
        let names_numbers = numeric.iter().any(|&column| is_text(row.cell(column)));
        let is_damaged = row.cells.iter().any(|cell| is_spreadsheet_error(cell));
        row.is_comment() || !is_damaged && (is_title(row) || names_numbers)
    };
    match rows[..first].iter().rposition(is_heading) {
        Some(last) => last + 1,
        None => (rows[..first].iter())
            .take_while(|row| row.extent() == 1 && is_text(row.cell(0)))
            .take_while(|row| !is_spreadsheet_error(row.cell(0)))
            .count(),
    }
}

/// Says so if the heading may really end a row earlier or later.
pub(super) fn doubt(heading: &[Row], rows: &[Row]) -> Option<String> {
    match heading {
        [] => numbered_columns(rows),
        _ => mistyped_data(heading),
    }
}

/// Names that are numbers: years, or `0,1,2` above fractions, as pandas writes an array.
fn numbered_columns(rows: &[Row]) -> Option<String> {
    let [first, second, ..] = rows else {
        return None;
    };
    let names = &first.cells[usize::from(is_text(first.cell(0)))..];
    let start = names.first()?.parse().ok()?;
    let plausible = match start {
        0 => second.cells.iter().any(|cell| cell.contains(['.', ','])),
        1800..2200 => names.len() > 1,
        _ => false,
    };
    let line = first.line;
    (plausible && counts_from(start, names.iter().map(String::as_str))).then(|| {
        format!("line {line} is read as data; give --header {line} if it names the columns")
    })
}

/// A last row of the heading that could be data with mistakes in it, such as `about 1.5`.
fn mistyped_data(heading: &[Row]) -> Option<String> {
    let has_figure = |cell: &String| {
        let mut initials =
            (cell.split(' ')).filter_map(|word| word.chars().find(|it| it.is_alphanumeric()));
        initials.any(char::is_numeric)
    };
    let row = heading
        .last()
        .filter(|row| !row.is_comment() && !row.has_number())?;
    let (line, start) = (row.line, quote(row.cell(0)));
    (row.cells.iter().all(has_figure))
        .then(|| format!("line {line}, which starts with {start}, is skipped as a heading"))
}

/// Whether the column has numbers, and no more words than numbers.
pub(super) fn holds_numbers(rows: &[Row], column: usize) -> bool {
    let cells = rows.iter().filter(|row| !row.is_comment());
    let cells = cells.map(|row| row.cell(column));
    let kinds = cells.filter_map(|cell| match is_numeric(cell) {
        false => is_text(cell).then_some(false),
        true => Some(true),
    });
    let (numbers, words): (Vec<_>, Vec<_>) = kinds.take(SAMPLE).partition(|&is_number| is_number);
    !numbers.is_empty() && numbers.len() >= words.len()
}

/// Whether the cells are 0, 1, 2 and so on, as pandas names columns and rows.
pub(super) fn counts_from<'a>(first: usize, cells: impl IntoIterator<Item = &'a str>) -> bool {
    (first..)
        .zip(cells)
        .all(|(index, cell)| cell == index.to_string())
}

/// `,0,1,2` above rows that are numbered or named.
fn is_frame_header(row: &Row, below: &[Row]) -> bool {
    let labels = || below.iter().map(|row| row.cell(0));
    row.cell(0).is_empty()
        && !below.is_empty()
        && counts_from(0, row.cells[1..].iter().map(String::as_str))
        && (counts_from(0, labels()) || labels().all(is_text))
}
