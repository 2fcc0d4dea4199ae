//! One tile of a chip, run again alone. What the chip did for it at each wait has been recorded.

use crate::port::Wait;
use crate::state::Core;
use crate::{Delivery, Stop, Tile};
use ipu_isa::{Csr, Cycles};
use std::sync::Arc;

/// The CSRs that a chip changes while a tile waits.
const CHANGED: [Csr; 2] = [Csr::IncomingDelta, Csr::IncomingDcount];

/// What a [`Chip`](crate::Chip) has done for one of its tiles, apart from reads of the host's memory.
/// A [`Driver`](crate::Driver) records it, and a lone tile can [replay](Tile::replay) it.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pauses: Vec<Pause>,
    /// Whether the tile is in the last of them.
    is_paused: bool,
    size: usize,
}

/// One wait for words or for a barrier.
#[derive(Clone, Debug, Default)]
struct Pause {
    deliveries: Vec<Delivery>,
    /// What their places held afterwards, one after another.
    bytes: Vec<u8>,
    /// The cycle in which the tile went on, and its [`CHANGED`] CSRs.
    end: Option<(u64, [u32; 2])>,
}

/// A tile's place in its script.
#[derive(Clone, Debug)]
pub(crate) struct Replay {
    script: Arc<Script>,
    next: usize,
}

/// Whether the tile waits for other tiles. It may also stop only to hand over a signing.
fn needs_others(core: &Core) -> bool {
    (core.port.wait).is_some_and(|wait| wait != Wait::Data || core.port.is_open)
}

impl Script {
    /// Records one call of [`Driver::run`](crate::Driver::run), which `run` carries out.
    pub fn record(&mut self, tile: &mut Tile, run: impl FnOnce(&mut Tile) -> Stop) -> Stop {
        if let Some(pause) = self.close(tile) {
            let csrs = CHANGED.map(|csr| tile.core.shared[csr as usize]);
            pause.end = Some((tile.core.now, csrs));
        }
        let stop = run(tile);
        if needs_others(&tile.core) {
            self.pauses.push(Pause::default());
            (self.is_paused, self.size) = (true, self.size + size_of::<Pause>());
        }
        stop
    }

    /// Records what has been [delivered](crate::Driver::delivered) to the tile.
    pub fn deliver(&mut self, delivery: Delivery) {
        if let Some(pause) = self.pauses.last_mut().filter(|_| self.is_paused) {
            pause.deliveries.push(delivery);
            self.size += size_of::<Delivery>() + delivery.from.bytes() as usize;
        }
    }

    /// Ends the record, with the tile as the chip has left it.
    pub fn finish(&mut self, tile: &Tile) {
        self.close(tile);
    }

    /// Roughly the bytes that it takes.
    pub const fn size(&self) -> usize {
        self.size
    }

    fn close(&mut self, tile: &Tile) -> Option<&mut Pause> {
        let is_paused = std::mem::take(&mut self.is_paused);
        let pause = self.pauses.last_mut().filter(|_| is_paused)?;
        for Delivery { from, address, .. } in &pause.deliveries {
            let place = &tile.memory.ram()[address.0 as usize..][..from.bytes() as usize];
            pause.bytes.extend_from_slice(place);
        }
        Some(pause)
    }
}

impl Pause {
    /// Writes the items that arrive before a cycle. To write them again changes nothing.
    fn land(&self, tile: &mut Tile, before: u64) {
        let mut rest = &self.bytes[..];
        for delivery in &self.deliveries {
            let Delivery {
                from, to, address, ..
            } = delivery;
            let Some(bytes) = rest.split_off(..from.bytes() as usize) else {
                return;
            };
            let items = before.saturating_sub(to.cycle.0).min(from.items.into());
            let bytes = &bytes[..items as usize * from.item_bytes as usize];
            tile.memory.ram_mut()[address.0 as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}

impl Tile {
    /// Lets a lone tile run as it did on a chip. It must be as it was when it joined that. Each word
    /// appears in the cycle in which it arrived, and past the script the tile stays [waiting](Stop::Waiting).
    pub fn replay(&mut self, script: Arc<Script>) {
        self.core.join();
        self.replay = Some(Replay { script, next: 0 });
    }
}

impl Replay {
    /// Calls `run`, and ends the waits that it stops for.
    pub(crate) fn run(
        mut self,
        tile: &mut Tile,
        deadline: Cycles,
        run: &mut dyn FnMut(&mut Tile) -> Stop,
    ) -> Stop {
        loop {
            let stop = run(tile);
            tile.core.port.signing = None;
            if stop == Stop::Waiting && !needs_others(&tile.core) {
                tile.core.port.wait = None;
                continue;
            }
            let Some(pause) = self.script.pauses.get(self.next) else {
                return stop;
            };
            match (stop, pause.end) {
                (Stop::Waiting, Some((cycle, _))) if cycle > deadline.0 => {
                    tile.core.now = tile.core.now.max(deadline.0);
                    pause.land(tile, tile.core.now);
                    return Stop::Deadline;
                }
                (Stop::Waiting, Some((cycle, values))) => {
                    pause.land(tile, u64::MAX);
                    for (csr, value) in CHANGED.into_iter().zip(values) {
                        tile.core.shared[csr as usize] = value;
                    }
                    tile.core.port.close_row();
                    tile.core.wake(cycle);
                    self.next += 1;
                    tile.replay = Some(self.clone());
                }
                _ => {
                    pause.land(tile, tile.core.now);
                    return stop;
                }
            }
        }
    }
}
