//! The wording of findings about local variables.

use std::ops::Range;

use super::{Live, Use, Variable};
use crate::finding::Related;
use crate::report::{Details, bytes};

pub(crate) const SET_IT: &str = "give it a value on every path before it is read";

fn details(message: String, help: String, variable: &Variable) -> Details {
    let declaration = variable.declaration.clone();
    Details {
        message,
        related: Some(Related::new(
            format!("`{}` is declared here", declaration.name),
            None,
        )),
        help: Some(help),
        local: Some(declaration),
        ..Details::default()
    }
}

fn beyond(what: &str, index: i64, name: &str, length: u32, variable: &Variable) -> Details {
    let plural = if length == 1 { "" } else { "s" };
    let message = format!(
        "{what}index {index} is outside the local array `{name}`, which has {length} element{plural}"
    );
    let help = format!("keep the index from 0 to {}", length.saturating_sub(1));
    details(message, help, variable)
}

/// An index is wrong for the array at this address.
pub(super) fn index(live: &Live, array: u32, length: u32, index: u32) -> Details {
    let variable = &live.variable;
    let found = variable.array(array.wrapping_sub(live.start), |own, _| own == length);
    let name = found.map_or(variable.declaration.name.to_string(), |it| it.name);
    beyond("", (index as i32).into(), &name, length, variable)
}

/// An access through a pointer leaves its variable.
pub(super) fn outside(live: &Live, range: &Range<u32>, used: Use) -> Details {
    let variable = &live.variable;
    let what = match used {
        Use::Read | Use::Load => "a read",
        Use::Store => "a store",
        Use::CopyFrom => "a block read",
        Use::CopyTo => "a block write",
    };
    let what = format!("{what} of {}", bytes(range.end - range.start));
    let first = match range.start < live.start {
        true => range.start,
        false => range.start.max(live.end()),
    };
    let offset = i64::from(first) - i64::from(live.start);
    match variable.array(0, |_, size| size == variable.size) {
        Some(array) => {
            let index = offset.div_euclid(array.element_size.into());
            let what = format!("in {what}, ");
            beyond(&what, index, &array.name, array.length, variable)
        }
        None => {
            let (name, size) = (&variable.declaration.name, bytes(variable.size));
            let message =
                format!("{what} reaches byte {offset} of the local `{name}`, which has {size}");
            details(
                message,
                "keep the pointer within its array".into(),
                variable,
            )
        }
    }
}

/// A read finds what `variable` held when it was declared. `live` is the variable that is read.
pub(super) fn unset(variable: &Variable, live: Option<&Live>, address: u32) -> Details {
    let name = &variable.declaration.name;
    let part = |live: &Live| live.variable.part(address.wrapping_sub(live.start));
    let message = match live {
        Some(live) if live.variable.declaration == variable.declaration => {
            format!("the local `{}` is read before it is set", part(live))
        }
        Some(live) => format!(
            "`{}` is read, and holds a part of the local `{name}` that was never set",
            part(live)
        ),
        None => format!("a part of the local `{name}` that was never set is read"),
    };
    details(message, SET_IT.into(), variable)
}
