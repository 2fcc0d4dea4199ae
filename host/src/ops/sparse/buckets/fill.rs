//! Fills the two tensors from balanced buckets.

use super::balance::Piece;
use super::deal::Deal;
use super::{Capacity, Distances, Geometry, Spills, Statistics, encode};
use crate::ops::sparse::Coo;

pub(super) fn fill<T: Copy + Default>(
    geometry: &Geometry,
    matrix: &Coo<T>,
    deal: &Deal,
    held: &[Vec<Piece>],
) -> Buckets<T> {
    let area = geometry.area();
    let mut meta_info = Vec::with_capacity(geometry.meta_info_len());
    let mut values = Vec::with_capacity(geometry.values_len());
    let mut statistics = Statistics {
        capacity: geometry.capacity,
        used: Vec::new(),
        sub_groups: held.iter().map(Vec::len).sum(),
        spills: Spills::default(),
        distances: Distances::none(geometry),
    };
    for (bucket, pieces) in held.iter().enumerate() {
        let holder = geometry.position(bucket);
        let (mut forward, mut grad_a, mut count) = (Vec::new(), Vec::new(), 0);
        for piece in pieces {
            let (owner, entries) = (
                geometry.position(piece.owner),
                &deal.entries[piece.entries.clone()],
            );
            forward.extend(encode::forward(geometry, owner, entries));
            if geometry.separate_grad_a() {
                grad_a.extend(encode::grad_a(geometry, owner, entries));
            }
            if !geometry.dense {
                for entry in entries {
                    values.extend_from_slice(&matrix.values()[entry.source * area..][..area]);
                }
            }
            count += entries.len() * area;
            statistics
                .spills
                .record(holder, owner, entries.len() * area);
            statistics.distances.record(geometry, holder, owner);
        }
        let used = Capacity {
            values: count,
            forward: forward.len(),
            grad_a: grad_a.len(),
        };
        statistics.used.push(used + geometry.end_markers());
        // The zeros of the padding are also the end markers.
        for (words, place) in [
            (forward, geometry.forward_words(bucket)),
            (grad_a, geometry.grad_a_words(bucket)),
        ] {
            meta_info.resize(meta_info.len().max(place.start), 0);
            meta_info.extend(words);
        }
        if !geometry.dense {
            values.resize(geometry.value_range(bucket).end, T::default());
        }
    }
    meta_info.resize(geometry.meta_info_len(), 0);
    meta_info[..geometry.flag_words().end]
        .copy_from_slice(&encode::distances(&statistics.distances));
    if geometry.dense {
        values = matrix.transpose().to_dense();
    }
    Buckets {
        meta_info,
        values,
        statistics,
    }
}

/// The contents of the two tensors that hold a sparse matrix on the chip.
#[doc = include_str!("layout.md")]
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Buckets<T> {
    /// The distances, the flags and each bucket's meta-information. [`Geometry`] gives their places.
    pub meta_info: Vec<u16>,
    /// Each bucket's values, padded with zeros; or the dense transpose.
    pub values: Vec<T>,
    /// How full the buckets are, and what spilled.
    pub statistics: Statistics,
}
