//! Vertex state, checked against the way PopLibs' assembly unpacks it.

use ipu_isa::abi::{Access, Binding, FieldType, PackError, Span, StateLayout, entry_symbol};
use ipu_isa::{Address, Target, Target::Ipu1, Target::Ipu2};
use proptest::prelude::*;

fn parse(text: &str) -> FieldType {
    text.parse().unwrap()
}

fn span(address: u32, len: u32) -> Span {
    Span {
        address: Address(address),
        len,
    }
}

fn record(target: Target, text: &str, binding: Binding) -> Result<u64, PackError> {
    let mut bytes = [0; 8];
    parse(text)
        .pack(target, binding, &mut bytes)
        .map(|()| u64::from_le_bytes(bytes))
}

#[test]
fn class_names_mangle_to_entry_symbols() {
    for (class, symbol) in [
        ("Axpy", "Axpy"),
        (
            "popops::DynamicSlice1D<unsigned long long>",
            "popops__DynamicSlice1D___unsigned_long_long",
        ),
        (
            "a::B< unsigned , a::K::X_Y, true, 16 >",
            "a__B___unsigned_int_a__K__X___Y_true_16",
        ),
        (
            "B<unsigned int,unsigned short>",
            "B___unsigned_int_unsigned_short",
        ),
    ] {
        assert_eq!(entry_symbol(class), format!("__runCodelet_{symbol}"));
    }
}

#[test]
fn fields_lie_at_their_natural_alignment() {
    let layout = |target, texts: &[&str]| {
        let fields: Vec<_> = texts.iter().map(|text| parse(text)).collect();
        let layout = StateLayout::new(target, &fields);
        (layout.offsets().to_vec(), layout.size())
    };
    assert_eq!(
        layout(Ipu2, &["bool", "Output<Vector<bool>>"]),
        (vec![0, 4], 12)
    );
    assert_eq!(
        layout(Ipu2, &["long long", "Output<Vector<long long>>"]),
        (vec![0, 8], 16)
    );
    assert_eq!(
        layout(Ipu2, &["char", "short[3]", "Input<half>"]),
        (vec![0, 2, 8], 12)
    );
    let compact = [
        "Input<VectorList<half, COMPACT_DELTAN>>",
        "Input<Vector<half, COMPACT_PTR, 8>>",
    ];
    assert_eq!(layout(Ipu1, &compact), (vec![0, 6], 8));
    assert_eq!(layout(Ipu2, &compact), (vec![0, 8], 12));
}

#[test]
fn each_vector_layout_packs_its_bits() {
    for (target, arguments, bits) in [
        (Ipu2, "poplar::VectorLayout::SPAN", 0x7_0005_0010),
        (Ipu2, "SHORT_SPAN", 0x0075_0010),
        (Ipu2, "ONE_PTR", 0x5_0010),
        (Ipu1, "SCALED_PTR32", 0x4004),
        (Ipu1, "SCALED_PTR64", 0xa002),
        (Ipu2, "SCALED_PTR128", 0x5001),
        (Ipu2, "COMPACT_PTR, 16", 0x5_0010),
        (Ipu1, "COMPACT_PTR, 16", 0xa002),
        (Ipu1, "COMPACT_PTR, 4", 0x4004),
        (Ipu1, "COMPACT_PTR", 0x5_0010),
    ] {
        let text = format!("Input<Vector<half, {arguments}>>");
        assert_eq!(
            record(target, &text, Binding::Data(span(0x50010, 7))),
            Ok(bits),
            "{text}"
        );
    }
}

#[test]
fn lists_split_their_entries_by_alignment() {
    let mut rows = vec![span(0x50000, 1); 0x123];
    rows[1] = span(0x50040, 5);
    let binding = Binding::Rows {
        table: Address(0x60008),
        rows: &rows,
    };
    let text = "Input<VectorList<float, COMPACT_DELTAN>>";
    assert_eq!(record(Ipu2, text, binding), Ok(0x2306_0008_0105_0000));
    assert_eq!(record(Ipu1, text, binding), Ok(0x8002_1235_0000));
    for (target, text, entry) in [
        (Ipu2, "VectorList<char, DELTANELEMENTS>", 5 << 21 | 0x40),
        (Ipu2, "VectorList<half, DELTANELEMENTS>", 5 << 20 | 0x20),
        (Ipu2, "VectorList<float, DELTANELEMENTS>", 5 << 19 | 0x10),
        (Ipu2, "VectorList<half, DELTANELEMENTS, 8>", 5 << 18 | 0x08),
        (Ipu1, "VectorList<half, DELTAN, 8>", 5 << 18 | 0x40),
        (
            Ipu2,
            "Vector<InOut<Vector<half, SHORT_SPAN>>, ONE_PTR>",
            5 << 20 | 0x50040_u32,
        ),
    ] {
        let mut table = [0; 8];
        parse(text)
            .pack_table(target, &rows[..2], &mut table)
            .unwrap();
        assert_eq!(table[4..], entry.to_le_bytes(), "{text}");
    }
}

#[test]
fn what_a_layout_cannot_hold_is_refused() {
    for (text, data, message) in [
        (
            "Vector<half, SHORT_SPAN>",
            span(0x50000, 4096),
            "counts up to 4095",
        ),
        (
            "Vector<half, SCALED_PTR64>",
            span(0x50000, 1),
            "use COMPACT_PTR",
        ),
        (
            "Vector<half, SCALED_PTR128>",
            span(0x50008, 1),
            "multiple of 16",
        ),
        (
            "Vector<half, SPAN, 8, true>",
            span(0x50000, 1),
            "outside the interleaved",
        ),
        ("Input<float>", span(0x100, 1), "outside the tile"),
        ("float", span(0x50000, 1), "another shape"),
    ] {
        let error = record(Ipu2, text, Binding::Data(data))
            .unwrap_err()
            .to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn access_follows_the_spelling() {
    for (text, access) in [
        ("const float *", Access::Input),
        ("half4 const* __restrict", Access::Input),
        ("float2* const", Access::InOut),
        ("const unsigned short", Access::Member),
        (
            "poplar::Vector<poplar::Output<Vector<int>>>",
            Access::Output,
        ),
        ("Vector<Input<float>, ONE_PTR>", Access::Input),
    ] {
        assert_eq!(parse(text).access, access, "{text}");
    }
}

#[test]
fn bad_types_are_explained() {
    for (text, message) in [
        ("Input<Vector<float>", "cannot read"),
        ("real", "unknown element type `real`"),
        ("Vector<float, ONEPTR>", "ONE_PTR"),
        ("Vector<float, SPAN, 6>", "power of two"),
        ("Vector<float, SPAN, 8, yes>", "true or false"),
        ("VectorList<float>", "VectorList<T, Layout"),
        ("Input<Vector<Vector<float>>>", "Vector<Input<Vector"),
        ("int[0]", "array member"),
        (&"Input<".repeat(100_000), "cannot read"),
    ] {
        let error = text.parse::<FieldType>().unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

proptest! {
    #[test]
    fn a_list_entry_unpacks_to_its_row(shift in 0..5_u32, step in 0..30_000_u32, len in 0..2048_u32) {
        let list = parse(&format!("VectorList<char, DELTANELEMENTS, {}>", 1 << shift));
        let rows = [span(0x50000 + (step << shift), len), span(0x50000, 0)];
        let mut table = [0; 8];
        list.pack_table(Ipu2, &rows, &mut table).unwrap();
        let entry = u64::from_le_bytes(table) as u32;
        prop_assert_eq!((entry << (11 + shift) >> (11 + shift), entry >> (21 - shift)), (step, len));
    }
}
