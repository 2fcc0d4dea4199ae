//! A macro's body, with the places that a call fills in.

use std::ops::Range;
use std::rc::Rc;

use crate::source::{Origin, Sources, Span, Substitution, Text};

pub(super) struct Template {
    text: Text,
    parts: Vec<Part>,
}

enum Part {
    Literal(Range<usize>),
    /// `\name`, by the parameter's position.
    Parameter(usize, Span),
    /// `\@`.
    Counter(Span),
    /// `\+`.
    Turn(Span),
}

/// The numbers that a body can ask for.
#[derive(Clone, Copy)]
pub(super) struct Counts {
    /// The calls of any macro so far. `.rept` has none, and leaves `\@` as it is.
    pub(super) calls: Option<u32>,
    /// The times that this body was filled in before.
    pub(super) turn: usize,
}

impl Template {
    /// `position` finds a parameter by name. Any other `\name` is left for an inner macro.
    pub(super) fn new(text: Text, position: impl Fn(&str) -> Option<usize>) -> Self {
        let (mut parts, mut copied) = (Vec::new(), 0);
        for (at, _) in text.as_str().match_indices('\\') {
            let rest = &text.as_str()[at + 1..];
            let is_name =
                |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
            let name = &rest[..rest.bytes().take_while(is_name).count()];
            let span = |length: usize| text.origin(at..at + 1 + length).span;
            let (length, part) = match position(name) {
                Some(index) => (name.len(), Some(Part::Parameter(index, span(name.len())))),
                None if rest.starts_with('@') => (1, Some(Part::Counter(span(1)))),
                None if rest.starts_with('+') => (1, Some(Part::Turn(span(1)))),
                None if rest.starts_with("()") => (2, None),
                None => continue,
            };
            parts.extend((copied < at).then_some(Part::Literal(copied..at)));
            parts.extend(part);
            copied = at + 1 + length;
        }
        parts.push(Part::Literal(copied..text.len()));
        Self { text, parts }
    }

    /// A bound on the bytes that filling it in produces, and on the work of doing so.
    pub(super) fn size(&self, arguments: &[Rc<Text>]) -> usize {
        let size = |part: &Part| match part {
            Part::Literal(range) => range.len(),
            Part::Parameter(index, _) => arguments[*index].len() + 1,
            Part::Counter(_) | Part::Turn(_) => 8,
        };
        self.parts.iter().map(size).fold(0, usize::saturating_add)
    }

    pub(super) fn fill(
        &self,
        arguments: &[Rc<Text>],
        counts: Counts,
        output: &mut Text,
        sources: &mut Sources,
    ) {
        for part in &self.parts {
            match *part {
                Part::Literal(ref range) => output.append(&self.text, range.clone()),
                Part::Parameter(index, span) => {
                    output.append_argument(&arguments[index], span, sources)
                }
                Part::Counter(span) | Part::Turn(span) => {
                    let via = Some(sources.substitute(Substitution::Computed));
                    let text = match (part, counts.calls) {
                        (Part::Turn(_), _) => counts.turn.to_string(),
                        (_, Some(calls)) => calls.to_string(),
                        (_, None) => "\\@".to_owned(),
                    };
                    output.push(&text, Origin { span, via });
                }
            }
        }
    }
}
