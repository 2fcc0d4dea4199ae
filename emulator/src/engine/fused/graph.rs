//! One pass of a loop as a graph of values, each a word.

use crate::decode::{Aux, Broadcast};
use crate::engine::ordinary::{Kernel, Machine, Place, WeightFormat, kernel};
use ipu_isa::AuxOp;
use std::array::from_fn;

/// What a node computes from its inputs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Op {
    /// What a place holds when a pass begins. Its input, if it has one, is what a pass leaves there.
    Carried(Place),
    /// What a place that is never written holds, as both words of a pair.
    Repeated(Place),
    Constant(u32),
    /// The words of an access, by its number.
    Load {
        access: u8,
        words: u8,
    },
    /// The four words of a draw, by its number in the pass.
    Draw(u8),
    Kernel(kernel::Op),
    /// What a place holds after its inputs were added to it in turn. Only the last pass has a value.
    Sum(Place),
}

impl Op {
    pub(super) const ADD: Self = Self::Kernel(kernel::Op::Add(kernel::Add));
    pub(super) const CHECK: Self = Self::Kernel(kernel::Op::Check(kernel::Check));

    pub(super) const fn outputs(self) -> u8 {
        match self {
            Self::Load { words, .. } => words,
            Self::Draw(_) => 4,
            Self::Kernel(op) => op.outputs(),
            _ => 1,
        }
    }

    /// Whether it could raise a flag on the chip, and so counts even if its outputs are unused.
    pub(super) const fn is_watched(self) -> bool {
        match self {
            Self::Kernel(op) => !matches!(op, kernel::Op::Bitwise(_)),
            _ => matches!(self, Self::Sum(_)),
        }
    }
}

/// An output of a node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Value {
    pub(super) node: usize,
    pub(super) output: u8,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Node {
    pub(super) op: Op,
    pub(super) inputs: Vec<Value>,
}

pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    /// What has been written to each place so far.
    pub(super) written: Vec<(Place, Value)>,
    /// The words that each storing access stores.
    pub(super) stored: Vec<(u8, Vec<Value>)>,
    /// The formats in which it reads the weights.
    pub(super) formats: Vec<WeightFormat>,
    is_stochastic: bool,
    draws: u8,
}

impl Graph {
    pub(super) const fn new(is_stochastic: bool) -> Self {
        Self {
            nodes: Vec::new(),
            written: Vec::new(),
            stored: Vec::new(),
            formats: Vec::new(),
            is_stochastic,
            draws: 0,
        }
    }

    /// The first outputs of a node, which is added unless an equal one exists.
    pub(super) fn outputs<const N: usize>(&mut self, op: Op, inputs: &[Value]) -> [Value; N] {
        let mut nodes = self.nodes.iter();
        let found = nodes.position(|node| node.op == op && node.inputs == inputs);
        let node = found.unwrap_or_else(|| {
            let inputs = inputs.to_vec();
            self.nodes.push(Node { op, inputs });
            self.nodes.len() - 1
        });
        from_fn(|output| Value {
            node,
            output: output as u8,
        })
    }

    pub(super) fn value(&mut self, op: Op, inputs: &[Value]) -> Value {
        self.outputs::<1>(op, inputs)[0]
    }

    /// As [`crate::aux_pipe::sources`].
    pub(super) fn sources(&mut self, aux: &Aux) -> [Value; 4] {
        let [x0, x1, y0, y1] = aux.read.map(|slot| self.read(Place::Register(slot)));
        let op = match aux.broadcast {
            Broadcast::None => return [x0, x1, y0, y1],
            Broadcast::Low => AuxOp::Sort4x16lo,
            Broadcast::High => AuxOp::Sort4x16hi,
        };
        let [repeated] = self.apply(kernel::Bitwise(op, 0), [x0, x0]);
        [repeated, repeated, y0, y1]
    }

    pub(super) fn has(&self, wanted: impl Fn(Op) -> bool) -> bool {
        self.nodes.iter().any(|node| wanted(node.op))
    }

    pub(super) fn last_written(&self, place: Place) -> Option<Value> {
        let mut written = self.written.iter();
        written.find_map(|&(it, value)| (it == place).then_some(value))
    }
}

impl Machine for Graph {
    type Value = Value;

    fn constant(&mut self, bits: u32) -> Value {
        self.value(Op::Constant(bits), &[])
    }

    fn apply<const I: usize, const O: usize>(
        &mut self,
        kernel: impl Kernel<I, O>,
        inputs: [Value; I],
    ) -> [Value; O] {
        self.outputs(Op::Kernel(kernel.into()), &inputs)
    }

    fn draw(&mut self) -> [Value; 4] {
        self.draws += 1;
        self.outputs(Op::Draw(self.draws), &[])
    }

    fn is_stochastic(&mut self) -> bool {
        self.is_stochastic
    }

    fn use_weights(&mut self, format: WeightFormat) {
        if !self.formats.contains(&format) {
            self.formats.push(format);
        }
    }

    fn read(&mut self, place: Place) -> Value {
        match (self.last_written(place), place) {
            (Some(value), _) => value,
            (_, Place::Register(slot)) if slot.is_zero() => self.constant(0),
            _ => self.value(Op::Carried(place), &[]),
        }
    }

    fn write(&mut self, place: Place, value: Value) {
        self.written.retain(|&(it, _)| it != place);
        let is_sink = matches!(place, Place::Register(slot) if slot.is_sink());
        if !is_sink && self.nodes[value.node].op != Op::Carried(place) {
            self.written.push((place, value));
        }
    }
}
