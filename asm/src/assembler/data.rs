//! The directives that put data or padding in a section.

use std::path::PathBuf;

use ipu_isa::spellings;

use super::Assembler;
use super::finish::{Reference, fits, too_wide};
use super::keyword::Data;
use super::lexer::Kind;
use super::section::Content;
use super::statement::Statement;
use super::value::{Operator, Value};
use crate::object::{RelocationKind, SectionKind};
use crate::source::{Outcome, Problem, Site};
use crate::{limits, literal};

impl Assembler<'_> {
    pub(super) fn data(&mut self, data: Data, statement: &mut Statement) -> Outcome {
        let site = statement.head_site();
        match data {
            Data::Integer(size) => statement.list(|statement| self.integer(size, statement, site)),
            Data::Single => {
                statement.list(|statement| self.bytes(&real::<f32>(statement)?.to_le_bytes(), site))
            }
            Data::Double => {
                statement.list(|statement| self.bytes(&real::<f64>(statement)?.to_le_bytes(), site))
            }
            Data::Leb128 { is_signed } => statement.list(|statement| {
                let number = self.constant(statement)?;
                self.bytes(&leb128(number, is_signed), site)
            }),
            Data::String { is_terminated } => statement.list(|statement| {
                let mut bytes = self.string(statement)?;
                while statement.peek() == Some(Kind::String) {
                    bytes.extend(self.string(statement)?);
                }
                bytes.extend(is_terminated.then_some(0));
                self.bytes(&bytes, site)
            }),
            Data::Space => {
                let count = self.count(statement)?;
                let byte = self.padding(statement)?;
                self.sections.fill(count, &[byte.unwrap_or(0)], site)
            }
            Data::Fill => {
                let count = self.count(statement)?;
                let size = self.optional(statement, 0, 8)?.unwrap_or(1) as usize;
                let value = self
                    .optional(statement, i32::MIN.into(), u32::MAX.into())?
                    .unwrap_or(0);
                // The value has 32 bits, whatever the size.
                self.sections
                    .fill(count, &u64::from(value as u32).to_le_bytes()[..size], site)
            }
            Data::Org => {
                let count = self.distance_to(statement)?;
                let byte = self.padding(statement)?;
                self.sections.fill(count, &[byte.unwrap_or(0)], site)
            }
            Data::Align | Data::AlignPower => {
                let alignment = match data {
                    Data::Align => self.alignment(statement)?,
                    _ => 1 << self.constant_in(statement, 0..=limits::ALIGNMENT.ilog2().into())?,
                };
                let byte = self.padding(statement)?;
                let most = self.optional(statement, 1, i64::MAX)?;
                self.align(alignment, byte, most, site)
            }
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
    fn optional(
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

    fn padding(&mut self, statement: &mut Statement) -> Outcome<Option<u8>> {
        Ok(self.optional(statement, -128, 255)?.map(|byte| byte as u8))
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
        let is_latin1 = !inside.is_ascii()
            && self
                .sources
                .is_latin1(statement.site(token.range()).origin.span.file);
        let latin1 = || {
            inside
                .chars()
                .map(|c| u8::try_from(c).ok())
                .collect::<Option<Vec<_>>>()
        };
        let raw = is_latin1.then(latin1).flatten();
        literal::unescape(raw.as_deref().unwrap_or(inside.as_bytes()))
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

    /// Reads an offset in the current section, and returns how far ahead it is.
    fn distance_to(&mut self, statement: &mut Statement) -> Outcome<usize> {
        let (mark, place) = (statement.mark(), self.sections.place());
        let target = self.expression(statement)?;
        let site = statement.site(statement.since(mark));
        let here = match target {
            Value::Number(_) => Value::Number(place.offset.into()),
            _ => self.symbols.here(place),
        };
        let distance = self.symbols.combine(Operator::Subtract, target, here);
        let distance = distance.and_then(|distance| self.symbols.number(distance));
        let distance = distance.map_err(|unknown| self.symbols.not_constant(unknown, site))?;
        let behind = |_| {
            Problem::error(
                site,
                format!("the section is already at offset {:#x}", place.offset),
            )
        };
        usize::try_from(distance).map_err(behind)
    }

    /// Reads an alignment in bytes.
    pub(super) fn alignment(&mut self, statement: &mut Statement) -> Outcome<u32> {
        let mark = statement.mark();
        let bytes = self
            .constant_in(statement, 0..=limits::ALIGNMENT.into())?
            .max(1) as u32;
        if !bytes.is_power_of_two() {
            let problem = statement.error(
                statement.since(mark),
                format!("{bytes} is not a power of two"),
            );
            return Err(problem.help("this alignment is in bytes; `.p2align` takes an exponent"));
        }
        Ok(bytes)
    }

    /// Pads to a multiple of `alignment`, unless that takes over `most` bytes. Code is padded with `nop`.
    pub(super) fn align(
        &mut self,
        alignment: u32,
        byte: Option<u8>,
        most: Option<i64>,
        site: Site,
    ) -> Outcome {
        let offset = self.sections.place().offset;
        let gap = (offset.next_multiple_of(alignment) - offset) as usize;
        let section = &mut self.sections.current().section;
        section.align = section.align.max(alignment);
        if most.is_some_and(|most| gap as i64 > most) {
            return Ok(());
        }
        if section.kind != SectionKind::Code || byte.is_some_and(|byte| byte != 0) {
            return self.sections.fill(gap, &[byte.unwrap_or(0)], site);
        }
        let nop = spellings("nop")[0]
            .instruction(&[])
            .expect("`nop` has no operands");
        self.sections.fill(gap % 4, &[0], site)?;
        self.sections
            .fill(gap / 4, &nop.encode().to_le_bytes(), site)
    }
}

/// Reads a real number with its sign.
fn real<T: std::str::FromStr + Copy + Into<f64>>(statement: &mut Statement) -> Outcome<T> {
    let is_negative = statement.peek() == Some(Kind::Minus);
    statement.advance(usize::from(
        is_negative || statement.peek() == Some(Kind::Plus),
    ));
    let length = statement
        .rest()
        .iter()
        .take_while(|token| token.kind != Kind::Comma)
        .count();
    if length == 0 {
        return Err(statement.expected("a real number"));
    }
    let range = statement.next_tokens(length);
    let text = statement.slice(range.clone());
    match format!("{}{text}", if is_negative { '-' } else { '+' }).parse::<T>() {
        Ok(value) if value.into().is_infinite() && !text.starts_with(['i', 'I']) => Err(statement
            .error(
                range,
                format!("this is too large for {} bits", 8 * size_of::<T>()),
            )),
        Ok(value) => Ok(value),
        Err(_) => Err(statement.error(range, format!("expected a real number, found `{text}`"))),
    }
}

fn leb128(number: i64, is_signed: bool) -> Vec<u8> {
    let mut rest = if is_signed {
        i128::from(number)
    } else {
        i128::from(number.cast_unsigned())
    };
    let last = if is_signed { -64..64 } else { 0..128 };
    let mut bytes = Vec::new();
    while !last.contains(&rest) {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8 & 0x7f);
    bytes
}
