//! From the sources of a case to a linked image with an entry.

mod agree;
mod checking;
mod code;
pub(crate) mod cpp;
pub(crate) mod entry;
pub(crate) mod inline;
mod neighbours;
mod programs;
mod recipe;
mod sequence;

use std::sync::Arc;

use ipu_asm::{Diagnostic, Files, Image, InlineStatement};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Mode};

pub(crate) use self::checking::CheckingBuild;
pub(crate) use self::code::{Code, link_options, objects};
pub(crate) use self::programs::Programs;
pub(crate) use self::recipe::Recipe;
use crate::case::{Case, Entry, ReferenceProgram};
use crate::error::Result;

/// The code of a case, ready to load. It can be loaded any number of times, with other data.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// The linked code and its source lines.
    pub image: Image,
    /// Where the run starts.
    pub entry: Address,
    /// How it is launched.
    pub kind: VertexKind,
    /// The inline statement at the entry, if the case runs one.
    pub statement: Option<InlineStatement>,
    /// What the compiler and the assembler had to say.
    pub warnings: Vec<Diagnostic>,
    /// The name of our compiler, if it made any of the code.
    pub compiler: Option<String>,
    /// The code that gives the expected outputs, in an image of its own.
    pub(crate) reference: Option<Arc<ReferenceProgram>>,
    /// The bytes of stack that the call graph of compiled code asks for.
    pub(crate) stack: u32,
    /// Whether the entry was compiled from the C++ that declares its fields.
    pub(crate) is_compiled: bool,
    /// The same image as each vertex of a sequence enters it.
    pub(crate) steps: Vec<Program>,
    /// The build that checks the local variables, if any code was compiled.
    pub(crate) checking: Option<Arc<CheckingBuild>>,
}

impl Program {
    /// Assembles the sources of `case`, compiles what they lack from its C++, and links them.
    ///
    /// # Errors
    ///
    /// [`Error::Code`](crate::Error::Code) with the errors of all sources, or
    /// [`Error::Case`](crate::Error::Case) if a source cannot be read or the entry is not in any.
    pub fn build(case: &Case, files: &dyn Files) -> Result<Self> {
        let code = Code::build(case, files)?;
        code.check(case)?;
        let mut program = code.program(case)?;
        program.reference = ReferenceProgram::build(case, &program, files)?;
        Ok(program)
    }

    /// The address of the instruction that follows an inline statement, and ends its run.
    pub(crate) fn statement_end(&self) -> Option<Address> {
        let symbol = self.image.symbol(&self.statement.as_ref()?.symbol)?;
        Some(symbol.address + symbol.size)
    }
}

impl Code {
    /// The program, with its code where the placement of `case` wants it, if it fits there.
    pub(crate) fn program(&self, case: &Case) -> Result<Program> {
        let base = crate::place::code_base(case, self.image.target());
        let raised = (self.link.as_ref().zip(base)).and_then(|((objects, options), base)| {
            ipu_asm::link(objects, &options.clone().base(base)).ok()
        });
        let image = raised.unwrap_or_else(|| self.image.clone());
        let symbol = self.link.as_ref().and_then(|link| link.1.entries.first());
        let entry = entry::in_image(&case.entry, symbol.map(String::as_str), &image)?;
        let (kind, statement) = match case.entry.value {
            Entry::Vertex { kind, .. } => (kind, None),
            Entry::Function { mode, .. } => (lone(mode), None),
            Entry::Statement(number) => {
                let statement = entry::statement(&case.entry, number, image.statements())?;
                let kind = match (case.statements.on_all_workers, statement.mode) {
                    (false, mode) => lone(mode),
                    (true, Mode::Worker) => VertexKind::Multi,
                    (true, Mode::Supervisor) => {
                        let problem =
                            "this statement is for the supervisor, so it cannot run as `multi`";
                        return case.entry.fail(problem);
                    }
                };
                (kind, Some(statement.clone()))
            }
        };
        let whole = Program {
            stack: stack_needed(&image),
            reference: None,
            compiler: ipu_compiler::compiler_of(&image),
            image,
            entry,
            kind,
            statement,
            warnings: self.warnings.clone(),
            is_compiled: self.signature.is_some(),
            checking: self.checking.clone(),
            steps: Vec::new(),
        };
        self.with_steps(case, whole)
    }
}

/// A frame beyond the tile's memory is refused when the stacks are placed.
fn stack_needed(image: &Image) -> u32 {
    image.stack_needed().min(1 << 24)
}

/// The launch that starts one context of this kind.
fn lone(mode: Mode) -> VertexKind {
    match mode {
        Mode::Supervisor => VertexKind::Supervisor,
        Mode::Worker => VertexKind::Worker,
    }
}
