//! The framing of an editor's messages: a `Content-Length` header, an empty line, and that many bytes of JSON.

use std::io::{self, BufRead, Read, Write};

use serde_json::Value;

/// Far more than the largest request, which writes all of a tile's memory or opens a source.
const MAX_BODY: usize = 16 << 20;
/// Of a longer header line, only the end is looked at.
const MAX_LINE: usize = 1024;
const LENGTH_KEY: &str = "content-length:";

/// Why some input was not a message.
#[derive(Debug, thiserror::Error)]
pub enum Malformed {
    #[error("expected a Content-Length header, not `{0}`")]
    Header(String),
    #[error("Content-Length must be a number up to {MAX_BODY}, not `{0}`")]
    Length(String),
    #[error("the input ended inside a message")]
    Cut,
    #[error("a message is not valid JSON: {0}")]
    Json(serde_json::Error),
}

/// The messages of an input. After a fault in the framing, it goes on at the next `Content-Length`.
pub struct Messages<R> {
    input: R,
    /// Whether a fault was reported and no header has come since.
    is_lost: bool,
    /// A length that was read on the same line as the junk before it.
    length: Option<usize>,
}

impl<R: BufRead> Messages<R> {
    pub fn new(input: R) -> Self {
        Self {
            input,
            is_lost: false,
            length: None,
        }
    }

    /// The next line, trimmed. An input that cannot be read has ended.
    fn line(&mut self) -> Option<String> {
        let mut line = Vec::new();
        while line.last() != Some(&b'\n') {
            line.drain(..line.len().saturating_sub(MAX_LINE));
            let mut piece = self.input.by_ref().take(MAX_LINE as u64);
            if piece.read_until(b'\n', &mut line).ok()? == 0 {
                break;
            }
        }
        (!line.is_empty()).then(|| String::from_utf8_lossy(&line).trim().to_owned())
    }

    fn body(&mut self, length: usize) -> Result<Value, Malformed> {
        let mut body = vec![0; length];
        let read = self.input.read_exact(&mut body);
        read.map_err(|_| Malformed::Cut)?;
        let message = serde_json::from_slice(&body).map_err(Malformed::Json);
        // The length may be what was wrong, and then the rest of the body is still to come.
        self.is_lost = message.is_err();
        message
    }
}

impl<R: BufRead> Iterator for Messages<R> {
    type Item = Result<Value, Malformed>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let Some(line) = self.line() else {
                return self.length.take().map(|_| Err(Malformed::Cut));
            };
            // A body has no line break after it, so a header may follow junk on one line.
            if let Some(at) = line.to_ascii_lowercase().rfind(LENGTH_KEY) {
                let text = line[at + LENGTH_KEY.len()..].trim();
                self.length = text.parse().ok().filter(|&length| length <= MAX_BODY);
                let was_lost = std::mem::replace(&mut self.is_lost, self.length.is_none());
                if self.is_lost {
                    return Some(Err(Malformed::Length(abridged(text))));
                } else if at > 0 && !was_lost {
                    return Some(Err(Malformed::Header(abridged(&line[..at]))));
                }
            } else if line.is_empty() {
                if let Some(length) = self.length.take() {
                    return Some(self.body(length));
                }
            } else if self.length.is_none() && !self.is_lost && !is_other_header(&line) {
                self.is_lost = true;
                return Some(Err(Malformed::Header(abridged(&line))));
            }
        }
    }
}

fn is_other_header(line: &str) -> bool {
    line.to_ascii_lowercase().starts_with("content-type:")
}

fn abridged(text: &str) -> String {
    text.chars().take(60).collect()
}

/// Writes one message, and flushes it.
pub fn write(output: &mut impl Write, message: &Value) -> io::Result<()> {
    let body = message.to_string();
    write!(output, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    output.flush()
}
