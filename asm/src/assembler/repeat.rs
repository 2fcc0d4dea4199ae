//! The rules for the body of an `rpt`, checked once its length is known.

use ipu_isa::{Class, Instruction, Lane, MainOp, Op};

use super::instruction::Encoded;
use super::section::{Content, Place};
use super::value::Value;
use super::{Assembler, Switches};
use crate::source::{Outcome, Problem, Site};

const BUNDLE_BYTES: u32 = 8;

/// An `rpt` instruction.
pub(super) struct Repeat {
    place: Place,
    is_bundled: bool,
    site: Site,
    /// The bundles in the body, less one.
    last_bundle: Value,
}

pub(super) fn is_repeat(instruction: Instruction) -> bool {
    instruction.form().op() == Op::Main(MainOp::Rpt)
}

impl Assembler<'_> {
    pub(super) fn note_repeat(&mut self, place: Place, is_bundled: bool, encoded: &Encoded) {
        let written = Value::Number(encoded.instruction.values().last().unwrap_or(0));
        let last_bundle = encoded
            .reference
            .map_or(written, |reference| reference.value);
        self.repeats.push(Repeat {
            place,
            is_bundled,
            site: encoded.site,
            last_bundle,
        });
    }

    pub(super) fn check_repeats(&mut self) {
        if self.switches.contains(Switches::ANY_REPEAT) {
            return;
        }
        for repeat in std::mem::take(&mut self.repeats) {
            let start = repeat.place.offset + if repeat.is_bundled { 8 } else { 4 };
            let alignment = self.check_alignment(&repeat, start);
            self.report.check(alignment);
            // A length that is unknown or out of range is reported with the other references.
            if let Ok(last @ 0..=255) = self.symbols.number(repeat.last_bundle) {
                self.check_body(&repeat, start, last as u32 + 1);
            }
        }
    }

    fn check_alignment(&mut self, repeat: &Repeat, start: u32) -> Outcome {
        let optimizes = self.switches.contains(Switches::OPTIMIZE);
        let section = &mut self.sections[repeat.place.section].section;
        if optimizes {
            section.align = section.align.max(BUNDLE_BYTES);
        }
        if !start.is_multiple_of(BUNDLE_BYTES) {
            let message = format!(
                "the body of this `rpt` starts at offset {start:#x} of `{}`, which is not a multiple of 8",
                section.name
            );
            return Err(Problem::error(repeat.site, message).help(match repeat.is_bundled {
                true => "a bundled `rpt` takes 8 bytes, so put `.align 8` before its bundle",
                false => {
                    "a lone `rpt` takes 4 bytes: put a `nop` before it, or write `{ rpt ... ; fnop }`, \
                     which `.allow_optimizations` fits to either position"
                }
            }));
        }
        if section.align < BUNDLE_BYTES {
            let message = format!(
                "the body of this `rpt` must be at a multiple of 8, but `{}` is only aligned to {}",
                section.name, section.align
            );
            return Err(Problem::error(repeat.site, message)
                .help("put `.align 8` at the start of the section"));
        }
        Ok(())
    }

    fn check_body(&mut self, repeat: &Repeat, start: u32, bundles: u32) {
        let (draft, end) = (
            &self.sections[repeat.place.section],
            start + bundles * BUNDLE_BYTES,
        );
        let extent = || format!("the body is the {} bytes after this", end - start);
        let first = draft.rows.partition_point(|row| row.offset < start);
        for row in draft.rows[first..]
            .iter()
            .take_while(|row| row.offset < end)
        {
            let Content::Instruction { form, is_bundled } = row.content else {
                continue;
            };
            let problem = match (form.class(), form.lane()) {
                (Class::Plain, _) if is_bundled => continue,
                (Class::Plain, lane) => {
                    Problem::error(row.site, "an `rpt` body can hold only bundles").help(match lane
                    {
                        Lane::Main => {
                            "write `{ ... ; fnop }`, or check the length that the `rpt` gives"
                        }
                        Lane::Aux => {
                            "write `{ nop ; ... }`, or check the length that the `rpt` gives"
                        }
                    })
                }
                _ => Problem::error(
                    row.site,
                    format!("`{}` cannot be in an `rpt` body", form.mnemonic()),
                )
                .help(
                    "a loop that branches or uses a CSR needs `brnzdec`; \
                     the second operand of `rpt` is the number of bundles less one",
                ),
            };
            self.report.add(problem.note(repeat.site, extent()));
            if self.report.is_stopped() {
                return;
            }
        }
        if end as usize > draft.section.bytes.len() {
            let message = format!(
                "the body of this `rpt` runs past the end of `{}`",
                draft.section.name
            );
            let help =
                "the second operand is the number of bundles less one: `(end - start) / 8 - 1`";
            self.report
                .add(Problem::error(repeat.site, message).help(help).warning());
        }
    }
}
