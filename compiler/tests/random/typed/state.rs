//! The variables and the memory of a program that is being evaluated.

use std::collections::HashMap;
use std::ops::Range;

use super::numbers::{Number, Scalar, Type};

/// The elements of each array that pointers lead into.
pub const LENGTH: usize = 256;

/// Where an array starts, in bytes from the start of all of them.
pub fn array_offset(array: usize) -> usize {
    array * (8 * LENGTH + 8)
}

#[derive(Clone)]
pub struct Array {
    pub scalar: Scalar,
    pub elements: Vec<Number>,
}

/// The value of a pointer, and what was done through it.
#[derive(Clone)]
pub struct Pointer {
    pub array: usize,
    pub element: i128,
    /// The least range of elements that holds all that it reached.
    pub reached: Option<Range<usize>>,
    pub has_written: bool,
}

impl Pointer {
    pub fn new(array: usize, element: usize) -> Self {
        Self {
            array,
            element: element as i128,
            reached: None,
            has_written: false,
        }
    }

    /// Whether the two break a promise of `__restrict`.
    pub fn conflicts(&self, other: &Self) -> bool {
        let ranges = self.reached.as_ref().zip(other.reached.as_ref());
        self.array == other.array
            && (self.has_written || other.has_written)
            && ranges
                .is_some_and(|(ours, theirs)| ours.start < theirs.end && theirs.start < ours.end)
    }
}

#[derive(Clone, Default)]
pub struct State {
    pub arrays: Vec<Array>,
    pub pointers: Vec<Pointer>,
    pub variables: HashMap<usize, Vec<Number>>,
    /// The passes that loops have made.
    pub passes: usize,
}

impl State {
    /// The lanes of `pointer[index]`, if they are in the array.
    pub fn reach(&mut self, pointer: usize, ty: Type, index: i128) -> Option<&mut [Number]> {
        let pointer = &mut self.pointers[pointer];
        let start = usize::try_from(pointer.element + index * ty.lanes as i128).ok()?;
        let end = start + ty.lanes;
        let before = pointer.reached.clone().unwrap_or(start..end);
        pointer.reached = Some(before.start.min(start)..before.end.max(end));
        self.arrays[pointer.array].elements.get_mut(start..end)
    }
}
