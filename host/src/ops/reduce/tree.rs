//! The later stages of a reduction: partials become the rows of a table, and a tree of stages
//! reduces its columns.

use super::kernel::{self, Block, STAGE_CYCLES, WORKERS, estimate};
use super::operation::Reduction;
use crate::{Graph, Program, Result, Scalar, Tensor, TileId};
use std::cmp::Reverse;
use std::collections::btree_map::{BTreeMap, Entry};

/// The deepest tree that is considered.
const MOST_STAGES: u32 = 4;
/// A vertex gets a pair of columns for each worker, if the table has so many.
const LEAST_WIDTH: usize = 2 * WORKERS;
/// The exchange spends this long on a transfer, however short it is.
const LEAST_TRANSFER_CYCLES: usize = 2;

/// Values that bear on consecutive results, from `first` on.
pub(super) struct Partial {
    pub(super) tile: TileId,
    pub(super) first: usize,
    pub(super) values: Tensor,
}

/// A view with a column for each result, and as few rows as hold all the partials. The identity
/// fills the gaps.
pub(super) fn table(
    graph: &mut Graph,
    mut partials: Vec<Partial>,
    results: usize,
    operation: Reduction,
) -> Result<Tensor> {
    partials.sort_by_key(|partial| partial.first);
    let scalar = partials[0].values.scalar();
    // A gap is filled from the tile of a partial beside it, so that no one tile sends for them all.
    let mut identities = BTreeMap::new();
    let mut pad = |row: &mut Vec<Tensor>, len, tile| -> Result<()> {
        if len != 0 {
            let identity = match identities.entry(tile) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(operation.identity(graph, scalar, tile)?),
            };
            row.push(identity.broadcast(&[len])?);
        }
        Ok(())
    };
    // A partial joins the row that ends nearest before it.
    let (mut rows, mut ends) = (Vec::<Vec<Tensor>>::new(), BTreeMap::new());
    for Partial {
        tile,
        first,
        values,
    } in partials
    {
        let nearest = ends.range(..=(first, Reverse(0))).next_back();
        let (end, Reverse(row)) = nearest.map_or((0, Reverse(rows.len())), |(&end, _)| end);
        if ends.remove(&(end, Reverse(row))).is_none() {
            rows.push(Vec::new());
        }
        ends.insert((first + values.len(), Reverse(row)), tile);
        pad(&mut rows[row], first - end, tile)?;
        rows[row].push(values);
    }
    for ((end, Reverse(row)), tile) in ends {
        pad(&mut rows[row], results - end, tile)?;
    }
    Tensor::concat(&rows.concat(), 0)?.reshape(&[rows.len(), results])
}

/// How a stage cuts a table into the blocks of its vertices.
#[derive(Clone, Copy)]
struct Cut {
    height: usize,
    width: usize,
}

/// Chooses the stages for tables of one width on so many tiles.
struct Planner {
    scalar: Scalar,
    columns: usize,
    tiles: usize,
}

impl Planner {
    /// The first of so many stages of equal height, with no more blocks than tiles.
    fn cut(&self, rows: usize, stages: u32) -> Cut {
        let tall_enough = |height: &usize| height.saturating_pow(stages) >= rows;
        let height = (1..rows).find(tall_enough).unwrap_or(rows);
        let height = height.max(rows.div_ceil(self.tiles));
        let across = self.tiles / rows.div_ceil(height);
        let width = self.columns.div_ceil(across).next_multiple_of(2);
        let width = width.max(LEAST_WIDTH).min(self.columns);
        Cut { height, width }
    }

    fn cycles(&self, rows: usize, stages: u32) -> usize {
        if stages == 0 {
            return 0;
        }
        let Cut { height, width } = self.cut(rows, stages);
        STAGE_CYCLES
            + height * width.max(LEAST_TRANSFER_CYCLES)
            + estimate(self.scalar, 1, height, width)
            + self.cycles(rows.div_ceil(height), stages - 1)
    }

    fn first_cut(&self, rows: usize) -> Cut {
        let best = (1..=MOST_STAGES).min_by_key(|&stages| self.cycles(rows, stages));
        self.cut(rows, best.unwrap_or(1))
    }
}

/// Reduces the columns of a table on `tiles`, to `output` or else to a new vector.
pub(super) fn combine(
    graph: &mut Graph,
    program: &mut Program,
    mut table: Tensor,
    tiles: &[TileId],
    operation: Reduction,
    output: Option<&Tensor>,
) -> Result<Tensor> {
    let columns = table.shape()[1];
    let planner = Planner {
        scalar: table.scalar(),
        columns,
        tiles: tiles.len(),
    };
    loop {
        let rows = table.len() / columns;
        let Cut { height, width } = planner.first_cut(rows);
        let (down, across) = (rows.div_ceil(height), columns.div_ceil(width));
        let output = output.filter(|_| down == 1);
        // A lone vertex runs where its results belong, which saves an exchange.
        let home = match output {
            Some(output) if across == 1 => Some(graph.tile_mapping(output)?[0].0),
            _ => None,
        };
        let mut blocks = Vec::with_capacity(down * across);
        for index in 0..down * across {
            let (top, left) = (index / across * height, index % across * width);
            let (bottom, right) = (rows.min(top + height), columns.min(left + width));
            blocks.push(Block {
                tile: home.unwrap_or(tiles[index * tiles.len() / (down * across)]),
                input: table.block([top..bottom, left..right])?,
                height,
                width: right - left,
                operation,
            });
        }
        let results = kernel::execute(graph, program, "reduce/combine", &blocks, output)?;
        if down == 1 {
            return Ok(results);
        }
        table = results.reshape(&[down, columns])?;
    }
}
