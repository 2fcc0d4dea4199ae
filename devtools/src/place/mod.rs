//! Choosing an address for everything that a run needs. The same case always gets the same ones.

mod constraints;
mod edge;
mod map;
mod pin;
mod start;

use std::cmp::Reverse;
use std::ops::Range;

use ipu_asm::{Diagnostic, Image};
use ipu_host::{FreeMemory, RoomRequest};
use ipu_isa::abi::{Shape, Span, Storage, WORKER_SCRATCH_BYTES};
use ipu_isa::{Address, Target, WORKERS};

use crate::case::{Arrangement, Case, Field};
use crate::data::Grouping;
use crate::error::Result;
pub use map::{MemoryMap, Region, Role};
pub(crate) use start::code_base;

/// How far past its program counter the supervisor fetches (manual 4.1.6.2).
const FETCH_AHEAD: u32 = 64;
/// The room for the launch code.
const LAUNCH_BYTES: u32 = 32;
/// The bytes between two rows of a field. A multiple of the widest load changes no row's alignment.
const ROW_GAP: u32 = 16;

/// The `$mworker_base` of each worker.
type Bases = [Address; WORKERS];

/// The addresses of one run.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub(crate) launch: Address,
    pub(crate) state: Address,
    pub(crate) supervisor_stack_top: Address,
    pub(crate) worker_bases: [Address; WORKERS],
    /// One for each field of the case.
    pub(crate) fields: Vec<FieldPlace>,
    pub(crate) map: MemoryMap,
}

/// Where a field's data lies. A plain value has no rows; a vector has one.
#[derive(Clone, Debug, Default)]
pub(crate) struct FieldPlace {
    pub(crate) rows: Vec<Span>,
    pub(crate) table: Option<Address>,
}

/// The data of one field: its rows, one after another.
#[derive(Clone)]
struct Block<'a> {
    index: usize,
    field: &'a Field,
    /// The bytes of each row, counted from the start of the block.
    rows: Vec<Range<u32>>,
}

impl<'a> Block<'a> {
    fn new(index: usize, field: &'a Field) -> Self {
        // The smallest store is a word, so rows that shared one would race.
        let align = field.ty.data_align().max(4);
        let rows = field.data.row_bytes().into_iter().scan(0u32, |end, row| {
            let start = (*end).min(u32::MAX / 4).next_multiple_of(align);
            *end = start + row.len() as u32;
            Some(start..*end)
        });
        Self {
            index,
            field,
            rows: rows.collect(),
        }
    }

    /// The same data with a gap after each row, so that the checkers see an overrun of one.
    fn with_gaps(&self) -> Self {
        let gap = self.field.ty.data_align().max(ROW_GAP);
        let shifts = (0..).map(|row: u32| row.saturating_mul(gap).min(u32::MAX / 4));
        let rows = self.rows.iter().zip(shifts);
        Self {
            rows: rows.map(|(row, by)| row.start + by..row.end + by).collect(),
            ..*self
        }
    }

    fn bytes(&self) -> u32 {
        self.rows.last().map_or(0, |row| row.end)
    }

    fn request(&self, target: Target) -> RoomRequest {
        let within = target.memory_for(self.field.ty.is_interleaved());
        RoomRequest::new(
            self.bytes() + self.field.padding,
            self.field.ty.data_align(),
            within,
        )
    }
}

/// The bytes of one context's stack.
pub(crate) fn stack(case: &Case) -> u32 {
    case.stack.next_multiple_of(16)
}

/// The bytes of all stacks, and of the workers' scratch space.
fn all_stacks(case: &Case) -> u32 {
    stack(case) + WORKERS as u32 * (stack(case) + WORKER_SCRATCH_BYTES)
}

/// Whether fields get memory elements of their own.
#[derive(Clone, Copy, PartialEq)]
enum Density {
    Spread,
    Packed,
}

#[derive(Clone)]
struct Placer {
    target: Target,
    free: FreeMemory,
    regions: Vec<Region>,
    fields: Vec<FieldPlace>,
    /// The supervisor's `$sp` and the workers' bases, if the case pins the stacks.
    stacks: Option<(Address, Bases)>,
}

/// Places the fields of `case` around `image`, with `state_bytes` of vertex state.
pub(crate) fn place(case: &Case, image: &Image, state_bytes: u32) -> Result<Placement> {
    let mut placer = Placer::new(image, case.fields.len());
    let with_data = case.fields.iter().enumerate();
    let with_data = with_data.filter(|(_, field)| !matches!(field.ty.shape, Shape::Value(_)));
    let mut blocks = Vec::new();
    for block in with_data.map(|(index, field)| Block::new(index, field)) {
        match &block.field.address {
            Some(address) => placer.pin(&block, address, case)?,
            None => blocks.push(block),
        }
    }
    placer.pin_records(case, state_bytes)?;
    placer.check_pins(case)?;
    let launch = placer.launch(LAUNCH_BYTES + case.steps.len() as u32 * crate::load::STEP_BYTES)?;
    placer.keep_clear_of(image);
    blocks.sort_by_key(|block| !block.field.ty.is_interleaved());
    if case.arrangement.is_start() {
        // Where there is no room for this, the fields lie as they do by default.
        let mut placer = placer.clone();
        if let Some(rest) = placer.arrange_start(&blocks, case)
            && let Ok(placement) = placer.finish(case, &rest, launch, state_bytes, Density::Spread)
        {
            return Ok(placement);
        }
    }
    if case.arrangement == Arrangement::Default && blocks.iter().any(|it| it.rows.len() > 1) {
        let spaced: Vec<_> = blocks.iter().map(Block::with_gaps).collect();
        let placer = placer.clone();
        if let Ok(placement) = placer.finish(case, &spaced, launch, state_bytes, Density::Spread) {
            return Ok(placement);
        }
    }
    let mut rest = Vec::new();
    for block in blocks {
        if !placer.arrange(&block, case)? {
            rest.push(block);
        }
    }
    let density = match case.arrangement {
        Arrangement::Packed => Density::Packed,
        _ => Density::Spread,
    };
    let first = placer
        .clone()
        .finish(case, &rest, launch, state_bytes, density);
    first.or_else(|_| {
        rest.sort_by_key(|block| (!block.field.ty.is_interleaved(), Reverse(block.bytes())));
        placer.finish(case, &rest, launch, state_bytes, Density::Packed)
    })
}

impl Placer {
    fn new(image: &Image, fields: usize) -> Self {
        let target = image.target();
        let taken = image.segments().iter().map(|segment| segment.range());
        Self {
            target,
            free: FreeMemory::new(target.memory()).without(taken),
            regions: Region::of_image(image),
            fields: vec![FieldPlace::default(); fields],
            stacks: None,
        }
    }

    fn record(&mut self, range: Range<Address>, role: Role) {
        self.regions.push(Region { range, role });
    }

    fn settle(&mut self, block: &Block, start: Address) {
        for (row, bytes) in block.rows.iter().enumerate() {
            self.settle_row(block, row, start + bytes.start..start + bytes.end);
        }
    }

    fn settle_row(&mut self, block: &Block, row: usize, range: Range<Address>) {
        let Block { index, field, .. } = *block;
        self.fields[index].rows.push(Span {
            address: range.start,
            len: (range.end.0 - range.start.0) / field.ty.element.size(),
        });
        let name = field.name.value.clone();
        let row = matches!(field.data.grouping(), Grouping::Rows(_)).then_some(row);
        self.record(range, Role::Field { index, name, row });
    }

    /// The launch goes at the top of the code's last element: data cannot use that, and a gap keeps
    /// the code from running on into it.
    fn launch(&mut self, bytes: u32) -> Result<Address> {
        let request = RoomRequest::new(bytes, 8, self.target.executable());
        let code = self
            .regions
            .iter()
            .rfind(|region| region.role == Role::Code);
        let element = code.and_then(|code| self.target.element(code.range.end + FETCH_AHEAD));
        let beside_code = element.filter(|element| element.end <= request.within.end);
        let start = beside_code
            .and_then(|within| self.free.highest(&RoomRequest { within, ..request }))
            .or_else(|| self.free.highest(&request));
        let start =
            start.ok_or_else(|| Diagnostic::error(self.no_room(&Role::Launch, &request)))?;
        self.free.take(&(start..start + bytes));
        self.record(start..start + bytes, Role::Launch);
        Ok(start)
    }

    /// A load or store faults if its context is fetching from the same memory element.
    fn keep_clear_of(&mut self, image: &Image) {
        for segment in image.segments().iter().filter(|segment| segment.is_code) {
            let Range { start, end } = segment.range();
            self.free
                .take(&self.target.elements(&(start..end + FETCH_AHEAD)));
        }
    }

    /// Takes room outside `barred`: memory elements of the block's own, if the density asks for
    /// that and there are any.
    fn allocate(
        &mut self,
        request: &RoomRequest,
        density: Density,
        barred: impl IntoIterator<Item = Range<Address>>,
    ) -> Option<Address> {
        let allowed = self.free.without(barred);
        let alone = (density == Density::Spread).then(|| allowed.alone(self.target, request));
        let start = alone.flatten().or_else(|| allowed.lowest(request))?;
        self.free.take(&(start..start + request.bytes));
        Some(start)
    }

    fn no_room(&self, role: &dyn std::fmt::Display, request: &RoomRequest) -> String {
        format!(
            "there is no room on the tile for {role}: {} bytes are needed, and the largest gap in {:?} has {}",
            request.bytes,
            request.within,
            self.free.largest(&request.within)
        )
    }

    fn finish(
        mut self,
        case: &Case,
        blocks: &[Block],
        launch: Address,
        state_bytes: u32,
        density: Density,
    ) -> Result<Placement> {
        for block in blocks {
            let start = self.allocate_for(
                Storage::Data(block.index),
                case,
                &block.request(self.target),
                density,
            )?;
            self.settle(block, start);
        }
        let pinned_state = case.launch.state.as_ref().map(|state| state.value);
        let bytes = (self.stacks.map_or(all_stacks(case), |_| 0))
            .saturating_add(pinned_state.map_or(state_bytes, |_| 0));
        let request = RoomRequest::new(bytes, 16, self.target.memory());
        let mut next = match (self.stacks, pinned_state) {
            (Some(_), Some(state)) => state,
            _ => self.allocate(&request, density, []).ok_or_else(|| {
                Diagnostic::error(self.no_room(&"the stacks and the vertex state", &request))
            })?,
        };
        let (supervisor_stack_top, worker_bases) = self.stacks.unwrap_or_else(|| {
            let supervisor = self.append(&mut next, stack(case), Role::SupervisorStack);
            (supervisor.end, self.worker_stacks(&mut next, case))
        });
        let state =
            pinned_state.unwrap_or_else(|| self.append(&mut next, state_bytes, Role::State).start);
        for (index, field) in case.fields.iter().enumerate() {
            self.table(index, field, case)?;
        }
        let map = MemoryMap::new(self.regions);
        Ok(Placement {
            launch,
            state,
            supervisor_stack_top,
            worker_bases,
            fields: self.fields,
            map,
        })
    }

    fn table(&mut self, index: usize, field: &Field, case: &Case) -> Result<()> {
        let entry = field.ty.table_entry_size(self.target);
        let Some(entry) = entry.filter(|_| field.table_address.is_none()) else {
            return Ok(());
        };
        let bytes = entry * self.fields[index].rows.len() as u32;
        let interleaved =
            matches!(field.ty.shape, Shape::Nested { outer, .. } if outer.interleaved);
        let within = self.target.memory_for(interleaved);
        let request = RoomRequest::new(bytes + field.padding, field.ty.table_align(), within);
        let start = self.allocate_for(Storage::Table(index), case, &request, Density::Packed)?;
        self.record(start..start + bytes, Role::Table(field.name.value.clone()));
        self.fields[index].table = Some(start);
        Ok(())
    }
}
