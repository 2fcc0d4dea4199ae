//! Which shadows an issue touches. That does not depend on values, so one rehearsal finds it for good.

use std::mem::replace;

use ipu_emulator::{Issue, Tile};
use ipu_isa::Csr;

use super::propagation::{Footprint, Propagation};
use super::shadow::{Shadow, Stamp};
use super::state::{File, Weights};
use crate::plan::Plan;

/// The footprints of an issue.
pub(crate) struct Footprints {
    pub(super) main: Footprint,
    pub(super) aux: Footprint,
    both: Footprint,
}

impl Footprints {
    /// The slots that are undefined after the issue but for its loads, if all that it reads is defined.
    #[inline(always)]
    pub(crate) fn pass(&self, slots: u64, weights: u64) -> Option<u64> {
        (self.both.is_quick(slots, weights)).then_some(slots & !self.both.writes)
    }

    pub(crate) fn new(tile: &Tile, issue: &Issue, plan: &Plan) -> Self {
        let (mut file, mut weights) = (File::DEFINED, Weights::DEFINED);
        let mut shadows = Propagation {
            tile,
            context: issue.context,
            reader: Stamp::NONE,
            file: &mut file,
            weights: &mut weights,
            kept: &mut [Shadow::DEFINED; Csr::ALL.len()],
            footprint: Footprint::EMPTY,
            report: &mut |_, _| {},
        };
        if let Some(main) = &plan.main {
            shadows.stored(&plan.transfer);
            shadows.main(main);
        }
        let main = replace(&mut shadows.footprint, Footprint::EMPTY);
        if let Some(aux) = &plan.aux {
            shadows.aux(aux);
        }
        let aux = shadows.footprint;
        let both = Footprint {
            reads: main.reads | aux.reads,
            weights: main.weights | aux.weights,
            writes: main.writes | aux.writes,
            is_plain: main.is_plain && aux.is_plain,
        };
        Self { main, aux, both }
    }
}
