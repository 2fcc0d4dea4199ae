//! The disassembler: what it shows, and that its text assembles back to the same bytes.

use ipu_asm::{Image, LinkOptions, Object, link};
use ipu_isa::{CO_ISSUE, Target, forms};
use proptest::prelude::*;
use serde_json::json;

use crate::workspace::{VARIED, Workspace, object, seeded};

fn linked(objects: &[Object]) -> Image {
    link(objects, &LinkOptions::new()).unwrap()
}

/// Both the object and its image must survive the trip through text.
fn assert_round_trips(source: &str, target: Target) {
    let original = [object("a.S", source, target)];
    let image = linked(&original);
    for text in [
        original[0].disassemble().to_string(),
        image.disassemble().to_string(),
    ] {
        assert_eq!(
            linked(&[object("b.S", &text, target)]).segments(),
            image.segments(),
            "{text}"
        );
    }
}

#[test]
fn sections_symbols_and_relocations_round_trip() {
    for &target in Target::ALL {
        assert_round_trips(VARIED, target);
    }
    assert_round_trips(
        "bri 1f + 4\nbri 1f - 12\n1: { nop ; fnop }\n.byte 1\nodd: .byte 2\n.globl n\nn = 7",
        Target::Ipu2,
    );
    assert_round_trips(include_str!("../../examples/axpy/axpy.S"), Target::Ipu2);
}

#[test]
fn names_that_two_objects_share_stay_apart() {
    let one = object("a.S", "again: nop\nbri again", Target::Ipu2);
    let image = linked(&[one.clone(), one]);
    let text = image.disassemble().to_string();
    assert_eq!(
        linked(&[object("b.S", &text, Target::Ipu2)]).segments(),
        image.segments()
    );
}

#[test]
fn the_command_shows_names_words_and_lines() {
    let workspace = Workspace::new(&[("varied.S", VARIED)]);
    workspace.ok("asm varied.S -o a.o");
    let text = workspace.ok("disasm a.o").out;
    for expected in [
        "start:",
        "{ setzi $m1, table + 4 ; setzi $a0, zeros }",
        "get $m2, $WSR",
        "call $m10, launch",
        "// 00000  2200002a           varied.S:2",
    ] {
        assert!(text.contains(expected), "{expected}\n{text}");
    }
    workspace.ok("link a.o -o a.elf");
    let report = workspace.ok("disasm a.elf --json").json();
    let first = report["rows"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["words"].is_array());
    let expected = json!({"text": "add $m0, $m0, 42", "section": ".text.start", "address": 0x4_c000, "size": 4, "words": [0x2200_002a], "file": "varied.S", "line": 2});
    assert_eq!(first, Some(&expected));
}

/// Mostly words of some form, with sparse operands so that aliases and CSR names turn up.
fn word() -> impl Strategy<Value = u32> {
    let form = prop::sample::select(forms().collect::<Vec<_>>());
    let operands = (
        any::<u32>(),
        prop::sample::select(vec![u32::MAX, 0xffee_ee07, CO_ISSUE]),
    );
    let valid = (form, operands)
        .prop_map(|(form, (bits, mask))| form.fixed_bits() | bits & mask & !form.fixed_mask());
    prop_oneof![9 => valid, 1 => any::<u32>()]
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_words_round_trip(words in prop::collection::vec(word(), 1..200), target in prop::sample::select(Target::ALL)) {
        let source: String = words.iter().map(|word| format!(".long {word:#x}\n")).collect();
        assert_round_trips(&source, target);
    }
}

#[test]
fn the_data_word_of_sendpicp_is_no_instruction() {
    // The first data word would be an instruction. The second has the pair's mux, 0x640 and 1.
    let source = ".supervisor\n.align 8\nsendpicp 3, 0, 1, 0\n.long 2 << 18 | 0x14000\n\
        sendpicp 3, 0, 1, 1\n.long 1 << 31 | 0x640 << 18 | 1\ndelay 9";
    let text = object("a.S", source, Target::Ipu21)
        .disassemble()
        .to_string();
    for line in [
        ".long 0x00094000 /* mux = 2, pointer = 0x14000 words */",
        ".long 0x99000001 /* pair's mux = nobody, format = 1 */",
        "delay 9",
    ] {
        assert!(text.contains(line), "no `{line}` in\n{text}");
    }
    assert_round_trips(source, Target::Ipu21);
}
