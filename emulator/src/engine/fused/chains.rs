//! Cheaper kernels for values that go on to sums.

use super::graph::{Graph, Node, Op, Value};
use crate::engine::ordinary::kernel::{self, AddFour, AddFourScaled, AddScaled};
use crate::engine::ordinary::{Machine, Weights};

/// If a node is such an addition: `None` for that of a dot product, or else its unit and weight.
fn link(graph: &Graph, node: usize) -> Option<Option<AddScaled>> {
    let Node { op, inputs } = &graph.nodes[node];
    match op {
        Op::Kernel(kernel::Op::AddScaled(scaled)) => Some(Some(*scaled)),
        &Op::ADD => matches!(graph.nodes[inputs[1].node].op, Op::Kernel(op) if op.gives_dots())
            .then_some(None),
        _ => None,
    }
}

/// A product that is added to something needs no test of its own for overflow.
pub(super) fn trust_products(graph: &mut Graph) {
    let sums = graph.nodes.iter().filter(|it| it.op == Op::ADD);
    for term in Vec::from_iter(sums.flat_map(|it| it.inputs.clone())) {
        let op = &mut graph.nodes[term.node].op;
        if *op == Op::Kernel(kernel::Mul.into()) {
            *op = Op::Kernel(kernel::Product.into());
        }
    }
}

/// A run of AMP steps adds to each sum in turn. This merges up to four additions, which then keep
/// the sum in a register. Returns the nodes that are no longer needed.
pub(super) fn merge(graph: &mut Graph) -> Vec<usize> {
    let mut users = vec![0; graph.nodes.len()];
    let inputs = graph.nodes.iter().flat_map(|it| &it.inputs);
    let kept = graph
        .stored
        .iter()
        .flat_map(|it| &it.1)
        .chain(graph.written.iter().map(|it| &it.1));
    inputs.chain(kept).for_each(|value| users[value.node] += 1);
    let mut merged = Vec::new();
    for last in (0..users.len()).rev() {
        let Some(kind) = link(graph, last).filter(|_| !merged.contains(&last)) else {
            continue;
        };
        let unit = |link: Option<AddScaled>| link.map(|it| it.0);
        let earlier = |&node: &usize| {
            let sum = graph.nodes[node].inputs[0].node;
            (users[sum] == 1 && link(graph, sum).map(unit) == Some(unit(kind))).then_some(sum)
        };
        let mut chain = Vec::from_iter(std::iter::successors(Some(last), earlier).take(4));
        if chain.len() == 1 {
            continue;
        }
        chain.reverse();
        let (mut inputs, mut weights): (Vec<Value>, _) =
            (vec![graph.nodes[chain[0]].inputs[0]], [Weights::ONE; 4]);
        for (&node, weight) in chain.iter().zip(&mut weights) {
            inputs.push(graph.nodes[node].inputs[1]);
            *weight = link(graph, node).flatten().map_or(0, |it| it.1);
        }
        // Adding -0 changes nothing.
        inputs.resize(5, graph.constant((-0_f32).to_bits()));
        let op = unit(kind).map_or(AddFour.into(), |unit| AddFourScaled(unit, weights).into());
        graph.nodes[last] = Node {
            op: Op::Kernel(op),
            inputs,
        };
        merged.extend(&chain[..chain.len() - 1]);
    }
    merged
}
