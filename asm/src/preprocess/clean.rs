//! The first pass over a file: joins continued lines and turns comments into spaces.

use super::lexer::is_word_byte;
use crate::cpp;
use crate::source::{FileId, Problem, Report, Text};

/// The file as logical lines without comments.
pub(super) fn clean(file: FileId, contents: &str, is_cpp: bool, report: &mut Report) -> Text {
    let bytes = contents.as_bytes();
    let mut text = Text::with_capacity(bytes.len() + 1);
    let (mut kept, mut at, mut quote) = (0, 0, None);
    let find_apostrophe = |from: usize| {
        memchr::memchr(b'\'', &bytes[from..]).map_or(bytes.len(), |skipped| from + skipped)
    };
    let mut apostrophe = find_apostrophe(0);
    loop {
        if apostrophe < at {
            apostrophe = find_apostrophe(at);
        }
        let notable = if quote.is_some() { b'\n' } else { b'/' };
        at = memchr::memchr3(b'\\', b'"', notable, &bytes[at..apostrophe])
            .map_or(apostrophe, |skipped| at + skipped);
        let rest = &bytes[at..];
        if is_cpp && quote.is_none() && matches!(rest, [b'"' | b'\'', ..]) {
            // The quote may belong to a raw string, or stand between the digits of a number.
            let word = bytes[..at]
                .iter()
                .rev()
                .take_while(|&&byte| is_word_byte(byte));
            let start = at - word.count();
            match cpp::first_token(&contents[start..]) {
                Some((cpp::Kind::RawString | cpp::Kind::Number, length)) if start + length > at => {
                    at = start + length;
                    continue;
                }
                Some(_) => {}
                None => {
                    let origin = Text::of_file(file, contents).origin(start..at + 1);
                    report.add(Problem::error(origin, "this raw string never ends").fatal());
                    break;
                }
            }
        }
        let (length, replacement) = match rest {
            [] => break,
            [b'\\', b'"' | b'\'' | b'\\', ..] if quote.is_some() => (2, None),
            [b'\\', ..] => continuation(rest).map_or((1, None), |length| (length, Some(""))),
            // A literal that is not closed, as after the apostrophe of a word, ends with its line.
            &[byte @ (b'"' | b'\'' | b'\n'), ..] => {
                quote = match quote {
                    None => Some(byte),
                    Some(open) => (byte != open && byte != b'\n').then_some(open),
                };
                (1, None)
            }
            [b'/', b'/', ..] => (line_comment(rest), Some("")),
            [b'/', b'*', ..] => {
                let length = contents[at + 2..].find("*/").map(|inside| inside + 4);
                if length.is_none() {
                    let origin = Text::of_file(file, contents).origin(at..at + 2);
                    report.add(Problem::error(origin, "this comment has no `*/`"));
                }
                (length.unwrap_or(rest.len()), Some(" "))
            }
            _ => (1, None),
        };
        if let Some(replacement) = replacement {
            text.push_source(file, contents, kept..at);
            replacement
                .chars()
                .for_each(|space| text.push_separator(space));
            kept = at + length;
        }
        at += length;
    }
    text.push_source(file, contents, kept..contents.len());
    text.push_separator('\n');
    text
}

/// The length of the backslash, blanks and line break that `rest` starts with, if it does.
fn continuation(rest: &[u8]) -> Option<usize> {
    let blanks = rest[1..]
        .iter()
        .take_while(|&&byte| byte == b' ' || byte == b'\t')
        .count();
    (rest.get(1 + blanks) == Some(&b'\n')).then_some(blanks + 2)
}

fn line_comment(rest: &[u8]) -> usize {
    let mut at = 0;
    while let Some(skipped) = memchr::memchr(b'\n', &rest[at..]) {
        if !rest[at..at + skipped].trim_ascii_end().ends_with(b"\\") {
            return at + skipped;
        }
        at += skipped + 1;
    }
    rest.len()
}
