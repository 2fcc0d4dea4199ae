//! Which decimal mark a table uses, where `1,234` and `1.234` could each mean two things.

use super::grid::Rows;
use super::split::Separator;
use crate::spelling::{Decimal, localized, refusal};
use crate::text::quote;

const CURE: &str = "give --decimal point or --decimal comma";

/// How to read the numbers of one table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Notation {
    /// `None` if nothing shows it.
    decimal: Option<Decimal>,
    /// Whether the other mark is known to group thousands.
    grouped: bool,
}

impl Notation {
    /// Goes by the cells, from column `first` on, that are numbers with only one of the marks.
    pub(super) fn detect(
        rows: Rows,
        first: usize,
        separator: Separator,
        given: Option<Decimal>,
    ) -> Self {
        if given.is_some() {
            return Self {
                decimal: given,
                grouped: true,
            };
        }
        let (mut points, mut commas, mut grouped, mut any_comma) = (0, 0, false, false);
        let cells = rows.iter().flat_map(|row| row.cells().skip(first));
        for cell in cells.filter(|cell| cell.contains(['.', ','])) {
            match [Decimal::Point, Decimal::Comma].map(|mark| localized(cell, mark).is_some()) {
                [true, false] => points += 1,
                [false, true] => commas += 1,
                [true, true] => any_comma |= cell.contains(','),
                [false, false] => continue,
            }
            grouped |= cell.matches(['.', ',']).count() > 1;
        }
        // Semicolons are the custom where a point groups thousands.
        let decimal = match (points, commas) {
            (0, 0) if any_comma || separator == Separator::Semicolon => None,
            _ if commas > points => Some(Decimal::Comma),
            _ => Some(Decimal::Point),
        };
        Self { decimal, grouped }
    }

    pub(super) fn read(self, cell: &str) -> Result<f64, String> {
        let decimal = self.decimal.unwrap_or(Decimal::Point);
        let (number, other) = (localized(cell, decimal), || {
            localized(cell, decimal.other())
        });
        let is_certain = match self.decimal {
            Some(_) => self.grouped || !cell.contains(decimal.other().mark()),
            None => !cell.contains(['.', ',']),
        };
        match number {
            Some(number) if is_certain => Ok(number),
            Some(number) => other().map_or(Ok(number), |other| {
                Err(format!(
                    "{} can mean {number} or {other}; {CURE}",
                    quote(cell)
                ))
            }),
            None if other().is_some() => Err(format!(
                "{} does not go with the decimal mark `{}` of this file",
                quote(cell),
                decimal.mark()
            )),
            None => Err(refusal(cell)),
        }
    }
}
