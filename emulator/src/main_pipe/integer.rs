//! The integer operations that differ from the host's.

/// The most negative number has no magnitude, and gives 0 (manual 3.7.4.1).
#[inline(always)]
pub(super) fn abs(x: u32) -> u32 {
    (x as i32).unsigned_abs() & 0x7fff_ffff
}

/// How many bits below the sign are copies of it.
#[inline(always)]
pub(super) fn cms(x: u32) -> u32 {
    (x ^ (x as i32 >> 31) as u32).leading_zeros() - 1
}
