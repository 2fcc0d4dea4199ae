//! What an instruction does, in words, and the paragraphs that several families share.

/// The description of some mnemonics that take the same operands.
#[derive(Debug)]
pub struct Description {
    mnemonics: &'static str,
    operands: &'static str,
    /// The meaning. Backquotes mark code.
    pub paragraphs: &'static [&'static str],
}

impl Description {
    /// The mnemonics and aliases that it describes.
    pub fn mnemonics(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.mnemonics.split_whitespace()
    }

    /// A name for each operand. Their initials differ.
    pub fn operands(&self) -> Vec<&'static str> {
        self.operands.split_whitespace().collect()
    }
}

/// Mnemonics and operands have spaces between them.
pub(super) const fn text(
    mnemonics: &'static str,
    operands: &'static str,
    paragraphs: &'static [&'static str],
) -> Description {
    Description {
        mnemonics,
        operands,
        paragraphs,
    }
}

pub(super) const EXTREME: &str =
    "-0 is less than +0. A quiet NaN loses to a number; a signalling one gives NaN and raises INV.";
pub(super) const INEXACT: &str =
    "The result here is correctly rounded. The chip's can differ from it in the last bits.";
pub(super) const LOGARITHM: &str =
    "Zero raises DIV0, and a negative number gives NaN and raises INV.";
pub(super) const CLASS: &str = "Each lane gives one byte of `d`, from the lowest up; the other bytes are 0. The codes are 1 and 2 for a signalling and a quiet NaN, and then, negative before positive, 3 and 4 for infinity, 5 and 6 for zero, 7 and 8 for a denormal, 9 and 10 for a normal number. The order within 3 and 4, and the codes from 6 up, are assumed.";
