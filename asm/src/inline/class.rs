//! Which kind of register an `r` operand needs: by its C++ type, or else by its uses.

use ipu_isa::abi::{FieldType, RegisterClass};
use ipu_isa::{OperandKind, RegisterGroup, Spelling, spellings};

use super::syntax::TextLine;
use super::template::commands;
use crate::cpp::{Declaration, Kind, Token};

fn of_type(tokens: &[Token]) -> Option<RegisterClass> {
    match type_name(tokens)? {
        "*" | "rptsize_t" => Some(RegisterClass::Main),
        name => RegisterClass::of_type(&name.parse().ok()?),
    }
}

/// The class of a variable, where its declaration shows it.
pub(super) fn of_declaration(declaration: &Declaration) -> Option<RegisterClass> {
    let is_auto = declaration.type_tokens.iter().any(|token| token.is("auto"));
    let by_value = || of_expression(declaration.value.filter(|_| is_auto)?);
    of_type(declaration.type_tokens).or_else(by_value)
}

/// The class of an expression whose first tokens give its type away.
pub(super) fn of_expression(tokens: &[Token]) -> Option<RegisterClass> {
    use RegisterClass::{Aux, Main, MainPair};
    match tokens {
        [first, ..] if first.is("&") => Some(Main),
        [first, ..] if first.is("__builtin_ipu_tapack") => Some(MainPair),
        [number] if number.kind == Kind::Number && number.text.contains('.') => Some(Aux),
        _ => of_type(cast_type(tokens)?),
    }
}

/// The word that decides what a type is. Every `long long` goes by `int64_t`.
fn type_name(tokens: &[Token]) -> Option<&str> {
    let qualifiers = [
        "const",
        "volatile",
        "&",
        "&&",
        "restrict",
        "__restrict",
        "__restrict__",
    ];
    let last = tokens.iter().rfind(|token| !token.is_any(&qualifiers))?;
    let longs = tokens.iter().filter(|token| token.is("long")).count();
    let is_long_long = longs == 2 && last.is_any(&["long", "int", "signed", "unsigned"]);
    Some(if is_long_long { "int64_t" } else { &last.text })
}

/// The type of an expression that is a named cast.
pub(super) fn cast_type(tokens: &[Token]) -> Option<&[Token]> {
    match tokens {
        [cast, _, rest @ .., last]
            if cast.is_any(&["static_cast", "reinterpret_cast"]) && last.is(")") =>
        {
            Some(&rest[..rest.iter().position(|token| token.is(">"))?])
        }
        _ => None,
    }
}

/// Whether Graphcore's compiler has no register for an `r` operand of this type.
pub(super) fn is_too_wide(tokens: &[Token]) -> bool {
    let is_wide = |ty: FieldType| ty.element.is_too_wide();
    type_name(tokens).is_some_and(|name| name.parse().is_ok_and(is_wide))
}

/// Stands for operand `index` in the text that [`infer`] reads.
pub(super) fn marker(index: usize) -> String {
    format!("%{index}%")
}

/// One operand of an instruction, as far as the text shows it.
enum Written {
    Reference(usize),
    Register(RegisterClass),
    Other,
}

/// Narrows the candidates of each operand to those that some form of every instruction accepts.
/// A constant has no candidates.
pub(super) fn infer(marked: &[TextLine], candidates: &mut [Vec<RegisterClass>]) {
    let instructions: Vec<(&[Spelling], Vec<Written>)> = commands(marked)
        .map(|command| {
            (
                spellings(command.name),
                command.operands.split(',').map(written).collect(),
            )
        })
        .collect();
    let mut narrowed = true;
    while std::mem::take(&mut narrowed) {
        for (forms, operands) in &instructions {
            let fitting: Vec<_> = forms
                .iter()
                .filter(|form| fits(form, operands, candidates))
                .collect();
            for (position, operand) in operands.iter().enumerate().filter(|_| !fitting.is_empty()) {
                let &Written::Reference(index) = operand else {
                    continue;
                };
                let Some(classes) = candidates
                    .get_mut(index)
                    .filter(|classes| classes.len() > 1)
                else {
                    continue;
                };
                let before = classes.len();
                classes.retain(|&class| {
                    fitting
                        .iter()
                        .any(|form| class_of(form.operands()[position]) == Some(class))
                });
                narrowed |= classes.len() < before;
            }
        }
    }
}

/// The candidates of an operand whose class is `known`, or is not.
pub(super) fn candidates(known: Option<RegisterClass>) -> Vec<RegisterClass> {
    known.map_or(RegisterClass::ALL.to_vec(), |class| vec![class])
}

fn written(text: &str) -> Written {
    let text = text.trim();
    let reference = text
        .strip_prefix('%')
        .and_then(|rest| rest.split_once('%')?.0.parse().ok());
    let register = || RegisterClass::of_group(named_registers(text).next()?).map(Written::Register);
    reference
        .map(Written::Reference)
        .or_else(register)
        .unwrap_or(Written::Other)
}

/// The registers that `text` names with a `$`.
pub(super) fn named_registers(text: &str) -> impl Iterator<Item = RegisterGroup> {
    text.split('$').skip(1).filter_map(|rest| {
        let name = rest
            .split(|c: char| !(c.is_ascii_alphanumeric() || c == '_' || c == ':'))
            .next()?;
        RegisterGroup::from_name(name).or_else(|| RegisterGroup::from_name(name.split_once(':')?.0))
    })
}

fn class_of(kind: OperandKind) -> Option<RegisterClass> {
    match kind {
        OperandKind::Register { file, count, .. } => RegisterClass::with_shape(file, count),
        _ => None,
    }
}

fn fits(form: &Spelling, operands: &[Written], candidates: &[Vec<RegisterClass>]) -> bool {
    let fits_one = |(&kind, operand): (&OperandKind, &Written)| match *operand {
        Written::Reference(index) => candidates.get(index).is_some_and(|classes| {
            class_of(kind).map_or(classes.is_empty(), |class| classes.contains(&class))
        }),
        Written::Register(class) => class_of(kind) == Some(class),
        Written::Other => true,
    };
    form.operands().len() == operands.len() && form.operands().iter().zip(operands).all(fits_one)
}
