//! The frame in which the names of an expression are looked up.

use ipu_check::OpenCall;
use ipu_emulator::Context;
use ipu_isa::{Address, Register};

use crate::debug::shape::register_bit;

/// One frame of a context's call stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameScope {
    /// Whose stack it is.
    pub context: Context,
    /// The next instruction or, in a caller, the call that is under way.
    pub pc: Address,
    /// Which of the functions at `pc` is meant. The innermost inlined one is 0.
    pub inline_depth: usize,
    /// What is known of a caller's registers. The running function has `None`, and uses the tile's.
    pub registers: Option<FrameRegisters>,
}

/// The values that some registers had in a caller. It collects from pairs of a register and its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FrameRegisters {
    known: u32,
    values: [u32; 32],
}

impl FrameRegisters {
    /// The registers of a caller that outlast its call.
    pub(in crate::debug) fn at_call(call: &OpenCall) -> Self {
        let all = (0..16).flat_map(|number| [Register::m(number), Register::a(number)]);
        (all.filter_map(|register| Some((register, call.register(register)?)))).collect()
    }

    /// A register's value, if it is known.
    pub fn get(&self, register: Register) -> Option<u32> {
        let bit = register_bit(register);
        (self.known & bit != 0).then(|| self.values[bit.trailing_zeros() as usize])
    }
}

impl FromIterator<(Register, u32)> for FrameRegisters {
    fn from_iter<I: IntoIterator<Item = (Register, u32)>>(pairs: I) -> Self {
        let mut registers = Self::default();
        for (register, value) in pairs {
            let bit = register_bit(register);
            registers.known |= bit;
            registers.values[bit.trailing_zeros() as usize] = value;
        }
        registers
    }
}
