//! One issue of the supervisor: its hazards, its own instructions, and what each costs.

use super::worker::refusal;
use crate::decode::{Decoded, Traits};
use crate::main_pipe::{Flow, MainPipe, Reach};
use crate::memory::{self, Ram, Window};
use crate::state::{ALL_WORKERS, Core, SUPERVISOR, lanes_of};
use crate::vector::One;
use crate::{Access, AccessKind, Assumptions, Cause, Context, Effects, csr, timing};
use ipu_isa::{Address, Csr, Cycles, MainOp, Mode, Register, WORKERS};

/// How far beyond its instruction the supervisor fetches (manual 4.1.6.2).
const LOOK_AHEAD: u32 = 64;
/// `TEXCH_SYNCZONE_LOCAL`.
pub(super) const LOCAL_ZONE: u32 = 2;

fn registers_of(mut mask: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let number = (mask != 0).then(|| mask.trailing_zeros() as usize & 15);
        mask &= mask.wrapping_sub(1);
        number
    })
}

/// A source of the instruction that is not ready yet.
#[inline(always)]
pub(super) fn hazard(core: &Core, decoded: &Decoded) -> Option<Register> {
    let early = registers_of(decoded.reads).find(|&number| core.readable[number] > core.now);
    early.map(|number| Register::m(number as u8))
}

/// Executes the instruction at the supervisor's pc, and returns the cycles until its next one.
#[inline(never)]
pub(super) fn execute(
    core: &mut Core,
    ram: &mut Ram,
    decoded: &Decoded,
    mut effects: Option<&mut Effects>,
) -> Result<Cycles, Cause> {
    if !decoded.traits.contains(Traits::SUPERVISOR) {
        return Err(refusal(core, decoded, Mode::Supervisor, false));
    }
    let pc = core.pc[SUPERVISOR];
    let window = Window {
        first: pc + 4,
        last: pc + LOOK_AHEAD,
    };
    let reach = Reach::new(core.map, window);
    let mut pipe = MainPipe::new(One(SUPERVISOR), core, ram, decoded, pc, reach);
    pipe.effects = effects.as_deref_mut();
    let flow = pipe.execute()?;
    let (next, latency) = match flow {
        Flow::Next | Flow::Repeat => (pc + 4, timing::SUPERVISOR_PLAIN),
        Flow::Jump(target) => (target, timing::SUPERVISOR_BRANCH),
        Flow::HandedBack => match decoded.main.op {
            MainOp::Ld64Putcs => (
                pc + 4,
                load_weights(core, ram, decoded, 1, window, effects)?,
            ),
            MainOp::Ld128Putcs => (
                pc + 4,
                load_weights(core, ram, decoded, 2, window, effects)?,
            ),
            _ => (pc + 4, system(core, decoded)?),
        },
    };
    for number in registers_of(decoded.writes) {
        core.readable[number] = core.now + timing::SUPERVISOR_RESULT.0;
    }
    core.pc[SUPERVISOR] = next;
    let waits = decoded.main.op == MainOp::Sync && core.active & ALL_WORKERS != 0;
    core.next[SUPERVISOR] = if waits {
        u64::MAX
    } else {
        core.now + latency.0
    };
    Ok(latency)
}

fn system(core: &mut Core, decoded: &Decoded) -> Result<Cycles, Cause> {
    let main = &decoded.main;
    let csr = decoded.csr[1].ok_or(Cause::UnknownCsr(main.imm as u16));
    let [first, second] = [0, 1].map(|operand| core.registers[main.read[operand]][SUPERVISOR]);
    match main.op {
        MainOp::Get => {
            core.registers[main.write[0]][SUPERVISOR] = core.read_csr(SUPERVISOR, csr?);
            Ok(timing::SUPERVISOR_CSR)
        }
        MainOp::Put => {
            if let Some(worker) =
                csr::base_owner(csr?).filter(|worker| core.is_active(worker.index()))
            {
                return Err(Cause::WorkerBusy(worker));
            }
            core.write_csr(SUPERVISOR, csr?, second);
            Ok(timing::SUPERVISOR_CSR)
        }
        MainOp::Run => {
            // The supervisor issues only in the position of an idle worker, so there is one.
            let idle = !core.active & ALL_WORKERS;
            let base = second
                .wrapping_add(core.map.start)
                .wrapping_add(4 * main.imm);
            core.assumed |= Assumptions::RUN;
            launch(core, idle & idle.wrapping_neg(), first, base, 0)
        }
        MainOp::Runall => {
            if let Some(busy) = lanes_of(core.active & ALL_WORKERS).next() {
                core.shared[Csr::Ssr as usize] |= csr::RUNALL_ERROR;
                return Err(Cause::WorkerBusy(Context::from_index(busy)));
            }
            launch(core, ALL_WORKERS, first, second, 4 * main.imm)
        }
        MainOp::Sync if main.imm == LOCAL_ZONE => Ok(timing::SYNC),
        MainOp::Sync => Err(Cause::SyncZone(main.imm as u8)),
        MainOp::Delay => Ok(timing::delay(main.imm)),
        MainOp::Trap => Err(Cause::Trap(main.imm as u8)),
        MainOp::Exchange => Err(Cause::Exchange),
        _ => Err(Cause::WrongMode(Mode::Supervisor)),
    }
}

/// Starts workers. The vertex base is not checked against the memory map (manual 3.7.6.3, .4).
fn launch(
    core: &mut Core,
    workers: u8,
    entry: u32,
    base: u32,
    stride: u32,
) -> Result<Cycles, Cause> {
    if !core.map.is_executable(entry) {
        return Err(Cause::BadEntry(Address(entry)));
    }
    if !base.is_multiple_of(4) {
        return Err(Cause::BadVertexBase(Address(base)));
    }
    for lane in lanes_of(workers).filter(|&lane| lane < WORKERS) {
        core.force_csr(
            lane,
            Csr::VertexBase,
            base.wrapping_add(stride * lane as u32),
        );
        core.launch(lane, entry, core.now + timing::LAUNCH.0);
    }
    Ok(timing::LAUNCH)
}

/// `ld64putcs` and `ld128putcs`.
fn load_weights(
    core: &mut Core,
    ram: &Ram,
    decoded: &Decoded,
    words: u32,
    window: Window,
    effects: Option<&mut Effects>,
) -> Result<Cycles, Cause> {
    let (index, address, size) = (
        decoded.main.imm,
        core.shared[Csr::Cccsload as usize],
        8 * words,
    );
    if index >= 4 * core.target.amp_units() || index % words != 0 {
        return Err(Cause::BadWeight(index as u8));
    }
    core.map.check(address, size, words == 2)?;
    core.map.check_fetch(address, window)?;
    for word in 0..words {
        let weight = u64::from_le_bytes(memory::load(ram, address + 8 * word));
        core.weights.as_flattened_mut()[(index + word) as usize] = weight;
    }
    core.write_csr(SUPERVISOR, Csr::Cccsload, address + size);
    if let Some(effects) = effects {
        effects.record(Access {
            kind: AccessKind::Load,
            address: Address(address),
            size,
            overwritten: 0,
        });
    }
    Ok(timing::SUPERVISOR_PLAIN)
}
