//! The costs of lines and loops, to show at the ends of lines.

use std::collections::BTreeMap;

use foldhash::HashMap;
use ipu_asm::SourceLine;
use ipu_host::numbers::counted;
use ipu_isa::Mode;

use super::{Position, View};
use crate::analysis::Analysis;

/// A remark on a line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hint {
    /// The end of the line.
    pub at: Position,
    /// The remark.
    pub label: String,
    /// More about it, as plain text.
    pub details: Option<String>,
}

pub(super) fn find(view: &View, analysis: &Analysis) -> Vec<Hint> {
    let mut is_here = HashMap::default();
    let mut is_here = |at: &SourceLine| {
        *is_here
            .entry(at.file.clone())
            .or_insert_with(|| view.is(&at.file))
    };
    let slots =
        slots(analysis, &mut is_here)
            .into_iter()
            .map(|(line, (least, most))| match counted(most, "slot") {
                slots if least < most => (line, format!("{least} to {slots}"), None),
                slots => (line, slots, None),
            });
    let loops = loops(analysis, &mut is_here)
        .into_iter()
        .map(|(line, kinds)| match &kinds[..] {
            [(headline, details)] => (line, format!("loop: {headline}"), Some(details.clone())),
            _ => {
                let all = Vec::from_iter(
                    kinds
                        .iter()
                        .map(|(headline, details)| format!("{headline}; {details}")),
                );
                let label = format!("loop: {} (1 of {} kinds)", kinds[0].0, kinds.len());
                (line, label, Some(all.join("\n")))
            }
        });
    let mut hints = Vec::from_iter(slots.chain(loops).filter_map(|(line, label, details)| {
        let line = line.checked_sub(1)?;
        let at = view.text.range(line, 0..view.text.line(line)?.len()).end;
        Some(Hint { at, label, details })
    }));
    hints.sort_by_key(|hint| hint.at);
    hints
}

/// A line, and then the calls and includes that led to it.
fn trail(source: &SourceLine) -> impl Iterator<Item = &SourceLine> {
    std::iter::once(source).chain(source.expansions().map(|step| &step.at))
}

/// The fewest and the most slots of all the worker code that each line makes, in one call of the
/// macro that it is in. A bundle counts where it ends.
fn slots(
    analysis: &Analysis,
    is_here: &mut impl FnMut(&SourceLine) -> bool,
) -> BTreeMap<u32, (u64, u64)> {
    // A copy of a line is known by the number of the copy that led to it.
    let mut copies = HashMap::<(Option<usize>, &str, u32), usize>::default();
    let mut sums = HashMap::<(u32, usize), u64>::default();
    for (index, item) in analysis.items.iter().enumerate() {
        let source = item.halves().last().and_then(|half| half.source.as_ref());
        let Some(source) = source.filter(|_| analysis.mode(index) != Some(Mode::Supervisor)) else {
            continue;
        };
        let mut outer = None;
        for at in Vec::from_iter(trail(source)).into_iter().rev() {
            let count = copies.len();
            let copy = *copies.entry((outer, &at.file, at.line)).or_insert(count);
            if is_here(at) {
                *sums.entry((at.line, copy)).or_default() += analysis.slots(index);
            }
            outer = Some(copy);
        }
    }
    let mut lines = BTreeMap::new();
    for ((line, _), sum) in sums {
        let (least, most) = lines.entry(line).or_insert((sum, sum));
        (*least, *most) = (sum.min(*least), sum.max(*most));
    }
    lines
}

/// The different headlines and details of the loops that start at each line.
fn loops(
    analysis: &Analysis,
    is_here: &mut impl FnMut(&SourceLine) -> bool,
) -> BTreeMap<u32, Vec<(String, String)>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for it in &analysis.loops {
        if let Some(at) = it.source.iter().flat_map(trail).find(|at| is_here(at)) {
            let (kinds, kind) = (
                lines.entry(at.line).or_default(),
                (it.headline(), it.details()),
            );
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
    }
    lines
}
