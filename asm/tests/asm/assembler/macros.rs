//! The assembler's macro language.

use super::*;

#[test]
fn arguments_are_split_as_llvm_splits_them() {
    let show = ".macro show a b=B c=C\n.ascii \"\\a|\\b|\\c\"\n.endm\nshow ";
    for (arguments, expected) in [
        ("1 2, 3", "1|2|3"),
        ("1 + 2 3", "1+2|3|C"),
        ("1 -2", "1-2|B|C"),
        ("(1, 2 )  x", "(1, 2 )|x|C"),
        ("\"a b\" \"\"", "a b||C"),
        (",,z", "|B|z"),
        ("c=1, a=2", "2|B|1"),
        ("$a0:1 1.0h .Lx", "$a0:1|1.0h|.Lx"),
    ] {
        assert_eq!(
            String::from_utf8(bytes(format!("{show}{arguments}"))).unwrap(),
            expected
        );
    }
}

#[test]
fn macros_and_repeats_substitute_text() {
    assert_bytes(&[
        (".macro m x; .byte \\x\\()1, 1\\x; .endm; m 2", &[21, 12]),
        (".macro m; l\\@: .byte \\@; .endm; m; m", &[0, 1]),
        (
            ".macro m a, rest:vararg; .byte \\rest, \\a; .endm; m 1, 2, 3",
            &[2, 3, 1],
        ),
        (
            ".macro m n; .if \\n; .byte \\n; m \\n-1; .endif; .endm; m 3",
            &[3, 2, 1],
        ),
        (
            ".macro m; .byte 1; .if 1; .exitm; .endif; .byte 2; .endm; m; .byte 3",
            &[1, 3],
        ),
        (
            ".macro o n; .macro \\n v; .byte \\v; .endm; .endm; o i; i 4",
            &[4],
        ),
        (
            ".macro m; .byte 1; .endm; m; .purgem m; .macro m; .byte 2; .endm; m",
            &[1, 2],
        ),
        (
            "i = 0; .rept 2; .rept 2; .byte i; i = i + 1; .endr; .endr; .rept 0; x; .endr",
            &[0, 1, 2, 3],
        ),
        (
            ".irp v, 1, 2 3; .byte \\v; .endr; .irpc c, 45; .byte \\c; .endr",
            &[1, 2, 3, 4, 5],
        ),
        (
            ".altmacro; .macro m a b; .ascii \"\\a\\b\"; .endm; m %2*3, <x, y>",
            b"6x, y",
        ),
    ]);
}

#[test]
fn an_argument_can_be_part_of_a_bundle() {
    let source =
        ".macro m open, op, close\n\\open \\op $m0 \\close\n.endm\nm \"{\" zero \"; fnop }\"";
    assert_eq!(words(source), words("{ zero $m0; fnop }"));
    assert_eq!(
        words(".macro f; fnop; .endm; { nop; f }"),
        words("{ nop; fnop }")
    );
}

#[test]
fn conditionals_take_one_branch() {
    for (test, is_taken) in [
        (".if 2", true),
        (".ifeq 2", false),
        (".iflt -1", true),
        (".ifle 1", false),
        (".ifgt 0", false),
        (".ifge 0", true),
        (".ifdef known", true),
        (".ifndef later", true),
        (".ifb", true),
        (".ifnb x", true),
        (".ifc a b , a b", true),
        (".ifc \"a\",a", false),
        (".ifnc ,", false),
        (".ifeqs \"a\", \"a\"", true),
        (".if 0; .error; .elseif 1", true),
        (".if 0; .if junk; .else; .error; .endif; .elseif 0", false),
    ] {
        let source = format!("known:\n{test}\n.byte 1\n.else\n.byte 0\n.endif\nlater:");
        assert_eq!(bytes(source), [u8::from(is_taken)], "{test}");
    }
}

#[test]
fn a_condition_can_test_the_current_address() {
    let size = |constant| {
        words(&format!(
            "7: ldconst $m0, {constant}; .if (. - 7b) & 7; nop; .endif"
        ))
    };
    assert_eq!(size(1), [0x1900_0001, 0x19e0_0000]);
    assert_eq!(size(0x0c00_0001), [0x1900_0001, 0x4200_c0c0]);
}

#[test]
fn files_can_be_included_as_text_or_bytes() {
    let files = files(".include \"lib/a.s\"; one")
        .with(
            "lib/a.s",
            "# it's /* raw\n/* two\nlines */ .macro one; .incbin \"b\", 1, 2; .endm",
        )
        .with("lib/b", [0, 1, 2, 3]);
    let outcome = assemble("main.S", &files, &Options::new(Target::Ipu2));
    assert_eq!(bytes_of(&linked(outcome, &LinkOptions::new())), [1, 2]);
}

#[test]
fn bad_macros_are_explained() {
    assert_refused(&[
        (".macro m; nop", ".macro", "no `.endm`"),
        (".rept 2; nop", ".rept", "no `.endr`"),
        (".endm", ".endm", "no `.macro`"),
        (".exitm", ".exitm", "no macro"),
        (".macro m; .endm; .macro m; .endm", "m", "`.purgem m`"),
        (".macro m a a; .endm", "a", "two parameters"),
        (".macro m a; .endm; m 1 2", "2", "too many arguments"),
        (".macro m a:req; .endm; m", "m", "needs a value for `a`"),
        (
            ".macro m size; .endm; m sise=1",
            "sise",
            "did you mean `size`?",
        ),
        (
            ".macro m a; .byte \\b; .endm; m 1",
            "\\",
            "must name a parameter",
        ),
        (".macro m; x: .endm; m; m", "x", "`\\@`"),
        (
            ".macro fetch; .endm; fetsh 1",
            "fetsh",
            "did you mean `fetch`?",
        ),
        (".macro m; .if 1; .endm; m; nop", ".if", "no `.endif`"),
        (".if 1; .else; .else; .endif", ".else", "after `.else`"),
        (".if 0; .else if 1; .endif", "if", "`.elseif`"),
        (".endif", ".endif", "no `.if`"),
        (
            ".if later; a; .else; b; .endif; later = 1",
            "later",
            "no value yet",
        ),
        (".error \"odd size\"", ".error", "odd size"),
    ]);
}
