//! Where a tile of the C600 sits, and the delays that follow, from the published formulas. Tiles
//! are physical ids.

pub const TILES: u32 = 1472;

fn row(tile: u32) -> i64 {
    i64::from(tile >> 6)
}

fn half(tile: u32) -> i64 {
    i64::from(tile >> 5 & 1)
}

fn position(tile: u32) -> i64 {
    let column = i64::from(tile >> 2 & 15);
    if column < 8 { column } else { 15 - column }
}

fn displacement(from: u32, to: u32) -> i64 {
    let turn = match (to & 3, half(to)) {
        (0, 0) | (1, 1) => 1,
        (0 | 1, _) => 5,
        (2, 0) | (3, 1) => 2,
        _ => 4,
    };
    6 * (position(to) - position(from) - (half(from) ^ i64::from(from & 1))) + turn
}

/// The bit that a send needs in its control field.
pub fn direction(from: u32, to: u32) -> u32 {
    if displacement(from, to) > 0 { 1 } else { 2 }
}

/// The cycles from a word's send to the one in which the receiver's mux must name the sender.
pub fn to_mux(from: u32, to: u32) -> i64 {
    let slope = if half(to) == 1 { 3 } else { 5 };
    let crossing = if half(from) > half(to) { 16 } else { 0 };
    displacement(from, to).abs() - 30
        + 2 * (row(from) - row(to))
        + slope * (position(from) - position(to))
        + crossing
}

/// The cycles from a tile's mux to its memory.
pub fn to_memory(tile: u32) -> i64 {
    52 + 2 * row(tile)
}

/// The cycles between a tile and the place where barriers are counted.
pub fn to_barrier(tile: u32) -> i64 {
    match half(tile) {
        0 => row(tile) + 5 * position(tile),
        _ => row(tile) + 3 * position(tile) + 16,
    }
}

#[test]
fn the_formulas_give_the_published_delays() {
    let pairs = [
        (0, 2),
        (0, 1),
        (0, 28),
        (28, 0),
        (0, 60),
        (0, 1408),
        (1408, 0),
        (1471, 0),
    ];
    let delays = pairs.map(|(from, to)| to_mux(from, to));
    assert_eq!(delays, [-28, -25, -22, 46, -25, -73, 15, 31]);
}
