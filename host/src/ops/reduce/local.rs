//! The first stage of a reduction: each tile reduces the elements that it holds.

use super::kernel::{self, Block, STAGE_CYCLES, WORKERS, estimate};
use super::operation::{Reduction, partial_type};
use super::tree::Partial;
use crate::{Graph, Program, Result, Tensor, TileId};
use std::collections::BTreeMap;
use std::ops::Range;

const NAME: &str = "reduce/on-tile";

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
    /// Whether its input can serve as its partials.
    fn is_reduced(&self) -> bool {
        let (block, scalar) = (&self.block, self.block.input.scalar());
        block.height == 1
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
        if width >= 4 * WORKERS || shared >= estimate(scalar, batches, height, width) {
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
        let (ready, work): (Vec<_>, Vec<_>) = self.parts.into_iter().partition(Part::is_reduced);
        let as_partial = |part: Part| Partial {
            first: part.results.start,
            values: part.block.input,
        };
        let mut partials: Vec<_> = ready.into_iter().map(as_partial).collect();
        if work.is_empty() {
            return Ok(partials);
        }
        let (targets, blocks): (Vec<_>, Vec<_>) =
            work.into_iter().map(|p| (p.results, p.block)).unzip();
        let (values, mut start) = (kernel::execute(graph, program, NAME, &blocks, None)?, 0);
        for (results, block) in targets.iter().zip(&blocks) {
            for _ in 0..block.results() / results.len() {
                partials.push(Partial {
                    first: results.start,
                    values: values.slice(0, start..start + results.len())?,
                });
                start += results.len();
            }
        }
        Ok(partials)
    }
}
