//! Constraints of the form `elem(*a) != elem(**b)`.

use super::{Shape, VertexClass};

/// The memory that one side of a constraint stands for, by the index of its field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The elements of a field, in all its rows.
    Data(usize),
    /// The table of a field with rows.
    Table(usize),
}

/// Two pieces of memory that may share no memory element, over-read bytes included.
pub type Constraint = [Storage; 2];

/// Why the text of a constraint is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ConstraintError {
    #[error("cannot read the constraint `{0}`")]
    Unreadable(String),
    #[error("the constraint names `{0}`, which is no field")]
    UnknownField(String),
    #[error("`{0}` is a plain value, with no data of its own to place")]
    PlainValue(String),
    #[error("both sides of this constraint are the same memory")]
    SameMemory,
}

impl VertexClass {
    /// Adds a constraint that is spelled as in `[[poplar::constraint]]`, and returns it.
    pub fn constrain(&mut self, text: &str) -> Result<Constraint, ConstraintError> {
        let bare: String = text.split_whitespace().collect();
        let (left, right) = (bare.strip_prefix("elem(*"))
            .and_then(|rest| rest.strip_suffix(')')?.split_once(")!=elem(*"))
            .ok_or_else(|| ConstraintError::Unreadable(text.into()))?;
        let sides = [self.storage(left)?, self.storage(right)?];
        if sides[0] == sides[1] {
            return Err(ConstraintError::SameMemory);
        }
        self.constraints.push(sides);
        Ok(sides)
    }

    /// Reads what follows the first star.
    fn storage(&self, side: &str) -> Result<Storage, ConstraintError> {
        let name = side.strip_prefix('*').unwrap_or(side);
        let unknown = || ConstraintError::UnknownField(name.into());
        let index = self.position(name).ok_or_else(unknown)?;
        match self.fields()[index].ty.shape {
            Shape::Value(_) => Err(ConstraintError::PlainValue(name.into())),
            Shape::Nested { .. } | Shape::List { .. } if name == side => Ok(Storage::Table(index)),
            _ => Ok(Storage::Data(index)),
        }
    }
}
