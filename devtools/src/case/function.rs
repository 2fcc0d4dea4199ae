//! The parameters of a case's function, if it is one of C++.

use ipu_asm::Files;

use super::class::Assembled;
use super::{Case, Declaration, Entry};
use crate::build::cpp::{self, Units};
use crate::build::entry;
use crate::error::Result;

/// `None` if the name is a symbol of the other sources, or unknown, which the build reports.
pub(super) fn find(case: &Case, files: &dyn Files) -> Result<Option<Declaration>> {
    let (Entry::Function { name, .. }, Some(_)) = (&case.entry.value, cpp::sources(case).next())
    else {
        return Ok(None);
    };
    let Some(Assembled { target, objects }) = Assembled::of(case, files)? else {
        return Ok(None);
    };
    if entry::defined(&case.entry, &objects).is_some() {
        return Ok(None);
    }
    match Units::open(case, target, files)?.function(name)? {
        Some(function) => Ok(Some(function.into())),
        None if objects.is_empty() => {
            (case.entry).fail(format!("the C++ defines no function `{name}`"))
        }
        None => Ok(None),
    }
}
