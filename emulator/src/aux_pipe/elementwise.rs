//! The aux instructions whose lanes are independent of the accumulators.

use super::{AuxPipe, Words, collect, lane_of};
use crate::float::function::Function;
use crate::float::half::{self, Half};
use crate::float::quarter::Quarter;
use crate::float::single::{self, Single};
use crate::float::{Flags, order};
use crate::{Assumptions, timing};
use std::cmp::Ordering;

impl AuxPipe<'_> {
    #[inline(always)]
    pub(super) fn singles(&mut self, lane: impl Fn(u32, u32, &mut Flags) -> u32) -> Words {
        let [x0, x1, y0, y1] = self.sources;
        let first = lane(x0, y0, &mut self.flags);
        [
            first,
            if self.words() == 2 {
                lane(x1, y1, &mut self.flags)
            } else {
                0
            },
        ]
    }

    pub(super) fn halves(&mut self, lane: impl Fn(u32, u32, &mut Flags) -> u32) -> Words {
        collect(16, 2 * self.words(), |i| {
            lane(self.half(i), self.half(4 + i), &mut self.flags)
        })
    }

    pub(super) fn compare_singles(&mut self, holds: fn(Option<Ordering>) -> bool) -> Words {
        self.singles(|x, y, flags| {
            u32::from(holds(order::compare::<Single>(x, y, flags))).wrapping_neg()
        })
    }

    pub(super) fn compare_halves(&mut self, holds: fn(Option<Ordering>) -> bool) -> Words {
        self.halves(|x, y, flags| {
            u32::from(holds(order::compare::<Half>(x, y, flags))).wrapping_neg()
        })
    }

    /// Computes in f32 and rounds again. To nearest, that equals rounding once.
    pub(super) fn half_arithmetic(&mut self, operation: impl Fn(f32, f32) -> f32) -> Words {
        let rounding = self.rounding();
        collect(16, 2 * self.words(), |i| {
            let x = half::operand(self.half(i), &mut self.flags);
            let y = half::operand(self.half(4 + i), &mut self.flags);
            half::pack(operation(x, y), rounding.half(i), &mut self.flags)
        })
    }

    /// One byte for each lane of `bits` bits.
    pub(super) fn classes(&mut self, bits: usize, class: impl Fn(u32) -> u32) -> Words {
        self.assume(Assumptions::CLASS_CODES);
        collect(8, self.words() * 32 / bits, |i| {
            class(lane_of(&self.sources, bits, i))
        })
    }

    pub(super) fn quarter_classes(&mut self) -> Words {
        let format = Quarter::of_registers(self.core.floating.format[self.lane]);
        self.classes(8, |bits| format.class(bits))
    }

    pub(super) fn pair_maxima(&mut self) -> Words {
        collect(16, self.words(), |i| {
            order::max::<Half>(self.half(2 * i), self.half(2 * i + 1), &mut self.flags)
        })
    }

    pub(super) fn pair_sums(&mut self) -> Words {
        collect(32, self.words(), |i| {
            let [x, y] = [2 * i, 2 * i + 1].map(|i| half::operand(self.half(i), &mut self.flags));
            single::pack(x + y, &mut self.flags)
        })
    }

    /// Sets the latency of an operation that is quick on special operands.
    fn take_time(&mut self, special: bool) {
        let worst = timing::float(self.decoded.aux.op);
        if worst > timing::FLOAT_SPECIAL {
            self.assume(Assumptions::FLOAT_LATENCY);
        }
        self.slots = if special {
            timing::FLOAT_SPECIAL
        } else {
            worst
        };
    }

    pub(super) fn divide(&mut self) -> Words {
        let [x, _, y, _] = self.sources;
        self.take_time(!(single::read(x).is_normal() && single::read(y).is_normal()));
        self.singles(single::div)
    }

    pub(super) fn single_function(&mut self, function: Function) -> Words {
        let special = function.is_special(single::read(self.sources[0]));
        self.take_time(special);
        if !special {
            self.assume(function.single_assumptions());
        }
        [function.single(self.sources[0], &mut self.flags), 0]
    }

    pub(super) fn half_function(&mut self, function: Function) -> Words {
        let special =
            (0..2).all(|i| function.is_special_half(half::operand(self.half(i), &mut self.flags)));
        self.take_time(special);
        if !special {
            self.assume(function.half_assumptions());
        }
        let narrowing = self.nearest().half(0);
        self.halves(|x, _, flags| function.half(x, narrowing, flags))
    }
}
