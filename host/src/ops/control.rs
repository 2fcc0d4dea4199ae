//! Loops with a counter on the device.

use super::{add_in_place, scalar, zero};
use crate::{Graph, Program, Result, Scalar, Tensor, TileId};

/// Runs a body `count` times. `build` is called once, with the graph, the body to append to, and the
/// counter: a `u32` of rank 0 on tile 0 that goes up from 0, and that the body should only read.
pub fn counted_loop(
    graph: &mut Graph,
    program: &mut Program,
    count: u32,
    build: impl FnOnce(&mut Graph, &mut Program, &Tensor) -> Result<()>,
) -> Result<()> {
    let counter = graph.add_variable("counter", Scalar::U32, &[])?;
    graph.set_tile(&counter, TileId(0))?;
    let (one, mut body) = (scalar(graph, 1_u32)?, Program::new());
    build(graph, &mut body, &counter)?;
    add_in_place(graph, &mut body, &counter, &one)?;
    zero(graph, program, &counter)?;
    program.repeat(count, body);
    Ok(())
}
