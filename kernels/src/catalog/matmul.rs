//! Matrix products on the AMP units, their packers, and the convolution.

use super::*;

pub(super) const HEADERS: &[Source] = &[
    source!("matmul/block.h"),
    source!("matmul/matmul.h"),
    source!("matmul/sweep.h"),
];

const PACKED_HALVES_IN: &str = "Input<Vector<half, ONE_PTR, 16, true>>";
const PACKED_HALVES_OUT: &str = "Output<Vector<half, ONE_PTR, 16, true>>";
const FLOAT_PARTIALS: &str = "InOut<Vector<float, ONE_PTR, 8, true>>";
const HALF_PARTIALS: &str = "InOut<Vector<half, ONE_PTR, 8, true>>";

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "MatMulF32": Supervisor in "matmul/f32.S" {
            a: FLOATS_IN, b: "Input<Vector<float, ONE_PTR, 16, true>>", c: FLOAT_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
        } where [different_elements("a", "c")]
        "MatMulF32Until": Supervisor in "matmul/f32.S" {
            a: FLOATS_IN, b: "Input<Vector<float, ONE_PTR, 16, true>>", c: FLOAT_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
            now: "Input<unsigned>", until: UNSIGNED,
        } where [different_elements("a", "c")]
        "MatMulF16F32": Supervisor in "matmul/f16_f32.S" {
            a: HALVES_IN, b: PACKED_HALVES_IN, c: FLOAT_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
        } where [different_elements("a", "c")]
        "MatMulF16": Supervisor in "matmul/f16.S" {
            a: HALVES_IN, b: PACKED_HALVES_IN, c: HALF_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
        } where [different_elements("a", "c")]
        "MatMulF8": Supervisor in "matmul/f8.S" {
            a: "Input<Vector<unsigned char, ONE_PTR, 8>>",
            b: "Input<Vector<unsigned char, ONE_PTR, 16, true>>", c: HALF_PARTIALS,
            aStride: UNSIGNED, bStride: UNSIGNED, cStride: UNSIGNED,
            height: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, mode: UNSIGNED,
            aFormat: UNSIGNED, bFormat: UNSIGNED, scale: "int",
        } since Ipu21 where [different_elements("a", "c")]
        "PackF32": Multi in "matmul/pack.S" {
            b: FLOATS_IN, packed: "Output<Vector<float, ONE_PTR, 16, true>>",
            bStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED, negate: UNSIGNED,
        }
        "PackF16F32": Multi in "matmul/pack.S" {
            b: HALVES_IN, packed: PACKED_HALVES_OUT,
            bStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED,
        }
        "PackF16": Multi in "matmul/pack.S" {
            b: HALVES_IN, packed: PACKED_HALVES_OUT,
            bStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED,
        }
        "Conv1x4F16": Supervisor in "conv/slic_f16.S" {
            in: HALVES_IN, weights: HALVES_IN, out: HALVES_OUT, positions: UNSIGNED,
        } since Ipu2 where [different_elements("in", "out")]
    }
}
