//! A call stack in terms of functions and source lines.

mod replay;

use std::fmt;

use ipu_asm::{Image, SourceLine};
use ipu_check::{Branch, CallStack, OpenCall};
use ipu_compiler::BUILT_IN;
use ipu_isa::{Address, Register};

use crate::symbols::{function_at, readable};
pub use replay::replay_stack;

/// The routine of a graph's runtime that calls a supervisor vertex.
const LAUNCHER: &str = "__ipu_call";
/// How many frames a report shows at each end of a long stack.
const SHOWN: usize = 10;

/// One function that is under way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its readable name.
    pub function: Option<String>,
    /// The line that it is at.
    pub line: Option<SourceLine>,
    /// The instruction that it is at. In an outer frame, that is the call.
    pub pc: Address,
    /// Whether its code is a part of the next frame's.
    pub is_inlined: bool,
    /// How many of the open calls lead to it. The next of them, if there is one, is its own call.
    pub depth: usize,
    /// Its position in what [`Image::frames_at`] gives for `pc`.
    pub inline_index: usize,
}

impl Frame {
    /// Whether it has a line outside the compiler's runtime and the built-in headers.
    pub fn is_users(&self) -> bool {
        (self.line.as_ref()).is_some_and(|line| !line.file.starts_with(BUILT_IN))
    }
}

/// As in `blur at blur.cpp:12 (inlined)`.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at ", self.function.as_deref().unwrap_or("??"))?;
        match &self.line {
            Some(line) => write!(f, "{line}")?,
            None => write!(f, "{}", self.pc)?,
        }
        f.write_str(if self.is_inlined { " (inlined)" } else { "" })
    }
}

/// The frames of one context.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backtrace {
    /// Innermost first. There is at least one, and the code that launches a vertex has none.
    pub frames: Vec<Frame>,
    /// Whether the outermost of them is the one that was launched.
    pub is_complete: bool,
    /// The branch that left the code, if that led to a fault. The innermost frame is at it.
    pub wild_jump: Option<Branch>,
}

impl Backtrace {
    /// The frames of a context that is at `pc`. Without its `stack`, the callers are unknown.
    pub fn new(image: &Image, pc: Address, stack: Option<&CallStack>) -> Self {
        Self::within(image, pc, stack.map_or(&[], CallStack::calls), stack)
    }

    /// The same for a fault at `pc`, which [`Tile::culprit`](ipu_emulator::Tile::culprit) blames on
    /// `culprit`. After a jump out of the code, the jump is to blame.
    pub fn of_fault(
        image: &Image,
        pc: Address,
        culprit: Address,
        stack: Option<&CallStack>,
    ) -> Self {
        let is_code = |address| {
            let mut code = image.segments().iter().filter(|segment| segment.is_code);
            code.any(|segment| segment.range().contains(&address))
        };
        let is_wild = |jump: &Branch| !is_code(pc) && !is_code(jump.target) && is_code(jump.from);
        let wild_jump = stack.and_then(CallStack::last_branch).filter(is_wild);
        let blamed = wild_jump.map_or(culprit, |jump| jump.from);
        let calls = match stack.map_or(&[][..], CallStack::calls) {
            [outer @ .., call] if call.from == blamed && blamed != pc => outer,
            all => all,
        };
        Self {
            wild_jump,
            ..Self::within(image, blamed, calls, stack)
        }
    }

    /// `calls` are those of `stack` that lead to `pc`.
    fn within(image: &Image, pc: Address, calls: &[OpenCall], stack: Option<&CallStack>) -> Self {
        let is_launch = |call: &OpenCall| match image.symbol_at(call.from) {
            Some(symbol) => symbol.name == LAUNCHER,
            None => image.section_around(call.from).is_none(),
        };
        let outermost = usize::from(calls.first().is_some_and(is_launch));
        let mut frames = Vec::new();
        for depth in (outermost..=calls.len()).rev() {
            let pc = calls.get(depth).map_or(pc, |call| call.from);
            let entry = depth.checked_sub(1).map(|outer| calls[outer].target);
            frames.extend(frames_at(image, pc, entry, depth));
        }
        Self {
            frames,
            is_complete: stack.is_some_and(|stack| stack.forgotten() == 0),
            wild_jump: None,
        }
    }

    /// The line to blame: the innermost that is the user's, or else the innermost of all.
    pub fn line(&self) -> Option<&SourceLine> {
        let users = self.frames.iter().find(|frame| frame.is_users());
        users.or(self.frames.first())?.line.as_ref()
    }

    /// How the context came to be outside the code, if a branch took it there.
    pub fn jump_note(&self) -> Option<String> {
        let Branch {
            target, through, ..
        } = self.wild_jump?;
        let name = match through {
            Some(Register::LR) => "`br $lr`".to_owned(),
            Some(register) => format!("`br {register}`"),
            None => "a branch".to_owned(),
        };
        Some(format!(
            "{name} jumped to {target}, which is outside the code"
        ))
    }

    /// A report's account of it, unless that would add nothing to [`Backtrace::line`].
    pub fn note(&self) -> Option<String> {
        (self.frames.len() > 1).then(|| format!("the call stack is\n{self}"))
    }
}

/// A numbered line for each frame, without the middle of a long stack.
impl fmt::Display for Backtrace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbered = self.frames.iter().enumerate();
        let mut lines = Vec::from_iter(numbered.map(|(at, frame)| format!("#{at} {frame}")));
        if lines.len() > 2 * SHOWN + 1 {
            let middle = SHOWN..lines.len() - SHOWN;
            let summary = format!("... and {} more", middle.len());
            lines.splice(middle, [summary]);
        }
        if !self.is_complete {
            lines.push("... and any outer calls, which are not known".to_owned());
        }
        f.write_str(&lines.join("\n"))
    }
}

/// The frames of one instruction, in a function that was entered at `entry`.
fn frames_at(image: &Image, pc: Address, entry: Option<Address>, depth: usize) -> Vec<Frame> {
    let mut frames = Vec::new();
    for (inline_index, source) in image.frames_at(pc).into_iter().enumerate() {
        frames.push(Frame {
            function: Some(source.function),
            line: source.line.or_else(|| line_near(image, pc)),
            pc,
            is_inlined: source.is_inlined,
            depth,
            inline_index,
        });
    }
    if frames.is_empty() {
        frames.push(Frame {
            function: function_at(image, pc, entry).map(|symbol| readable(&symbol.name)),
            line: line_near(image, pc),
            pc,
            is_inlined: false,
            depth,
            inline_index: 0,
        });
    }
    frames
}

/// A compiler gives no line to code that serves several, so that takes the line before it.
fn line_near(image: &Image, pc: Address) -> Option<SourceLine> {
    let start = image.symbol_at(pc).map_or(pc, |symbol| symbol.address);
    let mut earlier = (start.0..=pc.0).rev().step_by(4);
    earlier.find_map(|at| image.line_at(Address(at))).cloned()
}
