//! Delimited text as people save it.

mod columns;
mod decimal;
mod grid;
mod heading;
mod labels;
mod rows;
mod split;

use std::ops::Range;

use ndarray::{Array1, Axis};

use super::spelling::{exact, is_missing};
use super::text::quote;
use super::{DataError, LeftOut, Matrix, ReadOptions, Result, Shape};
use decimal::Notation;
use grid::{Grid, Row, Rows};
use heading::Names;
use labels::Margin;
pub use rows::RowOrder;
pub use split::Separator;
use split::{is_numeric, is_text, truth};

/// What a command expects of a table, where rows such as `1,5` can be one number or two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// A matrix, which one column would hardly be.
    Several,
    /// One column is as likely as more.
    Any,
}

/// Rows of one width, under their titles and names.
pub(super) struct Table {
    /// The rows of the heading that name every column: names, and perhaps units.
    names: Vec<Names>,
    grid: Grid,
    /// How many rows of the grid are above the data.
    heading: usize,
    width: usize,
    /// The columns of row labels. Those before them are empty.
    labels: Range<usize>,
    /// The columns in use.
    columns: Range<usize>,
    notation: Notation,
    /// Why the rows could be one column.
    pub(super) width_doubt: Option<String>,
    /// Why the first column in use could be labels.
    label_doubt: Option<String>,
    labels_given: bool,
    left_out: Vec<LeftOut>,
}

impl Table {
    pub(super) fn parse(mut text: String, options: &ReadOptions) -> Result<Self> {
        let given = options.separator.or(declared_separator(&mut text));
        let separator = given.unwrap_or_else(|| Separator::detect(&text, options.decimal));
        let mut grid = separator.grid(text)?;
        let all = grid.rows();
        let above = match options.header {
            Some(line) => all.iter().take_while(|row| row.line <= line).count(),
            None => heading::length(all),
        };
        let unsure = options.header.map_or(above, |_| 0);
        rows::check_comments(all.slice(..unsure), all.slice(above..))?;
        let mut left_out = rows::left_out(all.slice(..above), all.slice(above..));
        grid.drop_comments(above);
        let (heading, rows) = (grid.rows().slice(..above), grid.rows().slice(above..));
        let Some(first) = rows.first() else {
            return Err(rows::none(heading));
        };
        if options.header.is_none() {
            heading::check(heading, rows, separator)?;
        }
        let width_doubt = match (given, options.decimal) {
            (None, None) => rows::width_doubt(heading, rows, separator)?,
            _ => None,
        };
        let width = rows::width(heading, rows, separator)?;
        let (names, shifted) = heading::names(heading, width, separator);
        if names.is_empty() {
            let trailing = width..first.len();
            left_out.extend(trailing.map(|column| LeftOut::column(column, None, "empty")));
        }
        let in_use = |&column: &usize| {
            let names = names.iter().map(|row| row.cell(column));
            !names.chain(rows.column(column)).all(str::is_empty)
        };
        let start = (0..width).find(in_use).unwrap_or(0);
        let margin = Margin {
            names: &names,
            rows,
            separator,
            shifted,
        };
        let (end, label_doubt) = match options.labels {
            Some(count) if count >= width => {
                let problem = format!("--labels {count} leaves none of its {width} columns");
                return Err(DataError::File(problem));
            }
            Some(count) => (count.max(start), None),
            None => match margin.count(start..width) {
                Ok(count) => (start + count, None),
                Err(doubt) => (start, Some(doubt)),
            },
        };
        Ok(Self {
            notation: Notation::detect(rows, end, separator, options.decimal),
            names,
            grid,
            heading: above,
            width,
            labels: start..end,
            columns: end..width,
            width_doubt,
            label_doubt,
            labels_given: options.labels.is_some(),
            left_out,
        })
    }

    fn rows(&self) -> Rows<'_> {
        self.grid.rows().slice(self.heading..)
    }

    pub(super) fn shape(&self) -> Shape {
        Shape(self.rows().len(), self.columns.len())
    }

    /// Refuses a table whose columns can be told in two ways.
    pub(super) fn require_certain(&self, width: Width) -> Result<(), String> {
        if let (Some(doubt), Width::Any) = (&self.width_doubt, width) {
            return Err(doubt.clone());
        }
        self.label_doubt.as_ref().map_or(Ok(()), |doubt| {
            Err(format!(
                "{doubt}; give --labels N to leave out the first N columns, or --labels 0 to keep all"
            ))
        })
    }

    /// The lines and columns that are not in use.
    pub(super) fn left_out(&self) -> Vec<LeftOut> {
        let unused = (0..self.width).filter(|column| !self.columns.contains(column));
        let columns = unused.map(|column| {
            let reason = match column {
                _ if column < self.labels.start => "empty",
                _ if self.labels.contains(&column) => "row labels",
                _ => "not chosen",
            };
            LeftOut::column(column, self.name(column), reason)
        });
        columns.chain(self.left_out.iter().cloned()).collect()
    }

    /// What shows whether the rows go with those of another table.
    pub(super) fn row_order(&self) -> RowOrder {
        let labels = if self.labels_given {
            0..0
        } else {
            self.labels.clone()
        };
        RowOrder::new(self.rows(), labels)
    }

    fn name(&self, column: usize) -> Option<&str> {
        let mut names = self.names.iter().map(|row| row.cell(column));
        names.find(|name| !name.is_empty())
    }

    /// A column's name, or its number from 1.
    fn label(&self, column: usize) -> String {
        (self.name(column)).map_or_else(|| (column + 1).to_string(), quote)
    }

    /// Refuses `True` or `False` among numbers, where it is more likely a name or a mistake.
    fn check_truths(&self, column: usize) -> Result<()> {
        let is_truth = |row: &Row| truth(row.cell(column)).is_some();
        let is_number = |row: Row| {
            let cell = row.cell(column);
            !is_truth(&row) && is_numeric(cell) && !cell.eq_ignore_ascii_case("nan")
        };
        match self.rows().iter().find(is_truth) {
            Some(row) if self.rows().iter().any(is_number) => {
                let cell = quote(row.cell(column));
                let cure = "write 1 or 0, or give --header LINE if it is a name";
                Err(self.refusal(row, column, &format!("{cell} is among numbers; {cure}")))
            }
            _ => Ok(()),
        }
    }

    fn refusal(&self, row: Row, column: usize, problem: &str) -> DataError {
        let label = self.label(column);
        DataError::Line(row.line, format!("in column {label}, {problem}"))
    }

    fn read(&self, row: Row, column: usize) -> Result<f64> {
        let cell = row.cell(column);
        let number = truth(cell).map_or_else(|| self.notation.read(cell), |it| Ok(it.into()));
        number.map_err(|problem| {
            let may_label = column == self.columns.start && column + 1 < self.columns.end;
            let cure = if labels::is_amount(cell) && is_text(cell) {
                "; write it as a plain number".to_owned()
            } else if may_label && !heading::holds_numbers(self.rows(), column) {
                format!(
                    "; give --labels {} if the column labels the rows",
                    column + 1
                )
            } else {
                String::new()
            };
            self.refusal(row, column, &(problem + &cure))
        })
    }

    pub(super) fn into_matrix(self) -> Result<Matrix> {
        (self.columns.clone()).try_for_each(|column| self.check_truths(column))?;
        let number = |row: Row, column| match row.cell(column) {
            cell if is_missing(cell) => Ok(None),
            cell => Ok(Some(exact(cell, self.read(row, column)?))),
        };
        let of_row = |row| self.columns.clone().map(move |column| number(row, column));
        let matrix = Matrix::collect(self.shape(), self.rows().iter().flat_map(of_row))?;
        let lines = Array1::from(self.grid.into_lines(self.heading));
        Ok(Matrix {
            lines: Some(lines.insert_axis(Axis(1))),
            ..matrix
        })
    }
}

/// Takes out Excel's `sep=;` line, and keeps the numbers of the others.
fn declared_separator(text: &mut String) -> Option<Separator> {
    let end = text.find('\n')?;
    let declared = text[..end].trim_matches('"').strip_prefix("sep=")?;
    let separator = (Separator::ALL.into_iter()).find(|it| it.mark() == declared)?;
    text.drain(..end);
    Some(separator)
}
