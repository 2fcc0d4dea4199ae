//! Tile memory: its bytes, and the rules that an address must obey.

use crate::Cause;
use ipu_isa::{Address, BANK_BYTES, Target};
use memmap2::MmapMut;
use std::alloc::{Layout, handle_alloc_error};
use std::ops::Range;
use std::sync::Mutex;

/// Every target's memory lies below this, so a masked address needs no bounds check.
const SPACE: usize = 1 << 20;
const PAGE: usize = 4096;

/// The whole address space of a tile. Address 0 is unmapped on every target.
pub(crate) type Ram = [u8; SPACE];

/// A range of bytes that is not all tile memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{len} bytes at {address} do not fit the memory of an {target} tile, {:?}", .target.memory())]
pub struct OutsideMemory {
    address: Address,
    len: usize,
    target: Target,
}

/// Zeroed bytes that take up host memory only once they are written.
pub(crate) struct Memory(Option<MmapMut>);

/// A few mappings are used again, since a short run would spend most of its time in page faults.
static SPARE: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());
const MOST_SPARE: usize = 16;

impl Drop for Memory {
    fn drop(&mut self) {
        if let Ok(mut spare) = SPARE.try_lock()
            && spare.len() < MOST_SPARE
        {
            spare.extend(self.0.take());
        }
    }
}

impl Memory {
    pub(crate) fn new() -> Self {
        let Some(mut map) = SPARE.try_lock().ok().and_then(|mut spare| spare.pop()) else {
            let map = MmapMut::map_anon(SPACE);
            return Self(Some(
                map.unwrap_or_else(|_| handle_alloc_error(Layout::new::<Ram>())),
            ));
        };
        for page in map.chunks_mut(PAGE).filter(|page| **page != [0; PAGE]) {
            page.fill(0);
        }
        Self(Some(map))
    }

    #[inline(always)]
    pub(crate) fn ram(&self) -> &Ram {
        let map = self.0.as_ref().and_then(|map| map.first_chunk());
        map.expect("the mapping has this size")
    }

    #[inline(always)]
    pub(crate) fn ram_mut(&mut self) -> &mut Ram {
        let map = self.0.as_mut().and_then(|map| map.first_chunk_mut());
        map.expect("the mapping has this size")
    }

    /// A copy in which untouched pages stay untouched.
    pub(crate) fn copy(&self, target: Target) -> Self {
        let mut copy = Self::new();
        let used = indices(target.memory());
        let from = self.ram()[used.clone()].chunks(PAGE);
        for (from, to) in from.zip(copy.ram_mut()[used].chunks_mut(PAGE)) {
            if from != [0; PAGE] {
                to.copy_from_slice(from);
            }
        }
        copy
    }
}

pub(crate) fn indices(range: Range<Address>) -> Range<usize> {
    range.start.0 as usize..range.end.0 as usize
}

/// Where `len` bytes at `address` lie in [`Ram`].
pub(crate) fn locate(
    target: Target,
    address: Address,
    len: usize,
) -> Result<Range<usize>, OutsideMemory> {
    let (memory, start) = (indices(target.memory()), address.0 as usize);
    match start.checked_add(len) {
        Some(end) if memory.start <= start && end <= memory.end => Ok(start..end),
        _ => Err(OutsideMemory {
            address,
            len,
            target,
        }),
    }
}

/// The `N` bytes at an address, which is first aligned and wrapped into the address space.
#[inline(always)]
pub(crate) fn load<const N: usize>(ram: &Ram, address: u32) -> [u8; N] {
    ram.as_chunks().0[address as usize % SPACE / N]
}

/// The counterpart of [`load`].
#[inline(always)]
pub(crate) fn store<const N: usize>(ram: &mut Ram, address: u32, bytes: [u8; N]) {
    ram.as_chunks_mut().0[address as usize % SPACE / N] = bytes;
}

/// The two words at an executable address.
#[inline(always)]
pub(crate) fn fetch(ram: &Ram, pc: u32) -> u64 {
    let bytes = ram[pc as usize % (SPACE / 2)..].first_chunk();
    u64::from_le_bytes(*bytes.expect("code lies in the lower half"))
}

/// A target's memory map as plain numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Map {
    pub(crate) start: u32,
    pub(crate) interleaved: u32,
    pub(crate) end: u32,
    code_words: u32,
}

/// The code that a context is fetching, both ends included (manual 4.1.6.2).
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub(crate) first: u32,
    pub(crate) last: u32,
}

impl Window {
    /// The supervisor fetches 64 bytes beyond its instruction.
    #[inline(always)]
    pub(crate) const fn of_supervisor(pc: u32) -> Self {
        Self {
            first: pc + 4,
            last: pc + 64,
        }
    }

    /// The first address beyond the window's banks.
    #[inline(always)]
    pub(crate) const fn ceiling(self) -> u32 {
        (self.last | (BANK_BYTES - 1)) + 1
    }
}

impl Map {
    pub(crate) const fn new(target: Target) -> Self {
        Self {
            start: target.memory().start.0,
            interleaved: target.interleaved().start.0,
            end: target.memory().end.0,
            code_words: (target.executable().end.0 - target.executable().start.0) / 4,
        }
    }

    #[inline(always)]
    pub(crate) const fn is_executable(self, address: u32) -> bool {
        // The rotation makes a misaligned address huge.
        address.wrapping_sub(self.start).rotate_right(2) < self.code_words
    }

    /// A bit for each bank of the memory elements that hold these addresses and those between.
    #[inline]
    pub(crate) const fn elements(self, first: u32, last: u32) -> u64 {
        let low = (first / BANK_BYTES % 64) & !((first >= self.interleaved) as u32);
        let high = (last / BANK_BYTES % 64) | (last >= self.interleaved) as u32;
        u64::MAX << low & u64::MAX >> (63 - high)
    }

    /// Checks that a data access is aligned and mapped.
    pub(crate) fn check(self, address: u32, size: u32, interleaved: bool) -> Result<(), Cause> {
        if !(self.start..self.end).contains(&address) {
            Err(Cause::Unmapped(Address(address)))
        } else if !address.is_multiple_of(size) {
            Err(Cause::Misaligned(Address(address), size as u8))
        } else if interleaved && address < self.interleaved {
            Err(Cause::NotInterleaved(Address(address)))
        } else {
            Ok(())
        }
    }

    /// Checks that a data access leaves the banks of the fetch window alone.
    pub(crate) fn check_fetch(self, address: u32, window: Window) -> Result<(), Cause> {
        let banks = window.first & !(BANK_BYTES - 1)..window.ceiling().min(self.interleaved);
        if banks.contains(&address) {
            return Err(Cause::FetchConflict(Address(address)));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_that_is_used_again_is_zero() {
        for _ in 0..2 * MOST_SPARE {
            let mut memory = Memory::new();
            assert!(memory.ram().iter().all(|&byte| byte == 0));
            for at in [0, PAGE - 1, SPACE / 2, SPACE - 1] {
                memory.ram_mut()[at] = 1;
            }
        }
    }
}
