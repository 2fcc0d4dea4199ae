//! What cycles are spent on, and counts of them.

use std::iter::Sum;
use std::ops::AddAssign;

use ipu_isa::{Cycles, Target, Work};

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

/// The cycles of an instruction, a line, a loop, a function or a whole run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    pub(super) uses: [u64; Use::ALL.len()],
    /// The workers' issues with no main instruction, or with `nop`.
    pub empty_main: u64,
    /// The workers' issues with no aux instruction, or with `fnop`.
    pub empty_aux: u64,
    /// The bytes and FLOPs that were executed, whether or not a result needed them.
    pub work: Work,
}

/// How near some cycles come to the limits of a tile, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PeakShares {
    /// The FLOPs of each type count against the peak of that type.
    pub flops: f64,
    /// Of the bytes that can be loaded.
    pub loads: f64,
    /// Of those that can be stored.
    pub stores: f64,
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

    /// Its work, against the most that a tile does in as many cycles.
    pub fn shares_of_peak(&self, target: Target) -> PeakShares {
        let cycles = self.cycles().0.max(1) as f64;
        let share = |count: u64, peak: u64| count as f64 / peak as f64 / cycles;
        let by_type = self.work.flops.into_iter().zip(Work::ELEMENT_BYTES);
        let flops = by_type.map(|(flops, bytes)| share(flops, target.peak_flops(bytes).into()));
        PeakShares {
            flops: flops.sum(),
            loads: share(self.work.loaded, Work::PEAK_BYTES[0]),
            stores: share(self.work.stored, Work::PEAK_BYTES[1]),
        }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        parts.for_each(|part| total += part);
        total
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        for (sum, cycles) in self.uses.iter_mut().zip(other.uses) {
            *sum += cycles;
        }
        self.empty_main += other.empty_main;
        self.empty_aux += other.empty_aux;
        self.work = self.work + other.work;
    }
}
