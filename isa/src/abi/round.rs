//! Rounding to f16 and FP8, to nearest or stochastically (manual 2.14.6), and widening FP8.

use half::f16;

use super::QuarterFormat;

const HALF: Grid = Grid {
    fraction_bits: 10,
    min_exponent: -14,
};

/// The values that a narrow format has, if its exponent had no upper limit.
#[derive(Clone, Copy)]
struct Grid {
    fraction_bits: u32,
    /// The exponent of the smallest normal number.
    min_exponent: i32,
}

impl Grid {
    /// The exponent and fraction fields for the magnitude of a finite value. They may be too large
    /// for the format. `noise` is added to the 24-bit significand below the last kept bit.
    #[inline(always)]
    fn round(self, value: f32, noise: Option<u32>) -> u32 {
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
    #[inline]
    fn value(self, magnitude: u32) -> f32 {
        let above = (magnitude >> self.fraction_bits).saturating_sub(1);
        let significand = magnitude - (above << self.fraction_bits);
        significand as f32
            * power_of_two(self.min_exponent + above as i32 - self.fraction_bits as i32)
    }
}

/// Two to the exponent of a normal f32.
#[inline]
pub fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits(((exponent + 127) as u32) << 23)
}

/// The float that rounds to a narrower format as `number` does. It is rounded to odd, which never
/// creates a tie.
fn round_to_odd(number: f64) -> f32 {
    let single = number as f32;
    if f64::from(single) == number || !single.is_finite() {
        return single;
    }
    let toward_zero = single.to_bits() - u32::from(f64::from(single).abs() > number.abs());
    f32::from_bits(toward_zero | 1)
}

/// The bits of the half for a value that is not NaN, which are infinity if it is too large.
/// With `noise` the rounding is stochastic, and otherwise to nearest even.
#[inline(always)]
pub fn round_to_half(value: f32, noise: Option<u32>) -> u32 {
    value.to_bits() >> 16 & 0x8000 | HALF.round(value, noise).min(0x7c00)
}

/// The nearest half, with ties to even. `f16::from_f64` is wrong just above a tie.
pub fn nearest_half(number: f64) -> f16 {
    if number.is_nan() {
        return f16::NAN;
    }
    f16::from_bits(round_to_half(round_to_odd(number), None) as u16)
}

/// FP8 has no infinity and no -0 (manual 2.10.4.3).
impl QuarterFormat {
    /// The one NaN.
    pub const NAN: u8 = 0x80;
    /// The largest number.
    pub const LARGEST: u8 = 0x7f;

    /// The width of the fraction field.
    #[inline]
    pub const fn fraction_bits(self) -> u32 {
        self.grid().fraction_bits
    }

    #[inline]
    const fn grid(self) -> Grid {
        let (fraction_bits, min_exponent) = match self {
            Self::F143 => (3, -7),
            Self::F152 => (2, -15),
        };
        Grid {
            fraction_bits,
            min_exponent,
        }
    }

    /// The value of a byte.
    #[inline]
    pub fn widen(self, byte: u8) -> f32 {
        let magnitude = self.grid().value((byte & Self::LARGEST).into());
        match byte {
            ..Self::NAN => magnitude,
            Self::NAN => f32::NAN,
            _ => -magnitude,
        }
    }

    /// The byte for a value, and whether it was too large and saturated. With `noise` the rounding
    /// is stochastic, and otherwise to nearest even.
    #[inline]
    pub fn round(self, value: f32, noise: Option<u32>) -> (u8, bool) {
        if value.is_nan() {
            return (Self::NAN, false);
        }
        let (magnitude, largest) = (self.grid().round(value, noise), Self::LARGEST.into());
        let sign = u8::from(magnitude != 0 && value < 0.0) << 7;
        (sign | magnitude.min(largest) as u8, magnitude > largest)
    }

    /// The nearest byte, with ties to even, unless the number is too large.
    pub fn nearest(self, number: f64) -> Option<u8> {
        let (byte, saturated) = self.round(round_to_odd(number), None);
        (!saturated).then_some(byte)
    }
}

#[cfg(test)]
mod tests {
    use super::QuarterFormat::{F143, F152};

    #[test]
    fn the_ranges_are_those_of_the_manual() {
        assert_eq!(
            [0x01, 0x40, 0x7f].map(|byte| F143.widen(byte)),
            [1.0 / 1024.0, 1.0, 240.0]
        );
        assert_eq!(
            [0x01, 0xc0, 0x7f].map(|byte| F152.widen(byte)),
            [1.0 / 131_072.0, -1.0, 57344.0]
        );
    }

    #[test]
    fn narrowing_rounds_to_even_and_refuses_overflow() {
        let bytes = [1.0625, 1.0626, 1.1875, -1e-9, 247.9].map(|number| F143.nearest(number));
        assert_eq!(bytes, [0x40, 0x41, 0x42, 0, 0x7f].map(Some));
        assert_eq!(
            [248.0, f64::INFINITY].map(|number| F143.nearest(number)),
            [None; 2]
        );
        for format in [F143, F152] {
            assert!((0..=255).all(|byte| format.nearest(format.widen(byte).into()) == Some(byte)));
        }
    }
}
