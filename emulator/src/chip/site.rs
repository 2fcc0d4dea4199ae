//! Where tiles lie on the chip. The figures are those of programs that run on a C600.

use ipu_isa::Target;
use std::fmt;

/// A tile's physical id, by which a mux selects it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(pub u32);

impl Site {
    /// Logical numbers snake through pairs of tiles, up one column and down the next.
    pub const fn of_logical(number: u32, target: Target) -> Self {
        let (rows, pair) = (target.tiles() / 64, number / 2);
        let (strip, along) = (pair / rows, pair % rows);
        let row = if strip % 2 == 1 {
            rows - 1 - along
        } else {
            along
        };
        Self(64 * row + 4 * (strip / 2) + strip % 2 + 2 * (number % 2))
    }

    /// The id, for indexing.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The other tile of its pair.
    #[inline]
    pub const fn partner(self) -> Self {
        Self(self.0 ^ 2)
    }

    /// Which side of the fabric it is on.
    #[inline]
    pub(crate) const fn half(self) -> i32 {
        self.0 as i32 >> 5 & 1
    }

    /// Its position along the fabric.
    #[inline]
    pub(crate) const fn x(self) -> i32 {
        (self.0 as i32 >> 2 ^ (7 * self.half())) & 7
    }

    /// Its distance from the fabric.
    #[inline]
    pub(crate) const fn row(self) -> i32 {
        self.0 as i32 >> 6
    }

    /// How far a word travels along the fabric, with a sign for its direction.
    #[inline]
    pub(crate) const fn travel(self, to: Self) -> i32 {
        let entry = match (to.0 & 3, to.half()) {
            (0, 0) | (1, 1) => 1,
            (0 | 1, _) => 5,
            (2, 0) | (3, 1) => 2,
            _ => 4,
        };
        6 * (to.x() - self.x() - (self.half() ^ (self.0 as i32 & 1))) + entry
    }

    /// The direction bit, 1 or 2, that a send from here needs in order to reach a tile.
    #[inline]
    pub const fn direction(self, to: Self) -> u8 {
        if self.travel(to) > 0 { 1 } else { 2 }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tile {}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn select_delays_are_those_of_the_c600() {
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
        let delays = pairs.map(|(from, to)| crate::select_delay(Site(from), Site(to)));
        assert_eq!(delays, [-28, -25, -22, 46, -25, -73, 15, 31]);
    }

    #[test]
    fn every_logical_tile_has_a_site_of_its_own() {
        for &target in Target::ALL {
            let mut ids =
                Vec::from_iter((0..target.tiles()).map(|it| Site::of_logical(it, target).0));
            ids.sort_unstable();
            assert_eq!(ids, Vec::from_iter(0..target.tiles()));
        }
    }
}
