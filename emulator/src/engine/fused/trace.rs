//! The aux instructions of a loop as nodes of its graph.

use super::graph::{Bits, Graph, Op, Place, Value};
use crate::Assumptions;
use crate::aux_pipe::{Amp, Dataflow, Move, Partials};
use crate::decode::{Aux, Broadcast};
use crate::engine::ordinary::Binary;
use ipu_isa::{AmpFlags, AuxOp};
use std::array::from_fn;

/// As [`crate::aux_pipe::sources`].
pub(super) fn sources(graph: &mut Graph, aux: &Aux) -> [Value; 4] {
    let [x0, x1, y0, y1] = aux.read.map(|slot| graph.read(Place::Register(slot)));
    let repeated = match aux.broadcast {
        Broadcast::None => return [x0, x1, y0, y1],
        Broadcast::Low => graph.value(Op::Bits(Bits::Sort4x16Lo), &[x0, x0]),
        Broadcast::High => graph.value(Op::Bits(Bits::Sort4x16Hi), &[x0, x0]),
    };
    [repeated, repeated, y0, y1]
}

/// Adds an aux half to the graph, if it can be fused. Returns what it assumes of the chip.
pub(super) fn execute(graph: &mut Graph, aux: &Aux, sources: [Value; 4]) -> Option<Assumptions> {
    let mut tracer = Tracer {
        graph,
        aux,
        sources,
        assumed: Assumptions::empty(),
    };
    let results = tracer.compute()?;
    for (slot, value) in aux.write.into_iter().zip(results) {
        tracer.graph.write(Place::Register(slot), value);
    }
    Some(tracer.assumed)
}

struct Tracer<'a> {
    graph: &'a mut Graph,
    aux: &'a Aux,
    sources: [Value; 4],
    assumed: Assumptions,
}

impl Tracer<'_> {
    fn compute(&mut self) -> Option<Vec<Value>> {
        use AuxOp::*;
        let ([x0, x1, y0, y1], op) = (self.sources, self.aux.op);
        let (imm, ones) = (self.graph.constant(self.aux.imm), self.graph.constant(!0));
        let masks = [self.bits(Bits::Or, y0, imm), y1];
        let (words, pairs) = (usize::from(self.aux.words), [(x0, y0), (x1, y1)]);
        Some(match op {
            And => self.each(|it, word| it.bits(Bits::And, it.sources[word], masks[word])),
            Or => self.each(|it, word| it.bits(Bits::Or, it.sources[word], masks[word])),
            Not => self.each(|it, word| it.bits(Bits::Xor, it.sources[word], ones)),
            Andc => self.each(|it, word| {
                let kept = it.bits(Bits::Xor, masks[word], ones);
                it.bits(Bits::And, it.sources[word], kept)
            }),
            Setzi => vec![imm],
            Roll32 => vec![x1, y0],
            Sort4x32lo => vec![x0, y0],
            Sort4x32hi => vec![x1, y1],
            Roll16 => vec![self.bits(Bits::Roll16, x0, y0)],
            Sort4x16lo => vec![self.bits(Bits::Sort4x16Lo, x0, y0)],
            Sort4x16hi => vec![self.bits(Bits::Sort4x16Hi, x0, y0)],
            F16ToF32 if self.aux.results == 2 => self.widen(x0).to_vec(),
            F32ToF16 if words > 1 => {
                self.each(|it, word| it.narrow([it.sources[2 * word], it.sources[2 * word + 1]]))
            }
            F32Mac => self.add_products(&pairs[..words.min(2)]),
            F32Aop => self.add_products(&[(x0, y0), (x1, y0), (x0, y1), (x1, y1)]),
            F32SqAcc => self.add_products(&self.sources.map(|x| (x, x))),
            F32Acc => self.add_terms(&self.sources.clone()),
            F32Axpy => self.axpy(),
            F16Acc | F16SqAcc => self.accumulate_halves(),
            F16Cmac => self.cmac(&pairs[..words.min(2)]),
            F16Mix => self.mix(),
            _ => {
                if let Some(operation) = Binary::of_singles(op) {
                    self.each(|it, word| it.binary(operation, pairs[word].0, pairs[word].1))
                } else if let Some(operation) = Binary::of_halves(op) {
                    self.each(|it, word| it.halves(operation, pairs[word].0, pairs[word].1))
                } else {
                    match Amp::of(op)? {
                        Amp::Single(flow, sets) => self.single_amp(flow, sets),
                        Amp::Half(flow, partials) => self.half_amp(flow, partials),
                        Amp::Quarter(_) => return None,
                    }
                }
            }
        })
    }

    /// Makes each word of the result.
    fn each(&mut self, mut word: impl FnMut(&mut Self, usize) -> Value) -> Vec<Value> {
        let words = 0..usize::from(self.aux.results).min(2);
        words.map(|index| word(self, index)).collect()
    }

    fn bits(&mut self, operation: Bits, x: Value, y: Value) -> Value {
        let zero = self.graph.constant(0);
        match operation {
            Bits::Or if x == zero => y,
            Bits::Or if y == zero => x,
            _ => self.graph.value(Op::Bits(operation), &[x, y]),
        }
    }

    fn binary(&mut self, operation: Binary, x: Value, y: Value) -> Value {
        self.graph.value(Op::Binary(operation), &[x, y])
    }

    fn check(&mut self, values: [Value; 2]) -> [Value; 2] {
        for value in values {
            self.graph.outputs::<0>(Op::Check, &[value]);
        }
        values
    }

    fn widen(&mut self, word: Value) -> [Value; 2] {
        self.graph.outputs(Op::Widen, &[word])
    }

    fn narrow(&mut self, values: [Value; 2]) -> Value {
        self.graph.value(Op::Narrow, &values)
    }

    fn halves(&mut self, operation: Binary, x: Value, y: Value) -> Value {
        let (x, y) = (self.widen(x), self.widen(y));
        let results = from_fn(|half| self.binary(operation, x[half], y[half]));
        self.narrow(results)
    }

    /// The running sum of a unit.
    fn sum(&mut self, unit: usize) -> Value {
        self.graph.read(Place::Accumulator(2 * unit as u8))
    }

    fn set_sum(&mut self, unit: usize, value: Value) {
        self.graph.write(Place::Accumulator(2 * unit as u8), value);
    }

    fn add_terms(&mut self, terms: &[Value]) -> Vec<Value> {
        for (unit, &term) in terms.iter().enumerate() {
            let sum = self.sum(unit);
            let sum = self.binary(Binary::Add, sum, term);
            self.set_sum(unit, sum);
        }
        Vec::new()
    }

    fn add_products(&mut self, factors: &[(Value, Value)]) -> Vec<Value> {
        let products = factors.iter().map(|&(x, y)| self.binary(Binary::Mul, x, y));
        let products: Vec<_> = products.collect();
        self.add_terms(&products)
    }

    fn axpy(&mut self) -> Vec<Value> {
        let (scale, previous) = (self.graph.read(Place::Tas), from_fn(|unit| self.sum(unit)));
        for unit in 0..2 {
            let product = self.binary(Binary::Mul, scale, self.sources[unit]);
            let sum = self.binary(Binary::Add, product, self.sources[2 + unit]);
            self.set_sum(unit, sum);
        }
        self.check(previous).to_vec()
    }

    fn accumulate_halves(&mut self) -> Vec<Value> {
        let words = self.sources.into_iter().take(self.aux.words.into());
        let values: Vec<_> = words.flat_map(|word| self.widen(word)).collect();
        match self.aux.op {
            AuxOp::F16SqAcc => self.add_products(&Vec::from_iter(values.iter().map(|&x| (x, x)))),
            _ => self.add_terms(&values),
        }
    }

    /// Products of f16 values are exact in f32, so a two-term dot product is one f32 addition.
    fn dot(&mut self, x: [Value; 2], y: [Value; 2]) -> Value {
        self.assumed |= Assumptions::DOT_PRODUCT;
        let [first, second] = from_fn(|term| self.binary(Binary::Mul, x[term], y[term]));
        self.binary(Binary::Add, first, second)
    }

    fn cmac(&mut self, pairs: &[(Value, Value)]) -> Vec<Value> {
        let dots = pairs.iter().map(|&(x, y)| {
            let (x, y) = (self.widen(x), self.widen(y));
            self.dot(x, y)
        });
        let dots: Vec<_> = dots.collect();
        self.add_terms(&dots)
    }

    fn mix(&mut self) -> Vec<Value> {
        let previous = self.each(|it, word| {
            let sums = from_fn(|half| it.sum(2 * word + half));
            it.narrow(sums)
        });
        let scales = self.graph.read(Place::Tas);
        let (scales, halves) = (self.widen(scales), self.sources.map(|it| self.widen(it)));
        for unit in 0..4 {
            let sum = self.dot(scales, [0, 2].map(|x| halves[x + unit / 2][unit % 2]));
            self.set_sum(unit, sum);
        }
        previous
    }

    fn entries(&mut self) -> [Value; 32] {
        from_fn(|index| self.graph.read(Place::Accumulator(index as u8)))
    }

    /// Moves a set on. `add` gives an engine's new sums from the values that they add to.
    fn advance(
        &mut self,
        set: Move,
        entering: [Value; 2],
        mut add: impl FnMut(&mut Graph, u8, [Value; 2]) -> [Value; 2],
    ) {
        let (mut entries, mut sums) = (self.entries(), [entering[0]; 8]);
        for unit in (0..set.units).step_by(2) {
            let addends = from_fn(|odd| set.addend(&mut entries, &entering, unit + odd));
            [sums[unit], sums[unit + 1]] = add(self.graph, unit as u8, addends);
        }
        set.commit(&mut entries, &entering, &sums);
        for (index, value) in (0..).zip(entries) {
            self.graph.write(Place::Accumulator(index), value);
        }
        self.assumed |= Assumptions::AMP_FLAGS;
    }

    fn single_amp(&mut self, flow: Dataflow, sets: usize) -> Vec<Value> {
        let ([input, _, low, high], flags) = (self.sources, AmpFlags(self.aux.imm as u8));
        let offering = Move::single(flow, flags, Move::single(flow, flags, 0).phase % sets);
        let (result, entering) = (
            offering.offered(&mut self.entries()),
            self.check([low, high]),
        );
        let inputs = [input, self.graph.read(Place::Tas)];
        for (set, input) in inputs.into_iter().enumerate().take(sets) {
            let weight = Move::single(flow, flags, set).weight as u8;
            let add = |graph: &mut Graph, unit, addends: [Value; 2]| {
                from_fn(|odd| {
                    let unit = (8 * set + odd) as u8 + unit;
                    graph.value(Op::AddScaled { unit, weight }, &[addends[odd], input])
                })
            };
            self.advance(Move::single(flow, flags, set), entering, add);
        }
        if sets == 2 {
            self.graph.write(Place::Tas, input);
        }
        self.check(result).to_vec()
    }

    fn half_amp(&mut self, flow: Dataflow, partials: Partials) -> Vec<Value> {
        let ([x0, x1, low, high], flags) = (self.sources, AmpFlags(self.aux.imm as u8));
        let word = flags.weight_word() as u8;
        let factors: [Value; 8] = self.graph.outputs(Op::Factors { word }, &[x0, x1]);
        self.assumed |= Assumptions::DOT_PRODUCT;
        let run = |it: &mut Self, set: usize, entering| {
            let moved = Move::half(flow, flags, set);
            let offered = moved.offered(&mut it.entries());
            it.advance(moved, entering, |graph, unit, addends| {
                let (unit, inputs) = (8 * set as u8 + unit, [&addends[..], &factors].concat());
                graph.outputs(Op::AddDots { unit, word }, &inputs)
            });
            offered
        };
        if partials != Partials::Half {
            let entering = self.check([low, high]);
            let offered = run(self, 0, entering);
            return match partials {
                Partials::Single => self.check(offered).to_vec(),
                _ => vec![self.narrow(offered)],
            };
        }
        self.each(|it, set| {
            let entering = it.widen([low, high][set]);
            let offered = run(it, set, entering);
            it.narrow(offered)
        })
    }
}
