//! What each loop of `tile/` should leave in memory, worked out on the host.

use half::f16;

/// What one worker was given, and what it left. Each array starts at the worker's first word.
pub struct Share<'a> {
    pub worker: u32,
    pub trips: usize,
    pub rows: u32,
    pub weights: &'a [u32],
    pub x: &'a [u32],
    pub y: &'a [u32],
    pub new_y: &'a [u32],
    pub new_z: &'a [u32],
}

/// Whether `found` is the sum of the terms, but for this share of their magnitudes.
fn is_sum(found: f64, terms: impl Iterator<Item = f64> + Clone, tolerance: f64) -> bool {
    (found - terms.clone().sum::<f64>()).abs() <= tolerance * terms.map(f64::abs).sum::<f64>()
}

pub fn axpy(share: &Share) -> bool {
    (0..2 * share.trips).all(|index| {
        let [mut a, x, mut y] = [share.x[0], share.x[index], share.y[index]].map(f32::from_bits);
        for _ in 0..share.rows {
            a = -a;
            y += a * x;
        }
        y.to_bits() == share.new_y[index]
    })
}

pub fn dot(share: &Share) -> bool {
    let float = |bits| f64::from(f32::from_bits(bits));
    let products = (0..2 * share.trips).map(|index| float(share.x[index]) * float(share.y[index]));
    is_sum(float(share.new_y[256]), products, 1e-6)
}

/// The partial sums of a round gain the products of the next, and leave in the one after. An
/// instruction uses the four halves that the bundle before it loaded, and the next stores its own.
pub fn amp(share: &Share) -> bool {
    let half = |words: &[u32], index: usize| {
        f16::from_bits((words[index / 2] >> (16 * (index % 2))) as u16).to_f64()
    };
    (1..share.trips - 3).all(|round| {
        (0..16).all(|place| {
            let (phase, lane) = (place / 4, place % 4);
            let unit = 8 * (lane / 2) + 2 * phase + lane % 2;
            let products = (0..16).map(|column| {
                half(share.weights, 16 * unit + column)
                    * half(share.x, 16 * (round + 1) - 4 + column)
            });
            let partial = half(share.y, 16 * round - 4 + place);
            let found = half(share.new_z, 16 * (round + 2) + 4 + place);
            is_sum(found, products.chain([partial]), 1e-3)
        })
    })
}

pub fn branchy(share: &Share) -> bool {
    let (mut state, mut sum) = (share.worker * 9973 + 1, 0_u32);
    for _ in 0..share.rows {
        let is_odd = state & 1 == 1;
        state >>= 1;
        if is_odd {
            state ^= 0xb400;
            let entry = state as usize & 15;
            sum = sum.wrapping_add(share.x[entry / 4].to_le_bytes()[entry % 4].into());
        } else {
            sum ^= state;
        }
    }
    sum == share.new_y[0]
}
