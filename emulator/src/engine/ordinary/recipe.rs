//! The kernels that each aux instruction is made of.

use super::binary::Binary;
use super::kernel::*;
use super::weights::WeightFormat;
use crate::decode::Decoded;
use crate::float::function::Function;
use crate::state::{Core, Row, Slot};
use crate::{Accumulate, Assumptions, csr, timing};
use ipu_isa::{AuxOp, Csr, Target};

/// Where a word of a worker's state lives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::engine) enum Place {
    Register(Slot),
    Accumulator(u8),
    Tas,
    Status,
}

impl Place {
    #[inline(always)]
    pub(in crate::engine) fn row(self, core: &mut Core) -> &mut Row {
        match self {
            Self::Register(slot) => &mut core.registers[slot],
            Self::Accumulator(index) => &mut core.floating.accumulators[usize::from(index & 31)],
            Self::Tas => &mut core.floating.tas,
            Self::Status => &mut core.floating.status,
        }
    }
}

/// What runs kernels, now or later. No instruction writes a place twice.
pub(in crate::engine) trait Machine {
    type Value: Copy;
    fn constant(&mut self, bits: u32) -> Self::Value;
    fn apply<const I: usize, const O: usize>(
        &mut self,
        kernel: impl Kernel<I, O>,
        inputs: [Self::Value; I],
    ) -> [Self::Value; O];
    fn read(&mut self, place: Place) -> Self::Value;
    fn write(&mut self, place: Place, value: Self::Value);
    /// The four words of a draw.
    fn draw(&mut self) -> [Self::Value; 4];
    /// Whether the workers round stochastically.
    fn is_stochastic(&mut self) -> bool;
    /// The kernels that follow read the weights in this format.
    fn use_weights(&mut self, format: WeightFormat);
}

/// An aux half on its way into a machine.
pub(in crate::engine) struct Recipe<'a, M: Machine> {
    pub(super) machine: &'a mut M,
    pub(super) decoded: &'a Decoded,
    pub(super) sources: [M::Value; 4],
    pub(super) target: Target,
    pub(super) assumed: Assumptions,
}

/// The words of a result, from an expression for each.
macro_rules! each {
    ($recipe:ident, |$word:ident| $value:expr) => {{
        let $word = 0;
        let first = $value;
        let $word = 1;
        [
            first,
            if $recipe.decoded.aux.results > 1 {
                $value
            } else {
                first
            },
        ]
    }};
}

impl<'a, M: Machine> Recipe<'a, M> {
    /// The words of the result, and what they assume of the chip. An operation that has no recipe
    /// changes nothing.
    #[inline(always)]
    pub(in crate::engine) fn follow(
        machine: &'a mut M,
        op: AuxOp,
        decoded: &'a Decoded,
        sources: [M::Value; 4],
        target: Target,
    ) -> Option<([M::Value; 2], Assumptions)> {
        let assumed = match timing::float(op) > timing::FLOAT_SPECIAL {
            true => Assumptions::FLOAT_LATENCY,
            false => Assumptions::empty(),
        };
        let mut recipe = Self {
            machine,
            decoded,
            sources,
            target,
            assumed,
        };
        Some((recipe.compute(op)?, recipe.assumed))
    }

    #[inline(always)]
    pub(super) fn one<const I: usize>(
        &mut self,
        kernel: impl Kernel<I, 1>,
        inputs: [M::Value; I],
    ) -> M::Value {
        self.machine.apply(kernel, inputs)[0]
    }

    #[inline(always)]
    fn unary(&mut self, kernel: impl Kernel<1, 1>) -> [M::Value; 2] {
        each!(self, |word| self.one(kernel, [self.sources[word]]))
    }

    #[inline(always)]
    fn binary(&mut self, kernel: impl Kernel<2, 1>) -> [M::Value; 2] {
        each!(self, |word| self
            .one(kernel, [self.sources[word], self.sources[2 + word]]))
    }

    /// The instruction's one draw, if it rounds stochastically.
    #[inline(always)]
    pub(super) fn noise(&mut self) -> Option<[M::Value; 4]> {
        if self.machine.is_stochastic() {
            Some(self.machine.draw())
        } else {
            None
        }
    }

    /// Rounds two f32 to a word of the result.
    #[inline(always)]
    pub(super) fn narrow(
        &mut self,
        [low, high]: [M::Value; 2],
        word: usize,
        noise: Option<[M::Value; 4]>,
    ) -> M::Value {
        match noise {
            None => self.one(Narrow, [low, high]),
            Some(draw) => self.one(NoisyNarrow(word as u8), [low, high, draw[word], draw[2]]),
        }
    }

    #[inline(always)]
    fn half_arithmetic(&mut self, operation: Binary) -> [M::Value; 2] {
        let (Some(draw), s) = (self.noise(), self.sources) else {
            return self.binary(Halves(operation));
        };
        each!(self, |word| self.one(
            NoisyHalves(operation, word as u8),
            [s[word], s[2 + word], draw[word], draw[2]]
        ))
    }

    #[inline(always)]
    fn single_to_half(&mut self) -> [M::Value; 2] {
        let (noise, s) = (self.noise(), self.sources);
        let result = each!(self, |word| self.narrow(
            [s[2 * word], s[2 * word + 1]],
            word,
            noise
        ));
        match self.decoded.aux.words {
            1 => [self.one(Bitwise(AuxOp::Sort4x16lo, 0), [result[0]; 2]); 2],
            _ => result,
        }
    }

    #[inline(always)]
    fn single_function(&mut self, function: Function) -> [M::Value; 2] {
        self.assumed |= function.single_assumptions();
        [self.one(SingleFunction(function), [self.sources[0]]); 2]
    }

    #[inline(always)]
    fn half_function(&mut self, function: Function) -> [M::Value; 2] {
        self.assumed |= function.half_assumptions();
        self.unary(HalfFunction(function))
    }

    #[inline(always)]
    fn put(&mut self) -> Option<[M::Value; 2]> {
        let value = self.sources[0];
        match self.decoded.upper_csr? {
            Csr::Tas => self.machine.write(Place::Tas, value),
            Csr::FpClr => {
                let status = self.machine.read(Place::Status);
                let status = self.one(Bitwise(AuxOp::Andc, 0), [status, value]);
                self.machine.write(Place::Status, status);
                let kept = self.one(Lacks(csr::ZERO_ACCUMULATORS), [value]);
                for index in 0..32 {
                    let entry = self.machine.read(Place::Accumulator(index));
                    let entry = self.one(Bitwise(AuxOp::And, 0), [entry, kept]);
                    self.machine.write(Place::Accumulator(index), entry);
                }
            }
            _ => return None,
        }
        Some([value; 2])
    }

    #[inline(always)]
    fn compute(&mut self, op: AuxOp) -> Option<[M::Value; 2]> {
        use AuxOp::*;
        let (s @ [x0, x1, y0, y1], aux) = (self.sources, &self.decoded.aux);
        Some(match op {
            Setzi => [self.machine.constant(aux.imm); 2],
            Or if aux.imm == 0 && aux.read[2].is_zero() => [x0, x1],
            Or if aux.imm == 0 && aux.read[0].is_zero() => [y0, y1],
            Roll32 => [x1, y0],
            Sort4x32lo => [x0, y0],
            Sort4x32hi => [x1, y1],
            And | Andc | Or | Not | ipu_isa::permutation_ops!() => {
                self.binary(Bitwise(op, aux.imm))
            }
            Uput => return self.put(),

            F32Add => self.binary(Add),
            F32Mul => self.binary(Mul),
            F32Sub | F32AbsAdd | F32AbsMax | F32Max | F32Min => {
                self.binary(Singles(Binary::of(op)))
            }
            F32CmpEq | F32CmpNe | F32CmpLt | F32CmpLe | F32CmpGt | F32CmpGe => {
                self.binary(Compare(op))
            }
            F32Clamp => each!(self, |word| self.one(Clamp, [s[word], y0, y1])),
            F32Div => [self.one(Divide, [x0, y0]); 2],
            F32Sqrt | F32Oox | F32Oorx | F32Exp | F32Exp2 | F32Ln | F32Log2 | F32Sigm | F32Tanh => {
                self.single_function(Function::of(op))
            }

            F16Add | F16Sub | F16Mul | F16AbsAdd => self.half_arithmetic(Binary::of(op)),
            F16AbsMax | F16Max | F16Min => self.binary(Halves(Binary::of(op))),
            F16CmpEq | F16CmpNe | F16CmpLt | F16CmpLe | F16CmpGt | F16CmpGe => {
                self.binary(CompareHalves(op))
            }
            F16Clamp => {
                let [low, high] = self.machine.apply(Widen, [y0]);
                each!(self, |word| {
                    let [a, b] = self.machine.apply(Widen, [s[word]]);
                    let clamped = [
                        self.one(Clamp, [a, low, high]),
                        self.one(Clamp, [b, low, high]),
                    ];
                    self.one(Narrow, clamped)
                })
            }
            F16Sum => each!(self, |word| {
                let pair = self.machine.apply(Widen, [s[word]]);
                self.one(Add, pair)
            }),
            F16Maxc => {
                let lows = self.one(Bitwise(Sort4x16lo, 0), [x0, x1]);
                let highs = self.one(Bitwise(Sort4x16hi, 0), [x0, x1]);
                [self.one(Halves(Binary::Max), [lows, highs]); 2]
            }
            F16Exp | F16Exp2 | F16Ln | F16Log2 | F16Sigm | F16Tanh => {
                self.half_function(Function::of(op))
            }

            F16ToF32 if aux.results == 1 => {
                let low = self.one(Bitwise(Sort4x16lo, 0), [x0, x0]);
                self.machine.apply(Widen, [low])
            }
            F16ToF32 => self.machine.apply(Widen, [x0]),
            F32ToF16 => self.single_to_half(),
            F32FromI32 | F32FromU32 => [self.one(FromInteger(op == F32FromI32), [x0]); 2],
            F32ToI32 | F32ToU32 => [self.one(ToInteger(op == F32ToI32), [x0]); 2],
            F32Int => [self.one(Integral(aux.imm), [x0]); 2],
            F32SuFromU => self.unary(SingleUnit),
            F16SuFromU => self.unary(HalfUnits),
            Urand | F32Grand | F16Grand | F32Rmask | F16Rmask => self.random(op),

            ipu_isa::accumulator_ops!() => self.accumulate(op),
            _ => return None,
        })
    }

    #[inline(always)]
    fn random(&mut self, op: AuxOp) -> [M::Value; 2] {
        let (draw @ [a, b, c, d], s) = (self.machine.draw(), self.sources);
        match op {
            AuxOp::Urand => [a, b],
            AuxOp::F32Rmask | AuxOp::F16Rmask => {
                let mask = RandomMask(if op == AuxOp::F16Rmask { 16 } else { 32 });
                each!(self, |word| self.one(mask, [s[word], s[2], draw[word]]))
            }
            _ => {
                let values = [self.one(Gaussian, [a, b]), self.one(Gaussian, [c, d])];
                if op == AuxOp::F32Grand {
                    values
                } else {
                    [self.one(Narrow, values); 2]
                }
            }
        }
    }
}
