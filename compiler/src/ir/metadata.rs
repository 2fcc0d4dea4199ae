//! Metadata nodes, which are indexed when the text is read and parsed only when they are asked for.

use std::collections::HashMap;
use std::ops::Range;

use super::read::unescape_text;

/// The number of a metadata node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub u32);

/// The metadata of a module. A node that is missing or malformed reads as `None`.
///
/// Nodes may refer to each other in a circle, so whoever follows them must bound the walk.
#[derive(Debug, Default)]
pub struct Metadata {
    text: String,
    /// In order of number, once `sort` has run.
    numbered: Vec<(NodeId, Range<usize>)>,
    named: HashMap<String, Range<usize>>,
}

/// A node with fields, such as `!DIFile(filename: "a.cpp")`, or a tuple, such as `!{!1, null}`.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    /// Its number, unless it is written inside another node.
    pub id: Option<NodeId>,
    /// Such as `DIFile`. It is empty for a tuple.
    pub kind: &'a str,
    body: &'a str,
    metadata: &'a Metadata,
}

/// The value of a field, or an item of a tuple.
#[derive(Clone, Debug)]
pub enum Field<'a> {
    /// `null`, or a reference to a node that does not exist.
    Null,
    /// Another node.
    Node(Node<'a>),
    /// A string, with its escapes decoded.
    String(String),
    /// A number. `false` and `true` are 0 and 1.
    Integer(i128),
    /// An integer with a type, such as the `i8 -1` of a template's argument or a constant member.
    /// It is written as signed, whatever its type in the source; `i1 true` is 1.
    Constant {
        /// The width of its type.
        bits: u32,
        /// Its value.
        value: i128,
    },
    /// Anything else as it is written: `DW_TAG_member`, `DIFlagPublic | DIFlagVector`, `ptr @f`.
    Text(&'a str),
}

impl Metadata {
    /// Notes a definition, `!name = text`.
    pub(super) fn define(&mut self, name: &str, text: &str) {
        let range = self.text.len()..self.text.len() + text.len();
        self.text.push_str(text);
        match name.parse() {
            Ok(number) => self.numbered.push((NodeId(number), range)),
            Err(_) => drop(self.named.insert(name.to_owned(), range)),
        }
    }

    pub(super) fn sort(&mut self) {
        self.numbered.sort_by_key(|(id, _)| *id);
    }

    /// The node of this number.
    pub fn node(&self, id: NodeId) -> Option<Node<'_>> {
        let index = self.numbered.binary_search_by_key(&id, |it| it.0).ok()?;
        self.parse_node(Some(id), &self.text[self.numbered[index].1.clone()])
    }

    /// The tuple of this name, such as `llvm.dbg.cu`.
    pub fn named(&self, name: &str) -> Option<Node<'_>> {
        self.parse_node(None, &self.text[self.named.get(name)?.clone()])
    }

    /// The numbered nodes of a kind, such as `DICompositeType`, in order. No field is parsed.
    pub fn nodes_of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = Node<'a>> {
        self.numbered
            .iter()
            .filter_map(|(id, range)| self.parse_node(Some(*id), &self.text[range.clone()]))
            .filter(move |node| node.kind == kind)
    }

    fn parse_node<'a>(&'a self, id: Option<NodeId>, text: &'a str) -> Option<Node<'a>> {
        let text = text.strip_prefix("distinct ").unwrap_or(text);
        let text = text.strip_prefix('!')?;
        let (kind, body) = match text.strip_prefix('{') {
            Some(items) => ("", items.strip_suffix('}')?),
            None => text.strip_suffix(')')?.split_once('(')?,
        };
        Some(Node {
            id,
            kind,
            body,
            metadata: self,
        })
    }

    fn parse_field<'a>(&'a self, text: &'a str) -> Field<'a> {
        let unmarked = text.strip_prefix('!').unwrap_or(text);
        if let Some(string) = unmarked.strip_prefix('"') {
            return Field::String(unescape_text(string.strip_suffix('"').unwrap_or(string)));
        }
        if text.starts_with('!') || text == "null" {
            let node = match unmarked.parse() {
                Ok(number) => self.node(NodeId(number)),
                Err(_) => self.parse_node(None, text),
            };
            return node.map_or(Field::Null, Field::Node);
        }
        let constant = || {
            let (bits, value) = text.strip_prefix('i')?.split_once(' ')?;
            Some(Field::Constant {
                bits: bits.parse().ok()?,
                value: integer(value)?,
            })
        };
        let number = integer(text).map(Field::Integer);
        number.or_else(constant).unwrap_or(Field::Text(text))
    }
}

fn integer(text: &str) -> Option<i128> {
    match text {
        "false" => Some(0),
        "true" => Some(1),
        _ => text.parse().ok(),
    }
}

impl<'a> Node<'a> {
    /// The text between the commas that are in no string or bracket.
    fn parts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut rest = self.body;
        std::iter::from_fn(move || {
            let (mut depth, mut is_quoted) = (0_isize, false);
            let comma = rest.bytes().position(|byte| {
                match byte {
                    b'"' => is_quoted = !is_quoted,
                    _ if is_quoted => {}
                    b'(' | b'{' | b'[' | b'<' => depth += 1,
                    b')' | b'}' | b']' | b'>' => depth -= 1,
                    _ => return byte == b',' && depth == 0,
                }
                false
            });
            let part = rest[..comma.unwrap_or(rest.len())].trim_ascii();
            rest = comma.map_or("", |comma| &rest[comma + 1..]);
            (!part.is_empty()).then_some(part)
        })
    }

    /// A field as it is written, such as `DW_TAG_member` for `tag`.
    pub fn text(&self, name: &str) -> Option<&'a str> {
        let value = self
            .parts()
            .find_map(|part| part.strip_prefix(name)?.strip_prefix(':'));
        value.map(str::trim_ascii_start)
    }

    /// A field. clang leaves out those that are zero, empty or null.
    pub fn field(&self, name: &str) -> Option<Field<'a>> {
        self.text(name).map(|text| self.metadata.parse_field(text))
    }

    /// The node in a field.
    pub fn node(&self, name: &str) -> Option<Self> {
        self.field(name)?.node()
    }

    /// The string in a field.
    pub fn string(&self, name: &str) -> Option<String> {
        match self.field(name)? {
            Field::String(string) => Some(string),
            _ => None,
        }
    }

    /// The number, truth value or typed integer in a field.
    pub fn integer(&self, name: &str) -> Option<i128> {
        match self.field(name)? {
            Field::Integer(value) | Field::Constant { value, .. } => Some(value),
            _ => None,
        }
    }

    /// Whether `flags` has this one, such as `DIFlagStaticMember`.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.text("flags")
            .is_some_and(|flags| flags.split(" | ").any(|it| it == flag))
    }

    /// The items of a tuple.
    pub fn items(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let metadata = self.metadata;
        self.parts().map(|text| metadata.parse_field(text))
    }

    /// The nodes of the tuple in a field, such as `elements` or `templateParams`.
    pub fn list(&self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        let tuple = self.node(name).into_iter();
        tuple
            .flat_map(|tuple| tuple.items())
            .filter_map(Field::node)
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "!{}({})", self.kind, self.body)
    }
}

impl<'a> Field<'a> {
    /// The node, if it is one.
    pub fn node(self) -> Option<Node<'a>> {
        match self {
            Self::Node(node) => Some(node),
            _ => None,
        }
    }
}
