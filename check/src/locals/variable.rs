//! A local variable of compiled code, as `compiler/src/front/probes/variable.rs` describes it.

use std::fmt;
use std::sync::Arc;

use ipu_emulator::Tile;
use ipu_isa::Address;

/// The most bytes of a description, and the deepest that its types nest.
const LONGEST: usize = 1 << 16;
const DEEPEST: u32 = 128;

/// Where a C++ local variable is declared.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Declaration {
    /// The variable's name.
    pub name: Arc<str>,
    /// The file.
    pub file: Arc<str>,
    /// The line, counted from 1.
    pub line: u32,
}

impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, file, line } = self;
        write!(f, "the local `{name}`, declared at {file}:{line}")
    }
}

#[derive(Debug)]
enum Type {
    Value(u32),
    Array(u32, Box<Type>),
    Record(u32, Vec<Member>),
}

#[derive(Debug)]
struct Member {
    /// What it adds to the name of its record: `.x`, or nothing.
    suffix: String,
    offset: u32,
    ty: Type,
}

impl Type {
    fn read<'a>(words: &mut impl Iterator<Item = &'a str>, depth: u32) -> Option<Self> {
        let depth = depth.checked_sub(1)?;
        let (kind, number) = (words.next()?, words.next()?.parse().ok()?);
        match kind {
            "value" => Some(Self::Value(number)),
            "array" => Some(Self::Array(number, Self::read(words, depth)?.into())),
            "record" => {
                let members = (0..words.next()?.parse::<u32>().ok()?).map(|_| {
                    Some(Member {
                        suffix: match words.next()? {
                            "-" => String::new(),
                            name => format!(".{name}"),
                        },
                        offset: words.next()?.parse().ok()?,
                        ty: Self::read(words, depth)?,
                    })
                });
                Some(Self::Record(number, members.collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    fn size(&self) -> u32 {
        match self {
            Self::Value(size) | Self::Record(size, _) => *size,
            Self::Array(length, element) => length.saturating_mul(element.size()),
        }
    }

    fn has_array(&self) -> bool {
        match self {
            Self::Value(_) => false,
            Self::Array(..) => true,
            Self::Record(_, members) => members.iter().any(|it| it.ty.has_array()),
        }
    }

    /// The outermost part around a byte that `fits`, given its type and the byte's offset in it,
    /// with what it adds to the name of the whole.
    fn find(&self, offset: u32, fits: &impl Fn(&Self, u32) -> bool) -> Option<(String, &Self)> {
        match self {
            _ if offset >= self.size() => None,
            _ if fits(self, offset) => Some((String::new(), self)),
            Self::Value(_) => None,
            Self::Array(_, element) => {
                let (path, part) = element.find(offset % element.size(), fits)?;
                Some((format!("[{}]{path}", offset / element.size()), part))
            }
            Self::Record(_, members) => members.iter().find_map(|member| {
                let (path, part) = member.ty.find(offset.checked_sub(member.offset)?, fits)?;
                Some((format!("{}{path}", member.suffix), part))
            }),
        }
    }
}

/// A variable and the layout of its type.
#[derive(Debug)]
pub(crate) struct Variable {
    pub(crate) declaration: Declaration,
    pub(crate) size: u32,
    pub(super) has_array: bool,
    ty: Type,
}

/// An array that is a variable or a part of one.
pub(super) struct Array {
    pub(super) name: String,
    pub(super) length: u32,
    pub(super) element_size: u32,
}

impl Variable {
    /// Reads the description at an address, if there is one.
    pub(super) fn read(tile: &Tile, address: u32) -> Option<Self> {
        let room = tile.target().memory().end.0.checked_sub(address)? as usize;
        let bytes = tile.read(Address(address), room.min(LONGEST)).ok()?;
        let text = str::from_utf8(bytes.split(|&byte| byte == 0).next()?).ok()?;
        let (name, rest) = text.split_once('\n')?;
        let mut lines = rest.rsplitn(3, '\n');
        let ty = Type::read(&mut lines.next()?.split(' '), DEEPEST)?;
        Some(Self {
            declaration: Declaration {
                name: name.into(),
                line: lines.next()?.parse().ok()?,
                file: lines.next()?.into(),
            },
            size: ty.size(),
            has_array: ty.has_array(),
            ty,
        })
    }

    /// The name of the number or pointer that holds a byte, such as `s.v[2]`.
    pub(super) fn part(&self, offset: u32) -> String {
        let found = self.ty.find(offset, &|ty, _| matches!(ty, Type::Value(_)));
        format!(
            "{}{}",
            self.declaration.name,
            found.map_or(String::new(), |it| it.0)
        )
    }

    /// The outermost array that starts at a byte and `fits`, given its length and its size.
    pub(super) fn array(&self, offset: u32, fits: impl Fn(u32, u32) -> bool) -> Option<Array> {
        let fits = |ty: &Type, offset| {
            offset == 0 && matches!(*ty, Type::Array(length, _) if fits(length, ty.size()))
        };
        let (path, Type::Array(length, element)) = self.ty.find(offset, &fits)? else {
            return None;
        };
        Some(Array {
            name: format!("{}{path}", self.declaration.name),
            length: *length,
            element_size: element.size(),
        })
    }
}
