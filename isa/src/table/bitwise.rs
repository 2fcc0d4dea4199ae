//! Logic, permutes and CSR access in the aux lane.

use super::*;

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    aux("and", &[A, A, A], "c1011000qqqq0000rrrr0110pppp0000", Aux::And),
    aux("and", &[A, A, Upper12], "c1010010qqqqpppp1100rrrrrrrrrrrr", Aux::And),
    aux("and", &[A, A, Unsigned(12)], "c1010010qqqqpppp1000rrrrrrrrrrrr", Aux::And),
    aux("and64", &[A2, A2, A2], "c1011000qqqq0000rrrr0110pppp0010", Aux::And),
    aux("andc", &[A, A, A], "c1011000qqqq0000rrrr0110pppp0001", Aux::Andc),
    aux("andc", &[A, A, Upper12], "c1010010qqqqpppp1111rrrrrrrrrrrr", Aux::Andc),
    aux("andc", &[A, A, Unsigned(12)], "c1010010qqqqpppp1011rrrrrrrrrrrr", Aux::Andc),
    aux("andc64", &[A2, A2, A2], "c1011000qqqq0000rrrr0110pppp0011", Aux::Andc),
    aux("not", &[A, A], "c1010010qqqq000001111000pppp0000", Aux::Not),
    aux("not64", &[A2, A2], "c1010010qqqq000001111001pppp0000", Aux::Not),
    aux("or", &[A, A, A], "c1011000qqqq0000rrrr1110pppp0000", Aux::Or),
    aux("or", &[A, A, Upper12], "c1010010qqqqpppp1101rrrrrrrrrrrr", Aux::Or),
    aux("or", &[A, A, Unsigned(12)], "c1010010qqqqpppp1001rrrrrrrrrrrr", Aux::Or),
    aux("or64", &[A2, A2, A2], "c1011000qqqq0000rrrr1110pppp0001", Aux::Or),
    aux("roll16", &[A, A, A], "c1011000qqqq0000rrrr0110pppp0100", Aux::Roll16),
    aux("roll32", &[A2, A2, A2], "c1011000qqqq0000rrrr0110pppp0111", Aux::Roll32),
    aux("roll8l", &[A, A, A], "c1011000qqqq0000rrrr0110pppp0101", Aux::Roll8l).since(Ipu21),
    aux("roll8r", &[A, A, A], "c1011000qqqq0000rrrr0110pppp0110", Aux::Roll8r).since(Ipu21),
    aux("setzi", &[A, Absolute(20)], "c0011010ppppqqqqqqqqqqqqqqqqqqqq", Aux::Setzi),
    aux("shuf8x8hi", &[A, A, A], "c1011000qqqq0000rrrr1000pppp0000", Aux::Shuf8x8hi).since(Ipu21),
    aux("shuf8x8lo", &[A, A, A], "c1011000qqqq0000rrrr1000pppp0001", Aux::Shuf8x8lo).since(Ipu21),
    aux("sort4x16hi", &[A, A, A], "c1011000qqqq0000rrrr0110pppp1000", Aux::Sort4x16hi),
    aux("sort4x16hi", &[A, ABL, A], "c1011000qqqq1000rrrr0110pppp1000", Aux::Sort4x16hi).since(Ipu2),
    aux("sort4x16lo", &[A, A, A], "c1011000qqqq0000rrrr0110pppp1100", Aux::Sort4x16lo),
    aux("sort4x16lo", &[A, ABU, A], "c1011000qqqq1100rrrr0110pppp1100", Aux::Sort4x16lo),
    aux("sort4x32hi", &[A2, A2, A2], "c1011000qqqq0000rrrr0110pppp1011", Aux::Sort4x32hi),
    aux("sort4x32lo", &[A2, A2, A2], "c1011000qqqq0000rrrr0110pppp1111", Aux::Sort4x32lo),
    aux("sort8", &[A, A], "c1010010qqqq000001111011pppp0000", Aux::Sort8).since(Ipu21),
    aux("sort8x8hi", &[A, A, A], "c1011000qqqq0000rrrr1000pppp0010", Aux::Sort8x8hi).since(Ipu21),
    aux("sort8x8lo", &[A, A, A], "c1011000qqqq0000rrrr1000pppp0011", Aux::Sort8x8lo).since(Ipu21),
    aux("swap8", &[A, A], "c1010010qqqq000001111100pppp0000", Aux::Swap8).since(Ipu21),
    aux("uget", &[A, Unsigned(8)], "c10100010000pppp00001000qqqqqqqq", Aux::Uget).system(),
    aux("uput", &[Unsigned(8), A], "c1010001qqqq000010000000pppppppp", Aux::Uput).writes("").system(),
];

#[rustfmt::skip]
pub(super) const TEXTS: &[Description] = &[
    text("not not64", "d x", &["`d = ~x`. For a main register, use `xnor` with `$mzero`."]),
    text("roll32", "d x y", &["The low word of `d` is the high word of `x`, and its high word is the low word of `y`."]),
    text("sort4x32hi", "d x y", &["`d` gets the high word of `x`, and above it the high word of `y`."]),
    text("sort4x32lo", "d x y", &["`d` gets the low word of `x`, and above it the low word of `y`."]),
    text("uget", "d csr", &["Reads the worker's CSR number `256 + csr`, such as `$FP_STS` or `$TAS`."]),
    text("uput", "csr x", &["Writes the worker's CSR number `256 + csr`, such as `$FP_CTL` or `$TAS`. Writing 8 to `$FP_CLR` clears the accumulators."]),
];
