//! The directives that leave room in a section.

use ipu_isa::spellings;

use super::Assembler;
use super::keyword::Padding;
use super::lexer::Kind;
use super::statement::Statement;
use super::value::Value;
use crate::limits;
use crate::object::SectionKind;
use crate::source::{Outcome, Problem, Site};

impl Assembler<'_> {
    pub(super) fn pad(&mut self, padding: Padding, statement: &mut Statement) -> Outcome {
        let site = statement.head_site();
        match padding {
            Padding::Space => {
                let count = self.later_count(statement)?;
                let pattern = self.pattern(1, statement)?;
                self.sections.fill(count, &pattern, site)
            }
            Padding::Zeros(size) => {
                let count = self.count(statement)?;
                self.sections.fill(count.saturating_mul(size), &[0], site)
            }
            Padding::Fill => {
                let count = self.later_count(statement)?;
                let size = self.optional(statement, 0, 8)?.unwrap_or(1) as usize;
                // The value has 32 bits, whatever the size.
                let mut pattern = self.pattern(4, statement)?;
                pattern.resize(size, 0);
                self.sections.fill(count, &pattern, site)
            }
            Padding::Org => {
                let count = self.distance_to(statement)?;
                let pattern = self.pattern(1, statement)?;
                self.sections.fill(count, &pattern, site)
            }
            Padding::Align(size) | Padding::AlignPower(size) => {
                let alignment = match padding {
                    Padding::Align(_) => self.alignment(statement)?,
                    _ => 1 << self.constant_in(statement, 0..=limits::ALIGNMENT.ilog2().into())?,
                };
                let pattern = self.pattern(size, statement)?;
                let most = self.optional(statement, 1, i64::MAX)?;
                self.align(alignment, &pattern, most, site)
            }
        }
    }

    fn later_count(&mut self, statement: &mut Statement) -> Outcome<usize> {
        let mark = statement.mark();
        let number = self.later_constant(statement, |guess| guess.number)?;
        statement.as_count(number, mark)
    }

    /// Reads a comma and a value of `size` bytes, which is zero if it is left out.
    fn pattern(&mut self, size: usize, statement: &mut Statement) -> Outcome<Vec<u8>> {
        let values = 1 << (8 * size);
        let value = self.optional(statement, -values / 2, values - 1)?;
        Ok(value.unwrap_or(0).to_le_bytes()[..size].to_vec())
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
        let distance = self.symbols.combine(Kind::Minus, target, here);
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

    /// Pads to a multiple of `alignment`, unless that takes over `most` bytes. Code is padded
    /// with `nop` if the pattern is one zero.
    pub(super) fn align(
        &mut self,
        alignment: u32,
        pattern: &[u8],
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
        if section.kind != SectionKind::Code || pattern != [0] {
            let size = pattern.len();
            if !gap.is_multiple_of(size) {
                let message = format!("values of {size} bytes cannot fill a gap of {gap}");
                return Err(Problem::error(site, message));
            }
            return self.sections.fill(gap / size, pattern, site);
        }
        let nop = spellings("nop")[0]
            .instruction(&[])
            .expect("`nop` has no operands");
        self.sections.fill(gap % 4, &[0], site)?;
        self.sections
            .fill(gap / 4, &nop.encode().to_le_bytes(), site)
    }
}
