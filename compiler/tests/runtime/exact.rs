//! The arithmetic of `double` and of 64-bit integers, bit for bit against the host's.

use crate::rig::{Expressions, Samples};

/// An expression, and the bits of its value where C++ defines one.
type Row<T> = (&'static str, fn(T, T) -> Option<u64>);

fn double(value: f64) -> Option<u64> {
    Some(if value.is_nan() { f64::NAN } else { value }.to_bits())
}

fn float(value: f32) -> Option<u64> {
    Some(
        if value.is_nan() { f32::NAN } else { value }
            .to_bits()
            .into(),
    )
}

/// The nearest `half`, for a magnitude below the largest.
fn nearest_half(x: f64) -> f64 {
    let unit = libm::ldexp(1.0, libm::ilogb(x).max(-14) - 10);
    (x / unit).round_ties_even() * unit
}

fn compare<T: Copy + std::fmt::Debug>(
    ty: &str,
    rows: &[Row<T>],
    mut sample: impl FnMut() -> [T; 2],
    bits: fn(T) -> u64,
) {
    let mut tile = Expressions::new(rows.iter().map(|row| (ty, row.0.to_owned())));
    for _ in 0..4 * Samples::count() {
        let [x, y] = sample();
        for (index, (text, reference)) in rows.iter().enumerate() {
            if let Some(expected) = reference(x, y) {
                let (found, flags) = tile.evaluate(index, [bits(x), bits(y), 0]);
                assert_eq!(found, expected, "{text} of {x:?} and {y:?}");
                assert!(flags.is_empty(), "{text} of {x:?} and {y:?}: {flags:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn doubles_are_correctly_rounded() {
    #[rustfmt::skip]
    let rows: &[Row<f64>] = &[
        ("x + y", |x, y| double(x + y)),
        ("x - y", |x, y| double(x - y)),
        ("x * y", |x, y| double(x * y)),
        ("x / y", |x, y| double(x / y)),
        ("(x < y) + 2 * (x == y) + 4 * (x >= y)", |x, y| Some(u64::from(x < y) + 2 * u64::from(x == y) + 4 * u64::from(x >= y))),
        ("float(x)", |x, _| float(x as f32)),
        ("double(float(x))", |x, _| double(f64::from(x as f32))),
        ("float(__fp16(x))", |x, _| float(nearest_half(x) as f32).filter(|_| x.abs() < 65504.0)),
        ("(long long)x", |x, _| (x.abs() < 9e18).then_some(x as i64 as u64)),
        ("(unsigned long long)x", |x, _| (0.0..1.8e19).contains(&x).then_some(x as u64)),
        ("(long long)float(x)", |x, _| (x.abs() < 9e18).then_some(x as f32 as i64 as u64)),
        ("(unsigned long long)float(x)", |x, _| (0.0..1.8e19).contains(&x).then_some(x as f32 as u64)),
        ("lround(x)", |x, _| (x.abs() < 2e9).then_some(u64::from(x.round() as i32 as u32))),
    ];
    let mut samples = Samples(1);
    let sample = || match samples.real() {
        x if x.is_nan() => [f64::NAN, samples.real()],
        // Near neighbours cancel, and leave ties.
        x if x.is_normal() && x.abs() < 1e300 && samples.bits() & 3 == 0 => [
            x,
            f64::from_bits(x.to_bits() ^ samples.bits() >> (12 + samples.bits() % 52)),
        ],
        x => [x, samples.real()],
    };
    compare("double", rows, sample, f64::to_bits);
}

#[test]
#[ignore = "needs clang"]
fn wide_integers_divide_and_convert() {
    #[rustfmt::skip]
    let rows: &[Row<u64>] = &[
        ("x / y", u64::checked_div),
        ("x % y", u64::checked_rem),
        ("(long long)x / (long long)y", |x, y| Some((x as i64).checked_div(y as i64)? as u64)),
        ("(long long)x % (long long)y", |x, y| Some((x as i64).checked_rem(y as i64)? as u64)),
        ("double(x)", |x, _| double(x as f64)),
        ("float(x)", |x, _| float(x as f32)),
        ("double((long long)x)", |x, _| double(x as i64 as f64)),
        ("float((long long)x)", |x, _| float(x as i64 as f32)),
    ];
    let mut samples = Samples(2);
    let sample = || [samples.integer(), samples.integer()];
    compare("unsigned long long", rows, sample, |bits| bits);
}
