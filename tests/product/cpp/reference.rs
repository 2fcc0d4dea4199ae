//! `expect.reference`, where the reference is C++.

use crate::workspace::Workspace;

/// `y = x + 1` for one element, as a vertex and as a function.
const ASSEMBLY: &str = ".section .text.vertex, \"ax\"
.globl __runCodelet_Next
__runCodelet_Next:
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 2
  ld32 $m0, $m0, 0
  add $m0, $m0, 1
  st32 $m0, $m1, 0
  exitz $mzero
.section .text.function, \"ax\"
.globl next
next:
  add $m0, $m0, 1
  br $lr";

const CLASS: &str = "struct Next : Vertex {
  static constexpr bool isExternalCodelet = true;
  Input<Vector<int>> x;
  Output<Vector<int>> y;
  void compute() { y[0] = x[0] + 1; }
};";

const VERTEX: &str = "sources = ['k.S', 'k.cpp']\nvertex = 'Next'
fields = { x = { data = [41] }, y = { len = 1 } }";
const FUNCTION: &str = "sources = ['k.S', 'k.cpp']\nfunction = 'next'\nreturns = 'int'
arguments.x = { type = 'int', data = 41 }";

fn against(name: &str, source: &str, case: &str) -> Workspace {
    let case = format!("{case}\nexpect.reference = '{name}'");
    let workspace = Workspace::cpp(&format!("{CLASS}\n{source}"), &case);
    workspace.write("k.S", ASSEMBLY);
    workspace
}

#[test]
#[ignore = "needs clang"]
fn assembly_is_held_against_vertices_functions_and_its_own_class() {
    for (name, source, case) in [
        ("Next", "", VERTEX),
        (
            "Other<int>",
            "template <class T> struct Other : MultiVertex { Output<T> y; T x;
           void compute(unsigned worker) { if (worker == 5) *y = x + 1; } };",
            VERTEX,
        ),
        (
            "f",
            "void f(int *y, unsigned x_size, int *x) { while (x_size--) *y++ = *x++ + 1; }",
            VERTEX,
        ),
        ("f", "int f(int x) { return x + 1; }", FUNCTION),
        (
            "next",
            "extern \"C\" int next(int x) { return x + 1; }",
            FUNCTION,
        ),
        (
            "Other",
            "struct Other : Vertex { int x; Output<int> result; void compute() { *result = x + 1; } };",
            FUNCTION,
        ),
    ] {
        let workspace = against(name, source, case);
        let report = workspace.clean_run();
        workspace.write("alone.toml", case);
        assert_eq!(report, workspace.ok("run alone.toml --check --json").json());
        workspace.edit("k.S", "$m0, $m0, 1", "$m0, $m0, 2");
        workspace.fails(
            "run k.toml",
            1,
            &format!("is 43, expected 42 from the reference `{name}`"),
        );
    }
}

#[test]
#[ignore = "needs clang"]
fn a_reference_with_other_fields_or_a_fault_is_blamed() {
    for (source, status, message) in [
        ("void f(int *y) { *y = 42; }", 2, "`f` lacks `x`"),
        (
            "void f(int x, int *y, int z) {}",
            2,
            "has `z`, which the case lacks",
        ),
        ("void f(float x, int *y) {}", 2, "has `x` as `float`"),
        (
            "void f(int x, const int *y) {}",
            2,
            "cannot write the output `y`",
        ),
        ("int f(int x, int *y) { return 1; }", 2, "returns a value"),
        (
            "static void f(int x, int *y) {}",
            2,
            "no such vertex or function",
        ),
        (
            "void f(int x, int *y) {}",
            1,
            "`f` is at fault: unwritten-output",
        ),
        (
            "void f(int *x, int *y) { *y = ++*x; }",
            1,
            "`f` is at fault: out-of-bounds",
        ),
        (
            "void f(int x, int *y) { *y = nothing; }",
            1,
            "`f` cannot be built",
        ),
    ] {
        against("f", source, VERTEX).fails("run k.toml", status, message);
    }
}

#[test]
#[ignore = "needs clang"]
fn the_code_under_test_is_not_its_own_reference() {
    let caller = "extern \"C\" int next(int); int f(int x) { return next(x); }";
    against("f", caller, FUNCTION).fails("run k.toml", 2, "`f` runs the code under test");
    let workspace = against("Next", "", &VERTEX.replace("'k.S', ", ""));
    workspace.edit("k.cpp", "= true", "= false");
    workspace.fails("run k.toml", 2, "`Next` is the code under test");
    workspace.write("k.cpp", workspace.text("k.cpp") + "struct Heir : Next {};");
    workspace.edit("k.toml", "reference = 'Next'", "reference = 'Heir'");
    workspace.fails("run k.toml", 2, "`Heir` is the code under test");
    let workspace = against("Next", "", VERTEX);
    workspace.edit("k.cpp", " { y[0] = x[0] + 1; }", ";");
    workspace.fails("run k.toml", 1, "without the assembly under test");
}

#[test]
#[ignore = "needs clang"]
fn a_statement_is_held_against_a_function() {
    let source = r#"void fast(int x, int *y) {
  asm("add %[y], %[x], 1" : [y] "=r"(*y) : [x] "r"(x));
}
void plain(int x, int *y) { *y = x + 1; }"#;
    let case = "sources = ['k.cpp']\nasm = 1\nexpect.reference = 'plain'
        operands = { x = { type = 'int', data = 41 }, y = { type = 'int' } }";
    let workspace = Workspace::cpp(source, case);
    assert_eq!(workspace.clean_run()["fields"]["y"], 42);
    workspace.edit("k.cpp", "%[x], 1", "%[x], 2");
    workspace.fails("run k.toml", 1, "y is 43, expected 42 from the reference");
    workspace.edit("k.toml", "plain", "fast");
    workspace.fails("run k.toml", 2, "`fast` runs the code under test");
}

#[test]
#[ignore = "needs clang"]
fn a_later_vertex_of_a_list_is_under_test_too() {
    let case = VERTEX.replace("'Next'", "['Idle', 'Next']");
    let workspace = against("Next", "struct Idle : Vertex { void compute() {} };", &case);
    assert_eq!(workspace.clean_run()["fields"]["y"][0], 42);
    workspace.edit("k.S", "$m0, $m0, 1", "$m0, $m0, 2");
    workspace.fails("run k.toml", 1, "is 43, expected 42 from the reference");
    workspace.edit("k.cpp", "= true", "= false");
    workspace.edit("k.toml", "'k.S', ", "");
    workspace.fails("run k.toml", 2, "`Next` is the code under test");
}

const STATEMENTS: &str = r#"void idle() { asm volatile("nop"); }
void fast(int x, int *y) {
  asm(
    "add %[y], %[x], 1" : [y] "=r"(*y) : [x] "r"(x));
}
void one(int x, int *y) { *y = x + 1; }
void six(const int *x, int *y) { for (int w = 0; w < 6; ++w) y[w] = x[w] + 1; }"#;

#[test]
#[ignore = "needs clang"]
fn a_later_statement_of_a_list_is_under_test_too() {
    let case = "sources = ['k.cpp']\nasm = [1, 2]\nexpect.reference = 'one'
        operands = { x = { type = 'int', data = 41 }, y = { type = 'int' } }";
    let workspace = Workspace::cpp(STATEMENTS, case);
    assert_eq!(workspace.clean_run()["fields"]["y"], 42);
    workspace.edit("k.toml", "'one'", "'fast'");
    workspace.fails("run k.toml", 2, "`fast` runs the code under test");
}

#[test]
#[ignore = "needs clang"]
fn a_reference_takes_the_operands_of_six_workers_through_pointers() {
    let case = "sources = ['k.cpp']\nasm = 2\nkind = 'multi'\nexpect.reference = 'six'
        operands = { x = { type = 'int', data = [1, 2, 3, 4, 5, 6] }, y = { type = 'int' } }";
    let workspace = Workspace::cpp(STATEMENTS, case);
    workspace
        .ok("run k.toml")
        .prints("As the reference six gives: y");
    workspace.edit("k.toml", "'six'", "'one'");
    workspace.fails("run k.toml", 2, "take the six values through a pointer");
}

#[test]
#[ignore = "needs clang"]
fn a_struct_in_a_vertex_matches_a_parameter() {
    let source = "struct Line { char sign; int terms[2]; };
struct Whole : Vertex { Line line; Output<int> y;
  void compute() { *y = line.sign * (line.terms[0] + 10 * line.terms[1]); } };
void copied(Line line, int *y) { *y = line.sign * (line.terms[0] + 10 * line.terms[1]); }
void pointed(int *y, const Line &line) { *y = -line.terms[0] - 10 * line.terms[1]; }
struct Other { int sign; int terms[2]; };
void other(Other line, int *y) { *y = 0; }";
    let vertex = "vertex = 'Whole'
fields = { line.sign.data = -1, line.terms.data = [2, 4], y = {} }";
    let function = "function = 'copied'
arguments = { line.data = { sign = -1, terms = [2, 4] }, y.len = 1 }";
    let against = |name, case| {
        let case = format!("sources = ['k.cpp']\n{case}\nexpect.reference = '{name}'");
        Workspace::cpp(source, &case)
    };
    for (name, case) in [("copied", vertex), ("pointed", vertex), ("Whole", function)] {
        let run = against(name, case).ok("run k.toml").prints("-42");
        run.prints(&format!("As the reference {name} gives: y"));
    }
    against("other", function).fails("run k.toml", 2, "line.sign, line.terms");
}

#[test]
#[ignore = "needs clang"]
fn the_metadata_of_an_output_is_compared() {
    let source = "#include <poplar/QuarterFloat.hpp>
template <int scale> struct Scaled : Vertex { Output<Vector<quarter>> y;
  void compute() { *(unsigned *)&y[0] = 0; *(unsigned char *)y.getMetadata() = scale; } };";
    let case = "sources = ['k.cpp']\ntarget = 'ipu21'\nvertex = 'Scaled<3>'\nfields.y.len = 4
expect.reference = 'Scaled<4>'";
    Workspace::cpp(source, case).fails("run k.toml", 1, "y.metadata is 3, expected 4");
}

#[test]
#[ignore = "needs clang"]
fn the_softmax_passes_and_a_bug_in_it_does_not() {
    let workspace = Workspace::new(&[
        (
            "softmax.S",
            include_str!("../../../examples/softmax/softmax.S"),
        ),
        (
            "softmax.cpp",
            include_str!("../../../examples/softmax/softmax.cpp"),
        ),
        (
            "softmax.toml",
            include_str!("../../../examples/softmax/softmax.toml"),
        ),
    ]);
    let report = workspace.ok("test --json").json();
    assert_eq!(report["passed"], 1);
    assert_eq!(report["cases"][0]["warnings"], serde_json::json!([]));
    workspace.edit("softmax.S", "f32add $sum0, $sum0, $last", "fnop");
    workspace
        .ipu("test --point n=31")
        .exits(1)
        .prints("from the reference `PlainSoftmax`");
}
