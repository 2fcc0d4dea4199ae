//! One pass of a loop as a graph of values, each a word.

use crate::engine::ordinary::Binary;
use crate::state::{Core, Row, Slot};
use std::array::from_fn;

/// Where a word lives from one pass to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Register(Slot),
    Accumulator(u8),
    Tas,
}

impl Place {
    #[inline(always)]
    pub(super) fn row(self, core: &mut Core) -> &mut Row {
        match self {
            Self::Register(slot) => &mut core.registers[slot],
            Self::Accumulator(index) => &mut core.floating.accumulators[usize::from(index & 31)],
            Self::Tas => &mut core.floating.tas,
        }
    }
}

/// An operation on the bits of two words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bits {
    And,
    Or,
    Xor,
    Roll16,
    Sort4x16Lo,
    Sort4x16Hi,
}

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
    Bits(Bits),
    /// Nothing, but its input must be an ordinary f32.
    Check,
    Binary(Binary),
    /// Two f32 from a word of f16.
    Widen,
    Narrow,
    /// Two words of f16 as the eight halves of their f64 forms, for an AMP weight word.
    Factors {
        word: u8,
    },
    /// The first two inputs, plus the dot products of factors and the weights of two units.
    AddDots {
        unit: u8,
        word: u8,
    },
    /// The first input, plus the second times one of a unit's f32 weights.
    AddScaled {
        unit: u8,
        weight: u8,
    },
    /// What a place holds after its inputs were added to it in turn. Only the last pass has a value.
    Sum(Place),
}

impl Op {
    pub(super) const fn outputs(self) -> u8 {
        match self {
            Self::Check => 0,
            Self::Load { words, .. } => words,
            Self::Widen | Self::AddDots { .. } => 2,
            Self::Factors { .. } => 8,
            _ => 1,
        }
    }

    /// Whether an input must be an ordinary f32. What is added need not be, if the sum is.
    pub(super) const fn needs_single(self, input: usize) -> bool {
        match self {
            Self::Binary(operation) => !operation.is_sum(),
            Self::Check | Self::Sum(_) => true,
            Self::AddDots { .. } => input < 2,
            Self::AddScaled { .. } => input == 1,
            _ => false,
        }
    }

    /// Whether its outputs are ordinary f32 values, or else the run fails.
    pub(super) const fn gives_singles(self) -> bool {
        matches!(
            self,
            Self::Binary(_) | Self::Widen | Self::AddDots { .. } | Self::AddScaled { .. }
        )
    }

    /// Whether the run fails if an input is not finite.
    pub(super) const fn shows_infinities(self) -> bool {
        match self {
            Self::Binary(operation) => operation.is_arithmetic(),
            _ => matches!(self, Self::Narrow | Self::Sum(_)),
        }
    }

    /// Whether it could raise a flag on the chip, and so counts even if its outputs are unused.
    pub(super) const fn is_watched(self) -> bool {
        !matches!(
            self,
            Self::Carried(_)
                | Self::Repeated(_)
                | Self::Constant(_)
                | Self::Load { .. }
                | Self::Bits(_)
        )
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
}

impl Graph {
    pub(super) const fn new() -> Self {
        Self {
            nodes: Vec::new(),
            written: Vec::new(),
            stored: Vec::new(),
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

    pub(super) fn constant(&mut self, value: u32) -> Value {
        self.value(Op::Constant(value), &[])
    }

    pub(super) fn has(&self, wanted: impl Fn(Op) -> bool) -> bool {
        self.nodes.iter().any(|node| wanted(node.op))
    }

    pub(super) fn last_written(&self, place: Place) -> Option<Value> {
        let mut written = self.written.iter();
        written.find_map(|&(it, value)| (it == place).then_some(value))
    }

    pub(super) fn read(&mut self, place: Place) -> Value {
        match (self.last_written(place), place) {
            (Some(value), _) => value,
            (_, Place::Register(slot)) if slot.is_zero() => self.constant(0),
            _ => self.value(Op::Carried(place), &[]),
        }
    }

    pub(super) fn write(&mut self, place: Place, value: Value) {
        self.written.retain(|&(it, _)| it != place);
        let is_sink = matches!(place, Place::Register(slot) if slot.is_sink());
        if !is_sink && self.nodes[value.node].op != Op::Carried(place) {
            self.written.push((place, value));
        }
    }
}
