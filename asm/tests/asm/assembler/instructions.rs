//! Instructions, labels, bundles and `rpt`.

use super::*;

const NOP: u32 = 0x19e0_0000;
const PAIRED: u32 = 1 << 31;

#[test]
fn instructions_give_their_published_words() {
    for (source, word) in [
        ("nop", NOP),
        ("ADD $m0, $m0, 42", 0x2200_002a),
        ("cmpult $m0, $m0, 1 + 100 - 2", 0x2a00_0063),
        ("sub $m0, $m0, 42", 0x2200_ffd6),
        ("st64 $ap0, $m2, 0", 0x5f20_f000),
        ("st64 $a10: 11, $m2, $mzero, 0", 0x5f20_f0a0),
        ("get $m0, $WSR", 0x4100_0001),
        ("setzi $m0, -2.0h", 0x1900_c000),
        ("bri 0x10", 0x4080_0010),
        (".set early, 0x10; bri early", 0x4080_0010),
        ("bri late; .set late, 0x40", 0x4080_0010),
        (".allow_invalid_operands; st64 $a11:12, $m2, 0", 0x5f20_f0a0),
        (
            ".supervisor; here: run $m0, $m0, here + 0x48d0",
            0x1401_0234,
        ),
        ("here: setzi $m0, (here + 8)@relative@16@s2", 0x1900_0002),
    ] {
        assert_eq!(words(source), [word], "{source}");
    }
}

#[test]
fn ldconst_adds_an_or_only_for_the_top_bits() {
    assert_eq!(words("ldconst $m2, 1280"), [0x1920_0500]);
    assert_eq!(words("ldconst $m4, 0x0c000001"), [0x1940_0001, 0x4244_c0c0]);
    assert_eq!(
        words("ldconst $a1, -2"),
        words("setzi $a1, 0xffffe; or $a1, $a1, 0xfff00000")
    );
}

#[test]
fn numeric_labels_refer_to_the_nearest() {
    let bri = |word: u32| 0x4080_0000 + 0x4c000 / 4 + word;
    assert_eq!(
        words("1: bri 1f\n1: bri 1b\nbri 0f\n0: 1: bri 0b"),
        [1, 1, 3, 3].map(bri)
    );
}

#[test]
fn a_bundle_sets_bit_31_of_both_words() {
    let expected = [0x2200_002a | PAIRED, 0x58f0_fe30 | PAIRED];
    for source in [
        "{ add $m0, $m0, 42 ; zero $a3 }",
        "x: {\nadd $m0, $m0, 42 # main\nzero $a3;\n};",
        ".allow_optimizations\n{zero $a3; add $m0, $m0, 42}",
    ] {
        assert_eq!(words(source), expected, "{source}");
    }
    let relocated = words("here: { nop; setzi $a0, here }");
    assert_eq!(
        relocated
            .iter()
            .map(|word| word & 0xf_ffff)
            .collect::<Vec<_>>(),
        [0, 0x4c000]
    );
}

#[test]
fn optimization_drops_the_fnop_that_would_misalign_a_body() {
    let body = "{ rpt $m1, (2f - 1f) / 8 - 1; fnop }\n1: {nop; fnop}; {nop; fnop}\n2:";
    let shrunk = words(&format!(".allow_optimizations; nop; {body}"));
    assert_eq!(shrunk[..3], [NOP, 0x4310_a001, NOP | PAIRED]);
    let kept = words(&format!(".allow_optimizations; {body}"));
    assert_eq!((kept[0], kept.len()), (0x4310_a001 | PAIRED, 6));
    let placed = image(format!(
        ".allow_optimizations; nop; .section .text.f; f: {body}"
    ));
    assert_eq!(placed.symbol("f").unwrap().address.0 % 8, 0);
}

#[test]
fn bad_operands_are_explained() {
    assert_refused(&[
        (
            "f32v2ad $a0:1, $a0:1, $a2:3",
            "f32v2ad",
            "did you mean `f32v2add`?",
        ),
        ("start", "start", "`start:`"),
        ("add $m0, $m1", "add", "add $mN, $mN, simm16"),
        ("br $m0, $m1", "$m1", "takes 1 operand, not 2"),
        ("add $m0, $a1, 1", "$a1", "expected an $m register"),
        ("add $m0, $m16, 1", "$m16", "$m0 to $m15"),
        ("add $m0, m1, 1", "m1", "did you mean `$m1`?"),
        ("mov $m0, $mzer", "$mzer", "did you mean `$mzero`?"),
        ("ld32step $m0, $mzero, $ptr+=, 1", "$ptr", "#define ptr"),
        ("ld32step $m0, $mzero, $m1, 1", "$m1", "with `+=`"),
        ("zero $a1:2", "$a1:2", "even register"),
        ("zero $a3:2", "$a3:2", "not a group"),
        (
            "add $m0, $m0, 65536",
            "65536",
            "-32768 to 32767 or 0 to 65535",
        ),
        (
            "sub $m0, $m0, -32768",
            "sub $m0, $m0, -32768",
            "out of range",
        ),
        ("ld32 $m0, $m1, 4096", "4096", "0 to 4095"),
        ("ld32 $m0, $m1, late\n.equ late, 1", "late", "no value yet"),
        ("setzi $m0, 1 << 20", "1 << 20", "`ldconst`"),
        (
            "setzi $a0, 1.5",
            "1.5",
            "`1.5h` for the bits of a half, or 0x3fc00000",
        ),
        ("bri -4", "-4", "out of range"),
        ("x: ldconst $m0, x", "x", "`setzi`"),
        ("ldconst $m0, 1 << 32", "1 << 32", "32 bits"),
        ("sync 2", "sync", "`.supervisor`"),
        (".supervisor; fnop", "fnop", "`.worker`"),
        ("get $m0, $FP_ICTL", "$FP_ICTL", "`.supervisor`"),
        ("uget $a0, $FP_SCL", "$FP_SCL", "needs ipu21"),
        ("bri 1f", "1f", "no label `1:` comes after"),
        ("bri 1b; 1:", "1b", "did you mean `1f`?"),
        (".Lloop: bri .Llop", ".Llop", "did you mean `.Lloop`?"),
        (".byte 1; nop", "nop", "`.align 4`"),
    ]);
}

#[test]
fn bad_bundles_are_explained() {
    assert_refused(&[
        ("{ nop }", "{", "add `fnop`"),
        ("{ }", "{", "not 0"),
        ("{ nop; fnop; nop }", "{", "not 3"),
        ("{ nop; fnop", "{", "no `}`"),
        ("{ nop; fnop\n{ nop; fnop }", "{", "no `}`"),
        ("nop }", "}", "no `{`"),
        ("{ fnop; nop }", "nop", "must come first"),
        ("{ nop; zero $m0 }", "zero", "main pipeline"),
        ("{ exitz $m0; fnop }", "exitz", "cannot be in a bundle"),
        (
            "{ ldconst $m0, 1; fnop }",
            "ldconst",
            "cannot be in a bundle",
        ),
        ("{ ld64 $a0:1, $m0, 0; zero $a1 }", "zero", "write to $a0:1"),
        ("{ nop; .long 0; fnop }", ".long", "cannot be in a bundle"),
        ("{ nop; fnoop }", "fnoop", "`fnop`"),
    ]);
}

#[test]
fn bad_repeats_are_explained() {
    assert_refused(&[
        (".align 8; rpt 2, 0; {nop; fnop}", "rpt", "offset 0x4"),
        (
            ".align 8; nop; {rpt 2, 0; fnop}; {nop; fnop}",
            "rpt",
            "`.align 8` before its bundle",
        ),
        ("nop; rpt 2, 0; {nop; fnop}", "rpt", "only aligned to 4"),
        (
            ".align 8; nop; rpt 2, 0; zero $m0; .long 0",
            "zero",
            "only bundles",
        ),
        (
            ".align 8; nop; rpt 2, 1; {nop; fnop}; {br $lr; fnop}",
            "br",
            "cannot be in an `rpt` body",
        ),
        (
            ".align 8; nop; rpt 2, (2f - 1f) / 8 - 1; 1: 2:",
            "(2f - 1f) / 8 - 1",
            "1 to 256 bundles",
        ),
    ]);
    assert_warned(
        ".align 8; nop; rpt 2, 1; {nop; fnop}",
        "rpt",
        "past the end",
    );
    assert_eq!(
        words("rpt $m1, 0; nop; .allow_invalid_repeat"),
        [0x4310_a000, NOP]
    );
}

#[test]
fn likely_slips_draw_warnings() {
    assert_warned("cmpult $m0, $m1, $limit", "$limit", "not a register");
    assert_warned(".section .mine; nop; nop", "nop", "not a section for code");
    assert_warned("ld32 $a0, $m1, $azero, 0", "$azero", "`$mzero`");
    assert_eq!(
        words("ld32 $a0, $m1, $azero, 0"),
        words("ld32 $a0, $m1, $mzero, 0")
    );
}
