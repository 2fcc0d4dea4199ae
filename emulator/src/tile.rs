//! One tile, as the host sees it: memory, registers and contexts. The engines run it.

use crate::memory::{self, Memory, OutsideMemory};
use crate::replay::Replay;
use crate::state::{Core, END_OF_TIME, SUPERVISOR, Slot};
use crate::{Activity, Assumptions, Cause, Context, Interrupt, Status};
use ipu_isa::{Address, Csr, Cycles, Register, Target};
use std::fmt;

/// A tile with its memory. A clone is a checkpoint: it runs on exactly as the original does.
pub struct Tile {
    pub(crate) core: Core,
    pub(crate) memory: Memory,
    pub(crate) interrupt: Option<Interrupt>,
    pub(crate) replay: Option<Replay>,
}

impl Tile {
    /// A tile after reset: everything is zero, and no context runs.
    pub fn new(target: Target) -> Self {
        Self {
            core: Core::new(target),
            memory: Memory::new(),
            interrupt: None,
            replay: None,
        }
    }

    /// Which chip it belongs to.
    pub const fn target(&self) -> Target {
        self.core.target
    }

    /// `len` bytes of its memory.
    pub fn read(&self, address: Address, len: usize) -> Result<&[u8], OutsideMemory> {
        Ok(&self.memory.ram()[memory::locate(self.target(), address, len)?])
    }

    /// `len` bytes of its memory, to change in place.
    pub fn bytes_mut(&mut self, address: Address, len: usize) -> Result<&mut [u8], OutsideMemory> {
        let range = memory::locate(self.target(), address, len)?;
        Ok(&mut self.memory.ram_mut()[range])
    }

    /// Copies code or data into its memory.
    pub fn write(&mut self, address: Address, bytes: &[u8]) -> Result<(), OutsideMemory> {
        self.bytes_mut(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    /// What a context would read from a register.
    pub fn register(&self, context: Context, register: Register) -> u32 {
        self.core.registers[Slot::source(register)][context.index()]
    }

    /// Writes a register. As on the chip, one without storage drops the value.
    pub fn set_register(&mut self, context: Context, register: Register, value: u32) {
        self.core.registers[Slot::destination(register)][context.index()] = value;
    }

    fn has_csr(&self, context: Context, csr: Csr) -> bool {
        csr.exists_in(context.mode()) && csr.first_target() <= self.target()
    }

    /// A CSR, if that context has it on this target.
    pub fn csr(&self, context: Context, csr: Csr) -> Option<u32> {
        self.has_csr(context, csr)
            .then(|| self.core.read_csr(context.index(), csr))
    }

    /// Writes a CSR as `put` or `uput` would, and also `$PC` (which ends an `rpt` loop),
    /// `$VERTEX_BASE`, `$WORKER_BASE`, `$FP_STS` and `$TILE_ID`. Does nothing if the context lacks it.
    pub fn set_csr(&mut self, context: Context, csr: Csr, value: u32) {
        if self.has_csr(context, csr) {
            self.core.force_csr(context.index(), csr, value);
        }
    }

    /// The bits of a worker's `$AACC`. Those that the target lacks read as zero.
    pub fn accumulators(&self, worker: Context) -> [u32; 32] {
        self.core
            .floating
            .accumulators
            .map(|row| row[worker.index()])
    }

    /// Writes those entries of a worker's `$AACC` that the target has.
    pub fn set_accumulators(&mut self, worker: Context, bits: [u32; 32]) {
        let count = 2 * self.target().amp_units() as usize;
        for (row, bits) in self
            .core
            .floating
            .accumulators
            .iter_mut()
            .zip(bits)
            .take(count)
        {
            row[worker.index()] = bits;
        }
    }

    /// `$CWEI`: word `k` of AMP unit `u` is at `4 * u + k`.
    pub fn weights(&self) -> &[u64] {
        self.core.weights[..self.target().amp_units() as usize].as_flattened()
    }

    /// `$CWEI`, to change in place.
    pub fn weights_mut(&mut self) -> &mut [u64] {
        let units = self.target().amp_units() as usize;
        self.core.weights[..units].as_flattened_mut()
    }

    /// Starts a context at `entry`, in its next barrel position. As in a real launch, a worker takes
    /// its floating-point modes from `$FP_ICTL`, `$FP_INFMT` and `$FP_ISCL`, and keeps its registers.
    pub fn start(&mut self, context: Context, entry: Address) {
        self.core.launch(context.index(), entry.0, self.core.now);
    }

    /// Makes any context that reaches this address idle, without issuing what is there. This is how
    /// the supervisor, a function or an inline statement returns to the host.
    pub fn set_return_address(&mut self, address: Address) {
        self.core.return_address = address.0;
    }

    /// Makes a tile of a [`Chip`](crate::Chip) run as a lone one does, on which exchange instructions
    /// fault, or joins it to the chip again. It must not be in a row.
    pub fn set_alone(&mut self, is_alone: bool) {
        (self.core.port.is_joined, self.core.port.is_exchanging) = (!is_alone, false);
    }

    /// Ends any run with [`Stop::Paused`](crate::Stop) while the supervisor is about to issue at this address.
    pub fn set_pause_address(&mut self, address: Option<Address>) {
        self.core.pause_address = address.map_or(u32::MAX, |address| address.0);
    }

    /// Lets its runs, and those of its later clones, be ended from outside.
    pub fn set_interrupt(&mut self, interrupt: Option<Interrupt>) {
        self.interrupt = interrupt;
    }

    /// The cycles since reset, which is also the next cycle to be emulated.
    pub const fn now(&self) -> Cycles {
        Cycles(self.core.now)
    }

    /// Lets an idle tile's clock run on to a later cycle. Does nothing if a context is active.
    pub fn idle_until(&mut self, cycle: Cycles) {
        if self.core.active == 0 {
            self.core.now = self.core.now.max(cycle.0.min(END_OF_TIME));
        }
    }

    /// The address of a context's next instruction.
    pub fn pc(&self, context: Context) -> Address {
        Address(self.core.pc[context.index()])
    }

    /// What a context is doing.
    pub fn status(&self, context: Context) -> Status {
        let lane = context.index();
        if !self.core.is_active(lane) {
            Status::Idle
        } else if lane == SUPERVISOR && self.core.is_syncing() {
            Status::Syncing
        } else if self.core.repeat.count[lane] != 0 {
            Status::Repeating
        } else {
            Status::Running
        }
    }

    /// The earliest cycle of a context's next issue, unless it is idle or in a `sync`.
    pub fn next_issue(&self, context: Context) -> Option<Cycles> {
        let next = self.core.next[context.index()];
        (next != u64::MAX).then_some(Cycles(next))
    }

    /// What a context has done.
    pub fn activity(&self, context: Context) -> Activity {
        let lane = context.index();
        let mut activity = Activity {
            issues: self.core.issues[lane],
            ..self.core.activity[lane]
        };
        if self.core.is_active(lane) {
            activity.end = self.now();
            activity.active += self.now() - Cycles(self.core.started[lane]);
        }
        activity
    }

    /// The cycles from the first issue of any of these contexts to the end of their last slot.
    pub fn elapsed(&self, contexts: &[Context]) -> Cycles {
        let all = || contexts.iter().map(|&context| self.activity(context));
        let first = all().filter_map(|activity| activity.first_issue).min();
        let end = all().map(|activity| activity.end).max().unwrap_or_default();
        first.map_or(Cycles(0), |first| end - first)
    }

    /// The issues of all its contexts since reset.
    pub fn issues(&self) -> u64 {
        self.core.earlier_issues + self.core.issues.iter().sum::<u64>()
    }

    /// Forgets what the contexts have done, so that [`Tile::elapsed`] counts from here.
    pub fn reset_activity(&mut self) {
        let core = &mut self.core;
        core.earlier_issues += std::mem::take(&mut core.issues).iter().sum::<u64>();
        for lane in 0..Context::ALL.len() {
            core.started[lane] = core.started[lane].max(core.now);
            let first_issue = core.is_active(lane).then_some(Cycles(core.started[lane]));
            core.activity[lane] = Activity {
                first_issue,
                ..Activity::default()
            };
        }
    }

    /// The assumptions that its results or cycle counts have relied on since reset.
    pub fn assumptions(&self) -> Assumptions {
        match self.target() {
            Target::Ipu1 => self.core.assumed | Assumptions::IPU1_TIMING,
            // Its own manual states that rounding (1.2.3, 3.7.3.3.16 to .19).
            Target::Ipu2 => self.core.assumed - Assumptions::AMP_ROUNDING,
            _ => self.core.assumed,
        }
    }

    /// The address of the instruction that raised `fault`, which may be the aux half of a bundle.
    /// For `assert`, `abort` and `exit`, it is the call.
    pub fn culprit(&self, fault: &crate::Fault) -> Address {
        if let Cause::Assertion(_) | Cause::Abort | Cause::Exit(_) = fault.cause {
            let call = Address(self.register(fault.context, Register::LR).wrapping_sub(4));
            if self.core.map.is_executable(call.0) {
                return call;
            }
        }
        let bytes = self.read(fault.pc, 8).ok();
        let raw = bytes.and_then(|bytes| Some(u64::from_le_bytes(*bytes.first_chunk()?)));
        let is_aux =
            raw.is_some_and(|raw| crate::decode::blames_aux(raw, self.target(), fault.cause));
        fault.pc + 4 * u32::from(is_aux)
    }
}

impl Clone for Tile {
    fn clone(&self) -> Self {
        Self {
            core: self.core.clone(),
            memory: self.memory.copy(self.target()),
            interrupt: self.interrupt.clone(),
            replay: self.replay.clone(),
        }
    }
}

/// Tiles are equal if all their state, memory and clock included, is.
impl PartialEq for Tile {
    fn eq(&self, other: &Self) -> bool {
        let used = memory::indices(self.target().memory());
        self.core == other.core && self.memory.ram()[used.clone()] == other.memory.ram()[used]
    }
}

impl Eq for Tile {}

/// Everything but the memory.
impl fmt::Debug for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.core.fmt(f)
    }
}
