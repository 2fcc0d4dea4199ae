//! Finding the code that a reference names, and building it.

use std::slice;
use std::sync::Arc;

use ipu_asm::{Files, Image, InlineStatement, Object};
use ipu_isa::abi::{ENTRY_PREFIX, VertexKind};
use ipu_isa::{Address, Mode};

use super::{blame, not_independent};
use crate::build::cpp::{self, Units};
use crate::build::{Code, Program, entry};
use crate::case::class::{self, Assembled};
use crate::case::{Case, Declaration, Entry, Located, unlisted};
use crate::error::{Error, Result, choices};

/// Renames the member that leaves a class's code to assembly, so that its `compute` is compiled.
const NOT_EXTERNAL: &str = "isExternalCodelet=__ipu_was_external";

/// The code of a reference. All the points that share the code under test share it too.
#[derive(Debug)]
pub(crate) struct ReferenceProgram {
    /// What the case calls it.
    pub(super) name: String,
    /// Its sources and entry, with no fields.
    pub(super) case: Case,
    /// `None` for assembly with no class, which has the very fields of the case.
    pub(super) declaration: Option<Declaration>,
    pub(super) program: Program,
    /// Where its image has the code under test.
    pub(super) forbidden: Vec<Address>,
}

impl ReferenceProgram {
    /// `None` if `case`, whose own code is `subject`, has no reference.
    pub(crate) fn build(
        case: &Case,
        subject: &Program,
        files: &dyn Files,
    ) -> Result<Option<Arc<Self>>> {
        let Some(reference) = &case.expect.reference else {
            return Ok(None);
        };
        let name = &reference.name;
        let unbuilt = |error| blame(name, "cannot be built", error);
        let mut search = Search::new(case, name, subject, files);
        let found = search.find().map_err(unbuilt)?;
        let Found::Code(declaration) = found else {
            return Err(not_independent(name, "is"));
        };
        let is_own_name = search.case.sources.len() < case.sources.len();
        let statements = unlisted::of_sequence(case, files);
        let case = search.case;
        let program = Code::build(&case, files).and_then(|code| code.program(&case));
        let program = program.map_err(|error| match is_own_name {
            true => without_assembly(name, error),
            false => unbuilt(error),
        })?;
        if is_same_code(subject, &program) {
            return Err(not_independent(name, "is"));
        }
        Ok(Some(Arc::new(Self {
            name: name.value.clone(),
            forbidden: copies(subject, &statements, &program.image),
            declaration: declaration.map(|it| *it),
            case,
            program,
        })))
    }
}

/// The usual cure for a missing body is to add the assembly, which here was left out on purpose.
fn without_assembly(name: &Located<String>, mut error: Error) -> Error {
    let all = match &mut error {
        Error::Case(one) => slice::from_mut(&mut **one),
        Error::Code(all) => all,
    };
    for help in all.iter_mut().filter_map(|it| it.help.as_mut()) {
        "define it in the C++, or name another reference".clone_into(help);
    }
    blame(
        name,
        "cannot be built without the assembly under test",
        error,
    )
}

/// Whether both are the same words from the same source, as a derived class or an inlined call gives.
fn is_same_code(subject: &Program, reference: &Program) -> bool {
    let (ours, theirs) = (&subject.image, &reference.image);
    let is_shared = |it| ours.line_at(it).is_some() && ours.line_at(it) == theirs.line_at(it);
    subject.entry == reference.entry
        && ours.segments() == theirs.segments()
        && code_addresses(ours).any(is_shared)
}

fn code_addresses(image: &Image) -> impl Iterator<Item = Address> {
    let code = image.segments().iter().filter(|it| it.is_code);
    code.flat_map(|it| {
        (it.range().start.0..it.range().end.0)
            .step_by(4)
            .map(Address)
    })
}

enum Found {
    Code(Option<Box<Declaration>>),
    /// The name means the code under test, and nothing else.
    Subject,
}

struct Search<'a> {
    /// The case of the reference, whose entry and sources the search settles.
    case: Case,
    name: &'a Located<String>,
    subject: &'a Program,
    subject_entry: &'a Entry,
    files: &'a dyn Files,
}

impl<'a> Search<'a> {
    fn new(
        of: &'a Case,
        name: &'a Located<String>,
        subject: &'a Program,
        files: &'a dyn Files,
    ) -> Self {
        let entry = name.with(vertex(&name.value, VertexKind::Worker));
        let mut case = Case::new(of.sources.clone(), entry);
        case.includes.clone_from(&of.includes);
        case.defines.clone_from(&of.defines);
        case.target = Some(subject.image.target());
        case.optimize = of.optimize;
        Self {
            case,
            name,
            subject,
            subject_entry: &of.entry.value,
            files,
        }
    }

    fn find(&mut self) -> Result<Found> {
        let Some(Assembled { target, objects }) = Assembled::of(&self.case, self.files)? else {
            return self.like_subject(&self.name.value);
        };
        let has_cpp = cpp::sources(&self.case).next().is_some();
        let scanned = has_cpp.then(|| class::scan(&self.case, self.name, self.files));
        let scanned = scanned.and_then(Result::ok);
        let full_name = scanned.as_ref().map_or(&self.name.value, |it| &it.name);
        let symbol = self.defined(full_name, &objects);
        let is_subject = symbol.as_deref().is_some_and(|it| self.is_subject(it));
        if let Some(symbol) = symbol.filter(|_| !is_subject) {
            let class = scanned.map(|_| class::find(&self.case, self.name, self.files));
            return match class.transpose()?.flatten() {
                Some(class) => self.vertex(class),
                None => self.like_subject(&symbol),
            };
        }
        let units = Units::open(&self.case, target, self.files)?;
        let found = if let Some(class) = units.class(&self.name.value)? {
            let symbol = class.class.entry.clone();
            let is_assembly = self.defined(&symbol, &objects).is_some();
            if class.is_external && (!is_assembly || self.is_subject(&symbol)) {
                self.case.defines.push(NOT_EXTERNAL.to_owned());
            }
            (symbol, self.vertex(class.into())?)
        } else if let Some(function) = units.function(&self.name.value)? {
            let (name, mode) = (function.symbol.clone(), Mode::Worker);
            self.case.entry.value = Entry::Function { name, mode };
            let symbol = function.symbol.clone();
            (symbol, Found::Code(Some(Box::new(function.into()))))
        } else if is_subject {
            return Ok(Found::Subject);
        } else {
            return Err(self.unknown(&units, &objects));
        };
        match found {
            (symbol, found) if !self.is_subject(&symbol) => Ok(found),
            (symbol, found) if self.leave_out(&symbol, &objects) => Ok(found),
            _ => Ok(Found::Subject),
        }
    }

    fn vertex(&mut self, class: Declaration) -> Result<Found> {
        let kind = class.kind.clone().map_err(Error::Case)?;
        self.case.entry.value = vertex(&class.name, kind);
        Ok(Found::Code(Some(Box::new(class))))
    }

    /// Assembly does not say how it is called, so it is called as the code under test is.
    fn like_subject(&mut self, symbol: &str) -> Result<Found> {
        self.case.entry.value = match *self.subject_entry {
            Entry::Vertex { kind, .. } => vertex(symbol, kind),
            Entry::Function { mode, .. } if !symbol.starts_with(ENTRY_PREFIX) => {
                let name = symbol.to_owned();
                Entry::Function { name, mode }
            }
            _ => {
                let error = (self.name).error("assembly does not say which fields it has");
                return Err(error.help("add its C++ class to `sources`").into());
            }
        };
        Ok(Found::Code(None))
    }

    /// Drops the assembly that defines `symbol`, for the C++ to supply it. Gives whether any did.
    fn leave_out(&mut self, symbol: &str, objects: &[Object]) -> bool {
        let defines = |it| self.defined(symbol, slice::from_ref(it)).is_some();
        let mut defines = Vec::from_iter(objects.iter().map(defines)).into_iter();
        let before = self.case.sources.len();
        (self.case.sources).retain(|it| ipu_asm::is_cpp(&it.value) || defines.next() != Some(true));
        self.case.sources.len() < before
    }

    fn defined(&self, name: &str, objects: &[Object]) -> Option<String> {
        entry::defined(&self.name.with(vertex(name, VertexKind::Worker)), objects)
    }

    fn is_subject(&self, symbol: &str) -> bool {
        entry_names(self.subject).any(|it| it.0 == symbol)
    }

    fn unknown(&self, units: &Units, objects: &[Object]) -> Error {
        let classes = [units.vertices(), units.templates()].map(Result::unwrap_or_default);
        let symbols = objects.iter().flat_map(Object::exports);
        let mut known = Vec::from_iter(symbols.map(entry::plain_name));
        known.extend(classes.iter().flatten().map(String::as_str));
        known.sort_unstable();
        known.dedup();
        let error = (self.name).error("the sources have no such vertex or function");
        let error = error.help(choices(&self.name.value, "vertices", &known));
        let note = "a function that is `static`, `inline` or an unused template cannot be named";
        error.note(note, None).into()
    }
}

fn vertex(name: &str, kind: VertexKind) -> Entry {
    let name = Some(name.to_owned());
    Entry::Vertex { name, kind }
}

/// The symbols at the entry, or at that of any vertex of a sequence, with their addresses.
fn entry_names(program: &Program) -> impl Iterator<Item = (&str, Address)> {
    let is_entry = move |at| at == program.entry || program.steps.iter().any(|it| it.entry == at);
    let symbols = program.image.symbols().iter();
    let at_entry = symbols.filter(move |it| is_entry(it.address) && !it.is_absolute);
    at_entry.map(|it| (it.name.as_str(), it.address))
}

/// The addresses at which `image` has an entry of `subject`, or one of its inline statements.
/// `sequence` has those, if there are several.
fn copies(subject: &Program, sequence: &[InlineStatement], image: &Image) -> Vec<Address> {
    let ours = &subject.image;
    if let Some(end) = subject.statement_end() {
        let words = (subject.entry.0..end.0).step_by(4);
        let lines = Vec::from_iter(words.filter_map(|it| ours.line_at(Address(it))));
        // Compiled code has a whole statement at the line of its `asm`.
        let is_start = |line| (subject.statement.iter().chain(sequence)).any(|it| it.line == line);
        let is_copy = |&address: &Address| {
            image.line_at(address).is_some_and(|it| {
                let mut own = lines.iter().filter(|own| own.file == it.file);
                own.any(|own| own.line == it.line || is_start(it.line))
            })
        };
        return code_addresses(image).filter(is_copy).collect();
    }
    let copy = |(name, entry): (&str, Address)| {
        let address = image.symbol(name)?.address;
        (image.line_at(address) == ours.line_at(entry)).then_some(address)
    };
    entry_names(subject).filter_map(copy).collect()
}
