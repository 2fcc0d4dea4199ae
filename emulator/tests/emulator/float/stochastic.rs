//! Stochastic rounding: its statistics, and its exact bits for a known seed (manual 2.14.6).

use super::inputs::Random;
use super::lanes::{Role, Shape};
use super::reference::{Format, convert, double, quarter_result, quarter_value, to_host};
use super::rig::{Modes, Operands, Output, SETUPS, Setup};
use ipu_isa::{FpControl, spellings};
use rustc_apfloat::ieee::{Half, Single};
use std::collections::BTreeMap;

const SEED: u32 = 0x1234_5678;
const DRAWS: usize = 6000;

/// A format that is rounded to.
#[derive(Clone, Copy, PartialEq)]
enum Narrow {
    F16,
    F143,
    F152,
}

impl Narrow {
    fn modes(self) -> Modes {
        Modes {
            f143: self == Self::F143,
            seed: SEED,
            ..Modes::with(FpControl::ESR)
        }
    }

    /// The distance between its two numbers around `x`.
    fn gap(self, x: f64) -> f64 {
        let (fraction_bits, least_exponent) = match self {
            Self::F16 => (10, -14),
            Self::F143 => (3, -7),
            Self::F152 => (2, -15),
        };
        2_f64.powi(exponent(x).max(least_exponent) - fraction_bits)
    }

    fn value(self, bits: u32) -> f64 {
        match self {
            Self::F16 => to_host(Half::read(bits)),
            _ => to_host(quarter_value(bits, self.modes())),
        }
    }
}

fn exponent(x: f64) -> i32 {
    (x.abs().to_bits() >> 52) as i32 - 1023
}

fn run(shape: Shape, setup: Setup, modes: Modes, inputs: &[Operands]) -> Vec<Output> {
    shape
        .program(&spellings(shape.mnemonic)[0])
        .run(setup, modes, inputs)
}

/// Every lane gives only the two neighbours of `exact`, and the farther from zero as often as keeps
/// the mean within five standard errors. So a value that needs no rounding must never move.
fn check_unbiased(shape: Shape, narrow: Narrow, operands: Operands, exact: f64) {
    let gap = narrow.gap(exact).copysign(exact);
    let (inner, chance) = ((exact / gap).floor() * gap, (exact / gap).fract());
    let tolerance = 5.0 * (chance * (1.0 - chance) / DRAWS as f64).sqrt();
    for setup in SETUPS {
        let outputs = run(shape, setup, narrow.modes(), &vec![operands; DRAWS]);
        assert!(outputs.iter().all(|output| output.flags.is_empty()));
        for lane in 0..shape.lanes {
            let place = format!("{} of {exact} in lane {lane} on {setup:?}", shape.mnemonic);
            let mut counts = BTreeMap::new();
            for &output in &outputs {
                *counts.entry(shape.lane(output, lane)).or_insert(0.0) += 1.0;
            }
            let mut outward = 0.0;
            for (bits, count) in counts {
                let value = narrow.value(bits);
                assert!(
                    value == inner || value == inner + gap,
                    "{place} gave {value}"
                );
                outward += if value == inner {
                    0.0
                } else {
                    count / DRAWS as f64
                };
            }
            assert!(
                (outward - chance).abs() <= tolerance,
                "{place}: {outward}, not {chance}"
            );
        }
    }
}

/// A pair with the nearest f16 in every lane, and that f16's value.
fn four_halves(x: f64) -> (u64, f64) {
    let half = convert::<Half>(double(x)).value;
    (
        u64::from(half.bits()) * 0x0001_0001_0001_0001,
        to_host(half),
    )
}

#[test]
fn narrowing_to_f16_is_adjacent_and_unbiased() {
    for x in [
        1.0, 1.0001, -1.0005, 1.9999, 3000.3, -65500.0, 6.1e-5, -1e-6, 4e-8_f32,
    ] {
        let pair = u64::from(x.to_bits()) * 0x1_0000_0001;
        for (mnemonic, lanes) in [("f32tof16", 1), ("f32v2tof16", 2), ("f32v4tof16", 4)] {
            let shape = Shape::new(mnemonic, lanes, [32, 16], Role::Unary);
            check_unbiased(shape, Narrow::F16, [pair; 3], x.into());
        }
    }
}

#[test]
fn narrowing_to_fp8_is_adjacent_and_unbiased() {
    for narrow in [Narrow::F143, Narrow::F152] {
        let least = narrow.gap(0.0);
        for x in [1.0, 1.01, -1.1, 1.99, 230.0, -2.3 * least, 0.7 * least] {
            let (pair, x) = four_halves(x);
            for (mnemonic, lanes) in [("f16v2tof8", 2), ("f16v8tof8", 8)] {
                let shape = Shape::new(mnemonic, lanes, [16, 8], Role::Unary);
                check_unbiased(shape, narrow, [pair; 3], x);
            }
        }
    }
}

#[test]
fn f16_arithmetic_is_adjacent_and_unbiased() {
    for (x, y) in [(3.0, 5.0), (1024.0, 0.3), (-1.7, 0.0123), (0.003, -0.007)] {
        let ((first, x), (second, y)) = (four_halves(x), four_halves(y));
        let results = [
            ("add", x + y),
            ("sub", x - y),
            ("mul", x * y),
            ("absadd", x.abs() + y.abs()),
        ];
        for (name, exact) in results {
            for lanes in [2, 4] {
                let mnemonic = format!("f16v{lanes}{name}");
                let shape = Shape::new(&mnemonic, lanes, [16, 16], Role::Binary);
                check_unbiased(shape, Narrow::F16, [first, second, 0], exact);
            }
        }
    }
}

/// The draws of a worker: two outputs each of xoroshiro128aox (manual 2.14.2).
fn draws(seed: u32) -> impl Iterator<Item = [u64; 2]> {
    let mut s0 = u64::from(seed) | u64::from(!seed) << 32;
    let mut s1 = s0.rotate_left(13);
    let mut step = move || {
        let (differ, both) = (s0 ^ s1, s0 & s1);
        (s0, s1) = (
            s0.rotate_left(55) ^ differ ^ differ << 14,
            differ.rotate_left(36),
        );
        differ ^ (both.rotate_left(1) | both.rotate_left(2))
    };
    std::iter::repeat_with(move || [step(), step()])
}

/// Adds noise below the last kept bit of a significand of `width` bits, and truncates.
fn round_with_noise(x: f64, narrow: Narrow, width: i32, noise: u64) -> f64 {
    let gap = narrow.gap(x);
    let dropped = exponent(gap) - (exponent(x) + 1 - width);
    if dropped > width {
        return 0_f64.copysign(x);
    }
    let fraction = (noise % (1 << dropped)) as f64 / f64::from(1 << dropped);
    ((x.abs() / gap + fraction).floor() * gap).copysign(x)
}

/// Runs random values through a lone worker, whose draws are known, and compares bits and flags.
fn check_exact(shape: Shape, narrow: Narrow, mut value: impl FnMut() -> u32) {
    let values: Vec<_> = (0..DRAWS * shape.lanes).map(|_| value()).collect();
    let quads = values.chunks(shape.lanes).map(|lanes| {
        let quad = lanes
            .iter()
            .rfold(0, |quad, &lane| quad << shape.input_bits | u128::from(lane));
        [quad as u64, (quad >> 64) as u64, 0]
    });
    let inputs: Vec<_> = quads.collect();
    let modes = narrow.modes();
    let expect = |bits, lane: usize, [r0, r1]: [u64; 2]| match narrow {
        Narrow::F16 => {
            let noise = r0 >> (16 * lane) & 0xffff | (r1 >> (8 * lane) & 0xff) << 16;
            let rounded = round_with_noise(to_host(Single::read(bits)), narrow, 24, noise);
            Half::result(convert(double(rounded)), modes)
        }
        _ => {
            let noise = r0 >> (8 * lane) & 0xff | (r1 >> (8 * lane) & 7) << 8;
            let rounded = round_with_noise(to_host(Half::read(bits)), narrow, 11, noise);
            quarter_result(double(rounded), modes)
        }
    };
    let mut expected = Vec::new();
    for (lanes, draw) in values.chunks(shape.lanes).zip(draws(SEED)) {
        let (mut bits, mut flags) = (0, FpControl::empty());
        for (lane, &value) in lanes.iter().enumerate() {
            let result = expect(value, lane, draw);
            bits |= u64::from(*result.bits.start()) << (lane * shape.output_bits);
            flags |= result.flags;
        }
        expected.push(Output { bits, flags });
    }
    for (engine, _) in SETUPS {
        let outputs = run(shape, (engine, 1), modes, &inputs);
        for ((output, expected), input) in outputs.iter().zip(&expected).zip(&inputs) {
            assert_eq!(
                output, expected,
                "{} of {input:x?} on {engine}",
                shape.mnemonic
            );
        }
    }
}

#[test]
fn each_f16_lane_takes_its_own_bits_of_one_draw() {
    let mut random = Random::new();
    let shape = Shape::new("f32v4tof16", 4, [32, 16], Role::Unary);
    check_exact(shape, Narrow::F16, || {
        let exponent = 127 - 28 + random.below(45);
        random.with_exponent::<Single>(exponent)
    });
}

#[test]
fn each_fp8_lane_takes_its_own_bits_of_one_draw() {
    let mut random = Random::new();
    for narrow in [Narrow::F143, Narrow::F152] {
        let shape = Shape::new("f16v8tof8", 8, [16, 8], Role::Unary);
        check_exact(shape, narrow, || {
            let exponent = random.below(31);
            random.with_exponent::<Half>(exponent)
        });
    }
}
