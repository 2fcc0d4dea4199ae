//! What operations may ask about a tensor: how it lies in the tiles' memories, and a constant's values.

use super::{Graph, TileId, Variable};
use crate::element::{self, Element};
use crate::tensor::VariableId;
use crate::{Error, Result, Tensor};
use std::collections::BTreeMap;
use std::ops::Range;

/// Elements of a tensor that lie evenly spaced on one tile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// Ranges of the tensor's row-major elements, in the order of their addresses.
    pub ranges: Vec<Range<usize>>,
    /// Their places, in elements from an 8-byte boundary, if they lie side by side. A vertex can
    /// then read them without a copy.
    pub dense: Option<Range<usize>>,
}

/// For the first element of each interval of a variable, its place among those on its tile.
fn places(variable: &Variable) -> BTreeMap<usize, usize> {
    let mut filled = BTreeMap::<TileId, usize>::new();
    let place = |(interval, tile): (Range<usize>, TileId)| {
        let filled = filled.entry(tile).or_default();
        *filled += interval.len();
        (interval.start, *filled - interval.len())
    };
    variable.mapping.intervals().map(place).collect()
}

/// Joins the dense pieces of a variable that follow each other in memory.
fn join(mut pieces: Vec<(VariableId, Region)>) -> Vec<Region> {
    pieces.sort_by_key(|(id, piece)| (*id, piece.dense.as_ref().map(|dense| dense.start)));
    pieces.dedup_by(|(id, next), (last_id, last)| {
        match (&mut last.dense, &next.dense) {
            (Some(dense), Some(more)) if id == last_id && dense.end == more.start => {
                dense.end = more.end;
            }
            _ => return false,
        }
        last.ranges.append(&mut next.ranges);
        true
    });
    pieces.into_iter().map(|(_, region)| region).collect()
}

impl Graph {
    /// For each tile that has some of a tensor, in ascending order, its regions there. Unlike
    /// [`Graph::tile_mapping`] this follows memory, so it suits work that is free to reorder.
    pub fn regions(&self, tensor: &Tensor) -> Result<Vec<(TileId, Vec<Region>)>> {
        tensor.check_graph(self.id)?;
        let (mut tiles, mut known) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        let mut position = 0;
        tensor.runs(|id, mut run| {
            let variable = &self.variables[id as usize];
            let places = known.entry(id).or_insert_with(|| places(variable));
            while run.len != 0 {
                let (interval, tile) = variable.locate(run.start)?;
                let count = run.count_within(interval.end - run.start);
                let place = places[&interval.start] + run.start - interval.start;
                let piece = Region {
                    ranges: Vec::from_iter(Some(position..position + count)),
                    dense: (count == 1 || run.stride == 1).then_some(place..place + count),
                };
                tiles.entry(tile).or_default().push((id, piece));
                position += count;
                run.skip(count);
            }
            Ok(())
        })?;
        let joined = tiles.into_iter().map(|(tile, pieces)| (tile, join(pieces)));
        Ok(joined.collect())
    }

    /// The row-major values of a tensor, if all its elements belong to constants.
    pub fn constant_values<T: Element>(&self, tensor: &Tensor) -> Result<Option<Vec<T>>> {
        tensor.check_graph(self.id)?;
        if tensor.scalar() != T::SCALAR {
            let problem = format!("{tensor:?} does not hold {}", T::SCALAR);
            return Err(Error::argument("constant_values", problem));
        }
        let (mut bytes, size) = (Vec::new(), size_of::<T>());
        tensor.runs(|id, run| {
            if let Some(contents) = &self.variables[id as usize].contents {
                for at in (0..run.len).map(|index| (run.start + index * run.stride) * size) {
                    bytes.extend(&contents[at..at + size]);
                }
            }
            Ok(())
        })?;
        Ok((bytes.len() == tensor.len() * size).then(|| element::from_bytes(&bytes).collect()))
    }
}
