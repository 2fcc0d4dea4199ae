//! The chip's arithmetic, as pure functions on the bits of one lane. NaNs and flushing are explicit,
//! so every host gives the same bits.

pub(crate) mod dot;
pub(crate) mod function;
pub(crate) mod half;
pub(crate) mod order;
pub(crate) mod quarter;
pub(crate) mod single;

bitflags::bitflags! {
    /// What an operation has to report. The first three are the bits of `$FP_STS`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u32 {
        const INV = 1;
        const DIV0 = 1 << 1;
        const OFLO = 1 << 2;
        /// An f32 quiet NaN was made, whose bits are assumed.
        const MADE_NAN = 1 << 3;
    }
}

impl Flags {
    #[inline]
    pub(crate) fn raise(&mut self, flag: Self, condition: bool) {
        if condition {
            *self |= flag;
        }
    }
}

/// How a result is rounded to f16 or FP8.
#[derive(Clone, Copy)]
pub(crate) struct Narrowing {
    /// Overflow gives NaN instead of the largest number.
    pub(crate) nanoo: bool,
    /// Random bits for stochastic rounding, or else round to nearest even.
    pub(crate) noise: Option<u32>,
}

/// What comparisons and classes need to know of a format.
pub(crate) trait Format {
    const SIGN: u32;
    /// The bits of +infinity.
    const INFINITY: u32;
    /// The fraction bit that makes a NaN quiet.
    const QUIET: u32;

    /// An operand as the chip reads it.
    fn flush(bits: u32) -> u32;
    /// The one NaN that operations return.
    fn quiet_nan(flags: &mut Flags) -> u32;

    fn magnitude(bits: u32) -> u32 {
        bits & !Self::SIGN
    }
    fn is_nan(bits: u32) -> bool {
        Self::magnitude(bits) > Self::INFINITY
    }
    fn is_signalling(bits: u32) -> bool {
        Self::is_nan(bits) && bits & Self::QUIET == 0
    }
}
