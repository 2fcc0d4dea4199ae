//! The image of each tile. Its program needs the addresses of its buffers, and those lie above the
//! program. So room is set aside by an estimate, and all is done again if that proves too small.

use super::layout::{Layout, TileImage};
use super::plan::{Exchange, Job, Plan};
use super::stacks::Stacks;
use super::storage::Storage;
use super::supervisor::{self, Source};
use crate::exchange::{End, Rows, Transfer};
use crate::{Error, Graph, Result, TileId};
use rayon::prelude::*;

/// The words that a tile is expected to need for each launch, each row, and each transfer into it,
/// besides one for each stretch of memory.
const LAUNCH_WORDS: u32 = 4;
const ROW_WORDS: u32 = 6;
const RECEIPT_WORDS: u32 = 2;
/// The same for its loops and its end.
const OTHER_WORDS: u32 = 64;

/// The bytes of each tile's program.
pub(super) fn estimate(graph: &Graph, jobs: &[Vec<Vec<Job>>], exchanges: &[Exchange]) -> Vec<u32> {
    let mut words = Vec::from_iter(
        jobs.iter()
            .map(|lists| OTHER_WORDS + LAUNCH_WORDS * lists.len() as u32),
    );
    let mut add =
        |tile: TileId, more: u32| words[tile.index()] = words[tile.index()].saturating_add(more);
    let (mut sent, mut last_row) = (foldhash::HashSet::default(), vec![usize::MAX; jobs.len()]);
    for (index, exchange) in exchanges.iter().enumerate() {
        let routes = match exchange {
            Exchange::Routes(routes) => routes,
            Exchange::Broadcast(_, tiles) => {
                let tiles = (0..graph.tiles())
                    .map(TileId)
                    .filter(|&tile| tiles.contains(tile));
                tiles.for_each(|tile| add(tile, 3 * ROW_WORDS));
                continue;
            }
        };
        sent.clear();
        for route in routes {
            let transfer @ Transfer { from, to, .. } = route.transfer;
            // A multicast is sent once.
            if sent.insert((route.from, from.address, transfer.bytes)) {
                add(from.tile, transfer.stretches(from) + 1);
            }
            add(to.tile, transfer.stretches(to) + RECEIPT_WORDS);
            for tile in [from.tile, to.tile] {
                if std::mem::replace(&mut last_row[tile.index()], index) != index {
                    add(tile, ROW_WORDS);
                }
            }
        }
    }
    words
        .into_iter()
        .map(|words| words.saturating_mul(4))
        .collect()
}

fn transfers(exchange: &Exchange, storage: &Storage, tiles: &[Option<TileImage>]) -> Vec<Transfer> {
    match exchange {
        Exchange::Routes(routes) => Vec::from_iter(routes.iter().map(|route| {
            let mut transfer = route.transfer;
            transfer.from.address += storage.buffer(route.from).address;
            transfer.to.address += storage.buffer(route.to).address;
            transfer
        })),
        Exchange::Broadcast(value, followers) => {
            let (owner, end) = (storage.buffer(value.buffer), |tile, address| End {
                tile,
                address,
                stride: 0,
            });
            let from = end(owner.tile, owner.address + value.offset / 4 * 4);
            let others = tiles
                .iter()
                .flatten()
                .filter(|it| it.memory.tile != owner.tile && followers.contains(it.memory.tile));
            let to = others.map(|it| {
                end(
                    it.memory.tile,
                    it.stacks.pointer().0 + 4 * Stacks::DECISION_WORD,
                )
            });
            to.map(|to| Transfer {
                from,
                to,
                bytes: 4,
                pieces: 1,
            })
            .collect()
        }
    }
}

pub(super) fn build(
    layout: &Layout,
    storage: &mut Storage,
    plan: &Plan,
    exchanges: &[Exchange],
    mut wanted: Vec<u32>,
) -> Result<Vec<Option<TileImage>>> {
    let (target, mut is_guess) = (layout.graph.target(), true);
    loop {
        let mut tiles = match layout.place(storage, &wanted) {
            // The estimate is generous, and may be all that does not fit.
            Err(Error::OutOfMemory { .. }) if std::mem::take(&mut is_guess) => {
                wanted.fill(0);
                continue;
            }
            tiles => tiles?,
        };
        let rows = exchanges
            .par_iter()
            .map(|exchange| Rows::new(target, transfers(exchange, storage, &tiles)));
        let source = Source {
            plan,
            storage,
            symbols: layout.symbols,
            rows: &rows.collect::<Vec<_>>(),
        };
        tiles.par_iter_mut().flatten().for_each(|tile| {
            tile.program =
                supervisor::write(source, tile.memory.tile, &tile.tables, tile.room.start);
        });
        let mut all_fit = true;
        for TileImage {
            room,
            program,
            memory,
            ..
        } in tiles.iter_mut().flatten()
        {
            let (bytes, wanted) = (
                4 * program.code.words.len() as u32,
                &mut wanted[memory.tile.index()],
            );
            let (all_code, room) = (
                memory.code + memory.exchange_code,
                room.end.0 - room.start.0,
            );
            (memory.code, memory.exchange_code) = (all_code.saturating_sub(bytes), bytes);
            if bytes > room && *wanted > room {
                let what = format!(
                    "{bytes} bytes of exchange code, of which executable memory can take {room}"
                );
                return Err(Error::OutOfMemory {
                    what,
                    memory: memory.clone().into(),
                });
            } else if bytes > room {
                // Other addresses give another schedule.
                (*wanted, all_fit) = (bytes + bytes / 16, false);
            }
        }
        if all_fit {
            return Ok(tiles);
        }
    }
}
