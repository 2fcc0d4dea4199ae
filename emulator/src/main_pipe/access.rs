//! Memory accesses: their sizes, their checks, and moving their data.

use super::MainPipe;
use crate::memory::{self, Map, Window};
use crate::state::{Slot, lanes_of};
use crate::vector::{Lanes, Vector};
use crate::{Access, AccessKind, Cause};
use ipu_isa::{Address, BANK_BYTES};

/// What an access moves. Bytes and half-words are zero-extended, sign-extended or broadcast.
/// The low digit of each value is the base-2 logarithm of the size in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Data {
    Z8 = 0x00,
    S8 = 0x10,
    B8 = 0x20,
    Z16 = 0x01,
    S16 = 0x11,
    B16 = 0x21,
    Word = 0x02,
    Pair = 0x03,
    /// A pair that must come from interleaved memory.
    InterleavedPair = 0x33,
    Quad = 0x34,
}

impl Data {
    /// The base-2 logarithm of its size in bytes.
    #[inline(always)]
    pub(crate) const fn shift(self) -> u32 {
        self as u32 & 0xf
    }

    #[inline(always)]
    pub(crate) const fn size(self) -> u32 {
        1 << self.shift()
    }

    /// What a load of up to a word takes from the word that holds its address.
    #[inline(always)]
    pub(crate) fn take<V: Vector>(self, mut word: V, address: V) -> V {
        if self != Self::Word {
            word = word.zip(address, |word, address| word >> (address % 4 * 8));
        }
        match self {
            Self::Z8 => word.mask(0xff),
            Self::S8 => word.left(24).right_signed(24),
            Self::B8 => word.map(|word| (word & 0xff).wrapping_mul(0x0101_0101)),
            Self::Z16 => word.mask(0xffff),
            Self::S16 => word.left(16).right_signed(16),
            Self::B16 => word.mask(0xffff).or(word.left(16)),
            _ => word,
        }
    }

    #[inline(always)]
    const fn needs_interleaving(self) -> bool {
        matches!(self, Self::InterleavedPair | Self::Quad)
    }
}

/// The addresses that need no closer look: those between the code being fetched and the end of memory.
#[derive(Clone, Copy)]
pub(crate) struct Reach<V> {
    floor: V,
    top: V,
    /// What a closer look needs.
    window: Option<Window>,
}

impl<V: Vector> Reach<V> {
    #[inline(always)]
    pub(crate) fn new(map: Map, window: Window) -> Self {
        Self {
            floor: V::splat(window.ceiling()),
            top: V::splat(map.end - 1),
            window: Some(window),
        }
    }

    #[inline(always)]
    pub(crate) fn nowhere() -> Self {
        Self {
            floor: V::splat(u32::MAX),
            top: V::splat(0),
            window: None,
        }
    }

    /// The same, but any other address is taken for a fault.
    #[inline(always)]
    pub(crate) fn without_window(self) -> Self {
        Self {
            window: None,
            ..self
        }
    }

    /// Non-zero where an access needs a closer look.
    #[inline(always)]
    pub(crate) fn doubt(self, map: Map, address: V, data: Data) -> V {
        let floor = if data.needs_interleaving() {
            V::splat(map.interleaved)
        } else {
            self.floor
        };
        let clamped = address.most(floor).least(self.top);
        clamped.mask(!(data.size() - 1)).xor(address)
    }
}

/// Non-zero where two mapped addresses share a bank (manual 2.9.9).
#[inline(always)]
fn same_bank<V: Vector>(map: Map, a: V, b: V) -> V {
    let linear = a.less(V::splat(map.interleaved));
    let naming_bits = linear.select(
        V::splat(!(BANK_BYTES - 1)),
        V::splat(!(2 * BANK_BYTES - 1) | 8),
    );
    a.xor(b).and(naming_bits).is_zero()
}

/// The rules in full, for one context: every address, then the conflicts (manual 3.7.5).
#[cold]
fn check_exactly(map: Map, window: Window, accesses: &[(u32, Data)]) -> Result<(), Cause> {
    for &(address, data) in accesses {
        map.check(address, data.size(), data.needs_interleaving())?;
    }
    for (index, &(address, _)) in accesses.iter().enumerate() {
        let mut later = accesses[index + 1..].iter();
        if let Some(&(other, _)) = later.find(|other| same_bank(map, address, other.0) != 0) {
            return Err(Cause::BankConflict(Address(address), Address(other)));
        }
    }
    accesses
        .iter()
        .try_for_each(|&(address, _)| map.check_fetch(address, window))
}

#[cold]
#[inline(never)]
fn check_each<L: Lanes, const N: usize>(
    lanes: L,
    map: Map,
    window: Window,
    accesses: [(L::V, Data); N],
) -> Result<(), Cause> {
    lanes_of(lanes.members()).try_for_each(|lane| {
        check_exactly(
            map,
            window,
            &accesses.map(|(address, data)| (L::row(address)[lane], data)),
        )
    })
}

impl<L: Lanes> MainPipe<'_, L> {
    /// Checks all accesses of an instruction. Most lie above the code and pass a quick test.
    #[inline(always)]
    pub(super) fn check<const N: usize>(&self, accesses: [(L::V, Data); N]) -> Result<(), Cause> {
        let map = self.core.map;
        let mut doubt = L::V::splat(0);
        for index in 0..N {
            let (address, data) = accesses[index];
            doubt = doubt.or(self.reach.doubt(map, address, data));
            for &(earlier, _) in &accesses[..index] {
                doubt = doubt.or(same_bank(map, earlier, address));
            }
        }
        if self.lanes.any(doubt) {
            let window = (self.reach.window).ok_or(Cause::Unmapped(Address(0)))?;
            return check_each(self.lanes, self.core.map, window, accesses);
        }
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, kind: AccessKind, address: L::V, data: Data) {
        self.lanes.note(self.ram, kind, address, data);
        if let Some(effects) = &mut self.effects {
            let address = self.lanes.first(address);
            let overwritten = match (kind, data) {
                (AccessKind::Load, _) => 0,
                (_, Data::Word) => u32::from_le_bytes(memory::load(self.ram, address)).into(),
                _ => u64::from_le_bytes(memory::load(self.ram, address)),
            };
            effects.record(Access {
                kind,
                address: Address(address),
                size: data.size(),
                overwritten,
            });
        }
    }

    /// Loads from a checked address into the registers from `slot` on.
    #[inline(always)]
    pub(super) fn load(&mut self, slot: Slot, address: L::V, data: Data) {
        self.record(AccessKind::Load, address, data);
        if data.size() >= 8 {
            for half in 0..data.size() / 8 {
                let [low, high] = self.lanes.load64(self.ram, address.offset(8 * half));
                self.set(slot.plus(2 * half as u8), low);
                self.set(slot.plus(2 * half as u8 + 1), high);
            }
            return;
        }
        self.set(
            slot,
            data.take(self.lanes.load32(self.ram, address), address),
        );
    }

    /// The two words of an operand, of which a 32-bit store uses the first.
    #[inline(always)]
    pub(super) fn pair(&self, operand: usize) -> [L::V; 2] {
        [
            self.register(operand),
            self.get(self.main().read[operand].plus(1)),
        ]
    }

    /// Stores to a checked address.
    #[inline(always)]
    pub(super) fn store(&mut self, address: L::V, data: Data, value: [L::V; 2]) {
        self.record(AccessKind::Store, address, data);
        match data {
            Data::Word => self.lanes.store32(self.ram, address, value[0]),
            _ => self.lanes.store64(self.ram, address, value),
        }
    }
}
