//! The `[expect]` table.

use ipu_isa::Cycles;
use toml_edit::Value as Toml;

use super::contents::{self, DataFiles};
use super::document::{MAX_INTEGER, Node};
use super::{Expect, ExpectedField, Field, Reference, Tolerance, field, formula, members};
use crate::data::Data;
use crate::error::{Result, choices};

pub(crate) const KEYS: &[&str] = &[
    "cycles",
    "timing_model",
    "compiler",
    "budget",
    "fields",
    "tolerance",
    "reference",
];

pub(super) fn read(node: &Node, fields: &[Field], files: &DataFiles) -> Result<Expect> {
    let table = node.table(KEYS)?;
    let shared = table.read("tolerance", tolerance)?;
    let entries = table.read("fields", Node::entries)?.unwrap_or_default();
    let names = Vec::from_iter(fields.iter().map(|field| &*field.name.value));
    let entries = members::flattened(entries, &names)?;
    let name = table.read("reference", |node| {
        Ok(node.locate(node.string()?.to_owned()))
    })?;
    let (mut expected, mut tolerances) = (Vec::new(), Vec::new());
    for entry in &entries {
        let field = named(entry, fields)?;
        let (data, own) = entry_of(entry, field, fields, files)?;
        tolerances.extend(own.map(|own| (entry.key.to_owned(), own)));
        // Rounding is no excuse for a wrong count or index.
        let shared = shared.filter(|_| field.data.scalar().is_float());
        match data {
            Some(data) => expected.push(ExpectedField {
                name: entry.name(),
                data,
                tolerance: own.or(shared),
            }),
            None if name.is_some() && own.is_some() => {}
            None => return entry.fail("the expected `data` is missing, or a `formula`"),
        }
    }
    let count = |node: &Node| node.integer(0..=MAX_INTEGER).map(Cycles);
    Ok(Expect {
        cycles: table.read("cycles", count)?,
        timing_model: table.read("timing_model", |node| node.integer(1..=u32::MAX))?,
        compiler: table.read("compiler", Node::string)?.map(str::to_owned),
        budget: table.read("budget", count)?,
        tolerance: shared,
        fields: expected,
        reference: name.map(|name| Reference {
            name,
            tolerances,
            outputs: None,
        }),
    })
}

fn named<'a>(node: &Node, fields: &'a [Field]) -> Result<&'a Field> {
    let found = fields.iter().find(|field| field.name.value == node.key);
    found.ok_or_else(|| {
        let names = Vec::from_iter(fields.iter().map(|field| &*field.name.value));
        let error = (node.name()).error(format!("there is no field `{}`", node.key));
        error.help(choices(node.key, "fields", &names)).into()
    })
}

/// The values and the tolerance that an entry of `expect.fields` gives for `field`.
fn entry_of(
    node: &Node,
    field: &Field,
    fields: &[Field],
    files: &DataFiles,
) -> Result<(Option<Data>, Option<Tolerance>)> {
    let written = |values: &Node| {
        let written = contents::written(values, field.data.scalar(), files)?;
        field::fit(values, node.key, written, &field.data)
    };
    if !node.is_table() {
        return Ok((Some(written(node)?), None));
    }
    let table = node.table(&["data", "formula", "tolerance"])?;
    let data = match table.get("formula") {
        Some(formula) => {
            table.forbid(&["data"], "beside `formula`")?;
            Some(formula::values(formula, &field.data, fields)?)
        }
        None => table.read("data", written)?,
    };
    Ok((data, table.read("tolerance", tolerance)?))
}

fn tolerance(node: &Node) -> Result<Tolerance> {
    if !node.is_table() {
        return Err(
            node.wrong("a table such as `{ relative = 1e-6, absolute = 1e-9 }` or `{ ulp = 2 }`")
        );
    }
    let table = node.table(&["absolute", "relative", "ulp"])?;
    let distance = |node: &Node| match node.value {
        Some(Toml::Integer(integer)) if *integer.value() >= 0 => Ok(*integer.value() as f64),
        Some(Toml::Float(float)) if (0.0..f64::INFINITY).contains(float.value()) => {
            Ok(*float.value())
        }
        _ => Err(node.wrong("a finite number that is not negative")),
    };
    Ok(Tolerance {
        absolute: table.read("absolute", distance)?.unwrap_or(0.0),
        relative: table.read("relative", distance)?.unwrap_or(0.0),
        ulp: table
            .read("ulp", |node| node.integer(0..=u32::MAX))?
            .unwrap_or(0),
    })
}
