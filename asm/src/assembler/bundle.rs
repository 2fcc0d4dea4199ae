//! Gathers instructions into bundles, checks them, and gives them their addresses.

use ipu_isa::{CO_ISSUE, Instruction, Lane, Register};

use super::instruction::Encoded;
use super::repeat::is_repeat;
use super::section::Content;
use super::{Assembler, Switches};
use crate::object::SectionKind;
use crate::source::{Outcome, Problem, Site};

/// A `{` whose `}` is still to come.
pub(super) struct Bundle {
    pub(super) site: Site,
    halves: [Option<Encoded>; 2],
    count: usize,
    /// An error within it has been reported.
    is_spoiled: bool,
}

impl Bundle {
    pub(super) fn unclosed(&self) -> Problem {
        Problem::error(self.site, "this bundle has no `}`")
    }
}

impl Assembler<'_> {
    pub(super) fn open_bundle(&mut self, site: Site) -> Outcome {
        let earlier = self.bundle.replace(Bundle {
            site,
            halves: [None; 2],
            count: 0,
            is_spoiled: false,
        });
        earlier.map_or(Ok(()), |earlier| {
            self.sections.skip_words(earlier.count);
            Err(earlier
                .unclosed()
                .note(site, "the next one starts here, and bundles do not nest"))
        })
    }

    /// Adds an instruction to the open bundle, or else to the section.
    pub(super) fn issue(&mut self, encoded: Encoded) -> Outcome {
        let Some(bundle) = &mut self.bundle else {
            return self.place(&[encoded]);
        };
        if let Some(half) = bundle.halves.get_mut(bundle.count) {
            *half = Some(encoded);
        }
        bundle.count += 1;
        Ok(())
    }

    /// Leaves room for a faulty instruction, so that it does not put later `rpt` bodies out of line.
    pub(super) fn skip_instruction(&mut self) {
        match &mut self.bundle {
            Some(bundle) => bundle.is_spoiled = true,
            None => self.sections.skip_words(1),
        }
    }

    pub(super) fn close_bundle(&mut self, site: Site) -> Outcome {
        let bundle = self
            .bundle
            .take()
            .ok_or_else(|| Problem::error(site, "this `}` has no `{`"))?;
        let ([Some(mut main), Some(mut aux)], 2, false) =
            (bundle.halves, bundle.count, bundle.is_spoiled)
        else {
            self.sections.skip_words(2);
            return if bundle.is_spoiled {
                Ok(())
            } else {
                Err(wrong_count(&bundle))
            };
        };
        let optimizes = self.switches.contains(Switches::OPTIMIZE);
        if optimizes && lane(&main) == Lane::Aux && lane(&aux) == Lane::Main {
            std::mem::swap(&mut main, &mut aux);
        }
        if let Err(problem) = check(&main, &aux) {
            let is_allowed = self.switches.contains(Switches::ANY_BUNDLE);
            self.report.add(if is_allowed {
                problem.warning()
            } else {
                problem
            });
        }
        let would_misalign = self.sections.place().offset % 8 == 4 && is_repeat(main.instruction);
        if optimizes && would_misalign && is_fnop(aux.instruction) {
            return self.place(&[main]);
        }
        self.place(&[main, aux])
    }

    /// Appends a lone instruction or a bundle to the section.
    fn place(&mut self, group: &[Encoded]) -> Outcome {
        let is_bundled = group.len() == 2;
        let start = self.sections.place();
        self.check_holds_code(group[0].site)?;
        for encoded in group {
            let (place, form) = (self.sections.place(), encoded.instruction.form());
            let word = encoded.instruction.encode() | if is_bundled { CO_ISSUE } else { 0 };
            self.sections.emit(
                &word.to_le_bytes(),
                Content::Instruction { form, is_bundled },
                encoded.site,
            )?;
            self.fixups
                .extend(encoded.reference.map(|reference| reference.at(place)));
        }
        if is_repeat(group[0].instruction) {
            self.note_repeat(start, is_bundled, &group[0]);
        }
        Ok(())
    }

    fn check_holds_code(&mut self, site: Site) -> Outcome {
        let current = self.sections.current();
        if current.section.kind != SectionKind::Code
            && !std::mem::replace(&mut current.has_stray_code, true)
        {
            let problem = Problem::error(
                site,
                format!("`{}` is not a section for code", current.section.name),
            )
            .help("put `.text` before this, or give the section the flags \"ax\"");
            self.report.add(problem.warning());
        }
        let excess = self.sections.place().offset as usize % 4;
        if excess != 0 {
            let problem = Problem::error(site, "this instruction is not at a multiple of 4 bytes");
            self.report
                .add(problem.help("put `.align 4` after the data above it"));
            self.sections.fill(4 - excess, &[0], site)?;
        }
        Ok(())
    }
}

fn lane(encoded: &Encoded) -> Lane {
    encoded.instruction.form().lane()
}

/// `fnop`, or any other `setzi` of the register that it discards into.
fn is_fnop(instruction: Instruction) -> bool {
    instruction.form().mnemonic() == "setzi"
        && instruction.register(0) == Some(Register::a(13).into())
}

fn wrong_count(bundle: &Bundle) -> Problem {
    let problem = Problem::error(
        bundle.site,
        format!("a bundle holds two instructions, not {}", bundle.count),
    );
    match (bundle.count, bundle.halves[0].as_ref().map(lane)) {
        (1, Some(Lane::Main)) => problem.help("add `fnop` after this one"),
        (1, Some(Lane::Aux)) => problem.help("add `nop` before this one"),
        _ => problem.help("it is written `{ main ; aux }`"),
    }
}

fn check(main: &Encoded, aux: &Encoded) -> Outcome {
    let name = |half: &Encoded| half.instruction.form().mnemonic();
    if let Some(solo) = [main, aux]
        .into_iter()
        .find(|half| !half.instruction.form().can_co_issue())
    {
        return Err(Problem::error(
            solo.site,
            format!("`{}` cannot be in a bundle", name(solo)),
        ));
    }
    let same_lane = |lane: &str, filler: &str| {
        Problem::error(
            aux.site,
            format!("both instructions of this bundle run in the {lane} pipeline"),
        )
        .help(format!(
            "a bundle is `{{ main ; aux }}`; give each its own, with `{filler}` as the other half"
        ))
    };
    match (lane(main), lane(aux)) {
        (Lane::Main, Lane::Aux) => {}
        (Lane::Main, Lane::Main) => return Err(same_lane("main", "fnop")),
        (Lane::Aux, Lane::Aux) => return Err(same_lane("aux", "nop")),
        (Lane::Aux, Lane::Main) => {
            let problem =
                Problem::error(aux.site, "the main instruction of a bundle must come first");
            return Err(problem.help("swap the two, or let `.allow_optimizations` do it"));
        }
    }
    match main.instruction.clash(aux.instruction) {
        Some(group) => Err(Problem::error(
            aux.site,
            format!("both instructions of this bundle write to {group}"),
        )
        .note(main.site, "this is the other write")),
        None => Ok(()),
    }
}
