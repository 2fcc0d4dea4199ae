//! Expressions and views: what a stopped tile holds, as data for any front end.
#![allow(dead_code, unused_variables)]

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use ipu_asm::SourceLine;
use ipu_emulator::{Context, Status, Tile};
use ipu_isa::{Address, Cycles};

use super::{Edit, Place, Scene};

/// Why an expression or a format cannot be read or evaluated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExprError {
    /// The text is not an expression.
    #[error("{0}")]
    Syntax(String),
}

/// A parsed expression. It displays as it was typed.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr(Arc<str>);

impl FromStr for Expr {
    type Err = ExprError;
    fn from_str(text: &str) -> Result<Self, ExprError> {
        Ok(Self(text.into()))
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `TARGET = VALUE`, which it parses from.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// What is changed.
    pub target: Expr,
    /// A value, or a list such as `{1, 2}`.
    pub value: Expr,
}

impl FromStr for Assignment {
    type Err = ExprError;
    fn from_str(text: &str) -> Result<Self, ExprError> {
        unimplemented!()
    }
}

/// How values are written. It parses from the letter after the `/` of `print/x`, or from nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// As the type suggests.
    #[default]
    Natural,
    /// `x`
    Hex,
    /// `d`
    Signed,
    /// `u`
    Unsigned,
    /// `o`
    Octal,
    /// `t`
    Binary,
    /// `f`: the bits as a float.
    Float,
    /// `h`: the bits as halves.
    Half,
    /// `a`: with the field or symbol that it points into.
    Address,
    /// `c`
    Char,
}

impl FromStr for Format {
    type Err = ExprError;
    fn from_str(text: &str) -> Result<Self, ExprError> {
        unimplemented!()
    }
}

/// How memory is listed. It parses from what follows the `/` of `x/8fw` or `x/3i`, or from nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Examine {
    /// How many values.
    pub count: Option<u32>,
    /// How they are written.
    pub format: Format,
    /// Their size in bytes. Without it, they have the type of the field that they lie in.
    pub size: Option<u32>,
    /// Whether they are instructions.
    pub is_code: bool,
}

impl FromStr for Examine {
    type Err = ExprError;
    fn from_str(text: &str) -> Result<Self, ExprError> {
        unimplemented!()
    }
}

/// A named value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// `$m0`, `y`, `[3]` or the text of an expression.
    pub name: String,
    /// A register's other names here, such as `$sp` or `$ptr`.
    pub aliases: Vec<String>,
    /// The value on one line. A long list ends in `...`.
    pub value: String,
    /// Its C++ type.
    pub ty: String,
    /// What else the value means: `&y[3]`, or the flags of a CSR.
    pub note: Option<String>,
    /// Whether it differs from the previous tile's.
    pub is_changed: bool,
    /// The memory that it lies in or, if it is a pointer or a register, points to.
    pub address: Option<Address>,
    /// How many children [`View::children`] gives for `expr`.
    pub children: usize,
    /// Whether those are numbered elements, and not named readings.
    pub is_indexed: bool,
    /// What evaluates to it, in the same context.
    pub expr: Expr,
}

impl fmt::Display for Variable {
    /// Writes the value and its note: `0x80008 <&y[2]>`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        unimplemented!()
    }
}

/// A set of variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Group {
    /// The fields of the vertex, or the operands of a statement or function.
    Fields,
    /// `$pc` and both register files.
    Registers,
    /// The CSRs that the context has.
    Csrs,
    /// A worker's `$AACC`.
    Accumulators,
    /// `$CWEI`, one variable for each AMP unit.
    Weights,
}

/// A context's place in the source: its line, or one of the macro calls and includes that led there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// `axpy+8`, `macro LOAD` or `include`: what the line is part of.
    pub name: String,
    /// The file's path.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// The line's text, if the file can be read.
    pub text: Option<String>,
}

/// One line of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedLine {
    /// Counted from 1.
    pub number: u32,
    /// Without control characters other than tabs.
    pub text: String,
    /// The active contexts that are at it, or in a macro that it calls.
    pub contexts: Vec<Context>,
}

/// An instruction or a bundle, as it is in the tile's memory now.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodeRow {
    /// Where it is.
    pub address: Address,
    /// One or two words. Outside tile memory there are none.
    pub words: Vec<u32>,
    /// Its assembly.
    pub text: String,
    /// `axpy` or `axpy+8`.
    pub symbol: Option<String>,
    /// The line that made it.
    pub source: Option<SourceLine>,
    /// The active contexts that are at it.
    pub contexts: Vec<Context>,
}

/// What one context is doing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ContextState {
    /// Which it is.
    pub context: Context,
    /// Whether it runs.
    pub status: Status,
    /// In words: `ready`, `exited`, `in rpt, 3 passes left`, `in sync, waiting for workers 0, 1`.
    pub doing: String,
    /// Its next instruction or the `sync` that it waits in, unless it is idle.
    pub code: Option<CodeRow>,
    /// The cycle of its next issue, if that is known.
    pub next_issue: Option<Cycles>,
    /// The passes of its `rpt` body that are left, this one included.
    pub passes_left: Option<u32>,
    /// Its instructions so far.
    pub issues: u64,
}

/// One of the barrel's six positions.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BarrelSlot {
    /// 0 to 5.
    pub position: usize,
    /// The cycle of its next turn.
    pub cycle: Cycles,
    /// Whether that is the next cycle to be run.
    pub is_next: bool,
    /// Its worker if that runs, or else the supervisor if that does.
    pub holder: Option<ContextState>,
}

/// A piece of memory, listed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryListing {
    /// In order of address.
    pub rows: Vec<MemoryRow>,
    /// Where the next piece starts.
    pub next: Address,
}

/// Values that lie side by side.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryRow {
    /// Where the first is.
    pub address: Address,
    /// What lies there: `y[4]`.
    pub label: Option<String>,
    /// The text of each, and whether it has changed.
    pub values: Vec<(String, bool)>,
}

/// A tile as one of its contexts sees it.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    scene: &'a Scene,
    tile: &'a Tile,
    context: Context,
    previous: Option<&'a Tile>,
}

impl<'a> View<'a> {
    /// A view in which nothing is marked as changed.
    pub fn new(scene: &'a Scene, tile: &'a Tile, context: Context) -> Self {
        Self {
            scene,
            tile,
            context,
            previous: None,
        }
    }
    /// The same, with the differences from `previous` marked.
    #[must_use]
    pub fn since(self, previous: &'a Tile) -> Self {
        Self {
            previous: Some(previous),
            ..self
        }
    }
    /// The same tile as another context sees it.
    #[must_use]
    pub fn of(self, context: Context) -> Self {
        Self { context, ..self }
    }
    /// Whether an expression is other than zero.
    pub fn holds(self, condition: &Expr) -> Result<bool, ExprError> {
        unimplemented!()
    }
    /// The value of an expression.
    pub fn evaluate(self, expr: &Expr, format: Format) -> Result<Variable, ExprError> {
        unimplemented!()
    }
    /// Those children of an expression that are in `range`: elements, rows, readings or flags.
    pub fn children(
        self,
        expr: &Expr,
        range: Range<usize>,
        format: Format,
    ) -> Result<Vec<Variable>, ExprError> {
        unimplemented!()
    }
    /// The value of an expression that is a whole number.
    pub fn integer(self, expr: &Expr) -> Result<i128, ExprError> {
        unimplemented!()
    }
    /// The address that an expression stands for: a number, a pointer, or where an array starts.
    pub fn address(self, expr: &Expr) -> Result<Address, ExprError> {
        unimplemented!()
    }
    /// What holds an expression's value, for a watchpoint. A bare address stands for its word.
    pub fn places(self, expr: &Expr) -> Result<Vec<Place>, ExprError> {
        unimplemented!()
    }
    /// The edits that carry out an assignment.
    pub fn edits(self, assignment: &Assignment) -> Result<Vec<Edit>, ExprError> {
        unimplemented!()
    }
    /// Every name that an expression can use here, for completion. Registers have their `$`.
    pub fn names(self) -> Vec<String> {
        unimplemented!()
    }
    /// The variables of a group. It is empty if the context has none.
    pub fn variables(self, group: Group, format: Format) -> Vec<Variable> {
        unimplemented!()
    }
    /// The context's next instruction, the `sync` that it waits in, or its last one if it has ended.
    pub fn pc(self) -> Address {
        unimplemented!()
    }
    /// The line that made the code at `pc`, then the macro calls and includes that led to it.
    pub fn frames(self, pc: Address) -> Vec<Frame> {
        unimplemented!()
    }
    /// Those of these lines that a file has, or `None` if it cannot be read.
    pub fn listing(self, file: &str, lines: Range<u32>) -> Option<Vec<ListedLine>> {
        unimplemented!()
    }
    /// `count` rows of code, starting `offset` rows from the one at `address`. At most 65536.
    pub fn disassemble(self, address: Address, offset: i64, count: usize) -> Vec<CodeRow> {
        unimplemented!()
    }
    /// The code of the function around an address.
    pub fn disassemble_function(self, address: Address) -> Vec<CodeRow> {
        unimplemented!()
    }
    /// What the context is doing.
    pub fn state(self) -> ContextState {
        unimplemented!()
    }
    /// The six positions of the barrel, in order.
    pub fn barrel(self) -> Vec<BarrelSlot> {
        unimplemented!()
    }
    /// Lists the memory from an address on.
    pub fn memory(self, address: Address, examine: Examine) -> Result<MemoryListing, ExprError> {
        unimplemented!()
    }
    /// Lists the memory that an expression stands for, by the type that it points to.
    pub fn examine(self, expr: &Expr, examine: Examine) -> Result<MemoryListing, ExprError> {
        unimplemented!()
    }
    /// What lies at an address: `y[4]`, `axpy+8`, `stack of worker 0 + 8`.
    pub fn describe_address(self, address: Address) -> Option<String> {
        unimplemented!()
    }
    /// What to call a place: `y[4]`, `y[2]@4`, `$m0 of worker 3`, or at worst an address.
    pub fn describe_place(self, place: &Place) -> String {
        unimplemented!()
    }
    /// Bytes that a place held, such as those of a [`Touch`](super::Touch), written by its type.
    pub fn describe_bytes(self, place: &Place, bytes: &[u8]) -> String {
        unimplemented!()
    }
}
