//! The cost formulas in the kernels' headers.

use super::*;
use ipu_host::{Scalar, ops};

/// Each further group of every worker takes `slots`, and the rest is within the header's bounds.
#[track_caller]
fn check<T: Value>(lanes: usize, slots: u64, operation: Unary) {
    let cycles = |len: usize| {
        let mut bench = Bench::new(Target::Ipu2, 1);
        let a = bench.vector(&samples::<T>(1, len));
        let out = bench.unary(operation, &a);
        bench.graph.expose(&out).unwrap();
        bench.run().total.compute.0
    };
    let round = 6 * lanes;
    let (ten, thirty, ragged) = (
        cycles(10 * round),
        cycles(30 * round),
        cycles(10 * round + lanes - 1),
    );
    assert_eq!(thirty - ten, 20 * 6 * slots);
    assert!(ten <= 6 * (10 * slots + 60) + LAUNCH, "{ten}");
    assert!(ragged - ten <= 6 * (slots + 75), "{ragged} after {ten}");
}

/// A bound on the cycles of the supervisor's launcher.
const LAUNCH: u64 = 60;

#[test]
fn loops_take_the_slots_that_their_headers_give() {
    check::<f32>(2, 3, |g, p, a| ops::add(g, p, a, a));
    check::<f16>(4, 3, |g, p, a| ops::mul(g, p, a, a));
    check::<f32>(2, 3, |g, p, a| {
        ops::mul_in_place(g, p, a, a).map(|()| a.clone())
    });
    check::<f32>(2, 2, |g, p, a| ops::sub(g, p, a, &a.index(0)?));
    check::<f16>(4, 2, |g, p, a| ops::sub(g, p, &a.index(0)?, a));
    check::<f32>(2, 3, ops::neg);
    check::<f16>(4, 2, ops::abs);
    check::<i32>(1, 4, |g, p, a| ops::xor(g, p, a, a));
    check::<u32>(1, 5, |g, p, a| ops::min(g, p, a, a));
    check::<f32>(4, 10, |g, p, a| ops::less(g, p, a, a));
    check::<f16>(4, 8, |g, p, a| ops::equal(g, p, a, a));
    check::<u32>(4, 17, |g, p, a| ops::less(g, p, a, a));
    check::<i32>(4, 18, |g, p, a| ops::less_equal(g, p, a, a));
    check::<bool>(4, 3, ops::not);
    check::<bool>(4, 7, |g, p, a| ops::select(g, p, a, a, a));
    check::<f32>(2, 1, |g, p, a| ops::zero(g, p, a).map(|()| a.clone()));
    check::<f32>(2, 2, |g, p, a| ops::cast(g, p, a, Scalar::F16));
    check::<f32>(2, 6, |g, p, a| ops::cast(g, p, a, Scalar::I32));
    check::<bool>(1, 3, |g, p, a| ops::cast(g, p, a, Scalar::F32));
}
