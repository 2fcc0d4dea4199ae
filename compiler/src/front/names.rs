//! Spells the types and names of debug information.

use crate::back::BUILT_IN;
use crate::ir::{Field, Metadata, Node};

/// How deep types, scopes and base classes may nest.
pub const MAX_DEPTH: u32 = 64;

/// Whom a name is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// The user, and the rule for entry symbols.
    Plain,
    /// Clang, at global scope.
    Code,
}

/// The tag of a node, without its `DW_TAG_`.
pub fn tag<'a>(node: Node<'a>) -> &'a str {
    node.text("tag")
        .map_or("", |tag| tag.trim_start_matches("DW_TAG_"))
}

/// The name of a node, without scope and template arguments.
pub fn bare_name(node: Node) -> String {
    let name = node.string("name").unwrap_or_default();
    name.split('<').next().unwrap_or_default().into()
}

/// Whether one of our headers declares it.
pub fn is_ours(metadata: &Metadata, node: Node) -> bool {
    metadata
        .place(node)
        .is_some_and(|place| place.file.starts_with(BUILT_IN))
}

/// The type that a node is made from, without `typedef`s and qualifiers.
pub fn base<'a>(node: Node<'a>) -> Option<Node<'a>> {
    node.node("baseType")?.plain_type()
}

/// The lengths of an array or a vector.
pub fn lengths(array: Node) -> Vec<u32> {
    let length = |range: Node| range.integer("count").and_then(|it| it.try_into().ok());
    array
        .list("elements")
        .map(|range| length(range).unwrap_or(0))
        .collect()
}

/// Spells names in one style. What C++ cannot name, such as a local class, is `None`.
#[derive(Clone, Copy)]
pub struct Speller {
    style: Style,
    depth: u32,
}

impl Speller {
    pub fn new(style: Style) -> Self {
        Self { style, depth: 0 }
    }

    fn deeper(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Self {
            depth: self.depth + 1,
            ..self
        })
    }

    /// The qualified name of a class, an enumeration or a function, with its template arguments.
    pub fn name(self, node: Node) -> Option<String> {
        let name = Some(bare_name(node)).filter(|name| !name.is_empty())?;
        let scope = self.scope(node)?;
        // The `name` field writes numbers and enumerators differently in each version of clang.
        Some(match node.string("name")?.contains('<') {
            true => format!(
                "{scope}{name}<{}>",
                self.arguments(node.list("templateParams"))?
            ),
            false => scope + &name,
        })
    }

    fn scope(self, node: Node) -> Option<String> {
        match node.node("scope") {
            Some(scope) if scope.kind == "DINamespace" && scope.text("name").is_none() => {
                self.deeper()?.scope(scope)
            }
            Some(scope) if ["DINamespace", "DICompositeType"].contains(&scope.kind) => {
                Some(self.deeper()?.name(scope)? + "::")
            }
            Some(scope) if !["DIFile", "DICompileUnit"].contains(&scope.kind) => None,
            _ => Some(if self.style == Style::Code { "::" } else { "" }.into()),
        }
    }

    fn arguments<'a>(self, parameters: impl Iterator<Item = Node<'a>>) -> Option<String> {
        let mut all = parameters
            .map(|it| self.argument(it))
            .collect::<Option<Vec<_>>>()?;
        all.retain(|argument| !argument.is_empty());
        Some(all.join(", "))
    }

    /// A template's argument. A pack is a list, which may be empty.
    pub fn argument(self, parameter: Node) -> Option<String> {
        let inner = self.deeper()?;
        match parameter.field("value") {
            None if parameter.kind == "DITemplateTypeParameter" => inner.ty(parameter.node("type")),
            Some(Field::String(template)) => Some(template),
            Some(Field::Node(_)) => inner.arguments(parameter.list("value")),
            Some(Field::Constant { bits, value }) => {
                inner.constant(parameter.node("type")?.plain_type()?, bits.min(64), value)
            }
            _ => None,
        }
    }

    fn constant(self, ty: Node, bits: u32, value: i128) -> Option<String> {
        let unsigned = |value: i128| value & ((1 << bits) - 1);
        if tag(ty) == "enumeration_type" {
            let is_it = |it: &Node| it.integer("value").map(unsigned) == Some(unsigned(value));
            let Some(enumerator) = ty.list("elements").find(is_it) else {
                return Some(format!("({}){value}", self.name(ty)?));
            };
            let scope = match ty.has_flag("DIFlagEnumClass") {
                true => self.name(ty)? + "::",
                false => self.scope(ty)?,
            };
            return Some(scope + &enumerator.string("name")?);
        }
        Some(match ty.text("encoding")? {
            "DW_ATE_boolean" => (value != 0).to_string(),
            "DW_ATE_signed" | "DW_ATE_signed_char" => value.to_string(),
            _ if self.style == Style::Code => format!("{}u", unsigned(value)),
            _ => unsigned(value).to_string(),
        })
    }

    /// A type. No node is `void`.
    pub fn ty(self, ty: Option<Node>) -> Option<String> {
        let Some(ty) = ty else {
            return Some("void".into());
        };
        let inner = || self.deeper()?.ty(ty.node("baseType"));
        Some(match (tag(ty), self.style) {
            _ if ty.kind == "DIBasicType" => match ty.string("name")?.as_str() {
                "__fp16" if self.style == Style::Plain => "half".into(),
                name => name.into(),
            },
            ("typedef" | "restrict_type", _) => inner()?,
            ("const_type", _) => inner()? + " const",
            ("volatile_type", _) => inner()? + " volatile",
            ("pointer_type", _) => inner()? + "*",
            ("reference_type", _) => inner()? + "&",
            ("array_type", Style::Plain) if ty.has_flag("DIFlagVector") => {
                let lane = inner()?.replace("unsigned ", "u").replace("signed ", "");
                format!("{lane}{}", lengths(ty).first()?)
            }
            ("array_type", Style::Code) if ty.has_flag("DIFlagVector") => {
                let bytes = ty.integer("size")? / 8;
                format!("{} __attribute__((vector_size({bytes})))", inner()?)
            }
            ("array_type", _) => lengths(ty)
                .iter()
                .fold(inner()?, |it, n| format!("{it}[{n}]")),
            _ if ty.kind == "DICompositeType" => self.name(ty)?,
            _ => return None,
        })
    }
}
