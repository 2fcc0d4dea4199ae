//! One aux half for a group of workers at once, by its recipe.

use super::ordinary::{Kernel, Machine, Outputs, Place, Recipe, Watch, WeightFormat, Weights};
use crate::decode::Decoded;
use crate::random::Generator;
use crate::state::{Core, Row};
use crate::vector::{Group, Lanes, Wide};
use crate::{Assumptions, aux_pipe, csr};
use ipu_isa::{AuxOp, FpControl};

/// What holds for the workers of a group while the supervisor does not issue.
#[derive(Default)]
pub(super) struct Shared {
    /// Some worker has a floating-point trap enabled.
    pub(super) traps: bool,
    /// Whether they round stochastically, if they agree.
    pub(super) stochastic: Option<bool>,
    pub(super) weights: Weights,
}

impl Shared {
    #[inline(always)]
    pub(super) fn read_modes<W: Wide>(&mut self, group: Group<W>, core: &Core) {
        let control = group.get(&core.floating.control);
        self.traps = group.any(control.mask(csr::FLAGS));
        self.stochastic = group
            .agreed(control.mask(FpControl::ESR.bits()).is_zero())
            .map(|nearest| !nearest);
    }

    /// Prepares the weights for the first worker. The result is not zero for one that they do not serve.
    #[inline(always)]
    pub(super) fn prepare<W: Wide>(
        &mut self,
        format: WeightFormat,
        group: Group<W>,
        core: &Core,
    ) -> W {
        if format != WeightFormat::Quarter {
            self.weights.prepare(format, [0; 2]);
            return W::splat(0);
        }
        let (formats, scales) = (
            group.get(&core.floating.format),
            group.get(&core.floating.scale),
        );
        let modes = [group.first(formats), group.first(scales)];
        self.weights.prepare(format, modes);
        formats
            .xor(W::splat(modes[0]))
            .or(scales.xor(W::splat(modes[1])))
    }
}

/// The numbers of the rows in a [`Journal`], after those of the accumulators.
const TAS: usize = 32;
const STATUS: usize = 33;
const GENERATOR: usize = 34;
const ROWS: usize = GENERATOR + 4;

#[inline(always)]
fn numbered_row(core: &mut Core, number: usize) -> &mut Row {
    match number {
        ..TAS => &mut core.floating.accumulators[number],
        TAS => &mut core.floating.tas,
        STATUS => &mut core.floating.status,
        _ => &mut core.floating.generators[(number - GENERATOR) % 4],
    }
}

/// What the last aux half has overwritten, and what it has left undone.
pub(super) struct Journal {
    /// One bit for each of `rows` that counts.
    written: u64,
    rows: [Row; ROWS],
    /// Not zero for the workers that have met a value that is not ordinary.
    amiss: Row,
    /// What the others are to get.
    result: [Row; 2],
    assumed: Assumptions,
    /// What the core had assumed before, if [`Self::WHOLE`] is written.
    earlier: Assumptions,
}

impl Journal {
    const WHOLE: u64 = 1 << ROWS;

    pub(super) fn new() -> Self {
        Self {
            written: 0,
            rows: [Row::default(); _],
            amiss: Row::default(),
            result: [Row::default(); 2],
            assumed: Assumptions::empty(),
            earlier: Assumptions::empty(),
        }
    }

    /// Also keeps whatever else the aux pipe could change, apart from the result.
    #[inline(always)]
    pub(super) fn keep_the_rest(&mut self, op: AuxOp, core: &mut Core, earlier: Assumptions) {
        use AuxOp::*;
        let first = if matches!(op, ipu_isa::accumulator_ops!()) {
            0
        } else {
            STATUS
        };
        for number in first..ROWS {
            if self.written >> number & 1 == 0 {
                self.rows[number] = *numbered_row(core, number);
            }
        }
        self.written |= 2 * Self::WHOLE - (1 << first);
        self.earlier = earlier;
    }

    /// Takes back all but the result.
    #[inline(always)]
    pub(super) fn undo<W: Wide>(&self, core: &mut Core) {
        self.restore(core, W::splat(!0));
        if self.written & Self::WHOLE != 0 {
            core.assumed = self.earlier;
        }
    }

    /// Puts back the rows, for the workers whose `lanes` are all ones.
    #[inline(always)]
    fn restore<W: Wide>(&self, core: &mut Core, lanes: W) {
        let mut written = self.written % Self::WHOLE;
        while written != 0 {
            let number = written.trailing_zeros() as usize;
            let row = numbered_row(core, number);
            *row = lanes
                .select(W::from_row(&self.rows[number]), W::from_row(row))
                .to_row();
            written &= written - 1;
        }
    }

    /// After a failure, completes the aux half for some workers. Returns the others, for whom
    /// nothing has changed.
    #[inline(always)]
    pub(super) fn settle<W: Wide>(
        &self,
        group: Group<W>,
        core: &mut Core,
        decoded: &Decoded,
    ) -> u8 {
        let done = W::from_row(&self.amiss).is_zero();
        self.restore(core, done.is_zero());
        if !group.any(done) {
            return group.members;
        }
        core.assumed |= self.assumed;
        for (slot, result) in decoded.aux.write.into_iter().zip(&self.result) {
            let row = &mut core.registers[slot];
            *row = done.select(W::from_row(result), W::from_row(row)).to_row();
        }
        let left = (0..8).fold(0, |left, lane| {
            left | u8::from(self.amiss[lane] != 0) << lane
        });
        left & group.members
    }
}

struct Direct<'a, W> {
    group: Group<W>,
    core: &'a mut Core,
    shared: &'a mut Shared,
    rows: &'a mut [Row; ROWS],
    written: u64,
    watch: Watch<W>,
}

impl<W: Wide> Direct<'_, W> {
    #[inline(always)]
    fn overwrite(&mut self, number: usize, value: W) {
        let row = numbered_row(self.core, number);
        self.rows[number] = W::from_row(row).to_row();
        *row = value.to_row();
        self.written |= 1 << number;
    }
}

impl<W: Wide> Machine for Direct<'_, W> {
    type Value = W;

    #[inline(always)]
    fn constant(&mut self, bits: u32) -> W {
        W::splat(bits)
    }

    #[inline(always)]
    fn apply<const I: usize, const O: usize>(
        &mut self,
        kernel: impl Kernel<I, O>,
        inputs: [W; I],
    ) -> [W; O] {
        let outputs = kernel.apply(&self.shared.weights, &mut self.watch, inputs);
        let mut words = [W::splat(0); O];
        for (index, word) in words.iter_mut().enumerate() {
            *word = outputs.word(index);
        }
        words
    }

    #[inline(always)]
    fn read(&mut self, place: Place) -> W {
        W::from_row(place.row(self.core))
    }

    #[inline(always)]
    fn write(&mut self, place: Place, value: W) {
        match place {
            Place::Accumulator(index) => self.overwrite(usize::from(index & 31), value),
            Place::Tas => self.overwrite(TAS, value),
            Place::Status => self.overwrite(STATUS, value),
            Place::Register(_) => unreachable!("a recipe returns its result"),
        }
    }

    #[inline(always)]
    fn draw(&mut self) -> [W; 4] {
        let [a, b, c, d] = &self.core.floating.generators;
        let mut generator = Generator([
            W::from_row(a),
            W::from_row(b),
            W::from_row(c),
            W::from_row(d),
        ]);
        let draw = generator.draw();
        for word in 0..4 {
            self.overwrite(GENERATOR + word, generator.0[word]);
        }
        draw.0
    }

    /// If they differ, those that round to nearest are left to the aux pipe.
    #[inline(always)]
    fn is_stochastic(&mut self) -> bool {
        if self.shared.stochastic.is_none() {
            let control = self.group.get(&self.core.floating.control);
            self.watch
                .refuse(control.mask(FpControl::ESR.bits()).is_zero());
        }
        self.shared.stochastic != Some(false)
    }

    #[inline(always)]
    fn use_weights(&mut self, format: WeightFormat) {
        let others = self.shared.prepare(format, self.group, self.core);
        self.watch.refuse(others);
    }
}

/// Executes an aux half whose sources are whole registers, unless some worker's values are not
/// ordinary. Then the journal must undo or settle it.
#[inline(always)]
pub(super) fn execute<W: Wide>(
    op: AuxOp,
    group: Group<W>,
    core: &mut Core,
    decoded: &Decoded,
    shared: &mut Shared,
    journal: &mut Journal,
) -> bool {
    let ([a, b, c, d], registers, target) = (decoded.aux.read, &core.registers, core.target);
    let sources = [
        group.get(&registers[a]),
        group.get(&registers[b]),
        group.get(&registers[c]),
        group.get(&registers[d]),
    ];
    let result = if let Some(result) = aux_pipe::bitwise(op, sources, W::splat(decoded.aux.imm)) {
        result
    } else {
        let mut direct = Direct {
            group,
            core,
            shared,
            rows: &mut journal.rows,
            written: 0,
            watch: Watch::new(),
        };
        let followed = Recipe::follow(&mut direct, op, decoded, sources, target);
        let amiss = direct.watch.amiss();
        journal.written = direct.written;
        let Some((result, assumed)) = followed else {
            journal.amiss = Row([!0; 8]);
            return false;
        };
        if group.any(amiss) {
            (journal.amiss, journal.assumed) = (amiss.to_row(), assumed);
            journal.result = [result[0].to_row(), result[1].to_row()];
            return false;
        }
        core.assumed |= assumed;
        result
    };
    group.set(&mut core.registers[decoded.aux.write[0]], result[0]);
    group.set(&mut core.registers[decoded.aux.write[1]], result[1]);
    true
}
