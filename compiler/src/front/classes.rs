//! The vertex classes of debug information.

use ipu_asm::Diagnostic;
use ipu_isa::abi::{VertexClass, VertexKind, entry_symbol};
use serde::{Deserialize, Serialize};

use super::fields::{self, Member, Record};
use super::messages::Line;
use super::names::{MAX_DEPTH, Speller, Style, bare_name, base, is_ours, tag};
use super::rewrite::CONSTRAINT;
use super::sources::Sources;
use super::{Error, ErrorKind};
use crate::ir::{Metadata, Node};

/// A vertex class, as clang lays it out.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Class {
    /// Its full name, kind, entry, constraints and fields, each with its offset. A member of struct
    /// type gives a field for each of its own members: `params.alpha`, `corners[1].x`.
    pub class: VertexClass,
    /// Whether its entry is left to assembly: it has `isExternalCodelet`, or no `compute`.
    pub is_external: bool,
    /// The fields whose elements are structs, by name. In the field's type such an element is a
    /// short vector of unsigned integers, with the struct's size.
    pub records: Vec<(String, Record)>,
}

/// What it takes to write the entry of a class.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Entry {
    pub symbol: String,
    /// The class, as clang reads it.
    pub class: String,
    #[serde(with = "kind_by_name")]
    pub kind: VertexKind,
    /// The line of `compute`, or else of the class.
    pub at: Line,
}

/// A class that derives from one of the vertex bases.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Vertex {
    pub name: String,
    pub entry: Entry,
    pub is_external: bool,
    /// The symbol of its `compute`, if it has one.
    pub compute: Option<String>,
    at: Line,
    fields: Vec<Member>,
    constraints: Vec<String>,
}

impl Vertex {
    /// `constraints` has the text of each of the file's.
    pub fn read(metadata: &Metadata, class: Node, constraints: &[String]) -> Option<Self> {
        let family = family(class);
        let kind = family.iter().skip(1).find_map(|&base| {
            let kind = match &*bare_name(base) {
                "Vertex" => VertexKind::Worker,
                "MultiVertex" => VertexKind::Multi,
                "SupervisorVertex" => VertexKind::Supervisor,
                _ => return None,
            };
            is_ours(metadata, base).then_some(kind)
        })?;
        let name = Speller::new(Style::Plain)
            .name(class)
            .filter(|_| !is_ours(metadata, class))?;
        let members = family.iter().flat_map(|class| class.list("elements"));
        let members = Vec::from_iter(members.filter_map(|it| Some((it.string("name")?, it))));
        let member = |name| members.iter().find(|it| it.0 == name).map(|it| it.1);
        let compute = member("compute").filter(|it| it.kind == "DISubprogram");
        let is_external = member("isExternalCodelet").and_then(|it| it.integer("extraData"));
        let constraints = members.iter().filter_map(|(name, _)| {
            constraints
                .get(name.strip_prefix(CONSTRAINT)?.parse::<usize>().ok()?)
                .cloned()
        });
        Some(Self {
            entry: Entry {
                symbol: entry_symbol(&name),
                class: Speller::new(Style::Code).name(class)?,
                kind,
                at: Line::of(metadata, compute.unwrap_or(class)),
            },
            name,
            is_external: compute.is_none() || is_external.is_some_and(|value| value != 0),
            compute: compute.map(|it| it.string("linkageName").unwrap_or_default()),
            at: Line::of(metadata, class),
            fields: fields::members(metadata, class),
            constraints: constraints.collect(),
        })
    }

    pub fn resolve(&self, sources: &Sources) -> Result<Class, Error> {
        let mut class = VertexClass::new(&self.name, self.entry.kind);
        let mut records = Vec::new();
        for member in &self.fields {
            let (field, record) = member.resolve(sources)?;
            records.extend(record.map(|record| (field.name.clone(), record)));
            class = class.with_fields([field]);
        }
        for text in &self.constraints {
            (class.constrain(text)).map_err(|error| self.error(error.to_string(), sources))?;
        }
        Ok(Class {
            class,
            is_external: self.is_external,
            records,
        })
    }

    pub fn error(&self, message: String, sources: &Sources) -> Error {
        ErrorKind::Invalid.with(self.at.blame(Diagnostic::error(message), sources))
    }
}

/// A class and then its bases, nearest first.
pub fn family(class: Node) -> Vec<Node> {
    let (mut family, mut next) = (vec![class], 0);
    while next < family.len().min(MAX_DEPTH as usize) {
        // Bases come before all other elements.
        let bases = family[next]
            .list("elements")
            .take_while(|it| tag(*it) == "inheritance");
        family.extend(bases.filter_map(base));
        next += 1;
    }
    family
}

mod kind_by_name {
    use ipu_isa::abi::VertexKind;
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(kind: &VertexKind, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(kind.name())
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<VertexKind, D::Error> {
        String::deserialize(input)?
            .parse()
            .map_err(D::Error::custom)
    }
}
