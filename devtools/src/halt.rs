//! Why a run stopped early, in terms of its source lines and fields.

use std::fmt;
use std::sync::Arc;

use ipu_asm::{Diagnostic, Files, Image, SourceLine};
use ipu_check::CallStack;
use ipu_emulator::{Assertion, Cause, Context, Fault, FaultKind, Spot, Status, Tile};
use ipu_host::Backtrace;
use ipu_isa::{Address, Cycles, Mode, Register};

use crate::mishap::Mishap;
use crate::place::{MemoryMap, Region, Role};
use crate::symbols::readable;

/// A hardware fault, a mishap that stops the chip, or the cycle limit.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Halt {
    /// Which of those it is.
    pub reason: Reason,
    /// The context that faulted, or the first that had not finished.
    pub context: Context,
    /// That context's instruction.
    pub pc: Address,
    /// The instruction to blame: `pc`, or the aux half of the bundle there.
    pub culprit: Address,
    /// The calls that led to a fault.
    pub stack: Option<Arc<CallStack>>,
    /// When, counted from the first issue of the entry.
    pub cycle: Cycles,
    /// The field nearest to the data address of a fault.
    pub field: Option<String>,
    /// The `assert` that failed, if that is the fault.
    pub assertion: Option<Box<Assertion>>,
    /// The tile, in a case with `tiles`.
    pub tile: Option<u32>,
    /// What lies where in that tile.
    map: Option<Arc<MemoryMap>>,
}

/// The kinds of [`Halt`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The hardware raised an exception.
    Fault(Cause),
    /// The run was too long. Each context that had been started is listed.
    CycleLimit(Vec<Position>),
    /// An exchange or a barrier went so wrong that a chip would hang or raise an exception.
    Mishap(Box<Mishap>),
}

/// Where a context was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The context.
    pub context: Context,
    /// What it was doing.
    pub status: Status,
    /// Its next instruction, the `sync` that it waits in, or the last one if it has finished.
    pub pc: Address,
}

impl Halt {
    pub(crate) fn fault(tile: &Tile, fault: Fault, origin: Cycles, map: &MemoryMap) -> Self {
        let Fault {
            cause,
            context,
            cycle,
            pc,
            ..
        } = fault;
        let nearest = data_addresses(cause)
            .first()
            .and_then(|&address| map.nearest_field(address));
        let field = nearest.and_then(|region| match &region.role {
            Role::Field { name, .. } => Some(name.clone()),
            _ => None,
        });
        Self {
            reason: Reason::Fault(cause),
            context,
            pc,
            culprit: tile.culprit(&fault),
            stack: None,
            cycle: cycle - origin,
            field,
            assertion: tile.failed_assertion(&fault).map(Box::new),
            tile: None,
            map: None,
        }
    }

    pub(crate) fn mishap(mishap: Mishap) -> Self {
        let Spot { site, cycle, pc } = mishap.found.at;
        Self {
            reason: Reason::Mishap(mishap.into()),
            context: Context::SUPERVISOR,
            pc,
            culprit: pc,
            stack: None,
            cycle,
            field: None,
            assertion: None,
            tile: Some(site.0),
            map: None,
        }
    }

    pub(crate) fn on_tile(self, tile: u32, map: &MemoryMap) -> Self {
        Self {
            tile: Some(tile),
            map: Some(map.clone().into()),
            ..self
        }
    }

    pub(crate) fn cycle_limit(tile: &Tile, contexts: &[Context], limit: Cycles) -> Self {
        let position = |context| {
            let (status, next) = (tile.status(context), tile.pc(context));
            let is_past = matches!(status, Status::Idle | Status::Syncing);
            Position {
                context,
                status,
                pc: Address(next.0.saturating_sub(4 * u32::from(is_past))),
            }
        };
        let started = contexts
            .iter()
            .copied()
            .filter(|&context| tile.activity(context).first_issue.is_some());
        let positions: Vec<_> = started.map(position).collect();
        let running = positions
            .iter()
            .find(|position| position.status != Status::Idle);
        let Position { context, pc, .. } = running
            .or(positions.last())
            .copied()
            .unwrap_or(position(contexts[0]));
        Self {
            reason: Reason::CycleLimit(positions),
            context,
            pc,
            culprit: pc,
            stack: None,
            cycle: limit,
            field: None,
            assertion: None,
            tile: None,
            map: None,
        }
    }

    /// The hardware's name for the fault, the kind of the mishap, or `CYCLE_LIMIT`.
    pub fn kind(&self) -> String {
        match &self.reason {
            Reason::Fault(cause) => cause.kind().to_string(),
            Reason::CycleLimit(_) => "CYCLE_LIMIT".to_owned(),
            Reason::Mishap(mishap) => mishap.kind().to_owned(),
        }
    }

    /// The address that the fault is about, if any.
    pub fn address(&self) -> Option<Address> {
        match &self.reason {
            Reason::Fault(cause) => cause.address(),
            Reason::CycleLimit(_) | Reason::Mishap(_) => None,
        }
    }

    /// The functions that were under way.
    pub fn backtrace(&self, image: &Image) -> Backtrace {
        Backtrace::of_fault(image, self.pc, self.culprit, self.stack.as_deref())
    }

    /// The source line to blame.
    pub fn line(&self, image: &Image) -> Option<SourceLine> {
        self.backtrace(image).line().cloned()
    }

    /// The whole story, which quotes the source lines that `files` can supply.
    pub fn diagnostic(&self, image: &Image, map: &MemoryMap, files: &dyn Files) -> Diagnostic {
        let map = self.map.as_deref().unwrap_or(map);
        let mut diagnostic = Diagnostic::error(self.to_string());
        let backtrace = self.backtrace(image);
        let line = backtrace.line();
        diagnostic.at = line.and_then(|line| line.quote(files));
        for step in line.iter().flat_map(|line| line.expansions()) {
            diagnostic = diagnostic.note(step.to_string(), None);
        }
        let (notes, help) = match &self.reason {
            Reason::Mishap(mishap) => return mishap.diagnostic(files),
            &Reason::Fault(cause) => {
                let place = locate(image, map, self.culprit);
                let instruction = match backtrace.wild_jump {
                    Some(_) => format!("the fault is at {place}"),
                    None => format!("the instruction is at {place}"),
                };
                let addresses = data_addresses(cause)
                    .into_iter()
                    .map(|address| describe(map, address));
                let notes = (backtrace.jump_note().into_iter())
                    .chain([instruction])
                    .chain(addresses)
                    .chain(backtrace.note());
                let cure = match backtrace.wild_jump.map(|jump| jump.through) {
                    Some(Some(Register::LR)) => Some(
                        "$lr does not hold the return address; look for what changed it, or its copy on the stack",
                    ),
                    Some(Some(_)) => Some("the register does not hold the address of any code"),
                    Some(None) | None => self.cure(cause, image),
                };
                (notes.collect(), cure)
            }
            Reason::CycleLimit(positions) => {
                let is_alone = positions
                    .iter()
                    .filter(|it| it.status != Status::Idle)
                    .count()
                    == 1;
                let is_at_barrier = is_alone && self.tile.is_some();
                let notes = (positions.iter()).map(|it| it.describe(image, map, is_at_barrier));
                (
                    notes.collect::<Vec<_>>(),
                    Some("if the run is meant to be longer, raise `--max-cycles`"),
                )
            }
        };
        diagnostic.help = help.map(str::to_owned);
        notes
            .into_iter()
            .fold(diagnostic, |diagnostic, note| diagnostic.note(note, None))
    }

    fn cure(&self, cause: Cause, image: &Image) -> Option<&'static str> {
        let mut code = image.segments().iter().filter(|segment| segment.is_code);
        let in_code = code.any(|segment| segment.range().contains(&self.pc));
        // A function that is only a trap may have no column to show that it was compiled.
        let is_compiled = || {
            let is_cpp = (image.line_at(self.pc)).is_some_and(|it| ipu_asm::is_cpp(&*it.file));
            image.compiled_code().any(|it| it.contains(&self.pc))
                || is_cpp && ipu_compiler::compiler_of(image).is_some()
        };
        Some(match (cause, self.context.mode()) {
            (_, Mode::Worker) if !in_code => {
                "a worker must end with an exit, such as `exitz $mzero`"
            }
            (_, Mode::Supervisor) if !in_code => "a supervisor vertex must end with `br $lr`",
            (Cause::BadPc(Address(0)), Mode::Worker) => {
                "check the `kind`: worker, multi or supervisor"
            }
            (Cause::WrongMode(_), Mode::Supervisor) => {
                "this is worker code; check the `kind`: worker, multi or supervisor"
            }
            (Cause::WrongMode(_), Mode::Worker) => {
                "this is supervisor code; check the `kind`: worker, multi or supervisor"
            }
            (Cause::Trap(_), _)
                if image
                    .symbol_at(self.pc)
                    .is_some_and(|it| it.name == "_stackoverflow") =>
            {
                "a stack check of the compiler has failed; raise the case's `stack`"
            }
            (Cause::Trap(0), _) if is_compiled() => {
                "unless the source asks for this trap, it stands for undefined behaviour, such as a missing `return` or an endless loop that does nothing; try `optimize = 0`"
            }
            (Cause::BankConflict(..), _) => "put the two in different memory banks",
            (Cause::NotInterleaved(_), _) => {
                "end the field's type with `true`, as in `Vector<float, SPAN, 16, true>`"
            }
            _ => return None,
        })
    }
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { context, cycle, .. } = self;
        if !matches!(self.reason, Reason::Mishap(_)) {
            crate::outcome::name_tile(f, self.tile)?;
        }
        match &self.reason {
            Reason::Mishap(mishap) => mishap.fmt(f),
            Reason::Fault(cause) => {
                write!(f, "{} in {context} at cycle {cycle}: {cause}", cause.kind())?;
                self.assertion.iter().try_for_each(|it| write!(f, ": {it}"))
            }
            Reason::CycleLimit(_) => write!(
                f,
                "{}: the run has not ended after {cycle} cycles",
                self.kind()
            ),
        }
    }
}

impl Position {
    fn describe(&self, image: &Image, map: &MemoryMap, is_at_barrier: bool) -> String {
        let (context, place) = (self.context, locate(image, map, self.pc));
        match (self.status, context.mode()) {
            (Status::Idle, Mode::Worker) => format!("{context} has exited"),
            (Status::Idle, Mode::Supervisor) => format!("{context} has returned"),
            (Status::Syncing, _) if is_at_barrier => {
                format!("{context} waits for the other tiles at {place}")
            }
            (Status::Syncing, _) => format!("{context} waits for its workers at {place}"),
            (Status::Repeating, _) => format!("{context} is in an rpt loop at {place}"),
            _ => format!("{context} is at {place}"),
        }
    }
}

fn data_addresses(cause: Cause) -> Vec<Address> {
    match (cause, cause.kind()) {
        (Cause::BankConflict(first, second), _) => vec![first, second],
        (_, FaultKind::InvalidAddr | FaultKind::Conflict) => cause.address().into_iter().collect(),
        _ => Vec::new(),
    }
}

fn describe(map: &MemoryMap, address: Address) -> String {
    match map.at(address).or_else(|| map.nearest_field(address)) {
        Some(region) => format!("{address} is {}", region.describe(address)),
        None => format!("{address} is far from every field"),
    }
}

/// A code address, with its symbol and source line.
fn locate(image: &Image, map: &MemoryMap, pc: Address) -> String {
    let symbol = image
        .symbol_at(pc)
        .map(|symbol| format!("{}+{:#x}", readable(&symbol.name), pc.0 - symbol.address.0));
    let known: Vec<_> = symbol
        .into_iter()
        .chain(image.line_at(pc).map(ToString::to_string))
        .collect();
    let is_code_before = |region: &&Region| region.role == Role::Code && region.range.start <= pc;
    match map
        .at(pc)
        .or_else(|| map.regions().iter().rfind(is_code_before))
    {
        _ if !known.is_empty() => format!("{pc} ({})", known.join(", ")),
        Some(region) => format!("{pc}, {}", region.describe(pc)),
        None => pc.to_string(),
    }
}
