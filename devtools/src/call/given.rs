//! What a call says, and the case document that stands for it.

use ipu_data::{Array, Literal};
use toml_edit::{InlineTable, Item, Table, Value};

use crate::case::ARRAY_MARK;

/// A value of a case, with arrays in place of `.npy` files.
#[derive(Clone, Debug)]
pub enum Given {
    /// `true` or `false`.
    Flag(bool),
    /// A whole number.
    Integer(i128),
    /// Any other number.
    Float(f64),
    /// Text.
    Text(String),
    /// The values of a field, or of one of its rows.
    Array(Array),
    /// A list.
    List(Vec<Given>),
    /// A table.
    Table(Vec<(String, Given)>),
}

/// A case whose arrays are named by [`ARRAY_MARK`] and their positions.
#[derive(Clone, Debug, Default)]
pub(super) struct Document {
    pub(super) table: Table,
    pub(super) arrays: Vec<Array>,
}

/// Whether it holds a NaN whose bits a number in a case would lose.
fn has_payload(array: &Array) -> bool {
    let as_number = |value: ipu_data::Value| Literal::from(value).to_value(array.scalar());
    (array.values()).any(|value| as_number(value).is_ok_and(|it| it.bits() != value.bits()))
}

impl Document {
    pub(super) fn new(entries: Vec<(String, Given)>) -> Self {
        let mut document = Self::default();
        for (key, given) in entries {
            let item = match document.value(given) {
                Value::InlineTable(table) => Item::Table(table.into_table()),
                value => Item::Value(value),
            };
            document.table.insert(&key, item);
        }
        document
    }

    fn value(&mut self, given: Given) -> Value {
        match given {
            Given::Flag(flag) => flag.into(),
            Given::Integer(number) => {
                i64::try_from(number).map_or_else(|_| number.to_string().into(), Value::from)
            }
            Given::Float(number) => number.into(),
            Given::Text(text) => text.into(),
            Given::Array(array) if array.shape().is_empty() && !has_payload(&array) => {
                let value = array.values().next().expect("it has one value");
                self.value(match Literal::from(value) {
                    Literal::Integer(number) => Given::Integer(number),
                    _ => Given::Float(value.to_f64()),
                })
            }
            Given::Array(array) => {
                self.arrays.push(array);
                format!("{ARRAY_MARK}{}", self.arrays.len() - 1).into()
            }
            Given::List(items) => items.into_iter().map(|it| self.value(it)).collect(),
            Given::Table(entries) => {
                InlineTable::from_iter(entries.into_iter().map(|(key, it)| (key, self.value(it))))
                    .into()
            }
        }
    }
}
