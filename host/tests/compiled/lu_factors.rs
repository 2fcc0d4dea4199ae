//! Whole matrices, factored by a graph of the LU classes.

use crate::lu_graph::{self, Factors};
use crate::lu_source::{self, floats, random, read, relative_error};
use ipu_data::{ReadOptions, Source};
use ipu_host::ops::{Pivoting, arrays::Job};
use ipu_host::{Cycles, Device, DeviceOptions, Program, Result, Target};
use ndarray::Array2;

fn factor(matrix: &Array2<f64>) -> Result<([Array2<f64>; 2], Cycles)> {
    let (mut graph, mut program) = (lu_source::graph(1472), Program::new());
    let Factors { upper, lower } = lu_graph::factor(&mut graph, &mut program, matrix.nrows())?;
    graph.expose(&upper)?;
    graph.expose(&lower)?;
    let mut device = Device::new(&graph.compile(&[program])?, DeviceOptions::default())?;
    device.write(&upper, &floats(matrix))?;
    device.write(&lower, &vec![0_f32; lower.len()])?;
    let report = device.run(0).unwrap_or_else(|error| panic!("{error}"));
    Ok((
        [lower, upper].map(|factor| read(&device, &factor)),
        report.total.cycles(),
    ))
}

fn assert_factors(matrix: &Array2<f64>) -> Cycles {
    let ([lower, upper], cycles) = factor(matrix).unwrap_or_else(|error| panic!("{error}"));
    for ((y, x), &entry) in lower.indexed_iter() {
        assert!(y > x || entry == f64::from(y == x), "L at {y}, {x}");
        assert!(y <= x || upper[(y, x)] == 0.0, "U at {y}, {x}");
    }
    let residual = relative_error(&lower.dot(&upper), matrix);
    println!("{} rows: a residual of {residual:e}", matrix.nrows());
    assert!(residual < 1e-5);
    cycles
}

#[test]
#[ignore = "needs IPU_SHARED and clang"]
fn a_real_matrix_is_factored() {
    let path = lu_source::shared("data/pores_1.mtx");
    let source = Source::open(&path, &ReadOptions::default()).unwrap();
    assert_factors(&source.into_matrix().unwrap().values);
}

#[test]
#[ignore = "needs IPU_SHARED and clang"]
fn an_odd_size_is_factored_with_the_scalar_variants_at_its_edges() {
    assert_factors(&random((41, 41), 42, 8));
}

#[test]
#[ignore = "needs IPU_SHARED and clang"]
fn a_large_matrix_is_factored_on_the_whole_chip_in_over_twice_the_cycles_of_our_lu() {
    let matrix = random((516, 516), 517, 9);
    let theirs = assert_factors(&matrix);
    let job = Job::new(Target::Ipu2, 1472).unwrap();
    let ours = job.lu(&matrix, Pivoting::None).unwrap().cost.cycles();
    assert_eq!(ours.0, 326_125);
    assert!(2 * ours.0 <= theirs.0, "{theirs}");
}
