//! The supervisor code that starts a vertex, and the state that a runtime would have set up.

use ipu_asm::Diagnostic;
use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Csr, Cycles, Register, WORKERS, spellings};

use crate::build::Program;
use crate::case::{Case, Entry};
use crate::error::Result;
use crate::place::Placement;

const STATE: Register = Register::m(0);
const ENTRY: Register = Register::m(1);
/// `TEXCH_SYNCZONE_LOCAL`.
const LOCAL_ZONE: i64 = 2;

/// The context that issues the entry first.
pub(super) fn first_context(kind: VertexKind) -> Context {
    match kind {
        VertexKind::Supervisor => Context::SUPERVISOR,
        _ => Context::WORKERS[0],
    }
}

/// Runs the launch up to the cycle in which the entry first issues.
pub(super) fn launch(
    tile: &mut Tile,
    case: &Case,
    program: &Program,
    placement: &Placement,
) -> Result<()> {
    let supervisor = Context::SUPERVISOR;
    let code = code(program);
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
    }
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

    tile.start(supervisor, placement.launch);
    advance(tile, tile.now() + Cycles(1))?;
    let first_issue = tile.next_issue(first_context(program.kind));
    advance(tile, first_issue.unwrap_or(tile.now()))?;
    if let Entry::Function { .. } = case.entry.value {
        tile.set_register(first_context(program.kind), Register::LR, finish.0);
    }
    tile.reset_activity();
    Ok(())
}

fn advance(tile: &mut Tile, deadline: Cycles) -> Result<()> {
    match tile.run(Engine::Strict, deadline) {
        Stop::Fault(fault) => Err(Diagnostic::error(format!("the launch failed: {fault}")).into()),
        _ => Ok(()),
    }
}

fn code(program: &Program) -> Vec<u8> {
    let [state, entry, lr] = [STATE, ENTRY, Register::LR].map(|register| register.number().into());
    let start = match program.kind {
        // The operand of `call` counts words.
        VertexKind::Supervisor => return word("call", &[lr, (program.entry.0 / 4).into()]).into(),
        VertexKind::Multi => word("runall", &[entry, state, 0]),
        _ => word("run", &[entry, state, 0]),
    };
    [start, word("sync", &[LOCAL_ZONE]), word("br", &[lr])].concat()
}

fn word(mnemonic: &str, operands: &[i64]) -> [u8; 4] {
    let instruction = spellings(mnemonic)
        .iter()
        .find_map(|spelling| spelling.instruction(operands).ok());
    instruction
        .expect("an entry is an aligned address of code")
        .encode()
        .to_le_bytes()
}
