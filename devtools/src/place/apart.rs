//! Keeping the two sides of each constraint in different memory elements.

use std::ops::Range;

use ipu_isa::Address;

use super::free::{FreeMemory, Request};
use super::{Density, Placer, Role};
use crate::case::{Case, Storage};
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

    /// The memory elements that hold `storage`, whose rows lie one after another.
    fn elements(&self, storage: Storage, case: &Case, padding: u32) -> Option<Range<Address>> {
        let start = self.ranges(storage, case).map(|range| range.start).min()?;
        let end = self.ranges(storage, case).map(|range| range.end).max()? + padding;
        let last = Address(end.min(self.target.memory().end).0 - 1);
        (start < end).then_some(self.target.element(start)?.start..self.target.element(last)?.end)
    }

    /// Refuses pinned addresses that break a constraint.
    pub(super) fn check_pins(&self, case: &Case) -> Result<()> {
        for constraint in &case.constraints {
            let [Some(a), Some(b)] = constraint.sides.map(|side| self.elements(side, case, 0))
            else {
                continue;
            };
            let shared = a.start.max(b.start)..a.end.min(b.end);
            let [first, second] = constraint
                .sides
                .map(|(Storage::Data(index) | Storage::Table(index))| &case.fields[index]);
            if let (false, Some(address)) = (shared.is_empty(), &second.address) {
                let (first, second) = (&first.name.value, &second.name.value);
                let error = address.error(format!(
                    "`{first}` and `{second}` share a memory element ({shared:?}), against `{}`",
                    constraint.text.value
                ));
                let error = error.help("choose another address, or leave it out");
                return Err(error
                    .note("the constraint is here", constraint.text.error("").at)
                    .into());
            }
        }
        Ok(())
    }

    /// The free memory outside the elements of all that `storage` must avoid. A read ahead can
    /// conflict too, so padding counts.
    fn allowed(&self, storage: Storage, case: &Case) -> FreeMemory {
        let mut free = self.free.clone();
        for constraint in case
            .constraints
            .iter()
            .filter(|constraint| constraint.sides.contains(&storage))
        {
            for side @ (Storage::Data(index) | Storage::Table(index)) in constraint.sides {
                if let Some(elements) = self.elements(side, case, case.fields[index].padding) {
                    free.take(&elements);
                }
            }
        }
        free
    }

    /// Finds room for the data or the table of a field.
    pub(super) fn allocate_for(
        &mut self,
        storage: Storage,
        case: &Case,
        request: &Request,
        density: Density,
    ) -> Result<Address> {
        let (Storage::Data(index) | Storage::Table(index)) = storage;
        let name = &case.fields[index].name;
        if let Some(start) = self.allowed(storage, case).allocate(request, density) {
            self.free.take(&(start..start + request.bytes));
            return Ok(start);
        }
        name.fail(match self.free.clone().lowest(request) {
            Some(_) => format!("there is no room on the tile for `{}` in memory elements that its constraints allow", name.value),
            None => self.no_room(&format!("`{}`", name.value), request),
        })
    }
}
