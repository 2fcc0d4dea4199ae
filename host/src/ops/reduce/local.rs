//! The first stage of a reduction: each tile reduces the elements that it holds.

use super::kernel::{self, Block, STAGE_CYCLES, WORKERS, estimate};
use super::operation::{Reduction, partial_type};
use super::tree::Partial;
use crate::{Graph, Program, Result, Tensor, TileId};
use std::collections::BTreeMap;
use std::ops::Range;

const NAME: &str = "reduce/on-tile";
/// A row of so many elements has a strip for every worker, whatever its type.
const WIDE: usize = 4 * WORKERS;
/// The most elements of a few rows that are sent as they are: their receivers need room for them.
const MOST_UNREDUCED: usize = 16 * 1024;

/// The shape `[batches, height, width]`, of which the middle axis is reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extent {
    batches: usize,
    height: usize,
    width: usize,
}

impl Extent {
    pub(super) fn new(batches: usize, height: usize, width: usize) -> Self {
        Self {
            batches,
            height,
            width,
        }
    }

    pub(super) fn results(self) -> usize {
        self.batches * self.width
    }

    /// The largest box that starts a range of its elements: the box's first result, and its extent.
    fn leading_box(self, range: &Range<usize>) -> (usize, Self) {
        let (area, len) = (self.height * self.width, range.len());
        let (row, column) = (range.start % area / self.width, range.start % self.width);
        let extent = if column != 0 || len < self.width {
            Self::new(1, 1, len.min(self.width - column))
        } else if row != 0 || len < area {
            Self::new(1, (len / self.width).min(self.height - row), self.width)
        } else {
            Self::new(len / area, self.height, self.width)
        };
        (range.start / area * self.width + column, extent)
    }
}

/// Ranges of the input that make up an extent, and bear on consecutive results from `first` on.
struct Region {
    first: usize,
    extent: Extent,
    ranges: Vec<Range<usize>>,
}

/// Groups a tile's ranges: rows over the same results are stacked, and like batches are joined.
fn regions(whole: Extent, ranges: Vec<Range<usize>>) -> Vec<Region> {
    let mut stacks = BTreeMap::new();
    for mut range in ranges {
        while !range.is_empty() {
            let (first, extent) = whole.leading_box(&range);
            let stack = stacks.entry((first, extent.width)).or_insert(Region {
                first,
                extent: Extent {
                    height: 0,
                    ..extent
                },
                ranges: Vec::new(),
            });
            let end = range.start + extent.results() * extent.height;
            stack.extent.height += extent.height;
            stack.ranges.push(range.start..end);
            range.start = end;
        }
    }
    let mut regions: Vec<Region> = Vec::new();
    for stack in stacks.into_values() {
        let Extent { height, width, .. } = stack.extent;
        match regions.last_mut() {
            Some(last)
                if (last.extent.height, last.extent.width) == (height, width)
                    && last.first + last.extent.results() == stack.first =>
            {
                last.extent.batches += stack.extent.batches;
                last.ranges.extend(stack.ranges);
            }
            _ => regions.push(stack),
        }
    }
    regions
}

/// A block, and the results that its own bear on. Those of a shared batch all bear on the same.
struct Part {
    results: Range<usize>,
    block: Block,
}

impl Part {
    /// Whether its rows can serve as its partials. A strip's overhead makes a few wide rows cheaper
    /// to send than to reduce.
    fn needs_no_vertex(&self) -> bool {
        let (block, scalar) = (&self.block, self.block.input.scalar());
        let few_wide_rows = block.height <= 3
            && block.width == self.results.len()
            && block.width >= WIDE
            && block.input.len() <= MOST_UNREDUCED;
        (block.height == 1 || few_wide_rows)
            && scalar == partial_type(scalar)
            && block.operation == block.operation.of_partials()
    }
}

/// The work of all tiles, in the order of the results.
pub(super) struct Parts {
    parts: Vec<Part>,
    results: usize,
}

impl Parts {
    /// The parts that reduce the vector `input`, and that bring in the `old` results.
    pub(super) fn find(
        graph: &Graph,
        input: &Tensor,
        whole: Extent,
        operation: Reduction,
        old: Option<&Tensor>,
    ) -> Result<Self> {
        let mut found = Self {
            parts: Vec::new(),
            results: whole.results(),
        };
        found.add(graph, input, whole, operation)?;
        if let Some(old) = old {
            let row = Extent::new(1, 1, old.len());
            found.add(graph, old, row, operation.of_partials())?;
        }
        found.parts.sort_by_key(|part| part.results.start);
        Ok(found)
    }

    fn add(
        &mut self,
        graph: &Graph,
        input: &Tensor,
        whole: Extent,
        operation: Reduction,
    ) -> Result<()> {
        for (tile, ranges) in graph.tile_mapping(input)? {
            for region in regions(whole, ranges) {
                let block = Block {
                    tile,
                    input: input.select(&region.ranges)?,
                    height: region.extent.height,
                    width: region.extent.width,
                    operation,
                };
                self.push(region.first, region.extent.batches, block)?;
            }
        }
        Ok(())
    }

    /// Adds a block. If it would leave workers idle for long, they share each batch's rows instead.
    fn push(&mut self, first: usize, batches: usize, mut block: Block) -> Result<()> {
        let (scalar, height, width) = (block.input.scalar(), block.height, block.width);
        // Shares of a run start on whole vectors.
        let grain = if width == 1 { 8 / scalar.size() } else { 1 };
        let share = height.div_ceil(WORKERS).next_multiple_of(grain as usize);
        let shared = batches * estimate(scalar, WORKERS, share, width) + STAGE_CYCLES;
        if width >= WIDE || shared >= estimate(scalar, batches, height, width) {
            let results = first..first + batches * width;
            if height == 1 {
                block.width = results.len();
            }
            self.parts.push(Part { results, block });
            return Ok(());
        }
        let by_batch = block.input.reshape(&[batches, height * width])?;
        for batch in 0..batches {
            self.parts.push(Part {
                results: first + batch * width..first + (batch + 1) * width,
                block: Block {
                    input: by_batch.index(batch)?,
                    height: share,
                    ..block
                },
            });
        }
        Ok(())
    }

    /// The tiles that hold some of the input, in ascending order.
    pub(super) fn tiles(&self) -> Vec<TileId> {
        let mut tiles: Vec<_> = self.parts.iter().map(|part| part.block.tile).collect();
        tiles.sort_unstable();
        tiles.dedup();
        tiles
    }

    /// Whether each result has just one partial.
    pub(super) fn are_complete(&self) -> bool {
        let partials = self.parts.iter().map(|part| part.block.results());
        partials.sum::<usize>() == self.results
    }

    /// Computes the results of complete parts.
    pub(super) fn finish(
        self,
        graph: &mut Graph,
        program: &mut Program,
        output: Option<&Tensor>,
    ) -> Result<Tensor> {
        let blocks: Vec<_> = self.parts.into_iter().map(|part| part.block).collect();
        kernel::execute(graph, program, NAME, &blocks, output)
    }

    /// Computes the partials.
    pub(super) fn reduce(self, graph: &mut Graph, program: &mut Program) -> Result<Vec<Partial>> {
        let (ready, work): (Vec<_>, Vec<_>) =
            self.parts.into_iter().partition(Part::needs_no_vertex);
        let mut partials = Vec::new();
        for Part { results, block } in ready {
            add_partials(&mut partials, block.tile, &results, &block.input)?;
        }
        if work.is_empty() {
            return Ok(partials);
        }
        let (targets, blocks): (Vec<_>, Vec<_>) =
            work.into_iter().map(|p| (p.results, p.block)).unzip();
        let (values, mut start) = (kernel::execute(graph, program, NAME, &blocks, None)?, 0);
        for (results, block) in targets.iter().zip(&blocks) {
            let values = values.slice(0, start..start + block.results())?;
            add_partials(&mut partials, block.tile, results, &values)?;
            start += values.len();
        }
        Ok(partials)
    }
}

/// Cuts a vector into partials that each bear on `results`.
fn add_partials(
    partials: &mut Vec<Partial>,
    tile: TileId,
    results: &Range<usize>,
    values: &Tensor,
) -> Result<()> {
    for start in (0..values.len()).step_by(results.len()) {
        partials.push(Partial {
            tile,
            first: results.start,
            values: values.slice(0, start..start + results.len())?,
        });
    }
    Ok(())
}
