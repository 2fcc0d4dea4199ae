//! The tree of a parsed expression.

use std::cmp::Ordering;
use std::sync::Arc;

use ipu_emulator::Context;
use ipu_isa::RegisterGroup;
use ipu_isa::abi::Element;

use crate::data::Literal;

pub(super) type Tree = Arc<Node>;

#[derive(Debug, PartialEq)]
pub(super) enum Node {
    Number(Literal),
    /// A variable, a field or a symbol.
    Name(String),
    /// Registers under a name that the hardware gives them.
    Registers(RegisterGroup),
    /// Any other name with a `$`, which is left out.
    Dollar(String),
    In(Context, Tree),
    Unary(Unary, Tree),
    Binary(Binary, Tree, Tree),
    Choice(Tree, Tree, Tree),
    Cast(Cast, Tree),
    Index(Tree, Tree),
    Member(Tree, String),
    List(Vec<Tree>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unary {
    Negate,
    Not,
    Complement,
    Contents,
    AddressOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Binary {
    Or,
    And,
    /// `@`: this many elements, from the left one on.
    Repeat,
    Compare(Comparison),
    Arithmetic(Arithmetic),
}

/// The orders of its operands for which a comparison holds. With a NaN there is no order.
pub(super) type Comparison = &'static [Option<Ordering>];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    BitAnd,
    BitOr,
    BitXor,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Cast {
    Value(Element),
    /// `void*` has no element.
    Pointer(Option<Element>),
    /// Any other type, with this many `*` after it.
    Named(String, usize),
}
