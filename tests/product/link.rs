//! The linker. Expected words are worked out by hand from the relocation table.

use ipu_asm::{LinkOptions, Object, link};
use ipu_isa::{Address, Target};
use serde_json::json;

use crate::workspace::{Workspace, object, words};

fn objects(sources: &[&str]) -> Vec<Object> {
    let numbered = sources.iter().enumerate();
    numbered
        .map(|(index, source)| object(&format!("{index}.S"), source, Target::Ipu2))
        .collect()
}

#[test]
fn each_relocation_fills_its_field() {
    let source = ".supervisor\nbri x\nsetzi $m1, x + 1\nrun $m0, $m0, x\n.data\n\
        .long x - 4, x@abs18@s2, x@abs19@s2, x@abs@21\n.quad x\n.short x@relative@16@s2, small\n.byte small, 0, 0, 0";
    let options = LinkOptions::new()
        .define("x", 0x5_4c40)
        .define("small", 0x7f);
    let code = vec![0x4081_5310, 0x1915_4c41, 0x1402_0310];
    let data = vec![
        0x5_4c3c,
        0x1_5310,
        0x1_5310,
        0x5_4c40,
        0x5_4c40,
        0,
        0x007f_2310,
        0x7f,
    ];
    assert_eq!(
        words(&link(&objects(&[source]), &options).unwrap()),
        [(0x4_c000, code), (0x5_0000, data)]
    );
}

#[test]
fn reloc_gives_the_relocations_that_have_no_syntax() {
    let source = ".data\nstart: .reloc ., R_COLOSSUS_16_S3, x\n.short 0, 0, 0, 0x1234\n\
        .reloc start + 2, R_COLOSSUS_16_S4, x + 16\n.reloc 4, R_COLOSSUS_16_S5, x\n.reloc 6, R_COLOSSUS_NONE, x";
    let first = objects(&[source]);
    let again = objects(&[&first[0].disassemble().to_string()]);
    for objects in [first, again] {
        let at = |x| link(&objects, &LinkOptions::new().define("x", x));
        assert_eq!(
            words(&at(0x5_4c40).unwrap())[0].1,
            [0x54c5_a988, 0x1234_2a62]
        );
        for (x, reason) in [(0x5_4c50, "multiples of 32"), (0x8_0000, "0x0 to 0x7fff8")] {
            let error = at(x).unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}

#[test]
fn a_runtime_routine_is_taken_only_if_nothing_else_defines_it() {
    let size = |sources: &[&str], options| {
        words(&link(&objects(sources), &options).unwrap())[0]
            .1
            .len()
    };
    let call = "call $lr, _stackoverflow";
    assert_eq!(size(&[call], LinkOptions::new()), 3);
    assert_eq!(
        size(&[call], LinkOptions::new().define("_stackoverflow", 0)),
        1
    );
    assert_eq!(
        size(
            &[call, ".weak _stackoverflow\n_stackoverflow: nop"],
            LinkOptions::new()
        ),
        2
    );
    assert_eq!(
        size(
            &[&format!(".weak _stackoverflow\n{call}")],
            LinkOptions::new()
        ),
        1
    );
    let calls = ".long _Longmemcpy_entry, __st16f, _stackoverflow, _ZN6popops32checkAccuracyWhenCastComputeImplIfDhEEbT_f";
    for target in Target::ALL.iter().copied() {
        link(&[object("k.S", calls, target)], &LinkOptions::new()).unwrap();
    }
}

#[test]
fn a_global_beats_a_weak_and_a_local_stays_at_home() {
    let sources = [
        ".data\n.weak f, none\nf: own: .long f, none, own",
        ".data\n.globl f\nf: own: .long own",
    ];
    let image = link(
        &objects(&sources),
        &LinkOptions::new().data_base(Address(0x8_0000)),
    )
    .unwrap();
    assert_eq!(
        words(&image),
        [(0x8_0000, vec![0x8_000c, 0, 0x8_0000, 0x8_000c])]
    );
    assert_eq!(image.symbol("f").unwrap().address, Address(0x8_000c));
}

#[test]
fn a_common_symbol_gets_its_largest_size() {
    for sources in [[".comm x, 4", ".comm x, 24"], [".comm x, 24", ".comm x, 4"]] {
        let image = link(&objects(&sources), &LinkOptions::new()).unwrap();
        assert_eq!(image.symbol("x").unwrap().size, 24);
    }
}

#[test]
fn data_keeps_clear_of_the_elements_that_fetch_reaches() {
    let objects = objects(&["nop\n.data\n.long 1"]);
    let data = |base| words(&link(&objects, &LinkOptions::new().base(Address(base))).unwrap())[1].0;
    assert_eq!(
        [data(0x4_ffbc), data(0x4_ffc0), data(0x7_fffc)],
        [0x5_0000, 0x5_4000, 0x8_8000]
    );
}

#[test]
fn addresses_lead_to_symbols_and_lines() {
    let image = link(
        &objects(&["a: nop\nnop\nb: nop"]),
        &LinkOptions::new().base(Address(0x6_0000)),
    )
    .unwrap();
    let at = |address| {
        Some((
            &*image.symbol_at(Address(address))?.name,
            image.line_at(Address(address))?.line,
        ))
    };
    assert_eq!(
        [at(0x5_fffc), at(0x6_0004), at(0x6_0008), at(0x6_000c)],
        [None, Some(("a", 2)), Some(("b", 3)), None]
    );
    assert_eq!(image.end(), Address(0x6_000c));
}

#[test]
fn each_fault_says_what_and_where() {
    let plain = LinkOptions::new;
    for (sources, options, message) in [
        (
            &["nop\nbri helpr", ".globl helper\nhelper: nop"][..],
            plain(),
            "0.S:2: undefined symbol `helpr`",
        ),
        (
            &["bri helpr", ".globl helper\nhelper: nop"],
            plain(),
            "did you mean `helper`?",
        ),
        (&["bri f", "f: nop"], plain(), "add `.globl f`"),
        (
            &[".globl f\nf: nop", ".globl f\nf: nop"],
            plain(),
            "defined in both 0.S and 1.S",
        ),
        (
            &["f: nop", "f: nop"],
            plain().entry("f"),
            "local label of both",
        ),
        (&["nop"], plain().entry("main"), "`main` is not defined"),
        (&["bri x"], plain().define("x", 0x4_c002), "multiples of 4"),
        (
            &["setzi $m0, x"],
            plain().define("x", 0x10_0000),
            "0x0 to 0xfffff",
        ),
        (
            &["bri x\n.section .note, \"\"\nx: .long 0"],
            plain(),
            "not in tile memory",
        ),
        (
            &["nop\nnop"],
            plain().base(Address(0x7_fffc)),
            "takes 8 bytes, but only 4",
        ),
        (
            &["nop"],
            plain().base(Address(0x8_0000)),
            "cannot start at 0x80000",
        ),
        (
            &["nop\n.data\n.long 1"],
            plain().data_base(Address(0x4_c000)),
            "overlaps",
        ),
        (&[], plain(), "no objects"),
    ] {
        let error = link(&objects(sources), &options).unwrap_err().to_string();
        assert!(error.contains(message), "{sources:?}: {error}");
    }
    let mixed = [
        object("a.S", "nop", Target::Ipu1),
        object("b.S", "nop", Target::Ipu21),
    ];
    assert!(
        link(&mixed, &plain())
            .unwrap_err()
            .to_string()
            .contains("for ipu1, but b.S for ipu21")
    );
}

#[test]
fn the_command_drops_what_no_entry_needs() {
    let library = ".section .text.dead\n.globl dead\ndead: bri nowhere\n.section .text.used\n.align 8\n.globl used\nused: br $lr\n";
    let workspace = Workspace::new(&[
        ("a.S", ".globl start\nstart: call $lr, used\n"),
        ("b.S", library),
    ]);
    workspace.ok("asm a.S -o a.o");
    workspace.ok("asm b.S -o b.o");
    let failed = workspace
        .fails("link a.o b.o -o x.elf --json", 1, "dead: bri nowhere")
        .json();
    assert_eq!(failed["diagnostics"][0]["line"], 3);
    assert!(!workspace.names().contains(&"x.elf".to_owned()));

    let report = workspace
        .ok("link a.o b.o -o x.elf --entry start --base 0x50000 --json")
        .json();
    assert_eq!(report["entry"], 0x5_0000);
    assert_eq!(
        report["symbols"],
        json!({"start": 0x5_0000, "used": 0x5_0008})
    );
    assert_eq!(
        report["segments"],
        json!([{"address": 0x5_0000, "size": 12, "code": true}])
    );
    let map = workspace
        .ok("link a.o b.o -o x.elf --entry start --map")
        .out;
    assert!(
        map.contains("0x4c008       4  .text.used (b.S)")
            && map.contains("dropped       4  .text.dead (b.S)"),
        "{map}"
    );
    workspace.ok("link a.o b.o -o x.elf --defsym nowhere=0x4c000");
    workspace.fails("link x.elf -o y.elf", 2, "linked image");
}

#[test]
fn an_entry_may_be_a_class_and_wrong_options_are_wrong_usage() {
    let source = ".globl __runCodelet_ns__Fill___half\nnop\n__runCodelet_ns__Fill___half: exitz $mzero\n.data\n.long 1\n";
    let workspace = Workspace::new(&[("a.S", source)]);
    workspace.ok("asm a.S -o a.o");
    let report = workspace.ok("link a.o -o a.elf --entry ns::Fill<half> --json");
    assert_eq!(report.json()["entry"], 0x4_c004);
    for (option, message) in [
        ("--entry Absent", "`Absent` is not defined"),
        ("--entry half", "add the file that defines it"),
        (
            "--entry ns::Fil<half>",
            "mean `__runCodelet_ns__Fill___half`?",
        ),
        ("--entry Fill<half>", "Fill___half`? Name a class with its"),
        ("--base 4", "code cannot start at 0x00004"),
        ("--data-base 4", "data cannot start at 0x00004"),
        ("--data-base 0x4c000", "overlaps the code"),
    ] {
        workspace.fails(&format!("link a.o -o a.elf {option}"), 2, message);
    }
}
