//! The two register files, and the names of their registers and groups.

use std::fmt;

/// A register file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegisterFile {
    /// `$m0` to `$m15`: integers and addresses.
    Main,
    /// `$a0` to `$a15`: floating point. Only workers have it.
    Aux,
}

impl RegisterFile {
    /// How many registers, counted from 0, keep what is written to them.
    pub const fn writable(self) -> u8 {
        match self {
            Self::Main => 12,
            Self::Aux => 8,
        }
    }

    /// The letter that begins its register names.
    pub const fn letter(self) -> char {
        match self {
            Self::Main => 'm',
            Self::Aux => 'a',
        }
    }
}

/// One 32-bit register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    file: RegisterFile,
    number: u8,
}

impl Register {
    /// `$lr`, which holds the return address by convention.
    pub const LR: Self = Self::m(10);
    /// `$sp`, the stack pointer by convention.
    pub const SP: Self = Self::m(11);

    /// A register of a file. As in an instruction word, only the low four bits of `number` count.
    pub const fn new(file: RegisterFile, number: u8) -> Self {
        Self {
            file,
            number: number & 15,
        }
    }

    /// `$m<number>`.
    pub const fn m(number: u8) -> Self {
        Self::new(RegisterFile::Main, number)
    }

    /// `$a<number>`.
    pub const fn a(number: u8) -> Self {
        Self::new(RegisterFile::Aux, number)
    }

    /// Its file.
    pub const fn file(self) -> RegisterFile {
        self.file
    }

    /// Its number in the file.
    pub const fn number(self) -> u8 {
        self.number
    }

    /// Whether it keeps what is written to it.
    pub const fn is_writable(self) -> bool {
        self.number < self.file.writable()
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("${}{}", self.file.letter(), self.number))
    }
}

/// One register, or several consecutive ones such as `$a0:3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterGroup {
    first: Register,
    count: u8,
}

const NAMED: [(&str, Register, u8); 9] = [
    ("bp", Register::m(8), 1),
    ("fp", Register::m(9), 1),
    ("lr", Register::LR, 1),
    ("sp", Register::SP, 1),
    ("mworker_base", Register::m(12), 1),
    ("mvertex_base", Register::m(13), 1),
    ("mzero", Register::m(15), 1),
    ("azero", Register::a(15), 1),
    ("azeros", Register::a(14), 2),
];

impl RegisterGroup {
    /// `count` registers from `first` on, if the file has that many. They need not be aligned.
    pub const fn new(first: Register, count: u8) -> Option<Self> {
        if count == 0 || count > 16 - first.number {
            return None;
        }
        Some(Self { first, count })
    }

    /// Reads a name without its `$`: `m3`, `sp`, `a4:5`, `azeros`, `ap1`, `aq0`.
    #[inline]
    pub fn from_name(name: &str) -> Option<Self> {
        Self::from_numbered_name(name).or_else(|| {
            let &(_, first, count) = NAMED.iter().find(|named| named.0 == name)?;
            Self::new(first, count)
        })
    }

    #[inline]
    fn from_numbered_name(name: &str) -> Option<Self> {
        fn number(digits: &str) -> Option<u8> {
            match *digits.as_bytes() {
                [units @ b'0'..=b'9'] => Some(units - b'0'),
                [b'1', units @ b'0'..=b'5'] => Some(10 + units - b'0'),
                _ => None,
            }
        }
        let (file, rest) = match name.split_at_checked(1)? {
            ("m", rest) => (RegisterFile::Main, rest),
            ("a", rest) => (RegisterFile::Aux, rest),
            _ => return None,
        };
        let count = match (file, rest.as_bytes().first()?) {
            (RegisterFile::Aux, b'p') => 2,
            (RegisterFile::Aux, b'q') => 4,
            (RegisterFile::Aux, b'o') => 8,
            _ => {
                if let Some(only) = number(rest) {
                    return Some(Register::new(file, only).into());
                }
                let colon = rest.bytes().take(3).position(|byte| byte == b':')?;
                let (first, last) = (number(&rest[..colon])?, number(&rest[colon + 1..])?);
                return Self::new(Register::new(file, first), last.checked_sub(first)? + 1);
            }
        };
        // Indices past the last group all mean the last one, which reads as zero.
        Self::new(
            Register::a((number(&rest[1..])? * count).min(16 - count)),
            count,
        )
    }

    /// The names, without `$`, that are words rather than numbers.
    pub fn special_names() -> impl Iterator<Item = &'static str> {
        NAMED.iter().map(|named| named.0)
    }

    /// Its lowest register.
    pub const fn first(self) -> Register {
        self.first
    }

    /// How many registers it has.
    pub const fn count(self) -> u8 {
        self.count
    }

    /// Its registers, lowest first.
    pub fn registers(self) -> impl Iterator<Item = Register> {
        (0..self.count).map(move |index| Register::new(self.first.file, self.first.number + index))
    }

    /// Whether the two have a register in common.
    pub const fn overlaps(self, other: Self) -> bool {
        self.first.file as u8 == other.first.file as u8
            && self.first.number < other.first.number + other.count
            && other.first.number < self.first.number + self.count
    }
}

impl From<Register> for RegisterGroup {
    fn from(first: Register) -> Self {
        Self { first, count: 1 }
    }
}

impl fmt::Display for RegisterGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.count {
            1 => self.first.fmt(f),
            count => f.pad(&format!("{}:{}", self.first, self.first.number + count - 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_resolve_to_numbered_groups() {
        let shown = |name| RegisterGroup::from_name(name).map(|group| group.to_string());
        for (name, numbered) in [
            ("sp", "$m11"),
            ("azeros", "$a14:15"),
            ("ap2", "$a4:5"),
            ("ap9", "$a14:15"),
            ("aq15", "$a12:15"),
            ("ao0", "$a0:7"),
            ("m2:3", "$m2:3"),
        ] {
            assert_eq!(shown(name).as_deref(), Some(numbered));
        }
        for name in ["", "m", "m16", "m01", "a3:2", "ap", "mp0", "é", "aé"] {
            assert_eq!(shown(name), None, "{name}");
        }
    }
}
