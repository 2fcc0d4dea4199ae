//! Moves what overflows a bucket into others, as near as there is room.

use super::deal::Deal;
use super::measure::{Cut, Measure};
use super::{Capacity, Geometry, PartitionerOptions};
use std::cmp::Reverse;
use std::ops::Range;

/// A run of the dealt entries that becomes one sub-group.
#[derive(Clone)]
pub(super) struct Piece {
    /// The bucket that it was dealt to.
    pub owner: usize,
    pub entries: Range<usize>,
}

/// Each bucket's pieces, or else the number of entries for which there is no room.
pub(super) fn balance(
    geometry: &Geometry,
    options: PartitionerOptions,
    deal: &Deal,
) -> Result<Vec<Vec<Piece>>, usize> {
    let buckets = geometry.buckets();
    let mut balancer = Balancer {
        deal,
        options,
        measure: Measure::new(geometry, options.actual_worker_costs),
        room: vec![geometry.capacity - geometry.end_markers(); buckets],
        held: vec![Vec::new(); buckets],
    };
    let hands = deal.hands.iter().cloned().enumerate();
    let mut overflow = Vec::from_iter(hands.map(|(owner, entries)| Piece { owner, entries }));
    let (rectangle, row_group) = (geometry.splits.z, geometry.splits.y * geometry.splits.z);
    let reaches = if options.force_spills {
        // The last resort is a piece's own bucket, which may be the only one.
        vec![rectangle, buckets, row_group, 1]
    } else {
        for piece in &mut overflow {
            balancer.place(piece, piece.owner, Cut::BetweenRows);
        }
        vec![rectangle, row_group, buckets]
    };
    for (level, reach) in reaches.into_iter().enumerate() {
        for cut in [Cut::BetweenRows, Cut::Anywhere] {
            overflow.retain(|piece| !piece.entries.is_empty());
            overflow.sort_by_key(|piece| (Reverse(piece.entries.len()), piece.owner));
            for piece in &mut overflow {
                balancer.spill(piece, reach, cut, options.force_spills && level < 3);
            }
        }
    }
    match overflow.iter().map(|piece| piece.entries.len()).sum() {
        0 => Ok(balancer.held),
        unplaced => Err(unplaced),
    }
}

struct Balancer<'a> {
    deal: &'a Deal,
    options: PartitionerOptions,
    measure: Measure<'a>,
    room: Vec<Capacity>,
    held: Vec<Vec<Piece>>,
}

impl Balancer<'_> {
    /// Offers a piece to the group of `reach` buckets that its owner is in.
    fn spill(&mut self, piece: &mut Piece, reach: usize, cut: Cut, away: bool) {
        let own = piece.owner % reach;
        let first = piece.owner - own;
        // Buckets travel upwards, so the one just below the owner is nearest, and the one above farthest.
        let steps = usize::from(away)..reach;
        let offsets = steps.map(|step| if away { own + step } else { own + reach - step });
        let candidates = offsets.map(|offset| first + offset % reach);
        let mut candidates =
            Vec::from_iter(candidates.filter(|&bucket| self.room[bucket].values > 0));
        if !away && !self.options.optimise_for_speed {
            candidates.sort_by_key(|&bucket| {
                Reverse((self.room[bucket].values, self.room[bucket].forward))
            });
        }
        for bucket in candidates {
            if piece.entries.is_empty() {
                break;
            }
            self.place(piece, bucket, cut);
        }
    }

    /// Moves as much of the start of a piece as fits into a bucket.
    fn place(&mut self, piece: &mut Piece, bucket: usize, cut: Cut) {
        let entries = &self.deal.entries[piece.entries.clone()];
        let (count, size) = self.measure.fitting(entries, self.room[bucket], cut);
        if count > 0 {
            let start = piece.entries.start;
            piece.entries.start += count;
            self.room[bucket] = self.room[bucket] - size;
            self.held[bucket].push(Piece {
                owner: piece.owner,
                entries: start..start + count,
            });
        }
    }
}
