//! What each instruction and CSR does, in words. `tests/product/explain.rs` keeps the pages in step.

mod accumulate;
mod control;
mod csr;
mod float;
mod integer;
mod memory;

pub(super) use csr::describe as describe_csr;

/// The description of some mnemonics that take the same operands.
pub(super) struct Text {
    /// The mnemonics, with spaces between them.
    mnemonics: &'static str,
    /// A name for each operand, with spaces between them. Their initials differ.
    operands: &'static str,
    /// The meaning. Backquotes mark code.
    pub(super) paragraphs: &'static [&'static str],
}

impl Text {
    pub(super) fn mnemonics(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.mnemonics.split_whitespace()
    }

    pub(super) fn operands(&self) -> Vec<&'static str> {
        self.operands.split_whitespace().collect()
    }
}

const fn text(
    mnemonics: &'static str,
    operands: &'static str,
    paragraphs: &'static [&'static str],
) -> Text {
    Text {
        mnemonics,
        operands,
        paragraphs,
    }
}

pub(super) fn all() -> impl Iterator<Item = &'static Text> {
    [
        integer::TEXTS,
        control::TEXTS,
        memory::TEXTS,
        float::TEXTS,
        accumulate::TEXTS,
    ]
    .into_iter()
    .flatten()
}
