//! The steps of Householder QR factorization.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("qr/group.h")];

const MASK: &str = "InOut<Vector<unsigned, ONE_PTR, 8>>";

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "QrBegin": Supervisor in "qr/panel.S" {
            vectors: "InOut<Vector<float, ONE_PTR, 8, true>>", x: FLOATS_IN_OUT, mask: MASK,
            above: "InOut<unsigned>", heads: FLOATS_IN_OUT, dots: FLOATS_OUT, sent: FLOATS_OUT,
            height: UNSIGNED, holdsNext: UNSIGNED,
        } where [different_elements("vectors", "x")]
        "QrStep": Supervisor in "qr/panel.S" {
            vectors: "InOut<Vector<float, ONE_PTR, 8, true>>", x: FLOATS_IN_OUT, mask: MASK,
            above: "InOut<unsigned>", heads: FLOATS_IN_OUT, dots: FLOATS_OUT, sent: FLOATS_OUT,
            height: UNSIGNED, holdsNext: UNSIGNED,
            sums: "Input<Vector<float, ONE_PTR, 16, true>>", v: FLOATS_IN_OUT,
            vStride: UNSIGNED, bands: UNSIGNED, holds: UNSIGNED,
        } where [different_elements("vectors", "x")]
        "QrScale": Multi in "qr/scale.S" {
            columns: "InOut<Vector<float, ONE_PTR>>", maxima: "Input<Vector<float, ONE_PTR>>",
            count: UNSIGNED, height: UNSIGNED, back: UNSIGNED, first: "int", shift: UNSIGNED,
        }
        "QrReflector": Supervisor in "qr/reflector.S" {
            column: FLOATS_IN_OUT, v: "Output<Vector<float, ONE_PTR, 8>>",
            tau: "Output<float>", step: "Output<Vector<unsigned, ONE_PTR>>",
            pivot: UNSIGNED, finished: UNSIGNED, groups: UNSIGNED,
        }
        "QrUpdate": Supervisor in "qr/update.S" {
            rows: FLOATS_IN_OUT, v: FLOATS_IN,
            tau: "Input<float>", step: "Input<Vector<unsigned, ONE_PTR>>",
            dots: "Output<Vector<float, ONE_PTR, 8>>",
            first: UNSIGNED, count: UNSIGNED, stride: UNSIGNED, length: UNSIGNED,
        } where [different_elements("rows", "v"), scratch("dots")]
    }
}
