//! The steps of LU factorization.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("lu/eliminate.h")];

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
        "LuCore": Supervisor in "lu/core.S" {
            core: FLOATS_IN_OUT, coreStride: UNSIGNED, depth: UNSIGNED,
        }
        "LuRow": Multi in "lu/row.S" {
            core: FLOATS_IN, panel: FLOATS_IN_OUT,
            coreStride: UNSIGNED, panelStride: UNSIGNED, depth: UNSIGNED, width: UNSIGNED,
        }
    }
}
