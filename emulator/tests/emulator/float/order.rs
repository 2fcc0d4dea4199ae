//! Comparisons, extremes, clamps and classes, which all take an f16 infinity for what it is.

use super::inputs::{Random, all_halves, combinations, edges, kinds, pairs};
use super::lanes::{Expected, Role, Shape, cases, check_widths};
use super::reference::{Format, QUARTER_NAN, quarter_value, to_host};
use super::rig::Modes;
use ipu_isa::FpControl;
use rustc_apfloat::ieee::{Half, Single};
use std::cmp::Ordering::{self, Greater, Less};

const RANDOM_CASES: usize = 2000;

fn check_comparisons<F: Format>() {
    type Test<F> = fn(&F, &F) -> bool;
    let tests: [(&str, Test<F>); 6] = [
        ("cmpeq", F::eq),
        ("cmpne", F::ne),
        ("cmplt", F::lt),
        ("cmple", F::le),
        ("cmpgt", F::gt),
        ("cmpge", F::ge),
    ];
    for (name, holds) in tests {
        let cases = cases(pairs::<F>(RANDOM_CASES), |operands| {
            let [x, y] = operands.map(F::read);
            let mask = if holds(&x, &y) {
                u32::MAX >> (32 - F::BITS)
            } else {
                0
            };
            Expected::exactly(mask).invalid_if(x.is_nan() || y.is_nan())
        });
        check_widths(F::BITS, name, Role::Binary, Modes::default(), &cases);
    }
}

#[test]
fn comparisons_are_ieee_and_any_nan_is_invalid() {
    check_comparisons::<Single>();
    check_comparisons::<Half>();
}

/// A number beats a quiet NaN, the first of two quiet NaNs wins, and -0 is below +0 (manual 4.1.3.50).
fn extreme<F: Format>(x: F, y: F, wanted: Ordering) -> Expected {
    if x.is_signaling() || y.is_signaling() {
        return F::quiet_nan().raising(FpControl::INV);
    }
    let second_wins = match y.partial_cmp(&x) {
        Some(order) => order.then(x.is_negative().cmp(&y.is_negative())) == wanted,
        None => !y.is_nan(),
    };
    Expected::exactly(if second_wins { y } else { x }.bits())
}

fn check_extremes<F: Format>() {
    for (name, wanted) in [("min", Less), ("max", Greater)] {
        let cases = cases(pairs::<F>(RANDOM_CASES), |[x, y]| {
            extreme(F::read(x), F::read(y), wanted)
        });
        for modes in Modes::both_overflow_rules() {
            check_widths(F::BITS, name, Role::Binary, modes, &cases);
        }
    }
}

#[test]
fn extremes_prefer_numbers_and_order_the_zeros() {
    check_extremes::<Single>();
    check_extremes::<Half>();
}

fn check_absmax<F: Format>(mnemonic: &str, lanes: usize) {
    let cases = cases(pairs::<F>(RANDOM_CASES), |operands| {
        let [x, y] = operands.map(|bits| F::read(bits).abs());
        // The vector forms are written with their second source first (manual 3.7.3.5.2).
        let [first, second] = if lanes == 1 { [x, y] } else { [y, x] };
        extreme(first, second, Greater)
    });
    Shape::new(mnemonic, lanes, [F::BITS; 2], Role::Binary).check(Modes::default(), &cases);
}

#[test]
fn absmax_is_the_maximum_of_magnitudes() {
    check_absmax::<Single>("f32absmax", 1);
    check_absmax::<Single>("f32v2absmax", 2);
    check_absmax::<Half>("f16v2absmax", 2);
    check_absmax::<Half>("f16v4absmax", 4);
}

#[test]
fn maxc_is_the_maximum_of_neighbours() {
    let words = pairs::<Half>(RANDOM_CASES)
        .into_iter()
        .map(|[x, y]| [x | y << 16]);
    let cases = cases(words, |[word]| {
        extreme(Half::read(word & 0xffff), Half::read(word >> 16), Greater)
    });
    for (mnemonic, lanes) in [("f16v2maxc", 1), ("f16v4maxc", 2)] {
        Shape::new(mnemonic, lanes, [32, 16], Role::Unary).check(Modes::default(), &cases);
    }
}

fn check_clamps<F: Format>() {
    let mut random = Random::new();
    let mut inputs = combinations(&kinds::<F>());
    for _ in 0..RANDOM_CASES / 4 {
        let [low, high] = [(); 2].map(|()| random.value::<F>());
        inputs.extend([(); 4].map(|()| [low, high, random.value::<F>()]));
    }
    let inputs = inputs.into_iter().map(|[low, high, x]| [x, low, high]);
    let cases = cases(inputs, |operands| match operands.map(F::read) {
        all if all.iter().any(|x| x.is_nan()) => {
            F::quiet_nan().invalid_if(all.iter().any(|x| x.is_signaling()))
        }
        [x, _, high] if x > high => Expected::exactly(high.bits()),
        [x, low, _] => extreme(x, low, Greater),
    });
    check_widths(F::BITS, "clamp", Role::Clamping, Modes::default(), &cases);
}

#[test]
fn clamps_test_the_upper_bound_first() {
    check_clamps::<Single>();
    check_clamps::<Half>();
}

// The class codes of negative values. Those of positive ones are one more.
const SIGNALLING: u32 = 1;
const QUIET: u32 = 2;
const INFINITE: u32 = 3;
const ZERO: u32 = 5;
const DENORMAL: u32 = 7;
const NORMAL: u32 = 9;

fn class<F: Format>([bits]: [u32; 1]) -> Expected {
    let x = F::read(bits);
    let positive = u32::from(!x.is_negative());
    Expected::exactly(match x {
        _ if x.is_signaling() => SIGNALLING,
        _ if x.is_nan() => QUIET,
        _ if x.is_infinite() => INFINITE + positive,
        _ if x.is_zero() => ZERO + positive,
        _ if x.is_denormal() => DENORMAL + positive,
        _ => NORMAL + positive,
    })
}

#[test]
fn f32_edges_and_every_f16_are_classed() {
    let singles = cases(combinations(&edges::<Single>()), class::<Single>);
    let halves = cases(all_halves(), class::<Half>);
    for (mnemonic, lanes, bits, cases) in [
        ("f32class", 1, 32, &singles),
        ("f32v2class", 2, 32, &singles),
        ("f16v2class", 2, 16, &halves),
        ("f16v4class", 4, 16, &halves),
    ] {
        Shape::new(mnemonic, lanes, [bits, 8], Role::Unary).check(Modes::default(), cases);
    }
}

#[test]
fn every_fp8_is_classed() {
    for (f143, least_normal) in [(true, 1.0 / 128.0), (false, 1.0 / 32768.0)] {
        let modes = Modes {
            f143,
            ..Modes::default()
        };
        let cases = cases((0..=0xff).map(|byte| [byte]), |[byte]| {
            let x = to_host(quarter_value(byte, modes));
            Expected::exactly(match byte {
                QUARTER_NAN => SIGNALLING,
                0 => ZERO + 1,
                _ if x.abs() < least_normal => DENORMAL + u32::from(x > 0.0),
                _ => NORMAL + u32::from(x > 0.0),
            })
        });
        Shape::new("f8v4class", 4, [8, 8], Role::Unary).check(modes, &cases);
    }
}
