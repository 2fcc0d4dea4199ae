//! One C++ file, and the questions that it answers.

use std::path::Path;
use std::sync::OnceLock;

use ipu_asm::{Diagnostic, Files, correction};
use ipu_isa::abi::entry_symbol;

use super::cache::{Cache, Key};
use super::clang::{self, Clang, Output};
use super::classes::{Class, Vertex};
use super::functions::Function;
use super::names::base;
use super::outline::{self, Template};
use super::rewrite::{Purpose, rewrite};
use super::sources::Sources;
use super::survey::Survey;
use super::{Error, ErrorKind, Options, entry, passes};
use crate::ir;

/// A C++ file with the headers that it includes. It is `Send` and `Sync`.
#[derive(Debug)]
pub struct Unit {
    pub(super) sources: Sources,
    pub(super) options: Options,
    pub(super) cache: Cache,
    /// Stands for all that the preprocessor is given.
    inputs: Key,
    clang: OnceLock<Result<Clang, Error>>,
    preprocessed: OnceLock<Result<Output, Error>>,
    survey: OnceLock<Result<Survey, Error>>,
}

fn once<T>(
    cell: &OnceLock<Result<T, Error>>,
    make: impl FnOnce() -> Result<T, Error>,
) -> Result<&T, Error> {
    cell.get_or_init(make).as_ref().map_err(Error::clone)
}

impl Unit {
    /// Reads the file and its headers. This needs no clang, which runs only for the other methods,
    /// and only if their answer is not in the cache.
    pub fn open(
        path: impl AsRef<Path>,
        files: &dyn Files,
        options: &Options,
    ) -> Result<Self, Error> {
        if let Some(pass) = options
            .dumps
            .iter()
            .find(|it| !passes().contains(&it.as_str()))
        {
            let message = format!(
                "there is no pass `{pass}`; the passes are {}",
                passes().join(", ")
            );
            return Err(ErrorKind::NotFound.saying(message));
        }
        let sources = Sources::read(path.as_ref(), files, options)?;
        Ok(Self {
            inputs: Key::of((sources.key(), options.target, &options.defines)),
            sources,
            options: options.clone(),
            cache: Cache::new(options.cache.as_deref()),
            clang: OnceLock::new(),
            preprocessed: OnceLock::new(),
            survey: OnceLock::new(),
        })
    }

    /// The same file, for a checking build: see [`Options::check_locals`].
    #[must_use]
    pub fn checking_locals(mut self) -> Self {
        self.options.check_locals = true;
        self
    }

    /// The file's path, as it was opened.
    pub fn path(&self) -> &Path {
        self.sources.path()
    }

    /// The vertex classes that are no templates, and the instances of the others that the file makes.
    pub fn vertices(&self) -> Result<Vec<String>, Error> {
        let vertices = self
            .survey()?
            .vertices
            .iter()
            .filter(|it| it.compute.is_some());
        Ok(vertices.map(|vertex| vertex.name.clone()).collect())
    }

    /// The symbols of the functions that the file exports, in its order.
    pub fn functions(&self) -> Result<Vec<String>, Error> {
        let functions = self.survey()?.functions.iter();
        Ok(functions.map(|it| it.symbol.clone()).collect())
    }

    /// The templates of vertex classes, each with the names of its parameters: `Fill<T, N>`.
    pub fn templates(&self) -> Result<Vec<String>, Error> {
        let templates = self.survey()?.templates.iter().filter(|it| it.is_vertex);
        Ok(templates
            .map(|it| format!("{}<{}>", it.name, it.parameters.join(", ")))
            .collect())
    }

    /// The vertex class of this name, such as `popops::Fill<half>`, or of this entry symbol.
    /// Namespaces and default arguments may be left out, and a template is instantiated on demand.
    /// A name that the file lacks is [`ErrorKind::NotFound`].
    pub fn class(&self, name: &str) -> Result<Class, Error> {
        self.vertex(name)?.resolve(&self.sources)
    }

    /// The function that the file defines with this plain name, qualified name or symbol.
    /// A name that the file lacks is [`ErrorKind::NotFound`].
    pub fn function(&self, name: &str) -> Result<Function, Error> {
        let all = &self.survey()?.functions;
        let by_symbol = all.iter().find(|it| it.symbol == name);
        match by_symbol.map_or_else(|| named(all, name, |it| &it.name), |it| vec![it])[..] {
            [function] => function.resolve(&self.sources),
            [] => {
                let hint =
                    "a function that is `static`, `inline` or an unused template has no symbol";
                Err(self.lacks("function", name, all.iter().map(|it| it.name.clone()), hint))
            }
            ref several => {
                let error = Diagnostic::error(format!("several functions are named `{name}`"));
                let error = several.iter().fold(error, |error, it| {
                    error.note(
                        format!("this is `{}`", it.symbol),
                        it.at.quote(&self.sources),
                    )
                });
                Err(ErrorKind::Invalid.with(error.help("name one by its symbol")))
            }
        }
    }

    /// Whether the file can supply this symbol to other files.
    pub fn defines(&self, symbol: &str) -> Result<bool, Error> {
        Ok(self.export(symbol)?.is_some())
    }

    pub(super) fn clang(&self) -> Result<&Clang, Error> {
        once(&self.clang, || Clang::find(&self.options))
    }

    /// Stands for all that the preprocessed text depends on.
    pub(super) fn key(&self) -> Result<Key, Error> {
        Ok(Key::of((self.inputs, self.clang()?.key)))
    }

    pub(super) fn preprocessed(&self) -> Result<&Output, Error> {
        once(&self.preprocessed, || {
            self.clang()?.preprocess(&self.sources, &self.options)
        })
    }

    pub(super) fn read_ir(&self, text: &str) -> Result<ir::Module, Error> {
        ir::read(text).map_err(|error| {
            let message = format!(
                "cannot read clang's output for {}: {error}",
                self.sources.name()
            );
            ErrorKind::Invalid.saying(message)
        })
    }

    pub(super) fn survey(&self) -> Result<&Survey, Error> {
        let make = || {
            let (module, text, constraints) = self.describe("")?;
            let templates = outline::templates(&self.preprocessed()?.text);
            Ok(Survey::new(
                &module,
                &text,
                &constraints,
                templates,
                self.options.target,
            ))
        };
        once(&self.survey, || {
            self.cache.value(("survey", self.key()?), make)
        })
    }

    /// The file with `appended`, not optimised: its module, the text of that, and its constraints.
    fn describe(&self, appended: &str) -> Result<(ir::Module, String, Vec<String>), Error> {
        let rewritten = rewrite(&self.preprocessed()?.text, Purpose::Survey);
        let input = rewritten.text + appended;
        let text = self
            .clang()?
            .translate(clang::SURVEY, &input, &self.sources)?
            .text;
        Ok((self.read_ir(&text)?, text, rewritten.constraints))
    }

    pub(super) fn vertex(&self, name: &str) -> Result<Vertex, Error> {
        let (name, survey) = (name.trim().trim_start_matches("::"), self.survey()?);
        if let Some(vertex) = survey.vertices.iter().find(|it| it.entry.symbol == name) {
            return Ok(vertex.clone());
        }
        let ambiguous = |names: Vec<String>| {
            ErrorKind::Invalid.saying(format!("`{name}` may be any of `{}`", names.join("`, `")))
        };
        match named(&survey.vertices, name, |it| &it.name)[..] {
            [vertex] => return Ok(vertex.clone()),
            [] => {}
            ref several => {
                return Err(ambiguous(
                    several.iter().map(|it| it.name.clone()).collect(),
                ));
            }
        }
        let (template, arguments) = name.split_at(name.find('<').unwrap_or(name.len()));
        let templates = Vec::from_iter(
            survey
                .templates
                .iter()
                .map(|it| (it.namespace.clone() + &it.name, it)),
        );
        match named(&templates, template, |it| &it.0)[..] {
            [(_, template)] => self.instantiate(template, arguments),
            [] => {
                let known = self.vertices()?.into_iter().chain(self.templates()?);
                Err(self.lacks("vertex class", name, known, "it has none"))
            }
            ref several => Err(ambiguous(several.iter().map(|it| it.0.clone()).collect())),
        }
    }

    fn instantiate(&self, template: &Template, arguments: &str) -> Result<Vertex, Error> {
        let name = format!("{}{arguments}", template.name);
        if arguments.contains([';', '{', '}', '#', '"', '\n', '\r']) {
            return Err(ErrorKind::Invalid.saying(format!("{name:?} is not the name of a class")));
        }
        let appended = entry::instance(
            template,
            if arguments.is_empty() {
                "<>"
            } else {
                arguments
            },
        );
        let make = || {
            let (module, _, constraints) = self.describe(&appended).map_err(|mut error| {
                for diagnostic in error.diagnostics.iter_mut().filter(|it| it.at.is_none()) {
                    diagnostic.message =
                        format!("in the class name `{name}`: {}", diagnostic.message);
                }
                error
            })?;
            let variable = module
                .variables
                .iter()
                .find(|it| &*it.name == entry::INSTANCE);
            let class = variable
                .and_then(|it| base(module.metadata.node(it.debug?)?.node("var")?.node("type")?));
            let vertex =
                class.and_then(|class| Vertex::read(&module.metadata, class, &constraints));
            vertex.ok_or_else(|| {
                ErrorKind::Invalid.saying(format!("`{name}` is not derived from a vertex class"))
            })
        };
        self.cache.value(("instance", self.key()?, &appended), make)
    }

    fn lacks(
        &self,
        what: &str,
        name: &str,
        known: impl Iterator<Item = String>,
        hint: &str,
    ) -> Error {
        const MOST_LISTED: usize = 10;
        let known = Vec::from_iter(known);
        let help = match (correction(name, &known), known.len()) {
            (Some(near), _) => format!("did you mean `{near}`?"),
            (None, 0) => hint.into(),
            (None, ..=MOST_LISTED) => format!("it has `{}`", known.join("`, `")),
            (None, _) => format!("it has `{}` and more", known[..MOST_LISTED].join("`, `")),
        };
        let message = format!("{} has no {what} `{name}`", self.sources.name());
        ErrorKind::NotFound.with(Diagnostic::error(message).help(help))
    }
}

/// The items that have this name, or else those that have it within some namespace.
fn named<'a, T>(items: &'a [T], name: &str, name_of: fn(&T) -> &String) -> Vec<&'a T> {
    let wanted = entry_symbol(name);
    // Symbols make nothing of spaces, or of `unsigned` for `unsigned int`.
    let is_same = |known: &str| entry_symbol(known) == wanted;
    let exact = Vec::from_iter(items.iter().filter(|it| is_same(name_of(it))));
    let is_within = |known: &str| {
        let scopes = known
            .split('<')
            .next()
            .unwrap_or_default()
            .match_indices("::");
        scopes.into_iter().any(|(at, _)| is_same(&known[at + 2..]))
    };
    match exact.is_empty() {
        true => items.iter().filter(|it| is_within(name_of(it))).collect(),
        false => exact,
    }
}
