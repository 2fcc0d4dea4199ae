//! The main pipe, written once for one context or for six workers in lock step. An instruction
//! that fails or is handed back has changed nothing.

mod access;
mod integer;
mod transfer;

use crate::decode::{Decoded, Main};
use crate::memory::{self, Ram};
use crate::state::{Core, Slot};
use crate::vector::{Lanes, Vector};
use crate::{Assumptions, Cause, Effects, permute, timing};
pub(crate) use access::{Data, Reach};
use ipu_isa::{Address, CO_ISSUE, MainOp, Slots};
pub(crate) use transfer::stride_field;

/// Where execution goes after an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    /// To the following instruction.
    Next,
    /// To this address.
    Jump(u32),
    /// Into the `rpt` body that follows.
    Repeat,
    /// Nothing was done: this is a system instruction, or the workers cannot take it together.
    HandedBack,
}

/// One issue on its way through the main pipe.
pub(crate) struct MainPipe<'a, L: Lanes> {
    pub(crate) lanes: L,
    pub(crate) core: &'a mut Core,
    pub(crate) ram: &'a mut Ram,
    pub(crate) decoded: &'a Decoded,
    pub(crate) pc: u32,
    pub(crate) reach: Reach<L::V>,
    /// Where to record the accesses, for an observer.
    pub(crate) effects: Option<&'a mut Effects>,
    /// One bit for each operand whose register is known to be zero when this is compiled.
    pub(crate) zeros: u8,
}

/// Whether a branch leads to a bundle that takes two fetches.
#[inline(always)]
pub(crate) fn splits_fetch(ram: &Ram, target: u32) -> bool {
    target & 4 != 0 && memory::fetch(ram, target) as u32 & CO_ISSUE != 0
}

/// The slots of a worker's taken branch.
#[inline(always)]
pub(crate) fn jump_slots(core: &mut Core, ram: &Ram, target: u32) -> Slots {
    if splits_fetch(ram, target) {
        core.assumed |= Assumptions::BRANCH_LATENCY;
        return timing::WORKER_SPLIT_FETCH;
    }
    timing::WORKER_PLAIN
}

impl<'a, L: Lanes> MainPipe<'a, L> {
    /// A pipe that records nothing.
    #[inline(always)]
    pub(crate) fn new(
        lanes: L,
        core: &'a mut Core,
        ram: &'a mut Ram,
        decoded: &'a Decoded,
        pc: u32,
        reach: Reach<L::V>,
    ) -> Self {
        Self {
            lanes,
            core,
            ram,
            decoded,
            pc,
            reach,
            effects: None,
            zeros: 0,
        }
    }

    #[inline(always)]
    fn main(&self) -> &Main {
        &self.decoded.main
    }

    #[inline(always)]
    fn get(&self, slot: Slot) -> L::V {
        self.lanes.get(&self.core.registers[slot])
    }

    #[inline(always)]
    fn set(&mut self, slot: Slot, value: L::V) {
        self.lanes.set(&mut self.core.registers[slot], value);
    }

    #[inline(always)]
    fn register(&self, operand: usize) -> L::V {
        match self.zeros >> operand & 1 {
            0 => self.get(self.main().read[operand]),
            _ => L::V::splat(0),
        }
    }

    /// An operand that is a register in some forms and a constant in others.
    #[inline(always)]
    fn value(&self, operand: usize) -> L::V {
        self.register(operand).or(L::V::splat(self.main().imm))
    }

    #[inline(always)]
    fn write(&mut self, operand: usize, value: L::V) {
        self.set(self.main().write[operand], value);
    }

    #[inline(always)]
    fn result(&mut self, value: L::V) -> Result<Flow, Cause> {
        self.write(0, value);
        Ok(Flow::Next)
    }

    #[inline(always)]
    fn vector(&mut self, operation: impl Fn(L::V, L::V) -> L::V) -> Result<Flow, Cause> {
        self.result(operation(self.register(1), self.value(2)))
    }

    #[inline(always)]
    fn binary(&mut self, lane: impl Fn(u32, u32) -> u32) -> Result<Flow, Cause> {
        self.result(self.register(1).zip(self.value(2), lane))
    }

    #[inline(always)]
    fn unary(&mut self, lane: impl Fn(u32) -> u32) -> Result<Flow, Cause> {
        self.result(self.register(1).map(lane))
    }

    /// Executes the main half of the issue.
    #[inline(always)]
    pub(crate) fn execute(&mut self) -> Result<Flow, Cause> {
        self.execute_as(self.main().op)
    }

    /// The same, for a caller that knows the operation when it is compiled.
    #[inline(always)]
    pub(crate) fn execute_as(&mut self, op: MainOp) -> Result<Flow, Cause> {
        use MainOp::*;
        match op {
            Abs => self.unary(integer::abs),
            Add => self.vector(L::V::plus),
            And => self.vector(L::V::and),
            Andc => self.binary(|x, y| x & !y),
            Atom => self.result(self.register(1)),
            Bitrev8 => self.unary(|x| x.reverse_bits().swap_bytes()),
            Clz => self.unary(u32::leading_zeros),
            Cmpeq => self.binary(|x, y| (x == y).into()),
            Cmpne => self.binary(|x, y| (x != y).into()),
            Cmpslt => self.binary(|x, y| ((x as i32) < y as i32).into()),
            Cmpult => self.binary(|x, y| (x < y).into()),
            Cms => self.unary(integer::cms),
            Max => self.binary(|x, y| (x as i32).max(y as i32) as u32),
            Min => self.binary(|x, y| (x as i32).min(y as i32) as u32),
            Movz => self.result(
                self.register(1)
                    .is_zero()
                    .select(self.register(0), self.register(2)),
            ),
            Mul => self.binary(u32::wrapping_mul),
            Or => self.vector(L::V::or),
            Popc => self.unary(u32::count_ones),
            Setzi => self.result(L::V::splat(self.main().imm)),
            Shl => self.binary(u32::wrapping_shl),
            Shr => self.binary(u32::wrapping_shr),
            Shrs => self.binary(|x, y| (x as i32).wrapping_shr(y) as u32),
            // The decoder has swapped the sources.
            Sub => self.result(self.value(2).minus(self.register(1))),
            Xnor => self.binary(|x, y| !(x ^ y)),
            Xor => self.vector(L::V::xor),
            ipu_isa::permutation_ops!() => self.result(permute::permute(
                ipu_isa::Op::Main(op),
                self.register(1),
                self.value(2),
            )),

            Br => match self.lanes.uniform(self.register(0)) {
                Some(target) => self.checked(target).map(Flow::Jump),
                None => Ok(Flow::HandedBack),
            },
            Bri | Brneg | Brpos | Brz | Brnz | Brnzdec => self.branch(op),
            Call => self.call(),
            Rpt => self.repeat(),
            ipu_isa::system_ops!() => Ok(Flow::HandedBack),

            ipu_isa::transfer_ops!() => self.transfer(op),
        }
    }

    #[inline(always)]
    fn checked(&self, target: u32) -> Result<u32, Cause> {
        if self.core.map.is_executable(target) {
            Ok(target)
        } else {
            Err(Cause::BadPc(Address(target)))
        }
    }

    #[inline(always)]
    fn target(&self) -> Result<u32, Cause> {
        self.checked(self.main().target())
    }

    #[inline(always)]
    fn following(&self) -> u32 {
        self.pc + u32::from(self.decoded.bytes)
    }

    /// The target is checked even if the branch is not taken (manual 3.7.2).
    #[inline(always)]
    fn branch(&mut self, op: MainOp) -> Result<Flow, Cause> {
        let target = self.target()?;
        Ok(match self.decide(op) {
            Some(true) => Flow::Jump(target),
            Some(false) => Flow::Next,
            None => Flow::HandedBack,
        })
    }

    /// Executes a branch to a valid constant target, and says whether it is taken. If the contexts
    /// differ, nothing is done.
    #[inline(always)]
    pub(crate) fn decide(&mut self, op: MainOp) -> Option<bool> {
        use MainOp::*;
        let value = self.register(0);
        let test = match op {
            Brneg | Brpos => value.less(L::V::splat(0)),
            Brz | Brnz | Brnzdec => value.is_zero(),
            _ => return Some(true),
        };
        let taken = self.lanes.agreed(test)? == matches!(op, Brneg | Brz);
        // It decrements even when it falls through (manual 3.7.2.5, formal definition).
        if op == Brnzdec {
            self.write(0, value.offset(u32::MAX));
        }
        Some(taken)
    }

    #[inline(always)]
    fn call(&mut self) -> Result<Flow, Cause> {
        let target = self.target()?;
        self.write(0, L::V::splat(self.following()));
        Ok(Flow::Jump(target))
    }

    #[inline(always)]
    fn repeat(&mut self) -> Result<Flow, Cause> {
        let first = self.following();
        let end = first + 8 * (u32::from(self.main().body) + 1);
        if !first.is_multiple_of(8) || !self.core.map.is_executable(end) {
            return Err(Cause::BadRepeat(Address(first)));
        }
        let count = self.value(0).mask(self.core.target.max_repeat());
        if self.lanes.any(count.is_zero()) {
            return Ok(if self.lanes.any(count) {
                Flow::HandedBack
            } else {
                Flow::Jump(end)
            });
        }
        let repeat = &mut self.core.repeat;
        self.lanes.set(&mut repeat.count, count);
        self.lanes.set(&mut repeat.first, L::V::splat(first));
        self.lanes.set(&mut repeat.end, L::V::splat(end));
        Ok(Flow::Repeat)
    }
}
