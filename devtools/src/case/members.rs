//! Matching the entries of `[fields]` or `[arguments]` with what the C++ declares.

use super::declaration::{Declaration, Declared};
use super::document::Node;
use super::{Entry, Located, function};
use crate::error::{Result, choices};

/// An entry of the table, and its declaration.
pub(super) type Member<'a> = (Node<'a>, Option<&'a Declared>);

/// The entries in the order of their declarations.
pub(super) fn in_order<'a>(
    entries: Vec<Node<'a>>,
    declaration: &'a Declaration,
    entry: &Located<Entry>,
) -> Result<Vec<Member<'a>>> {
    let (noun, table) = match entry.value {
        Entry::Function { .. } if !declaration.is_compiled => {
            return function::by_position(entries, declaration, entry);
        }
        Entry::Function { .. } => ("parameter", "arguments"),
        _ => ("field", "fields"),
    };
    let names = Vec::from_iter(declaration.members.iter().map(|it| &*it.name));
    let entries = flattened(entries, &names)?;
    if let Some(stray) = entries.iter().find(|it| !names.contains(&it.key)) {
        if matches!(entry.value, Entry::Function { .. }) && entries.iter().all(has_type) {
            return function::by_position(entries, declaration, entry);
        }
        let (owner, name) = (&declaration.name, stray.key);
        let error = (stray.name()).error(format!("`{owner}` has no {noun} `{name}`"));
        return Err(error
            .help(choices(name, &format!("{noun}s"), &names))
            .into());
    }
    let member = |declared: &'a Declared| {
        let name = &declared.name;
        if let Some(node) = entries.iter().find(|it| it.key == name) {
            return Ok((node.clone(), Some(declared)));
        }
        let error = entry.error(format!("the {noun} `{name}` has no data"));
        let error = error.help(format!(
            "give `{name}` its `data` or `len` under `[{table}]`"
        ));
        Err(match &declared.at {
            Some(_) => error
                .note("it is declared here", declared.at.clone())
                .into(),
            None => error.into(),
        })
    };
    declaration.members.iter().map(member).collect()
}

pub(super) fn has_type(node: &Node) -> bool {
    (node.entries()).is_ok_and(|keys| keys.iter().any(|it| it.key == "type"))
}

/// Replaces each entry for a struct, or for an array of structs, by the entries within it. They get
/// their full `names`, such as `params.alpha` and `corners[1].x`.
pub(super) fn flattened<'a>(entries: Vec<Node<'a>>, names: &[&'a str]) -> Result<Vec<Node<'a>>> {
    let mut flat: Vec<Node> = Vec::new();
    for entry in entries {
        let is_struct =
            !names.contains(&entry.key) && names.iter().any(|name| is_within(name, entry.key));
        let found = match is_struct {
            true => flattened(parts(&entry, names)?, names)?,
            false => vec![entry],
        };
        for node in found {
            if flat.iter().any(|it| it.key == node.key) {
                return node.name().fail(format!("`{}` is given twice", node.key));
            }
            flat.push(node);
        }
    }
    Ok(flat)
}

pub(super) fn is_within(name: &str, outer: &str) -> bool {
    (name.strip_prefix(outer)).is_some_and(|rest| rest.starts_with(['.', '[']))
}

/// The members or the elements that `entry` lists.
fn parts<'a>(entry: &Node<'a>, names: &[&'a str]) -> Result<Vec<Node<'a>>> {
    let outer = entry.key;
    let within = Vec::from_iter(names.iter().copied().filter(|it| is_within(it, outer)));
    let unknown = |place: &Node, problem: String| {
        let help = format!("give each member by itself: {}", within.join(", "));
        place.error(problem).help(help).into()
    };
    let named = |node: Node<'a>, path: String| match within
        .iter()
        .find(|name| **name == path || is_within(name, &path))
    {
        Some(name) => Ok(node.renamed(&name[..path.len()])),
        None => Err(unknown(&node, format!("there is no `{path}`"))),
    };
    match entry.array() {
        Some(items) => (items.into_iter().enumerate())
            .map(|(index, item)| named(item, format!("{outer}[{index}]")))
            .collect(),
        None if entry.is_table() => (entry.entries()?.into_iter())
            .map(|node| named(node.clone(), format!("{outer}.{}", node.key)))
            .collect(),
        None => Err(unknown(entry, format!("`{outer}` has members"))),
    }
}
