//! The names that the language, the standard library and the SDK provide.

use ipu_isa::abi::{Element, FieldType, Scalar, Shape};

use super::value::{MAX_SIZE, Outcome, Segment, Value, fail};
use crate::cpp::{CppError, Token, convert};

const SDK_TYPES: &[&str] = &[
    "Input",
    "Output",
    "InOut",
    "Vector",
    "VectorList",
    "Vertex",
    "MultiVertex",
    "SupervisorVertex",
    "void",
    "double",
];
/// What `enable_if` gives when its condition fails. It is equal to no real type.
const DISABLED: &str = "no type";

/// The one spelling of an integer type that entry symbols use.
pub(super) fn integer_type(words: &[&str]) -> Value {
    let has = |word| words.contains(&word);
    let base = match words.iter().filter(|word| **word == "long").count() {
        0 if has("char") && has("signed") => "signed char",
        0 if has("char") => "char",
        0 if has("short") => "short",
        0 => "int",
        1 => "long",
        _ => "long long",
    };
    Value::plain(format!(
        "{}{base}",
        if has("unsigned") { "unsigned " } else { "" }
    ))
}

fn element(ty: &Value, at: &Token) -> Outcome<Element> {
    match ty.field_type(at)? {
        FieldType {
            shape: Shape::Value(1),
            element,
            ..
        } => Ok(element),
        _ => fail(at, format!("`{ty}` is not a plain type")),
    }
}

pub(super) fn cast(at: &Token, ty: &Value, operand: &Value) -> Outcome<Value> {
    let (scalar, value) = (element(ty, at)?.scalar, operand.integer(at)?);
    let integer = (scalar.size(), scalar.is_signed_integer());
    match scalar {
        Scalar::Bool => Ok(Value::Bool(value != 0)),
        _ if scalar.is_float() => fail(at, "floating-point constants are not evaluated"),
        _ => Ok(Value::Integer(convert(integer, value))),
    }
}

/// A braced list of numbers. A list of one is that number.
pub(super) fn tuple(at: &Token, items: &[Value]) -> Outcome<Value> {
    match items {
        [only] => Ok(only.clone()),
        _ if items.iter().any(|item| item.size() > 1) => {
            fail(at, "a tuple is read only if it holds numbers")
        }
        _ => Ok(Value::Builtin("tuple".to_owned(), items.into())),
    }
}

/// The value of a name that the file does not declare.
pub(super) fn resolve(segments: &[Segment], operands: Option<&[Value]>) -> Outcome<Value> {
    let skipped = segments[..segments.len() - 1]
        .iter()
        .take_while(|segment| segment.name.is_any(&["std", "poplar"]));
    let segments = &segments[skipped.count()..];
    let (at, last) = (segments[0].name, segments[segments.len() - 1].name);
    let arguments = segments[0].arguments.as_deref().unwrap_or_default();
    let name = at.text.trim_end_matches("_v");
    let holds = |test: &Value| Ok::<_, std::rc::Rc<CppError>>(test.integer(at)? != 0);
    Ok(match (name, arguments, operands.unwrap_or_default()) {
        ("VectorLayout" | "VectorListLayout" | "layout", [], []) if segments.len() > 1 => {
            let kind = if last.text.contains("DELTAN") {
                "VectorListLayout"
            } else {
                "VectorLayout"
            };
            Value::Enumerator(format!("poplar::{kind}::{}", last.text), None)
        }
        ("conditional" | "conditional_t", [test, then, otherwise], []) => {
            if holds(test)? { then } else { otherwise }.clone()
        }
        ("enable_if" | "enable_if_t", [test, rest @ ..], []) => match holds(test)? {
            true => rest.first().cloned().unwrap_or(Value::plain("void")),
            false => Value::plain(DISABLED),
        },
        ("SupervisorVertexIf", [test], []) => Value::plain(if holds(test)? {
            "SupervisorVertex"
        } else {
            "Vertex"
        }),
        ("is_same", [left, right], []) => Value::Bool(left.same(right, at)?),
        ("true_type" | "false_type", [], []) => Value::Bool(name == "true_type"),
        ("integral_constant" | "bool_constant", [.., value], []) => value.clone(),
        ("is_integral", [ty], []) => Value::Bool(!element(ty, at)?.scalar.is_float()),
        ("is_floating_point", [ty], []) if element(ty, at)?.scalar != Scalar::F16 => {
            Value::Bool(matches!(element(ty, at)?.scalar, Scalar::F32 | Scalar::F64))
        }
        ("sizeof", [], [ty]) => Value::Integer(element(ty, at)?.size().into()),
        ("alignof", [], [ty]) => Value::Integer(element(ty, at)?.align().into()),
        ("static_cast", [ty], [operand]) => cast(at, ty, operand)?,
        ("make_tuple" | "make_pair", [], items) => tuple(at, items)?,
        ("get", [index], [tuple]) => match (tuple.known()?, usize::try_from(index.integer(at)?)) {
            (Value::Builtin(_, items), Ok(index)) if index < items.len() => items[index].clone(),
            _ => return fail(at, format!("`{tuple}` has no element {index}")),
        },
        ("max", _, [left, right]) => Value::Integer(left.integer(at)?.max(right.integer(at)?)),
        ("min", _, [left, right]) => Value::Integer(left.integer(at)?.min(right.integer(at)?)),
        ("array", [ty, count], []) => {
            Value::plain(format!("{}[{}]", ty.known()?, count.integer(at)?))
        }
        (_, _, []) if SDK_TYPES.contains(&name) && segments.len() == 1 => {
            if arguments.iter().map(Value::size).sum::<usize>() > MAX_SIZE {
                return fail(at, "this type is too large");
            }
            let known = arguments.iter().map(|argument| argument.known().cloned());
            Value::Builtin(name.to_owned(), known.collect::<Outcome<_>>()?)
        }
        (_, [], operands) if segments.len() == 1 => match (scalar_type(at), operands) {
            (Some(ty), []) => ty,
            (Some(ty), [operand]) => cast(at, &ty, operand)?,
            _ => return undeclared(segments),
        },
        _ => return undeclared(segments),
    })
}

fn scalar_type(name: &Token) -> Option<Value> {
    let element = element(&Value::plain(&*name.text), name).ok()?;
    if element.lanes > 1 || element.scalar.is_float() || name.is("bool") {
        return Some(Value::plain(&*name.text));
    }
    Some(integer_type(
        &element.scalar.name().split(' ').collect::<Vec<_>>(),
    ))
}

fn undeclared<T>(segments: &[Segment]) -> Outcome<T> {
    let names: Vec<_> = segments.iter().map(|segment| &*segment.name.text).collect();
    let error = CppError::new(
        segments[0].name,
        format!("found no declaration of `{}`", names.join("::")),
    );
    Err(error
        .help("if a header declares it, add that header's directory to the includes")
        .into())
}
