//! Undefined bits in control and status registers.

use super::Use;
use super::bits::Word;
use super::propagation::Propagation;
use super::shadow::{Shadow, any};
use crate::registers::Slot;
use ipu_isa::{Csr, FpControl};

/// `$FP_CLR.ZAACC`.
const ZERO_ACCUMULATORS: u32 = 1 << 3;
/// The bit of `$CR` that clears the weights.
const ZERO_WEIGHTS: u32 = 1 << 2;
pub(super) const ADDRESS: u32 = 0xf_ffff;

/// The slot of a CSR that instructions depend on, and the bits that it stores.
fn slot(csr: Csr) -> Option<(Slot, u32)> {
    Some(match csr {
        Csr::Tas => (Slot::TAS, !0),
        Csr::Cccsload => (Slot::CCCSLOAD, ADDRESS),
        Csr::FpSts => (Slot::STATUS, 0),
        Csr::FpCtl | Csr::FpIctl => (Slot::MODES[0], FpControl::all().bits()),
        Csr::FpNfmt | Csr::FpInfmt => (Slot::MODES[1], 3),
        Csr::FpScl | Csr::FpIscl => (Slot::MODES[2], 0x3f),
        Csr::Prng0Low => (Slot::GENERATOR[0], !0),
        Csr::Prng0High => (Slot::GENERATOR[1], !0),
        Csr::Prng1Low => (Slot::GENERATOR[2], !0),
        Csr::Prng1High => (Slot::GENERATOR[3], !0),
        _ => return None,
    })
}

/// Whether a write leaves a CSR as it is.
fn is_read_only(csr: Csr) -> bool {
    use Csr::*;
    matches!(
        csr,
        Pc | Wsr | VertexBase | WorkerBase | RepeatCount | RepeatFirst | RepeatEnd
    ) || matches!(
        csr,
        CountL | CountU | FpSts | Ssr | TileId | ScountL | ScountU | CtxtSts
    )
}

impl Propagation<'_> {
    pub(super) fn read_csr(&mut self, csr: Option<Csr>) -> Shadow {
        csr.map_or(Shadow::DEFINED, |csr| match slot(csr) {
            Some((slot, _)) => self.get(slot),
            None => {
                self.footprint.is_plain &= is_read_only(csr);
                self.kept[csr as usize]
            }
        })
    }

    pub(super) fn write_csr(&mut self, csr: Option<Csr>, word: Word) {
        use Csr::*;
        let Some(csr) = csr.filter(|&csr| !is_read_only(csr)) else {
            return;
        };
        match (csr, slot(csr)) {
            (FpNfmt, _) => {
                let formats = self.get(Slot::MODES[1]).only(1) | word.shadow.only(2);
                self.set(Slot::MODES[1], formats);
            }
            (_, Some((slot, bits))) => self.set(slot, word.shadow.only(bits)),
            (PrngSeed, _) => {
                for slot in Slot::GENERATOR {
                    self.set(slot, any([word.shadow]));
                }
            }
            (FpClr, _) => self.clear(word),
            (Cr, _) => {
                self.footprint.is_plain = false;
                self.require(word.shadow.only(7), Use::Branch);
                if word.least() & ZERO_WEIGHTS != 0 {
                    self.weights.clear();
                }
            }
            (Worker0Base | Worker1Base | Worker2Base | Worker3Base | Worker4Base, _)
            | (Worker5Base, _) => self.require(word.shadow.only(ADDRESS), Use::Address),
            _ => {
                self.footprint.is_plain = false;
                self.kept[csr as usize] = word.shadow;
            }
        }
    }

    /// A write to `$FP_CLR`.
    fn clear(&mut self, word: Word) {
        let status = self.get(Slot::STATUS).only(!word.least());
        self.set(Slot::STATUS, status | word.shadow.only(7));
        for slot in (0..32).map(Slot::accumulator) {
            // The value decides whether they are written, so the issue is plain only if they are defined.
            self.footprint.reads |= slot.bit();
            if word.least() & ZERO_ACCUMULATORS != 0 {
                self.set(slot, Shadow::DEFINED);
            }
            self.taint(slot, any([word.shadow.only(ZERO_ACCUMULATORS)]));
        }
    }
}
