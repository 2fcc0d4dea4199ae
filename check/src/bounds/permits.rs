//! A quick way to the zones that each worker has been found to use, less the barred words.

use std::ops::Range;

use ipu_emulator::Context;
use ipu_isa::{Address, WORKERS};

use crate::ranges::Zone;

/// No access crosses a multiple of this.
const GRAIN: u32 = 16;
/// Enough for the memory of every target.
const GRAINS: usize = 1 << 16;
/// The most grains that are entered at once.
const STRETCH: usize = 256;
const READS: u16 = 1;
const WRITES: u16 = 1 << 8;

/// For each grain, the workers for which it lies in a zone, and those for which that is writable.
#[derive(Clone, Debug, Default)]
pub(crate) struct Permits {
    grains: Option<Box<[u16; GRAINS]>>,
    /// By context: what has been entered.
    entered: [Vec<Range<usize>>; 8],
}

impl Permits {
    /// Given an address for each worker: a bit for each whose zone has been entered, and one for each
    /// whose zone is also writable.
    #[inline(always)]
    pub(crate) fn find(&self, addresses: &[u32; 8]) -> [u8; 2] {
        let Some(grains) = &self.grains else {
            return [0; 2];
        };
        let grain = |worker: usize| grains[(addresses[worker] / GRAIN) as usize % GRAINS];
        let own = (0..WORKERS).map(|worker| grain(worker) & (READS | WRITES) << worker);
        own.fold(0, |all, bits| all | bits).to_le_bytes()
    }

    /// Enters the whole grains of a zone around an address, unless that is at the zone's edge.
    pub(crate) fn enter(&mut self, worker: Context, zone: Zone, address: Address) {
        let whole = zone.start.0.div_ceil(GRAIN) as usize..(zone.end.0 / GRAIN) as usize;
        let grain = (address.0 / GRAIN) as usize;
        if !whole.contains(&grain) || grain >= GRAINS {
            return;
        }
        let first = grain - grain % STRETCH;
        let range = whole.start.max(first)..whole.end.min(first + STRETCH);
        let bits = (READS | if zone.is_writable { WRITES } else { 0 }) << worker.index();
        let grains = (self.grains).get_or_insert_with(|| {
            let zeros = vec![0; GRAINS].into_boxed_slice();
            zeros.try_into().expect("that is its length")
        });
        (grains[range.clone()].iter_mut()).for_each(|grain| *grain |= bits);
        self.entered[worker.index()].push(range);
    }

    /// Forgets the zones of a context.
    pub(super) fn clear(&mut self, context: Context) {
        let Some(grains) = &mut self.grains else {
            return;
        };
        let kept = !((READS | WRITES) << context.index());
        for range in self.entered[context.index()].drain(..) {
            grains[range].iter_mut().for_each(|grain| *grain &= kept);
        }
    }
}
