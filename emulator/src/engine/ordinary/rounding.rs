//! Stochastic rounding to f16.

use super::binary::magnitude;
use crate::float::half;
use crate::random::Draw;
use crate::vector::Simd;

/// The bits that an f32 loses when it becomes a normal f16.
const DROPPED: u32 = (1 << 13) - 1;
const LEAST_NORMAL: u32 = (127 - 14) << 23;
const TOO_LARGE: u32 = (127 + 16) << 23;

/// Rounds two f32 to one `word` of a result. `fields` is that word of a draw, and `bytes` its third.
/// A value that is too large or not finite gives infinity.
#[inline(always)]
pub(super) fn with_noise<L: Simd>([low, high]: [L; 2], word: u8, fields: L, bytes: L) -> L {
    let sizes = [magnitude(low), magnitude(high)];
    // Less one, zero counts as huge.
    let least = (sizes[0].offset(u32::MAX)).least(sizes[1].offset(u32::MAX));
    let (floor, ceiling) = (L::splat(LEAST_NORMAL - 1), L::splat(TOO_LARGE));
    let beyond = sizes[0].most(sizes[1]).most(ceiling).xor(ceiling);
    if (least.least(floor).xor(floor).or(beyond)).disjoint(L::splat(!0)) {
        let low = low.plus(fields.mask(DROPPED)).mask(!DROPPED);
        return L::narrow([
            low,
            high.plus(fields.right(16).mask(DROPPED)).mask(!DROPPED),
        ]);
    }
    let (draw, lane) = (
        Draw([fields, fields, bytes, bytes]),
        2 * usize::from(word & 1),
    );
    let low = low.zip(draw.half_noise(lane), half::round_with_noise);
    low.or((high.zip(draw.half_noise(lane + 1), half::round_with_noise)).left(16))
}
