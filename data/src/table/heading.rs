//! Telling titles and column names from the data under them.

use super::grid::{Row, Rows, extent};
use super::split::{Separator, is_numeric, is_spreadsheet_error, is_text, usual_width};
use crate::spelling::is_missing;
use crate::text::quote;
use crate::{DataError, Result};

/// How many rows show whether a column holds numbers.
const SAMPLE: usize = 200;

/// The number of rows before the data. A row with numbers and a stray word is data, so that a
/// typing mistake is reported and not skipped.
pub(super) fn length(rows: Rows) -> usize {
    let width = usual_width(rows);
    let is_title = |row: Row| is_text(row.cell(0)) && row.len() != width;
    let is_data = |row: Row| row.has_number() && !row.is_comment() && !is_title(row);
    let Some(first) = rows.iter().position(is_data) else {
        return rows.len();
    };
    if is_frame_header(rows.at(first), rows.slice(first + 1..)) {
        return first + 1;
    }
    // A title such as `Year,2024` has a number, and is shorter than the names under it.
    let is_short = |row: &Row| row.is_comment() || is_text(row.cell(0)) && row.extent() < width;
    let titles = rows.iter().take_while(is_short).count();
    let all_text = |row: Row| row.cells().all(is_text);
    if titles > first && titles + 1 < rows.len() && all_text(rows.at(titles)) {
        return titles + 1;
    }
    // Rows whose numbers are all missing belong to the data.
    let numeric: Vec<_> = (0..width)
        .filter(|&column| holds_numbers(rows.slice(first..), column))
        .collect();
    let is_heading = |row: Row| {
        let names_numbers = numeric.iter().any(|&column| is_text(row.cell(column)));
        let is_damaged = row.cells().any(is_spreadsheet_error);
        row.is_comment() || !is_damaged && (is_title(row) || names_numbers)
    };
    match rows.slice(..first).iter().rposition(is_heading) {
        Some(last) => last + 1,
        None => (rows.slice(..first).iter())
            .take_while(|row| row.extent() == 1 && is_text(row.cell(0)))
            .take_while(|row| !is_spreadsheet_error(row.cell(0)))
            .count(),
    }
}

/// Refuses a heading that may really end a row earlier or later.
pub(super) fn check(heading: Rows, rows: Rows, separator: Separator) -> Result<()> {
    let width = rows.at(0).len();
    let is_full = |row: Row| row.len() == width && !row.is_comment();
    let is_doubtful = match heading.iter().rfind(|&row| is_full(row)) {
        Some(names) => may_be_next_level(names, rows),
        None => may_be_names(rows, separator),
    };
    if is_doubtful {
        let line = rows.at(0).line;
        let problem = format!(
            "this row can be names or data; give --header {line} if it names the columns, or --header {} if it is data",
            heading.last().map_or(0, |row| row.line)
        );
        return Err(DataError::Line(line, problem));
    }
    let above = || heading.iter().rev().filter(|row| !row.is_comment());
    let Some(last) = above().next() else {
        return Ok(());
    };
    let numeric = Vec::from_iter((0..width).filter(|&column| holds_numbers(rows, column)));
    let cure = format!(
        "give --header {} if the data starts below line {0}",
        last.line
    );
    let damaged = above().map_while(|row| Some((row.line, mistyped(row, &numeric, width)?)));
    if let Some((line, cell)) = damaged.last() {
        let problem = format!("{} is not a number; correct it, or {cure}", quote(cell));
        return Err(DataError::Line(line, problem));
    }
    let follows_names = (above().skip(1)).any(|row| is_full(row) && !row.has_number());
    let ends_in_number = last.cells().next_back().is_some_and(is_numeric);
    if !is_full(last) && ends_in_number && (follows_names || is_text(rows.at(0).cell(0))) {
        let found = last.len();
        let problem = format!(
            "the number of cells is {found} here, and {width} below; correct it, or {cure}"
        );
        return Err(DataError::Line(last.line, problem));
    }
    Ok(())
}

/// Whether the first row's numbers could be a further level of `names`, as pandas writes them: beside
/// a second empty corner, or as whole numbers that tell equal names apart.
fn may_be_next_level(names: Row, rows: Rows) -> bool {
    let (first, below) = (rows.at(0), rows.slice(1..));
    let is_labelled = |row: Row| !row.cell(0).is_empty();
    let repeats = (names.cells().zip(names.cells().skip(1)))
        .any(|(name, next)| !name.is_empty() && name == next);
    let is_whole = |cell: &str| cell.parse::<i64>().is_ok();
    match first.cell(0) {
        "" => !is_labelled(names) && !below.is_empty() && below.iter().all(is_labelled),
        corner => repeats && is_text(corner) && first.cells().skip(1).all(is_whole),
    }
}

/// Whether the first row's numbers could be names: years, `0,1,2` as pandas names an array's
/// columns, or any under an empty corner.
fn may_be_names(rows: Rows, separator: Separator) -> bool {
    let (first, below) = (rows.at(0), rows.slice(1..));
    let (corner, width) = (first.cell(0), first.extent());
    let columns = usize::from(!is_numeric(corner))..width;
    if below.is_empty() || columns.is_empty() {
        return false;
    }
    let names = || columns.clone().map(|column| first.cell(column));
    let years = |row: Row| -> Option<Vec<u32>> {
        let year = |column| {
            row.cell(column)
                .parse()
                .ok()
                .filter(|it| (1800..2200).contains(it))
        };
        columns.clone().map(year).collect()
    };
    let rise = |years: Vec<u32>| years.len() > 1 && years.is_sorted_by(|a, b| a < b);
    if years(first).is_some_and(rise) && years(below.at(0)).is_none() {
        return true;
    }
    if corner.is_empty() && below.iter().all(|row| !row.cell(0).is_empty()) {
        return !names().any(is_missing);
    }
    // A program writes every number of a column of floats with a fraction or an exponent.
    let is_whole = |cell: &str| cell.parse::<i128>().is_ok();
    let wholes = |column| {
        below
            .iter()
            .filter(|row| is_whole(row.cell(column)))
            .count()
    };
    let floats = columns
        .clone()
        .filter(|&column| wholes(column) == 0)
        .count();
    let integers = columns
        .clone()
        .filter(|&column| wholes(column) == below.len())
        .count();
    let is_typed = floats + integers == columns.len();
    let is_tall_or_wide = columns.len() > 1 && rows.len() != columns.len();
    let from_zero = counts_from(0, names()) && separator != Separator::Space;
    let from_one = counts_from(1, names()) && is_text(corner);
    is_typed && (from_zero && (floats > 0 || is_tall_or_wide) || from_one && integers == 0)
}

/// A cell that shows a row of the heading to be perhaps data with mistakes in it, such as `~1.5`.
/// Alone in its row, `about 2` is such a cell too, though `Sales 2024` is not.
fn mistyped<'a>(row: Row<'a>, numeric: &[usize], width: usize) -> Option<&'a str> {
    let starts_with_digit = |word: &str| {
        let initial = word.chars().find(|letter| letter.is_alphanumeric());
        initial.is_some_and(char::is_numeric)
    };
    let is_year = |word: &str| {
        let digits = word.trim_matches(|letter: char| !letter.is_ascii_digit());
        (digits.parse()).is_ok_and(|year: u32| (1800..2200).contains(&year))
    };
    let has_figure = |cell: &str| {
        let mut words = cell.split(' ').filter(|word| width == 1 && !is_year(word));
        starts_with_digit(cell) || words.any(starts_with_digit)
    };
    let cells = || numeric.iter().map(|&column| row.cell(column));
    let is_like_data = row.len() == width && !row.cell(0).is_empty() && !row.has_number();
    let is_damaged = is_like_data && cells().all(|cell| is_missing(cell) || has_figure(cell));
    cells().find(|cell| is_damaged && has_figure(cell))
}

/// A row of the heading that names the columns.
pub(super) struct Names {
    pub(super) line: usize,
    pub(super) starts_quoted: bool,
    pub(super) cells: Vec<String>,
}

impl Names {
    fn new(row: Row) -> Self {
        Self {
            line: row.line,
            starts_quoted: row.starts_quoted,
            cells: row.cells().map(str::to_owned).collect(),
        }
    }

    /// A name, which is empty beyond the row's end.
    pub(super) fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn extent(&self) -> usize {
        extent(self.cells.iter().map(String::as_str))
    }
}

/// The rows of the heading that name the columns, and whether they were one cell short.
pub(super) fn names(heading: Rows, width: usize, separator: Separator) -> (Vec<Names>, bool) {
    let last = heading.last().filter(|row| !row.is_comment());
    let short = last.filter(|row| row.len() + 1 == width && row.extent() + 1 == width);
    // NumPy writes the names as a comment. A lone sign between separators is a name.
    let uncommented = |row: Row| {
        let mut names = Names::new(row);
        match row.cell(0).trim_start_matches(['#', '%', ' ']) {
            _ if !row.is_comment() => {}
            "" if separator == Separator::Space => drop(names.cells.remove(0)),
            "" => {}
            name => names.cells[0] = name.to_owned(),
        }
        names
    };
    let lacks_few = |row: &Names| row.extent() > width / 2 && row.cells.len() >= width;
    let is_full =
        |row: &Names| row.extent() == width || separator != Separator::Space && lacks_few(row);
    let mut full = Vec::from_iter(heading.iter().map(uncommented).filter(is_full));
    // Above one column, a title looks like a name, and comes first.
    if width == 1 {
        full.reverse();
    }
    match short.filter(|row| full.is_empty() || row.starts_quoted) {
        Some(row) => {
            let mut names = Names::new(row);
            names.cells.insert(0, String::new());
            (vec![names], true)
        }
        None => (full, false),
    }
}

/// Whether the column has numbers, and no more words than numbers.
pub(super) fn holds_numbers(rows: Rows, column: usize) -> bool {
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

/// Numbers as names beside an empty corner: `,0,1,2`, or quoted ones, or any above rows that are
/// counted or named.
fn is_frame_header(row: Row, below: Rows) -> bool {
    let labels = || below.column(0);
    let is_labelled = below.len() > 1 && counts_from(0, labels()) || labels().all(is_text);
    let is_unnamed = |cell: &&str| cell.is_empty() || cell.starts_with("Unnamed: ");
    let corner = row.cells().take_while(is_unnamed).count();
    let names = || row.cells().skip(corner);
    let is_quoted = row.starts_quoted && !row.has_bare_digit;
    let is_marked = is_quoted && below.iter().all(|row| row.has_bare_digit);
    let is_counted = counts_from(0, names());
    let has_corner = corner > 0 && !labels().any(str::is_empty);
    let is_whole = |name: &str| name.parse::<i64>().is_ok();
    !below.is_empty()
        && (has_corner && (is_counted || is_labelled || is_marked)
            || is_marked && names().all(is_whole))
}
