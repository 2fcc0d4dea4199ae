//! The names that `#define` gives to registers, by where the code uses them.

use ipu_isa::RegisterGroup;

/// A stretch of code in which the source calls some registers by one name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RegisterName {
    /// The name, without a `$`.
    pub name: String,
    /// What it stands for.
    pub registers: RegisterGroup,
    /// The offset of its first use from the start of the section.
    pub first: u32,
    /// That of its last use before the registers go by another name.
    pub last: u32,
}

/// Adds a use at `offset` to `names`, which are in order of first use.
pub(crate) fn note_use(
    names: &mut Vec<RegisterName>,
    name: &str,
    registers: RegisterGroup,
    offset: u32,
) {
    /// A stretch that is further back is not extended, so that a use takes constant time.
    const REACH: usize = 64;
    let mut recent = names.iter_mut().rev().take(REACH);
    match recent.find(|known| known.registers == registers) {
        Some(known) if known.name == name => known.last = offset,
        _ => names.push(RegisterName {
            name: name.to_owned(),
            registers,
            first: offset,
            last: offset,
        }),
    }
}
