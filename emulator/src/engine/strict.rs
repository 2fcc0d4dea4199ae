//! The barrel: six positions take turns, one issue a cycle (manual 2.3). A running worker holds its
//! own position, and the supervisor has the others.

use super::{Stop, supervisor, worker};
use crate::decode::{Cache, split};
use crate::state::{Core, SUPERVISOR};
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
        let core = &tile.core;
        if core.now >= deadline {
            return Stop::Deadline;
        }
        let stopped = if core.is_active(position) {
            if core.next[position & 7] <= core.now {
                issue::<OBSERVED>(tile, cache, observer, position, false)
            } else {
                Continue(())
            }
        } else if core.next[SUPERVISOR] <= core.now {
            issue::<OBSERVED>(tile, cache, observer, SUPERVISOR, true)
        } else {
            Continue(())
        };
        if let Break(stop) = stopped {
            return stop;
        }
        tile.core.now += 1;
        position = if position == WORKERS - 1 {
            0
        } else {
            position + 1
        };
    }
    let core = &mut tile.core;
    core.now = core
        .activity
        .iter()
        .map(|activity| activity.end.0)
        .fold(core.now, u64::max);
    Stop::Idle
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

#[inline(always)]
fn issue<const OBSERVED: bool>(
    tile: &mut Tile,
    cache: &mut Cache,
    observer: &mut dyn Observer,
    lane: usize,
    is_supervisor: bool,
) -> ControlFlow<Stop> {
    let lane = lane & 7;
    let (pc, now) = (tile.core.pc[lane], tile.core.now);
    if pc == tile.core.return_address {
        return returned(&mut tile.core, lane);
    }
    if !tile.core.map.is_executable(pc) {
        return fault(&mut tile.core, lane, pc, Cause::BadPc(Address(pc)));
    }
    let decoded = cache.fetch(tile.memory.ram(), pc);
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
    core.activity[lane].issues += 1;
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
