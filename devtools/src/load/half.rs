//! The conversions that the compiler puts around a statement, whose `half` operands are floats.

use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::{Csr, Cycles, FpControl, Register};

use super::launch::{GENERATOR, word};

/// The float that stands for the half in `bits`.
pub(super) fn widen(tile: &Tile, worker: Context, bits: u32) -> u32 {
    convert("f16tof32", tile, worker, bits)
}

/// The half that the float in `bits` becomes, in the low 16 bits.
pub(super) fn narrow(tile: &Tile, worker: Context, bits: u32) -> u32 {
    convert("f32tof16", tile, worker, bits)
}

/// Runs one instruction on a spare tile, so that it rounds as `worker` would and is not counted.
fn convert(mnemonic: &str, tile: &Tile, worker: Context, bits: u32) -> u32 {
    let (mut spare, register) = (Tile::new(tile.target()), Register::a(0));
    let (start, runner) = (tile.target().memory().start, Context::WORKERS[0]);
    let code = [word(mnemonic, &[0, 0]), word("exitz", &[15])].concat();
    spare.write(start, &code).expect("memory starts here");
    spare.start(runner, start);
    let csr = |csr| tile.csr(worker, csr).unwrap_or(0);
    let traps = FpControl::INV | FpControl::DIV0 | FpControl::OFLO;
    spare.set_csr(runner, Csr::FpCtl, csr(Csr::FpCtl) & !traps.bits());
    for part in GENERATOR {
        spare.set_csr(runner, part, csr(part));
    }
    spare.set_register(runner, register, bits);
    let stop = spare.run(Engine::Strict, Cycles(64));
    debug_assert_eq!(stop, Stop::Idle);
    spare.register(runner, register)
}
