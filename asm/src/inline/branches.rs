//! The branches of `if constexpr` that known constants rule out.

use std::ops::Range;

use crate::cpp::{Brackets, Token};

/// Ranges of tokens, in order and apart.
pub(super) struct Discarded(Vec<Range<usize>>);

impl Discarded {
    /// `truth` gives the value of the condition in a range of tokens, if it is known.
    pub(super) fn new(
        tokens: &[Token],
        brackets: &Brackets,
        truth: impl Fn(Range<usize>) -> Option<bool>,
    ) -> Self {
        let code = Code { tokens, brackets };
        // The `else` parts still ahead, nearest last.
        let mut ahead: Vec<Range<usize>> = Vec::new();
        let (mut ranges, mut index) = (Vec::new(), 0);
        while index < tokens.len() {
            if let Some(range) = ahead.pop_if(|range| range.start <= index) {
                ranges.push(index..range.end.max(index));
                index = range.end.max(index);
                continue;
            }
            if code.is(index, "if")
                && code.is(index + 1, "constexpr")
                && let Some(close) = code.condition_end(index)
                && let Some(holds) = truth(index + 3..close)
                && let Some(end) = code.body_end(close + 1)
            {
                if !holds {
                    ahead.push(close + 1..end);
                } else if let Some(last) = code.chain_end(end) {
                    ahead.push(end..last);
                }
                index = close;
            }
            index += 1;
        }
        Self(ranges)
    }

    pub(super) fn contains(&self, position: usize) -> bool {
        let next = self.0.partition_point(|range| range.end <= position);
        self.0
            .get(next)
            .is_some_and(|range| range.contains(&position))
    }
}

struct Code<'a> {
    tokens: &'a [Token],
    brackets: &'a Brackets,
}

impl Code<'_> {
    fn is(&self, index: usize, text: &str) -> bool {
        self.tokens.get(index).is_some_and(|token| token.is(text))
    }

    /// The closing parenthesis of the `if` at `index`.
    fn condition_end(&self, index: usize) -> Option<usize> {
        let open = index + 1 + usize::from(self.is(index + 1, "constexpr"));
        self.brackets.partner(open).filter(|_| self.is(open, "("))
    }

    /// The index after the block or the plain statement that starts at `index`.
    fn body_end(&self, mut index: usize) -> Option<usize> {
        if self.is(index, "{") {
            return Some(self.brackets.partner(index)? + 1);
        }
        loop {
            match &*self.tokens.get(index)?.text {
                ";" => return Some(index + 1),
                "(" | "[" | "{" => index = self.brackets.partner(index)?,
                "if" | "for" | "while" | "do" | "switch" | "}" => return None,
                _ => {}
            }
            index += 1;
        }
    }

    /// The index after all the `else` parts from `index` on.
    fn chain_end(&self, mut index: usize) -> Option<usize> {
        while self.is(index, "else") {
            if !self.is(index + 1, "if") {
                return self.body_end(index + 1);
            }
            index = self.body_end(self.condition_end(index + 1)? + 1)?;
        }
        Some(index)
    }
}
