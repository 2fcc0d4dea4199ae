//! Puts a graph's nodes in order, and gives their values columns.

use super::graph::{Graph, Node, Op, Place, Value};
use super::pairing::Twins;
use crate::engine::ordinary::Binary;
use std::collections::{BTreeMap, BTreeSet};

/// There is room for so many columns of words, or half as many of pairs.
pub(super) const COLUMNS: u8 = 128;

/// A node, with columns for its values.
pub(super) struct Task {
    pub(super) op: Op,
    pub(super) inputs: u8,
    /// Those of the inputs, and then those of the outputs.
    pub(super) columns: [u8; Self::OPERANDS],
    /// For a product, how many of its inputs, which come first, are not yet known to be factors in
    /// the sense of the watch. For what a place holds, whether it must be one.
    pub(super) unchecked: u8,
    /// For a product, whether another task fails unless it is finite.
    pub(super) shows_later: bool,
}

impl Task {
    pub(super) const OPERANDS: usize = 12;

    const fn check(column: u8) -> Self {
        Self {
            op: Op::Check,
            inputs: 1,
            columns: [column; _],
            unchecked: 0,
            shows_later: false,
        }
    }
}

pub(super) struct Schedule {
    /// If a value stands for a pair, the places that make one.
    pub(super) twins: Option<Twins>,
    pub(super) tasks: Vec<Task>,
    /// Each storing access, with the columns of its words.
    pub(super) stores: Vec<(u8, [u8; 2])>,
    /// The places that the loop writes, with the columns whose last pass they take.
    pub(super) results: Vec<(Place, u8)>,
}

/// If a pass only adds to a place, at `most` so often, the additions and their terms, last first.
fn additions(
    graph: &Graph,
    place: Place,
    mut value: Value,
    most: usize,
) -> Option<Vec<(usize, Value)>> {
    let reaches = |mut value: Value| loop {
        match &graph.nodes[value.node] {
            node if node.op == Op::Binary(Binary::Add) => value = node.inputs[0],
            node => break node.op == Op::Carried(place),
        }
    };
    let mut found = Vec::new();
    while let Node {
        op: Op::Binary(Binary::Add),
        inputs,
    } = &graph.nodes[value.node]
    {
        let sum = usize::from(!reaches(inputs[0]));
        found.push((value.node, inputs[1 - sum]));
        value = inputs[sum];
    }
    (graph.nodes[value.node].op == Op::Carried(place))
        .then_some(found)
        .filter(|it| it.len() <= most)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    New,
    Open,
    Done,
}

/// A depth-first search that lists nodes after their inputs.
struct Order<'a> {
    graph: &'a Graph,
    visits: Vec<Visit>,
    list: Vec<usize>,
}

impl Order<'_> {
    /// Fails on a cycle, in which a pass needs the one before it.
    fn visit(&mut self, number: usize) -> Option<()> {
        match std::mem::replace(&mut self.visits[number], Visit::Open) {
            Visit::Open => return None,
            Visit::Done => {}
            Visit::New => {
                for input in &self.graph.nodes[number].inputs {
                    self.visit(input.node)?;
                }
                self.list.push(number);
            }
        }
        self.visits[number] = Visit::Done;
        Some(())
    }
}

/// Joins the end of a pass to the start of the next. Returns the nodes that sums have replaced.
fn close(graph: &mut Graph, most_terms: usize) -> Vec<usize> {
    let (mut replaced, written) = (Vec::new(), graph.written.clone());
    for (index, &(place, value)) in written.iter().enumerate() {
        if let Some(found) = additions(graph, place, value, most_terms) {
            let terms: Vec<_> = found.iter().rev().map(|&(_, term)| term).collect();
            replaced.extend(found.iter().map(|&(node, _)| node));
            graph.written[index].1 = graph.value(Op::Sum(place), &terms);
        }
    }
    // Any other use of a running sum leads into its cycle.
    for node in &mut graph.nodes {
        let carried = written.iter().find(|it| node.op == Op::Carried(it.0));
        node.inputs.extend(carried.map(|&(_, value)| value));
    }
    replaced
}

impl Schedule {
    pub(super) fn new(mut graph: Graph, twins: Option<Twins>) -> Option<Self> {
        let most_terms = twins.map_or(Task::OPERANDS - 1, |_| 1);
        let replaced = close(&mut graph, most_terms);
        let stored = graph.stored.iter().flat_map(|(_, words)| words);
        let kept: Vec<Value> =
            (stored.chain(graph.written.iter().map(|it| &it.1)).copied()).collect();
        let mut order = Order {
            graph: &graph,
            visits: vec![Visit::New; graph.nodes.len()],
            list: Vec::new(),
        };
        let watched = (0..graph.nodes.len())
            .filter(|node| graph.nodes[*node].op.is_watched() && !replaced.contains(node));
        for node in watched.chain(kept.iter().map(|value| value.node)) {
            order.visit(node)?;
        }
        let (tasks, columns) = allocate(&graph, &order.list, &kept, twins.is_some())?;
        let pair = |words: &[Value]| [0, words.len() - 1].map(|word| columns[&words[word]]);
        Some(Self {
            twins,
            tasks,
            stores: (graph
                .stored
                .iter()
                .map(|(access, words)| (*access, pair(words))))
            .collect(),
            results: (graph
                .written
                .iter()
                .map(|(place, value)| (*place, columns[value])))
            .collect(),
        })
    }
}

/// If a value comes from a `trusted` operation or from places, the nodes that read those places.
fn origins(graph: &Graph, mut value: Value, trusted: fn(Op) -> bool) -> Option<Vec<usize>> {
    let mut found = Vec::new();
    loop {
        let node = &graph.nodes[value.node];
        if trusted(node.op) {
            return Some(found);
        }
        matches!(node.op, Op::Carried(_) | Op::Repeated(_)).then_some(())?;
        found.push(value.node);
        match node.inputs.first() {
            Some(&earlier) => value = earlier,
            None => return Some(found),
        }
    }
}

/// A column of words is used again after the last use of its value, to stay in the host's cache.
/// Columns of pairs are used once, in order.
fn allocate(
    graph: &Graph,
    list: &[usize],
    kept: &[Value],
    of_pairs: bool,
) -> Option<(Vec<Task>, BTreeMap<Value, u8>)> {
    let mut last_uses = BTreeMap::new();
    for &node in list {
        last_uses.extend(graph.nodes[node].inputs.iter().map(|&value| (value, node)));
    }
    last_uses.extend(kept.iter().map(|&value| (value, usize::MAX)));
    let mut free: Vec<u8> = (0..COLUMNS >> u8::from(of_pairs)).rev().collect();
    let (mut tasks, mut made) = (Vec::<Task>::new(), BTreeMap::<usize, usize>::new());
    let (mut columns, mut checked) = (BTreeMap::new(), BTreeSet::new());
    for &node in list {
        let (Node { op, inputs }, result) = (&graph.nodes[node], Value { node, output: 0 });
        let (mut values, is_product) = (inputs.clone(), *op == Op::Binary(Binary::Mul));
        let mut users = list.iter().map(|&it| &graph.nodes[it]);
        let mut task = Task {
            op: *op,
            inputs: inputs.len() as u8,
            columns: [0; _],
            unchecked: 0,
            shows_later: is_product
                && users.any(|it| it.op.shows_infinities() && it.inputs.contains(&result)),
        };
        for (index, &input) in inputs.iter().enumerate() {
            if !op.needs_single(index) || !checked.insert((input, is_product)) {
                continue;
            }
            let trusted = match is_product {
                true => |op| op == Op::Widen,
                false => Op::gives_singles,
            };
            match origins(graph, input, trusted) {
                Some(nodes) => nodes.iter().for_each(|it| tasks[made[it]].unchecked = 1),
                None if is_product => {
                    values.swap(task.unchecked.into(), index);
                    task.unchecked += 1;
                }
                None => tasks.push(Task::check(columns[&input])),
            }
        }
        for output in 0..op.outputs() {
            values.push(Value { node, output });
            columns.insert(Value { node, output }, free.pop()?);
        }
        for (column, value) in task.columns.iter_mut().zip(&values) {
            *column = columns[value];
        }
        if *op != Op::Check {
            made.insert(node, tasks.len());
            tasks.push(task);
        }
        for value in &values {
            if !of_pairs && last_uses.get(value).is_none_or(|&last| last == node) {
                free.extend(columns.remove(value));
            }
        }
    }
    Some((tasks, columns))
}
