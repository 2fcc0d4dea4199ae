//! What one record of the IR says about the bytes of its variable.

use std::ops::Range;

use crate::ir::{Local, Record, Type, Value, ValueKind};

/// What some bytes of a variable are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// The low bytes of this word of a value.
    Word(Local, usize),
    Number(u32),
    /// The memory at this distance from an address.
    Memory(Local, u32),
    /// The memory whose address is stored at an address.
    Indirect(Local),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Binding {
    pub(super) bytes: Range<u32>,
    pub(super) source: Source,
}

/// The bytes that a record is about, and what those of them are that can be followed.
pub(super) struct Change {
    pub(super) bytes: Range<u32>,
    pub(super) bindings: Vec<Binding>,
}

/// Whether a record shows that its variable has an address, through which it may change.
pub(super) fn is_in_memory(record: &Record) -> bool {
    record.is_in_memory || record.expression.iter().any(|it| it == "DW_OP_deref")
}

/// `size` is that of the variable.
pub(super) fn change(record: &Record, size: u32) -> Change {
    let words = Vec::from_iter(record.expression.iter().map(String::as_str));
    let (steps, bits) = match words[..] {
        [ref steps @ .., "DW_OP_LLVM_fragment", start, count] => {
            let [start, count] = [start, count].map(|it| it.parse().unwrap_or(0_u32));
            (steps, start..start.saturating_add(count))
        }
        ref steps => (steps, 0..size.saturating_mul(8)),
    };
    let bytes = bits.start / 8..bits.end.div_ceil(8).min(size);
    let is_whole = bits.start % 8 == 0 && bits.end % 8 == 0;
    let operand = record.operand.as_ref().filter(|_| is_whole);
    let bindings = operand.and_then(|operand| match record.is_in_memory {
        true => in_memory(operand, steps).map(|source| {
            let bytes = bytes.clone();
            vec![Binding { bytes, source }]
        }),
        false => in_words(operand, steps, &bytes),
    });
    Change {
        bytes,
        bindings: bindings.unwrap_or_default(),
    }
}

fn in_memory(address: &Value, steps: &[&str]) -> Option<Source> {
    let ValueKind::Local(address) = address.kind else {
        return None;
    };
    match steps {
        [] => Some(Source::Memory(address, 0)),
        ["DW_OP_plus_uconst", offset] => Some(Source::Memory(address, offset.parse().ok()?)),
        ["DW_OP_deref"] => Some(Source::Indirect(address)),
        _ => None,
    }
}

fn in_words(value: &Value, steps: &[&str], bytes: &Range<u32>) -> Option<Vec<Binding>> {
    let ty = &value.ty;
    let is_as_in_memory = match ty {
        Type::Vector(..) => matches!(ty.lane().bits(), 8 | 16 | 32 | 64),
        Type::Int(bits) => *bits == 1 || bits % 8 == 0,
        Type::Struct(_) | Type::Array(..) => false,
        _ => true,
    };
    let bits = match steps {
        _ if !is_as_in_memory => return None,
        // When clang widens a value, it keeps only the bits that the code goes on to use.
        [] if ty.bits().div_ceil(8) as usize <= bytes.len() => ty.bits(),
        // A narrow integer is held with zeros above it.
        [
            "DW_OP_LLVM_convert",
            from,
            "DW_ATE_unsigned",
            "DW_OP_LLVM_convert",
            to,
            "DW_ATE_unsigned",
            "DW_OP_stack_value",
        ] if matches!(ty, Type::Int(bits) if from.parse() == Ok(*bits)) => {
            to.parse::<u32>().ok()?.min(ty.bits().next_multiple_of(32))
        }
        _ => return None,
    };
    let end = bytes.end.min(bytes.start.saturating_add(bits.div_ceil(8)));
    let binding = |(index, start): (usize, u32)| {
        let source = match value.kind {
            ValueKind::Local(local) => Source::Word(local, index),
            _ => Source::Number(number(value, index)?),
        };
        let bytes = start..end.min(start.saturating_add(4));
        Some(Binding { bytes, source })
    };
    let starts = (bytes.start..end).step_by(4).enumerate();
    Some(starts.filter_map(binding).collect())
}

/// A word of a constant.
fn number(value: &Value, index: usize) -> Option<u32> {
    match &value.kind {
        ValueKind::Zero => Some(0),
        ValueKind::Bits(words) => words.get(index).copied(),
        ValueKind::Elements(lanes) => match value.ty.lane().bits() as usize {
            64 => number(lanes.get(index / 2)?, index % 2),
            bits => {
                let mut own = lanes.chunks(32 / bits).nth(index)?.iter().enumerate();
                own.try_fold(0, |word, (at, lane)| {
                    Some(word | number(lane, 0)? << (at * bits))
                })
            }
        },
        _ => None,
    }
}
