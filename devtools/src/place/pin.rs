//! Putting things at the addresses that a case gives.

use std::ops::Range;

use ipu_isa::Address;
use ipu_isa::abi::WORKER_SCRATCH_BYTES;

use super::{Block, Placer, Region, Role};
use crate::case::{Case, Entry, Field, Located, Origin};
use crate::error::Result;

impl Placer {
    pub(super) fn pin(
        &mut self,
        block: &Block,
        address: &Located<Address>,
        case: &Case,
    ) -> Result<()> {
        let (field, start) = (block.field, address.value);
        if field.row_addresses.is_empty() {
            self.pin_data(start..start + block.bytes(), block, address, case)?;
            self.settle(block, start);
        }
        for (row, (address, bytes)) in field.row_addresses.iter().zip(&block.rows).enumerate() {
            let range = address.value..address.value + bytes.len() as u32;
            self.pin_data(range.clone(), block, address, case)?;
            self.settle_row(block, row, range);
        }
        Ok(())
    }

    fn pin_data(
        &mut self,
        range: Range<Address>,
        block: &Block,
        address: &Located<Address>,
        case: &Case,
    ) -> Result<()> {
        let (field, start) = (block.field, range.start);
        let name = format!("`{}`", field.name.value);
        self.check_within(&name, &range, field.ty.is_interleaved(), address)?;
        let align = field.ty.data_align();
        // C++ casts a pointer freely, so that of a statement or function promises nothing.
        if !start.0.is_multiple_of(align) && matches!(case.entry.value, Entry::Vertex { .. }) {
            return address.fail(format!(
                "the type of {name} needs a multiple of {align}, not {start}"
            ));
        }
        let is_alias = |other: &Field| {
            (other.address.as_ref()).is_some_and(|other| other.value == start)
                && [field, other]
                    .iter()
                    .any(|field| field.origin == Origin::Blank)
        };
        self.check_vacant(&name, &range, address, |role| {
            matches!(*role, Role::Field { index, .. } if case.overlap || is_alias(&case.fields[index]))
        })?;
        self.free.take(&(start..range.end + field.padding));
        Ok(())
    }

    fn check_within(
        &self,
        name: &str,
        range: &Range<Address>,
        interleaved: bool,
        address: &Located<Address>,
    ) -> Result<()> {
        let (within, start) = (self.target.memory_for(interleaved), range.start);
        if within.contains(&start) && range.end <= within.end {
            return Ok(());
        }
        let which = match interleaved {
            true => "interleaved memory",
            false => "memory",
        };
        address.fail(format!(
            "{name} ({} bytes at {start}) is not within the {which} of {}, {within:?}",
            range.end.0.wrapping_sub(start.0),
            self.target
        ))
    }

    fn check_vacant(
        &self,
        name: &str,
        range: &Range<Address>,
        address: &Located<Address>,
        may_share: impl Fn(&Role) -> bool,
    ) -> Result<()> {
        let clash = self.regions.iter().find(|other| {
            other.range.start.max(range.start) < other.range.end.min(range.end)
                && !may_share(&other.role)
        });
        let Some(Region { range: taken, role }) = clash else {
            return Ok(());
        };
        let error = address.error(format!("{name} ({range:?}) overlaps {role} ({taken:?})"));
        let help = match role {
            Role::Field { .. } if name.starts_with('`') => {
                "choose another address, or leave it out; `overlap = true` lets fields share bytes"
            }
            _ => "choose another address, or leave it out",
        };
        Err(error.help(help).into())
    }

    /// Takes memory that nothing may share.
    fn pin_alone(
        &mut self,
        name: &str,
        address: &Located<Address>,
        bytes: u32,
        align: u32,
    ) -> Result<Range<Address>> {
        let (start, range) = (address.value, address.value..address.value + bytes);
        self.check_within(name, &range, false, address)?;
        if !start.0.is_multiple_of(align) {
            return address.fail(format!(
                "the address of {name} must be a multiple of {align}, not {start}"
            ));
        }
        self.check_vacant(name, &range, address, |_| false)?;
        self.free.take(&range);
        Ok(range)
    }

    /// The row tables, the vertex state and the stacks, as far as the case pins them.
    pub(super) fn pin_records(&mut self, case: &Case, state_bytes: u32) -> Result<()> {
        for (index, field) in case.fields.iter().enumerate() {
            let entry = field.ty.table_entry_size(self.target);
            if let Some((address, entry)) = field.table_address.as_ref().zip(entry) {
                let role = Role::Table(field.name.value.clone());
                let bytes = entry * field.data.row_bytes().len() as u32;
                let align = field.ty.table_align();
                let range = self.pin_alone(&role.to_string(), address, bytes, align)?;
                self.record(range, role);
                self.fields[index].table = Some(address.value);
            }
        }
        if let Some(address) = &case.launch.state {
            let range = self.pin_alone("the vertex state", address, state_bytes, 4)?;
            self.record(range, Role::State);
        }
        if let Some(address) = &case.launch.stacks {
            self.pin_alone("the stacks", address, super::all_stacks(case), 8)?;
            let mut next = address.value;
            let worker_bases = self.worker_stacks(&mut next, case);
            let stack = self.append(&mut next, super::stack(case), Role::SupervisorStack);
            // A graph's runtime keeps two words above the `$sp` of a vertex.
            self.stacks = Some((Address(stack.end.0 - 8), worker_bases));
        }
        Ok(())
    }

    /// Records a region at `next`, and moves that past it.
    pub(super) fn append(&mut self, next: &mut Address, bytes: u32, role: Role) -> Range<Address> {
        let range = *next..*next + bytes;
        *next = range.end;
        self.record(range.clone(), role);
        range
    }

    /// Appends each worker's stack and scratch space, and returns the bases between them.
    pub(super) fn worker_stacks(&mut self, next: &mut Address, case: &Case) -> super::Bases {
        std::array::from_fn(|worker| {
            self.append(next, super::stack(case), Role::WorkerStack(worker));
            (self.append(next, WORKER_SCRATCH_BYTES, Role::WorkerScratch(worker))).start
        })
    }
}
