//! What the compiler says of C++ code: its functions, inlined calls, variables and types.

mod read;
mod read_types;
mod types;

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use ipu_isa::{Address, Register};

use crate::image::Image;
use crate::object::SourceLine;
pub use types::{Enumerator, Member, Scalar, Shape, SourceType, TypeId};

/// A call of a C++ function that is under way at some address.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFrame {
    /// The function's name with its classes and namespaces, such as `Blur<float>::compute`.
    pub function: String,
    /// The line that it is at. In all but the innermost frame, that is the line of an inlined call.
    pub line: Option<SourceLine>,
    /// Whether its code is a part of the next frame's.
    pub is_inlined: bool,
    /// The variables in scope that are declared by that line. Those of inner scopes come first.
    pub variables: Vec<SourceVariable>,
}

/// A C++ variable, and where its value is before the instruction at some address runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceVariable {
    /// Its name. That of a global variable includes its classes and namespaces.
    pub name: String,
    /// Its type.
    pub ty: TypeId,
    /// Whether it is a parameter of its function, as `this` is.
    pub is_argument: bool,
    /// In order of offset. A byte that no piece covers has been optimised away.
    pub pieces: Vec<Piece>,
}

/// Some bytes of a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Which bytes of the value they are.
    pub bytes: Range<u32>,
    /// Where the first of them is.
    pub place: Place,
}

/// Where a [`Piece`] is. At a call, only `$sp`, `$mvertex_base` and preserved registers are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the low bytes of a register.
    Register(Register),
    /// Nowhere, since they are the low bytes of this number.
    Constant(u32),
    /// In memory, at a register plus an offset.
    Memory {
        /// Usually `$sp`.
        base: Register,
        /// In bytes.
        offset: i32,
    },
    /// In memory, at the address that is stored at a register plus an offset.
    Indirect {
        /// Usually `$sp`.
        base: Register,
        /// In bytes.
        offset: i32,
    },
    /// In memory, at a fixed address.
    Address(Address),
}

/// The description of an image, once something has asked for it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Parsed(OnceLock<Arc<Description>>);

/// It follows from the rest of the image.
impl PartialEq for Parsed {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Parsed {}

#[derive(Debug, Default)]
struct Description {
    scopes: Vec<Scope>,
    /// The outermost scopes.
    functions: Vec<usize>,
    globals: Vec<SourceVariable>,
    types: Vec<SourceType>,
}

#[derive(Debug)]
struct Scope {
    kind: ScopeKind,
    ranges: Vec<Range<Address>>,
    prologue_end: Option<Address>,
    variables: Vec<Variable>,
    inner: Vec<usize>,
}

#[derive(Debug)]
enum ScopeKind {
    Function(String),
    /// With the place of its call.
    Inlined {
        function: String,
        file: Option<Arc<str>>,
        line: u32,
        column: u32,
    },
    Block,
}

#[derive(Debug)]
struct Variable {
    name: String,
    ty: TypeId,
    is_argument: bool,
    /// Of its declaration.
    line: u32,
    places: Vec<(Range<Address>, Vec<Piece>)>,
}

impl Variable {
    fn at(&self, pc: Address) -> SourceVariable {
        let place = self.places.iter().find(|it| it.0.contains(&pc));
        SourceVariable {
            name: self.name.clone(),
            ty: self.ty,
            is_argument: self.is_argument,
            pieces: place.map(|it| it.1.clone()).unwrap_or_default(),
        }
    }
}

impl Description {
    /// The scopes that hold `pc`, outermost first.
    fn scopes_at(&self, pc: Address) -> impl Iterator<Item = &Scope> {
        let among = move |scopes: &[usize]| {
            let mut scopes = scopes.iter().map(|&index| &self.scopes[index]);
            scopes.find(|scope| scope.ranges.iter().any(|range| range.contains(&pc)))
        };
        std::iter::successors(among(&self.functions), move |scope| among(&scope.inner))
    }
}

impl Image {
    /// It is empty if the DWARF is damaged, since the code can still be debugged as assembly.
    fn description(&self) -> &Description {
        let read = || Arc::new(read::read(&self.contents.compiled).unwrap_or_default());
        self.parsed.0.get_or_init(read)
    }

    /// The C++ functions that the code at `pc` belongs to, innermost first. There are none for
    /// code that our compiler did not make. Inlined functions of our own headers are left out.
    pub fn frames_at(&self, pc: Address) -> Vec<SourceFrame> {
        let scopes = Vec::from_iter(self.description().scopes_at(pc));
        let (mut frames, mut variables) = (Vec::new(), Vec::new());
        let mut line = self.line_at(pc).cloned();
        for scope in scopes.into_iter().rev() {
            let is_declared = |it: &&Variable| {
                it.is_argument || line.as_ref().is_none_or(|line| it.line <= line.line)
            };
            variables.extend(
                scope
                    .variables
                    .iter()
                    .filter(is_declared)
                    .map(|it| it.at(pc)),
            );
            let (function, call) = match &scope.kind {
                ScopeKind::Block => continue,
                ScopeKind::Function(function) => (function, None),
                &ScopeKind::Inlined {
                    ref function,
                    ref file,
                    line,
                    column,
                } => {
                    let call = |file| SourceLine {
                        file: self.as_in_lines(file, pc),
                        line,
                        column,
                        expansion: None,
                    };
                    (function, file.as_ref().map(call))
                }
            };
            frames.push(SourceFrame {
                function: function.clone(),
                line: std::mem::replace(&mut line, call),
                is_inlined: matches!(scope.kind, ScopeKind::Inlined { .. }),
                variables: std::mem::take(&mut variables),
            });
        }
        frames
    }

    /// The path of a file as the line table has it, which may have gained or lost directories.
    fn as_in_lines(&self, file: &Arc<str>, pc: Address) -> Arc<str> {
        let sections = &self.contents.sections;
        let own = self.section_at(pc).map(|index| &sections[index]);
        let rows = own.into_iter().chain(sections).flat_map(|it| &it.lines);
        let mut known = rows.filter_map(|row| Some(&row.source.as_ref()?.file));
        let ends_with = |a: &str, b: &str| Path::new(a).ends_with(b.trim_start_matches("./"));
        let exact = known.clone().find(|it| *it == file);
        let found = exact.or_else(|| known.find(|it| ends_with(it, file) || ends_with(file, it)));
        found.unwrap_or(file).clone()
    }

    /// The first address at which the compiled function that holds `pc` has set up its frame and
    /// its arguments.
    pub fn prologue_end(&self, pc: Address) -> Option<Address> {
        self.description().scopes_at(pc).next()?.prologue_end
    }

    /// The type that an id stands for.
    ///
    /// # Panics
    ///
    /// It may, if the id is from another image.
    pub fn source_type(&self, id: TypeId) -> &SourceType {
        &self.description().types[id.0]
    }

    /// The global variables of the C++ code.
    pub fn source_globals(&self) -> &[SourceVariable] {
        &self.description().globals
    }
}
