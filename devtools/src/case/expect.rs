//! The `[expect]` table.

use ipu_isa::Cycles;
use toml_edit::Value as Toml;

use super::contents::{self, DataFiles};
use super::document::{MAX_INTEGER, Node};
use super::{Expect, ExpectedField, Field, Tolerance, field, formula, members};
use crate::error::{Result, choices};

pub(super) fn read(node: &Node, fields: &[Field], files: &DataFiles) -> Result<Expect> {
    let table = node.table(&[
        "cycles",
        "timing_model",
        "compiler",
        "budget",
        "fields",
        "tolerance",
    ])?;
    let shared = table.read("tolerance", tolerance)?;
    let entries = table.read("fields", Node::entries)?.unwrap_or_default();
    let names = Vec::from_iter(fields.iter().map(|field| &*field.name.value));
    let entries = members::flattened(entries, &names)?;
    let expected = entries
        .iter()
        .map(|entry| expected(entry, fields, shared, files));
    let count = |node: &Node| node.integer(0..=MAX_INTEGER).map(Cycles);
    Ok(Expect {
        cycles: table.read("cycles", count)?,
        timing_model: table.read("timing_model", |node| node.integer(1..=u32::MAX))?,
        compiler: table.read("compiler", Node::string)?.map(str::to_owned),
        budget: table.read("budget", count)?,
        tolerance: shared,
        fields: expected.collect::<Result<_>>()?,
    })
}

fn expected(
    node: &Node,
    fields: &[Field],
    shared: Option<Tolerance>,
    files: &DataFiles,
) -> Result<ExpectedField> {
    let Some(field) = fields.iter().find(|field| field.name.value == node.key) else {
        let names: Vec<_> = fields
            .iter()
            .map(|field| field.name.value.as_str())
            .collect();
        let error = node
            .name()
            .error(format!("there is no field `{}`", node.key));
        return Err(error.help(choices(node.key, "fields", &names)).into());
    };
    let scalar = field.data.scalar();
    // Rounding is no excuse for a wrong count or index.
    let shared = shared.filter(|_| scalar.is_float());
    let written = |values: &Node| {
        let written = contents::written(values, scalar, files)?;
        field::fit(values, node.key, written, &field.data)
    };
    let (data, tolerance) = if node.is_table() {
        let table = node.table(&["data", "formula", "tolerance"])?;
        let data = match (table.get("formula"), table.get("data")) {
            (Some(formula), _) => {
                table.forbid(&["data"], "beside `formula`")?;
                formula::values(formula, &field.data, fields)?
            }
            (None, Some(values)) => written(values)?,
            (None, None) => return node.fail("the expected `data` is missing, or a `formula`"),
        };
        (data, table.read("tolerance", tolerance)?.or(shared))
    } else {
        (written(node)?, shared)
    };
    Ok(ExpectedField {
        name: node.name(),
        data,
        tolerance,
    })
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
