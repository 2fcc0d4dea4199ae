//! The `[fields]`, `[operands]` and `[arguments]` tables.

use std::iter::repeat_n;

use ipu_host::numbers::counted;
use ipu_isa::Address;
use ipu_isa::abi::{Access, DEFAULT_OVER_READ, FieldType, QuarterFormat, Scalar, Shape};

use super::contents::{self, DataFiles, List, Written};
use super::document::{Node, Table};
use super::members::Member;
use super::{Field, Located, Origin, class, fp8, inline, launch, record};
use crate::data::{Data, Grouping, Value};
use crate::error::{Result, choices};

pub(crate) const KEYS: &[&str] = &[
    "type", "data", "len", "random", "address", "table", "padding", "pack", "format", "offset",
];
/// More than any tile holds. It bounds what a case can make its reader allocate.
pub(super) const MAX_BYTES: usize = 1 << 20;

/// The most rows of one field that may have addresses of their own.
const MAX_PINNED_ROWS: usize = 1 << 14;

/// A plain value that the run leaves in registers.
pub(super) fn returned(name: Located<String>, ty: FieldType) -> Field {
    let (scalar, lanes) = (ty.element.scalar, ty.element.lanes as usize);
    let grouping = if lanes == 1 {
        Grouping::Single
    } else {
        Grouping::Flat
    };
    Field {
        name,
        ty,
        data: Data::collect(
            scalar,
            grouping,
            repeat_n(Value::from_bits(scalar, 0), lanes),
        ),
        origin: Origin::Returned,
        address: None,
        row_addresses: Vec::new(),
        table_address: None,
        padding: 0,
        offset: None,
        columns: Vec::new(),
        passing: None,
    }
}

pub(super) fn all(
    entries: &[Member],
    are_operands: bool,
    quarter: QuarterFormat,
    files: &DataFiles,
) -> Result<Vec<Field>> {
    let names: Vec<_> = entries.iter().map(|entry| entry.0.key).collect();
    let (mut fields, mut bytes) = (Vec::new(), 0);
    for entry in entries {
        let field = field(entry, &names, are_operands, quarter, files)?;
        bytes += field.data.bytes().len() + field.data.row_bytes().len();
        if bytes > 2 * MAX_BYTES {
            return field
                .name
                .fail("the fields up to this one take more memory than a tile has");
        }
        fields.push(field);
    }
    for field in &fields {
        let Origin::Packed(pointers) = &field.origin else {
            continue;
        };
        let mut pointers = pointers.iter().map(|&index| &fields[index]);
        if let Some(other) = pointers.find(|other| !matches!(other.ty.shape, Shape::Vector(_))) {
            let (name, other) = (&field.name.value, &other.name.value);
            return field
                .name
                .fail(format!("`{name}` packs `{other}`, which is not a pointer"));
        }
    }
    Ok(fields)
}

fn field(
    (node, declared): &Member,
    names: &[&str],
    is_operand: bool,
    quarter: QuarterFormat,
    files: &DataFiles,
) -> Result<Field> {
    if !node.is_table() {
        return Err(node.wrong("a table such as `{ type = \"float\", data = 2 }`"));
    }
    let table = node.table(KEYS)?;
    let mut ty = match (table.read("type", Node::parsed::<FieldType>)?, declared) {
        (Some(ty), _) => ty,
        (None, Some(declared)) => {
            let cure = format!("or give `{}` a `type` in the case", node.key);
            declared
                .ty
                .clone()
                .map_err(|error| class::cured(error, &cure))?
        }
        (None, None) => {
            return node
                .name()
                .fail(format!("`{}` needs a `type`, spelled as in C++", node.key));
        }
    };
    match &mut ty.element.scalar {
        Scalar::F8(format) => *format = table.read("format", fp8::format)?.unwrap_or(quarter),
        _ => table.forbid(&["format"], "here: only `quarter` data has one")?,
    }
    if let Shape::Value(_) = ty.shape {
        table.forbid(
            &["address", "padding"],
            "in a plain value, which has no data of its own",
        )?;
    }
    let origin = match table.get("pack") {
        Some(pack) => {
            table.forbid(&["data", "random"], "beside `pack`")?;
            Origin::Packed(packed(pack, &ty, names)?)
        }
        None if table.get("data").or(table.get("random")).is_some() => Origin::Given,
        None if ty.access == Access::Member && !is_operand => {
            return node.name().fail(format!("`{}` needs `data`", node.key));
        }
        None => Origin::Blank,
    };
    if !has_rows(&ty) {
        table.forbid(&["table"], "here: only a field with rows has one")?;
    }
    let record = declared.and_then(|it| it.record.as_ref());
    let (data, columns) = match record.filter(|_| table.get("type").is_none()) {
        Some(record) => record::read(node, &table, &ty, record, files)?,
        None => {
            let listed = is_operand
                .then(|| inline::listed(&table, &ty, files))
                .flatten();
            (
                listed.map_or_else(|| data(node, &table, &ty, files), Ok)?,
                Vec::new(),
            )
        }
    };
    let (address, row_addresses) = match table.get("address") {
        Some(node) if has_rows(&ty) && node.array().is_some() => {
            let rows = row_addresses(node, data.row_bytes().len())?;
            (rows.first().cloned(), rows)
        }
        node => (node.map(launch::address).transpose()?, Vec::new()),
    };
    let padding = table.read("padding", |node| node.integer(0..=MAX_BYTES as u32))?;
    Ok(Field {
        name: node.name(),
        ty,
        data,
        origin,
        address,
        row_addresses,
        table_address: table.read("table", launch::address)?,
        padding: padding.unwrap_or(DEFAULT_OVER_READ),
        offset: declared.and_then(|it| it.offset),
        columns,
        passing: declared.and_then(|it| it.passing.clone()),
    })
}

fn row_addresses(node: &Node, rows: usize) -> Result<Vec<Located<Address>>> {
    match node.list() {
        list if list.len() != rows => Err(node.wrong(&format!(
            "one address, or one for each row, and there are {rows}"
        ))),
        _ if rows > MAX_PINNED_ROWS => node.fail(format!(
            "at most {MAX_PINNED_ROWS} rows may have addresses of their own, not {rows}"
        )),
        list => list.iter().map(launch::address).collect(),
    }
}

fn packed(node: &Node, ty: &FieldType, names: &[&str]) -> Result<Vec<usize>> {
    if ty.shape != Shape::Value(1) || ty.element.size() != 8 || ty.element.scalar.is_float() {
        return node
            .name()
            .fail("packed pointers need a 64-bit integer type, such as `uint2`");
    }
    let index = |item: &Node| {
        let name = item.string()?;
        names
            .iter()
            .position(|&known| known == name)
            .ok_or_else(|| {
                let error = item.error(format!("there is no pointer `{name}` to pack"));
                error.help(choices(name, "names", names)).into()
            })
    };
    match &node.list()[..] {
        items @ ([_] | [_, _] | [_, _, _]) => items.iter().map(index).collect(),
        _ => Err(node.wrong("the names of one to three pointers")),
    }
}

fn has_rows(ty: &FieldType) -> bool {
    matches!(ty.shape, Shape::Nested { .. } | Shape::List { .. })
}

/// The number of values in each row, where the type or `len` says so.
pub(super) fn lengths(table: &Table, ty: &FieldType) -> Result<Option<Vec<usize>>> {
    let lanes = ty.element.lanes as usize;
    let fixed = match ty.shape {
        Shape::Value(count) => Some(count as usize),
        Shape::Scalar => Some(1),
        _ => None,
    };
    if let Some(count) = fixed {
        table.forbid(&["len"], "here: the type gives the length")?;
        return Ok(Some(vec![count * lanes]));
    }
    let length = |node: &Node| Ok(node.integer(0..=MAX_BYTES)? * lanes);
    table.read("len", |node| match (has_rows(ty), node.array()) {
        (true, Some(rows)) => rows.iter().map(length).collect(),
        (true, None) => Err(node.wrong("the length of each row here, such as `[4, 4, 2]`")),
        (false, _) => Ok(vec![length(node)?]),
    })
}

fn data(node: &Node, table: &Table, ty: &FieldType, files: &DataFiles) -> Result<Data> {
    let lengths = lengths(table, ty)?;
    let data = contents(node, table.get("data"), lengths, ty, files)?;
    match table.get("random") {
        Some(random) => {
            table.forbid(&["data"], "beside `random`")?;
            let values = contents::random(random, data.scalar(), 0)?;
            Ok(data.with_values(values))
        }
        None => Ok(data),
    }
}

/// The values that are `given` for the field at `node`, or else zeros.
pub(super) fn contents(
    node: &Node,
    given: Option<&Node>,
    lengths: Option<Vec<usize>>,
    ty: &FieldType,
    files: &DataFiles,
) -> Result<Data> {
    let (name, scalar) = (node.key, ty.element.scalar);
    let written = given
        .map(|data| contents::written(data, scalar, files))
        .transpose()?;
    let place = given.unwrap_or(node);
    if let (Some(_), Some(Written::List(list))) = (files.arrays, &written) {
        check_axes(place, name, ty, &list.shape)?;
    }
    let lengths = match (lengths, &written) {
        (Some(lengths), _) => lengths,
        (None, Some(Written::List(list))) if !has_rows(ty) => vec![list.count],
        (
            None,
            Some(Written::List(List {
                rows: Some(rows), ..
            })),
        ) => rows.clone(),
        (None, Some(Written::List(_))) => {
            return place.fail(format!(
                "`{name}` has rows; write an array of arrays, or give `len`"
            ));
        }
        (None, _) => {
            return node
                .name()
                .fail(format!("`{name}` needs `len`, or an array as `data`"));
        }
    };
    let (count, lanes) = (lengths.iter().sum::<usize>(), ty.element.lanes as usize);
    if count * scalar.size() as usize > MAX_BYTES {
        return node.name().fail(format!(
            "`{name}` has {count} values, more than a tile holds"
        ));
    }
    if let Some(odd) = lengths.iter().find(|length| !length.is_multiple_of(lanes)) {
        return place.fail(format!(
            "{odd} values do not make whole elements of {lanes} lanes"
        ));
    }
    let grouping = match ty.shape {
        Shape::Value(1) | Shape::Scalar if lanes == 1 => Grouping::Single,
        _ if has_rows(ty) => Grouping::Rows(lengths),
        _ => Grouping::Flat,
    };
    let blank = Data::new(scalar, grouping, vec![0; count * scalar.size() as usize]);
    match written {
        Some(written) => fit(place, name, written, &blank),
        None => Ok(blank),
    }
}

/// Refuses more axes than a field has. The lanes of short vectors may make one, and an array in the
/// vertex state may have any.
fn check_axes(node: &Node, name: &str, ty: &FieldType, shape: &[usize]) -> Result<()> {
    let lanes = ty.element.lanes as usize;
    let own = 1 + usize::from(has_rows(ty));
    let has_lanes = lanes > 1 && shape.len() == own + 1 && shape[own] == lanes;
    if shape.len() <= own || has_lanes || matches!(ty.shape, Shape::Value(2..)) {
        return Ok(());
    }
    let what = if has_rows(ty) {
        "rows of values"
    } else {
        "one axis at most"
    };
    node.fail(format!(
        "`{name}` takes {what}, and this has the shape {shape:?}"
    ))
}

/// Gives written values the grouping of `model`, whose number of values they must have.
pub(super) fn fit(node: &Node, name: &str, written: Written, model: &Data) -> Result<Data> {
    let count = model.values().len();
    match (written, model.grouping()) {
        (Written::Fill(value), _) => Ok(model.with_values(std::iter::repeat(value))),
        (Written::List(list), _) if list.count != count => {
            let (given, room) = (list.count, counted(count, "value"));
            node.fail(format!("`{name}` has room for {room}, not {given}"))
        }
        (
            Written::List(List {
                rows: Some(rows), ..
            }),
            Grouping::Rows(lengths),
        ) if rows != *lengths => node.fail(format!(
            "these rows have other lengths than those of `{name}`"
        )),
        (Written::List(list), _) => Ok(model.with_bytes(list.bytes)),
    }
}
