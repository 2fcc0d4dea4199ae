//! What the checkers are told of a variable, from its debug information.
//!
//! A description has a line each for the name, the file, the line's number and the type. A type is
//! `value SIZE`, `array LENGTH TYPE`, or `record SIZE COUNT` and for each member `NAME OFFSET TYPE`.

use crate::back::BUILT_IN;
use crate::ir::{Metadata, Node, NodeId};

/// How many types one description may spell out, since it takes room on the tile.
const MOST_TYPES: u32 = 64;

/// A variable of the user's.
pub struct Variable {
    pub description: String,
    pub size: u32,
    pub has_array: bool,
    /// Whether it has a value from the start, as an argument or a closure does.
    pub starts_set: bool,
    pub is_argument: bool,
}

impl Variable {
    pub fn read(metadata: &Metadata, id: NodeId) -> Option<Self> {
        let node = metadata.node(id)?;
        let is_ours = |node| (metadata.place(node)).is_some_and(|it| it.file.starts_with(BUILT_IN));
        let place = metadata.place(node).filter(|_| !is_ours(node))?;
        let (name, ty) = (node.string("name")?, node.node("type")?.plain_type()?);
        let mut speller = Speller {
            room: MOST_TYPES,
            has_array: false,
        };
        let spelled = speller.spell(ty);
        let is_closure = ty.text("tag") == Some("DW_TAG_class_type") && ty.text("name").is_none();
        let is_argument = node.text("arg").is_some();
        Some(Self {
            description: format!("{name}\n{}\n{}\n{spelled}", place.file, place.line),
            size: bytes(ty, "size"),
            has_array: speller.has_array,
            starts_set: is_argument || is_closure || is_ours(ty) && ty.has_flag("DIFlagNonTrivial"),
            is_argument,
        })
        .filter(|it| it.size > 0)
    }
}

fn bytes(node: Node, field: &str) -> u32 {
    let bits = node.integer(field).unwrap_or(0);
    (bits / 8).try_into().unwrap_or(0)
}

struct Speller {
    room: u32,
    has_array: bool,
}

impl Speller {
    fn spell(&mut self, ty: Node) -> String {
        let size = bytes(ty, "size");
        let Some(room) = self.room.checked_sub(1) else {
            // What is left out may hold an array.
            self.has_array = true;
            return format!("value {size}");
        };
        self.room = room;
        let base = |node: Node<'_>, this: &mut Self| {
            Some(this.spell(node.node("baseType")?.plain_type()?))
        };
        let spelled = match ty.text("tag") {
            Some("DW_TAG_array_type") if !ty.has_flag("DIFlagVector") => {
                self.has_array = true;
                let lengths = ty.list("elements").map(|it| it.integer("count"));
                let lengths = lengths.map(|it| format!("array {} ", it.unwrap_or(0).max(0)));
                base(ty, self).map(|element| String::from_iter(lengths) + &element)
            }
            Some("DW_TAG_structure_type" | "DW_TAG_class_type" | "DW_TAG_union_type") => {
                let members = ty.list("elements").filter(|it| {
                    matches!(it.text("tag"), Some("DW_TAG_member" | "DW_TAG_inheritance"))
                        && !["DIFlagStaticMember", "DIFlagBitField", "DIFlagVirtual"]
                            .iter()
                            .any(|flag| it.has_flag(flag))
                });
                let members = Vec::from_iter(members.filter_map(|member| {
                    // A base class, or the items of a `std::array`, add nothing to a name.
                    let name = member.string("name").filter(|it| !it.starts_with("__"));
                    let name = name.map_or("-".into(), |it| it.replace(' ', "_"));
                    let ty = base(member, self)?;
                    Some(format!(" {name} {} {ty}", bytes(member, "offset")))
                }));
                Some(format!(
                    "record {size} {}{}",
                    members.len(),
                    members.concat()
                ))
            }
            _ => None,
        };
        spelled.unwrap_or_else(|| format!("value {size}"))
    }
}
