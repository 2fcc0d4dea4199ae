//! The fast engine's way with workers that are at one instruction in one round of the barrel, while
//! the supervisor cannot issue: one dispatch serves them all. Whatever they cannot do together (a
//! fault, an exit, a branch that parts them) is left untouched.

use super::quick::Shared;
use super::worker::LOOK_AHEAD;
use super::{ROUND, quick};
use crate::decode::{Cache, Decoded, Traits};
use crate::main_pipe::{self, Flow, MainPipe, Reach};
use crate::memory::{Ram, Window};
use crate::state::{ALL_WORKERS, Core, Row, SUPERVISOR, WRITTEN_ROWS, lanes_of};
use crate::vector::{Group, Lanes, Wide};
use crate::{aux_pipe, timing};
use ipu_isa::{Csr, MainOp, Slots};

/// The most code that runs between two looks at the deadline and the fetch window.
const STRETCH_BYTES: u32 = 128;

/// A stretch of rounds in lock step. It holds what all its workers have in common.
pub(super) struct Stint<W> {
    group: Group<W>,
    pc: u32,
    /// The passes left in the `rpt` loop for the worker that has fewest; 0 outside a loop.
    passes: u32,
    /// What `passes` was when the workers' own counts were last right.
    counted: u32,
    body: Window,
    shared: Shared,
    issues: u64,
    /// So many issues all begin before the deadline, however long each takes.
    budget: u64,
    /// The slots that issues have taken beyond their first.
    extra: u64,
    /// The last issue to take any, counted from 1, and how many it took.
    latest_extra: (u64, u64),
    /// The cycle of the last worker's first issue.
    last: u64,
}

impl<W: Wide> Stint<W> {
    #[inline(always)]
    pub(super) fn begin(core: &Core, deadline: u64) -> Option<Self> {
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
        let (group, repeat) = (Group::<W>::new(members, leader), &core.repeat);
        let repeating = group.uniform(group.get(&repeat.count).is_zero())? == 0;
        if repeating {
            group.uniform(group.get(&repeat.first))?;
            group.uniform(group.get(&repeat.end))?;
        }
        if last - core.next[leader] >= ROUND || last >= deadline {
            return None;
        }
        let mut stint = Self {
            group,
            pc,
            passes: 0,
            counted: 0,
            body: Window { first: 0, last: 0 },
            shared: Shared::new(group, core),
            issues: 0,
            budget: (deadline - last).div_ceil(timing::LONGEST.cycles().0),
            extra: 0,
            latest_extra: (0, 0),
            last,
        };
        if repeating {
            stint.enter_loop(core);
        }
        Some(stint)
    }

    /// Runs the stint, and returns the cycle after the round that follows it.
    #[inline(always)]
    pub(super) fn run(mut self, core: &mut Core, ram: &mut Ram, cache: &mut Cache) -> u64 {
        let (group, status) = (self.group, core.floating.status);
        let mut saved = [Row::default(); WRITTEN_ROWS];
        let mut rest = &mut saved[..];
        for rows in core.written_rows() {
            let (kept, later) = rest.split_at_mut(rows.len());
            kept.copy_from_slice(rows);
            rest = later;
        }
        self.execute(core, ram, cache);
        self.count_passes(core);
        let mut rest = &saved[..];
        for rows in core.written_rows() {
            let (kept, later) = rest.split_at(rows.len());
            for (row, kept) in rows.iter_mut().zip(kept) {
                group.merge(row, kept);
            }
            rest = later;
        }
        group.merge(&mut core.floating.status, &status);
        self.hand_back(core)
    }

    #[inline(always)]
    fn hand_back(&self, core: &mut Core) -> u64 {
        let slots = self.issues + self.extra;
        for lane in lanes_of(self.group.members) {
            core.next[lane] += ROUND * slots;
            core.issues[lane] += self.issues;
            let goes_round = core.repeat.count[lane] != 0 && self.pc == self.body.last;
            core.pc[lane] = if goes_round { self.body.first } else { self.pc };
        }
        if self.issues != 0 {
            let (issue, extra) = self.latest_extra;
            let latest = slots - 1 - if issue == self.issues { extra } else { 0 };
            core.now = self.last + ROUND * latest + 1;
        }
        self.last + ROUND * slots + 1
    }

    #[inline(always)]
    fn enter_loop(&mut self, core: &Core) {
        let (group, repeat) = (self.group, &core.repeat);
        self.passes = match group.uniform(group.get(&repeat.count)) {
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

    /// Where the code that can run from here without further checks ends.
    #[inline(always)]
    fn stretch_end(&self, core: &Core) -> Option<u32> {
        let allowed = self.budget.saturating_sub(self.issues).min(1 << 16) as u32;
        let mut end = match self.passes {
            0 => self
                .pc
                .saturating_add(STRETCH_BYTES.min(4 * allowed))
                .min(core.map.interleaved),
            _ => self.body.last.min(self.pc + 8 * allowed),
        };
        if core.return_address >= self.pc {
            end = end.min(core.return_address);
        }
        (self.pc < end).then_some(end)
    }

    #[inline(always)]
    fn execute(&mut self, core: &mut Core, ram: &mut Ram, cache: &mut Cache) {
        'stretches: while let Some(end) = self.stretch_end(core) {
            // The window takes in the instruction itself, which a store may change for a later worker.
            let (place, window) = match self.passes {
                0 => (
                    Traits::WORKER,
                    Window {
                        first: self.pc,
                        last: end + LOOK_AHEAD,
                    },
                ),
                _ => (Traits::REPEAT, self.body),
            };
            let reach = Reach::new(core.map, window);
            // Whole passes follow each other without a new plan, while the budget is ample.
            let whole = self.pc == self.body.first && end == self.body.last;
            loop {
                let Some(decoded) = cache
                    .fetch(ram, self.pc)
                    .filter(|decoded| decoded.is_plain_in(place))
                else {
                    return;
                };
                let Some(flow) = self.issue(core, ram, decoded, reach) else {
                    return;
                };
                self.pc += u32::from(decoded.bytes);
                if flow == Flow::Next {
                    if self.pc < end {
                        continue;
                    }
                    if whole && self.passes > 1 && self.issues + 256 <= self.budget {
                        (self.pc, self.passes) = (self.body.first, self.passes - 1);
                        continue;
                    }
                }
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
                continue 'stretches;
            }
        }
    }

    /// Notes that the present issue takes at least so many slots.
    #[inline(always)]
    fn take(&mut self, slots: Slots) {
        if slots > timing::WORKER_PLAIN {
            let (issue, extra) = (self.issues + 1, slots.0 - 1);
            let noted = if self.latest_extra.0 == issue {
                self.latest_extra.1
            } else {
                0
            };
            self.extra += extra.saturating_sub(noted);
            self.latest_extra = (issue, extra.max(noted));
        }
    }

    /// Executes one round, or else changes nothing.
    #[inline(always)]
    fn issue(
        &mut self,
        core: &mut Core,
        ram: &mut Ram,
        decoded: &Decoded,
        reach: Reach<W>,
    ) -> Option<Flow> {
        let (group, has_aux) = (self.group, decoded.traits.contains(Traits::AUX));
        let mut sources = [W::splat(0); 4];
        if has_aux {
            sources = aux_pipe::sources(group, core, &decoded.aux);
            if self.shared.traps
                && !quick::raises_nothing(group, core, decoded, sources, &mut self.shared)
            {
                return None;
            }
        }
        let (mut flow, mut slots) = (Flow::Next, timing::WORKER_PLAIN);
        if decoded.traits.contains(Traits::MAIN) {
            flow = MainPipe {
                lanes: group,
                core,
                ram,
                decoded,
                pc: self.pc,
                reach,
                effects: None,
            }
            .execute()
            .ok()?;
            if flow != Flow::Next {
                match flow {
                    Flow::Jump(target) => slots = main_pipe::jump_slots(core, ram, target),
                    Flow::HandedBack => {
                        (flow, slots) = (Flow::Next, get(group.members, core, decoded)?)
                    }
                    Flow::Next | Flow::Repeat => {}
                }
                self.take(slots);
            }
        }
        if has_aux {
            match quick::execute(group, core, decoded, sources, &mut self.shared) {
                Some(slots) => self.take(slots),
                None => {
                    let sources = [
                        sources[0].to_row(),
                        sources[1].to_row(),
                        sources[2].to_row(),
                        sources[3].to_row(),
                    ];
                    let (slots, apart) = one_by_one(group.members, core, decoded, &sources, slots);
                    self.take(slots);
                    self.shared.read_modes(group, core);
                    if apart {
                        self.budget = 0;
                        // Anything but `Next` ends the stretch.
                        flow = if flow == Flow::Next {
                            Flow::HandedBack
                        } else {
                            flow
                        };
                    }
                }
            }
        }
        self.issues += 1;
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
