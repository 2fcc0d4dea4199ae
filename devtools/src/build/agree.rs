//! Whether a case passes its data as the compiled code expects it.

use ipu_compiler::{Class, Function};
use ipu_isa::Target;
use ipu_isa::abi::{FieldType, Shape, VectorType, VertexKind};

use crate::case::{Case, Entry, Field, Origin, check_type};
use crate::error::Result;

/// What the C++ says of the entry.
#[derive(Clone, Debug)]
pub(super) enum Signature {
    Class(Class),
    Function(Function),
}

impl Signature {
    pub(super) fn check(&self, case: &Case, target: Target) -> Result<()> {
        match self {
            Self::Class(class) => check_class(class, case, target),
            Self::Function(function) => check_function(function, case),
        }
    }
}

fn check_class(Class { class, .. }: &Class, case: &Case, target: Target) -> Result<()> {
    let is_supervisor = |kind| kind == VertexKind::Supervisor;
    if let Entry::Vertex { kind, .. } = case.entry.value
        && is_supervisor(kind) != is_supervisor(class.kind)
    {
        return case.entry.fail(format!(
            "`{}` is compiled as a {} vertex, so it cannot run as a {kind} vertex",
            class.name, class.kind
        ));
    }
    let (given, declared) = (case.class().layout(target), class.layout(target));
    for (field, offset) in class.fields().iter().zip(declared.offsets()) {
        let mut fields = case.fields.iter().zip(given.offsets());
        match fields.find(|(it, at)| it.name.value == field.name && *at == offset) {
            Some((own, _)) if fits(&own.ty, &field.ty) => {}
            Some((own, _)) => return differs(own),
            None => {
                let error = case.entry.error(format!(
                    "`{}` has the field `{}` at offset {offset}, and this run does not give it",
                    class.name, field.name
                ));
                let help = "`ipu init --vertex` writes a case with the fields of a class";
                return Err(error.help(help).into());
            }
        }
    }
    Ok(())
}

fn check_function(function: &Function, case: &Case) -> Result<()> {
    let (results, arguments): (Vec<_>, Vec<_>) =
        (case.fields.iter()).partition(|field| field.origin == Origin::Returned);
    if arguments.len() != function.parameters.len() {
        let names = Vec::from_iter(function.parameters.iter().map(|it| it.0.as_str()));
        return case.entry.fail(format!(
            "the arguments of the case are not those of `{}({})`",
            function.name,
            names.join(", ")
        ));
    }
    if let (Some(result), None) = (results.first(), function.result) {
        return (result.name).fail(format!("`{}` returns nothing", function.name));
    }
    let declared = function.parameters.iter().map(|it| &it.1);
    let pairs = (arguments.iter().chain(&results)).zip(declared.chain(&function.result));
    (pairs.zip(&function.passed))
        .try_for_each(|((field, ty), passed)| check_type(field, ty, passed))
}

fn differs(field: &Field) -> Result<()> {
    let name = &field.name.value;
    let error = (field.name).error(format!("the type of `{name}` does not match the C++"));
    let help = "leave the type out, since the compiler knows it";
    Err(error.help(help).into())
}

/// Whether the two types are laid out alike, and `given` promises all that `declared` does.
fn fits(given: &FieldType, declared: &FieldType) -> bool {
    let same = |a: VectorType, b: VectorType| a.layout == b.layout;
    let is_alike = match (given.shape, declared.shape) {
        (Shape::Vector(a), Shape::Vector(b)) => same(a, b),
        (Shape::Nested { outer, inner }, Shape::Nested { outer: a, inner: b }) => {
            same(outer, a) && same(inner, b)
        }
        (a, b) => a == b,
    };
    is_alike
        && given.element.size() == declared.element.size()
        && given.data_align() >= declared.data_align()
        && given.is_interleaved() >= declared.is_interleaved()
}
