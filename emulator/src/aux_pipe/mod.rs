//! The aux pipe of one worker: which operation each instruction applies to which lanes.

mod accumulate;
mod amp;
mod convert;
mod elementwise;

use crate::decode::{Aux, Broadcast, Decoded};
use crate::float::function::Function;
use crate::float::half::Half;
use crate::float::single::{self, Single};
use crate::float::{Flags, Narrowing, order};
use crate::random::Draw;
use crate::state::Core;
use crate::vector::{Lanes, Vector};
use crate::{Assumptions, csr, permute, timing};
pub use accumulate::{Accumulate, ResultSource, Term};
pub(crate) use amp::Amp;
pub use amp::{AmpUnits, Entries};
use ipu_isa::{AuxOp, FpControl, Op, Slots};
use std::cmp::Ordering::{Equal, Greater, Less};

/// The words of a result, of which an instruction may use none, one or both.
type Words = [u32; 2];

/// Reads the sources of an aux instruction: two words of each, or four of a lone one. This comes
/// before the main half of the bundle writes anything (manual 2.5.1).
#[inline(always)]
pub(crate) fn sources<L: Lanes>(lanes: L, core: &Core, aux: &Aux) -> [L::V; 4] {
    let [a, b, c, d] = aux.read;
    let registers = &core.registers;
    let (y0, y1) = (lanes.get(&registers[c]), lanes.get(&registers[d]));
    let x = lanes.get(&registers[a]);
    let repeated = match aux.broadcast {
        Broadcast::None => return [x, lanes.get(&registers[b]), y0, y1],
        Broadcast::Low => x.mask(0xffff).or(x.left(16)),
        Broadcast::High => x.mask(0xffff_0000).or(x.right(16)),
    };
    [repeated, repeated, y0, y1]
}

/// The result of an instruction that only combines or moves bits, for one worker or several.
#[inline(always)]
pub(crate) fn bitwise<V: Vector>(op: AuxOp, [x0, x1, y0, y1]: [V; 4], imm: V) -> Option<[V; 2]> {
    use AuxOp::*;
    let ones = V::splat(!0);
    Some(match op {
        And => [x0.and(y0.or(imm)), x1.and(y1)],
        Or => [x0.or(y0).or(imm), x1.or(y1)],
        Setzi => [imm; 2],
        Andc => [x0.and(y0.or(imm).xor(ones)), x1.and(y1.xor(ones))],
        Not => [x0.xor(ones), x1.xor(ones)],
        Roll32 => [x1, y0],
        Sort4x32lo => [x0, y0],
        Sort4x32hi => [x1, y1],
        ipu_isa::permutation_ops!() => [permute::permute(Op::Aux(op), x0, y0); 2],
        _ => return None,
    })
}

pub(crate) fn is_bitwise(op: AuxOp) -> bool {
    bitwise(op, [0; 4], 0).is_some()
}

/// What the engine needs to know of an executed instruction.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub(crate) raised: FpControl,
    pub(crate) slots: Slots,
}

/// Executes the aux half of an issue for one worker, and commits it.
#[inline(always)]
pub(crate) fn execute(
    core: &mut Core,
    lane: usize,
    decoded: &Decoded,
    sources: [u32; 4],
) -> Outcome {
    // The commonest operations are compiled into the engine's loop.
    macro_rules! inline {
        ($($op:ident)*) => {
            match decoded.aux.op {
                $(AuxOp::$op => commit(core, lane, decoded, sources, #[inline(always)] |pipe| pipe.compute(AuxOp::$op)),)*
                _ => execute_any(core, lane, decoded, sources),
            }
        };
    }
    inline!(F32Add F32Sub F32Mul F32Mac)
}

/// The same, out of line.
#[inline(never)]
fn execute_any(core: &mut Core, lane: usize, decoded: &Decoded, sources: [u32; 4]) -> Outcome {
    commit(
        core,
        lane,
        decoded,
        sources,
        #[inline(always)]
        |pipe| pipe.compute(decoded.aux.op),
    )
}

#[inline(always)]
fn commit(
    core: &mut Core,
    lane: usize,
    decoded: &Decoded,
    sources: [u32; 4],
    compute: impl FnOnce(&mut AuxPipe) -> Words,
) -> Outcome {
    let lane = lane & 7;
    let mut pipe = AuxPipe {
        core,
        lane,
        decoded,
        sources,
        flags: Flags::empty(),
        slots: timing::WORKER_PLAIN,
    };
    let result = compute(&mut pipe);
    let AuxPipe { flags, slots, .. } = pipe;
    core.registers[decoded.aux.write[0]][lane] = result[0];
    core.registers[decoded.aux.write[1]][lane] = result[1];
    if !flags.is_empty() {
        core.floating.status[lane] |= flags.bits() & csr::FLAGS;
        if flags.contains(Flags::MADE_NAN) {
            core.assumed |= Assumptions::QUIET_NAN;
        }
    }
    Outcome {
        raised: FpControl::from_bits_retain(flags.bits() & csr::FLAGS),
        slots,
    }
}

struct AuxPipe<'a> {
    core: &'a mut Core,
    lane: usize,
    decoded: &'a Decoded,
    sources: [u32; 4],
    flags: Flags,
    slots: Slots,
}

/// How the lanes of one instruction are rounded to a narrow format.
#[derive(Clone, Copy)]
struct Rounding {
    nanoo: bool,
    draw: Option<Draw<u32>>,
}

impl Rounding {
    fn half(self, lane: usize) -> Narrowing {
        Narrowing {
            nanoo: self.nanoo,
            noise: self.draw.map(|draw| draw.half_noise(lane)),
        }
    }

    fn quarter(self, lane: usize) -> Narrowing {
        Narrowing {
            nanoo: self.nanoo,
            noise: self.draw.map(|draw| draw.quarter_noise(lane)),
        }
    }
}

/// Lane `index` of words that hold lanes of `bits` bits.
#[inline(always)]
fn lane_of(words: &[u32], bits: usize, index: usize) -> u32 {
    words[index * bits / 32] >> (index * bits % 32) & u32::MAX >> (32 - bits)
}

/// Packs `count` lanes of `bits` bits.
#[inline(always)]
fn collect(bits: usize, count: usize, mut lane: impl FnMut(usize) -> u32) -> Words {
    let mut packed = 0_u64;
    for index in 0..count.min(64 / bits) {
        packed |= u64::from(lane(index) & u32::MAX >> (32 - bits)) << (index * bits);
    }
    crate::decode::split(packed)
}

impl AuxPipe<'_> {
    fn imm(&self) -> u32 {
        self.decoded.aux.imm
    }

    /// The words in the first source.
    fn words(&self) -> usize {
        self.decoded.aux.words.into()
    }

    /// The words in the result.
    fn results(&self) -> usize {
        self.decoded.aux.results.into()
    }

    /// An f16 lane of the first source; those of the second start at 4.
    fn half(&self, index: usize) -> u32 {
        lane_of(&self.sources, 16, index & 7)
    }

    fn assume(&mut self, assumptions: Assumptions) {
        self.core.assumed |= assumptions;
    }

    fn mode(&self, bit: FpControl) -> bool {
        self.core.floating.control[self.lane] & bit.bits() != 0
    }

    fn draw(&mut self) -> Draw<u32> {
        let mut generator = self.core.floating.generator(self.lane);
        let draw = generator.draw();
        self.core.floating.set_generator(self.lane, generator);
        draw
    }

    /// Rounding to nearest, whatever the mode.
    fn nearest(&self) -> Rounding {
        Rounding {
            nanoo: self.mode(FpControl::NANOO),
            draw: None,
        }
    }

    /// Rounding by the mode. When that is stochastic, this is the instruction's one draw.
    fn rounding(&mut self) -> Rounding {
        Rounding {
            draw: self.mode(FpControl::ESR).then(|| self.draw()),
            ..self.nearest()
        }
    }

    // A closure can be marked for inlining, and the shim that calls a plain function cannot.
    #[allow(clippy::redundant_closure)]
    #[inline(always)]
    fn compute(&mut self, op: AuxOp) -> Words {
        use AuxOp::*;
        let [x0, x1, y0, y1] = self.sources;
        let imm = self.imm();
        match op {
            And
            | Andc
            | Or
            | Not
            | Setzi
            | Roll32
            | Sort4x32lo
            | Sort4x32hi
            | ipu_isa::permutation_ops!() => bitwise(op, self.sources, imm).expect("it is bitwise"),
            Uget => [
                self.decoded
                    .upper_csr
                    .map_or(0, |csr| self.core.read_csr(self.lane, csr)),
                0,
            ],
            Uput => {
                if let Some(csr) = self.decoded.upper_csr {
                    self.core.write_csr(self.lane, csr, x0);
                }
                [0; 2]
            }

            F32Add => self.singles(
                #[inline(always)]
                |x, y, flags| single::add(x, y, flags),
            ),
            F32Sub => self.singles(
                #[inline(always)]
                |x, y, flags| single::sub(x, y, flags),
            ),
            F32Mul => self.singles(
                #[inline(always)]
                |x, y, flags| single::mul(x, y, flags),
            ),
            F32AbsAdd => self.singles(single::abs_add),
            F32AbsMax if self.words() == 1 => self.singles(order::abs_max::<Single>),
            // The vector forms name their sources in reverse, which decides between two NaNs.
            F32AbsMax => self.singles(|x, y, flags| order::abs_max::<Single>(y, x, flags)),
            F32Max => self.singles(order::max::<Single>),
            F32Min => self.singles(order::min::<Single>),
            F32Clamp => self.singles(|x, _, flags| order::clamp::<Single>(x, y0, y1, flags)),
            F32CmpEq => self.compare_singles(|order| order == Some(Equal)),
            F32CmpNe => self.compare_singles(|order| order != Some(Equal)),
            F32CmpLt => self.compare_singles(|order| order == Some(Less)),
            F32CmpGt => self.compare_singles(|order| order == Some(Greater)),
            F32CmpLe => self.compare_singles(|order| matches!(order, Some(Less | Equal))),
            F32CmpGe => self.compare_singles(|order| matches!(order, Some(Greater | Equal))),
            F32Class => self.classes(32, order::class::<Single>),
            F32Div => self.divide(),
            F32Sqrt | F32Oox | F32Oorx | F32Exp | F32Exp2 | F32Ln | F32Log2 | F32Sigm | F32Tanh => {
                self.single_function(Function::of(op))
            }

            F16Add => self.half_arithmetic(|x, y| x + y),
            F16Sub => self.half_arithmetic(|x, y| x - y),
            F16Mul => self.half_arithmetic(|x, y| x * y),
            F16AbsAdd => self.half_arithmetic(|x, y| x.abs() + y.abs()),
            F16AbsMax => self.halves(|x, y, flags| order::abs_max::<Half>(y, x, flags)),
            F16Max => self.halves(order::max::<Half>),
            F16Min => self.halves(order::min::<Half>),
            F16Clamp => {
                self.halves(|x, _, flags| order::clamp::<Half>(x, y0 & 0xffff, y0 >> 16, flags))
            }
            F16CmpEq => self.compare_halves(|order| order == Some(Equal)),
            F16CmpNe => self.compare_halves(|order| order != Some(Equal)),
            F16CmpLt => self.compare_halves(|order| order == Some(Less)),
            F16CmpGt => self.compare_halves(|order| order == Some(Greater)),
            F16CmpLe => self.compare_halves(|order| matches!(order, Some(Less | Equal))),
            F16CmpGe => self.compare_halves(|order| matches!(order, Some(Greater | Equal))),
            F16Class => self.classes(16, order::class::<Half>),
            F8Class => self.quarter_classes(),
            F16Maxc => self.pair_maxima(),
            F16Sum => self.pair_sums(),
            F16Exp | F16Exp2 | F16Ln | F16Log2 | F16Sigm | F16Tanh => {
                self.half_function(Function::of(op))
            }

            F16ToF32 => self.half_to_single(),
            F32ToF16 => self.single_to_half(),
            F8ToF16 => self.quarter_to_half(),
            F16ToF8 => self.half_to_quarter(),
            F32FromI32 => [(x0 as i32 as f32).to_bits(), 0],
            F32FromU32 => [(x0 as f32).to_bits(), 0],
            F32Int => [single::integral(x0, imm, &mut self.flags), 0],
            F32ToI32 => [
                single::to_integer(x0, i32::MIN.into(), i32::MAX.into(), &mut self.flags),
                0,
            ],
            F32ToU32 => [
                single::to_integer(x0, 0, u32::MAX.into(), &mut self.flags),
                0,
            ],
            F32SuFromU => [x0, x1].map(|x| single::symmetric_unit(x, 32).to_bits()),
            F16SuFromU => self.half_units(),
            Urand => {
                let Draw([low, high, ..]) = self.draw();
                [low, high]
            }
            F32Grand => self.single_gaussians(),
            F16Grand => self.half_gaussians(),
            F32Rmask => self.random_mask(32),
            F16Rmask => self.random_mask(16),

            ipu_isa::accumulator_ops!() => self.accumulate(op),
        }
    }
}
