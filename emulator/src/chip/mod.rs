//! Many tiles, joined by the exchange and by barriers.
//!
//! A chip works in rounds. First every tile that can go on runs until it needs the others, and copies
//! what it has sent into its outlet. Then each tile that waits at the end of a row takes its words
//! from those outlets. When no tile can go on, the next barrier is released. Within a round, tiles
//! share nothing that changes, so the threads make no difference.

mod audit;
mod barrier;
mod cursor;
mod driver;
mod fabric;
mod forward;
mod hazards;
mod host;
mod member;
mod mishap;
mod outlet;
mod round;
mod site;

use crate::port::Wait;
use crate::{Fault, Stop, Tile, timing};
use audit::Audit;
use barrier::Barriers;
pub use driver::{Delivery, Driver, Sending, Spot};
use ipu_isa::{Cycles, Target};
use member::Member;
pub use mishap::{Gravity, Mishap, MishapKind};
use outlet::{Outlet, Time};
use rayon::prelude::*;
pub use site::Site;

/// How many mishaps a chip keeps, besides the first fatal one.
const MOST_MISHAPS: usize = 1000;

/// Why a chip has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum ChipStop {
    /// Every tile has ended.
    Idle,
    /// All tiles have signed a barrier that includes the host. The next run releases it.
    Host,
    /// All tiles have signed a barrier. Only [`Chip::advance`] stops for that.
    Barrier,
    /// Nothing can go on but the tiles that the driver has paused.
    Held,
    /// The deadline came first. The run can go on.
    Deadline,
    /// A tile's [`Interrupt`](crate::Interrupt) is raised.
    Interrupted,
    /// The earliest of the faults that the tiles met before they needed each other.
    Fault(Site, Fault),
    /// The first [fatal](Gravity::Fatal) mishap.
    Mishap(Mishap),
}

/// A site that the chip lacks or that has a tile already, or a tile of another target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this {target} chip cannot take that {site}; it has one tile of its target at each id from 0 to {}", .target.tiles() - 1)]
pub struct BadSite {
    site: Site,
    target: Target,
}

/// What the tiles of a chip have done since it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// The issues of all their contexts.
    pub issues: u64,
    /// The bytes that they have received from each other.
    pub received: u64,
    /// The barriers that have been released.
    pub barriers: u64,
    /// The cycle after the last timed instruction of any row.
    pub rows_end: Cycles,
    /// The latest of their clocks.
    pub now: Cycles,
}

/// Tiles on one fabric, each with its own code. Sites without a tile take no part. A clone is a checkpoint.
///
/// ```
/// use ipu_emulator::{Chip, ChipStop, Context, Engine, Site, Tile};
/// use ipu_isa::{Address, Cycles, Target};
///
/// // sync 3; delay 27; send 0, 0x14000, 1
/// let sender = [0x4180_0003, 0x40a0_001b, 0x780a_0001].as_slice();
/// // sync 3; delayxpic 0, 0, 0; delayxpic 0, 0, 0x640; delaypic 50, 0, 0x14000; delay 0
/// let receiver = [0x4180_0003_u32, 0x6400_0000, 0x6400_0640, 0x6191_4000, 0x40a0_0000].as_slice();
///
/// let (mut chip, code, data) = (Chip::new(Target::Ipu21), Address(0x4c000), Address(0x50000));
/// for (site, words) in [(0, sender), (2, receiver)] {
///     let mut tile = Tile::new(Target::Ipu21);
///     tile.write(code, &Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes())))?;
///     tile.write(data, &[42 + site as u8])?;
///     tile.set_return_address(code + 4 * words.len() as u32);
///     tile.start(Context::SUPERVISOR, code);
///     chip.insert(Site(site), tile)?;
/// }
/// assert_eq!(chip.run(&Engine::Fast, Cycles(1000)), ChipStop::Idle);
/// assert_eq!(chip.tile(Site(2)).unwrap().read(data, 1)?, [42]);
/// assert_eq!(chip.mishaps(), []);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Chip {
    target: Target,
    /// By site. A round takes out those that it works on.
    members: Vec<Option<Box<Member>>>,
    outlets: Vec<Option<Box<Outlet>>>,
    state: State,
}

/// All but the tiles and their outlets.
#[derive(Clone, Debug, Default)]
struct State {
    barriers: Barriers,
    audit: Audit,
    /// The tiles that can run, and those that wait with an open row.
    ready: Vec<Site>,
    unsettled: Vec<Site>,
    /// Those that may have left their mux on a tile.
    listeners: Vec<Site>,
    held: usize,
    /// Whether the host has had its turn at the next barrier.
    has_host_agreed: bool,
    host_memory: Vec<u8>,
    mishaps: Vec<Mishap>,
    /// How many of them the last audit has left in their final order.
    audited: usize,
    /// What has ended the run for good.
    end: Option<ChipStop>,
    tally: Tally,
}

impl State {
    fn note(&mut self, mishap: Mishap) {
        let is_last = mishap.kind.gravity() == Gravity::Fatal && self.end.is_none();
        // Warnings leave room for errors.
        let room = MOST_MISHAPS
            / if mishap.kind.gravity() == Gravity::Warning {
                2
            } else {
                1
            };
        if is_last {
            self.end = Some(ChipStop::Mishap(mishap));
        }
        if is_last || self.mishaps.len() < room {
            self.mishaps.push(mishap);
        }
    }

    /// Notes the earliest first.
    fn note_all(&mut self, mut mishaps: Vec<Mishap>) {
        mishaps.sort_by_key(Mishap::rank);
        mishaps.dedup();
        mishaps.into_iter().for_each(|mishap| self.note(mishap));
    }

    /// Whether the next barrier can be released.
    fn is_at_barrier(&self) -> bool {
        self.barriers.is_signed() && self.unsettled.is_empty()
    }
}

impl Clone for Chip {
    fn clone(&self) -> Self {
        Self {
            members: self.members.par_iter().cloned().collect(),
            outlets: self.outlets.clone(),
            state: self.state.clone(),
            ..*self
        }
    }
}

impl Chip {
    /// A chip without tiles.
    pub fn new(target: Target) -> Self {
        let sites = target.tiles() as usize;
        Self {
            target,
            members: vec![None; sites],
            outlets: vec![None; sites],
            state: State::default(),
        }
    }

    /// Adds a tile, whose muxes then select nobody. It runs from where its contexts have been started.
    pub fn insert(&mut self, site: Site, tile: Tile) -> Result<(), BadSite> {
        let (target, state) = (self.target, &mut self.state);
        let place = (self.members.get_mut(site.index()))
            .filter(|it| it.is_none() && tile.target() == target);
        *place.ok_or(BadSite { site, target })? =
            Some(Member::new(site, tile, state.barriers.released).into());
        self.outlets[site.index()] = Some(Box::default());
        state.barriers.enrol();
        state.ready.push(site);
        Ok(())
    }

    /// Which chip it is.
    pub const fn target(&self) -> Target {
        self.target
    }

    /// The tile at a site.
    pub fn tile(&self, site: Site) -> Option<&Tile> {
        Some(&self.members.get(site.index())?.as_ref()?.tile)
    }

    /// The same, to change between runs.
    pub fn tile_mut(&mut self, site: Site) -> Option<&mut Tile> {
        Some(&mut self.members.get_mut(site.index())?.as_mut()?.tile)
    }

    /// All its tiles, in the order of their sites.
    pub fn tiles(&self) -> impl Iterator<Item = (Site, &Tile)> {
        self.members
            .iter()
            .flatten()
            .map(|member| (member.site, &member.tile))
    }

    /// The same, to change between runs.
    pub fn tiles_mut(&mut self) -> impl Iterator<Item = (Site, &mut Tile)> {
        (self.members.iter_mut().flatten()).map(|member| (member.site, &mut member.tile))
    }

    /// The memory that packets read and write. It is empty at first.
    pub fn host_memory(&self) -> &[u8] {
        &self.state.host_memory
    }

    /// The same, to change or resize.
    pub fn host_memory_mut(&mut self) -> &mut Vec<u8> {
        &mut self.state.host_memory
    }

    /// The first thousand things that have gone wrong between its tiles, and what was fatal. Lost and
    /// late words are found at the next barrier, or at the end, and all since the barrier before are then
    /// put in the order of time.
    pub fn mishaps(&self) -> &[Mishap] {
        &self.state.mishaps
    }

    /// What its tiles have done.
    pub fn tally(&self) -> Tally {
        self.state.tally
    }

    /// Lets a tile go on that the driver has paused. Returns whether it was one.
    pub fn resume(&mut self, site: Site) -> bool {
        let member = self.members.get_mut(site.index()).and_then(Option::as_mut);
        let Some(member) = member.filter(|member| member.stop == Stop::Paused) else {
            return false;
        };
        member.stop = Stop::Deadline;
        self.state.held -= 1;
        self.state.ready.push(site);
        true
    }

    /// Forgets the barriers, rows and mishaps, and has `start` prepare each tile for another run.
    pub fn restart(&mut self, start: impl Fn(Site, &mut Tile) + Sync) {
        let State {
            host_memory, tally, ..
        } = std::mem::take(&mut self.state);
        self.state = State {
            host_memory,
            tally,
            ..State::default()
        };
        for (member, outlet) in self.members.iter_mut().zip(&mut self.outlets) {
            if let (Some(member), Some(outlet)) = (member, outlet) {
                member.restart();
                **outlet = Outlet::default();
                start(member.site, &mut member.tile);
                self.state.barriers.enrol();
                self.state.ready.push(member.site);
            }
        }
    }

    /// Runs until all tiles have ended, the host has its turn, or something goes wrong. It uses the
    /// rayon pool that it is called in.
    pub fn run(&mut self, driver: &dyn Driver, deadline: Cycles) -> ChipStop {
        // Inside the pool, a round starts without waking another thread first.
        rayon::scope(|_| {
            loop {
                match self.advance(driver, deadline) {
                    ChipStop::Barrier => self.state.tally.barriers += self.state.barriers.skip(),
                    stop => return stop,
                }
                let state = &mut self.state;
                if state.barriers.is_signed() {
                    if state.barriers.includes_host()
                        && !std::mem::replace(&mut state.has_host_agreed, true)
                    {
                        return ChipStop::Host;
                    }
                    self.release();
                }
            }
        })
    }

    /// Runs as far as is possible without [releasing](Self::release) a barrier.
    pub fn advance(&mut self, driver: &dyn Driver, deadline: Cycles) -> ChipStop {
        let stop = loop {
            match self.state.end.or_else(|| self.run_ready(driver, deadline)) {
                // A tile that has signed with `sans` keeps nobody waiting, however long it runs.
                Some(ChipStop::Deadline) if self.state.is_at_barrier() => break ChipStop::Barrier,
                Some(stop @ (ChipStop::Deadline | ChipStop::Interrupted)) => return stop,
                Some(stop) => break stop,
                None => self.settle(driver),
            }
            let state = &self.state;
            if state.ready.is_empty() && state.end.is_none() {
                match state.is_at_barrier() {
                    true => break ChipStop::Barrier,
                    false if state.held != 0 => return ChipStop::Held,
                    false => break ChipStop::Idle,
                }
            }
        };
        // A lost word may be the cause of a fault, but a tile that was cut short has lost none.
        let is_still = self.state.unsettled.is_empty() && self.state.ready.is_empty();
        if is_still || stop == ChipStop::Barrier {
            self.audit();
        }
        let obstacle = match stop {
            ChipStop::Barrier => self.state.barriers.disagreement(),
            ChipStop::Idle => self.blockage(),
            _ => None,
        };
        obstacle.into_iter().for_each(|it| self.state.note(it));
        self.state.end.unwrap_or(stop)
    }

    /// Ends the barrier that all tiles have signed, if there is one, and returns the cycle in which the
    /// first tile that waited for it goes on.
    pub fn release(&mut self) -> Option<Cycles> {
        let state = &mut self.state;
        if !state.is_at_barrier() {
            return None;
        }
        let (heard, signers) = (state.barriers.heard(), state.barriers.release());
        (state.has_host_agreed, state.tally.barriers) = (false, state.tally.barriers + 1);
        let mut first = u64::MAX;
        for site in signers {
            let (Some(member), Some(outlet)) = (
                &mut self.members[site.index()],
                &mut self.outlets[site.index()],
            ) else {
                continue;
            };
            if member.signed == state.barriers.released {
                member.released = heard + timing::release_delay(site);
                if member.wait() == Some(Wait::Release) {
                    member.wake_from_sync();
                    first = first.min(member.tile.now().0);
                    state.ready.push(site);
                }
                if member.stop != Stop::Idle {
                    outlet.known = member.tile.now().0 as Time;
                }
            }
        }
        Some(Cycles(if first == u64::MAX { heard } else { first }))
    }

    /// A tile that waits at a barrier, with one that has not signed it.
    pub fn blockage(&self) -> Option<Mishap> {
        let (members, released) = (
            || self.members.iter().flatten(),
            self.state.barriers.released,
        );
        let waiter = members().find(|member| member.wait() == Some(Wait::Release))?;
        let absent = members()
            .filter(|member| member.signed == released)
            .min_by_key(|it| it.stop != Stop::Idle)?;
        let kind = MishapKind::Stuck {
            has_ended: absent.stop == Stop::Idle,
        };
        Some(Mishap::new(kind, waiter.spot(), Some(absent.spot())))
    }

    fn audit(&mut self) {
        let state = &mut self.state;
        state.listeners.sort_unstable();
        state.listeners.dedup();
        state.listeners.retain(|site| {
            let stray = self.members[site.index()]
                .as_ref()
                .and_then(|member| member.stray.clone());
            stray.map(|stray| state.audit.strays.push(stray)).is_some()
        });
        let found = state.audit.close(&mut self.outlets);
        state.note_all(found);
        // The order in which rows were settled depends on where the run was cut.
        state.mishaps[state.audited..].sort_by_key(Mishap::rank);
        state.audited = state.mishaps.len();
    }
}
