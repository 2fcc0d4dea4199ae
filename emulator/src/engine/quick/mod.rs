//! The common aux instructions for six workers at once, on ordinary values. The host's IEEE
//! arithmetic equals the chip's unless a value is denormal, infinite or NaN, or rounding is
//! stochastic. In those cases nothing is written, and the caller turns to the aux pipe itself.

mod accumulate;
mod amp;
mod elementwise;

use crate::aux_pipe::{Partials, Step};
use crate::decode::Decoded;
use crate::float::Format;
use crate::float::single::Single;
use crate::state::{Core, Row};
use crate::vector::{Group, Lanes, Wide};
use crate::{Assumptions, csr, permute, timing};
use amp::Weights;
use elementwise::{Binary, magnitude, not};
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
    let mut quick = Quick::new(group, core, decoded, sources, shared, Trial::None);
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
    let mut quick = Quick::new(group, core, decoded, sources, shared, Trial::Pending);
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

impl<'a, W: Wide> Quick<'a, W> {
    #[inline(always)]
    fn new(
        group: Group<W>,
        core: &'a mut Core,
        decoded: &'a Decoded,
        sources: [W; 4],
        shared: &'a mut Shared,
        trial: Trial,
    ) -> Self {
        Self {
            group,
            core,
            decoded,
            sources,
            shared,
            trial,
            watch: Watch::new(),
        }
    }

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
                let mut quick = Quick::new(group, core, decoded, sources, shared, trial);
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
