//! What a stretch of a run has executed, read and written, so that a search can pass it by.

use std::fmt;
use std::ops::{ControlFlow, Range};

use ipu_emulator::{AccessKind, Effects, Issue, Observer, Tile};
use ipu_isa::Address;

use super::replay::Witness;
use super::shape::{Shapes, register_bit};
use super::{Place, Trigger};

/// The words of a tile's address space.
const WORDS: usize = 1 << 18;
const KINDS: [AccessKind; 2] = [AccessKind::Load, AccessKind::Store];

/// One bit for each word.
struct Words(Box<[u64]>);

impl Default for Words {
    fn default() -> Self {
        Self(vec![0; WORDS / 64].into())
    }
}

impl Words {
    /// An access is aligned to its size, which is at most four words.
    #[inline]
    fn insert(&mut self, address: Address, bytes: u32) {
        let word = address.0 as usize / 4 % WORDS;
        self.0[word / 64] |= ((1 << bytes.div_ceil(4)) - 1) << (word % 64);
    }

    fn meets(&self, range: Range<Address>) -> bool {
        let words = range.start.0 as usize / 4..range.end.0.div_ceil(4) as usize;
        (words.map(|word| word % WORDS)).any(|word| self.0[word / 64] >> (word % 64) & 1 != 0)
    }

    fn merge(&mut self, other: &Self) {
        (self.0.iter_mut().zip(&other.0)).for_each(|(ours, theirs)| *ours |= theirs);
    }
}

/// At least all that happened in a stretch.
#[derive(Default)]
pub(super) struct Footprint {
    code: Words,
    /// By [`AccessKind`].
    memory: [Words; 2],
    /// By context, and then by [`AccessKind`].
    registers: [[u32; 2]; 8],
}

impl Footprint {
    pub(super) fn merge(&mut self, other: &Self) {
        self.code.merge(&other.code);
        (self.memory.iter_mut().zip(&other.memory)).for_each(|(ours, theirs)| ours.merge(theirs));
        let ours = self.registers.as_flattened_mut().iter_mut();
        (ours.zip(other.registers.as_flattened())).for_each(|(ours, theirs)| *ours |= theirs);
    }

    /// Whether the stretch can have set off a trigger.
    pub(super) fn may_fire(&self, trigger: &Trigger) -> bool {
        let uses = |place: &Place, kind: AccessKind| match *place {
            Place::Memory(ref range) => self.memory[kind as usize].meets(range.clone()),
            Place::Register(context, register) => {
                self.registers[context.index()][kind as usize] & register_bit(register) != 0
            }
        };
        match trigger {
            Trigger::Code(addresses) => addresses.iter().any(|&pc| self.code.meets(pc..pc + 4)),
            Trigger::Data(places, watch) => (KINDS.into_iter())
                .filter(|&kind| watch.covers(kind))
                .any(|kind| places.iter().any(|place| uses(place, kind))),
        }
    }
}

impl fmt::Debug for Footprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Footprint").finish_non_exhaustive()
    }
}

/// Adds what it sees to a footprint.
pub(super) struct Tracker<'a> {
    footprint: &'a mut Footprint,
    shapes: Shapes,
}

impl<'a> Tracker<'a> {
    pub(super) fn new(footprint: &'a mut Footprint) -> Self {
        let shapes = Shapes::default();
        Self { footprint, shapes }
    }
}

impl Observer for Tracker<'_> {
    #[inline]
    fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
        self.footprint.code.insert(issue.pc, 4);
        ControlFlow::Continue(())
    }

    #[inline]
    fn after(&mut self, _: &Tile, issue: &Issue, effects: &Effects) -> ControlFlow<()> {
        let shape = self.shapes.of(issue);
        let registers = &mut self.footprint.registers[issue.context.index()];
        for kind in KINDS {
            registers[kind as usize] |= shape.registers(kind);
        }
        for access in effects.accesses() {
            self.footprint.memory[access.kind as usize].insert(access.address, access.size);
        }
        ControlFlow::Continue(())
    }
}

impl Witness for Tracker<'_> {
    fn observer(&mut self) -> Option<&mut dyn Observer> {
        Some(self)
    }
}
