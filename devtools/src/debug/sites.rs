//! What the source says of one instruction: the functions, macros and includes that it is in.

use std::path::Path;

use ipu_asm::{ExpansionKind, Image, SourceLine};
use ipu_compiler::BUILT_IN;
use ipu_isa::Address;
use ipu_isa::abi::ENTRY_PREFIX;

use crate::symbols;

const CPP_EXTENSIONS: [&str; 8] = ["cpp", "cc", "cxx", "c", "hpp", "hh", "hxx", "h"];

/// What a frame is a use of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrameKind {
    /// A function, a vertex, or a file that one of them includes.
    Function,
    /// A C++ function whose code is a part of its caller's.
    Inlined,
    /// A macro of the assembler.
    Macro,
}

/// One of the nested places that an instruction is in.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub(super) name: String,
    pub(super) line: Option<SourceLine>,
    pub(super) kind: FrameKind,
    /// Its place in [`Image::frames_at`].
    pub(super) inline_depth: usize,
}

/// Whether a line is in our headers or our runtime.
pub(super) fn is_built_in(line: &SourceLine) -> bool {
    line.file.starts_with(BUILT_IN)
}

/// The sites of an instruction, innermost first, without the inlined functions of our headers.
/// There is always one.
pub(super) fn sites_at(image: &Image, pc: Address) -> Vec<Site> {
    let compiled = image.frames_at(pc).into_iter().enumerate();
    let compiled =
        compiled.filter(|(_, it)| !(it.is_inlined && it.line.as_ref().is_some_and(is_built_in)));
    let mut sites = Vec::from_iter(compiled.map(|(inline_depth, frame)| Site {
        name: frame.function,
        line: frame.line,
        kind: match frame.is_inlined {
            true => FrameKind::Inlined,
            false => FrameKind::Function,
        },
        inline_depth,
    }));
    if !sites.is_empty() {
        return sites;
    }
    let mut function = Some(symbols::place(image, pc).unwrap_or_else(|| pc.to_string()));
    let mut site = |line: Option<&SourceLine>| {
        let (name, kind) = match line.and_then(|it| Some(&it.expansion.as_ref()?.kind)) {
            Some(ExpansionKind::Macro(name)) => (Some(format!("macro {name}")), FrameKind::Macro),
            _ => (function.take(), FrameKind::Function),
        };
        Site {
            name: name.unwrap_or_else(|| "include".to_owned()),
            line: line.cloned(),
            kind,
            inline_depth: 0,
        }
    };
    let lines = std::iter::successors(image.line_at(pc), |line| {
        Some(&line.expansion.as_deref()?.at)
    });
    sites.extend(lines.map(|line| site(Some(line))));
    if sites.is_empty() {
        sites.push(site(None));
    }
    sites
}

/// A line of the user's that an instruction belongs to, in the function that holds that line.
#[derive(Clone, Debug)]
pub(super) struct Level {
    /// Empty unless our compiler made the code.
    pub(super) function: String,
    pub(super) line: SourceLine,
    /// Its place in [`Image::frames_at`].
    pub(super) inline_depth: usize,
}

impl PartialEq for Level {
    fn eq(&self, other: &Self) -> bool {
        self.line == other.line && self.function == other.function
    }
}

/// The user's lines at an instruction, from the function that holds it to the innermost inlined
/// one. Our headers, our runtime and the entry that the compiler puts around `compute` have none.
pub(super) fn levels_at(image: &Image, pc: Address) -> Vec<Level> {
    let mut frames = image.frames_at(pc);
    let level = |function, line: Option<SourceLine>, inline_depth| {
        Some(Level {
            function,
            line: line.filter(|it| !is_built_in(it))?,
            inline_depth,
        })
    };
    match frames.first() {
        None => return Vec::from_iter(level(String::new(), image.line_at(pc).cloned(), 0)),
        Some(innermost) if innermost.line.is_none() => return Vec::new(),
        Some(_) if is_in_entry(image, pc) => drop(frames.pop()),
        Some(_) => {}
    }
    let frames = frames.into_iter().enumerate().rev();
    Vec::from_iter(frames.filter_map(|(depth, it)| level(it.function, it.line, depth)))
}

/// How many of their outer levels two instructions share.
pub(super) fn shared(first: &[Level], second: &[Level]) -> usize {
    first.iter().zip(second).take_while(|(a, b)| a == b).count()
}

/// Whether an instruction is in the function by which a vertex is launched.
pub(super) fn is_in_entry(image: &Image, pc: Address) -> bool {
    (image.symbol_at(pc)).is_some_and(|it| it.name.starts_with(ENTRY_PREFIX))
}

/// Whether an instruction sets up the frame of a compiled function.
pub(super) fn is_in_prologue(image: &Image, pc: Address) -> bool {
    image.prologue_end(pc).is_some_and(|end| pc < end)
}

/// Whether a compiler made an instruction: ours, or one that left only `.loc` lines.
pub(super) fn is_compiled(image: &Image, pc: Address) -> bool {
    let is_cpp = |line: &SourceLine| {
        let extension = Path::new(&*line.file).extension();
        line.expansion.is_none()
            && CPP_EXTENSIONS
                .iter()
                .any(|it| extension == Some(it.as_ref()))
    };
    !image.frames_at(pc).is_empty()
        || (image.statements().is_empty() && image.line_at(pc).is_some_and(is_cpp))
}
