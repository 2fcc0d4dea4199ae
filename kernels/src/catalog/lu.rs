//! The steps of LU factorization.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("lu/eliminate.h")];

const INDICES_IN: &str = "Input<Vector<unsigned, ONE_PTR>>";

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "LuBlock": Multi in "lu/block.S" {
            left: FLOATS_IN, top: FLOATS_IN, block: FLOATS_IN_OUT,
            leftStride: UNSIGNED, topStride: UNSIGNED, blockStride: UNSIGNED,
            depth: UNSIGNED, width: UNSIGNED, height: UNSIGNED,
        }
        "LuColumn": Multi in "lu/column.S" {
            core: FLOATS_IN, panel: FLOATS_IN_OUT,
            coreStride: UNSIGNED, panelStride: UNSIGNED, depth: UNSIGNED, height: UNSIGNED,
        }
        "LuCopy": Multi in "lu/copy.S" {
            from: FLOATS_IN, to: FLOATS_OUT, stride: UNSIGNED, width: UNSIGNED, height: UNSIGNED,
        }
        "LuPanel": Supervisor in "lu/panel.S" {
            strip: FLOATS_IN_OUT, pivotRow: FLOATS_OUT, order: "InOut<Vector<unsigned, ONE_PTR>>",
            pivots: "Output<Vector<unsigned, ONE_PTR>>", firstZero: "InOut<unsigned>",
            stride: UNSIGNED, height: UNSIGNED, first: UNSIGNED, width: UNSIGNED, count: UNSIGNED,
            origin: UNSIGNED, pivoting: UNSIGNED,
        } where [different_elements("strip", "pivotRow"), scratch("pivotRow")]
        "LuSwap": Multi in "lu/swap.S" {
            strip: FLOATS_IN_OUT, pivots: INDICES_IN, width: UNSIGNED, count: UNSIGNED,
        }
        "PermuteRows": Multi in "lu/permute.S" {
            from: "Input<Vector<float, ONE_PTR>>", order: INDICES_IN,
            to: "Output<Vector<float, ONE_PTR>>", width: UNSIGNED, height: UNSIGNED,
        }
        "LuCore": Supervisor in "lu/core.S" {
            core: FLOATS_IN_OUT, coreStride: UNSIGNED, depth: UNSIGNED,
        }
        "LuRow": Multi in "lu/row.S" {
            core: FLOATS_IN, panel: FLOATS_IN_OUT,
            coreStride: UNSIGNED, panelStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED,
        }
    }
}
