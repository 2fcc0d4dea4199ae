//! Floating point: by the aux pipe where it has an instruction, and otherwise by the runtime.

use ipu_isa::Mode;

use super::super::code::Int::{self, And, Andc, Or};
use super::super::code::Word;
use super::{Legaliser, Result, Words};
use crate::ir::{Cast, FloatTest, Local, Type, Value};

const LONG: Type = Type::Int(64);
/// The immediate of `f32int` that rounds towards zero.
const TRUNCATE: u8 = 3;

/// The instruction for a function of `<cmath>`, its immediate, and whether halves have it too.
fn instruction(name: &str) -> Option<(&str, u8, bool)> {
    Some(match name {
        "add" | "sub" | "mul" | "exp" | "exp2" | "log2" | "tanh" => (name, 0, true),
        "log" => ("ln", 0, true),
        "fmin" => ("min", 0, true),
        "fmax" => ("max", 0, true),
        "div" | "sqrt" => (name, 0, false),
        "rint" | "nearbyint" => ("int", 0, false),
        "ceil" => ("int", 1, false),
        "floor" => ("int", 2, false),
        "trunc" => ("int", TRUNCATE, false),
        "round" => ("int", 4, false),
        _ => return None,
    })
}

/// A type with the lanes of `shape` and another element.
pub(super) fn with_lane(shape: &Type, lane: Type) -> Type {
    match shape {
        Type::Vector(lanes, _) => Type::Vector(*lanes, lane.into()),
        _ => lane,
    }
}

impl Legaliser<'_, '_> {
    pub(super) fn need_aux(&self) -> Result<()> {
        let problem = "the supervisor cannot compute with floats or halves; do this in a worker";
        (self.f.mode == Mode::Worker)
            .then_some(())
            .ok_or_else(|| problem.into())
    }

    /// `add`, `sub`, `mul`, `div`, or a function of `<cmath>` whose operands have the result's type.
    pub(super) fn float_function(
        &mut self,
        name: &str,
        ty: &Type,
        operands: &[&[Word]],
    ) -> Result<Words> {
        let lane = ty.lane();
        match (lane, instruction(name)) {
            (Type::Float, Some((name, immediate, _)))
            | (Type::Half, Some((name, immediate, true))) => {
                self.need_aux()?;
                Ok(self
                    .f
                    .lanewise(name, immediate, *lane == Type::Half, operands))
            }
            (Type::Half, _) => {
                let wide: Vec<_> = operands
                    .iter()
                    .map(|it| self.f.widen(it, ty.lanes() as usize))
                    .collect();
                let wide: Vec<_> = wide.iter().map(Vec::as_slice).collect();
                self.need_aux()?;
                let result = self.float_function(name, &with_lane(ty, Type::Float), &wide)?;
                Ok(self.f.narrow(&result))
            }
            _ => {
                let name = match (lane, name) {
                    (Type::Float, _) => format!("{name}f"),
                    (_, "add" | "sub" | "mul" | "div") => format!("__{name}df3"),
                    _ => name.to_owned(),
                };
                let operands: Vec<_> = operands.iter().map(|&words| (ty, words)).collect();
                self.each_lane(ty, &operands, |this, lanes| {
                    let arguments: Vec<_> = lanes.iter().map(|it| (lane, &it[..])).collect();
                    this.call_runtime(&name, lane, &arguments)
                })
            }
        }
    }

    /// For each word of a value, its sign bits.
    pub(super) fn sign_bits(&mut self, ty: &Type, words: usize) -> Words {
        let bits = |index: usize| match ty.lane() {
            Type::Half => 0x8000_8000,
            Type::Double if index.is_multiple_of(2) => 0,
            _ => 0x8000_0000,
        };
        (0..words).map(|index| self.f.number(bits(index))).collect()
    }

    pub(super) fn negate(&mut self, ty: &Type, x: &[Word]) -> Result<Words> {
        let signs = self.sign_bits(ty, x.len());
        // The aux pipe has no `xor`, and arithmetic would turn an infinite half into a NaN.
        Ok(match (ty.lane(), self.f.mode) {
            (Type::Float, Mode::Worker) => self.f.lanewise("sub", 0, false, &[&signs, x]),
            (Type::Half, Mode::Worker) => {
                let (rest, flipped) =
                    (self.bitwise(Andc, x, &signs), self.bitwise(Andc, &signs, x));
                self.bitwise(Or, &rest, &flipped)
            }
            _ => self.bitwise(Int::Xor, x, &signs),
        })
    }

    /// Whether a scalar is in one of the classes of `llvm.is.fpclass`. This raises no flag.
    pub(super) fn is_class(&mut self, ty: &Type, x: &[Word], classes: u32) -> Word {
        let (bits, encoding) = (ty.bits(), self.encode(ty, x));
        let fraction = match ty {
            Type::Half => 10,
            Type::Float => 23,
            _ => 52,
        };
        let sign = 1_u128 << (bits - 1);
        let (normal, infinity) = (1 << fraction, sign - (1 << fraction));
        let quiet = infinity + normal / 2;
        // The classes in the order of their encodings, each with its bit for either sign.
        let edges = [0, 1, normal, infinity, infinity + 1, quiet, sign];
        let [positive, negative] =
            [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]].map(|it| it.map(|bit| classes >> bit & 1));
        let (value, wanted) = match positive == negative {
            true => (self.resize(&encoding, bits - 1), positive.to_vec()),
            false => (encoding, [positive, negative].concat()),
        };
        let mut result = self.f.number(wanted[wanted.len() - 1]);
        for index in (1..wanted.len()).filter(|&index| wanted[index] != wanted[index - 1]) {
            let edge = edges[index % 6] + sign * (index / 6) as u128;
            let edge: Words = (0..value.len())
                .map(|word| self.f.number((edge >> (32 * word)) as u32))
                .collect();
            let is_below = self.less(false, bits, &value, &edge);
            result = self.f.int(Int::Xor, result, is_below);
        }
        result
    }

    /// All ones in the lanes for which a test holds, if the aux pipe can tell.
    fn compare(&mut self, test: FloatTest, is_half: bool, x: &[Word], y: &[Word]) -> Option<Words> {
        let flip = test.unordered;
        let mut by = |name| self.f.lanewise(name, 0, is_half, &[x, y]);
        let mask = match (test.less != flip, test.equal != flip, test.greater != flip) {
            (false, true, false) if flip => return Some(by("cmpne")),
            (false, true, false) => by("cmpeq"),
            (true, false, false) => by("cmplt"),
            (true, true, false) => by("cmple"),
            (false, false, true) => by("cmpgt"),
            (false, true, true) => by("cmpge"),
            (true, false, true) => {
                let (less, greater) = (by("cmplt"), by("cmpgt"));
                self.bitwise(Or, &less, &greater)
            }
            _ => return None,
        };
        Some(if flip {
            mask.iter()
                .map(|&it| self.f.from(Andc, u32::MAX, it))
                .collect()
        } else {
            mask
        })
    }

    pub(super) fn float_test(
        &mut self,
        test: FloatTest,
        x: &Value,
        y: &Value,
        result: Option<Local>,
    ) -> Result<Words> {
        let (ty, lane) = (&x.ty, x.ty.lane());
        let (x, y, truths) = (self.value(x)?, self.value(y)?, with_lane(ty, Type::Int(1)));
        if *lane != Type::Double
            && let Some(mask) = self.compare(test, *lane == Type::Half, &x, &y)
        {
            self.need_aux()?;
            self.masks
                .extend(result.map(|local| (local, (lane.bits(), mask.clone()))));
            let integers = with_lane(ty, Type::Int(lane.bits()));
            return self.each_lane(&truths, &[(&integers, &mask)], |this, lanes| {
                let bits = this.resize(&lanes[0], lane.bits())[0];
                Ok(vec![this.f.with(Int::Ne, bits, 0)])
            });
        }
        let FloatTest {
            less,
            equal,
            greater,
            unordered,
        } = test;
        self.each_lane(&truths, &[(ty, &x), (ty, &y)], |this, lanes| {
            if less == equal && equal == greater {
                let [x, y] = [0, 1].map(|index| this.is_class(lane, &lanes[index], 0b11));
                let is_nan = this.f.int(Or, x, y);
                let [yes, no] = [unordered, equal].map(|it| this.f.number(it.into()));
                return Ok(vec![this.f.select(is_nan, yes, no)]);
            }
            let operands = [(lane, &lanes[0][..]), (lane, &lanes[1][..])];
            let outcome = this.call_runtime("__ipu_compare_double", &Type::Int(32), &operands)?[0];
            let wanted = [unordered, greater, equal, less]
                .iter()
                .fold(0, |bits, &it| 2 * bits + u32::from(it));
            let hit = this.f.with(And, outcome, wanted);
            Ok(vec![this.f.with(Int::Ne, hit, 0)])
        })
    }

    /// A conversion from or to floating point.
    pub(super) fn convert(
        &mut self,
        cast: Cast,
        from: &Type,
        x: &[Word],
        to: &Type,
    ) -> Result<Words> {
        let singles = with_lane(from, Type::Float);
        match (from.lane(), to.lane()) {
            (source, target) if source == target => Ok(x.to_vec()),
            (Type::Half, _) => {
                self.need_aux()?;
                let wide = self.f.widen(x, from.lanes() as usize);
                self.convert(cast, &singles, &wide, to)
            }
            (source, Type::Half) => {
                self.need_aux()?;
                let wide = match source {
                    Type::Double => self.each_lane(&singles, &[(from, x)], |this, lanes| {
                        this.call_runtime(
                            "__ipu_narrow_to_odd",
                            &Type::Float,
                            &[(source, &lanes[0])],
                        )
                    })?,
                    _ => self.convert(cast, from, x, &singles)?,
                };
                Ok(self.f.narrow(&wide))
            }
            (source, target) => self.each_lane(to, &[(from, x)], |this, lanes| {
                this.convert_one(cast, source, &lanes[0], target)
            }),
        }
    }

    fn convert_one(&mut self, cast: Cast, from: &Type, x: &[Word], to: &Type) -> Result<Words> {
        let is_signed = matches!(cast, Cast::SignedToFloat | Cast::FloatToSigned);
        let format = |ty: &Type| if *ty == Type::Float { "sf" } else { "df" };
        let u = if is_signed { "" } else { "u" };
        match (from, to) {
            (&Type::Int(bits @ ..=32), Type::Float) => {
                self.need_aux()?;
                let x = self.extend(x, bits, 32, is_signed);
                Ok(self.f.float(&format!("f32from{u}i32"), 0, &x))
            }
            (Type::Float, &Type::Int(bits @ ..=32)) => {
                self.need_aux()?;
                let whole = self.f.float("f32int", TRUNCATE, x);
                let integer = self.f.float(&format!("f32to{u}i32"), 0, &whole);
                Ok(self.resize(&integer, bits))
            }
            (&Type::Int(bits @ ..=64), _) => {
                let name = format!(
                    "__float{}di{}",
                    if is_signed { "" } else { "un" },
                    format(to)
                );
                let x = self.extend(x, bits, 64, is_signed);
                self.call_runtime(&name, to, &[(&LONG, &x)])
            }
            (_, &Type::Int(bits @ ..=64)) => {
                let name = format!(
                    "__fix{}{}di",
                    if is_signed { "" } else { "uns" },
                    format(from)
                );
                let integer = self.call_runtime(&name, &LONG, &[(from, x)])?;
                Ok(self.resize(&integer, bits))
            }
            (Type::Float, Type::Double) => self.call_runtime("__extendsfdf2", to, &[(from, x)]),
            (Type::Double, Type::Float) => self.call_runtime("__truncdfsf2", to, &[(from, x)]),
            _ => Err("a conversion to or from floating point has at most 64 bits".into()),
        }
    }
}
