//! What a case adds to one statement on one worker: more statements, and all six workers.

use ipu_isa::WORKERS;
use ipu_isa::abi::{FieldType, Shape, VertexKind};

use super::contents::{self, DataFiles, Written};
use super::document::{Node, Table};
use super::{Case, Entry, Field, Located, Origin, unlisted};
use crate::data::{Data, Grouping};
use crate::error::Result;

/// The most statements or vertices in one sequence.
pub(super) const MAX_STEPS: usize = 64;

/// How the inline statements of a case run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Statements {
    /// Their numbers in the order of the run, if there are several.
    pub sequence: Vec<usize>,
    /// Whether all six workers run them.
    pub on_all_workers: bool,
}

/// Where a pointer operand points, in bytes from the start of its data.
#[derive(Clone, Debug)]
pub(crate) struct Offset {
    pub(crate) field: usize,
    pub(crate) by_worker: [u32; WORKERS],
}

/// The items of `asm` or `vertex`.
pub(super) fn steps<'a>(node: &Node<'a>) -> Result<Vec<Node<'a>>> {
    match node.list() {
        list if (1..=MAX_STEPS).contains(&list.len()) => Ok(list),
        _ => Err(node.wrong(&format!("a list of 1 to {MAX_STEPS} items"))),
    }
}

fn numbers(node: &Node) -> Result<Vec<usize>> {
    let steps = steps(node)?;
    steps.iter().map(|it| it.integer(1..=1_000_000)).collect()
}

/// The first statement of `asm`.
pub(super) fn entry(node: &Node) -> Result<Located<Entry>> {
    Ok(node.locate(Entry::Statement(numbers(node)?[0])))
}

impl Statements {
    pub(super) fn read(table: &Table) -> Result<Self> {
        let Some(numbers) = table.read("asm", numbers)? else {
            return Ok(Self::default());
        };
        let kind = table.read("kind", |node| match node.parsed() {
            Ok(kind @ (VertexKind::Worker | VertexKind::Multi)) => Ok(kind),
            _ => Err(node.wrong("`worker` or `multi` beside `asm`")),
        })?;
        Ok(Self {
            sequence: Some(numbers).filter(|it| it.len() > 1).unwrap_or_default(),
            on_all_workers: kind == Some(VertexKind::Multi),
        })
    }
}

/// A count of the elements of `field`, as bytes. A pointer may point just past its data.
pub(super) fn offset(node: &Node, field: &Field) -> Result<u32> {
    let (size, first_row) = (field.ty.element.size(), field.data.row_bytes());
    let len = first_row.first().map_or(0, |row| row.len() as u32) / size;
    Ok(node.integer(0..=len)? * size)
}

/// The data of a plain operand, if `table` lists a value for each worker.
pub(super) fn listed(table: &Table, ty: &FieldType, files: &DataFiles) -> Option<Data> {
    let node = table.get("data").filter(|_| ty.shape == Shape::Value(1))?;
    let (scalar, lanes) = (ty.element.scalar, ty.element.lanes as usize);
    match contents::written(node, scalar, files).ok()? {
        Written::List(list) if list.count == WORKERS * lanes => {
            Some(Data::new(scalar, by_worker(lanes), list.bytes))
        }
        _ => None,
    }
}

fn by_worker(lanes: usize) -> Grouping {
    match lanes {
        1 => Grouping::Flat,
        _ => Grouping::Rows(vec![lanes; WORKERS]),
    }
}

impl Field {
    /// Whether it is a plain operand with a value for each worker.
    pub(crate) fn is_by_worker(&self) -> bool {
        self.ty.shape == Shape::Value(1)
            && self.data.bytes().len() == WORKERS * self.ty.element.size() as usize
    }

    /// The bytes of its value on this worker.
    pub(crate) fn bytes_on(&self, worker: usize) -> &[u8] {
        let (bytes, size) = (self.data.bytes(), self.ty.element.size() as usize);
        match self.is_by_worker() {
            true => &bytes[worker * size..][..size],
            false => bytes,
        }
    }

    fn repeat_for_workers(&mut self) {
        if self.ty.shape == Shape::Value(1) && !self.is_by_worker() {
            let grouping = by_worker(self.ty.element.lanes as usize);
            let bytes = self.data.bytes().repeat(WORKERS);
            self.data = Data::new(self.data.scalar(), grouping, bytes);
        }
    }
}

/// Reads the `offset` of each pointer in `entries`. On six workers, each gets its own random values
/// and its own results.
pub(super) fn complete(case: &mut Case, entries: &[&Node], files: &DataFiles) -> Result<()> {
    let is_multi = case.statements.on_all_workers;
    let needs_multi = |place: Located<String>| {
        let error = place.error(format!(
            "`{}` has a value for each of six workers",
            place.value
        ));
        Err(error
            .help("write `kind = \"multi\"` to run the statement on all of them")
            .into())
    };
    for (index, (entry, field)) in entries.iter().zip(&mut case.fields).enumerate() {
        let table = Table::of(entry.entries()?);
        let is_value = matches!(field.ty.shape, Shape::Value(_));
        if is_value || !matches!(case.entry.value, Entry::Statement(_)) {
            table.forbid(&["offset"], "here: only a pointer operand has one")?;
        }
        if field.is_by_worker() && !is_multi {
            return needs_multi(entry.name());
        }
        if let Some(random) = table.get("random").filter(|_| is_value && is_multi) {
            field.repeat_for_workers();
            field.data =
                (field.data).with_values(contents::random(random, field.data.scalar(), 0)?);
        }
        let Some(node) = table.get("offset") else {
            continue;
        };
        let offsets = table.each("offset", |item| offset(item, field))?;
        let by_worker = match (&offsets[..], <[u32; WORKERS]>::try_from(&offsets[..])) {
            (&[only], _) => [only; WORKERS],
            (_, Ok(all)) if is_multi => all,
            (_, Ok(_)) => return needs_multi(entry.name()),
            _ => return Err(node.wrong("one number, or one for each of six workers")),
        };
        case.offsets.push(Offset {
            field: index,
            by_worker,
        });
    }
    if is_multi {
        let operands = unlisted::statement(case, files.files).map(|it| it.operands);
        let written = Vec::from_iter(operands.into_iter().flatten().filter(|it| it.is_written()));
        for field in &mut case.fields {
            if field.origin == Origin::Returned
                || written.iter().any(|it| it.name == field.name.value)
            {
                field.repeat_for_workers();
            }
        }
    }
    Ok(())
}
