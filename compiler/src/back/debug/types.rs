//! Writes the types of LLVM's metadata as DWARF entries.

use foldhash::HashMap;
use gimli::write::{AttributeValue, Unit, UnitEntryId};
use gimli::{DwAt, DwAte, DwTag};

use crate::ir::{Node, NodeId};

const TAGS: [DwTag; 14] = [
    gimli::DW_TAG_typedef,
    gimli::DW_TAG_const_type,
    gimli::DW_TAG_volatile_type,
    gimli::DW_TAG_restrict_type,
    gimli::DW_TAG_pointer_type,
    gimli::DW_TAG_reference_type,
    gimli::DW_TAG_rvalue_reference_type,
    gimli::DW_TAG_array_type,
    gimli::DW_TAG_enumeration_type,
    gimli::DW_TAG_structure_type,
    gimli::DW_TAG_class_type,
    gimli::DW_TAG_union_type,
    gimli::DW_TAG_member,
    gimli::DW_TAG_inheritance,
];

const ENCODINGS: [DwAte; 7] = [
    gimli::DW_ATE_boolean,
    gimli::DW_ATE_float,
    gimli::DW_ATE_signed,
    gimli::DW_ATE_signed_char,
    gimli::DW_ATE_unsigned,
    gimli::DW_ATE_unsigned_char,
    gimli::DW_ATE_UTF,
];

fn tag(node: Node) -> DwTag {
    let text = node.text("tag");
    match node.kind {
        "DIBasicType" if text.is_none() => gimli::DW_TAG_base_type,
        "DISubroutineType" => gimli::DW_TAG_subroutine_type,
        _ => (TAGS.into_iter().find(|it| it.static_string() == text))
            .unwrap_or(gimli::DW_TAG_unspecified_type),
    }
}

pub(super) fn set_name(unit: &mut Unit, entry: UnitEntryId, name: &str) {
    let name = AttributeValue::String(name.replace('\0', "?").into());
    unit.get_mut(entry).set(gimli::DW_AT_name, name);
}

pub(super) fn set_number(unit: &mut Unit, entry: UnitEntryId, name: DwAt, number: Option<i128>) {
    if let Some(number) = number.and_then(|it| it.try_into().ok()) {
        unit.get_mut(entry).set(name, AttributeValue::Udata(number));
    }
}

/// The types that variables use. Each is filled in later, since they refer to each other.
#[derive(Default)]
pub(super) struct Types<'a> {
    entries: HashMap<NodeId, UnitEntryId>,
    pending: Vec<(Node<'a>, UnitEntryId)>,
}

impl<'a> Types<'a> {
    /// Gives an entry a type. With none, it is `void`.
    pub(super) fn set(&mut self, unit: &mut Unit, entry: UnitEntryId, ty: Option<Node<'a>>) {
        let Some((ty, id)) = ty.and_then(|it| Some((it, it.id?))) else {
            return;
        };
        let target = *self.entries.entry(id).or_insert_with(|| {
            let new = unit.add(unit.root(), tag(ty));
            self.pending.push((ty, new));
            new
        });
        unit.get_mut(entry)
            .set(gimli::DW_AT_type, AttributeValue::UnitRef(target));
    }

    pub(super) fn finish(mut self, unit: &mut Unit) {
        while let Some((ty, entry)) = self.pending.pop() {
            self.fill(unit, ty, entry);
        }
    }

    fn fill(&mut self, unit: &mut Unit, ty: Node<'a>, entry: UnitEntryId) {
        match ty.string("name").as_deref() {
            Some("__fp16" | "_Float16") => set_name(unit, entry, "half"),
            Some(_) => set_name(unit, entry, &ty.qualified_name()),
            None => {}
        }
        let size = ty.integer("size").map(|bits| bits / 8);
        set_number(unit, entry, gimli::DW_AT_byte_size, size);
        let encoding = ty.text("encoding");
        if let Some(known) = ENCODINGS
            .into_iter()
            .find(|it| it.static_string() == encoding)
        {
            unit.get_mut(entry)
                .set(gimli::DW_AT_encoding, AttributeValue::Encoding(known));
        }
        for (flag, name) in [
            ("DIFlagFwdDecl", gimli::DW_AT_declaration),
            ("DIFlagVector", gimli::DW_AT_GNU_vector),
        ] {
            if ty.has_flag(flag) {
                unit.get_mut(entry).set(name, AttributeValue::Flag(true));
            }
        }
        let mut innermost = entry;
        for (index, element) in ty.list("elements").enumerate() {
            match element.kind {
                "DISubrange" => {
                    // Each further dimension is an array of its own.
                    if index > 0 {
                        let inner = unit.add(unit.root(), gimli::DW_TAG_array_type);
                        let outer = unit.get_mut(std::mem::replace(&mut innermost, inner));
                        outer.set(gimli::DW_AT_type, AttributeValue::UnitRef(inner));
                    }
                    let range = unit.add(innermost, gimli::DW_TAG_subrange_type);
                    set_number(unit, range, gimli::DW_AT_count, element.integer("count"));
                }
                "DIEnumerator" => {
                    let own = unit.add(entry, gimli::DW_TAG_enumerator);
                    set_name(unit, own, &element.string("name").unwrap_or_default());
                    let value = AttributeValue::Sdata(element.integer("value").unwrap_or(0) as i64);
                    unit.get_mut(own).set(gimli::DW_AT_const_value, value);
                }
                _ => self.member(unit, entry, element),
            }
        }
        self.set(unit, innermost, ty.node("baseType"));
    }

    /// A virtual base is left out, since it has no fixed offset.
    fn member(&mut self, unit: &mut Unit, whole: UnitEntryId, member: Node<'a>) {
        let tag = tag(member);
        if ![gimli::DW_TAG_member, gimli::DW_TAG_inheritance].contains(&tag)
            || member.has_flag("DIFlagStaticMember")
            || member.has_flag("DIFlagVirtual")
        {
            return;
        }
        let (entry, bit) = (unit.add(whole, tag), member.integer("offset").unwrap_or(0));
        if let Some(name) = member.string("name") {
            set_name(unit, entry, &name);
        }
        self.set(unit, entry, member.node("baseType"));
        if member.has_flag("DIFlagBitField") {
            set_number(unit, entry, gimli::DW_AT_data_bit_offset, Some(bit));
            set_number(unit, entry, gimli::DW_AT_bit_size, member.integer("size"));
        } else {
            set_number(
                unit,
                entry,
                gimli::DW_AT_data_member_location,
                Some(bit / 8),
            );
        }
    }
}
