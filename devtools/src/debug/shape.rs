//! What the debugger needs to know of an instruction: its registers, and where it can go.

use std::ops::Range;

use ipu_emulator::{AccessKind, Issue, Tile};
use ipu_isa::{
    Address, CO_ISSUE, Instruction, Lane, MainOp, Op, OperandKind, Register, RegisterFile, Suffix,
};

const CACHE_ENTRIES: usize = 1024;

/// A register's place in a set of them.
pub(super) const fn register_bit(register: Register) -> u32 {
    match register.file() {
        RegisterFile::Main => 1 << register.number(),
        RegisterFile::Aux => 1 << (16 + register.number()),
    }
}

pub(super) fn word_at(tile: &Tile, address: Address) -> Option<u32> {
    let bytes = tile.read(address, 4).ok()?.first_chunk()?;
    Some(u32::from_le_bytes(*bytes))
}

/// The address of the instruction or bundle that holds a word.
pub(super) fn issue_start(tile: &Tile, address: Address) -> Address {
    let is_aux_half = word_at(tile, address)
        .filter(|word| word & CO_ISSUE != 0)
        .and_then(Instruction::decode_as_hardware)
        .is_some_and(|instruction| instruction.form().lane() == Lane::Aux);
    Address(address.0 - 4 * u32::from(is_aux_half))
}

/// The address of the instruction or bundle that ends at `address`.
pub(super) fn issue_before(tile: &Tile, address: Address) -> Address {
    issue_start(tile, Address(address.0.saturating_sub(4)))
}

/// The body of the `rpt` at an address, if there is one.
pub(super) fn repeated_body(tile: &Tile, address: Address) -> Option<Range<Address>> {
    let word = word_at(tile, address)?;
    let rpt = Instruction::decode_as_hardware(word)?;
    let start = address + if word & CO_ISSUE == 0 { 4 } else { 8 };
    let end = || Some(start + 8 * (rpt.values().last()? as u32 + 1));
    Some(start..(rpt.form().op() == Op::Main(MainOp::Rpt)).then(end)??)
}

/// How an issue can branch, without a call or a return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Jump {
    None,
    /// `bri`.
    Always(Address),
    /// A conditional branch.
    Sometimes(Address),
}

impl Jump {
    pub(super) fn at(tile: &Tile, address: Address) -> Self {
        let instruction = word_at(tile, address).and_then(Instruction::decode_as_hardware);
        instruction.map_or(Self::None, Self::of)
    }

    fn of(instruction: Instruction) -> Self {
        use MainOp::*;
        let target = || Address(4 * instruction.values().last().unwrap_or(0) as u32);
        let register = instruction.register(0).map(|group| group.first());
        match (instruction.form().op(), register) {
            (Op::Main(Call), Some(link)) if link.is_writable() => Self::None,
            (Op::Main(Call | Bri), _) => Self::Always(target()),
            (Op::Main(Brneg | Brnz | Brnzdec | Brpos | Brz), _) => Self::Sometimes(target()),
            _ => Self::None,
        }
    }
}

/// The facts of one instruction or bundle.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    /// The second is 0 outside a bundle.
    words: [u32; 2],
    read: u32,
    written: u32,
}

impl Shape {
    #[cold]
    fn new(words: [u32; 2]) -> Self {
        let mut shape = Self {
            words,
            ..Self::default()
        };
        let present = words[..1 + usize::from(words[1] != 0)].iter();
        for instruction in present.filter_map(|&word| Instruction::decode_as_hardware(word)) {
            let form = instruction.form();
            for (operand, kind) in form.operands().iter().enumerate() {
                let (Some(group), OperandKind::Register { suffix, .. }) =
                    (instruction.register(operand), kind)
                else {
                    continue;
                };
                let bits: u32 = group.registers().map(register_bit).sum();
                let is_updated = matches!(
                    suffix,
                    Suffix::Step | Suffix::Increment | Suffix::Shift | Suffix::At
                ) || matches!(form.op(), Op::Main(MainOp::Brnzdec));
                if form.writes_operand(operand) {
                    let stored = group.registers().filter(|it| it.is_writable());
                    shape.written |= stored.map(register_bit).sum::<u32>();
                }
                if is_updated || !form.writes_operand(operand) {
                    shape.read |= bits;
                }
            }
        }
        shape
    }

    /// The set of those that it reads, or writes.
    #[inline]
    pub(super) const fn registers(&self, kind: AccessKind) -> u32 {
        match kind {
            AccessKind::Load => self.read,
            AccessKind::Store => self.written,
        }
    }
}

/// Spares an observer from decoding each issue.
pub(super) struct Shapes(Vec<Shape>);

impl Default for Shapes {
    fn default() -> Self {
        Self(vec![Shape::new([0; 2]); CACHE_ENTRIES])
    }
}

impl Shapes {
    #[inline]
    pub(super) fn of(&mut self, issue: &Issue) -> Shape {
        let words = issue.words();
        let words = [words[0], words.get(1).copied().unwrap_or(0)];
        let shape = &mut self.0[issue.pc.0 as usize / 4 % CACHE_ENTRIES];
        if shape.words != words {
            *shape = Shape::new(words);
        }
        *shape
    }
}
