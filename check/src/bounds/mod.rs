//! Bounds: what a vertex may load and store, to the byte.

mod explain;
mod ranges;

use std::ops::Range;

use ipu_emulator::{Access, Context, Tile};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Csr, Mode, WORKERS};

use crate::finding::{Kind, Site};
use crate::plan::Base;
use crate::report::Report;
use crate::scope::Scope;
use crate::vertex::{Vertex, Workspace};
pub(crate) use explain::unwritten_outputs;
use ranges::{Ranges, Zone};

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
            writable,
            readable,
            tolerated: widened.collect(),
        }
    }

    #[inline(never)]
    fn zone(&self, &Access { address, size, .. }: &Access) -> Option<Zone> {
        let index = self.zones.partition_point(|zone| zone.end <= address);
        let zone = self.zones.get(index).copied();
        zone.filter(|zone| zone.covers(address, size))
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

    fn stack(&self) -> &Range<Address> {
        let workspace = &self.scope.workspace;
        let worker = workspace.worker_stacks.get(self.site.context.index());
        worker.unwrap_or(&workspace.supervisor_stack)
    }

    /// Whether it lies in a stack or scratch space that its context may use.
    #[inline]
    fn is_in_frame(&self) -> bool {
        let (workspace, context) = (&self.scope.workspace, self.site.context);
        let holds = |range: &Range<Address>| range.contains(&self.access.address);
        holds(self.stack())
            || match context.mode() {
                Mode::Supervisor => workspace.worker_scratch.iter().any(holds),
                Mode::Worker => {
                    holds(&workspace.worker_scratch[context.index()])
                        || holds(&workspace.supervisor_stack)
                            && self.vertex().kind == VertexKind::Supervisor
                }
            }
    }

    fn overflows_stack(&self) -> bool {
        let depth = self.stack().start.0.saturating_sub(self.access.address.0);
        self.base == Base::Stack && (1..=LARGEST_FRAME).contains(&depth)
    }

    fn passes_state(&self) -> bool {
        let state = &self.vertex().state;
        self.base == Base::State
            && self.access.address >= state.end
            && self.tile.csr(self.site.context, Csr::VertexBase) == Some(state.start.0)
    }
}

impl Bounds {
    pub(crate) fn new(scope: &Scope) -> Self {
        let extent = |vertex| Extent::new(vertex, &scope.workspace);
        Self {
            extents: scope.vertices.iter().map(extent).collect(),
            spills: Vec::new(),
            saved: Default::default(),
            recent: [[Zone::default(); _]; _],
        }
    }

    /// Whether the `number`th access of an issue is to writable memory, if it lies in one zone. That
    /// settles a store to a writable zone, and any load that is not an offset from the vertex state.
    #[inline(always)]
    pub(crate) fn is_writable(
        &mut self,
        vertex: usize,
        site: Site,
        number: usize,
        access: &Access,
    ) -> Option<bool> {
        let place = (site.pc.0 as usize / 2 + number) % RECENT;
        let zone = &mut self.recent[site.context.index()][place];
        if !zone.covers(access.address, access.size) {
            *zone = self.extents[vertex].zone(access)?;
        }
        Some(zone.is_writable)
    }

    /// A context is entering a vertex.
    pub(crate) fn enter(&mut self, context: Context) {
        if self.extents.len() > 1 {
            self.recent[context.index()].fill(Zone::default());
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
