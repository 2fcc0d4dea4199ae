//! Finds loops that treat the two words of every pair alike. Their graph can be halved, so that a
//! value stands for a pair.

use super::graph::{Graph, Op, Value};
use super::schedule::MOST_LAG;
use crate::engine::ordinary::{Machine, Place, kernel};
use ipu_isa::AuxOp;
use std::collections::BTreeMap;

/// Which places make a pair.
#[derive(Clone, Copy)]
pub(super) struct Twins {
    /// From an accumulator to its twin. It depends on how many units a word feeds.
    gap: u8,
}

impl Twins {
    #[inline(always)]
    pub(super) fn of(self, place: Place) -> Place {
        match place {
            Place::Register(slot) => Place::Register(slot.twin()),
            Place::Accumulator(index) => Place::Accumulator(index ^ self.gap),
            Place::Tas | Place::Status => place,
        }
    }

    fn is_first(self, place: Place) -> bool {
        match place {
            Place::Register(slot) => slot == slot.first_of_pair(),
            Place::Accumulator(index) => index & self.gap == 0,
            Place::Tas | Place::Status => false,
        }
    }
}

/// Whether columns of pairs serve a kernel with so many inputs and outputs.
pub(super) const fn fits(inputs: usize, outputs: usize) -> bool {
    inputs <= 3 && outputs <= 2
}

struct Halving<'a> {
    whole: &'a Graph,
    twins: Twins,
    half: Graph,
    pairs: BTreeMap<[Value; 2], Value>,
}

impl Halving<'_> {
    fn pair(&mut self, words: [Value; 2]) -> Option<Value> {
        if let Some(&value) = self.pairs.get(&words) {
            return Some(value);
        }
        let [low, high] = words.map(|word| &self.whole.nodes[word.node]);
        let outputs = words.map(|word| word.output);
        let value = match (low.op, high.op) {
            (Op::Load { access, words: 2 }, _) if low == high && outputs == [0, 1] => {
                self.half.value(Op::Load { access, words: 1 }, &[])
            }
            (Op::Carried(place), _) if low == high && self.whole.last_written(place).is_none() => {
                self.half.value(Op::Repeated(place), &[])
            }
            (Op::Carried(first), Op::Carried(second)) => {
                (self.twins.is_first(first) && self.twins.of(first) == second).then_some(())?;
                self.half.value(low.op, &[])
            }
            (op @ (Op::Constant(_) | Op::Kernel(_)), other)
                if op == other
                    && outputs[0] == outputs[1]
                    && fits(low.inputs.len(), op.outputs().into()) =>
            {
                let inputs = low.inputs.iter().zip(&high.inputs);
                let inputs: Option<Vec<_>> = inputs.map(|(&x, &y)| self.pair([x, y])).collect();
                self.half.outputs::<2>(op, &inputs?)[usize::from(outputs[0])]
            }
            _ => return None,
        };
        self.pairs.insert(words, value);
        Some(value)
    }

    /// Whether a value comes from a kernel or a constant, in this pass or one of the last few.
    fn is_computed(&self, value: Value) -> bool {
        let op = |value: &Value| self.whole.nodes[value.node].op;
        let earlier = |value: &Value| match op(value) {
            Op::Carried(place) => self.whole.last_written(place),
            _ => None,
        };
        (std::iter::successors(Some(value), earlier).take(MOST_LAG.into()))
            .any(|it| matches!(op(&it), Op::Kernel(_) | Op::Constant(_)))
    }

    fn halve(mut self) -> Option<Graph> {
        for (access, words) in &self.whole.stored {
            let mut value = self.pair(words[..].try_into().ok()?)?;
            if !self.is_computed(words[0]) {
                // It may have no whole column, or be in memory, where another store could reach it.
                [value] = self
                    .half
                    .apply(kernel::Bitwise(AuxOp::Or, 0), [value, value]);
            }
            self.half.stored.push((*access, vec![value]));
        }
        for &(place, value) in &self.whole.written {
            let twin = self.twins.of(place);
            let other = self.whole.last_written(twin).filter(|_| twin != place)?;
            if self.twins.is_first(place) {
                let value = self.pair([value, other])?;
                self.half.written.push((place, value));
            }
        }
        for (number, node) in self.whole.nodes.iter().enumerate() {
            let mut pairs = self.pairs.iter();
            if node.op == Op::CHECK {
                let (_, &value) = pairs.find(|(words, _)| words.contains(&node.inputs[0]))?;
                self.half.outputs::<0>(Op::CHECK, &[value]);
            } else if node.op.is_watched() {
                pairs.find(|(words, _)| words.iter().any(|word| word.node == number))?;
            }
        }
        Some(self.half)
    }
}

/// The graph of pairs, if there is one.
pub(super) fn halve(whole: &Graph) -> Option<(Graph, Twins)> {
    (!whole.has(|op| matches!(op, Op::Draw(_)))).then_some(())?;
    [2, 4].into_iter().find_map(|gap| {
        let twins = Twins { gap };
        let halving = Halving {
            whole,
            twins,
            half: Graph::new(false),
            pairs: BTreeMap::new(),
        };
        Some((halving.halve()?, twins))
    })
}
