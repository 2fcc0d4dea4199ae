//! The directives that put data in a section.

use std::path::PathBuf;

use super::Assembler;
use super::finish::{Reference, fits, too_wide};
use super::keyword::{Data, Datum};
use super::lexer::Kind;
use super::real::real;
use super::section::Content;
use super::statement::Statement;
use super::value::Value;
use crate::literal;
use crate::object::RelocationKind;
use crate::source::{Outcome, Problem, Site};

impl Assembler<'_> {
    pub(super) fn data(&mut self, data: Data, statement: &mut Statement) -> Outcome {
        let site = statement.head_site();
        match data {
            Data::List(datum) => statement.list(|statement| self.datum(datum, statement, site)),
            Data::Block(datum) => {
                let count = self.count(statement)?;
                statement.expect(Kind::Comma, "a comma")?;
                let mark = statement.mark();
                self.input.spend(0, count, site)?;
                for _ in 0..count {
                    statement.return_to(mark);
                    self.datum(datum, statement, site)?;
                }
                if count == 0 {
                    statement.until_comma();
                }
                Ok(())
            }
            Data::Wide => statement.list(|statement| {
                let token = statement.expect(Kind::Number, "an integer")?;
                let number = literal::wide_integer(statement.spelling(token))
                    .map_err(|message| statement.error(token.range(), message))?;
                self.bytes(&number.to_le_bytes(), site)
            }),
            Data::Leb128 { is_signed } => statement.list(|statement| {
                let bytes = self.later_constant(statement, |guess| {
                    let bytes = leb128(guess.number, is_signed, guess.width);
                    guess.width = bytes.len();
                    bytes
                })?;
                self.bytes(&bytes, site)
            }),
            Data::Padding(padding) => self.pad(padding, statement),
            Data::String { is_terminated } => statement.list(|statement| {
                let mut bytes = self.string(statement)?;
                while statement.peek() == Some(Kind::String) {
                    bytes.extend(self.string(statement)?);
                }
                bytes.extend(is_terminated.then_some(0));
                self.bytes(&bytes, site)
            }),
            Data::Relocation => self.relocation(statement),
            Data::Binary => {
                let (_, bytes, _) = self.named_file(statement)?;
                let start = self
                    .optional(statement, 0, bytes.len() as i64)?
                    .unwrap_or(0) as usize;
                let rest = &bytes[start..];
                let length = self.optional(statement, 0, rest.len() as i64)?;
                self.bytes(length.map_or(rest, |length| &rest[..length as usize]), site)
            }
        }
    }

    fn datum(&mut self, datum: Datum, statement: &mut Statement, site: Site) -> Outcome {
        match datum {
            Datum::Integer(size) => self.integer(size, statement, site),
            Datum::Real(size) => self.bytes(&real(size, statement)?.to_le_bytes()[..size], site),
        }
    }

    /// Reads `PLACE, KIND[, VALUE]`. The bytes at the place may be yet to come.
    fn relocation(&mut self, statement: &mut Statement) -> Outcome {
        let mark = statement.mark();
        let value = self.expression(statement)?;
        let site = statement.site(statement.since(mark));
        let (mut place, distance) = match self.symbols.resolve(value) {
            Ok(Value::Number(offset)) => {
                let here = self.sections.place();
                (here, offset.saturating_sub(here.offset.into()))
            }
            Ok(Value::Offset(label, addend)) => {
                let place = self.symbols.place(label);
                (
                    place.map_err(|unknown| self.symbols.explain(unknown, site))?,
                    addend,
                )
            }
            _ => {
                return Err(Problem::error(
                    site,
                    "expected an offset, `.` or an earlier label",
                ));
            }
        };
        place.offset = u32::try_from(distance.saturating_add(place.offset.into()))
            .map_err(|_| Problem::error(site, "this is outside the section"))?;
        statement.expect(Kind::Comma, "`,`")?;
        let name = statement.name("the name of a relocation")?;
        let kind = RelocationKind::from_name(statement.slice(name.clone())).ok_or_else(|| {
            statement
                .error(name, "unknown relocation")
                .help("write it like `R_COLOSSUS_16_S3`")
        })?;
        let value = match statement.eat(Kind::Comma) {
            true => self.expression(statement)?,
            false => Value::Number(0),
        };
        let reference = Reference {
            value,
            kind,
            is_data: false,
            site,
        };
        self.fixups.push(reference.at(place));
        Ok(())
    }

    fn bytes(&mut self, bytes: &[u8], site: Site) -> Outcome {
        self.sections.emit(bytes, Content::Data, site)
    }

    /// Reads a comma and a constant. The constant, or both, may be left out.
    pub(super) fn optional(
        &mut self,
        statement: &mut Statement,
        least: i64,
        most: i64,
    ) -> Outcome<Option<i64>> {
        let is_given = statement.eat(Kind::Comma) && statement.peek() != Some(Kind::Comma);
        is_given
            .then(|| self.constant_in(statement, least..=most))
            .transpose()
    }

    fn integer(&mut self, size: usize, statement: &mut Statement, site: Site) -> Outcome {
        let mark = statement.mark();
        let (value, variant) = self.immediate(statement)?;
        let own_site = || statement.site(statement.since(mark));
        if let (Value::Number(number), None) = (value, variant) {
            if !fits(number, size) {
                self.report.add(too_wide(number, size, own_site()));
            }
            return self.bytes(&number.to_le_bytes()[..size], site);
        }
        let kind = variant.unwrap_or(match size {
            1 => &RelocationKind::ABS_8,
            2 => &RelocationKind::ABS_16,
            4 => &RelocationKind::ABS_32,
            _ => &RelocationKind::ABS_64,
        });
        if kind.size > size {
            return Err(Problem::error(
                own_site(),
                format!("this relocation needs {} bytes", kind.size),
            ));
        }
        let place = self.sections.place();
        self.bytes(&[0; 8][..size], site)?;
        self.fixups.push(
            Reference {
                value,
                kind,
                is_data: variant.is_none(),
                site: own_site(),
            }
            .at(place),
        );
        Ok(())
    }

    /// Reads a string, and returns the bytes that it stands for.
    pub(super) fn string(&mut self, statement: &mut Statement) -> Outcome<Vec<u8>> {
        let token = statement.expect(Kind::String, "a string")?;
        let inside = statement.slice(token.start + 1..token.end - 1);
        let raw = inside.contains(char::REPLACEMENT_CHARACTER).then(|| {
            let origin = statement.site(token.range()).origin;
            self.sources.raw_bytes(inside, origin).ok_or_else(|| {
                let problem = statement.error(token.range(), "this string is not UTF-8");
                problem.help("save the file as UTF-8, or write the byte as in `\\xe9`")
            })
        });
        literal::unescape(raw.transpose()?.as_deref().unwrap_or(inside.as_bytes()))
            .map_err(|message| statement.error(token.range(), message))
    }

    /// Reads a string, and the file that it names.
    pub(super) fn named_file(
        &mut self,
        statement: &mut Statement,
    ) -> Outcome<(PathBuf, Vec<u8>, Site)> {
        let mark = statement.mark();
        let name = self.string(statement)?;
        let site = statement.site(statement.since(mark));
        let (path, bytes) = self
            .sources
            .find(&String::from_utf8_lossy(&name), true, site)?;
        Ok((path, bytes, site))
    }
}

/// The LEB128 form of a number, in no fewer than `width` bytes.
fn leb128(number: i64, is_signed: bool, width: usize) -> Vec<u8> {
    let mut rest = if is_signed {
        i128::from(number)
    } else {
        i128::from(number.cast_unsigned())
    };
    let last = if is_signed { -64..64 } else { 0..128 };
    let mut bytes = Vec::new();
    while !last.contains(&rest) || bytes.len() + 1 < width {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8 & 0x7f);
    bytes
}
