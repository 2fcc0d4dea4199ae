//! Each tile's memory from the bottom up: code, room for exchange code, stacks, tables, buffers.

use super::allocate::{Allocation, allocate, footprint};
use super::plan::{Block, Job, Stage};
use super::stacks::Stacks;
use super::storage::{BufferId, Purpose, Storage};
use super::tables::{Symbols, Tables, Writer};
use crate::exchange::{RECEIVE_CODE_BYTES, SEND_CODE_BYTES};
use crate::memory::TileMemory;
use crate::{Error, Graph, Result, TileId};
use ipu_asm::Image;
use ipu_isa::{Address, BANK_BYTES};
use rayon::prelude::*;

/// Data keeps at least this far from code, since instruction fetch runs ahead.
const FETCH_MARGIN: u32 = 256;

/// One tile that is in use.
#[derive(Debug)]
pub(crate) struct TileImage {
    pub(crate) stacks: Stacks,
    pub(crate) tables: Tables,
    /// Its buffers.
    pub(crate) buffers: Vec<BufferId>,
    pub(crate) memory: TileMemory,
}

pub(super) struct Layout<'a> {
    pub(super) graph: &'a Graph,
    pub(super) image: &'a Image,
    /// The bytes of each context's stack.
    pub(super) stack: u32,
    pub(super) symbols: &'a Symbols,
    pub(super) names: &'a [String],
    pub(super) jobs: &'a [Vec<Vec<Job>>],
}

/// The bytes of exchange code that each tile would need. A multicast is sent once.
fn exchange_code(blocks: &[Block], tiles: usize) -> Vec<u32> {
    let mut bytes = vec![0_u32; tiles];
    for stage in blocks.iter().flat_map(|block| &block.stages) {
        let Stage::Exchange(exchange) = stage else {
            continue;
        };
        let mut sent = foldhash::HashSet::default();
        for route in &exchange.routes {
            let transfer = route.transfer;
            let sends = sent.insert((route.from, transfer.from.address, transfer.bytes));
            for (end, each) in [
                (transfer.from, SEND_CODE_BYTES * u32::from(sends)),
                (transfer.to, RECEIVE_CODE_BYTES),
            ] {
                bytes[end.tile.index()] =
                    bytes[end.tile.index()].saturating_add(each * transfer.pieces);
            }
        }
    }
    bytes
}

impl Layout<'_> {
    /// Gives every buffer its address, and returns the image of each tile that is in use.
    pub(super) fn place(
        &self,
        storage: &mut Storage,
        blocks: &[Block],
    ) -> Result<Vec<Option<TileImage>>> {
        let mut buffers = vec![Vec::new(); self.jobs.len()];
        for (id, buffer) in (0..)
            .zip(&storage.buffers)
            .filter(|(_, buffer)| !buffer.life.is_empty())
        {
            buffers[buffer.tile.index()].push(id);
        }
        let exchange_code = exchange_code(blocks, self.jobs.len());
        let place = |(tile, buffers): (usize, Vec<BufferId>)| {
            let used = !(buffers.is_empty() && self.jobs[tile].is_empty());
            used.then(|| {
                self.place_tile(storage, TileId(tile as u32), buffers, exchange_code[tile])
            })
            .transpose()
        };
        // The lowest tile's error is the one reported, on any number of threads.
        let placed: Vec<Result<_>> = buffers.into_par_iter().enumerate().map(place).collect();
        let mut tiles = Vec::new();
        for tile in placed {
            tiles.push(tile?.map(|(image, allocation)| {
                allocation
                    .addresses
                    .into_iter()
                    .for_each(|(id, address)| storage.buffers[id as usize].address = address);
                image
            }));
        }
        let fill = |(tile, jobs): (&mut Option<TileImage>, &Vec<Vec<Job>>)| {
            tile.iter_mut().try_for_each(|tile| {
                self.tables(tile.tables.base, Some(storage), jobs)
                    .map(|tables| tile.tables = tables)
            })
        };
        tiles
            .par_iter_mut()
            .zip(self.jobs)
            .map(fill)
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<()>>()?;
        Ok(tiles)
    }

    fn tables(
        &self,
        base: Address,
        storage: Option<&Storage>,
        jobs: &[Vec<Job>],
    ) -> Result<Tables> {
        Writer {
            graph: self.graph,
            symbols: self.symbols,
            storage,
            tables: Tables {
                base,
                ..Tables::default()
            },
        }
        .write(jobs)
    }

    fn place_tile(
        &self,
        storage: &Storage,
        tile: TileId,
        buffers: Vec<BufferId>,
        exchange_code: u32,
    ) -> Result<(TileImage, Allocation)> {
        let (target, segments) = (self.graph.target(), self.image.segments());
        let (start, end) = (target.memory().start.0, target.memory().end.0);
        let code_end = segments
            .iter()
            .filter(|segment| segment.is_code)
            .map(|segment| segment.range().end.0)
            .max()
            .unwrap_or(start);
        // Exchange code is code too, so it may fill up the kernels' memory element.
        let has_data = self.image.end().0 > code_end;
        let exchange_end = if has_data {
            self.image.end().0
        } else {
            code_end
        }
        .saturating_add(exchange_code)
        .min(end);
        let above_code = exchange_end
            .max((code_end + FETCH_MARGIN).next_multiple_of(BANK_BYTES))
            .next_multiple_of(8);
        let stacks = Stacks {
            start: Address(above_code),
            each: self.stack,
        };
        let tables = self.tables(
            stacks.start + stacks.bytes(),
            None,
            &self.jobs[tile.index()],
        )?;
        let mut memory = TileMemory {
            tile,
            capacity: end - start,
            code: (above_code - start).saturating_sub(exchange_code),
            exchange_code,
            stacks: stacks.bytes(),
            tables: tables.bytes.len().try_into().unwrap_or(u32::MAX),
            ..TileMemory::default()
        };
        let floor = tables.base.0.saturating_add(memory.tables);
        if floor > end {
            return Err(Error::OutOfMemory {
                what: "the program itself".into(),
                memory: memory.into(),
            });
        }
        let allocation = allocate(target, &storage.buffers, buffers.clone(), floor);
        let fullest = buffers
            .iter()
            .filter(|&&id| storage.buffer(id).life.contains(&allocation.peak.1));
        let sizes: Vec<_> = fullest
            .map(|&id| (footprint(storage.buffer(id)), id))
            .collect();
        memory.data = sizes.iter().fold(0, |sum, size| size.0.saturating_add(sum));
        memory.list(sizes, |id| describe(storage, self.names, id));
        if let Some(id) = allocation.failed {
            let buffer = storage.buffer(id);
            let region = if buffer.interleaved {
                " in interleaved memory"
            } else {
                ""
            };
            let alone = if buffer.avoids.is_empty() {
                ""
            } else {
                ", in memory elements of its own"
            };
            let what = format!(
                "{} bytes of {}{region}{alone}",
                buffer.bytes,
                describe(storage, self.names, id)
            );
            return Err(Error::OutOfMemory {
                what,
                memory: memory.into(),
            });
        }
        Ok((
            TileImage {
                stacks,
                tables: Tables {
                    base: tables.base,
                    ..Tables::default()
                },
                buffers,
                memory,
            },
            allocation,
        ))
    }
}

/// How messages name a buffer.
pub(crate) fn describe(storage: &Storage, names: &[String], id: BufferId) -> String {
    match &storage.buffer(id).purpose {
        Purpose::Variable(variable) => format!("`{}`", storage.variables[*variable as usize].name),
        Purpose::Transit(name) => format!("a temporary of `{}`", names[*name]),
        Purpose::Values(_) => "the values of a field".into(),
    }
}
