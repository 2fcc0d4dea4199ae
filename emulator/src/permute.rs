//! The byte and half-word permutations, which both pipes have (manual, table 3.15).

/// Picks four bytes, lowest first: 0 to 3 are those of `x`, and 4 to 7 those of `y`.
#[inline(always)]
fn pick(x: u32, y: u32, bytes: [u32; 4]) -> u32 {
    let byte = |place: usize| {
        let word = if bytes[place] < 4 { x } else { y };
        (word >> (bytes[place] % 4 * 8) & 0xff) << (place * 8)
    };
    byte(0) | byte(1) | byte(2) | byte(3)
}

macro_rules! permutations {
    ($($name:ident = $bytes:expr;)*) => {
        $(#[inline(always)]
        pub(crate) fn $name(x: u32, y: u32) -> u32 {
            pick(x, y, $bytes)
        })*
    };
}

permutations! {
    sort4x16lo = [0, 1, 4, 5];
    sort4x16hi = [2, 3, 6, 7];
    roll16 = [2, 3, 4, 5];
    roll8r = [1, 2, 3, 4];
    roll8l = [3, 4, 5, 6];
    sort8x8lo = [0, 2, 4, 6];
    sort8x8hi = [1, 3, 5, 7];
    shuf8x8lo = [0, 4, 1, 5];
    shuf8x8hi = [2, 6, 3, 7];
    swap8 = [1, 0, 3, 2];
    sort8 = [0, 2, 1, 3];
}
