//! The linker, in phases: resolve names, find the sections in use, place them, fill in addresses.

mod call_graph;
mod error;
mod lacking;
mod layout;
mod map;
mod names;
mod runtime;
mod stack;

use ipu_isa::{Address, Target};

pub use call_graph::STACK_ALLOWANCE;
pub use error::LinkError;
use error::Problem;
pub use lacking::lacking_symbols;
use layout::Layout;
pub use map::{LinkMap, MappedSection};
use names::{Names, Place};
pub(crate) use stack::StackUse;

use crate::image::Image;
use crate::object::{Binding, Object, Relocation, Section, Symbol, SymbolKind, SymbolValue};

/// The settings of one link.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LinkOptions {
    /// The symbols to keep, along with all that they refer to. The first is the image's entry.
    /// With none, every section is kept.
    pub entries: Vec<String>,
    /// Absolute symbols. Each overrides any definition in an object.
    pub defines: Vec<(String, u32)>,
    /// Where code starts. The default is the start of tile memory.
    pub base: Option<Address>,
    /// Where data starts. The default is the first memory element clear of instruction fetch.
    pub data_base: Option<Address>,
    /// Whether the symbols of the compiler's stack checks may stay undefined.
    pub has_open_stacks: bool,
}

impl LinkOptions {
    /// Settings that keep every section and start at the bottom of tile memory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a symbol to keep.
    #[must_use]
    pub fn entry(mut self, symbol: impl Into<String>) -> Self {
        self.entries.push(symbol.into());
        self
    }

    /// Defines an absolute symbol.
    #[must_use]
    pub fn define(mut self, symbol: impl Into<String>, value: u32) -> Self {
        self.defines.push((symbol.into(), value));
        self
    }

    /// Sets where code starts.
    #[must_use]
    pub fn base(mut self, address: Address) -> Self {
        self.base = Some(address);
        self
    }

    /// Sets where data starts.
    #[must_use]
    pub fn data_base(mut self, address: Address) -> Self {
        self.data_base = Some(address);
        self
    }

    /// Leaves the symbols of the compiler's stack checks for [`Image::with_stacks`] to fill in,
    /// unless something defines them.
    #[must_use]
    pub fn open_stacks(mut self) -> Self {
        self.has_open_stacks = true;
        self
    }
}

/// Links objects into an image for one tile. A routine of Graphcore's runtime that they use and
/// do not define is taken from the built-in stand-ins.
///
/// # Errors
///
/// If the objects are for different chips, a symbol is defined twice or is used but not defined,
/// the sections do not fit in memory, or an address does not fit its field.
pub fn link(objects: &[Object], options: &LinkOptions) -> Result<Image, LinkError> {
    Linker::new(&runtime::complete(objects, options)?, options)?.image()
}

/// Like [`link`], and also tells where each section went.
///
/// # Errors
///
/// As for [`link`].
pub fn link_with_map(
    objects: &[Object],
    options: &LinkOptions,
) -> Result<(Image, LinkMap), LinkError> {
    let objects = &runtime::complete(objects, options)?;
    let linker = Linker::new(objects, options)?;
    Ok((linker.image()?, LinkMap::new(objects, &linker.layout)))
}

/// A section among those of all the objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct SectionId {
    object: usize,
    section: usize,
}

impl SectionId {
    /// Every section that takes tile memory, in input order.
    fn loaded(objects: &[Object]) -> impl Iterator<Item = Self> {
        let all = objects.iter().enumerate().flat_map(|(object, contents)| {
            (0..contents.sections.len()).map(move |section| Self { object, section })
        });
        all.filter(|id| id.get(objects).kind.is_loaded())
    }

    fn get(self, objects: &[Object]) -> &Section {
        &objects[self.object].sections[self.section]
    }
}

struct Linker<'a> {
    objects: &'a [Object],
    target: Target,
    names: Names<'a>,
    entry: Option<Place>,
    layout: Layout,
}

impl<'a> Linker<'a> {
    fn new(objects: &'a [Object], options: &'a LinkOptions) -> Result<Self, LinkError> {
        let target = common_target(objects)?;
        let mut problems = Vec::new();
        let names = Names::new(objects, options, &mut problems);
        let entries = options.entries.iter().map(|name| names.entry(name));
        let entries: Vec<_> = entries
            .filter_map(|entry| entry.map_err(|p| problems.push(p)).ok())
            .collect();
        let roots = if options.entries.is_empty() {
            SectionId::loaded(objects).collect()
        } else {
            entries.iter().filter_map(|entry| entry.section).collect()
        };
        let kept = names.reachable(roots, &mut problems);
        LinkError::check(problems)?;
        let layout = Layout::new(objects, &kept, target, options)?;
        Ok(Self {
            objects,
            target,
            names,
            entry: entries.first().copied(),
            layout,
        })
    }

    fn image(&self) -> Result<Image, LinkError> {
        let mut problems = Vec::new();
        let mut contents = Object::new(self.target, self.objects[0].name.clone());
        let mut stack_uses = Vec::new();
        for &(id, _) in self.layout.placed() {
            let mut section = id.get(self.objects).clone();
            for relocation in std::mem::take(&mut section.relocations) {
                match self.names.open(id.object, relocation.target) {
                    Some(symbol) => stack_uses.push(StackUse {
                        symbol,
                        section: contents.sections.len(),
                        relocation,
                    }),
                    None => {
                        problems.extend(self.relocate(id, &relocation, &mut section.bytes).err())
                    }
                }
            }
            contents.sections.push(section);
        }
        LinkError::check(problems)?;
        contents.symbols = self.symbols();
        for (index, object) in self.objects.iter().enumerate() {
            let address = |target| Some(self.value(self.names.resolve(index, target).ok()?)?.0);
            contents.compiled.link(&object.compiled, address);
        }
        let statements = self.objects.iter().flat_map(Object::statements);
        let is_kept = |name: &str| {
            self.names
                .global(name)
                .and_then(|place| self.value(place))
                .is_some()
        };
        contents.statements = statements
            .filter(|statement| is_kept(&statement.symbol))
            .cloned()
            .collect();
        let addresses = self
            .layout
            .placed()
            .iter()
            .map(|&(_, address)| address)
            .collect();
        let entry = self.entry.and_then(|place| self.value(place));
        let mut image = Image::new(contents, addresses, entry);
        image.stack_uses = stack_uses;
        Ok(image)
    }

    /// The address of a place, unless its section was dropped.
    fn value(&self, place: Place) -> Option<Address> {
        let start = place
            .section
            .map_or(Some(Address(0)), |id| self.layout.address(id))?;
        Some(start + place.offset)
    }

    fn relocate(
        &self,
        id: SectionId,
        relocation: &Relocation,
        bytes: &mut [u8],
    ) -> Result<(), Problem> {
        let &Relocation {
            offset,
            kind,
            target,
            addend,
        } = relocation;
        let problem = |message| Problem::new(message).at(self.objects, id, offset);
        let name = || self.names.describe(id.object, target);
        let start = self
            .names
            .resolve(id.object, target)
            .ok()
            .and_then(|place| self.value(place));
        let start = start.ok_or_else(|| problem(format!("{} is not in tile memory", name())))?;
        let value = i64::from(start.0) + i64::from(addend);
        let base = self.target.memory().start.0;
        kind.apply(value, base, &mut bytes[offset as usize..]).map_err(|reason| {
            let sign = if value < 0 { "-" } else { "" };
            let (name, value, kind) = (name(), value.unsigned_abs(), kind.name);
            problem(format!("the reference to {name} comes to {sign}{value:#x}, which does not fit R_COLOSSUS_{kind}: {reason}"))
        })
    }

    /// The symbols of the kept sections, and the absolute ones.
    fn symbols(&self) -> Vec<Symbol> {
        let mut symbols = Vec::new();
        for (object, contents) in self.objects.iter().enumerate() {
            for (index, symbol) in contents.symbols.iter().enumerate() {
                if symbol.binding != Binding::Local && !self.names.prevails(object, index) {
                    continue;
                }
                let value = match symbol.value {
                    SymbolValue::InSection { section, offset } => {
                        let position = self.layout.position(SectionId { object, section });
                        position.map(|section| SymbolValue::InSection { section, offset })
                    }
                    SymbolValue::Absolute(_) => Some(symbol.value),
                    SymbolValue::Undefined => None,
                };
                symbols.extend(value.map(|value| Symbol {
                    value,
                    ..symbol.clone()
                }));
            }
        }
        symbols.extend(self.names.defines().map(|(name, value)| Symbol {
            name: name.to_owned(),
            binding: Binding::Global,
            kind: SymbolKind::Unspecified,
            value: SymbolValue::Absolute(value),
            size: 0,
        }));
        symbols.sort_by_key(|symbol| symbol.binding != Binding::Local);
        symbols
    }
}

fn common_target(objects: &[Object]) -> Result<Target, Problem> {
    let first = objects
        .first()
        .ok_or_else(|| Problem::new("there are no objects to link"))?;
    match objects.iter().find(|object| object.target != first.target) {
        None => Ok(first.target),
        Some(other) => Err(Problem::new(format!(
            "{} was assembled for {}, but {} for {}",
            first.name, first.target, other.name, other.target
        ))
        .help("assemble every file for the same target")),
    }
}
