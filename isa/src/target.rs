//! The three chips, and the memory map of their tiles.

use crate::Address;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// The size of a memory bank in bytes.
pub const BANK_BYTES: u32 = 16 * 1024;

/// A tile architecture. Later ones compare greater and have every instruction of the earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Target {
    /// Mk1: GC2.
    Ipu1,
    /// Mk2: GC200 and Bow.
    #[default]
    Ipu2,
    /// Mk2 with FP8: C600.
    Ipu21,
}

impl Target {
    /// Every target, oldest first.
    pub const ALL: &[Self] = &[Self::Ipu1, Self::Ipu2, Self::Ipu21];

    /// The name that `--target` takes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ipu1 => "ipu1",
            Self::Ipu2 => "ipu2",
            Self::Ipu21 => "ipu21",
        }
    }

    #[inline]
    const fn by_mark(self, mk1: u32, mk2: u32) -> u32 {
        match self {
            Self::Ipu1 => mk1,
            Self::Ipu2 | Self::Ipu21 => mk2,
        }
    }

    /// The usable tiles of one chip.
    pub const fn tiles(self) -> u32 {
        self.by_mark(1216, 1472)
    }

    /// The usual clock frequency (for ipu2, the GC200's).
    pub const fn clock_hz(self) -> u64 {
        match self {
            Self::Ipu1 => 1_600_000_000,
            Self::Ipu2 => 1_330_000_000,
            Self::Ipu21 => 1_500_000_000,
        }
    }

    /// The largest count that `rpt` takes without cutting it.
    #[inline]
    pub const fn max_repeat(self) -> u32 {
        self.by_mark(0xfff, 0xffff)
    }

    /// The AMP units of a tile. Each has four weight words, and two accumulators in every worker.
    pub const fn amp_units(self) -> u32 {
        self.by_mark(8, 16)
    }

    /// The most floating-point operations of a tile in a cycle, on elements of so many bytes. The
    /// AMP units reach that, and a multiply-accumulate counts as two.
    pub const fn peak_flops(self, element_bytes: u32) -> u32 {
        let products = match element_bytes {
            1 => 8,
            2 => 4,
            _ => 1,
        };
        2 * products * self.amp_units()
    }

    /// All of a tile's memory.
    pub const fn memory(self) -> Range<Address> {
        self.executable().start..self.interleaved().end
    }

    /// Region 0: plain memory, and the only place for code.
    pub const fn executable(self) -> Range<Address> {
        Address(self.by_mark(0x40000, 0x4c000))..self.interleaved().start
    }

    /// Region 1: pairs of banks that alternate every 8 bytes.
    pub const fn interleaved(self) -> Range<Address> {
        Address(self.by_mark(0x60000, 0x80000))..Address(self.by_mark(0x80000, 0xe8000))
    }

    /// The memory element around an address, as `elem()` constraints mean it: one bank in region
    /// 0, and a pair of banks in region 1.
    pub fn element(self, address: Address) -> Option<Range<Address>> {
        let size = BANK_BYTES << u32::from(self.interleaved().contains(&address));
        let start = Address(address.0 & !(size - 1));
        self.memory()
            .contains(&address)
            .then(|| start..start + size)
    }

    /// The size of a tile's memory.
    pub fn memory_bytes(self) -> u32 {
        self.memory().end.0 - self.memory().start.0
    }

    /// Where data may lie, if it must be interleaved or need not be.
    pub fn memory_for(self, interleaved: bool) -> Range<Address> {
        match interleaved {
            true => self.interleaved(),
            false => self.memory(),
        }
    }

    /// `range`, widened to the edges of the memory elements in which it starts and ends.
    pub fn elements(self, range: &Range<Address>) -> Range<Address> {
        let first = self.element(range.start);
        let last = self.element(range.end).filter(|it| it.start < range.end);
        first.map_or(range.start, |it| it.start)..last.map_or(range.end, |it| it.end)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A name that is no target's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown target `{0}`; the targets are ipu1, ipu2 and ipu21")]
pub struct UnknownTarget(String);

impl FromStr for Target {
    type Err = UnknownTarget;
    fn from_str(name: &str) -> Result<Self, UnknownTarget> {
        let found = Self::ALL
            .iter()
            .find(|target| target.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| UnknownTarget(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_element_is_a_bank_or_an_interleaved_pair() {
        let element = |target: Target, address| {
            let range = target.element(Address(address))?;
            Some(range.start.0..range.end.0)
        };
        assert_eq!(element(Target::Ipu2, 0x4bfff), None);
        assert_eq!(element(Target::Ipu2, 0x4c000), Some(0x4c000..0x50000));
        assert_eq!(element(Target::Ipu2, 0x7ffff), Some(0x7c000..0x80000));
        assert_eq!(element(Target::Ipu2, 0x87ff0), Some(0x80000..0x88000));
        assert_eq!(element(Target::Ipu2, 0xe8000), None);
        assert_eq!(element(Target::Ipu1, 0x7fff8), Some(0x78000..0x80000));
    }
}
