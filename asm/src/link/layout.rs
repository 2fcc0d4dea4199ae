//! Where each kept section goes: code in input order, then constants, variables and zeros.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use ipu_isa::{Address, Target};

use super::error::Problem;
use super::{LinkOptions, SectionId};
use crate::object::{Object, SectionKind};

/// How far past an instruction the supervisor fetches. A data access to an element under that
/// window conflicts with the fetch (manual 4.1.6.2).
const FETCH_AHEAD: u32 = 64;

pub(super) struct Layout {
    /// In order of address.
    placed: Vec<(SectionId, Address)>,
    positions: BTreeMap<SectionId, usize>,
}

impl Layout {
    pub(super) fn new(
        objects: &[Object],
        kept: &BTreeSet<SectionId>,
        target: Target,
        options: &LinkOptions,
    ) -> Result<Self, Problem> {
        let of_kinds = |kinds: &[SectionKind]| -> Vec<SectionId> {
            let of_kind = |&kind| kept.iter().filter(move |id| id.get(objects).kind == kind);
            kinds.iter().flat_map(of_kind).copied().collect()
        };
        let mut placed = Vec::new();
        let mut place = |what, ids: &[SectionId], start, room| {
            let (addresses, end) = pack(objects, ids, start, room, what)?;
            placed.extend(ids.iter().copied().zip(addresses));
            Ok(start..end)
        };

        let base = options.base.unwrap_or(target.executable().start);
        let code = place(
            "code",
            &of_kinds(&[SectionKind::Code]),
            base,
            target.executable(),
        )?;
        let after_code = match target.element(code.end + (FETCH_AHEAD - 1)) {
            Some(element) if !code.is_empty() => element.end,
            _ => base,
        };
        let data = of_kinds(&[
            SectionKind::ReadOnly,
            SectionKind::Data,
            SectionKind::Zeroed,
        ]);
        let data = place(
            "data",
            &data,
            options.data_base.unwrap_or(after_code),
            target.memory(),
        )?;
        if code.start < data.end && data.start < code.end {
            return Err(Problem::in_options(format!(
                "the data ({} to {}) overlaps the code ({} to {})",
                data.start, data.end, code.start, code.end
            )));
        }

        placed.sort_by_key(|&(id, address)| (address, !id.get(objects).bytes.is_empty()));
        let positions = placed
            .iter()
            .enumerate()
            .map(|(position, &(id, _))| (id, position))
            .collect();
        Ok(Self { placed, positions })
    }

    pub(super) fn placed(&self) -> &[(SectionId, Address)] {
        &self.placed
    }

    /// The index of a section in [`Self::placed`], unless it was dropped.
    pub(super) fn position(&self, id: SectionId) -> Option<usize> {
        self.positions.get(&id).copied()
    }

    pub(super) fn address(&self, id: SectionId) -> Option<Address> {
        Some(self.placed[self.position(id)?].1)
    }
}

/// The addresses of sections laid end to end from `start`, and the address after the last.
fn pack(
    objects: &[Object],
    ids: &[SectionId],
    start: Address,
    room: Range<Address>,
    what: &str,
) -> Result<(Vec<Address>, Address), Problem> {
    let Range {
        start: low,
        end: high,
    } = room;
    if !room.contains(&start) {
        return Err(Problem::in_options(format!(
            "{what} cannot start at {start}: it must lie between {low} and {high}"
        )));
    }
    let mut end = u64::from(start.0);
    let mut addresses = Vec::new();
    for section in ids.iter().map(|id| id.get(objects)) {
        end = end.next_multiple_of(section.align.into());
        addresses.push(Address(end as u32));
        end += section.bytes.len() as u64;
    }
    if end > high.0.into() {
        let (size, space) = (end - u64::from(start.0), high.0 - start.0);
        let message = format!(
            "the {what} takes {size} bytes, but only {space} lie between {start} and {high}"
        );
        return Err(Problem::new(message).help(
            "only sections that no entry leads to are dropped: name fewer entries, or at least one",
        ));
    }
    Ok((addresses, Address(end as u32)))
}
