//! Bounds: what a vertex may load and store, to the byte.

mod explain;
mod permits;

use std::ops::Range;

use ipu_emulator::{Access, Context, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Csr, Mode, WORKERS};

use crate::checker::Sender;
use crate::finding::{Kind, Site};
use crate::plan::Base;
use crate::ranges::{Ranges, Zone};
use crate::report::Report;
use crate::scope::Scope;
use crate::vertex::{Vertex, Workspace};
pub(crate) use explain::unwritten_outputs;
pub(crate) use permits::Permits;

/// How far below a stack an access through `$sp` is taken for an overflow, not a stray pointer.
const LARGEST_FRAME: u32 = 1 << 16;
/// The most bytes of neighbours that may await restoring, or be remembered as loaded.
const NEIGHBOURS: usize = 64;
/// How many accesses of a context have their zones remembered.
const RECENT: usize = 64;

/// The memory of one vertex, apart from stacks.
#[derive(Clone, Debug)]
struct Extent {
    writable: Ranges,
    readable: Ranges,
    /// What a loop may read ahead into.
    tolerated: Ranges,
    zones: Vec<Zone>,
    /// The zone that was last found. Workers often want the same one in turn.
    latest: Zone,
}

impl Extent {
    fn new(vertex: &Vertex, workspace: &Workspace) -> Self {
        let shared = || workspace.data.iter().chain([&vertex.state]).cloned();
        let fields = || vertex.fields.iter();
        let written = fields().filter(|field| field.access.is_writable());
        let read = fields().map(|field| &field.range).chain(&workspace.code);
        // Workers that take turns along a field each read ahead in strides of all six.
        let readers = if vertex.kind == VertexKind::Worker {
            1
        } else {
            WORKERS as u32
        };
        let widened = fields().map(|field| {
            let (Range { start, end }, bytes) =
                (&field.range, field.over_read.saturating_mul(readers));
            Address(start.0.saturating_sub(bytes))..Address(end.0.saturating_add(bytes))
        });
        let written = written.map(|field| field.range.clone());
        let writable = written.chain(shared()).collect();
        let readable: Ranges = read.cloned().chain(shared()).collect();
        Self {
            zones: readable.zones(&writable),
            latest: Zone::default(),
            writable,
            readable,
            tolerated: widened.collect(),
        }
    }

    /// The zone that has all of an access. A frame counts as one, unless a field shares its memory.
    #[inline(never)]
    fn zone(&mut self, asker: Asker, address: Address, size: u32) -> Option<Zone> {
        let covers = |zone: &Zone| zone.covers(address, size);
        if !covers(&self.latest) {
            let index = self.zones.partition_point(|zone| zone.end <= address);
            self.latest = (self.zones.get(index).copied().filter(covers)).unwrap_or(self.latest);
        }
        Some(self.latest).filter(covers).or_else(|| {
            let &Range { start, end } = asker.frame(address)?;
            let zone = Zone {
                start,
                end,
                is_writable: true,
            };
            Some(zone).filter(|zone| covers(zone) && !self.readable.touches(start, end.0 - start.0))
        })
    }
}

/// A byte beside a field, which a store to the field has changed.
#[derive(Clone, Copy, Debug)]
struct Spill {
    address: Address,
    /// The value that restores it, unless it was overwritten unread.
    original: Option<u8>,
    site: Site,
}

/// The bounds checker of one step.
#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    /// By vertex.
    extents: Vec<Extent>,
    spills: Vec<Spill>,
    /// By context: its last loads of bytes beside a writable field.
    saved: [Vec<Range<Address>>; 8],
    /// By context, instruction and access: the zone of its vertex that it last lay in.
    recent: [[Zone; RECENT]; 8],
    pub(crate) permits: Permits,
}

/// A context in a vertex.
#[derive(Clone, Copy)]
pub(crate) struct Asker<'a> {
    pub(crate) scope: &'a Scope,
    /// The vertex's position in the scope.
    pub(crate) vertex: usize,
    pub(crate) context: Context,
}

impl<'a> Asker<'a> {
    fn stack(self) -> &'a Range<Address> {
        let workspace = &self.scope.workspace;
        let worker = workspace.worker_stacks.get(self.context.index());
        worker.unwrap_or(&workspace.supervisor_stack)
    }

    /// The stack or scratch space that holds an address, if the context may use it.
    fn frame(self, address: Address) -> Option<&'a Range<Address>> {
        let workspace = &self.scope.workspace;
        let (scratch, shared) = match self.context.mode() {
            Mode::Supervisor => (&workspace.worker_scratch[..], None),
            Mode::Worker => (
                &workspace.worker_scratch[self.context.index()..][..1],
                (self.scope.vertices[self.vertex].kind == VertexKind::Supervisor)
                    .then_some(&workspace.supervisor_stack),
            ),
        };
        let mut frames = [self.stack()].into_iter().chain(scratch).chain(shared);
        frames.find(|frame| frame.contains(&address))
    }
}

/// Whether a load at a constant offset from `$mvertex_base`, which holds `base`, is past the state.
#[inline(always)]
pub(crate) fn passes_state(
    vertex: &Vertex,
    base: impl FnOnce() -> Option<u32>,
    address: Address,
) -> bool {
    address >= vertex.state.end && base() == Some(vertex.state.start.0)
}

/// An access, and who makes it.
#[derive(Clone, Copy)]
pub(crate) struct Attempt<'a> {
    pub(crate) tile: &'a Tile,
    pub(crate) scope: &'a Scope,
    /// The vertex's position in the scope.
    pub(crate) vertex: usize,
    pub(crate) site: Site,
    pub(crate) access: &'a Access,
    pub(crate) base: Base,
}

impl Attempt<'_> {
    fn vertex(&self) -> &Vertex {
        &self.scope.vertices[self.vertex]
    }

    fn asker(&self) -> Asker<'_> {
        Asker {
            scope: self.scope,
            vertex: self.vertex,
            context: self.site.context,
        }
    }

    fn stack(&self) -> &Range<Address> {
        self.asker().stack()
    }

    fn is_in_frame(&self) -> bool {
        self.asker().frame(self.access.address).is_some()
    }

    fn overflows_stack(&self) -> bool {
        let depth = self.stack().start.0.saturating_sub(self.access.address.0);
        self.base == Base::Stack && (1..=LARGEST_FRAME).contains(&depth)
    }

    #[inline(always)]
    pub(crate) fn passes_state(&self) -> bool {
        let base = || self.tile.csr(self.site.context, Csr::VertexBase);
        self.base == Base::State && passes_state(self.vertex(), base, self.access.address)
    }
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            extents: Vec::new(),
            spills: Vec::new(),
            saved: Default::default(),
            recent: [[Zone::default(); _]; _],
            permits: Permits::default(),
        }
    }
}

impl Bounds {
    /// The step runs the vertices of this scope.
    pub(crate) fn begin(&mut self, scope: &Scope) {
        let extent = |vertex| Extent::new(vertex, &scope.workspace);
        self.extents = scope.vertices.iter().map(extent).collect();
    }

    /// The zone that has all of the `number`th access of the issue at `pc`. That settles a store
    /// to a writable zone, and any load that does not [pass the state](passes_state).
    #[inline(always)]
    pub(crate) fn zone(
        &mut self,
        asker: Asker,
        (pc, number): (Address, usize),
        address: Address,
        size: u32,
    ) -> Option<Zone> {
        let place = (pc.0 as usize / 2 + number) % RECENT;
        let zone = &mut self.recent[asker.context.index()][place];
        if !zone.covers(address, size) {
            *zone = self.extents[asker.vertex].zone(asker, address, size)?;
        }
        Some(*zone)
    }

    /// The memory that some vertex may only read.
    pub(crate) fn read_only(&self) -> Ranges {
        let zones = self.extents.iter().flat_map(|extent| &extent.zones);
        let zones = zones.filter(|zone| !zone.is_writable);
        zones.map(|zone| zone.start..zone.end).collect()
    }

    /// A context is entering a vertex.
    pub(crate) fn enter(&mut self, context: Context) {
        if self.extents.len() > 1 {
            self.recent[context.index()].fill(Zone::default());
            self.permits.clear(context);
        }
    }

    /// Checks a load whose value is kept. Returns whether the vertex can also store there.
    #[inline(never)]
    pub(crate) fn load(&mut self, attempt: &Attempt, report: &mut Report) -> bool {
        let (extent, &Access { address, size, .. }) =
            (&self.extents[attempt.vertex], attempt.access);
        if attempt.passes_state() {
            report.warning(Kind::OutOfBounds, attempt.site, || {
                explain::past_state(attempt)
            });
            return false;
        }
        if extent.readable.covers(address, size) {
            return extent.writable.touches(address, size);
        }
        if attempt.is_in_frame() {
            return true;
        }
        if extent
            .writable
            .touches(Address(address.0 & !7), size.max(8))
        {
            let saved = &mut self.saved[attempt.site.context.index()];
            if saved.len() == NEIGHBOURS {
                saved.remove(0);
            }
            saved.push(address..address + size);
        }
        if !extent.tolerated.touches(address, size) && !extent.readable.touches(address, size) {
            if attempt.overflows_stack() {
                report.error(Kind::StackOverflow, attempt.site, || {
                    explain::overflow(attempt)
                });
            } else {
                report.warning(Kind::OverRead, attempt.site, || explain::over_read(attempt));
            }
        }
        extent.writable.touches(address, size)
    }

    /// Checks a store. `verbatim` says, for each of its words, whether that can hold loaded bytes.
    #[inline(never)]
    pub(crate) fn store(&mut self, attempt: &Attempt, verbatim: [bool; 2], report: &mut Report) {
        let (writable, &Access { address, size, .. }) =
            (&self.extents[attempt.vertex].writable, attempt.access);
        if writable.covers(address, size) || attempt.is_in_frame() {
            return;
        }
        if writable.touches(address, size) {
            self.straddle(attempt, verbatim, report);
        } else if attempt.overflows_stack()
            && attempt
                .scope
                .field_at(attempt.site.context, address)
                .is_none()
        {
            report.error(Kind::StackOverflow, attempt.site, || {
                explain::overflow(attempt)
            });
        } else {
            report.error(Kind::OutOfBounds, attempt.site, || {
                explain::stray_store(attempt)
            });
        }
    }

    /// Checks the bytes that the supervisor has sent, or that have come from `sender`.
    pub(crate) fn exchange(
        &self,
        scope: &Scope,
        site: Site,
        range: Range<Address>,
        sender: Option<Sender>,
        report: &mut Report,
    ) {
        // The words of a row that ends with the vertex's return come when it has left.
        let (vertex, context) = (scope.index(site.context).unwrap_or(0), site.context);
        let Some(extent) = self.extents.get(vertex) else {
            return;
        };
        let allowed = match sender {
            Some(_) => &extent.writable,
            None => &extent.readable,
        };
        let asker = Asker {
            scope,
            vertex,
            context,
        };
        let mut words = (range.start.0..range.end.0).step_by(4).map(Address);
        // A field may end inside a word. Its neighbour can be sent, but not overwritten.
        let is_allowed = |word| match sender {
            Some(_) => allowed.covers(word, 4),
            None => allowed.touches(word, 4),
        };
        if let Some(stray) = words.find(|&word| !is_allowed(word) && asker.frame(word).is_none()) {
            report.error(Kind::OutOfBounds, site, || {
                explain::stray_exchange(&scope.vertices[vertex], range, stray, sender)
            });
        }
    }

    /// A store has covered the edge of a field. The bytes beyond must end up as copies of
    /// themselves: an equal value is not enough, since zeros often meet zeros.
    #[cold]
    fn straddle(&mut self, attempt: &Attempt, verbatim: [bool; 2], report: &mut Report) {
        let Attempt { access, site, .. } = *attempt;
        let extent = &self.extents[attempt.vertex];
        let stored = attempt
            .tile
            .read(access.address, access.size as usize)
            .unwrap_or_default();
        for (offset, (&new, old)) in stored
            .iter()
            .zip(access.overwritten.to_le_bytes())
            .enumerate()
        {
            let address = access.address + offset as u32;
            if extent.writable.covers(address, 1) {
                continue;
            }
            let known = self
                .spills
                .iter()
                .position(|spill| spill.address == address);
            let original = known
                .map(|index| self.spills.remove(index).original)
                .unwrap_or_else(|| {
                    let mut saved = self.saved[site.context.index()].iter();
                    let was_read = extent.readable.covers(address, 1)
                        || saved.any(|range| range.contains(&address));
                    was_read.then_some(old)
                });
            if !verbatim[offset / 4] || original != Some(new) {
                self.spills.push(Spill {
                    address,
                    original,
                    site,
                });
            }
        }
        if self.spills.len() > NEIGHBOURS {
            self.settle(site.context, attempt.scope, report);
        }
    }

    /// A context is leaving its vertex, so what it has not restored stays changed.
    pub(crate) fn settle(&mut self, context: Context, scope: &Scope, report: &mut Report) {
        let mut last = None;
        for Spill { address, site, .. } in self
            .spills
            .extract_if(.., |spill| spill.site.context == context)
        {
            if last.replace(site) != Some(site) {
                report.error(Kind::OutOfBounds, site, || {
                    explain::spill(scope.vertex(context), address)
                });
            }
        }
    }
}
