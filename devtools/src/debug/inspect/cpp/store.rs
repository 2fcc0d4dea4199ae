//! Setting C++ values, and finding the places that hold them.

use std::collections::BTreeMap;

use ipu_emulator::Context;
use ipu_isa::{Address, Register};

use super::object::{Object, Seat, Storage};
use super::ty::{Kind, MAX_DEPTH};
use crate::data::Literal;
use crate::debug::inspect::View;
use crate::debug::inspect::error::{ExprError, Result, unsuitable};
use crate::debug::inspect::operator::{exactly, real};
use crate::debug::{Edit, Place};

/// The most bytes that count of a variable which is not wholly in memory.
pub(super) const MAX_SCATTERED: u32 = 4096;

/// New bytes and register values.
#[derive(Default)]
struct Changes {
    memory: BTreeMap<Address, u8>,
    registers: BTreeMap<(Context, Register), u32>,
}

impl Changes {
    fn into_edits(self) -> Vec<Edit> {
        let registers = self.registers.into_iter();
        let mut edits: Vec<_> = registers
            .map(|((context, register), bits)| Edit::Register(context, register, bits))
            .collect();
        for (address, byte) in self.memory {
            match edits.last_mut() {
                Some(Edit::Memory(start, bytes)) if *start + bytes.len() as u32 == address => {
                    bytes.push(byte);
                }
                _ => edits.push(Edit::Memory(address, vec![byte])),
            }
        }
        edits
    }
}

impl View<'_> {
    /// The memory and registers that hold an object now. A pointer that an expression has worked out
    /// stands for what it points to.
    pub(in crate::debug::inspect) fn places_of(self, object: &Object) -> Result<Vec<Place>> {
        let (image, size) = (self.image(), object.size(self.image()));
        if let Storage::Result(_) = object.storage {
            return match self.element_of(object, 0) {
                Some(target) => self.places_of(&target?),
                None => unsuitable("only variables, memory and registers can be watched"),
            };
        }
        if let Some(start) = object.address(image) {
            self.tile.read(start, size as usize)?;
            return Ok(vec![Place::Memory(start..start + size)]);
        }
        let mut places = Vec::new();
        for seat in (0..size.min(MAX_SCATTERED)).filter_map(|byte| object.seat(image, byte)) {
            match (seat, places.last_mut()) {
                (Seat::Memory(byte), Some(Place::Memory(range))) if range.end == byte => {
                    range.end = byte + 1;
                }
                (Seat::Memory(byte), _) => places.push(Place::Memory(byte..byte + 1)),
                (Seat::Register(context, register, _), _) => {
                    places.push(Place::Register(context, register));
                }
                (Seat::Constant(_) | Seat::Saved(..), _) => {}
            }
        }
        places.dedup();
        match places.is_empty() {
            true => Err(self.not_in_memory(object)),
            false => Ok(places),
        }
    }

    /// The single numbers in an object, in order. A union gives those of its first member.
    pub(in crate::debug::inspect) fn leaves(self, object: &Object) -> Result<Vec<Object>> {
        let (mut leaves, mut pending) = (Vec::new(), vec![(object.clone(), 0)]);
        let memory = self.tile.target().memory();
        let mut budget = 2 * (memory.end.0 - memory.start.0) as usize;
        while let Some((object, depth)) = pending.pop() {
            let parts: Vec<_> = match self.kind(&object) {
                Kind::Array(_, count) => (0..count)
                    .take(budget)
                    .map_while(|index| self.element_of(&object, index.into()))
                    .collect(),
                Kind::Struct { is_union } => (object.ty.members(self.image()).iter())
                    .take(if is_union { 1 } else { budget })
                    .map(|member| object.member(member))
                    .collect(),
                _ => {
                    leaves.push(object);
                    continue;
                }
            };
            budget = budget.saturating_sub(parts.len());
            if budget == 0 || depth == MAX_DEPTH {
                return unsuitable("that value is larger than tile memory");
            }
            for part in parts.into_iter().rev() {
                pending.push((self.open(part?)?, depth + 1));
            }
        }
        Ok(leaves)
    }

    /// The edits that give each of these single numbers a value.
    pub(in crate::debug::inspect) fn set_leaves(
        self,
        leaves: &[Object],
        numbers: impl Iterator<Item = Literal>,
    ) -> Result<Vec<Edit>> {
        let mut changes = Changes::default();
        for (leaf, number) in leaves.iter().zip(numbers) {
            let (bits, mask) = self.encode(leaf, number)?;
            for index in 0..leaf.size(self.image()) {
                let [bits, mask] = [bits, mask].map(|it| (it >> (8 * index)) as u8);
                self.change(leaf, index, |old| old & !mask | bits & mask, &mut changes)?;
            }
        }
        Ok(changes.into_edits())
    }

    /// The bits of a number in the bytes of an object, and the mask of those that are its own.
    fn encode(self, leaf: &Object, number: Literal) -> Result<(u128, u128)> {
        let value = match (self.kind(leaf), number) {
            (Kind::Double, Literal::Bits(bits)) => return Ok((bits.into(), !0)),
            (Kind::Double, _) => return Ok((real(number).to_bits().into(), !0)),
            (kind, _) => match kind.scalar() {
                Some(scalar) => exactly(number, scalar)?,
                None => self.bits_of(leaf)?,
            },
        };
        let Some(bits) = &leaf.bits else {
            return Ok((value.bits().into(), !0));
        };
        let (integer, values) = (value.to_integer().unwrap_or(0), 1i128 << bits.len().min(64));
        let is_signed = value.scalar().is_signed_integer() && !matches!(number, Literal::Bits(_));
        let least = if is_signed { -values / 2 } else { 0 };
        if !(least..least + values).contains(&integer) {
            let most = least + values - 1;
            return unsuitable(format!("that field holds {least} to {most}, not {integer}"));
        }
        let [integer, mask] = [integer, values - 1].map(|it| it.cast_unsigned() << bits.start);
        Ok((integer, mask))
    }

    fn change(
        self,
        leaf: &Object,
        index: u32,
        new: impl Fn(u8) -> u8,
        changes: &mut Changes,
    ) -> Result<()> {
        let name = || self.name_of(leaf);
        match leaf
            .seat(self.image(), index)
            .ok_or_else(|| self.gone(leaf))?
        {
            seat @ Seat::Memory(address) => {
                let byte = changes.memory.entry(address).or_insert(self.byte(seat)?);
                *byte = new(*byte);
            }
            Seat::Register(_, register, _) if !register.is_writable() => {
                return Err(ExprError::ReadOnly(register));
            }
            Seat::Register(context, register, byte) => {
                let word = changes.registers.entry((context, register));
                let word = word.or_insert(self.tile.register(context, register));
                let mut bytes = word.to_le_bytes();
                bytes[byte as usize] = new(bytes[byte as usize]);
                *word = u32::from_le_bytes(bytes);
            }
            Seat::Saved(register, _) => {
                return unsuitable(format!(
                    "`{}` is in {register}, which the call may have put aside; `finish` first",
                    name()
                ));
            }
            Seat::Constant(_) if matches!(leaf.storage, Storage::Result(_)) => {
                return unsuitable("only variables, memory and registers can be set");
            }
            Seat::Constant(_) => {
                return unsuitable(format!(
                    "`{}` is a constant in the code here; `optimize = 0` keeps it in memory",
                    name()
                ));
            }
        }
        Ok(())
    }
}
