//! Undefined values, followed bit by bit through registers, accumulators, weights and memory.
//!
//! Each word has a [`Shadow`]: the bits that earlier code could have made different, and their
//! origin. An issue whose inputs are all defined only clears the shadows that it writes. Any other
//! takes a [`Propagation`](propagation::Propagation), which has a rule for every instruction.

mod accumulators;
mod aux_pipe;
mod aux_propagation;
mod bits;
mod csr;
mod explain;
mod footprint;
mod issue;
mod lifetime;
mod locals;
mod main_pipe;
mod memory;
mod preset;
mod propagation;
mod shadow;
mod state;
mod transfer;

pub(crate) use footprint::Footprints;
pub(crate) use memory::Memory;
pub use preset::StateWord;

use crate::checker::Sender;
use crate::finding::Site;
use crate::locals::Variable;
use crate::registers::Slot;
use ipu_emulator::Context;
use ipu_isa::{Address, Csr, Cycles, Register};
use shadow::{Origin, Shadow, Source, Stamp};
use state::{File, Weights};
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// Which bytes of a stretch of memory are defined, and where the others come from.
#[derive(Clone, Debug, Default)]
pub struct Definedness {
    len: u32,
    /// Offsets, with the name of what they hold.
    holes: Vec<(Range<u32>, Option<Arc<str>>)>,
}

impl Definedness {
    /// The offsets of the bytes that are not defined, in runs.
    pub fn undefined(&self) -> impl Iterator<Item = Range<u32>> {
        self.holes.iter().map(|(range, _)| range.clone())
    }
}

/// Where an undefined value does harm at once.
#[derive(Clone, Copy)]
enum Use {
    Branch,
    Count,
    Address,
    Trap,
}

/// How many senders of undefined words are remembered.
const MOST_SENDERS: usize = 1 << 16;

/// The names for undefined memory.
#[derive(Clone, Default)]
struct Labels {
    /// The host's. Each holds from its address to the next entry's.
    stretches: BTreeMap<u32, Option<Arc<str>>>,
    /// The local variables of compiled code, by the address of their description.
    variables: BTreeMap<u32, Arc<Variable>>,
    /// Those of undefined words, up to [`MOST_SENDERS`].
    senders: Vec<Sender>,
}

impl Labels {
    fn at(&self, address: u32) -> Option<&Arc<str>> {
        self.stretches.range(..=address).next_back()?.1.as_ref()
    }

    fn set(&mut self, range: Range<u32>, label: Option<Arc<str>>) {
        if range.is_empty() {
            return;
        }
        let following = self.at(range.end).cloned();
        while let Some((&start, _)) = self.stretches.range(range.clone()).next() {
            self.stretches.remove(&start);
        }
        self.stretches
            .extend([(range.start, label), (range.end, following)]);
    }
}

/// What is defined on one tile. At first nothing is.
#[derive(Clone)]
pub(crate) struct Defined {
    /// By context.
    files: Box<[File; 8]>,
    weights: Weights,
    kept: Vec<Shadow>,
    memory: Memory,
    labels: Labels,
    /// The states and fields of this step's vertices.
    open: Vec<Range<u32>>,
    has_begun: bool,
    /// By context, a bit for each register that the host gave. With these, each vertex also finds
    /// the weights, the accumulators and `$TAS` as they are.
    preset: Option<[u64; 8]>,
    /// The latest observed issue of each context in this step, and the vertex that it was called to run.
    last: [Option<(Cycles, Address)>; 8],
    called: [Option<usize>; 8],
    /// What the issue under way stores.
    stored: [Shadow; 2],
}

const fn bytes(range: &Range<Address>) -> Range<u32> {
    range.start.0..range.end.0
}

impl Defined {
    pub(crate) fn new() -> Self {
        Self {
            files: Box::new([File::DEFINED; _]),
            weights: Weights::DEFINED,
            kept: vec![Shadow::DEFINED; Csr::ALL.len()],
            memory: Memory::default(),
            labels: Labels::default(),
            open: Vec::new(),
            has_begun: false,
            preset: None,
            last: [None; _],
            called: [None; _],
            stored: [Shadow::DEFINED; 2],
        }
    }

    /// A bit for each slot of a context that is not wholly defined.
    #[inline]
    pub(crate) fn undefined_slots(&self, context: Context) -> u64 {
        self.files[context.index()].undefined
    }

    /// Puts back some or all of those bits, while the context has made only plain issues.
    #[inline]
    pub(crate) fn set_undefined_slots(&mut self, context: Context, slots: u64) {
        self.files[context.index()].undefined = slots;
    }

    #[inline]
    pub(crate) fn undefined_weights(&self) -> u64 {
        self.weights.undefined
    }

    #[inline]
    pub(crate) fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    pub(crate) fn define(&mut self, range: Range<Address>) {
        self.memory.define(bytes(&range));
    }

    pub(crate) fn define_register(&mut self, context: Context, register: Register) {
        self.files[context.index()].set(Slot::of(register), Shadow::DEFINED);
    }

    pub(crate) fn define_accumulator(&mut self, worker: Context, index: usize) {
        self.files[worker.index()].set(Slot::accumulator(index), Shadow::DEFINED);
    }

    pub(crate) fn undefine(&mut self, range: Range<Address>, origin: &str) {
        self.memory.forget(bytes(&range));
        self.labels.set(bytes(&range), Some(origin.into()));
    }

    /// The instruction at `site` has let in these bytes, which were not defined at their sender.
    pub(crate) fn receive_undefined(&mut self, range: &Range<Address>, site: Site, sender: Sender) {
        let senders = &mut self.labels.senders;
        let origin = Origin::new(Source::Sent(senders.len() as u32));
        senders.extend((senders.len() < MOST_SENDERS).then_some(sender));
        self.memory.spoil(bytes(range), origin, Stamp::of(site));
    }

    pub(crate) fn export(&self, range: Range<Address>) -> Definedness {
        let mut holes: Vec<(Range<u32>, Option<Arc<str>>)> = Vec::new();
        for address in self.memory.undefined(bytes(&range)) {
            let (offset, label) = (address - range.start.0, self.labels.at(address));
            match holes.last_mut() {
                Some((hole, its)) if hole.end == offset && its.as_ref() == label => hole.end += 1,
                _ => holes.push((offset..offset + 1, label.cloned())),
            }
        }
        let len = range.end.0.saturating_sub(range.start.0);
        Definedness { len, holes }
    }

    pub(crate) fn import(&mut self, address: Address, definedness: &Definedness) {
        let at = |offset| address.0.saturating_add(offset);
        self.memory.define(address.0..at(definedness.len));
        for (hole, label) in &definedness.holes {
            self.memory.forget(at(hole.start)..at(hole.end));
            self.labels.set(at(hole.start)..at(hole.end), label.clone());
        }
    }
}

impl fmt::Debug for Defined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Defined").finish_non_exhaustive()
    }
}
