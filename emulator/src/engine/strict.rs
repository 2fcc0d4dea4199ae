//! The barrel: six positions take turns, one issue a cycle (manual 2.3). A running worker holds its
//! own position, and the supervisor has the others.

use super::worker::Plain;
use super::{Stop, supervisor, worker};
use crate::decode::{Cache, Decoded, split};
use crate::memory::Ram;
use crate::port::Wait;
use crate::state::{Core, SUPERVISOR};
use crate::{Cause, Context, Effects, Fault, Issue, Observer, Tile, host_call, timing};
use ipu_isa::{Address, Cycles, WORKERS};
use std::ops::ControlFlow::{self, Break, Continue};

/// Where a run ends with [`Stop::Deadline`].
#[derive(Clone, Copy)]
pub(super) enum Limit {
    Cycle(u64),
    /// There, or as soon as the supervisor has left the barrel to the workers.
    Launch(u64),
}

impl Limit {
    pub(super) fn at_most(self, deadline: u64) -> Self {
        match self {
            Self::Cycle(cycle) => Self::Cycle(cycle.min(deadline)),
            Self::Launch(cycle) => Self::Launch(cycle.min(deadline)),
        }
    }
}

/// Runs up to a limit. The observer is used only if `OBSERVED`. An observed run never takes a
/// short way in its first cycle, so runs of one cycle each are the oracle for the short ways.
#[inline(never)]
pub(super) fn run<const OBSERVED: bool>(
    tile: &mut Tile,
    cache: &mut Cache,
    observer: &mut dyn Observer,
    limit: Limit,
) -> Stop {
    let (Limit::Cycle(mut deadline) | Limit::Launch(mut deadline)) = limit;
    let start = tile.core.now;
    let mut position = (start % WORKERS as u64) as usize;
    while tile.core.active != 0 {
        if tile.core.active == 1 << SUPERVISOR && (!OBSERVED || tile.core.now != start) {
            let core = &mut tile.core;
            core.now = core.now.max(core.next[SUPERVISOR].min(deadline));
            if !OBSERVED && core.port.is_open {
                supervisor::run_timed(core, tile.memory.ram(), deadline);
            }
            position = (core.now % WORKERS as u64) as usize;
        } else if !OBSERVED {
            position = run_plain(
                &mut tile.core,
                tile.memory.ram_mut(),
                cache,
                position,
                deadline,
            );
        } else if tile.core.now != start {
            match watch_plain(tile, cache, observer, position, deadline) {
                Continue(_) if tile.core.active == 0 => break,
                Continue(next) => position = next,
                Break(stop) => return stop,
            }
        }
        let core = &tile.core;
        if core.now >= deadline {
            return Stop::Deadline;
        }
        let lane = if core.is_active(position) {
            position & 7
        } else {
            SUPERVISOR
        };
        if core.next[lane] <= core.now
            && let Break(stop) = issue::<OBSERVED>(tile, cache, observer, lane)
        {
            return stop;
        }
        tile.core.now += 1;
        position = following(position);
        if matches!(limit, Limit::Launch(_)) && tile.core.only_workers_issue() {
            deadline = tile.core.now;
        }
    }
    let core = &mut tile.core;
    core.now = core
        .activity
        .iter()
        .map(|activity| activity.end.0)
        .fold(core.now, u64::max);
    Stop::Idle
}

#[inline(always)]
const fn following(position: usize) -> usize {
    if position == WORKERS - 1 {
        0
    } else {
        position + 1
    }
}

/// A cycle, and its position in the barrel.
#[derive(Clone, Copy)]
struct Moment {
    now: u64,
    position: usize,
}

impl Moment {
    #[inline(always)]
    fn pass(&mut self) {
        (self.now, self.position) = (self.now + 1, following(self.position));
    }
}

/// The short way through idle cycles and the workers' everyday instructions. Returns the barrel
/// position of the first cycle that needs [`issue`].
#[inline(never)]
fn run_plain(
    core: &mut Core,
    ram: &mut Ram,
    cache: &mut Cache,
    position: usize,
    deadline: u64,
) -> usize {
    let mut turn = Moment {
        now: core.now,
        position,
    };
    while turn.now < deadline {
        let lane = turn.position & 7;
        let went_on = if core.next[lane] > turn.now {
            (core.next[SUPERVISOR] > turn.now || core.is_active(lane)).then(|| turn.pass())
        } else {
            match Plain::fetch(core, ram, cache, lane, core.pc[lane]) {
                Some(plain) if plain.has_aux() => {
                    issue_in_turn(&plain, true, &mut turn, core, ram, deadline)
                }
                Some(plain) => issue_in_turn(&plain, false, &mut turn, core, ram, deadline),
                None => None,
            }
        };
        if went_on.is_none() {
            break;
        }
    }
    core.now = turn.now;
    turn.position
}

/// Issues for one worker after another, for as long as one fetch serves them.
#[inline(always)]
fn issue_in_turn(
    plain: &Plain,
    has_aux: bool,
    turn: &mut Moment,
    core: &mut Core,
    ram: &mut Ram,
    deadline: u64,
) -> Option<()> {
    loop {
        let lane = turn.position & 7;
        let (pc, latency) = plain.execute(has_aux, lane, core, ram, None)?;
        (core.pc[lane], core.next[lane]) = (pc, turn.now + latency.0);
        core.issues[lane] += 1;
        turn.pass();
        let lane = turn.position & 7;
        if !(turn.now < deadline && core.next[lane] <= turn.now && plain.serves(core, ram, lane)) {
            return Some(());
        }
    }
}

/// [`run_plain`] under an observer.
#[inline(never)]
fn watch_plain(
    tile: &mut Tile,
    cache: &mut Cache,
    observer: &mut dyn Observer,
    mut position: usize,
    deadline: u64,
) -> ControlFlow<Stop, usize> {
    while tile.core.now < deadline && tile.core.active != 0 {
        let (core, lane) = (&tile.core, position & 7);
        if core.next[lane] > core.now {
            if core.next[SUPERVISOR] <= core.now && !core.is_active(lane) {
                break;
            }
            tile.core.now += 1;
            position = following(position);
            continue;
        }
        position = match Plain::fetch(core, tile.memory.ram(), cache, lane, core.pc[lane]) {
            Some(plain) if plain.has_aux() => {
                watch_in_turn(&plain, true, lane, tile, observer, deadline)?
            }
            Some(plain) => watch_in_turn(&plain, false, lane, tile, observer, deadline)?,
            None => break,
        };
    }
    Continue(position)
}

/// [`issue_in_turn`] under an observer. Returns the next barrel position.
#[inline(always)]
fn watch_in_turn(
    plain: &Plain,
    has_aux: bool,
    mut position: usize,
    tile: &mut Tile,
    observer: &mut dyn Observer,
    deadline: u64,
) -> ControlFlow<Stop, usize> {
    let (mut issue, mut effects) = (describe(&tile.core, position, plain.decoded), Effects::NONE);
    loop {
        let lane = position & 7;
        (issue.context, issue.cycle) = (Context::from_index(lane), Cycles(tile.core.now));
        observer.before(tile, &issue).map_break(|()| Stop::Paused)?;
        let (core, ram) = (&mut tile.core, tile.memory.ram_mut());
        effects.rewind();
        match plain.execute(has_aux, lane, core, ram, Some(&mut effects)) {
            Some((pc, latency)) => {
                (core.pc[lane], core.next[lane]) = (pc, core.now + latency.0);
                effects.latency = latency;
                complete::<true>(tile, observer, &issue, &effects)?;
            }
            None => execute::<true>(tile, observer, &issue, plain.decoded)?,
        }
        tile.core.now += 1;
        position = following(position);
        let (core, ram, lane) = (&tile.core, tile.memory.ram(), position & 7);
        if !(core.now < deadline && core.next[lane] <= core.now && plain.serves(core, ram, lane)) {
            return Continue(position);
        }
    }
}

#[inline(always)]
fn describe(core: &Core, lane: usize, decoded: &Decoded) -> Issue {
    Issue {
        context: Context::from_index(lane),
        cycle: Cycles(core.now),
        pc: Address(core.pc[lane]),
        fetched: split(decoded.raw),
    }
}

#[cold]
fn fault(core: &mut Core, lane: usize, pc: u32, cause: Cause) -> ControlFlow<Stop> {
    let context = Context::from_index(lane);
    core.exception = Some((context, cause.kind()));
    Break(Stop::Fault(Fault {
        cause,
        context,
        cycle: Cycles(core.now),
        pc: Address(pc),
    }))
}

#[inline(never)]
fn issue<const OBSERVED: bool>(
    tile: &mut Tile,
    cache: &mut Cache,
    observer: &mut dyn Observer,
    lane: usize,
) -> ControlFlow<Stop> {
    let (lane, is_supervisor) = (lane & 7, lane == SUPERVISOR);
    let (pc, now) = (tile.core.pc[lane], tile.core.now);
    let is_pause = is_supervisor && pc == tile.core.pause_address;
    if pc == tile.core.return_address || is_pause {
        return match (tile.core.port.is_open, is_pause) {
            (true, _) => wait_for_chip(&mut tile.core),
            (false, true) => Break(Stop::Paused),
            (false, false) => returned(&mut tile.core, lane),
        };
    }
    let decoded = match is_supervisor {
        true => cache.fetch_alone(tile.memory.ram(), pc),
        false => cache.fetch(tile.memory.ram(), pc),
    };
    let Some(decoded) = decoded else {
        return fault(&mut tile.core, lane, pc, Cause::BadPc(Address(pc)));
    };
    let issue = describe(&tile.core, lane, decoded);
    if is_supervisor && let Some(register) = supervisor::hazard(&tile.core, decoded) {
        tile.core.next[lane] = now + timing::SUPERVISOR_RETRY.0;
        if OBSERVED {
            observer.retry(tile, &issue, register);
        }
        return Continue(());
    }
    if is_supervisor && supervisor::needs_chip(&tile.core, decoded) {
        return wait_for_chip(&mut tile.core);
    }
    if OBSERVED && observer.before(tile, &issue).is_break() {
        return Break(Stop::Paused);
    }
    execute::<OBSERVED>(tile, observer, &issue, decoded)?;
    if tile.core.port.wait.is_some() {
        tile.core.now += 1;
        return Break(Stop::Waiting);
    }
    Continue(())
}

/// This cycle is not used up.
fn wait_for_chip(core: &mut Core) -> ControlFlow<Stop> {
    core.port.wait = Some(Wait::Data);
    Break(Stop::Waiting)
}

/// Executes any issue, which the observer has been told of.
#[inline(always)]
fn execute<const OBSERVED: bool>(
    tile: &mut Tile,
    observer: &mut dyn Observer,
    issue: &Issue,
    decoded: &Decoded,
) -> ControlFlow<Stop> {
    let (lane, mut effects) = (issue.context.index(), Effects::NONE);
    let (core, ram, log) = (
        &mut tile.core,
        tile.memory.ram_mut(),
        OBSERVED.then_some(&mut effects),
    );
    let executed = if lane == SUPERVISOR {
        supervisor::execute(core, ram, decoded, log)
    } else {
        worker::execute(core, ram, lane, decoded, log)
    };
    match executed.or_else(|cause| host_call::serve(tile, issue.context, cause)) {
        Ok(latency) => effects.latency = latency,
        Err(cause) => return fault(&mut tile.core, lane, issue.pc.0, cause),
    }
    complete::<OBSERVED>(tile, observer, issue, &effects)
}

#[inline(always)]
fn complete<const OBSERVED: bool>(
    tile: &mut Tile,
    observer: &mut dyn Observer,
    issue: &Issue,
    effects: &Effects,
) -> ControlFlow<Stop> {
    tile.core.issues[issue.context.index()] += 1;
    if OBSERVED && observer.after(tile, issue, effects).is_break() {
        tile.core.now += 1;
        return Break(Stop::Paused);
    }
    Continue(())
}

/// A context has reached the return address. If it is the last one, this cycle is not used up.
#[cold]
fn returned(core: &mut Core, lane: usize) -> ControlFlow<Stop> {
    core.finish(lane, core.now);
    if core.active == 0
        && core
            .activity
            .iter()
            .all(|activity| activity.end.0 <= core.now)
    {
        return Break(Stop::Idle);
    }
    Continue(())
}
