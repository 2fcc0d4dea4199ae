//! The steps of LU factorization.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("lu/eliminate.h"), source!("lu/narrow.h")];

const INDICES_IN: &str = "Input<Vector<unsigned, ONE_PTR>>";
const INDICES_IN_OUT: &str = "InOut<Vector<unsigned, ONE_PTR>>";

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "LuOffer": Supervisor in "lu/pivot.S" {
            panel: FLOATS_IN_OUT, left: FLOATS_IN_OUT, offers: FLOATS_IN_OUT, sent: FLOATS_OUT,
            core: FLOATS_IN_OUT, picks: INDICES_IN_OUT, order: INDICES_IN_OUT, live: INDICES_IN_OUT,
            band: UNSIGNED, quads: UNSIGNED, first: UNSIGNED, height: UNSIGNED,
        }
        "LuEliminate": Supervisor in "lu/pivot.S" {
            panel: FLOATS_IN_OUT, left: FLOATS_IN_OUT, offers: FLOATS_IN_OUT, sent: FLOATS_OUT,
            core: FLOATS_IN_OUT, picks: INDICES_IN_OUT, order: INDICES_IN_OUT, live: INDICES_IN_OUT,
            band: UNSIGNED, quads: UNSIGNED, first: UNSIGNED, height: UNSIGNED,
        }
        "LuCorner": Supervisor in "lu/corner.S" { core: FLOATS_IN_OUT }
        "LuRows": Multi in "lu/rows.S" {
            panel: FLOATS_IN_OUT, left: FLOATS_OUT, core: FLOATS_IN, done: "Input<unsigned>",
            first: UNSIGNED, height: UNSIGNED,
        }
        "LuPick": Multi in "lu/pick.S" {
            block: FLOATS_IN, picks: INDICES_IN, rows: FLOATS_OUT,
            first: UNSIGNED, height: UNSIGNED, until: UNSIGNED,
        } where [scratch("rows")]
        "LuSolve": Multi in "lu/solve.S" {
            rows: FLOATS_IN, picks: INDICES_IN, core: FLOATS_IN, weights: FLOATS_OUT, until: UNSIGNED,
        } where [scratch("weights")]
        "LuSplit": Multi in "lu/split.S" {
            from: FLOATS_IN, order: INDICES_IN, lower: FLOATS_IN_OUT, upper: FLOATS_IN_OUT,
            first: "Input<unsigned>", count: UNSIGNED, height: UNSIGNED, below: "int",
        }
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
            strip: FLOATS_IN_OUT, pivotRow: FLOATS_OUT, order: INDICES_IN_OUT,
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
