//! The checkers as a monitor of the fast engine. They follow only what is plain: an issue that can
//! give no finding, and that leaves nothing undefined. All else is observed.
//!
//! What is followed has no place in time, so [`Checks::run`](super::Checks::run) must make sure that
//! its order did not matter.

mod accesses;
mod masks;

use std::ops::Range;

use ipu_emulator::{Context, Crew, Issue, Monitor, Passes, Round, Tile};
use ipu_isa::{Address, WORKERS};

use super::Checker;
use crate::bounds::Permits;
use crate::calls::{self, Branch};
use crate::ranges::Ranges;
use crate::registers::{RegisterSet, ones};
use accesses::Reach;
use masks::{Masks, Surroundings};

fn workers(bits: u8) -> impl Iterator<Item = Context> {
    ones(bits.into()).map(|index| Context::WORKERS[index])
}

/// The masks of a crew, which have been taken out of the checkers. Workers whose masks are equal
/// form a team, and share one copy.
#[derive(Clone, Debug, Default)]
struct Teams {
    /// A bit for each worker of all teams.
    crew: u8,
    count: usize,
    members: [u8; WORKERS],
    /// By team, on two sides: as they are now, and as they were one issue earlier.
    masks: [[Masks; WORKERS]; 2],
    side: bool,
    /// Whether some team has parked loads, and so must load nothing writable.
    has_parked: bool,
}

impl Teams {
    #[inline(always)]
    fn present(&mut self) -> &mut [Masks] {
        &mut self.masks[usize::from(self.side)][..self.count]
    }

    fn add(&mut self, worker: Context, masks: Masks) {
        self.has_parked = self.has_parked && self.count != 0 || !masks.parked.is_empty();
        let team = self.present().iter().position(|&known| known == masks);
        let team = team.unwrap_or_else(|| {
            self.members[self.count] = 0;
            self.count += 1;
            self.count - 1
        });
        self.present()[team] = masks;
        self.members[team] |= 1 << worker.index();
    }
}

/// Branches that were followed before it was known whether they would be taken.
#[derive(Clone, Copy, Debug, Default)]
struct OpenBranches {
    /// A bit for each worker that has one.
    workers: u8,
    /// By worker: the branch and its target.
    ends: [(Address, Address); 8],
}

/// What [`Monitor::rewind`] restores. Marks and defined memory stay, as the issues are made again.
#[derive(Clone, Debug, Default)]
struct Marked {
    workers: [Option<(Masks, Option<Branch>)>; WORKERS],
    branches: OpenBranches,
}

/// The state of following, which lasts for one run.
#[derive(Clone, Debug, Default)]
pub(super) struct Follower {
    teams: Teams,
    branches: OpenBranches,
    marked: Marked,
    /// The words whose accesses must all be observed.
    pub(super) barred: Ranges,
    /// Those that should have been, in the steps that have ended.
    pub(super) contended: Vec<Range<Address>>,
}

#[cfg(test)]
impl Follower {
    pub(super) fn has_parked(&self) -> bool {
        self.teams.has_parked
    }
}

impl Checker {
    pub(super) fn start_following(&mut self, barred: Ranges) {
        if let Some(step) = &mut self.step {
            step.bounds.permits = Permits::default();
        }
        self.follower = Some(Box::new(Follower {
            barred,
            ..Follower::default()
        }));
    }

    pub(super) fn stop_following(&mut self, tile: &Tile) {
        self.catch_up(tile);
        self.follower = None;
    }

    /// The words for which the order of followed issues may have mattered. Those that an earlier
    /// call gave may be left out.
    pub(super) fn take_contended(&mut self) -> Vec<Range<Address>> {
        let mut words = Vec::new();
        if let Some(follower) = &mut self.follower {
            words.append(&mut follower.contended);
        }
        if let Some(step) = &mut self.step {
            words.append(step.contended());
        }
        words
    }

    /// Brings the checkers up to date with what has been followed.
    #[inline(always)]
    pub(super) fn catch_up(&mut self, tile: &Tile) {
        let open = |follower: &Option<Box<Follower>>| {
            (follower.as_ref()).is_some_and(|it| it.teams.crew | it.branches.workers != 0)
        };
        if open(&self.follower) {
            self.release();
            self.arrive(u8::MAX, |worker| tile.pc(worker));
        }
    }

    /// Gives the teams' masks back to the checkers.
    #[inline(never)]
    fn release(&mut self) {
        let Some(mut follower) = self.follower.take() else {
            return;
        };
        let teams = &mut follower.teams;
        for (members, &mut masks) in teams.members.into_iter().zip(teams.present()) {
            workers(members).for_each(|worker| self.set_masks(worker, masks));
        }
        (teams.crew, teams.count) = (0, 0);
        self.follower = Some(follower);
    }

    /// These workers are about to issue at `pc`, which shows whether they took their branches.
    #[inline(always)]
    fn arrive(&mut self, crew: u8, pc: impl Fn(Context) -> Address) {
        let Some(Follower { branches, .. }) = self.follower.as_deref_mut() else {
            return;
        };
        for worker in workers(branches.workers & crew) {
            let (from, target) = branches.ends[worker.index()];
            if pc(worker) == target {
                (self.calls).set_last_branch(worker, Some(Branch::direct(from, target)));
            }
        }
        branches.workers &= !crew;
    }

    /// Makes teams of a crew that is about to make this issue, if all of it can be followed.
    #[inline(always)]
    fn hold(&mut self, crew: Crew, issue: &Issue) -> Option<()> {
        self.arrive(crew.bits(), |_| issue.pc);
        match self.follower.as_ref()?.teams.crew == crew.bits() {
            true => Some(()),
            false => self.regroup(crew),
        }
    }

    #[inline(never)]
    fn regroup(&mut self, crew: Crew) -> Option<()> {
        self.release();
        for worker in crew.workers() {
            let masks = self.masks(worker);
            let teams = &mut self.follower.as_mut()?.teams;
            let Some(masks) = masks else {
                teams.count = 0;
                return None;
            };
            teams.add(worker, masks);
        }
        self.follower.as_mut()?.teams.crew = crew.bits();
        self.step.as_mut()?.has_followed = true;
        Some(())
    }

    #[inline(always)]
    fn follow_round(&mut self, round: &Round) -> Option<()> {
        let Round { crew, issue, .. } = round;
        self.hold(*crew, issue)?;
        let Follower {
            teams,
            branches,
            barred,
            ..
        } = self.follower.as_deref_mut()?;
        let entry = self.cache.known(issue, self.scope.target)?;
        let around = Surroundings::new(*crew, &self.defined, &self.scope);
        let [first, second] = &mut teams.masks;
        let (before, after) = match teams.side {
            false => (first, second),
            true => (second, first),
        };
        for team in 0..teams.count {
            after[team] = before[team].after(issue, entry, teams.members[team], around)?;
        }
        let mut words = 0;
        if !round.streams.is_empty() {
            let step = self.step.as_mut()?;
            let mut reach = Reach::new(*crew, step, &mut self.defined, &self.scope, barred);
            words = reach.follow(issue, &entry.plan, round.streams)?;
            (words == 0 || !teams.has_parked).then_some(())?;
        }
        if !barred.is_empty() {
            for masks in &mut after[..teams.count] {
                masks.count_loads(&[words], 1);
            }
        }
        if let Some(target) = entry
            .plan
            .flow
            .target
            .filter(|&it| it != calls::after(issue))
        {
            branches.workers |= crew.bits();
            for worker in crew.workers() {
                branches.ends[worker.index()] = (issue.pc, target);
            }
        }
        teams.side ^= true;
        Some(())
    }

    /// Leaves on the teams' other side their masks after the leading passes that they find plain.
    /// Returns how many those are for all teams.
    fn rehearse(&mut self, passes: &Passes) -> Option<u32> {
        let teams = &mut self.follower.as_mut()?.teams;
        let around = Surroundings::new(passes.crew, &self.defined, &self.scope);
        let mut count = passes.count;
        for team in 0..teams.count {
            let (mut masks, members) = (teams.present()[team], teams.members[team]);
            for pass in 0..count {
                let [mut written, mut strides] = [RegisterSet::default(); 2];
                let after = passes.body.iter().try_fold(masks, |masks, issue| {
                    let entry = self.cache.known(issue, self.scope.target)?;
                    let flow = &entry.plan.flow;
                    written |= flow.written;
                    strides |= masks.checked_stride(flow);
                    masks
                        .after(issue, entry, members, around)
                        .filter(|_| flow.jump.is_none())
                });
                // The value of a stride is known only if the loop leaves it alone.
                let Some(after) = after.filter(|_| (written & strides).is_empty()) else {
                    count = pass;
                    break;
                };
                if std::mem::replace(&mut masks, after) == after {
                    break;
                }
            }
            teams.masks[usize::from(!teams.side)][team] = masks;
        }
        Some(count)
    }

    fn admit_passes(&mut self, passes: &Passes) -> Option<u32> {
        self.hold(passes.crew, passes.body.first()?)?;
        let count = self.rehearse(passes)?;
        let (step, Follower { teams, barred, .. }) =
            (self.step.as_mut()?, self.follower.as_deref()?);
        let mut reach = Reach::new(passes.crew, step, &mut self.defined, &self.scope, barred);
        reach.admit(passes, count, teams.has_parked, &mut self.cache)
    }

    fn take_passes(&mut self, passes: &Passes) -> Option<()> {
        self.hold(passes.crew, passes.body.first()?)?;
        self.rehearse(passes).filter(|&it| it == passes.count)?;
        let Follower { teams, barred, .. } = self.follower.as_deref_mut()?;
        teams.side ^= true;
        let step = self.step.as_mut()?;
        let mut reach = Reach::new(passes.crew, step, &mut self.defined, &self.scope, barred);
        let counted = if barred.is_empty() {
            0
        } else {
            passes.body.len()
        };
        let mut words = vec![0; counted];
        reach.follow_passes(passes, &mut self.cache, &mut words)?;
        for masks in teams.present() {
            masks.count_loads(&words, passes.count);
        }
        Some(())
    }
}

/// It follows nothing outside [`Checks::run`](super::Checks::run).
impl Monitor for Checker {
    fn follow(&mut self, round: &Round) -> bool {
        self.follow_round(round).is_some()
    }

    fn retract(&mut self) {
        if let Some(follower) = &mut self.follower {
            follower.teams.side ^= true;
            follower.branches.workers &= !follower.teams.crew;
        }
    }

    fn admit(&mut self, passes: &Passes) -> u32 {
        self.admit_passes(passes).unwrap_or(0)
    }

    fn follow_passes(&mut self, passes: &Passes) {
        if passes.count != 0 {
            self.take_passes(passes).expect("they have been admitted");
        }
    }

    fn mark(&mut self) {
        self.release();
        let workers = Context::WORKERS
            .map(|worker| Some((self.masks(worker)?, self.stacks().last_branch(worker))));
        if let Some(follower) = &mut self.follower {
            let branches = follower.branches;
            follower.marked = Marked { workers, branches };
        }
    }

    fn rewind(&mut self) {
        let Some(follower) = &mut self.follower else {
            return;
        };
        (follower.teams.crew, follower.teams.count) = (0, 0);
        follower.branches = follower.marked.branches;
        for (worker, marked) in Context::WORKERS.into_iter().zip(follower.marked.workers) {
            if let Some((masks, branch)) = marked {
                self.set_masks(worker, masks);
                self.calls.set_last_branch(worker, branch);
            }
        }
    }
}
