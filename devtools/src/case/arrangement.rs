//! The values of a sweep's `placement`.

use ipu_isa::abi::{Shape, VectorLayout};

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
const MEMORY_START: &str = "memory-start";
const ELEMENT_START: &str = "element-start";
const ODD_BANK: &str = "odd-bank";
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
    /// The one with this name starts where memory does, below the code.
    MemoryStart(String),
    /// The one with this name starts an element, and the others lie in the element before it, from
    /// this many bytes on.
    ElementStart(String, u32),
}

impl Arrangement {
    /// Reads a name that [`expand`] gave.
    pub(super) fn named(name: &str) -> Self {
        let plain = NAMED.into_iter().find(|named| named.0 == name);
        match name.split_once(':') {
            Some((MEMORY_START, field)) => Self::MemoryStart(field.to_owned()),
            Some((ELEMENT_START, field)) => Self::ElementStart(field.to_owned(), 0),
            Some((ODD_BANK, field)) => Self::ElementStart(field.to_owned(), 8),
            Some((_, field)) => Self::MemoryEnd(field.to_owned()),
            None => plain.map(|named| named.1).unwrap_or_default(),
        }
    }

    /// Whether it puts a field hard against the start of an element or of memory.
    pub(crate) fn is_start(&self) -> bool {
        matches!(self, Self::MemoryStart(_) | Self::ElementStart(..))
    }
}

/// Interleaved data lies higher, and a scaled pointer to the first byte of memory would be null.
fn may_start_memory(field: &Field) -> bool {
    let is_whole = |layout| {
        matches!(
            layout,
            VectorLayout::OnePtr | VectorLayout::Span | VectorLayout::ShortSpan
        )
    };
    !field.ty.is_interleaved()
        && match field.ty.shape {
            Shape::Scalar => true,
            Shape::Vector(vector) => is_whole(vector.layout),
            Shape::Nested { inner, .. } => is_whole(inner.layout),
            _ => false,
        }
}

/// The placements that one word of a sweep stands for.
pub(super) fn expand(word: &Located<String>, fields: &[Field]) -> Result<Vec<String>> {
    let is_movable =
        |field: &&Field| field.address.is_none() && !matches!(field.ty.shape, Shape::Value(_));
    let movable: Vec<_> = fields.iter().filter(is_movable).collect();
    if movable.is_empty() {
        return word.fail("there is nothing to place: every field is pinned or a plain value");
    }
    let family = |name: &'static str, applies: &dyn Fn(&Field) -> bool| {
        let fields = movable.iter().filter(|field| applies(field));
        let members = fields.map(|field| format!("{name}:{}", field.name.value));
        (name, members.collect::<Vec<_>>())
    };
    let has_banks = movable.len() > 1 && movable.iter().any(|field| field.ty.is_interleaved());
    let mut families = vec![
        family(MEMORY_END, &|_| true),
        family(ELEMENT_START, &|_| true),
        family(ODD_BANK, &|_| has_banks),
        family(MEMORY_START, &may_start_memory),
    ];
    families.retain(|family| !family.1.is_empty());
    let plain = NAMED.iter().map(|named| named.0.to_owned());
    let all: Vec<_> = plain
        .chain(families.iter().flat_map(|it| it.1.clone()))
        .collect();
    let name = word.value.as_str();
    match families.iter().find(|family| family.0 == name) {
        Some(family) => Ok(family.1.clone()),
        None if name == ALL => Ok(all),
        None if all.contains(&word.value) => Ok(vec![word.value.clone()]),
        None => {
            let known = families.iter().map(|family| family.0).chain([ALL]);
            let known: Vec<_> = known.chain(all.iter().map(String::as_str)).collect();
            let error = word.error(format!("these fields have no placement `{name}`"));
            Err(error.help(choices(name, "placements", &known)).into())
        }
    }
}
