//! Puts a graph's nodes in order, and gives their values columns.

use super::chains;
use super::graph::{Graph, Node, Op, Value};
use super::pairing::Twins;
use crate::engine::ordinary::Place;
use std::collections::{BTreeMap, BTreeSet};

/// There is room for so many columns of words, or of pairs.
pub(super) const COLUMNS: u8 = 255;
pub(super) const PAIR_COLUMNS: u8 = 64;

/// A column has room for so many passes before its first.
pub(super) const MOST_LAG: u8 = 8;

/// Where a value is kept. One that is carried from the pass before may be the same column as the
/// value that was left there, begun a pass earlier.
#[derive(Clone, Copy, Default)]
pub(super) struct Column {
    pub(super) number: u8,
    /// The passes by which it begins early.
    pub(super) lag: u8,
}

/// A node, with columns for its values.
pub(super) struct Task {
    pub(super) op: Op,
    pub(super) inputs: u8,
    /// Those of the inputs, and then those of the outputs.
    pub(super) columns: [Column; Self::OPERANDS],
}

impl Task {
    pub(super) const OPERANDS: usize = 18;
}

pub(super) struct Schedule {
    /// If a value stands for a pair, the places that make one.
    pub(super) twins: Option<Twins>,
    /// The draws come first.
    pub(super) tasks: Vec<Task>,
    /// How many columns they use.
    pub(super) width: usize,
    /// Each storing access, with the columns of its words.
    pub(super) stores: Vec<(u8, [Column; 2])>,
    /// The places that the loop writes, with the columns whose last pass they take.
    pub(super) results: Vec<(Place, Column)>,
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
            node if node.op == Op::ADD => value = node.inputs[0],
            node => break node.op == Op::Carried(place),
        }
    };
    let mut found = Vec::new();
    while let Node {
        op: Op::ADD,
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
            for &term in &terms {
                if !matches!(graph.nodes[term.node].op, Op::Kernel(op) if op.gives_terms()) {
                    graph.outputs::<0>(Op::CHECK, &[term]);
                }
            }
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
        chains::trust_products(&mut graph);
        let mut replaced = chains::merge(&mut graph);
        replaced.extend(close(&mut graph, most_terms));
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
        let draws =
            (0..graph.nodes.len()).filter(|&node| matches!(graph.nodes[node].op, Op::Draw(_)));
        for node in draws
            .chain(watched)
            .chain(kept.iter().map(|value| value.node))
        {
            order.visit(node)?;
        }
        let (tasks, columns) = allocate(&graph, &order.list, &kept, twins.is_some())?;
        let pair = |words: &[Value]| [0, words.len() - 1].map(|word| columns[&words[word]]);
        Some(Self {
            twins,
            width: tasks
                .iter()
                .flat_map(|it| it.columns.map(|column| column.number))
                .max()
                .map_or(1, |last| usize::from(last) + 1),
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

/// A column of words is used again after the last use of its value, to stay in the host's cache.
/// Columns of pairs are used once, in order.
fn allocate(
    graph: &Graph,
    list: &[usize],
    kept: &[Value],
    of_pairs: bool,
) -> Option<(Vec<Task>, BTreeMap<Value, Column>)> {
    let mut last_uses = BTreeMap::new();
    for &node in list {
        last_uses.extend(graph.nodes[node].inputs.iter().map(|&value| (value, node)));
    }
    last_uses.extend(kept.iter().map(|&value| (value, usize::MAX)));
    let mut free: Vec<u8> = (0..if of_pairs { PAIR_COLUMNS } else { COLUMNS })
        .rev()
        .collect();
    let (mut tasks, mut columns) = (Vec::new(), BTreeMap::<Value, Column>::new());
    let mut lagged = BTreeSet::new();
    for &node in list {
        let Node { op, inputs } = &graph.nodes[node];
        // Other columns of pairs may be in memory, or have only one vector.
        let may_lag = |from: &&Value| {
            let (is_computed, lag) = (
                matches!(graph.nodes[from.node].op, Op::Kernel(_)),
                columns[from].lag,
            );
            matches!(op, Op::Carried(_))
                && (!of_pairs || is_computed || lag != 0)
                && lag < MOST_LAG
                && lagged.insert(**from)
        };
        let earlier = inputs.first().filter(may_lag).map(|from| columns[from]);
        let mut values = inputs.clone();
        for output in 0..op.outputs() {
            let column = match earlier {
                Some(Column { number, lag }) => Column {
                    number,
                    lag: lag + 1,
                },
                None => Column {
                    number: free.pop()?,
                    lag: 0,
                },
            };
            values.push(Value { node, output });
            columns.insert(Value { node, output }, column);
        }
        let mut task = Task {
            op: *op,
            inputs: inputs.len() as u8,
            columns: Default::default(),
        };
        for (column, value) in task.columns.iter_mut().zip(&values) {
            *column = columns[value];
        }
        tasks.push(task);
        for value in &values {
            if !of_pairs
                && last_uses.get(value).is_none_or(|&last| last == node)
                && let Some(Column { number, .. }) = columns.remove(value)
                && columns.values().all(|it| it.number != number)
            {
                free.push(number);
            }
        }
    }
    Some((tasks, columns))
}
