//! Finds the capacity that a given pattern needs.

use super::balance::balance;
use super::deal::Deal;
use super::measure::{Cut, Measure};
use super::{Capacity, Geometry, PartitionerOptions};

/// The search stops within one part in this many of a capacity that is too small.
const PRECISION: usize = 64;

const UNBOUNDED: Capacity = Capacity {
    values: usize::MAX,
    forward: usize::MAX,
    grad_a: usize::MAX,
};

/// What each bucket would hold if nothing moved.
fn needs(geometry: &Geometry, deal: &Deal) -> impl Iterator<Item = Capacity> {
    let mut measure = Measure::new(geometry, false);
    deal.hands.iter().map(move |hand| {
        let (_, size) = measure.fitting(&deal.entries[hand.clone()], UNBOUNDED, Cut::BetweenRows);
        size + geometry.end_markers()
    })
}

pub(super) fn without_spills(geometry: &Geometry, deal: &Deal) -> Capacity {
    geometry.aligned(needs(geometry, deal).fold(Capacity::default(), Capacity::max))
}

/// Balancing is greedy, so more room does not always help: the result is one that was seen to fit.
pub(super) fn with_spills(
    geometry: &Geometry,
    options: PartitionerOptions,
    deal: &Deal,
) -> Capacity {
    let fits = |capacity| {
        balance(
            &Geometry {
                capacity,
                ..*geometry
            },
            options,
            deal,
        )
        .is_ok()
    };
    if geometry.check().is_ok() && fits(geometry.capacity) {
        return geometry.capacity;
    }
    let floor = geometry.aligned(geometry.capacity);
    let ceiling = without_spills(geometry, deal).max(floor);
    let total = needs(geometry, deal).fold(Capacity::default(), |sum, need| sum + need);
    let mean = total.zip(total, |amount, _| amount.div_ceil(geometry.buckets()));

    let mut enough = geometry.aligned(mean).max(floor);
    while enough != ceiling && !fits(enough) {
        let grown = enough.zip(ceiling, |amount, most| {
            amount.saturating_add(amount / 4 + 1).min(most)
        });
        enough = geometry.aligned(grown);
    }

    // Usually one of the three amounts was short. Bisection takes back what the others gained.
    let amounts: [fn(&mut Capacity) -> &mut usize; 3] = [
        |room| &mut room.values,
        |room| &mut room.forward,
        |room| &mut room.grad_a,
    ];
    for amount in amounts {
        let mut low = *amount(&mut { floor });
        let mut next = low;
        while *amount(&mut enough) - low > *amount(&mut enough) / PRECISION {
            let mut trial = enough;
            *amount(&mut trial) = next;
            trial = geometry.aligned(trial);
            if trial == enough {
                break;
            } else if fits(trial) {
                enough = trial;
            } else {
                low = *amount(&mut trial);
            }
            next = low.midpoint(*amount(&mut enough));
        }
    }
    enough
}
