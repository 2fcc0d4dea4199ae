//! Tensors of one value.

use super::map::Map;
use super::on_each_tile;
use crate::{Element, Error, Graph, Program, Result, Scalar, Tensor, TileId, f16};

/// A constant of rank 0 on tile 0, to use as an operand.
pub fn scalar<T: Element>(graph: &mut Graph, value: T) -> Result<Tensor> {
    let constant = graph.add_constant("scalar", &[], &[value])?;
    graph.set_tile(&constant, TileId(0))?;
    Ok(constant)
}

/// Sets every element to `value`, which has the tensor's type.
pub fn fill<T: Element>(
    graph: &mut Graph,
    program: &mut Program,
    out: &Tensor,
    value: T,
) -> Result<()> {
    if T::SCALAR != out.scalar() {
        let problem = format!(
            "the value has type {}, and the tensor is {out:?}",
            T::SCALAR
        );
        return Err(Error::argument("fill", problem));
    }
    let map = Map::new("fill", "Fill", out, &[])?;
    map.check_writable(out)?;
    on_each_tile(
        graph,
        program,
        map.operation,
        map.class,
        out,
        |vertex, share| {
            vertex
                .connect("out", &share.of(out)?)?
                .set_count("count", share.count())?
                .set_all("a", &[value])?
                .set("aStep", 0_u32)
        },
    )
}

/// Sets every element to zero, or to false.
pub fn zero(graph: &mut Graph, program: &mut Program, out: &Tensor) -> Result<()> {
    Map::new("zero", "Fill", out, &[])?.check_writable(out)?;
    match out.scalar() {
        Scalar::F32 => fill(graph, program, out, 0_f32),
        Scalar::F16 => fill(graph, program, out, f16::ZERO),
        Scalar::I32 => fill(graph, program, out, 0_i32),
        Scalar::U32 => fill(graph, program, out, 0_u32),
        Scalar::U16 => fill(graph, program, out, 0_u16),
        _ => fill(graph, program, out, false),
    }
}
