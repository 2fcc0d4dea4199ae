//! Where fields are put, and what the loaded tile holds.

use std::collections::BTreeSet;
use std::ops::Range;

use ipu_asm::MemoryFiles;
use ipu_devtools::{Error, MemoryMap, Program, Role, Run};
use ipu_emulator::Engine;
use ipu_isa::{Address, Target};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{complaint, numbers, read, with_fields};

fn load_with(code: &str, fields: &str) -> Result<Run, Error> {
    let files = MemoryFiles::new().with("k.S", format!("K:\n{code}\nexitz $mzero\n"));
    let case = read(&with_fields(fields), files.clone())?;
    Run::load(&case, &Program::build(&case, &files)?)
}

fn load(fields: &str) -> Result<Run, Error> {
    load_with("", fields)
}

fn field_ranges(map: &MemoryMap) -> Vec<Range<Address>> {
    let fields = map
        .regions()
        .iter()
        .filter(|region| matches!(region.role, Role::Field { .. }));
    fields.map(|region| region.range.clone()).collect()
}

/// The first `count` words of the vertex state, as the vertex itself reads them.
fn state_words(fields: &str, count: usize) -> Vec<f64> {
    let copy = |word| format!("ld32 $m1, $mvertex_base, {word}\nst32 $m1, $m0, {word}\n");
    let code = format!(
        "setzi $m0, 0xe0000\n{}",
        (0..count).map(copy).collect::<String>()
    );
    let out = format!("out = {{ type = 'unsigned*', len = {count}, address = 0xe0000 }}");
    let outcome = load_with(&code, &format!("{fields}\n{out}"))
        .unwrap()
        .finish(Engine::Strict);
    numbers(&outcome.outputs.last().unwrap().data)
}

#[test]
fn the_state_has_each_field_in_order_at_its_alignment() {
    let fields = "h = { type = 'half', data = 1 }
        c = { type = 'char', data = 2 }
        v = { type = 'Input<Vector<float2>>', len = 3, address = 0x60008 }
        s = { type = 'Input<Vector<half, SHORT_SPAN>>', len = 5, address = 0x70002 }
        w = { type = 'long long', data = 0x700000006 }
        p = { type = 'uint2', pack = ['v', 's', 'out'] }";
    let words = [
        0x02_3c00,
        0x60008,
        3,
        0x57_0002,
        6,
        7,
        0x60008,
        0x70002 | 0x1c0 << 21,
    ];
    assert_eq!(state_words(fields, 8), words.map(f64::from));
}

#[test]
fn a_vertex_finds_a_row_through_its_table() {
    let code = "ld32 $m0, $mvertex_base, 0
        ld32 $m1, $m0, 2
        ld32 $m2, $m0, 3
        st32 $m2, $m1, 1";
    let rows = "r = { type = 'Vector<InOut<Vector<int, SPAN, 16>>>', data = [[9], [8, 7, 6]] }";
    let outcome = load_with(code, rows).unwrap().finish(Engine::Strict);
    assert_eq!(numbers(&outcome.outputs[0].data), [9.0, 8.0, 3.0, 6.0]);
}

#[test]
fn fields_get_elements_of_their_own_away_from_the_code() {
    let fields: String = (0..20)
        .map(|n| format!("f{n} = {{ type = 'float*', len = 9 }}\n"))
        .collect();
    let run = load(&fields).unwrap();
    let element = |range: &Range<Address>| Target::Ipu2.element(range.start).unwrap().start;
    let elements: BTreeSet<_> = field_ranges(run.map()).iter().map(element).collect();
    assert_eq!(
        (elements.len(), elements.first()),
        (20, Some(&Address(0x50000)))
    );
}

#[test]
fn nearly_all_of_memory_can_be_used() {
    let small: String = (0..9)
        .map(|n| format!("f{n} = {{ type = 'int*', len = 1 }}\n"))
        .collect();
    let big = |bytes| format!("{small}big = {{ type = 'char*', len = {bytes} }}");
    let run = load(&big(595 << 10)).unwrap();
    assert_eq!(field_ranges(run.map()).len(), 10);
    let error = complaint(load(&big(624 << 10)));
    assert!(
        error.message.contains("no room on the tile for `big`"),
        "{error}"
    );
}

#[test]
fn a_field_with_only_a_length_may_alias_another() {
    let fields = "out = { type = 'int*', len = 2, address = 0x60000 }
        in = { type = 'const int*', data = [4, 5], address = 0x60000 }";
    let outcome = load(fields).unwrap().finish(Engine::Strict);
    assert_eq!(numbers(&outcome.outputs[0].data), [4.0, 5.0]);
}

#[test]
fn an_impossible_address_is_refused() {
    let first = "a = { type = 'int*', data = [1, 2], address = 0x60000 }";
    for (field, message) in [
        (
            "type = 'int*', len = 1, address = 0x100",
            "not within the memory of ipu2",
        ),
        ("type = 'int*', len = 2, address = 0xe7ffc", "not within"),
        ("type = 'int*', len = 2, address = 0xfffffffc", "not within"),
        (
            "type = 'Input<Vector<int, SPAN, 8, true>>', len = 2, address = 0x70000",
            "interleaved",
        ),
        (
            "type = 'Input<Vector<int, SPAN, 8>>', len = 2, address = 0x70004",
            "multiple of 8",
        ),
        (
            "type = 'int*', len = 1, address = 0x4c000",
            "overlaps the code",
        ),
        ("type = 'int*', len = 1, address = 0x60004", "overlaps `a`"),
        (
            "type = 'int*', data = [3], address = 0x60000",
            "overlaps `a`",
        ),
        (
            "type = 'Input<Vector<char, SHORT_SPAN>>', len = 4096",
            "counts up to 4095",
        ),
    ] {
        let error = complaint(load(&format!("{first}\nb = {{ {field} }}")));
        assert!(error.message.contains(message), "{error}");
        assert_eq!(error.at.unwrap().line, 6);
    }
}

#[test]
fn an_address_is_described_by_the_nearest_field() {
    let fields = "a = { type = 'int*', len = 2, address = 0x60000 }
        b = { type = 'Vector<Input<Vector<int>>>', len = [1, 1], address = 0x60100 }";
    let run = load(fields).unwrap();
    for (address, text) in [
        (0x5fff8, "8 bytes before `a` (0x60000..0x60008)"),
        (0x60004, "4 bytes into `a` (0x60000..0x60008)"),
        (0x60010, "8 bytes past the end of `a` (0x60000..0x60008)"),
        (0x60104, "at the start of `b[1]` (0x60104..0x60108)"),
    ] {
        let nearest = run.map().nearest_field(Address(address)).unwrap();
        assert_eq!(nearest.describe(Address(address)), text);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn placed_fields_are_aligned_padded_and_apart(
        shapes in prop::collection::vec((0..6000u32, 0..8u32, any::<bool>(), 0..100u32), 1..40),
    ) {
        let fields = shapes.iter().enumerate().map(|(n, (len, shift, interleaved, padding))| {
            let ty = format!("Input<Vector<char, SPAN, {}, {interleaved}>>", 1 << shift);
            format!("f{n} = {{ type = '{ty}', len = {len}, padding = {padding} }}\n")
        });
        let run = load(&fields.collect::<String>()).unwrap();
        let mut free_from = Target::Ipu2.memory().start;
        for region in run.map().regions() {
            prop_assert!(region.range.start >= free_from, "{region:?}");
            free_from = region.range.end;
            if let Role::Field { index, .. } = region.role {
                let (len, shift, interleaved, padding) = shapes[index];
                let start = region.range.start.0;
                prop_assert_eq!((start % (1 << shift), free_from.0 - start), (0, len));
                let lowest = if interleaved { 0x80000 } else { 0x50000 };
                prop_assert!(start >= lowest);
                free_from = free_from + padding;
            }
        }
        prop_assert!(free_from <= Target::Ipu2.memory().end);
    }
}

#[test]
fn rows_tables_the_state_and_the_stacks_can_be_pinned() {
    let code = "ld32 $m0, $mvertex_base, 0\nld32 $m1, $m0, 1\nld32 $m2, $mvertex_base, 2
        get $m3, $WSR\nand $m3, $m3, 7\nmov $m4, $mvertex_base\nmov $m5, $mworker_base
        .irp r, 0, 1, 3, 4, 5\nst32step $m\\r, $mzero, $m2+=, 1\n.endr";
    let fields = "r = { type = 'Vector<Input<Vector<int, ONE_PTR>>>', data = [[1], [2]], \
            address = [0x70000, 0x60010], table = 0x68000 }
        out = { type = 'unsigned*', len = 5 }
        [launch]\nposition = 2\nstate = 0x69004\nstacks = 0x90000";
    let outcome = load_with(code, fields).unwrap().finish(Engine::Strict);
    let scratch = ipu_isa::abi::WORKER_SCRATCH_BYTES;
    let words = [
        0x68000,
        0x60010,
        2,
        0x69004,
        0x90000 + 3 * 1024 + 2 * scratch,
    ];
    assert_eq!(numbers(&outcome.outputs[0].data), words.map(f64::from));
}

#[test]
fn impossible_pins_and_launches_are_refused() {
    let rows = "r = { type = 'Vector<Input<Vector<int>>>', data = [[1, 2], [3]]";
    for (text, message) in [
        (
            format!("{rows}, address = [0x60000] }}"),
            "one for each row",
        ),
        (
            format!("{rows}, address = [0x60000, 0x60004] }}"),
            "overlaps",
        ),
        (
            format!("{rows}, address = [0x60000, 0xffffffff] }}"),
            "not within",
        ),
        (format!("{rows}, table = 0x60002 }}"), "multiple of 4"),
        (
            "x = { type = 'int*', len = 1, table = 0 }".into(),
            "with rows",
        ),
        ("[launch]\nstacks = 0xfffffff8".into(), "not within"),
        ("[launch]\nstacks = 0x4c000".into(), "overlaps the code"),
        ("[launch]\nposition = 6".into(), "0 to 5"),
        ("[launch]\ngenerators = [[1, 2, 3, 4]]".into(), "six lists"),
    ] {
        let said = complaint(load(&text)).message;
        assert!(said.contains(message), "{said}");
    }
    let text = format!("{rows}, address = [0x60000, 0x60004] }}");
    let files = MemoryFiles::new().with("k.S", "K: exitz $mzero");
    let case = read(
        &format!("overlap = true\n{}", with_fields(&text)),
        files.clone(),
    )
    .unwrap();
    let said = complaint(Run::load(&case, &Program::build(&case, &files).unwrap())).message;
    assert!(said.contains("shares the byte at 0x60004"), "{said}");
}
