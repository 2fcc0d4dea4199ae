//! Assembling the sources of a case, compiling what they lack, and linking it all.

use std::sync::Arc;

use ipu_asm::{AssembleError, Binary, Diagnostic, Files, Image, LinkOptions, Object};
use ipu_compiler::Wanted;
use ipu_isa::{Mode, Target};

use super::agree::Signature;
use super::cpp::{self, Units};
use super::neighbours::Neighbours;
use super::{CheckingBuild, entry, inline};
use crate::case::sources::{Source, open, target};
use crate::case::{Case, Entry};
use crate::error::{Error, Result};
use crate::symbols;

/// The linked code of a case, before a placement has had its say.
#[derive(Debug)]
pub(crate) struct Code {
    pub(crate) image: Image,
    /// What the image was linked from, unless it is itself the source.
    pub(super) link: Option<(Vec<Object>, LinkOptions)>,
    pub(crate) warnings: Vec<Diagnostic>,
    /// The entry's, if it was compiled.
    pub(super) signature: Option<Signature>,
    /// That of each vertex of a sequence, built alone.
    pub(super) steps: Vec<Code>,
    pub(super) checking: Option<Arc<CheckingBuild>>,
}

impl Code {
    pub(crate) fn build(case: &Case, files: &dyn Files) -> Result<Self> {
        if !case.steps.is_empty() {
            return super::sequence::build(case, files);
        }
        let sources = open(case, files)?;
        let target = target(case, &sources)?;
        if let [Source { elf, .. }] = &sources[..]
            && let Some(Binary::Image(image)) = elf
        {
            return Ok(Self::of_image(with_sources(image.clone(), case, files)));
        }
        let (objects, warnings) = objects(case, sources, target, files)?;
        let linker = Linker {
            case,
            target,
            files,
        };
        let plain = entry::in_objects(&case.entry, &objects)
            .and_then(|symbol| linker.link(objects.clone(), symbol, warnings.clone()));
        match plain {
            Err(lack) if cpp::sources(case).next().is_some() => {
                linker.link_compiled(objects, warnings, lack)
            }
            plain => plain,
        }
    }

    pub(super) fn of_image(image: Image) -> Self {
        Self {
            image,
            link: None,
            warnings: Vec::new(),
            signature: None,
            steps: Vec::new(),
            checking: None,
        }
    }

    /// Refuses a case whose fields or arguments are not those of the compiled entry.
    pub(crate) fn check(&self, case: &Case) -> Result<()> {
        (self.steps.iter().zip(&case.steps)).try_for_each(|(code, step)| code.check(&step.case))?;
        (self.signature.iter()).try_for_each(|it| it.check(case, self.image.target()))
    }
}

struct Linker<'a> {
    case: &'a Case,
    target: Target,
    files: &'a dyn Files,
}

impl Linker<'_> {
    fn link(
        &self,
        objects: Vec<Object>,
        symbol: String,
        mut warnings: Vec<Diagnostic>,
    ) -> Result<Code> {
        let options = link_options(symbol);
        match ipu_asm::link(&objects, &options) {
            Ok(image) => Ok(Code {
                link: Some((objects, options)),
                warnings,
                ..Code::of_image(image)
            }),
            Err(mut error) => {
                let mut neighbours = Neighbours::new(self.case, self.target, self.files);
                error.cure_undefined(|it| neighbours.cure(it).or_else(|| missing_body(it)));
                warnings.extend(error.diagnostics(self.files));
                Err(Error::Code(warnings))
            }
        }
    }

    /// Links with the help of the C++ files. `lack` is why the objects alone will not do.
    fn link_compiled(
        &self,
        mut objects: Vec<Object>,
        mut warnings: Vec<Diagnostic>,
        lack: Error,
    ) -> Result<Code> {
        let (case, is_all_cpp) = (self.case, objects.is_empty());
        let explain = |error| match is_all_cpp {
            true => error,
            false => cpp::with_reason(lack.clone(), error),
        };
        let units = Units::open(case, self.target, self.files)?;
        let own = entry::defined(&case.entry, &objects);
        let (symbol, wanted, signature) = match own {
            Some(symbol) => (symbol, None, None),
            None => match self.find_entry(&units).map_err(explain)? {
                Some((symbol, ..)) if entry::has_symbol(&objects, &symbol) => (symbol, None, None),
                Some((symbol, wanted, signature)) => (symbol, Some(wanted), Some(signature)),
                None if is_all_cpp => return Err(self.no_entry(&units)),
                None => return Err(lack),
            },
        };
        let is_entry_compiled = wanted.is_some();
        let wanted = wanted.unwrap_or_else(|| Wanted::Symbol(symbol.clone()));
        let compiled = match units.compile(&objects, wanted.clone()) {
            Err(error) if !is_entry_compiled => return Err(explain(error)),
            compiled => compiled?,
        };
        let checking = CheckingBuild::new(
            units.units,
            objects.clone(),
            vec![wanted],
            link_options(symbol.clone()),
        );
        for unit in compiled {
            objects.push(unit.object);
            warnings.extend(unit.warnings);
        }
        if objects.is_empty() {
            let error = (case.entry).error("the class leaves its code to assembly");
            let cure = format!("add the file that defines `{symbol}` to `sources`");
            return Err(error.help(cure).into());
        }
        Ok(Code {
            signature,
            checking: Some(Arc::new(checking)),
            ..self.link(objects, symbol, warnings)?
        })
    }

    /// The symbol of the entry in the C++, the request that compiles it, and its signature.
    fn find_entry(&self, units: &Units) -> Result<Option<(String, Wanted, Signature)>> {
        match &self.case.entry.value {
            Entry::Vertex {
                name: Some(name), ..
            } => {
                let Some(found) = units.class(name)? else {
                    return Ok(None);
                };
                let (symbol, name) = (found.class.entry.clone(), found.class.name.clone());
                Ok(Some((
                    symbol,
                    Wanted::Vertex(name),
                    Signature::Class(found),
                )))
            }
            Entry::Function { name, mode } => Ok(units.function(name)?.map(|found| {
                let symbol = found.symbol.clone();
                let wanted = match mode {
                    Mode::Supervisor => Wanted::SupervisorSymbol(symbol.clone()),
                    Mode::Worker => Wanted::Symbol(symbol.clone()),
                };
                (symbol, wanted, Signature::Function(found))
            })),
            _ => Ok(None),
        }
    }

    fn no_entry(&self, units: &Units) -> Error {
        let entry = &self.case.entry;
        match &entry.value {
            Entry::Vertex {
                name: Some(name), ..
            } => units.no_class(&entry.with(name.clone())),
            Entry::Function { name, .. } => {
                (entry.error(format!("the C++ defines no function `{name}`"))).into()
            }
            _ => match units.vertices() {
                Ok(names) => entry::unnamed(entry, names.first().map(String::as_str)),
                Err(error) => error,
            },
        }
    }
}

pub(crate) fn link_options(entry: String) -> LinkOptions {
    LinkOptions::new().open_stacks().entry(entry)
}

/// Advice for a C++ function or variable that is only declared.
fn missing_body(symbol: &str) -> Option<String> {
    let name = symbols::signature(symbol)?;
    Some(match symbols::is_named(symbol, "compute") {
        true => {
            format!("`{name}` has no body; give it one, or add the vertex's assembly to `sources`")
        }
        false => format!(
            "that is `{name}`; add its file to `sources`, or declare it `extern \"C\"` if assembly defines it"
        ),
    })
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
                ipu_asm::assemble_inline(&path.value, files, &options, &inline::options(case))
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
