//! The top level of a case file.

use std::path::PathBuf;
use std::sync::Arc;

use ipu_asm::Diagnostic;
use ipu_isa::abi::FieldType;
use ipu_isa::{Cycles, FpControl, Mode};

use super::contents::DataFiles;
use super::declaration::{self, Declaration, Declarations};
use super::document::{MAX_INTEGER, Node, Table};
use super::{
    Case, Entry, Fp8, Launch, Located, Overrides, class, expect, field, function, members,
    metadata, sources, unlisted,
};
use super::{inline, sequence, state};
use crate::build::cpp;
use crate::error::{Error, Result, choices};

pub(crate) const KEYS: &[&str] = &[
    "sources",
    "includes",
    "defines",
    "target",
    "optimize",
    "vertex",
    "kind",
    "fields",
    "class",
    "constraints",
    "overlap",
    "launch",
    "tiles",
    "tile",
    "function",
    "arguments",
    "returns",
    "asm",
    "operands",
    "state",
    "fp",
    "fp8",
    "seed",
    "stack",
    "intended_races",
    "scratch",
    "max_cycles",
    "sweep",
    "expect",
];

pub(crate) const MODES: [(&str, FpControl); 5] = [
    ("trap-invalid", FpControl::INV),
    ("trap-divide-by-zero", FpControl::DIV0),
    ("trap-overflow", FpControl::OFLO),
    ("stochastic-rounding", FpControl::ESR),
    ("nan-on-overflow", FpControl::NANOO),
];

/// What a case says before its fields are read.
struct Head {
    case: Case,
    plans: Option<sequence::Plans>,
    declaration: Option<Arc<Declaration>>,
}

fn source_paths(root: &Node, table: &Table, files: &DataFiles) -> Result<Vec<Located<PathBuf>>> {
    let sources = table.each("sources", |node| Ok(node.locate(files.path(node)?)))?;
    if sources.is_empty() {
        let error = table
            .get("sources")
            .unwrap_or(root)
            .error("the case names no source file");
        return Err(error
            .help("write `sources = [\"kernel.S\"]` above the first table")
            .into());
    }
    Ok(sources)
}

fn read_settings(case: &mut Case, table: &Table, files: &DataFiles) -> Result<()> {
    case.includes = table.each("includes", |node| files.path(node))?;
    case.defines = table.each("defines", define)?;
    case.target = table.read("target", Node::parsed)?;
    Ok(())
}

/// The keys that [`code`] reads.
pub(super) const CODE_KEYS: [&str; 4] = ["sources", "includes", "defines", "target"];

/// A case that has only its sources, and the settings that they are assembled with.
pub(super) fn code(root: &Node, files: &DataFiles) -> Result<Case> {
    let table = root.table(&CODE_KEYS)?;
    let (name, kind) = Default::default();
    let entry = Entry::Vertex { name, kind };
    let mut case = Case::new(source_paths(root, &table, files)?, entry.into());
    read_settings(&mut case, &table, files)?;
    Ok(case)
}

fn head(
    root: &Node,
    table: &Table,
    files: &DataFiles,
    overrides: &Overrides,
    declarations: &Declarations,
) -> Result<Head> {
    let sources = source_paths(root, table, files)?;
    table.forbid(&["tile"], "without `tiles`, as in `tiles = [0, 2]`")?;
    let mut case = Case::new(sources, entry(root, table)?);
    read_settings(&mut case, table, files)?;
    overrides.apply(&mut case);
    if cpp::sources(&case).next().is_none() {
        table.forbid(&["optimize"], "without a C++ vertex or function")?;
    }
    case.optimize = table.read("optimize", optimize)?.unwrap_or(true);
    case.fp = table.each("fp", mode)?.into_iter().collect();
    case.fp8 = table.read("fp8", |node| Ok(node.locate(Fp8::read(node)?)))?;
    if let Some(node) = table.get("seed") {
        case.seed = node.integer(0..=u32::MAX)?;
    }
    if let Some(node) = table.get("stack") {
        case.stack = node.integer(0..=1u32 << 16)?;
    }
    if let Some(node) = table.get("max_cycles") {
        case.max_cycles = Cycles(node.integer(1..=MAX_INTEGER)?);
    }
    if let Some(node) = table.get("overlap") {
        let flag = node.value.and_then(toml_edit::Value::as_bool);
        case.overlap = flag.ok_or_else(|| node.wrong("`true` or `false`"))?;
    }
    if !matches!(case.entry.value, Entry::Vertex { .. }) {
        table.forbid(&["launch"], "without `vertex`")?;
    }
    case.launch = table.read("launch", Launch::read)?.unwrap_or_default();
    if case.launch.generators.is_some() {
        table.forbid(&["seed"], "beside `launch.generators`")?;
    }
    case.statements = inline::Statements::read(table)?;
    let plans = sequence::Plans::read(&case, table, files.files, declarations)?;
    let declaration = match &plans {
        Some(plans) => Some(plans.shared_class(&case)?.into()),
        None => declaration::read(&mut case, table, files.files, declarations)?,
    };
    Ok(Head {
        case,
        plans,
        declaration,
    })
}

/// The case without its fields, unless it is a list of vertices, and the types that are known.
pub(crate) type Outline = (Option<Case>, Vec<(String, FieldType)>);

pub(super) fn outline(
    root: &Node,
    files: &DataFiles,
    declarations: &Declarations,
) -> Result<Outline> {
    let table = root.table(KEYS)?;
    let head = head(root, &table, files, &Overrides::default(), declarations)?;
    let members = head.declaration.iter().flat_map(|it| &it.members);
    let mut types =
        Vec::from_iter(members.filter_map(|it| Some((it.name.clone(), it.ty.clone().ok()?))));
    for entry in field_table(&table)
        .map(Node::entries)
        .transpose()?
        .unwrap_or_default()
    {
        let given = Table::of(entry.clone().or_data().entries()?).read("type", Node::parsed)?;
        types.extend(given.map(|ty| (entry.key.to_owned(), ty)));
    }
    Ok((head.plans.is_none().then_some(head.case), types))
}

fn field_table<'a, 'b>(table: &'b Table<'a>) -> Option<&'b Node<'a>> {
    ["fields", "operands", "arguments"]
        .iter()
        .find_map(|key| table.get(key))
}

pub(super) fn read(
    root: &Node,
    files: DataFiles,
    overrides: &Overrides,
    declarations: &Declarations,
) -> Result<Case> {
    let table = root.table(KEYS)?;
    let Head {
        mut case,
        plans,
        declaration,
    } = head(root, &table, &files, overrides, declarations)?;
    fields(&mut case, &table, declaration.as_deref(), &files)?;
    case.intended_races = table.each("intended_races", |node| writable(node, &case, Some("*")))?;
    case.scratch = table.each("scratch", |node| writable(node, &case, None))?;
    if declaration.is_some_and(|it| it.is_compiled) {
        let target = sources::target_of(&case, files.files)?;
        metadata::add(&mut case, target);
    }
    if let Some(plans) = plans {
        plans.connect(&mut case, files.files)?;
    }
    if let Some(node) = table.get("state") {
        case.state = state::read(node, &case, &files)?;
    }
    if let Some(node) = table.get("expect") {
        case.expect = expect::read(node, &case.columns(), &files)?;
    }
    Ok(case)
}

/// Reads the fields, operands or arguments, and the constraints on them.
fn fields(
    case: &mut Case,
    table: &Table,
    declaration: Option<&Declaration>,
    files: &DataFiles,
) -> Result<()> {
    let quarter = case
        .fp8
        .as_ref()
        .map(|fp8| fp8.value)
        .unwrap_or_default()
        .format;
    let node = field_table(table);
    let mut constraints = table.each("constraints", |node| {
        Ok(node.locate(node.string()?.to_owned()))
    })?;
    let entries = node.map(Node::entries).transpose()?.unwrap_or_default();
    let members = match declaration {
        Some(declaration) => members::in_order(entries, declaration, &case.entry)?,
        None => entries.into_iter().map(|entry| (entry, None)).collect(),
    };
    let members = Vec::from_iter(members.into_iter().map(|(node, it)| (node.or_data(), it)));
    let are_operands = node.is_some_and(|node| node.key == "operands");
    case.fields = field::all(&members, are_operands, quarter, files)?;
    let unlisted = unlisted::outputs(case, files.files);
    case.fields.extend(unlisted.into_iter().flatten());
    inline::complete(case, &Vec::from_iter(members.iter().map(|it| &it.0)), files)?;
    if let Entry::Function { .. } = case.entry.value {
        function::complete(case, &members, table, declaration)?;
    }
    constraints.extend(
        declaration
            .into_iter()
            .flat_map(|it| it.constraints.clone()),
    );
    let mut class = case.class();
    for text in constraints {
        let constraint = class::constrain(&mut class, &text)?;
        case.constraints.push((constraint, text));
    }
    Ok(())
}

fn function(node: &Node, table: &Table) -> Result<Located<Entry>> {
    table.forbid(
        &["vertex", "asm", "fields", "operands"],
        "beside `function`: a function takes `[arguments]`",
    )?;
    let mode = table.read("kind", |kind| match kind.string()? {
        "worker" => Ok(Mode::Worker),
        "supervisor" => Ok(Mode::Supervisor),
        _ => Err(kind.wrong("`worker` or `supervisor` for a function")),
    })?;
    let (name, mode) = (node.string()?.to_owned(), mode.unwrap_or(Mode::Worker));
    Ok(node.locate(Entry::Function { name, mode }))
}

fn entry(root: &Node, table: &Table) -> Result<Located<Entry>> {
    if let Some(node) = table.get("function") {
        return function(node, table);
    }
    table.forbid(&["arguments", "returns"], "without `function`")?;
    if let Some(node) = table.get("asm") {
        let because = "beside `asm`: an inline statement takes `[operands]`";
        table.forbid(&["vertex", "fields"], because)?;
        return inline::entry(node);
    }
    let Some(node) = table.get("vertex") else {
        let error = root.error("the case does not say what to run");
        return Err(error
            .help("write `vertex = \"Name\"`, `function = \"name\"`, or `asm = 1` for an inline statement")
            .into());
    };
    table.forbid(&["operands"], "beside `vertex`: a vertex takes `[fields]`")?;
    if node.array().is_some() {
        return sequence::entry(node);
    }
    let name = Some(node.string()?.to_owned());
    let kind = table.read("kind", Node::parsed)?.unwrap_or_default();
    Ok(node.locate(Entry::Vertex { name, kind }))
}

/// The name of a writable field, or the wildcard.
fn writable(node: &Node, case: &Case, wildcard: Option<&str>) -> Result<String> {
    let name = node.string()?;
    let fields = case
        .fields
        .iter()
        .filter(|field| field.ty.access.is_writable());
    let names: Vec<_> = fields
        .map(|field| &*field.name.value)
        .chain(wildcard)
        .collect();
    if !names.contains(&name) {
        let error = node.error(format!("`{name}` is not a writable field"));
        return Err(error.help(choices(name, "choices", &names)).into());
    }
    Ok(name.to_owned())
}

fn mode(node: &Node) -> Result<FpControl> {
    floating_point_mode(node.string()?).map_err(|mut error| {
        error.at = node.locate(()).at;
        Error::Case(error)
    })
}

/// The bit of `$FP_ICTL` that an item of a case's `fp` names.
///
/// # Errors
///
/// If there is no such mode.
pub fn floating_point_mode(name: &str) -> std::result::Result<FpControl, Box<Diagnostic>> {
    let found = MODES.iter().find(|mode| mode.0 == name).map(|mode| mode.1);
    found.ok_or_else(|| {
        let error = Diagnostic::error(format!("unknown floating-point mode `{name}`"));
        error
            .help(choices(name, "modes", &MODES.map(|mode| mode.0)))
            .into()
    })
}

fn optimize(node: &Node) -> Result<bool> {
    match node.value.and_then(toml_edit::Value::as_integer) {
        Some(0) => Ok(false),
        Some(2) => Ok(true),
        _ => Err(node.wrong("0 or 2")),
    }
}

fn define(node: &Node) -> Result<String> {
    let text = node.string()?;
    ipu_asm::check_define(text).or_else(|problem| node.fail(problem))?;
    Ok(text.to_owned())
}
