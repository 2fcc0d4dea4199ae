//! Every AMP and SLIC form with every flag, on small whole numbers. The expected state follows the
//! manual's definitions (3.7.3.3, 3.7.3.7, 3.7.3.9), which say where each accumulator's next value
//! comes from.

use std::array::from_fn;

use half::f16;
use ipu_emulator::Context;
use ipu_isa::{AmpFlags, Csr};

use crate::harness::{Machine, Program};

/// `$FP_NFMT` for F143 weights and F152 inputs.
const FP8_FORMATS: u32 = 1;
const FP8_SCALE: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    F32,
    F16,
    F143,
    F152,
}
use Format::*;

impl Format {
    fn bits(self) -> usize {
        match self {
            F32 => 32,
            F16 => 16,
            F143 | F152 => 8,
        }
    }

    /// As many of the numbers as fit in 64 bits. For FP8 they are between -3 and 3.
    fn pack(self, numbers: &[i16]) -> u64 {
        let encode = |n: i16| {
            let byte =
                |codes: [u64; 4]| codes[usize::from(n.unsigned_abs())] | u64::from(n < 0) << 7;
            match self {
                F32 => f32::from(n).to_bits().into(),
                F16 => f16::from_f32(n.into()).to_bits().into(),
                F143 => byte([0, 0x40, 0x48, 0x4c]),
                F152 => byte([0, 0x40, 0x44, 0x46]),
            }
        };
        let lanes = (0..64).step_by(self.bits()).zip(numbers);
        lanes.map(|(shift, &n)| encode(n) << shift).sum()
    }
}

/// A mnemonic without its `amp` or `slic`, and its registers.
struct Family {
    stem: &'static str,
    operands: &'static str,
    input: Format,
    partials: Format,
    results: Format,
    sets: usize,
}

#[rustfmt::skip]
const FAMILIES: [Family; 7] = [
    Family { stem: "f32siso", operands: "$a0:1, $a2, $a4:5", input: F32, partials: F32, results: F32, sets: 1 },
    Family { stem: "f32sisov2", operands: "$a0:1, $a2, $a4:5", input: F32, partials: F32, results: F32, sets: 2 },
    Family { stem: "f16v4siso", operands: "$a0:1, $a2:3, $a4:5", input: F16, partials: F32, results: F32, sets: 1 },
    Family { stem: "f16v4siho", operands: "$a0, $a2:3, $a4:5", input: F16, partials: F32, results: F16, sets: 1 },
    Family { stem: "f16v4hiho", operands: "$a0, $a2:3, $a4", input: F16, partials: F16, results: F16, sets: 1 },
    Family { stem: "f16v4hihov4", operands: "$a0:1, $a2:3, $a4:5", input: F16, partials: F16, results: F16, sets: 2 },
    Family { stem: "f8v8hihov4", operands: "$a0:1, $a2:3, $a4:5", input: F152, partials: F16, results: F16, sets: 2 },
];

/// Scattered numbers from `-limit` to `limit`.
fn numbers<const N: usize>(seed: usize, limit: u16) -> [i16; N] {
    from_fn(|index| {
        let mixed = ((seed * 64 + index + 1) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed >> 32) % u64::from(2 * limit + 1)) as i16 - limit as i16
    })
}

fn weights(index: usize) -> [i16; 8] {
    numbers(100 + index, 3)
}

struct Operands {
    input: [i16; 8],
    partials: [i16; 4],
    tas: i16,
    accumulators: [i16; 32],
}

impl Operands {
    fn of(worker: usize) -> Self {
        Self {
            input: numbers(worker, 3),
            partials: numbers(10 + worker, 500),
            tas: 4 + worker as i16,
            accumulators: numbers(20 + worker, 500),
        }
    }

    fn load(&self, family: &Family, machine: &mut Machine, worker: Context) {
        let input = family.input.pack(&self.input);
        let partials = family.partials.pack(&self.partials);
        for (index, pair) in [(0, 0), (2, input), (4, partials)] {
            machine.set_register(worker, &format!("a{index}"), pair as u32);
            machine.set_register(worker, &format!("a{}", index + 1), (pair >> 32) as u32);
        }
        let tile = &mut machine.tile;
        tile.set_accumulators(worker, self.accumulators.map(|n| f32::from(n).to_bits()));
        tile.set_csr(worker, Csr::Tas, f32::from(self.tas).to_bits());
        tile.set_csr(worker, Csr::FpNfmt, FP8_FORMATS);
        tile.set_csr(worker, Csr::FpScl, FP8_SCALE);
    }
}

struct Case<'a> {
    family: &'a Family,
    engines: u8,
    /// The weight word of SLIC, or none for AMP.
    slic_word: Option<u8>,
    phase: u8,
}

impl Case<'_> {
    fn code(&self) -> String {
        let (suffix, flags) = match self.slic_word {
            Some(word) => ("slic", AmpFlags::slic(self.engines, word, self.phase)),
            None => ("amp", AmpFlags::amp(self.engines, self.phase)),
        };
        format!(
            "{}{suffix} {}, {}",
            self.family.stem, self.family.operands, flags.0
        )
    }

    /// With f32 inputs, the second set is one phase behind.
    fn phase_of(&self, set: usize) -> usize {
        let phases = if self.slic_word.is_some() { 2 } else { 8 };
        let lag = if self.family.input == F32 { set } else { 0 };
        (usize::from(self.phase) + phases - lag) % phases
    }

    fn product(&self, operands: &Operands, unit: usize) -> i16 {
        let (format, phase) = (self.family.input, self.phase_of(unit / 8));
        let amp_word = if format == F32 { phase / 2 } else { phase };
        let weights = weights(4 * unit + self.slic_word.map_or(amp_word, usize::from));
        let dot = |lanes| {
            (0..lanes)
                .map(|i| operands.input[i] * weights[i])
                .sum::<i16>()
        };
        match format {
            F32 => [operands.input[0], operands.tas][unit / 8] * weights[phase % 2],
            F16 => dot(4),
            F143 | F152 => dot(8) << FP8_SCALE,
        }
    }

    fn accumulators(&self, operands: &Operands) -> [i16; 32] {
        let (old, single) = (operands.accumulators, self.family.input == F32);
        let (mut new, enabled) = (old, 2 * usize::from(self.engines));
        for unit in (0..8 * self.family.sets).filter(|unit| unit % 8 < enabled) {
            let (set, even, odd) = (unit / 8, 2 * unit, 2 * unit + 1);
            let partial = operands.partials[unit % 2 + if single { 0 } else { 2 * set }];
            let behind = |entry: usize| {
                if unit % 8 + 2 < enabled {
                    old[entry + 4]
                } else {
                    partial
                }
            };
            (new[even], new[odd]) = match (self.slic_word, self.phase_of(set)) {
                (Some(_), 0) => (behind(even), old[odd]),
                (None, 0) => (old[odd], behind(even)),
                (_, phase) if single && phase % 2 == 1 => (old[even], old[odd]),
                _ => (old[even], behind(odd)),
            };
            new[even] += self.product(operands, unit);
        }
        new
    }

    fn result(&self, operands: &Operands) -> u64 {
        let head = |set: usize| {
            let first = 16 * set + usize::from(self.slic_word.is_none() && self.phase_of(set) != 0);
            [
                operands.accumulators[first],
                operands.accumulators[first + 2],
            ]
        };
        let lanes: Vec<_> = match self.family.input {
            F32 => head(usize::from(self.phase) % self.family.sets).into(),
            _ => (0..self.family.sets).flat_map(head).collect(),
        };
        self.family.results.pack(&lanes)
    }

    fn check(&self) {
        let code = self.code();
        let program = Program::worker(&code);
        let mut machine = program.machine().workers(0..6, program.start());
        let format = if self.family.input == F152 {
            F143
        } else {
            self.family.input
        };
        for (index, word) in machine.tile.weights_mut().iter_mut().enumerate() {
            *word = format.pack(&weights(index));
        }
        for (number, worker) in Context::WORKERS.into_iter().enumerate() {
            Operands::of(number).load(self.family, &mut machine, worker);
        }
        let machine = machine.run().finished().machine;
        for (number, worker) in Context::WORKERS.into_iter().enumerate() {
            let operands = Operands::of(number);
            assert_eq!(
                machine.tile.accumulators(worker).map(f32::from_bits),
                self.accumulators(&operands).map(f32::from),
                "{code}"
            );
            let [low, high] = ["a0", "a1"].map(|name| u64::from(machine.register(worker, name)));
            assert_eq!(high << 32 | low, self.result(&operands), "{code}");
            assert_eq!(machine.tile.csr(worker, Csr::FpSts), Some(0), "{code}");
        }
    }
}

#[test]
fn amp_follows_its_definition_in_every_phase() {
    for family in &FAMILIES {
        for engines in 1..=4 {
            for phase in 0..if family.input == F32 { 8 } else { 4 } {
                Case {
                    family,
                    engines,
                    slic_word: None,
                    phase,
                }
                .check();
            }
        }
    }
}

#[test]
fn slic_follows_its_definition_with_every_weight_word() {
    for family in &FAMILIES {
        for (engines, word) in (1..=4).flat_map(|engines| (0..4).map(move |word| (engines, word))) {
            for phase in 0..if family.input == F32 { 2 } else { 1 } {
                Case {
                    family,
                    engines,
                    slic_word: Some(word),
                    phase,
                }
                .check();
            }
        }
    }
}
