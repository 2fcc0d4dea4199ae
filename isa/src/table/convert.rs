//! Conversions and random numbers.

use super::*;

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    aux("f16tof32", &[A, A], "c1010010qqqq000000000100pppp0000", Aux::F16ToF32),
    aux("f16v2grand", &[A], "c10100000000000000000010pppp0000", Aux::F16Grand),
    aux("f16v2sufromui", &[A, A], "c1010010qqqq000001001010pppp0000", Aux::F16SuFromU),
    aux("f16v2tof32", &[A2, A], "c1010010qqqq000000010100pppp0000", Aux::F16ToF32),
    aux("f16v2tof8", &[A, A], "c1010010qqqq000001101101pppp0000", Aux::F16ToF8).since(Ipu21),
    aux("f16v4rmask", &[A2, A2, A], "c1011000qqqq0000rrrr0101pppp1010", Aux::F16Rmask),
    aux("f16v4sufromui", &[A2, A2], "c1010010qqqq000001001110pppp0000", Aux::F16SuFromU),
    aux("f16v8tof8", &[A2, A4], "c1010010qqqq000001100110pppp0000", Aux::F16ToF8).since(Ipu21),
    aux("f32fromi32", &[A, A], "c1010010qqqq000001110000pppp0000", Aux::F32FromI32),
    aux("f32fromui32", &[A, A], "c1010010qqqq000000000000pppp0000", Aux::F32FromU32),
    aux("f32int", &[A, A, Unsigned(4)], "c1010001qqqqpppp000000000000rrrr", Aux::F32Int),
    aux("f32sufromui", &[A, A], "c1010010qqqq000001001001pppp0000", Aux::F32SuFromU),
    aux("f32tof16", &[A, A], "c1010010qqqq000000110101pppp0000", Aux::F32ToF16),
    aux("f32toi32", &[A, A], "c1010010qqqq000001000000pppp0000", Aux::F32ToI32),
    aux("f32toui32", &[A, A], "c1010010qqqq000001010000pppp0000", Aux::F32ToU32),
    aux("f32v2grand", &[A2], "c10100000000000000000011pppp0000", Aux::F32Grand),
    aux("f32v2rmask", &[A2, A2, A], "c1011000qqqq0000rrrr0101pppp1011", Aux::F32Rmask),
    aux("f32v2sufromui", &[A2, A2], "c1010010qqqq000001001011pppp0000", Aux::F32SuFromU),
    aux("f32v2tof16", &[A, A2], "c1010010qqqq000001100111pppp0000", Aux::F32ToF16),
    aux("f32v4tof16", &[A2, A4], "c1010010qqqq000001100101pppp0000", Aux::F32ToF16),
    aux("f8v2tof16", &[A, A], "c1010010qqqq000001101100pppp0000", Aux::F8ToF16).since(Ipu21),
    aux("f8v4tof16", &[A2, A], "c1010010qqqq000001101000pppp0000", Aux::F8ToF16).since(Ipu21),
    aux("urand32", &[A], "c10100000000000000000000pppp0000", Aux::Urand),
    aux("urand64", &[A2], "c10100000000000000000001pppp0000", Aux::Urand),
];

#[rustfmt::skip]
pub(super) const TEXTS: &[Description] = &[
    text("f16tof32", "d x", &["Widens the f16 in the low half of `x` to f32, exactly."]),
    text("f16v2tof32", "d x", &["Widens two f16 to two f32, exactly."]),
    text("f32tof16", "d x", &["Rounds an f32 to f16, and puts it in both halves of `d`.", NARROW]),
    text("f32v2tof16 f32v4tof16", "d x", &["Rounds each f32 lane to f16.", NARROW]),
    text("f8v2tof16", "d x", &["Converts the FP8 values in the two low bytes of `x` to f16.", QUARTER]),
    text("f8v4tof16", "d x", &["Converts four FP8 values to f16.", QUARTER]),
    text("f16v2tof8", "d x", &["Rounds two f16 to FP8, and puts the two bytes in both halves of `d`.", QUARTER, TO_QUARTER]),
    text("f16v8tof8", "d x", &["Rounds eight f16 to FP8.", QUARTER, TO_QUARTER]),
    text("f32fromi32", "d x", &["Converts the signed integer in an aux register to the nearest f32."]),
    text("f32fromui32", "d x", &["Converts the unsigned integer in an aux register to the nearest f32."]),
    text("f32toi32", "d x", &["Rounds to the nearest signed integer, ties to even; to truncate as C does, use `f32int` first. A NaN or a value out of range gives 0x80000000 and raises INV."]),
    text("f32toui32", "d x", &["Rounds to the nearest unsigned integer, ties to even; to truncate as C does, use `f32int` first. A NaN or a value out of range gives 0 and raises INV."]),
    text("f32int", "d x mode", &["Rounds to a whole number, which stays an f32. The low three bits of `mode` give the direction: 1 up, 2 down, 3 toward zero, 4 to nearest with ties away from zero, and any other to nearest with ties to even."]),
    text("f32sufromui f32v2sufromui", "d x", &["Turns each unsigned 32-bit lane into an f32 from -0.5 to 0.5 that is never zero: `(2 * x + 1 - 2^32) / 2^33`. It makes uniform numbers of random bits."]),
    text("f16v2sufromui f16v4sufromui", "d x", &["Turns each unsigned 16-bit lane into an f16 from -0.5 to 0.5 that is never zero: `(2 * x + 1 - 2^16) / 2^17`. It makes uniform numbers of random bits."]),
    text("urand32 urand64", "d", &["Fills `d` with random bits.", DRAW]),
    text("f32v2grand f16v2grand", "d", &["Gives two nearly Gaussian numbers, with mean 0 and a variance close to 1. Each is the sum of twelve random 5-bit integers, less 186, over 32.", DRAW]),
    text("f32v2rmask f16v4rmask", "d x probability", &["Dropout: each lane of `x` is kept with a chance of the low 16 bits of `probability` in 65536, and is otherwise zero. If bit 16 is set, all are kept.", DRAW]),
];

const NARROW: &str = "A value that is too large saturates at 65504, or is NaN under `$FP_CTL.NANOO`; an infinity always gives NaN. `$FP_CTL.ESR` makes the rounding stochastic.";
const QUARTER: &str = "Bit 1 of `$FP_NFMT` gives the FP8 format, and every value is multiplied by 2 to the power `$FP_SCL`. The only FP8 NaN is 0x80.";
const TO_QUARTER: &str = "A value that is too large saturates, or is NaN under `$FP_CTL.NANOO`. `$FP_CTL.ESR` makes the rounding stochastic.";
const DRAW: &str = "It advances the worker's generator by one draw. A generator that was never seeded gives only zeros.";
