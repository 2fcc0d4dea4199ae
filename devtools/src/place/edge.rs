//! The placements of a sweep, which put fields at the edges of memory elements and of memory.

use ipu_host::RoomRequest;
use ipu_isa::abi::Storage;
use ipu_isa::{Address, Target};

use super::{Block, Density, Placer};
use crate::case::{Arrangement, Case};
use crate::error::Result;

impl Placer {
    /// Places `block` if the case's arrangement moves it, and says whether it does.
    pub(super) fn arrange(&mut self, block: &Block, case: &Case) -> Result<bool> {
        let Some(starts) = starts(block, &case.arrangement, self.target) else {
            return Ok(false);
        };
        if starts.into_iter().any(|start| self.put(block, start, case)) {
            return Ok(true);
        }
        let name = &block.field.name;
        let error = name.error(format!("this placement has no room for `{}`", name.value));
        let cure = "pin the field with `address`, or leave the placement out of the sweep";
        Err(error.help(cure).into())
    }

    /// Places `block` at `start` if it may lie there, and says whether it may.
    pub(super) fn put(&mut self, block: &Block, start: Address, case: &Case) -> bool {
        let region = block.request(self.target).within;
        let bytes = (block.bytes() + block.field.padding).max(1);
        let request = RoomRequest {
            bytes,
            align: 1,
            within: start.max(region.start)..(start + bytes).min(region.end),
        };
        self.fit(block, &request, case)
    }

    /// The same for the lowest place that `request` allows.
    pub(super) fn fit(&mut self, block: &Block, request: &RoomRequest, case: &Case) -> bool {
        let start = self.allocate_for(Storage::Data(block.index), case, request, Density::Packed);
        start.map(|start| self.settle(block, start)).is_ok()
    }
}

/// The start of each memory element, and then the end of memory.
pub(super) fn edges(target: Target) -> impl Iterator<Item = Address> {
    let next = move |&edge: &Address| Some(target.element(edge)?.end);
    std::iter::successors(Some(target.memory().start), next)
}

/// The addresses that the arrangement allows, best first.
fn starts(block: &Block, arrangement: &Arrangement, target: Target) -> Option<Vec<Address>> {
    let (bytes, align) = (block.bytes(), block.field.ty.data_align());
    let before = |edge: Address, bytes: u32| Address(edge.0.saturating_sub(bytes) / align * align);
    let edges = edges(target);
    Some(match arrangement {
        Arrangement::Unaligned => edges.map(|edge| edge + align).collect(),
        Arrangement::ElementEnd => edges.map(|edge| before(edge, bytes)).collect(),
        Arrangement::Straddle => edges.map(|edge| before(edge, bytes / 2)).collect(),
        Arrangement::MemoryEnd(name) if *name == block.field.name.value => {
            let bytes = (bytes + block.field.padding).max(1);
            vec![before(target.memory().end, bytes)]
        }
        _ => return None,
    })
}
