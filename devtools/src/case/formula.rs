//! Expected outputs that are computed from the fields: `{ formula = "y[i] + a * x[i]" }`.

use super::Field;
use super::document::Node;
use super::expression::{Expression, whole};
use crate::data::{Data, Literal};
use crate::error::{Result, choices};

/// The position in the output.
const INDEX: &str = "i";

/// The values of the formula at each position of `model`, rounded to its type.
pub(super) fn values(node: &Node, model: &Data, fields: &[Field]) -> Result<Data> {
    let formula = Expression::parse(node.string()?).or_else(|message| node.fail(message))?;
    let names: Vec<_> = fields.iter().map(|field| &*field.name.value).collect();
    let numbers = |field: &Field| field.data.values().map(|value| value.to_f64()).collect();
    let columns: Vec<Vec<f64>> = fields.iter().map(numbers).collect();
    let look_up = |name: &str, index: Option<f64>| {
        let Some(field) = names.iter().position(|&known| known == name) else {
            let cure = choices(name, "fields", &names);
            return Err(format!("there is no field `{name}`; {cure}"));
        };
        element(name, &columns[field], index)
    };
    let scalar = model.scalar();
    let value = |position: usize| {
        let number = formula.evaluate(&|name, index| match (name, index) {
            (INDEX, None) => Ok(position as f64),
            _ => look_up(name, index),
        })?;
        let number = match whole(number) {
            _ if scalar.is_float() => Literal::Float(number),
            Some(integer) => Literal::Integer(integer.into()),
            None => return Err(format!("{number:?} is not a whole number below 2^53")),
        };
        number.to_value(scalar).map_err(|error| error.to_string())
    };
    let values = (0..model.values().len()).map(|position| {
        value(position).or_else(|message| node.fail(format!("at {INDEX} = {position}: {message}")))
    });
    let values = values.collect::<Result<Vec<_>>>()?;
    Ok(Data::collect(scalar, model.grouping().clone(), values))
}

fn element(name: &str, values: &[f64], index: Option<f64>) -> std::result::Result<f64, String> {
    let count = values.len();
    let Some(index) = index else {
        return match values {
            [only] => Ok(*only),
            _ => Err(format!("`{name}` has {count} values; write `{name}[i]`")),
        };
    };
    let found = whole(index).and_then(|index| values.get(usize::try_from(index).ok()?));
    let missing = || format!("there is no `{name}[{index}]`: `{name}` has {count} values");
    found.copied().ok_or_else(missing)
}
