//! The `[sweep]` table: parameters, and the points that their values make.

use std::collections::HashSet;

use ipu_asm::Diagnostic;
use ipu_isa::Target;
use toml_edit::Value as Toml;

use super::document::Node;
use super::expression::{is_name, whole};
use super::{Arrangement, Located, Point};
use crate::error::Result;

pub(crate) const TARGET: &str = "target";
pub(crate) const PLACEMENT: &str = "placement";
const MAX_POINTS: usize = 10_000;

/// One parameter, with its values as a point spells them.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub(super) name: Located<String>,
    pub(super) values: Vec<Located<String>>,
}

pub(super) fn read(node: &Node) -> Result<Vec<Axis>> {
    node.entries()?.iter().map(axis).collect()
}

fn axis(node: &Node) -> Result<Axis> {
    if !is_name(node.key) {
        let message = "the name of a parameter has letters, digits and `_`, and no digit first";
        return node.name().fail(message);
    }
    let mut values = Vec::new();
    for item in node.list() {
        let texts = match node.key {
            TARGET => vec![item.parsed::<Target>()?.name().to_owned()],
            PLACEMENT => vec![item.string()?.to_owned()],
            _ if item.is_table() => range(&item)?,
            _ => vec![value(&item)?],
        };
        values.extend(texts.into_iter().map(|text| item.locate(text)));
        if values.len() > MAX_POINTS {
            return node.fail(too_many());
        }
    }
    if values.is_empty() {
        return Err(node.wrong("at least one value"));
    }
    Ok(Axis {
        name: node.name(),
        values,
    })
}

impl Axis {
    pub(super) fn lists(&self, value: &str) -> bool {
        self.values.iter().any(|it| it.value == value)
    }

    /// Makes `value`, which comes from outside the file, its only one.
    pub(super) fn set(&mut self, value: &str) -> Result<()> {
        let name = &self.name.value;
        let wrong = |problem| Diagnostic::error(format!("cannot set `{name}`: {problem}"));
        let value = match &**name {
            TARGET => (value.parse().map(Target::name)).map_err(|it| wrong(it.to_string()))?,
            _ if !value.is_empty() && is_plain(value) => value,
            _ => return Err(wrong("its value must be a number or a word".to_owned()).into()),
        };
        self.values = vec![value.to_owned().into()];
        Ok(())
    }
}

fn is_plain(text: &str) -> bool {
    text == text.trim() && !text.contains(|c: char| c == ',' || c.is_control())
}

fn value(node: &Node) -> Result<String> {
    match node.value {
        Some(Toml::Integer(integer)) if whole(*integer.value() as f64).is_some() => {
            Ok(integer.value().to_string())
        }
        Some(Toml::Float(float)) if float.value().is_finite() => Ok(format!("{:?}", float.value())),
        Some(Toml::String(text)) if is_plain(text.value()) => Ok(text.value().clone()),
        _ => Err(node.wrong(
            "finite numbers below 2^53, words with no comma, or ranges such as `{ from = 0, to = 9 }`",
        )),
    }
}

fn range(node: &Node) -> Result<Vec<String>> {
    let table = node.table(&["from", "to", "step"])?;
    let bound = |key| {
        let bound = table.read(key, |node| node.integer(-(1i64 << 32)..=1 << 32))?;
        bound.map_or_else(|| node.fail(format!("the range needs `{key}`")), Ok)
    };
    let (from, to) = (bound("from")?, bound("to")?);
    let step = table.read("step", |node| node.integer(1..=u32::MAX as usize))?;
    if from > to {
        return node.fail(format!("`from` is {from}, which is above `to`, {to}"));
    }
    let values = (from..=to).step_by(step.unwrap_or(1)).take(MAX_POINTS + 1);
    Ok(values.map(|value| value.to_string()).collect())
}

fn too_many() -> String {
    format!("a sweep may have {MAX_POINTS} points; split this one over several files")
}

pub(super) fn first_point(axes: &[Axis]) -> Point {
    axes.iter().fold(Point::default(), |point, axis| {
        point.with(&axis.name.value, &axis.values[0].value)
    })
}

/// Every combination, with the last parameter changing fastest. A repeated value counts once.
pub(super) fn points(axes: &[Axis]) -> Result<Vec<Point>> {
    let mut counted = 1;
    axes.iter()
        .try_fold(vec![Point::default()], |points, axis| {
            let mut seen = HashSet::new();
            let values = axis.values.iter().map(|value| &value.value);
            let values: Vec<_> = values.filter(|&value| seen.insert(value)).collect();
            // There are at most three placements at a start for each at the end of memory.
            let is_free =
                |value: &str| axis.name.value == PLACEMENT && Arrangement::named(value).is_start();
            let free = values.iter().filter(|value| is_free(value)).count();
            counted *= (values.len() - free).max(free.div_ceil(3));
            if counted > MAX_POINTS {
                return axis.name.fail(too_many());
            }
            let extend = |point: &Point| -> Vec<_> {
                let with = |value: &&String| point.with(&axis.name.value, value);
                values.iter().map(with).collect()
            };
            Ok(points.iter().flat_map(extend).collect())
        })
}
