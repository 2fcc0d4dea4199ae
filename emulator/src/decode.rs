//! Words as the engines execute them, and a cache of them that all tiles of a thread share.

use crate::Cause;
use crate::memory::{self, Map, Ram};
use crate::state::Slot;
use ipu_isa::{
    AuxOp, CO_ISSUE, Class, Csr, Instruction, Lane, MainOp, Mode, Op, OperandKind, Register,
    RegisterFile, Suffix, Target,
};
use std::cell::Cell;

/// The main half of an issue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Main {
    pub(crate) op: MainOp,
    /// The registers of the first four operands; [`Slot::ZERO`] for a constant.
    pub(crate) read: [Slot; 4],
    /// Where each of those operands is written.
    pub(crate) write: [Slot; 4],
    /// The bundles of an `rpt` body, less one.
    pub(crate) body: u8,
    /// The constant operand, or 0.
    pub(crate) imm: u32,
}

impl Main {
    /// The constant target of a branch: 19 bits that count words.
    #[inline(always)]
    pub(crate) const fn target(&self) -> u32 {
        (self.imm & 0x7_ffff) << 2
    }
}

/// Which half of its first source an aux instruction repeats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Broadcast {
    None,
    Low,
    High,
}

/// The aux half of an issue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Aux {
    pub(crate) op: AuxOp,
    /// Two words of each source, or four of a lone one; [`Slot::ZERO`] where there is none.
    pub(crate) read: [Slot; 4],
    /// The words of the result; [`Slot::SINK`] where there is none.
    pub(crate) write: [Slot; 2],
    /// The words in the first source. A broadcast counts as its result.
    pub(crate) words: u8,
    /// The words in the result.
    pub(crate) results: u8,
    pub(crate) broadcast: Broadcast,
    /// The constant operand, or 0.
    pub(crate) imm: u32,
}

bitflags::bitflags! {
    /// Where an issue is legal, and what it holds.
    #[derive(Clone, Copy)]
    pub(crate) struct Traits: u8 {
        const WORKER = 1;
        const REPEAT = 1 << 1;
        const SUPERVISOR = 1 << 2;
        const MAIN = 1 << 3;
        const AUX = 1 << 4;
        /// The aux half names a CSR that does not exist.
        const BAD_CSR = 1 << 5;
    }
}

/// An instruction or bundle.
#[derive(Clone, Copy)]
pub(crate) struct Decoded {
    /// The two words that it was decoded from.
    pub(crate) raw: u64,
    pub(crate) main: Main,
    pub(crate) aux: Aux,
    pub(crate) traits: Traits,
    /// 4 or 8.
    pub(crate) bytes: u8,
    /// One bit for each `$m` register that it reads, for the supervisor's hazards.
    pub(crate) reads: u16,
    /// The same for those that it writes.
    pub(crate) writes: u16,
    /// One bit for each `$a` register that its main half writes.
    pub(crate) loads: u8,
    /// The CSR of its main half, for a worker and for the supervisor.
    pub(crate) csr: [Option<Csr>; 2],
    /// The CSR of its aux half.
    pub(crate) upper_csr: Option<Csr>,
}

pub(crate) const fn split(raw: u64) -> [u32; 2] {
    [raw as u32, (raw >> 32) as u32]
}

/// The instructions that a context finds in these words, or why it cannot execute them.
pub(crate) fn admit(
    raw: u64,
    target: Target,
    mode: Mode,
    repeating: bool,
) -> Result<[Option<Instruction>; 2], Cause> {
    let instruction = |word| {
        let found = Instruction::decode_as_hardware(word).ok_or(Cause::Undefined(word))?;
        match found.form() {
            form if form.first_target() > target => Err(Cause::NeedsTarget(form.first_target())),
            form if !form.runs_in(mode) => Err(Cause::WrongMode(mode)),
            _ => Ok(found),
        }
    };
    let words = split(raw);
    let first = instruction(words[0])?;
    let mut second = None;
    if words[0] & CO_ISSUE != 0 && first.form().can_co_issue() {
        if first.form().lane() == Lane::Aux || words[1] & CO_ISSUE == 0 {
            return Err(Cause::BadBundle);
        }
        let aux = instruction(words[1])?;
        if aux.form().lane() != Lane::Aux {
            return Err(Cause::BadBundle);
        }
        if mode == Mode::Supervisor {
            return Err(Cause::WrongMode(mode));
        }
        if let Some(group) = first.clash(aux) {
            return Err(Cause::BundleClash(group.first()));
        }
        second = Some(aux);
    }
    let plain = |instruction: Instruction| instruction.form().class() == Class::Plain;
    if repeating && !(plain(first) && second.is_some_and(plain)) {
        return Err(Cause::InRepeat);
    }
    check_destinations(first)?;
    Ok([Some(first), second])
}

/// Whether these words are a bundle whose aux half raised `cause`.
pub(crate) fn blames_aux(raw: u64, target: Target, cause: Cause) -> bool {
    let [word, _] = split(raw);
    let opens_bundle = Instruction::decode_as_hardware(word).is_some_and(|first| {
        let form = first.form();
        form.lane() == Lane::Main && form.can_co_issue() && form.first_target() <= target
    });
    let is_aux = match cause {
        Cause::FloatTrap(_) | Cause::Undefined(_) | Cause::NeedsTarget(_) => true,
        Cause::UnknownCsr(index) => index >= 0x100,
        _ => false,
    };
    word & CO_ISSUE != 0 && opens_bundle && is_aux
}

/// Refuses an instruction whose destinations collide (manual 3.2, 3.7.5.2.7 to .9).
fn check_destinations(instruction: Instruction) -> Result<(), Cause> {
    use MainOp::{Ld2x64Pace, Ld64a32Pace, Ld64b16Pace};
    let paced = matches!(
        instruction.form().op(),
        Op::Main(Ld2x64Pace | Ld64a32Pace | Ld64b16Pace)
    );
    for (index, group) in instruction.written().enumerate() {
        if instruction
            .written()
            .skip(index + 1)
            .any(|later| later.overlaps(group))
        {
            if paced {
                return Err(Cause::OnePair(group.first()));
            } else if group.first().is_writable() {
                return Err(Cause::WritesTwice(group.first()));
            }
        }
    }
    Ok(())
}

fn constants(instruction: Instruction) -> impl Iterator<Item = u32> {
    let operands = instruction
        .form()
        .operands()
        .iter()
        .zip(instruction.values());
    let constants = operands.filter(|(kind, _)| !matches!(kind, OperandKind::Register { .. }));
    constants.map(|(_, value)| value as u32)
}

impl Decoded {
    const ILLEGAL: Self = Self {
        raw: 0,
        main: Main {
            op: MainOp::Setzi,
            read: [Slot::ZERO; 4],
            write: [Slot::SINK; 4],
            body: 0,
            imm: 0,
        },
        aux: Aux {
            op: AuxOp::Setzi,
            read: [Slot::ZERO; 4],
            write: [Slot::SINK; 2],
            words: 1,
            results: 1,
            broadcast: Broadcast::None,
            imm: 0,
        },
        traits: Traits::empty(),
        bytes: 4,
        reads: 0,
        writes: 0,
        loads: 0,
        csr: [None; 2],
        upper_csr: None,
    };

    /// Whether it is legal in a place, and free of faults that its words alone show.
    #[inline(always)]
    pub(crate) const fn is_plain_in(&self, place: Traits) -> bool {
        self.traits.bits() & (place.bits() | Traits::BAD_CSR.bits()) == place.bits()
    }

    #[cold]
    fn new(raw: u64, target: Target) -> Self {
        let mut decoded = Self {
            raw,
            ..Self::ILLEGAL
        };
        let mut halves = [None; 2];
        for (mode, repeating, place) in [
            (Mode::Worker, false, Traits::WORKER),
            (Mode::Worker, true, Traits::REPEAT),
            (Mode::Supervisor, false, Traits::SUPERVISOR),
        ] {
            if let Ok(found) = admit(raw, target, mode, repeating) {
                decoded.traits |= place;
                halves = found;
            }
        }
        decoded.bytes = if halves[1].is_some() { 8 } else { 4 };
        for instruction in halves.into_iter().flatten() {
            match instruction.form().op() {
                Op::Main(op) => decoded.set_main(op, instruction, target),
                Op::Aux(op) => decoded.set_aux(op, instruction, target),
            }
        }
        decoded
    }

    fn set_main(&mut self, op: MainOp, instruction: Instruction, target: Target) {
        let (form, main) = (instruction.form(), &mut self.main);
        if op == MainOp::Setzi
            && instruction
                .written()
                .all(|group| !group.first().is_writable())
        {
            return;
        }
        self.traits |= Traits::MAIN;
        main.op = op;
        let written = instruction.written().flat_map(|group| group.registers());
        for number in written.filter_map(|it| Slot::destination(it).aux_number()) {
            self.loads |= 1 << number;
        }
        main.imm = constants(instruction).next().unwrap_or(0);
        for index in 0..form.operands().len() {
            let Some(group) = instruction.register(index) else {
                continue;
            };
            let register = group.first();
            main.read[index] = Slot::source(register);
            main.write[index] = Slot::destination(register);
            let stored = register.file() == RegisterFile::Main && register.is_writable();
            let bit = u16::from(stored) << register.number();
            if form.writes_operand(index) {
                self.writes |= bit;
            }
            if form.reads_operand(index) {
                self.reads |= bit;
            }
        }
        match op {
            // Only the last source of the other arithmetic forms can be a constant.
            MainOp::Sub => main.read.swap(1, 2),
            MainOp::Rpt => {
                main.body = constants(instruction).last().unwrap_or(0) as u8;
                if instruction.register(0).is_some() {
                    main.imm = 0;
                }
            }
            MainOp::Get | MainOp::Put => {
                let modes = [Mode::Worker, Mode::Supervisor];
                self.csr = modes.map(|mode| Csr::from_index(main.imm as u16, mode, target));
            }
            _ => {}
        }
    }

    fn set_aux(&mut self, op: AuxOp, instruction: Instruction, target: Target) {
        let (form, aux) = (instruction.form(), &mut self.aux);
        let result = instruction.written().next();
        if op == AuxOp::Setzi && result.is_some_and(|group| !group.first().is_writable()) {
            return;
        }
        self.traits |= Traits::AUX;
        aux.op = op;
        aux.imm = constants(instruction).next().unwrap_or(0);
        aux.results = result.map_or(0, |group| group.count());
        let written = result.into_iter().flat_map(|group| group.registers());
        for (slot, register) in aux.write.iter_mut().zip(written) {
            *slot = Slot::destination(register);
        }
        let sources = (0..form.operands().len()).filter(|&index| !form.writes_operand(index));
        let sources = sources
            .filter_map(|index| Some((form.operands()[index], instruction.register(index)?)));
        for (place, (kind, group)) in sources.enumerate() {
            let slots = aux.read[2 * place..].iter_mut();
            slots
                .zip(group.registers().map(Slot::source))
                .for_each(|(slot, source)| *slot = source);
            if place == 0 {
                aux.set_first_source(kind, group.first());
            }
        }
        if matches!(op, AuxOp::Uget | AuxOp::Uput) {
            self.upper_csr = Csr::from_index(0x100 + aux.imm as u16, Mode::Worker, target);
            self.traits.set(Traits::BAD_CSR, self.upper_csr.is_none());
        }
    }
}

impl Aux {
    fn set_first_source(&mut self, kind: OperandKind, register: Register) {
        let OperandKind::Register { count, suffix, .. } = kind else {
            return;
        };
        self.words = count;
        self.broadcast = match suffix {
            Suffix::BroadcastLow => Broadcast::Low,
            Suffix::BroadcastHigh => Broadcast::High,
            _ => Broadcast::None,
        };
        if suffix != Suffix::None {
            self.words = self.results;
            self.read[1] = Slot::source(register);
        }
    }
}

/// An issue in a line of the host's cache.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Entry(Decoded);

const _: () = assert!(size_of::<Entry>() == 64);

const ENTRIES: usize = 1 << 13;
/// The supervisor has entries of its own, after those.
const ALONE_BITS: u32 = 12;

/// Decoded issues by address. An entry counts only while memory still holds its words, so tiles can
/// share the cache and code can rewrite itself.
pub(crate) struct Cache {
    target: Target,
    map: Map,
    entries: Box<[Entry; ENTRIES + (1 << ALONE_BITS)]>,
}

thread_local! {
    static CACHE: Cell<Option<Cache>> = const { Cell::new(None) };
}

impl Cache {
    fn new(target: Target) -> Self {
        let entries = vec![Entry(Decoded::new(0, target)); ENTRIES + (1 << ALONE_BITS)]
            .into_boxed_slice()
            .try_into();
        Self {
            target,
            map: Map::new(target),
            entries: entries.ok().expect("the vector has this length"),
        }
    }

    /// Lends this thread's cache. A run nested in an observer gets a new one.
    pub(crate) fn with<T>(target: Target, run: impl FnOnce(&mut Self) -> T) -> T {
        let kept = CACHE.take().filter(|cache| cache.target == target);
        let mut cache = kept.unwrap_or_else(|| Self::new(target));
        let result = run(&mut cache);
        CACHE.set(Some(cache));
        result
    }

    /// The same as [`Self::fetch`], for the supervisor. Each tile of a chip has its own code for that, so
    /// its instructions are found by their words and not by their addresses.
    #[inline(always)]
    pub(crate) fn fetch_alone(&mut self, ram: &Ram, pc: u32) -> Option<&Decoded> {
        if !self.map.is_executable(pc) {
            return None;
        }
        let raw = memory::fetch(ram, pc);
        let [word, _] = split(raw);
        let raw = if word & CO_ISSUE == 0 {
            word.into()
        } else {
            raw
        };
        let hash = word.wrapping_mul(0x9e37_79b1) >> (32 - ALONE_BITS);
        let entry = &mut self.entries[ENTRIES + hash as usize].0;
        if entry.raw != raw {
            *entry = Decoded::new(raw, self.target);
        }
        Some(entry)
    }

    /// The issue at an address, unless that is not executable.
    #[inline(always)]
    pub(crate) fn fetch(&mut self, ram: &Ram, pc: u32) -> Option<&Decoded> {
        if !self.map.is_executable(pc) {
            return None;
        }
        let raw = memory::fetch(ram, pc);
        let entry = &mut self.entries[pc as usize / 4 % ENTRIES].0;
        if entry.raw != raw {
            *entry = Decoded::new(raw, self.target);
        }
        Some(entry)
    }
}
