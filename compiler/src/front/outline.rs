//! Finds the templates of classes, which debug information knows only by their instances.

use serde::{Deserialize, Serialize};

use super::tokens::{Kind, Token, enclosed, marker, outermost, split, starts, tokens};
use crate::back::BUILT_IN;

/// A template of a class or an alias, at namespace scope.
#[derive(Debug, Serialize, Deserialize)]
pub struct Template {
    /// The namespaces around it, each with its `::`.
    pub namespace: String,
    pub name: String,
    /// Its parameters' names, with `_` for none.
    pub parameters: Vec<String>,
    /// Whether it, or a specialisation, seems to derive from a vertex class.
    pub is_vertex: bool,
}

/// The templates of the user's files, in preprocessed text.
pub fn templates(text: &str) -> Vec<Template> {
    let mut is_ours = false;
    let code = Vec::from_iter(tokens(text).filter(|token| {
        if let Some((_, file)) = marker(token.text) {
            is_ours = file.starts_with(BUILT_IN);
        }
        !is_ours && token.kind != Kind::Directive
    }));
    let (mut all, mut namespaces, mut rest) = (Vec::new(), Vec::<String>::new(), &code[..]);
    let mut vertices = Vec::new();
    while let Some((first, after)) = rest.split_first() {
        rest = match first.text {
            "namespace" | "extern" => {
                let head = after
                    .iter()
                    .take_while(|it| it.kind != Kind::Other || it.text == "::");
                let (head, body) = after.split_at(head.count());
                if starts(body, &["{"]) && (first.text == "namespace" || head.len() == 1) {
                    let names = head.iter().filter(|it| it.kind == Kind::Name);
                    namespaces.push(names.map(|it| format!("{}::", it.text)).collect());
                    &body[1..]
                } else {
                    after
                }
            }
            "}" => {
                namespaces.pop();
                after
            }
            "{" | "(" => enclosed(rest).1,
            "template" if starts(after, &["<"]) => {
                let (parameters, declaration) = enclosed(after);
                if let Some((name, is_vertex)) = declared(declaration, &mut vertices) {
                    let parameters = split(parameters, ",", true).into_iter().map(parameter);
                    let (namespace, name) = (namespaces.concat(), name.into());
                    add(
                        &mut all,
                        Template {
                            namespace,
                            name,
                            parameters: parameters.collect(),
                            is_vertex,
                        },
                    );
                }
                declaration
            }
            _ => {
                declared(rest, &mut vertices);
                after
            }
        };
    }
    all
}

fn add(all: &mut Vec<Template>, new: Template) {
    match all
        .iter_mut()
        .find(|it| (&it.namespace, &it.name) == (&new.namespace, &new.name))
    {
        Some(known) => known.is_vertex |= new.is_vertex,
        None => all.push(new),
    }
}

/// The name of the class or alias that the tokens declare, and whether it joins the `vertices`.
fn declared<'a>(tokens: &[Token<'a>], vertices: &mut Vec<&'a str>) -> Option<(&'a str, bool)> {
    let (_, rest) = tokens
        .split_first()
        .filter(|it| ["class", "struct", "using"].contains(&it.0.text))?;
    let head = &rest[..outermost(rest, false)
        .find(|it| ["{", ";"].contains(&it.1))?
        .0];
    let is_name = |&(index, text): &(usize, &str)| {
        head[index].kind == Kind::Name && !["alignas", "__attribute__"].contains(&text)
    };
    let (index, name) = outermost(head, false).find(is_name)?;
    let is_base = |it: &Token| it.text.contains("Vertex") || vertices.contains(&it.text);
    let is_vertex = head[index + 1..].iter().any(is_base);
    vertices.extend(is_vertex.then_some(name));
    Some((name, is_vertex))
}

fn parameter(tokens: &[Token]) -> String {
    match split(tokens, "=", true)[0] {
        [_, .., last] if last.kind == Kind::Name => last.text.into(),
        _ => "_".into(),
    }
}
