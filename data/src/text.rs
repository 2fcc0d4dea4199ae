//! Bytes as lines of text.

use std::borrow::Cow;
use std::mem;

use super::{DataError, Result};

/// How much of a bad value a message repeats.
const QUOTED_CHARS: usize = 40;
/// How many names a message lists.
const LISTED: usize = 20;

/// UTF-8, or what a byte-order mark says, with `\n` for every kind of line end.
pub(super) fn decode(mut bytes: Vec<u8>) -> Result<String> {
    let refuse = |problem: &str| Err(DataError::File(problem.to_owned()));
    // The text stays in the file's own memory, unless it has to be converted.
    match encoding_rs::UTF_8.decode(&bytes).0 {
        Cow::Borrowed(text) => drop(bytes.drain(..bytes.len() - text.len())),
        Cow::Owned(text) => bytes = text.into_bytes(),
    }
    if bytes.contains(&0) {
        return refuse("it is in an unknown binary format; save it as .npy, or as text in UTF-8");
    }
    if bytes.contains(&b'\r') {
        let mut before = 0;
        bytes.retain_mut(|byte| {
            let is_second_half = (mem::replace(&mut before, *byte), *byte) == (b'\r', b'\n');
            if *byte == b'\r' {
                *byte = b'\n';
            }
            !is_second_half
        });
    }
    let mut text = String::from_utf8(bytes).expect("only line ends have changed");
    // DOS programs end a file with Ctrl-Z.
    text.truncate(text.trim_end_matches('\x1a').len());
    if text.trim().is_empty() {
        return refuse("it is empty");
    }
    Ok(text)
}

/// The trimmed lines that are not blank, with their numbers.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let numbered = (1..).zip(text.lines().map(str::trim));
    numbered.filter(|(_, line)| !line.is_empty())
}

/// A piece of a file, for a message.
pub(super) fn quote(text: &str) -> String {
    let visible = |letter: char| if letter.is_control() { ' ' } else { letter };
    let start: String = text.chars().take(QUOTED_CHARS).map(visible).collect();
    let cut = text.chars().nth(QUOTED_CHARS).is_some();
    format!("`{start}{}`", if cut { "..." } else { "" })
}

/// The first of these names, for a message.
pub(super) fn list(mut names: impl Iterator<Item = String>) -> String {
    let mut listed = Vec::from_iter(names.by_ref().take(LISTED));
    listed.extend(names.next().map(|_| "...".to_owned()));
    listed.join(", ")
}
