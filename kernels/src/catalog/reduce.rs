//! Reductions of rows and of columns, and the rounding of their results to half.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("reduce/fold.h")];

macro_rules! variants {
    ($($in:literal -> $out:literal: $rows:literal, $columns:literal;)*) => {
        catalog! {$(
            $rows: Multi in "reduce/rows.S" {
                in: concat!("Input<Vector<", $in, ", ONE_PTR>>"),
                out: concat!("Output<Vector<", $out, ", ONE_PTR>>"),
                operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED,
            }
            $columns: Multi in "reduce/columns.S" {
                in: concat!("Input<Vector<", $in, ", ONE_PTR>>"),
                out: concat!("Output<Vector<", $out, ", ONE_PTR>>"),
                operation: UNSIGNED, rows: UNSIGNED, height: UNSIGNED, width: UNSIGNED,
            }
        )*}
    };
}

pub(super) fn vertices() -> Vec<Vertex> {
    let folds = variants! {
        "float" -> "float": "ReduceRowsF32", "ReduceColumnsF32";
        "half" -> "float": "ReduceRowsF16", "ReduceColumnsF16";
        "int" -> "int": "ReduceRowsI32", "ReduceColumnsI32";
        "unsigned" -> "unsigned": "ReduceRowsU32", "ReduceColumnsU32";
    };
    let narrow = catalog! {
        "ReduceNarrow": Multi in "reduce/narrow.S" {
            in: "Input<Vector<float, ONE_PTR>>", out: "Output<Vector<half, ONE_PTR, 4>>",
            count: UNSIGNED,
        }
    };
    [folds, narrow].concat()
}
