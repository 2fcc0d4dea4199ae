//! The supervisor code that starts a vertex, and the state that a runtime would have set up.

use ipu_asm::Diagnostic;
use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Csr, Cycles, Register, WORKERS, spellings};

use crate::build::Program;
use crate::case::{Case, Entry};
use crate::error::Result;
use crate::place::Placement;

pub(super) const STATE: Register = Register::m(0);
pub(super) const ENTRY: Register = Register::m(1);

/// The state of a worker's random number generator.
pub(crate) const GENERATOR: [Csr; 4] =
    [Csr::Prng0Low, Csr::Prng0High, Csr::Prng1Low, Csr::Prng1High];

/// The context that issues the entry first.
pub(super) fn first_context(case: &Case, kind: VertexKind) -> Context {
    match kind {
        VertexKind::Supervisor => Context::SUPERVISOR,
        _ => case.first_worker(),
    }
}

/// The contexts that start at the entry.
pub(super) fn entering(case: &Case, kind: VertexKind) -> Vec<Context> {
    match kind {
        VertexKind::Multi => Context::WORKERS.into(),
        _ => vec![first_context(case, kind)],
    }
}

/// Runs the launch up to the cycle in which the entry first issues. `sequel` is the launch code of
/// the later vertices of a sequence.
pub(super) fn launch(
    tile: &mut Tile,
    case: &Case,
    program: &Program,
    placement: &Placement,
    sequel: &[u8],
) -> Result<()> {
    let supervisor = Context::SUPERVISOR;
    let code = code(program, sequel);
    tile.write(placement.launch, &code)?;
    let finish = program
        .statement_end()
        .unwrap_or(placement.launch + code.len() as u32);
    tile.set_return_address(finish);

    tile.set_csr(supervisor, Csr::FpIctl, case.fp.bits());
    if let Some(fp8) = &case.fp8 {
        let (needed, target) = (Csr::FpInfmt.first_target(), tile.target());
        if target < needed {
            let error = fp8.error(format!(
                "`fp8` needs {needed}, and this run is for {target}"
            ));
            return Err(error.help(format!("write `target = \"{needed}\"`")).into());
        }
        tile.set_csr(supervisor, Csr::FpInfmt, fp8.value.format_bits());
        tile.set_csr(
            supervisor,
            Csr::FpIscl,
            i32::from(fp8.value.scale).cast_unsigned(),
        );
    }
    for (worker, base) in Context::WORKERS.into_iter().zip(placement.worker_bases) {
        let seed = case
            .seed
            .wrapping_mul(WORKERS as u32)
            .wrapping_add(worker.index() as u32);
        tile.set_csr(worker, Csr::WorkerBase, base.0);
        tile.set_csr(worker, Csr::PrngSeed, seed);
        if let Some(generators) = &case.launch.generators {
            for (csr, word) in GENERATOR.into_iter().zip(generators[worker.index()]) {
                tile.set_csr(worker, csr, word);
            }
        }
    }
    tile.set_csr(supervisor, Csr::TileId, case.launch.tile);
    tile.set_register(supervisor, Register::SP, placement.supervisor_stack_top.0);
    tile.set_register(supervisor, STATE, placement.state.0);
    if program.kind != VertexKind::Supervisor {
        tile.set_register(supervisor, ENTRY, program.entry.0);
        tile.set_register(supervisor, Register::LR, finish.0);
    }
    if program.kind == VertexKind::Worker {
        // Unlike `runall`, `run` takes the state's offset from the start of memory.
        tile.set_register(
            supervisor,
            STATE,
            placement.state.0 - tile.target().memory().start.0,
        );
    }

    start(tile, case.launch.position, program, placement);
    let first = first_context(case, program.kind);
    advance(tile, tile.now() + Cycles(1))?;
    let first_issue = tile.next_issue(first);
    advance(tile, first_issue.unwrap_or(tile.now()))?;
    if let Entry::Function { .. } = case.entry.value {
        tile.set_register(first, Register::LR, finish.0);
    }
    tile.reset_activity();
    Ok(())
}

/// Starts the launch so that the entry first issues in this position.
fn start(tile: &mut Tile, position: usize, program: &Program, placement: &Placement) {
    let (supervisor, worker) = (Context::SUPERVISOR, Context::WORKERS[position]);
    if program.kind == VertexKind::Worker && position != 0 {
        // `run` would pick worker 0, so the supervisor only waits.
        tile.set_csr(worker, Csr::VertexBase, placement.state.0);
        tile.start(worker, program.entry);
        tile.start(supervisor, placement.launch + 4);
        return;
    }
    // A launch and a call both take whole turns of the barrel.
    tile.idle_until(Cycles(position as u64));
    tile.start(supervisor, placement.launch);
}

fn advance(tile: &mut Tile, deadline: Cycles) -> Result<()> {
    match tile.run(Engine::Strict, deadline) {
        Stop::Fault(fault) => Err(Diagnostic::error(format!("the launch failed: {fault}")).into()),
        _ => Ok(()),
    }
}

fn code(program: &Program, sequel: &[u8]) -> Vec<u8> {
    let start = start_word(program);
    match program.kind == VertexKind::Supervisor || !sequel.is_empty() {
        true => [&start, sequel].concat(),
        false => [
            start,
            sync_word(),
            word("br", &[Register::LR.number().into()]),
        ]
        .concat(),
    }
}

/// The instruction that starts the entry of `program`.
pub(super) fn start_word(program: &Program) -> [u8; 4] {
    let [state, entry, lr] = [STATE, ENTRY, Register::LR].map(|register| register.number().into());
    match program.kind {
        // The operand of `call` counts words.
        VertexKind::Supervisor => word("call", &[lr, (program.entry.0 / 4).into()]),
        VertexKind::Multi => word("runall", &[entry, state, 0]),
        _ => word("run", &[entry, state, 0]),
    }
}

/// The instruction that waits for the workers.
pub(super) fn sync_word() -> [u8; 4] {
    word("sync", &[ipu_isa::exchange::zone::LOCAL.into()])
}

pub(super) fn word(mnemonic: &str, operands: &[i64]) -> [u8; 4] {
    let instruction = spellings(mnemonic)
        .iter()
        .find_map(|spelling| spelling.instruction(operands).ok());
    instruction
        .expect("an entry is an aligned address of code")
        .encode()
        .to_le_bytes()
}
