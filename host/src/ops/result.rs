//! Where the result of an operation lies.

use crate::{Graph, Result, Scalar, Tensor};

/// A variable that lies as the first full-sized operand does or, failing that, is spread evenly.
pub(super) fn add_result(
    graph: &mut Graph,
    name: &str,
    scalar: Scalar,
    shape: &[usize],
    operands: &[&Tensor],
) -> Result<Tensor> {
    for operand in operands {
        let model = operand.broadcast(shape)?;
        if !is_broadcast(&model) {
            return graph.add_variable_like(name, scalar, &model);
        }
    }
    let result = graph.add_variable(name, scalar, shape)?;
    graph.map_linearly(&result)?;
    Ok(result)
}

pub(super) fn is_broadcast(tensor: &Tensor) -> bool {
    tensor.unbroadcast().len() != tensor.len()
}
