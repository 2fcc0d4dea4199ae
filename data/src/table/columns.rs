//! Choosing the one column that a command counts.

use super::heading::holds_numbers;
use super::labels::is_amount;
use super::{Table, Width};
use crate::text::{list, quote};

impl Table {
    /// Keeps the column with this name or number. Without one, a table with names must have just
    /// one column of numbers.
    pub(crate) fn choose_column(&mut self, wanted: Option<&str>) -> Result<(), String> {
        let is_data = |&column: &usize| {
            let mut cells = self.rows().column(column);
            holds_numbers(self.rows(), column) || cells.any(is_amount)
        };
        let numeric = Vec::from_iter(self.columns.clone().filter(is_data));
        let is_plain = self.names.is_empty() && numeric.len() == self.columns.len();
        let found = match wanted.map(str::trim) {
            Some(wanted) => self.find(wanted),
            None if is_plain => return self.require_certain(Width::Any),
            None => numeric,
        };
        let labels = |columns: Vec<usize>| list(columns.into_iter().map(|it| self.label(it)));
        // To ask for a later column is to say that there are several.
        if found.first().is_none_or(|&column| column == 0) || wanted.is_none() {
            self.width_doubt.clone().map_or(Ok(()), Err)?;
        }
        match (&found[..], wanted.map(quote)) {
            (&[column], _) => self.columns = column..column + 1,
            ([], None) => {}
            (_, None) => return Err(format!("choose a column with --column: {}", labels(found))),
            ([], Some(wanted)) => {
                let hint = if self.names.is_empty() {
                    "; give --header LINE if a line names them"
                } else {
                    ""
                };
                let known = labels((0..self.width).collect());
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
            (0..self.width)
                .filter(|&column| self.names.iter().any(|row| same(row.cell(column))))
                .collect()
        };
        let loose = letters(wanted);
        let number = wanted.parse().ok().and_then(|it: usize| it.checked_sub(1));
        let choices = [
            named(&|name| name == wanted),
            named(&|name| !loose.is_empty() && letters(name) == loose),
            Vec::from_iter(number.filter(|&column| column < self.width)),
        ];
        let found = choices.into_iter().find(|columns| !columns.is_empty());
        found.unwrap_or_default()
    }
}
