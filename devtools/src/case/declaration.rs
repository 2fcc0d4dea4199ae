//! What the C++ of a case declares: the fields of its vertex, or the parameters of its function.

use std::sync::Arc;

use ipu_asm::{ClassDeclaration, Diagnostic, Excerpt, Files};
use ipu_compiler::{Class, Record};
use ipu_isa::abi::{FieldType, Passing, Shape, Storage, VertexClass, VertexKind};

use super::document::{Node, Table};
use super::{Case, Entry, Located, Returns, class, function};
use crate::build::{Recipe, cpp};
use crate::error::Result;
use crate::memo::Memo;

/// Those of one case file, by the code and the name of the class.
pub(crate) type Declarations = Memo<(Recipe, Option<String>), Result<Option<Arc<Declaration>>>>;

/// Something that the scanner may fail to read, for the case to supply.
type Readable<T> = std::result::Result<T, Box<Diagnostic>>;

/// A vertex class or a function.
#[derive(Clone, Debug)]
pub(crate) struct Declaration {
    /// Its qualified name, with every template argument.
    pub(crate) name: String,
    pub(crate) kind: Readable<VertexKind>,
    pub(crate) members: Vec<Declared>,
    pub(super) constraints: Vec<Located<String>>,
    /// What a function returns.
    pub(crate) result: Returns,
    /// Whether it comes from clang, and not from the scanner.
    pub(crate) is_compiled: bool,
}

/// A field or a parameter.
#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub(crate) name: String,
    pub(crate) ty: Readable<FieldType>,
    /// Its type as text.
    pub(crate) spelling: String,
    pub(super) at: Option<Excerpt>,
    pub(super) offset: Option<u32>,
    /// Its elements, if they are structs.
    pub(crate) record: Option<Record>,
    /// How it is passed, if it is a parameter that clang has seen.
    pub(super) passing: Option<Passing>,
}

/// Finds the declaration, if the case has one, and gives a vertex its full name and its kind.
pub(super) fn read(
    case: &mut Case,
    table: &Table,
    files: &dyn Files,
    known: &Declarations,
) -> Result<Option<Arc<Declaration>>> {
    let has_cpp = cpp::sources(case).next().is_some();
    let Some(vertex) = table.get("vertex").filter(|_| has_cpp) else {
        table.forbid(&["class"], "without `vertex` and a C++ file in `sources`")?;
        let find = || Ok(function::find(case, files)?.map(Arc::new));
        return known.get((Recipe::of(case), None), find);
    };
    let node = table.get("class").unwrap_or(vertex);
    let name = node.locate(node.string()?.to_owned());
    let key = (Recipe::of(case), Some(name.value.clone()));
    let find = || Ok(class::of_case(case, &name, table, files)?.map(Arc::new));
    let Some(class) = known.get(key, find)? else {
        return Ok(None);
    };
    let kind = match table.read("kind", Node::parsed)? {
        Some(kind) => kind,
        None => {
            (class.kind.clone()).map_err(|it| class::cured(it, "or give `kind` in the case"))?
        }
    };
    let name = match table.get("class") {
        Some(_) => vertex.string()?.to_owned(),
        None => class.name.clone(),
    };
    let name = Some(name);
    case.entry.value = Entry::Vertex { name, kind };
    Ok(Some(class))
}

impl From<ClassDeclaration> for Declaration {
    fn from(class: ClassDeclaration) -> Self {
        let members = class.fields.into_iter().map(|field| Declared {
            name: field.name,
            ty: field.ty,
            spelling: field.spelling,
            at: field.at,
            offset: None,
            record: None,
            passing: None,
        });
        let constraints = class.constraints.into_iter();
        Self {
            name: class.name,
            kind: class.kind,
            members: members.collect(),
            constraints: Vec::from_iter(constraints.map(|(value, at)| Located { value, at })),
            result: Returns::Nothing,
            is_compiled: false,
        }
    }
}

impl From<Class> for Declaration {
    fn from(Class { class, records, .. }: Class) -> Self {
        let members = class.fields().iter().map(|field| {
            let record = records.iter().find(|it| it.0 == field.name);
            Declared {
                offset: field.offset,
                record: record.map(|it| it.1.clone()),
                ..Declared::new(&field.name, field.ty)
            }
        });
        let constraints = class.constraints.iter().map(|sides| {
            let [left, right] = sides.map(|side| spelled(side, &class));
            format!("elem({left}) != elem({right})").into()
        });
        Self {
            kind: Ok(class.kind),
            members: members.collect(),
            constraints: constraints.collect(),
            name: class.name,
            result: Returns::Nothing,
            is_compiled: true,
        }
    }
}

impl Declared {
    pub(super) fn new(name: &str, ty: FieldType) -> Self {
        Self {
            name: name.to_owned(),
            ty: Ok(ty),
            spelling: crate::save::spelling::field_type(&ty),
            at: None,
            offset: None,
            record: None,
            passing: None,
        }
    }
}

/// One side of a constraint, as C++ spells it.
fn spelled(side: Storage, class: &VertexClass) -> String {
    let (Storage::Data(index) | Storage::Table(index)) = side;
    let field = &class.fields()[index];
    match (side, field.ty.shape) {
        (Storage::Data(_), Shape::Nested { .. } | Shape::List { .. }) => {
            format!("**{}", field.name)
        }
        _ => format!("*{}", field.name),
    }
}
