//! The bytes that decoding a file replaced, so that a string assembles to what the file holds.

use std::char::REPLACEMENT_CHARACTER;

use super::{Origin, Sources};

/// The offset in `text` of each U+FFFD, and the bytes of the file that it stands for.
pub(super) fn replaced(text: &str, bytes: &[u8]) -> Vec<(usize, Vec<u8>)> {
    let originals = bytes.utf8_chunks().flat_map(|chunk| {
        let written = chunk.valid().matches(REPLACEMENT_CHARACTER);
        let invalid = Some(chunk.invalid()).filter(|invalid| !invalid.is_empty());
        written.map(str::as_bytes).chain(invalid)
    });
    let pairs = text.match_indices(REPLACEMENT_CHARACTER).zip(originals);
    pairs.map(|((at, _), raw)| (at, raw.to_vec())).collect()
}

impl Sources<'_> {
    /// The bytes of `string` as its file has them. One that a macro brought to `origin` is searched
    /// for from the start of that file.
    pub(crate) fn raw_bytes(&self, string: &str, origin: Origin) -> Option<Vec<u8>> {
        let file = self.file(origin.span.file);
        let from = origin.via.map_or(origin.span.start as usize, |_| 0);
        let start = from + file.text.get(from..)?.find(string)?;
        let first = file.replaced.partition_point(|&(at, _)| at < start);
        let mut pieces = string.split(REPLACEMENT_CHARACTER).map(str::as_bytes);
        let mut bytes = pieces.next()?.to_vec();
        for (index, piece) in pieces.enumerate() {
            bytes.extend(&file.replaced.get(first + index)?.1);
            bytes.extend(piece);
        }
        Some(bytes)
    }
}
