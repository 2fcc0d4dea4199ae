//! The common aux instructions for six workers at once, on ordinary values. The host's IEEE
//! arithmetic equals the chip's unless a value is denormal, infinite or NaN, or rounding is
//! stochastic. In those cases nothing is written, and the caller turns to the aux pipe itself.

mod accumulate;
mod amp;

use crate::aux_pipe::{Partials, Step};
use crate::decode::Decoded;
use crate::float::Format;
use crate::float::single::Single;
use crate::state::{Core, Row};
use crate::vector::{Group, Lanes, Wide};
use crate::{Assumptions, csr, permute, timing};
use amp::Weights;
use ipu_isa::{AuxOp, Csr, FpControl, Slots};

/// What holds for all workers of a group while the supervisor does not issue.
pub(super) struct Shared {
    /// Some worker has a floating-point trap enabled.
    pub(super) traps: bool,
    /// Some worker rounds stochastically.
    stochastic: bool,
    /// Made when AMP or SLIC first needs them.
    weights: Option<Weights>,
}

impl Shared {
    #[inline(always)]
    pub(super) fn new<W: Wide>(group: Group<W>, core: &Core) -> Self {
        let mut shared = Self {
            traps: false,
            stochastic: false,
            weights: None,
        };
        shared.read_modes(group, core);
        shared
    }

    #[inline(always)]
    pub(super) fn read_modes<W: Wide>(&mut self, group: Group<W>, core: &Core) {
        let control = group.get(&core.floating.control);
        self.traps = group.any(control.mask(csr::FLAGS));
        self.stochastic = group.any(control.mask(FpControl::ESR.bits()));
    }
}

/// Executes the aux half of an issue if no flag arises, and returns its slots.
#[inline(always)]
pub(super) fn execute<W: Wide>(
    group: Group<W>,
    core: &mut Core,
    decoded: &Decoded,
    sources: [W; 4],
    shared: &mut Shared,
) -> Option<Slots> {
    let mut quick = Quick {
        group,
        core,
        decoded,
        sources,
        shared,
        trial: Trial::None,
        watch: Watch::new(),
    };
    let result = match decoded.aux.op {
        AuxOp::F32Add => quick.singles(Binary::Add)?,
        AuxOp::F32Sub => quick.singles(Binary::Sub)?,
        AuxOp::F32Mul => quick.singles(Binary::Mul)?,
        AuxOp::F32Mac => quick.mac()?,
        op => return quick.apart().then(|| timing::float(op)),
    };
    quick.write(result);
    Some(timing::WORKER_PLAIN)
}

/// Whether the aux half of an issue is sure to raise no flag. Nothing is changed.
#[inline(always)]
pub(super) fn raises_nothing<W: Wide>(
    group: Group<W>,
    core: &mut Core,
    decoded: &Decoded,
    sources: [W; 4],
    shared: &mut Shared,
) -> bool {
    let mut quick = Quick {
        group,
        core,
        decoded,
        sources,
        shared,
        trial: Trial::Pending,
        watch: Watch::new(),
    };
    matches!(decoded.aux.op, AuxOp::Uget | AuxOp::Uput) || quick.apart()
}

/// A run that only asks whether all values are ordinary, and stops before it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trial {
    None,
    Pending,
    Passed,
}

/// Keeps track of whether values are ordinary.
#[derive(Clone, Copy)]
struct Watch<W> {
    /// The least of the doubled f32 magnitudes less one, so that zero counts as huge.
    least: W,
    /// The greatest of the doubled f32 magnitudes.
    most: W,
    /// Non-zero where something else is amiss.
    odd: W,
}

impl<W: Wide> Watch<W> {
    #[inline(always)]
    fn new() -> Self {
        Self {
            least: W::splat(u32::MAX),
            most: W::splat(0),
            odd: W::splat(0),
        }
    }

    /// An f32 that must not be denormal. If it is not finite, that must show in a later value.
    #[inline(always)]
    fn term(&mut self, value: W) -> W {
        self.least = self.least.least(value.plus(value).offset(u32::MAX));
        value
    }

    /// An f32 that must be finite.
    #[inline(always)]
    fn finite(&mut self, value: W) -> W {
        self.most = self.most.most(value.plus(value));
        value
    }

    /// An f32 that must be zero or normal.
    #[inline(always)]
    fn single(&mut self, value: W) -> W {
        let value = self.term(value);
        self.finite(value)
    }

    /// Two f16 that must be finite.
    #[inline(always)]
    fn halves(&mut self, word: W) -> W {
        self.odd = self
            .odd
            .or(word.mask(0x7c00_7c00).offset(0x0400_0400).mask(0x8000_8000));
        word
    }

    #[inline(always)]
    fn passes(self, group: Group<W>) -> Option<()> {
        let (floor, ceiling) = (W::splat(0x00ff_ffff), W::splat((Single::INFINITY << 1) - 1));
        let amiss = self
            .least
            .least(floor)
            .xor(floor)
            .or(self.most.most(ceiling).xor(ceiling));
        (!group.any(amiss.or(self.odd))).then_some(())
    }
}

struct Quick<'a, W> {
    group: Group<W>,
    core: &'a mut Core,
    decoded: &'a Decoded,
    sources: [W; 4],
    shared: &'a mut Shared,
    trial: Trial,
    watch: Watch<W>,
}

/// A key by which ordinary f32 values sort as signed integers, with -0 below +0.
#[inline(always)]
fn rank<W: Wide>(value: W) -> W {
    value.xor(value.right_signed(31).right(1))
}

#[inline(always)]
fn greater_of<W: Wide>(x: W, y: W) -> W {
    rank(x).less(rank(y)).select(y, x)
}

#[inline(always)]
fn magnitude<W: Wide>(value: W) -> W {
    value.mask(!Single::SIGN)
}

#[inline(always)]
fn not<W: Wide>(value: W) -> W {
    value.xor(W::splat(u32::MAX))
}

/// An operation on two ordinary f32 values.
#[derive(Clone, Copy)]
enum Binary {
    Add,
    Sub,
    Mul,
    AbsAdd,
    AbsMax,
    Max,
    Min,
}

impl Binary {
    #[inline(always)]
    fn apply<W: Wide>(self, x: W, y: W) -> W {
        match self {
            Self::Add => x.float_add(y),
            Self::Sub => x.float_add(y.xor(W::splat(Single::SIGN))),
            Self::Mul => x.float_mul(y),
            Self::AbsAdd => magnitude(x).float_add(magnitude(y)),
            Self::AbsMax => magnitude(x).most(magnitude(y)),
            Self::Max => greater_of(x, y),
            Self::Min => rank(y).less(rank(x)).select(y, x),
        }
    }

    /// Whether an operand that is not finite always shows in the result, which may need rounding.
    const fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::Mul | Self::AbsAdd)
    }
}

/// Compares two ordinary f32 values. Adding zero turns -0 into +0.
#[inline(always)]
fn compare<W: Wide>(op: AuxOp, x: W, y: W) -> W {
    use AuxOp::*;
    let (x, y) = (
        rank(x.float_add(W::splat(0))),
        rank(y.float_add(W::splat(0))),
    );
    match op {
        F32CmpEq | F16CmpEq => x.equals(y),
        F32CmpNe | F16CmpNe => not(x.equals(y)),
        F32CmpLt | F16CmpLt => x.less(y),
        F32CmpGe | F16CmpGe => not(x.less(y)),
        F32CmpGt | F16CmpGt => y.less(x),
        _ => not(y.less(x)),
    }
}

impl<W: Wide> Quick<'_, W> {
    /// Leave to write. Every operation asks for it before it changes anything.
    #[inline(always)]
    fn ordinary(&mut self) -> Option<()> {
        self.watch.passes(self.group)?;
        if self.trial == Trial::None {
            return Some(());
        }
        self.trial = Trial::Passed;
        None
    }

    #[inline(always)]
    fn checked(&mut self, result: [W; 2]) -> Option<[W; 2]> {
        self.ordinary()?;
        Some(result)
    }

    #[inline(always)]
    fn write(&mut self, [low, high]: [W; 2]) {
        self.group
            .set(&mut self.core.registers[self.decoded.aux.write[0]], low);
        self.group
            .set(&mut self.core.registers[self.decoded.aux.write[1]], high);
    }

    #[inline(always)]
    fn assume(&mut self, assumptions: Assumptions) {
        if self.trial == Trial::None {
            self.core.assumed |= assumptions;
        }
    }

    /// Rounds two f32 to a word of f16.
    #[inline(always)]
    fn narrow(&mut self, values: [W; 2]) -> Option<W> {
        (!self.shared.stochastic).then_some(())?;
        Some(self.watch.halves(W::narrow(values)))
    }

    /// The unused words of a scalar form's sources are zero, so all forms can do two lanes.
    #[inline(always)]
    fn singles(&mut self, operation: Binary) -> Option<[W; 2]> {
        let mut result = [W::splat(0); 2];
        for (word, result) in result.iter_mut().enumerate() {
            let (x, y) = (
                self.watch.term(self.sources[word]),
                self.watch.term(self.sources[2 + word]),
            );
            *result = operation.apply(x, y);
            if operation.is_arithmetic() {
                self.watch.single(*result);
            } else {
                self.watch.finite(x);
                self.watch.finite(y);
            }
        }
        self.checked(result)
    }

    #[inline(always)]
    fn halves(&mut self, operation: Binary) -> Option<[W; 2]> {
        let mut result = [W::splat(0); 2];
        for (word, result) in result.iter_mut().enumerate() {
            let (x, y) = (self.sources[word], self.sources[2 + word]);
            let ([x0, x1], [y0, y1]) = (x.widen(), y.widen());
            let values = [operation.apply(x0, y0), operation.apply(x1, y1)];
            if operation.is_arithmetic() {
                *result = self.narrow(values)?;
            } else {
                self.watch.halves(x);
                self.watch.halves(y);
                *result = W::narrow(values);
            }
        }
        self.checked(result)
    }

    #[inline(always)]
    fn compare_singles(&mut self) -> Option<[W; 2]> {
        let ([x0, x1, y0, y1], op) = (self.sources, self.decoded.aux.op);
        for source in self.sources {
            self.watch.single(source);
        }
        self.checked([compare(op, x0, y0), compare(op, x1, y1)])
    }

    #[inline(always)]
    fn compare_halves(&mut self) -> Option<[W; 2]> {
        let (mut result, op) = ([W::splat(0); 2], self.decoded.aux.op);
        for (word, result) in result.iter_mut().enumerate() {
            let [x0, x1] = self.watch.halves(self.sources[word]).widen();
            let [y0, y1] = self.watch.halves(self.sources[2 + word]).widen();
            *result = compare(op, x0, y0)
                .right(16)
                .or(compare(op, x1, y1).left(16));
        }
        self.checked(result)
    }

    /// Zeros are left to the aux pipe, since they take less time.
    #[inline(always)]
    fn divide(&mut self) -> Option<[W; 2]> {
        let (x, y) = (
            self.watch.term(self.sources[0]),
            self.watch.single(self.sources[2]),
        );
        self.watch.odd = magnitude(x).is_zero();
        let quotient = self.watch.single(x.float_div(y));
        self.ordinary()?;
        self.assume(Assumptions::FLOAT_LATENCY);
        Some([quotient; 2])
    }

    #[inline(always)]
    fn half_to_single(&mut self) -> Option<[W; 2]> {
        let used = if self.decoded.aux.results == 1 {
            0xffff
        } else {
            u32::MAX
        };
        let result = self.watch.halves(self.sources[0].mask(used)).widen();
        self.checked(result)
    }

    /// A denormal rounds to zero, flushed or not.
    #[inline(always)]
    fn single_to_half(&mut self) -> Option<[W; 2]> {
        let [a, b, c, d] = self.sources;
        let b = if self.decoded.aux.words == 1 { a } else { b };
        let result = [self.narrow([a, b])?, self.narrow([c, d])?];
        self.checked(result)
    }

    #[inline(always)]
    fn set(&mut self, row: impl FnOnce(&mut Core) -> &mut Row, value: W) {
        self.group.set(row(self.core), value);
    }

    #[inline(always)]
    fn put(&mut self) -> Option<[W; 2]> {
        let value = self.sources[0];
        match self.decoded.upper_csr? {
            Csr::Tas => self.set(|core| &mut core.floating.tas, value),
            Csr::FpClr => {
                let status = W::from_row(&self.core.floating.status).and(not(value));
                self.set(|core| &mut core.floating.status, status);
                let kept = value.mask(csr::ZERO_ACCUMULATORS).is_zero();
                for index in 0..32 {
                    self.set_entry(index, self.entry(index).and(kept));
                }
            }
            _ => return None,
        }
        Some([value; 2])
    }

    /// Executes or tries any instruction, outside the engine's loop. Says whether it could.
    #[inline(always)]
    fn apart(&mut self) -> bool {
        let Self {
            group,
            decoded,
            sources,
            trial,
            ..
        } = *self;
        let (core, shared) = (&mut *self.core, &mut *self.shared);
        W::apart(
            #[inline(always)]
            move || {
                let mut quick = Quick {
                    group,
                    core,
                    decoded,
                    sources,
                    shared,
                    trial,
                    watch: Watch::new(),
                };
                let Some(result) = quick.compute() else {
                    return quick.trial == Trial::Passed;
                };
                if trial == Trial::None {
                    quick.write(result);
                }
                true
            },
        )
    }

    #[inline(always)]
    fn compute(&mut self) -> Option<[W; 2]> {
        use AuxOp::*;
        let [x0, x1, y0, y1] = self.sources;
        let imm = W::splat(self.decoded.aux.imm);
        match self.decoded.aux.op {
            And => Some([x0.and(y0.or(imm)), x1.and(y1)]),
            Or => Some([x0.or(y0).or(imm), x1.or(y1)]),
            Setzi => Some([imm; 2]),
            Andc => Some([x0.and(not(y0.or(imm))), x1.and(not(y1))]),
            Not => Some([not(x0), not(x1)]),
            Roll32 => Some([x1, y0]),
            Sort4x32lo => Some([x0, y0]),
            Sort4x32hi => Some([x1, y1]),
            Roll16 => Some([x0.zip(y0, permute::roll16); 2]),
            Sort4x16lo => Some([x0.zip(y0, permute::sort4x16lo); 2]),
            Sort4x16hi => Some([x0.zip(y0, permute::sort4x16hi); 2]),
            Uput => self.put(),
            F32Add => self.singles(Binary::Add),
            F32Sub => self.singles(Binary::Sub),
            F32Mul => self.singles(Binary::Mul),
            F32AbsAdd => self.singles(Binary::AbsAdd),
            F32AbsMax => self.singles(Binary::AbsMax),
            F32Max => self.singles(Binary::Max),
            F32Min => self.singles(Binary::Min),
            F32Div => self.divide(),
            F32CmpEq | F32CmpNe | F32CmpLt | F32CmpLe | F32CmpGt | F32CmpGe => {
                self.compare_singles()
            }
            F16Add => self.halves(Binary::Add),
            F16Sub => self.halves(Binary::Sub),
            F16Mul => self.halves(Binary::Mul),
            F16AbsAdd => self.halves(Binary::AbsAdd),
            F16AbsMax => self.halves(Binary::AbsMax),
            F16Max => self.halves(Binary::Max),
            F16Min => self.halves(Binary::Min),
            F16CmpEq | F16CmpNe | F16CmpLt | F16CmpLe | F16CmpGt | F16CmpGe => {
                self.compare_halves()
            }
            F16ToF32 => self.half_to_single(),
            F32ToF16 => self.single_to_half(),
            F32Mac => self.mac(),
            F32Aop => self.add_products([(x0, y0), (x1, y0), (x0, y1), (x1, y1)]),
            F32SqAcc => self.add_products([(x0, x0), (x1, x1), (y0, y0), (y1, y1)]),
            F32Axpy => self.axpy(),
            F32Acc => self.add_terms(self.sources),
            F32AbsAcc => {
                self.add_terms([magnitude(x0), magnitude(x1), magnitude(y0), magnitude(y1)])
            }
            F16Acc | F16AbsAcc | F16SqAcc => self.accumulate_halves(),
            F16Cmac => self.cmac(),
            F16Mix => self.mix(),
            F16Gacc => self.gacc(),
            F32Gina => self.gina(false),
            F16Gina => self.gina(true),
            F32SisoAmp => self.single_amp(Step::Amp, 1),
            F32SisoSlic => self.single_amp(Step::Slic, 1),
            F32SisoV2Amp => self.single_amp(Step::Amp, 2),
            F32SisoV2Slic => self.single_amp(Step::Slic, 2),
            F16SisoAmp => self.half_amp(Step::Amp, Partials::Single),
            F16SisoSlic => self.half_amp(Step::Slic, Partials::Single),
            F16HihoAmp | F16HihoV4Amp => self.half_amp(Step::Amp, Partials::Half),
            F16HihoSlic | F16HihoV4Slic => self.half_amp(Step::Slic, Partials::Half),
            _ => None,
        }
    }
}
