//! Noticing a load past the fields of a vertex, which means that its case lacks one.
//!
//! A vertex reads its fields as it starts, so only the opening of a plain run is watched. The rest
//! is watched too if the code shows that such a load can still come.

use std::collections::HashSet;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use ipu_asm::Image;
use ipu_emulator::{
    Access, AccessKind, Context, Crew, Effects, Engine, Issue, Observer, Passes, Round, Stop,
    Stream, Tile,
};
use ipu_isa::{Address, Csr, Cycles, Instruction, Register};

use crate::build::Program;
use crate::case::{Case, Entry};
use crate::compare::Mismatch;
use crate::place::{MemoryMap, Role};
use crate::screen::Screen;

/// The part of every run that is watched.
const OPENING: Cycles = Cycles(4096);
/// How far past the fields a load through any pointer is taken to be meant for them.
const NEAR: u32 = 256;
/// The same for a load through `$mvertex_base`: as far as a constant offset reaches.
const FAR: u32 = 1 << 15;
/// How many loads have their bases remembered.
const KNOWN: usize = 64;
const VERTEX_BASE: Register = Register::m(13);
const ZERO: Register = Register::m(15);
const AUX_ZEROS: [Register; 2] = [Register::a(14), Register::a(15)];

/// An observer that keeps the first load past the fields.
#[derive(Clone, Debug)]
pub(crate) struct StateWatch {
    /// The bytes of the fields, without the padding after the last.
    fields: Range<Address>,
    /// The addresses after them that belong to nothing else.
    vacant: Range<Address>,
    /// Whether the code has a load that would pass the fields if `$mvertex_base` pointed to them.
    is_suspect: bool,
    /// The instruction, and the offset that it read.
    found: Option<(Address, u32)>,
    image: Arc<Image>,
    /// By address: the word of a load, and whether [`is_from_base`] holds for it.
    known: [(u32, bool); KNOWN],
}

impl StateWatch {
    /// `None` if the case runs no vertex, or one that was compiled with its fields.
    pub(crate) fn new(case: &Case, program: &Program, map: &MemoryMap) -> Option<Self> {
        if program.is_compiled || !matches!(case.entry.value, Entry::Vertex { .. }) {
            return None;
        }
        let target = program.image.target();
        let layout = case.class().layout(target);
        let ends = (case.fields.iter().zip(layout.offsets())).map(|(field, offset)| {
            // Compiled code may load the padding of a class along with its last field.
            field
                .offset
                .map_or(offset + field.ty.size(target), |_| layout.size())
        });
        let bytes = ends.max().unwrap_or(0);
        let state = map.regions().iter().find(|it| it.role == Role::State)?;
        let fields = state.range.start..state.range.start + bytes;
        let others = map.regions().iter().filter(|it| it.role != Role::State);
        // A loop may read a little way off either end of its data.
        let margin = |role: &Role| match role {
            Role::Field { index, .. } => NEAR + 6 * case.fields[*index].padding,
            Role::Table(_) => NEAR,
            _ => 0,
        };
        let vacant_end = others
            .filter(|it| it.range.end + margin(&it.role) > fields.end)
            .map(|it| Address(it.range.start.0.saturating_sub(margin(&it.role))))
            .fold(fields.end + NEAR, Address::min);
        Some(Self {
            vacant: fields.end..vacant_end,
            fields,
            is_suspect: reaches_past(program, bytes),
            found: None,
            known: [(0, false); _],
            image: program.image.clone().into(),
        })
    }

    /// Runs `tile` as `engine` would, and watches as much of the run as it must.
    pub(crate) fn run(&mut self, tile: &mut Tile, engine: Engine, deadline: Cycles) -> Stop {
        loop {
            let stop = tile.run_observed(self, deadline.min(tile.now() + OPENING));
            if stop != Stop::Deadline || tile.now() >= deadline {
                return stop;
            }
            // A supervisor may give its workers a larger state of its own making.
            let has_other_state = Context::WORKERS.into_iter().any(|worker| {
                tile.activity(worker).first_issue.is_some()
                    && tile.csr(worker, Csr::VertexBase) != Some(self.fields.start.0)
            });
            if !self.is_suspect || has_other_state || self.found.is_some() {
                return tile.run(engine, deadline);
            }
        }
    }

    /// The instruction of the first load past the fields, and the report of it.
    pub(crate) fn found(&self) -> Option<(Address, Mismatch)> {
        let (pc, offset) = self.found?;
        let mismatch = Mismatch::PastFields {
            offset,
            bytes: self.fields.end.0 - self.fields.start.0,
            line: self.image.line_at(pc).cloned(),
            tile: None,
        };
        Some((pc, mismatch))
    }

    /// Where a load reads past the fields, if it does.
    fn stray(&self, tile: &Tile, issue: &Issue, access: &Access) -> Option<Address> {
        let address = access.address + last_word(access.size);
        if access.kind != AccessKind::Load
            || !(self.fields.end..self.fields.end + FAR).contains(&address)
        {
            return None;
        }
        let load = issue.instructions().next().filter(|&it| keeps_value(it))?;
        let base = tile.csr(issue.context, Csr::VertexBase);
        let barred = self.barred(is_from_base(load) && base == Some(self.fields.start.0));
        barred.contains(&address).then_some(address)
    }

    /// Where the last word of a load must not be.
    fn barred(&self, is_from_fields: bool) -> Range<Address> {
        match is_from_fields {
            true => self.fields.end..self.fields.end + FAR,
            false => self.vacant.clone(),
        }
    }

    /// Whether a load may be one for which [`is_from_base`] holds.
    #[inline(always)]
    fn may_be_from_base(&self, issue: &Issue) -> bool {
        self.known[issue.pc.0 as usize / 4 % KNOWN] != (issue.words()[0], false)
    }

    /// Whether so many passes of a stream are sure to have no load past the fields.
    #[inline(never)]
    fn is_clear(&mut self, crew: Crew, issue: &Issue, stream: &Stream, passes: u32) -> bool {
        if stream.kind != AccessKind::Load || self.found.is_some() {
            return true;
        }
        let word = issue.words()[0];
        let known = &mut self.known[issue.pc.0 as usize / 4 % KNOWN];
        if known.0 != word {
            *known = (word, issue.instructions().next().is_some_and(is_from_base));
        }
        let from_base = known.1;
        let travel = i64::from(stream.stride) * i64::from(passes.saturating_sub(1));
        crew.workers().all(|worker| {
            let is_from_fields =
                from_base && crew.register(worker, VERTEX_BASE) == self.fields.start.0;
            let Range { start, end } = self.barred(is_from_fields);
            let last = i64::from(stream.address(worker).0) + i64::from(last_word(stream.size));
            last + travel.min(0) >= end.0.into() || last + travel.max(0) < start.0.into()
        })
    }

    /// A quick test that no lane of a stream, in the crew or not, meets the vacant bytes.
    #[inline(always)]
    fn avoids_vacant(&self, stream: &Stream) -> bool {
        let start = self.vacant.start.0.wrapping_sub(last_word(stream.size));
        let bytes = self.vacant.end.0.saturating_sub(self.vacant.start.0);
        let lanes = stream.addresses().iter();
        lanes.fold(true, |all, address| {
            all & (address.wrapping_sub(start) >= bytes)
        })
    }
}

impl Screen for StateWatch {
    #[inline(always)]
    fn ignores(&mut self, round: &Round) -> bool {
        round.streams.iter().all(|stream| {
            stream.kind != AccessKind::Load
                || self.avoids_vacant(stream) && !self.may_be_from_base(&round.issue)
                || self.is_clear(round.crew, &round.issue, stream, 1)
        })
    }

    fn ignores_passes(&mut self, passes: &Passes) -> bool {
        passes.streams.iter().all(|stream| {
            let issue = &passes.body[usize::from(stream.bundle)];
            self.is_clear(passes.crew, issue, stream, passes.count)
        })
    }
}

impl Observer for StateWatch {
    fn after(&mut self, tile: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        for access in effects.accesses() {
            if let (None, Some(address)) = (self.found, self.stray(tile, issue, access)) {
                self.found = Some((issue.pc, address.0 - self.fields.start.0));
            }
        }
        ControlFlow::Continue(())
    }
}

/// The offset of the last word of a load of this size.
fn last_word(size: u32) -> u32 {
    size.saturating_sub(4)
}

/// Whether a load names `$mvertex_base`, and reads no register that varies.
fn is_from_base(load: Instruction) -> bool {
    reads(load).any(|register| register == VERTEX_BASE)
        && reads(load).all(|register| [VERTEX_BASE, ZERO].contains(&register))
}

fn keeps_value(load: Instruction) -> bool {
    let mut written = load.written().flat_map(|group| group.registers());
    written.any(|register| register != ZERO && !AUX_ZEROS.contains(&register))
}

/// The registers that an instruction only reads.
fn reads(instruction: Instruction) -> impl Iterator<Item = Register> {
    (0..instruction.form().operands().len())
        .filter(move |&operand| !instruction.form().writes_operand(operand))
        .filter_map(move |operand| Some(instruction.register(operand)?.first()))
}

/// Whether an instruction loads from `$mvertex_base`, at a constant offset of `bytes` or more.
fn loads_past(instruction: Instruction, bytes: u32) -> bool {
    let size = match instruction.form().mnemonic() {
        "ldz8" | "lds8" | "ldb8" => 1,
        "ldz16" | "lds16" | "ldb16" => 2,
        "ld32" => 4,
        "ld64" => 8,
        "ld128" => 16,
        _ => return false,
    };
    let last = instruction.form().operands().len() - 1;
    let index = match instruction.register(last) {
        Some(_) => 0,
        None => instruction.values().last().unwrap_or(0),
    };
    reads(instruction)
        .filter(|&it| it != ZERO)
        .eq([VERTEX_BASE])
        && index * i64::from(size) + i64::from(last_word(size)) >= i64::from(bytes)
}

/// Whether branches and calls can lead from the entry to a load past `bytes` of fields.
fn reaches_past(program: &Program, bytes: u32) -> bool {
    let instruction_at = |pc: Address| {
        let mut code = program.image.segments().iter().filter(|it| it.is_code);
        let segment = code.find(|segment| segment.range().contains(&pc))?;
        let word = segment.bytes[(pc.0 - segment.address.0) as usize..].first_chunk()?;
        Instruction::decode_as_hardware(u32::from_le_bytes(*word))
    };
    let (mut open, mut seen) = (vec![program.entry], HashSet::new());
    while let Some(pc) = open.pop() {
        let Some(instruction) = instruction_at(pc).filter(|_| seen.insert(pc)) else {
            continue;
        };
        if loads_past(instruction, bytes) {
            return true;
        }
        let (mnemonic, last) = (instruction.form().mnemonic(), instruction.values().last());
        let last = last.and_then(|value| u32::try_from(value).ok());
        match mnemonic {
            // The operand of a branch counts words.
            "bri" | "brz" | "brnz" | "brneg" | "brpos" | "brnzdec" | "call" => {
                open.extend(last.map(|words| Address(words * 4)));
            }
            // An address of code in a register is there to be jumped to.
            "setzi" => open.extend(last.filter(|it| it % 4 == 0).map(Address)),
            _ => {}
        }
        let is_exit = mnemonic.starts_with("exit") && reads(instruction).eq([ZERO]);
        if !is_exit && !matches!(mnemonic, "br" | "bri") {
            open.push(pc + 4);
        }
    }
    false
}
