//! Breakpoints and watchpoints, as the user describes them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use ipu_emulator::{AccessKind, Context};
use ipu_isa::Address;

use super::inspect::Expr;
use super::lifetime::Lifetime;
use super::passes::Spot;
use super::watched::Watched;
use super::{Place, SessionError};

/// A place in the code. It parses from `NAME`, `NAME+BYTES`, `LINE`, `FILE:LINE` and `*ADDRESS`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Location {
    /// This many bytes after a label, or after the entry of a vertex class. With no bytes, it may
    /// also be a C++ function, which starts after its prologue and wherever it is inlined.
    Symbol(String, u32),
    /// A line, or the next that has code. The file is a path or the end of one; without it, that
    /// of the selected context.
    Line(Option<String>, u32),
    /// An instruction's address.
    Address(Address),
}

impl FromStr for Location {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        let number = |text: &str| match text.trim().strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => text.trim().parse().ok(),
        };
        let text = text.trim();
        let line = |(file, line): (&str, &str)| {
            Some(Self::Line(Some(file.to_owned()), line.trim().parse().ok()?))
        };
        let location = if let Some(address) = text.strip_prefix('*') {
            number(address).map(|address| Self::Address(Address(address)))
        } else if let Some(line) = text.rsplit_once(':').and_then(line) {
            Some(line)
        } else if text.starts_with("0x") {
            number(text).map(|address| Self::Address(Address(address)))
        } else if text.chars().all(|c| c.is_ascii_digit()) {
            number(text).map(|line| Self::Line(None, line))
        } else {
            let (name, offset) = text.split_once('+').unwrap_or((text, "0"));
            number(offset).map(|offset| Self::Symbol(name.trim().to_owned(), offset))
        };
        location.ok_or_else(|| SessionError::BadLocation(text.to_owned()))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Symbol(name, 0) => write!(f, "{name}"),
            Self::Symbol(name, offset) => write!(f, "{name}+{offset}"),
            Self::Line(None, line) => write!(f, "{line}"),
            Self::Line(Some(file), line) => write!(f, "{file}:{line}"),
            Self::Address(address) => write!(f, "*{address}"),
        }
    }
}

/// The uses of a place that a watchpoint stops at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Watch {
    /// Every write, even of the value that is there already.
    Write,
    /// Every read.
    Read,
    /// Both.
    Access,
}

impl Watch {
    pub(super) fn covers(self, kind: AccessKind) -> bool {
        match self {
            Self::Write => kind == AccessKind::Store,
            Self::Read => kind == AccessKind::Load,
            Self::Access => true,
        }
    }
}

/// What sets off a breakpoint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// An issue at any of these addresses.
    Code(Vec<Address>),
    /// A use of any of these places. There are none for a variable that moves between registers.
    Data(Vec<Place>, Watch),
}

/// The hits at which a breakpoint stops. It parses from `N`, `==N`, `>N`, `>=N` and `%N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum HitCount {
    /// All.
    #[default]
    Any,
    /// This one, counted from 1.
    Exactly(u64),
    /// This one and all later ones.
    AtLeast(u64),
    /// The multiples of this.
    Every(u64),
}

impl HitCount {
    pub(super) fn allows(self, hit: u64) -> bool {
        match self {
            Self::Any => true,
            Self::Exactly(count) => hit == count,
            Self::AtLeast(count) => hit >= count,
            Self::Every(count) => hit.is_multiple_of(count),
        }
    }
}

impl FromStr for HitCount {
    type Err = SessionError;

    fn from_str(text: &str) -> Result<Self, SessionError> {
        let digits = text.trim_start_matches(['=', '>', '%', ' ']);
        match (
            text[..text.len() - digits.len()].trim(),
            digits.trim().parse(),
        ) {
            ("" | "=" | "==", Ok(count @ 1..)) => Ok(Self::Exactly(count)),
            (">=", Ok(count)) => Ok(Self::AtLeast(count)),
            (">", Ok(count)) => Ok(Self::AtLeast(count.saturating_add(1))),
            ("%", Ok(count @ 1..)) => Ok(Self::Every(count)),
            _ => Err(SessionError::BadHitCount(text.to_owned())),
        }
    }
}

/// A breakpoint or a watchpoint. Set its conditions through
/// [`Session::breakpoint_mut`](super::Session::breakpoint_mut).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Breakpoint {
    /// What sets it off.
    pub trigger: Trigger,
    /// What the user called its place, for listings.
    pub label: String,
    /// The only context that it stops for.
    pub context: Option<Context>,
    /// The only tile that it stops on.
    pub tile: Option<u32>,
    /// What must hold in the issuing context: before the bundle or, for a watchpoint, after it.
    pub condition: Option<Expr>,
    /// The hits that it stops at.
    pub hit_count: HitCount,
    /// How often the session has come to it with its conditions met, in either direction.
    pub hits: u64,
    /// Whether it is deleted at its first stop.
    pub is_temporary: bool,
    /// Whether it counts and stops at all.
    pub is_enabled: bool,
    /// The frames that it stops in, where inlined calls start at its addresses.
    pub(super) spots: Vec<Spot>,
    /// The C++ value that it watches.
    pub(super) watched: Option<Arc<Watched>>,
}

impl Breakpoint {
    pub(super) fn new(trigger: Trigger, label: String) -> Self {
        Self {
            trigger,
            label,
            context: None,
            tile: None,
            condition: None,
            hit_count: HitCount::Any,
            hits: 0,
            is_temporary: false,
            is_enabled: true,
            spots: Vec::new(),
            watched: None,
        }
    }

    /// How many inlined calls that start at one of its addresses are not yet entered when it stops.
    pub fn inline_depth_at(&self, address: Address) -> usize {
        let spot = self.spots.iter().find(|spot| spot.address == address);
        spot.map_or(0, |spot| spot.inline_depth)
    }

    /// Whether it watches a C++ value, which its label names.
    pub fn watches_cpp(&self) -> bool {
        self.watched.is_some()
    }

    /// That of the frame whose variable it watches.
    pub(super) fn lifetime(&self) -> Option<&Lifetime> {
        self.watched.as_ref()?.lifetime.as_ref()
    }

    pub(super) fn can_stop(&self, tile: u32) -> bool {
        self.is_enabled && self.tile.is_none_or(|only| only == tile)
    }
}
