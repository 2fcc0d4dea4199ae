//! The vertex classes of a graph, and the objects that hold their code.

use super::Graph;
use super::cpp::{self, CppSources, Declared};
use crate::{Error, Result, SourceOptions, VertexClass};
use foldhash::HashMap;
use ipu_asm::{Files, Image, LinkOptions, MemoryFiles, Object, Options, assemble, link};
use ipu_compiler::{Record, Wanted};
use ipu_isa::Target;
use ipu_isa::abi::{Constraint, Storage};
use ipu_kernels::Source;
use rayon::prelude::*;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

/// Classes, and the code for them.
#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(crate) classes: Vec<VertexClass>,
    by_name: HashMap<String, usize>,
    /// The user's objects.
    objects: Vec<Object>,
    cpp: CppSources,
    /// For each class that comes from C++, the structs that are the elements of its fields.
    records: HashMap<usize, Vec<(String, Record)>>,
    /// The files of our own kernels that are in use.
    kernels: Vec<Source>,
}

/// One of our own files. A process keeps what it has assembled.
fn assemble_kernel(source: Source, target: Target) -> Result<Object> {
    type Assembled = HashMap<(&'static str, Target), Object>;
    static ASSEMBLED: LazyLock<Mutex<Assembled>> = LazyLock::new(Mutex::default);
    let assembled = || ASSEMBLED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(object) = assembled().get(&(source.path, target)) {
        return Ok(object.clone());
    }
    let sources = ipu_kernels::headers().iter().chain([&source]);
    let files = sources.fold(MemoryFiles::new(), |files, source| {
        files.with(source.path, source.text)
    });
    let object = assemble(source.path, &files, &Options::new(target))?.object;
    Ok(assembled()
        .entry((source.path, target))
        .or_insert(object)
        .clone())
}

impl Code {
    fn add(&mut self, class: VertexClass) -> usize {
        self.by_name.insert(class.name.clone(), self.classes.len());
        self.classes.push(class);
        self.classes.len() - 1
    }

    /// The index of a class of the user's or, failing that, of our own kernels.
    pub(super) fn class(&mut self, name: &str, target: Target) -> Result<usize> {
        if let Some(&index) = self.by_name.get(name) {
            return Ok(index);
        }
        if let Some(Declared(class, records)) = self.cpp.class(name, &self.objects)? {
            // An instance of a template has several spellings.
            let index = match self.by_name.get(&class.name) {
                Some(&index)
                    if self.records.contains_key(&index) || self.classes[index] == class =>
                {
                    index
                }
                _ => self.declare(class, target)?,
            };
            self.by_name.insert(name.into(), index);
            self.records.entry(index).or_insert(records);
            return Ok(index);
        }
        let kernel = ipu_kernels::vertex(name).ok_or_else(|| Error::UnknownClass(name.into()))?;
        if kernel.since > target {
            let problem = format!("it needs target {} or later", kernel.since);
            return Err(kernel.error(problem).into());
        }
        if !self.kernels.iter().any(|it| it.path == kernel.source.path) {
            self.kernels.push(kernel.source);
        }
        Ok(self.add(kernel.class.clone()))
    }

    /// Adds a class of the user's.
    fn declare(&mut self, class: VertexClass, target: Target) -> Result<usize> {
        let is_on_tables =
            |sides: &Constraint| matches!(sides, [Storage::Table(_), Storage::Table(_)]);
        let is_unknown = |&(Storage::Data(field) | Storage::Table(field)): &Storage| {
            field >= class.fields().len()
        };
        let name = &class.name;
        let problem = if self.by_name.contains_key(name) || ipu_kernels::vertex(name).is_some() {
            "the name is taken"
        } else if class.layout(target).size() > target.memory_bytes() {
            "its state is larger than a tile"
        } else if class.constraints.iter().flatten().any(is_unknown) {
            "a constraint names a field that it does not have"
        } else if class.constraints.iter().any(is_on_tables) {
            "a graph keeps all row tables together; write `**` to constrain the rows"
        } else {
            return Ok(self.add(class));
        };
        Err(class.error(problem).into())
    }

    /// The struct that is the element of a field, if that is one.
    pub(super) fn record(&self, class: usize, field: &str) -> Option<&Record> {
        let found = self.records.get(&class)?.iter().find(|it| it.0 == field);
        found.map(|(_, record)| record)
    }

    /// Links the classes of these indices, and the symbols of the runtime. C++ is compiled only if
    /// the assembly leaves something lacking.
    pub(crate) fn link(
        &self,
        runtime: &[&str],
        classes: &[usize],
        target: Target,
    ) -> Result<Image> {
        let entries = classes.iter().map(|&index| &*self.classes[index].entry);
        let options = (runtime.iter().copied().chain(entries))
            .fold(LinkOptions::new().open_stacks(), LinkOptions::entry);
        let mut objects = self.objects(target)?;
        if let Ok(image) = link(&objects, &options) {
            return Ok(image);
        }
        let wanted = classes.iter().filter_map(|index| {
            let VertexClass { name, entry, .. } = &self.classes[*index];
            (!cpp::exports(&objects, entry)).then(|| match self.records.contains_key(index) {
                true => Wanted::Vertex(name.clone()),
                false => Wanted::Symbol(entry.clone()),
            })
        });
        objects.extend(self.cpp.compile(&objects, &Vec::from_iter(wanted))?);
        match (link(&objects, &options), self.cpp.unreadable()) {
            (Ok(image), _) => Ok(image),
            (Err(_), Some(error)) => Err(error.clone().into()),
            (Err(error), None) => Err(error.into()),
        }
    }

    /// All the assembly: the runtime, our kernels and the user's code.
    fn objects(&self, target: Target) -> Result<Vec<Object>> {
        let ours = [ipu_kernels::runtime()]
            .into_par_iter()
            .chain(self.kernels.par_iter().copied());
        ours.map(|source| assemble_kernel(source, target))
            .chain(self.objects.par_iter().cloned().map(Ok))
            .collect()
    }
}

impl Graph {
    /// Adds assembled code, such as [`ipu_asm::assemble`] makes with include paths and defines.
    pub fn add_object(&mut self, object: Object) {
        self.code.objects.push(object);
    }

    /// Adds a file of assembly or C++, for this graph's target.
    ///
    /// A C++ file declares its vertex classes, and every instance of its templates.
    /// [`Graph::compile`] compiles those that have vertices and get no code from assembly.
    pub fn add_source(&mut self, path: impl AsRef<Path>, files: &dyn Files) -> Result<()> {
        self.add_source_with(path, files, &SourceOptions::new(self.target))
    }

    /// Like [`Graph::add_source`], with include directories, macros and the choice to optimise C++.
    pub fn add_source_with(
        &mut self,
        path: impl AsRef<Path>,
        files: &dyn Files,
        options: &SourceOptions,
    ) -> Result<()> {
        if options.target != self.target {
            let problem = format!(
                "the options are for {}, but the graph is for {}",
                options.target, self.target
            );
            return Err(Error::argument("add_source_with", problem));
        }
        if ipu_asm::is_cpp(&path) {
            return self.code.cpp.add(path.as_ref(), files, options);
        }
        self.add_object(assemble(path, files, &cpp::assembler_options(options))?.object);
        Ok(())
    }

    /// Declares a class whose code is, or will be, added. Our own kernels need no declaration.
    pub fn add_class(&mut self, class: VertexClass) -> Result<()> {
        self.code.declare(class, self.target).map(drop)
    }
}
