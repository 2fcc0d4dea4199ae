//! Rounding an f32 to a narrower format, to nearest or stochastically (manual 2.14.6).

/// The values that a narrow format has, if its exponent had no upper limit.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    pub(super) fraction_bits: u32,
    /// The exponent of the smallest normal number.
    pub(super) min_exponent: i32,
}

impl Grid {
    /// The exponent and fraction fields for the magnitude of a finite value. They may be too large
    /// for the format. `noise` is added to the 24-bit significand below the last kept bit.
    #[inline(always)]
    pub(super) fn round(self, value: f32, noise: Option<u32>) -> u32 {
        let bits = value.abs().to_bits();
        let above = (bits >> 23) as i32 - 127 - self.min_exponent;
        let significand = bits & 0x7f_ffff | 0x80_0000;
        let dropped = 23 - self.fraction_bits + above.min(0).unsigned_abs();
        if dropped > 24 {
            return 0;
        }
        let mask = (1 << dropped) - 1;
        let increment = noise.map_or(mask / 2 + (significand >> dropped & 1), |noise| {
            noise & mask
        });
        ((above.max(0) as u32) << self.fraction_bits) + ((significand + increment) >> dropped)
    }

    /// The value of exponent and fraction fields.
    pub(super) fn value(self, magnitude: u32) -> f32 {
        let above = (magnitude >> self.fraction_bits).saturating_sub(1);
        let significand = magnitude - (above << self.fraction_bits);
        significand as f32
            * power_of_two(self.min_exponent + above as i32 - self.fraction_bits as i32)
    }
}

/// For the exponent of a normal f32.
pub(super) fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}
