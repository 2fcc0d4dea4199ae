//! `ipu asm`: its options, reports, output file and exit statuses.

use serde_json::json;

use crate::workspace::Workspace;

const GOOD: &str = ".globl start\nstart: nop\nexitz $mzero\n.data\n.long 1\n";

#[test]
fn without_an_output_it_only_checks() {
    let workspace = Workspace::new(&[("a.S", GOOD)]);
    assert_eq!(workspace.ok("asm a.S").out, "");
    assert_eq!(workspace.names(), ["a.S"]);
    let file = json!({"file": "a.S", "ok": true, "code_bytes": 8, "data_bytes": 4, "symbols": ["start"], "statements": []});
    assert_eq!(
        workspace.ok("asm a.S --json --target ipu21").json(),
        json!({"target": "ipu21", "files": [file], "diagnostics": []})
    );
}

#[test]
fn errors_of_every_file_are_reported_and_the_old_output_stays() {
    let workspace = Workspace::new(&[
        ("a.S", "nop\nadd $m0\n"),
        ("b.S", "frob\n"),
        ("old.S", "nop"),
    ]);
    workspace.ok("asm old.S -o a.o");
    let old = workspace.read("a.o");
    let report = workspace.fails("asm a.S b.S --json", 1, "b.S:1").json();
    let diagnostics = report["diagnostics"].as_array().unwrap().iter();
    let places: Vec<_> = diagnostics
        .map(|found| json!([found["file"], found["line"]]))
        .collect();
    assert_eq!(places, [json!(["a.S", 2]), json!(["b.S", 1])]);
    workspace.fails("asm a.S -o a.o", 1, "a.S:2");
    assert_eq!(workspace.read("a.o"), old);
    assert_eq!(workspace.names(), ["a.S", "a.o", "b.S", "old.S"]);
}

#[test]
fn includes_and_defines_reach_the_preprocessor() {
    let workspace = Workspace::new(&[
        ("a.S", "#include <h.inc>\n"),
        ("inc/h.inc", "setzi $m0, N\n"),
    ]);
    workspace
        .ok("asm -E -I inc -D N=77 a.S")
        .prints("setzi $m0, 77");
    workspace.fails(
        "asm -I inc -D N=7 a.S -o inc/h.inc",
        2,
        "choose another output",
    );
    assert_eq!(workspace.read("inc/h.inc"), b"setzi $m0, N\n");
}

#[test]
fn wrong_usage_has_status_2() {
    let workspace = Workspace::new(&[("a.S", GOOD)]);
    workspace.ok("asm a.S -o a.o");
    for (arguments, message) in [
        ("asm missing.S", "cannot read missing.S"),
        ("asm a.S a.S -o b.o", "one source file"),
        ("asm a.S -o a.S", "is an input"),
        ("asm a.S -o no/such/a.o", "cannot write"),
        ("asm a.S --target ipu3", "ipu21"),
        ("asm a.S --statement 1", "C++"),
        ("asm a.o", "ELF file"),
        ("link a.S -o a.elf", "not an ELF file"),
        ("link a.o -o a.o", "is an input"),
        ("link a.o -o a.elf --base 0x100000000", "out of range"),
        ("disasm a.o --target ipu1", "is for ipu2"),
    ] {
        workspace.fails(arguments, 2, message);
    }
    assert_eq!(workspace.names(), ["a.S", "a.o"]);
}

#[test]
fn each_help_has_an_example() {
    let workspace = Workspace::new(&[]);
    for command in ["asm", "link", "disasm"] {
        let help = workspace.ok(&format!("{command} --help")).out;
        assert!(
            help.contains(&format!("Examples:\n  ipu {command} ")),
            "{help}"
        );
    }
}

#[test]
fn a_listing_has_the_source_the_offset_and_the_words() {
    let source = "#define N 3\nsetzi $m1, N // why\n{ nop\n  fnop }\n";
    let workspace = Workspace::new(&[("k.S", source)]);
    let listing = workspace.ok("asm k.S --list -o k.o").out;
    let mut rest = &listing[..];
    for piece in [
        "2 | setzi $m1, N // why",
        "00000  19100003",
        "3 | { nop",
        "4 | fnop }",
        "00004  ",
    ] {
        rest = rest
            .split_once(piece)
            .unwrap_or_else(|| panic!("{piece}: {listing}"))
            .1;
    }
    assert_eq!(workspace.ok("disasm k.o --source").out, listing);
}

#[test]
fn a_malformed_define_is_wrong_usage_everywhere() {
    let workspace = Workspace::new(&[
        ("a.S", "a: exitz $mzero"),
        (
            "a.toml",
            "sources = ['a.S']\nvertex = 'a'\ndefines = ['1x']",
        ),
    ]);
    for command in ["asm a.S", "run a.S", "test", "debug a.S", "init a.S"] {
        for (define, message) in [
            ("1x", "name of a macro"),
            ("F(x", "closed by `)`"),
            ("A=##", "each side"),
        ] {
            workspace.fails(&format!("{command} -D {define}"), 2, message);
        }
    }
    workspace.fails("run a.toml", 2, "a.toml:3");
    workspace.ok("run a.S --entry a -D F(x,...)=x -D EMPTY=");
}
