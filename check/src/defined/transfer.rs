//! Loads and stores: the bits that form their addresses, and the pointers that they move.

use super::Use;
use super::plan::{Fill, Load, Main, Operand};
use super::shadow::{HIGH, LOW, Shadow};
use super::state::Slot;
use super::step::Step;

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
        self.get(main.operands[index].source(0))
    }

    #[inline(always)]
    fn scaled(&mut self, main: &Main, index: usize, shift: u32) -> Shadow {
        self.operand(main, index).moved(|bits| bits << shift)
    }

    #[inline(always)]
    fn pair(&mut self, operand: Operand) -> [Shadow; 2] {
        [self.get(operand.source(0)), self.get(operand.source(1))]
    }

    fn set_pair(&mut self, operand: Operand, [low, high]: [Shadow; 2]) {
        self.set(operand.destination(0), low);
        self.set(operand.destination(1), high);
    }

    /// Sends load `number` to `count` registers of an operand, from its word `first` on.
    fn expect(
        &mut self,
        number: usize,
        operand: Operand,
        (first, count): (usize, usize),
        fill: Fill,
    ) {
        let mut slots = [Slot::SINK; 4];
        for (word, slot) in slots.iter_mut().enumerate().take(count) {
            *slot = operand.destination(first + word);
        }
        self.loads.registers[number] = Load { slots, fill };
    }

    fn expect_whole(&mut self, number: usize, operand: Operand, fill: Fill) {
        self.expect(number, operand, (0, operand.count()), fill);
    }

    fn indexed(&mut self, main: &Main, shift: u32) {
        let address = self.operand(main, 1) | self.operand(main, 2) | self.scaled(main, 3, shift);
        self.require(address, Use::Address);
    }

    fn stepped(&mut self, main: &Main, shift: u32) {
        let (base, delta) = (self.operand(main, 1), self.operand(main, 2));
        self.require(base | delta, Use::Address);
        let moved = sum(delta | self.scaled(main, 3, shift));
        self.set(main.operands[2].destination(0), moved);
    }

    pub(super) fn load(&mut self, main: &Main, shift: u32, fill: Fill) {
        self.indexed(main, shift);
        self.expect_whole(0, main.operands[0], fill);
    }

    pub(super) fn load_step(&mut self, main: &Main, shift: u32, fill: Fill) {
        self.stepped(main, shift);
        self.expect_whole(0, main.operands[0], fill);
    }

    pub(super) fn store(&mut self, main: &Main, shift: u32) {
        *self.stored = self.pair(main.operands[0]);
        self.indexed(main, shift);
    }

    pub(super) fn store_step(&mut self, main: &Main, shift: u32) {
        *self.stored = self.pair(main.operands[0]);
        self.stepped(main, shift);
    }

    pub(super) fn stm32(&mut self, main: &Main) {
        *self.stored = self.pair(main.operands[0]);
        let address = self.operand(main, 1) | self.scaled(main, 2, 2);
        self.require(address, Use::Address);
    }

    pub(super) fn stm32step(&mut self, main: &Main) {
        *self.stored = self.pair(main.operands[0]);
        let address = self.operand(main, 1);
        self.require(address, Use::Address);
        let moved = sum(address | self.scaled(main, 2, 2));
        self.set(main.operands[1].destination(0), moved);
    }

    pub(super) fn tapack(&mut self, main: &Main) {
        let addresses = [1, 2, 3].map(|index| self.operand(main, index));
        self.set_pair(main.operands[0], pack(addresses));
    }

    /// Only the addresses in use must be defined, and only the strides selected move them.
    pub(super) fn paced(&mut self, main: &Main, paced: Paced) {
        let [first, second, ..] = main.operands;
        let (pointers, used): (usize, &[(usize, u32)]) = match paced {
            Paced::TwoLoads(shift) => {
                self.expect_whole(0, first, Fill::Zero);
                self.expect_whole(1, second, Fill::Repeat);
                (2, &[(0, 3), (1, shift)])
            }
            Paced::LoadAndStore => {
                self.expect_whole(0, first, Fill::Zero);
                *self.stored = self.pair(second);
                (2, &[(0, 3), (2, 3)])
            }
            Paced::TwoLoadsAndStore => {
                self.expect(0, first, (0, 2), Fill::Zero);
                self.expect(1, first, (2, 2), Fill::Zero);
                *self.stored = self.pair(second);
                (2, &[(0, 3), (1, 3), (2, 3)])
            }
            Paced::Store => {
                *self.stored = self.pair(first);
                (1, &[(2, 3)])
            }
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
        self.expect_whole(0, main.operands[0], Fill::Repeat);
        self.expect_whole(1, main.operands[3], Fill::Zero);
    }

    pub(super) fn ld64a32(&mut self, main: &Main) {
        let sparse = self.operand(main, 2) | self.operand(main, 3).only(LOW);
        let addresses = self.operand(main, 1) | sparse;
        self.require(addresses, Use::Address);
        self.expect(0, main.operands[0], (1, 1), Fill::Zero);
        self.expect(1, main.operands[0], (2, 2), Fill::Zero);
    }

    pub(super) fn ldb16b16(&mut self, main: &Main) {
        let [base, deltas, minis] = [1, 2, 3].map(|index| self.operand(main, index));
        self.require(base | deltas, Use::Address);
        self.expect(0, main.operands[0], (0, 1), Fill::Repeat);
        self.expect(1, main.operands[0], (1, 1), Fill::Repeat);
        self.set(
            main.operands[3].destination(0),
            minis.moved(|bits| bits >> 4),
        );
        let moved = sum(deltas) | minis.only(15).spread(LOW);
        self.set(main.operands[2].destination(0), moved);
    }
}
