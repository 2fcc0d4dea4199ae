//! Expressions, data, sections and symbols.

use super::*;

#[test]
fn expressions_have_gnu_precedence() {
    for (expression, value) in [
        ("1 + 2 * 3", 7i64),
        ("1 + 1 << 2", 5),
        ("2 + 3 & 1", 3),
        ("1 | 2 & 2", 2),
        ("-7 / 2", -3),
        ("-7 % 4", -3),
        ("-1 >> 60", 15),
        ("1 << 64", 1),
        ("1 < 2", -1),
        ("1 <> 1 || 2 >= 2", 1),
        ("!0 + !5 + ~1", -1),
        ("0b110 + 010 + 0xFu + 'a'", 126),
        ("0x1e+1", 31),
        ("0x8000000000000000 / -1", i64::MIN),
    ] {
        assert_eq!(
            bytes(format!(".quad {expression}")),
            value.to_le_bytes(),
            "{expression}"
        );
    }
}

#[test]
fn half_literals_round_to_nearest_even() {
    for (literal, bits) in [
        ("1.0h", 0x3c00u16),
        ("65504.0h", 0x7bff),
        ("-0.0h", 0x8000),
        ("6.10352e-5h", 0x0400),
        ("5.96046e-8h", 0x0001),
        ("-infh", 0xfc00),
        ("2049.0h", 0x6800),
        ("2049.0000001h", 0x6801),
        ("2050.9999999h", 0x6801),
    ] {
        assert_eq!(
            bytes(format!(".half {literal}")),
            bits.to_le_bytes(),
            "{literal}"
        );
    }
}

#[test]
fn data_directives_give_their_bytes() {
    assert_bytes(&[
        (".byte 1, -1; .short 0x203", &[1, 255, 3, 2]),
        (".float -1.5, .5e+1", &[0, 0, 0xc0, 0xbf, 0, 0, 0xa0, 0x40]),
        (".double 2", &[0, 0, 0, 0, 0, 0, 0, 0x40]),
        (
            r#".ascii "a;#" "//", "\n\101\x42\""; .asciz """#,
            b"a;#//\nAB\"\0",
        ),
        (
            ".uleb128 624485; .sleb128 -123456",
            &[0xe5, 0x8e, 0x26, 0xc0, 0xbb, 0x78],
        ),
        (
            ".space 2, 7; .zero 1; .fill 2, 2, 0x102",
            &[7, 7, 0, 2, 1, 2, 1],
        ),
        (".byte 1; .org 3, 9; .org . + 1", &[1, 9, 9, 0]),
        (".byte 1; .align 8", &[1, 0, 0, 0, 0, 0, 0xe0, 0x19]),
        (
            ".data; .byte 1; .p2align 2,,2; .byte 2; .balign 4, 9",
            &[1, 2, 9, 9],
        ),
        ("x: .long x + 1, .Ly; .Ly:", &[1, 0xc0, 4, 0, 8, 0xc0, 4, 0]),
        (".byte 1f - 2f, 2f - 1f; 1: .byte 0; 2:", &[255, 1, 0]),
        (
            ".byte n; n = 1; .byte n; .set n, n + 1; .byte n",
            &[2, 1, 2],
        ),
        (".set a, b * 2; .set b, 3; .fill a / 3", &[0, 0]),
        (".byte 1; .end; nonsense", &[1]),
    ]);
}

#[test]
fn sections_keep_their_own_bytes() {
    let source = r#"
        .section .text.a; nop
        .pushsection ".rodata.x-y", "a", @progbits; .byte 1; .popsection; nop
        .bss; .space 8
        .previous; nop
        .section .stack_sizes, "o", @progbits, .text.a; .long 1
        .lcomm spare, 16"#;
    let assembly = try_for(Target::Ipu2, source).unwrap();
    assert_eq!(
        (assembly.object.code_size(), assembly.object.data_size()),
        (12, 25)
    );
    assert_eq!(assembly.warnings, []);
}

#[test]
fn symbols_have_their_binding_and_size() {
    let source = ".globl f, @function; .type f, @function; f: nop; g: .Lh: nop; .size f, . - f\n\
                  .globl unused, alias, k; .size unused, . - unused; alias = g; k = 7";
    let assembly = try_for(Target::Ipu2, source).unwrap();
    assert_eq!(
        assembly.object.exports().collect::<Vec<_>>(),
        ["f", "alias", "k"]
    );
    let image = image(source);
    let facts = |name| {
        image
            .symbol(name)
            .map(|symbol| (symbol.address.0, symbol.size, symbol.is_global))
    };
    assert_eq!(facts("f"), Some((0x4c000, 8, true)));
    assert_eq!(facts("g"), Some((0x4c004, 0, false)));
    assert_eq!(facts("alias"), Some((0x4c004, 0, true)));
    assert_eq!((facts("k"), facts(".Lh")), (Some((7, 0, true)), None));
}

#[test]
fn bad_data_is_explained() {
    assert_refused(&[
        (".byte 256", "256", "8 bits"),
        (".byte x; x = -129", "x", "8 bits"),
        (".long 1 / (2 - 2)", "1 / (2 - 2)", "division by zero"),
        (".long 1 +", "+", "expected a value after"),
        (".long 1 2", "2", "expected a comma"),
        (".long 09", "09", "octal"),
        (
            ".quad 0x10000000000000000",
            "0x10000000000000000",
            "64 bits",
        ),
        (".half 65520.0h", "65520.0h", "too large"),
        (".float 1 2", "1 2", "a real number"),
        (".float 1e39", "1e39", "too large"),
        (".long 1 \u{2013} 2", "\u{2013}", "U+2013"),
        ("x: .long x * 2", "x * 2", "not known until"),
        ("x: .data; y: .long y - x", "y - x", "different sections"),
        (".short x@abs@21", "x@abs@21", "needs 4 bytes"),
        (".long x@plt", "@plt", "unknown relocation suffix"),
        (".ascii \"a", "\"a", "no closing"),
        (r#".ascii "\q""#, r#""\q""#, "unknown escape"),
        (".align 3", "3", "`.p2align`"),
        (".space -1", "-1", "expected a count"),
        (".long 0; .org 2", "2", "already at offset 0x4"),
        (".bss; .byte 1", ".byte", "only zeros"),
        (
            ".section .x, \"a\"; .section .x, \"ax\"",
            ".x",
            "other flags",
        ),
        (".popsection", ".popsection", "no `.pushsection`"),
        ("x: x:", "x", "already defined"),
        ("x = 1; .equiv x, 2", "x", "already defined"),
        ("x = x + 1", "x", "depends on itself"),
        (".globl x; x = elsewhere", "x", "cannot be exported"),
        (".glob x", ".glob", "`.globl`"),
    ]);
}

#[test]
fn a_reloc_must_be_known_and_in_its_section() {
    assert_refused(&[
        (
            ".short 0\n.reloc 1, R_COLOSSUS_16, x",
            "1",
            "outside the section",
        ),
        (".reloc -1, R_COLOSSUS_8, x", "-1", "outside the section"),
        (".reloc 0, R_386_32, x", "R_386_32", "unknown relocation"),
    ]);
}
