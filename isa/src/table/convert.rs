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
