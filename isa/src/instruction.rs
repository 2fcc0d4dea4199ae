//! An instruction as a form with operand values: to and from its word.

use crate::{CO_ISSUE, Form, OperandKind, Register, RegisterFile, RegisterGroup, forms};
use std::sync::LazyLock;

/// Why operand values do not suit a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OperandError {
    /// Too many or too few.
    #[error("expected {expected} operands, found {found}")]
    Count {
        /// How many the form takes.
        expected: usize,
        /// How many were given.
        found: usize,
    },
    /// A value that its kind does not take.
    #[error("operand {} is {value}, which does not fit {kind}", .index + 1)]
    Range {
        /// Which operand, from 0.
        index: usize,
        /// What was given.
        value: i64,
        /// What the form takes.
        kind: OperandKind,
    },
}

pub(crate) fn check(kinds: &[OperandKind], values: &[i64]) -> Result<(), OperandError> {
    if kinds.len() != values.len() {
        return Err(OperandError::Count {
            expected: kinds.len(),
            found: values.len(),
        });
    }
    match kinds
        .iter()
        .zip(values)
        .position(|(kind, &value)| !kind.fits(value))
    {
        Some(index) => Err(OperandError::Range {
            index,
            value: values[index],
            kind: kinds[index],
        }),
        None => Ok(()),
    }
}

/// One instruction, without the co-issue bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    form: &'static Form,
    word: u32,
}

/// The forms that a word can have, by its bits 30:24.
static BY_OPCODE: LazyLock<[Vec<&Form>; 128]> = LazyLock::new(|| {
    std::array::from_fn(|opcode| {
        let word = (opcode as u32) << 24;
        forms()
            .filter(|form| (word ^ form.fixed_bits()) & form.fixed_mask() & 0x7f00_0000 == 0)
            .collect()
    })
});

impl Instruction {
    /// A form with its operands in assembly order: register numbers, and constants as written.
    pub fn new(form: &'static Form, values: &[i64]) -> Result<Self, OperandError> {
        check(form.operands(), values)?;
        let fields = form.operands().iter().zip(values).enumerate();
        let bits = fields.map(|(index, (kind, &value))| form.deposit(index, kind.field(value)));
        Ok(Self {
            form,
            word: bits.fold(form.fixed_bits(), |word, bits| word | bits),
        })
    }

    /// Decodes a word as a disassembler should: a misaligned register group is refused, and so is
    /// a pair of `$m` registers that has no storage. The co-issue bit may be set if the form has one.
    pub fn decode(word: u32) -> Option<Self> {
        let decoded = Self::decode_as_hardware(word)?;
        let unstored_pair = |group: RegisterGroup| {
            group.count() == 2
                && group.first().file() == RegisterFile::Main
                && !group.first().is_writable()
        };
        let mut groups =
            (0..decoded.form.operands().len()).filter_map(|index| decoded.register(index));
        ((decoded.word ^ word) & !CO_ISSUE == 0 && !groups.any(unstored_pair)).then_some(decoded)
    }

    /// Decodes a word as a tile does, ignoring the low bits of a misaligned register group.
    pub fn decode_as_hardware(word: u32) -> Option<Self> {
        let candidates = &BY_OPCODE[(word >> 24 & 0x7f) as usize];
        let &form = candidates
            .iter()
            .find(|form| word & form.fixed_mask() == form.fixed_bits())?;
        let mut ignored = CO_ISSUE & !form.fixed_mask();
        for (index, kind) in form.operands().iter().enumerate() {
            if let OperandKind::Register { count, .. } = kind {
                ignored |= form.deposit(index, u32::from(count - 1));
            }
        }
        Some(Self {
            form,
            word: word & !ignored,
        })
    }

    /// Its word when it stands alone. In a bundle, add [`CO_ISSUE`].
    pub const fn encode(self) -> u32 {
        self.word
    }

    /// Its form.
    pub const fn form(self) -> &'static Form {
        self.form
    }

    /// The operands, as [`Instruction::new`] takes them.
    pub fn values(self) -> impl ExactSizeIterator<Item = i64> {
        let kinds = self.form.operands().iter().enumerate();
        kinds.map(move |(index, kind)| kind.value(self.form.extract(index, self.word)))
    }

    /// The registers of one operand, if it is a register operand.
    pub fn register(self, operand: usize) -> Option<RegisterGroup> {
        let &OperandKind::Register { file, count, .. } = self.form.operands().get(operand)? else {
            return None;
        };
        RegisterGroup::new(
            Register::new(file, self.form.extract(operand, self.word) as u8),
            count,
        )
    }

    /// The registers that it names as destinations, advanced pointers included.
    pub fn written(self) -> impl Iterator<Item = RegisterGroup> {
        let operands = 0..self.form.operands().len();
        operands
            .filter(move |&index| self.form.writes_operand(index))
            .filter_map(move |index| self.register(index))
    }

    /// The registers that it names as sources, advanced pointers included.
    pub fn read(self) -> impl Iterator<Item = RegisterGroup> {
        let operands = 0..self.form.operands().len();
        operands
            .filter(move |&index| self.form.reads_operand(index))
            .filter_map(move |index| self.register(index))
    }

    /// A destination that it shares with `other`, which bars the two from one bundle.
    pub fn clash(self, other: Self) -> Option<RegisterGroup> {
        self.written()
            .find(|&ours| other.written().any(|theirs| ours.overlaps(theirs)))
    }
}
