//! Whether a large job can fit the tiles and the host, judged from its sizes alone.

use super::{Job, outcome};
use crate::numbers::grouped;

/// A job with fewer bytes on the tiles loads in a moment. Unless it is clearly too large, it is
/// left to the planners and the graph compiler, which know better.
const SMALL: u128 = 8 << 20;
/// The bytes of a tile that code and the temporaries of a large job take.
const OVERHEAD: u128 = 160 << 10;
/// The host's bytes for each tile: the addresses of its memory, and its part of a large graph.
const HOST_OVERHEAD: u128 = 1400 << 10;
/// A job that needs fewer bytes of the host than this is not asked about.
const SMALL_ON_HOST: u128 = 128 << 20;

/// The bytes that the data of a job takes.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    pub(super) tiles: u128,
    pub(super) host: u128,
}

impl Needs {
    /// With a margin, so that a size which is offered as a cure does work.
    fn generous(self) -> Self {
        Self {
            tiles: self.tiles.saturating_add(self.tiles / 4),
            host: self.host.saturating_add(self.host / 16),
        }
    }
}

/// Asks for the addresses and gives them back. No page is touched.
fn can_allocate(bytes: u128) -> bool {
    let mut trial = Vec::<u8>::new();
    let granted = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    std::hint::black_box(trial);
    granted
}

impl Job<'_> {
    /// What is too small for a job on so many tiles, in words that can follow "does not fit".
    fn shortage(&self, tiles: u32, needs: Needs) -> Option<String> {
        let (tile, count) = (u128::from(self.target.memory_bytes()), u128::from(tiles));
        let room = count * (tile - OVERHEAD.min(tile / 3));
        let host = needs.host.saturating_add(count * HOST_OVERHEAD);
        if needs.tiles > room {
            let (chip, needed) = (outcome::chip(self.target, tiles), grouped(needs.tiles));
            Some(format!(
                "{chip}: it needs about {needed} bytes, and there is room for {}",
                grouped(room)
            ))
        } else if needs.host >= SMALL_ON_HOST && !can_allocate(host) {
            Some(format!(
                "the host: it needs about {} MB, which this process cannot have",
                grouped(host.div_ceil(1_000_000))
            ))
        } else {
            None
        }
    }

    /// Whether a job would run with room to spare.
    pub(super) fn would_fit(&self, needs: Needs) -> bool {
        self.shortage(self.tiles, needs.generous()).is_none()
    }

    /// The refusal of a task, unless it fits. `cures` lists smaller tasks that would.
    pub(super) fn require_room(
        &self,
        task: &str,
        needs: Needs,
        cures: impl FnOnce() -> Vec<String>,
    ) -> super::Result<()> {
        let memory = u128::from(self.target.memory_bytes()) * u128::from(self.tiles);
        let is_small = needs.tiles < SMALL.min(memory + memory / 4) && needs.host < SMALL_ON_HOST;
        let Some(shortage) = self.shortage(self.tiles, needs).filter(|_| !is_small) else {
            return Ok(());
        };
        let mut cures = cures();
        if self.shortage(self.target.tiles(), needs).is_none() {
            cures.insert(0, "with more --tiles".into());
        }
        let mut message = format!("{task} does not fit {shortage}");
        if !cures.is_empty() {
            message += &format!("; it fits {}", cures.join(", or "));
        }
        Err(super::Error::Refused(message))
    }
}
