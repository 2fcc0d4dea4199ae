//! Delimited text as people save it.

mod decimal;
mod heading;
mod split;

use std::num::NonZeroUsize;
use std::ops::Range;

use clap::ValueEnum;
use ndarray::Array2;

use super::number::{Decimal, excess_of_text, is_missing};
use super::text::quote;
use super::{DataError, Matrix, Result, Shape};
use decimal::Notation;
use split::{Row, Separator, is_text, usual_width};

/// How many column names a message lists.
const LISTED: usize = 20;

/// What to do where delimited text can be read in two ways.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Delimited text")]
pub struct TextOptions {
    /// What stands between cells [default: detected]
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,
    /// The decimal mark [default: detected]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// The line with the column names; the data starts below it [default: detected]
    #[arg(long, value_name = "LINE")]
    header: Option<NonZeroUsize>,
}

/// Rows of one width, under their titles and names.
pub(super) struct Table {
    /// The rows of the heading that name every column: names, and perhaps units.
    names: Vec<Row>,
    rows: Vec<Row>,
    /// The columns in use.
    columns: Range<usize>,
    notation: Notation,
    pub(super) notes: Vec<String>,
}

impl Table {
    pub(super) fn parse(text: &str, options: &TextOptions) -> Result<Self> {
        let (declared, text) = declared_separator(text);
        let given = options.separator.or(declared);
        let separator = given.unwrap_or_else(|| Separator::detect(text, options.decimal));
        let mut heading: Vec<_> = separator.rows(text).collect::<Result<_>>()?;
        let mut rows = heading.split_off(match options.header {
            Some(line) => heading.partition_point(|row| row.line <= line.get()),
            None => heading::length(&heading),
        });
        let mut notes = Vec::from_iter(blank_note(&rows));
        notes.extend(comment_note(&heading, &rows));
        rows.retain(|row| !row.is_comment());
        let Some(first) = rows.first() else {
            return Err(DataError::File("it has no rows of numbers".into()));
        };
        if separator == Separator::Comma && given.is_none() && options.decimal.is_none() {
            notes.extend(decimal_comma_doubt(&heading, &rows)?);
        }
        if options.header.is_none() {
            notes.extend(heading::doubt(&heading, &rows));
        }
        let width = width(&heading, &rows, separator)?;
        if heading.is_empty() && first.cells.len() > width {
            notes.push(format!("the empty cells after column {width} are ignored"));
        }
        let mut table = Self {
            names: names(heading, width, separator),
            notation: Notation::detect(&rows, separator, options.decimal),
            rows,
            columns: 0..width,
            notes,
        };
        table.skip_margin();
        Ok(table)
    }

    pub(super) fn shape(&self) -> Shape {
        Shape(self.rows.len(), self.columns.len())
    }

    /// Leaves out empty columns on the left, and then a column of row labels.
    fn skip_margin(&mut self) {
        let cells = |column| self.rows.iter().map(move |row| row.cell(column));
        let unnamed = |column| self.names.iter().all(|row| row.cell(column).is_empty());
        let in_use = |&column: &usize| !unnamed(column) || !cells(column).all(str::is_empty);
        let first = self.columns.clone().find(in_use).unwrap_or(0);
        let numbered = [0, 1].map(|from| heading::counts_from(from, cells(first)));
        let is_index = !self.names.is_empty() && unnamed(first) && numbered.contains(&true);
        let labels = (is_index || cells(first).all(is_text)) && first + 1 < self.columns.end;
        self.columns.start = first + usize::from(labels);
    }

    /// Keeps the column with this name or number. Without one, a table with names must have just
    /// one column of numbers.
    pub(super) fn choose_column(&mut self, wanted: Option<&str>) -> Result<(), String> {
        let all = 0..self.columns.end;
        let numeric: Vec<_> = (self.columns.clone())
            .filter(|&column| heading::holds_numbers(&self.rows, column))
            .collect();
        let found = match wanted.map(str::trim) {
            Some(wanted) => self.find(wanted),
            None if self.names.is_empty() && numeric.len() == self.columns.len() => return Ok(()),
            None => numeric,
        };
        let list = |columns: Vec<usize>| {
            let mut labels: Vec<_> = columns
                .iter()
                .take(LISTED)
                .map(|&it| self.label(it))
                .collect();
            labels.extend((columns.len() > LISTED).then(|| "...".to_owned()));
            labels.join(", ")
        };
        match (&found[..], wanted.map(quote)) {
            (&[column], _) => self.columns = column..column + 1,
            ([], None) => {}
            (_, None) => return Err(format!("choose a column with --column: {}", list(found))),
            ([], Some(wanted)) => {
                let hint = if self.names.is_empty() {
                    "; give --header LINE if a line names them"
                } else {
                    ""
                };
                let known = list(all.collect());
                return Err(format!("there is no column {wanted}; it has {known}{hint}"));
            }
            (&[first, second, ..], Some(wanted)) => {
                let (first, second) = (first + 1, second + 1);
                return Err(format!(
                    "columns {first} and {second} are both named {wanted}; give a number instead"
                ));
            }
        }
        Ok(())
    }

    /// The columns with exactly this name, or else with its letters and digits, or else its number.
    fn find(&self, wanted: &str) -> Vec<usize> {
        let letters = |name: &str| -> String {
            let letters = name.chars().filter(|letter| letter.is_alphanumeric());
            letters.flat_map(char::to_lowercase).collect()
        };
        let named = |same: &dyn Fn(&str) -> bool| -> Vec<_> {
            (0..self.columns.end)
                .filter(|&column| self.names.iter().any(|row| same(row.cell(column))))
                .collect()
        };
        let loose = letters(wanted);
        let number = wanted.parse().ok().and_then(|it: usize| it.checked_sub(1));
        let choices = [
            named(&|name| name == wanted),
            named(&|name| !loose.is_empty() && letters(name) == loose),
            Vec::from_iter(number.filter(|&column| column < self.columns.end)),
        ];
        let found = choices.into_iter().find(|columns| !columns.is_empty());
        found.unwrap_or_default()
    }

    /// A column's name, or its number from 1.
    fn label(&self, column: usize) -> String {
        match self.names.first().map(|row| row.cell(column)) {
            None | Some("") => (column + 1).to_string(),
            Some(name) => quote(name),
        }
    }

    pub(super) fn to_matrix(&self) -> Result<Matrix> {
        let shape = (self.rows.len(), self.columns.len());
        let (mut values, mut missing) = (Array2::from_elem(shape, f64::NAN), Vec::new());
        for (place @ (row, column), value) in values.indexed_iter_mut() {
            let (row, column) = (&self.rows[row], self.columns.start + column);
            if is_missing(row.cell(column)) {
                missing.push(place);
                continue;
            }
            *value = self.notation.read(row.cell(column)).map_err(|problem| {
                let label = self.label(column);
                DataError::Line(row.line, format!("in column {label}, {problem}"))
            })?;
        }
        let lines = Array2::from_shape_fn(shape, |(row, _)| self.rows[row].line as u32);
        let excess = values.indexed_iter().map(|((row, column), &value)| {
            excess_of_text(self.rows[row].cell(self.columns.start + column), value)
        });
        let excess = excess.collect();
        let matrix = Matrix::new(values).with_excess(excess);
        Ok(matrix.with_lines(lines).with_missing(missing))
    }
}

/// Takes out Excel's `sep=;` line, and keeps the numbers of the others.
fn declared_separator(text: &str) -> (Option<Separator>, &str) {
    let (first, rest) = text.split_at(text.find('\n').unwrap_or(0));
    let declared = first.trim_matches('"').strip_prefix("sep=");
    match declared.and_then(|mark| Separator::from_str(mark, false).ok()) {
        Some(separator) => (Some(separator), rest),
        None => (None, text),
    }
}

/// The number of columns, less the empty ones that trailing separators make.
fn width(heading: &[Row], rows: &[Row], separator: Separator) -> Result<usize> {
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
    let is_ragged = |row: &&Row| row.extent() > allowed || row.cells.len() < width.min(usual);
    if let Some(row) = rows.iter().find(is_ragged) {
        let (found, start) = (row.cells.len(), quote(row.cell(0)));
        let hint = match (separator, found.max(usual)) {
            (Separator::Comma, 2) => "; give --decimal comma if this is one column",
            _ => "",
        };
        let problem = format!(
            "the number of cells is {found} in the row that starts with {start}, and {usual} in others{hint}"
        );
        return Err(DataError::Line(row.line, problem));
    }
    let is_sum = |row: &&Row| ["total", "totals", "sum"].contains(&&*row.cell(0).to_lowercase());
    match rows.last().filter(is_sum) {
        Some(row) => Err(DataError::Line(
            row.line,
            "this row is a total, not data; delete it".into(),
        )),
        None => Ok(width),
    }
}

/// The rows of the heading that name the columns.
fn names(mut heading: Vec<Row>, width: usize, separator: Separator) -> Vec<Row> {
    for row in &mut heading {
        // NumPy writes the names as a comment.
        if row.is_comment() {
            row.cells[0] = row.cells[0].trim_start_matches(['#', '%', ' ']).to_owned();
            if separator == Separator::Space && row.cells[0].is_empty() {
                row.cells.remove(0);
            }
        }
        // R writes no name above its row labels.
        if width > 2 && row.cells.len() == width - 1 {
            row.cells.insert(0, String::new());
        }
    }
    let lacks_few = |row: &Row| row.extent() > width / 2 && row.cells.len() >= width;
    heading.retain(|row| row.extent() == width || separator != Separator::Space && lacks_few(row));
    // Above one column, a title looks like a name, and comes first.
    if width == 1 {
        heading.reverse();
    }
    heading
}

/// In one column, a blank row may be a missing cell.
fn blank_note(rows: &[Row]) -> Option<String> {
    let end = |row: &Row| row.line + row.cells.iter().flat_map(|cell| cell.matches('\n')).count();
    let gaps = rows.windows(2).map(|pair| end(&pair[0]) + 1..pair[1].line);
    let mut lines = gaps.flatten();
    let first = lines.next()?;
    let count = 1 + lines.count();
    Some(format!(
        "blank rows in the data were skipped: {count} in all, the first on line {first}"
    ))
}

/// A row such as `#7,1.5` may be data with a label.
fn comment_note(heading: &[Row], rows: &[Row]) -> Option<String> {
    let width = usual_width(rows);
    let is_like_data =
        |row: &&Row| row.is_comment() && row.cells.len() == width && row.has_number();
    let mut comments = heading.iter().chain(rows).filter(is_like_data);
    let (first, count) = (comments.next()?.line, 1 + comments.count());
    Some(format!(
        "comments that look like data were skipped: {count} in all, the first on line {first}"
    ))
}

/// Rows such as `1,5` are two whole numbers or one fraction. They are read as two with a note,
/// unless a lone name above them or a zero as in `1,05` speaks against it.
fn decimal_comma_doubt(heading: &[Row], rows: &[Row]) -> Result<Option<String>> {
    let digits = |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
    let could_be = |row: &Row| match &row.cells[..] {
        [whole, fraction] => {
            let fraction = fraction
                .split(['e', 'E', 'd', 'D'])
                .next()
                .unwrap_or_default();
            digits(whole.trim_start_matches(['-', '+'])) && digits(fraction)
        }
        _ => false,
    };
    let name = heading.last();
    if name.is_some_and(|row| row.cells.len() == 2) || !rows.iter().all(could_be) {
        return Ok(None);
    }
    let odd =
        |row: &&Row| row.cell(0) == "-0" || row.cell(1).len() > 1 && row.cell(1).starts_with('0');
    let suspect = rows.iter().find(odd).or(name.and(rows.first()));
    let Some(row) = suspect else {
        let note = "it is read as two columns; give --decimal comma if it is one";
        return Ok(Some(note.into()));
    };
    let problem = format!(
        "{} can be one number or two; give --decimal comma or --separator comma",
        quote(&row.cells.join(","))
    );
    Err(DataError::Line(row.line, problem))
}
