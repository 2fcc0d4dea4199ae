//! Arguments that are refused.

use super::*;
use crate::support::refused;
use HistogramArithmetic::{Exact, Float, FloatToUnsigned};

#[test]
fn wrong_inputs_and_levels() {
    for (scalar, other) in [(Scalar::F32, Scalar::F16), (Scalar::F16, Scalar::F32)] {
        let mut bench = Bench::new(Target::Ipu2, 2, scalar);
        let (input, levels) = (bench.vector(&[1.0; 9]), bench.vector(&[1.0, 3.0, 2.0, 4.0]));
        let (sorted, nan) = (
            levels.step_by(0, 2).unwrap(),
            bench.vector(&[0.0, f32::NAN]),
        );
        let integers = bench.variable(Scalar::I32, 4);
        let unmapped = bench.graph.add_variable("lost", scalar, &[4]).unwrap();
        let foreign = Bench::new(Target::Ipu2, 2, scalar).vector(&[1.0]);
        let huge = levels.index(0).unwrap().broadcast(&[1 << 31]).unwrap();
        for (input, levels, message) in [
            (&integers, &integers, "must be float or half"),
            (&input, &bench.variable(other, 2), "the type of the input"),
            (
                &input,
                &sorted.reshape(&[1, 2]).unwrap(),
                "must be a vector",
            ),
            (&input, &sorted.index(0).unwrap(), "must be a vector"),
            (&input, &levels, "level 2 is 2, after 3"),
            (&input, &nan, "level 1 is NaN"),
            (&input, &huge, "larger than a tile"),
            (&unmapped, &sorted, "`lost` is mapped to no tile"),
            (&foreign, &sorted, "another graph"),
            (&input, &foreign, "another graph"),
        ] {
            let (graph, program) = (&mut bench.graph, &mut bench.program);
            refused(
                ops::histogram(graph, program, input, levels, &options(false, Exact)),
                message,
            );
        }
        assert_eq!(bench.load().run(0).unwrap().phases, []);
    }
}

#[test]
fn wrong_outputs() {
    let mut bench = Bench::new(Target::Ipu2, 2, Scalar::F32);
    let (input, levels) = (bench.vector(&[1.0; 9]), bench.vector(&[1.0, 2.0]));
    let [unsigned, float, int] =
        [Scalar::U32, Scalar::F32, Scalar::I32].map(|t| bench.variable(t, 3));
    let unmapped = bench.graph.add_variable("lost", Scalar::U32, &[3]).unwrap();
    for (arithmetic, output, message) in [
        (Exact, int, "must be unsigned or float, not"),
        (FloatToUnsigned, float, "must be unsigned, not"),
        (Float, unsigned.clone(), "must be float, not"),
        (Exact, unsigned.slice(0, ..2).unwrap(), "shape [3]"),
        (Exact, bench.variable(Scalar::U32, 4), "shape [3]"),
        (Exact, unsigned.reshape(&[1, 3]).unwrap(), "shape [3]"),
        (
            Exact,
            unsigned.index(0).unwrap().broadcast(&[3]).unwrap(),
            "broadcast",
        ),
        (Exact, unmapped, "`lost` is mapped to no tile"),
    ] {
        for form in [ops::histogram_into, ops::histogram_update] {
            let (graph, program) = (&mut bench.graph, &mut bench.program);
            let options = options(false, arithmetic);
            refused(
                form(graph, program, &input, &levels, &options, &output),
                message,
            );
        }
    }
}

#[test]
fn levels_that_leave_no_room_for_the_counts() {
    let mut bench = Bench::new(Target::Ipu2, 1, Scalar::F32);
    let input = bench.vector(&[1.0]);
    bench.histogram(&input, &vec![0.0; 65_535], HistogramOptions::default());
    refused(
        bench.graph.compile(&[bench.program]).map(drop),
        "out of memory",
    );
}
