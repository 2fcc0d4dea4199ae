//! Addresses, local variables, and loads and stores of any type at any alignment.

use super::super::code::Int::{Add, And, Mul, Or, Shl, Shr};
use super::super::code::{Access, Base, Word};
use super::values::{checked_count, is_aggregate, members, word_count};
use super::{Legaliser, Result, Words};
use crate::ir::{self, Type, Value};

/// The most accesses with which a copy or a fill is written out.
const MOST_PIECES: usize = 8;

/// The same access, so many bytes further on.
fn further(access: ir::Access, offset: u32) -> ir::Access {
    let align = 1 << (access.align | offset | 8).trailing_zeros();
    ir::Access { align, ..access }
}

/// The offsets and the accesses that cover so many bytes.
fn pieces(bytes: u32, access: ir::Access) -> impl Iterator<Item = (u32, Access)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let size = further(access, offset)
            .align
            .min(1 << (bytes - offset).checked_ilog2()?);
        offset += size;
        let piece = Access {
            is_volatile: access.is_volatile,
            ..Access::new(size)
        };
        Some((offset - size, piece))
    })
}

impl Legaliser<'_, '_> {
    /// The address of new room in the frame.
    pub(super) fn reserve(&mut self, bytes: u32, align: u32) -> Result<Word> {
        // A narrow store rewrites its whole word, so no two variables share one.
        let start = self.f.frame.locals.next_multiple_of(align.clamp(4, 8));
        let slack = align.saturating_sub(8);
        self.f.frame.locals = start.saturating_add(bytes).saturating_add(slack);
        if self.f.frame.locals > self.f.target.memory_bytes() {
            return Err("the local variables are larger than a tile's memory".into());
        }
        let address = self.f.constant(Base::Locals, start + slack);
        Ok(if slack == 0 {
            address
        } else {
            self.f.with(And, address, align.wrapping_neg())
        })
    }

    pub(super) fn alloca(
        &mut self,
        element: &Type,
        count: Option<&Value>,
        align: u32,
    ) -> Result<Words> {
        let count = count.map(|count| self.word(count)).transpose()?;
        let count = count.map_or(Some(1), |word| self.f.as_number(word));
        let count = count
            .ok_or("the size of a local array must be a constant, since the stack's is fixed")?;
        Ok(vec![
            self.reserve(element.size().saturating_mul(count), align)?,
        ])
    }

    pub(super) fn address(
        &mut self,
        element: &Type,
        pointer: &Value,
        indices: &[Value],
    ) -> Result<Words> {
        if pointer.ty.lanes() > 1 || indices.iter().any(|index| index.ty.lanes() > 1) {
            return Err("vectors of pointers are not supported".into());
        }
        // Constants are gathered, since they can often be part of the load or the store.
        let mut offset = 0_u32;
        let mut without_constant = |this: &Self, word: Word, scale: u32| {
            let (rest, number) = this.f.made_with(word, Add).unwrap_or((word, 0));
            offset = offset.wrapping_add(number.wrapping_mul(scale));
            rest
        };
        let pointer = self.word(pointer)?;
        let (mut address, mut ty, mut fixed) = (without_constant(self, pointer, 1), element, 0_u32);
        for (depth, index) in indices.iter().enumerate() {
            let words = self.value(index)?;
            let index = self.extend(&words, index.ty.bits(), 32, true)[0];
            let number = self.f.as_number(index);
            match ty {
                _ if depth == 0 => {}
                Type::Array(_, element) | Type::Vector(_, element) => ty = element,
                _ => {
                    let member = number
                        .and_then(|it| ty.member(it))
                        .ok_or("a member does not exist")?;
                    (ty, fixed) = (member.0, fixed.wrapping_add(member.1));
                    continue;
                }
            }
            if let Some(number) = number {
                fixed = fixed.wrapping_add(number.wrapping_mul(ty.size()));
                continue;
            }
            let index = without_constant(self, index, ty.size());
            let bytes = self.f.with(Mul, index, ty.size());
            address = self.f.int(Add, address, bytes);
        }
        Ok(vec![self.f.with(Add, address, offset.wrapping_add(fixed))])
    }

    pub(super) fn load(&mut self, ty: &Type, address: Word, access: ir::Access) -> Result<Words> {
        let mut words = Vec::with_capacity(checked_count(ty)?);
        if is_aggregate(ty) {
            for (member, offset) in members(ty) {
                let address = self.f.with(Add, address, offset);
                words.extend(self.load(member, address, further(access, offset))?);
            }
            return Ok(words);
        }
        for (offset, mut piece) in pieces(ty.bits().div_ceil(8), access) {
            let address = self.f.with(Add, address, offset);
            piece.repeats = *ty == Type::Half && piece.bytes == 2;
            let loaded = self.f.load(piece, address);
            match words.last_mut() {
                _ if piece.repeats => return Ok(loaded),
                Some(word) if !offset.is_multiple_of(4) => {
                    let moved = self.f.with(Shl, loaded[0], offset % 4 * 8);
                    *word = self.f.int(Or, *word, moved);
                }
                _ => words.extend(loaded),
            }
        }
        Ok(self.decode(ty, &words))
    }

    pub(super) fn store(
        &mut self,
        ty: &Type,
        mut words: &[Word],
        address: Word,
        access: ir::Access,
    ) -> Result<()> {
        if is_aggregate(ty) {
            for (member, offset) in members(ty) {
                let (own, address) = (
                    words.split_off(..word_count(member)),
                    self.f.with(Add, address, offset),
                );
                self.store(
                    member,
                    own.unwrap_or_default(),
                    address,
                    further(access, offset),
                )?;
            }
            return Ok(());
        }
        let encoding = if *ty == Type::Half {
            words.to_vec()
        } else {
            self.encode(ty, words)
        };
        for (offset, piece) in pieces(ty.bits().div_ceil(8), access) {
            let address = self.f.with(Add, address, offset);
            let mut data = encoding[offset as usize / 4..][..piece.words()].to_vec();
            data[0] = self.f.with(Shr, data[0], offset % 4 * 8);
            self.f.store(piece, address, &data);
        }
        Ok(())
    }

    /// `memcpy`, `memmove` or `memset`, whose operands are both aligned to `align`.
    pub(super) fn move_bytes(
        &mut self,
        name: &str,
        [to, from, count]: [Word; 3],
        align: u32,
    ) -> Result<()> {
        let access = ir::Access {
            align,
            is_volatile: false,
        };
        let all = self
            .f
            .as_number(count)
            .map(|bytes| pieces(bytes, access).take(MOST_PIECES + 1));
        let all: Option<Vec<_>> = all.map(Iterator::collect);
        let Some(all) = all.filter(|all| all.len() <= MOST_PIECES) else {
            let arguments = [[to], [from], [count]];
            let arguments = arguments
                .each_ref()
                .map(|words| (&Type::Pointer, &words[..]));
            return self.call_runtime(name, &Type::Void, &arguments).map(drop);
        };
        for batch in all.chunks(if name == "memmove" { MOST_PIECES } else { 1 }) {
            let read = |&(offset, piece): &(u32, Access)| match name {
                "memset" => vec![self.f.with(Mul, from, 0x0101_0101); piece.words()],
                _ => {
                    let address = self.f.with(Add, from, offset);
                    self.f.load(piece, address)
                }
            };
            let data: Vec<_> = batch.iter().map(read).collect();
            for (&(offset, piece), words) in batch.iter().zip(data) {
                let address = self.f.with(Add, to, offset);
                self.f.store(piece, address, &words);
            }
        }
        Ok(())
    }
}
