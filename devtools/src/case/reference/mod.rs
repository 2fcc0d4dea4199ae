//! `expect.reference`: other code that is run on the same inputs, to give the expected outputs.
//!
//! The reference has an image and a tile of its own, so the code under test cannot tell that it exists.

mod fields;
mod find;
mod run;

use ipu_asm::{Diagnostic, Severity};

pub(crate) use self::find::ReferenceProgram;
use super::{ExpectedField, Located, Tolerance};
use crate::error::Error;

/// The vertex or function whose outputs are the expected ones.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reference {
    /// Its name.
    pub name: Located<String>,
    /// The outputs that have a tolerance of their own.
    pub(super) tolerances: Vec<(String, Tolerance)>,
    /// What it gave, once it has run.
    pub(crate) outputs: Option<Vec<ExpectedField>>,
}

/// The same error, saying that it is that of the reference `name`, and what that `does`.
fn blame(name: &Located<String>, does: &str, error: Error) -> Error {
    let place = name.error("").at;
    let blame = |mut it: Diagnostic| {
        it.message = format!("the reference `{}` {does}: {}", name.value, it.message);
        match it.at == place {
            true => it,
            false => it.note("the case names it here", place.clone()),
        }
    };
    match error {
        Error::Case(error) => blame(*error).into(),
        Error::Code(all) => {
            let errors = all.into_iter().filter(|it| it.severity == Severity::Error);
            Error::Code(errors.map(blame).collect())
        }
    }
}

/// The error for a reference that could only agree with the code under test, which it `is` or `runs`.
fn not_independent(name: &Located<String>, verb: &str) -> Error {
    let message = format!("the reference `{}` {verb} the code under test", name.value);
    let help = "name another vertex or function; only assembly can be held against the C++ of its own name";
    name.error(message).help(help).into()
}
