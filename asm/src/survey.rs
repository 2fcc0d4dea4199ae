//! An assembly for an editor: it also tells where names are defined and what macros came to,
//! even if the source has errors.

use std::path::{Path, PathBuf};

use crate::assemble::{AssembleError, has_errors, read};
use crate::assembler::Assembler;
use crate::diagnostic::{Diagnostic, Excerpt};
use crate::files::Files;
use crate::object::Object;
use crate::options::Options;
use crate::sdk::BUILT_IN;
use crate::source::{Index, Texts};

/// How a name gets its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    /// By `#define` or `-D`.
    Define,
    /// By `.macro`.
    Macro,
    /// By a colon.
    Label,
    /// By `.set` and its kin.
    Set,
}

/// A name, and where it is defined.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Definition {
    /// The name, after any substitution.
    pub name: String,
    /// How it is defined.
    pub kind: DefinitionKind,
    /// Its place. For a symbol that is set several times, this is the last.
    pub at: Excerpt,
    /// The body of a `#define` that has no parameters, or the number that a symbol is last set to.
    pub value: Option<String>,
}

impl Definition {
    /// Whether it is predefined, or comes from a stand-in for a header of the SDK.
    pub fn is_built_in(&self) -> bool {
        self.at.file.starts_with(BUILT_IN)
    }
}

/// One use of a macro of either layer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Expanded<'a> {
    /// The definition that was in force.
    pub definition: &'a Definition,
    /// What it came to, with inner macros and conditionals worked out.
    pub text: &'a str,
}

/// All that [`survey`] finds. Its lines count from 1, and its columns are bytes that count from 0.
#[derive(Debug)]
#[non_exhaustive]
pub struct Survey {
    /// The object, unless there are errors.
    pub object: Option<Object>,
    /// The errors and warnings, as from [`assemble`](crate::assemble()).
    pub diagnostics: Vec<Diagnostic>,
    /// The preprocessor's macros in the order of their definitions, then the assembler's, then the symbols.
    pub definitions: Vec<Definition>,
    layers: [Index; 2],
    texts: Texts,
}

/// Assembles the file at `path` as far as it can. A missing include does not end the run, but
/// no later problem is reported.
///
/// ```
/// use ipu_asm::{MemoryFiles, Options, survey};
/// use ipu_isa::Target;
///
/// let files = MemoryFiles::new().with("k.S", "#define sum m4\nadd $sum,");
/// let found = survey("k.S", &files, &Options::new(Target::Ipu2))?;
/// assert!(found.object.is_none());
/// assert_eq!(found.expansions_at("k.S".as_ref(), 2, 5)[0].text, "m4");
/// # Ok::<(), ipu_asm::AssembleError>(())
/// ```
///
/// # Errors
///
/// Only if the file cannot be read.
pub fn survey(
    path: impl AsRef<Path>,
    files: &dyn Files,
    options: &Options,
) -> Result<Survey, AssembleError> {
    let path = path.as_ref();
    Ok(Assembler::new(files, options).survey(path, read(path, files)?))
}

impl Survey {
    pub(crate) fn new(
        object: Object,
        diagnostics: Vec<Diagnostic>,
        layers: [Index; 2],
        texts: Texts,
    ) -> Self {
        let defined = layers.iter().flat_map(|layer| &layer.definitions);
        let definitions = Vec::from_iter(defined.map(|it| Definition {
            name: it.name.clone(),
            kind: it.kind,
            at: texts.excerpt(it.at),
            value: it.value.clone(),
        }));
        Self {
            object: (!has_errors(&diagnostics)).then_some(object),
            diagnostics,
            definitions,
            layers,
            texts,
        }
    }

    /// The expansions of the macro whose name is at a place, from the first few of its uses. A name in
    /// the body of another macro is used once for each call of that.
    pub fn expansions_at(&self, path: &Path, line: u32, column: usize) -> Vec<Expanded<'_>> {
        const MOST: usize = 256;
        let holds = self.texts.holds(path, line, column);
        let uses = self.layers.iter().flat_map(|layer| {
            let here = layer.uses.iter().filter(|it| holds(it.at));
            here.map(|it| (it.definition, &layer.expansions[it.text.clone()]))
        });
        let expanded = uses.take(MOST).filter_map(|(span, text)| {
            let mut defined = self.layers.iter().flat_map(|layer| &layer.definitions);
            let definition = &self.definitions[defined.position(|it| it.at == span)?];
            Some(Expanded { definition, text })
        });
        expanded.collect()
    }

    /// The file whose name is at a place, unless it is missing or built in.
    pub fn include_at(&self, path: &Path, line: u32, column: usize) -> Option<&Path> {
        let holds = self.texts.holds(path, line, column);
        let found = self.layers[0].includes.iter().find(|it| holds(it.0));
        found.map(|it| &*it.1)
    }

    /// The files that were included.
    pub fn includes(&self) -> impl Iterator<Item = &PathBuf> {
        self.layers[0].includes.iter().map(|it| &it.1)
    }
}
