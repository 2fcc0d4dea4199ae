//! The back end: from LLVM IR to assembly text. `compile` runs the passes in order.

mod allocate;
mod code;
mod data;
mod debug;
mod emit;
mod legalise;
mod line;
mod loops;
mod narrow;
mod program;
mod schedule;
mod select;
mod simplify;

pub use debug::Assignments;
pub(crate) use legalise::parts;
use std::collections::HashSet;
use std::fmt::{Display, Write};
use std::sync::Arc;

use ipu_isa::{Mode, Target};

use crate::ir::{self, Linkage, Module, Name, Place};
use emit::TooLarge;
use program::{Item, Job, Program};

/// The prefix of the paths of our own headers and runtime. Line tables leave such places out.
pub const BUILT_IN: &str = "<built-in>/";

/// What to compile from a module.
#[derive(Clone, Debug)]
pub struct Request {
    /// The chip.
    pub target: Target,
    /// Whether to optimise. Otherwise each instruction of the IR is translated where it stands.
    pub optimize: bool,
    /// The functions and variables to define, and the context that runs each. All that they use
    /// follows, in the context of its user. A function that both contexts use is compiled twice.
    pub roots: Vec<(Name, Mode)>,
    /// The functions that a worker is launched at. The parameter of one, if it has any, is
    /// `$mvertex_base`. It sets `$sp`, saves no register, and exits with its result.
    pub worker_entries: HashSet<Name>,
    /// The functions that are for workers even if the supervisor names them.
    pub worker_functions: HashSet<Name>,
    /// The passes whose output is wanted, by their names in [`PASSES`].
    pub dumps: Vec<String>,
    /// Which variables of optimised code can be shown in the debugger.
    pub assignments: Assignments,
}

/// The passes, in order.
pub const PASSES: &[&str] = &[
    "legalise", "simplify", "loops", "select", "allocate", "schedule",
];

/// The code of a module.
#[derive(Clone, Debug, Default)]
pub struct Generated {
    /// Assembly that needs no preprocessor, with `.file` and `.loc`.
    pub assembly: String,
    /// The symbols that compiled code uses and nothing here defines, and the context of each use.
    pub undefined: Vec<(Name, Mode)>,
    /// The output of the passes that were asked for.
    pub dumps: String,
}

/// Something that a tile cannot do, or that the back end does not handle.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// What it is.
    pub message: String,
    /// The line of the user's that asks for it.
    pub place: Option<Place>,
}

/// Finds the module of our runtime that defines a symbol.
pub type Runtime<'a> = dyn FnMut(&str) -> Result<Option<Arc<Module>>, Refusal> + 'a;

/// Compiles `request.roots` and all that they use, from `module` or else from the runtime.
pub fn generate(
    module: &Module,
    request: &Request,
    runtime: &mut Runtime,
) -> Result<Generated, Refusal> {
    let mut program = Program::new(module, request, Box::new(runtime));
    let nowhere = |message| Refusal {
        message,
        place: None,
    };
    for (name, mode) in &request.roots {
        program.want(0, name, *mode, 0, true).map_err(nowhere)?;
    }
    program
        .mention(0, &module.asm, Mode::Worker, 0)
        .map_err(nowhere)?;
    let (mut text, mut dumps) = (String::new(), String::new());
    while let Some(job) = program.jobs.pop_front() {
        let (module, symbol) = (program.module(&job).clone(), &job.symbol);
        let own_section = |kind: &str| format!("\".{kind}.{}\"", symbol.trim_matches('"'));
        let (section, kind, align, contents) = match job.item {
            Item::Function(index) => {
                let code = compile(
                    &mut program,
                    &job,
                    &module.functions[index],
                    &mut dumps,
                    true,
                )?;
                (
                    own_section("text"),
                    "function",
                    8,
                    format!("  .{}\n{code}", job.mode),
                )
            }
            Item::Variable(index) => {
                let variable = &module.variables[index];
                let place = program.place(&job, variable.debug).unwrap_or(0);
                let written = data::variable(&mut program, &job, variable);
                program.described.add_global(&job, variable);
                let (section, contents) =
                    written.map_err(|problem| program.refusal(problem, place, &job))?;
                let section = match &variable.section {
                    Some(name) => format!("\"{name}\", \"aw\""),
                    None => own_section(section),
                };
                (section, "object", variable.align.max(4), contents)
            }
        };
        _ = writeln!(text, "\n  .section {section}");
        match job.linkage {
            Linkage::External => _ = writeln!(text, "  .globl {symbol}"),
            Linkage::Shared => _ = writeln!(text, "  .weak {symbol}"),
            Linkage::Local => {}
        }
        _ = writeln!(text, "  .type {symbol}, @{kind}\n  .balign {align}");
        _ = writeln!(text, "{symbol}:\n{contents}  .size {symbol}, . - {symbol}");
    }
    let mut assembly = String::from("  .allow_optimizations\n");
    // Code with no line of its own still names file 1.
    let files = program
        .files
        .iter()
        .map(|file| &**file)
        .chain(program.files.is_empty().then_some(BUILT_IN));
    for (file, number) in files.zip(1..) {
        _ = writeln!(
            assembly,
            "  .file {number} \"{}\"",
            file.as_bytes().escape_ascii()
        );
    }
    Ok(Generated {
        assembly: assembly
            + &module.asm
            + &text
            + &debug::dwarf(&program.described, &module.metadata),
        undefined: program.undefined,
        dumps,
    })
}

/// The instructions of one function. Without `may_repeat` it gets no `rpt`.
fn compile(
    program: &mut Program,
    job: &Job,
    source: &ir::Function,
    dumps: &mut String,
    may_repeat: bool,
) -> Result<String, Refusal> {
    let request = program.request;
    let mut dump = |pass: &str, output: &dyn Display| {
        if request.dumps.iter().any(|wanted| wanted == pass) {
            _ = writeln!(dumps, "// {} after {pass}\n{output}", job.symbol);
        }
    };
    let (mut function, story) = legalise::legalise(program, job, source)?;
    simplify::remove_unreachable(&mut function);
    simplify::remove_dead(&mut function);
    dump("legalise", &function);
    if request.optimize || job.module > 0 {
        simplify::simplify(&mut function);
        dump("simplify", &function);
        loops::improve_loops(&mut function, may_repeat);
        dump("loops", &function);
    }
    narrow::widen_stores(&mut function);
    select::select(&mut function);
    dump("select", &function);
    let too_many = "this statement needs more registers than a tile has";
    allocate::allocate(&mut function)
        .map_err(|place| program.refusal(too_many.into(), place, job))?;
    dump("allocate", &function);
    let number = program.unique();
    match emit::emit(&function, &story, program, number) {
        Ok((text, described)) => {
            program.described.functions.extend(described);
            dump("schedule", &text);
            Ok(text)
        }
        Err(TooLarge::Repeat) => compile(program, job, source, dumps, false),
        Err(TooLarge::Frame) => {
            let place = program.place(job, source.debug).unwrap_or(0);
            Err(program.refusal(
                "this function holds too many values at once".into(),
                place,
                job,
            ))
        }
    }
}
