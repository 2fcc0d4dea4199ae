//! One issue of one worker: both halves, their faults, and where it goes next.

use crate::decode::{self, Cache, Decoded, Traits};
use crate::main_pipe::{self, Flow, MainPipe, Reach};
use crate::memory::{self, Ram, Window};
use crate::state::{Core, WRITTEN_ROWS};
use crate::vector::One;
use crate::{Cause, Effects, aux_pipe, csr, timing};
use ipu_isa::{AuxOp, Csr, Cycles, FpControl, MainOp, Mode, Slots, WORKERS};

/// How far beyond its instruction a worker fetches, outside an `rpt` body (manual 4.1.6.2).
pub(super) const LOOK_AHEAD: u32 = 16;

/// Why a context cannot execute an issue that lacks the trait for its place.
#[cold]
pub(super) fn refusal(core: &Core, decoded: &Decoded, mode: Mode, repeating: bool) -> Cause {
    let admitted = decode::admit(decoded.raw, core.target, mode, repeating);
    admitted.err().unwrap_or(Cause::WrongMode(mode))
}

/// What a precise fault puts back: all but memory, the sticky flags and the generator (manual 3.6).
struct Snapshot {
    words: [u32; WRITTEN_ROWS],
    debug: u32,
}

impl Snapshot {
    #[inline(never)]
    fn take(core: &mut Core, lane: usize) -> Self {
        let mut words = [0; _];
        core.written_rows()
            .into_iter()
            .flatten()
            .enumerate()
            .for_each(|(index, row)| words[index] = row[lane & 7]);
        Self {
            words,
            debug: core.shared[Csr::DbgData as usize],
        }
    }

    fn restore(&self, core: &mut Core, lane: usize) {
        core.written_rows()
            .into_iter()
            .flatten()
            .zip(self.words)
            .for_each(|(row, word)| row[lane] = word);
        core.shared[Csr::DbgData as usize] = self.debug;
    }
}

/// An everyday issue, with what is alike for all workers at its place in one `rpt` loop or in none.
#[derive(Clone, Copy)]
pub(super) struct Plain<'a> {
    pub(super) decoded: &'a Decoded,
    pc: u32,
    /// The end of the `rpt` body, or 0 outside one.
    body_end: u32,
    reach: Reach<u32>,
}

impl<'a> Plain<'a> {
    #[inline(always)]
    fn body_end(core: &Core, lane: usize) -> u32 {
        if core.repeat.count[lane] == 0 {
            0
        } else {
            core.repeat.end[lane]
        }
    }

    #[inline(always)]
    pub(super) fn fetch(
        core: &Core,
        ram: &Ram,
        cache: &'a mut Cache,
        lane: usize,
        pc: u32,
    ) -> Option<Self> {
        let (decoded, body_end) = (cache.fetch(ram, pc)?, Self::body_end(core, lane));
        let legal = if body_end == 0 {
            decoded.is_plain_in(Traits::WORKER)
        } else {
            decoded.is_plain_in(Traits::REPEAT)
        };
        // This window takes in the real one.
        let reach = Reach::new(
            core.map,
            Window {
                first: 0,
                last: body_end.max(pc + LOOK_AHEAD),
            },
        );
        (legal && pc != core.return_address).then_some(Self {
            decoded,
            pc,
            body_end,
            reach,
        })
    }

    /// Whether another worker is about to issue the same.
    #[inline(always)]
    pub(super) fn serves(&self, core: &Core, ram: &Ram, lane: usize) -> bool {
        core.pc[lane] == self.pc
            && Self::body_end(core, lane) == self.body_end
            && memory::fetch(ram, self.pc) == self.decoded.raw
    }

    #[inline(always)]
    pub(super) fn has_aux(&self) -> bool {
        self.decoded.traits.contains(Traits::AUX)
    }

    /// Returns the worker's next pc and the cycles until it issues there, or else changes nothing.
    /// `effects` notes its accesses and flags.
    #[inline(always)]
    pub(super) fn execute(
        &self,
        has_aux: bool,
        lane: usize,
        core: &mut Core,
        ram: &mut Ram,
        mut effects: Option<&mut Effects>,
    ) -> Option<(u32, Cycles)> {
        let lanes = One(lane);
        let Self {
            decoded,
            pc,
            body_end,
            reach,
        } = *self;
        let mut sources = [0; 4];
        if has_aux {
            (core.floating.control[lane] & csr::FLAGS == 0).then_some(())?;
            sources = aux_pipe::sources(lanes, core, &decoded.aux);
        }
        let (mut next, mut slots) = (pc + u32::from(decoded.bytes), timing::WORKER_PLAIN);
        let mut pipe = MainPipe::new(lanes, core, ram, decoded, pc, reach);
        pipe.effects = effects.as_deref_mut();
        match pipe.execute().ok()? {
            Flow::Next | Flow::Repeat => {}
            Flow::Jump(target) => {
                (next, slots) = (target, main_pipe::jump_slots(core, ram, target))
            }
            Flow::HandedBack => return None,
        }
        if has_aux {
            let outcome = aux_pipe::execute(core, lane, decoded, sources);
            slots = slots.max(outcome.slots);
            if let Some(effects) = effects {
                effects.raised = outcome.raised;
            }
        }
        if next == body_end {
            next = end_pass(core, lane);
        }
        Some((next, Cycles(WORKERS as u64 * slots.0)))
    }
}

/// Executes any issue at a worker's pc, and returns the cycles until its next one.
#[inline(never)]
pub(super) fn execute(
    core: &mut Core,
    ram: &mut Ram,
    lane: usize,
    decoded: &Decoded,
    mut effects: Option<&mut Effects>,
) -> Result<Cycles, Cause> {
    let lane = lane & 7;
    let repeating = core.repeat.count[lane] != 0;
    if !decoded.traits.contains(if repeating {
        Traits::REPEAT
    } else {
        Traits::WORKER
    }) {
        return Err(refusal(core, decoded, Mode::Worker, repeating));
    }
    let has_aux = decoded.traits.contains(Traits::AUX);
    let sources = aux_pipe::sources(One(lane), core, &decoded.aux);
    let may_trap = has_aux && core.floating.control[lane] & csr::FLAGS != 0;
    let before =
        (may_trap || decoded.traits.contains(Traits::BAD_CSR)).then(|| Snapshot::take(core, lane));
    let window = match core.pc[lane] {
        _ if repeating => Window {
            first: core.repeat.first[lane],
            last: core.repeat.end[lane],
        },
        pc => Window {
            first: pc + 4,
            last: pc + LOOK_AHEAD,
        },
    };
    let (pc, reach) = (core.pc[lane], Reach::new(core.map, window));
    let mut pipe = MainPipe::new(One(lane), core, ram, decoded, pc, reach);
    pipe.effects = effects.as_deref_mut();
    let flow = pipe.execute();
    let main = flow.and_then(|flow| match flow {
        Flow::Next | Flow::Repeat => Ok((flow, timing::WORKER_PLAIN)),
        Flow::Jump(target) => Ok((flow, main_pipe::jump_slots(core, ram, target))),
        Flow::HandedBack => system(core, lane, decoded),
    });
    let (flow, mut slots) = main.map_err(|cause| cancel(core, lane, decoded, sources, cause))?;
    if has_aux {
        let outcome = aux_pipe::execute(core, lane, decoded, sources);
        slots = slots.max(outcome.slots);
        if let Some(effects) = effects {
            effects.raised = outcome.raised;
        }
        if let Some(before) = &before {
            check_traps(core, lane, decoded, before, outcome.raised, (flow, slots))?;
        }
    }
    Ok(retire(core, lane, decoded, flow, slots))
}

/// The main half has faulted. The aux half still raises its flags and makes its draw.
#[cold]
fn cancel(
    core: &mut Core,
    lane: usize,
    decoded: &Decoded,
    sources: [u32; 4],
    cause: Cause,
) -> Cause {
    if decoded.aux.op != AuxOp::Uput {
        let before = Snapshot::take(core, lane);
        aux_pipe::execute(core, lane, decoded, sources);
        before.restore(core, lane);
    }
    cause
}

/// Faults if the aux half, which has been executed, must.
#[inline(never)]
fn check_traps(
    core: &mut Core,
    lane: usize,
    decoded: &Decoded,
    before: &Snapshot,
    raised: FpControl,
    (flow, slots): (Flow, Slots),
) -> Result<(), Cause> {
    if decoded.traits.contains(Traits::BAD_CSR) {
        before.restore(core, lane);
        return Err(Cause::UnknownCsr(0x100 + decoded.aux.imm as u16));
    }
    let trapped = raised & FpControl::from_bits_retain(core.floating.control[lane]);
    if trapped.is_empty() {
        return Ok(());
    }
    // The overflow of a division is found too late to cancel the bundle (manual 4.1.3.53).
    if decoded.aux.op == AuxOp::F32Div && raised == FpControl::OFLO {
        retire(core, lane, decoded, flow, slots);
    } else {
        before.restore(core, lane);
    }
    Err(Cause::FloatTrap(trapped))
}

/// The instructions that the main pipe hands back. An exit hands itself back to [`retire`].
fn system(core: &mut Core, lane: usize, decoded: &Decoded) -> Result<(Flow, Slots), Cause> {
    let main = &decoded.main;
    let csr = decoded.csr[0].ok_or(Cause::UnknownCsr(main.imm as u16));
    let status = core.registers[main.read[0]][lane] as i32;
    let consents = match main.op {
        MainOp::Get => {
            core.registers[main.write[0]][lane] = core.read_csr(lane, csr?);
            return Ok((Flow::Next, timing::WORKER_GET));
        }
        MainOp::Put => {
            core.write_csr(lane, csr?, core.registers[main.read[1]][lane]);
            return Ok((Flow::Next, timing::WORKER_PLAIN));
        }
        MainOp::Trap => return Err(Cause::Trap(main.imm as u8)),
        MainOp::Exitz => status == 0,
        MainOp::Exitnz => status != 0,
        MainOp::Exitneg => status < 0,
        MainOp::Exitpos => status >= 0,
        _ => return Err(Cause::WrongMode(Mode::Worker)),
    };
    if !consents {
        core.shared[Csr::Ssr as usize] &= !csr::LOCAL_CONSENSUS;
    }
    Ok((Flow::HandedBack, timing::WORKER_PLAIN))
}

fn retire(core: &mut Core, lane: usize, decoded: &Decoded, flow: Flow, slots: Slots) -> Cycles {
    let following = core.pc[lane] + u32::from(decoded.bytes);
    core.pc[lane] = match flow {
        Flow::Jump(target) => target,
        _ if following == Plain::body_end(core, lane) => end_pass(core, lane),
        _ => following,
    };
    core.next[lane] = core.now + slots.cycles().0;
    if flow == Flow::HandedBack {
        core.finish(lane, core.next[lane]);
    }
    slots.cycles()
}

/// Counts a pass of an `rpt` loop, and returns the next pc.
#[inline(always)]
fn end_pass(core: &mut Core, lane: usize) -> u32 {
    let repeat = &mut core.repeat;
    repeat.count[lane] -= 1;
    if repeat.count[lane] == 0 {
        repeat.end[lane]
    } else {
        repeat.first[lane]
    }
}
