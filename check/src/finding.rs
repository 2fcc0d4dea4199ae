//! What the checkers report.

use std::fmt;
use std::sync::Arc;

use ipu_emulator::{Context, Issue};
use ipu_isa::{Address, Cycles};

use crate::calls::CallStack;
use crate::checker::Sender;
use crate::locals::Declaration;

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A store outside the writable fields, a load past the vertex state, or an index beyond a local
    /// array.
    OutOfBounds,
    /// A load further outside the fields than their allowance.
    OverRead,
    /// Bytes of an `Output` field that nothing stored to.
    UnwrittenOutput,
    /// An access below a context's stack.
    StackOverflow,
    /// An undefined value that reaches an output, a branch, an address or a floating-point trap.
    Uninitialized,
    /// Two contexts that use one word with nothing to order them.
    Race,
    /// An `rpt` count or a stride that does not fit its bits.
    Truncated,
    /// An inline statement or a function that changes a register which its user takes as unchanged.
    Clobber,
    /// C++ whose local variables could not be checked.
    Unchecked,
}

impl Kind {
    /// Its name in reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::OverRead => "over-read",
            Self::UnwrittenOutput => "unwritten-output",
            Self::StackOverflow => "stack-overflow",
            Self::Uninitialized => "uninitialized",
            Self::Race => "race",
            Self::Truncated => "truncated",
            Self::Clobber => "clobber",
            Self::Unchecked => "unchecked",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Whether a finding fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// It does not.
    Warning,
    /// It does.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One issue of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Site {
    /// Who issued it.
    pub context: Context,
    /// Where it is.
    pub pc: Address,
    /// When, on the tile's clock.
    pub cycle: Cycles,
    /// Whether the aux half of a bundle is meant.
    pub(crate) is_aux_half: bool,
}

impl Site {
    /// A site that no observer saw.
    pub fn new(context: Context, pc: Address, cycle: Cycles) -> Self {
        Self {
            context,
            pc,
            cycle,
            is_aux_half: false,
        }
    }

    /// The address of the instruction that is meant: `pc`, or the aux half of the bundle there.
    pub fn instruction(self) -> Address {
        self.pc + 4 * u32::from(self.is_aux_half)
    }
}

impl From<&Issue> for Site {
    fn from(issue: &Issue) -> Self {
        let &Issue {
            context, pc, cycle, ..
        } = issue;
        Self::new(context, pc, cycle)
    }
}

/// Something wrong with a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub kind: Kind,
    /// Whether it fails the run.
    pub severity: Severity,
    /// The first issue that did it.
    pub site: Site,
    /// The name of the vertex that was running.
    pub vertex: Option<Arc<str>>,
    /// The byte of memory that it is about.
    pub address: Option<Address>,
    /// The field or operand that it is about.
    pub field: Option<Arc<str>>,
    /// What happened.
    pub message: String,
    /// The other access of a race, or where a value came from.
    pub related: Option<Related>,
    /// What to do about it.
    pub help: Option<String>,
    /// The C++ local variable that it is about.
    pub local: Option<Declaration>,
    /// How often that instruction did it.
    pub count: u64,
    /// The calls that led to `site`, unless hundreds more ended before the finding was made.
    pub stack: Option<Arc<CallStack>>,
    /// The same for the related issue.
    pub related_stack: Option<Arc<CallStack>>,
}

impl Finding {
    /// An error that was found outside any vertex.
    pub fn error(kind: Kind, site: Site, message: String) -> Self {
        Self {
            kind,
            severity: Severity::Error,
            site,
            vertex: None,
            address: None,
            field: None,
            message,
            related: None,
            help: None,
            local: None,
            count: 1,
            stack: None,
            related_stack: None,
        }
    }

    /// Whether it fails the run.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Site { context, cycle, .. } = self.site;
        write!(
            f,
            "{} in {context} at cycle {cycle}: {}",
            self.kind, self.message
        )
    }
}

/// The second half of a finding's story.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Related {
    /// What happened there.
    pub message: String,
    /// The issue, if an instruction did it.
    pub site: Option<Site>,
    /// The physical id of the tile that made the issue, if it sent a word to this one.
    pub tile: Option<u32>,
}

impl Related {
    pub(crate) fn new(message: impl Into<String>, site: Option<Site>) -> Self {
        Self {
            message: message.into(),
            site,
            tile: None,
        }
    }
}

impl From<Sender> for Related {
    fn from(
        Sender {
            tile,
            site,
            address,
        }: Sender,
    ) -> Self {
        Self {
            tile: Some(tile),
            ..Self::new(
                format!("tile {tile} sent it here, from {address}"),
                Some(site),
            )
        }
    }
}
