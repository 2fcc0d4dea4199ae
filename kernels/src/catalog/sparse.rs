//! Products with a dynamic element-wise sparse matrix: the three passes, each for two types.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("sparse/elements.h"), source!("sparse/strips.h")];

const BUCKET: &str = "Input<Vector<unsigned short, ONE_PTR>>";
const BUCKETS: &str = "Vector<Input<Vector<unsigned short, ONE_PTR>>, SHORT_SPAN>";
const INTERLEAVED: &str = "InOut<Vector<float, ONE_PTR, 16, true>>";

macro_rules! variants {
    ($($type:literal, $dense:ident, $scattered:ident:
        $forward:literal, $grad_a:literal, $transpose:literal, $grad_w:literal;)*) => {
        catalog! {$(
            $forward: Supervisor in "sparse/gather.S" {
                r: concat!("Vector<Input<Vector<", $type, ", ONE_PTR>>, ONE_PTR>"), metaInfo: BUCKETS,
                s: $dense, q: FLOATS_IN_OUT, subGroupId: UNSIGNED, zeroInfo: UNSIGNED,
            } where [different_elements("s", "metaInfo")]
            $grad_a: Supervisor in "sparse/gather.S" {
                r: concat!("Vector<Input<Vector<", $type, ", ONE_PTR>>, ONE_PTR>"), metaInfo: BUCKETS,
                s: $dense, q: FLOATS_IN_OUT, subGroupId: UNSIGNED, zeroInfo: UNSIGNED,
            } where [different_elements("s", "metaInfo"), different_elements("r", "metaInfo")]
            $transpose: Supervisor in "sparse/scatter.S" {
                r: concat!("Vector<Input<Vector<", $type, ", ONE_PTR>>, ONE_PTR>"), metaInfo: BUCKETS,
                s: $scattered, q: $dense, subGroupId: UNSIGNED, zeroInfo: UNSIGNED,
            }
            $grad_w: Supervisor in "sparse/grad_w.S" {
                qGrad: $dense, rGrad: FLOATS_IN_OUT, metaInfo: BUCKET, s: $dense,
                subGroupId: "Input<unsigned short>", zeroInfo: UNSIGNED, numZ: UNSIGNED,
            } where [different_elements("s", "qGrad"), different_elements("s", "metaInfo")]
        )*}
    };
}

pub(super) fn vertices() -> Vec<Vertex> {
    variants! {
        "float", FLOATS_IN, FLOATS_IN_OUT:
            "SparseForwardF32", "SparseGradAF32", "SparseTransposeF32", "SparseGradWF32";
        "half", HALVES_IN, INTERLEAVED:
            "SparseForwardF16", "SparseGradAF16", "SparseTransposeF16", "SparseGradWF16";
    }
}
