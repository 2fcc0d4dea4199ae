//! The values of a sweep's `placement`.

use ipu_isa::abi::Shape;

use super::{Field, Located};
use crate::error::{Result, choices};

const NAMED: [(&str, Arrangement); 5] = [
    (DEFAULT, Arrangement::Default),
    ("packed", Arrangement::Packed),
    ("unaligned", Arrangement::Unaligned),
    ("element-end", Arrangement::ElementEnd),
    ("straddle", Arrangement::Straddle),
];
pub(crate) const DEFAULT: &str = "default";
const MEMORY_END: &str = "memory-end";
const ALL: &str = "all";

/// Where the fields that are not pinned go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Arrangement {
    /// Each starts a memory element.
    #[default]
    Default,
    /// They share elements as far as the constraints allow.
    Packed,
    /// Each is aligned as its type says, and no better.
    Unaligned,
    /// Each ends where an element does.
    ElementEnd,
    /// Each has the edge of an element in its middle.
    Straddle,
    /// The one with this name ends, after its padding, where memory does.
    MemoryEnd(String),
}

impl Arrangement {
    /// Reads a name that [`expand`] gave.
    pub(super) fn named(name: &str) -> Self {
        let plain = NAMED.into_iter().find(|named| named.0 == name);
        match name.split_once(':') {
            Some((_, field)) => Self::MemoryEnd(field.to_owned()),
            None => plain.map(|named| named.1).unwrap_or_default(),
        }
    }
}

/// The placements that one word of a sweep stands for.
pub(super) fn expand(word: &Located<String>, fields: &[Field]) -> Result<Vec<String>> {
    let movable = fields
        .iter()
        .filter(|field| field.address.is_none() && !matches!(field.ty.shape, Shape::Value(_)));
    let ends: Vec<_> = movable
        .map(|field| format!("{MEMORY_END}:{}", field.name.value))
        .collect();
    if ends.is_empty() {
        return word.fail("there is nothing to place: every field is pinned or a plain value");
    }
    let plain = NAMED.iter().map(|named| named.0.to_owned());
    let all: Vec<_> = plain.chain(ends.iter().cloned()).collect();
    match word.value.as_str() {
        ALL => Ok(all),
        MEMORY_END => Ok(ends),
        _ if all.contains(&word.value) => Ok(vec![word.value.clone()]),
        name => {
            let known = [ALL, MEMORY_END].into_iter();
            let known: Vec<_> = known.chain(all.iter().map(String::as_str)).collect();
            let error = word.error(format!("unknown placement `{name}`"));
            Err(error.help(choices(name, "placements", &known)).into())
        }
    }
}
