//! Where each tile reads an operand of an element-wise operation.

use super::Share;
use crate::{Graph, Program, Result, Tensor, TileId};
use std::collections::BTreeMap;

/// A row is sent whole to each tile if it is at most so many times a tile's share of the result.
const LONGEST_ROW: usize = 8;

/// An operand in the shape of the result.
pub(super) struct Source {
    whole: Tensor,
    /// Views of it that lie on one tile each.
    local: BTreeMap<TileId, Tensor>,
}

impl Source {
    /// Many tiles need different pieces of a broadcast row, which its tile would send one by one.
    /// One multicast of all of it is far quicker.
    pub(super) fn new(
        graph: &mut Graph,
        program: &mut Program,
        operand: &Tensor,
        out: &Tensor,
    ) -> Result<Self> {
        let shape = out.shape();
        let whole = operand.broadcast(&shape)?;
        let (row, order, mut local) = (whole.unbroadcast(), out.storage_order(), BTreeMap::new());
        let outermost = order.iter().find(|&&axis| shape[axis] > 1);
        if row.len() > 1 && outermost.is_some_and(|&axis| row.shape()[axis] == 1) {
            let tiles = graph.tile_mapping(&out.dim_shuffle(&order)?)?;
            if tiles.len() > 1 && row.len() <= LONGEST_ROW * (out.len() / tiles.len()) {
                let mut copies = Vec::new();
                for (tile, _) in &tiles {
                    let copy = graph.add_variable("broadcast", row.scalar(), &row.shape())?;
                    graph.set_tile(&copy, *tile)?;
                    local.insert(*tile, copy.broadcast(&shape)?);
                    copies.push(copy.flatten());
                }
                let rows = row.flatten().broadcast(&[tiles.len(), row.len()])?;
                program.copy(&rows, &Tensor::concat(&copies, 0)?)?;
            }
        }
        Ok(Self { whole, local })
    }

    /// The elements that go with a share of the result.
    pub(super) fn part(&self, share: &Share) -> Result<Tensor> {
        share.of(self.local.get(&share.tile()).unwrap_or(&self.whole))
    }
}
