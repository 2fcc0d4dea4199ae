//! The few supervisor instructions that a tile's own program is made of.

use ipu_isa::exchange::zone;
use ipu_isa::{Address, Form, Instruction, MainOp, Op, OperandKind, Register, RegisterFile, forms};
use std::sync::LazyLock;

/// The forms on `$m` registers whose last operand is of this kind.
fn form(op: MainOp, is_last: impl Fn(&OperandKind) -> bool) -> &'static Form {
    let is_aux = |kind: &OperandKind| {
        matches!(
            kind,
            OperandKind::Register {
                file: RegisterFile::Aux,
                ..
            }
        )
    };
    let suits = |form: &&Form| {
        form.op() == Op::Main(op)
            && form.operands().last().is_some_and(&is_last)
            && !form.operands().iter().any(is_aux)
    };
    forms().find(suits).expect("the table has this form")
}

struct Forms {
    setzi: &'static Form,
    or_upper: &'static Form,
    /// With a constant, and with a register.
    equal: [&'static Form; 2],
    below: [&'static Form; 2],
    load_byte: &'static Form,
    load: &'static Form,
    store: &'static Form,
    branches: [&'static Form; 4],
    br: &'static Form,
    call: &'static Form,
    sync: &'static Form,
    sans: &'static Form,
}

static FORMS: LazyLock<Forms> = LazyLock::new(|| {
    use MainOp::*;
    let any = |op| form(op, |_| true);
    let constant = |op| {
        form(op, |kind| {
            matches!(kind, OperandKind::Unsigned(_) | OperandKind::Absolute(_))
        })
    };
    let both = |op| {
        [
            constant(op),
            form(op, |kind| matches!(kind, OperandKind::Register { .. })),
        ]
    };
    Forms {
        setzi: any(Setzi),
        or_upper: form(Or, |kind| *kind == OperandKind::Upper12),
        equal: both(Cmpeq),
        below: both(Cmpult),
        load_byte: constant(Ldz8),
        load: constant(Ld32),
        store: constant(St32),
        branches: [Bri, Brz, Brnz, Brnzdec].map(any),
        br: any(Br),
        call: any(Call),
        sync: any(Sync),
        sans: any(Sans),
    }
});

/// When a branch is taken.
#[derive(Clone, Copy)]
pub(super) enum When {
    Always,
    Zero(Register),
    NotZero(Register),
    /// If it is not zero. It is then one less.
    CountDown(Register),
}

/// A branch whose target is yet to come.
#[must_use]
pub(super) struct Forward(usize, When);

fn number(register: Register) -> u32 {
    register.number().into()
}

/// An address beyond executable memory is cut, since such code is refused for its size.
fn target(address: Address) -> u32 {
    address.0 / 4 % (1 << 19)
}

fn encode<const N: usize>(form: &'static Form, operands: [u32; N]) -> u32 {
    let instruction = Instruction::new(form, &operands.map(i64::from));
    instruction.expect("the operands fit their fields").encode()
}

fn branch(when: When, to: Address) -> u32 {
    let [always, zero, not_zero, count_down] = FORMS.branches;
    match when {
        When::Always => encode(always, [target(to)]),
        When::Zero(register) => encode(zero, [number(register), target(to)]),
        When::NotZero(register) => encode(not_zero, [number(register), target(to)]),
        When::CountDown(register) => encode(count_down, [number(register), target(to)]),
    }
}

/// Code that starts at an address.
#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(crate) start: Address,
    pub(crate) words: Vec<u32>,
}

impl Code {
    pub(super) fn here(&self) -> Address {
        self.start + 4 * self.words.len() as u32
    }

    pub(super) fn set(&mut self, register: Register, value: u32) {
        let (register, low) = (number(register), value % (1 << 20));
        self.words.push(encode(FORMS.setzi, [register, low]));
        if low != value {
            self.words
                .push(encode(FORMS.or_upper, [register, register, value - low]));
        }
    }

    fn compare(
        &mut self,
        forms: [&'static Form; 2],
        result: Register,
        value: Register,
        constant: u32,
    ) {
        let (form, last) = if constant < 1 << 16 {
            (forms[0], constant)
        } else {
            self.set(result, constant);
            (forms[1], number(result))
        };
        self.words
            .push(encode(form, [number(result), number(value), last]));
    }

    pub(super) fn is_equal(&mut self, result: Register, value: Register, constant: u32) {
        self.compare(FORMS.equal, result, value, constant);
    }

    pub(super) fn is_below(&mut self, result: Register, value: Register, constant: u32) {
        self.compare(FORMS.below, result, value, constant);
    }

    /// Loads a byte or a word, at an index in those units.
    pub(super) fn load(&mut self, register: Register, base: Register, index: u32, size: u32) {
        let form = if size == 1 {
            FORMS.load_byte
        } else {
            FORMS.load
        };
        self.words.push(encode(
            form,
            [
                number(register),
                number(base),
                number(Register::m(15)),
                index,
            ],
        ));
    }

    pub(super) fn store(&mut self, register: Register, base: Register, index: u32) {
        self.words.push(encode(
            FORMS.store,
            [
                number(register),
                number(base),
                number(Register::m(15)),
                index,
            ],
        ));
    }

    pub(super) fn branch(&mut self, when: When, to: Address) {
        self.words.push(branch(when, to));
    }

    pub(super) fn branch_forward(&mut self, when: When) -> Forward {
        self.words.push(0);
        Forward(self.words.len() - 1, when)
    }

    /// Makes this the target of a branch.
    pub(super) fn land(&mut self, Forward(index, when): Forward) {
        self.words[index] = branch(when, self.here());
    }

    pub(super) fn call(&mut self, to: Address) {
        self.words
            .push(encode(FORMS.call, [number(Register::LR), target(to)]));
    }

    pub(super) fn ret(&mut self) {
        self.words.push(encode(FORMS.br, [number(Register::LR)]));
    }

    /// Signs barriers in which the tile has no part.
    pub(super) fn sign(&mut self, barriers: u32) {
        self.words.push(encode(FORMS.sans, [barriers - 1]));
    }

    /// Waits for the release of those.
    pub(super) fn wait(&mut self) {
        self.words.push(encode(FORMS.sync, [zone::SIGNED]));
    }

    /// A barrier, and the instructions that count from its release.
    pub(super) fn row(&mut self, row: &crate::exchange::Row) {
        if row.is_aligned && self.here().0.is_multiple_of(8) {
            self.set(Register::m(0), 0);
        }
        self.words.push(encode(FORMS.sync, [zone::INTERNAL]));
        self.words.extend(&row.words);
    }
}
