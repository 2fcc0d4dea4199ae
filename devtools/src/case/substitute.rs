//! Replacing each `${...}` of a case with its value at one point.

use std::collections::HashSet;

use ipu_asm::Diagnostic;
use toml_edit::{Item, Value};

use super::Point;
use super::document::Text;
use super::expression::{Expression, whole};
use crate::error::{Result, choices};

pub(super) fn item(item: &mut Item, point: &Point, text: &Text) -> Result<()> {
    match item {
        Item::Value(inner) => value(inner, point, text),
        Item::Table(table) => (table.iter_mut()).try_for_each(|e| self::item(e.1, point, text)),
        Item::None | Item::ArrayOfTables(_) => Ok(()),
    }
}

fn value(slot: &mut Value, point: &Point, text: &Text) -> Result<()> {
    match slot {
        Value::Array(items) => items.iter_mut().try_for_each(|v| value(v, point, text)),
        Value::InlineTable(table) => table.iter_mut().try_for_each(|e| value(e.1, point, text)),
        Value::String(string) if string.value().contains("${") => {
            let at = string.span().unwrap_or_default();
            *slot = replaced(string.value(), point)
                .map_err(|message| Diagnostic::error(message).at(text.excerpt(at)))?;
            Ok(())
        }
        _ => Ok(()),
    }
}

/// Adds the words that stand inside the `${...}` of `item`.
pub(super) fn words(item: &Item, found: &mut HashSet<String>) {
    fn in_value(value: &Value, found: &mut HashSet<String>) {
        match value {
            Value::Array(items) => items.iter().for_each(|it| in_value(it, found)),
            Value::InlineTable(table) => table.iter().for_each(|it| in_value(it.1, found)),
            Value::String(string) => {
                let open = string.value().split("${").skip(1);
                let insides = open.filter_map(|rest| rest.split('}').next());
                let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
                found.extend(insides.flat_map(|it| it.split(is_gap)).map(str::to_owned));
            }
            _ => {}
        }
    }
    match item {
        Item::Value(value) => in_value(value, found),
        Item::Table(table) => table.iter().for_each(|it| words(it.1, found)),
        Item::None | Item::ArrayOfTables(_) => {}
    }
}

/// A string that is one `${...}` and nothing else takes the type of its value.
fn replaced(string: &str, point: &Point) -> std::result::Result<Value, String> {
    let (mut done, mut rest) = (String::new(), string);
    while let Some((before, after)) = rest.split_once("${") {
        let (inside, after) = after.split_once('}').ok_or("this `${` has no `}`")?;
        let value = evaluate(inside.trim(), point)?;
        if inside.len() + "${}".len() == string.len() {
            return Ok(value);
        }
        done += before;
        // A file is named after the point, so a parameter keeps its spelling.
        match point.get(inside.trim()) {
            Some(spelling) => done += spelling,
            None => done += &value.to_string(),
        }
        rest = after;
    }
    Ok((done + rest).into())
}

fn evaluate(inside: &str, point: &Point) -> std::result::Result<Value, String> {
    let number = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
    if let Some(word) = point.get(inside).filter(|word| number(word).is_none()) {
        return Ok(word.into());
    }
    let number = Expression::parse(inside)?.evaluate(&|name, index| match point.get(name) {
        Some(_) if index.is_some() => Err(format!("the parameter `{name}` takes no index")),
        Some(word) => number(word).ok_or_else(|| format!("`{name}` is \"{word}\", not a number")),
        None => {
            let cure = choices(name, "parameters", &point.names());
            Err(format!("`[sweep]` has no parameter `{name}`; {cure}"))
        }
    })?;
    if !number.is_finite() {
        return Err(format!("`{inside}` is {number}"));
    }
    Ok(whole(number).map_or(number.into(), Value::from))
}
