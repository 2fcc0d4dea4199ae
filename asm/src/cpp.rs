//! Just enough C++ to find things in a vertex file: tokens, declarations and constants.

mod constant;
mod declarations;
mod enumerators;
mod operator;
mod token;
mod unit;

pub(crate) use constant::{convert, evaluate, integer};
pub(crate) use declarations::{Declaration, Declarations};
pub(crate) use enumerators::Enumerators;
pub(crate) use operator::{Integer, apply, precedence};
pub(crate) use token::{Brackets, Kind, Token, first_token, spell, split_at, tokenize};
pub(crate) use unit::Unit;

/// How deep expressions and constants may nest.
pub(crate) const MAX_DEPTH: usize = 64;

/// A fault in C++ text, at a token.
#[derive(Clone, Debug)]
pub(crate) struct CppError {
    pub(crate) message: String,
    pub(crate) help: Option<String>,
    pub(crate) at: Token,
}

impl CppError {
    pub(crate) fn new(at: &Token, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: None,
            at: at.clone(),
        }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}
