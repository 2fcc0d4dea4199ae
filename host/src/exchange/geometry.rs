//! Where tiles lie on the chip, and how long a word takes between two of them. The figures are
//! those of programs that run on a C600; for ipu1 and ipu2 they are assumed.

use crate::TileId;
use ipu_isa::Target;

/// A tile's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Site {
    lane: i32,
    /// Which side of the fabric it is on.
    half: i32,
    /// Its position along the fabric.
    x: i32,
    /// Its distance from the fabric.
    pub(super) row: i32,
}

impl Site {
    /// Logical numbers snake through pairs of tiles, up one column and down the next.
    pub(super) fn of(tile: TileId, target: Target) -> Self {
        let (rows, pair) = (target.tiles() / 64, tile.0 / 2);
        let (strip, along) = (pair / rows, pair % rows);
        let row = if strip % 2 == 1 {
            rows - 1 - along
        } else {
            along
        };
        Self::physical(64 * row + 4 * (strip / 2) + strip % 2 + 2 * (tile.0 % 2))
    }

    fn physical(id: u32) -> Self {
        let (id, column) = (id as i32, id as i32 >> 2 & 15);
        Self {
            lane: id & 3,
            half: column / 8,
            x: if column < 8 { column } else { 15 - column },
            row: id >> 6,
        }
    }

    /// The cycles from sending a word here until `to` must select this tile, each by its own clock.
    pub(super) fn select_delay(self, to: Self) -> i32 {
        let entry = match (to.lane, to.half) {
            (0, 0) | (1, 1) => 1,
            (0 | 1, _) => 5,
            (2, 0) | (3, 1) => 2,
            _ => 4,
        };
        let travel = 6 * (to.x - self.x - (self.half ^ (self.lane % 2))) + entry;
        let skew = if to.half == 1 { 3 } else { 5 } * (self.x - to.x);
        let crossing = if self.half == 1 && to.half == 0 {
            16
        } else {
            0
        };
        -30 + travel.abs() + 2 * (self.row - to.row) + skew + crossing
    }

    /// The cycles from selecting a source until its first word is written here.
    pub(super) fn write_delay(self) -> i32 {
        52 + 2 * self.row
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
        let delays = pairs.map(|(from, to)| Site::physical(from).select_delay(Site::physical(to)));
        assert_eq!(delays, [-28, -25, -22, 46, -25, -73, 15, 31]);
    }

    #[test]
    fn every_tile_has_a_site_of_its_own() {
        for &target in Target::ALL {
            let sites = (0..target.tiles()).map(|tile| Site::of(TileId(tile), target));
            let distinct: std::collections::HashSet<_> = sites
                .map(|site| (site.lane, site.half, site.x, site.row))
                .collect();
            assert_eq!(distinct.len(), target.tiles() as usize);
        }
    }
}
