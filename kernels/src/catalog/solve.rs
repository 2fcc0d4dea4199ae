//! Substitution in a triangular block.

use super::*;

pub(super) const HEADERS: &[Source] = &[];

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "SubstituteF32": Multi in "solve/substitute.S" {
            matrix: FLOATS_IN, b: "Input<Vector<float, ONE_PTR>>", x: FLOATS_OUT,
            bStride: UNSIGNED, bStep: UNSIGNED, order: UNSIGNED, count: UNSIGNED,
            upper: UNSIGNED, unit: UNSIGNED,
        } where [different_elements("matrix", "x"), scratch("x")]
        "SubstituteF16": Multi in "solve/substitute.S" {
            matrix: HALVES_IN, b: "Input<Vector<float, ONE_PTR>>", x: HALVES_OUT,
            bStride: UNSIGNED, bStep: UNSIGNED, order: UNSIGNED, count: UNSIGNED,
            upper: UNSIGNED, unit: UNSIGNED,
        } where [different_elements("matrix", "x"), scratch("x")]
    }
}
