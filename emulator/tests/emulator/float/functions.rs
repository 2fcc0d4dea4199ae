//! Roots and transcendental functions against the host's f64 library, within the bounds of the
//! manual's accuracy table (4.1.3.1).

use super::inputs::{Random, all_halves, edges, signed};
use super::lanes::{Expected, Role, Shape, cases};
use super::reference::{Format, convert, double, to_host};
use super::rig::Modes;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{FloatConvert, Round, Status};

/// The error that the manual allows.
#[derive(Clone, Copy)]
enum Bound {
    CorrectlyRounded,
    Ulps(f64),
}
use Bound::{CorrectlyRounded, Ulps};

type Function = fn(f64) -> f64;

fn sigmoid(x: f64) -> f64 {
    match x < 0.0 {
        true => x.exp() / (1.0 + x.exp()),
        false => 0.5 + 0.5 * (0.5 * x).tanh(),
    }
}

fn expect<F: Format>(function: Function, bound: Bound, bits: u32, modes: Modes) -> Expected
where
    Double: FloatConvert<F>,
{
    if let Some(nan) = F::screen(&[F::read(bits)]) {
        return nan;
    }
    let x = to_host(F::read(bits));
    let exact = function(x);
    if exact.is_nan() {
        return F::quiet_nan().invalid_if(true);
    }
    let mut nearest = convert::<F>(double(exact));
    if exact.is_infinite() && x.is_finite() {
        nearest.status = if x == 0.0 {
            Status::DIV_BY_ZERO
        } else {
            Status::OVERFLOW
        };
    }
    let is_special = x == 0.0 || x.is_infinite() || exact == 0.0 || nearest.value.is_infinite();
    match bound {
        Ulps(ulps) if !is_special => around::<F>(exact, ulps),
        _ => F::result(nearest, modes),
    }
}

/// The numbers within so many units in the last place. The bits of a NaN are never among them.
fn around<F: Format>(exact: f64, ulps: f64) -> Expected
where
    Double: FloatConvert<F>,
{
    let exponent = (exact.abs().log2().floor() as i32).max(F::MIN_EXP);
    let error = ulps * 2_f64.powi(exponent + 1 - F::PRECISION as i32);
    let end = |magnitude: f64, round| {
        let rounded: F = double(magnitude.max(0.0))
            .convert_r(round, &mut false)
            .value;
        F::read(rounded.bits()).bits() | u32::from(exact < 0.0) << (F::BITS - 1)
    };
    let least = end(exact.abs() - error, Round::TowardPositive);
    Expected::within(least..=end(exact.abs() + error, Round::TowardZero))
}

#[test]
fn a_bound_admits_only_the_nearest_numbers() {
    assert_eq!(around::<Single>(1.25, 1.5).bits, 0x3f9f_ffff..=0x3fa0_0001);
    assert_eq!(around::<Half>(-3.0, 2.5).bits, 0xc1fe..=0xc202);
    assert_eq!(around::<Half>(65504.0, 16.5).bits.end(), &0x7bff);
}

#[test]
fn f16_functions_are_within_their_bounds_on_every_input() {
    let functions: [(&str, Function, Bound); 6] = [
        ("f16v2exp", f64::exp, CorrectlyRounded),
        ("f16v2exp2", f64::exp2, CorrectlyRounded),
        ("f16v2ln", f64::ln, CorrectlyRounded),
        ("f16v2log2", f64::log2, CorrectlyRounded),
        ("f16v2tanh", f64::tanh, CorrectlyRounded),
        ("f16v2sigm", sigmoid, Ulps(16.5)),
    ];
    for (mnemonic, function, bound) in functions {
        // NANOO changes only results that are out of range, for which a sample will do.
        for (modes, stride) in Modes::both_overflow_rules().into_iter().zip([1, 16]) {
            let cases = cases(all_halves().step_by(stride), |[bits]| {
                expect::<Half>(function, bound, bits, modes)
            });
            Shape::new(mnemonic, 2, [16, 16], Role::Unary).check(modes, &cases);
        }
    }
}

/// The edges, the places where an exponential leaves the range, and random values, half of which
/// are of the sizes at which the functions bend.
fn singles() -> Vec<[u32; 1]> {
    let mut random = Random::new();
    let limits = [1.0, 87.336_54, 88.722_84, 126.0, 128.0].map(f32::to_bits);
    let mut inputs = edges::<Single>();
    inputs.extend(signed::<Single>(
        limits.into_iter().flat_map(|bits| bits - 20..bits + 20),
    ));
    for _ in 0..15_000 {
        let exponent = 120 + random.below(14);
        inputs.extend([
            random.value::<Single>(),
            random.with_exponent::<Single>(exponent),
        ]);
    }
    inputs.into_iter().map(|bits| [bits]).collect()
}

fn check_single(mnemonic: &str, function: Function, bound: Bound, inputs: Vec<[u32; 1]>) {
    let modes = Modes::default();
    let cases = cases(inputs, |[bits]| {
        expect::<Single>(function, bound, bits, modes)
    });
    Shape::new(mnemonic, 1, [32, 32], Role::Unary).check(modes, &cases);
}

#[test]
fn f32_functions_are_within_their_bounds() {
    let functions: [(&str, Function, Bound); 9] = [
        ("f32sqrt", f64::sqrt, CorrectlyRounded),
        ("f32oox", f64::recip, CorrectlyRounded),
        ("f32oorx", |x| x.sqrt().recip(), Ulps(1.5)),
        ("f32exp", f64::exp, Ulps(1.5)),
        ("f32exp2", f64::exp2, Ulps(1.5)),
        ("f32ln", f64::ln, Ulps(1.5)),
        ("f32log2", f64::log2, Ulps(1.5)),
        ("f32tanh", f64::tanh, Ulps(1.5)),
        ("f32sigm", sigmoid, Ulps(2.5)),
    ];
    for (mnemonic, function, bound) in functions {
        check_single(mnemonic, function, bound, singles());
    }
}

/// Kernels make their scale factors this way.
#[test]
fn exp2_of_an_integer_is_exact() {
    let integers = (-160..160_i16).map(|n| [f32::from(n).to_bits()]);
    check_single(
        "f32exp2",
        |n| 2_f64.powi(n as i32),
        CorrectlyRounded,
        integers.collect(),
    );
}

/// The manual fixes the result outside the curved part (4.1.3.38).
#[test]
fn f32_sigmoid_is_flat_near_zero_and_far_from_it() {
    let tiny = f32::from_bits((127 - 24) << 23).next_down();
    let points = [
        (tiny, 0.5),
        (-tiny, 0.5),
        (18.0, 1.0),
        (f32::MAX, 1.0),
        ((-104_f32).next_down(), 0.0),
        (f32::MIN, 0.0),
    ];
    for (x, y) in points {
        let case = cases([[x.to_bits()]], |_| Expected::exactly(f32::to_bits(y)));
        Shape::new("f32sigm", 1, [32, 32], Role::Unary).check(Modes::default(), &case);
    }
}
