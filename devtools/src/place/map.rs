//! What lies where in a loaded tile.

use std::ops::Range;

use ipu_asm::{Image, Segment};
use ipu_isa::Address;

/// What a region of memory holds.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
#[non_exhaustive]
pub enum Role {
    /// The program's instructions.
    #[display("the code")]
    Code,
    /// The program's own constants and variables.
    #[display("the program's data")]
    ProgramData,
    /// The supervisor code that starts the run.
    #[display("the launch code")]
    Launch,
    /// The vertex state.
    #[display("the vertex state")]
    State,
    /// The supervisor's stack.
    #[display("the supervisor's stack")]
    SupervisorStack,
    /// The stack of this worker, below its `$mworker_base`.
    #[display("the stack of worker {_0}")]
    WorkerStack(usize),
    /// The scratch space of this worker, from its `$mworker_base` up.
    #[display("the scratch space of worker {_0}")]
    WorkerScratch(usize),
    /// The data of a field, or one row of it. The padding after it is no part of it.
    #[non_exhaustive]
    #[display("`{name}{}`", row.map_or(String::new(), |row| format!("[{row}]")))]
    Field {
        /// The field's position in [`crate::Case::fields`].
        index: usize,
        /// Its name.
        name: String,
        /// The row, if the field has rows.
        row: Option<usize>,
    },
    /// The table of rows of the field with this name.
    #[display("the row table of `{_0}`")]
    Table(String),
}

/// A range of bytes with one role.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// The bytes.
    pub range: Range<Address>,
    /// What they hold.
    pub role: Role,
}

impl Region {
    /// One for each segment.
    pub(crate) fn of_image(image: &Image) -> Vec<Self> {
        let region = |segment: &Segment| Self {
            range: segment.range(),
            role: match segment.is_code {
                true => Role::Code,
                false => Role::ProgramData,
            },
        };
        image.segments().iter().map(region).collect()
    }

    fn distance(&self, address: Address) -> u32 {
        let before = self.range.start.0.saturating_sub(address.0);
        before.max(address.0.saturating_add(1).saturating_sub(self.range.end.0))
    }

    /// Where `address` is, seen from here: "8 bytes past the end of `y` (0x54000..0x54010)".
    pub fn describe(&self, address: Address) -> String {
        let Range { start, end } = self.range;
        let (bytes, relation) = match address {
            _ if address < start => (start.0 - address.0, "before"),
            _ if address < end => (address.0 - start.0, "into"),
            _ => (address.0 - end.0, "past the end of"),
        };
        let place = match bytes {
            0 if address < end => "at the start of".to_owned(),
            0 => "just past the end of".to_owned(),
            1 => format!("1 byte {relation}"),
            _ => format!("{bytes} bytes {relation}"),
        };
        format!("{place} {} ({start}..{end})", self.role)
    }
}

/// Every region of a loaded tile, in order of address. Only aliased fields overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryMap(Vec<Region>);

impl MemoryMap {
    pub(crate) fn new(mut regions: Vec<Region>) -> Self {
        regions.sort_by_key(|region| region.range.start);
        Self(regions)
    }

    /// The regions.
    pub fn regions(&self) -> &[Region] {
        &self.0
    }

    /// The region that holds `address`.
    pub fn at(&self, address: Address) -> Option<&Region> {
        self.0.iter().find(|region| region.range.contains(&address))
    }

    /// The field, or row of one, that holds `address` or else lies closest to it, if any is near.
    pub fn nearest_field(&self, address: Address) -> Option<&Region> {
        let fields = self
            .0
            .iter()
            .filter(|region| matches!(region.role, Role::Field { .. }));
        fields
            .min_by_key(|region| region.distance(address))
            .filter(|region| region.distance(address) <= ipu_check::NEAR_BYTES)
    }
}
