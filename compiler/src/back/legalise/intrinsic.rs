//! LLVM's intrinsics, and the library functions that are single instructions.

use super::super::code::Int::{self, *};
use super::super::code::{Access, Machine, Op, Piece, Word};
use super::float::with_lane;
use super::{Legaliser, Result, Words};
use crate::ir::{Binary, Cast, Passed, Type, Value};

/// Those that only inform the optimiser.
const HINTS: &[&str] = &[
    "assume",
    "codeview",
    "dbg",
    "donothing",
    "experimental",
    "fake",
    "invariant",
    "lifetime",
    "prefetch",
    "sideeffect",
    "stackrestore",
    "stacksave",
    "va_end",
    "var",
];

/// The functions of `<cmath>` whose operands have the type of the result.
const MATHEMATICS: &[&str] = &[
    "acos",
    "asin",
    "atan",
    "atan2",
    "ceil",
    "cos",
    "cosh",
    "exp",
    "exp10",
    "exp2",
    "floor",
    "fma",
    "log",
    "log10",
    "log2",
    "nearbyint",
    "pow",
    "rint",
    "round",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

impl Legaliser<'_, '_> {
    /// The result of calling `name`, unless that takes a real call.
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        arguments: &[Passed<Value>],
        ty: &Type,
    ) -> Result<Option<Words>> {
        let parts: Vec<_> = match name.strip_prefix("llvm.") {
            Some(rest) => rest.split('.').collect(),
            None if name == "tanhf" && *ty == Type::Float => vec!["tanh"],
            None => return Ok(None),
        };
        if HINTS.contains(&parts[0]) && (parts[0] != "experimental" || name.contains("noalias")) {
            return Ok(Some(vec![
                self.f.number(0);
                super::values::checked_count(ty)?
            ]));
        }
        let values = arguments
            .iter()
            .map(|it| self.value(&it.item))
            .collect::<Result<Vec<_>>>()?;
        let values: Vec<_> = values.iter().map(Vec::as_slice).collect();
        let types: Vec<_> = arguments.iter().map(|it| &it.item.ty).collect();
        let result = match (&parts[..], &values[..]) {
            (
                [
                    "expect" | "ssa" | "launder" | "strip" | "ptr" | "annotation",
                    ..,
                ],
                [x, ..],
            ) => x.to_vec(),
            (["is", "constant", ..], _) => vec![self.f.number(0)],
            (["objectsize", ..], &[_, &[is_least], ..]) => vec![self.f.with(Sub, is_least, 1)],
            (["ptrmask", ..], [x, y]) => self.bitwise(And, x, y),
            (["trap" | "debugtrap" | "ubsantrap"], _) => {
                let machine = Machine {
                    pieces: vec![Piece::Text("trap 0".into())],
                    has_effects: true,
                    ..Machine::default()
                };
                self.f.produce(Op::Machine(machine.into()), 0, &[])
            }
            (
                [name @ ("memcpy" | "memmove" | "memset"), ..],
                &[&[to], &[from], &[count, ..], ..],
            ) => {
                let pointers = &arguments[..if *name == "memset" { 1 } else { 2 }];
                let align = pointers.iter().map(|it| it.align.unwrap_or(1)).min();
                self.move_bytes(name, [to, from, count], align.unwrap_or(1))?;
                Vec::new()
            }
            (["va_start", ..], &[&[list]]) => {
                let start = self.incoming();
                let first = self.f.with(Add, start, self.named_bytes);
                self.f.store(Access::new(4), list, &[first]);
                Vec::new()
            }
            (["va_copy", ..], &[&[to], &[from]]) => {
                let next = self.f.load(Access::new(4), from);
                self.f.store(Access::new(4), to, &next);
                Vec::new()
            }
            (["vector", "reduce", op, ..], [.., vector]) => {
                let mut lanes = self.split(types[types.len() - 1], vector);
                lanes.splice(..0, values[..values.len() - 1].iter().map(|it| it.to_vec()));
                let first = lanes.remove(0);
                lanes
                    .iter()
                    .try_fold(first, |sum, lane| self.reduce(op, ty, &sum, lane))?
            }
            ([op, "with", "overflow", ..], [x, y]) if types[0].lanes() == 1 => {
                let (result, overflows) = self.exactly(op, types[0].bits(), x, y)?;
                [result, vec![overflows]].concat()
            }
            _ if types
                .first()
                .is_some_and(|it| matches!(it.lane(), Type::Int(_))) =>
            {
                // A flag such as that of `llvm.abs` is no operand.
                let operands = types.iter().copied().zip(values.iter().copied());
                let operands: Vec<_> = operands.filter(|it| it.0 == types[0]).collect();
                self.each_lane(ty, &operands, |this, lanes| {
                    let result = this.integer_intrinsic(&parts, types[0].lane().bits(), lanes)?;
                    Ok(this.resize(&result, ty.lane().bits()))
                })?
            }
            _ => self.float_intrinsic(&parts, ty, &types, &values)?,
        };
        Ok(Some(result))
    }

    fn reduce(&mut self, name: &str, ty: &Type, x: &[Word], y: &[Word]) -> Result<Words> {
        let op = match name {
            "add" => Binary::Add,
            "mul" => Binary::Mul,
            "and" => Binary::And,
            "or" => Binary::Or,
            "xor" => Binary::Xor,
            "fadd" => Binary::FAdd,
            "fmul" => Binary::FMul,
            "fmin" | "fmax" => return self.float_function(name, ty, &[x, y]),
            _ => return self.integer_intrinsic(&[name], ty.bits(), &[x.to_vec(), y.to_vec()]),
        };
        self.binary(op, ty, x, y)
    }

    /// The result of an operation such as `sadd`, and whether it differs from the exact one.
    fn exactly(&mut self, name: &str, bits: u32, x: &[Word], y: &[Word]) -> Result<(Words, Word)> {
        let is_signed = name.starts_with('s');
        let (op, wide) = match name.get(1..) {
            Some("add") => (Binary::Add, (bits + 1).next_multiple_of(32)),
            Some("sub") => (Binary::Sub, (bits + 1).next_multiple_of(32)),
            Some("mul") => (Binary::Mul, (2 * bits).next_multiple_of(32)),
            _ => return Err(unknown(&[name])),
        };
        let [x, y] = [x, y].map(|it| self.extend(it, bits, wide, is_signed));
        let exact = self.arithmetic(op, wide, &x, &y)?;
        let result = self.resize(&exact, bits);
        let again = self.extend(&result, bits, wide, is_signed);
        let is_same = self.equal(&exact, &again);
        Ok((result, self.f.with(Eq, is_same, 0)))
    }

    fn integer_intrinsic(&mut self, name: &[&str], bits: u32, operands: &[Words]) -> Result<Words> {
        let (is_signed, x) = (name[0].starts_with('s'), &operands[0]);
        Ok(match (name, operands) {
            (["smin" | "smax" | "umin" | "umax", ..], [_, y]) => {
                let is_min = name[0].ends_with("min");
                if (is_signed && bits == 32) || (!is_signed && bits < 32) {
                    return Ok(self.bitwise(if is_min { Min } else { Max }, x, y));
                }
                let is_less = self.less(is_signed, bits, x, y);
                if is_min {
                    self.select(is_less, x, y)
                } else {
                    self.select(is_less, y, x)
                }
            }
            (["scmp" | "ucmp", ..], [_, y]) => {
                let (above, below) = (
                    self.less(is_signed, bits, y, x),
                    self.less(is_signed, bits, x, y),
                );
                let order = self.f.int(Sub, above, below);
                self.extend(&[order], 32, 64, true)
            }
            (["abs", ..], _) => {
                let sign = self.sign(x, bits);
                self.negate_by(sign, x, bits)
            }
            ([op, "sat", ..], [_, y]) => {
                let (result, overflows) = self.exactly(op, bits, x, y)?;
                let ones = vec![self.f.number(u32::MAX); x.len()];
                let limit = match *op {
                    "uadd" => ones,
                    "usub" => self.resize(&[], bits),
                    _ => {
                        let (greatest, sign) = (self.resize(&ones, bits - 1), self.sign(x, bits));
                        let greatest = self.resize(&greatest, bits);
                        self.bitwise(Xor, &greatest, &vec![sign; x.len()])
                    }
                };
                self.select(overflows, &limit, &result)
            }
            (["fshl" | "fshr", ..], [_, y, count]) => {
                let width = self.f.number(bits);
                let width = self.resize(&[width], bits);
                let count = match bits.is_power_of_two() {
                    true => self.f.with(And, count[0], bits - 1),
                    false => self.arithmetic(Binary::URem, bits, count, &width)?[0],
                };
                let (rest, one) = (self.f.from(Sub, bits - 1, count), self.f.number(1));
                let [up, down] = match name[0] {
                    "fshl" => [&[count][..], &[one, rest]].map(<[_]>::to_vec),
                    _ => [&[one, rest][..], &[count]].map(<[_]>::to_vec),
                };
                let high = (up.into_iter())
                    .fold(x.clone(), |it, by| self.shift(Binary::Shl, bits, &it, by));
                let low = (down.into_iter())
                    .fold(y.clone(), |it, by| self.shift(Binary::LShr, bits, &it, by));
                self.bitwise(Or, &high, &low)
            }
            (["bswap" | "bitreverse", ..], _) => {
                let least = if name[0] == "bswap" { 3 } else { 0 };
                let reversed: Words = x
                    .iter()
                    .rev()
                    .map(|&word| self.reverse(word, least))
                    .collect();
                let spare = self.f.number(bits.wrapping_neg() % 32);
                self.shift(Binary::LShr, 32 * x.len() as u32, &reversed, spare)
            }
            (["ctpop", ..], _) => vec![self.count(Popc, x)],
            (["cttz", ..], _) => {
                let one = self.f.number(1);
                let one = self.resize(&[one], bits);
                let less = self.arithmetic(Binary::Sub, bits, x, &one)?;
                let trailing = self.bitwise(Andc, &less, x);
                vec![self.count(Popc, &trailing)]
            }
            (["ctlz", ..], _) => {
                let zeros = self.count(Clz, x);
                vec![self.f.with(Sub, zeros, bits.wrapping_neg() % 32)]
            }
            _ => return Err(unknown(name)),
        })
    }

    /// Counts the ones or the leading zeros of several words.
    fn count(&mut self, op: Int, words: &[Word]) -> Word {
        let zero = self.f.number(0);
        words.iter().fold(zero, |mut below, &word| {
            if op == Clz {
                let is_empty = self.f.with(Eq, word, 0);
                below = self.f.select(is_empty, below, zero);
            }
            let here = self.f.int(op, word, zero);
            self.f.int(Add, here, below)
        })
    }

    /// Reverses the order of a word's groups of `1 << least` bits.
    fn reverse(&mut self, word: Word, least: u32) -> Word {
        (least..5).fold(word, |word, level| {
            let (by, mask) = (1 << level, u32::MAX / ((1 << (1 << level)) + 1));
            let (low, high) = (self.f.with(And, word, mask), self.f.with(Andc, word, mask));
            let (raised, lowered) = (self.f.with(Shl, low, by), self.f.with(Shr, high, by));
            self.f.int(Or, raised, lowered)
        })
    }

    fn float_intrinsic(
        &mut self,
        name: &[&str],
        ty: &Type,
        types: &[&Type],
        values: &[&[Word]],
    ) -> Result<Words> {
        let Some(&first) = types
            .first()
            .filter(|it| matches!(it.lane(), Type::Half | Type::Float | Type::Double))
        else {
            return Err(unknown(name));
        };
        let signs = self.sign_bits(first, values[0].len());
        let suffix = if *first == Type::Float { "f" } else { "" };
        let is_scalar = matches!(first, Type::Float | Type::Double);
        match (name, values) {
            (["fabs", ..], [x]) => Ok(self.bitwise(Andc, x, &signs)),
            (["copysign", ..], [x, y]) => {
                let (size, sign) = (self.bitwise(Andc, x, &signs), self.bitwise(And, y, &signs));
                Ok(self.bitwise(Or, &size, &sign))
            }
            (["canonicalize" | "arithmetic", ..], [x]) => Ok(x.to_vec()),
            (["minnum" | "minimumnum", ..], [_, _]) => self.float_function("fmin", ty, values),
            (["maxnum" | "maximumnum", ..], [_, _]) => self.float_function("fmax", ty, values),
            (["roundeven", ..], [_]) => self.float_function("rint", ty, values),
            (["fmuladd", ..], [x, y, z]) => {
                let product = self.float_function("mul", ty, &[x, y])?;
                self.float_function("add", ty, &[&product, z])
            }
            (["powi", ..], [x, power]) => {
                let power = self.convert(Cast::SignedToFloat, types[1], power, ty.lane())?;
                let powers = self.join(ty, &vec![power; ty.lanes() as usize]);
                self.float_function("pow", ty, &[x, &powers])
            }
            (["lround" | "llround" | "lrint" | "llrint", ..], [_]) => {
                let whole = self.float_function(name[0].trim_start_matches('l'), first, values)?;
                self.convert(Cast::FloatToSigned, first, &whole, ty)
            }
            (["ldexp", ..], [x, power]) if is_scalar => {
                self.call_runtime(&format!("ldexp{suffix}"), ty, &[(ty, x), (types[1], power)])
            }
            (["frexp" | "modf", ..], [x]) if is_scalar => {
                let (room, second) = (
                    self.reserve(8, 8)?,
                    ty.member(1).ok_or_else(|| unknown(name))?.0,
                );
                let arguments = [(first, *x), (&Type::Pointer, &[room])];
                let result =
                    self.call_runtime(&format!("{}{suffix}", name[0]), first, &arguments)?;
                Ok([result, self.f.load(Access::new(second.size()), room)].concat())
            }
            (["sincos", ..], [_]) => Ok([
                self.float_function("sin", first, values)?,
                self.float_function("cos", first, values)?,
            ]
            .concat()),
            (["is", "fpclass", ..], &[x, &[classes]]) => {
                let classes = self.f.as_number(classes).ok_or_else(|| unknown(name))?;
                self.each_lane(
                    &with_lane(first, Type::Int(1)),
                    &[(first, x)],
                    |this, lanes| Ok(vec![this.is_class(first.lane(), &lanes[0], classes)]),
                )
            }
            ([function, ..], _)
                if MATHEMATICS.contains(function) && types.iter().all(|&it| it == ty) =>
            {
                self.float_function(function, ty, values)
            }
            _ => Err(unknown(name)),
        }
    }
}

fn unknown(name: &[&str]) -> String {
    format!(
        "LLVM's intrinsic `llvm.{}` is not supported",
        name.join(".")
    )
}
