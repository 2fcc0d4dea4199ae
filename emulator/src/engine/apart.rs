//! The fast engine's way with workers that are not in one round of the barrel. They run up to one
//! cycle in whatever order is quickest: together while they are at one instruction, however far
//! apart in time, and otherwise one after another. If they shared no word, the order made no
//! difference. Otherwise all is undone.

use super::access_log::AccessLog;
use super::lockstep::{Groups, Turn};
use super::preview::{self, Accesses, Preview};
use super::solo::Scalars;
use super::supervisor::{self, LOCAL_ZONE};
use super::{ROUND, region, worker};
use crate::AccessKind;
use crate::decode::{Cache, Decoded};
use crate::main_pipe::Reach;
use crate::memory::Window;
use crate::state::{ALL_WORKERS, Core, SUPERVISOR, lanes_of};
use crate::vector::{One, Outside};
use ipu_isa::MainOp;
use std::rc::Rc;

/// So many issues are made one by one, to let workers that have parted meet again.
const ALLOWANCE: u64 = 96;
/// A turn costs about as much as so many of those, and each of those as `WORTH` issues in a turn.
const TURN_COST: u64 = 4;
const WORTH: u64 = 8;
/// What may be spent on keeping workers together before it has to pay.
const CREDIT: u64 = 300;
/// With fewer slots to go, a turn is not tried.
const FEWEST_SLOTS: u64 = 8;
/// How many issues ahead the supervisor's `sync` is looked for.
const FORESIGHT: usize = 48;

/// The outcome of [`Apart::attempt`].
pub(super) enum Outcome {
    /// Every worker has reached the end, or is about to exit.
    Done,
    /// Nothing has changed, because the issue in this cycle needs the strict engine.
    Blocked(u64),
    /// Nothing has changed, because the order of issues may matter.
    Raced,
}

/// What is kept from one attempt to the next.
pub(super) struct Apart {
    log: Rc<AccessLog>,
    scalars: Scalars,
}

impl Apart {
    pub(super) fn new() -> Self {
        let log = Rc::new(AccessLog::new());
        Self {
            scalars: Scalars::new(log.clone()),
            log,
        }
    }

    /// Tries to run the workers up to cycle `end`, while the supervisor cannot issue.
    pub(super) fn attempt(
        &mut self,
        groups: &mut dyn Groups,
        core: &mut Core,
        outside: &mut Outside,
        cache: &mut Cache,
        end: u64,
    ) -> Outcome {
        self.log.begin();
        if let Some(monitor) = &mut outside.monitor {
            monitor.mark();
        }
        let before = core.clone();
        let mut attempt = Attempt {
            apart: self,
            groups,
            open: core.active & ALL_WORKERS,
            core,
            outside: outside.reborrow(),
            cache,
            end,
            code_end: 0,
            in_vectors: 0,
            may_exit: None,
        };
        attempt.run();
        let (event, code_end) = (attempt.end, attempt.code_end);
        let has_race = self.log.has_race(code_end);
        if !has_race && event == end {
            return Outcome::Done;
        }
        self.log.undo(outside.ram);
        *core = before;
        if let Some(monitor) = &mut outside.monitor {
            monitor.rewind();
        }
        if has_race {
            Outcome::Raced
        } else {
            Outcome::Blocked(event)
        }
    }
}

struct Attempt<'a> {
    apart: &'a mut Apart,
    groups: &'a mut dyn Groups,
    core: &'a mut Core,
    outside: Outside<'a>,
    cache: &'a mut Cache,
    /// It comes forward to the first issue that needs the strict engine.
    end: u64,
    /// The workers that can go on.
    open: u8,
    /// Beyond all code that has been run.
    code_end: u32,
    /// The workers that have met code for which even a group of one is quicker.
    in_vectors: u8,
    /// Whether an exit leaves the other workers undisturbed, once that has been asked.
    may_exit: Option<bool>,
}

impl Attempt<'_> {
    fn run(&mut self) {
        // Workers that were stopped within a loop meet at the start of its next pass.
        for lane in lanes_of(self.open) {
            let is_in_pass = |core: &Core| {
                core.repeat.count[lane] != 0 && core.pc[lane] != core.repeat.first[lane]
            };
            while is_in_pass(self.core) && self.issue(lane) {}
        }
        let (mut allowance, mut cost, mut issues) = (ALLOWANCE, 0, 0);
        // The worker at the lowest address is mostly the one that is behind.
        while let Some(leader) = lanes_of(self.open).min_by_key(|&lane| self.core.pc[lane]) {
            if cost > CREDIT + issues / WORTH {
                return lanes_of(self.open).for_each(|lane| self.run_alone(lane));
            }
            let members = self.core.beside(leader) & self.open;
            let (mut budget, repeat) = (self.budget(members), &self.core.repeat);
            let (count, is_whole) = (u64::from(members.count_ones()), members == self.open);
            let is_looping = !is_whole && repeat.count[leader] != 0;
            if is_looping {
                // They wait for the others at the end of the loop.
                let bundles = (repeat.end[leader] - repeat.first[leader]) / 8;
                budget = budget.min(u64::from(repeat.count[leader] * bundles));
            }
            if is_whole {
                allowance = ALLOWANCE;
            }
            if is_looping || budget >= FEWEST_SLOTS && (is_whole || allowance < count) {
                let made = self.turn(members, leader, budget);
                (cost, issues) = (cost + TURN_COST, issues + made * count);
                if is_looping && made != 0 {
                    continue;
                }
            }
            (allowance, cost) = (allowance.saturating_sub(count), cost + count);
            lanes_of(members).for_each(|lane| _ = self.issue(lane));
        }
    }

    fn run_alone(&mut self, lane: usize) {
        loop {
            let budget = self.budget(1 << lane);
            if budget >= FEWEST_SLOTS {
                self.turn(1 << lane, lane, budget);
            }
            if !self.issue(lane) {
                return;
            }
        }
    }

    /// The slots that all these workers have left.
    fn budget(&self, members: u8) -> u64 {
        let latest = lanes_of(members).map(|lane| self.core.next[lane]).max();
        self.end
            .saturating_sub(latest.unwrap_or(u64::MAX))
            .div_ceil(ROUND)
    }

    /// Runs workers that are at one instruction. Returns how many issues each has made.
    fn turn(&mut self, members: u8, leader: usize, budget: u64) -> u64 {
        let Self {
            apart,
            core,
            outside,
            cache,
            ..
        } = self;
        let is_scalar = members.is_power_of_two()
            && members & self.in_vectors == 0
            && core.repeat.count[leader] == 0;
        let ran = match is_scalar {
            true => apart.scalars.run(leader, budget, core, outside, cache),
            false => self.groups.run(
                Turn {
                    members,
                    leader,
                    budget,
                    log: Some(&apart.log),
                },
                core,
                outside,
                cache,
            ),
        };
        self.code_end = self.code_end.max(ran.code_end);
        ran.issues
    }

    /// Makes one issue of a worker, or else closes it.
    fn issue(&mut self, lane: usize) -> bool {
        let (pc, cycle) = (self.core.pc[lane], self.core.next[lane]);
        if cycle < self.end {
            let decoded = self.fetch(pc);
            if decoded.is_some_and(|it| self.execute(lane, &it)) {
                return true;
            }
            use MainOp::{Exitneg, Exitnz, Exitpos, Exitz};
            let exits = decoded.is_some_and(|it| {
                matches!(it.main.op, Exitz | Exitnz | Exitneg | Exitpos)
                    && self.core.repeat.count[lane] == 0
                    && it.bytes == 4
            });
            if !(exits && self.may_exit()) {
                self.end = cycle;
            }
        }
        self.open &= !(1 << lane);
        false
    }

    fn fetch(&mut self, pc: u32) -> Option<Decoded> {
        self.code_end = self.code_end.max(pc.saturating_add(8));
        (self.cache.fetch(self.outside.ram, pc).copied()).filter(|_| pc != self.core.return_address)
    }

    fn execute(&mut self, lane: usize, decoded: &Decoded) -> bool {
        if !region::can_run(decoded) {
            return false;
        }
        self.in_vectors |= u8::from(!Scalars::suits(self.core, lane, decoded)) << lane;
        let preview = preview(self.core, lane, decoded);
        let Some(accesses) = accesses(&preview, self.core, &mut self.outside) else {
            return false;
        };
        if !preview.announce(
            accesses.streams(),
            self.core,
            &mut self.outside,
            Some(&self.apart.log),
        ) {
            return false;
        }
        // A fault ends the attempt, which is undone.
        let now = std::mem::replace(&mut self.core.now, self.core.next[lane]);
        let executed = worker::execute(self.core, self.outside.ram, lane, decoded, None);
        self.core.now = now;
        self.core.issues[lane] += 1;
        executed.is_ok()
    }

    fn may_exit(&mut self) -> bool {
        let may_exit = self.may_exit.unwrap_or_else(|| {
            self.core.next[SUPERVISOR] == u64::MAX || self.foresee_sync().is_some()
        });
        *self.may_exit.insert(may_exit)
    }

    /// An exit lets the supervisor issue. That is harmless if it only computes and loads until it
    /// waits for the other workers. Its loads go into the log.
    fn foresee_sync(&mut self) -> Option<()> {
        let mut core = self.core.clone();
        for _ in 0..FORESIGHT {
            use MainOp::*;
            let decoded = self.fetch(core.pc[SUPERVISOR])?;
            if matches!(decoded.main.op, ipu_isa::system_ops!()) {
                return (decoded.main.op == Sync
                    && decoded.main.imm == LOCAL_ZONE
                    && decoded.bytes == 4)
                    .then_some(());
            }
            for stream in accesses(
                &preview(&core, SUPERVISOR, &decoded),
                &mut core,
                &mut self.outside,
            )?
            .streams()
            {
                (stream.kind == AccessKind::Load).then_some(())?;
                self.apart
                    .log
                    .note_round(self.outside.ram, 1 << SUPERVISOR, stream);
            }
            supervisor::execute(&mut core, self.outside.ram, &decoded, None).ok()?;
        }
        None
    }
}

/// Its window lies within the real one, which the issue itself then checks.
fn preview<'a>(core: &Core, lane: usize, decoded: &'a Decoded) -> Preview<'a, One> {
    let pc = core.pc[lane];
    let reach = Reach::new(
        core.map,
        Window {
            first: pc + 4,
            last: pc + 4,
        },
    );
    Preview {
        lanes: One(lane),
        decoded,
        pc,
        reach,
        elapsed: 0,
    }
}

fn accesses(preview: &Preview<One>, core: &mut Core, outside: &mut Outside) -> Option<Accesses> {
    match preview::has_accesses(preview.decoded) {
        true => preview.accesses(core, outside.ram),
        false => Some(Accesses::default()),
    }
}
