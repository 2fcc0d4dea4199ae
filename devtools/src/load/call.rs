//! The arguments and the result of a plain function, in its registers and on its stack.

use std::ops::Range;

use ipu_check::Operand;
use ipu_emulator::{Context, Tile};
use ipu_isa::abi::{Access, Location, Locations, Part, Passing, Shape};
use ipu_isa::{Address, Mode, Register, RegisterGroup};

use super::operands::{Bound, bytes_of, check_shape};
use crate::case::{Case, Field, Origin};
use crate::error::Result;
use crate::place::Placement;

/// Where a call puts everything. Above its `$sp` lie the words that found no register, and then the
/// copies of large structs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Frame {
    passed: Vec<Passed>,
    /// The room that it takes on the stack.
    pub(super) bytes: u32,
    /// The caller's `$sp`, once the frame is written.
    sp: Address,
}

/// One argument, or the result.
#[derive(Clone, Debug)]
struct Passed {
    /// Its position among the case's fields.
    index: usize,
    /// Whether the function fills the words, and not its caller.
    is_written: bool,
    words: Vec<Word>,
    /// The offsets from `$sp` of a copy of the value, if the words hold the address of that.
    copy: Option<Range<u32>>,
}

/// One word of a value.
#[derive(Clone, Debug)]
struct Word {
    /// The bytes of the value that it holds.
    bytes: Range<usize>,
    location: Location,
}

/// How to read a result that the function returned by value.
#[derive(Clone, Debug)]
pub(super) struct Returned {
    context: Context,
    sp: Address,
    words: Vec<Word>,
}

fn is_value(field: &Field) -> bool {
    field.ty.shape == Shape::Value(1)
}

fn parts(field: &Field) -> Vec<Part> {
    let passing = field.passing.clone();
    match passing.unwrap_or_else(|| Passing::of_argument(field.ty.element)) {
        Passing::Parts(parts) if is_value(field) => parts,
        _ => vec![Part::WORD],
    }
}

impl Frame {
    pub(super) fn new(case: &Case, mode: Mode) -> Result<Self> {
        case.fields.iter().try_for_each(check_shape)?;
        let is_result = |index: &usize| case.fields[*index].origin == Origin::Returned;
        let (results, mut arguments): (Vec<_>, Vec<_>) =
            (0..case.fields.len()).partition(is_result);
        let (results, hidden): (Vec<_>, Vec<_>) =
            (results.into_iter()).partition(|&index| is_value(&case.fields[index]));
        arguments.splice(..0, hidden);

        let mut frame = Self::default();
        frame.add(case, mode, &arguments, false);
        frame.add(case, mode, &results, true);
        for passed in &mut frame.passed {
            let field = &case.fields[passed.index];
            if is_value(field) && field.passing == Some(Passing::Address) {
                let start = frame.bytes.next_multiple_of(8);
                frame.bytes = start + field.ty.element.size();
                passed.copy = Some(start..frame.bytes);
            }
        }
        frame.bytes = frame.bytes.next_multiple_of(8);
        Ok(frame)
    }

    /// Finds places for one list of fields. A result may take those of the arguments.
    fn add(&mut self, case: &Case, mode: Mode, fields: &[usize], is_written: bool) {
        let parts = Vec::from_iter(fields.iter().map(|&index| parts(&case.fields[index])));
        let locations = Locations::new(mode, false, parts.concat());
        self.bytes = self.bytes.max(locations.bytes);
        let mut locations = locations.list.into_iter();
        for (&index, parts) in fields.iter().zip(parts) {
            let ranges = parts.into_iter().flat_map(|part| {
                let (start, end) = (part.offset as usize, (part.offset + part.bytes) as usize);
                (start..end).step_by(4).map(move |at| at..end.min(at + 4))
            });
            let words = ranges.zip(locations.by_ref());
            self.passed.push(Passed {
                index,
                is_written,
                words: Vec::from_iter(words.map(|(bytes, location)| Word { bytes, location })),
                copy: None,
            });
        }
    }

    /// Puts the frame on the stack of `context`, and gives it the arguments.
    pub(super) fn write(
        &mut self,
        tile: &mut Tile,
        context: Context,
        case: &Case,
        placement: &Placement,
    ) -> Result<()> {
        self.sp = Address(tile.register(context, Register::SP) - self.bytes);
        tile.set_register(context, Register::SP, self.sp.0);
        for passed in self.passed.iter().filter(|it| !it.is_written) {
            let mut bytes = bytes_of(case, placement, passed.index, 0);
            if let Some(copy) = &passed.copy {
                let address = self.sp + copy.start;
                tile.write(address, &bytes[..copy.len()])?;
                bytes = address.0.to_le_bytes().to_vec();
            }
            // A narrow integer takes its extension along.
            let is_one = passed.words.len() == 1;
            for word in &passed.words {
                let length = if is_one { 4 } else { word.bytes.len() };
                let mut value = [0; 4];
                let own = bytes.iter().skip(word.bytes.start).take(length);
                value.iter_mut().zip(own).for_each(|(to, from)| *to = *from);
                match word.location {
                    Location::Register(register) => {
                        tile.set_register(context, register, u32::from_le_bytes(value));
                    }
                    Location::Stack(offset) => tile.write(self.sp + offset, &value)?,
                }
            }
        }
        Ok(())
    }

    /// The result, if it is this field and comes back by value.
    pub(super) fn returned(&self, index: usize, context: Context) -> Option<Returned> {
        let mut written = self.passed.iter().filter(|it| it.is_written);
        Some(Returned {
            context,
            sp: self.sp,
            words: written.find(|it| it.index == index)?.words.clone(),
        })
    }

    /// The numbers and pointers that lie whole in adjacent registers.
    pub(super) fn bound(&self, case: &Case) -> Vec<Bound> {
        let bound = |passed: &Passed| {
            let (field, first) = (&case.fields[passed.index], passed.words.first()?);
            let Location::Register(first) = first.location else {
                return None;
            };
            let registers = RegisterGroup::new(first, passed.words.len().try_into().ok()?)?;
            let locations = passed.words.iter().map(|word| word.location);
            let is_whole = locations.eq(registers.registers().map(Location::Register));
            (is_whole && (field.columns.is_empty() || !is_value(field))).then_some(Bound {
                index: passed.index,
                registers,
                is_written: passed.is_written,
                is_widened: false,
            })
        };
        self.passed.iter().filter_map(bound).collect()
    }

    /// The plain arguments that lie whole on the stack, each by its position among the fields.
    pub(crate) fn slots(&self, case: &Case) -> Vec<(usize, Address)> {
        let slot = |passed: &Passed| {
            let field = &case.fields[passed.index];
            let is_plain = is_value(field) && field.columns.is_empty() && !passed.is_written;
            let is_on_stack = |word: &Word| matches!(word.location, Location::Stack(_));
            match passed.words.first()?.location {
                Location::Stack(offset) if is_plain && passed.words.iter().all(is_on_stack) => {
                    Some((passed.index, self.sp + offset))
                }
                _ => None,
            }
        };
        self.passed.iter().filter_map(slot).collect()
    }

    /// The memory that holds arguments at the entry.
    pub(crate) fn given(&self) -> Vec<Range<Address>> {
        let arguments = self.passed.iter().filter(|it| !it.is_written);
        let offsets = arguments.flat_map(|passed| {
            let words = passed.words.iter().filter_map(|word| match word.location {
                Location::Stack(offset) => Some(offset..offset + 4),
                Location::Register(_) => None,
            });
            words.chain(passed.copy.clone())
        });
        Vec::from_iter(offsets.map(|it| self.sp + it.start..self.sp + it.end))
    }

    /// The registers that hold arguments at the entry, and those that must hold the result at the end.
    pub(crate) fn operands(&self, case: &Case) -> Vec<Operand> {
        let mut operands = Vec::new();
        for passed in &self.passed {
            let field = &case.fields[passed.index];
            let access = match passed.is_written {
                true if field.has_padding() => continue,
                true => Access::Output,
                false => Access::Input,
            };
            let is_extended = field.columns.is_empty()
                && field.ty.element.lanes == 1
                && !field.ty.element.scalar.is_float();
            for word in &passed.words {
                let Location::Register(register) = word.location else {
                    continue;
                };
                let mut operand = Operand::new(&*field.name.value, access, register.into());
                if passed.is_written && !is_extended {
                    let rest = field.data.bytes().len().saturating_sub(word.bytes.start);
                    operand.bytes = word.bytes.len().min(rest) as u32;
                }
                operands.push(operand);
            }
        }
        operands
    }
}

impl Returned {
    /// The first `size` bytes of the value.
    pub(super) fn read(&self, tile: &Tile, size: usize) -> Vec<u8> {
        let mut bytes = vec![0; size];
        for word in &self.words {
            let value = match word.location {
                Location::Register(register) => {
                    tile.register(self.context, register).to_le_bytes().to_vec()
                }
                Location::Stack(offset) => (tile.read(self.sp + offset, 4))
                    .expect("stacks are placed inside tile memory")
                    .to_vec(),
            };
            let own = bytes.iter_mut().take(word.bytes.end).skip(word.bytes.start);
            own.zip(value).for_each(|(to, from)| *to = from);
        }
        bytes
    }
}
