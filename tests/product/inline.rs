//! Inline asm: finding statements, giving operands their places, and refusing bad ones.

use ipu_asm::{
    AssembleError, Assembly, InlineOptions, LinkOptions, MemoryFiles, Object, Options,
    RegisterClass, assemble_inline, link,
};
use ipu_isa::{Mode, Target};
use proptest::prelude::*;
use serde_json::json;

use crate::workspace::{Workspace, object, seeded, words};

fn lift_with(source: &str, inline: &InlineOptions) -> Result<Assembly, AssembleError> {
    assemble_inline(
        "k.cpp",
        &MemoryFiles::new().with("k.cpp", source),
        &Options::new(Target::Ipu2),
        inline,
    )
}

#[track_caller]
fn lift(source: &str) -> Assembly {
    lift_with(source, &InlineOptions::new()).unwrap_or_else(|error| panic!("{error}"))
}

/// The operands' places in the last statement.
fn places(object: &Object) -> String {
    let operands = object.statements().last().unwrap().operands.iter();
    operands
        .map(|operand| operand.location.to_string())
        .collect::<Vec<_>>()
        .join(" ")
}

/// The statement must have the words of this plain assembly.
#[track_caller]
fn assert_code(assembly: Assembly, number: usize, plain: &str) {
    let image = link(
        &[assembly.object],
        &LinkOptions::new().entry(format!("k_asm_{number}")),
    )
    .unwrap();
    let expected = link(&[object("a.S", plain, Target::Ipu2)], &LinkOptions::new()).unwrap();
    assert_eq!(words(&image), words(&expected));
}

#[test]
fn registers_follow_types_uses_pins_and_clobbers() {
    for (source, expected) in [
        (
            r#"void f(int n, float x, const half4 &v, uint2 p, float *q) { asm("" :: "r"(n), "r"(x), "r"(v), "r"(p), "r"(q)); }"#,
            "$m2 $a2 $a0:1 $m0:1 $m3",
        ),
        (
            r#"void f(int n, float x) { asm("" :: "r"(n), "r"(x) : "$m0:1", "$a0:3", "memory"); }"#,
            "$m2 $a4",
        ),
        (
            r#"float x; void g(int x) {} void f() { { int x; } asm("" :: "r"(x)); }"#,
            "$a0",
        ),
        (
            r#"void f() { register int x asm("$m0"); int y; asm("" :: "r"(y), "r"(x)); }"#,
            "$m1 $m0",
        ),
        (
            r#"asm("ld64 %0, %1, 0; f32v2mul %0, %2:B, %0" : "=&r"(a.b) : "r"(p[0]), "r"(*s));"#,
            "$a0:1 $m0 $a2",
        ),
        (r#"asm("add %0, $m0, 1" : "=r"(x));"#, "$m1"),
        (
            r#"asm("add %0, %1, %2" : "=r"(x) : "r"(y), "0"(z));"#,
            "$m0 $m1 $m0",
        ),
        (
            r#"asm("f32add %0, %1, %1" : "=r"(x) : "r"(y) : "$a0:3", "$a4:5", "$a6");"#,
            "$a7 $a7",
        ),
        (
            r#"constexpr int a = 1 + 2 << 3 | 1; asm("" :: "i"(a), "n"(sizeof(half) * -010), "i"(CSR_W_FP_CLR__ZAACC__MASK << CSR_W_FP_CLR__ZAACC__SHIFT), "i"(CSR_W_FP_CTL__INDEX));"#,
            "25 -16 8 258",
        ),
    ] {
        assert_eq!(places(&lift(source).object), expected, "{source}");
    }
    let given = InlineOptions::new()
        .class("x", RegisterClass::AuxPair)
        .constant("N", 5);
    let source = r#"template <int N> void f(int x) { asm("" :: [x] "r"(x), "i"(N + 1)); }"#;
    assert_eq!(
        places(&lift_with(source, &given).unwrap().object),
        "$a0:1 6"
    );
}

#[test]
fn text_is_joined_expanded_and_substituted() {
    let source = r##"// asm("not this");
#define STR(x) #x
#define OP(name) STR(name) " "
const char *s = "asm(\"nor this\")";
void f(int n) {
  __asm__ __volatile__(OP(add) "%[n], %[n], 7 %% 4\n\t" R"x(
    top%=: // the worker's 50% (or so)"
    brnzdec %0, top%=
  )x" : [n] "+r"(n));
}"##;
    assert_code(
        lift(source),
        1,
        "add $m0, $m0, 3\n1: brnzdec $m0, 1b\nexitz $mzero",
    );
}

#[test]
fn a_loop_is_aligned_as_the_compiler_would() {
    let source = r#"asm("nop; { rpt 2, 0; fnop }; { nop; fnop }");"#;
    assert_code(
        lift(source),
        1,
        ".align 8\nnop\nrpt 2, 0\n{ nop; fnop }\nexitz $mzero",
    );
}

#[test]
fn numbers_count_the_statements_that_a_conditional_leaves_out() {
    let source = "#if __IPU_ARCH_VERSION__ == 21\nasm(\"frob\");\n#elif defined(__IPU__)\nasm(\"sync 2\");\n#endif\nasm(\"nop\");";
    let object = Object::from_elf(&lift(source).object.to_elf()).unwrap();
    let found: Vec<_> = object
        .statements()
        .iter()
        .map(|found| (found.number, found.line, found.mode))
        .collect();
    assert_eq!(found, [(2, 4, Mode::Supervisor), (3, 6, Mode::Worker)]);
    assert_code(lift(source), 2, ".supervisor\nsync 2\nbr $lr");
    let error = lift_with(source, &InlineOptions::new().only(1))
        .unwrap_err()
        .to_string();
    assert!(error.contains("has no asm statement 1"), "{error}");
}

#[test]
fn macros_outlive_their_statement() {
    let source = r#"asm(".macro op\nsetzi $m0, 1\n.endm");
        asm("op\n.purgem op" ::: "$m0");
        asm(".macro op\nsetzi $m0, 2\n.endm");
        asm("op\n.purgem op" ::: "$m0");"#;
    assert_code(lift(source), 2, "setzi $m0, 1\nexitz $mzero");
    let alone = lift_with(source, &InlineOptions::new().only(4)).unwrap();
    assert_eq!(alone.warnings, []);
    assert_code(alone, 4, "setzi $m0, 2\nexitz $mzero");
    let chosen = lift(&source.replacen(r"\n.purgem op", "", 1));
    assert_eq!(
        chosen.warnings[0].message,
        "this replaces the macro `op` of line 1"
    );
}

const RIVALS: &str = r#"enum class Op { Narrow = 2, Other, Wide };
    template <Op op> void pick() {
      if constexpr (op == Op::Narrow) { asm(".macro op a\nf32exp \\a, \\a\n.endm"); }
      else if constexpr (op == Op::Other) asm(".macro op a\nf32ln \\a, \\a\n.endm");
      else { asm(".macro op a\nf32v2mul \\a, \\a, \\a\n.endm"); }
    }
    void wide() { asm("op $a0:1\n.purgem op" ::: "$a0:1"); }
    void narrow() { asm("op $a0\n.purgem op" ::: "$a0"); }"#;

#[test]
fn among_rival_macros_the_last_that_fits_is_taken() {
    assert_code(
        lift(RIVALS),
        4,
        "f32v2mul $a0:1, $a0:1, $a0:1\nexitz $mzero",
    );
    assert_code(lift(RIVALS), 5, "f32ln $a0, $a0\nexitz $mzero");
    assert_eq!(lift(RIVALS).warnings.len(), 2);
}

#[test]
fn constants_settle_if_constexpr() {
    let narrow = || InlineOptions::new().only(5);
    for (inline, code) in [
        (narrow().enumerator("op", "Op::Narrow"), "f32exp"),
        (narrow().constant("op", 2), "f32exp"),
        (narrow().constant("op", 3), "f32ln"),
    ] {
        let assembly = lift_with(RIVALS, &inline).unwrap();
        assert_eq!(assembly.warnings, []);
        assert_code(assembly, 5, &format!("{code} $a0, $a0\nexitz $mzero"));
    }
    assert!(lift_with(RIVALS, &narrow().enumerator("op", "Wide")).is_err());
    let workspace = Workspace::new(&[("k.cpp", RIVALS)]);
    assert_eq!(
        workspace
            .ok("asm k.cpp --statement 4 --constant op=Wide")
            .err,
        ""
    );
    workspace.fails("asm k.cpp --constant op=Wid", 1, "`Wid`, given for `op`");
}

#[test]
fn a_missing_statement_is_reported_once_as_wrong_usage() {
    let workspace = Workspace::new(&[("k.cpp", "void f() { asm(\"nop\"); }")]);
    let output = workspace.fails("asm k.cpp --statement 9", 2, "9");
    assert_eq!(output.err.matches("error:").count(), 1, "{}", output.err);
}

#[test]
fn headers_give_macros_and_constants_but_no_statements() {
    let workspace = Workspace::new(&[
        (
            "k.cpp",
            "#include <vector>\n#include \"a.h\"\nvoid f() { asm(SET :: \"i\"(width + two) : \"$m0\"); }",
        ),
        (
            "a.h",
            "#pragma once\n#include \"a.h\"\n#include <b.h>\n#define SET \"setzi $m0, %0\"\nvoid g() { asm(\"bad\"); }",
        ),
        (
            "inc/b.h",
            "constexpr int width = 40;\nenum { zero, one, two };",
        ),
    ]);
    let report = workspace.ok("asm k.cpp -I inc --json").json();
    let [only] = &report["files"][0]["statements"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    assert_eq!(
        (&only["number"], &only["operands"][0]["value"]),
        (&json!(1), &json!(42))
    );
    workspace.write("inc/b.h", "#if 1");
    workspace.fails("asm k.cpp -I inc", 1, "--> inc/b.h:1");
}

#[test]
fn cpp_is_preprocessed_as_a_compiler_would() {
    let header = "#ifdef AGAIN\n#undef K\n#define K 2\n#else\n#define K 1\n#endif";
    let choose = |test| format!("#if {test}\n#define K 2\n#else\n#define K 1\n#endif");
    for start in [
        choose("!(-1 < 0u)"),
        choose("true && 1'000 == 1000 // it's so"),
        choose("CTXT_WORKERS == 6 && !__has_builtin(x) && !defined(__ASSEMBLER__)"),
        "#include \"k.h\"\n#define AGAIN\n#include \"k.h\"".into(),
        "#include \"absent.h\"\n#error no header\n#define K 2".into(),
        "#define M -1\n#define K 1-M".into(),
        "#define K 2\nauto s = R\"(\n#undef K\n/* \")\";".into(),
        "#define K 2\n#if 0\nR\"(\n#else\n#undef K\n)\"\n#endif".into(),
    ] {
        let source = format!("{start}\nasm(\"\" :: \"i\"(K));");
        let files = MemoryFiles::new().with("k.cpp", source).with("k.h", header);
        let options = Options::new(Target::Ipu2);
        let assembly = assemble_inline("k.cpp", &files, &options, &InlineOptions::new());
        assert_eq!(places(&assembly.expect(&start).object), "2", "{start}");
    }
}

#[test]
fn text_keeps_its_lines_through_a_macro() {
    let source = "#define RUN(text) asm(text)\nRUN(\nR\"(nop\nfrob)\");";
    let error = lift_with(source, &InlineOptions::new()).unwrap_err();
    assert!(error.to_string().contains("--> k.cpp:4"), "{error}");
}

#[test]
fn the_extension_may_be_in_capitals() {
    let listed = Workspace::new(&[("K.CPP", "asm(\"nop\");")]).ok("asm K.CPP");
    assert!(listed.out.starts_with("asm 1 at K.CPP:1"));
}

#[test]
fn a_bad_statement_hides_no_other() {
    let source = "asm(\".macro open\");\nasm(\"nop %[x]\" :);\nasm(\"nop\");\nasm(\"nope\");";
    let finished = Workspace::new(&[("k.cpp", source)]).fails("asm k.cpp", 1, "lacks a `.endm`");
    assert!(finished.err.contains("names no operand") && finished.err.contains("`nope`"));
    assert!(finished.out.contains("asm 3 at k.cpp:3"), "{finished:?}");
}

#[test]
fn the_encoding_and_line_ends_of_cpp_make_no_difference() {
    let source = b"// \xb5s\n#define N \"7\"\nasm(R\"(nop // \xe9\nsetzi $m0, )\" N ::: \"$m0\");";
    for end in [&b"\n"[..], b"\r\n", b"\r"] {
        let bytes = source
            .split(|&byte| byte == b'\n')
            .collect::<Vec<_>>()
            .join(end);
        let files = MemoryFiles::new().with("k.cpp", bytes);
        let assembly = assemble_inline(
            "k.cpp",
            &files,
            &Options::new(Target::Ipu2),
            &InlineOptions::new(),
        );
        assert_code(assembly.unwrap(), 1, "nop\nsetzi $m0, 7\nexitz $mzero");
    }
}

#[test]
fn undeclared_writes_draw_warnings() {
    let source = "asm(R\"(\nld32step $a1, $mzero, %[p]+=, 1\nld32step $a0, $mzero, %[p]+=, 1\n)\" :: [p] \"r\"(p) : \"$a0\");";
    let warnings = lift(source).warnings;
    let found: Vec<_> = warnings
        .iter()
        .map(|warning| (warning.at.as_ref().unwrap().line, &*warning.message))
        .collect();
    assert_eq!(
        found,
        [
            (2, "this changes $a1, which is not in the clobber list"),
            (2, "this changes `p`, which is declared as an input only")
        ]
    );
}

#[test]
fn each_fault_is_located() {
    let doubling: String = (0..40)
        .map(|n| format!("#define M{n} M{0} M{0}\n", n + 1))
        .collect();
    let deep = format!(
        "asm(\"\" :: \"i\"({}1{}));",
        "(".repeat(9999),
        ")".repeat(9999)
    );
    for (source, message) in [
        ("\nasm(R\"(\n\nfrob\n)\");", "k.cpp:4"),
        (
            r#"asm("add %[y], $m0, 1" : [x] "=r"(x));"#,
            "`%[y]` names no operand",
        ),
        (r#"asm("" : "r"(x));"#, "an output must"),
        (r#"asm("" :: "m"(x));"#, "not supported"),
        (r#"asm("" ::: "$q0");"#, "not a register"),
        (r#"int n = 3; asm("" :: "i"(n));"#, "`n` is not known"),
        (r#"asm("" :: "i"(1 / 0));"#, "has no value"),
        (
            r#"float x; asm("" :: "r"(x) : "$a0:7");"#,
            "no $a register is left for `0`",
        ),
        (
            r#"register int x asm("$m2"); asm("" :: "r"(x) : "$m2:3");"#,
            "pinned to $m2",
        ),
        (r#"asm goto("" :::: out);"#, "asm goto"),
        ("asm(R\"(nop", "raw string never ends"),
        ("/* asm", "comment has no `*/`"),
        ("#if 1\n", "no `#endif`"),
        (&format!("{doubling}M0"), "expand to over"),
        (&deep, "nests more than"),
    ] {
        let error = lift_with(source, &InlineOptions::new())
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(message) && error.contains("--> k.cpp:"),
            "{message}: {error}"
        );
    }
}

#[test]
fn the_command_shows_each_operand() {
    let source = "template <int step> void f(float *p) {\n  asm(\"add %[p], %[p], %[step]\" : [p] \"+r\"(p) : [step] \"i\"(step));\n}\n";
    let workspace = Workspace::new(&[("k.cpp", source), ("none.cpp", "int x;")]);
    workspace.fails("asm k.cpp", 1, "--constant step=VALUE");
    let listing = workspace.ok("asm k.cpp --constant step=4 -o k.o").out;
    assert_eq!(
        listing,
        "asm 1 at k.cpp:2: k_asm_1 (worker)\n  p     $m0      \"+r\"(p)\n  step  4        \"i\"(step)\n"
    );
    assert_eq!(
        places(&Object::from_elf(&workspace.read("k.o")).unwrap()),
        "$m0 4"
    );
    let report = workspace.ok("asm k.cpp --constant step=4 --json").json();
    let operand = json!({"name": "p", "constraint": "+r", "expression": "p", "register": "$m0", "value": null});
    assert_eq!(report["files"][0]["statements"][0]["operands"][0], operand);
    workspace.ok("asm none.cpp").says("has no asm statements");
}

const PIECES: &[&str] = &[
    "if constexpr (1) ",
    "if constexpr (0) ",
    "else ",
    "enum { a, b = a } ",
    "\n#include \"k.cpp\"\n",
    r#"asm(".macro m\nnop\n.endm");"#,
    r#"asm("m");"#,
    "asm(",
    "asm(\"nop\"",
    "asm(\"add %0, %[x], %=\"",
    ");",
    "(",
    ")",
    "{",
    "}",
    ";",
    ":",
    "::",
    ",",
    "\"r\"(x)",
    "\"=r\"(x)",
    "[x]",
    "\"i\"(",
    "\"0\"(y)",
    "x",
    "float x",
    "const int x =",
    "1",
    "<",
    ">",
    "-",
    "\n",
    "\n#if ",
    "\n#endif\n",
    "\n#define x",
    "\n#define F(x)",
    "F(",
    "#",
    "##",
    "R\"(",
    ")\"",
    "\"",
    "'",
    "\\",
    "é",
    "%",
    "\"%é\\x%[\"",
    "\".macro m\\n\"",
    "\".purgem m\"",
    " ",
    "defined",
    "sizeof",
    "static_cast<",
];

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_text_gives_an_object_or_an_error(pieces in prop::collection::vec(prop::sample::select(PIECES), 0..14)) {
        match lift_with(&pieces.concat(), &InlineOptions::new()) {
            Ok(assembly) => prop_assert!(assembly.object.code_size() >= 4 * assembly.object.statements().len()),
            Err(error) => prop_assert!(error.to_string().contains("error")),
        }
    }
}
