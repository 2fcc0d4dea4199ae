//! Products with a sparse matrix of fixed pattern, element by element, and the packing and summing around them.

use super::*;

pub(super) const HEADERS: &[Source] = &[];

const LIST: &str = "Input<Vector<unsigned short, ONE_PTR>>";
const WORK: &str = "Input<Vector<unsigned, ONE_PTR>>";

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "StaticSparseF32": Multi in "sparse_static/rows.S" {
            out: FLOATS_OUT, in: FLOATS_IN, values: "Input<Vector<float, ONE_PTR>>",
            offsets: LIST, counts: LIST, work: WORK, rowBytes: UNSIGNED,
        } where [different_elements("offsets", "in")]
        "StaticSparseF16": Multi in "sparse_static/rows.S" {
            out: HALVES_OUT, in: HALVES_IN, values: "Input<Vector<half, ONE_PTR>>",
            offsets: LIST, counts: LIST, work: WORK, rowBytes: UNSIGNED,
        } where [different_elements("offsets", "in")]
        "StaticPackF32": Multi in "sparse_static/pack.S" {
            out: FLOATS_OUT, in: FLOATS_IN, rows: LIST, count: UNSIGNED, groups: UNSIGNED,
        }
        "StaticPackF16": Multi in "sparse_static/pack.S" {
            out: HALVES_OUT, in: HALVES_IN, rows: LIST, count: UNSIGNED, groups: UNSIGNED,
        }
        "StaticSumF32": Multi in "sparse_static/sum.S" {
            out: FLOATS_OUT, in: FLOATS_IN, terms: UNSIGNED, groups: UNSIGNED,
        }
        "StaticSumF16": Multi in "sparse_static/sum.S" {
            out: HALVES_OUT, in: HALVES_IN, terms: UNSIGNED, groups: UNSIGNED,
        }
    }
}
