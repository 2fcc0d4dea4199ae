//! The placements of a sweep, which put fields at the edges of memory elements and of memory.

use ipu_isa::{Address, Target};

use super::free::Request;
use super::{Block, Density, Placer};
use crate::case::{Arrangement, Case, Storage};
use crate::error::Result;

impl Placer {
    /// Places `block` if the case's arrangement moves it, and says whether it does.
    pub(super) fn arrange(&mut self, block: &Block, case: &Case) -> Result<bool> {
        let Some(starts) = starts(block, &case.arrangement, self.target) else {
            return Ok(false);
        };
        let region = block.request(self.target).within;
        let bytes = (block.bytes() + block.field.padding).max(1);
        for start in starts {
            let request = Request {
                bytes,
                align: 1,
                within: start.max(region.start)..(start + bytes).min(region.end),
            };
            let storage = Storage::Data(block.index);
            if (self.allocate_for(storage, case, &request, Density::Packed)).is_ok() {
                self.settle(block, start);
                return Ok(true);
            }
        }
        let name = &block.field.name;
        let error = name.error(format!("this placement has no room for `{}`", name.value));
        let cure = "pin the field with `address`, or leave the placement out of the sweep";
        Err(error.help(cure).into())
    }
}

/// The addresses that the arrangement allows, best first.
fn starts(block: &Block, arrangement: &Arrangement, target: Target) -> Option<Vec<Address>> {
    let (bytes, align) = (block.bytes(), block.field.ty.data_align());
    let before = |edge: Address, bytes: u32| Address(edge.0.saturating_sub(bytes) / align * align);
    let next = |&edge: &Address| Some(target.element(edge)?.end);
    let edges = std::iter::successors(Some(target.memory().start), next);
    Some(match arrangement {
        Arrangement::Unaligned => edges.map(|edge| edge + align).collect(),
        Arrangement::ElementEnd => edges.map(|edge| before(edge, bytes)).collect(),
        Arrangement::Straddle => edges.map(|edge| before(edge, bytes / 2)).collect(),
        Arrangement::MemoryEnd(name) if *name == block.field.name.value => {
            let bytes = (bytes + block.field.padding).max(1);
            vec![before(target.memory().end, bytes)]
        }
        Arrangement::Default | Arrangement::Packed | Arrangement::MemoryEnd(_) => return None,
    })
}
