//! Operands that an operation refuses.

use super::*;
use ipu_host::{Scalar, ops};

#[test]
fn wrong_types_and_shapes_are_named() {
    let mut bench = Bench::new(Target::Ipu2, 1);
    let (matrix, pair) = (bench.input(&[2, 3], &[0_f32; 6]), bench.vector(&[0_f32; 2]));
    let (halves, counts) = (bench.vector(&[f16::ZERO; 3]), bench.vector(&[0_u32; 3]));
    let (row, repeated) = (matrix.index(0).unwrap(), pair.broadcast(&[3, 2]).unwrap());
    let (g, p) = (&mut bench.graph, &mut bench.program);
    let unmapped = g.add_variable("loose", Scalar::F32, &[3]).unwrap();
    let foreign = Bench::new(Target::Ipu2, 1).vector(&[0_f32; 3]);
    let refusals = [
        (
            ops::add(g, p, &matrix, &halves).err(),
            "add: Tensor<float>[2, 3] and Tensor<half>[3] differ in type; cast one of them",
        ),
        (
            ops::less(g, p, &matrix, &pair).err(),
            "less: the shapes of [Tensor<float>[2, 3], Tensor<float>[2]] do not broadcast together",
        ),
        (
            ops::div(g, p, &counts, &counts).err(),
            "div: it takes float or half, not Tensor<unsigned",
        ),
        (
            ops::not(g, p, &pair).err(),
            "not: it takes bool, not Tensor<float>[2]",
        ),
        (
            ops::mul_in_place(g, p, &row, &matrix).err(),
            "mul_in_place: Tensor<float>[2, 3] does not broadcast to the shape of Tensor<float>[3]",
        ),
        (
            ops::neg_in_place(g, p, &repeated).err(),
            "neg_in_place: Tensor<float>[3, 2] is a broadcast, which cannot be written",
        ),
        (
            ops::zero(g, p, &repeated).err(),
            "zero: Tensor<float>[3, 2] is a broadcast",
        ),
        (
            ops::fill(g, p, &halves, 1_f32).err(),
            "fill: the value has type float, and the tensor is Tensor<half>[3]",
        ),
        (
            ops::cast(g, p, &pair, Scalar::Bool).err(),
            "cast: there is no conversion from float to bool",
        ),
        (
            ops::select(g, p, &counts, &row, &row).err(),
            "select: the condition must be bool",
        ),
        (
            ops::transpose(g, p, &pair).err(),
            "transpose: Tensor<float>[2] has fewer than two axes",
        ),
        (
            ops::abs(g, p, &unmapped).err(),
            "element 0 of `loose` is mapped to no tile",
        ),
        (
            ops::add(g, p, &row, &foreign).err(),
            "the tensor belongs to another graph",
        ),
    ];
    for (error, expected) in refusals {
        let message = error.expect(expected).to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
