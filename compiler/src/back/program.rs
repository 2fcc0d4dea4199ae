//! Which definitions are compiled, under which symbols, and the source places that they name.

use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use ipu_isa::Mode;

use super::debug::Described;
use super::{BUILT_IN, Refusal, Request, Runtime};
use crate::ir::{self, Linkage, Metadata, Module, Name, NodeId, Place};

/// The functions of the heap, or the starts of their mangled names.
const HEAP: &[&str] = &[
    "malloc",
    "calloc",
    "realloc",
    "aligned_alloc",
    "_Znwj",
    "_Znaj",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Item {
    Function(usize),
    Variable(usize),
}

/// A definition that is waiting to be compiled.
#[derive(Debug)]
pub(super) struct Job {
    /// The user's module is 0, and those of the runtime follow.
    pub(super) module: usize,
    pub(super) item: Item,
    pub(super) symbol: String,
    pub(super) linkage: Linkage,
    pub(super) mode: Mode,
    pub(super) is_entry: bool,
    /// The place that first asked for it.
    origin: usize,
}

#[derive(Clone)]
pub(super) enum Source<'a> {
    User(&'a Module),
    Runtime(Arc<Module>),
}

impl Deref for Source<'_> {
    type Target = Module;
    fn deref(&self) -> &Module {
        match self {
            Self::User(module) => module,
            Self::Runtime(module) => module,
        }
    }
}

pub(super) struct Program<'a> {
    pub(super) request: &'a Request,
    modules: Vec<(Source<'a>, HashMap<Name, Item>)>,
    symbols: HashMap<(usize, Item, Option<Mode>), String>,
    taken: HashSet<String>,
    pub(super) jobs: VecDeque<Job>,
    pub(super) undefined: Vec<(Name, Mode)>,
    /// The file, line and column of each place. Place 0 is unknown.
    places: Vec<(usize, Place)>,
    place_of_node: HashMap<NodeId, Option<usize>>,
    pub(super) files: Vec<Arc<str>>,
    pub(super) described: Described,
    runtime: Box<Runtime<'a>>,
    counter: usize,
}

/// The innermost place of a node that is not in our own headers, unless its line is lost.
pub(super) fn users_place(metadata: &Metadata, node: NodeId) -> Option<Place> {
    let mut places = metadata.places(node).into_iter();
    places
        .find(|it| !it.file.starts_with(BUILT_IN))
        .filter(|it| it.line > 0)
}

/// A symbol as the assembler reads it.
fn quoted(name: &str) -> String {
    let is_plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
    match is_plain && !name.starts_with(|c: char| c.is_ascii_digit()) {
        true => name.to_owned(),
        false => format!("\"{name}\""),
    }
}

impl<'a> Program<'a> {
    pub(super) fn new(user: &'a Module, request: &'a Request, runtime: Box<Runtime<'a>>) -> Self {
        let nowhere = Place {
            file: "".into(),
            line: 0,
            column: 0,
        };
        let mut program = Self {
            request,
            modules: Vec::new(),
            symbols: HashMap::default(),
            taken: HashSet::default(),
            jobs: VecDeque::new(),
            undefined: Vec::new(),
            places: vec![(0, nowhere)],
            place_of_node: HashMap::default(),
            files: Vec::new(),
            described: Described::default(),
            runtime,
            counter: 0,
        };
        program.add_module(Source::User(user));
        program
    }

    fn add_module(&mut self, module: Source<'a>) -> usize {
        let functions = module
            .functions
            .iter()
            .enumerate()
            .map(|(at, it)| (it.name.clone(), Item::Function(at)));
        let variables = module
            .variables
            .iter()
            .enumerate()
            .map(|(at, it)| (it.name.clone(), Item::Variable(at)));
        let mut items: HashMap<_, _> = functions.chain(variables).collect();
        for (alias, target) in &module.aliases {
            items.extend(items.get(target).map(|&item| (alias.clone(), item)));
        }
        self.modules.push((module, items));
        self.modules.len() - 1
    }

    pub(super) fn module(&self, job: &Job) -> &Source<'a> {
        &self.modules[job.module].0
    }

    pub(super) fn declaration(&self, job: &Job, name: &str) -> Option<&ir::Function> {
        match *self.modules[job.module].1.get(name)? {
            Item::Function(index) => Some(&self.module(job).functions[index]),
            Item::Variable(_) => None,
        }
    }

    fn definition(&self, module: usize, name: &str) -> Option<(usize, Item, Linkage)> {
        let (source, items) = &self.modules[module];
        let item = *items.get(name)?;
        let (is_defined, linkage) = match item {
            Item::Function(at) => (
                !source.functions[at].blocks.is_empty(),
                source.functions[at].linkage,
            ),
            Item::Variable(at) => (
                source.variables[at].initial.is_some(),
                source.variables[at].linkage,
            ),
        };
        is_defined.then_some((module, item, linkage))
    }

    /// A number that no earlier call gave.
    pub(super) fn unique(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    /// The symbol by which the code of `job` reaches `name`, which is then compiled too.
    pub(super) fn symbol(&mut self, job: &Job, name: &str, place: usize) -> Result<String, String> {
        self.want(
            job.module,
            name,
            job.mode,
            if place == 0 { job.origin } else { place },
            false,
        )
    }

    /// With `is_exact`, the symbol is `name` itself in either context.
    pub(super) fn want(
        &mut self,
        from: usize,
        name: &str,
        mode: Mode,
        origin: usize,
        is_exact: bool,
    ) -> Result<String, String> {
        let mut found = self.definition(from, name);
        if found.is_none() {
            let library = (self.runtime)(name).map_err(|refusal| refusal.message)?;
            found = library.and_then(|library| {
                let known = self
                    .modules
                    .iter()
                    .position(|it| std::ptr::eq(&*it.0, &*library));
                let module = known.unwrap_or_else(|| self.add_module(Source::Runtime(library)));
                self.definition(module, name)
            });
        }
        let Some((module, item, mut linkage)) = found else {
            if HEAP
                .iter()
                .any(|it| name == *it || (it.starts_with("_Z") && name.starts_with(it)))
            {
                return Err(
                    "a tile has no heap; use a local array, or a field of the vertex".into(),
                );
            }
            if !self
                .undefined
                .iter()
                .any(|it| (&*it.0, it.1) == (name, mode))
            {
                self.undefined.push((name.into(), mode));
            }
            return Ok(quoted(name));
        };
        let is_among =
            |names: &std::collections::HashSet<Name>| module == 0 && names.contains(name);
        let is_marked = is_among(&self.request.worker_entries);
        let key = (
            module,
            item,
            matches!(item, Item::Function(_)).then_some(if is_marked {
                Mode::Worker
            } else {
                mode
            }),
        );
        // The supervisor can only launch a function that is for workers.
        let is_entry =
            is_marked || (mode == Mode::Supervisor && is_among(&self.request.worker_functions));
        let mode = if is_entry { Mode::Worker } else { mode };
        if let Some(symbol) = self.symbols.get(&key) {
            return Ok(symbol.clone());
        }
        if module > 0 && linkage == Linkage::External {
            linkage = Linkage::Shared;
        }
        // The linker keeps any one of the shared definitions of a symbol, so all must suit one context.
        let is_suffixed =
            key.2 == Some(Mode::Supervisor) && linkage == Linkage::Shared && !is_exact;
        let mut symbol = match linkage {
            Linkage::Local if module > 0 => format!("{name}.{module}"),
            Linkage::Local if name.starts_with('.') => format!(".L{name}"),
            _ if is_suffixed => format!("{name}.{mode}"),
            _ => name.to_owned(),
        };
        while !self.taken.insert(symbol.clone()) {
            (symbol, linkage) = (format!("{symbol}.{mode}"), Linkage::Local);
        }
        let symbol = quoted(&symbol);
        self.symbols.insert(key, symbol.clone());
        self.jobs.push_back(Job {
            module,
            item,
            symbol: symbol.clone(),
            linkage,
            mode,
            is_entry,
            origin,
        });
        Ok(symbol)
    }

    /// Compiles the definitions that the text of an `asm` statement names.
    pub(super) fn mention(
        &mut self,
        module: usize,
        text: &str,
        mode: Mode,
        place: usize,
    ) -> Result<(), String> {
        for name in text.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)) {
            if self.definition(module, name).is_some() {
                self.want(module, name, mode, place, true)?;
            }
        }
        Ok(())
    }

    /// The innermost line of the user's that a node of the debug information stands for.
    pub(super) fn place(&mut self, job: &Job, node: Option<NodeId>) -> Option<usize> {
        let node = node.filter(|_| job.module == 0)?;
        if let Some(&known) = self.place_of_node.get(&node) {
            return known;
        }
        let found = users_place(&self.module(job).metadata, node);
        let index = found.map(|place| {
            let file = self
                .files
                .iter()
                .position(|file| *file == place.file)
                .unwrap_or_else(|| {
                    self.files.push(place.file.clone());
                    self.files.len() - 1
                });
            if self.places.last().is_none_or(|last| last.1 != place) {
                self.places.push((file, place));
            }
            self.places.len() - 1
        });
        self.place_of_node.insert(node, index);
        index
    }

    /// A new index for the same line and column, which can stand for another moment.
    pub(super) fn copy_place(&mut self, place: usize) -> usize {
        self.places.push(self.places[place].clone());
        self.places.len() - 1
    }

    pub(super) fn is_same_place(&self, a: usize, b: usize) -> bool {
        self.places[a] == self.places[b]
    }

    pub(super) fn loc(&self, place: usize) -> String {
        let (file, Place { line, column, .. }) = &self.places[place];
        format!(".loc {} {line} {column}", file + 1)
    }

    pub(super) fn is_same_line(&self, a: usize, b: usize) -> bool {
        let [a, b] = [a, b].map(|place| (self.places[place].0, self.places[place].1.line));
        a == b
    }

    pub(super) fn refusal(&self, message: String, place: usize, job: &Job) -> Refusal {
        let place = [place, job.origin].into_iter().find(|&place| place > 0);
        Refusal {
            message,
            place: place.map(|place| self.places[place].1.clone()),
        }
    }
}
