//! What each operation computes, at every way that a length can end.

use super::*;
use ipu_host::{Scalar, ops};

const LENGTHS: [usize; 10] = [0, 1, 2, 3, 4, 5, 23, 24, 26, 77];

fn at_every_length(build: impl Fn(&mut Bench, usize)) {
    for target in TARGETS {
        let mut bench = Bench::new(target, 1);
        LENGTHS.into_iter().for_each(|len| build(&mut bench, len));
        bench.run();
    }
}

/// Two vectors, which agree in every third place, and then a scalar on either side.
fn binary<T: Value, R: Value>(
    bench: &mut Bench,
    len: usize,
    operation: Binary,
    reference: impl Fn(T, T) -> R,
) {
    let (x, mut y, s) = (
        samples::<T>(len as u64, len),
        samples::<T>(99, len),
        samples::<T>(7, 1)[0],
    );
    (1..len).step_by(3).for_each(|at| y[at] = x[at]);
    let (a, b, scalar) = (bench.vector(&x), bench.vector(&y), bench.input(&[], &[s]));
    let out = [(&a, &b), (&a, &scalar), (&scalar, &b)].map(|(a, b)| bench.binary(operation, a, b));
    bench.expect(&out[0], x.iter().zip(&y).map(|(&x, &y)| reference(x, y)));
    bench.expect(&out[1], x.iter().map(|&x| reference(x, s)));
    bench.expect(&out[2], y.iter().map(|&y| reference(s, y)));
}

fn in_place<T: Value>(
    bench: &mut Bench,
    len: usize,
    operation: InPlace,
    reference: impl Fn(T, T) -> T,
) {
    let (x, y) = (samples::<T>(1, len), samples::<T>(2, len));
    let (a, b) = (bench.vector(&x), bench.vector(&y));
    operation(&mut bench.graph, &mut bench.program, &a, &b).unwrap();
    bench.expect(&a, x.iter().zip(&y).map(|(&x, &y)| reference(x, y)));
    bench.expect(&b, y);
}

type Row<T> = (Binary, InPlace, fn(T, T) -> T);

const FLOAT: [Row<f32>; 6] = [
    (ops::add, ops::add_in_place, |a, b| a + b),
    (ops::sub, ops::sub_in_place, |a, b| a - b),
    (ops::mul, ops::mul_in_place, |a, b| a * b),
    (ops::div, ops::div_in_place, |a, b| a / b),
    (ops::min, ops::min_in_place, f32::min),
    (ops::max, ops::max_in_place, f32::max),
];

#[test]
fn float_and_half_arithmetic() {
    for (returning, updating, reference) in FLOAT {
        let half = |a: f16, b: f16| f16::from_f32(reference(a.to_f32(), b.to_f32()));
        at_every_length(|bench, len| {
            binary(bench, len, returning, reference);
            binary(bench, len, returning, half);
            in_place(bench, len, updating, reference);
            in_place(bench, len, updating, half);
        });
    }
}

#[test]
fn integer_arithmetic() {
    macro_rules! rows {
        ($type:ty) => {{
            let rows: [Row<$type>; 8] = [
                (ops::add, ops::add_in_place, <$type>::wrapping_add),
                (ops::sub, ops::sub_in_place, <$type>::wrapping_sub),
                (ops::mul, ops::mul_in_place, <$type>::wrapping_mul),
                (ops::min, ops::min_in_place, <$type>::min),
                (ops::max, ops::max_in_place, <$type>::max),
                (ops::and, ops::and_in_place, |a, b| a & b),
                (ops::or, ops::or_in_place, |a, b| a | b),
                (ops::xor, ops::xor_in_place, |a, b| a ^ b),
            ];
            at_every_length(|bench, len| {
                for (returning, updating, reference) in rows {
                    binary(bench, len, returning, reference);
                    in_place(bench, len, updating, reference);
                }
            });
        }};
    }
    rows!(u32);
    rows!(i32);
}

type Relation<T> = (Binary, fn(T, T) -> bool);

fn relations<T: Value>() -> [Relation<T>; 6] {
    [
        (ops::equal, |a, b| a == b),
        (ops::not_equal, |a, b| a != b),
        (ops::less, |a, b| a < b),
        (ops::less_equal, |a, b| a <= b),
        (ops::greater, |a, b| a > b),
        (ops::greater_equal, |a, b| a >= b),
    ]
}

#[test]
fn comparisons() {
    fn compare<T: Value>(bench: &mut Bench, len: usize) {
        for (operation, reference) in relations::<T>() {
            binary(bench, len, operation, reference);
        }
    }
    [
        compare::<f32>,
        compare::<f16>,
        compare::<u32>,
        compare::<i32>,
    ]
    .into_iter()
    .for_each(at_every_length);
}

#[test]
fn logic() {
    at_every_length(|bench, len| {
        binary(bench, len, ops::and, |a: bool, b| a & b);
        binary(bench, len, ops::or, |a: bool, b| a | b);
        binary(bench, len, ops::xor, |a: bool, b| a ^ b);
        in_place(bench, len, ops::and_in_place, |a: bool, b| a & b);
        let x = samples::<bool>(3, len);
        let a = bench.vector(&x);
        let out = bench.unary(ops::not, &a);
        bench.expect(&out, x.iter().map(|x| !x));
    });
}

#[test]
fn signs_and_roots() {
    fn check<T: Value>(bench: &mut Bench, len: usize, widen: fn(T) -> f32, narrow: fn(f32) -> T) {
        let x = samples::<T>(4, len);
        let each = |reference: fn(f32) -> f32| x.iter().map(move |&x| narrow(reference(widen(x))));
        let a = bench.vector(&x);
        let (negated, magnitude) = (bench.unary(ops::neg, &a), bench.unary(ops::abs, &a));
        let root = bench.unary(ops::sqrt, &magnitude);
        for update in [ops::abs_in_place, ops::sqrt_in_place, ops::neg_in_place] {
            update(&mut bench.graph, &mut bench.program, &a).unwrap();
        }
        bench.expect(&negated, each(|x| -x));
        bench.expect(&magnitude, each(f32::abs));
        bench.expect(&root, each(|x| x.abs().sqrt()));
        bench.expect(&a, each(|x| -x.abs().sqrt()));
    }
    at_every_length(|bench, len| {
        check(bench, len, |x: f32| x, |x| x);
        check(bench, len, f16::to_f32, f16::from_f32);
    });
}

#[test]
fn select_and_fill() {
    fn fill<T: Value>(bench: &mut Bench, len: usize) {
        // The neighbours of the slice share words with it.
        let (mut x, value) = (samples::<T>(5, len + 9), samples::<T>(len as u64, 1)[0]);
        let a = bench.vector(&x);
        for range in [0..len, 1..len + 1, 8..len + 9] {
            ops::fill(
                &mut bench.graph,
                &mut bench.program,
                &a.slice(0, range.clone()).unwrap(),
                value,
            )
            .unwrap();
            x[range].fill(value);
            let now = bench.unary(ops::duplicate, &a);
            bench.expect(&now, x.clone());
        }
    }
    fn select<T: Value>(bench: &mut Bench, len: usize) {
        for lens in [
            [len, len, len],
            [len, 1, len],
            [len, len, 1],
            [len, 1, 1],
            [1, len, len],
            [1, 1, len],
        ] {
            let (c, x, y) = (
                samples::<bool>(len as u64, lens[0]),
                samples::<T>(1, lens[1]),
                samples::<T>(2, lens[2]),
            );
            let (condition, a, b) = (bench.vector(&c), bench.vector(&x), bench.vector(&y));
            let out =
                ops::select(&mut bench.graph, &mut bench.program, &condition, &a, &b).unwrap();
            bench.expect(
                &out,
                (0..len).map(|at| {
                    if c[at % lens[0]] {
                        x[at % lens[1]]
                    } else {
                        y[at % lens[2]]
                    }
                }),
            );
        }
    }
    let fills = [
        fill::<f32>,
        fill::<f16>,
        fill::<u32>,
        fill::<i32>,
        fill::<u16>,
        fill::<bool>,
    ];
    let selects = [
        select::<f32>,
        select::<f16>,
        select::<u32>,
        select::<i32>,
        select::<bool>,
    ];
    fills.into_iter().chain(selects).for_each(at_every_length);
}

fn cast<T: Value, R: Value>(bench: &mut Bench, values: &[T], reference: impl Fn(T) -> R) {
    let a = bench.vector(values);
    let out = ops::cast(&mut bench.graph, &mut bench.program, &a, R::SCALAR).unwrap();
    bench.expect(&out, values.iter().map(|&value| reference(value)));
}

#[test]
fn casts() {
    at_every_length(|bench, len| {
        let (floats, halves, bools) = (
            samples::<f32>(1, len),
            samples::<f16>(2, len),
            samples::<bool>(3, len),
        );
        let (signed, unsigned, shorts) = (
            samples::<i32>(4, len),
            samples::<u32>(5, len),
            samples::<u16>(6, len),
        );
        let scaled = |scale: fn(f32) -> f32| Vec::from_iter(floats.iter().map(|&x| scale(x)));
        cast(bench, &floats, f16::from_f32);
        cast(bench, &floats, |x| x);
        cast(bench, &floats, |x| x as i32);
        cast(bench, &scaled(f32::abs), |x| x as u32);
        cast(bench, &scaled(|x| x.abs() * 6e7), |x| x as u32);
        cast(bench, &halves, f16::to_f32);
        cast(bench, &halves, |x| x.to_f32() as i32);
        cast(bench, &signed, |x| x as f32);
        cast(bench, &signed, |x| x as u32);
        cast(
            bench,
            &Vec::from_iter(signed.iter().map(|x| x >> 16)),
            |x| f16::from_f32(x as f32),
        );
        cast(bench, &unsigned, |x| x as f32);
        cast(bench, &unsigned, |x| x as i32);
        cast(bench, &shorts, u32::from);
        cast(bench, &shorts, i32::from);
        cast(bench, &shorts, f32::from);
        cast(bench, &Vec::from_iter(shorts.iter().map(|x| x / 2)), |x| {
            f16::from_f32(x.into())
        });
        cast(bench, &bools, u32::from);
        cast(bench, &bools, i32::from);
        cast(bench, &bools, f32::from);
        cast(bench, &bools, |x| f16::from_f32(x.into()));
    });
}

#[test]
fn zeros_infinities_and_nans() {
    let special = [
        0.0,
        -0.0,
        1.5,
        -2.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
    ];
    let mut bench = Bench::new(Target::Ipu2, 2);
    bench.traps = false;
    let pairs = || special.into_iter().flat_map(|x| special.map(|y| (x, y)));
    let (column, row) = (bench.input(&[7, 1], &special), bench.vector(&special));
    let halves = [&column, &row].map(|a| bench.unary(|g, p, a| ops::cast(g, p, a, Scalar::F16), a));
    let exact = special.map(f16::from_f32);
    let (half_column, half_row) = (bench.input(&[7, 1], &exact), bench.vector(&exact));
    for (operation, _, reference) in &FLOAT[..4] {
        let out = bench.binary(*operation, &column, &row);
        bench.expect(&out, pairs().map(|(x, y)| reference(x, y)));
    }
    for (operation, reference) in relations::<f32>() {
        for out in [
            bench.binary(operation, &column, &row),
            bench.binary(operation, &half_column, &half_row),
        ] {
            bench.expect(&out, pairs().map(|(x, y)| reference(x, y)));
        }
    }
    let negated = bench.unary(ops::neg, &half_row);
    bench.expect(&negated, exact.map(|x| -x));
    // The chip narrows an infinity to NaN, and does not saturate integers.
    bench.expect(
        &halves[1],
        exact.map(|x| if x.is_finite() { x } else { f16::NAN }),
    );
    cast(&mut bench, &[f32::NAN, 3e9, -3e9], |_| i32::MIN);
    cast(&mut bench, &[f32::NAN, 5e9, -1.0, -0.5], |_| 0_u32);
    cast(&mut bench, &[1e5_f32], |_| f16::MAX);
    bench.run();
}

#[test]
fn a_worker_may_have_more_groups_than_one_repeat_counts() {
    let mut bench = Bench::new(Target::Ipu1, 1);
    let (x, len) = (samples::<bool>(1, 6 * 4 * 4096 + 51), 6 * 4096 + 7);
    let a = bench.vector(&x);
    ops::not_in_place(&mut bench.graph, &mut bench.program, &a).unwrap();
    bench.expect(&a, x.iter().map(|x| !x));
    let y = samples::<u32>(2, len);
    let (b, three) = (
        bench.vector(&y),
        ops::scalar(&mut bench.graph, 3_u32).unwrap(),
    );
    ops::mul_in_place(&mut bench.graph, &mut bench.program, &b, &three).unwrap();
    bench.expect(&b, y.iter().map(|y| y.wrapping_mul(3)));
    bench.run();
}

/// There is no room to expand the scalar, or to keep a second copy of the vector.
#[test]
fn a_vector_that_fills_a_tile_is_scaled_in_place() {
    let mut bench = Bench::new(Target::Ipu2, 1);
    let x = samples::<f16>(1, 290_001);
    let (a, two) = (bench.vector(&x), bench.vector(&[f16::from_f32(2.0)]));
    ops::mul_in_place(
        &mut bench.graph,
        &mut bench.program,
        &a,
        &two.broadcast(&a.shape()).unwrap(),
    )
    .unwrap();
    bench.expect(&a, x.iter().map(|&x| x + x));
    bench.run();
}
