//! FP8 bytes as numbers. There is no infinity and no -0, and 0x80 is the NaN (manual 2.10.4.3).

use ipu_isa::abi::QuarterFormat;

const NAN: u8 = 0x80;
const LARGEST: u8 = 0x7f;

/// The value of a byte without its sign. One past the largest, it is where overflow rounds to.
fn magnitude(code: u8, format: QuarterFormat) -> f64 {
    let (fraction_bits, bias) = match format {
        QuarterFormat::F143 => (3, 8),
        QuarterFormat::F152 => (2, 16),
    };
    let (exponent, fraction) = (
        i32::from(code >> fraction_bits),
        code % (1 << fraction_bits),
    );
    let significand = fraction + (u8::from(exponent != 0) << fraction_bits);
    f64::from(significand) * 2_f64.powi(exponent.max(1) - bias - fraction_bits)
}

pub(super) fn largest(format: QuarterFormat) -> f64 {
    magnitude(LARGEST, format)
}

pub(super) fn widen(byte: u8, format: QuarterFormat) -> f64 {
    match byte {
        ..NAN => magnitude(byte, format),
        NAN => f64::NAN,
        _ => -magnitude(byte & LARGEST, format),
    }
}

/// The nearest byte, with ties to even, unless the number is too large.
pub(super) fn narrow(number: f64, format: QuarterFormat) -> Option<u8> {
    if number.is_nan() {
        return Some(NAN);
    }
    let code = (0..=LARGEST).find(|&code| {
        let middle = magnitude(code, format).midpoint(magnitude(code + 1, format));
        number.abs() < middle || number.abs() == middle && code % 2 == 0
    })?;
    Some(if number < 0.0 && code != 0 {
        code | NAN
    } else {
        code
    })
}

#[cfg(test)]
mod tests {
    use super::QuarterFormat::{F143, F152};
    use super::*;

    #[test]
    fn the_ranges_are_those_of_the_manual() {
        assert_eq!(
            [0x01, 0x40, 0x7f].map(|byte| widen(byte, F143)),
            [1.0 / 1024.0, 1.0, 240.0]
        );
        assert_eq!(
            [0x01, 0xc0, 0x7f].map(|byte| widen(byte, F152)),
            [1.0 / 131_072.0, -1.0, 57344.0]
        );
    }

    #[test]
    fn narrowing_rounds_to_even_and_refuses_overflow() {
        let bytes = [1.0625, 1.0626, 1.1875, -1e-9, 247.9].map(|number| narrow(number, F143));
        assert_eq!(bytes, [0x40, 0x41, 0x42, 0, 0x7f].map(Some));
        assert_eq!(
            [248.0, f64::INFINITY].map(|number| narrow(number, F143)),
            [None; 2]
        );
        for format in [F143, F152] {
            assert!((0..=255).all(|byte| narrow(widen(byte, format), format) == Some(byte)));
        }
    }
}
