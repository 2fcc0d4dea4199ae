//! Three 21-bit addresses in a register pair, as `tapack` makes them (manual 2.9.4.1.2).
//!
//! ```text
//!        31        21 20          0
//! low  | third[10:0]  | first     |
//! high | third[20:11] | second    |     bit 31 of the high word is clear
//! ```

use crate::vector::Vector;
use ipu_isa::Address;

const BITS: u32 = 21;
const MASK: u32 = (1 << BITS) - 1;
/// The bits of the third address that the low word holds.
const SPLIT: u32 = u32::BITS - BITS;

#[inline(always)]
pub(crate) fn pack<V: Vector>([first, second, third]: [V; 3]) -> [V; 2] {
    let upper = third.mask(MASK).right(SPLIT);
    [
        first.mask(MASK).or(third.left(BITS)),
        second.mask(MASK).or(upper.left(BITS)),
    ]
}

#[inline(always)]
pub(crate) fn unpack<V: Vector>([low, high]: [V; 2]) -> [V; 3] {
    let third = low.right(BITS).or(high.right(BITS).left(SPLIT));
    [low.mask(MASK), high.mask(MASK), third.mask(MASK)]
}

/// The low and the high word that `tapack` makes of three addresses.
pub fn pack_addresses(addresses: [Address; 3]) -> [u32; 2] {
    pack(addresses.map(|address| address.0))
}
