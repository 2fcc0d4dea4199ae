//! `vertex = ["A", "B"]`: several vertices that run in order on the fields of one case.

use std::sync::Arc;

use ipu_asm::{Diagnostic, Files};
use ipu_isa::abi::{Access, FieldType, Shape, Storage};

use super::declaration::{self, Declaration, Declarations, Declared};
use super::document::{Node, Table};
use super::{Case, Entry, Field, Located, Returns, class, inline, members, metadata, sources};
use crate::error::{Result, choices};

/// One vertex of a sequence.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// The vertex by itself, with its own names and types for the fields.
    pub(crate) case: Case,
    /// For each of its fields, the position of the shared one that it is connected to.
    pub(crate) shared: Vec<usize>,
}

/// A step whose fields have not been read.
struct Plan {
    case: Case,
    class: Option<Arc<Declaration>>,
    /// The name of each of its fields, and of the shared one.
    links: Vec<(String, Located<String>)>,
    /// Whether it takes every entry, only because nothing says which of them it uses.
    takes_all: bool,
}

/// The steps of a case, before its fields have been read.
pub(super) struct Plans(Vec<Plan>);

/// The entry of the first vertex that `node` lists.
pub(super) fn entry(node: &Node) -> Result<Located<Entry>> {
    step_entry(&step_table(&inline::steps(node)?[0])?.0)
}

/// The keys of a step as those of a case with one vertex, and its connections.
fn step_table<'a>(node: &Node<'a>) -> Result<(Vec<Node<'a>>, Option<Node<'a>>)> {
    if !node.is_table() {
        return Ok((vec![node.clone()], None));
    }
    let table = node.table(&["name", "kind", "class", "fields"])?;
    let Some(name) = table.get("name") else {
        return node.fail("this vertex needs a `name`");
    };
    let rest = ["kind", "class"]
        .into_iter()
        .filter_map(|key| table.get(key).cloned());
    let keys = [name.renamed("vertex")].into_iter().chain(rest);
    Ok((keys.collect(), table.get("fields").cloned()))
}

fn step_entry(keys: &[Node]) -> Result<Located<Entry>> {
    let name = Some(keys[0].string()?.to_owned());
    let kind = Table::of(keys.to_vec()).read("kind", Node::parsed)?;
    let kind = kind.unwrap_or_default();
    Ok(keys[0].locate(Entry::Vertex { name, kind }))
}

impl Plans {
    /// `None` unless `vertex` is a list.
    pub(super) fn read(
        case: &Case,
        table: &Table,
        files: &dyn Files,
        known: &Declarations,
    ) -> Result<Option<Self>> {
        let Some(list) = table.get("vertex").filter(|node| node.array().is_some()) else {
            return Ok(None);
        };
        table.forbid(&["class", "launch"], "beside a list of vertices")?;
        let entries = table.read("fields", Node::entries)?.unwrap_or_default();
        let plan = |node: &Node| {
            let (mut keys, connections) = step_table(node)?;
            // The case's own `kind` serves the steps that have none.
            keys.extend(
                ["kind", "fields"]
                    .iter()
                    .filter_map(|key| table.get(key).cloned()),
            );
            let mut case = case.clone();
            case.entry = step_entry(&keys)?;
            let class = declaration::read(&mut case, &Table::of(keys), files, known)?;
            let links = match &class {
                Some(class) => declared_links(class, connections.as_ref(), &case)?,
                None => listed_links(connections.as_ref(), &entries)?,
            };
            let takes_all = class.is_none() && connections.is_none() && list.list().len() > 1;
            Ok(Plan {
                case,
                class,
                links,
                takes_all,
            })
        };
        let plans = inline::steps(list)?
            .iter()
            .map(plan)
            .collect::<Result<_>>()?;
        Ok(Some(Self(plans)))
    }

    /// The shared fields, as if one class declared them all.
    pub(super) fn shared_class(&self, case: &Case) -> Result<Declaration> {
        let mut members: Vec<Declared> = Vec::new();
        for plan in &self.0 {
            for (position, (_, shared)) in plan.links.iter().enumerate() {
                let declared = plan.class.as_ref().map(|it| it.members[position].clone());
                let mut declared = declared.unwrap_or_else(|| untyped(shared));
                (declared.name, declared.offset) = (shared.value.clone(), None);
                match members.iter_mut().find(|it| it.name == shared.value) {
                    None => members.push(declared),
                    Some(known) => match (&mut known.ty, &declared.ty) {
                        (Ok(ty), Ok(other)) => *ty = joined(*ty, *other, shared)?,
                        (Err(_), Ok(_)) => *known = declared,
                        (_, Err(_)) => {}
                    },
                }
            }
        }
        Ok(Declaration {
            name: Vec::from_iter(self.0.iter().map(|it| it.case.class().name)).join(", "),
            kind: Ok(case.class().kind),
            members,
            constraints: Vec::new(),
            result: Returns::Nothing,
            is_compiled: false,
        })
    }

    /// Gives `case`, whose fields have been read, its steps.
    pub(super) fn connect(self, case: &mut Case, files: &dyn Files) -> Result<()> {
        let target = sources::target_of(case, files)?;
        for Plan {
            case: mut own,
            class,
            links,
            takes_all,
        } in self.0
        {
            let mut shared = Vec::new();
            for (position, (name, link)) in links.iter().enumerate() {
                let index = case
                    .fields
                    .iter()
                    .position(|it| it.name.value == link.value);
                let index = index.expect("each link is a member of the shared class");
                let mut field = case.fields[index].clone();
                field.name.value.clone_from(name);
                if let Some(declared) = class.as_ref().map(|it| &it.members[position]) {
                    field.offset = declared.offset;
                    if let Ok(ty) = declared.ty {
                        case.fields[index].ty = joined(field.ty, ty, link)?;
                        (field.ty.access, field.ty.shape) = (ty.access, ty.shape);
                    }
                } else if field.ty.access == Access::Output
                    && (takes_all || case.steps.iter().any(|it| it.shared.contains(&index)))
                {
                    // The type is that of the whole sequence, so another vertex may be the writer.
                    field.ty.access = Access::InOut;
                }
                if case.scratch.contains(&link.value) {
                    own.scratch.push(name.clone());
                }
                if case.intended_races.contains(&link.value) {
                    own.intended_races.push(name.clone());
                }
                own.fields.push(field);
                shared.push(index);
            }
            let everywhere = case.intended_races.iter().filter(|name| *name == "*");
            own.intended_races.extend(everywhere.cloned());
            let mut step = Step { case: own, shared };
            if let Some(class) = class {
                step.constrain(case, &class)?;
                if class.is_compiled {
                    metadata::add(&mut step.case, target);
                    step.share_metadata(case);
                }
            }
            case.steps.push(step);
        }
        case.entry.value = case.steps[0].case.entry.value.clone();
        Ok(())
    }
}

impl Case {
    /// The names of its vertices, if `vertex` is a list.
    pub fn sequence(&self) -> Vec<String> {
        Vec::from_iter(self.steps.iter().map(|step| step.case.class().name))
    }
}

impl Step {
    /// Puts the constraints of its class on the shared fields.
    fn constrain(&self, case: &mut Case, declaration: &Declaration) -> Result<()> {
        let mut class = self.case.class();
        for text in &declaration.constraints {
            let sides = class::constrain(&mut class, text)?.map(|side| match side {
                Storage::Data(index) => Storage::Data(self.shared[index]),
                Storage::Table(index) => Storage::Table(self.shared[index]),
            });
            if sides[0] == sides[1] {
                return self.case.entry.fail(format!(
                    "`{}` needs `{}`, and both sides are connected to one field",
                    class.name, text.value
                ));
            }
            case.constraints.push((sides, text.clone()));
        }
        Ok(())
    }

    /// Connects the metadata of its `quarter` fields, which follows its declared fields.
    fn share_metadata(&mut self, case: &mut Case) {
        for added in &self.case.fields[self.shared.len()..] {
            let is_owner = |it: &Field| members::is_within(&added.name.value, &it.name.value);
            let owner = self.case.fields.iter().position(is_owner).unwrap_or(0);
            let owner = &case.fields[self.shared[owner]];
            let name = format!("{}{}", owner.name.value, metadata::SUFFIX);
            let known = case.fields.iter().position(|it| it.name.value == name);
            self.shared.push(known.unwrap_or(case.fields.len()));
            if known.is_none() {
                let mut field = added.clone();
                if owner.ty.access.is_writable() {
                    field.ty.access = Access::InOut;
                    case.scratch.push(name.clone());
                }
                (field.name.value, field.offset) = (name, None);
                case.fields.push(field);
            }
        }
    }
}

/// Each member of a class is connected to the field of its name, unless `connections` names another.
fn declared_links(
    class: &Declaration,
    connections: Option<&Node>,
    case: &Case,
) -> Result<Vec<(String, Located<String>)>> {
    let own = |it: &Declared| (it.name.clone(), case.entry.with(it.name.clone()));
    let mut links = Vec::from_iter(class.members.iter().map(own));
    for node in connections
        .map(Node::entries)
        .transpose()?
        .unwrap_or_default()
    {
        let (key, shared) = (node.key, node.string()?);
        let is_meant = |name: &str| name == key || members::is_within(name, key);
        if !links.iter().any(|link| is_meant(&link.0)) {
            let names = Vec::from_iter(class.members.iter().map(|it| &*it.name));
            let error = (node.name()).error(format!("`{}` has no field `{key}`", class.name));
            return Err(error.help(choices(key, "fields", &names)).into());
        }
        for (name, link) in links.iter_mut().filter(|link| is_meant(&link.0)) {
            *link = node.locate(format!("{shared}{}", &name[key.len()..]));
        }
    }
    Ok(links)
}

/// A vertex without a class takes the fields that `connections` lists, or else all of them.
fn listed_links(
    connections: Option<&Node>,
    entries: &[Node],
) -> Result<Vec<(String, Located<String>)>> {
    let Some(connections) = connections else {
        return Ok(Vec::from_iter(
            entries.iter().map(|it| (it.key.to_owned(), it.name())),
        ));
    };
    let names = Vec::from_iter(entries.iter().map(|it| it.key));
    let link = |node: &Node| {
        let shared = node.string()?;
        if !names.contains(&shared) {
            let error = node.error(format!("there is no field `{shared}`"));
            return Err(error.help(choices(shared, "fields", &names)).into());
        }
        let name = if connections.is_table() {
            node.key
        } else {
            shared
        };
        Ok((name.to_owned(), node.locate(shared.to_owned())))
    };
    match connections.is_table() {
        true => connections.entries()?.iter().map(link).collect(),
        false => connections.list().iter().map(link).collect(),
    }
}

/// A field that no class declares.
fn untyped(name: &Located<String>) -> Declared {
    let error: Diagnostic = name.error(format!(
        "`{}` needs a `type`, spelled as in C++",
        name.value
    ));
    Declared {
        name: name.value.clone(),
        ty: Err(error.into()),
        spelling: String::new(),
        at: None,
        offset: None,
        record: None,
        passing: None,
    }
}

/// The type of a shared field that is `first` so far, and that a later vertex takes as `next`.
fn joined(first: FieldType, next: FieldType, name: &Located<String>) -> Result<FieldType> {
    let is_flat = |ty: FieldType| matches!(ty.shape, Shape::Scalar | Shape::Vector(_));
    let is_quarter = |ty: FieldType| ty.element.scalar.is_float() && ty.element.size() == 1;
    let is_alike = first.element == next.element || is_quarter(first) && is_quarter(next);
    let shape = match first.shape {
        shape if is_alike && shape == next.shape => shape,
        shape if is_alike && is_flat(first) && is_flat(next) => {
            let (align, interleaved) = (
                first.data_align().max(next.data_align()),
                first.is_interleaved() || next.is_interleaved(),
            );
            // One element stays one element, unless it needs more than its own alignment.
            let is_plain = align == first.element.align() && !interleaved;
            match (shape, next.shape) {
                (Shape::Scalar, _) | (_, Shape::Scalar) if is_plain => Shape::Scalar,
                _ => span(align, interleaved),
            }
        }
        _ => {
            let [first, next] = [first, next].map(|ty| crate::save::spelling::field_type(&ty));
            let error = name.error(format!(
                "`{}` cannot be both `{first}` and `{next}`",
                name.value
            ));
            let help = "connect one of them to another field, as in `{ name = \"B\", fields = { x = \"other\" } }`";
            return Err(error.help(help).into());
        }
    };
    let mut joined = first;
    joined.shape = shape;
    if first.access == Access::Input && next.access.is_writable() {
        joined.access = Access::InOut;
    }
    Ok(joined)
}

fn span(align: u32, interleaved: bool) -> Shape {
    let plain = "Input<Vector<float>>".parse::<FieldType>();
    let mut shape = plain.expect("this is a type").shape;
    if let Shape::Vector(vector) = &mut shape {
        (vector.align, vector.interleaved) = (align, interleaved);
    }
    shape
}
