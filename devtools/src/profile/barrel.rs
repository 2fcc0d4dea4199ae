//! The timeline of one tile's barrel, in bounded memory: exact at first, and binned throughout.

use ipu_emulator::Context;
use ipu_isa::WORKERS;

use super::Use;
use super::sites::Key;

/// How many cycles are kept one by one.
const EXACT: usize = 24_000;
/// When there are this many bins, neighbours are joined.
const BINS: usize = 1024;
/// The first width of a bin, in whole rounds of the barrel.
const FIRST_WIDTH: u64 = 8 * WORKERS as u64;

/// One cycle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Turn {
    pub(super) site: Key,
    pub(super) purpose: Use,
    /// Whose cycle it is, unless it is idle.
    pub(super) context: Option<Context>,
}

/// For each context, the cycles in which it issued and those in which it waited.
pub(super) type Bin = [[u64; 2]; Context::ALL.len()];

#[derive(Clone, Debug)]
pub(super) struct Barrel {
    pub(super) cycles: u64,
    pub(super) exact: Vec<Turn>,
    pub(super) width: u64,
    pub(super) bins: Vec<Bin>,
}

impl Default for Barrel {
    fn default() -> Self {
        Self {
            cycles: 0,
            exact: Vec::new(),
            width: FIRST_WIDTH,
            bins: Vec::new(),
        }
    }
}

impl Barrel {
    pub(super) fn push(&mut self, turn: Turn) {
        if self.cycles < EXACT as u64 {
            self.exact.push(turn);
        }
        if self.cycles == self.width * self.bins.len() as u64 {
            self.open_bin();
        }
        if let (Some(context), [.., bin]) = (turn.context, &mut self.bins[..]) {
            let waits = !matches!(turn.purpose, Use::WorkerIssue | Use::SupervisorIssue);
            bin[context.index()][usize::from(waits)] += 1;
        }
        self.cycles += 1;
    }

    fn open_bin(&mut self) {
        if self.bins.len() == BINS {
            let join = |[a, b]: &[Bin; 2]| {
                std::array::from_fn(|row| [0, 1].map(|part| a[row][part] + b[row][part]))
            };
            self.bins = self.bins.as_chunks().0.iter().map(join).collect();
            self.width *= 2;
        }
        self.bins.push(Bin::default());
    }
}
