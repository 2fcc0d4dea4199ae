//! Instructions that use the accumulators, AMP and SLIC among them.

use super::*;

#[rustfmt::skip]
pub(super) const FORMS: &[Form] = &[
    aux("f16v2cmac", &[A, A], "c1011010pppp0000qqqq001100000000", Aux::F16Cmac).writes(""),
    aux("f16v2gina", &[A, A, Unsigned(12)], "c1011001qqqqpppp0101rrrrrrrrrrrr", Aux::F16Gina),
    aux("f16v4absacc", &[A2], "c1011001pppp00001000010000000000", Aux::F16AbsAcc).writes(""),
    aux("f16v4acc", &[A2], "c1011001pppp00001000000000000000", Aux::F16Acc).writes(""),
    aux("f16v4cmac", &[A2, A2], "c1011010pppp0000qqqq001000000000", Aux::F16Cmac).writes(""),
    aux("f16v4gacc", &[A2], "c10100000000000000000100pppp0000", Aux::F16Gacc),
    aux("f16v4hihoamp", &[A, A2, A, Unsigned(6)], "c1011011rrrrppppqqqq000100ssssss", Aux::F16HihoAmp),
    aux("f16v4hihoslic", &[A, A2, A, Unsigned(6)], "c1011011rrrrppppqqqq000000ssssss", Aux::F16HihoSlic),
    aux("f16v4hihov4amp", &[A2, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq011101ssssss", Aux::F16HihoV4Amp).since(Ipu2),
    aux("f16v4hihov4slic", &[A2, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq011001ssssss", Aux::F16HihoV4Slic).since(Ipu2),
    aux("f16v4istacc", &[A2, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq100000ssssss", Aux::F16Istacc),
    aux("f16v4mix", &[A2, A2, A2], "c1011000qqqq0000rrrr0000pppp1010", Aux::F16Mix),
    aux("f16v4sihoamp", &[A, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq010100ssssss", Aux::F16SihoAmp),
    aux("f16v4sihoslic", &[A, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq010000ssssss", Aux::F16SihoSlic),
    aux("f16v4sisoamp", &[A2, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq011100ssssss", Aux::F16SisoAmp),
    aux("f16v4sisoslic", &[A2, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq011000ssssss", Aux::F16SisoSlic),
    aux("f16v4stacc", &[A2, Unsigned(8)], "c10100010000pppp00001001qqqqqqqq", Aux::F16Stacc),
    aux("f16v8absacc", &[A4], "c1011001pppp00001000010100000000", Aux::F16AbsAcc).writes(""),
    aux("f16v8acc", &[A4], "c1011001pppp00001000000100000000", Aux::F16Acc).writes(""),
    aux("f16v8sqacc", &[A4], "c1011001pppp00001000100100000000", Aux::F16SqAcc).writes(""),
    aux("f32mac", &[A, A], "c1011010pppp0000qqqq000110000000", Aux::F32Mac).writes(""),
    aux("f32sisoamp", &[A2, A, A2, Unsigned(6)], "c1011011rrrrppppqqqq111100ssssss", Aux::F32SisoAmp),
    aux("f32sisoslic", &[A2, A, A2, Unsigned(6)], "c1011011rrrrppppqqqq111000ssssss", Aux::F32SisoSlic),
    aux("f32sisov2amp", &[A2, A, A2, Unsigned(6)], "c1011011rrrrppppqqqq111101ssssss", Aux::F32SisoV2Amp).since(Ipu2),
    aux("f32sisov2slic", &[A2, A, A2, Unsigned(6)], "c1011011rrrrppppqqqq111001ssssss", Aux::F32SisoV2Slic).since(Ipu2),
    aux("f32v2aop", &[A2, A2, Unsigned(8)], "c1011010pppp0000qqqq1100rrrrrrrr", Aux::F32Aop).writes(""),
    aux("f32v2axpy", &[A2, A2, A2], "c1011000rrrr0000qqqq0000pppp1011", Aux::F32Axpy),
    aux("f32v2gina", &[A2, A2, Unsigned(12)], "c1011001qqqqpppp0100rrrrrrrrrrrr", Aux::F32Gina),
    aux("f32v2mac", &[A2, A2], "c1011010pppp0000qqqq000010000000", Aux::F32Mac).writes(""),
    aux("f32v4absacc", &[A4], "c1011001pppp00001000011000000000", Aux::F32AbsAcc).writes(""),
    aux("f32v4acc", &[A4], "c1011001pppp00001000001000000000", Aux::F32Acc).writes(""),
    aux("f32v4sqacc", &[A4], "c1011001pppp00001000101000000000", Aux::F32SqAcc).writes(""),
    aux("f8v8hihov4amp", &[A2, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq100101ssssss", Aux::F8HihoV4Amp).since(Ipu21),
    aux("f8v8hihov4slic", &[A2, A2, A2, Unsigned(6)], "c1011011rrrrppppqqqq101001ssssss", Aux::F8HihoV4Slic).since(Ipu21),
];

#[rustfmt::skip]
pub(super) const TEXTS: &[Description] = &[
    text("f32mac", "x y", &["`A[0] += x * y`.", UNFUSED, STATE]),
    text("f32v2mac", "x y", &["`A[0] += x0 * y0` and `A[2] += x1 * y1`.", UNFUSED, STATE]),
    text("f16v2cmac", "x y", &["`A[0] += x0 * y0 + x1 * y1`, with f16 operands.", STATE]),
    text("f16v4cmac", "x y", &["`A[0] += x0 * y0 + x1 * y1` and `A[2] += x2 * y2 + x3 * y3`, with f16 operands.", STATE]),
    text("f32v4acc f16v4acc f16v8acc", "x", &["Adds lane i of `x` to `A[2i]`, for every lane.", STATE]),
    text("f32v4absacc f16v4absacc f16v8absacc", "x", &["`A[2i] = abs(A[2i]) + abs(xi)`, for every lane i of `x`.", STATE]),
    text("f32v4sqacc f16v8sqacc", "x", &["Adds the square of lane i of `x` to `A[2i]`, for every lane.", STATE]),
    text("f32v2aop", "x y flags", &["Adds an outer product: `x0 * y0`, `x1 * y0`, `x0 * y1` and `x1 * y1` to `A[0]`, `A[2]`, `A[4]` and `A[6]`. `flags` changes nothing.", UNFUSED, STATE]),
    text("f32v2gina", "d x flags", &["Reads two accumulators into `d`, and feeds in the two f32 of `x`.", CHAIN]),
    text("f16v2gina", "d x flags", &["Reads two accumulators into `d`, rounded to f16, and feeds in the two f16 of `x`.", CHAIN]),
    text("f16v4gacc", "d", &["`d` is `A[0]`, `A[2]`, `A[4]` and `A[6]`, rounded to f16. They stay as they are.", STATE]),
    text("f32v2axpy", "d x y", &["`d` gets `A[0]` and `A[2]`, which are then replaced by `$TAS * x + y`.", PREVIOUS, UNFUSED, STATE]),
    text("f16v4mix", "d x y", &["`d` gets `A[0]`, `A[2]`, `A[4]` and `A[6]`, rounded to f16. They are then replaced by `a * x + b * y`, where a and b are the low and the high f16 of `$TAS`.", PREVIOUS, STATE]),
    text("f16v4stacc", "d phase", &["In phase 0, `d` gets `A[0]` and `A[2]`, and the six even accumulators from `A[4]` on are copied to the odd ones from `A[1]` on. In phase 1, `d` gets `A[1]` and `A[3]`, and the four odd ones from `A[5]` on are copied there.", TRANSPOSE]),
    text("f16v4istacc", "d x y phase", &["`d` gets `A[1]` and `A[3]`. Lane k of `x` and lane k of `y` become the halves of `A[4k]` in phase 0, or of `A[4k + 2]` in phase 1. Phase 0 also copies `A[5]` and `A[7]` to `A[1]` and `A[3]`.", TRANSPOSE]),
    text("f16v4sisoamp f16v4sisov2amp", ENGINE, &["A step of a matrix product on 8 units, with four f16 inputs. Two f32 partial sums enter, and two f32 results leave.", AMP, NARROW_AMP]),
    text("f16v4sihoamp", ENGINE, &["A step of a matrix product on 8 units, with four f16 inputs. Two f32 partial sums enter, and two f16 results leave. The ipu21 manual does not define it, so avoid it there.", AMP, NARROW_AMP]),
    text("f16v4hihoamp", ENGINE, &["A step of a matrix product on 8 units, with four f16 inputs. Two f16 partial sums enter, and two f16 results leave.", AMP, NARROW_AMP]),
    text("f16v4hihov4amp", ENGINE, &["A step of a matrix product on 16 units, with four f16 inputs. Four f16 partial sums enter, and four f16 results leave.", TWO_SETS, AMP, NARROW_AMP]),
    text("f8v8hihov4amp", ENGINE, &["A step of a matrix product on 16 units, with eight FP8 inputs. Four f16 partial sums enter, and four f16 results leave.", TWO_SETS, QUARTER, AMP, NARROW_AMP]),
    text("f32sisoamp", ENGINE, &["A step of a matrix product on 8 units, with one f32 input and pairs of f32 sums.", AMP, SINGLE_AMP]),
    text("f32sisov2amp", ENGINE, &["A step of a matrix product on 16 units, with one f32 input and pairs of f32 sums.", AMP, SINGLE_AMP, LAGGING]),
    text("f16v4sisoslic f16v4sisov2slic", ENGINE, &["A step of a convolution on 8 units, with four f16 inputs. Two f32 partial sums enter, and two f32 results leave.", SLIC, NARROW_SLIC]),
    text("f16v4sihoslic", ENGINE, &["A step of a convolution on 8 units, with four f16 inputs. Two f32 partial sums enter, and two f16 results leave. The ipu21 manual does not define it, so avoid it there.", SLIC, NARROW_SLIC]),
    text("f16v4hihoslic", ENGINE, &["A step of a convolution on 8 units, with four f16 inputs. Two f16 partial sums enter, and two f16 results leave.", SLIC, NARROW_SLIC]),
    text("f16v4hihov4slic", ENGINE, &["A step of a convolution on 16 units, with four f16 inputs. Four f16 partial sums enter, and four f16 results leave.", TWO_SETS, SLIC, NARROW_SLIC]),
    text("f8v8hihov4slic", ENGINE, &["A step of a convolution on 16 units, with eight FP8 inputs. Four f16 partial sums enter, and four f16 results leave.", TWO_SETS, QUARTER, SLIC, NARROW_SLIC]),
    text("f32sisoslic", ENGINE, &["Half a step of a convolution on 8 units, with one f32 input and pairs of f32 sums.", SLIC, SINGLE_SLIC]),
    text("f32sisov2slic", ENGINE, &["Half a step of a convolution on 16 units, with one f32 input and pairs of f32 sums.", SLIC, SINGLE_SLIC, LAGGING]),
];

const STATE: &str = "`A[i]` is `$AACC[i]`, one of the worker's f32 accumulators. They outlast a vertex: clear them with `$FP_CLR`.";
const UNFUSED: &str = "Each product is rounded before it is added.";
const CHAIN: &str = "A chain is every second accumulator of a set of 16, and moves two at a time: the first two leave, the rest move up, and the new two enter at the end. Bit 0 of `flags` picks the odd chain, and bit 1 (assumed) the second set. Four of these with zeros read and clear a chain.";
const PREVIOUS: &str = "So each result comes out of the next instruction of this kind.";
const TRANSPOSE: &str = "Bits move unchanged. To transpose a 4 x 4 block of f16, give its rows to `f16v4istacc` in phases 0 and 1; `f16v4stacc` in phases 0 and 1 and then `f16v4istacc` in phases 0 and 1 return its columns.";
const AMP: &str = "Each AMP unit holds one row of the matrix, which the supervisor loads with `ld64putcs`, and computes one output. A round is one instruction for each phase. Partial sums enter in one round, the next adds the products of its inputs to them, and the one after returns them in `d`.";
const SLIC: &str = "Each engine, a pair of units, holds one tap for two outputs. Two partial sums enter at the last engine that is on, gain a product there, and move one engine closer to `d` at each step. With n engines they come out n steps later.";
const NARROW_AMP: &str = "`flags` is `TAMP_F16V4_E<n>_P<p>`: n engines of two units are on (1 to 4), and phase p (0 to 3) uses weight word p.";
const NARROW_SLIC: &str =
    "`flags` is `TSLIC_F16V4_1x<n>_W<w>`: n engines are on, and they use weight word w (0 to 3).";
const SINGLE_AMP: &str = "`flags` is `TAMP_F32_E<n>_P<p>`: n engines of two units are on (1 to 4), and phase p (0 to 7) uses weight p of each row. Partial sums enter in the even phases.";
const SINGLE_SLIC: &str = "`flags` is `TSLIC_F32_1x<n>_W<w>_P<p>`: n engines are on, and they use half p of weight word w. A step is phase 0, in which the sums move, and then phase 1.";
const TWO_SETS: &str = "Lanes 0 and 1 of `partials` and `d` belong to units 0 to 7, and lanes 2 and 3 to units 8 to 15.";
const LAGGING: &str = "Units 8 to 15 run one instruction behind units 0 to 7, and take `x` from `$TAS`, which this overwrites. Their sums enter and leave in the odd phases.";
const QUARTER: &str = "`$FP_NFMT` gives the formats of the weights (bit 0) and of `x` (bit 1). Each product is multiplied by 2 to the power `$FP_SCL`.";
const ENGINE: &str = "d x partials flags";
