//! The names that a package gives to its code.

use std::collections::BTreeMap;
use std::ops::Range;

use ipu_isa::Address;

use super::PackageError;
use super::wire::Struct;

/// The tile of a region that every tile has.
const ALL_TILES: u32 = u32::MAX;

/// The debug map. Symbols name the linked code that all tiles share, and regions all other code.
#[derive(Clone, Debug, Default)]
pub(super) struct Symbols {
    symbols: BTreeMap<Address, String>,
    regions: Vec<Region>,
}

#[derive(Clone, Debug)]
struct Region {
    tile: u32,
    addresses: Range<Address>,
    name: String,
}

impl Symbols {
    /// Reads a list of symbols, and the list of regions that follows it.
    pub fn read(root: Struct, list: usize) -> Result<Self, PackageError> {
        let symbols = root.each(list, |it| Ok((Address(it.u32(0)), it.text(0)?)))?;
        let regions = root.each(list + 1, |region| {
            let start = Address(region.u32(4));
            Ok(Region {
                tile: region.u32(0),
                addresses: start..start + region.u32(8),
                name: region.text(0)?,
            })
        })?;
        let symbols = symbols.into_iter().collect();
        Ok(Self { symbols, regions })
    }

    /// An address of a tile as a name and an offset, if the map covers it.
    pub fn name(&self, tile: u32, address: Address) -> Option<String> {
        let covers =
            |it: &&Region| [tile, ALL_TILES].contains(&it.tile) && it.addresses.contains(&address);
        let region = self.regions.iter().find(covers)?;
        let symbol = self.symbols.range(..=address).next_back();
        let symbol = symbol.filter(|_| region.tile == ALL_TILES);
        let (start, name) = symbol.unwrap_or((&region.addresses.start, &region.name));
        Some(format!("{name}+{:#x}", address.0 - start.0))
    }
}
