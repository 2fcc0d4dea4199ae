//! The local variables of compiled C++: reads of unset ones, and indexes beyond arrays.
//!
//! A checking build announces its variables and accesses with probes, which
//! `compiler/src/front/probes/` writes and documents. Other code has none.

mod explain;
mod variable;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ipu_emulator::{Context, Issue, Tile};
use ipu_isa::{CO_ISSUE, Register};

use crate::defined::Defined;
use crate::finding::{Kind, Site};
use crate::report::Report;
pub(crate) use explain::SET_IT;
pub use variable::Declaration;
pub(crate) use variable::Variable;

/// `add $mzero, $m0, 0x7d00`, and the bits of it that give a probe's register and code.
const MARKER: u32 = 0x220f_7d00;
const REGISTER_SHIFT: u32 = 20;
const CODE: u32 = 0xf;

/// The bytes on each side of an array that belong to no variable.
const GAP: u32 = 8;

/// What the program does with some bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// It needs their value.
    Read,
    Load,
    Store,
    CopyFrom,
    CopyTo,
}

/// A variable whose frame exists.
#[derive(Clone, Debug)]
struct Live {
    start: u32,
    /// The bytes on each side that belong to no other.
    gap: u32,
    owner: Context,
    variable: Arc<Variable>,
}

impl Live {
    fn end(&self) -> u32 {
        self.start.saturating_add(self.variable.size)
    }

    /// The addresses that can only be meant for it.
    fn reach(&self) -> Range<u32> {
        self.start.saturating_sub(self.gap)..self.end().saturating_add(self.gap)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Locals {
    /// By the start of their reach.
    live: BTreeMap<u32, Live>,
    /// For each context, the latest operands of its probes.
    operands: [[u32; 3]; 8],
    /// Whether its next access is through an index that has been reported.
    has_strayed: [bool; 8],
}

impl Locals {
    #[inline(always)]
    pub(crate) fn is_probe(issue: &Issue) -> bool {
        issue.words()[0] & !(CO_ISSUE | 15 << REGISTER_SHIFT | CODE) == MARKER
    }

    /// A context starts a vertex, with no frames.
    pub(crate) fn enter(&mut self, context: Context) {
        self.live.retain(|_, it| it.owner != context);
    }

    /// Takes one instruction of a probe.
    #[cold]
    pub(crate) fn probe(
        &mut self,
        tile: &Tile,
        issue: &Issue,
        defined: &mut Defined,
        report: &mut Report,
    ) {
        let (word, site) = (issue.words()[0], Site::from(issue));
        let register = Register::m((word >> REGISTER_SHIFT & 15) as u8);
        let operands = &mut self.operands[site.context.index()];
        *operands = [
            operands[1],
            operands[2],
            tile.register(site.context, register),
        ];
        let [first, second, last] = *operands;
        let mut variable = || defined.variable(last, || Variable::read(tile, last));
        let used = match word & CODE {
            1 => return self.add(second, site.context, variable(), GAP),
            2 => return self.remove(second, variable()),
            3 => {
                let size = variable().map_or(0, |it| it.size);
                return defined.unset(second..second.saturating_add(size), last);
            }
            4 => return self.index(site, first, second, last, last < second, report),
            5 => return self.index(site, first, second, last, last <= second, report),
            6 => Use::Read,
            7 => Use::Load,
            8 => Use::Store,
            9 => Use::CopyFrom,
            10 => Use::CopyTo,
            11 => return self.add(second, site.context, variable(), 0),
            _ => return,
        };
        let (size, lane) = (last.wrapping_sub(second), site.context.index());
        let bytes = second..second.saturating_add(size);
        if std::mem::take(&mut self.has_strayed[lane]) || size == 0 {
            return;
        }
        let live = self.around(first).or_else(|| self.around(second));
        if let Some(live) = live.filter(|it| it.variable.has_array && !holds(it, &bytes, used)) {
            report.error(Kind::OutOfBounds, site, || {
                explain::outside(live, &bytes, used)
            });
        } else if used == Use::Read
            && let Some(variable) = defined.take_unset(bytes)
        {
            report.error(Kind::Uninitialized, site, || {
                explain::unset(&variable, live, second)
            });
        }
    }

    fn around(&self, address: u32) -> Option<&Live> {
        let (_, live) = self.live.range(..=address).next_back()?;
        live.reach().contains(&address).then_some(live)
    }

    fn add(&mut self, start: u32, owner: Context, variable: Option<Arc<Variable>>, gap: u32) {
        // Room that is borrowed may be a variable already.
        if let Some(variable) = variable.filter(|_| gap > 0 || self.around(start).is_none()) {
            let live = Live {
                start,
                gap: if variable.has_array { gap } else { 0 },
                owner,
                variable,
            };
            self.live.insert(live.reach().start, live);
        }
    }

    fn remove(&mut self, start: u32, variable: Option<Arc<Variable>>) {
        if let Some(live) = self.around(start)
            && variable.is_some_and(|it| Arc::ptr_eq(&it, &live.variable))
        {
            self.live.remove(&live.reach().start);
        }
    }

    fn index(
        &mut self,
        site: Site,
        array: u32,
        length: u32,
        index: u32,
        is_allowed: bool,
        report: &mut Report,
    ) {
        let lane = site.context.index();
        if !is_allowed
            && !self.has_strayed[lane]
            && let Some(live) = self.around(array)
        {
            report.error(Kind::OutOfBounds, site, || {
                explain::index(live, array, length, index)
            });
            self.has_strayed[lane] = true;
        }
    }
}

/// Whether an access stays within a variable. A tile stores whole words, so code may use the whole
/// of a last word that is only partly the variable's.
fn holds(live: &Live, bytes: &Range<u32>, used: Use) -> bool {
    let end = match used {
        Use::CopyFrom | Use::CopyTo => live.end(),
        _ => live.end().saturating_add(3) & !3,
    };
    (live.start..live.end()).contains(&bytes.start) && bytes.end <= end
}
