//! How undefined lanes pass through the aux instructions, and which traps they could raise.

use super::Use;
use super::aux_propagation::{AuxPropagation, FLAGS, INV, INV_DIV0, INV_OFLO, NOTHING, Words};
use super::bits::{self, Word};
use super::propagation::Propagation;
use super::shadow::{HIGH, LOW, Shadow, any, collect, lane};
use crate::plan::Aux;
use crate::registers::Slot;
use ipu_emulator::Accumulate;
use ipu_isa::{AuxOp, FpControl, Op, Suffix};

impl Propagation<'_> {
    pub(super) fn aux(&mut self, aux: &Aux) {
        let [x, y] = aux.sources;
        let rest = if x.count() == 4 {
            [x.slot(2), x.slot(3)]
        } else {
            [y.slot(0), y.slot(1)]
        };
        let mut sources = [
            self.get(x.slot(0)),
            self.get(x.slot(1)),
            self.get(rest[0]),
            self.get(rest[1]),
        ];
        let repeated = match aux.suffix {
            Suffix::Broadcast => Some(sources[0]),
            Suffix::BroadcastLow => Some(sources[0].only(LOW).moved(|x| x | x << 16)),
            Suffix::BroadcastHigh => Some(sources[0].only(HIGH).moved(|x| x | x >> 16)),
            _ => None,
        };
        if let Some(repeated) = repeated {
            (sources[0], sources[1]) = (repeated, repeated);
        }
        let mut half = AuxPropagation {
            shadows: self,
            aux,
            sources,
            doubtful: Shadow::DEFINED,
        };
        let (result, doubtful) = (half.follow(), half.doubtful);
        self.set(aux.result.slot(0), result[0]);
        self.set(aux.result.slot(1), result[1]);
        if !doubtful.is_defined() {
            self.taint(Slot::STATUS, doubtful);
            self.require(doubtful.only(self.control().bits()), Use::Trap);
        }
    }
}

impl AuxPropagation<'_, '_> {
    /// Each lane of the result, from that lane of both sources.
    #[inline(always)]
    fn lanes(&self, bits: usize) -> Words {
        let ([x0, x1, y0, y1], count) = (self.sources, self.words() * 32 / bits);
        let either = [x0 | y0, x1 | y1];
        collect(bits, count, |index| lane(&either, bits, index))
    }

    fn singles(&mut self, flags: FpControl) -> Words {
        self.computed(self.lanes(32), flags)
    }

    fn halves(&mut self, flags: FpControl) -> Words {
        self.computed(self.lanes(16), flags)
    }

    fn clamp(&mut self, bits: usize) -> Words {
        let limits = any([self.sources[2], self.sources[3]]);
        let clamped = collect(bits, self.words() * 32 / bits, |index| {
            lane(&self.sources, bits, index) | limits
        });
        self.computed(clamped, INV)
    }

    /// Lanes of one width from those of another. If the source has fewer, they repeat.
    fn convert(&self, from: usize, to: usize, extra: Shadow) -> Words {
        let count = self.words() * 32 / from;
        collect(to, self.results() * 32 / to, |index| {
            lane(&self.sources, from, index % count) | extra
        })
    }

    fn classes(&self, bits: usize) -> Words {
        collect(8, self.words() * 32 / bits, |index| {
            lane(&self.sources, bits, index)
        })
    }

    /// One lane for each pair of f16 lanes.
    fn pairs(&mut self, bits: usize) -> Words {
        let words = collect(bits, self.words(), |index| self.sources[index]);
        self.computed(words, INV)
    }

    fn bitwise(&mut self, result: impl Fn(Word, Word) -> Shadow) -> Words {
        let [x, y] = self.aux.sources;
        [0, 1].map(|word| result(self.shadows.word(x, word), self.shadows.word(y, word)))
    }

    fn follow(&mut self) -> Words {
        use AuxOp::*;
        let ([x0, x1, y0, y1], [x, y]) = (self.sources, self.aux.sources);
        let none = Shadow::DEFINED;
        match self.aux.op {
            And => self.bitwise(bits::and),
            Andc if x.is(y) => NOTHING,
            Andc => self.bitwise(|x, y| bits::and(x, y.inverted())),
            Or => self.bitwise(bits::or),
            Not => [x0, x1],
            Setzi => NOTHING,
            Roll32 => [x1, y0],
            Sort4x32lo => [x0, y0],
            Sort4x32hi => [x1, y1],
            ipu_isa::permutation_ops!() => [bits::permute(Op::Aux(self.aux.op), x0, y0), none],
            Uget => [self.shadows.read_csr(self.aux.csr), none],
            Uput => {
                let word = self.shadows.word(x, 0);
                self.shadows.write_csr(self.aux.csr, word);
                NOTHING
            }

            F32Add | F32Sub | F32Mul | F32AbsAdd | F32Exp | F32Exp2 => self.singles(INV_OFLO),
            F32AbsMax | F32Max | F32Min | F32CmpEq | F32CmpNe | F32CmpLt | F32CmpGt | F32CmpLe
            | F32CmpGe | F32Sqrt | F32Sigm | F32Tanh | F32Int | F32ToI32 | F32ToU32 => {
                self.singles(INV)
            }
            F32Oox | F32Oorx | F32Ln | F32Log2 => self.singles(INV_DIV0),
            F32Clamp => self.clamp(32),
            F32Class => self.classes(32),

            F16Add | F16Sub | F16Mul | F16AbsAdd => self.rounded(self.lanes(16), INV_OFLO),
            F16AbsMax | F16Max | F16Min | F16CmpEq | F16CmpNe | F16CmpLt | F16CmpGt | F16CmpLe
            | F16CmpGe | F16Sigm | F16Tanh => self.halves(INV),
            F16Exp | F16Exp2 => self.halves(INV_OFLO),
            F16Ln | F16Log2 => self.halves(FLAGS),
            F16Clamp => self.clamp(16),
            F16Class => self.classes(16),
            F16Maxc => self.pairs(16),
            F16Sum => self.pairs(32),
            F8Class => {
                let format = self.quarter_format();
                self.convert(8, 8, format)
            }

            F16ToF32 => self.computed(self.convert(16, 32, none), INV),
            F32ToF16 => self.rounded(self.convert(32, 16, none), INV_OFLO),
            F8ToF16 => {
                let format = self.quarter_format();
                self.computed(self.convert(8, 16, format), INV_OFLO)
            }
            F16ToF8 => {
                let format = self.quarter_format();
                self.rounded(self.convert(16, 8, format), INV_OFLO)
            }
            F32FromI32 | F32FromU32 | F32SuFromU => self.lanes(32),
            F16SuFromU => self.lanes(16),
            Urand | F32Grand | F16Grand => [self.draw(true); 2],
            F32Rmask | F16Rmask => {
                let kept = self.draw(true) | any([y0.only(0x1_ffff)]);
                [x0 | kept, x1 | kept]
            }

            ipu_isa::accumulator_ops!() => self.accumulate(self.aux.op),
            // The rest, such as `f32div`, work word by word and can raise any flag.
            _ => self.singles(FLAGS),
        }
    }
}
