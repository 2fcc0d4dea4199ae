//! Counts and strides that lose their upper bits.

use ipu_emulator::{Issue, Tile};
use ipu_isa::{Register, Target};

use crate::finding::Kind;
use crate::plan::{Flow, STRIDE_BITS, Special};
use crate::registers::{RegisterSet, Slot};
use crate::report::{Details, Report};

/// The registers of one context that hold a single number, as opposed to packed strides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Numbers(RegisterSet);

/// A register of which an issue takes only the low bits.
#[derive(Clone, Copy)]
pub(crate) enum Narrowed {
    Count(Register),
    Stride(Register),
}

impl Narrowed {
    #[inline(always)]
    pub(crate) const fn register(self) -> Register {
        let (Self::Count(register) | Self::Stride(register)) = self;
        register
    }

    #[inline(always)]
    pub(crate) fn fits(self, value: u32, target: Target) -> bool {
        match self {
            Self::Count(_) => value <= target.max_repeat(),
            Self::Stride(_) => meant_stride(value) == signed(value, STRIDE_BITS),
        }
    }
}

impl Numbers {
    /// Checks and follows a completed issue. Neither `rpt` nor a `pace` changes its count or strides.
    #[inline(always)]
    pub(crate) fn issue(&mut self, tile: &Tile, issue: &Issue, flow: &Flow, report: &mut Report) {
        if let Some(narrowed) = self.narrowed(flow) {
            let value = tile.register(issue.context, narrowed.register());
            if !narrowed.fits(value, tile.target()) {
                report.error(Kind::Truncated, issue.into(), || match narrowed {
                    Narrowed::Count(_) => long_repeat(value, tile.target().max_repeat()),
                    Narrowed::Stride(register) => long_stride(value, register),
                });
            }
        }
        self.follow(flow);
    }

    /// What an issue could truncate.
    #[inline(always)]
    pub(crate) fn narrowed(self, flow: &Flow) -> Option<Narrowed> {
        match flow.special {
            Special::Repeat(register) => Some(Narrowed::Count(register)),
            Special::Stride(register) if self.0.contains(Slot::of(register)) => {
                Some(Narrowed::Stride(register))
            }
            _ => None,
        }
    }

    #[inline(always)]
    pub(crate) fn follow(&mut self, flow: &Flow) {
        let made = match flow.special {
            Special::Number(result, sources) if (sources - self.0).is_empty() => result.into(),
            _ => RegisterSet::default(),
        };
        self.0 = (self.0 - flow.written) | made;
    }
}

/// A short logical shift of a negative stride clears its top bits.
fn meant_stride(value: u32) -> i32 {
    signed(value, u32::BITS - STRIDE_BITS)
}

fn long_stride(value: u32, register: Register) -> Details {
    let (meant, taken) = (meant_stride(value), signed(value, STRIDE_BITS));
    Details {
        message: format!(
            "the stride {meant} in {register} does not fit {STRIDE_BITS} bits, and acts as {taken}"
        ),
        help: Some("strides run from -512 to 511; a `step` instruction takes any".to_owned()),
        ..Details::default()
    }
}

/// The low `bits` of `value`, sign-extended.
fn signed(value: u32, bits: u32) -> i32 {
    value.cast_signed() << (u32::BITS - bits) >> (u32::BITS - bits)
}

fn long_repeat(count: u32, limit: u32) -> Details {
    let signed = count.cast_signed();
    let help = match signed {
        ..0 => "branch around the loop when there is too little work for it".to_owned(),
        _ => format!("this chip repeats at most {limit} times; split the loop, or use `brnzdec`"),
    };
    Details {
        message: format!(
            "the `rpt` count {signed} does not fit {} bits, and acts as {}",
            limit.count_ones(),
            count & limit
        ),
        help: Some(help),
        ..Details::default()
    }
}
