//! The byte and half-word permutations, which both pipes have (manual, table 3.15).

use crate::vector::Vector;
use ipu_isa::Op;

/// Picks four bytes, lowest first: 0 to 3 are those of `x`, and 4 to 7 those of `y`.
#[inline(always)]
fn pick(x: u32, y: u32, bytes: [u32; 4]) -> u32 {
    let byte = |place: usize| {
        let word = if bytes[place] < 4 { x } else { y };
        (word >> (bytes[place] % 4 * 8) & 0xff) << (place * 8)
    };
    byte(0) | byte(1) | byte(2) | byte(3)
}

/// Applies one to each lane. Each is compiled with its own bytes as constants.
#[inline(always)]
pub(crate) fn permute<V: Vector>(op: Op, x: V, y: V) -> V {
    op.permute(
        #[inline(always)]
        |bytes| x.zip(y, |x, y| pick(x, y, bytes)),
    )
}
