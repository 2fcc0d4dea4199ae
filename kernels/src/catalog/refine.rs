//! Scaling a system of doubles, and its residuals in pairs of floats.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("refine/each.h")];

const WORDS_IN: &str = "Input<Vector<float, ONE_PTR>>";
const WORDS_IN_OUT: &str = "InOut<Vector<float, ONE_PTR>>";
const EXPONENTS: &str = "Input<Vector<int, ONE_PTR>>";

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "LargestExponents": Multi in "refine/exponents.S" {
            high: WORDS_IN, offsets: EXPONENTS, largest: "Output<Vector<int, ONE_PTR>>",
            lines: UNSIGNED, length: UNSIGNED, stride: UNSIGNED, step: UNSIGNED,
        }
        "SplitDoubles": Multi in "refine/split.S" {
            high: WORDS_IN_OUT, low: WORDS_IN_OUT, rows: EXPONENTS, columns: EXPONENTS,
            height: UNSIGNED, width: UNSIGNED,
        }
        "ScaleFloats": Multi in "refine/scale.S" {
            from: WORDS_IN, to: "Output<Vector<float, ONE_PTR>>",
            rows: EXPONENTS, columns: EXPONENTS, height: UNSIGNED, width: UNSIGNED,
        }
        "SubtractWideProduct": Multi in "refine/product.S" {
            cHigh: WORDS_IN_OUT, cLow: WORDS_IN_OUT, aHigh: WORDS_IN, aLow: WORDS_IN,
            xHigh: WORDS_IN, xLow: WORDS_IN, height: UNSIGNED, width: UNSIGNED, depth: UNSIGNED,
        }
    }
}
