//! What cycles are spent on, and counts of them.

use std::ops::AddAssign;

use ipu_isa::Cycles;

/// What one tile cycle was spent on. Every cycle of a run has exactly one use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Use {
    /// A worker issued.
    WorkerIssue,
    /// A worker's turn passed, because its instruction takes more than one slot.
    Latency,
    /// Nobody wanted the barrel position. It is charged to the latest issue of a worker.
    Idle,
    /// The supervisor issued.
    SupervisorIssue,
    /// The supervisor read a register too early, and waited to try again.
    Hazard,
    /// The supervisor took a branch.
    Branch,
    /// The supervisor waited after `get` or `put`.
    Csr,
    /// The supervisor waited after `run` or `runall`.
    Launch,
    /// The supervisor was in `sync`, with no worker running.
    Sync,
    /// The supervisor was in `delay`, or in another timed instruction of an exchange.
    Delay,
}

impl Use {
    /// All of them, in the order of declaration.
    pub const ALL: [Self; 10] = [
        Self::WorkerIssue,
        Self::Latency,
        Self::Idle,
        Self::SupervisorIssue,
        Self::Hazard,
        Self::Branch,
        Self::Csr,
        Self::Launch,
        Self::Sync,
        Self::Delay,
    ];

    /// A few words for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::WorkerIssue => "worker issue",
            Self::Latency => "slow instruction",
            Self::Idle => "idle position",
            Self::SupervisorIssue => "supervisor issue",
            Self::Hazard => "register not ready",
            Self::Branch => "taken branch",
            Self::Csr => "get or put",
            Self::Launch => "worker launch",
            Self::Sync => "sync",
            Self::Delay => "delay",
        }
    }

    /// Whether it is a stall of the supervisor.
    pub const fn is_stall(self) -> bool {
        self as usize > Self::SupervisorIssue as usize
    }
}

/// The cycles of an instruction, a line or a whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    pub(super) uses: [u64; Use::ALL.len()],
    /// The workers' issues with no main instruction, or with `nop`.
    pub empty_main: u64,
    /// The workers' issues with no aux instruction, or with `fnop`.
    pub empty_aux: u64,
}

impl Tally {
    /// The cycles of one use.
    pub const fn of(&self, purpose: Use) -> Cycles {
        Cycles(self.uses[purpose as usize])
    }

    /// The cycles of all uses.
    pub fn cycles(&self) -> Cycles {
        Cycles(self.uses.iter().sum())
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        for (sum, cycles) in self.uses.iter_mut().zip(other.uses) {
            *sum += cycles;
        }
        self.empty_main += other.empty_main;
        self.empty_aux += other.empty_aux;
    }
}
