//! What a case file says. Reading one opens its data files and the C++ of its vertex class.

mod arrangement;
mod class;
mod contents;
mod counts;
mod declaration;
mod document;
mod expect;
mod expression;
mod field;
mod file;
mod formula;
mod fp8;
mod function;
mod inline;
mod launch;
mod mangled;
mod members;
mod metadata;
mod parse;
mod point;
mod record;
mod reference;
mod sequence;
pub(crate) mod sources;
pub(crate) mod state;
mod substitute;
mod sweep;
mod tiles;
mod unlisted;

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ipu_asm::{Diagnostic, Excerpt, Files, Options};
use ipu_emulator::Interrupt;
use ipu_isa::abi::{ClassField, Constraint, FieldType, Passing, Shape, VertexClass, VertexKind};
use ipu_isa::{Address, Cycles, FpControl, Mode, Target};

use crate::data::Data;
use crate::error::{Error, Result};
pub(crate) use arrangement::{Arrangement, DEFAULT as DEFAULT_PLACEMENT};
pub(crate) use class::{find as find_class, scan as scan_class};
pub(crate) use contents::ARRAY_MARK;
pub(crate) use counts::Counts;
pub(crate) use declaration::{Declaration, Declarations};
pub(crate) use expect::KEYS as EXPECT_KEYS;
pub(crate) use field::KEYS as FIELD_KEYS;
pub(crate) use file::CaseFile;
pub use fp8::Fp8;
pub(crate) use function::{Returns, check_type, find as find_function};
pub use inline::Statements;
pub(crate) use launch::Launch;
pub use parse::floating_point_mode;
pub(crate) use parse::{KEYS, MODES};
pub use point::{InvalidPoint, Point};
pub(crate) use record::Column;
pub use reference::Reference;
pub(crate) use reference::ReferenceProgram;
pub(crate) use sequence::Step;
pub(crate) use state::{Content, Setting};
pub(crate) use sweep::PLACEMENT;
pub(crate) use tiles::on_tile;

/// The cycles after which a run is stopped, unless the case says otherwise.
pub(crate) const DEFAULT_MAX_CYCLES: Cycles = Cycles(1_000_000_000);
/// The bytes of stack that each context gets, unless the case says otherwise.
const DEFAULT_STACK: u32 = 1024;

/// Settings from outside a case file. They can change the layout of a class, so reading needs them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// The chip, in place of the case's.
    pub target: Option<Target>,
    /// Directories to search before the case's.
    pub includes: Vec<PathBuf>,
    /// Macros, each in place of the case's of that name.
    pub defines: Vec<String>,
    /// The values that points of a sweep must have. A case is read at the first such point.
    /// A value that the sweep does not list replaces those that it does.
    pub point: Point,
}

impl Overrides {
    /// Puts them in `case`.
    pub fn apply(&self, case: &mut Case) {
        let name = |definition: &str| definition.split(['=', '(']).next().map(str::to_owned);
        case.target = self.target.or(case.target);
        case.includes.splice(..0, self.includes.iter().cloned());
        case.defines
            .retain(|old| self.defines.iter().all(|new| name(new) != name(old)));
        case.defines.extend(self.defines.iter().cloned());
    }
}

/// One run of one vertex, function or inline statement.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// The assembly, object and C++ files, or one linked image.
    pub sources: Vec<Located<PathBuf>>,
    /// The directories to search for included files.
    pub includes: Vec<PathBuf>,
    /// Preprocessor macros, spelled as after `-D`.
    pub defines: Vec<String>,
    /// The chip. Without one, it is that of the first ELF source, or else the default.
    pub target: Option<Target>,
    /// Whether C++ is compiled with optimisation.
    pub optimize: bool,
    /// What to run.
    pub entry: Located<Entry>,
    /// The vertex's fields in declaration order, or the operands, or the arguments and result.
    pub fields: Vec<Field>,
    /// Each with its text.
    pub(crate) constraints: Vec<(Constraint, Located<String>)>,
    /// Whether pinned fields may share bytes.
    pub(crate) overlap: bool,
    pub(crate) launch: Launch,
    /// What `[state]` gives.
    pub(crate) state: Vec<Setting>,
    /// How its inline statements run, if it has any.
    pub statements: Statements,
    pub(crate) offsets: Vec<inline::Offset>,
    /// The vertices of a sequence. The first is also the entry, and `fields` are those they share.
    pub(crate) steps: Vec<Step>,
    /// The tiles that run it together. Its own fields and expected outputs are those of the first.
    pub(crate) tiles: Arc<[tiles::TileData]>,
    /// The floating-point modes that workers start with.
    pub fp: FpControl,
    /// The FP8 formats and scale that workers start with, if the case sets them.
    pub fp8: Option<Located<Fp8>>,
    /// The seed of the workers' random number generators.
    pub seed: u32,
    /// The bytes of stack of each context. Compiled code gets more if its call graph needs more.
    pub stack: u32,
    /// The fields in which workers race on purpose. `*` stands for all memory.
    pub intended_races: Vec<String>,
    /// The writable fields that are working space rather than results.
    pub scratch: Vec<String>,
    /// The cycles after which the run is stopped.
    pub max_cycles: Cycles,
    /// What can stop the run from outside. It then ends as it would at its cycle limit.
    pub interrupt: Option<Interrupt>,
    /// What the run must give.
    pub expect: Expect,
    /// The point of the file's sweep that this is.
    pub point: Point,
    pub(crate) arrangement: Arrangement,
}

impl Case {
    /// Reads the case file at `path`, and the data files that it names. Of a sweep, this is
    /// the first point.
    ///
    /// # Errors
    ///
    /// [`Error::Case`], with the place of the first mistake, or [`Error::Code`] if the C++ that
    /// must be compiled has errors.
    pub fn read(path: impl AsRef<Path>, files: &dyn Files) -> Result<Self> {
        Self::read_with(path, files, &Overrides::default())
    }

    /// The same, with some settings replaced.
    ///
    /// # Errors
    ///
    /// As for [`Case::read`].
    pub fn read_with(
        path: impl AsRef<Path>,
        files: &dyn Files,
        overrides: &Overrides,
    ) -> Result<Self> {
        let file = CaseFile::open_at(path.as_ref(), files, overrides)?;
        file.case(file.select(overrides)?[0], files, overrides)
    }

    /// A case that runs code from one file, with no fields and no expectations.
    pub fn bare(source: impl Into<PathBuf>, entry: Entry) -> Self {
        Self::new(vec![source.into().into()], entry.into())
    }

    /// The class of what runs, without the constraints. Arguments and operands count as fields.
    pub(crate) fn class(&self) -> VertexClass {
        let (name, kind) = match &self.entry.value {
            Entry::Vertex { name, kind } => (name.as_deref().unwrap_or("the entry"), *kind),
            Entry::Function { name, .. } => (&**name, VertexKind::default()),
            Entry::Statement(number) => (&*format!("statement {number}"), VertexKind::default()),
        };
        VertexClass::new(name, kind).with_fields(self.fields.iter().map(|field| {
            let mut declared = ClassField::new(&field.name.value, field.ty);
            declared.over_read = field.padding;
            declared.offset = field.offset;
            declared.is_scratch = self.scratch.contains(&field.name.value) || field.has_padding();
            declared
        }))
    }

    /// Whether `field` is an output of a statement that the case neither lists nor expects.
    pub(crate) fn is_temporary(&self, field: &Field) -> bool {
        matches!(self.entry.value, Entry::Statement(_))
            && field.origin == Origin::Returned
            && !self.expects(&field.name.value)
    }

    /// The fields as outputs and formulas name them: a field of structs gives one for each member.
    pub(crate) fn columns(&self) -> Cow<'_, [Field]> {
        record::columns(&self.fields)
    }

    /// Whether the field, or the field that this is a member of, is working space.
    pub(crate) fn is_scratch(&self, name: &str) -> bool {
        let is_member = |field: &Field| field.columns.iter().any(|it| it.field.name.value == name);
        let owner = self.fields.iter().find(|field| is_member(field));
        let name = owner.map_or(name, |field| &field.name.value);
        self.scratch.iter().any(|it| it == name)
    }

    pub(crate) fn expects(&self, name: &str) -> bool {
        self.expect.outputs().any(|it| it.name.value == name)
    }

    pub(crate) fn options(&self, target: Target) -> Options {
        let mut options = Options::new(target);
        options.include_dirs.clone_from(&self.includes);
        options.defines.clone_from(&self.defines);
        options
    }

    pub(crate) fn new(sources: Vec<Located<PathBuf>>, entry: Located<Entry>) -> Self {
        Self {
            sources,
            includes: Vec::new(),
            defines: Vec::new(),
            target: None,
            optimize: true,
            entry,
            fields: Vec::new(),
            constraints: Vec::new(),
            overlap: false,
            launch: Launch::default(),
            state: Vec::new(),
            statements: Statements::default(),
            offsets: Vec::new(),
            steps: Vec::new(),
            tiles: Arc::default(),
            fp: FpControl::empty(),
            fp8: None,
            seed: 0,
            stack: DEFAULT_STACK,
            intended_races: Vec::new(),
            scratch: Vec::new(),
            max_cycles: DEFAULT_MAX_CYCLES,
            interrupt: None,
            expect: Expect::default(),
            point: Point::default(),
            arrangement: Arrangement::default(),
        }
    }
}

/// A value, and where the case file gives it.
#[derive(Clone, Debug)]
pub struct Located<T> {
    /// The value.
    pub value: T,
    at: Option<Excerpt>,
}

impl<T> Located<T> {
    /// Another value from the same place.
    pub(crate) fn with<U>(&self, value: U) -> Located<U> {
        let at = self.at.clone();
        Located { value, at }
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Diagnostic {
        let mut error = Diagnostic::error(message);
        error.at.clone_from(&self.at);
        error
    }

    pub(crate) fn fail<U>(&self, message: impl Into<String>) -> Result<U> {
        Err(Error::from(self.error(message)))
    }
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self { value, at: None }
    }
}

/// The code that a case runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry {
    /// A vertex.
    Vertex {
        /// Its class name or entry symbol. Only a linked image, which has an entry, needs none.
        name: Option<String>,
        /// How it is launched.
        kind: VertexKind,
    },
    /// A plain function.
    Function {
        /// Its symbol, or its name in C++.
        name: String,
        /// The kind of context that calls it.
        mode: Mode,
    },
    /// The `asm` statement of the C++ source with this number, counted from 1.
    Statement(usize),
}

/// A field of a vertex, or an operand of a statement.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Field {
    /// Its name.
    pub name: Located<String>,
    /// Its C++ type.
    pub ty: FieldType,
    /// Its contents before the run.
    pub data: Data,
    /// Where those come from.
    pub origin: Origin,
    /// The address that its data, or its first row, is pinned to.
    pub address: Option<Located<Address>>,
    /// That of each row, if they do not simply follow the first.
    pub(crate) row_addresses: Vec<Located<Address>>,
    pub(crate) table_address: Option<Located<Address>>,
    /// The bytes kept free after its data, for loops that read ahead.
    pub padding: u32,
    /// Its offset in the vertex state, if the compiler laid that out.
    pub(crate) offset: Option<u32>,
    /// The members of its elements, if those are structs.
    pub(crate) columns: Vec<Column>,
    /// How it is passed, if it is an argument or a result that the C++ declares.
    pub(crate) passing: Option<Passing>,
}

impl Field {
    /// Its value, if it is one plain integer.
    pub(crate) fn constant(&self) -> Option<i64> {
        self.constant_on(0).filter(|_| !self.is_by_worker())
    }

    /// The same on one worker.
    pub(crate) fn constant_on(&self, worker: usize) -> Option<i64> {
        let is_plain = self.ty.shape == Shape::Value(1) && self.ty.element.lanes == 1;
        let value = crate::Value::decode(self.data.scalar(), self.bytes_on(worker))
            .next()
            .filter(|_| is_plain && self.origin == Origin::Given);
        Some(value?.to_integer()? as i64)
    }
}

/// Where the contents of a field come from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The case gives them.
    Given,
    /// The case gives only their length. They read as zero.
    Blank,
    /// The function returns them, or the statement writes them and the case does not list them.
    Returned,
    /// They are the addresses of the fields with these indices, packed as `tapack` does.
    Packed(Vec<usize>),
}

/// What a run must give.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Expect {
    /// The exact cycle count.
    pub cycles: Option<Cycles>,
    /// The version of the timing model that the count was blessed under.
    pub timing_model: Option<u32>,
    /// The compiler that the count was blessed under, if ours made any of the code.
    pub compiler: Option<String>,
    /// The most cycles that the run may take.
    pub budget: Option<Cycles>,
    /// The tolerance of floating-point outputs that have none of their own.
    pub(crate) tolerance: Option<Tolerance>,
    /// The contents of outputs.
    pub fields: Vec<ExpectedField>,
    /// The code whose outputs are expected too.
    pub reference: Option<Reference>,
}

impl Expect {
    /// The expected outputs that the reference gave, once it has run.
    pub fn of_reference(&self) -> &[ExpectedField] {
        let outputs = self.reference.as_ref().and_then(|it| it.outputs.as_deref());
        outputs.unwrap_or_default()
    }

    /// Those of the case, and then those of the reference.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = &ExpectedField> {
        self.fields.iter().chain(self.of_reference())
    }

    /// The count and what it was blessed under, without the outputs.
    pub(crate) fn of_count(&self) -> Self {
        Self {
            cycles: self.cycles,
            timing_model: self.timing_model,
            compiler: self.compiler.clone(),
            ..Self::default()
        }
    }
}

/// What one output must hold.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExpectedField {
    /// The field's name.
    pub name: Located<String>,
    /// Its values, grouped as the field's are.
    pub data: Data,
    /// How far off each may be. Without one, it must be equal.
    pub tolerance: Option<Tolerance>,
}

/// A value passes if it is within `absolute + relative * |expected|`, or within `ulp` steps.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Tolerance {
    /// A distance.
    pub absolute: f64,
    /// A share of the expected value.
    pub relative: f64,
    /// A number of steps between neighbouring values of the type.
    pub ulp: u32,
}
