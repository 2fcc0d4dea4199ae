//! What a C++ type or constant comes to.

use std::fmt;
use std::rc::Rc;

use ipu_isa::abi::FieldType;

use crate::cpp::{CppError, Token};

/// The most names and numbers in one template argument.
pub(super) const MAX_SIZE: usize = 256;

/// A failure is a value too, so that it does no harm in a branch that is not taken.
#[derive(Clone, Debug)]
pub(super) enum Value {
    Integer(i64),
    Bool(bool),
    /// A qualified name, and its number unless it is the SDK's.
    Enumerator(String, Option<i64>),
    /// A type of the language or the SDK, with its template arguments.
    Builtin(String, Rc<[Value]>),
    /// A class or enumeration of the file: its qualified name and all its template arguments.
    Declared(String, Rc<[Value]>),
    Unknown(Rc<CppError>),
}

pub(super) type Outcome<T> = Result<T, Rc<CppError>>;

pub(super) fn fail<T>(at: &Token, message: impl Into<String>) -> Outcome<T> {
    Err(CppError::new(at, message).into())
}

impl From<Outcome<Value>> for Value {
    fn from(outcome: Outcome<Value>) -> Self {
        outcome.unwrap_or_else(Self::Unknown)
    }
}

impl Value {
    pub(super) fn plain(name: impl Into<String>) -> Self {
        Self::Builtin(name.into(), Rc::new([]))
    }

    pub(super) fn known(&self) -> Outcome<&Self> {
        match self {
            Self::Unknown(error) => Err(error.clone()),
            _ => Ok(self),
        }
    }

    /// The number of names and numbers in it.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Builtin(_, all) | Self::Declared(_, all) => {
                1 + all.iter().map(Self::size).sum::<usize>()
            }
            _ => 1,
        }
    }

    pub(super) fn integer(&self, at: &Token) -> Outcome<i64> {
        match *self.known()? {
            Self::Integer(value) | Self::Enumerator(_, Some(value)) => Ok(value),
            Self::Bool(value) => Ok(value.into()),
            _ => fail(at, format!("`{self}` is not a number")),
        }
    }

    pub(super) fn same(&self, other: &Self, at: &Token) -> Outcome<bool> {
        match (self.known()?.integer(at), other.known()?.integer(at)) {
            (Ok(left), Ok(right)) => Ok(left == right),
            _ => Ok(self.to_string() == other.to_string()),
        }
    }

    pub(super) fn field_type(&self, at: &Token) -> Outcome<FieldType> {
        self.known()?
            .to_string()
            .parse()
            .or_else(|error| fail(at, format!("{error}")))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => value.fmt(f),
            Self::Bool(value) => value.fmt(f),
            Self::Enumerator(name, _) => name.fmt(f),
            Self::Builtin(name, all) | Self::Declared(name, all) if all.is_empty() => name.fmt(f),
            Self::Builtin(name, all) | Self::Declared(name, all) => {
                let all: Vec<_> = all.iter().map(ToString::to_string).collect();
                write!(f, "{name}<{}>", all.join(", "))
            }
            Self::Unknown(_) => "?".fmt(f),
        }
    }
}

/// One name of a path such as `std::is_same<T, half>::value`.
pub(super) struct Segment<'t> {
    pub(super) name: &'t Token,
    pub(super) arguments: Option<Vec<Value>>,
}
