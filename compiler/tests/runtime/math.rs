//! `<cmath>` against the `libm` crate's functions of `f64`.

use ipu_isa::FpControl;
use libm::*;

use crate::rig::{Expressions, Samples};

/// An expression, its reference, and the most ulps of error. The reference has errors of its own
/// in the last place of a double, so a double is allowed one more unless the result is exact.
type Row = (&'static str, fn(f64, f64, f64) -> f64, f64);

/// The chip reads and writes a denormal float as zero.
fn flushed(x: f32) -> f32 {
    if x.is_subnormal() {
        0f32.copysign(x)
    } else {
        x
    }
}

#[rustfmt::skip]
const ROWS: &[Row] = &[
    ("sin(x)", |x, _, _| sin(x), 1.0),
    ("cos(x)", |x, _, _| cos(x), 1.0),
    ("tan(x)", |x, _, _| tan(x), 1.2),
    ("asin(x)", |x, _, _| asin(x), 1.5),
    ("acos(x)", |x, _, _| acos(x), 1.5),
    ("atan(x)", |x, _, _| atan(x), 1.5),
    ("atan2(x, y)", |x, y, _| atan2(x, y), 1.6),
    ("sinh(x)", |x, _, _| sinh(x), 2.2),
    ("cosh(x)", |x, _, _| cosh(x), 1.5),
    ("tanh(x)", |x, _, _| tanh(x), 2.0),
    ("asinh(x)", |x, _, _| asinh(x), 2.0),
    ("acosh(x)", |x, _, _| if x < 1.0 { f64::NAN } else { acosh(x) }, 2.0),
    ("atanh(x)", |x, _, _| atanh(x), 2.0),
    ("exp(x)", |x, _, _| exp(x), 1.0),
    ("exp2(x)", |x, _, _| exp2(x), 1.0),
    ("expm1(x)", |x, _, _| expm1(x), 1.2),
    ("log(x)", |x, _, _| log(x), 1.0),
    ("log2(x)", |x, _, _| log2(x), 1.0),
    ("log10(x)", |x, _, _| log10(x), 0.6),
    ("log1p(x)", |x, _, _| log1p(x), 1.6),
    ("pow(x, y)", |x, y, _| pow(x, y), 1.0),
    ("cbrt(x)", |x, _, _| cbrt(x), 0.6),
    ("hypot(x, y)", |x, y, _| hypot(x, y), 1.3),
    ("erf(x)", |x, _, _| erf(x), 1.6),
    ("erfc(x)", |x, _, _| erfc(x), 4.0),
    // Near its zeros between -2 and -12, only the absolute error is small.
    ("lgamma(signbit(x) && isgreater(x, -12) ? -x : x)", |x, _, _| lgamma(if x > -12.0 { x.abs() } else { x }), 2.0),
    ("tgamma(x)", |x, _, _| tgamma(x), 1.0),
    ("sqrt(x)", |x, _, _| sqrt(x), EXACT),
    ("floor(x)", |x, _, _| floor(x), EXACT),
    ("ceil(x)", |x, _, _| ceil(x), EXACT),
    ("trunc(x)", |x, _, _| trunc(x), EXACT),
    ("round(x)", |x, _, _| round(x), EXACT),
    ("nearbyint(x)", |x, _, _| rint(x), EXACT),
    ("fmod(x, y)", |x, y, _| fmod(x, y), EXACT),
    ("remainder(x, y)", |x, y, _| remainder(x, y), EXACT),
    ("fma(x, y, z)", fma, EXACT),
    ("fdim(x, y)", |x, y, _| fdim(x, y), EXACT),
    ("fmax(fabs(x), fabs(y))", |x, y, _| x.abs().max(y.abs()), EXACT),
    ("fmin(fabs(x), fabs(y))", |x, y, _| x.abs().min(y.abs()), EXACT),
    ("copysign(x, y)", |x, y, _| copysign(x, y), EXACT),
    ("modf(x, &whole)", |x, _, _| modf(x).0, EXACT),
    ("(modf(x, &whole), whole)", |x, _, _| modf(x).1, EXACT),
    ("frexp(x, &power)", |x, _, _| frexp(x).0, EXACT),
    ("(whole = frexp(x, &power), ldexp(whole, power - 70))", |x, _, _| ldexp(x, -70), EXACT),
    ("logb(x)", |x, _, _| if x.is_finite() && x != 0.0 { ilogb(x).into() } else { log(x.abs()) }, EXACT),
];
const EXACT: f64 = 0.5;

/// The error in units of the last place. A wrong sign, NaN or infinity gives an infinite one.
fn ulps(found: f64, expected: f64, is_float: bool) -> f64 {
    let (digits, least, rounded) = match is_float {
        true => (24, -126, flushed(expected as f32).into()),
        false => (53, -1022, expected),
    };
    if found.to_bits() == rounded.to_bits() || found.is_nan() && expected.is_nan() {
        return 0.0;
    }
    if !(found.is_finite() && rounded.is_finite()) || found.signum() != expected.signum() {
        return f64::INFINITY;
    }
    // A denormal float counts as the zero that it is read as.
    let is_flushed = is_float && rounded == 0.0 && flushed(found as f32) == 0.0;
    let unit = ldexp(1.0, ilogb(expected).max(least) - digits + 1);
    if is_flushed {
        0.0
    } else {
        (found - expected).abs() / unit
    }
}

/// The flags that IEEE 754 lets a function raise.
fn permitted(arguments: &[f64], result: f64) -> FpControl {
    let mut flags = FpControl::empty();
    let is_new_nan = result.is_nan() && !arguments.iter().any(|it| it.is_nan());
    let is_new_infinity = result.is_infinite() && arguments.iter().all(|it| it.is_finite());
    flags.set(FpControl::INV, is_new_nan);
    flags.set(FpControl::DIV0 | FpControl::OFLO, is_new_infinity);
    flags
}

fn check(ty: &str) {
    let is_float = ty == "float";
    let mut tile = Expressions::new(ROWS.iter().map(|row| (ty, row.0.to_owned())));
    let mut problems = Vec::new();
    for (index, &(text, reference, limit)) in ROWS.iter().enumerate() {
        let limit = match text {
            _ if is_float => limit,
            // The reference is itself this far out.
            "tgamma(x)" => 8.0,
            _ if limit == EXACT => 0.0,
            _ => limit + 1.0,
        };
        let count = if text.contains(", z") {
            3
        } else {
            1 + usize::from(text.contains("y)"))
        };
        let (mut samples, mut worst) = (Samples(index as u64), 0.0_f64);
        let problem = (0..Samples::count()).find_map(|_| {
            let mut arguments = [(); 3].map(|()| samples.real());
            let mut bits = arguments.map(f64::to_bits);
            if is_float {
                bits = arguments.map(|it| flushed(it as f32).to_bits().into());
                arguments = bits.map(|it| f32::from_bits(it as u32).into());
            }
            let (found, flags) = tile.evaluate(index, bits);
            let found = if is_float {
                f32::from_bits(found as u32).into()
            } else {
                f64::from_bits(found)
            };
            let expected = reference(arguments[0], arguments[1], arguments[2]);
            let (error, arguments) = (ulps(found, expected, is_float), &arguments[..count]);
            worst = worst.max(error);
            let is_right = error <= limit && permitted(arguments, found).contains(flags);
            (!is_right).then(|| {
                format!("{text} of {arguments:?} is {found:e} with {flags:?}, not {expected:e}")
            })
        });
        problems.extend(problem);
        println!("{ty} {text}: {worst:.2} ulp");
    }
    assert!(problems.is_empty(), "{problems:#?}");
}

#[test]
#[ignore = "needs clang"]
fn floats_are_accurate_and_raise_no_needless_flag() {
    check("float");
}

#[test]
#[ignore = "needs clang"]
fn doubles_are_accurate() {
    check("double");
}
