//! Sums, products, quotients and multiply-accumulates.

use super::inputs::{Random, combinations, kinds, pairs};
use super::lanes::{Case, Expected, Role, Shape, cases, check_widths};
use super::reference::{Format, convert};
use super::rig::Modes;
use rustc_apfloat::ieee::{Half, Quad, Single};
use rustc_apfloat::{Float, StatusAnd};

const RANDOM_CASES: usize = 8000;

type Operation<F> = fn(F, F) -> StatusAnd<F>;

fn binary<F: Format>(operation: Operation<F>, modes: Modes) -> Vec<Case> {
    cases(pairs::<F>(RANDOM_CASES), |operands| {
        let [x, y] = operands.map(F::read);
        F::screen(&[x, y]).unwrap_or_else(|| F::result(operation(x, y), modes))
    })
}

fn check_arithmetic<F: Format>() {
    let operations: [(&str, Operation<F>); 4] = [
        ("add", |x, y| x + y),
        ("sub", |x, y| x - y),
        ("mul", |x, y| x * y),
        ("absadd", |x, y| x.abs() + y.abs()),
    ];
    for modes in Modes::both_overflow_rules() {
        for (name, operation) in operations {
            check_widths(
                F::BITS,
                name,
                Role::Binary,
                modes,
                &binary(operation, modes),
            );
        }
    }
}

#[test]
fn f32_arithmetic_is_ieee_with_flushing() {
    check_arithmetic::<Single>();
}

#[test]
fn f16_arithmetic_is_ieee_without_infinities() {
    check_arithmetic::<Half>();
}

#[test]
fn division_is_correctly_rounded() {
    let modes = Modes::default();
    Shape::new("f32div", 1, [32, 32], Role::Binary)
        .check(modes, &binary::<Single>(|x, y| x / y, modes));
}

/// The two f16 values of a word.
fn halves(word: u32) -> [Half; 2] {
    [word & 0xffff, word >> 16].map(Half::read)
}

/// The outcome in f32 of f16 arithmetic, if any operand is not a number.
fn screen_halves(operands: &[Half]) -> Option<Expected> {
    Half::screen(operands).map(|nan| Single::quiet_nan().raising(nan.flags))
}

#[test]
fn f16_sums_are_f32_sums() {
    let modes = Modes::default();
    let words = pairs::<Half>(RANDOM_CASES)
        .into_iter()
        .map(|[x, y]| [x | y << 16]);
    let cases = cases(words, |[word]| {
        let [x, y] = halves(word).map(|half| convert::<Single>(half).value);
        screen_halves(&halves(word)).unwrap_or_else(|| Single::result(x + y, modes))
    });
    for (mnemonic, lanes) in [("f16v2sum", 1), ("f16v4sum", 2)] {
        Shape::new(mnemonic, lanes, [32, 32], Role::Unary).check(modes, &cases);
    }
}

/// Nothing that happens inside an accumulator raises a flag (manual 2.10.9).
fn accumulate(sum: u32, term: Single) -> Expected {
    let sum = Single::read(sum) + Single::read(term.bits());
    Expected::within(Single::result(sum, Modes::default()).bits)
}

#[test]
fn f32_mac_rounds_the_product_and_then_the_sum() {
    let mut random = Random::new();
    let mut inputs = combinations(&kinds::<Single>());
    for [x, y] in pairs::<Single>(RANDOM_CASES) {
        let product = (Single::read(x) * Single::read(y)).value;
        // The second would leave the product's rounding error if the operation were fused.
        inputs.push([x, y, random.near::<Single>(product.abs().bits() >> 23)]);
        inputs.push([x, y, (-product).bits()]);
    }
    let cases = cases(inputs, |[x, y, sum]| {
        let [x, y] = [x, y].map(Single::read);
        let product = (x * y).value;
        Single::screen(&[x, y])
            .unwrap_or_else(|| accumulate(sum, product).invalid_if(product.is_nan()))
    });
    for (mnemonic, lanes) in [("f32mac", 1), ("f32v2mac", 2)] {
        Shape::new(mnemonic, lanes, [32, 32], Role::Accumulating).check(Modes::default(), &cases);
    }
}

/// The manual leaves the inside of the dot product open. The model is its exact value, rounded once.
#[test]
fn f16_cmac_adds_a_rounded_dot_product() {
    let (mut random, sums) = (Random::new(), kinds::<Single>());
    let mut inputs = Vec::new();
    for [a, b, c, d] in combinations(&kinds::<Half>()).into_iter().step_by(5) {
        let sum = sums[random.below(sums.len() as u32) as usize];
        inputs.push([a | b << 16, c | d << 16, sum]);
    }
    for _ in 0..RANDOM_CASES {
        let [x, y] = [(); 2].map(|()| random.value::<Half>() | random.value::<Half>() << 16);
        inputs.push([x, y, random.near::<Single>(127)]);
    }
    let cases = cases(inputs, |[x, y, sum]| {
        let (x, y) = (halves(x), halves(y));
        let wide = |half| convert::<Quad>(half).value;
        let [low, high] = [0, 1].map(|lane| (wide(x[lane]) * wide(y[lane])).value);
        screen_halves([x, y].as_flattened())
            .unwrap_or_else(|| accumulate(sum, convert((low + high).value).value))
    });
    for (mnemonic, lanes) in [("f16v2cmac", 1), ("f16v4cmac", 2)] {
        Shape::new(mnemonic, lanes, [32, 32], Role::Accumulating).check(Modes::default(), &cases);
    }
}
