//! The general operations draw no finding on any chip, and keep their cycles on ipu2. The tests of
//! the commands do the same for the others.

use crate::support::{poisoned, run_clean, write};
use ipu_host::ops::{self, MatMulOptions, PlanningCache, Reduction};
use ipu_host::{Device, Graph, Program, Result, Scalar, Target, Tensor};

type Operation = fn(&mut Graph, &mut Program, &Tensor) -> Result<Tensor>;

/// Each takes a 37 x 29 matrix. The cycles are for float and for half.
const PINNED: [(&str, Operation, [u64; 2]); 8] = [
    (
        "add",
        |g, p, a| ops::add(g, p, a, &a.index(0)?),
        [2076, 2826],
    ),
    ("sqrt", ops::sqrt, [1492, 1602]),
    ("select", select, [5082, 6720]),
    (
        "cast",
        |g, p, a| ops::cast(g, p, a, Scalar::I32),
        [972, 1590],
    ),
    ("transpose", ops::transpose, [558, 23581]),
    (
        "sum",
        |g, p, a| reduce(g, p, a, 0, Reduction::Sum),
        [1544, 2856],
    ),
    (
        "max",
        |g, p, a| reduce(g, p, a, 1, Reduction::Max),
        [2023, 2401],
    ),
    ("matmul", gram, [8095, 19452]),
];

fn select(graph: &mut Graph, program: &mut Program, a: &Tensor) -> Result<Tensor> {
    let first = a.index(0)?;
    let less = ops::less(graph, program, a, &first)?;
    ops::select(graph, program, &less, a, &first)
}

fn reduce(
    graph: &mut Graph,
    program: &mut Program,
    a: &Tensor,
    axis: usize,
    operation: Reduction,
) -> Result<Tensor> {
    ops::reduce(graph, program, a, &[axis], operation, a.scalar())
}

fn gram(graph: &mut Graph, program: &mut Program, a: &Tensor) -> Result<Tensor> {
    let (options, mut cache) = (MatMulOptions::default(), PlanningCache::new());
    ops::matmul(graph, program, a, &a.transpose()?, &options, &mut cache)
}

fn cycles(operation: Operation, scalar: Scalar, target: Target) -> Result<u64> {
    let (mut graph, mut program) = (Graph::new(target, 5)?, Program::new());
    let a = graph.add_variable("a", scalar, &[37, 29])?;
    graph.map_linearly(&a)?;
    let result = operation(&mut graph, &mut program, &a)?;
    graph.expose(&a)?;
    graph.expose(&result)?;
    let mut options = poisoned();
    options.check = true;
    let mut device = Device::new(&graph.compile(&[program])?, options)?;
    let values = (0..a.len()).map(|index| (index % 7) as f32);
    write(&mut device, &a, &Vec::from_iter(values));
    let report = run_clean(&mut device);
    assert_eq!(device.first_undefined(&result)?, None);
    Ok(report.total.cycles().0)
}

#[test]
fn operations_are_clean_and_keep_their_cycles() {
    let found = PINNED.map(|(name, operation, _)| {
        let on =
            |target| [Scalar::F32, Scalar::F16].map(|ty| cycles(operation, ty, target).unwrap());
        let [_, pinned, _] = [Target::Ipu1, Target::Ipu2, Target::Ipu21].map(on);
        (name, pinned)
    });
    assert_eq!(found, PINNED.map(|(name, _, cycles)| (name, cycles)));
}
