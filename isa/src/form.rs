//! One row of the instruction table, and how its bit pattern is read.

use crate::{AuxOp, MainOp, Op, OperandKind, Suffix, Target};
use std::fmt;

/// Bit 31, which both words of a bundle have set.
pub const CO_ISSUE: u32 = 1 << 31;

/// The most operands that a form has.
pub const MAX_OPERANDS: usize = 5;

/// One of the two pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    /// Integers, control and memory: the first half of a bundle.
    Main,
    /// Floating point: the second half.
    Aux,
}

/// The kind of context that code runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mode {
    /// One of the six workers.
    Worker,
    /// The supervisor.
    Supervisor,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Worker => "worker",
            Self::Supervisor => "supervisor",
        })
    }
}

/// What sort of instruction a form is. Only plain ones may stand in an `rpt` body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Arithmetic, loads and stores.
    Plain,
    /// Branches, `rpt` and exits.
    Control,
    /// CSR access, launches, traps and exchange.
    System,
}

/// A run of bits in the word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Piece {
    low: u8,
    width: u8,
}

/// Where one operand lies in the word: most significant piece first, padded with empty ones.
type Field = [Piece; 3];

const NO_FIELD: Field = [Piece { low: 0, width: 0 }; 3];

/// One encoding of one mnemonic.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    mnemonic: &'static str,
    operands: &'static [OperandKind],
    op: Op,
    mask: u32,
    bits: u32,
    fields: [Field; MAX_OPERANDS],
    written: u8,
    mode: Option<Mode>,
    class: Class,
    first_target: Target,
}

/// No two forms overlap, so the fixed bits identify one.
impl PartialEq for Form {
    fn eq(&self, other: &Self) -> bool {
        self.bits == other.bits
    }
}

impl Eq for Form {}

impl Form {
    /// Its name in assembly.
    pub const fn mnemonic(&self) -> &'static str {
        self.mnemonic
    }

    /// Its operands in assembly order.
    pub const fn operands(&self) -> &'static [OperandKind] {
        self.operands
    }

    /// What it does.
    pub const fn op(&self) -> Op {
        self.op
    }

    /// The pipeline that runs it.
    pub const fn lane(&self) -> Lane {
        match self.op {
            Op::Main(_) => Lane::Main,
            Op::Aux(_) => Lane::Aux,
        }
    }

    /// Whether a context of this kind may run it.
    pub fn runs_in(&self, mode: Mode) -> bool {
        self.mode.is_none_or(|only| only == mode)
    }

    /// Whether it may be half of a bundle.
    pub const fn can_co_issue(&self) -> bool {
        self.mask & CO_ISSUE == 0
    }

    /// What sort of instruction it is.
    pub const fn class(&self) -> Class {
        self.class
    }

    /// The oldest target that has it.
    pub const fn first_target(&self) -> Target {
        self.first_target
    }

    /// Whether it writes the registers of this operand. A pointer that is advanced counts.
    pub const fn writes_operand(&self, operand: usize) -> bool {
        operand < MAX_OPERANDS && self.written >> operand & 1 != 0
    }

    /// Whether it reads the registers of this operand. `movz` does not read a destination that it keeps.
    pub fn reads_operand(&self, operand: usize) -> bool {
        let moves_on = !matches!(
            self.operands.get(operand),
            Some(OperandKind::Register {
                suffix: Suffix::None,
                ..
            })
        );
        !self.writes_operand(operand) || moves_on || self.op == Op::Main(MainOp::Brnzdec)
    }

    /// Which bits of the word are fixed.
    pub const fn fixed_mask(&self) -> u32 {
        self.mask
    }

    /// The values of the fixed bits.
    pub const fn fixed_bits(&self) -> u32 {
        self.bits
    }

    /// The bits of the word that hold this operand, from its most significant to its least.
    pub fn operand_bits(&self, operand: usize) -> impl Iterator<Item = u8> {
        let pieces = self.fields.get(operand).into_iter().flatten();
        pieces.flat_map(|piece| (piece.low..piece.low + piece.width).rev())
    }

    /// The number of bits that hold this operand.
    pub(crate) const fn width(&self, operand: usize) -> u32 {
        let [a, b, c] = self.fields[operand];
        (a.width + b.width + c.width) as u32
    }

    #[inline(always)]
    pub(crate) fn extract(&self, operand: usize, word: u32) -> u32 {
        let append = |field, piece: &Piece| {
            field << piece.width | word >> piece.low & ((1 << piece.width) - 1)
        };
        self.fields[operand].iter().fold(0, append)
    }

    #[inline(always)]
    pub(crate) fn deposit(&self, operand: usize, mut field: u32) -> u32 {
        let mut word = 0;
        for piece in self.fields[operand].iter().rev() {
            word |= (field & ((1 << piece.width) - 1)) << piece.low;
            field >>= piece.width;
        }
        word
    }
}

pub(crate) const fn main(
    mnemonic: &'static str,
    operands: &'static [OperandKind],
    pattern: &str,
    op: MainOp,
) -> Form {
    Form::new(mnemonic, operands, pattern, Op::Main(op))
}

pub(crate) const fn aux(
    mnemonic: &'static str,
    operands: &'static [OperandKind],
    pattern: &str,
    op: AuxOp,
) -> Form {
    Form::new(mnemonic, operands, pattern, Op::Aux(op)).worker()
}

/// The vocabulary of the table. It is evaluated at compile time, so a bad row fails the build.
impl Form {
    const fn new(
        mnemonic: &'static str,
        operands: &'static [OperandKind],
        pattern: &str,
        op: Op,
    ) -> Self {
        let pattern = pattern.as_bytes();
        assert!(pattern.len() == 32);
        let (mut mask, mut bits, mut fields) = (0, 0, [NO_FIELD; MAX_OPERANDS]);
        let mut pieces = [0; MAX_OPERANDS];
        let mut index = 0;
        while index < 32 {
            let (letter, bit) = (pattern[index], 31 - index as u8);
            if letter == b'0' || letter == b'1' {
                mask |= 1 << bit;
                bits |= ((letter - b'0') as u32) << bit;
            } else if letter != b'c' {
                let operand = (letter - b'p') as usize;
                if pattern[index - 1] != letter {
                    pieces[operand] += 1;
                }
                let piece = &mut fields[operand][pieces[operand] - 1];
                *piece = Piece {
                    low: bit,
                    width: piece.width + 1,
                };
            }
            index += 1;
        }
        Self {
            mnemonic,
            operands,
            op,
            mask,
            bits,
            fields,
            written: 1,
            mode: None,
            class: Class::Plain,
            first_target: Target::Ipu1,
        }
    }

    /// Names the operands that are written, by their pattern letters.
    pub(crate) const fn writes(mut self, letters: &str) -> Self {
        self.written = 0;
        let mut index = 0;
        while index < letters.len() {
            self.written |= 1 << (letters.as_bytes()[index] - b'p');
            index += 1;
        }
        self
    }

    /// Orders the pieces of a field that does not read left to right: (high bit, low bit) of each.
    pub(crate) const fn split(mut self, letter: char, pieces: &[(u8, u8)]) -> Self {
        let mut index = 0;
        while index < pieces.len() {
            let (high, low) = pieces[index];
            self.fields[letter as usize - 'p' as usize][index] = Piece {
                low,
                width: high - low + 1,
            };
            index += 1;
        }
        self
    }

    pub(crate) const fn worker(self) -> Self {
        Self {
            mode: Some(Mode::Worker),
            ..self
        }
    }

    pub(crate) const fn supervisor(self) -> Self {
        Self {
            mode: Some(Mode::Supervisor),
            ..self
        }
    }

    pub(crate) const fn control(self) -> Self {
        Self {
            class: Class::Control,
            ..self
        }
    }

    pub(crate) const fn system(self) -> Self {
        Self {
            class: Class::System,
            ..self
        }
    }

    pub(crate) const fn since(self, first_target: Target) -> Self {
        Self {
            first_target,
            ..self
        }
    }
}
