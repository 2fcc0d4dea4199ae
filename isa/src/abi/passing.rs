//! Where the arguments and the result of a plain function are passed.

use super::{Element, RegisterClass, Scalar};
use crate::{Mode, Register, RegisterFile, RegisterGroup};

/// The largest vector that a function returns by value, in bytes.
const LARGEST_RESULT: u32 = 16;

/// How one argument or result is passed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Passing {
    /// By value, in these parts.
    Parts(Vec<Part>),
    /// In the caller's memory. The address for a result is a hidden first argument.
    Address,
}

impl Passing {
    /// For an argument that is a number or a short vector.
    pub fn of_argument(element: Element) -> Self {
        Self::Parts(vec![Part {
            offset: 0,
            bytes: element.size(),
            is_float: matches!(element.scalar, Scalar::F16 | Scalar::F32),
            is_vector: element.lanes > 1,
        }])
    }

    /// For such a result.
    pub fn of_result(element: Element) -> Self {
        match element.size() > LARGEST_RESULT {
            true => Self::Address,
            false => Self::of_argument(element),
        }
    }
}

/// A number or a short vector: a whole value, or a piece of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Where it starts within the value.
    pub offset: u32,
    /// Its size. It is passed in whole words.
    pub bytes: u32,
    /// Whether its lanes are halves or floats, which a worker takes in `$a` registers.
    pub is_float: bool,
    /// Whether it has several lanes, so that its words go in aligned pairs.
    pub is_vector: bool,
}

impl Part {
    /// A pointer, or any other word of bits.
    pub const WORD: Self = Self {
        offset: 0,
        bytes: 4,
        is_float: false,
        is_vector: false,
    };
}

/// Where one word is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// In this register.
    Register(Register),
    /// At this offset from the caller's `$sp`.
    Stack(u32),
}

/// The places of one list of arguments, or of a result.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Locations {
    /// That of each word, in order.
    pub list: Vec<Location>,
    /// The bytes of stack that they take.
    pub bytes: u32,
}

impl Locations {
    /// Gives each word, or pair of words, the lowest free registers of its file, or else the next
    /// aligned room on the stack. A variadic function takes every argument on the stack.
    pub fn new(mode: Mode, is_variadic: bool, parts: impl IntoIterator<Item = Part>) -> Self {
        let mut locations = Self::default();
        let mut taken: Vec<RegisterGroup> = Vec::new();
        for part in parts {
            let file = match mode {
                Mode::Worker if part.is_float => RegisterFile::Aux,
                _ => RegisterFile::Main,
            };
            let width = if part.is_vector || is_variadic { 2 } else { 1 };
            let words = part.bytes.div_ceil(4);
            for first in (0..words).step_by(width as usize) {
                let count = (words - first).min(width);
                let class = RegisterClass::with_shape(file, count as u8).filter(|_| !is_variadic);
                let mut groups = class.into_iter().flat_map(RegisterClass::arguments);
                match groups.find(|group| taken.iter().all(|other| !other.overlaps(*group))) {
                    Some(group) => {
                        taken.push(group);
                        (locations.list).extend(group.registers().map(Location::Register));
                    }
                    None => locations.push_on_stack(count),
                }
            }
        }
        locations
    }

    fn push_on_stack(&mut self, words: u32) {
        let start = self.bytes.next_multiple_of(4 * words);
        self.bytes = start + 4 * words;
        (self.list).extend((start..self.bytes).step_by(4).map(Location::Stack));
    }
}
