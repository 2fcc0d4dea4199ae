//! The chip's number formats: IEEE arithmetic from `rustc_apfloat`, and the manual's departures from it.

use super::lanes::Expected;
use super::rig::Modes;
use ipu_isa::FpControl;
use rustc_apfloat::ieee::{Double, Half, IeeeFloat, Semantics, Single};
use rustc_apfloat::{Float, FloatConvert, Status, StatusAnd};

pub const HALF_NAN: u32 = 0x7ece;
pub const QUARTER_NAN: u32 = 0x80;

/// f32 or f16.
pub trait Format: Float + FloatConvert<Double> {
    /// An operand as the chip reads it.
    fn read(bits: u32) -> Self;
    /// Whether arithmetic takes it for a signalling NaN.
    fn is_invalid(self) -> bool;
    /// The NaN that operations give.
    fn quiet_nan() -> Expected;
    /// What the chip makes of an IEEE result.
    fn result(ieee: StatusAnd<Self>, modes: Modes) -> Expected;

    fn bits(self) -> u32 {
        self.to_bits() as u32
    }

    /// The outcome of arithmetic on these operands, if any of them is not a number.
    fn screen(operands: &[Self]) -> Option<Expected> {
        let invalid = operands.iter().any(|x| x.is_invalid());
        (invalid || operands.iter().any(|x| x.is_nan()))
            .then(|| Self::quiet_nan().invalid_if(invalid))
    }
}

/// Denormals are flushed on the way in and out (manual 2.10.4.1).
impl Format for Single {
    fn read(bits: u32) -> Self {
        let value = Self::from_bits(bits.into());
        if value.is_denormal() {
            Self::ZERO.copy_sign(value)
        } else {
            value
        }
    }

    fn is_invalid(self) -> bool {
        self.is_signaling()
    }

    /// Its payload is not published.
    fn quiet_nan() -> Expected {
        Expected::within(0x7fc0_0000..=0x7fff_ffff)
    }

    fn result(ieee: StatusAnd<Self>, _: Modes) -> Expected {
        let result = match ieee.value.is_nan() {
            true => Self::quiet_nan(),
            false => Expected::exactly(Self::read(ieee.value.bits()).bits()),
        };
        result.raising(flags(ieee.status))
    }
}

/// Infinity is invalid as an operand, and saturates or becomes NaN as a result (manual 2.10.4.2).
impl Format for Half {
    fn read(bits: u32) -> Self {
        Self::from_bits(bits.into())
    }

    fn is_invalid(self) -> bool {
        self.is_signaling() || self.is_infinite()
    }

    fn quiet_nan() -> Expected {
        Expected::exactly(HALF_NAN)
    }

    fn result(StatusAnd { value, status }: StatusAnd<Self>, modes: Modes) -> Expected {
        let result = if value.is_finite() {
            Expected::exactly(value.bits())
        } else if value.is_nan() || modes.nanoo() {
            Self::quiet_nan().invalid_if(status.contains(Status::OVERFLOW))
        } else {
            Expected::exactly(Self::largest().copy_sign(value).bits())
        };
        result.raising(flags(status))
    }
}

/// The chip has no underflow or inexact flag.
fn flags(status: Status) -> FpControl {
    let pairs = [
        (Status::INVALID_OP, FpControl::INV),
        (Status::DIV_BY_ZERO, FpControl::DIV0),
        (Status::OVERFLOW, FpControl::OFLO),
    ];
    let raised = pairs.into_iter().filter(|pair| status.contains(pair.0));
    raised.map(|pair| pair.1).collect()
}

/// Rounds to nearest even.
pub fn convert<T: Float>(value: impl FloatConvert<T>) -> StatusAnd<T> {
    value.convert(&mut false)
}

pub fn double(value: f64) -> Double {
    Double::from_bits(value.to_bits().into())
}

pub fn to_host(value: impl FloatConvert<Double>) -> f64 {
    f64::from_bits(convert(value).value.to_bits() as u64)
}

/// An FP8 format with more exponent bits, so that IEEE's infinities and NaNs lie out of its way.
/// Its magnitudes up to 0x7f are those of the real format.
pub struct Unbounded<const FRACTION_BITS: usize, const BIAS: i32>;

impl<const FRACTION_BITS: usize, const BIAS: i32> Semantics for Unbounded<FRACTION_BITS, BIAS> {
    const BITS: usize = 1 + Self::EXP_BITS + FRACTION_BITS;
    const EXP_BITS: usize = 8;
    const MIN_EXP: i32 = 1 - BIAS;
}

type F143 = IeeeFloat<Unbounded<3, 8>>;
type F152 = IeeeFloat<Unbounded<2, 16>>;

/// The value of a byte other than the NaN, before scaling (manual 2.10.2.1).
pub fn quarter_value(byte: u32, modes: Modes) -> Double {
    let magnitude = (byte & 0x7f).into();
    let value: Double = match modes.f143 {
        true => convert(F143::from_bits(magnitude)).value,
        false => convert(F152::from_bits(magnitude)).value,
    };
    if byte > QUARTER_NAN { -value } else { value }
}

/// A finite value rounded to FP8, which has no -0 and no infinity (manual 2.10.4.3).
pub fn quarter_result(value: Double, modes: Modes) -> Expected {
    let magnitude = match modes.f143 {
        true => convert::<F143>(value.abs()).value.to_bits() as u32,
        false => convert::<F152>(value.abs()).value.to_bits() as u32,
    };
    let sign = u32::from(value.is_negative()) << 7;
    match magnitude {
        0 => Expected::exactly(0),
        1..=0x7f => Expected::exactly(sign | magnitude),
        _ if modes.nanoo() => {
            Expected::exactly(QUARTER_NAN).raising(FpControl::OFLO | FpControl::INV)
        }
        _ => Expected::exactly(sign | 0x7f).raising(FpControl::OFLO),
    }
}

#[test]
fn the_fp8_references_have_the_manuals_ranges() {
    for (f143, smallest, largest) in [
        (true, 1.0 / 1024.0, 240.0),
        (false, 1.0 / 131072.0, 57344.0),
    ] {
        let value = |byte| {
            to_host(quarter_value(
                byte,
                Modes {
                    f143,
                    ..Modes::default()
                },
            ))
        };
        assert_eq!([0x01, 0x7f, 0xff].map(value), [smallest, largest, -largest]);
    }
}
