//! Expressions as things to watch and to set.

use ipu_host::numbers::counted;
use ipu_isa::abi::Scalar;
use ipu_isa::{Address, Register, RegisterFile};

use super::View;
use super::cpp::Kind;
use super::error::{ExprError, Result, unsuitable};
use super::expr::{Assignment, Expr};
use super::item::{Home, Item, Stored, Type, value_of};
use super::operator::exactly;
use super::tree::Node;
use crate::data::Literal;
use crate::debug::{Edit, Place};

impl View<'_> {
    /// What holds an expression's value, for a watchpoint. A bare address stands for the element
    /// or word there, and a label with a `.size` for that many bytes.
    pub fn places(self, expr: &Expr) -> Result<Vec<Place>> {
        let mut places = Vec::new();
        let item = self.item(&expr.root)?;
        if let Item::Object(object) = &item {
            return self.places_of(object);
        }
        for mut piece in item.pieces() {
            if let Home::Result(_) = piece.home {
                piece = self.contents(&piece.into())?;
                if let Node::Name(name) = &*expr.root
                    && let Some(label) = self.info.image.symbol(name).filter(|it| it.size > 0)
                {
                    piece.ty = Type::Array(Scalar::U8.into(), label.size);
                }
            }
            let size = piece.bytes(self.tile)?.len() as u32;
            match piece.home {
                Home::Memory if size == 0 => {}
                Home::Memory => {
                    let start = Address(piece.offset);
                    places.push(Place::Memory(start..start + size));
                }
                Home::Registers(context, group) => {
                    let words = group
                        .registers()
                        .take((piece.offset + size).div_ceil(4) as usize);
                    let words = words.skip(piece.offset as usize / 4);
                    places.extend(words.map(|register| Place::Register(context, register)));
                }
                _ => {
                    return unsuitable(
                        "only memory and the `$m` and `$a` registers can be watched",
                    );
                }
            }
        }
        match places.is_empty() {
            true => unsuitable(format!("`{expr}` has no elements")),
            false => Ok(places),
        }
    }

    /// The edits that carry out an assignment. One value fills a whole array.
    pub fn edits(self, assignment: &Assignment) -> Result<Vec<Edit>> {
        let target = self.item(&assignment.target.root)?;
        if let Item::Object(object) = &target {
            let leaves = self.leaves(object)?;
            let is_pointer = matches!(self.kind(object), Kind::Pointer(_));
            return self.set_leaves(&leaves, self.values(assignment, leaves.len(), is_pointer)?);
        }
        let pieces = target.pieces();
        let count = |piece: &Stored| (piece.ty.size() / piece.ty.scalar().size()) as usize;
        let wanted: usize = pieces.iter().map(count).sum();
        let is_word = wanted == 1 && pieces.iter().all(|piece| piece.home != Home::Memory);
        let mut numbers = self.values(assignment, wanted, is_word)?;
        let mut edits = Vec::new();
        for piece in pieces {
            let mut bytes = piece.bytes(self.tile)?.into_owned();
            let slots = bytes.chunks_exact_mut(piece.ty.scalar().size() as usize);
            for (slot, number) in slots.zip(&mut numbers) {
                let old = value_of(Scalar::U64, slot).bits();
                let bits = encode(piece.ty, old, number)?.to_le_bytes();
                slot.copy_from_slice(&bits[..slot.len()]);
            }
            edits.extend(self.store(piece, bytes)?);
        }
        Ok(edits)
    }

    /// The numbers that an assignment gives to a target that holds `wanted` of them. As in C, an
    /// array gives its address to a target that can be a pointer.
    fn values(
        self,
        assignment: &Assignment,
        wanted: usize,
        can_point: bool,
    ) -> Result<impl Iterator<Item = Literal>> {
        let (value, mut numbers) = (self.item(&assignment.value.root)?, Vec::new());
        let is_array = match &value {
            Item::Object(object) => self.pointee_of(object).is_some(),
            value => value.array().is_some(),
        };
        match can_point && is_array {
            true => numbers.push(self.number(&value)?),
            false => self.flatten(&value, wanted.max(1), &mut numbers)?,
        }
        if numbers.len() != 1 && numbers.len() != wanted {
            let given = if numbers.len() > wanted {
                "more".to_owned()
            } else {
                numbers.len().to_string()
            };
            let (target, wanted) = (&assignment.target, counted(wanted, "value"));
            return unsuitable(format!("`{target}` holds {wanted}, not {given}"));
        }
        Ok(numbers.into_iter().cycle())
    }

    /// Appends the numbers in an item, but stops once there are more than `most`.
    fn flatten(self, item: &Item, most: usize, numbers: &mut Vec<Literal>) -> Result<()> {
        match (item, item.len()) {
            (Item::Number(number), _) => numbers.push(*number),
            (Item::Object(object), _) => {
                for leaf in self.leaves(object)? {
                    numbers.push(self.number_of(&leaf)?);
                }
            }
            (_, None) => numbers.push(self.number(item)?),
            (_, Some(count)) => {
                for element in (0..count).filter_map(|index| item.get(index as i128)) {
                    if numbers.len() > most {
                        break;
                    }
                    self.flatten(&element?, most, numbers)?;
                }
            }
        }
        Ok(())
    }

    fn store(self, piece: Stored, bytes: Vec<u8>) -> Result<Vec<Edit>> {
        let start = piece.offset as usize;
        let edit = |index: usize, bits| match piece.home {
            Home::Registers(context, group) => {
                let register =
                    Register::new(group.first().file(), group.first().number() + index as u8);
                match register.is_writable() {
                    true => Ok(Edit::Register(context, register, bits)),
                    false => Err(ExprError::ReadOnly(register)),
                }
            }
            Home::Csr(context, csr) => Ok(Edit::Csr(context, csr, bits)),
            Home::Accumulators(worker) => Ok(Edit::Accumulator(worker, index, bits)),
            Home::Weights => unsuitable("the weights cannot be set"),
            Home::Memory | Home::Result(_) => {
                unsuitable("only memory and registers can be set; `*` gives what is at an address")
            }
        };
        if let Some(address) = piece.address() {
            let edit = (!bytes.is_empty()).then_some(Edit::Memory(address, bytes));
            return Ok(edit.into_iter().collect());
        }
        let (first, end) = (start / 4, (start + bytes.len()).div_ceil(4));
        let around = Stored {
            offset: 4 * first as u32,
            ty: Type::Words(RegisterFile::Main, (end - first) as u32),
            ..piece
        };
        let mut words = around.bytes(self.tile)?.into_owned();
        words[start % 4..][..bytes.len()].copy_from_slice(&bytes);
        let words = words
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word));
        (first..)
            .zip(words)
            .map(|(index, bits)| edit(index, bits))
            .collect()
    }
}

/// The new bits of one number of a type, which had the bits `old`.
fn encode(ty: Type, old: u64, number: Literal) -> Result<u64> {
    let scalar = match (ty, number) {
        // An `$m` register is signed or not, as the value needs.
        (Type::Words(RegisterFile::Main, _), Literal::Integer(0..)) => Scalar::U32,
        _ => ty.scalar(),
    };
    let bits = exactly(number, scalar)?.bits();
    match ty {
        Type::Bits { width, .. } if bits >> width != 0 => unsuitable(format!(
            "that field holds 0 to {}, not {bits}",
            (1 << width) - 1
        )),
        Type::Bits { shift, width } => Ok(old & !(((1 << width) - 1) << shift) | bits << shift),
        _ => Ok(bits),
    }
}
