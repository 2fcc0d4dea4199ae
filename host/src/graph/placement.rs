//! Mapping tensors to tiles, and asking where they are.

use super::{Graph, TileId};
use crate::{Error, Result, Tensor};
use ipu_isa::abi::Scalar;
use std::collections::BTreeMap;
use std::ops::Range;

/// A tile is not worth using for fewer bytes of a tensor than this.
const LEAST_BYTES: usize = 128;
/// The width of the vector units in bytes.
const GRAIN_BYTES: usize = 8;

impl Graph {
    /// Puts every element of a tensor on one tile, wherever it was before.
    pub fn set_tile(&mut self, tensor: &Tensor, tile: TileId) -> Result<()> {
        self.check_tile(tile)?;
        tensor.check_graph(self.id)?;
        let (most, mut pieces) = (self.target().memory_bytes() as usize, 0);
        tensor.runs_in_any_order(|variable, run| {
            pieces += if run.stride > 1 { run.len } else { 1 };
            if pieces > most {
                let problem = format!("{tensor:?} has more separate pieces than {tile} has bytes");
                return Err(Error::argument("set_tile", problem));
            }
            let mapping = &mut self.variables[variable as usize].mapping;
            match run.stride {
                0 => mapping.assign(run.start..run.start + 1, tile),
                1 => mapping.assign(run.start..run.start + run.len, tile),
                _ => (0..run.len)
                    .map(|index| run.start + index * run.stride)
                    .for_each(|at| mapping.assign(at..at + 1, tile)),
            }
            Ok(())
        })
    }

    /// Deals a tensor's row-major elements to tiles from tile 0 on: at least 128 bytes to each, in
    /// whole vectors of 8 bytes.
    pub fn map_linearly(&mut self, tensor: &Tensor) -> Result<()> {
        let size = tensor.scalar().size() as usize;
        self.map_in_grains(tensor, GRAIN_BYTES / size, LEAST_BYTES / size)
    }

    /// The same, in multiples of `grain` elements and with at least `least` on each tile.
    pub fn map_in_grains(&mut self, tensor: &Tensor, grain: usize, least: usize) -> Result<()> {
        let (flat, len) = (tensor.flatten(), tensor.len());
        let share = len
            .div_ceil(self.tiles as usize)
            .max(least)
            .clamp(1, len.max(1));
        let share = share.next_multiple_of(grain.clamp(1, len.max(1)));
        for (tile, start) in (0..).zip((0..len).step_by(share)) {
            self.set_tile(&flat.slice(0, start..len.min(start + share))?, TileId(tile))?;
        }
        Ok(())
    }

    /// Where a tensor is: for each tile that has some of it, the ranges of its row-major elements.
    /// Tiles and ranges are in ascending order.
    pub fn tile_mapping(&self, tensor: &Tensor) -> Result<Vec<(TileId, Vec<Range<usize>>)>> {
        tensor.check_graph(self.id)?;
        let (mut tiles, mut position) = (BTreeMap::<TileId, Vec<Range<usize>>>::new(), 0);
        tensor.runs(|variable, mut run| {
            let variable = &self.variables[variable as usize];
            while run.len != 0 {
                let (interval, tile) = variable.locate(run.start)?;
                let (count, ranges) = (
                    run.count_within(interval.end - run.start),
                    tiles.entry(tile).or_default(),
                );
                match ranges.last_mut() {
                    Some(last) if last.end == position => last.end += count,
                    _ => ranges.push(position..position + count),
                }
                position += count;
                run.skip(count);
            }
            Ok(())
        })?;
        Ok(tiles.into_iter().collect())
    }

    /// A new variable with the shape and the tile mapping of `model`.
    pub fn add_variable_like(
        &mut self,
        name: &str,
        scalar: Scalar,
        model: &Tensor,
    ) -> Result<Tensor> {
        let order = model.storage_order();
        let model = model.dim_shuffle(&order)?;
        let mapping = self.tile_mapping(&model)?;
        let (id, stored) = (
            self.variables.len(),
            self.add_variable(name, scalar, &model.shape())?,
        );
        for (tile, ranges) in mapping {
            ranges
                .into_iter()
                .for_each(|range| self.variables[id].mapping.assign(range, tile));
        }
        let mut inverse = order.clone();
        order
            .into_iter()
            .enumerate()
            .for_each(|(place, axis)| inverse[axis] = place);
        stored.dim_shuffle(&inverse)
    }
}
