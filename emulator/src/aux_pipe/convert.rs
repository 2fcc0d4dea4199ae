//! Conversions between formats, and random numbers (manual 3.7.3.1, 2.14).

use super::{AuxPipe, Words, collect, lane_of};
use crate::float::quarter::{self, Quarter};
use crate::float::{half, single};
use crate::random::{Draw, gaussian};

impl AuxPipe<'_> {
    pub(super) fn half_to_single(&mut self) -> Words {
        collect(32, self.results(), |i| {
            half::to_single(self.half(i), &mut self.flags)
        })
    }

    /// The scalar form fills both halves of its result.
    pub(super) fn single_to_half(&mut self) -> Words {
        let rounding = self.rounding();
        collect(16, 2 * self.results(), |i| {
            let i = i % self.words();
            half::from_single(self.sources[i], rounding.half(i), &mut self.flags)
        })
    }

    fn quarter_format(&self) -> (Quarter, f32) {
        let floating = &self.core.floating;
        (
            Quarter::of_registers(floating.format[self.lane]),
            quarter::scale_factor(floating.scale[self.lane]),
        )
    }

    pub(super) fn quarter_to_half(&mut self) -> Words {
        let ((format, scale), narrowing) = (self.quarter_format(), self.nearest().half(0));
        collect(16, 2 * self.results(), |i| {
            let value = format.operand(lane_of(&self.sources, 8, i), &mut self.flags);
            half::pack(value * scale, narrowing, &mut self.flags)
        })
    }

    /// The two-lane form repeats its bytes to fill the result.
    pub(super) fn half_to_quarter(&mut self) -> Words {
        let ((format, scale), rounding) = (self.quarter_format(), self.rounding());
        collect(8, 4 * self.results(), |i| {
            let i = i % (2 * self.words());
            format.narrow(self.half(i), scale, rounding.quarter(i), &mut self.flags)
        })
    }

    pub(super) fn half_units(&mut self) -> Words {
        let narrowing = self.nearest().half(0);
        self.halves(|x, _, flags| half::pack(single::symmetric_unit(x, 16), narrowing, flags))
    }

    pub(super) fn single_gaussians(&mut self) -> Words {
        let Draw([a, b, c, d]) = self.draw();
        [gaussian(a, b), gaussian(c, d)]
    }

    pub(super) fn half_gaussians(&mut self) -> Words {
        let (values, narrowing) = (self.single_gaussians(), self.nearest().half(0));
        collect(16, 2, |i| {
            half::pack(f32::from_bits(values[i]), narrowing, &mut self.flags)
        })
    }

    /// Keeps each lane of `bits` bits with a probability given in 65536ths.
    pub(super) fn random_mask(&mut self, bits: usize) -> Words {
        let (draw, threshold) = (self.draw(), self.sources[2] & 0x1_ffff);
        collect(bits, 64 / bits, |i| {
            if draw.field(i * bits / 16) < threshold {
                lane_of(&self.sources, bits, i)
            } else {
                0
            }
        })
    }
}
