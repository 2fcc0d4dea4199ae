//! Products with a dynamic block-sparse matrix on the AMP units, and their packers.

use super::*;

pub(super) const HEADERS: &[Source] = &[];

const BUCKETS: &str = "Vector<Input<Vector<unsigned short, ONE_PTR>>, SPAN>";

/// The three passes for each block size of each pair of types.
macro_rules! passes {
    ($($suffix:literal: $input:literal, $partial:literal, [$($block:literal),*];)*) => {
        [$($(passes!($block, $suffix, $input, $partial)),*),*].concat()
    };
    ($block:literal, $suffix:literal, $input:literal, $partial:literal) => {{
        let values = concat!("Vector<Input<Vector<", $input, ", ONE_PTR, 8>>, ONE_PTR>");
        let dense = concat!("Input<Vector<", $input, ", ONE_PTR, 8>>");
        let partials = concat!("InOut<Vector<", $partial, ", ONE_PTR, 8, true>>");
        let mut rows = catalog! {
            "Forward": Supervisor in "sparse_block/forward.S" {
                r: values, metaInfo: BUCKETS, s: dense, q: partials, subGroupId: UNSIGNED,
                zeroCount: UNSIGNED, numZ: UNSIGNED, sStride: UNSIGNED, qStride: UNSIGNED,
            } where [DifferentElements("s", "q")]
            "GradA": Supervisor in "sparse_block/grad_a.S" {
                r: values, metaInfo: BUCKETS, s: dense, q: partials, subGroupId: UNSIGNED,
                zeroCount: UNSIGNED, numZ: UNSIGNED, sStride: UNSIGNED, qStride: UNSIGNED,
                scratch: concat!("Output<Vector<", $input, ", ONE_PTR, 8>>"),
            } where [DifferentElements("s", "q")]
            "GradW": Supervisor in "sparse_block/grad_w.S" {
                rGrad: partials, metaInfo: "Input<Vector<unsigned short, ONE_PTR>>",
                qGrad: dense, s: dense, subGroupId: "Input<unsigned short>",
                zeroCount: UNSIGNED, numZ: UNSIGNED, numX: UNSIGNED, numY: UNSIGNED,
            } where [DifferentElements("s", "rGrad")]
        };
        rows[0].name = concat!("SparseBlockForward", $block, $suffix);
        rows[1].name = concat!("SparseBlockGradA", $block, $suffix);
        rows[2].name = concat!("SparseBlockGradW", $block, $suffix);
        rows
    }};
}

pub(super) fn vertices() -> Vec<Vertex> {
    let passes = passes! {
        "F32": "float", "float", [4, 8];
        "F16F32": "half", "float", [4, 8, 16];
        "F16": "half", "half", [4, 8, 16];
    };
    let packers = catalog! {
        "SparseBlockPackF32": Multi in "sparse_block/pack.S" {
            in: FLOATS_IN, out: "Output<Vector<float, ONE_PTR, 8>>",
            numZ: UNSIGNED, width: UNSIGNED, inStride: UNSIGNED,
        }
        "SparseBlockPackF16": Multi in "sparse_block/pack.S" {
            in: HALVES_IN, out: HALVES_OUT, numZ: UNSIGNED, width: UNSIGNED, inStride: UNSIGNED,
        }
    };
    [passes, packers].concat()
}
