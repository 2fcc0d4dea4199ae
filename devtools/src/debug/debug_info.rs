//! What does not change while a tile is debugged: its code, its sources, and what lies where.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use ipu_asm::{Files, Image};
use ipu_emulator::{Context, Tile};
use ipu_isa::abi::{FieldType, StateLayout, VertexKind};
use ipu_isa::{Address, Csr, Cycles, RegisterGroup};

use crate::build::Program;
use crate::case::{Case, Entry};
use crate::load::Loaded;
use crate::place::{MemoryMap, Role};

/// Source files that a debugger can keep.
pub type SharedFiles = Arc<dyn Files + Send + Sync>;

/// What gives meaning to the bytes of a tile.
#[derive(Clone)]
#[non_exhaustive]
pub struct DebugInfo {
    /// The linked code, with its symbols and source lines.
    pub image: Arc<Image>,
    /// Where the text of those lines is read from.
    pub files: SharedFiles,
    /// The number of the tile. That of a case is 0, unless it has `tiles`.
    pub tile: u32,
    /// Whether it is one of a case's `tiles`.
    pub is_on_chip: bool,
    /// What the tile's clock showed at the debugger's cycle 0.
    pub origin: Cycles,
    /// In the order of their launch. The function or the statement of a case counts as one.
    pub vertices: Vec<VertexInfo>,
    /// Every known region: code, stacks, states, and the data of fields.
    pub map: MemoryMap,
    /// The registers of an inline statement's operands, or of a function's arguments and result.
    pub operands: Vec<OperandInfo>,
}

/// A vertex, function or inline statement in tile memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VertexInfo {
    /// Its class, or the name of its entry.
    pub name: String,
    /// How it is launched.
    pub kind: VertexKind,
    /// Where its code starts.
    pub entry: Address,
    /// Its place in its compute set.
    pub index: usize,
    /// Its state. That of a function or a statement is empty.
    pub state: Range<Address>,
    /// In declaration order.
    pub fields: Vec<FieldInfo>,
}

/// A field of a vertex, or an operand or argument.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FieldInfo {
    /// As declared.
    pub name: String,
    /// As declared.
    pub ty: FieldType,
    /// Where its value or pointer is in the vertex state. An operand or argument has no such place.
    pub slot: Option<Address>,
    /// The bytes that it points to: one range, or one for each row. A plain value has none.
    pub ranges: Vec<Range<Address>>,
    /// The table of its rows, if it has rows.
    pub table: Option<Range<Address>>,
}

/// An operand or argument that is in registers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OperandInfo {
    /// Its name, which is also that of a [`FieldInfo`] if the case declares it.
    pub name: String,
    /// Its registers.
    pub registers: RegisterGroup,
}

impl DebugInfo {
    pub(super) fn of_case(
        case: &Case,
        program: &Program,
        loaded: &Loaded,
        files: SharedFiles,
    ) -> Self {
        let mut operands: Vec<_> = (loaded.operands.iter())
            .map(|bound| OperandInfo {
                name: case.fields[bound.index].name.value.clone(),
                registers: bound.registers,
            })
            .collect();
        for operand in program.statement.iter().flat_map(|asm| &asm.operands) {
            if let ipu_asm::OperandLocation::Register(registers) = operand.location
                && operands.iter().all(|known| known.name != operand.name)
            {
                let name = operand.name.clone();
                operands.push(OperandInfo { name, registers });
            }
        }
        let mut vertices: Vec<_> = (loaded.parts(case, program).iter().enumerate())
            .map(|(index, part)| VertexInfo {
                index,
                ..VertexInfo::of_case(part.case, part.program, part.map)
            })
            .collect();
        for (index, slot) in loaded.frame.iter().flat_map(|frame| frame.slots(case)) {
            vertices[0].fields[index].slot = Some(slot);
        }
        Self {
            image: Arc::new(program.image.clone()),
            files,
            tile: 0,
            is_on_chip: false,
            origin: loaded.tile.now(),
            vertices,
            map: loaded.map.clone(),
            operands,
        }
    }

    /// The vertex that a context is in: the only one, or the one whose state the context's
    /// `$VERTEX_BASE` points to, or else the supervisor vertex that was launched last.
    pub fn vertex_of(&self, tile: &Tile, context: Context) -> Option<&VertexInfo> {
        if let [only] = &self.vertices[..] {
            return Some(only);
        }
        let at = |address: u32| (self.vertices.iter()).find(|it| it.state.start.0 == address);
        let is_supervised = |vertex: &&VertexInfo| vertex.kind == VertexKind::Supervisor;
        let in_any_register = || {
            let registers = (0..12).map(ipu_isa::Register::m);
            let values = registers.map(|register| tile.register(Context::SUPERVISOR, register));
            values.filter_map(at).find(is_supervised)
        };
        (tile.csr(context, Csr::VertexBase).and_then(at))
            .or_else(in_any_register)
            .or_else(|| self.vertices.iter().find(is_supervised))
    }
}

impl VertexInfo {
    /// Gives each field its slot, as the ABI lays out the state.
    pub(crate) fn with_slots(mut self, layout: &StateLayout) -> Self {
        for (field, &offset) in self.fields.iter_mut().zip(layout.offsets()) {
            field.slot = Some(self.state.start + offset);
        }
        self
    }

    fn of_case(case: &Case, program: &Program, map: &MemoryMap) -> Self {
        let find = |role: Role| {
            let region = map.regions().iter().find(|region| region.role == role);
            region.map(|region| region.range.clone())
        };
        let fields = case.fields.iter().enumerate().map(|(which, field)| {
            let rows = map.regions().iter().filter_map(|region| match region.role {
                Role::Field { index, row, .. } if index == which => Some((row, &region.range)),
                _ => None,
            });
            let mut rows: Vec<_> = rows.collect();
            rows.sort_by_key(|&(row, _)| row);
            FieldInfo {
                name: field.name.value.clone(),
                ty: field.ty,
                slot: None,
                ranges: rows.into_iter().map(|(_, range)| range.clone()).collect(),
                table: find(Role::Table(field.name.value.clone())),
            }
        });
        let symbol = program.image.symbol_at(program.entry);
        let symbol = symbol.map_or("the entry", |symbol| &symbol.name);
        let (name, has_state) = match &case.entry.value {
            Entry::Vertex { name, .. } => (name.as_deref().unwrap_or(symbol).to_owned(), true),
            Entry::Function { name, .. } => (name.clone(), false),
            Entry::Statement(number) => (format!("statement {number}"), false),
        };
        let vertex = Self {
            name,
            kind: program.kind,
            entry: program.entry,
            index: 0,
            state: find(Role::State).filter(|_| has_state).unwrap_or_default(),
            fields: fields.collect(),
        };
        match has_state {
            true => vertex.with_slots(&case.class().layout(program.image.target())),
            false => vertex,
        }
    }
}

impl fmt::Debug for DebugInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DebugInfo")
            .field("tile", &self.tile)
            .field("origin", &self.origin)
            .field("vertices", &self.vertices)
            .finish_non_exhaustive()
    }
}
