//! The C preprocessor, and the text of an expansion.

use ipu_asm::expand;

use super::*;

fn expanded(source: &str) -> String {
    expand("main.S", &files(source), &Options::new(Target::Ipu2))
        .unwrap()
        .text
}

#[test]
fn macros_expand_as_in_assembler_mode() {
    for (definitions, line, expected) in [
        ("#define P a0:1", "x $P:B .text.P", "x $a0:1:B .text.a0:1"),
        (
            "#define V(t) v_##t",
            "x V(f).kernel V (g) V",
            "x v_f.kernel v_g V",
        ),
        ("#define V(t) v_##t", "x V(\\T\\())_end", "x v_\\T\\()_end"),
        ("#define F(a) a", "x F(a)F(b)c", "x a b c"),
        ("#define R a6:\\\n 7", "x $R", "x $a6: 7"),
        ("#define A A B\n#define B A", "x A", "x A A"),
        ("#define F(a, b) b a", "x F((1, 2),\n3)", "x 3 (1, 2)"),
        (
            "#define S(a) #a\n#define T(a) S(a)\n#define N 4",
            "x S(N  \"q\") T(N)",
            r#"x "N \"q\"" "4""#,
        ),
        (
            "#define V(a, ...) a, ## __VA_ARGS__",
            "x V(1) V(1,2,3)",
            "x 1 1,2,3",
        ),
        (
            "#define N 1\n#undef N",
            "x N \"__LINE__\" __LINE__ __COUNTER__ __COUNTER__",
            "x N \"__LINE__\" 3 0 1",
        ),
        (
            "# it's a comment\n#not a directive",
            "x /* a\nb */ y // c \\\n d",
            "x y",
        ),
        (
            "",
            "x __IPU__ __IPU_ARCH_VERSION__ __IPU_REPEAT_COUNT_SIZE__",
            "x 1 2 16",
        ),
    ] {
        assert_eq!(expanded(&format!("{definitions}\n{line}")).trim(), expected);
    }
}

/// C11 6.10.3.5, examples 3 and 5.
#[test]
fn the_examples_of_the_c_standard_hold() {
    let definitions = "#define x 2\n#define f(a) f(x * (a))\n#define g f\n#define z z[0]\n#define h g(~\n\
                       #define m(a) a(w)\n#define w 0,1\n#define t(a) a\n#define j(x,y,z) x ## y ## z\n";
    for (line, expected) in [
        (
            "f(y+1) + f(f(z)) % t(t(g)(0) + t)(1)",
            "f(2 * (y+1)) + f(2 * (f(2 * (z[0])))) % f(2 * (0)) + t(1)",
        ),
        (
            "g(x+(3,4)-w) | h 5) & m\n(f)^m(m)",
            "f(2 * (2+(3,4)-0,1)) | f(2 * (~ 5)) & f(2 * (0,1))^m(0,1)",
        ),
        (
            "j(1,2,3), j(,4,5), j(6,,7), j(8,9,), j(10,,), j(,11,), j(,,12), j(,,)",
            "123, 45, 67, 89, 10, 11, 12,",
        ),
    ] {
        assert_eq!(expanded(&format!("{definitions}{line}")).trim(), expected);
    }
}

#[test]
fn conditions_follow_c() {
    for (condition, is_true) in [
        ("defined(ONE) && defined ONE && !defined TWO", true),
        ("UNKNOWN", false),
        ("1 + 1 << 2 == 8", true),
        ("0xffffffff > 0 && 0xffffffffU + ONE == 0x100000000", true),
        ("-1 < 0U", false),
        ("-8 >> 1 == -4", true),
        ("ONE || 1 / 0", true),
        ("0 ? 1 / 0 : 'a' == 97", true),
    ] {
        let source = format!(
            "#define ONE 1\n#if 0\n#if (\n#endif\n#elif {condition}\n.byte 1\n#else\n.byte 0\n#endif"
        );
        assert_eq!(bytes(source), [u8::from(is_true)], "{condition}");
    }
}

#[test]
fn includes_search_beside_the_file_and_then_the_directories() {
    let files = MemoryFiles::new()
        .with("k/main.S", "#include \"a.h\"\n#define B <a.h>\n#include B\n#include \"../k/a.h\"\n.byte N, F(2), ON")
        .with("k/a.h", "#pragma once\n.byte 1")
        .with("inc/a.h", ".byte 2");
    let options = Options::new(Target::Ipu2)
        .include_dir("inc")
        .define("N=3")
        .define("F(x)=x*x")
        .define("ON");
    let outcome = assemble("k/main.S", &files, &options);
    assert_eq!(
        bytes_of(&linked(outcome, &LinkOptions::new())),
        [1, 2, 3, 4, 1]
    );
}

#[test]
fn the_encoding_of_a_file_makes_no_difference() {
    let source =
        b"\xef\xbb\xbf#define N \\\r\n 7\r\n// caf\xe9\r\n.byte N # \xb5s\r.ascii \"\xe9\"";
    assert_eq!(bytes(source), [7, 0xe9]);
    assert_eq!(bytes(".ascii \"é\""), "é".as_bytes());
    assert!(
        errors_of(try_for(Target::Ipu2, b"\xff\xfen\0"))[0]
            .message
            .contains("UTF-16")
    );
}

#[test]
fn an_expansion_assembles_to_the_same_bytes() {
    let source = "#define R m1\n.macro m n\n.if \\n\nl\\@: {add $R, $R, \\n; fnop} // c\n.endif\n.endm\nm 0; m 5";
    let text = expanded(source);
    assert_eq!(text, "l1:\n    {\n    add $m1, $m1, 5\n    fnop\n    }\n");
    assert_eq!(bytes(text), bytes(source));
}

#[test]
fn a_lower_case_s_file_is_not_preprocessed() {
    let files = MemoryFiles::new().with("a.s", "# if only\n#define N 1\nN = 2\n.byte N");
    let outcome = assemble("a.s", &files, &Options::new(Target::Ipu2));
    assert_sole(&outcome.as_ref().unwrap().warnings, "#define", "`.S`");
    assert_eq!(bytes_of(&linked(outcome, &LinkOptions::new())), [2]);
}

#[test]
fn bad_directives_are_explained() {
    assert_refused(&[
        ("#include \"none.h\"\nnonsense", "\"none.h\"", "`-I`"),
        ("#if 1\nnop", "if", "no `#endif`"),
        ("#endif", "endif", "no `#if`"),
        ("# if this is odd\n#endif", "if", "start it with `//`"),
        ("#if 1 / 0\n#endif", "if", "division by zero"),
        ("#error no such chip", "error", "no such chip"),
        ("#define", "define", "name of a macro"),
        ("#define F(a, a)", "F", "distinct"),
        ("#define F(a) a ##", "F", "`##`"),
        (
            "#define F(a) a\nadd F(1, 2)",
            "F",
            "takes 1 argument, not 2",
        ),
        ("#define F(a) a\nadd F(1", "F", "no `)`"),
        ("nop /* open", "/*", "no `*/`"),
    ]);
    assert_warned(
        "#define N 1\n#define N 1\n#define N 2\nnop",
        "N",
        "redefined",
    );
    assert_warned("#defien N 1\nnop", "defien", "`#define`");
}

#[test]
fn va_opt_follows_the_variable_arguments() {
    assert_bytes(&[
        (
            "#define F(a, ...) a __VA_OPT__(, (9), __VA_ARGS__)\n#define E\n.byte F(1), F(2, 3, 4), F(5, E)",
            &[1, 2, 9, 3, 4, 5],
        ),
        (
            "#define F(a, ...) a ## __VA_OPT__(2) ## 3\n.byte F(1), F(1, x)",
            &[13, 123],
        ),
        ("#define F(...) 7 __VA_OPT__()\n.byte F(1)", &[7]),
    ]);
    assert_refused(&[
        ("#define F(...) __VA_OPT__(1", "F", "in parentheses"),
        ("#define F(...) __VA_OPT__(__VA_OPT__())", "F", "nested"),
        ("#define F(...) __VA_OPT__(a ##)", "F", "`##`"),
    ]);
}

#[test]
fn has_include_searches_as_include_does() {
    for (condition, holds) in [
        ("defined(__has_include)", 1),
        ("__has_include(\"main.S\")", 1),
        ("__has_include(<main.S>)", 0),
        ("__has_include(NAME) && !__has_include(\"none.h\")", 1),
        ("__has_include(<poplar/TileConstants.hpp>)", 1),
    ] {
        let source =
            format!("#define NAME \"main.S\"\n#if {condition}\n.byte 1\n#else\n.byte 0\n#endif");
        assert_eq!(bytes(source), [holds], "{condition}");
    }
    assert_refused(&[("#if __has_include(x\n#endif", "if", "needs (\"FILE\")")]);
}

#[test]
fn line_renames_what_follows() {
    assert_bytes(&[(
        "#define N 40\n#line N /* c */\n.byte __LINE__\n\n.byte __LINE__",
        &[40, 42],
    )]);
    let errors = errors_of(try_for(
        Target::Ipu2,
        "bad1\n#line 70 \"gen.py\"\nbad2\n#line 9\nbad3",
    ));
    let places = errors.iter().flat_map(|error| &error.at);
    let places: Vec<_> = places
        .map(|at| format!("{}:{} {}", at.file, at.line, at.text))
        .collect();
    assert_eq!(places, ["main.S:1 bad1", "gen.py:70 bad2", "gen.py:9 bad3"]);
    assert_refused(&[("#line up", "line", "needs a number")]);
}
