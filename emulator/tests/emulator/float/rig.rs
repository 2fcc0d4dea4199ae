//! Runs one instruction on a tile, in a loop over operands in memory.

use ipu_emulator::{Context, Engine, Stop, Tile};
use ipu_isa::{Address, Csr, Cycles, FpControl, Instruction, Register, Target, spellings};

/// The first registers of the operands x, y and z, and of the result.
pub const X: i64 = 0;
pub const Y: i64 = 2;
pub const Z: i64 = 4;
pub const RESULT: i64 = 6;

/// An engine and a number of workers. The fast engines give up their own arithmetic if any worker
/// has an odd value, so only a lone worker shows that each such value is noticed.
pub type Setup = (Engine, usize);
pub const SETUPS: [Setup; 4] = [
    (Engine::Strict, 6),
    (Engine::Fast, 6),
    (Engine::Fast, 1),
    (Engine::Portable, 1),
];

const TARGET: Target = Target::Ipu21;
const BATCH: usize = 6000;
const INPUTS: Address = TARGET.interleaved().start;
const OUTPUTS: Address = Address(INPUTS.0 + 0x30000);
const INPUT_BYTES: usize = size_of::<Operands>();
const OUTPUT_BYTES: usize = 16;

/// The pairs `$a0:1`, `$a2:3` and `$a4:5`.
pub type Operands = [u64; 3];

/// `$a6:7` afterwards, and the flags that the instruction alone raised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    pub bits: u64,
    pub flags: FpControl,
}

/// The CSRs that every worker starts with. Worker `n` is seeded with `seed + n`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Modes {
    pub control: FpControl,
    pub f143: bool,
    pub scale: i32,
    pub seed: u32,
}

impl Modes {
    pub fn with(control: FpControl) -> Self {
        Self {
            control,
            ..Self::default()
        }
    }

    /// With f16 overflow saturating, and giving NaN.
    pub fn both_overflow_rules() -> [Self; 2] {
        [FpControl::empty(), FpControl::NANOO].map(Self::with)
    }

    pub fn nanoo(self) -> bool {
        self.control.contains(FpControl::NANOO)
    }
}

fn word(mnemonic: &str, operands: &[i64], ends_in_register: bool) -> u32 {
    let found = spellings(mnemonic)
        .iter()
        .filter(|spelling| spelling.operands().len() == operands.len())
        .filter_map(|spelling| spelling.instruction(operands).ok())
        .find(|found| found.register(operands.len() - 1).is_some() == ends_in_register);
    found.expect("the operands fit a form").encode()
}

fn with_constant(mnemonic: &str, operands: &[i64]) -> u32 {
    word(mnemonic, operands, false)
}

fn with_register(mnemonic: &str, operands: &[i64]) -> u32 {
    word(mnemonic, operands, true)
}

/// An instruction with the code that it needs around it.
pub struct Program {
    pub instruction: Instruction,
    /// Whether z goes to accumulators 0 and 2 first, and the result comes from them.
    pub accumulates: bool,
}

impl Program {
    /// `$m0` points at operands, `$m1` at outputs, and `$m2` counts the passes after the first.
    fn code(&self, workers: usize) -> Vec<u8> {
        let [status, clear] = [Csr::FpSts, Csr::FpClr].map(|csr| csr.operand().into());
        let (zero, zeros) = (15, 14);
        let mut code = Vec::new();
        for pair in 0..3 {
            code.push(with_constant("ld64", &[2 * pair, 0, zero, pair]));
        }
        if self.accumulates {
            code.extend([with_constant("f32v2gina", &[zeros, Z, 0]); 4]);
        }
        code.extend([
            with_constant("uget", &[RESULT, status]),
            with_register("uput", &[clear, RESULT]),
            self.instruction.encode(),
            with_constant("uget", &[X, status]),
        ]);
        if self.accumulates {
            code.push(with_constant("f32v2gina", &[RESULT, zeros, 0]));
        }
        code.extend([
            with_constant("st64", &[RESULT, 1, zero, 0]),
            with_constant("st64", &[X, 1, zero, 1]),
            with_constant("add", &[0, 0, (workers * INPUT_BYTES) as i64]),
            with_constant("add", &[1, 1, (workers * OUTPUT_BYTES) as i64]),
            with_constant("brnzdec", &[2, i64::from(TARGET.executable().start.0 / 4)]),
            with_register("exitz", &[zero]),
        ]);
        code.into_iter().flat_map(u32::to_le_bytes).collect()
    }

    /// The output for each set of operands. The workers take the sets in turn.
    pub fn run(&self, (engine, workers): Setup, modes: Modes, inputs: &[Operands]) -> Vec<Output> {
        let mut tile = Tile::new(TARGET);
        let entry = TARGET.executable().start;
        tile.write(entry, &self.code(workers)).unwrap();
        tile.set_csr(Context::SUPERVISOR, Csr::FpIctl, modes.control.bits());
        tile.set_csr(
            Context::SUPERVISOR,
            Csr::FpInfmt,
            u32::from(modes.f143) << 1,
        );
        tile.set_csr(Context::SUPERVISOR, Csr::FpIscl, modes.scale as u32);
        let team = || (0..).zip(Context::WORKERS).take(workers);
        for (n, worker) in team() {
            tile.set_csr(worker, Csr::PrngSeed, modes.seed + n);
        }

        let mut outputs = Vec::with_capacity(inputs.len());
        for batch in inputs.chunks(BATCH) {
            let memory = tile.bytes_mut(INPUTS, size_of_val(batch)).unwrap();
            for (bytes, pair) in memory
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(batch.as_flattened())
            {
                *bytes = pair.to_le_bytes();
            }
            tile.bytes_mut(OUTPUTS, batch.len() * OUTPUT_BYTES)
                .unwrap()
                .fill(0xff);
            for (n, worker) in team() {
                tile.set_register(worker, Register::m(0), INPUTS.0 + n * INPUT_BYTES as u32);
                tile.set_register(worker, Register::m(1), OUTPUTS.0 + n * OUTPUT_BYTES as u32);
                tile.set_register(
                    worker,
                    Register::m(2),
                    batch.len().div_ceil(workers) as u32 - 1,
                );
                tile.start(worker, entry);
            }
            let stop = tile.run(engine, tile.now() + Cycles(1000 * BATCH as u64));
            assert_eq!(stop, Stop::Idle, "{} on {engine}", self.instruction);
            let memory = tile.read(OUTPUTS, batch.len() * OUTPUT_BYTES).unwrap();
            outputs.extend(memory.as_chunks().0.iter().map(|&bytes| {
                let record = u128::from_le_bytes(bytes);
                Output {
                    bits: record as u64,
                    flags: FpControl::from_bits_retain((record >> 64) as u32),
                }
            }));
        }
        outputs
    }
}
