//! The steps of Householder QR factorization.

use super::*;

pub(super) const HEADERS: &[Source] = &[source!("qr/group.h")];

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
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
