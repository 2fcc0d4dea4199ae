//! Keeping the two sides of each constraint in different memory elements.

use std::ops::Range;

use ipu_host::RoomRequest;
use ipu_isa::Address;
use ipu_isa::abi::Storage;

use super::{Density, Placer, Role};
use crate::case::Case;
use crate::error::Result;

impl Placer {
    /// The bytes that `storage` has been given so far.
    fn ranges<'a>(
        &'a self,
        storage: Storage,
        case: &'a Case,
    ) -> impl Iterator<Item = &'a Range<Address>> {
        let regions = self
            .regions
            .iter()
            .filter(move |region| match (&region.role, storage) {
                (Role::Field { index, .. }, Storage::Data(wanted)) => *index == wanted,
                (Role::Table(name), Storage::Table(index)) => {
                    *name == case.fields[index].name.value
                }
                _ => false,
            });
        regions.map(|region| &region.range)
    }

    /// The runs of memory elements that hold `storage`, lowest first.
    fn elements(&self, storage: Storage, case: &Case, padding: u32) -> Vec<Range<Address>> {
        let around = |range: &Range<Address>| {
            let reach = range.start..(range.end + padding).min(self.target.memory().end);
            (!reach.is_empty()).then(|| self.target.elements(&reach))
        };
        let mut runs: Vec<_> = self.ranges(storage, case).filter_map(around).collect();
        runs.sort_by_key(|run| run.start);
        runs.dedup_by(|next, run| {
            let joins = next.start <= run.end;
            if joins {
                run.end = run.end.max(next.end);
            }
            joins
        });
        runs
    }

    /// Refuses pinned addresses that break a constraint.
    pub(super) fn check_pins(&self, case: &Case) -> Result<()> {
        for (constraint, text) in &case.constraints {
            let [a, b] = constraint.map(|side| self.elements(side, case, 0));
            let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
            let mut shared = pairs.map(|(a, b)| a.start.max(b.start)..a.end.min(b.end));
            let shared = shared.find(|shared| !shared.is_empty());
            let [first, second] = constraint
                .map(|(Storage::Data(index) | Storage::Table(index))| &case.fields[index]);
            let address = match constraint[1] {
                Storage::Data(_) => &second.address,
                Storage::Table(_) => &second.table_address,
            };
            if let (Some(shared), Some(address)) = (shared, address) {
                let (first, second) = (&first.name.value, &second.name.value);
                let error = address.error(format!(
                    "`{first}` and `{second}` share a memory element ({shared:?}), against `{}`",
                    text.value
                ));
                let error = error.help("choose another address, or leave it out");
                return Err(error
                    .note("the constraint is here", text.error("").at)
                    .into());
            }
        }
        Ok(())
    }

    /// The elements of all that `storage` must avoid. A read ahead can conflict too, so padding
    /// counts.
    fn barred(&self, storage: Storage, case: &Case) -> Vec<Range<Address>> {
        let pairs = case.constraints.iter().map(|it| it.0);
        let sides = pairs.filter(|sides| sides.contains(&storage)).flatten();
        let elements = |side @ (Storage::Data(index) | Storage::Table(index))| {
            self.elements(side, case, case.fields[index].padding)
        };
        sides.flat_map(elements).collect()
    }

    /// Finds room for the data or the table of a field.
    pub(super) fn allocate_for(
        &mut self,
        storage: Storage,
        case: &Case,
        request: &RoomRequest,
        density: Density,
    ) -> Result<Address> {
        let (Storage::Data(index) | Storage::Table(index)) = storage;
        let name = &case.fields[index].name;
        if let Some(start) = self.allocate(request, density, self.barred(storage, case)) {
            return Ok(start);
        }
        name.fail(match self.free.lowest(request) {
            Some(_) => format!("there is no room on the tile for `{}` in memory elements that its constraints allow", name.value),
            None => self.no_room(&format!("`{}`", name.value), request),
        })
    }
}
