//! The fast engine's way with workers that are not in one round of the barrel. They run up to one
//! cycle in whatever order is quickest: together while they are at one instruction, however far
//! apart in time, and otherwise one after another. If they shared no word out of time order,
//! that made no difference. Otherwise all is undone.

use super::access_log::AccessLog;
use super::lockstep::{Groups, Ran, Turn};
use super::preview::{Accesses, Preview};
use super::solo::Soloist;
use super::supervisor;
use super::{ROUND, region, worker};
use crate::AccessKind;
use crate::decode::{Cache, Decoded};
use crate::main_pipe::Reach;
use crate::memory::Window;
use crate::state::{ALL_WORKERS, Core, SUPERVISOR, lanes_of};
use crate::vector::{One, Outside};
use ipu_isa::{Csr, MainOp};
use std::cell::RefCell;
use std::rc::Rc;

/// A turn costs about as much as so many issues of one worker alone: of light code, and of other code.
const TURN_COST: [u64; 2] = [64, 8];
/// What may be spent on keeping workers together before it has to pay.
const CREDIT: u64 = 1500;
/// How many issues ahead the supervisor's `sync` is looked for.
const FORESIGHT: usize = 48;

/// The outcome of [`Apart::attempt`].
pub(super) enum Outcome {
    /// Every worker has reached the end, or is about to exit.
    Done {
        /// Whether the strict engine would have been quick on that code.
        is_light: bool,
    },
    /// Nothing has changed, because the issue in this cycle needs the strict engine.
    Blocked(u64),
    /// Nothing has changed, because the order of issues may matter.
    Raced,
}

/// What is kept from one attempt to the next.
pub(super) struct Apart {
    log: Rc<AccessLog>,
    soloist: Soloist,
}

impl Apart {
    pub(super) fn new() -> Self {
        let log = Rc::new(AccessLog::new());
        Self {
            soloist: Soloist::new(log.clone()),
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
            seen: RefCell::default(),
            is_light: true,
            may_exit: None,
        };
        attempt.run();
        let (event, code_end, is_light) = (attempt.end, attempt.code_end, attempt.is_light);
        // What a jump costs depends on the word that it leads to.
        let targets =
            lanes_of(core.active & ALL_WORKERS).map(|lane| core.pc[lane].saturating_add(8));
        let code_end = targets.fold(code_end, u32::max);
        let has_race = self.log.has_race(outside.ram, code_end);
        if !has_race && event == end {
            return Outcome::Done { is_light };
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
    /// Whether all that code is light.
    is_light: bool,
    /// Room for the accesses of an issue.
    seen: RefCell<Accesses>,
    /// Whether an exit leaves the other workers undisturbed, once that has been asked.
    may_exit: Option<bool>,
}

impl Attempt<'_> {
    /// The workers at the lowest address are mostly behind, so they run until they meet the next.
    fn run(&mut self) {
        let (mut cost, mut issues) = (0, 0);
        loop {
            let late = lanes_of(self.open).filter(|&lane| self.core.next[lane] >= self.end);
            self.open &= !late.fold(0, |all, lane| all | 1 << lane);
            let Some(leader) = lanes_of(self.open).min_by_key(|&lane| self.core.pc[lane]) else {
                return;
            };
            if cost > CREDIT + issues {
                return lanes_of(self.open).for_each(|lane| self.run_alone(lane));
            }
            let members = self.core.beside(leader) & self.open;
            let others = lanes_of(self.open).map(|lane| self.core.pc[lane]);
            let meeting = others
                .filter(|&pc| pc > self.core.pc[leader])
                .min()
                .unwrap_or(u32::MAX);
            let most = if members.is_power_of_two() && self.is_light {
                CREDIT
            } else {
                u64::MAX
            };
            let ran = self.turn(members, leader, meeting, most);
            cost += TURN_COST[usize::from(!ran.is_light)];
            // In light code, a group of one is slower than a worker alone.
            match members.count_ones() {
                1 if ran.is_light && ran.slots > CREDIT / 2 => cost += ran.issues,
                count => issues += ran.issues * u64::from(count),
            }
            let is_stuck = self.core.beside(leader) & members == members
                && self.core.pc[leader] < meeting
                && self.budget(members) != 0;
            if is_stuck || ran.issues == 0 {
                lanes_of(members).for_each(|lane| _ = self.issue(lane));
            }
        }
    }

    /// Once a worker meets code that is not light, it is a group of one.
    fn run_alone(&mut self, lane: usize) {
        let mut is_light = true;
        loop {
            let next = self.fetch(self.core.pc[lane]);
            is_light &= next.is_some_and(|it| Soloist::suits(self.core, lane, &it));
            let budget = self.budget(1 << lane);
            let ran = match is_light {
                true => {
                    (self.apart.soloist).run(lane, budget, self.core, &mut self.outside, self.cache)
                }
                false => self.turn(1 << lane, lane, u32::MAX, budget),
            };
            self.code_end = self.code_end.max(ran.code_end);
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

    /// Runs workers that are at one instruction, for at `most` so many slots.
    fn turn(&mut self, members: u8, leader: usize, meeting: u32, most: u64) -> Ran {
        let (budget, log) = (self.budget(members).min(most), Some(&self.apart.log));
        self.apart.log.set_clock(self.core, members);
        let turn = Turn {
            members,
            leader,
            budget,
            meeting,
            log,
        };
        let ran = self
            .groups
            .run(turn, self.core, &mut self.outside, self.cache);
        self.code_end = self.code_end.max(ran.code_end);
        self.is_light &= ran.is_light;
        ran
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
        let (preview, log) = (preview(self.core, lane, decoded), &*self.apart.log);
        log.set_clock(self.core, 1 << lane);
        if !(preview.find_accesses(&self.seen, self.core, self.outside.ram)
            && preview.announce(
                self.seen.borrow().streams(),
                self.core,
                &mut self.outside,
                Some(log),
            ))
        {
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
        self.apart.log.stop_clock();
        for _ in 0..FORESIGHT {
            use MainOp::*;
            let decoded = self.fetch(core.pc[SUPERVISOR])?;
            // These CSRs matter only to its own later issues, and to later launches.
            let is_private = matches!(decoded.main.op, Get | Put)
                && matches!(
                    decoded.csr[1],
                    Some(Csr::Cccsload | Csr::FpIctl | Csr::FpInfmt | Csr::FpIscl)
                );
            if matches!(decoded.main.op, ipu_isa::system_ops!()) && !is_private {
                return (decoded.main.op == Sync
                    && decoded.main.imm == ipu_isa::exchange::zone::LOCAL
                    && decoded.bytes == 4)
                    .then_some(());
            }
            let preview = preview(&core, SUPERVISOR, &decoded);
            preview
                .find_accesses(&self.seen, &mut core, self.outside.ram)
                .then_some(())?;
            for stream in self.seen.borrow().streams() {
                (stream.kind == AccessKind::Load).then_some(())?;
                self.apart
                    .log
                    .note_round(self.outside.ram, 1 << SUPERVISOR, stream, 0);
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
