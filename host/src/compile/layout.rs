//! Each tile's memory from the bottom up: the linked image, its own program, stacks, tables, buffers.

use super::allocate::{Allocation, allocate, footprint};
use super::plan::Job;
use super::stacks::Stacks;
use super::storage::{BufferId, Storage};
use super::supervisor::TileProgram;
use super::tables::{Symbols, Tables, Writer};
use crate::memory::TileMemory;
use crate::{Error, Graph, Result, TileId};
use ipu_asm::Image;
use ipu_isa::{Address, BANK_BYTES};
use rayon::prelude::*;
use std::ops::Range;

/// Data keeps at least this far from code, since instruction fetch runs ahead.
const FETCH_MARGIN: u32 = 256;

/// One tile that is in use.
#[derive(Debug)]
pub(crate) struct TileImage {
    /// Where its own program may lie.
    pub(super) room: Range<Address>,
    pub(crate) program: TileProgram,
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
    /// The words that the loops and calls of a tile's own program keep.
    pub(super) kept_words: u32,
    pub(super) symbols: &'a Symbols,
    pub(super) names: &'a [String],
    pub(super) jobs: &'a [Vec<Vec<Job>>],
}

impl Layout<'_> {
    /// Gives every buffer its address, and returns the image of each tile that is in use.
    /// `program_bytes` are set aside on each for its own program.
    pub(super) fn place(
        &self,
        storage: &mut Storage,
        program_bytes: &[u32],
    ) -> Result<Vec<Option<TileImage>>> {
        let mut buffers = vec![Vec::new(); self.jobs.len()];
        for (id, buffer) in (0..)
            .zip(&storage.buffers)
            .filter(|(_, buffer)| !buffer.life.is_empty())
        {
            buffers[buffer.tile.index()].push(id);
        }
        let place = |(tile, buffers): (usize, Vec<BufferId>)| {
            let used = !(buffers.is_empty() && self.jobs[tile].is_empty());
            used.then(|| {
                self.place_tile(storage, TileId(tile as u32), buffers, program_bytes[tile])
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

    /// The room for a program of so many bytes, or all that there is. It fills up a memory element, since
    /// no buffer may share one with a row.
    fn room(&self, bytes: u32) -> Range<Address> {
        let (target, segments) = (self.graph.target(), self.image.segments());
        let (code, data): (Vec<_>, Vec<_>) = segments.iter().partition(|segment| segment.is_code);
        let code_end = code
            .iter()
            .map(|it| it.range().end)
            .max()
            .unwrap_or(target.memory().start);
        let limit = target.executable().end.0;
        let from = |start: Address, limit: u32| {
            let start = start.0.next_multiple_of(8);
            let end = (start + bytes.min(limit) + FETCH_MARGIN)
                .next_multiple_of(BANK_BYTES)
                .min(limit);
            Address(start)..Address(start.max(end.saturating_sub(FETCH_MARGIN)))
        };
        let Some(data_start) = data
            .iter()
            .map(|it| it.address.0)
            .filter(|&it| it >= code_end.0)
            .min()
        else {
            return from(code_end, limit);
        };
        let before = from(code_end, limit.min(data_start / BANK_BYTES * BANK_BYTES));
        let (size, after) = (
            |room: &Range<Address>| room.end.0 - room.start.0,
            from(self.image.end(), limit),
        );
        if size(&before) >= bytes.min(size(&after)) {
            before
        } else {
            after
        }
    }

    fn place_tile(
        &self,
        storage: &Storage,
        tile: TileId,
        buffers: Vec<BufferId>,
        exchange_code: u32,
    ) -> Result<(TileImage, Allocation)> {
        let target = self.graph.target();
        let (start, end) = (target.memory().start.0, target.memory().end.0);
        let room = self.room(exchange_code);
        let exchange_code = exchange_code.min(room.end.0 - room.start.0);
        let above_code = (room.end.0 + FETCH_MARGIN)
            .max(self.image.end().0)
            .next_multiple_of(8);
        let stacks = Stacks {
            start: Address(above_code),
            each: self.stack,
        };
        let tables = self.tables(
            stacks.pointer() + (4 * Stacks::kept_word(self.kept_words)).next_multiple_of(8),
            None,
            &self.jobs[tile.index()],
        )?;
        let mut memory = TileMemory {
            tile,
            capacity: end - start,
            code: (above_code - start).saturating_sub(exchange_code),
            exchange_code,
            stacks: tables.base.0 - stacks.start.0,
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
        let allocation = allocate(target, &storage.buffers, &buffers, floor);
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
                room,
                program: TileProgram::default(),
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
    storage.holder(names, id).to_string()
}
