//! Calls from tile code to the host, which give C++ its `printf`, `assert`, `abort` and `exit`.
//!
//! A call is `trap 15` and then `add $mzero, $mN, REQUEST`, which by itself does nothing. `$mN`
//! holds the argument. The `trap` costs what an `add` does. Every other `trap` is a breakpoint.

mod console;
mod format;
mod number;

pub(crate) use console::Console;
pub use console::{Printed, PrintedLine};

use crate::state::{SUPERVISOR, Slot};
use crate::{Cause, Context, Fault, Tile, timing};
use ipu_isa::{Address, Cycles, Register};
use std::fmt;

/// The fault of the `trap` that opens a call.
const TRAP: Cause = Cause::Trap(15);
/// `add $mzero, $m0, 0`.
const MARKER: u32 = 0x220f_0000;
/// Where that instruction has its source register, and its constant.
const SOURCE_SHIFT: u32 = 20;
const REQUEST: u32 = 0xffff;

/// The argument points to a format and the address of its values. It becomes `printf`'s result.
const PRINT: u32 = 0x7c00;
/// The argument points to the condition's text, the file's name and the line's number.
const ASSERTION: u32 = 0x7c01;
const ABORT: u32 = 0x7c02;
/// The argument is the status.
const EXIT: u32 = 0x7c03;

/// The most bytes of an assertion's text or file name that are shown.
const LONGEST_QUOTE: usize = 1024;

/// An `assert` that has failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assertion {
    /// The condition, as it is written.
    pub text: String,
    /// Its file.
    pub file: String,
    /// Its line.
    pub line: u32,
}

impl fmt::Display for Assertion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, file) = (console::Visible(&self.text), console::Visible(&self.file));
        write!(f, "`{text}` is false at {file}:{}", self.line)
    }
}

/// Serves the call that raised `cause` and returns its cycles, or else gives the fault to report.
#[cold]
pub(crate) fn serve(tile: &mut Tile, context: Context, cause: Cause) -> Result<Cycles, Cause> {
    let (lane, pc) = (context.index(), tile.pc(context));
    let marker = word(tile, pc.0.wrapping_add(4))
        .filter(|next| cause == TRAP && next & !(15 << SOURCE_SHIFT | REQUEST) == MARKER)
        .ok_or(cause)?;
    let register = Register::m((marker >> SOURCE_SHIFT & 15) as u8);
    let argument = tile.register(context, register);
    let result = match marker & REQUEST {
        PRINT => print(tile, context, argument),
        ASSERTION => return Err(Cause::Assertion(Address(argument))),
        ABORT => return Err(Cause::Abort),
        EXIT => return Err(Cause::Exit(argument as i32)),
        _ => return Err(cause),
    };
    let latency = match lane {
        SUPERVISOR => timing::SUPERVISOR_PLAIN,
        _ => timing::WORKER_PLAIN.cycles(),
    };
    let core = &mut tile.core;
    core.registers[Slot::destination(register)][lane] = result as u32;
    (core.pc[lane], core.next[lane]) = (pc.0 + 4, core.now + latency.0);
    Ok(latency)
}

/// Returns the number of bytes printed, or -1 if the console is full.
fn print(tile: &mut Tile, context: Context, block: u32) -> i32 {
    if tile.core.console.refuses() {
        return -1;
    }
    let [pattern, values] =
        [0, 4].map(|offset| word(tile, block.wrapping_add(offset)).unwrap_or(0));
    let text = format::format(tile, pattern, values);
    tile.core.console.write(context, tile.now(), &text);
    text.len() as i32
}

fn word(tile: &Tile, address: u32) -> Option<u32> {
    let bytes = tile.read(Address(address), 4).ok()?;
    Some(u32::from_le_bytes(*bytes.first_chunk()?))
}

/// The C string at an address, cut to `limit` bytes or at the end of memory.
fn string(tile: &Tile, address: u32, limit: usize) -> Option<&[u8]> {
    let room = tile.target().memory().end.0.checked_sub(address)? as usize;
    let bytes = tile.read(Address(address), room.min(limit)).ok()?;
    bytes.split(|&byte| byte == 0).next()
}

impl Tile {
    /// The `assert` whose failure is `fault`, if it is one.
    pub fn failed_assertion(&self, fault: &Fault) -> Option<Assertion> {
        let Cause::Assertion(block) = fault.cause else {
            return None;
        };
        let field = |offset| word(self, block.0.wrapping_add(offset)).unwrap_or(0);
        let quote = |offset| {
            let bytes = string(self, field(offset), LONGEST_QUOTE);
            String::from_utf8_lossy(bytes.unwrap_or(b"?")).into_owned()
        };
        Some(Assertion {
            text: quote(0),
            file: quote(4),
            line: field(8),
        })
    }

    /// What its code has printed since reset or [`Tile::take_printed`].
    pub fn printed(&self) -> Printed {
        let number = self.core.shared[ipu_isa::Csr::TileId as usize];
        self.core.console.printed(number)
    }

    /// The same, leaving its console empty.
    pub fn take_printed(&mut self) -> Printed {
        let printed = self.printed();
        self.core.console = Console::default();
        printed
    }
}
