//! How undefined bits pass through the integer and control instructions.

use super::Use;
use super::bits::{self, Word};
use super::propagation::Propagation;
use super::shadow::{Shadow, any};
use crate::plan::Main;
use crate::registers::Slot;
use ipu_isa::{MainOp, Op};

impl Propagation<'_> {
    fn unary(&mut self, main: &Main, result: impl Fn(Shadow) -> Shadow) {
        let x = self.get(main.operands[1].slot(0));
        self.set(main.operands[0].slot(0), result(x));
    }

    fn binary(&mut self, main: &Main, result: impl Fn(Word, Word) -> Shadow) {
        let [to, x, y, ..] = main.operands;
        let (x, y) = (self.word(x, 0), self.word(y, 0));
        self.set(to.slot(0), result(x, y));
    }

    /// An operation whose result is a constant if both its sources are one register.
    fn cancelling(&mut self, main: &Main, result: impl Fn(Word, Word) -> Shadow) {
        if main.operands[1].is(main.operands[2]) {
            self.set(main.operands[0].slot(0), Shadow::DEFINED);
        } else {
            self.binary(main, result);
        }
    }

    /// Requires the bits of the first operand on which an instruction decides.
    fn decide(&mut self, main: &Main, used: Use, deciding: impl Fn(Word) -> Shadow) {
        let word = self.word(main.operands[0], 0);
        self.require(deciding(word), used);
    }

    fn count_down(&mut self, main: &Main) {
        let count = self.word(main.operands[0], 0);
        self.require(count.zeroness(), Use::Count);
        let one = Word {
            value: 1,
            shadow: Shadow::DEFINED,
        };
        self.set(main.operands[0].slot(0), bits::sub(count, one));
    }

    fn move_if(&mut self, main: &Main) {
        let [old, test, new] = [0, 1, 2].map(|index| self.word(main.operands[index], 0));
        let result = bits::select(test.zeroness(), test.value == 0, old, new);
        self.set(main.operands[0].slot(0), result);
    }

    /// Follows the main half of an issue, but for the data of its loads and stores.
    pub(super) fn main(&mut self, main: &Main) {
        use MainOp::*;
        match main.op {
            Abs => self.unary(main, |x| any([x])),
            Add => self.binary(main, bits::add),
            And => self.binary(main, bits::and),
            Andc => self.cancelling(main, |x, y| bits::and(x, y.inverted())),
            Atom => self.unary(main, |x| x),
            Bitrev8 => self.unary(main, |x| x.moved(|x| x.reverse_bits().swap_bytes())),
            Clz | Cms | Popc => self.unary(main, |x| x.spread(63)),
            Cmpeq | Cmpne => self.cancelling(main, bits::equal),
            Cmpslt => self.cancelling(main, |x, y| bits::less(x.biased(), y.biased())),
            Cmpult => self.cancelling(main, bits::less),
            Max => self.binary(main, |x, y| bits::extreme(x, y, true)),
            Min => self.binary(main, |x, y| bits::extreme(x, y, false)),
            Movz => self.move_if(main),
            Mul => self.binary(main, bits::mul),
            Or => self.binary(main, bits::or),
            Setzi | Call => self.set(main.operands[0].slot(0), Shadow::DEFINED),
            Shl => self.binary(main, |x, y| bits::shift(x, y, u32::wrapping_shl)),
            Shr => self.binary(main, |x, y| bits::shift(x, y, u32::wrapping_shr)),
            Shrs => self.binary(main, |x, y| {
                bits::shift(x, y, |x, y| (x as i32).wrapping_shr(y) as u32)
            }),
            Sub => self.cancelling(main, bits::sub),
            Xnor | Xor => self.cancelling(main, |x, y| x.shadow | y.shadow),
            ipu_isa::permutation_ops!() => self.binary(main, |x, y| {
                bits::permute(Op::Main(main.op), x.shadow, y.shadow)
            }),

            Br => self.decide(main, Use::Branch, |target| target.shadow),
            Brneg | Brpos | Exitneg | Exitpos => self.decide(main, Use::Branch, Word::sign),
            Brz | Brnz | Exitz | Exitnz => self.decide(main, Use::Branch, Word::zeroness),
            Brnzdec => self.count_down(main),
            Rpt => {
                let counted = self.tile.target().max_repeat();
                self.decide(main, Use::Count, |count| count.shadow.only(counted));
            }
            Get => {
                let shadow = self.read_csr(main.csr);
                self.set(main.operands[0].slot(0), shadow);
            }
            Put => {
                let word = self.word(main.operands[1], 0);
                self.write_csr(main.csr, word);
            }
            Run | Runall => {
                self.decide(main, Use::Branch, |entry| entry.shadow);
                let base = self.get(main.operands[1].slot(0));
                self.require(base.only(super::csr::ADDRESS), Use::Address);
            }
            Ld64Putcs | Ld128Putcs => {
                let address = self.get(Slot::CCCSLOAD);
                self.require(address, Use::Address);
            }

            ipu_isa::transfer_ops!() => self.addresses(main),
            // The rest, such as `sync`, read and write no register.
            _ => {}
        }
    }
}
