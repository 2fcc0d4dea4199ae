//! Plain accesses: loads of defined memory and stores to writable memory, each within one zone.

use std::ops::Range;

use ipu_emulator::{AccessKind, Context, Crew, Issue, Passes, Stream};
use ipu_isa::{Address, WORKERS};

use crate::bounds::{Asker, passes_state};
use crate::cache::Cache;
use crate::defined::{Defined, Memory};
use crate::plan::{Base, Plan, VERTEX_BASE};
use crate::ranges::{Ranges, Zone};
use crate::scope::Scope;
use crate::step::StepCheckers;
use crate::walk::Walk;

/// To test this many bytes of a range costs about as much as to test one access.
const BYTES_PER_ACCESS: usize = 256;

/// What the accesses of a crew are checked against.
pub(super) struct Reach<'a> {
    crew: Crew<'a>,
    step: &'a mut StepCheckers,
    memory: &'a mut Memory,
    scope: &'a Scope,
    barred: &'a Ranges,
}

/// A stream, as the `number`th access of the issue at `pc`.
#[derive(Clone, Copy)]
struct Use<'a> {
    stream: &'a Stream,
    pc: Address,
    number: usize,
    base: Base,
}

impl<'a> Use<'a> {
    /// `None` for a load that only moves its pointer.
    #[inline(always)]
    fn new(stream: &'a Stream, issue: &Issue, plan: &Plan, number: usize) -> Option<Self> {
        (!plan.transfer.discards(stream.kind, number)).then_some(Self {
            stream,
            pc: issue.pc,
            number,
            base: plan.flow.base,
        })
    }

    #[inline(always)]
    fn walk(self, worker: Context, count: u32) -> Walk {
        Walk {
            start: self.stream.address(worker).0,
            stride: self.stream.stride,
            size: self.stream.size,
            count,
        }
    }

    /// The words that it adds to a worker's recent loads, if it lies in a writable zone.
    #[inline(always)]
    fn words(self) -> u8 {
        match self.stream.kind {
            AccessKind::Load => self.stream.size.div_ceil(4) as u8,
            AccessKind::Store => 0,
        }
    }
}

/// Visits the accesses of a pass that matter, until one gives `None`.
fn each_use<'a>(
    passes: &Passes<'a>,
    (cache, scope): (&mut Cache, &Scope),
    mut visit: impl FnMut(Use<'a>) -> Option<()>,
) -> Option<()> {
    for streams in passes.streams.chunk_by(|a, b| a.bundle == b.bundle) {
        let issue = &passes.body[usize::from(streams[0].bundle)];
        let plan = &cache.known(issue, scope.target)?.plan;
        for (number, stream) in streams.iter().enumerate() {
            Use::new(stream, issue, plan, number).map_or(Some(()), &mut visit)?;
        }
    }
    Some(())
}

impl<'a> Reach<'a> {
    #[inline(always)]
    pub(super) fn new(
        crew: Crew<'a>,
        step: &'a mut StepCheckers,
        defined: &'a mut Defined,
        scope: &'a Scope,
        barred: &'a Ranges,
    ) -> Self {
        Self {
            crew,
            step,
            memory: defined.memory(),
            scope,
            barred,
        }
    }

    /// The zone of a worker's first access, if the bounds checker has nothing to say about that.
    #[inline(always)]
    fn zone(&mut self, used: Use, context: Context) -> Option<Zone> {
        let (scope, address) = (self.scope, used.stream.address(context));
        let vertex = scope.index(context)?;
        if used.base == Base::State {
            let base = || Some(self.crew.register(context, VERTEX_BASE));
            if passes_state(&scope.vertices[vertex], base, address) {
                return None;
            }
        }
        let asker = Asker {
            scope,
            vertex,
            context,
        };
        let bounds = &mut self.step.bounds;
        let zone = bounds.zone(asker, (used.pc, used.number), address, used.stream.size)?;
        (zone.is_writable || used.stream.kind == AccessKind::Load).then_some(zone)
    }

    /// While loads are counted, they must count alike for the whole crew.
    #[inline(always)]
    fn agrees(&self, writable: u8) -> bool {
        self.barred.is_empty() || writable == 0 || writable == self.crew.bits()
    }

    /// Follows the accesses of an issue that stores only defined values, and gives the number of
    /// words that it loads from writable memory. If it is not plain, some may have been followed.
    /// That does no harm, as they are made next, and the store comes last.
    #[inline(always)]
    pub(super) fn follow(&mut self, issue: &Issue, plan: &Plan, streams: &[Stream]) -> Option<u8> {
        let mut words = 0;
        for (number, stream) in streams.iter().enumerate() {
            if let Some(used) = Use::new(stream, issue, plan, number) {
                words += match stream.kind {
                    AccessKind::Load => self.access(used, AccessKind::Load)?,
                    AccessKind::Store => self.access(used, AccessKind::Store)?,
                };
            }
        }
        Some(words)
    }

    #[inline(always)]
    fn access(&mut self, used: Use, kind: AccessKind) -> Option<u8> {
        let (crew, size) = (self.crew, used.stream.size);
        let [known, mut writable] = match used.base {
            Base::State => [0; 2],
            _ => self.step.bounds.permits.find(used.stream.addresses()),
        };
        writable &= crew.bits();
        for worker in super::workers(crew.bits() & !known) {
            writable |= u8::from(self.permit(&used, worker)?) << worker.index();
        }
        if kind == AccessKind::Store && writable != crew.bits() || !self.agrees(writable) {
            return None;
        }
        match size {
            16 => self.take(used.stream, kind, 16, writable),
            8 => self.take(used.stream, kind, 8, writable),
            4 => self.take(used.stream, kind, 4, writable),
            2 => self.take(used.stream, kind, 2, writable),
            _ => self.take(used.stream, kind, 1, writable),
        }?;
        Some(if writable == 0 { 0 } else { used.words() })
    }

    /// Whether a worker's access is to a writable zone, if it is to any that it may use, and to no
    /// barred word.
    #[inline(never)]
    fn permit(&mut self, used: &Use, worker: Context) -> Option<bool> {
        let (zone, address) = (self.zone(*used, worker)?, used.stream.address(worker));
        if self.barred.touches(address, used.stream.size) {
            return None;
        }
        if used.base != Base::State {
            (self.step.bounds.permits).enter(worker, self.barred.gap(zone, address), address);
        }
        Some(zone.is_writable)
    }

    /// Is compiled separately for each size, and its loops for each worker.
    #[inline(always)]
    fn take(&mut self, stream: &Stream, kind: AccessKind, size: u32, writable: u8) -> Option<()> {
        let (crew, memory) = (self.crew.bits(), &mut *self.memory);
        for (index, &address) in stream.addresses()[..WORKERS].iter().enumerate() {
            (crew >> index & 1 == 0 || memory.take_plain(kind, address, size)).then_some(())?;
        }
        let marks = self.step.marks();
        for (index, &address) in stream.addresses()[..WORKERS].iter().enumerate() {
            if writable >> index & 1 != 0 {
                marks.access(Context::WORKERS[index], kind, address, size);
            }
        }
        Some(())
    }

    /// From the lowest byte of the crew's accesses to the highest, unless those are far apart.
    fn hull(&self, used: Use, count: u32) -> Option<Range<u32>> {
        let hulls = self.crew.workers().map(|it| used.walk(it, count).hull());
        let hull = hulls.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))?;
        let accesses = (count * self.crew.bits().count_ones()) as usize;
        (hull.len() <= accesses * BYTES_PER_ACCESS).then_some(hull)
    }

    /// How many of the first `count` passes have only plain accesses. `None` stands for none.
    pub(super) fn admit(
        &mut self,
        passes: &Passes,
        count: u32,
        has_parked: bool,
        cache: &mut Cache,
    ) -> Option<u32> {
        let mut count = (count != 0).then_some(count)?;
        each_use(passes, (cache, self.scope), |used| {
            let (&Stream { kind, size, .. }, mut writable) = (used.stream, 0);
            for worker in self.crew.workers() {
                let zone = self.zone(used, worker)?;
                writable |= u8::from(zone.is_writable) << worker.index();
                count = used.walk(worker, count).within(zone.start.0..zone.end.0);
            }
            (self.agrees(writable) && !(has_parked && writable != 0 && used.words() != 0))
                .then_some(())?;
            let is_free = |start, size| !self.barred.touches(Address(start), size);
            let is_plain = |hull: Range<u32>| {
                is_free(hull.start, hull.end - hull.start) && self.memory.are_plain(kind, hull)
            };
            if self.hull(used, count).is_some_and(is_plain) {
                return Some(());
            }
            for worker in self.crew.workers() {
                let walk = used.walk(worker, count);
                let is_dense = walk.stride.unsigned_abs() as usize <= BYTES_PER_ACCESS;
                if !(is_dense && is_plain(walk.hull())) {
                    count = walk.leading(|address| {
                        is_free(address, size) && self.memory.is_plain_for(kind, address, size)
                    });
                    (count != 0).then_some(())?;
                }
            }
            Some(())
        })?;
        Some(count)
    }

    /// Follows the accesses of admitted passes. Adds what each bundle loads from writable memory
    /// to its entry in `words`, if it has one.
    pub(super) fn follow_passes(
        &mut self,
        passes: &Passes,
        cache: &mut Cache,
        words: &mut [u8],
    ) -> Option<()> {
        each_use(passes, (cache, self.scope), |used| {
            let (kind, mut writable) = (used.stream.kind, 0);
            for worker in self.crew.workers() {
                writable |= u8::from(self.zone(used, worker)?.is_writable) << worker.index();
            }
            self.mark(used, passes.count, writable);
            if kind == AccessKind::Store {
                self.define(used, passes.count);
            } else if let Some(words) = words.get_mut(usize::from(used.stream.bundle)) {
                *words += u8::from(writable != 0) * used.words();
            }
            Some(())
        })
    }

    fn mark(&mut self, used: Use, count: u32, writable: u8) {
        let &Stream { kind, size, .. } = used.stream;
        if writable == self.crew.bits()
            && writable.count_ones() > 1
            && size >= 4
            && self.is_interleaved(used)
            && let Some(hull) = self.hull(used, count)
        {
            return (self.step.marks()).turns(self.crew.workers(), kind, size, hull);
        }
        for worker in super::workers(writable) {
            (self.step.marks()).walk(worker, kind, used.walk(worker, count));
        }
    }

    fn define(&mut self, used: Use, count: u32) {
        if let Some(hull) = self.hull(used, count) {
            if self.is_interleaved(used) {
                return self.memory.define(hull);
            } else if self.memory.are_plain(AccessKind::Load, hull) {
                return;
            }
        }
        for worker in self.crew.workers() {
            self.memory.define_walk(used.walk(worker, count));
        }
    }

    /// Whether the workers take turns along a range, and leave no gaps.
    fn is_interleaved(&self, Use { stream, .. }: Use) -> bool {
        let starts = || self.crew.workers().map(|worker| stream.address(worker).0);
        let mut pairs = starts().zip(starts().skip(1));
        stream.stride.unsigned_abs() == stream.size * self.crew.bits().count_ones()
            && pairs.all(|(one, next)| next == one + stream.size)
    }
}
