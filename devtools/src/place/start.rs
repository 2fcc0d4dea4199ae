//! The placements of a sweep that put one field hard against the start of an element or of memory.

use ipu_host::RoomRequest;
use ipu_isa::{Address, Target};

use super::edge::edges;
use super::{Block, Placer};
use crate::case::{Arrangement, Case};

/// Where the code must start to leave the bottom of memory to a field, if the case asks for that.
/// Pinned addresses are chosen around the code, so with any of them it stays where it is.
pub(crate) fn code_base(case: &Case, target: Target) -> Option<Address> {
    let Arrangement::MemoryStart(name) = &case.arrangement else {
        return None;
    };
    let is_pinned = case.launch.state.is_some()
        || case.launch.stacks.is_some()
        || (case.fields.iter())
            .any(|field| field.address.is_some() || field.table_address.is_some());
    let field = case.fields.iter().find(|field| field.name.value == *name)?;
    let end = target.memory().start + Block::new(0, field).request(target).bytes;
    edges(target).find(|&edge| !is_pinned && edge >= end && edge < target.executable().end)
}

impl Placer {
    /// Places the blocks that the case's arrangement puts at or before a start. Returns the others.
    pub(super) fn arrange_start<'a>(
        &mut self,
        blocks: &[Block<'a>],
        case: &Case,
    ) -> Option<Vec<Block<'a>>> {
        let (Arrangement::MemoryStart(name) | Arrangement::ElementStart(name, _)) =
            &case.arrangement
        else {
            return None;
        };
        let first = blocks.iter().find(|it| it.field.name.value == *name)?;
        let mut others: Vec<_> = blocks
            .iter()
            .filter(|it| it.index != first.index)
            .cloned()
            .collect();
        let Arrangement::ElementStart(_, skip) = case.arrangement else {
            return self
                .put(first, self.target.memory().start, case)
                .then_some(others);
        };
        // In plain memory, any two accesses to one element conflict.
        let region = match blocks.iter().any(|it| it.field.ty.is_interleaved()) {
            true => self.target.interleaved(),
            false => self.target.executable(),
        };
        let mut inner: Vec<_> = edges(self.target)
            .filter(|&it| region.start < it && it < region.end)
            .collect();
        inner.reverse();
        let edge = inner
            .into_iter()
            .find(|&edge| self.put(first, edge, case))?;
        let before = self.target.element(Address(edge.0 - 1))?;
        others.retain(|block| {
            let request = RoomRequest {
                within: before.start + skip..edge,
                ..block.request(self.target)
            };
            // One that is too long for the element ends in it.
            let long =
                Address(edge.0.saturating_sub(request.bytes) / request.align * request.align);
            !(self.fit(block, &request, case) || self.put(block, long, case))
        });
        Some(others)
    }
}
