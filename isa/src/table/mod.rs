//! The instruction table: every form and its description, by family.
//! Rows of one mnemonic and lane are in priority order.
//!
//! A pattern gives bit 31 first. `0` and `1` are fixed, `c` is the co-issue bit, and `p` to `t`
//! are the operands in assembly order. A form writes its first operand unless it says otherwise.

mod accumulate;
mod bitwise;
mod control;
mod convert;
mod csr;
mod description;
mod half;
mod integer;
mod memory;
mod single;

use crate::Target::{Ipu2, Ipu21};
use crate::form::{Form, aux, main};
use crate::operand::shorthand::*;
use crate::{AuxOp as Aux, MainOp as Main};
pub use description::Description;
use description::*;

/// A group of related forms.
#[derive(Debug)]
#[non_exhaustive]
pub struct Family {
    /// A short lower-case name.
    pub name: &'static str,
    /// Its forms.
    pub forms: &'static [Form],
    texts: &'static [Description],
}

#[rustfmt::skip]
static FAMILIES: [Family; 8] = [
    Family { name: "integer", forms: integer::FORMS, texts: integer::TEXTS },
    Family { name: "control", forms: control::FORMS, texts: control::TEXTS },
    Family { name: "memory", forms: memory::FORMS, texts: memory::TEXTS },
    Family { name: "bitwise", forms: bitwise::FORMS, texts: bitwise::TEXTS },
    Family { name: "single", forms: single::FORMS, texts: single::TEXTS },
    Family { name: "half", forms: half::FORMS, texts: half::TEXTS },
    Family { name: "convert", forms: convert::FORMS, texts: convert::TEXTS },
    Family { name: "accumulate", forms: accumulate::FORMS, texts: accumulate::TEXTS },
];

/// The instruction table, by family.
pub fn families() -> &'static [Family] {
    &FAMILIES
}

/// Every form of every target.
pub fn forms() -> impl Iterator<Item = &'static Form> {
    FAMILIES.iter().flat_map(|family| family.forms)
}

/// The descriptions of all mnemonics and aliases.
pub fn descriptions() -> impl Iterator<Item = &'static Description> {
    FAMILIES.iter().flat_map(|family| family.texts)
}

/// The first row of the family of branches and exchange that has this mnemonic, for constants.
pub(crate) const fn control_form(mnemonic: &str) -> Form {
    let mut index = 0;
    while !control::FORMS[index]
        .mnemonic()
        .eq_ignore_ascii_case(mnemonic)
    {
        index += 1;
    }
    control::FORMS[index]
}
