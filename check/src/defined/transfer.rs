//! Loads and stores: the bits that form their addresses, and the pointers that they move.

use super::Use;
use super::shadow::{HIGH, LOW, Shadow};
use super::step::Step;
use crate::plan::{Main, Operand};

/// The bits of one of the three addresses that `tapack` packs.
const PACKED: u32 = (1 << 21) - 1;

/// The accesses of a `pace` instruction.
#[derive(Clone, Copy)]
pub(super) enum Paced {
    /// With the base-2 logarithm of the second one's size.
    TwoLoads(u32),
    LoadAndStore,
    TwoLoadsAndStore,
    Store,
}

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

impl Step<'_> {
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

    pub(super) fn indexed(&mut self, main: &Main, shift: u32) {
        let address = self.operand(main, 1) | self.operand(main, 2) | self.scaled(main, 3, shift);
        self.require(address, Use::Address);
    }

    pub(super) fn stepped(&mut self, main: &Main, shift: u32) {
        let (base, delta) = (self.operand(main, 1), self.operand(main, 2));
        self.require(base | delta, Use::Address);
        let moved = sum(delta | self.scaled(main, 3, shift));
        self.set(main.operands[2].slot(0), moved);
    }

    pub(super) fn stm32(&mut self, main: &Main) {
        let address = self.operand(main, 1) | self.scaled(main, 2, 2);
        self.require(address, Use::Address);
    }

    pub(super) fn stm32step(&mut self, main: &Main) {
        let address = self.operand(main, 1);
        self.require(address, Use::Address);
        let moved = sum(address | self.scaled(main, 2, 2));
        self.set(main.operands[1].slot(0), moved);
    }

    pub(super) fn tapack(&mut self, main: &Main) {
        let addresses = [1, 2, 3].map(|index| self.operand(main, index));
        self.set_pair(main.operands[0], pack(addresses));
    }

    /// Only the addresses in use must be defined, and only the strides selected move them.
    pub(super) fn paced(&mut self, main: &Main, paced: Paced) {
        let (pointers, used): (usize, &[(usize, u32)]) = match paced {
            Paced::TwoLoads(shift) => (2, &[(0, 3), (1, shift)]),
            Paced::LoadAndStore => (2, &[(0, 3), (2, 3)]),
            Paced::TwoLoadsAndStore => (2, &[(0, 3), (1, 3), (2, 3)]),
            Paced::Store => (1, &[(2, 3)]),
        };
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
    pub(super) fn load_by_delta(&mut self, main: &Main, upper: bool) {
        let delta = self.operand(main, 3).only(if upper { HIGH } else { LOW });
        let addresses = self.operand(main, 1) | self.operand(main, 2) | delta;
        self.require(addresses, Use::Address);
    }

    pub(super) fn ld64a32(&mut self, main: &Main) {
        let sparse = self.operand(main, 2) | self.operand(main, 3).only(LOW);
        let addresses = self.operand(main, 1) | sparse;
        self.require(addresses, Use::Address);
    }

    pub(super) fn ldb16b16(&mut self, main: &Main) {
        let [base, deltas, minis] = [1, 2, 3].map(|index| self.operand(main, index));
        self.require(base | deltas, Use::Address);
        self.set(main.operands[3].slot(0), minis.moved(|bits| bits >> 4));
        let moved = sum(deltas) | minis.only(15).spread(LOW);
        self.set(main.operands[2].slot(0), moved);
    }
}
