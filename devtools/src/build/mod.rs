//! From the sources of a case to a linked image with an entry.

pub(crate) mod entry;
pub(crate) mod inline;
mod neighbours;

use ipu_asm::{
    AssembleError, Binary, Diagnostic, Files, Image, InlineStatement, LinkOptions, Object,
};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Address, Mode, Target};

use self::neighbours::Neighbours;
use crate::case::sources::{Source, open, target};
use crate::case::{Case, Entry};
use crate::error::{Error, Result};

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
    /// What the assembler had to say.
    pub warnings: Vec<Diagnostic>,
}

impl Program {
    /// Assembles and links the sources of `case`.
    ///
    /// # Errors
    ///
    /// [`Error::Code`] with the errors of all sources, or [`Error::Case`] if a source cannot be
    /// read or the entry is not in any.
    pub fn build(case: &Case, files: &dyn Files) -> Result<Self> {
        let sources = open(case, files)?;
        let target = target(case, &sources)?;
        let (image, warnings) = match &sources[..] {
            [
                Source {
                    elf: Some(Binary::Image(image)),
                    ..
                },
            ] => (with_sources(image.clone(), case, files), Vec::new()),
            _ => {
                let (objects, mut diagnostics) = objects(case, sources, target, files)?;
                let options = LinkOptions::new()
                    .open_stacks()
                    .entry(entry::in_objects(&case.entry, &objects)?);
                let raised = crate::place::code_base(case, target).and_then(|base| {
                    let mut options = options.clone();
                    options.base = Some(base);
                    ipu_asm::link(&objects, &options).ok()
                });
                match raised.map_or_else(|| ipu_asm::link(&objects, &options), Ok) {
                    Ok(image) => (image, diagnostics),
                    Err(mut error) => {
                        let mut neighbours = Neighbours::new(case, target, files);
                        error.cure_undefined(|symbol| neighbours.cure(symbol));
                        diagnostics.extend(error.diagnostics(files));
                        return Err(Error::Code(diagnostics));
                    }
                }
            }
        };
        let entry = entry::in_image(&case.entry, &image)?;
        let (kind, statement) = match case.entry.value {
            Entry::Vertex { kind, .. } => (kind, None),
            Entry::Function { mode, .. } => (lone(mode), None),
            Entry::Statement(number) => {
                let statement = entry::statement(&case.entry, number, image.statements())?;
                (lone(statement.mode), Some(statement.clone()))
            }
        };
        Ok(Self {
            image,
            entry,
            kind,
            statement,
            warnings,
        })
    }

    /// The address of the instruction that follows an inline statement, and ends its run.
    pub(crate) fn statement_end(&self) -> Option<Address> {
        let symbol = self.image.symbol(&self.statement.as_ref()?.symbol)?;
        Some(symbol.address + symbol.size)
    }
}

/// Points the lines of a linked image at the source files that the case's `includes` hold.
fn with_sources(mut image: Image, case: &Case, files: &dyn Files) -> Image {
    image.rename_source_files(|file| {
        let mut paths = case.includes.iter().map(|directory| directory.join(file));
        let found = paths.find(|path| files.read(path).is_ok());
        found.map_or(file.to_owned(), |path| path.display().to_string())
    });
    image
}

/// The launch that starts one context of this kind.
fn lone(mode: Mode) -> VertexKind {
    match mode {
        Mode::Supervisor => VertexKind::Supervisor,
        Mode::Worker => VertexKind::Worker,
    }
}

/// One object for each source, and the warnings.
pub(crate) fn objects(
    case: &Case,
    sources: Vec<Source>,
    target: Target,
    files: &dyn Files,
) -> Result<(Vec<Object>, Vec<Diagnostic>)> {
    let options = case.options(target);
    let (mut objects, mut diagnostics, count) = (Vec::new(), Vec::new(), sources.len());
    for Source { path, elf } in sources {
        let assembly = match elf {
            Some(Binary::Object(object)) => {
                objects.push(object);
                continue;
            }
            Some(Binary::Image(_)) => return path.fail("a linked image must be the only source"),
            None if ipu_asm::is_cpp(&path.value) => {
                let inline = inline::options(case, path)?;
                ipu_asm::assemble_inline(&path.value, files, &options, &inline)
            }
            None => ipu_asm::assemble(&path.value, files, &options),
        };
        match assembly {
            Ok(assembly) => {
                objects.push(assembly.object);
                diagnostics.extend(assembly.warnings);
            }
            Err(AssembleError::Invalid(errors)) => diagnostics.extend(errors),
            Err(AssembleError::NoSuchStatement(mut error)) => {
                error.at = case.entry.error("").at;
                return Err(Error::Case(error));
            }
            Err(error) => return path.fail(error.to_string()),
        }
    }
    if objects.len() < count {
        return Err(Error::Code(diagnostics));
    }
    Ok((objects, diagnostics))
}
