//! Reading case files.

use std::path::Path;

use ipu_asm::MemoryFiles;
use ipu_devtools::{Case, Data, Entry, Grouping, Origin};
use ipu_isa::abi::VertexKind;
use ipu_isa::{Cycles, FpControl, Target};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{HEAD, complaint, numbers, read, with_fields};

const FULL: &str = r#"# Every key.
sources = ["k.S", "../lib.o"]
includes = ["include"]
defines = ["N=4"]
target = "ipu21"
vertex = "ns::K<float>"
kind = "multi"
fp = ["trap-overflow", "stochastic-rounding"]
seed = 7
stack = 64
max_cycles = 1_000

[fields]
z = { type = "InOut<Vector<half>>", data = [1, 2.5], address = 0x80000, padding = 64 }
a = { type = "Output<Vector<int>>", len = 3 }
r = { type = "Input<Vector<float>>", len = 2, random = { seed = 1, min = 0, max = 2 } }

[expect]
cycles = 96
tolerance = { relative = 1e-3 }
fields.z = [2, 5]
fields.a = 0
"#;

fn data(field: &str) -> Data {
    let case = read(
        &with_fields(&format!("x = {{ {field} }}")),
        MemoryFiles::new(),
    );
    case.unwrap().fields.remove(0).data
}

#[test]
fn every_key_is_read_and_paths_are_relative_to_the_case() {
    let case = Case::read("dir/c.toml", &MemoryFiles::new().with("dir/c.toml", FULL)).unwrap();
    assert_eq!(case.sources[1].value, Path::new("dir/../lib.o"));
    assert_eq!(case.includes, [Path::new("dir/include")]);
    assert_eq!(case.defines, ["N=4"]);
    assert_eq!(case.target, Some(Target::Ipu21));
    let name = Some("ns::K<float>".to_owned());
    assert_eq!(
        case.entry.value,
        Entry::Vertex {
            name,
            kind: VertexKind::Multi
        }
    );
    assert_eq!(case.fp, FpControl::OFLO | FpControl::ESR);
    assert_eq!(
        (case.seed, case.stack, case.max_cycles),
        (7, 64, Cycles(1000))
    );
    let fields = case
        .fields
        .iter()
        .map(|field| (&*field.name.value, field.padding, &field.origin));
    let declared = [
        ("z", 64, &Origin::Given),
        ("a", 24, &Origin::Blank),
        ("r", 24, &Origin::Given),
    ];
    assert_eq!(fields.collect::<Vec<_>>(), declared);
    assert_eq!(case.expect.cycles, Some(Cycles(96)));
    let [z, a] = &case.expect.fields[..] else {
        panic!("two fields are expected")
    };
    assert_eq!(
        (z.data.bytes(), z.tolerance.unwrap().relative),
        (&[0, 0x40, 0, 0x45][..], 1e-3)
    );
    assert_eq!((numbers(&a.data), a.tolerance), (vec![0.0; 3], None));
}

#[test]
fn modes_are_off_and_the_limit_is_a_billion_cycles_by_default() {
    let case = read(HEAD, MemoryFiles::new()).unwrap();
    assert_eq!(
        (case.fp.bits(), case.max_cycles.0, case.target),
        (0, 1_000_000_000, None)
    );
}

#[test]
fn a_byte_order_mark_crlf_and_latin_1_comments_make_no_difference() {
    let text = FULL.replace('\n', "\r\n");
    let bytes = [b"\xef\xbb\xbf# caf\xe9\r\n", text.as_bytes()].concat();
    let case = Case::read("c.toml", &MemoryFiles::new().with("c.toml", bytes)).unwrap();
    assert_eq!(numbers(&case.fields[0].data), [1.0, 2.5]);
}

#[test]
fn every_type_is_stored_little_endian() {
    let rows: [(&str, &str, &[u8]); 16] = [
        ("bool", "true", &[1]),
        ("char", "-128", &[0x80]),
        ("unsigned char", "255", &[0xff]),
        ("short", "-2", &[0xfe, 0xff]),
        ("unsigned short", "0x1234", &[0x34, 0x12]),
        ("int", "-3.0", &[0xfd, 0xff, 0xff, 0xff]),
        ("unsigned", "4294967295", &[0xff; 4]),
        ("long long", "-1", &[0xff; 8]),
        ("unsigned long long", "'18446744073709551615'", &[0xff; 8]),
        ("half", "-2", &[0, 0xc0]),
        ("half", "inf", &[0, 0x7c]),
        ("float", "0.1", &[0xcd, 0xcc, 0xcc, 0x3d]),
        ("float", "-0.0", &[0, 0, 0, 0x80]),
        ("float", "'0x7fa00001'", &[1, 0, 0xa0, 0x7f]),
        ("half2", "[1, 2]", &[0, 0x3c, 0, 0x40]),
        ("short[2]", "7", &[7, 0, 7, 0]),
    ];
    for (ty, value, bytes) in rows {
        assert_eq!(
            data(&format!("type = '{ty}', data = {value}")).bytes(),
            bytes,
            "{ty} {value}"
        );
    }
}

#[test]
fn len_counts_elements_and_arrays_may_be_written_in_rows() {
    assert_eq!(
        numbers(&data("type = 'float2*', len = 2, data = 3")),
        [3.0; 4]
    );
    let matrix = data("type = 'int*', data = [[1, 2], [3, 4]]");
    assert_eq!(
        (numbers(&matrix), matrix.grouping()),
        (vec![1.0, 2.0, 3.0, 4.0], &Grouping::Flat)
    );
    let rows = data("type = 'Vector<Input<Vector<int>>>', data = [[1], [], [2, 3]]");
    assert_eq!(rows.grouping(), &Grouping::Rows(vec![1, 0, 2]));
    assert_eq!(rows.subscript(2), "[2][1]");
}

#[test]
fn random_data_is_split_mix_64_within_its_bounds() {
    // The generator's published output for this seed.
    let words = data("type = 'uint64_t*', len = 2, random = { seed = 1234567 }");
    let words: Vec<_> = words.values().map(|value| value.bits()).collect();
    assert_eq!(
        words,
        [6_457_827_717_110_365_317, 3_203_168_211_198_807_973]
    );

    let mut dice = numbers(&data(
        "type = 'char*', len = 200, random = { seed = 1, min = -2, max = 1 }",
    ));
    dice.sort_by(f64::total_cmp);
    dice.dedup();
    assert_eq!(dice, [-2.0, -1.0, 0.0, 1.0]);

    let floats = numbers(&data("type = 'half*', len = 500, random = { seed = 2 }"));
    let (min, max) = floats
        .iter()
        .fold((0.0, 0.0), |(min, max), x| (x.min(min), x.max(max)));
    assert!(
        (-1.0..-0.9).contains(&min) && (0.9..=1.0).contains(&max),
        "{min} {max}"
    );
}

#[test]
fn an_unknown_key_names_the_nearest_known_one() {
    let x = "x = { type = 'float*', len = 1 }\n";
    for (text, line, nearest) in [
        (format!("source = ['k.S']\n{HEAD}"), 1, "sources"),
        (format!("{HEAD}[feilds]"), 4, "fields"),
        (format!("{HEAD}fp = ['trap-overflw']"), 4, "trap-overflow"),
        (
            with_fields("x = { type = 'float*', adress = 1 }"),
            5,
            "address",
        ),
        (with_fields("x = { type = 'float*', length = 1 }"), 5, "len"),
        (
            with_fields("x = { type = 'float', random = { sed = 1 } }"),
            5,
            "seed",
        ),
        (with_fields(&format!("{x}[expect]\ncycle = 1")), 7, "cycles"),
        (
            with_fields(&format!("{x}[expect]\ntolerance.rel = 1")),
            7,
            "relative",
        ),
        (with_fields(&format!("{x}[expect]\nfields.X = 1")), 7, "x"),
    ] {
        let error = complaint(read(&text, MemoryFiles::new()));
        assert_eq!(error.at.as_ref().unwrap().line, line, "{error}");
        assert!(
            error
                .to_string()
                .contains(&format!("did you mean `{nearest}`?")),
            "{error}"
        );
    }
}

#[test]
fn a_wrong_field_gets_a_caret_under_the_mistake() {
    for (field, marked, message) in [
        (
            "type = 'char*', data = [1, 128]",
            "128",
            "holds -128 to 127",
        ),
        ("type = 'unsigned', data = -1", "-1", "does not fit"),
        ("type = 'bool', data = 2", "2", "holds 0 to 1"),
        ("type = 'int', data = 1.5", "1.5", "not a whole number"),
        ("type = 'int', data = nan", "nan", "not a whole number"),
        ("type = 'half', data = 70000", "70000", "too large"),
        ("type = 'half', data = '0x10000'", "'0x10000'", "more bits"),
        (
            "type = 'int*', data = [1, 'two']",
            "'two'",
            "neither a number",
        ),
        (
            "type = 'int*', data = [1, 2], len = 3",
            "[1, 2]",
            "room for 3 values",
        ),
        (
            "type = 'float', data = [1, 2]",
            "[1, 2]",
            "room for 1 value",
        ),
        ("type = 'float2*', data = [1, 2, 3]", "[1, 2, 3]", "2 lanes"),
        (
            "type = 'float*', data = 'no.npy'",
            "'no.npy'",
            "cannot read no.npy",
        ),
        ("type = 'float*', data = 1", "x", "needs `len`"),
        ("type = 'float*', len = -1", "-1", "whole number from 0"),
        (
            "type = 'float*', len = 1000000",
            "x",
            "more than a tile holds",
        ),
        ("type = 'real', data = 1", "'real'", "unknown element type"),
        ("type = 'float'", "x", "needs `data`"),
        ("data = 1", "x", "needs a `type`"),
        (
            "type = 'float', data = 1, address = 0",
            "address",
            "no place",
        ),
        (
            "type = 'int', data = 1, random = { seed = 1 }",
            "data",
            "no place",
        ),
        (
            "type = 'half', random = { seed = 1, max = inf }",
            "inf",
            "finite",
        ),
        (
            "type = 'int', random = {seed=1,min=2,max=1}",
            "{seed=1,min=2,max=1}",
            "above `max`",
        ),
        ("type = 'uint2', pack = ['y']", "'y'", "no pointer `y`"),
        ("type = 'uint2', pack = ['x']", "x", "not a pointer"),
        (
            "type = 'Vector<Input<Vector<int>>>', data = [1]",
            "[1]",
            "has rows",
        ),
    ] {
        let error = complaint(read(
            &with_fields(&format!("x = {{ {field} }}")),
            MemoryFiles::new(),
        ));
        let at = error.at.as_ref().unwrap();
        assert_eq!((at.line, &at.text[at.span.clone()]), (5, marked), "{error}");
        assert!(error.message.contains(message), "{error}");
    }
}

#[test]
fn a_case_must_say_one_thing_to_run() {
    for (text, message) in [
        ("", "names no source"),
        ("sources = 'k.S'", "does not say what to run"),
        ("sources = 'k.S'\nasm = 0", "from 1 to"),
        (
            "sources = 'k.S'\nasm = 1\nvertex = 'K'",
            "`vertex` has no place",
        ),
        (
            "sources = 'k.S'\nvertex = 'K'\n[operands]",
            "`operands` has no place",
        ),
        ("sources = 'k.S'\nvertex = 'K'\n[[fields]]", "takes a table"),
        ("sources = ['k.S'", "invalid TOML"),
        ("s\0o\0", "not UTF-8"),
    ] {
        let error = complaint(read(text, MemoryFiles::new()));
        assert!(error.message.contains(message), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_case_is_read_or_refused_with_its_name(
        edits in prop::collection::vec((0..FULL.len(), any::<u8>()), 1..4),
    ) {
        let mut bytes = FULL.as_bytes().to_vec();
        for (at, byte) in edits {
            bytes[at] = byte;
        }
        if let Err(error) = Case::read("c.toml", &MemoryFiles::new().with("c.toml", bytes)) {
            prop_assert!(error.to_string().contains("c.toml"), "{error}");
        }
    }
}
