//! One issue of the supervisor: its hazards, its own instructions, and what each costs.

use super::worker::refusal;
use crate::decode::{Decoded, Traits};
use crate::main_pipe::{Flow, MainPipe, Reach};
use crate::memory::{self, Ram, Window};
use crate::state::{ALL_WORKERS, Core, SUPERVISOR, lanes_of};
use crate::vector::One;
use crate::{Access, AccessKind, Assumptions, Cause, Context, Effects, csr, port, timing};
use ipu_isa::exchange::zone;
use ipu_isa::{Address, Csr, Cycles, MainOp, Mode, Register, WORKERS};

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

/// Whether the tile must go back to its chip before this instruction: to get the words of its row, or to
/// hand over a signing before it makes another.
#[inline(always)]
pub(super) fn needs_chip(core: &Core, decoded: &Decoded) -> bool {
    use MainOp::*;
    match decoded.main.op {
        _ if !core.port.is_open && core.port.signing.is_none() => false,
        Sans => true,
        Sync => {
            core.port.signing.is_some() && !matches!(decoded.main.imm, zone::LOCAL | zone::SIGNED)
        }
        Get => core.port.is_open && decoded.csr[1].is_some_and(port::is_exchange_csr),
        ipu_isa::transfer_ops!() | Ld64Putcs | Ld128Putcs | Run | Runall | Trap => {
            core.port.is_open
        }
        _ => false,
    }
}

/// The short way through the idle cycles and the timed instructions of a supervisor without workers.
#[inline(never)]
pub(super) fn run_timed(core: &mut Core, ram: &Ram, deadline: u64) {
    loop {
        core.now = core.now.max(core.next[SUPERVISOR].min(deadline));
        let pc = core.pc[SUPERVISOR];
        if core.now >= deadline || pc == core.return_address || pc == core.pause_address {
            return;
        }
        if core
            .timed_at(ram, pc)
            .is_none_or(|timed| core.execute_timed(ram, timed).is_err())
        {
            return;
        }
        core.issues[SUPERVISOR] += 1;
    }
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
    if matches!(decoded.main.op, MainOp::Delay | MainOp::Exchange)
        && let Some(timed) = core.timed_at(ram, pc)
    {
        return core.execute_timed(ram, timed);
    }
    let window = Window::of_supervisor(pc);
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
    let is_early = decoded.main.op == MainOp::Sync && core.active & ALL_WORKERS != 0;
    // A wider `sync` is issued again when the workers have exited.
    if !is_early || decoded.main.imm == zone::LOCAL {
        core.pc[SUPERVISOR] = next;
    }
    core.next[SUPERVISOR] = if is_early || core.port.wait.is_some() {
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
            match core.port.is_joined && port::is_exchange_csr(csr?) {
                true => core.put_exchange_csr(csr?, second)?,
                false => core.write_csr(SUPERVISOR, csr?, second),
            }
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
        MainOp::Sync if main.imm == zone::LOCAL => Ok(timing::SYNC),
        MainOp::Sync if core.port.is_joined && core.active & ALL_WORKERS != 0 => Ok(timing::SYNC),
        MainOp::Sync => core.sync(main.imm).map(|()| timing::SYNC),
        MainOp::Sans => core
            .sign_ahead(main.imm + 1)
            .map(|()| timing::SUPERVISOR_PLAIN),
        MainOp::Trap => Err(Cause::Trap(main.imm as u8)),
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
    core.port.is_exchanging = false;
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
