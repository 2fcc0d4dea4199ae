//! Constraints of the form `elem(*a) != elem(**b)`.

use ipu_isa::abi::Shape;

use super::{Field, Located};
use crate::error::{Result, choices};

/// The memory that one side of a constraint stands for, by the index of its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// The elements of a field, in all its rows.
    Data(usize),
    /// The table of a field with rows.
    Table(usize),
}

/// Two pieces of memory that may share no memory element.
#[derive(Clone, Debug)]
pub(crate) struct Constraint {
    pub(crate) text: Located<String>,
    pub(crate) sides: [Storage; 2],
}

pub(super) fn read(text: Located<String>, fields: &[Field]) -> Result<Constraint> {
    let bare: String = text.value.split_whitespace().collect();
    let sides = bare
        .strip_prefix("elem(*")
        .and_then(|rest| rest.strip_suffix(')')?.split_once(")!=elem(*"));
    let Some((left, right)) = sides else {
        let error = text.error(format!("cannot read the constraint `{}`", text.value));
        return Err(error
            .help("write `elem(*a) != elem(*b)`, with `**` for the rows of a field")
            .into());
    };
    let sides = [
        storage(left, &text, fields)?,
        storage(right, &text, fields)?,
    ];
    if sides[0] == sides[1] {
        return text.fail("both sides of this constraint are the same memory");
    }
    Ok(Constraint { text, sides })
}

/// Reads what follows the first star.
fn storage(side: &str, text: &Located<String>, fields: &[Field]) -> Result<Storage> {
    let name = side.strip_prefix('*').unwrap_or(side);
    let names: Vec<_> = fields.iter().map(|field| &*field.name.value).collect();
    let Some(index) = names.iter().position(|&known| known == name) else {
        let error = text.error(format!("the constraint names `{name}`, which is no field"));
        return Err(error.help(choices(name, "fields", &names)).into());
    };
    match fields[index].ty.shape {
        Shape::Value(_) => text.fail(format!(
            "`{name}` is a plain value, with no data of its own to place"
        )),
        Shape::Nested { .. } | Shape::List { .. } if name == side => Ok(Storage::Table(index)),
        _ => Ok(Storage::Data(index)),
    }
}
