//! The ways to write values: a number, an array, a `.npy` file, or a seed.

use std::path::{Path, PathBuf};

use ipu_asm::Files;
use ipu_data::Array;
use ipu_isa::abi::Scalar;
use toml_edit::Value as Toml;

use super::document::{MAX_INTEGER, Node};
use super::field::MAX_BYTES;
use crate::data::{Literal, Value, npy, random};
use crate::error::{Result, cannot_read};

/// In a call, text that begins with this is the position of an array.
pub(crate) const ARRAY_MARK: char = '\0';

/// The files beside a case.
pub(super) struct DataFiles<'a> {
    pub(super) directory: &'a Path,
    pub(super) files: &'a dyn Files,
    /// Those of a call.
    pub(super) arrays: Option<&'a [Array]>,
}

impl DataFiles<'_> {
    pub(super) fn path(&self, node: &Node) -> Result<PathBuf> {
        Ok(self.directory.join(node.string()?))
    }

    /// The array that `node` names, unless it is a number or a list.
    fn array(&self, node: &Node, scalar: Scalar) -> Result<Option<Array>> {
        let Some(name) =
            (node.value.and_then(Toml::as_str)).filter(|it| it.parse::<Literal>().is_err())
        else {
            return Ok(None);
        };
        let index = name
            .strip_prefix(ARRAY_MARK)
            .and_then(|it| it.parse::<usize>().ok());
        if let Some(array) = index.and_then(|index| self.arrays?.get(index)) {
            let array =
                npy::check_size(array.shape()).and_then(|()| Ok(array.clone().convert(scalar)?));
            return array.map(Some).or_else(|error| node.fail(error));
        }
        let path = self.path(node)?;
        let bytes = self
            .files
            .read(&path)
            .or_else(|error| node.fail(cannot_read(&path, error)))?;
        (npy::read(&bytes, scalar).map(Some)).or_else(|error| node.fail(cannot_read(&path, error)))
    }
}

/// Values as written, before they are fitted to a field.
pub(super) enum Written {
    /// One number, which stands for every value.
    Fill(Value),
    List(List),
}

/// All the values of a field.
pub(super) struct List {
    pub(super) bytes: Vec<u8>,
    pub(super) count: usize,
    /// The length of each row, if they were written in rows.
    pub(super) rows: Option<Vec<usize>>,
    /// The extent of each axis, or of the first list at each depth.
    pub(super) shape: Vec<usize>,
}

pub(super) fn written(node: &Node, scalar: Scalar, files: &DataFiles) -> Result<Written> {
    if node.value.is_none() || node.is_table() {
        return Err(node.wrong("a number, an array or the name of a .npy file"));
    }
    read(node, scalar, files)
}

fn read(node: &Node, scalar: Scalar, files: &DataFiles) -> Result<Written> {
    if let Some(array) = files.array(node, scalar)? {
        let (shape, count) = (array.shape().to_vec(), array.values().len());
        return Ok(Written::List(List {
            count,
            bytes: array.into_bytes(),
            rows: (shape.len() > 1).then(|| vec![shape[1..].iter().product(); shape[0]]),
            shape,
        }));
    }
    let Some(items) = node.array() else {
        return value(node, scalar).map(Written::Fill);
    };
    let (mut bytes, mut rows, mut shape) = (Vec::new(), Vec::new(), vec![items.len()]);
    let size = scalar.size() as usize;
    for item in &items {
        // Other text in a list is a misspelt number.
        let text = item.value.and_then(Toml::as_str);
        let written = match text.is_none_or(|it| it.starts_with(ARRAY_MARK) || it.ends_with(".npy"))
        {
            true => read(item, scalar, files)?,
            false => Written::Fill(value(item, scalar)?),
        };
        match written {
            Written::Fill(value) => bytes.extend(&value.bits().to_le_bytes()[..size]),
            Written::List(_) if bytes.len() > MAX_BYTES => {
                return node.fail("these are more values than a tile holds");
            }
            Written::List(row) => {
                if rows.is_empty() {
                    shape.extend(row.shape);
                }
                bytes.extend(row.bytes);
                rows.push(row.count);
            }
        }
    }
    Ok(Written::List(List {
        count: bytes.len() / size,
        bytes,
        rows: (rows.len() == items.len()).then_some(rows),
        shape,
    }))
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
