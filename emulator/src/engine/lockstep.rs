//! The fast engine. While the running workers are at one instruction in one round of the barrel,
//! and the supervisor cannot issue, one dispatch serves them all. Whatever they cannot do together
//! (a fault, an exit, a branch that parts them) is left untouched for the strict engine.

use super::worker::LOOK_AHEAD;
use super::{Nobody, Stop, quick, strict};
use crate::decode::{Cache, Decoded, Traits};
use crate::main_pipe::{self, Flow, MainPipe};
use crate::memory::{Ram, Window};
use crate::state::{ALL_WORKERS, Core, Row, SUPERVISOR, lanes_of};
use crate::vector::{Group, Lanes, Task, Wide};
use crate::{Tile, aux_pipe, csr, timing};
use ipu_isa::{Csr, MainOp, Slots, WORKERS};

const ROUND: u64 = WORKERS as u64;

/// A run of a tile up to a deadline.
pub(super) struct Run<'a> {
    pub(super) tile: &'a mut Tile,
    pub(super) cache: &'a mut Cache,
    pub(super) deadline: u64,
}

impl Task for Run<'_> {
    type Output = Stop;

    #[inline(always)]
    fn run<W: Wide>(self) -> Stop {
        let Self {
            tile,
            cache,
            deadline,
        } = self;
        let mut patience = ROUND;
        loop {
            let mut until = tile.core.now + patience;
            // Workers that have been apart for long are looked at less often.
            patience = (patience + 1).min(16 * ROUND);
            if let Some(mut stint) = Stint::<W>::begin(&tile.core, deadline) {
                stint.run(&mut tile.core, tile.memory.ram_mut(), cache);
                until = stint.end(&mut tile.core, deadline);
                patience = ROUND;
            }
            match strict::run::<false>(tile, cache, &mut Nobody, until.min(deadline)) {
                Stop::Deadline if until < deadline => {}
                stop => return stop,
            }
        }
    }
}

/// A stretch of rounds in lock step. It holds what all its workers have in common.
struct Stint<W> {
    group: Group<W>,
    pc: u32,
    /// The passes left in the `rpt` loop for the worker that has fewest; 0 outside a loop.
    passes: u32,
    /// What `passes` was when the workers' own counts were last right.
    counted: u32,
    body: Window,
    /// The bits of `$FP_CTL` that any worker has set.
    modes: u32,
    issues: u64,
    slots: u64,
    /// An issue may begin in the slots before this one.
    limit: u64,
    /// The cycle in which the last worker begins slot 0.
    last: u64,
    /// The slot of the latest issue.
    latest: u64,
}

impl<W: Wide> Stint<W> {
    #[inline(always)]
    fn begin(core: &Core, deadline: u64) -> Option<Self> {
        let members = core.active & ALL_WORKERS;
        if members == 0 || members != ALL_WORKERS && core.next[SUPERVISOR] != u64::MAX {
            return None;
        }
        let (mut leader, mut last) = (members.trailing_zeros() as usize & 7, 0);
        let pc = Group::<W>::new(members, leader).uniform(W::from_row(&core.pc))?;
        for lane in lanes_of(members) {
            last = last.max(core.next[lane]);
            if core.next[lane] < core.next[leader] {
                leader = lane;
            }
        }
        if last - core.next[leader] >= ROUND || last >= deadline {
            return None;
        }
        let mut stint = Self {
            group: Group::new(members, leader),
            pc,
            passes: 0,
            counted: 0,
            body: Window { first: 0, last: 0 },
            modes: 0,
            issues: 0,
            slots: 0,
            limit: (deadline - last).div_ceil(ROUND),
            last,
            latest: 0,
        };
        stint.read_modes(core);
        let (group, repeat) = (stint.group, &core.repeat);
        if group.uniform(group.get(&repeat.count).is_zero())? == 0 {
            group.uniform(group.get(&repeat.first))?;
            group.uniform(group.get(&repeat.end))?;
            stint.enter_loop(core);
        }
        Some(stint)
    }

    /// Hands the workers back, and returns the cycle after their next round.
    #[inline(always)]
    fn end(mut self, core: &mut Core, deadline: u64) -> u64 {
        self.count_passes(core);
        for lane in lanes_of(self.group.members) {
            core.next[lane] += ROUND * self.slots;
            core.activity[lane].issues += self.issues;
            if core.repeat.count[lane] != 0 && self.pc == self.body.last {
                core.pc[lane] = self.body.first;
            } else {
                core.pc[lane] = self.pc;
            }
        }
        if self.issues != 0 {
            core.now = (self.last + ROUND * self.latest + 1).min(deadline);
        }
        self.last + ROUND * self.slots + 1
    }

    #[inline(always)]
    fn read_modes(&mut self, core: &Core) {
        self.modes = self
            .group
            .each(&core.floating.control)
            .fold(0, |all, one| all | one);
    }

    #[inline(always)]
    fn enter_loop(&mut self, core: &Core) {
        let (group, repeat) = (self.group, &core.repeat);
        let counts = group.get(&repeat.count);
        self.passes = match group.uniform(counts) {
            Some(count) => count,
            None => group.each(&repeat.count).min().unwrap_or(0),
        };
        self.counted = self.passes;
        self.body = Window {
            first: group.first(group.get(&repeat.first)),
            last: group.first(group.get(&repeat.end)),
        };
    }

    /// Brings `$REPEAT_COUNT` up to date, and says whether any worker has passes left.
    #[inline(always)]
    fn count_passes(&mut self, core: &mut Core) -> bool {
        let counts = self
            .group
            .get(&core.repeat.count)
            .minus(W::splat(self.counted - self.passes));
        self.group.set(&mut core.repeat.count, counts);
        self.counted = self.passes;
        self.group.any(counts)
    }

    #[inline(always)]
    fn run(&mut self, core: &mut Core, ram: &mut Ram, cache: &mut Cache) {
        while self.slots < self.limit
            && self.pc != core.return_address
            && core.map.is_executable(self.pc)
        {
            let decoded = cache.fetch(ram, self.pc);
            // The window takes in the instruction itself, which a store may change for a later worker.
            let (place, window) = match self.passes {
                0 => (
                    Traits::WORKER,
                    Window {
                        first: self.pc,
                        last: self.pc + LOOK_AHEAD,
                    },
                ),
                _ => (Traits::REPEAT, self.body),
            };
            if decoded.traits.intersection(place | Traits::BAD_CSR).bits() != place.bits() {
                return;
            }
            let Some(flow) = self.issue(core, ram, decoded, window) else {
                return;
            };
            self.pc += u32::from(decoded.bytes);
            match flow {
                Flow::Jump(target) => self.pc = target,
                Flow::Repeat => self.enter_loop(core),
                _ if self.pc == self.body.last && self.passes != 0 => {
                    self.passes -= 1;
                    if self.passes != 0 {
                        self.pc = self.body.first;
                    } else if self.count_passes(core) {
                        return;
                    }
                }
                _ => {}
            }
        }
    }

    /// Executes one round, or else changes nothing.
    #[inline(always)]
    fn issue(
        &mut self,
        core: &mut Core,
        ram: &mut Ram,
        decoded: &Decoded,
        window: Window,
    ) -> Option<Flow> {
        let (group, has_aux) = (self.group, decoded.traits.contains(Traits::AUX));
        let mut sources = [W::splat(0); 4];
        if has_aux {
            sources = aux_pipe::sources(group, core, &decoded.aux);
        }
        // With traps enabled, a dry run must first show that the aux half raises no flag.
        let mut proving = has_aux && self.modes & csr::FLAGS != 0;
        let (mut flow, mut slots) = (Flow::Next, timing::WORKER_PLAIN);
        loop {
            if !proving && decoded.traits.contains(Traits::MAIN) {
                let mut pipe = MainPipe {
                    lanes: group,
                    core,
                    ram,
                    decoded,
                    pc: self.pc,
                    window,
                    effects: None,
                };
                flow = pipe.execute().ok()?;
                match flow {
                    Flow::Jump(target) => slots = main_pipe::jump_slots(core, ram, target),
                    Flow::HandedBack => {
                        (flow, slots) = (Flow::Next, get(group.members, core, decoded)?)
                    }
                    Flow::Next | Flow::Repeat => {}
                }
            }
            if !has_aux {
                break;
            }
            let writer = if proving { group.dry_run() } else { group };
            match quick::execute(writer, core, decoded, sources, self.modes, proving) {
                Some(_) if proving => proving = false,
                Some(taken) => {
                    slots = slots.max(taken);
                    break;
                }
                None if proving => return None,
                None => {
                    let sources = [
                        sources[0].to_row(),
                        sources[1].to_row(),
                        sources[2].to_row(),
                        sources[3].to_row(),
                    ];
                    let apart;
                    (slots, apart) = one_by_one(group.members, core, decoded, &sources, slots);
                    if apart {
                        self.limit = 0;
                    }
                    self.read_modes(core);
                    break;
                }
            }
        }
        self.issues += 1;
        self.latest = self.slots;
        self.slots += slots.0;
        Some(flow)
    }
}

/// `get` of a CSR that does not depend on what a stint keeps to itself.
#[inline(never)]
fn get(members: u8, core: &mut Core, decoded: &Decoded) -> Option<Slots> {
    let csr = decoded.csr[0].filter(|_| decoded.main.op == MainOp::Get)?;
    if !matches!(csr, Csr::Wsr | Csr::VertexBase | Csr::WorkerBase) {
        return None;
    }
    for lane in lanes_of(members) {
        core.registers[decoded.main.write[0]][lane] = core.read_csr(lane, csr);
    }
    Some(timing::WORKER_GET)
}

/// Executes the aux half for each worker in turn. Returns the slots that all of them take, and
/// whether some take more.
#[inline(never)]
fn one_by_one(
    members: u8,
    core: &mut Core,
    decoded: &Decoded,
    sources: &[Row; 4],
    main: Slots,
) -> (Slots, bool) {
    let mut taken = [Slots(u64::MAX); 8];
    for lane in lanes_of(members) {
        let sources = [0, 1, 2, 3].map(|word| sources[word][lane]);
        taken[lane] = aux_pipe::execute(core, lane, decoded, sources)
            .slots
            .max(main);
    }
    let least = taken.into_iter().min().unwrap_or(main);
    let mut apart = false;
    for lane in lanes_of(members) {
        core.next[lane] += ROUND * (taken[lane].0 - least.0);
        apart |= taken[lane] != least;
    }
    (least, apart)
}
