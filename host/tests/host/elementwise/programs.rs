//! Loops and branches whose conditions are computed on the device.

use super::*;
use ipu_host::{Scalar, ops};

#[test]
fn a_counter_starts_at_zero_on_every_entry() {
    for (outer, inner) in [(0, 3), (3, 0), (1, 1), (4, 5)] {
        let mut bench = Bench::new(Target::Ipu2, 4);
        let sums = bench.vector(&[0.5_f32; 100]);
        ops::counted_loop(
            &mut bench.graph,
            &mut bench.program,
            outer,
            |graph, body, i| {
                ops::counted_loop(graph, body, inner, |graph, body, j| {
                    let product = ops::mul(graph, body, i, j)?;
                    let term = ops::add(graph, body, &product, j)?;
                    let term = ops::cast(graph, body, &term, Scalar::F32)?;
                    ops::add_in_place(graph, body, &sums, &term)
                })
            },
        )
        .unwrap();
        let sum: u32 = (0..outer)
            .flat_map(|i| (0..inner).map(move |j| i * j + j))
            .sum();
        bench.expect(&sums, [0.5 + sum as f32; 100]);
        bench.run();
    }
}

#[test]
fn comparisons_steer_euclids_algorithm() -> Result<()> {
    let mut bench = Bench::new(Target::Ipu21, 2);
    let (a, b) = (bench.vector(&[1071_u32]), bench.vector(&[462_u32]));
    let [mut condition, mut body, mut then, mut otherwise] = [(); 4].map(|()| Program::new());
    let graph = &mut bench.graph;
    let differ = ops::not_equal(graph, &mut condition, &a, &b)?;
    let larger = ops::greater(graph, &mut body, &a, &b)?;
    ops::sub_in_place(graph, &mut then, &a, &b)?;
    ops::sub_in_place(graph, &mut otherwise, &b, &a)?;
    body.if_else(&larger, then, otherwise)?;
    bench.program.repeat_while(condition, &differ, body)?;
    bench.expect(&a, [21_u32]);
    bench.run();
    Ok(())
}
