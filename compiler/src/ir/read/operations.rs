//! Reads and checks the operations that are both instructions and constant expressions.

use std::sync::Arc;

use super::tokens::{Kind, Tokens};
use super::types::{is_float, is_integer, is_scalar, shaped_like, starts_type};
use super::values::small_integer;
use super::{Reader, Result};
use crate::ir::{Binary, Cast, Flags, FloatTest, IntTest, Op, Type, Value, ValueKind};

/// A constant expression has its operands in brackets, each with its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Instruction,
    Constant,
}

/// A test of the type of a lane.
type Class = fn(&Type) -> bool;

fn is_pointer(ty: &Type) -> bool {
    *ty == Type::Pointer
}

#[derive(Clone, Copy)]
enum Opcode {
    Binary(Binary, Class),
    /// With what it converts from and to.
    Cast(Cast, Class, Class),
    Negate,
    IntTest,
    FloatTest,
    Select,
    Freeze,
    Address,
    ExtractElement,
    InsertElement,
    Shuffle,
    ExtractValue,
    InsertValue,
}

fn opcode(word: &str) -> Option<Opcode> {
    let integer = |binary| Opcode::Binary(binary, is_integer);
    let float = |binary| Opcode::Binary(binary, is_float);
    Some(match word {
        "add" => integer(Binary::Add),
        "sub" => integer(Binary::Sub),
        "mul" => integer(Binary::Mul),
        "udiv" => integer(Binary::UDiv),
        "sdiv" => integer(Binary::SDiv),
        "urem" => integer(Binary::URem),
        "srem" => integer(Binary::SRem),
        "shl" => integer(Binary::Shl),
        "lshr" => integer(Binary::LShr),
        "ashr" => integer(Binary::AShr),
        "and" => integer(Binary::And),
        "or" => integer(Binary::Or),
        "xor" => integer(Binary::Xor),
        "fadd" => float(Binary::FAdd),
        "fsub" => float(Binary::FSub),
        "fmul" => float(Binary::FMul),
        "fdiv" => float(Binary::FDiv),
        "frem" => float(Binary::FRem),
        "trunc" | "zext" => Opcode::Cast(Cast::Resize, is_integer, is_integer),
        "ptrtoint" | "ptrtoaddr" => Opcode::Cast(Cast::Resize, is_pointer, is_integer),
        "inttoptr" => Opcode::Cast(Cast::Resize, is_integer, is_pointer),
        "sext" => Opcode::Cast(Cast::SignExtend, is_integer, is_integer),
        "bitcast" => Opcode::Cast(Cast::Bits, is_scalar, is_scalar),
        "fpext" | "fptrunc" => Opcode::Cast(Cast::Float, is_float, is_float),
        "fptoui" => Opcode::Cast(Cast::FloatToUnsigned, is_float, is_integer),
        "fptosi" => Opcode::Cast(Cast::FloatToSigned, is_float, is_integer),
        "uitofp" => Opcode::Cast(Cast::UnsignedToFloat, is_integer, is_float),
        "sitofp" => Opcode::Cast(Cast::SignedToFloat, is_integer, is_float),
        "fneg" => Opcode::Negate,
        "icmp" => Opcode::IntTest,
        "fcmp" => Opcode::FloatTest,
        "select" => Opcode::Select,
        "freeze" => Opcode::Freeze,
        "getelementptr" => Opcode::Address,
        "extractelement" => Opcode::ExtractElement,
        "insertelement" => Opcode::InsertElement,
        "shufflevector" => Opcode::Shuffle,
        "extractvalue" => Opcode::ExtractValue,
        "insertvalue" => Opcode::InsertValue,
        _ => return None,
    })
}

pub(super) fn is_operation(word: &str) -> bool {
    opcode(word).is_some()
}

fn int_test(word: &str) -> Option<IntTest> {
    Some(match word {
        "eq" => IntTest::Eq,
        "ne" => IntTest::Ne,
        "ult" => IntTest::Ult,
        "ule" => IntTest::Ule,
        "ugt" => IntTest::Ugt,
        "uge" => IntTest::Uge,
        "slt" => IntTest::Slt,
        "sle" => IntTest::Sle,
        "sgt" => IntTest::Sgt,
        "sge" => IntTest::Sge,
        _ => return None,
    })
}

fn float_test(word: &str) -> Option<FloatTest> {
    // The bits of a name's index are the outcomes for which it is true.
    const NAMES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge",
        "ult", "ule", "une", "true",
    ];
    let index = NAMES.iter().position(|name| *name == word)?;
    let [equal, greater, less, unordered] = [1, 2, 4, 8].map(|bit| index & bit != 0);
    Some(FloatTest {
        less,
        equal,
        greater,
        unordered,
    })
}

/// Reads the words between an opcode and its operands. The last is a comparison's condition.
pub(super) fn modifiers<'t>(tokens: &mut Tokens<'t>) -> (Flags, &'t str) {
    let (mut flags, mut last) = (Flags::default(), "");
    while tokens.peek().kind == Kind::Word && !starts_type(tokens.peek()) {
        last = tokens.next().text;
        match last {
            "nuw" => flags.no_unsigned_wrap = true,
            "nsw" => flags.no_signed_wrap = true,
            "disjoint" => flags.disjoint = true,
            "inrange" => tokens.skip_item(),
            _ => {}
        }
    }
    (flags, last)
}

fn is_vector(ty: &Type) -> bool {
    matches!(ty, Type::Vector(..))
}

fn cast_fits(word: &str, from: &Type, to: &Type) -> bool {
    let is_alike = shaped_like(from, to.lane().clone()) == *to;
    match word {
        "bitcast" => from.bits() == to.bits(),
        "trunc" | "fptrunc" => is_alike && from.bits() > to.bits(),
        "zext" | "sext" | "fpext" => is_alike && from.bits() < to.bits(),
        _ => is_alike,
    }
}

/// The type of the address, if the indices suit the source type.
fn address_type(source: &Type, pointer: &Value, indices: &[Value]) -> Option<Type> {
    let mut inner = source;
    for index in indices.iter().skip(1) {
        inner = match inner {
            Type::Array(_, element) | Type::Vector(_, element) => element,
            _ => inner.member(small_integer(index)?)?.0,
        };
    }
    let types = || indices.iter().chain([pointer]).map(|value| &value.ty);
    let shape = types().find(|ty| is_vector(ty)).unwrap_or(&pointer.ty);
    let fits = is_pointer(pointer.ty.lane())
        && indices.iter().all(|index| is_integer(index.ty.lane()))
        && types().all(|ty| !is_vector(ty) || ty.lanes() == shape.lanes());
    fits.then(|| shaped_like(shape, Type::Pointer))
}

/// The lanes of a shuffle's mask, if each is one of the `sources`.
fn mask_lanes(mask: &Value, sources: u32) -> Option<Vec<Option<u32>>> {
    let lane = |lane: &Value| match lane.kind {
        ValueKind::Undefined => Some(None),
        _ => small_integer(lane).filter(|lane| *lane < sources).map(Some),
    };
    match (&mask.ty, &mask.kind) {
        (Type::Vector(lanes, _), ValueKind::Zero) => Some(vec![Some(0); *lanes as usize]),
        (Type::Vector(lanes, _), ValueKind::Undefined) => Some(vec![None; *lanes as usize]),
        (Type::Vector(..), ValueKind::Elements(lanes)) => lanes.iter().map(lane).collect(),
        _ => None,
    }
}

/// The indices of a member, and its type if `aggregate` has it.
fn member_path(aggregate: &Type, tokens: &mut Tokens) -> Result<(Vec<u32>, Option<Type>)> {
    let mut path = Vec::new();
    while tokens.eat(",") {
        path.push(tokens.number()?);
    }
    let member = path
        .iter()
        .try_fold(aggregate, |ty, index| Some(ty.member(*index)?.0));
    let member = member.filter(|_| !path.is_empty()).cloned();
    Ok((path, member))
}

impl<'t> Reader<'t> {
    /// The operation that `word` names, and the type of its result.
    pub(super) fn operation(
        &mut self,
        word: &str,
        syntax: Syntax,
        tokens: &mut Tokens<'t>,
    ) -> Result<(Op, Type)> {
        let modifiers = modifiers(tokens);
        if syntax == Syntax::Instruction {
            return self.operands(word, modifiers, syntax, tokens);
        }
        tokens.expect("(")?;
        let operation = self.operands(word, modifiers, syntax, tokens)?;
        tokens.expect(")")?;
        Ok(operation)
    }

    fn operands(
        &mut self,
        word: &str,
        (flags, condition): (Flags, &str),
        syntax: Syntax,
        tokens: &mut Tokens<'t>,
    ) -> Result<(Op, Type)> {
        let checked = match opcode(word) {
            None => None,
            Some(Opcode::Binary(binary, class)) => {
                self.pair(class, syntax, tokens)?.map(|(left, right)| {
                    let ty = left.ty.clone();
                    (Op::Binary(binary, flags, left, right), ty)
                })
            }
            Some(Opcode::IntTest) => {
                let pair = self.pair(|ty| is_integer(ty) || is_pointer(ty), syntax, tokens)?;
                pair.zip(int_test(condition)).map(|((left, right), test)| {
                    let ty = shaped_like(&left.ty, Type::Int(1));
                    (Op::IntTest(test, left, right), ty)
                })
            }
            Some(Opcode::FloatTest) => {
                let pair = self.pair(is_float, syntax, tokens)?;
                pair.zip(float_test(condition))
                    .map(|((left, right), test)| {
                        let ty = shaped_like(&left.ty, Type::Int(1));
                        (Op::FloatTest(test, left, right), ty)
                    })
            }
            Some(Opcode::Cast(cast, from, to)) => {
                let value = self.typed_value(tokens)?;
                tokens.expect("to")?;
                let ty = self.sized_type(tokens)?;
                let fits =
                    from(value.ty.lane()) && to(ty.lane()) && cast_fits(word, &value.ty, &ty);
                fits.then_some((Op::Cast(cast, value), ty))
            }
            Some(Opcode::Address) => self.address(tokens)?,
            Some(opcode) => self.rearrangement(opcode, tokens)?,
        };
        match checked {
            Some(operation) => Ok(operation),
            None => tokens.fail(format!("the operands do not suit `{word}`")),
        }
    }

    /// Two operands, if they have one type whose lanes are of this class.
    fn pair(
        &mut self,
        class: Class,
        syntax: Syntax,
        tokens: &mut Tokens<'t>,
    ) -> Result<Option<(Value, Value)>> {
        let left = self.typed_value(tokens)?;
        tokens.expect(",")?;
        let right = match syntax {
            Syntax::Instruction => self.value(left.ty.clone(), tokens)?,
            Syntax::Constant => self.typed_value(tokens)?,
        };
        Ok((left.ty == right.ty && class(left.ty.lane())).then_some((left, right)))
    }

    fn address(&mut self, tokens: &mut Tokens<'t>) -> Result<Option<(Op, Type)>> {
        let source = self.sized_type(tokens)?;
        let pointer = self.next_operand(tokens)?;
        let mut indices = Vec::new();
        while tokens.eat(",") {
            tokens.eat("inrange");
            indices.push(self.typed_value(tokens)?);
        }
        let ty = address_type(&source, &pointer, &indices);
        Ok(ty.map(|ty| (Op::Address(source, pointer, indices), ty)))
    }

    /// An operation that moves bits about, if its operands suit it.
    fn rearrangement(
        &mut self,
        opcode: Opcode,
        tokens: &mut Tokens<'t>,
    ) -> Result<Option<(Op, Type)>> {
        let first = self.typed_value(tokens)?;
        let ty = first.ty.clone();
        Ok(match opcode {
            Opcode::Negate => is_float(ty.lane()).then_some((Op::Negate(first), ty)),
            Opcode::Select => {
                let (yes, no) = (self.next_operand(tokens)?, self.next_operand(tokens)?);
                let (bit, result) = (Type::Int(1), yes.ty.clone());
                let fits = no.ty == result && (ty == bit || ty == shaped_like(&result, bit));
                fits.then_some((Op::Select(first, yes, no), result))
            }
            Opcode::ExtractElement => {
                let index = self.next_operand(tokens)?;
                let fits = is_vector(&ty) && is_integer(&index.ty);
                fits.then(|| (Op::ExtractElement(first, index), ty.lane().clone()))
            }
            Opcode::InsertElement => {
                let (lane, index) = (self.next_operand(tokens)?, self.next_operand(tokens)?);
                let fits = is_vector(&ty) && lane.ty == *ty.lane() && is_integer(&index.ty);
                fits.then_some((Op::InsertElement(first, lane, index), ty))
            }
            Opcode::Shuffle => {
                let (second, mask) = (self.next_operand(tokens)?, self.next_operand(tokens)?);
                let result = Type::Vector(mask.ty.lanes(), Arc::new(ty.lane().clone()));
                let fits = is_vector(&ty) && second.ty == ty;
                let lanes = mask_lanes(&mask, 2 * ty.lanes()).filter(|_| fits);
                lanes.map(|lanes| (Op::Shuffle(first, second, lanes), result))
            }
            Opcode::ExtractValue => {
                let (path, member) = member_path(&ty, tokens)?;
                member.map(|member| (Op::ExtractValue(first, path), member))
            }
            Opcode::InsertValue => {
                let value = self.next_operand(tokens)?;
                let (path, member) = member_path(&ty, tokens)?;
                let fits = member.as_ref() == Some(&value.ty);
                fits.then_some((Op::InsertValue(first, value, path), ty))
            }
            _ => Some((Op::Freeze(first), ty)),
        })
    }
}
