//! Counts and strides that lose their upper bits.

use ipu_emulator::Tile;

use crate::finding::{Kind, Site};
use crate::plan::{Flow, STRIDE_BITS, Special};
use crate::registers::{RegisterSet, Slot};
use crate::report::{Details, Report};

/// The registers of one context that hold a single number, as opposed to packed strides.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Numbers(RegisterSet);

impl Numbers {
    /// Checks and follows a completed issue. Neither `rpt` nor a `pace` changes its count or strides.
    #[inline(always)]
    pub(crate) fn issue(&mut self, tile: &Tile, site: Site, flow: &Flow, report: &mut Report) {
        let mut made = RegisterSet::default();
        match flow.special {
            Special::Number(result, sources) if (sources - self.0).is_empty() => {
                made = result.into()
            }
            Special::Repeat(register) => {
                let (count, limit) = (
                    tile.register(site.context, register),
                    tile.target().max_repeat(),
                );
                if count > limit {
                    report.error(Kind::Truncated, site, || long_repeat(count, limit));
                }
            }
            Special::Stride(register) if self.0.contains(Slot::of(register)) => {
                let value = tile.register(site.context, register);
                // A short logical shift of a negative stride clears its top bits.
                let meant = signed(value, u32::BITS - STRIDE_BITS);
                let taken = signed(value, STRIDE_BITS);
                if meant != taken {
                    report.error(Kind::Truncated, site, || Details {
                        message: format!("the stride {meant} in {register} does not fit {STRIDE_BITS} bits, and acts as {taken}"),
                        help: Some("strides run from -512 to 511; a `step` instruction takes any".to_owned()),
                        ..Details::default()
                    });
                }
            }
            _ => {}
        }
        self.0 = (self.0 - flow.written) | made;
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
