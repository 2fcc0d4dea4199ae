//! Histograms: four ways to share out the work, each for two types, with and without absolute values,
//! and a search for keys of several words.

use super::*;

pub(super) const HEADERS: &[Source] =
    &[source!("histogram/below.h"), source!("histogram/stages.h")];

const COUNTS: &str = "Output<Vector<float, ONE_PTR>>";

macro_rules! variants {
    ($($type:literal: $by_limit:literal, $by_data:literal, $regions:literal, $by_search:literal;)*) => {
        catalog! {$(
            $by_limit: Supervisor in "histogram/by_limit.S" {
                data: concat!("Input<Vector<", $type, ", SPAN>>"),
                levels: concat!("Input<Vector<", $type, ", SPAN>>"),
                below: FLOATS_OUT, counts: COUNTS,
            }
            $by_data: Supervisor in "histogram/by_data.S" {
                data: concat!("Input<Vector<", $type, ", SPAN>>"),
                levels: concat!("Input<Vector<", $type, ", SPAN>>"),
                below: FLOATS_OUT, counts: COUNTS,
            }
            $regions: Worker in "histogram/regions.S" {
                data: concat!("Vector<Input<Vector<", $type, ", SPAN>>>"),
                levels: concat!("Input<Vector<", $type, ", SPAN>>"),
                counts: COUNTS,
            }
            $by_search: Supervisor in "histogram/by_search.S" {
                data: concat!("Input<Vector<", $type, ", SPAN>>"),
                levels: concat!("Input<Vector<", $type, ", SPAN>>"),
                rows: FLOATS_OUT, counts: COUNTS, rowCount: UNSIGNED,
            } where [scratch("rows")]
        )*}
    };
}

macro_rules! searches {
    ($($name:literal),*) => {
        catalog! {$(
            $name: Worker in "histogram/search.S" {
                data: "Input<Vector<unsigned, SPAN>>",
                levels: "Input<Vector<unsigned, ONE_PTR>>",
                counts: "Output<Vector<unsigned, ONE_PTR>>",
                length: UNSIGNED, absolute: UNSIGNED,
            }
        )*}
    };
}

pub(super) fn vertices() -> Vec<Vertex> {
    let floats = variants! {
        "float": "HistogramByLimitF32", "HistogramByDataF32", "Histogram2DF32", "HistogramBySearchF32";
        "half": "HistogramByLimitF16", "HistogramByDataF16", "Histogram2DF16", "HistogramBySearchF16";
        "float": "HistogramByLimitAbsF32", "HistogramByDataAbsF32", "Histogram2DAbsF32", "HistogramBySearchAbsF32";
        "half": "HistogramByLimitAbsF16", "HistogramByDataAbsF16", "Histogram2DAbsF16", "HistogramBySearchAbsF16";
    };
    [floats, searches!("HistogramSearch2", "HistogramSearch3")].concat()
}
