//! The loops that ran: what a pass of each took, beside what its code says that it should.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use ipu_asm::Image;
use ipu_isa::{Address, Mode};

use super::functions::Functions;
use super::sites::{Key, Site};
use super::{Tally, Use};
use crate::analysis::{self, Analysis};

/// A loop that ran, in one kind of context.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Loop {
    /// The addresses of its first and its last instruction.
    pub addresses: RangeInclusive<Address>,
    /// The place in [`Profile::functions`](super::Profile::functions) of the function that it is in.
    pub function: usize,
    /// Who ran it.
    pub mode: Mode,
    /// How often its first or its last instruction issued, whichever is more, in all contexts together.
    pub passes: u64,
    /// Its instructions, with those of inner loops, and without those of what it calls.
    pub tally: Tally,
    /// Its static cost and bound, unless those are for the other kind of context.
    pub expected: Option<analysis::Loop>,
    /// The instruction whose line stands for it.
    pub(super) heading: Key,
}

impl Loop {
    /// The mean cost of a pass, in a worker's slots or the supervisor's cycles.
    pub fn cost(&self) -> f64 {
        let cost = match self.mode {
            Mode::Worker => self.tally.of(Use::WorkerIssue) + self.tally.of(Use::Latency),
            Mode::Supervisor => self.tally.cycles(),
        };
        cost.0 as f64 / self.passes as f64
    }

    /// That cost in words, such as `4 slots` or `12.5 cycles`.
    pub(super) fn cost_in_words(&self) -> String {
        let unit = match self.mode {
            Mode::Worker => "slot",
            Mode::Supervisor => "cycle",
        };
        ipu_host::numbers::counted((self.cost() * 100.0).round() / 100.0, unit)
    }
}

/// `sites` are in order of address. The costliest loop comes first.
pub(super) fn measure(
    sites: &[&Site],
    image: &Image,
    analysis: &Analysis,
    functions: &Functions,
) -> Vec<Loop> {
    let mut loops = Vec::new();
    for found in &analysis.loops {
        let [first, last] = [found.items.start, found.items.end - 1]
            .map(|item| Address(analysis.items[item].address));
        let within = &sites[sites.partition_point(|site| site.key.pc < first)
            ..sites.partition_point(|site| site.key.pc <= last)];
        for mode in [Mode::Worker, Mode::Supervisor] {
            let own = Vec::from_iter(
                within
                    .iter()
                    .copied()
                    .filter(|site| site.key.mode() == mode),
            );
            let issues_at = |pc: Address| -> u64 {
                let there = own.iter().filter(|site| site.key.pc == pc);
                there.map(|site| site.issues()).sum()
            };
            let passes = issues_at(first).max(issues_at(last));
            if passes > 0 {
                let heading = heading(&own, image);
                loops.push(Loop {
                    addresses: first..=last,
                    function: functions.places[&heading],
                    mode,
                    passes,
                    tally: own.iter().map(|site| site.tally()).sum(),
                    expected: (found.mode == mode).then(|| found.clone()),
                    heading,
                });
            }
        }
    }
    loops.sort_by_key(|it| Reverse(it.tally.cycles()));
    loops
}

/// The instruction whose line stands for a loop. In assembly that is the first. A compiler reorders
/// them, so there it is the one with the earliest line in the outermost function, which is mostly the `for`.
fn heading(sites: &[&Site], image: &Image) -> Key {
    let rank = |key: &Key| {
        let depth = image.frames_at(key.pc).len();
        let line = image
            .line_at(key.pc)
            .filter(|_| depth > 0)
            .map(|it| it.line);
        (key.caller.is_some(), depth, line)
    };
    let keys = sites.iter().map(|site| site.key);
    keys.min_by_key(rank)
        .expect("a loop that has passes has instructions")
}
