//! Puts a graph's nodes in order, and gives their values columns.

use super::columns::MOST_COLUMNS;
use super::graph::{Graph, Node, Op, Place, Value};
use crate::engine::ordinary::Binary;
use std::collections::{BTreeMap, BTreeSet};

/// The most inputs and outputs of a task.
const OPERANDS: usize = 12;
/// No larger graph is scheduled, which bounds the depth of the search.
const MOST_NODES: usize = 1024;

/// A node, with columns for its values.
pub(super) struct Task {
    pub(super) op: Op,
    pub(super) inputs: u8,
    /// Those of the inputs, and then those of the outputs.
    pub(super) columns: [u8; OPERANDS],
}

pub(super) struct Schedule {
    pub(super) tasks: Vec<Task>,
    /// Each storing access, with the columns of its words.
    pub(super) stores: Vec<(u8, [u8; 2])>,
    /// The places that the loop writes, with the columns whose last pass they take.
    pub(super) results: Vec<(Place, u8)>,
}

/// If a pass only adds to a place, the additions and their terms, last first.
fn additions(graph: &Graph, place: Place, mut value: Value) -> Option<Vec<(usize, Value)>> {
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
    (graph.nodes[value.node].op == Op::Carried(place)).then_some(found)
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
    singles: BTreeSet<Value>,
    /// Nodes by number, or else a check of a value.
    list: Vec<(Option<usize>, Node)>,
}

impl Order<'_> {
    /// Fails on a cycle, in which a pass needs the one before it.
    fn visit(&mut self, number: usize) -> Option<()> {
        match std::mem::replace(&mut self.visits[number], Visit::Open) {
            Visit::Open => return None,
            Visit::Done => {}
            Visit::New => self.list_node(number)?,
        }
        self.visits[number] = Visit::Done;
        Some(())
    }

    fn list_node(&mut self, number: usize) -> Option<()> {
        let node = &self.graph.nodes[number];
        for input in &node.inputs {
            self.visit(input.node)?;
        }
        for &input in &node.inputs[..node.op.singles_needed()] {
            if !self.graph.nodes[input.node].op.gives_singles() && self.singles.insert(input) {
                let (op, inputs) = (Op::Check, vec![input]);
                self.list.push((None, Node { op, inputs }));
            }
        }
        if node.op != Op::Check {
            self.list.push((Some(number), node.clone()));
        }
        Some(())
    }
}

/// Joins the end of a pass to the start of the next. Returns the nodes that sums have replaced.
fn close(graph: &mut Graph) -> Vec<usize> {
    let (mut replaced, written) = (Vec::new(), graph.written.clone());
    for (index, &(place, value)) in written.iter().enumerate() {
        if let Some(found) = additions(graph, place, value) {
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
    pub(super) fn new(mut graph: Graph) -> Option<Self> {
        (graph.nodes.len() <= MOST_NODES).then_some(())?;
        let replaced = close(&mut graph);
        let stored = graph.stored.iter().flat_map(|(_, words)| words);
        let kept: Vec<Value> =
            (stored.chain(graph.written.iter().map(|it| &it.1)).copied()).collect();
        let mut order = Order {
            graph: &graph,
            visits: vec![Visit::New; graph.nodes.len()],
            singles: BTreeSet::new(),
            list: Vec::new(),
        };
        let watched = (0..graph.nodes.len())
            .filter(|node| graph.nodes[*node].op.is_watched() && !replaced.contains(node));
        for node in watched.chain(kept.iter().map(|value| value.node)) {
            order.visit(node)?;
        }
        let (tasks, columns) = allocate(&order.list, &kept)?;
        let pair = |words: &[Value]| [0, words.len() - 1].map(|word| columns[&words[word]]);
        Some(Self {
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

/// A column is used again after the last use of its value, to stay in the host's cache.
fn allocate(
    list: &[(Option<usize>, Node)],
    kept: &[Value],
) -> Option<(Vec<Task>, BTreeMap<Value, u8>)> {
    let uses = list.iter().enumerate();
    let uses = uses.flat_map(|(index, (_, node))| node.inputs.iter().map(move |&it| (it, index)));
    let mut last_uses = BTreeMap::new();
    last_uses.extend(uses.chain(kept.iter().map(|&value| (value, usize::MAX))));
    let mut free: Vec<u8> = (0..MOST_COLUMNS).rev().collect();
    let (mut tasks, mut columns) = (Vec::new(), BTreeMap::new());
    for (index, (number, Node { op, inputs })) in list.iter().enumerate() {
        let mut values = inputs.clone();
        for output in 0..op.outputs() {
            let value = Value {
                node: (*number)?,
                output,
            };
            columns.insert(value, free.pop()?);
            values.push(value);
        }
        let mut task = Task {
            op: *op,
            inputs: inputs.len() as u8,
            columns: [0; OPERANDS],
        };
        for (operand, value) in values.iter().enumerate() {
            *task.columns.get_mut(operand)? = columns[value];
        }
        tasks.push(task);
        for value in &values {
            if last_uses.get(value).is_none_or(|&last| last == index) {
                free.extend(columns.remove(value));
            }
        }
    }
    Some((tasks, columns))
}
