//! The debugger's core, against plain runs and against counts worked out from the sources.

mod breakpoints;
mod history;
mod replay;
mod steps;
mod stops;

use std::sync::Arc;

use ipu_asm::MemoryFiles;
use ipu_devtools::debug::{BreakpointId, Checks, Direction, Place, Session, StepKind, StopReason};
use ipu_devtools::{Case, Program, Run};
use ipu_emulator::Context;
use ipu_isa::{Address, Register};

use Direction::{Backward, Forward};

const WORKER: Context = Context::WORKERS[0];
/// Where the field `y` is.
const Y: u32 = 0x60000;

/// A source with a field `y` of eight words.
struct Subject {
    case: Case,
    program: Program,
    files: MemoryFiles,
}

impl Subject {
    fn new(kind: &str, source: &str) -> Self {
        Self::with(kind, "", source)
    }

    fn with(kind: &str, keys: &str, source: &str) -> Self {
        let text = format!(
            "sources = ['src/k.S']\nvertex = 'K'\nkind = '{kind}'\n{keys}\n[fields]
            y = {{ type = 'InOut<Vector<unsigned, ONE_PTR, 8>>', data = [0, 0, 0, 0, 0, 0, 0, 0], address = {Y} }}"
        );
        let files = MemoryFiles::new().with("src/k.S", source);
        let case = crate::read(&text, files.clone()).unwrap();
        let program = Program::build(&case, &files).unwrap_or_else(|error| panic!("{error}"));
        Self {
            case,
            program,
            files,
        }
    }

    fn run(&self) -> Run {
        Run::load(&self.case, &self.program).unwrap()
    }

    fn session(&self, checks: Checks) -> Session {
        let files = Arc::new(self.files.clone());
        Session::load(&self.case, &self.program, files, checks).unwrap()
    }
}

fn debug(kind: &str, source: &str) -> Session {
    Subject::new(kind, source).session(Checks::On)
}

/// The line of the selected context.
fn line(session: &Session) -> u32 {
    let pc = session.tile().pc(session.selected());
    session.info().image.line_at(pc).unwrap().line
}

/// The lines that some steps arrive at.
fn walk(session: &mut Session, step: StepKind, direction: Direction, count: usize) -> Vec<u32> {
    let take = |_| {
        let stop = session.step(step, direction).unwrap();
        assert_eq!(stop.reason, StopReason::Arrived);
        line(session)
    };
    (0..count).map(take).collect()
}

fn break_at(session: &mut Session, location: &str) -> BreakpointId {
    session.break_at(&location.parse().unwrap()).unwrap()
}

fn m(session: &Session, number: u8) -> u32 {
    (session.tile()).register(session.selected(), Register::m(number))
}

fn element(index: u32) -> Place {
    Place::Memory(Address(Y + 4 * index)..Address(Y + 4 * index + 4))
}

fn y(session: &Session, index: u32) -> u32 {
    let bytes = session.tile().read(Address(Y + 4 * index), 4).unwrap();
    u32::from_le_bytes(bytes.try_into().unwrap())
}

/// Each worker stores 1 to 5 in its element of `y`.
const COUNT: &str = "K: ld32 $m0, $mvertex_base, 0
    get $m1, $WSR
    and $m1, $m1, 7
    setzi $m2, 0
    setzi $m3, 4
again: add $m2, $m2, 1
    stm32 $m2, $m0, $m1
    brnzdec $m3, again

    exitz $mzero";
