//! Random shapes, views, broadcasts and tile mappings, against `ndarray`.

use super::*;
use crate::support::seeded;
use ipu_host::{TileId, ops};
use ndarray::{ArrayD, Axis, Slice, Zip};
use proptest::collection::vec;
use proptest::prelude::*;

/// How an operand is cut from its variable, and how that is mapped.
#[derive(Clone, Debug)]
struct Layout {
    seed: u64,
    /// For each axis: the first index, the step, and whether it is left to broadcasting.
    axes: Vec<(usize, usize, bool)>,
    reversed: bool,
    grain: usize,
}

fn layout() -> impl Strategy<Value = Layout> {
    let axis = (
        0..2_usize,
        prop_oneof![3 => Just(1), 1 => Just(2)],
        prop::bool::weighted(0.25),
    );
    (any::<u64>(), vec(axis, 3), any::<bool>(), 1..20_usize).prop_map(
        |(seed, axes, reversed, grain)| Layout {
            seed,
            axes,
            reversed,
            grain,
        },
    )
}

struct Operand<T> {
    variable: Tensor,
    stored: ArrayD<T>,
    view: Tensor,
    slices: Vec<Slice>,
}

impl<T: Value> Operand<T> {
    fn new(bench: &mut Bench, layout: &Layout, shape: &[usize], may_broadcast: bool) -> Self {
        let ends = shape
            .iter()
            .zip(&layout.axes)
            .map(|(&len, &(first, step, stretched))| {
                (
                    first,
                    first + step * if stretched && may_broadcast { 1 } else { len },
                    step,
                )
            });
        let ends: Vec<_> = ends.collect();
        let mut order: Vec<_> = (0..shape.len()).collect();
        if layout.reversed {
            order.reverse();
        }
        let full: Vec<_> = order.iter().map(|&axis| ends[axis].1).collect();
        let values = samples::<T>(layout.seed, full.iter().product());
        let variable = bench.input(&full, &values);
        for (number, start) in (0..).zip((0..values.len()).step_by(layout.grain)) {
            let part = variable
                .flatten()
                .slice(0, start..values.len().min(start + layout.grain))
                .unwrap();
            bench
                .graph
                .set_tile(&part, TileId(number % bench.graph.tiles()))
                .unwrap();
        }
        let variable = variable.dim_shuffle(&order).unwrap();
        let view =
            ends.iter()
                .enumerate()
                .fold(variable.clone(), |view, (axis, &(first, end, step))| {
                    view.slice(axis, first..end)
                        .unwrap()
                        .step_by(axis, step)
                        .unwrap()
                });
        let slices = ends
            .iter()
            .map(|&(first, end, step)| Slice::from(first..end).step_by(step as isize));
        let stored = ArrayD::from_shape_vec(full, values)
            .unwrap()
            .permuted_axes(order);
        Self {
            variable,
            stored,
            view,
            slices: slices.collect(),
        }
    }

    fn values(&self, shape: &[usize]) -> ArrayD<T> {
        let view = self.stored.slice_each_axis(|axis| self.slices[axis.axis.0]);
        view.broadcast(shape).unwrap().to_owned()
    }
}

fn check<T: Value>(mut bench: Bench, shape: &[usize], layouts: &[Layout], sub: fn(T, T) -> T) {
    let mut whole = Operand::<T>::new(&mut bench, &layouts[0], shape, false);
    let [a, b] = [1, 2].map(|at| Operand::<T>::new(&mut bench, &layouts[at], shape, true));
    let (w, x, y) = (whole.values(shape), a.values(shape), b.values(shape));

    let difference = bench.binary(ops::sub, &a.view, &b.view);
    bench.expect(
        &difference.broadcast(shape).unwrap(),
        x.iter().zip(&y).map(|(&x, &y)| sub(x, y)),
    );
    let below = bench.binary(ops::less, &a.view, &b.view);
    let chosen = ops::select(
        &mut bench.graph,
        &mut bench.program,
        &below,
        &a.view,
        &whole.view,
    )
    .unwrap();
    assert_eq!(chosen.shape(), shape);
    bench.expect(
        &chosen,
        Zip::from(&x)
            .and(&y)
            .and(&w)
            .map_collect(|&x, &y, &w| if x < y { x } else { w }),
    );
    if let Some(rows) = shape.len().checked_sub(2) {
        let (transposed, mut expected) = (bench.unary(ops::transpose, &whole.view), w.clone());
        expected.swap_axes(rows, rows + 1);
        assert_eq!(transposed.shape(), expected.shape());
        bench.expect(&transposed, expected);
    }

    ops::sub_in_place(&mut bench.graph, &mut bench.program, &whole.view, &b.view).unwrap();
    let mut updated = whole
        .stored
        .slice_each_axis_mut(|axis| whole.slices[axis.axis.0]);
    updated.zip_mut_with(&y, |w, &y| *w = sub(*w, y));
    bench.expect(&whole.variable, whole.stored);
    bench.run();
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_views_on_any_tiles(
        shape in vec(prop_oneof![1 => Just(0_usize), 20 => 1..8_usize], 0..=3),
        layouts in vec(layout(), 3),
        tiles in prop::sample::select(vec![1, 2, 4, 16]),
        target in prop::sample::select(TARGETS.to_vec()),
        scalar in 0..3,
    ) {
        let bench = Bench::new(target, tiles);
        match scalar {
            0 => check::<f32>(bench, &shape, &layouts, |a, b| a - b),
            1 => check::<f16>(bench, &shape, &layouts, |a, b| a - b),
            _ => check(bench, &shape, &layouts, i32::wrapping_sub),
        }
    }
}

#[test]
fn an_operand_that_overlaps_the_target_is_read_first() {
    for tiles in [1, 4] {
        let mut bench = Bench::new(Target::Ipu2, tiles);
        let x = ArrayD::from_shape_vec(vec![12, 12], samples::<f32>(1, 144)).unwrap();
        let mut update = |operand: fn(&Tensor) -> Result<Tensor>, expected: ArrayD<f32>| {
            let a = bench.input(&[12, 12], x.as_slice().unwrap());
            ops::sub_in_place(
                &mut bench.graph,
                &mut bench.program,
                &a,
                &operand(&a).unwrap(),
            )
            .unwrap();
            bench.expect(&a, expected);
        };
        update(Tensor::transpose, &x - &x.t());
        update(|a| a.index(0), &x - &x.index_axis(Axis(0), 0));
        update(|a| a.block([0..1, 0..1]), &x - x[[0, 0]]);

        let y = samples::<f32>(2, 200);
        let a = bench.vector(&y);
        let (later, earlier) = (a.slice(0, 2..).unwrap(), a.slice(0, ..198).unwrap());
        ops::sub_in_place(&mut bench.graph, &mut bench.program, &later, &earlier).unwrap();
        bench.expect(&later, y.windows(3).map(|y| y[2] - y[0]));
        bench.run();
    }
}

#[test]
fn work_stays_where_the_data_is() {
    let mut bench = Bench::new(Target::Ipu2, 16);
    let x = samples::<f32>(1, 16 * 6 * 8);
    let batch = bench.input(&[16, 6, 8], &x);
    let view = batch.transpose().unwrap();
    let (square, moved) = (
        bench.binary(ops::mul, &view, &view),
        bench.unary(ops::transpose, &batch),
    );
    assert_eq!(
        bench.graph.tile_mapping(&square).unwrap(),
        bench.graph.tile_mapping(&view).unwrap()
    );
    assert_eq!(moved.storage_order(), [0, 1, 2]);
    bench.expect(&moved.transpose().unwrap(), x.clone());
    bench.expect(&square.transpose().unwrap(), x.iter().map(|x| x * x));
    assert_eq!(bench.run().total.exchanged_bytes, 0);
}

#[test]
fn a_broadcast_row_is_multicast() {
    let mut bench = Bench::new(Target::Ipu2, 200);
    let (x, y) = (samples::<f32>(1, 150 * 101), samples::<f32>(2, 101));
    let (matrix, row) = (bench.input(&[150, 101], &x), bench.vector(&y));
    let sum = bench.binary(ops::add, &matrix, &row);
    bench.expect(&sum, x.iter().zip(y.iter().cycle()).map(|(x, y)| x + y));
    // Sent piece by piece from its four tiles, it would take over 3,700 cycles.
    let exchange = bench.run().total.exchange;
    assert!(exchange.0 < 1000, "{exchange:?}");
}

#[test]
fn matrices_on_many_tiles_are_transposed() {
    let mut bench = Bench::new(Target::Ipu2, 64);
    for shape in [vec![67, 45], vec![2, 33, 71], vec![1, 3000], vec![1500, 2]] {
        let values = samples::<f16>(1, shape.iter().product());
        let a = bench.input(&shape, &values);
        let transposed = bench.unary(ops::transpose, &a);
        bench.expect(&transposed.transpose().unwrap(), values);
    }
    bench.run();
}
