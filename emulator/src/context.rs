//! The seven contexts of a tile, and what each has been doing.

use ipu_isa::{Cycles, Mode, WORKERS};
use std::fmt;

/// The supervisor or one of the six workers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Context(u8);

impl Context {
    /// The supervisor.
    pub const SUPERVISOR: Self = Self(WORKERS as u8);
    /// Workers 0 to 5.
    pub const WORKERS: [Self; WORKERS] = [Self(0), Self(1), Self(2), Self(3), Self(4), Self(5)];
    /// The workers, then the supervisor.
    pub const ALL: [Self; WORKERS + 1] = {
        let [a, b, c, d, e, f] = Self::WORKERS;
        [a, b, c, d, e, f, Self::SUPERVISOR]
    };

    pub(crate) const fn from_index(index: usize) -> Self {
        Self(index as u8)
    }

    /// Its place in [`Context::ALL`], which for a worker is its number.
    pub const fn index(self) -> usize {
        self.0 as usize & 7
    }

    /// Which kind it is.
    pub const fn mode(self) -> Mode {
        if self.index() < WORKERS {
            Mode::Worker
        } else {
            Mode::Supervisor
        }
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mode() {
            Mode::Worker => f.pad(&format!("worker {}", self.0)),
            Mode::Supervisor => f.pad("supervisor"),
        }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What a context is doing now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Not started, or finished.
    Idle,
    /// Executing instructions.
    Running,
    /// A worker inside an `rpt` body.
    Repeating,
    /// The supervisor, in a `sync`, waiting for its workers or for other tiles.
    Syncing,
}

/// What a context has done since reset or [`Tile::reset_activity`](crate::Tile::reset_activity).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// The cycle of its first issue, if it was started.
    pub first_issue: Option<Cycles>,
    /// The end of its last slot, or the present cycle while it runs.
    pub end: Cycles,
    /// The cycles from each start to the end that followed it, added up.
    pub active: Cycles,
    /// Its instructions, with a bundle counted as one.
    pub issues: u64,
}
