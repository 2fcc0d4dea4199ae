//! The control of the loops of dynamic sparse products.

use super::*;

pub(super) const HEADERS: &[Source] = &[];

pub(super) fn vertices() -> Vec<Vertex> {
    catalog! {
        "SparseWalk": Worker in "sparse_control/walk.S" {
            distances: "Input<Vector<unsigned short, ONE_PTR>>",
            place: "InOut<Vector<unsigned, ONE_PTR>>", next: "Output<unsigned>",
            xParts: UNSIGNED, yParts: UNSIGNED, start: UNSIGNED, returns: UNSIGNED,
        }
    }
}
