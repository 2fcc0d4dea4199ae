//! Expressions as trees.

use std::str::FromStr;
use std::sync::Arc;

use ipu_isa::RegisterGroup;

use super::error::{ExprError, Result};
use super::parse;
use super::tree::{Node, Tree};
use crate::data::Literal;

/// A parsed expression. It displays as it was typed.
#[derive(Clone, Debug, PartialEq, derive_more::Display)]
#[display("{text}")]
pub struct Expr {
    text: Arc<str>,
    pub(super) root: Tree,
}

impl Expr {
    pub(super) fn new(text: &str, root: Tree) -> Self {
        let text = text.trim().into();
        Self { text, root }
    }

    /// A field, under quotes if its name needs them.
    pub(super) fn name(name: &str) -> Self {
        let root = Arc::new(Node::Name(name.to_owned()));
        match parse::expression(name).is_ok_and(|parsed| parsed == root) {
            true => Self::new(name, root),
            false => Self::new(&format!("'{name}'"), root),
        }
    }

    pub(super) fn dollar(name: &str) -> Self {
        Self::new(&format!("${name}"), Arc::new(Node::Dollar(name.to_owned())))
    }

    pub(super) fn registers(group: RegisterGroup) -> Self {
        Self::new(&group.to_string(), Arc::new(Node::Registers(group)))
    }

    pub(super) fn element(&self, index: usize) -> Self {
        let number = Arc::new(Node::Number(Literal::Integer(index as i128)));
        self.followed_by(
            &format!("[{index}]"),
            Node::Index(self.root.clone(), number),
        )
    }

    pub(super) fn member(&self, name: &str) -> Self {
        let node = Node::Member(self.root.clone(), name.to_owned());
        self.followed_by(&format!(".{name}"), node)
    }

    fn followed_by(&self, suffix: &str, node: Node) -> Self {
        Self::new(&(self.operand() + suffix), Arc::new(node))
    }

    /// Its text, in brackets if `[` or `.` would otherwise apply to only a part of it.
    pub(super) fn operand(&self) -> String {
        match *self.root {
            Node::Unary(..) | Node::Binary(..) | Node::Choice(..) | Node::Cast(..) => {
                format!("({self})")
            }
            _ => self.to_string(),
        }
    }
}

impl FromStr for Expr {
    type Err = ExprError;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self::new(text, parse::expression(text)?))
    }
}

/// `TARGET = VALUE`, which it parses from.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    /// What is changed.
    pub target: Expr,
    /// A value, or a list such as `{1, 2}`.
    pub value: Expr,
}

impl FromStr for Assignment {
    type Err = ExprError;

    fn from_str(text: &str) -> Result<Self> {
        let (target, value) = parse::sides(text)?;
        Ok(Self {
            target: target.parse()?,
            value: value.parse()?,
        })
    }
}
