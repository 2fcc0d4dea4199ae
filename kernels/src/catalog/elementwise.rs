//! Element-wise arithmetic, comparison, choice, conversion and fill.

use super::*;

pub(super) const HEADERS: &[Source] =
    &[source!("elementwise/map.h"), source!("elementwise/sign.h")];

const F32: &str = "float";
const F16: &str = "half";
const I32: &str = "int";
const U32: &str = "unsigned";
const U16: &str = "unsigned short";
const BOOL: &str = "bool";

/// A vertex with the fields that `map.h` lists.
fn map(name: &'static str, source: Source, operands: &[&str], result: &str) -> Vertex {
    let vector = |access, element: &str| format!("{access}<Vector<{element}, ONE_PTR, 8>>");
    let out = vector("Output", result);
    let inputs = Vec::from_iter(operands.iter().map(|element| vector("Input", element)));
    let mut fields = vec![("out", &*out), ("count", UNSIGNED)];
    let names = [
        ("a", Some("aStep")),
        ("b", Some("bStep")),
        ("condition", None),
    ];
    for (input, (name, step)) in inputs.iter().zip(names) {
        fields.push((name, input));
        fields.extend(step.map(|step| (step, UNSIGNED)));
    }
    row(name, VertexKind::Multi, source, &fields, Ok)
}

macro_rules! maps {
    ($($path:literal { $($operands:tt -> $result:ident: $($name:ident)*;)* })*) => {
        vec![$($($(map(stringify!($name), source!($path), &$operands, $result),)*)*)*]
    };
}

pub(super) fn vertices() -> Vec<Vertex> {
    maps! {
        "elementwise/f32.S" {
            [F32, F32] -> F32: AddF32 SubF32 MulF32 DivF32 MinF32 MaxF32;
            [F32] -> F32: NegF32 AbsF32 SqrtF32;
        }
        "elementwise/f16.S" {
            [F16, F16] -> F16: AddF16 SubF16 MulF16 DivF16 MinF16 MaxF16;
            [F16] -> F16: NegF16 AbsF16 SqrtF16;
        }
        "elementwise/integer.S" {
            [I32, I32] -> I32: AddI32 SubI32 MulI32 AndI32 OrI32 XorI32 MinI32 MaxI32;
            [U32, U32] -> U32: AddU32 SubU32 MulU32 AndU32 OrU32 XorU32 MinU32 MaxU32;
        }
        "elementwise/compare.S" {
            [F32, F32] -> BOOL: EqualF32 NotEqualF32 LessF32 LessEqualF32;
            [F16, F16] -> BOOL: EqualF16 NotEqualF16 LessF16 LessEqualF16;
            [I32, I32] -> BOOL: EqualI32 NotEqualI32 LessI32 LessEqualI32;
            [U32, U32] -> BOOL: EqualU32 NotEqualU32 LessU32 LessEqualU32;
        }
        "elementwise/logic.S" {
            [BOOL, BOOL] -> BOOL: AndBool OrBool XorBool;
            [BOOL] -> BOOL: NotBool;
        }
        "elementwise/select.S" {
            [F32, F32, BOOL] -> F32: SelectF32;
            [F16, F16, BOOL] -> F16: SelectF16;
            [I32, I32, BOOL] -> I32: SelectI32;
            [U32, U32, BOOL] -> U32: SelectU32;
            [BOOL, BOOL, BOOL] -> BOOL: SelectBool;
        }
        "elementwise/fill.S" {
            [F32] -> F32: FillF32;
            [F16] -> F16: FillF16;
            [I32] -> I32: FillI32;
            [U32] -> U32: FillU32;
            [U16] -> U16: FillU16;
            [BOOL] -> BOOL: FillBool;
        }
        "elementwise/cast.S" {
            [F16] -> F32: CastF16ToF32;
            [F32] -> F16: CastF32ToF16;
            [F32] -> I32: CastF32ToI32;
            [F32] -> U32: CastF32ToU32;
            [I32] -> F32: CastI32ToF32;
            [U32] -> F32: CastU32ToF32;
            [I32] -> U32: CastI32ToU32;
            [U32] -> I32: CastU32ToI32;
            [U16] -> U32: CastU16ToU32;
            [BOOL] -> U32: CastBoolToU32;
            [BOOL] -> F32: CastBoolToF32;
        }
    }
}
