//! Finding the plan of an issue. Each thread makes a plan once, and its tiles share it.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use ipu_emulator::{Issue, Tile};
use ipu_isa::{Mode, Target};

use crate::defined::Footprints;
use crate::locals::Locals;
use crate::plan::{Jump, Plan};

const THREAD_ENTRIES: usize = 4096;
const TILE_ENTRIES: usize = 512;

/// All that is known of an instruction or bundle before it runs.
pub(crate) struct Entry {
    words: u64,
    mode: Mode,
    target: Target,
    pub(crate) plan: Plan,
    pub(crate) footprints: Footprints,
    /// Whether it is a probe, a load of weights, a `call` or a `br`.
    pub(crate) is_always_observed: bool,
}

thread_local! {
    static SHARED: RefCell<Vec<Option<Arc<Entry>>>> = RefCell::new(vec![None; THREAD_ENTRIES]);
}

#[inline(always)]
fn words(issue: &Issue) -> u64 {
    let words = issue.words();
    u64::from(words[0]) | words.get(1).map_or(0, |&word| u64::from(word) << 32)
}

impl Entry {
    fn new(tile: &Tile, issue: &Issue) -> Self {
        let plan = Plan::new(issue, tile.target());
        Self {
            words: words(issue),
            mode: issue.context.mode(),
            target: tile.target(),
            footprints: Footprints::new(tile, issue, &plan),
            is_always_observed: Locals::is_probe(issue)
                || plan.transfer.weight.is_some()
                || plan.flow.jump.is_some_and(|jump| jump != Jump::Direct),
            plan,
        }
    }

    #[inline(always)]
    fn serves(&self, issue: &Issue) -> bool {
        self.words == words(issue) && self.mode == issue.context.mode()
    }

    #[cold]
    #[inline(never)]
    fn shared(tile: &Tile, issue: &Issue) -> Arc<Self> {
        SHARED.with_borrow_mut(|shared| match &mut shared[place(issue, THREAD_ENTRIES)] {
            Some(entry) if entry.serves(issue) && entry.target == tile.target() => entry.clone(),
            other => other.insert(Arc::new(Self::new(tile, issue))).clone(),
        })
    }
}

#[inline(always)]
fn place(issue: &Issue, entries: usize) -> usize {
    issue.pc.0 as usize / 4 % entries
}

/// The entries of one tile, by address. Each counts only for the words that it was made from.
#[derive(Clone)]
pub(crate) struct Cache(Box<[Option<Arc<Entry>>; TILE_ENTRIES]>);

impl Cache {
    pub(crate) fn new() -> Self {
        Self(Box::new([const { None }; _]))
    }

    /// The entry of an issue that is about to be made, if the tile has it.
    #[inline(always)]
    pub(crate) fn held(&self, issue: &Issue) -> Option<&Entry> {
        let held = self.0[place(issue, TILE_ENTRIES)].as_deref();
        held.filter(|entry| entry.serves(issue))
    }

    /// The same if the thread has it.
    #[inline(always)]
    pub(crate) fn known(&mut self, issue: &Issue, target: Target) -> Option<&Entry> {
        if self.held(issue).is_none() {
            self.borrow(issue, target)?;
        }
        self.0[place(issue, TILE_ENTRIES)].as_deref()
    }

    #[cold]
    #[inline(never)]
    fn borrow(&mut self, issue: &Issue, target: Target) -> Option<()> {
        let entry = SHARED.with_borrow(|shared| shared[place(issue, THREAD_ENTRIES)].clone());
        let entry = entry.filter(|entry| entry.serves(issue) && entry.target == target)?;
        self.0[place(issue, TILE_ENTRIES)] = Some(entry);
        Some(())
    }

    /// The same in any case.
    #[inline]
    pub(crate) fn fetch(&mut self, tile: &Tile, issue: &Issue) -> &Entry {
        let held = &mut self.0[place(issue, TILE_ENTRIES)];
        held.take_if(|entry| !entry.serves(issue));
        held.get_or_insert_with(|| Entry::shared(tile, issue))
    }

    /// The plan of the issue that was fetched last.
    #[inline(always)]
    pub(crate) fn fetched(&self, issue: &Issue) -> Option<&Plan> {
        Some(&self.0[place(issue, TILE_ENTRIES)].as_ref()?.plan)
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}
