//! The AMP and SLIC vertices of `ipu-kernels` against whole-number arithmetic in plain Rust.
//!
//! Every run starts with signalling NaNs in all registers, accumulators, weights and unused memory,
//! and with every floating-point trap on. Afterwards all of memory is compared.

mod matmul;
mod pack;
mod slic;

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use ipu_isa::abi::{VertexKind, is_preserved};
use ipu_isa::{Address, Csr, Cycles, FpControl, Register, Target};
use ipu_kernels::Vertex;

use crate::harness::{Machine, Program, Run, STATE, SUPERVISOR, worker};

/// A signalling NaN as an f32, in its low f16 and in its low FP8.
const POISON: u32 = 0x7f80_7c80;

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    pub bytes: usize,
    fraction_bits: u32,
    bias: u32,
}

impl Format {
    pub const F32: Self = Self::new(4, 23, 127);
    pub const F16: Self = Self::new(2, 10, 15);
    const F143: Self = Self::new(1, 3, 8);
    const F152: Self = Self::new(1, 2, 16);

    const fn new(bytes: usize, fraction_bits: u32, bias: u32) -> Self {
        Self {
            bytes,
            fraction_bits,
            bias,
        }
    }

    /// The bits of a value that the format holds exactly.
    fn bits(self, value: f32) -> u32 {
        if value == 0.0 {
            return 0;
        }
        let (bits, dropped) = (value.abs().to_bits(), 23 - self.fraction_bits);
        assert_eq!(bits % (1 << dropped), 0, "{value} is inexact in {self:?}");
        let sign = u32::from(value < 0.0) << (8 * self.bytes - 1);
        sign | ((bits >> dropped) - ((127 - self.bias) << self.fraction_bits))
    }
}

/// A whole number from -3 to 3, fixed by its arguments.
pub fn small(seed: u32, row: usize, column: usize) -> f32 {
    let mix = |x: u32| (x ^ (x >> 15)).wrapping_mul(0x2c1b_3c6d);
    let hash = mix(mix(mix(seed) + row as u32).wrapping_add(column as u32));
    ((hash >> 16) % 7) as f32 - 3.0
}

/// Where an array lies on the tile.
#[derive(Clone, Copy)]
pub struct Array(pub Address, pub Format);

impl Array {
    pub fn set(self, machine: &mut Machine, index: usize, value: f32) {
        let Self(start, format) = self;
        let bytes = &format.bits(value).to_le_bytes()[..format.bytes];
        machine
            .tile
            .write(start + (index * format.bytes) as u32, bytes)
            .unwrap();
    }
}

/// The rows and columns of a matrix.
pub fn cells(height: usize, width: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..height).flat_map(move |row| (0..width).map(move |column| (row, column)))
}

/// The start of a pair of interleaved banks. Pair 2 holds [`STATE`] on ipu1.
pub fn element(target: Target, pair: u32) -> Address {
    target.interleaved().start + pair * 0x8000
}

/// The address from which `bytes` reach the end of memory, where reading on faults.
pub fn at_the_end(target: Target, bytes: usize) -> Address {
    Address(target.memory().end.0 - bytes as u32)
}

/// A poisoned tile that holds a vertex, and the vertex's entry.
fn poisoned(target: Target, vertex: &Vertex) -> (Machine, Address) {
    let program = Program::vertices_on(target, &[&vertex.name]);
    let mut machine = program.machine();
    let data = program.start() + 0x4000;
    let words = (target.memory().end.0 - data.0) as usize / 4;
    machine
        .tile
        .write(data, &POISON.to_le_bytes().repeat(words))
        .unwrap();
    machine
        .tile
        .weights_mut()
        .fill(u64::from(POISON) * 0x1_0000_0001);
    let traps = FpControl::INV | FpControl::DIV0 | FpControl::OFLO | FpControl::NANOO;
    machine.tile.set_csr(SUPERVISOR, Csr::FpIctl, traps.bits());
    machine.poison_workers(POISON);
    for context in (0..6).map(worker) {
        // An infinity traps when it is read out of an accumulator; a NaN does not.
        let stale = std::array::from_fn(|i| [POISON, f32::INFINITY.to_bits()][i / 2 % 2]);
        machine.tile.set_accumulators(context, stale);
        machine.tile.set_csr(context, Csr::Tas, POISON);
        machine.tile.set_csr(context, Csr::FpCtl, traps.bits());
    }
    for register in (0..10).map(Register::m) {
        machine.tile.set_register(SUPERVISOR, register, POISON);
    }
    (machine, program.address(&vertex.entry))
}

/// A vertex about to be launched.
pub struct Launch {
    pub machine: Machine,
    entry: Address,
    kind: VertexKind,
}

impl Launch {
    /// Takes the values of the vertex's fields from `fields`, which may name others too.
    pub fn new(target: Target, vertex: &'static Vertex, fields: &[(&str, usize)]) -> Self {
        type Tiles = HashMap<(Target, &'static str), (Machine, Address)>;
        static TILES: LazyLock<Mutex<Tiles>> = LazyLock::new(Mutex::default);
        let (mut machine, entry) = (TILES.lock().unwrap().entry((target, &vertex.name)))
            .or_insert_with(|| poisoned(target, vertex))
            .clone();
        for (field, &offset) in vertex.fields().iter().zip(vertex.layout(target).offsets()) {
            let (_, value) = fields
                .iter()
                .find(|(name, _)| *name == field.name)
                .expect(&field.name);
            machine.set_words(STATE + offset, &[*value as u32]);
        }
        Self {
            machine,
            entry,
            kind: vertex.kind,
        }
    }

    /// Runs the vertex from cycle `phase`, and demands that memory changes as `expect` changes it.
    #[track_caller]
    pub fn check(mut self, what: &str, phase: u64, expect: impl FnOnce(&mut Machine)) -> Run {
        self.machine.tile.idle_until(Cycles(phase));
        self.machine.set_register(SUPERVISOR, "m0", STATE.0);
        let started = match self.kind {
            VertexKind::Supervisor => self.machine.supervisor(self.entry),
            _ => self.machine.workers(0..6, self.entry),
        };
        let mut expected = started.clone();
        expect(&mut expected);
        let run = started.run();
        assert_eq!(run.fault(), None, "{what}");
        for kept in (0..12).map(Register::m).filter(|&it| is_preserved(it)) {
            let value = |machine: &Machine| machine.tile.register(SUPERVISOR, kept);
            assert_eq!(value(&run.machine), value(&expected), "{kept} after {what}");
        }
        let stack = expected.register(SUPERVISOR, "m11");
        let mut wrong = run.machine.differing_words(&expected);
        wrong.retain(|word| !(stack.saturating_sub(32)..stack).contains(&word.0));
        assert_eq!(wrong, [], "{what}");
        run
    }
}

/// The cycles of a supervisor vertex, to the end of its return.
pub fn supervisor_cycles(run: &Run) -> usize {
    let issues = run.issues(SUPERVISOR);
    (issues[issues.len() - 1] - issues[0]) as usize + 6
}
