//! Base 64 (RFC 4648), in which the protocol carries memory.

const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub(super) fn encode(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.chunks(3) {
        let mut group = [0; 4];
        group[1..=chunk.len()].copy_from_slice(chunk);
        let bits = u32::from_be_bytes(group) as usize;
        text.extend((0..4).map(|at| match at <= chunk.len() {
            true => char::from(DIGITS[(bits >> (18 - 6 * at)) & 63]),
            false => '=',
        }));
    }
    text
}

/// The padding may be left out.
pub(super) fn decode(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for chunk in text.trim_end_matches('=').as_bytes().chunks(4) {
        let mut bits = 0;
        for (at, digit) in chunk.iter().enumerate() {
            bits |= (DIGITS.iter().position(|known| known == digit)? as u32) << (18 - 6 * at);
        }
        if chunk.len() == 1 {
            return None;
        }
        bytes.extend(&bits.to_be_bytes()[1..chunk.len()]);
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vectors_of_the_rfc_hold() {
        let texts = [
            "", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy",
        ];
        for (length, text) in texts.into_iter().enumerate() {
            assert_eq!(encode(&b"foobar"[..length]), text);
            assert_eq!(decode(text).unwrap(), &b"foobar"[..length]);
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["Z", "Zm9vY", "Zg==Zg==", "Z!==", "é"] {
            assert_eq!(decode(text), None, "{text}");
        }
    }
}
