//! Explains a name that is no register.

use super::statement::Statement;
use crate::source::{Problem, correction};
use ipu_isa::{Csr, RegisterGroup};
use std::ops::Range;

/// The error for a name that stands where a register should.
pub(super) fn no_such_register(range: Range<usize>, statement: &Statement) -> Problem {
    let text = statement.slice(range.clone());
    let name = text.trim_start_matches('$');
    let problem = statement.error(range.clone(), format!("`{text}` is not a register"));
    let folded = name.to_ascii_lowercase();
    if RegisterGroup::from_name(&folded).is_some() {
        return problem.suggest(Some(format!("${folded}")));
    }
    if name
        .strip_prefix(['m', 'a'])
        .is_some_and(|digits| digits.parse::<u32>().is_ok())
    {
        return problem.help("the registers are $m0 to $m15 and $a0 to $a15");
    }
    let known = RegisterGroup::special_names().chain(Csr::ALL.iter().map(|csr| csr.name()));
    problem
        .help(format!(
            "to give a register this name, put a line such as `#define {name} m0` above"
        ))
        .suggest(correction(name, known).map(|name| format!("${name}")))
}
