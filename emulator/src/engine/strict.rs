//! The barrel: six positions take turns, one issue a cycle (manual 2.3). A running worker holds its
//! own position, and the supervisor has the others.

use super::{Stop, supervisor, worker};
use crate::decode::{Cache, split};
use crate::memory::{self, Ram};
use crate::state::{Core, SUPERVISOR};
use crate::vector::One;
use crate::{Cause, Context, Effects, Fault, Issue, Observer, Tile, timing};
use ipu_isa::{Address, Cycles, WORKERS};
use std::ops::ControlFlow::{self, Break, Continue};

/// Runs until `deadline`. The observer is used only if `OBSERVED`.
#[inline(never)]
pub(super) fn run<const OBSERVED: bool>(
    tile: &mut Tile,
    cache: &mut Cache,
    observer: &mut dyn Observer,
    deadline: u64,
) -> Stop {
    let mut position = (tile.core.now % WORKERS as u64) as usize;
    while tile.core.active != 0 {
        if !OBSERVED {
            position = run_plain(
                &mut tile.core,
                tile.memory.ram_mut(),
                cache,
                position,
                deadline,
            );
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

/// The short way through idle cycles and the workers' everyday instructions. Returns the barrel
/// position of the first cycle that needs [`issue`].
#[inline(never)]
fn run_plain(
    core: &mut Core,
    ram: &mut Ram,
    cache: &mut Cache,
    mut position: usize,
    deadline: u64,
) -> usize {
    let mut now = core.now;
    'cycles: while now < deadline {
        position &= 7;
        if core.next[position] > now {
            if core.next[SUPERVISOR] <= now && !core.is_active(position) {
                break;
            }
            (now, position) = (now + 1, following(position));
            continue;
        }
        let pc = core.pc[position];
        let Some(decoded) = cache.fetch(ram, pc).filter(|_| pc != core.return_address) else {
            break;
        };
        // The following workers are often at the same instruction, and need no new fetch.
        loop {
            let (lane, mut next_pc) = (position & 7, pc);
            let Some(latency) =
                worker::execute_plain(One(lane), lane, &mut next_pc, core, ram, decoded)
            else {
                break 'cycles;
            };
            (core.pc[lane], core.next[lane]) = (next_pc, now + latency.0);
            core.issues[lane] += 1;
            (now, position) = (now + 1, following(lane));
            let due = now < deadline && core.next[position & 7] <= now;
            if !(due && core.pc[position & 7] == pc && memory::fetch(ram, pc) == decoded.raw) {
                break;
            }
        }
    }
    core.now = now;
    position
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
    if pc == tile.core.return_address {
        return returned(&mut tile.core, lane);
    }
    let Some(decoded) = cache.fetch(tile.memory.ram(), pc) else {
        return fault(&mut tile.core, lane, pc, Cause::BadPc(Address(pc)));
    };
    let issue = Issue {
        context: Context::from_index(lane),
        cycle: Cycles(now),
        pc: Address(pc),
        fetched: split(decoded.raw),
    };
    if is_supervisor && let Some(register) = supervisor::hazard(&tile.core, decoded) {
        tile.core.next[lane] = now + timing::SUPERVISOR_RETRY.0;
        if OBSERVED {
            observer.retry(tile, &issue, register);
        }
        return Continue(());
    }
    if OBSERVED && observer.before(tile, &issue).is_break() {
        return Break(Stop::Paused);
    }
    let mut effects = Effects::default();
    let (core, ram, log) = (
        &mut tile.core,
        tile.memory.ram_mut(),
        OBSERVED.then_some(&mut effects),
    );
    let executed = if is_supervisor {
        supervisor::execute(core, ram, decoded, log)
    } else {
        worker::execute(core, ram, lane, decoded, log)
    };
    match executed {
        Ok(latency) => effects.latency = latency,
        Err(cause) => return fault(core, lane, pc, cause),
    }
    core.issues[lane] += 1;
    if OBSERVED && observer.after(tile, &issue, &effects).is_break() {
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
