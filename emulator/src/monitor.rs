//! Watching a run on the fast engine. A monitor follows most issues in bulk, and observes the rest.

use crate::state::{Core, Row, Slot, lanes_of};
use crate::{AccessKind, Context, Issue, Observer};
use ipu_isa::{Address, Register};

/// An observer that lets the fast engine run the issues which it has no need to see one by one.
///
/// Each issue is either followed or observed. Observed issues come in time order, and so do all the
/// issues of one worker. Apart from that, followed issues come early, and in any order.
pub trait Monitor: Observer {
    /// Some workers are about to make one issue, whose addresses are mapped and aligned. If the monitor takes
    /// account of it and says so, it is not observed. Otherwise the monitor must be as it was.
    fn follow(&mut self, round: &Round) -> bool;

    /// That issue was not made after all. It will be offered again, or observed.
    fn retract(&mut self);

    /// Some workers are at the start of a pass of an `rpt` loop. Returns how many of the passes the
    /// monitor could follow, and changes nothing that matters.
    fn admit(&mut self, passes: &Passes) -> u32;

    /// The passes that were last admitted have been made. The registers are as they left them.
    fn follow_passes(&mut self, passes: &Passes);

    /// What is followed from here on may be taken back. Nothing is observed until that is settled.
    fn mark(&mut self);

    /// Nothing that was followed since the mark has happened. The same issues will be made again,
    /// unless a fault comes first, or one context changes a word, code or weights that another uses.
    fn rewind(&mut self);
}

/// The workers of a [`Round`] or of [`Passes`].
#[derive(Clone, Copy)]
pub struct Crew<'a> {
    pub(crate) members: u8,
    pub(crate) core: &'a Core,
}

impl Crew<'_> {
    /// One bit for each worker, by its index.
    #[inline]
    pub const fn bits(&self) -> u8 {
        self.members
    }

    /// The workers, lowest first.
    #[inline]
    pub fn workers(&self) -> impl Iterator<Item = Context> + use<> {
        lanes_of(self.members).map(Context::from_index)
    }

    /// What a worker's register holds now.
    #[inline]
    pub fn register(&self, worker: Context, register: Register) -> u32 {
        self.core.registers[Slot::source(register)][worker.index()]
    }
}

/// One issue of several workers.
#[non_exhaustive]
pub struct Round<'a> {
    /// Who makes it.
    pub crew: Crew<'a>,
    /// That of the lowest worker. Its cycle means nothing.
    pub issue: Issue,
    /// Its accesses, in the order of [`Effects::accesses`](crate::Effects::accesses).
    pub streams: &'a [Stream],
    /// How far the workers have got beyond their `next` cycles.
    pub(crate) elapsed: u64,
}

impl Round<'_> {
    /// When a worker makes it.
    #[inline]
    pub fn cycle(&self, worker: Context) -> ipu_isa::Cycles {
        ipu_isa::Cycles(self.crew.core.next[worker.index()] + self.elapsed)
    }
}

/// Passes of an `rpt` loop, in which every address moves by a fixed stride. No load of theirs finds
/// what one of their stores has left.
#[non_exhaustive]
pub struct Passes<'a> {
    /// Who makes them.
    pub crew: Crew<'a>,
    /// How many.
    pub count: u32,
    /// The bundles of a pass. Their contexts and cycles mean nothing.
    pub body: &'a [Issue],
    /// The accesses of a pass, bundle by bundle. The loads of one are in the order of the registers
    /// that they fill.
    pub streams: &'a [Stream],
}

/// One load or store of some workers, perhaps in many passes.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stream {
    /// Its direction.
    pub kind: AccessKind,
    /// Its size in bytes. Every address is a multiple of that.
    pub size: u32,
    /// What each pass adds to an address.
    pub stride: i32,
    /// The position of its bundle in the loop.
    pub bundle: u8,
    pub(crate) start: Row,
}

impl Stream {
    /// A worker's address in the first pass.
    #[inline]
    pub fn address(&self, worker: Context) -> Address {
        Address(self.start[worker.index()])
    }

    /// The same for all workers, by index. Only the crew's mean anything.
    #[inline]
    pub const fn addresses(&self) -> &[u32; 8] {
        &self.start.0
    }
}
