//! What Graphcore's compiler does around code: stack checks, arguments and asm operands.

use serde_json::json;

use crate::workspace::Workspace;

#[test]
fn stack_checks_pass_while_the_frame_fits_the_stack() {
    let worker = "setzi $m6, FRAME; cmpult $m6, $m6, __worker_stack_max_growth_plus_one
        brz $m6, _stackoverflow; exitz $mzero";
    let supervisor = "add $sp, $sp, -FRAME; setzi $m6, __supervisor_base; sub $m6, $m6, $sp
        cmpult $m6, $m6, __supervisor_stack_max_growth_plus_one
        brz $m6, _stackoverflow; add $sp, $sp, FRAME; br $lr";
    for (kind, body) in [("worker", worker), ("supervisor", supervisor)] {
        for (case, bytes) in [("", 1024), ("stack = 64", 64)] {
            let project = Workspace::vertex(kind, body, case);
            let report = project.json(&format!("k.toml -D FRAME={bytes}"), 0);
            assert_eq!(report["assumptions"], json!([]));
            let overflow = project.ipu(&format!("run k.toml -D FRAME={}", bytes + 8));
            overflow.exits(1).says("raise the case's `stack`");
        }
        Workspace::vertex(kind, body, "stack = 65536").json("k.toml -D FRAME=2048", 0);
    }
}

#[test]
fn a_programs_own_stack_limit_stands() {
    let body = "setzi $m6, 8; cmpult $m6, $m6, __worker_stack_max_growth_plus_one
        brz $m6, _stackoverflow; exitz $mzero";
    let project = Workspace::vertex("worker", body, "");
    let limit =
        ".globl __worker_stack_max_growth_plus_one\n.set __worker_stack_max_growth_plus_one, 8";
    project.write("limit.S", limit);
    project.write("k.toml", "sources = ['k.S', 'limit.S']\nvertex = 'K'");
    assert_eq!(project.json("k.toml", 1)["fault"]["kind"], "PBRK0");
}

#[test]
fn a_half_operand_is_a_float_within_its_statement() {
    let source = r#"void f(half x, half y, unsigned bits) {
        asm("atom %[bits], %[x]; f32mul %[y], %[x], %[x]" : [bits] "=r"(bits), [y] "=r"(y) : [x] "r"(x));
    }"#;
    // The square of 300 is beyond the largest half, at which the conversion saturates.
    for (x, square) in [(-1.5f32, 2.25), (300.0, 65504.0)] {
        let case = format!(
            "sources = ['f.cpp']\nasm = 1\n[operands]
            x = {{ type = 'half', data = {x:?} }}
            y = {{ type = 'half', data = 0 }}
            bits = {{ type = 'unsigned', data = 0 }}"
        );
        let report =
            Workspace::new(&[("f.cpp", source), ("f.toml", &case)]).json("f.toml --check", 0);
        assert_eq!(report["fields"]["bits"], x.to_bits());
        assert_eq!(report["fields"]["y"], square);
    }
}

#[test]
fn operands_that_the_compiler_refuses_draw_a_warning() {
    for (declaration, text, is_refused) in [
        ("float4 x", "f32v4acc %0", true),
        ("Unknown x", "f16v8acc %0", true),
        ("const unsigned long long x", "// %0", true),
        ("uint64_t x", "// %0", true),
        ("long long *x", "// %0", false),
        ("uint2 x", "// %0", false),
        ("register float4 x asm(\"$a0:3\")", "f32v4acc %0", false),
    ] {
        let source =
            format!("void f() {{ {declaration}; asm volatile(\"{text}\" : : \"r\"(x)); }}");
        let report = Workspace::new(&[("f.cpp", &source)])
            .ipu("asm f.cpp -o f.o")
            .exits(0);
        let says = report.err.contains("Graphcore's compiler refuses `x`");
        assert_eq!(says, is_refused, "{declaration}");
    }
}
