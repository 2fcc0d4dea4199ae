//! Matrix Market files: coordinate and array; real, integer and pattern; every symmetry.

use std::borrow::Cow;

use nom::branch::alt;
use nom::bytes::complete::tag_no_case;
use nom::character::complete::{char, space0, space1, usize};
use nom::combinator::{all_consuming, opt, rest, value};
use nom::multi::{many1_count, separated_list1};
use nom::sequence::preceded;
use nom::{IResult, Parser};

use super::matrix::Place;
use super::sparse::{Entry, Sparse, check_memory};
use super::spelling::{self, Decimal};
use super::text::{lines, quote};
use super::{DataError, Number, Result, Shape};

const EXAMPLE: &str = "`%%MatrixMarket matrix coordinate real general`";

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Coordinate,
    Array,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Real,
    Pattern,
    Complex,
}

#[derive(Clone, Copy, PartialEq)]
enum Symmetry {
    General,
    Symmetric,
    Skew,
}

#[derive(Clone, Copy)]
struct Banner {
    format: Format,
    field: Field,
    symmetry: Symmetry,
}

fn signature(line: &str) -> IResult<&str, ()> {
    let words = (many1_count(char('%')), space0, tag_no_case("MatrixMarket"));
    value((), words).parse(line)
}

pub(super) fn has_banner(text: &str) -> bool {
    let mut comments = lines(text).take_while(|(_, line)| line.starts_with('%'));
    comments.any(|(_, line)| signature(line).is_ok())
}

fn banner(line: &str) -> IResult<&str, Banner> {
    let word = |name| preceded(space1, tag_no_case(name));
    let format = alt((
        value(Format::Coordinate, word("coordinate")),
        value(Format::Array, word("array")),
    ));
    let real = alt(["real", "double", "integer", "unsigned-integer"].map(word));
    let field = alt((
        value(Field::Real, real),
        value(Field::Pattern, word("pattern")),
        value(Field::Complex, word("complex")),
    ));
    let symmetry = alt((
        value(Symmetry::General, word("general")),
        value(Symmetry::Symmetric, word("symmetric").or(word("hermitian"))),
        value(Symmetry::Skew, word("skew-symmetric")),
    ));
    all_consuming((signature, word("matrix"), format, field, symmetry))
        .map(|(_, _, format, field, symmetry)| Banner {
            format,
            field,
            symmetry,
        })
        .parse(line)
}

/// It copies only a text that changes.
fn replaced<'t>(text: &'t str, mark: char, by: &str) -> Cow<'t, str> {
    match text.contains(mark) {
        true => text.replace(mark, by).into(),
        false => text.into(),
    }
}

/// The matrix of a file, with the triangle that its symmetry leaves out.
pub(super) fn parse(text: &str) -> Result<Sparse> {
    // Text that was copied from a web page has no-break spaces.
    let text = &replaced(text, '\u{a0}', " ");
    let banner = Banner::read(text)?;
    let mut body = lines(text).filter(|(_, line)| !line.starts_with(['%', '#']));
    let ended = || DataError::File("it ends before the line with its size".into());
    let (size_line, size) = body.next().ok_or_else(ended)?;
    let at = |line| move |problem| DataError::Line(line, problem);
    let (shape, declared) = banner.size(size).map_err(at(size_line))?;
    let listed = declared.min(text.len() as u128 / 2) as usize;
    check_memory(listed << usize::from(banner.symmetry != Symmetry::General))?;

    let mut entries = Vec::new();
    let mut places = banner.array_places(shape);
    let mut add = |line, (row, column), value| {
        if entries.len() as u128 == declared {
            return Err(format!(
                "there are more entries than the {declared} that line {size_line} declares"
            ));
        }
        entries.push(Entry {
            row,
            column,
            value,
            line,
        });
        Ok(())
    };
    for (line, text) in body {
        let added = match banner.format {
            Format::Coordinate => {
                (banner.coordinate(text, shape)).and_then(|(place, value)| add(line, place, value))
            }
            Format::Array => {
                real(text).and_then(|value| add(line, places.next().unwrap_or_default(), value))
            }
        };
        added.map_err(at(line))?;
    }
    if (entries.len() as u128) < declared {
        let found = entries.len();
        let problem = format!("{declared} entries are declared, and the file ends after {found}");
        return Err(DataError::Line(size_line, problem));
    }
    banner.symmetry.mirror(&mut entries)?;
    let sparse = Sparse::new(shape, entries);
    match banner.field {
        Field::Pattern => sparse.into_pattern(),
        _ => Ok(sparse),
    }
}

/// The format has no grouping of thousands, so a comma can only be a decimal one.
fn real(text: &str) -> Result<Number, String> {
    if text.contains(char::is_whitespace) {
        return Err(format!("expected one value, and found {}", quote(text)));
    }
    let value = spelling::plain(&replaced(text, Decimal::Comma.mark(), "."));
    let value = value.ok_or_else(|| spelling::refusal(text))?;
    Ok(spelling::exact(text, value))
}

impl Banner {
    fn read(text: &str) -> Result<Self> {
        let found = lines(text).find(|(_, line)| signature(line).is_ok());
        let absent = || DataError::Line(1, format!("expected a banner such as {EXAMPLE}"));
        let (line, text) = found.ok_or_else(absent)?;
        let problem = match banner(text) {
            Ok((_, banner)) => match (banner.format, banner.field) {
                (_, Field::Complex) => {
                    "the matrix is complex, and the chip has no such type".into()
                }
                (Format::Array, Field::Pattern) => "an `array` cannot be a `pattern`".into(),
                _ => return Ok(banner),
            },
            Err(nom::Err::Error(error)) if !error.input.is_empty() => {
                let rest = quote(error.input.trim());
                format!("the banner makes no sense from {rest} on; it should be like {EXAMPLE}")
            }
            Err(_) => format!("the banner is cut short; it should be like {EXAMPLE}"),
        };
        Err(DataError::Line(line, problem))
    }

    /// The shape, and the number of entries that follow.
    fn size(self, line: &str) -> Result<(Shape, u128), String> {
        let parsed: IResult<_, _> = all_consuming(separated_list1(space1, usize)).parse(line);
        let numbers = parsed.map(|(_, numbers)| numbers).unwrap_or_default();
        let expected = |what| Err(format!("expected `{what}`, and found {}", quote(line)));
        let (rows, columns, count) = match (self.format, &numbers[..]) {
            (Format::Coordinate, &[rows, columns, count]) => (rows, columns, count as u128),
            (Format::Coordinate, _) => return expected("rows columns entries"),
            (Format::Array, &[rows, columns]) => {
                let (all, diagonal) = (rows as u128 * columns as u128, rows as u128);
                let count = match self.symmetry {
                    Symmetry::General => all,
                    Symmetry::Symmetric => (all + diagonal) / 2,
                    Symmetry::Skew => all.saturating_sub(diagonal) / 2,
                };
                (rows, columns, count)
            }
            (Format::Array, _) => return expected("rows columns"),
        };
        let shape = Shape(rows, columns);
        if self.symmetry != Symmetry::General && rows != columns {
            return Err(format!("a symmetric matrix must be square, not {shape}"));
        }
        Ok((shape, count))
    }

    /// Where the values of an array go: down each column, from the diagonal if it is symmetric.
    fn array_places(self, Shape(rows, columns): Shape) -> impl Iterator<Item = Place> {
        let columns = if rows == 0 { 0 } else { columns };
        (0..columns).flat_map(move |column| {
            let first = match self.symmetry {
                Symmetry::General => 0,
                Symmetry::Symmetric => column,
                Symmetry::Skew => column + 1,
            };
            (first..rows).map(move |row| (row, column))
        })
    }

    fn coordinate(self, line: &str, shape: Shape) -> Result<(Place, Number), String> {
        let parsed: IResult<_, _> =
            all_consuming((usize, space1, usize, opt(preceded(space1, rest)))).parse(line);
        let expected = |what| Err(format!("expected `{what}`, and found {}", quote(line)));
        let (row, column, value) = match (self.field, parsed) {
            (Field::Pattern, Ok((_, (row, _, column, None)))) => (row, column, 1.0.into()),
            (Field::Pattern, _) => return expected("row column"),
            (_, Ok((_, (row, _, column, Some(value))))) => (row, column, real(value)?),
            _ => return expected("row column value"),
        };
        if !(1..=shape.0).contains(&row) || !(1..=shape.1).contains(&column) {
            return Err(format!(
                "row {row}, column {column} is outside the {shape} matrix; indices start at 1"
            ));
        }
        Ok(((row - 1, column - 1), value))
    }
}

impl Symmetry {
    /// Adds the mirror image of each entry off the diagonal.
    fn mirror(self, entries: &mut Vec<Entry>) -> Result<()> {
        let image: fn(Number) -> Number = match self {
            Self::General => return Ok(()),
            Self::Symmetric => |value| value,
            Self::Skew => |value| -value,
        };
        let below: std::collections::HashSet<_> = (entries.iter())
            .filter(|entry| entry.row > entry.column)
            .map(|entry| (entry.row, entry.column))
            .collect();
        for index in 0..entries.len() {
            let entry @ Entry { row, column, .. } = entries[index];
            let refuse = |problem: &str| Err(DataError::Line(entry.line, problem.into()));
            if row == column && self == Self::Skew && entry.value != Number::ZERO {
                return refuse("a skew-symmetric matrix has only zeros on its diagonal");
            }
            if below.contains(&(column, row)) {
                return refuse(
                    "this entry is also stored below the diagonal; \
                     call the matrix `general` if the file has both triangles",
                );
            }
            if row != column {
                entries.push(Entry {
                    row: column,
                    column: row,
                    value: image(entry.value),
                    ..entry
                });
            }
        }
        Ok(())
    }
}
