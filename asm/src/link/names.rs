//! Which definition each name means, and which sections the entries lead to.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use ipu_isa::abi::{ENTRY_PREFIX, entry_symbol};

use super::error::{MAX_PROBLEMS, Problem};
use super::{LinkOptions, SectionId, stack};
use crate::object::{Binding, Object, RelocationTarget, Symbol, SymbolKind, SymbolValue};

/// An offset into a section or, with no section, a plain number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub(super) section: Option<SectionId>,
    pub(super) offset: u32,
}

impl Place {
    fn number(offset: u32) -> Self {
        Self {
            section: None,
            offset,
        }
    }

    fn of(object: usize, symbol: &Symbol) -> Option<Self> {
        match symbol.value {
            SymbolValue::Undefined => None,
            SymbolValue::Absolute(value) => Some(Self::number(value)),
            SymbolValue::InSection { section, offset } => Some(Self {
                section: Some(SectionId { object, section }),
                offset,
            }),
        }
    }
}

/// The global symbol table.
pub(super) struct Names<'a> {
    objects: &'a [Object],
    defines: BTreeMap<&'a str, u32>,
    /// The object, and the symbol in it, that defines each name.
    globals: HashMap<&'a str, (usize, usize)>,
    /// The names that a loader will define.
    open: Vec<&'static str>,
}

impl<'a> Names<'a> {
    pub(super) fn new(
        objects: &'a [Object],
        options: &'a LinkOptions,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let defines: BTreeMap<_, _> = options
            .defines
            .iter()
            .map(|(name, value)| (name.as_str(), *value))
            .collect();
        let mut globals = HashMap::new();
        for (object, contents) in objects.iter().enumerate() {
            for (index, symbol) in contents.symbols.iter().enumerate() {
                let name = symbol.name.as_str();
                if !symbol.is_exported() || defines.contains_key(name) {
                    continue;
                }
                let held = globals.entry(name).or_insert((object, index));
                let rival = &objects[held.0].symbols[held.1];
                // `.comm` makes weak variables, and every user of one needs the largest.
                let is_larger = symbol.kind == SymbolKind::Object && symbol.size > rival.size;
                let gives_way = symbol.binding == Binding::Weak
                    && !(is_larger && rival.binding == Binding::Weak);
                if *held == (object, index) || gives_way {
                    continue;
                }
                if rival.binding == Binding::Weak {
                    *held = (object, index);
                } else {
                    let (first, second) = (&objects[held.0].name, &contents.name);
                    let message = format!("`{name}` is defined in both {first} and {second}");
                    problems.push(Problem::new(message).help("rename one, or declare it `.weak`"));
                }
            }
        }
        Self {
            objects,
            defines,
            globals,
            open: stack::open_symbols(objects, options),
        }
    }

    /// The name that a relocation of `object` refers to, if a loader will define it.
    pub(super) fn open(&self, object: usize, target: RelocationTarget) -> Option<&'static str> {
        let RelocationTarget::Symbol(index) = target else {
            return None;
        };
        let symbol = &self.objects[object].symbols[index];
        let name = self.open.iter().copied().find(|&name| name == symbol.name);
        name.filter(|_| symbol.value == SymbolValue::Undefined)
    }

    pub(super) fn defines(&self) -> impl Iterator<Item = (&str, u32)> {
        self.defines.iter().map(|(&name, &value)| (name, value))
    }

    /// Whether this symbol is the definition that its name means everywhere.
    pub(super) fn prevails(&self, object: usize, index: usize) -> bool {
        let name = self.objects[object].symbols[index].name.as_str();
        self.globals.get(name) == Some(&(object, index))
    }

    pub(super) fn global(&self, name: &str) -> Option<Place> {
        if let Some(&value) = self.defines.get(name) {
            return Some(Place::number(value));
        }
        let &(object, index) = self.globals.get(name)?;
        Place::of(object, &self.objects[object].symbols[index])
    }

    /// The definitions of `name` in any object, local ones included.
    fn definitions(&self, name: &str) -> impl Iterator<Item = (&'a str, Place)> {
        self.objects
            .iter()
            .enumerate()
            .filter_map(move |(object, contents)| {
                let mut named = contents.symbols.iter().filter(|symbol| symbol.name == name);
                Some((
                    contents.name.as_str(),
                    named.find_map(|symbol| Place::of(object, symbol))?,
                ))
            })
    }

    /// An entry may be a local label too, if only one object has it.
    pub(super) fn entry(&self, name: &str) -> Result<Place, Problem> {
        let place = match self.global(name) {
            Some(place) => place,
            None => match self.definitions(name).take(2).collect::<Vec<_>>()[..] {
                [(_, place)] => place,
                [(first, _), (second, _)] => {
                    let message =
                        format!("the entry `{name}` is a local label of both {first} and {second}");
                    return Err(
                        Problem::new(message).help(format!("add `.globl {name}` to one of them"))
                    );
                }
                _ => {
                    return Err(
                        Problem::in_options(format!("the entry `{name}` is not defined"))
                            .help(self.class_cure(name).unwrap_or_else(|| self.cure(name))),
                    );
                }
            },
        };
        if place
            .section
            .is_some_and(|id| !id.get(self.objects).kind.is_loaded())
        {
            let message = format!("the entry `{name}` is in a section that is not loaded");
            return Err(Problem::new(message).help("give its `.section` the flags \"ax\""));
        }
        Ok(place)
    }

    /// What a relocation of `object` refers to, or the name that nothing defines.
    pub(super) fn resolve(
        &self,
        object: usize,
        target: RelocationTarget,
    ) -> Result<Place, &'a str> {
        let symbol = match target {
            RelocationTarget::Absolute => return Ok(Place::number(0)),
            RelocationTarget::Section(section) => {
                return Ok(Place {
                    section: Some(SectionId { object, section }),
                    offset: 0,
                });
            }
            RelocationTarget::Symbol(index) => &self.objects[object].symbols[index],
        };
        let own = Place::of(object, symbol).filter(|_| symbol.binding == Binding::Local);
        let absent = (symbol.binding == Binding::Weak).then_some(Place::number(0));
        own.or_else(|| self.global(&symbol.name))
            .or(absent)
            .ok_or(&symbol.name)
    }

    pub(super) fn describe(&self, object: usize, target: RelocationTarget) -> String {
        let object = &self.objects[object];
        match target {
            RelocationTarget::Absolute => "a constant".to_owned(),
            RelocationTarget::Section(index) => {
                format!("a label in {}", object.sections[index].name)
            }
            RelocationTarget::Symbol(index) => format!("`{}`", object.symbols[index].name),
        }
    }

    /// The loaded sections that `roots` lead to, and the first use there of each undefined name.
    pub(super) fn follow(
        &self,
        roots: Vec<SectionId>,
    ) -> (BTreeSet<SectionId>, Vec<(SectionId, u32, &'a str)>) {
        let (mut pending, mut kept) = (roots, BTreeSet::new());
        let mut undefined = Vec::new();
        while let Some(id) = pending.pop() {
            let section = id.get(self.objects);
            if !section.kind.is_loaded() || !kept.insert(id) {
                continue;
            }
            for relocation in &section.relocations {
                match self.resolve(id.object, relocation.target) {
                    Ok(place) => pending.extend(place.section),
                    Err(name) if self.open.contains(&name) => {}
                    Err(name) => undefined.push((id, relocation.offset, name)),
                }
            }
        }
        undefined.sort_unstable();
        let mut seen = HashSet::new();
        undefined.retain(|&(.., name)| seen.insert(name));
        (kept, undefined)
    }

    /// The loaded sections that `roots` lead to. Only these need their symbols defined.
    pub(super) fn reachable(
        &self,
        roots: Vec<SectionId>,
        problems: &mut Vec<Problem>,
    ) -> BTreeSet<SectionId> {
        let (kept, undefined) = self.follow(roots);
        problems.extend(
            undefined
                .into_iter()
                .take(MAX_PROBLEMS + 1)
                .map(|(id, offset, name)| {
                    let problem = Problem::undefined(name);
                    problem.help(self.cure(name)).at(self.objects, id, offset)
                }),
        );
        kept
    }

    fn cure(&self, name: &str) -> String {
        if let Some((object, _)) = self.definitions(name).next() {
            return format!("{object} has a local `{name}`; add `.globl {name}` there");
        }
        if stack::SYMBOLS.contains(&name) {
            return format!(
                "it tells the compiler's checks where a stack ends; link with `--defsym {name}=VALUE`, or give the objects to `ipu run`, which defines it"
            );
        }
        self.correction(name, name.len())
            .unwrap_or_else(|| "add the file that defines it".to_owned())
    }

    /// The cure if `name` is nearly that of a vertex class.
    fn class_cure(&self, name: &str) -> Option<String> {
        let entry = entry_symbol(name);
        let class = &entry[ENTRY_PREFIX.len()..];
        let is_qualified = |known: &&str| {
            let namespace = (known.strip_prefix(ENTRY_PREFIX))
                .and_then(|known| known.strip_suffix(class)?.strip_suffix("__"));
            namespace.is_some_and(|namespace| !namespace.ends_with('_'))
        };
        match self.defined().find(is_qualified) {
            Some(known) => Some(format!(
                "did you mean `{known}`? Name a class with its namespaces"
            )),
            None => self.correction(&entry, name.len()),
        }
    }

    /// Offers the symbol nearest to `name`, of which the user typed `typed` characters.
    fn correction(&self, name: &str, typed: usize) -> Option<String> {
        let (prefix, own) = name.split_at_checked(name.len().saturating_sub(typed))?;
        let known = self
            .defined()
            .filter_map(|known| known.strip_prefix(prefix));
        crate::correction(own, known).map(|near| format!("did you mean `{prefix}{near}`?"))
    }

    fn defined(&self) -> impl Iterator<Item = &'a str> {
        let symbols = self.objects.iter().flat_map(|object| &object.symbols);
        let known = symbols.filter(|symbol| symbol.value != SymbolValue::Undefined);
        known.map(|symbol| symbol.name.as_str())
    }
}
