//! Bytes as lines of text.

use super::{DataError, Result};

/// How much of a bad value a message repeats.
const QUOTED_CHARS: usize = 40;

/// UTF-8, or what a byte-order mark says, with `\n` for every kind of line end.
pub(super) fn decode(bytes: &[u8]) -> Result<String> {
    let refuse = |problem: &str| Err(DataError::File(problem.to_owned()));
    match bytes {
        [0x1f, 0x8b, ..] => return refuse("it is compressed; unpack it with `gunzip`"),
        [b'P', b'K', 3, 4, ..] => {
            return refuse("it is a zip archive, such as .xlsx or .npz; save it as .csv or .npy");
        }
        _ => {}
    }
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return refuse("it is neither .npy nor text in UTF-8, or UTF-16 with a byte-order mark");
    }
    // DOS programs end a file with Ctrl-Z.
    let text = text.trim_end_matches('\x1a');
    if text.trim().is_empty() {
        return refuse("it is empty");
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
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
