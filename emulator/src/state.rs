//! Everything in a tile but its memory. Per-context state is stored as `[register][context]`, so
//! that one SIMD operation serves all six workers.

use crate::host_call::Console;
use crate::memory::Map;
use crate::port::Port;
use crate::random::Generator;
use crate::{Activity, Assumptions, Context, FaultKind, timing};
use ipu_isa::{Csr, Cycles, Register, RegisterFile, Target, WORKERS};
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::{fmt, slice};

/// The supervisor's lane. Lanes 0 to 5 are the workers', and lane 7 is padding.
pub(crate) const SUPERVISOR: usize = WORKERS;
/// The bits of all workers in [`Core::active`].
pub(crate) const ALL_WORKERS: u8 = (1 << WORKERS) - 1;

/// No run goes past this cycle, so that sums of cycles cannot overflow.
pub(crate) const END_OF_TIME: u64 = 1 << 62;

/// How many rows [`Core::written_rows`] has.
pub(crate) const WRITTEN_ROWS: usize = 60;

/// One register of every context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(align(32))]
pub(crate) struct Row(pub(crate) [u32; 8]);

impl Deref for Row {
    type Target = [u32; 8];
    #[inline(always)]
    fn deref(&self) -> &[u32; 8] {
        &self.0
    }
}

impl DerefMut for Row {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u32; 8] {
        &mut self.0
    }
}

/// Where a register is in [`Registers`]. The next three slots hold the rest of its pair or quad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Slot(u16);

impl Slot {
    /// A slot is kept as a byte offset, which saves a shift at every use.
    const STRIDE: u16 = size_of::<Row>() as u16;

    pub(crate) const WORKER_BASE: Self = Self(0).plus(12);
    pub(crate) const VERTEX_BASE: Self = Self(0).plus(13);
    pub(crate) const MZERO: Self = Self(0).plus(15);
    /// A quad that is never written.
    pub(crate) const ZERO: Self = Self(0).plus(24);
    /// A quad that is never read.
    pub(crate) const SINK: Self = Self(0).plus(28);
    /// A quad in which the fast engine keeps the sources of an aux half.
    pub(crate) const KEPT: Self = Self(0).plus(32);
    /// A pair in which it keeps the result of one that runs before the main half.
    pub(crate) const STAGED: Self = Self(0).plus(36);
    /// A power of two, so that a masked slot needs no bounds check.
    const ROWS: usize = 64;

    pub(crate) const fn source(register: Register) -> Self {
        match register.file() {
            RegisterFile::Main => Self(0).plus(register.number()),
            RegisterFile::Aux if register.is_writable() => Self(0).plus(16 + register.number()),
            RegisterFile::Aux => Self::ZERO,
        }
    }

    pub(crate) const fn destination(register: Register) -> Self {
        if register.is_writable() {
            Self::source(register)
        } else {
            Self::SINK
        }
    }

    #[inline(always)]
    pub(crate) const fn plus(self, rows: u8) -> Self {
        Self(self.0.wrapping_add(rows as u16 * Self::STRIDE))
    }

    #[inline(always)]
    const fn row(self) -> usize {
        self.0 as usize / Self::STRIDE as usize % Self::ROWS
    }

    /// The other register of its pair.
    #[inline(always)]
    pub(crate) const fn twin(self) -> Self {
        Self(self.0 ^ Self::STRIDE)
    }

    #[inline(always)]
    pub(crate) const fn first_of_pair(self) -> Self {
        Self(self.0 & !Self::STRIDE)
    }

    /// Whether it is `$mzero`, or part of [`Self::ZERO`].
    pub(crate) fn is_zero(self) -> bool {
        self == Self::MZERO || (Self::ZERO.row()..Self::SINK.row()).contains(&self.row())
    }

    pub(crate) fn is_sink(self) -> bool {
        (Self::SINK.row()..Self::KEPT.row()).contains(&self.row())
    }

    /// Its number, if it is an `$a` register with storage.
    pub(crate) fn aux_number(self) -> Option<usize> {
        self.row().checked_sub(16).filter(|&number| number < 8)
    }
}

/// Both register files.
#[derive(Clone, Eq)]
pub(crate) struct Registers([Row; Slot::ROWS]);

impl Registers {
    fn live(&self) -> &[Row] {
        &self.0[..Slot::SINK.row()]
    }
}

impl fmt::Debug for Registers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.live().fmt(f)
    }
}

impl PartialEq for Registers {
    fn eq(&self, other: &Self) -> bool {
        self.live() == other.live()
    }
}

impl Index<Slot> for Registers {
    type Output = Row;
    #[inline(always)]
    fn index(&self, slot: Slot) -> &Row {
        &self.0[slot.row()]
    }
}

impl IndexMut<Slot> for Registers {
    #[inline(always)]
    fn index_mut(&mut self, slot: Slot) -> &mut Row {
        &mut self.0[slot.row()]
    }
}

/// The workers' `rpt` state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Repeat {
    pub(crate) count: Row,
    pub(crate) first: Row,
    pub(crate) end: Row,
}

impl Repeat {
    /// Where a worker that has come to `pc` issues next, if its pass has been counted.
    #[inline(always)]
    pub(crate) fn going_on(&self, lane: usize, pc: u32) -> u32 {
        match self.count[lane] != 0 && pc == self.end[lane] {
            true => self.first[lane],
            false => pc,
        }
    }
}

/// The workers' floating-point state, apart from the register file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Floating {
    pub(crate) accumulators: [Row; 32],
    pub(crate) tas: Row,
    pub(crate) status: Row,
    pub(crate) control: Row,
    pub(crate) format: Row,
    pub(crate) scale: Row,
    /// The four words of each worker's [`Generator`].
    pub(crate) generators: [Row; 4],
}

impl Floating {
    pub(crate) fn generator(&self, lane: usize) -> Generator<u32> {
        Generator(std::array::from_fn(|word| self.generators[word][lane]))
    }

    pub(crate) fn set_generator(&mut self, lane: usize, generator: Generator<u32>) {
        for (row, word) in self.generators.iter_mut().zip(generator.0) {
            row[lane] = word;
        }
    }
}

/// The state of a tile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Core {
    pub(crate) registers: Registers,
    pub(crate) pc: Row,
    pub(crate) repeat: Repeat,
    pub(crate) floating: Floating,
    /// `$CWEI`: four words for each AMP unit.
    pub(crate) weights: [[u64; 4]; 16],
    /// The CSRs that belong to the supervisor or the whole tile, by [`Csr`].
    pub(crate) shared: [u32; Csr::ALL.len()],
    pub(crate) target: Target,
    pub(crate) map: Map,
    /// The next cycle to be emulated.
    pub(crate) now: u64,
    /// One bit for each context that has been started and has not finished.
    pub(crate) active: u8,
    /// The earliest cycle of each context's next issue; `u64::MAX` if it is idle or in a `sync`.
    pub(crate) next: [u64; 8],
    /// The first cycle in which the supervisor may read each `$m` register.
    pub(crate) readable: [u64; 16],
    pub(crate) return_address: u32,
    /// Where the supervisor pauses.
    pub(crate) pause_address: u32,
    pub(crate) port: Port,
    /// The exception that stopped the last run.
    pub(crate) exception: Option<(Context, FaultKind)>,
    /// Its `issues` are counted in the field of that name.
    pub(crate) activity: [Activity; 8],
    pub(crate) issues: [u64; 8],
    /// Those that have been forgotten there.
    pub(crate) earlier_issues: u64,
    /// The first issue of each context since it was last started.
    pub(crate) started: [u64; 8],
    pub(crate) assumed: Assumptions,
    pub(crate) console: Console,
}

impl Core {
    pub(crate) fn new(target: Target) -> Self {
        let map = Map::new(target);
        Self {
            registers: Registers([Row::default(); _]),
            pc: Row([map.start; 8]),
            repeat: Repeat::default(),
            floating: Floating::default(),
            weights: Default::default(),
            shared: [0; _],
            target,
            map,
            now: 0,
            active: 0,
            next: [u64::MAX; 8],
            readable: [0; 16],
            return_address: u32::MAX,
            pause_address: u32::MAX,
            port: Port::default(),
            earlier_issues: 0,
            exception: None,
            activity: Default::default(),
            issues: [0; 8],
            started: [0; 8],
            assumed: Assumptions::empty(),
            console: Console::default(),
        }
    }

    /// The rows that an instruction can write other than by a CSR's side effect.
    #[inline(always)]
    pub(crate) fn written_rows(&mut self) -> [&mut [Row]; 6] {
        let (repeat, floating) = (&mut self.repeat, &mut self.floating);
        [
            &mut self.registers.0[..Slot::ZERO.row()],
            &mut floating.accumulators,
            slice::from_mut(&mut floating.tas),
            slice::from_mut(&mut repeat.count),
            slice::from_mut(&mut repeat.first),
            slice::from_mut(&mut repeat.end),
        ]
    }

    pub(crate) const fn is_active(&self, lane: usize) -> bool {
        self.active >> lane & 1 != 0
    }

    pub(crate) const fn is_syncing(&self) -> bool {
        self.is_active(SUPERVISOR) && self.next[SUPERVISOR] == u64::MAX
    }

    /// Whether the supervisor has no position in the barrel, or no use for one.
    pub(crate) const fn only_workers_issue(&self) -> bool {
        self.active & ALL_WORKERS == ALL_WORKERS || self.next[SUPERVISOR] == u64::MAX
    }

    /// The workers that are at the same instruction as this one, in the same loop or in none.
    pub(crate) fn beside(&self, worker: usize) -> u8 {
        let place = |lane: usize| match self.repeat.count[lane] {
            0 => (self.pc[lane], 0, 0),
            _ => (
                self.pc[lane],
                self.repeat.first[lane],
                self.repeat.end[lane],
            ),
        };
        (0..WORKERS).fold(0, |all, lane| {
            all | u8::from(place(lane) == place(worker)) << lane
        })
    }

    /// Starts a context at its first chance from `earliest` on. A launch keeps the registers and
    /// accumulators (manual 3.7.6.3).
    pub(crate) fn launch(&mut self, lane: usize, entry: u32, earliest: u64) {
        let mut first = earliest;
        if lane != SUPERVISOR {
            let positions = WORKERS as u64;
            first += (lane as u64 + positions - earliest % positions) % positions;
            let floating = &mut self.floating;
            floating.status[lane] = 0;
            floating.control[lane] = self.shared[Csr::FpIctl as usize];
            floating.format[lane] = self.shared[Csr::FpInfmt as usize];
            floating.scale[lane] = self.shared[Csr::FpIscl as usize];
            self.repeat.count[lane] = 0;
        }
        self.pc[lane] = entry;
        self.active |= 1 << lane;
        self.next[lane] = first;
        self.started[lane] = first;
        self.activity[lane].first_issue.get_or_insert(Cycles(first));
    }

    /// Makes a context idle. It issued for the last time now, and its slot lasts until `end`.
    pub(crate) fn finish(&mut self, lane: usize, end: u64) {
        self.active &= !(1 << lane);
        self.next[lane] = u64::MAX;
        self.activity[lane].end = Cycles(end);
        self.activity[lane].active += Cycles(end) - Cycles(self.started[lane]);
        if self.active & ALL_WORKERS == 0 && self.is_syncing() {
            self.next[SUPERVISOR] = self.now + 1 + timing::SYNC.0;
        }
    }
}

/// The lanes whose bits are set in a mask, lowest first.
#[inline(always)]
pub(crate) fn lanes_of(mut mask: u8) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize & 7);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
