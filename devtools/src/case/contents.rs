//! The ways to write values: a number, an array, a `.npy` file, or a seed.

use std::path::{Path, PathBuf};

use ipu_asm::Files;
use ipu_isa::abi::Scalar;
use toml_edit::Value as Toml;

use super::document::{MAX_INTEGER, Node};
use crate::data::{Literal, Value, npy, random};
use crate::error::{Result, cannot_read};

/// The files beside a case.
pub(super) struct DataFiles<'a> {
    directory: &'a Path,
    pub(super) files: &'a dyn Files,
}

impl<'a> DataFiles<'a> {
    pub(super) fn new(directory: &'a Path, files: &'a dyn Files) -> Self {
        Self { directory, files }
    }

    pub(super) fn path(&self, node: &Node) -> Result<PathBuf> {
        Ok(self.directory.join(node.string()?))
    }

    fn array(&self, node: &Node, scalar: Scalar) -> Result<npy::Array> {
        let path = self.path(node)?;
        let bytes = self
            .files
            .read(&path)
            .or_else(|error| node.fail(cannot_read(&path, error)))?;
        npy::read(&bytes, scalar).or_else(|error| node.fail(cannot_read(&path, error)))
    }
}

/// Values as written, before they are fitted to a field.
pub(super) enum Written {
    /// One number, which stands for every value.
    Fill(Value),
    /// All values. `rows` has the length of each row, if they were written in rows.
    List {
        values: Vec<Value>,
        rows: Option<Vec<usize>>,
    },
}

pub(super) fn written(node: &Node, scalar: Scalar, files: &DataFiles) -> Result<Written> {
    if let Some(items) = node.array() {
        let (mut values, mut rows) = (Vec::new(), Vec::new());
        for item in &items {
            let before = values.len();
            flatten(item, scalar, &mut values)?;
            rows.push(values.len() - before);
        }
        let in_rows = items
            .iter()
            .all(|item| item.value.is_some_and(Toml::is_array));
        return Ok(Written::List {
            values,
            rows: in_rows.then_some(rows),
        });
    }
    match node.value.and_then(Toml::as_str) {
        Some(text) if text.parse::<Literal>().is_err() => {
            let npy::Array { shape, values } = files.array(node, scalar)?;
            let rows = (shape.len() > 1).then(|| vec![shape[1..].iter().product(); shape[0]]);
            Ok(Written::List { values, rows })
        }
        _ if node.value.is_none() || node.is_table() => {
            Err(node.wrong("a number, an array or the name of a .npy file"))
        }
        _ => value(node, scalar).map(Written::Fill),
    }
}

fn flatten(node: &Node, scalar: Scalar, values: &mut Vec<Value>) -> Result<()> {
    match node.array() {
        Some(items) => items
            .iter()
            .try_for_each(|item| flatten(item, scalar, values)),
        None => value(node, scalar).map(|value| values.push(value)),
    }
}

fn value(node: &Node, scalar: Scalar) -> Result<Value> {
    let number = match node.value {
        Some(Toml::Integer(integer)) => Literal::Integer((*integer.value()).into()),
        Some(Toml::Float(float)) => Literal::Float(*float.value()),
        Some(Toml::Boolean(flag)) => Literal::Integer((*flag.value()).into()),
        Some(Toml::String(_)) => node.parsed()?,
        _ => return node.fail("this is not a number"),
    };
    number.to_value(scalar).or_else(|error| node.fail(error))
}

/// The endless values of `random = { seed = 1, min = 0, max = 9 }`, with `stream` added to the seed.
pub(super) fn random(
    node: &Node,
    scalar: Scalar,
    stream: u64,
) -> Result<impl Iterator<Item = Value> + use<>> {
    if !node.is_table() {
        return Err(node.wrong("a table such as `{ seed = 1, min = -1, max = 1 }`"));
    }
    let table = node.table(&["seed", "min", "max"])?;
    let Some(seed) = table.read("seed", |seed| seed.integer(0..=MAX_INTEGER))? else {
        return node.fail("random data needs a `seed`");
    };
    let bound = |key, default: Literal| match table.get(key) {
        Some(node) => match value(node, scalar)? {
            value if value.to_f64().is_finite() => Ok(value),
            _ => Err(node.wrong("a finite number")),
        },
        None => default.to_value(scalar).or_else(|error| node.fail(error)),
    };
    let [min, max] = random::default_bounds(scalar);
    let (min, max) = (bound("min", min)?, bound("max", max)?);
    if min.rank() > max.rank() {
        return node.fail(format!("`min` is {min}, which is above `max`, {max}"));
    }
    Ok(random::uniform(seed + stream, min, max))
}
