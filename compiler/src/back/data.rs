//! Writes global variables.

use std::fmt::Write;

use super::program::{Job, Program};
use crate::ir::{Binary, Cast, Op, Type, Value, ValueKind, Variable};

/// The contents of a variable.
struct Image {
    bytes: Vec<u8>,
    /// The words that the linker fills, in order.
    addresses: Vec<(usize, String)>,
}

const NOT_CONSTANT: &str = "the first value of this variable is not a number or an address";

/// An address as a symbol, if it has one, and an offset.
fn evaluate(
    program: &mut Program,
    job: &Job,
    value: &Value,
) -> Result<(Option<String>, u32), String> {
    let op = match &value.kind {
        ValueKind::Global(name) => return Ok((Some(program.symbol(job, name, 0)?), 0)),
        ValueKind::Bits(words) => return Ok((None, words[0])),
        ValueKind::Zero | ValueKind::Undefined => return Ok((None, 0)),
        ValueKind::Expression(op) => op,
        _ => return Err(NOT_CONSTANT.into()),
    };
    match &**op {
        Op::Cast(Cast::Bits | Cast::Resize, inner) => evaluate(program, job, inner),
        Op::Binary(Binary::Add, _, x, y) => {
            match (evaluate(program, job, x)?, evaluate(program, job, y)?) {
                ((symbol, x), (None, y)) => Ok((symbol, x.wrapping_add(y))),
                _ => Err(NOT_CONSTANT.into()),
            }
        }
        Op::Address(ty, pointer, indices) => {
            let ((symbol, mut offset), mut ty) = (evaluate(program, job, pointer)?, ty);
            for (depth, index) in indices.iter().enumerate() {
                let (None, index) = evaluate(program, job, index)? else {
                    return Err(NOT_CONSTANT.into());
                };
                let step;
                (ty, step) = match ty {
                    _ if depth == 0 => (ty, index.wrapping_mul(ty.size())),
                    Type::Array(_, element) | Type::Vector(_, element) => {
                        (&**element, index.wrapping_mul(element.size()))
                    }
                    _ => ty.member(index).ok_or(NOT_CONSTANT)?,
                };
                offset = offset.wrapping_add(step);
            }
            Ok((symbol, offset))
        }
        _ => Err(NOT_CONSTANT.into()),
    }
}

impl Image {
    fn put(&mut self, at: usize, bytes: impl Iterator<Item = u8>) {
        self.bytes
            .iter_mut()
            .skip(at)
            .zip(bytes)
            .for_each(|(slot, byte)| *slot = byte);
    }

    fn write(
        &mut self,
        program: &mut Program,
        job: &Job,
        at: usize,
        value: &Value,
    ) -> Result<(), String> {
        let (ty, size) = (&value.ty, value.ty.bits().div_ceil(8) as usize);
        match &value.kind {
            ValueKind::Zero | ValueKind::Undefined => {}
            ValueKind::Bits(words) => self.put(
                at,
                words.iter().flat_map(|word| word.to_le_bytes()).take(size),
            ),
            ValueKind::Bytes(bytes) => self.put(at, bytes.iter().copied()),
            ValueKind::Elements(elements) => {
                for (element, index) in elements.iter().zip(0..) {
                    let offset = ty
                        .member(index)
                        .map_or_else(|| index * element.ty.size(), |member| member.1);
                    self.write(program, job, at + offset as usize, element)?;
                }
            }
            _ if size != 4 => return Err(NOT_CONSTANT.into()),
            _ => match evaluate(program, job, value)? {
                (Some(symbol), offset) => self
                    .addresses
                    .push((at, format!("{symbol}{:+}", offset as i32))),
                (None, number) => self.put(at, number.to_le_bytes().into_iter()),
            },
        }
        Ok(())
    }
}

fn write_bytes(text: &mut String, bytes: &[u8]) {
    let used = bytes
        .iter()
        .rposition(|&byte| byte != 0)
        .map_or(0, |last| last + 1);
    for row in bytes[..used].chunks(16) {
        let row: Vec<_> = row.iter().map(u8::to_string).collect();
        _ = writeln!(text, "  .byte {}", row.join(", "));
    }
    if used < bytes.len() {
        _ = writeln!(text, "  .zero {}", bytes.len() - used);
    }
}

/// The kind of section for a variable, and its contents.
pub(super) fn variable(
    program: &mut Program,
    job: &Job,
    variable: &Variable,
) -> Result<(&'static str, String), String> {
    let value = variable
        .initial
        .as_ref()
        .ok_or("a variable has no definition")?;
    if value.ty.size() > program.request.target.memory_bytes() {
        return Err(format!(
            "`{}` is larger than a tile's memory",
            variable.name
        ));
    }
    let has_constructors = program.module(job).variables.iter().any(|it| {
        &*it.name == "llvm.global_ctors"
            && it.initial.as_ref().is_some_and(|list| list.ty.size() > 0)
    });
    if has_constructors && !variable.is_constant {
        return Err("nothing runs the constructors of global variables on a tile; make their first values `constexpr`".into());
    }
    // A narrow store rewrites its whole word, so no two variables share one.
    let mut image = Image {
        bytes: vec![0; value.ty.size().max(1).next_multiple_of(4) as usize],
        addresses: Vec::new(),
    };
    image.write(program, job, 0, value)?;
    let (mut text, mut done) = (String::new(), 0);
    for (at, address) in &image.addresses {
        write_bytes(&mut text, &image.bytes[done..*at]);
        _ = writeln!(text, "  .long {address}");
        done = at + 4;
    }
    write_bytes(&mut text, &image.bytes[done..]);
    let is_blank = image.addresses.is_empty() && image.bytes.iter().all(|&byte| byte == 0);
    Ok(match (variable.is_constant, is_blank) {
        (true, _) => ("rodata", text),
        (false, true) => ("bss", text),
        (false, false) => ("data", text),
    })
}
