//! Element-wise floating point, conversions and random numbers.

use super::{Text, text};

const HALF: &str = "An infinite operand counts as a signalling NaN. A result that is too large saturates at 65504, or is NaN under `$FP_CTL.NANOO`. `$FP_CTL.ESR` makes the rounding stochastic.";
const NARROW: &str = "A value that is too large saturates at 65504, or is NaN under `$FP_CTL.NANOO`; an infinity always gives NaN. `$FP_CTL.ESR` makes the rounding stochastic.";
const COMPARE: &str = "A lane of `d` is all ones for true and zero for false. A NaN raises INV, and is unequal to everything.";
const EXTREME: &str =
    "-0 is less than +0. A quiet NaN loses to a number; a signalling one gives NaN and raises INV.";
const INEXACT: &str =
    "The result here is correctly rounded. The chip's can differ from it in the last bits.";
const FINITE: &str = "An infinite operand counts as a signalling NaN, and no result is infinite.";
const LOGARITHM: &str = "Zero raises DIV0, and a negative number gives NaN and raises INV.";
const CLASS: &str = "Each lane gives one byte of `d`, from the lowest up; the other bytes are 0. The codes are 1 and 2 for a signalling and a quiet NaN, and then, negative before positive, 3 and 4 for infinity, 5 and 6 for zero, 7 and 8 for a denormal, 9 and 10 for a normal number. The order within 3 and 4, and the codes from 6 up, are assumed.";
const QUARTER: &str = "Bit 1 of `$FP_NFMT` gives the FP8 format, and every value is multiplied by 2 to the power `$FP_SCL`. The only FP8 NaN is 0x80.";
const TO_QUARTER: &str = "A value that is too large saturates, or is NaN under `$FP_CTL.NANOO`. `$FP_CTL.ESR` makes the rounding stochastic.";
const DRAW: &str = "It advances the worker's generator by one draw. A generator that was never seeded gives only zeros.";

#[rustfmt::skip]
pub(super) const TEXTS: &[Text] = &[
    text("f32add f32v2add", "d x y", &["`d = x + y` in each f32 lane."]),
    text("f32sub f32v2sub", "d x y", &["`d = x - y` in each f32 lane."]),
    text("f32mul f32v2mul", "d x y", &["`d = x * y` in each f32 lane."]),
    text("f32absadd f32v2absadd", "d x y", &["`d = abs(x) + abs(y)` in each f32 lane."]),
    text("f16v2add f16v4add", "d x y", &["`d = x + y` in each f16 lane.", HALF]),
    text("f16v2sub f16v4sub", "d x y", &["`d = x - y` in each f16 lane.", HALF]),
    text("f16v2mul f16v4mul", "d x y", &["`d = x * y` in each f16 lane.", HALF]),
    text("f16v2absadd f16v4absadd", "d x y", &["`d = abs(x) + abs(y)` in each f16 lane.", HALF]),
    text("f16v2sum", "d x", &["Adds the two f16 lanes of `x`, and gives an f32."]),
    text("f16v4sum", "d x", &["Adds neighbouring f16 lanes, and gives two f32: `d = (x0 + x1, x2 + x3)`."]),
    text("f32max f32v2max f16v2max f16v4max", "d x y", &["`d` is the greater of `x` and `y` in each lane.", EXTREME]),
    text("f32min f32v2min f16v2min f16v4min", "d x y", &["`d` is the lesser of `x` and `y` in each lane.", EXTREME]),
    text("f32absmax f32v2absmax f16v2absmax f16v4absmax", "d x y", &["`d` is the greater of `abs(x)` and `abs(y)` in each lane. NaNs are treated as by `f32max`."]),
    text("f16v2maxc", "d x", &["The greater of the two lanes: `d = (max(x0, x1), 0)`.", EXTREME]),
    text("f16v4maxc", "d x", &["The greater of neighbouring lanes: `d = (max(x0, x1), max(x2, x3))`.", EXTREME]),
    text("f32clamp f32v2clamp f16v2clamp f16v4clamp", "d x bounds", &["Limits each lane of `x` to the range from lane 0 of `bounds` up to lane 1. A NaN in `x` gives NaN in its lane, and a NaN bound gives NaN in all."]),
    text("f32cmpeq f32v2cmpeq f16v2cmpeq f16v4cmpeq", "d x y", &["Tests `x == y` in each lane.", COMPARE]),
    text("f32cmpne f32v2cmpne f16v2cmpne f16v4cmpne", "d x y", &["Tests `x != y` in each lane.", COMPARE]),
    text("f32cmplt f32v2cmplt f16v2cmplt f16v4cmplt", "d x y", &["Tests `x < y` in each lane.", COMPARE]),
    text("f32cmple f32v2cmple f16v2cmple f16v4cmple", "d x y", &["Tests `x <= y` in each lane.", COMPARE]),
    text("f32cmpgt f32v2cmpgt f16v2cmpgt f16v4cmpgt", "d x y", &["Tests `x > y` in each lane.", COMPARE]),
    text("f32cmpge f32v2cmpge f16v2cmpge f16v4cmpge", "d x y", &["Tests `x >= y` in each lane.", COMPARE]),
    text("f32class f32v2class", "d x", &["Says what kind of f32 each lane holds. A denormal counts as zero.", CLASS]),
    text("f16v2class f16v4class", "d x", &["Says what kind of f16 each lane holds.", CLASS]),
    text("f8v4class", "d x", &["Says what kind of FP8 value each byte holds, in the format of bit 1 of `$FP_NFMT`. 0x80 counts as a signalling NaN.", CLASS]),
    text("f32div", "d x y", &["`d = x / y`, correctly rounded. A finite number other than zero over zero raises DIV0; zero over zero and infinity over infinity raise INV."]),
    text("f32oox", "d x", &["`d = 1 / x`, correctly rounded. Zero gives infinity and raises DIV0."]),
    text("f32sqrt", "d x", &["The square root, correctly rounded. A negative number gives NaN and raises INV."]),
    text("f32oorx", "d x", &["`d = 1 / sqrt(x)`.", LOGARITHM, INEXACT]),
    text("f32exp", "d x", &["`d = e^x`.", INEXACT]),
    text("f32exp2", "d x", &["`d = 2^x`.", INEXACT]),
    text("f32ln", "d x", &["The natural logarithm.", LOGARITHM, INEXACT]),
    text("f32log2", "d x", &["The logarithm to base 2.", LOGARITHM, INEXACT]),
    text("f32tanh", "d x", &["The hyperbolic tangent.", INEXACT]),
    text("f32sigm", "d x", &["The logistic function: `d = 1 / (1 + e^-x)`.", INEXACT]),
    text("f16v2exp", "d x", &["`d = e^x` in each f16 lane, correctly rounded.", FINITE]),
    text("f16v2exp2", "d x", &["`d = 2^x` in each f16 lane, correctly rounded.", FINITE]),
    text("f16v2ln", "d x", &["The natural logarithm of each f16 lane, correctly rounded.", LOGARITHM, FINITE]),
    text("f16v2log2", "d x", &["The logarithm to base 2 of each f16 lane, correctly rounded.", LOGARITHM, FINITE]),
    text("f16v2tanh", "d x", &["The hyperbolic tangent of each f16 lane, correctly rounded.", FINITE]),
    text("f16v2sigm", "d x", &["The logistic function of each f16 lane: `d = 1 / (1 + e^-x)`.", FINITE, INEXACT]),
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
