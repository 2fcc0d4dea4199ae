//! Where diagnostics and line tables point.

use ipu_asm::{Fragment, Severity, assemble_fragment};
use ipu_isa::Address;

use super::*;

fn lines(diagnostics: &[Diagnostic]) -> Vec<u32> {
    diagnostics
        .iter()
        .map(|one| one.at.as_ref().unwrap().line)
        .collect()
}

#[test]
fn one_run_reports_every_error_in_source_order() {
    let source = "bri .Lnone\nadd $m0\n#error stop\n.rept 9; ad 1; .endr\n.byte 300, 400";
    assert_eq!(
        lines(&errors_of(try_for(Target::Ipu2, source))),
        [1, 2, 3, 4, 5, 5]
    );
}

#[test]
fn a_faulty_instruction_does_not_misalign_what_follows() {
    assert_refused(&[(
        ".align 8; add $m0; rpt 2, 0; {nop; fnop}",
        "add",
        "3 operands",
    )]);
}

#[test]
fn an_error_shows_the_macros_and_includes_that_led_to_it() {
    let files = files("#define ptr a1\n#include \"body.h\"").with(
        "body.h",
        ".macro bump reg\n  add $m0, \\reg, 1\n.endm\nbump $ptr",
    );
    let errors = errors_of(assemble("main.S", &files, &Options::new(Target::Ipu2)));
    assert_sole(&errors, "\\reg", "found `$a1`");
    let notes = errors[0].notes.iter().map(|note| {
        let at = note.at.as_ref().unwrap();
        format!(
            "{}:{} {}: {}",
            at.file,
            at.line,
            &at.text[at.span.clone()],
            note.message
        )
    });
    assert_eq!(
        notes.collect::<Vec<_>>(),
        [
            "main.S:1 ptr: expanded from `ptr`, defined here",
            "body.h:4 $ptr: in macro `bump`, called here",
            "main.S:2 \"body.h\": included from here",
        ]
    );
    let shown = errors[0].to_string();
    assert!(
        shown.contains("body.h:2:12") && shown.contains("^^^^"),
        "{shown}"
    );
}

#[test]
fn the_line_table_follows_macro_calls() {
    let image = image("/* two\nlines */\n.macro m op\n\\op\n.endm\nnop\nm nop\n{ nop\nfnop }");
    let chain = |word: u32| {
        let line = image.line_at(Address(0x4c000 + 4 * word)).unwrap();
        [line.line]
            .into_iter()
            .chain(line.expansions().map(|step| step.at.line))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [0, 1, 2, 3].map(chain),
        [vec![6], vec![4, 7], vec![8], vec![9]]
    );
}

#[test]
fn a_fragment_stands_for_lines_of_another_file() {
    let run = |last: &str| {
        let mut fragment = Fragment::new("vertex.cpp");
        fragment.push(40, "# if only it's a comment\nnop");
        fragment.push(52, last);
        assemble_fragment(&fragment, &MemoryFiles::new(), &Options::new(Target::Ipu2))
    };
    let image = linked(run("fnop // aux"), &LinkOptions::new());
    assert_eq!(
        image.line_at(Address(0x4c004)).unwrap().to_string(),
        "vertex.cpp:52"
    );
    assert_eq!(lines(&errors_of(run("fnop 1"))), [52]);
}

#[test]
fn a_file_that_assembles_to_nothing_draws_a_warning() {
    let warnings = try_for(Target::Ipu2, "#ifdef OTHER\nnop\n#endif")
        .unwrap()
        .warnings;
    assert_eq!(warnings.len(), 1);
    assert_eq!(
        (warnings[0].severity, &*warnings[0].message),
        (Severity::Warning, "main.S assembles to nothing")
    );
}
