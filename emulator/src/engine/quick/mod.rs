//! The common aux instructions for six workers at once, on ordinary values. With any other value
//! nothing is written, and the caller turns to the aux pipe itself.

mod accumulate;
mod amp;
mod elementwise;
mod narrow;

use super::ordinary::{Binary, Watch, Weights, magnitude, not};
use crate::aux_pipe::Amp;
use crate::decode::Decoded;
use crate::state::{Core, Row};
use crate::vector::{Group, Lanes, Wide};
use crate::{Assumptions, aux_pipe, csr, timing};
use ipu_isa::{AuxOp, Csr, FpControl, Slots};

/// What holds for all workers of a group while the supervisor does not issue.
#[derive(Default)]
pub(super) struct Shared {
    /// Some worker has a floating-point trap enabled.
    pub(super) traps: bool,
    /// Some worker rounds stochastically.
    pub(super) stochastic: bool,
    /// Made when AMP or SLIC first needs them.
    weights: Option<Weights>,
    /// Counts only for an instruction that has drawn.
    drawn: narrow::Drawn,
}

impl Shared {
    #[inline(always)]
    pub(super) fn new<W: Wide>(group: Group<W>, core: &Core) -> Self {
        let mut shared = Self::default();
        shared.read_modes(group, core);
        shared
    }

    #[inline(always)]
    pub(super) fn weights<W: Wide>(&mut self, core: &Core) -> &Weights {
        self.weights.get_or_insert_with(|| {
            W::out_of_line(
                #[inline(always)]
                || Weights::new::<W>(&core.weights),
            )
        })
    }

    pub(super) fn forget_weights(&mut self) {
        self.weights = None;
    }

    #[inline(always)]
    pub(super) fn read_modes<W: Wide>(&mut self, group: Group<W>, core: &Core) {
        let control = group.get(&core.floating.control);
        self.traps = group.any(control.mask(csr::FLAGS));
        self.stochastic = group.any(control.mask(FpControl::ESR.bits()));
    }
}

/// Executes the aux half of an issue if no flag arises, and returns its slots. Its sources must be
/// whole registers.
#[inline(always)]
pub(super) fn execute<W: Wide>(
    op: AuxOp,
    group: Group<W>,
    core: &mut Core,
    decoded: &Decoded,
    shared: &mut Shared,
) -> Option<Slots> {
    let ([a, b, c, d], registers) = (decoded.aux.read, &core.registers);
    let sources = [&registers[a], &registers[b], &registers[c], &registers[d]];
    let sources = sources.map(
        #[inline(always)]
        |row| group.get(row),
    );
    let mut quick = Quick::new(group, core, decoded, sources, shared, Trial::None);
    let result = quick.compute(op)?;
    quick.write(result);
    Some(timing::float(op))
}

/// The same for any operation, out of line.
#[inline(always)]
pub(super) fn execute_any<W: Wide>(
    group: Group<W>,
    core: &mut Core,
    decoded: &Decoded,
    shared: &mut Shared,
) -> Option<Slots> {
    W::out_of_line(
        #[inline(always)]
        || execute(decoded.aux.op, group, core, decoded, shared),
    )
}

/// Whether the aux half of an issue is sure to raise no flag. Nothing is changed.
#[inline(always)]
pub(super) fn raises_nothing<W: Wide>(
    group: Group<W>,
    core: &mut Core,
    decoded: &Decoded,
    shared: &mut Shared,
) -> bool {
    W::out_of_line(
        #[inline(always)]
        || {
            let (op, sources) = (decoded.aux.op, aux_pipe::sources(group, core, &decoded.aux));
            let mut quick = Quick::new(group, core, decoded, sources, shared, Trial::Pending);
            matches!(op, AuxOp::Uget | AuxOp::Uput)
                || quick.compute(op).is_some()
                || quick.trial == Trial::Passed
        },
    )
}

/// A run that only asks whether all values are ordinary, and stops before it writes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trial {
    None,
    Pending,
    Passed,
}

struct Quick<'a, W> {
    group: Group<W>,
    core: &'a mut Core,
    decoded: &'a Decoded,
    sources: [W; 4],
    shared: &'a mut Shared,
    trial: Trial,
    has_drawn: bool,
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
            has_drawn: false,
            watch: Watch::new(),
        }
    }

    /// Leave to write. Every operation asks for it before it changes anything.
    #[inline(always)]
    fn ordinary(&mut self) -> Option<()> {
        (!self.group.any(self.watch.amiss())).then_some(())?;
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
        if self.has_drawn {
            self.core.floating.generators = self.shared.drawn.generators;
        }
    }

    #[inline(always)]
    fn assume(&mut self, assumptions: Assumptions) {
        if self.trial == Trial::None {
            self.core.assumed |= assumptions;
        }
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

    #[inline(always)]
    fn compute(&mut self, op: AuxOp) -> Option<[W; 2]> {
        use AuxOp::*;
        let [x0, x1, y0, y1] = self.sources;
        let imm = W::splat(self.decoded.aux.imm);
        if let Some(result) = aux_pipe::bitwise(op, self.sources, imm) {
            return Some(result);
        }
        match op {
            Uput => self.put(),
            F32Div => self.divide(x0, y0),
            F32Oox => self.divide(W::splat(1_f32.to_bits()), x0),
            F32Sqrt => self.root(),
            F32Clamp => self.clamp_singles(),
            F16Clamp => self.clamp_halves(),
            F16Sum => self.pair_sums(),
            F16Maxc => self.pair_maxima(),
            F32FromI32 => Some([x0.map(|x| (x as i32 as f32).to_bits()); 2]),
            F32FromU32 => Some([x0.map(|x| (x as f32).to_bits()); 2]),
            F32ToI32 | F32ToU32 => self.single_to_integer(op == F32ToI32),
            F32CmpEq | F32CmpNe | F32CmpLt | F32CmpLe | F32CmpGt | F32CmpGe => {
                self.compare_singles()
            }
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
            _ => match (Binary::of_singles(op), Binary::of_halves(op), Amp::of(op)) {
                (Some(operation), ..) => self.singles(operation),
                (_, Some(operation), _) => self.halves(operation),
                (.., Some(Amp::Single(flow, sets))) => self.single_amp(flow, sets),
                (.., Some(Amp::Half(flow, partials))) => self.half_amp(flow, partials),
                _ => None,
            },
        }
    }
}
