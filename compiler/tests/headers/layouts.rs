//! Each type of field reads back what `ipu_isa::abi` packs.

use ipu_isa::abi::{Binding, FieldType, Shape, Span, VectorLayout};
use ipu_isa::{Address, Target};

use crate::DEADLINE;
use crate::rig::{Build, Machine};

/// `describe` writes the field's size, its number of rows, and each row's address and size.
const DESCRIBE: &str = "
#include <poplar/Vertex.hpp>
#if defined(VECTOR_AVAIL_SCALED_PTR32) != (__IPU_ARCH_VERSION__ == 1)
#error code that includes nothing else chooses its layouts by these macros
#endif
using namespace poplar;
constexpr auto SPAN = VectorLayout::SPAN, SHORT_SPAN = VectorLayout::SHORT_SPAN,
  ONE_PTR = VectorLayout::ONE_PTR, COMPACT_PTR = VectorLayout::COMPACT_PTR,
  SCALED_PTR32 = VectorLayout::SCALED_PTR32, SCALED_PTR64 = VectorLayout::SCALED_PTR64,
  SCALED_PTR128 = VectorLayout::SCALED_PTR128;
constexpr auto DELTAN = VectorListLayout::DELTAN, DELTANELEMENTS = VectorListLayout::DELTANELEMENTS,
  COMPACT_DELTAN = VectorListLayout::COMPACT_DELTAN;
#define DESCRIBE(NAME, ROWS, ROW, ADDRESS, SIZE, ...) \\
  extern \"C\" void NAME(const __VA_ARGS__ &field) { \\
    unsigned *out = (unsigned *)&field + 4; \\
    *out++ = sizeof field, *out++ = alignof(__VA_ARGS__), *out++ = ROWS; \\
    for (unsigned i = 0; i != ROWS; ++i) { \\
      auto &&row = ROW; \\
      *out++ = (unsigned)ADDRESS, *out++ = SIZE; \\
    } \\
  }
";

/// Enough to need both bytes of a list's length.
const ROWS: u32 = 300;

fn types(target: Target) -> Vec<String> {
    let mut vectors = vec![
        "SPAN",
        "SHORT_SPAN",
        "ONE_PTR",
        "SCALED_PTR128",
        "COMPACT_PTR",
    ];
    let mut lists = vec!["DELTANELEMENTS", "COMPACT_DELTAN"];
    if target == Target::Ipu1 {
        vectors.extend(["SCALED_PTR32", "SCALED_PTR64"]);
        lists.push("DELTAN");
    }
    let mut types =
        Vec::from(["Input<half>", "Output<int>", "Vector<InOut<float>>"].map(String::from));
    for (element, align) in [
        ("char", 1),
        ("half", 1),
        ("float", 1),
        ("half", 8),
        ("float", 16),
    ] {
        types.extend(
            vectors
                .iter()
                .map(|it| format!("Input<Vector<{element}, {it}, {align}>>")),
        );
        types.extend(
            lists
                .iter()
                .map(|it| format!("InOut<VectorList<{element}, {it}, {align}>>")),
        );
    }
    for layout in vectors {
        types.push(format!("Vector<short, {layout}>"));
        types.push(format!("Vector<Output<Vector<half, {layout}, 8>>>"));
        types.push(format!(
            "Vector<Input<Vector<float, COMPACT_PTR>>, {layout}>"
        ));
    }
    types.push("Vector<Input<Vector<quarter, SHORT_SPAN>>>".into());
    types.push("Output<Vector<quarter, ONE_PTR>>".into());
    types
}

fn is_counted(layout: VectorLayout) -> bool {
    matches!(layout, VectorLayout::Span | VectorLayout::ShortSpan)
}

/// Whether a row knows its size.
fn has_sizes(ty: &FieldType) -> bool {
    match ty.shape {
        Shape::Vector(row) | Shape::Nested { inner: row, .. } => is_counted(row.layout),
        shape => matches!(shape, Shape::List { .. }),
    }
}

fn function(name: &str, text: &str) -> String {
    let ty: FieldType = text.parse().unwrap();
    let (rows, row) = match ty.shape {
        Shape::Nested { outer, .. } if !is_counted(outer.layout) => (ROWS.to_string(), "field[i]"),
        Shape::Nested { .. } | Shape::List { .. } => ("field.size()".into(), "field[i]"),
        _ => ("1".into(), "field"),
    };
    let is_scalar =
        text.matches("Vector").count() == usize::from(row != "field") && !has_sizes(&ty);
    let address = if is_scalar { "&*row" } else { "&row[0]" };
    let size = if has_sizes(&ty) {
        "row.end() - row.begin()"
    } else {
        "1"
    };
    format!("DESCRIBE({name}, {rows}, {row}, {address}, {size}, {text})\n")
}

#[test]
#[ignore = "needs clang"]
fn fields_agree_with_the_abi() {
    for &target in Target::ALL {
        let types = types(target);
        let names = Vec::from_iter((0..types.len()).map(|number| format!("describe{number}")));
        let functions = names
            .iter()
            .zip(&types)
            .map(|(name, text)| function(name, text));
        let source = DESCRIBE.to_owned() + &String::from_iter(functions);
        let build = Build {
            check_locals: false,
            target,
            optimize: true,
        };
        let object = build
            .compile(&source, &names)
            .unwrap_or_else(|error| panic!("{error}"));
        for (name, text) in names.iter().zip(&types) {
            check(Machine::new(&object, name).unwrap(), text, target);
        }
    }
}

fn check(mut machine: Machine, text: &str, target: Target) {
    let ty: FieldType = text.parse().unwrap();
    let (start, end) = (target.memory().start.0, target.memory().end.0);
    let count = ty.table_entry_size(target).map_or(1, |_| ROWS);
    // The rows spread down from the end of memory, and the first has the most that any layout counts.
    let rows = Vec::from_iter((0..count).map(|row| Span {
        address: Address(end - (1 + row * ((end - start) / ROWS / 16)) * 16),
        len: if has_sizes(&ty) { 2047 - 5 * row } else { 1 },
    }));
    let table = ty.table_entry_size(target).map(|size| {
        let (table, mut bytes) = (Address(end - 0x1000), vec![0; (size * ROWS) as usize]);
        ty.pack_table(target, &rows, &mut bytes).unwrap();
        machine.tile.write(table, &bytes).unwrap();
        table
    });
    let mut record = [0xff; 16];
    ty.pack(target, Binding::new(&[], table, &rows), &mut record)
        .unwrap();
    machine.tile.write(machine.memory, &record).unwrap();
    machine
        .run(DEADLINE)
        .unwrap_or_else(|error| panic!("{text} on {target}: {error}"));

    // Quarters have a pointer to their metadata, and no C++ type of six bytes can be aligned to 4.
    let size = ty.size(target) + 4 * u32::from(text.contains("quarter"));
    let align = if size == 6 { 2 } else { ty.align(target) };
    let mut expected = vec![size, align, count];
    expected.extend(rows.iter().flat_map(|row| [row.address.0, row.len]));
    let bytes = machine
        .tile
        .read(machine.memory + 16, 4 * expected.len())
        .unwrap();
    let words = Vec::from_iter(bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)));
    assert_eq!(words, expected, "{text} on {target}");
}
