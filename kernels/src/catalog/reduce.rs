//! Reductions of rows and of columns, and the rounding of their results to half.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("reduce/fold.h")];

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "ReduceRowsF32": Multi in "reduce/rows.S" {
            in: "Input<Vector<float, ONE_PTR>>", out: "Output<Vector<float, ONE_PTR>>",
            operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED,
        }
        "ReduceRowsF16": Multi in "reduce/rows.S" {
            in: "Input<Vector<half, ONE_PTR>>", out: "Output<Vector<float, ONE_PTR>>",
            operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED,
        }
        "ReduceRowsI32": Multi in "reduce/rows.S" {
            in: "Input<Vector<int, ONE_PTR>>", out: "Output<Vector<int, ONE_PTR>>",
            operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED,
        }
        "ReduceRowsU32": Multi in "reduce/rows.S" {
            in: "Input<Vector<unsigned, ONE_PTR>>", out: "Output<Vector<unsigned, ONE_PTR>>",
            operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED,
        }
        "ReduceColumnsF32": Multi in "reduce/columns.S" {
            in: "Input<Vector<float, ONE_PTR>>", out: "Output<Vector<float, ONE_PTR>>",
            operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED, width: UNSIGNED,
        }
        "ReduceColumnsF16": Multi in "reduce/columns.S" {
            in: "Input<Vector<half, ONE_PTR>>", out: "Output<Vector<float, ONE_PTR>>",
            operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED, width: UNSIGNED,
        }
        "ReduceColumnsI32": Multi in "reduce/columns.S" {
            in: "Input<Vector<int, ONE_PTR>>", out: "Output<Vector<int, ONE_PTR>>",
            operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED, width: UNSIGNED,
        }
        "ReduceColumnsU32": Multi in "reduce/columns.S" {
            in: "Input<Vector<unsigned, ONE_PTR>>", out: "Output<Vector<unsigned, ONE_PTR>>",
            operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED, width: UNSIGNED,
        }
        "ReduceNarrow": Multi in "reduce/narrow.S" {
            in: "Input<Vector<float, ONE_PTR>>", out: "Output<Vector<half, ONE_PTR, 4>>",
            count: UNSIGNED,
        }
    }
}
