//! The `R_COLOSSUS_*` relocations, one row of data each.

/// A field that takes an address which only the linker knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Relocation {
    /// Of the field's first byte in its section. For an instruction, of the word.
    pub(crate) offset: u32,
    pub(crate) kind: RelocationKind,
    pub(crate) target: RelocationTarget,
    pub(crate) addend: i32,
}

/// What a relocation's addend is added to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RelocationTarget {
    /// `Object::symbols[_]`.
    Symbol(usize),
    /// The start of `Object::sections[_]`, which serves labels that have no symbol.
    Section(usize),
    /// Nothing: the addend is the whole value.
    Absolute,
}

/// How a value goes into a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct RelocationKind {
    /// The ELF relocation type.
    pub(crate) number: u32,
    /// The name, after `R_COLOSSUS_`.
    pub(crate) name: &'static str,
    /// Bytes in the little-endian unit that holds the field.
    pub(crate) size: usize,
    /// The field's bits in that unit, filled from the lowest up.
    pub(crate) mask: u64,
    /// Low bits of the value that must be zero, and are not stored.
    pub(crate) shift: u32,
    /// Whether the value counts from the start of tile memory.
    pub(crate) relative: bool,
}

/// Why a value cannot go into a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum FieldError {
    #[error("the field holds {low:#x} to {high:#x}")]
    OutOfRange { low: u64, high: u64 },
    #[error("the field holds only multiples of {0}")]
    Misaligned(u32),
}

const fn row(
    number: u32,
    name: &'static str,
    size: usize,
    mask: u64,
    shift: u32,
) -> RelocationKind {
    RelocationKind {
        number,
        name,
        size,
        mask,
        shift,
        relative: false,
    }
}

impl RelocationKind {
    pub(crate) const NONE: Self = row(0, "NONE", 0, 0, 0);
    pub(crate) const ABS_8: Self = row(1, "8", 1, 0xff, 0);
    pub(crate) const ABS_16: Self = row(2, "16", 2, 0xffff, 0);
    pub(crate) const ABS_20: Self = row(3, "20", 4, 0xf_ffff, 0);
    pub(crate) const ABS_32: Self = row(4, "32", 4, 0xffff_ffff, 0);
    pub(crate) const ABS_64: Self = row(5, "64", 8, u64::MAX, 0);
    pub(crate) const RELATIVE_16_S2: Self = row(6, "RELATIVE_16_S2", 2, 0xffff, 2).relative();
    pub(crate) const ABS_18_S2: Self = row(7, "18_S2", 4, 0x3_ffff, 2);
    pub(crate) const ABS_19_S2: Self = row(8, "19_S2", 4, 0x7_ffff, 2);
    pub(crate) const RUN: Self = row(9, "RUN", 4, 0xf_0fff, 2).relative();
    pub(crate) const ABS_21: Self = row(17, "21", 4, 0x1f_ffff, 0);

    const ALL: [Self; 14] = [
        Self::NONE,
        Self::ABS_8,
        Self::ABS_16,
        Self::ABS_20,
        Self::ABS_32,
        Self::ABS_64,
        Self::RELATIVE_16_S2,
        Self::ABS_18_S2,
        Self::ABS_19_S2,
        Self::RUN,
        row(14, "16_S3", 2, 0xffff, 3),
        row(15, "16_S4", 2, 0xffff, 4),
        row(16, "16_S5", 2, 0xffff, 5),
        Self::ABS_21,
    ];

    const fn relative(self) -> Self {
        Self {
            relative: true,
            ..self
        }
    }

    /// The kind with this ELF relocation type.
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.number == number)
    }

    /// The kind with this name, such as `R_COLOSSUS_16`.
    pub(crate) fn from_name(name: &str) -> Option<&'static Self> {
        let name = name.strip_prefix("R_COLOSSUS_")?;
        Self::ALL.iter().find(|kind| kind.name == name)
    }

    /// Stores `value` in the field at the start of `bytes`, which must hold `self.size` bytes.
    /// `base` is the start of tile memory.
    pub(crate) fn apply(self, value: i64, base: u32, bytes: &mut [u8]) -> Result<(), FieldError> {
        let low = if self.relative { u64::from(base) } else { 0 };
        let bits = self.mask.count_ones();
        if (1..64).contains(&bits) {
            let high = low + (((1 << bits) - 1) << self.shift);
            if !u64::try_from(value).is_ok_and(|value| (low..=high).contains(&value)) {
                return Err(FieldError::OutOfRange { low, high });
            }
        }
        if value.trailing_zeros() < self.shift {
            return Err(FieldError::Misaligned(1 << self.shift));
        }
        let mut rest = (value.cast_unsigned() - low) >> self.shift;
        for bit in (0..64).filter(|bit| self.mask >> bit & 1 == 1) {
            let byte = &mut bytes[bit / 8];
            *byte = *byte & !(1 << (bit % 8)) | u8::from(rest & 1 == 1) << (bit % 8);
            rest >>= 1;
        }
        Ok(())
    }
}
