//! C's `printf` formats, with the values read from a tile's stack.

use super::{number, string, word};
use crate::Tile;
use ipu_isa::Address;

/// The most bytes of one call's format and of its output, and the largest width or precision.
const LONGEST: usize = 4096;

/// A conversion, such as `%-8.3f`, without its length and its letter.
#[derive(Default)]
pub(super) struct Style {
    left: bool,
    zeros: bool,
    /// What stands before a signed number that is not negative.
    plus: &'static str,
    /// The flag `#`.
    pub(super) alternate: bool,
    width: usize,
    pub(super) precision: Option<usize>,
}

impl Style {
    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { self.plus }
    }
}

struct Formatter<'a> {
    tile: &'a Tile,
    /// The rest of the format.
    rest: &'a [u8],
    /// The address of the next value.
    values: u32,
    output: Vec<u8>,
}

/// The text of one call. What cannot be formatted ends it, with a message in the text.
pub(super) fn format(tile: &Tile, pattern: u32, values: u32) -> Vec<u8> {
    let mut formatter = Formatter {
        tile,
        rest: &[],
        values,
        output: Vec::new(),
    };
    if let Err(problem) = formatter.run(pattern) {
        formatter.output.truncate(LONGEST);
        let message = format!("<printf: {problem}>\n");
        formatter.output.extend(message.bytes());
    }
    formatter.output
}

fn too_long() -> String {
    format!("one call can print at most {LONGEST} bytes")
}

impl<'a> Formatter<'a> {
    fn run(&mut self, pattern: u32) -> Result<(), String> {
        self.rest = self.string(pattern, LONGEST + 1)?;
        let is_cut = self.rest.len() > LONGEST;
        while let Some(byte) = self.take(|_| true) {
            match byte {
                b'%' => self.conversion()?,
                _ => self.output.push(byte),
            }
            if self.output.len() > LONGEST {
                return Err(too_long());
            }
        }
        if is_cut { Err(too_long()) } else { Ok(()) }
    }

    fn string(&self, address: u32, limit: usize) -> Result<&'a [u8], String> {
        string(self.tile, address, limit)
            .ok_or_else(|| format!("the string at {} is outside tile memory", Address(address)))
    }

    fn take(&mut self, accept: impl Fn(u8) -> bool) -> Option<u8> {
        let (&first, rest) = self.rest.split_first().filter(|it| accept(*it.0))?;
        self.rest = rest;
        Some(first)
    }

    fn word(&mut self) -> Result<u32, String> {
        let value = word(self.tile, self.values).ok_or("a value is outside tile memory")?;
        self.values += 4;
        Ok(value)
    }

    fn double_word(&mut self) -> Result<u64, String> {
        self.values = self.values.saturating_add(7) & !7;
        Ok(u64::from(self.word()?) | u64::from(self.word()?) << 32)
    }

    /// A width or a precision: digits, or `*` for a value.
    fn count(&mut self) -> Result<i32, String> {
        if self.take(|it| it == b'*').is_some() {
            return Ok(self.word()? as i32);
        }
        let mut count = 0_i32;
        while let Some(digit) = self.take(|it| it.is_ascii_digit()) {
            count = count
                .saturating_mul(10)
                .saturating_add((digit - b'0').into());
        }
        Ok(count)
    }

    fn style(&mut self) -> Result<Style, String> {
        let mut style = Style::default();
        while let Some(flag) = self.take(|it| b"-0+ #".contains(&it)) {
            match flag {
                b'-' => style.left = true,
                b'0' => style.zeros = true,
                b'+' => style.plus = "+",
                b'#' => style.alternate = true,
                _ if style.plus.is_empty() => style.plus = " ",
                _ => {}
            }
        }
        let width = self.count()?;
        style.left |= width < 0;
        style.width = width.unsigned_abs() as usize;
        if self.take(|it| it == b'.').is_some() {
            style.precision = self.count()?.try_into().ok();
        }
        Ok(style)
    }

    /// The bits of an integer, by its length modifier.
    fn length(&mut self) -> u32 {
        match self.take(|it| b"hljztL".contains(&it)) {
            Some(b'h') if self.take(|it| it == b'h').is_some() => 8,
            Some(b'h') => 16,
            Some(b'l') if self.take(|it| it == b'l').is_some() => 64,
            Some(b'j' | b'L') => 64,
            _ => 32,
        }
    }

    fn conversion(&mut self) -> Result<(), String> {
        let (mut style, bits) = (self.style()?, self.length());
        let letter = self.take(|_| true);
        let letter = letter.ok_or("the format ends inside a conversion")?;
        let digits = style.precision.filter(|_| letter != b's');
        if style.width.max(digits.unwrap_or(0)) > LONGEST {
            return Err(too_long());
        }
        let (prefix, mut body) = match letter {
            b'%' => {
                self.output.push(letter);
                return Ok(());
            }
            b'c' | b's' => {
                style.zeros = false;
                let (value, limit) = (self.word()?, style.precision.unwrap_or(usize::MAX));
                let text = match (letter, limit) {
                    (b'c', _) => vec![value as u8],
                    (_, 0) => Vec::new(),
                    _ => self.string(value, limit.min(LONGEST + 1))?.to_vec(),
                };
                (String::new(), text)
            }
            b'p' => ("0x".to_owned(), format!("{:x}", self.word()?).into()),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => {
                style.zeros &= style.precision.is_none();
                self.integer(&style, bits, letter)?
            }
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                let value = f64::from_bits(self.double_word()?);
                style.zeros &= value.is_finite();
                let (radix, digits) = number::real(value.abs(), letter, &style);
                let sign = style.sign(value.is_sign_negative());
                (format!("{sign}{radix}"), digits.into())
            }
            _ => return Err(format!("`%{}` is not supported", letter.escape_ascii())),
        };
        body.splice(..0, prefix.bytes());
        if letter.is_ascii_uppercase() {
            body.make_ascii_uppercase();
        }
        let (place, filler) = match (style.left, style.zeros) {
            (true, _) => (body.len(), b' '),
            (false, true) => (prefix.len(), b'0'),
            (false, false) => (0, b' '),
        };
        let padding = std::iter::repeat_n(filler, style.width.saturating_sub(body.len()));
        body.splice(place..place, padding);
        self.output.extend(body);
        Ok(())
    }

    /// The sign or radix of the next value, and its digits.
    fn integer(
        &mut self,
        style: &Style,
        bits: u32,
        letter: u8,
    ) -> Result<(String, Vec<u8>), String> {
        let unused = 64 - bits;
        let top = match bits {
            64 => self.double_word()?,
            _ => u64::from(self.word()?) << unused,
        };
        let (signed, unsigned) = (top as i64 >> unused, top >> unused);
        let (prefix, magnitude) = match letter {
            b'd' | b'i' => (style.sign(signed < 0), signed.unsigned_abs()),
            b'x' | b'X' if style.alternate && unsigned != 0 => ("0x", unsigned),
            _ => ("", unsigned),
        };
        let digits = number::whole(magnitude, letter, style);
        Ok((prefix.to_owned(), digits.into()))
    }
}
