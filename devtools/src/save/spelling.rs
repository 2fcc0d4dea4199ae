//! Types and values as a case file spells them.

use ipu_isa::abi::{Access, Element, FieldType, QuarterFormat, Scalar, Shape, VectorType};

use crate::data::{Literal, Value};

fn element(Element { scalar, lanes, .. }: Element) -> String {
    let name = match scalar {
        Scalar::U8 => "uchar",
        Scalar::U16 => "ushort",
        Scalar::U32 => "uint",
        _ => scalar.name(),
    };
    match lanes {
        1 => scalar.name().to_owned(),
        _ => format!("{name}{lanes}"),
    }
}

/// The C++ spelling.
pub(crate) fn field_type(ty: &FieldType) -> String {
    let item = element(ty.element);
    let edge = |inner: String| match ty.access {
        Access::Input => format!("Input<{inner}>"),
        Access::Output => format!("Output<{inner}>"),
        Access::InOut => format!("InOut<{inner}>"),
        _ => inner,
    };
    let flag = |interleaved| if interleaved { ", true" } else { "" };
    let vector = |item: &str, it: VectorType| {
        let (layout, align, flag) = (it.layout.name(), it.align, flag(it.interleaved));
        format!("Vector<{item}, {layout}, {align}{flag}>")
    };
    match ty.shape {
        Shape::Value(count @ 2..) => format!("{item}[{count}]"),
        Shape::Vector(it) => edge(vector(&item, it)),
        Shape::Nested { outer, inner } => vector(&edge(vector(&item, inner)), outer),
        Shape::List {
            layout,
            align,
            interleaved,
        } => {
            let (layout, flag) = (layout.name(), flag(interleaved));
            edge(format!("VectorList<{item}, {layout}, {align}{flag}>"))
        }
        _ => edge(item),
    }
}

/// The same for a function's parameter, where a vector is a pointer.
pub(crate) fn parameter_type(ty: &FieldType) -> String {
    match (ty.shape, ty.access) {
        (Shape::Vector(_), Access::Input) => format!("const {}*", element(ty.element)),
        (Shape::Vector(_), _) => format!("{}*", element(ty.element)),
        _ => field_type(ty),
    }
}

pub(super) fn quarter_format(format: QuarterFormat) -> &'static str {
    match format {
        QuarterFormat::F143 => "\"f143\"",
        QuarterFormat::F152 => "\"f152\"",
    }
}

/// The number if that reads back with the same bits, or else the bits.
pub(super) fn value(value: Value) -> String {
    let text = value.to_string();
    let number = match text.as_str() {
        "true" | "false" => return text,
        _ if value.scalar().is_float() && text.contains(['.', 'e', 'n']) => {
            text.parse().ok().map(Literal::Float)
        }
        _ => text
            .parse::<i64>()
            .ok()
            .map(|it| Literal::Integer(it.into())),
    };
    match number.map(|number| number.to_value(value.scalar())) {
        Some(Ok(same)) if same == value => text,
        _ => format!("\"{:#x}\"", value.bits()),
    }
}

/// A TOML string.
pub(crate) fn quoted(text: &str) -> String {
    toml_edit::Value::from(text).to_string()
}

/// A TOML key.
pub(super) fn key(text: &str) -> String {
    toml_edit::Key::new(text).to_string()
}

/// A TOML array.
pub(super) fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_are_spelled_as_they_are_read() {
        for text in [
            "unsigned short",
            "uint2",
            "half[3]",
            "Output<long long>",
            "InOut<Vector<half4, SHORT_SPAN, 16, true>>",
            "Vector<float, SPAN, 4>",
            "Vector<Input<Vector<quarter, ONE_PTR, 8>>, SPAN, 4>",
            "InOut<VectorList<int, DELTANELEMENTS, 8, true>>",
        ] {
            assert_eq!(field_type(&text.parse().unwrap()), text);
        }
    }

    #[test]
    fn bits_stand_for_what_a_number_would_lose() {
        for (scalar, bits, text) in [
            (Scalar::F32, 0x3fc0_0000, "1.5"),
            (Scalar::F32, 0xff80_0000, "-inf"),
            (Scalar::F32, 0x8000_0000, "\"0x80000000\""),
            (Scalar::F32, 0xffff_ffff, "\"0xffffffff\""),
            (Scalar::F16, 0x4000, "2"),
            (Scalar::I8, 0xff, "-1"),
            (Scalar::Bool, 2, "\"0x2\""),
            (Scalar::U64, u64::MAX, "\"0xffffffffffffffff\""),
        ] {
            assert_eq!(value(Value::from_bits(scalar, bits)), text);
        }
    }
}
