//! The arguments and the result of a case's function, and their agreement with its declaration.

use ipu_asm::Files;
use ipu_compiler::{Function, Passed};
use ipu_host::numbers::counted;
use ipu_isa::abi::{Access, Element, FieldType, Passing, Scalar, Shape, VertexKind};

use super::class::Assembled;
use super::declaration::Declared;
use super::document::{Node, Table};
use super::members::{Member, has_type};
use super::{Case, Declaration, Entry, Field, Located, field, mangled, record};
use crate::build::cpp::{self, Units};
use crate::build::entry;
use crate::error::Result;
use crate::save::spelling::parameter_type;

/// The name of a function's result among the outputs.
const RESULT: &str = "result";

/// What a declaration says of the result.
#[derive(Clone, Debug)]
pub(crate) enum Returns {
    /// It says nothing, as most mangled names do.
    Unknown,
    Nothing,
    Value(Box<Declared>),
}

impl Returns {
    /// A pointer is shown as its address.
    pub(super) fn of(declared: Declared) -> Self {
        Self::Value(Box::new(match &declared.ty {
            Ok(ty) if ty.shape != Shape::Value(1) => Declared::new(RESULT, spelled("unsigned")),
            _ => declared,
        }))
    }
}

fn spelled(text: &str) -> FieldType {
    text.parse().expect("the type is well spelled")
}

/// From the C++ if that defines the function, or else from a mangled name.
pub(crate) fn find(case: &Case, files: &dyn Files) -> Result<Option<Declaration>> {
    let Entry::Function { name, .. } = &case.entry.value else {
        return Ok(None);
    };
    let assembled = match cpp::sources(case).next() {
        Some(_) => Assembled::of(case, files)?,
        None => None,
    };
    if let Some(Assembled { target, objects }) = assembled {
        let is_assembly = entry::defined(&case.entry, &objects).is_some();
        match Units::open(case, target, files).and_then(|units| units.function(name)) {
            Ok(Some(function)) if !is_assembly || function.symbol == *name => {
                return Ok(Some(function.into()));
            }
            Ok(None) if objects.is_empty() => {
                return (case.entry).fail(format!("the C++ defines no function `{name}`"));
            }
            // A function of assembly needs no clang.
            Err(error) if !is_assembly => return Err(error),
            _ => {}
        }
    }
    mangled::declaration(name).or_else(|problem| case.entry.fail(problem))
}

impl From<Function> for Declaration {
    fn from(function: Function) -> Self {
        let result = function.result.map(|ty| (RESULT.to_owned(), ty));
        let all = function.parameters.iter().chain(&result);
        let mut members = Vec::from_iter(all.zip(function.passed).map(|((name, ty), passed)| {
            let Passed {
                passing, record, ..
            } = passed;
            let spelling = match (&record, ty.shape) {
                (None, _) => parameter_type(ty),
                (Some(record), Shape::Value(_)) => record.name.clone(),
                (Some(record), _) => format!("{}*", record.name),
            };
            Declared {
                spelling,
                record,
                passing: Some(passing),
                ..Declared::new(name, *ty)
            }
        }));
        Self {
            result: (result.and_then(|_| members.pop())).map_or(Returns::Nothing, Returns::of),
            name: function.name,
            kind: Ok(VertexKind::Worker),
            members,
            constraints: Vec::new(),
            is_compiled: true,
        }
    }
}

/// Pairs the arguments with the parameters by their order alone.
pub(super) fn by_position<'a>(
    entries: Vec<Node<'a>>,
    declaration: &'a Declaration,
    entry: &Located<Entry>,
) -> Result<Vec<Member<'a>>> {
    let parameters = &declaration.members;
    let are_typed = entries.iter().all(has_type);
    // A mangled name tells neither how many words a class takes, nor of `this`, nor of the address
    // for a large result.
    let has_class = parameters.iter().any(|it| it.ty.is_err());
    let hidden = entries.first().is_some_and(is_pointer) && entries.len() == parameters.len() + 1;
    let skipped = match entries.len() == parameters.len() {
        true => 0,
        false if !declaration.is_compiled && are_typed && has_class => entries.len(),
        false if !declaration.is_compiled && are_typed && hidden => 1,
        false => {
            let types = Vec::from_iter(parameters.iter().map(|it| &*it.spelling));
            let (name, given) = (&declaration.name, counted(entries.len(), "argument"));
            let problem = format!("the case gives {given} to `{name}({})`", types.join(", "));
            let help = "give one for each parameter under `[arguments]`, in order";
            return Err(entry.error(problem).help(help).into());
        }
    };
    let declared = std::iter::repeat_n(None, skipped).chain(parameters.iter().map(Some));
    Ok(entries.into_iter().zip(declared).collect())
}

fn is_pointer(node: &Node) -> bool {
    let keys = node.entries().unwrap_or_default();
    let ty = keys.iter().find(|it| it.key == "type");
    ty.and_then(|it| it.parsed::<FieldType>().ok())
        .is_some_and(|ty| matches!(ty.shape, Shape::Vector(_)))
}

/// Checks the types that the case spells out, and adds the result to its fields.
pub(super) fn complete(
    case: &mut Case,
    members: &[Member],
    table: &Table,
    declaration: Option<&Declaration>,
) -> Result<()> {
    let is_compiled = declaration.is_some_and(|it| it.is_compiled);
    let source = match is_compiled {
        true => "the C++",
        false => "the mangled name",
    };
    for (field, (node, declared)) in case.fields.iter_mut().zip(members) {
        if let Some(declared) = declared.filter(|_| has_type(node)) {
            if is_compiled || !declared.is_passed_like(&field.ty) {
                declared.check(&field.name, &field.ty, source)?;
            }
            if let (Shape::Vector(given), Ok(ty)) = (&mut field.ty.shape, &declared.ty) {
                given.align = given.align.max(ty.data_align());
            }
        }
    }
    let given = table.read("returns", |node| Ok(node.locate(node.parsed()?)))?;
    let (ty, declared) = match (given, declaration.map(|it| (it, &it.result))) {
        (Some(ty), Some((function, Returns::Nothing))) => {
            let (name, given) = (&function.name, parameter_type(&ty.value));
            return ty.fail(format!("`{name}` returns nothing, and not `{given}`"));
        }
        (Some(ty), Some((_, Returns::Value(declared)))) => {
            if is_compiled || !declared.is_passed_like(&ty.value) {
                declared.check(&ty.with(RESULT.to_owned()), &ty.value, source)?;
            }
            (ty, Some(&**declared))
        }
        (Some(ty), _) => (ty, None),
        (None, Some((_, Returns::Value(declared)))) => match declared.ty {
            Ok(ty) => (case.entry.with(ty), Some(&**declared)),
            Err(_) => return Ok(()),
        },
        (None, _) => return Ok(()),
    };
    let result = result(&ty, declared, &case.fields)?;
    case.fields.push(result);
    Ok(())
}

/// The output of a function that returns `ty`.
pub(super) fn result(
    ty: &Located<FieldType>,
    declared: Option<&Declared>,
    arguments: &[Field],
) -> Result<Field> {
    if let Some(twin) = arguments.iter().find(|field| field.name.value == RESULT) {
        return twin.name.fail(format!(
            "`{RESULT}` names what the function returns; rename this argument"
        ));
    }
    if ty.value.shape != Shape::Value(1) {
        return ty.fail("`returns` takes a plain type; for a pointer, write `unsigned`");
    }
    let mut result = field::returned(ty.with(RESULT.to_owned()), ty.value);
    if let Some(record) = declared.and_then(|it| it.record.as_ref()) {
        result.columns = record::returned(&result, record);
    }
    let passing = declared.and_then(|it| it.passing.clone());
    let passing = passing.unwrap_or_else(|| Passing::of_result(ty.value.element));
    if passing == Passing::Address {
        // The result gets memory of its own, like any other output.
        result.ty.shape = spelled("long long*").shape;
        result.ty.access = Access::Output;
    }
    result.passing = Some(passing);
    Ok(result)
}

impl Declared {
    /// Whether both are addresses or integers that take one main register. Assembly often treats
    /// one of those as another, whatever its mangled name says.
    fn is_passed_like(&self, given: &FieldType) -> bool {
        let is_word = |ty: &FieldType| {
            is_address(ty) || !ty.element.scalar.is_float() && ty.element.size() <= 4
        };
        self.ty.as_ref().is_ok_and(is_word) && is_word(given)
    }

    fn check(&self, name: &Located<String>, given: &FieldType, source: &str) -> Result<()> {
        let agrees = match (&self.ty, &self.record) {
            (Err(_), _) => true,
            (Ok(ty), Some(_)) => ty.shape != Shape::Value(1) && is_address(given),
            (Ok(ty), None) => agrees(given, ty),
        };
        match agrees {
            true => Ok(()),
            false => disagree(name, given, &self.spelling, source),
        }
    }
}

/// Refuses an argument or a result whose type is not the one in the C++.
pub(crate) fn check_type(field: &Field, declared: &FieldType, passed: &Passed) -> Result<()> {
    let is_same = match (&passed.record, &field.passing) {
        (_, Some(Passing::Address)) => field.ty.element == declared.element,
        (Some(_), _) if declared.shape != Shape::Value(1) => is_address(&field.ty),
        _ => agrees(&field.ty, declared),
    };
    match is_same {
        true => Ok(()),
        false => disagree(&field.name, &field.ty, &parameter_type(declared), "the C++"),
    }
}

fn disagree(name: &Located<String>, given: &FieldType, declared: &str, source: &str) -> Result<()> {
    let error = name.error(format!(
        "the type of `{}`, `{}`, does not match {source}, which has `{declared}`",
        name.value,
        parameter_type(given)
    ));
    Err(error.help("leave the type out").into())
}

/// Whether it is a pointer, or the number that stands for one.
fn is_address(ty: &FieldType) -> bool {
    ty.shape != Shape::Value(1) || ty.element == Element::from(Scalar::U32)
}

/// Whether the function takes the `given` data for what they are. A pointer to bytes, which `void*`
/// is too, may point to anything, and one to short vectors may point to their lanes.
fn agrees(given: &FieldType, declared: &FieldType) -> bool {
    let same_lanes = match (given.element.scalar, declared.element.scalar) {
        (Scalar::F8(_), Scalar::F8(_)) => true,
        (given, declared) => given == declared,
    };
    match (given.shape, declared.shape) {
        (Shape::Value(1), Shape::Value(_)) => {
            same_lanes && given.element.lanes == declared.element.lanes
        }
        (_, Shape::Value(_)) => false,
        (Shape::Value(_), _) => is_address(given),
        _ => same_lanes || matches!(declared.element.scalar, Scalar::I8 | Scalar::U8),
    }
}
