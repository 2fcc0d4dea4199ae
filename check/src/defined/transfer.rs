//! Loads and stores: where their data goes, which bits form their addresses, and the pointers
//! that they move.

use super::Use;
use super::propagation::Propagation;
use super::shadow::{HIGH, LOW, Shadow};
use crate::plan::{Fill, Load, Main, Operand, Transfer};
use crate::registers::Slot;
use ipu_isa::{Instruction, MainOp};
use std::array::from_fn;

/// The bits of one of the three addresses that `tapack` packs.
const PACKED: u32 = (1 << 21) - 1;

/// A sum, in which every bit from the lowest undefined one up is taken to be undefined.
fn sum(terms: Shadow) -> Shadow {
    terms | terms.spread(terms.mask.wrapping_neg())
}

fn pack([first, second, third]: [Shadow; 3]) -> [Shadow; 2] {
    let third = third.only(PACKED);
    [
        first.only(PACKED) | third.moved(|bits| bits << 21),
        second.only(PACKED) | third.moved(|bits| bits >> 11 << 21),
    ]
}

fn unpack([low, high]: [Shadow; 2]) -> [Shadow; 3] {
    let third = low.moved(|bits| bits >> 21) | high.moved(|bits| bits >> 21 << 11);
    [low, high, third].map(|address| address.only(PACKED))
}

impl Transfer {
    pub(crate) fn new(instruction: Instruction, main: &Main) -> Self {
        use {Fill::*, MainOp::*};
        let [first, second, _, delta, _] = main.operands;
        let whole = |operand: Operand, fill| Load::part(operand, 0, operand.count(), fill);
        let one = |fill| [whole(first, fill), Load::default()];
        let split = |start, [low, high]: [usize; 2], fill| {
            [(start, low), (start + low, high)]
                .map(|(start, count)| Load::part(first, start, count, fill))
        };
        let mnemonic = instruction.form().mnemonic();
        let (loads, destinations, stored): (_, &[usize], _) = match main.op {
            Lds8 | Lds16 | Lds8Step | Lds16Step => (one(Sign), &[0], None),
            Ldb8 | Ldb16 | Ldb8Step | Ldb16Step => (one(Repeat), &[0], None),
            Ld2x64Pace | Ld64a32Pace | Ld64b16Pace => {
                ([whole(first, Zero), whole(second, Repeat)], &[0, 1], None)
            }
            Ldd16a32 | Ldd16a64 | Ldd16b16 | Ldd16v2a32 => {
                ([whole(first, Repeat), whole(delta, Zero)], &[0], None)
            }
            Ld64a32 => (split(1, [1, 2], Zero), &[0], None),
            Ldb16b16 => (split(0, [1, 1], Repeat), &[0], None),
            Ldst64Pace => (one(Zero), &[0], Some(second)),
            Ld2xst64Pace => (split(0, [2, 2], Zero), &[0], Some(second)),
            _ if mnemonic.starts_with("ld") => (one(Zero), &[0], None),
            _ if mnemonic.starts_with("st") => (Default::default(), &[], Some(first)),
            _ => return Self::default(),
        };
        Self {
            loads,
            weight: matches!(main.op, Ld64Putcs | Ld128Putcs).then_some(first.constant as u8),
            stored: from_fn(|word| stored.map_or(Slot::NONE, |operand| operand.slot(word))),
            destinations: Some(destinations),
        }
    }
}

impl Propagation<'_> {
    #[inline]
    pub(super) fn addresses(&mut self, main: &Main) {
        use MainOp::*;
        match main.op {
            Ldz8 | Lds8 | Ldb8 => self.indexed(main, 0),
            Ldz16 | Lds16 | Ldb16 => self.indexed(main, 1),
            Ld32 | St32 => self.indexed(main, 2),
            Ld64 | St64 => self.indexed(main, 3),
            Ld128 => self.indexed(main, 4),
            Ldz8Step | Lds8Step | Ldb8Step => self.stepped(main, 0),
            Ldz16Step | Lds16Step | Ldb16Step => self.stepped(main, 1),
            Ld32Step | St32Step => self.stepped(main, 2),
            Ld64Step | St64Step => self.stepped(main, 3),
            Ld128Step => self.stepped(main, 4),
            Stm32 => self.stm32(main),
            Stm32Step => self.stm32step(main),

            Tapack => self.tapack(main),
            Ld2x64Pace => self.paced(main, 2, &[(0, 3), (1, 3)]),
            Ld64a32Pace => self.paced(main, 2, &[(0, 3), (1, 2)]),
            Ld64b16Pace => self.paced(main, 2, &[(0, 3), (1, 1)]),
            Ldst64Pace => self.paced(main, 2, &[(0, 3), (2, 3)]),
            Ld2xst64Pace => self.paced(main, 2, &[(0, 3), (1, 3), (2, 3)]),
            St64Pace => self.paced(main, 1, &[(2, 3)]),
            Ldd16a32 | Ldd16a64 | Ldd16b16 => self.load_by_delta(main, false),
            Ldd16v2a32 => self.load_by_delta(main, true),
            Ld64a32 => self.ld64a32(main),
            Ldb16b16 => self.ldb16b16(main),
            _ => unreachable!("no load or store"),
        }
    }

    #[inline(always)]
    fn operand(&mut self, main: &Main, index: usize) -> Shadow {
        self.get(main.operands[index].slot(0))
    }

    #[inline(always)]
    fn scaled(&mut self, main: &Main, index: usize, shift: u32) -> Shadow {
        self.operand(main, index).moved(|bits| bits << shift)
    }

    #[inline(always)]
    fn pair(&mut self, operand: Operand) -> [Shadow; 2] {
        [self.get(operand.slot(0)), self.get(operand.slot(1))]
    }

    fn set_pair(&mut self, operand: Operand, [low, high]: [Shadow; 2]) {
        self.set(operand.slot(0), low);
        self.set(operand.slot(1), high);
    }

    fn indexed(&mut self, main: &Main, shift: u32) {
        let address = self.operand(main, 1) | self.operand(main, 2) | self.scaled(main, 3, shift);
        self.require(address, Use::Address);
    }

    fn stepped(&mut self, main: &Main, shift: u32) {
        let (base, delta) = (self.operand(main, 1), self.operand(main, 2));
        self.require(base | delta, Use::Address);
        let moved = sum(delta | self.scaled(main, 3, shift));
        self.set(main.operands[2].slot(0), moved);
    }

    fn stm32(&mut self, main: &Main) {
        let address = self.operand(main, 1) | self.scaled(main, 2, 2);
        self.require(address, Use::Address);
    }

    fn stm32step(&mut self, main: &Main) {
        let address = self.operand(main, 1);
        self.require(address, Use::Address);
        let moved = sum(address | self.scaled(main, 2, 2));
        self.set(main.operands[1].slot(0), moved);
    }

    fn tapack(&mut self, main: &Main) {
        let addresses = [1, 2, 3].map(|index| self.operand(main, index));
        self.set_pair(main.operands[0], pack(addresses));
    }

    /// Only the addresses in use must be defined, and only the strides selected move them.
    /// `used` gives each access's address, and the base-2 logarithm of its size.
    fn paced(&mut self, main: &Main, pointers: usize, used: &[(usize, u32)]) {
        let mut addresses = unpack(self.pair(main.operands[pointers]));
        for (access, &(index, shift)) in used.iter().enumerate() {
            self.require(addresses[index], Use::Address);
            let stride = match main.operands[pointers + 2].constant >> (2 * access) & 3 {
                0 => Shadow::DEFINED,
                field => self
                    .operand(main, pointers + 1)
                    .moved(|bits| (bits >> (10 * field - 10) & 0x3ff) << shift),
            };
            addresses[index] = sum(addresses[index] | stride);
        }
        self.set_pair(main.operands[pointers], pack(addresses));
    }

    /// The `ldd16` forms, of which one takes its delta from the upper half.
    fn load_by_delta(&mut self, main: &Main, upper: bool) {
        let delta = self.operand(main, 3).only(if upper { HIGH } else { LOW });
        let addresses = self.operand(main, 1) | self.operand(main, 2) | delta;
        self.require(addresses, Use::Address);
    }

    fn ld64a32(&mut self, main: &Main) {
        let sparse = self.operand(main, 2) | self.operand(main, 3).only(LOW);
        let addresses = self.operand(main, 1) | sparse;
        self.require(addresses, Use::Address);
    }

    fn ldb16b16(&mut self, main: &Main) {
        let [base, deltas, minis] = [1, 2, 3].map(|index| self.operand(main, index));
        self.require(base | deltas, Use::Address);
        self.set(main.operands[3].slot(0), minis.moved(|bits| bits >> 4));
        let moved = sum(deltas) | minis.only(15).spread(LOW);
        self.set(main.operands[2].slot(0), moved);
    }
}
