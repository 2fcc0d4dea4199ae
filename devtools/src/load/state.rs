//! The bytes that a case puts in memory: its data, row tables and vertex state.

use ipu_emulator::Tile;
use ipu_isa::abi::{Binding, StateLayout};
use ipu_isa::{Address, Target};

use crate::case::{Case, Field, Origin};
use crate::error::Result;
use crate::place::Placement;

/// The data of every field that has some, with its address.
pub(super) fn data<'a>(case: &'a Case, placement: &Placement) -> Vec<(Address, &'a [u8])> {
    let fields = case.fields.iter().zip(&placement.fields);
    let given = fields.filter(|(field, _)| field.origin == Origin::Given);
    let rows = given.flat_map(|(field, place)| place.rows.iter().zip(field.data.row_bytes()));
    rows.map(|(span, bytes)| (span.address, bytes)).collect()
}

/// Refuses fields that give different data for bytes which they share. `tile` holds the last.
pub(super) fn check_overlaps(case: &Case, placement: &Placement, tile: &Tile) -> Result<()> {
    let fields = case.fields.iter().zip(&placement.fields);
    for (field, place) in fields.filter(|(field, _)| case.overlap && field.origin == Origin::Given)
    {
        for (span, given) in place.rows.iter().zip(field.data.row_bytes()) {
            let held = tile.read(span.address, given.len())?;
            if let Some(offset) = held.iter().zip(given).position(|(a, b)| a != b) {
                let (name, address) = (&field.name.value, span.address + offset as u32);
                let error = (field.name).error(format!(
                    "`{name}` shares the byte at {address} with a field or row that has other data for it"
                ));
                let help = "give both the same values, or give one of them only `len`";
                return Err(error.help(help).into());
            }
        }
    }
    Ok(())
}

/// Where the field with this index points on a worker, if it is a pointer.
pub(super) fn pointer(
    index: usize,
    case: &Case,
    placement: &Placement,
    worker: usize,
) -> Option<Address> {
    let offset = case.offsets.iter().find(|it| it.field == index);
    let start = placement.fields.get(index)?.rows.first()?.address;
    Some(start + offset.map_or(0, |it| it.by_worker[worker]))
}

/// The bytes of a plain value on a worker.
pub(super) fn value(field: &Field, case: &Case, placement: &Placement, worker: usize) -> Vec<u8> {
    let Origin::Packed(pointers) = &field.origin else {
        return field.bytes_on(worker).to_vec();
    };
    let addresses = [0, 1, 2].map(|position| {
        (pointers.get(position))
            .and_then(|&index| pointer(index, case, placement, worker))
            .unwrap_or(Address(0))
    });
    ipu_emulator::pack_addresses(addresses)
        .map(u32::to_le_bytes)
        .concat()
}

/// The vertex state and the tables that it points to, each with its address.
pub(super) fn records(
    case: &Case,
    target: Target,
    layout: &StateLayout,
    placement: &Placement,
) -> Result<Vec<(Address, Vec<u8>)>> {
    let mut records = Vec::new();
    for ((field, place), &offset) in case
        .fields
        .iter()
        .zip(&placement.fields)
        .zip(layout.offsets())
    {
        let explain = |error| field.name.error(format!("`{}`: {error}", field.name.value));
        let (value, mut record) = (
            value(field, case, placement, 0),
            vec![0; field.ty.size(target) as usize],
        );
        let binding = Binding::new(&value, place.table, &place.rows);
        (field.ty.pack(target, binding, &mut record)).map_err(explain)?;
        records.push((placement.state + offset, record));
        if let Some((address, size)) = place.table.zip(field.ty.table_entry_size(target)) {
            let mut table = vec![0; size as usize * place.rows.len()];
            field
                .ty
                .pack_table(target, &place.rows, &mut table)
                .map_err(explain)?;
            records.push((address, table));
        }
    }
    Ok(records)
}
