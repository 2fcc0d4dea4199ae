//! As much of Cap'n Proto's unpacked encoding as a package uses: structs, lists and far pointers.

use std::cell::Cell;

use super::PackageError;

const WORD: usize = 8;

/// The most segments that Cap'n Proto's own readers accept.
const MAX_SEGMENTS: usize = 512;

type Result<T> = std::result::Result<T, PackageError>;

fn damaged<T>(problem: &str) -> Result<T> {
    Err(PackageError::Damaged(problem.to_owned()))
}

/// `N` bytes at `offset`, or zeros: a field that the writer's schema lacked has its default.
fn field<const N: usize>(data: &[u8], offset: usize) -> [u8; N] {
    let bytes = data.get(offset..).and_then(<[u8]>::first_chunk);
    bytes.copied().unwrap_or([0; N])
}

/// The segments of one message.
pub(super) struct Message<'a> {
    segments: Vec<&'a [u8]>,
    /// The words that may still be visited. Pointers can share a target, so without this a small
    /// file could describe a huge package.
    budget: Cell<usize>,
}

/// A word of a message.
#[derive(Clone, Copy)]
struct Place {
    segment: usize,
    word: usize,
}

impl Place {
    fn after(self, words: usize) -> Self {
        let word = self.word.saturating_add(words);
        Self { word, ..self }
    }
}

/// What a pointer says of its target: the kind in bits 1:0, and the size in the upper half.
#[derive(Clone, Copy)]
struct Pointer(u64);

impl Pointer {
    const STRUCT: usize = 0;
    const LIST: usize = 1;
    const FAR: usize = 2;

    fn bits(self, first: u32, count: u32) -> usize {
        (self.0 >> first & ((1 << count) - 1)) as usize
    }

    fn kind(self) -> usize {
        self.bits(0, 2)
    }

    /// The target of a near pointer that is at `place`.
    fn near(self, place: Place) -> Place {
        let offset = (self.0 as i32 >> 2) as isize + 1;
        let word = place.word.checked_add_signed(offset).unwrap_or(usize::MAX);
        Place { word, ..place }
    }

    fn far(self) -> Place {
        let (segment, word) = (self.bits(32, 32), self.bits(3, 29));
        Place { segment, word }
    }

    /// The words of a struct's data, and the number of its pointers.
    fn sections(self) -> (usize, usize) {
        (self.bits(32, 16), self.bits(48, 16))
    }
}

/// The codes of the sizes of a list's elements.
#[derive(Clone, Copy)]
enum Elements {
    Bytes = 2,
    FourBytes = 4,
    Structs = 7,
}

impl<'a> Message<'a> {
    /// Splits a file into its segments.
    pub fn new(file: &'a [u8]) -> Result<Self> {
        let number = |index: usize| u32::from_le_bytes(field(file, 4 * index));
        let count = (number(0) as usize).saturating_add(1);
        if count > MAX_SEGMENTS || number(1) == 0 {
            return Err(PackageError::NotAPackage);
        }
        let table = (4 * (count + 1)).next_multiple_of(WORD);
        let sizes = || (1..=count).map(|index| u64::from(number(index)) * WORD as u64);
        let (expected, found) = (table as u64 + sizes().sum::<u64>(), file.len() as u64);
        if expected != found {
            return Err(PackageError::Length { expected, found });
        }
        let mut rest = &file[table..];
        let segments = sizes().filter_map(|size| rest.split_off(..size as usize));
        Ok(Self {
            segments: segments.collect(),
            budget: Cell::new(file.len() / WORD * 2),
        })
    }

    /// The struct that the first word points to.
    pub fn root(&'a self) -> Result<Struct<'a>> {
        self.struct_behind(Some(Place {
            segment: 0,
            word: 0,
        }))
    }

    fn words(&self, place: Place, count: usize) -> Result<&'a [u8]> {
        let segment = self.segments.get(place.segment);
        let rest = segment.and_then(|it| it.get(place.word.checked_mul(WORD)?..));
        match rest.and_then(|it| it.get(..count.checked_mul(WORD)?)) {
            Some(words) => Ok(words),
            None => damaged("a pointer leads outside the file"),
        }
    }

    fn spend(&self, words: usize) -> Result<()> {
        let Some(left) = self.budget.get().checked_sub(words) else {
            return damaged("its pointers describe more data than the file holds");
        };
        self.budget.set(left);
        Ok(())
    }

    fn pointer(&self, place: Place) -> Result<Pointer> {
        Ok(Pointer(u64::from_le_bytes(field(self.words(place, 1)?, 0))))
    }

    /// The target of the pointer at `place` and its description, unless the pointer is null.
    fn follow(&self, place: Option<Place>, kind: usize) -> Result<Option<(Place, Pointer)>> {
        let Some(place) = place else { return Ok(None) };
        let pointer = self.pointer(place)?;
        let (target, description) = if pointer.0 == 0 {
            return Ok(None);
        } else if pointer.kind() != Pointer::FAR {
            (pointer.near(place), pointer)
        } else {
            let (pad, is_double) = (pointer.far(), pointer.bits(2, 1) == 1);
            let landing = self.pointer(pad)?;
            if is_double {
                (landing.far(), self.pointer(pad.after(1))?)
            } else {
                (landing.near(pad), landing)
            }
        };
        if description.kind() != kind {
            return damaged("a pointer is of the wrong kind");
        }
        Ok(Some((target, description)))
    }

    fn struct_behind(&'a self, pointer: Option<Place>) -> Result<Struct<'a>> {
        match self.follow(pointer, Pointer::STRUCT)? {
            Some((place, description)) => self.struct_at(place, description),
            None => Ok(Struct {
                message: self,
                data: &[],
                pointers: None,
            }),
        }
    }

    fn struct_at(&'a self, place: Place, description: Pointer) -> Result<Struct<'a>> {
        let (words, pointers) = description.sections();
        let whole = self.words(place, words + pointers)?;
        self.spend((words + pointers).max(1))?;
        Ok(Struct {
            message: self,
            data: &whole[..words * WORD],
            pointers: Some((place.after(words), pointers)),
        })
    }
}

/// A struct. Numbers are found by their offsets in bytes, and all else by its pointer's index.
#[derive(Clone, Copy)]
pub(super) struct Struct<'a> {
    message: &'a Message<'a>,
    data: &'a [u8],
    /// The first, and their number.
    pointers: Option<(Place, usize)>,
}

impl<'a> Struct<'a> {
    pub fn u16(self, offset: usize) -> u16 {
        u16::from_le_bytes(field(self.data, offset))
    }

    pub fn u32(self, offset: usize) -> u32 {
        u32::from_le_bytes(field(self.data, offset))
    }

    pub fn u64(self, offset: usize) -> u64 {
        u64::from_le_bytes(field(self.data, offset))
    }

    fn pointer(self, index: usize) -> Option<Place> {
        let (first, count) = self.pointers?;
        (index < count).then(|| first.after(index))
    }

    pub fn child(self, index: usize) -> Result<Self> {
        self.message.struct_behind(self.pointer(index))
    }

    /// Where a list starts, and the count in its pointer.
    fn list(self, index: usize, elements: Elements) -> Result<Option<(Place, usize)>> {
        match self.message.follow(self.pointer(index), Pointer::LIST)? {
            Some((_, list)) if list.bits(32, 3) != elements as usize => {
                damaged("a list has elements of the wrong size")
            }
            list => Ok(list.map(|(place, list)| (place, list.bits(35, 29)))),
        }
    }

    fn flat(self, index: usize, elements: Elements, size: usize) -> Result<&'a [u8]> {
        let Some((place, count)) = self.list(index, elements)? else {
            return Ok(&[]);
        };
        let words = (count * size).div_ceil(WORD);
        let bytes = self.message.words(place, words)?;
        self.message.spend(words)?;
        Ok(&bytes[..count * size])
    }

    pub fn bytes(self, index: usize) -> Result<&'a [u8]> {
        self.flat(index, Elements::Bytes, 1)
    }

    pub fn text(self, index: usize) -> Result<String> {
        match str::from_utf8(self.bytes(index)?).map(|it| it.trim_end_matches('\0')) {
            Ok(text) if !text.contains(char::is_control) => Ok(text.to_owned()),
            _ => damaged("a name is not text"),
        }
    }

    pub fn numbers(self, index: usize) -> Result<Vec<u32>> {
        let (numbers, _) = self.flat(index, Elements::FourBytes, 4)?.as_chunks();
        Ok(numbers.iter().copied().map(u32::from_le_bytes).collect())
    }

    /// Reads each struct of a list.
    pub fn each<T>(self, index: usize, mut read: impl FnMut(Self) -> Result<T>) -> Result<Vec<T>> {
        let Some((place, words)) = self.list(index, Elements::Structs)? else {
            return Ok(Vec::new());
        };
        let tag = self.message.pointer(place)?;
        let (count, (data, pointers)) = (tag.bits(2, 30), tag.sections());
        let stride = data + pointers;
        if count.saturating_mul(stride.max(1)) > words {
            return damaged("a list has more elements than room");
        }
        let element = |at| self.message.struct_at(place.after(1 + at * stride), tag);
        (0..count).map(|at| read(element(at)?)).collect()
    }
}
