//! The types of fields and parameters: from debug information to their spelling, and on to the ABI's.

use ipu_asm::Diagnostic;
use ipu_isa::abi::{ClassField, FieldType};
use serde::{Deserialize, Serialize};

use super::messages::Line;
use super::names::{MAX_DEPTH, Speller, Style, bare_name, base, is_ours, lengths, tag};
use super::sources::Sources;
use super::{Error, ErrorKind};
use crate::ir::{Metadata, Node};

/// The most members that a class may flatten to.
const MAX_MEMBERS: u32 = 4096;

/// The tags of the types that hold an address.
pub const POINTERS: [&str; 3] = ["pointer_type", "reference_type", "rvalue_reference_type"];

/// A struct that is the element of a field.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// Its C++ name.
    pub name: String,
    /// Its size in bytes.
    pub size: u32,
    /// Its members, flattened like those of a class. Each is a plain value or array with an offset.
    pub members: Vec<ClassField>,
}

/// A field or a parameter. What is wrong with its type matters only once that is asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    offset: u32,
    at: Line,
    ty: Result<Spelled, String>,
}

/// A type as [`FieldType`] reads it. An unsigned integer stands for an element that is a struct.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Spelled {
    text: String,
    record: Option<Struct>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Struct {
    name: String,
    size: u32,
    members: Vec<Member>,
}

impl Member {
    pub fn resolve(&self, sources: &Sources) -> Result<(ClassField, Option<Record>), Error> {
        let refuse = |problem: &dyn std::fmt::Display| {
            let message = format!("`{}` cannot be given a value: {problem}", self.name);
            ErrorKind::Invalid.with(self.at.blame(Diagnostic::error(message), sources))
        };
        let spelled = self.ty.as_ref().map_err(|problem| refuse(problem))?;
        let ty: FieldType = spelled.text.parse().map_err(|error| refuse(&error))?;
        let mut field = ClassField::new(&self.name, ty);
        field.offset = Some(self.offset);
        let Some(Struct {
            name,
            size,
            members,
        }) = &spelled.record
        else {
            return Ok((field, None));
        };
        field.ty.element.lanes = size / ty.element.size();
        let members = members.iter().map(|member| Ok(member.resolve(sources)?.0));
        let members = members.collect::<Result<_, Error>>()?;
        Ok((
            field,
            Some(Record {
                name: name.clone(),
                size: *size,
                members,
            }),
        ))
    }
}

/// The data members of a class, those of its bases first, with structs flattened.
pub fn members(metadata: &Metadata, class: Node) -> Vec<Member> {
    Reader::new(metadata, false).members(class)
}

/// A parameter or a result of this type. A pointer to what has no values to give points to bytes.
pub fn parameter(metadata: &Metadata, name: String, ty: Node, at: Line) -> Member {
    let is_pointer = |ty: &Node| POINTERS.contains(&tag(*ty));
    let pointer = ty.plain_type().filter(is_pointer);
    let plain = |text: &str| {
        Ok(Spelled {
            text: text.into(),
            record: None,
        })
    };
    let mut ty = match Reader::new(metadata, false).spell(Some(ty)) {
        _ if pointer.and_then(base).filter(is_pointer).is_some() => plain("unsigned*"),
        Ok(ty) if pointer.is_none() || ty.is_readable() => Ok(ty),
        _ if pointer.is_some() => plain("unsigned char*"),
        other => other,
    };
    // What one of our wrappers holds has no name of its own.
    if let Ok(Spelled {
        record: Some(record),
        ..
    }) = &mut ty
        && let [only] = &mut record.members[..]
        && only.name.is_empty()
    {
        only.name = "value".into();
    }
    Member {
        name,
        offset: 0,
        at,
        ty,
    }
}

struct Reader<'a> {
    metadata: &'a Metadata,
    /// Whether the members are those of an element, where a pointer is just a number.
    is_element: bool,
    members: Vec<Member>,
    visited: u32,
}

impl<'a> Reader<'a> {
    fn new(metadata: &'a Metadata, is_element: bool) -> Self {
        Self {
            metadata,
            is_element,
            members: Vec::new(),
            visited: 0,
        }
    }

    fn members(mut self, class: Node) -> Vec<Member> {
        self.add_all(class, "", 0, &Line::of(self.metadata, class), 0);
        self.members
    }

    fn add_all(&mut self, class: Node, prefix: &str, offset: u32, at: &Line, depth: u32) {
        let parts = Vec::from_iter(data_members(class));
        let is_ours = is_ours(self.metadata, class);
        // Our wrappers, such as `rptsize_t` and `std::array`, stand for what they hold.
        let is_wrapper = is_ours && parts.len() == 1;
        for part in &parts[..if tag(class) == "union_type" {
            parts.len().min(1)
        } else {
            parts.len()
        }] {
            let own = part
                .string("name")
                .filter(|_| !is_wrapper)
                .unwrap_or_default();
            let dot = if prefix.is_empty() || own.is_empty() {
                ""
            } else {
                "."
            };
            let name = format!("{prefix}{dot}{own}");
            let offset = offset.saturating_add(bytes(*part, "offset"));
            let at = match is_ours || tag(*part) == "inheritance" {
                true => at.clone(),
                false => Line::of(self.metadata, *part),
            };
            if part.has_flag("DIFlagBitField") {
                self.refuse(name, at, "it is a bit-field");
            } else if part.has_flag("DIFlagArtificial") || part.has_flag("DIFlagVirtual") {
                self.refuse(name, at, "the class has virtual functions or bases");
            } else if let Some(ty) = base(*part) {
                self.add(ty, name, offset, at, depth + 1);
            }
        }
    }

    fn add(&mut self, ty: Node, name: String, offset: u32, at: Line, depth: u32) {
        self.visited += 1;
        if self.visited > MAX_MEMBERS || depth > MAX_DEPTH {
            let problem =
                format!("the class has over {MAX_MEMBERS} members, or {MAX_DEPTH} levels");
            return self.refuse(name, at, &problem);
        }
        if self.is_struct(ty) {
            return self.add_all(ty, &name, offset, &at, depth);
        }
        let spelled = match array(ty) {
            None => self.spell(Some(ty)),
            Some((_, 0)) => return,
            Some((element, count)) if self.number(element).is_none() => {
                for index in 0..count {
                    let offset =
                        offset.saturating_add(index.saturating_mul(bytes(element, "size")));
                    self.add(
                        element,
                        format!("{name}[{index}]"),
                        offset,
                        at.clone(),
                        depth + 1,
                    );
                    if self.visited > MAX_MEMBERS {
                        break;
                    }
                }
                return;
            }
            Some((element, count)) => self
                .spell(Some(element))
                .map(|it| it.within("", &format!("[{count}]"))),
        };
        self.members.push(Member {
            name,
            offset,
            at,
            ty: spelled,
        });
    }

    fn refuse(&mut self, name: String, at: Line, problem: &str) {
        self.members.push(Member {
            name,
            offset: 0,
            at,
            ty: Err(problem.into()),
        });
    }

    fn is_struct(&self, ty: Node) -> bool {
        ["structure_type", "class_type", "union_type"].contains(&tag(ty))
            && self.poplar_template(ty).is_none()
            && self.number(ty).is_none()
    }

    fn poplar_template(&self, ty: Node) -> Option<String> {
        let name = bare_name(ty);
        let is_known = ["Input", "Output", "InOut", "Vector", "VectorList"].contains(&&*name);
        (is_known && is_ours(self.metadata, ty)).then_some(name)
    }

    /// The name of a number or a short vector.
    fn number(&self, ty: Node) -> Option<String> {
        let name = bare_name(ty);
        match (tag(ty), &*name) {
            ("enumeration_type", _) => base(ty).map_or(Some("int".into()), |it| it.string("name")),
            ("pointer_type" | "reference_type", _) if self.is_element => Some("unsigned".into()),
            (_, "quarter") if is_ours(self.metadata, ty) => Some(name),
            (_, "IeeeHalf") if is_ours(self.metadata, ty) => Some("half".into()),
            _ if ty.kind == "DIBasicType" || ty.has_flag("DIFlagVector") => {
                Speller::new(Style::Plain).ty(Some(ty))
            }
            _ => None,
        }
    }

    /// What is pointed to, or an edge's element, may be `void`, which counts in bytes.
    fn spell(&self, ty: Option<Node>) -> Result<Spelled, String> {
        let plain = |text: &str| {
            Ok(Spelled {
                text: text.into(),
                record: None,
            })
        };
        let Some(ty) = ty.and_then(Node::plain_type) else {
            return plain("unsigned char");
        };
        if let Some(number) = self.number(ty) {
            return plain(&number);
        }
        let name = Speller::new(Style::Plain).ty(Some(ty));
        let unknown = || {
            format!(
                "a field cannot hold `{}`",
                name.as_deref().unwrap_or("its type")
            )
        };
        if self.is_element {
            return Err(unknown());
        }
        if let Some(template) = self.poplar_template(ty) {
            return self.spell_template(&template, ty).ok_or_else(unknown)?;
        }
        if POINTERS.contains(&tag(ty)) {
            let target = ty.node("baseType");
            let qualifiers = std::iter::successors(target, |it| it.node("baseType"));
            let is_const = qualifiers
                .take(MAX_DEPTH as usize)
                .any(|it| tag(it) == "const_type");
            return Ok(self
                .spell(target)?
                .within(if is_const { "const " } else { "" }, "*"));
        }
        let size = bytes(ty, "size");
        if !self.is_struct(ty) || size == 0 {
            return Err(unknown());
        }
        let members = Self::new(self.metadata, true).members(ty);
        let natural = members.iter().filter_map(|member| {
            let align = member
                .ty
                .as_ref()
                .ok()?
                .text
                .parse::<FieldType>()
                .ok()?
                .element
                .align();
            Some(align)
        });
        let align = natural.fold(bytes(ty, "align").max(1), u32::max).min(8);
        let lanes = [
            "unsigned char",
            "unsigned short",
            "unsigned",
            "unsigned long long",
        ];
        Ok(Spelled {
            text: lanes[align.trailing_zeros().min(size.trailing_zeros()) as usize].into(),
            record: Some(Struct {
                name: name.unwrap_or_default(),
                size,
                members,
            }),
        })
    }

    fn spell_template(&self, template: &str, ty: Node) -> Option<Result<Spelled, String>> {
        let mut parameters = ty.list("templateParams");
        let mut item = match self.spell(parameters.next()?.node("type")) {
            Ok(item) => item,
            problem => return Some(problem),
        };
        // An edge's other arguments do not bear on the state.
        let mut rest = String::new();
        if template.starts_with("Vector") {
            for parameter in parameters.take(3) {
                rest += &format!(", {}", Speller::new(Style::Plain).argument(parameter)?);
            }
        } else if !item.text.contains('<')
            && item
                .record
                .as_ref()
                .is_some_and(|it| !it.size.min(8).is_power_of_two())
        {
            // One element would be aligned to its size, which this one cannot be.
            item = item.within("Vector<", ", ONE_PTR>");
        }
        Some(Ok(item.within(&format!("{template}<"), &format!("{rest}>"))))
    }
}

impl Spelled {
    fn is_readable(&self) -> bool {
        let mut members = self.record.iter().flat_map(|it| &it.members);
        self.text.parse::<FieldType>().is_ok()
            && members.all(|it| it.ty.as_ref().is_ok_and(Self::is_readable))
    }

    fn within(self, before: &str, after: &str) -> Self {
        Self {
            text: format!("{before}{}{after}", self.text),
            ..self
        }
    }
}

/// The bases and the members that take room.
fn data_members<'a>(class: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    let is_data = |it: &Node| {
        ["member", "inheritance"].contains(&tag(*it)) && !it.has_flag("DIFlagStaticMember")
    };
    class
        .list("elements")
        .filter(|it| it.kind == "DIDerivedType")
        .filter(is_data)
}

/// The elements of an array, and their number in all its dimensions.
fn array<'a>(ty: Node<'a>) -> Option<(Node<'a>, u32)> {
    if tag(ty) != "array_type" || ty.has_flag("DIFlagVector") {
        return None;
    }
    Some((
        base(ty)?,
        lengths(ty).into_iter().fold(1, u32::saturating_mul),
    ))
}

fn bytes(node: Node, field: &str) -> u32 {
    node.integer(field)
        .and_then(|bits| (bits / 8).try_into().ok())
        .unwrap_or(0)
}
