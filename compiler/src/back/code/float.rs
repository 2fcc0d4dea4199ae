//! Floating-point instructions on vectors of any length.

use ipu_isa::{OperandKind, Spelling, Suffix, spellings};

use super::{Function, Op, Word};

/// The form of an aux instruction whose first source has this suffix.
pub(in crate::back) fn float_form(mnemonic: &str, wanted: Suffix) -> Option<&'static Spelling> {
    spellings(mnemonic).iter().find(
        |it| matches!(it.operands(), [_, OperandKind::Register { suffix, .. }, ..] if *suffix == wanted),
    )
}

/// The registers of an operand, or 0 for an immediate.
pub(in crate::back) fn register_count(kind: OperandKind) -> usize {
    match kind {
        OperandKind::Register { count, .. } => count.into(),
        _ => 0,
    }
}

impl Function {
    /// Appends an instruction of the table.
    pub(in crate::back) fn float(&mut self, name: &str, immediate: u8, uses: &[Word]) -> Vec<Word> {
        let form = float_form(name, Suffix::None).expect("the back end names real instructions");
        let results = register_count(form.operands()[0]);
        self.produce(Op::Float(form.mnemonic(), immediate), results, uses)
    }

    /// An operation such as `add` on each lane, by the widest instruction that there is.
    pub(in crate::back) fn lanewise(
        &mut self,
        name: &str,
        immediate: u8,
        is_half: bool,
        operands: &[&[Word]],
    ) -> Vec<Word> {
        let prefixes = if is_half {
            ["f16v2", "f16v4"]
        } else {
            ["f32", "f32v2"]
        };
        let [narrow, wide] = prefixes.map(|prefix| format!("{prefix}{name}"));
        let mut result = Vec::new();
        while result.len() < operands[0].len() {
            let done = result.len();
            let is_wide = done + 1 < operands[0].len() && !spellings(&wide).is_empty();
            let words = operands
                .iter()
                .flat_map(|it| &it[done..=done + usize::from(is_wide)]);
            let words: Vec<_> = words.copied().collect();
            result.extend(self.float(if is_wide { &wide } else { &narrow }, immediate, &words));
        }
        result
    }

    /// So many halves as floats.
    pub(in crate::back) fn widen(&mut self, halves: &[Word], lanes: usize) -> Vec<Word> {
        let mut singles = Vec::new();
        for &word in halves {
            let name = if singles.len() + 1 < lanes {
                "f16v2tof32"
            } else {
                "f16tof32"
            };
            singles.extend(self.float(name, 0, &[word]));
        }
        singles
    }

    /// Floats as halves. An odd last one fills its word.
    pub(in crate::back) fn narrow(&mut self, singles: &[Word]) -> Vec<Word> {
        let name = |words: &[Word]| {
            if words.len() == 2 {
                "f32v2tof16"
            } else {
                "f32tof16"
            }
        };
        (singles
            .chunks(2)
            .flat_map(|words| self.float(name(words), 0, words)))
        .collect()
    }
}
