//! Telling the checkers about a case, and putting their findings in terms of source lines.

use std::ops::{Deref, Range};
use std::sync::Arc;

use ipu_asm::{Diagnostic, Files, Image, SourceLine};
use ipu_check::{Call, CallStack, Checker, Field, Operand, Site, Vertex, Workspace};
use ipu_host::Backtrace;
use ipu_isa::abi::{Access, Shape};
use ipu_isa::{Address, Cycles};

use crate::build::Program;
use crate::case::{Case, Origin};
use crate::load::{Bound, Loaded, Part};
use crate::place::{Region, Role};

/// A finding of the checkers, with its source lines. Its cycles count from the entry's first issue.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// What was found.
    pub found: ipu_check::Finding,
    /// The functions that were under way.
    pub backtrace: Backtrace,
    /// The line of its instruction, or of the call that led from the user's code to it.
    pub line: Option<SourceLine>,
    /// The same for the related instruction.
    pub related_line: Option<SourceLine>,
    /// The tile, in a case with `tiles`.
    pub tile: Option<u32>,
}

impl Deref for Finding {
    type Target = ipu_check::Finding;

    fn deref(&self) -> &Self::Target {
        &self.found
    }
}

impl Finding {
    /// Looks up the lines of `found` in the image that ran.
    pub fn new(found: ipu_check::Finding, image: &Image) -> Self {
        let trace = |site: Site, stack: &Option<Arc<CallStack>>| {
            Backtrace::new(image, site.instruction(), stack.as_deref())
        };
        let backtrace = trace(found.site, &found.stack);
        let related = found.related.as_ref().and_then(|related| related.site);
        Self {
            line: backtrace.line().cloned(),
            related_line: match (related, &found.local) {
                (Some(site), _) => trace(site, &found.related_stack).line().cloned(),
                (None, local) => {
                    (local.as_ref()).map(|it| SourceLine::new(it.file.clone(), it.line))
                }
            },
            backtrace,
            found,
            tile: None,
        }
    }

    /// The same, with its cycles counted from `origin`.
    pub(crate) fn since(origin: Cycles, mut found: ipu_check::Finding, image: &Image) -> Self {
        let related = found
            .related
            .as_mut()
            .and_then(|related| related.site.as_mut());
        for site in related.into_iter().chain([&mut found.site]) {
            site.cycle = site.cycle - origin;
        }
        Self::new(found, image)
    }

    /// The whole story, which quotes the source lines that `files` can supply.
    pub fn diagnostic(&self, files: &dyn Files) -> Diagnostic {
        let quote = |line: &Option<SourceLine>| line.as_ref().and_then(|line| line.quote(files));
        let mut message = String::new();
        _ = crate::outcome::name_tile(&mut message, self.tile);
        message += &self.to_string();
        let mut diagnostic = match self.is_error() {
            true => Diagnostic::error(message),
            false => Diagnostic::warning(message),
        };
        diagnostic.at = quote(&self.line);
        diagnostic.help.clone_from(&self.help);
        if diagnostic.at.is_none() {
            let place = self.line.as_ref().map(|line| format!(" ({line})"));
            let note = format!(
                "the instruction is at {}{}",
                self.site.instruction(),
                place.unwrap_or_default()
            );
            diagnostic = diagnostic.note(note, None);
        }
        for step in self.line.iter().flat_map(SourceLine::expansions) {
            diagnostic = diagnostic.note(step.to_string(), None);
        }
        if let Some(note) = self.backtrace.note() {
            diagnostic = diagnostic.note(note, None);
        }
        if self.count > 1 {
            diagnostic = diagnostic.note(format!("this happened {} times", self.count), None);
        }
        if let Some(related) = &self.related {
            let when = related
                .site
                .map(|site| format!(" ({} at cycle {})", site.context, site.cycle));
            let note = format!("{}{}", related.message, when.unwrap_or_default());
            diagnostic = diagnostic.note(note, quote(&self.related_line));
        }
        diagnostic
    }
}

/// The checker of a run.
#[derive(Clone, Debug)]
pub(crate) struct Checking {
    pub(crate) checker: Checker,
}

impl Checking {
    pub(crate) fn new(case: &Case, program: &Program, loaded: &Loaded) -> Self {
        let whole = Part {
            case,
            program,
            map: &loaded.map,
        };
        let (workspace, _, given) = describe(&whole, loaded);
        let parts = loaded.parts(case, program);
        let mut vertices = parts.iter().map(|part| describe(part, loaded).1);
        let mut checker = Checker::new(loaded.tile.target(), workspace);
        if !loaded.preset.is_empty() || !loaded.steps.is_empty() {
            checker.preset(&loaded.preset);
        }
        checker.begin(&loaded.tile, vertices.next().into_iter().collect());
        for (before, vertex) in loaded.steps.iter().zip(vertices) {
            // The supervisor first waits for the workers.
            checker.follow_with(before.next + 4, vertex);
        }
        for range in given {
            checker.define(range);
        }
        Self { checker }
    }
}

/// The memory of a vertex, the vertex itself, and the bytes that the case has given it.
fn describe(part: &Part, loaded: &Loaded) -> (Workspace, Vertex, Vec<Range<Address>>) {
    let Part { case, program, map } = *part;
    let mut workspace = Workspace::default();
    workspace.compiled.extend(program.image.compiled_code());
    let class = case.class();
    let mut vertex = Vertex::new(
        &*class.name,
        program.kind,
        program.entry,
        Default::default(),
    );
    vertex.call = match &loaded.frame {
        Some(frame) => Call::Function(frame.operands(case)),
        None => call(case, program, &loaded.operands),
    };
    if case.intended_races.iter().any(|name| name == "*") {
        vertex.intended_races.push(loaded.tile.target().memory());
    }
    let mut given = Vec::from_iter(loaded.frame.iter().flat_map(|frame| frame.given()));
    for Region { range, role } in map.regions().iter().cloned() {
        match role {
            Role::Code => workspace.code.push(range),
            Role::ProgramData => workspace.data.push(range),
            Role::Launch => {}
            Role::State => vertex.state = range,
            Role::SupervisorStack => workspace.supervisor_stack = range,
            Role::WorkerStack(worker) => workspace.worker_stacks[worker] = range,
            Role::WorkerScratch(worker) => workspace.worker_scratch[worker] = range,
            Role::Table(name) => vertex.fields.push(Field::new(name, Access::Member, range)),
            Role::Field { index, name, row } => {
                let declared = &case.fields[index];
                if declared.ty.access != Access::Output || declared.origin == Origin::Given {
                    given.push(range.clone());
                }
                if case.intended_races.contains(&name) {
                    vertex.intended_races.push(range.clone());
                }
                let mut field = Field::declared(&class.fields()[index], row, range);
                if field.is_scratch {
                    field.access = Access::InOut;
                }
                vertex.fields.push(field);
            }
        }
    }
    (workspace, vertex, given)
}

fn call(case: &Case, program: &Program, bound: &[Bound]) -> Call {
    let asked = bound
        .iter()
        .filter(|it| !case.is_temporary(&case.fields[it.index]));
    let given = asked.map(|bound| {
        let field = &case.fields[bound.index];
        let access = if bound.is_written {
            Access::Output
        } else {
            Access::Input
        };
        let mut operand = Operand::new(&*field.name.value, access, bound.registers);
        if field.ty.shape == Shape::Value(1)
            && field.ty.element.scalar.is_float()
            && !bound.is_widened
        {
            operand.bytes = field.ty.element.size();
        }
        operand
    });
    let given: Vec<_> = given.collect();
    let Some(statement) = &program.statement else {
        return Call::Vertex;
    };
    let mut clobbers = statement.clobbers.clone();
    let mut operands = Vec::new();
    for operand in &statement.operands {
        let ipu_asm::OperandLocation::Register(registers) = operand.location else {
            continue;
        };
        match given.iter().find(|known| *known.name == operand.name) {
            Some(known) => {
                let mut known = known.clone();
                if operand.is_read() && operand.is_written() {
                    known.access = Access::InOut;
                }
                operands.push(known);
            }
            // An output that the case does not ask for is a temporary.
            None => clobbers.push(registers),
        }
    }
    Call::Statement { operands, clobbers }
}
