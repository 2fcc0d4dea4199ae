//! Fields whose elements are structs. A case gives and expects their data member by member.

use std::borrow::Cow;
use std::ops::Range;

use ipu_compiler::Record;
use ipu_isa::abi::{Access, ClassField, FieldType, Shape};

use super::contents::{self, DataFiles};
use super::document::{Node, Table};
use super::{Field, Located, Origin, field, members};
use crate::data::{Data, Output};
use crate::error::{Result, choices};

/// One member of all the structs of a field.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    /// Its name, such as `particles.x`, its type and its data.
    pub(crate) field: Field,
    /// Its bytes within a struct.
    bytes: Range<usize>,
    /// The size of a struct.
    stride: usize,
}

impl Column {
    fn new(field: Field, member: &ClassField, record: &Record) -> Self {
        let start = member.offset.unwrap_or(0) as usize;
        Self {
            bytes: start..start + field.ty.element.size() as usize,
            stride: record.size as usize,
            field,
        }
    }

    /// Puts the member into the bytes of the whole field.
    fn store(&self, structs: &mut [u8]) {
        let given = self.field.data.bytes().chunks(self.bytes.len());
        for (to, from) in structs.chunks_mut(self.stride).zip(given) {
            to[self.bytes.clone()].copy_from_slice(from);
        }
    }

    /// Picks the member out of the bytes of the whole field.
    pub(crate) fn output(&self, structs: &[u8]) -> Output {
        let bytes = (structs.chunks(self.stride)).flat_map(|it| &it[self.bytes.clone()]);
        Output {
            name: self.field.name.value.clone(),
            data: self.field.data.with_bytes(bytes.copied().collect()),
        }
    }
}

impl Field {
    /// Whether its elements are structs with bytes that belong to no member.
    pub(crate) fn has_padding(&self) -> bool {
        let used: usize = self.columns.iter().map(|it| it.bytes.len()).sum();
        self.columns.first().is_some_and(|it| used < it.stride)
    }
}

/// `fields`, with each field of structs replaced by its members.
pub(super) fn columns(fields: &[Field]) -> Cow<'_, [Field]> {
    if fields.iter().all(|field| field.columns.is_empty()) {
        return fields.into();
    }
    let parts = fields.iter().flat_map(|field| match &field.columns[..] {
        [] => vec![field.clone()],
        columns => columns.iter().map(|it| it.field.clone()).collect(),
    });
    parts.collect()
}

/// The bytes of the structs, and each member by itself.
pub(super) fn read(
    node: &Node,
    table: &Table,
    ty: &FieldType,
    record: &Record,
    files: &DataFiles,
) -> Result<(Data, Vec<Column>)> {
    let given = given(table, record)?;
    let names = Vec::from_iter(
        record
            .members
            .iter()
            .map(|it| format!("{}.{}", node.key, it.name)),
    );
    let values = |index: usize, counts: Option<&Vec<usize>>| {
        let ty = column_type(ty, &record.members[index]);
        let lengths = counts.map(|counts| scaled(counts, &ty));
        field::contents(
            &node.renamed(&names[index]),
            given.get(index),
            lengths,
            &ty,
            files,
        )
    };
    let per_struct = |lengths: Vec<usize>, ty: &FieldType| {
        Vec::from_iter(lengths.iter().map(|it| it / ty.element.lanes as usize))
    };
    let listed = given
        .iter()
        .position(|it| it.value.is_some_and(|it| it.is_array() || it.is_str()));
    let counts = match (field::lengths(table, ty)?, listed) {
        (Some(lengths), _) => per_struct(lengths, ty),
        (None, Some(index)) => {
            let lengths = values(index, None)?.rows().map(|row| row.len()).collect();
            per_struct(lengths, &column_type(ty, &record.members[index]))
        }
        (None, None) => {
            let problem = format!("`{}` needs `len`, or an array for a member", node.key);
            return node.name().fail(problem);
        }
    };
    let blank = field::contents(node, None, Some(scaled(&counts, ty)), ty, files)?;
    let (mut structs, mut columns) = (blank.bytes().to_vec(), Vec::new());
    for (index, member) in record.members.iter().enumerate() {
        let (ty, mut data) = (column_type(ty, member), values(index, Some(&counts))?);
        if let Some(random) = table.get("random") {
            data = data.with_values(contents::random(random, data.scalar(), index as u64)?);
        }
        let name = node.renamed(&names[index]).name();
        let field = Field {
            data,
            ..field::returned(name, ty)
        };
        let column = Column::new(field, member, record);
        column.store(&mut structs);
        columns.push(column);
    }
    Ok((blank.with_bytes(structs), columns))
}

/// The members of a struct that a function returns.
pub(super) fn returned(result: &Field, record: &Record) -> Vec<Column> {
    let column = |member: &ClassField| {
        let name = format!("{}.{}", result.name.value, member.name);
        let field = field::returned(result.name.with(name), column_type(&result.ty, member));
        Column::new(field, member, record)
    };
    record.members.iter().map(column).collect()
}

/// The struct `name` as one value, if `fields` have each of its members as a plain value, as those
/// of a vertex do.
pub(super) fn gathered(
    name: Located<String>,
    mut ty: FieldType,
    record: &Record,
    fields: &[Field],
) -> Option<Field> {
    (ty.shape, ty.access) = (Shape::Value(1), Access::Member);
    let mut whole = field::returned(name, ty);
    whole.origin = Origin::Given;
    whole.columns = returned(&whole, record);
    let mut bytes = whole.data.bytes().to_vec();
    for column in &mut whole.columns {
        let own = fields.iter().find(|it| {
            it.name.value == column.field.name.value
                && matches!(it.ty.shape, Shape::Value(_))
                && it.data.bytes().len() == column.bytes.len()
        })?;
        column.field.data = own.data.clone();
        column.store(&mut bytes);
    }
    whole.data = whole.data.with_bytes(bytes);
    Some(whole)
}

/// The member `name` of a struct that is one value in `fields`, as a field of its own.
pub(super) fn member(name: &str, fields: &[Field]) -> Option<Field> {
    let is_value = |it: &&Field| it.ty.shape == Shape::Value(1) && it.origin == Origin::Given;
    let mut columns = fields.iter().filter(is_value).flat_map(|it| &it.columns);
    let column = columns.find(|it| it.field.name.value == name)?;
    Some(Field {
        origin: Origin::Given,
        ..column.field.clone()
    })
}

/// The entry of `data` for each member, in order, or none if there is no `data`.
fn given<'a>(table: &Table<'a>, record: &'a Record) -> Result<Vec<Node<'a>>> {
    let Some(data) = table.get("data") else {
        return Ok(Vec::new());
    };
    table.forbid(&["random"], "beside `data`")?;
    let names = Vec::from_iter(record.members.iter().map(|it| &*it.name));
    if !data.is_table() {
        let example = Vec::from_iter(names.iter().map(|name| format!("{name} = [...]")));
        return Err(data.wrong(&format!(
            "the values of each member of `{}` here: `{{ {} }}`",
            record.name,
            example.join(", ")
        )));
    }
    let entries = members::flattened(data.entries()?, &names)?;
    if let Some(stray) = entries.iter().find(|it| !names.contains(&it.key)) {
        let error =
            (stray.name()).error(format!("`{}` has no member `{}`", record.name, stray.key));
        return Err(error.help(choices(stray.key, "members", &names)).into());
    }
    let entry = |name: &&str| match entries.iter().find(|it| it.key == *name) {
        Some(entry) => Ok(entry.clone()),
        None => data.fail(format!(
            "the member `{name}` of `{}` has no values",
            record.name
        )),
    };
    names.iter().map(entry).collect()
}

/// The type of the field, had its elements been this member. An array counts as lanes.
fn column_type(field: &FieldType, member: &ClassField) -> FieldType {
    let mut ty = *field;
    ty.element = member.ty.element;
    if let Shape::Value(count) = member.ty.shape {
        ty.element.lanes *= count;
    }
    ty
}

/// The values in rows of so many elements.
fn scaled(counts: &[usize], ty: &FieldType) -> Vec<usize> {
    Vec::from_iter(counts.iter().map(|it| it * ty.element.lanes as usize))
}
