//! How values lie in words.
//!
//! An integer has as many words as it needs, lowest first, and is extended with zeros. A half is
//! the low half of its word, and the high half holds a like value, so that no instruction computes
//! on garbage. Lanes of 8 and 16 bits are packed as in memory. Other lanes, and the members of a
//! struct or an array, follow one another.

use std::ops::Range;

use super::super::code::{Int, Word};
use super::{Legaliser, MOST_WORDS, Result, Words};
use crate::ir::{Binary, Cast, Type, Value, ValueKind};

/// The bits of each lane, if several share a word.
fn packed_bits(ty: &Type) -> Option<u32> {
    matches!(ty, Type::Vector(..))
        .then(|| ty.lane().bits())
        .filter(|bits| matches!(bits, 8 | 16))
}

pub(super) fn word_count(ty: &Type) -> usize {
    match ty {
        Type::Array(count, element) => (*count as usize).saturating_mul(word_count(element)),
        Type::Struct(layout) => {
            (layout.members.iter()).fold(0, |sum: usize, it| sum.saturating_add(word_count(&it.0)))
        }
        Type::Vector(lanes, lane) if packed_bits(ty).is_none() => {
            *lanes as usize * word_count(lane)
        }
        _ => ty.bits().div_ceil(32) as usize,
    }
}

/// The members of a struct or an array, with their offsets. Other types have none.
pub(super) fn members(ty: &Type) -> impl Iterator<Item = (&Type, u32)> {
    (0..MOST_WORDS as u32).map_while(|index| ty.member(index))
}

pub(super) fn is_aggregate(ty: &Type) -> bool {
    matches!(ty, Type::Struct(_) | Type::Array(..))
}

pub(super) fn member_words(mut ty: &Type, path: &[u32]) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in path {
        start += (members(ty).take(index as usize))
            .map(|it| word_count(it.0))
            .sum::<usize>();
        ty = ty.member(index).ok_or("a member does not exist")?.0;
    }
    Ok(start..start + word_count(ty))
}

pub(super) fn checked_count(ty: &Type) -> Result<usize> {
    let count = word_count(ty);
    let fits = count <= MOST_WORDS && (is_aggregate(ty) || ty.lane().bits() <= 1024);
    fits.then_some(count)
        .ok_or_else(|| format!("a value of {} bytes is too large to hold", ty.size()))
}

impl Legaliser<'_, '_> {
    pub(super) fn value(&mut self, value: &Value) -> Result<Words> {
        let (ty, count) = (&value.ty, checked_count(&value.ty)?);
        let words = match &value.kind {
            ValueKind::Local(local) => self.values[local.0 as usize]
                .clone()
                .ok_or("a value is used before it is made")?,
            ValueKind::Global(name) => {
                self.check_address_of(name)?;
                let symbol = self.program.symbol(self.job, name, self.f.place)?;
                vec![self.f.symbol(symbol, 0)]
            }
            ValueKind::Bits(words) => {
                let bits: Words = words.iter().map(|&word| self.f.number(word)).collect();
                self.decode(ty, &bits)
            }
            ValueKind::Zero | ValueKind::Undefined => vec![self.f.number(0); count],
            ValueKind::Elements(elements) => {
                let lanes = elements
                    .iter()
                    .map(|it| self.value(it))
                    .collect::<Result<Vec<_>>>()?;
                self.join(ty, &lanes)
            }
            ValueKind::Bytes(bytes) => bytes.iter().map(|&it| self.f.number(it.into())).collect(),
            ValueKind::Expression(op) => self.operation(op, ty, None)?,
        };
        (words.len() == count)
            .then_some(words)
            .ok_or_else(|| "a value does not fit its type".into())
    }

    /// The lowest word of a value.
    pub(super) fn word(&mut self, value: &Value) -> Result<Word> {
        self.value(value)?
            .first()
            .copied()
            .ok_or_else(|| "a value is empty".into())
    }

    /// New words, for a value that is held as this module says.
    pub(super) fn fresh(&mut self, ty: &Type) -> Result<Words> {
        let words: Words = (0..checked_count(ty)?).map(|_| self.f.word()).collect();
        if let (Type::Int(bits), Some(&top)) = (ty, words.last()) {
            self.f[top].zeros = !(u32::MAX >> (bits.wrapping_neg() % 32));
        }
        Ok(words)
    }

    /// The lanes of a vector, or a scalar as one lane.
    pub(super) fn split(&mut self, ty: &Type, words: &[Word]) -> Vec<Words> {
        let Some(bits) = packed_bits(ty) else {
            return words
                .chunks(word_count(ty.lane()).max(1))
                .map(<[_]>::to_vec)
                .collect();
        };
        let lane = |index: u32| {
            let (word, shift) = (words[(index * bits / 32) as usize], index * bits % 32);
            vec![match (ty.lane(), shift) {
                (Type::Half, 0) => self.f.int(Int::Lows, word, word),
                (Type::Half, _) => self.f.int(Int::Highs, word, word),
                _ => {
                    let moved = self.f.with(Int::Shr, word, shift);
                    self.f.with(Int::And, moved, (1 << bits) - 1)
                }
            }]
        };
        (0..ty.lanes()).map(lane).collect()
    }

    pub(super) fn join(&mut self, ty: &Type, lanes: &[Words]) -> Words {
        let lanes = lanes.concat();
        let Some(bits) = packed_bits(ty) else {
            return lanes;
        };
        let word = |lanes: &[Word]| match lanes {
            &[low, high] if bits == 16 => self.f.int(Int::Lows, low, high),
            _ => (lanes.iter().zip(0..).skip(1)).fold(lanes[0], |word, (&lane, index)| {
                let moved = self.f.with(Int::Shl, lane, 8 * index);
                self.f.int(Int::Or, word, moved)
            }),
        };
        lanes.chunks(32 / bits as usize).map(word).collect()
    }

    /// A value of type `ty`, each lane of which comes from that lane of the operands.
    pub(super) fn each_lane(
        &mut self,
        ty: &Type,
        operands: &[(&Type, &[Word])],
        mut compute: impl FnMut(&mut Self, &[Words]) -> Result<Words>,
    ) -> Result<Words> {
        let operands: Vec<_> = operands.iter().map(|it| self.split(it.0, it.1)).collect();
        let lanes = (0..ty.lanes() as usize).map(|index| {
            let lanes: Option<Vec<_>> = operands.iter().map(|it| it.get(index).cloned()).collect();
            compute(self, &lanes.ok_or("vectors differ in length")?)
        });
        let lanes = lanes.collect::<Result<Vec<_>>>()?;
        Ok(self.join(ty, &lanes))
    }

    /// The encoding of a scalar or a vector, as an integer.
    pub(super) fn encode(&mut self, ty: &Type, words: &[Word]) -> Words {
        let (bits, lane_bits) = (ty.bits(), ty.lane().bits());
        if ty.lanes() == 1 || packed_bits(ty).is_some() || lane_bits.is_multiple_of(32) {
            return self.resize(words, bits);
        }
        let mut whole = self.resize(&[], bits);
        for (lane, index) in self.split(ty, words).iter().zip(0..) {
            let (lane, count) = (self.resize(lane, bits), self.f.number(index * lane_bits));
            let moved = self.shift(Binary::Shl, bits, &lane, count);
            whole = self.bitwise(Int::Or, &whole, &moved);
        }
        whole
    }

    /// The value with this encoding. Bits beyond the type's are ignored.
    pub(super) fn decode(&mut self, ty: &Type, encoding: &[Word]) -> Words {
        let (bits, lane_bits) = (ty.bits(), ty.lane().bits());
        let mut words = self.resize(encoding, bits);
        if let (Type::Half, 16, Some(last)) = (ty.lane(), bits % 32, words.last_mut()) {
            *last = self.f.int(Int::Lows, *last, *last);
        }
        if ty.lanes() == 1 || packed_bits(ty).is_some() || lane_bits.is_multiple_of(32) {
            return words;
        }
        let lane = |index| {
            let count = self.f.number(index * lane_bits);
            let moved = self.shift(Binary::LShr, bits, &words, count);
            self.resize(&moved, lane_bits)
        };
        (0..ty.lanes()).flat_map(lane).collect()
    }

    pub(super) fn cast(&mut self, cast: Cast, value: &Value, to: &Type) -> Result<Words> {
        let (from, words) = (&value.ty, self.value(value)?);
        let (from_bits, to_bits) = (from.lane().bits(), to.lane().bits());
        checked_count(to)?;
        match (cast, self.mask_of(value)) {
            (Cast::Bits, _) => {
                let encoding = self.encode(from, &words);
                Ok(self.decode(to, &encoding))
            }
            (Cast::SignExtend, Some((bits, mask))) if bits == to_bits => Ok(self.decode(to, &mask)),
            (Cast::Resize | Cast::SignExtend, _) => {
                self.each_lane(to, &[(from, &words)], |this, lanes| {
                    Ok(this.extend(&lanes[0], from_bits, to_bits, cast == Cast::SignExtend))
                })
            }
            _ => self.convert(cast, from, &words, to),
        }
    }

    pub(super) fn extract_element(&mut self, vector: &Value, index: &Value) -> Result<Words> {
        let (words, index) = (self.value(vector)?, self.word(index)?);
        let mut lanes = self.split(&vector.ty, &words).into_iter();
        let first = lanes.next().ok_or("a vector is empty")?;
        Ok(lanes.zip(1..).fold(first, |chosen, (lane, number)| {
            let is_it = self.f.with(Int::Eq, index, number);
            self.select(is_it, &lane, &chosen)
        }))
    }

    pub(super) fn insert_element(
        &mut self,
        vector: &Value,
        new: &Value,
        index: &Value,
    ) -> Result<Words> {
        let (words, new, index) = (self.value(vector)?, self.value(new)?, self.word(index)?);
        let mut lanes = self.split(&vector.ty, &words);
        for (lane, number) in lanes.iter_mut().zip(0..) {
            // A lane that the source leaves undefined gets a value that is safe to compute on.
            let is_it = match vector.kind {
                ValueKind::Undefined => self.f.number(1),
                _ => self.f.with(Int::Eq, index, number),
            };
            *lane = self.select(is_it, &new, lane);
        }
        Ok(self.join(&vector.ty, &lanes))
    }

    pub(super) fn shuffle(
        &mut self,
        ty: &Type,
        x: &Value,
        y: &Value,
        mask: &[Option<u32>],
    ) -> Result<Words> {
        let mut lanes = Vec::new();
        for source in [x, y] {
            let words = self.value(source)?;
            lanes.extend(self.split(&source.ty, &words));
        }
        let any = mask.iter().flatten().next().copied().unwrap_or(0);
        let picked = mask
            .iter()
            .map(|index| lanes.get(index.unwrap_or(any) as usize).cloned());
        let picked: Option<Vec<_>> = picked.collect();
        Ok(self.join(ty, &picked.ok_or("a lane does not exist")?))
    }
}
