//! Functions, and sources that use each other.

use serde_json::json;

use crate::workspace::Workspace;

const DOT: &str = "namespace ns { float dot(const float *x, const float *y, unsigned n) {
  float sum = 0;
  for (unsigned i = 0; i < n; ++i) sum += x[i] * y[i];
  return sum;
} }
int next(int n) { return n + 1; }";

#[test]
#[ignore = "needs clang"]
fn a_function_runs_by_its_plain_name_with_the_types_of_the_cpp() {
    let case = "sources = ['k.cpp']\nfunction = 'dot'\n[arguments]
        n = { data = 2 }\nx = { data = [1, 2] }\ny = { data = [3, 4] }";
    let project = Workspace::cpp(DOT, case);
    assert_eq!(project.clean_run()["fields"], json!({"result": 11.0}));
    for (old, new, message) in [
        ("n = {", "m = {", "has no parameter `m`"),
        ("n = {", "n = { type = 'float',", "does not match the C++"),
        (
            "[arguments]",
            "returns = 'int'\n[arguments]",
            "does not match the C++",
        ),
        ("'dot'", "'dots'", "no function `dots`"),
    ] {
        project.write("k.toml", case.replace(old, new));
        project.fails("run k.toml", 2, message);
    }
    let typed = "sources = ['k.cpp']\nfunction = 'next'\nkind = 'supervisor'\nreturns = 'int'
        arguments.any = { type = 'int', data = 6 }";
    project.write("k.toml", typed);
    assert_eq!(project.clean_run()["fields"]["result"], 7);
}

const CALLER: &str = "extern \"C\" int twice(int);
struct K : Vertex { InOut<int> n; void compute() { *n = twice(*n) + 1; } };";
const CASE: &str = "sources = ['k.cpp', 'twice.S', 'add.cpp']\nvertex = 'K'\nfields.n.data = 20";
const ADD: &str = "extern \"C\" int add(int a, int b) { return a + b; }";

#[test]
#[ignore = "needs clang"]
fn cpp_calls_assembly_that_calls_another_cpp_file() {
    let project = Workspace::cpp(CALLER, CASE);
    project.write("twice.S", ".globl twice\ntwice: mov $m1, $m0\nbri add");
    project.write("add.cpp", ADD);
    assert_eq!(project.clean_run()["fields"]["n"], 41);

    project.edit("k.toml", ", 'twice.S'", "");
    project
        .fails("run k.toml", 1, "twice.S defines it")
        .says("k.cpp:4");
}

#[test]
#[ignore = "needs clang"]
fn a_vertex_of_assembly_calls_cpp() {
    let source = ".globl __runCodelet_K\n__runCodelet_K: mov $sp, $mworker_base
        ld32 $m7, $mvertex_base, 0; ld32 $m0, $m7, 0; setzi $m1, 5
        call $lr, add; st32 $m0, $m7, 0; exitz $mzero";
    let case =
        "sources = ['k.S', 'k.cpp']\nvertex = 'K'\nfields.n = { type = 'InOut<int>', data = 2 }";
    let class = "struct K : Vertex { InOut<int> n; void compute(); };";
    for class in ["", class] {
        let project = Workspace::cpp(&[ADD, class].concat(), case);
        project.write("k.S", source);
        let report = project.clean_run();
        assert_eq!(report["fields"]["n"], 7);
        assert!(report["compiler"].is_string());
        project.edit("k.cpp", "a + b", "a + c");
        project.fails("run k.toml", 1, "k.cpp:3").says("'c'");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_compute_without_a_body_asks_for_the_assembly() {
    let source = "struct K : Vertex { bool compute(); };";
    let project = Workspace::cpp(source, "sources = ['k.cpp']\nvertex = 'K'");
    project.fails("run k.toml", 1, "add the vertex's assembly to `sources`");
}

#[test]
#[ignore = "needs clang"]
fn assembly_gets_from_clang_a_layout_that_the_scanner_cannot_read() {
    let source = "struct Pair { char a; int b; };
        struct K : Vertex { Output<int> out; Pair pair; void compute() { *out = 0; } };";
    let case = "sources = ['k.cpp', 'k.S']\nvertex = 'K'
        [fields]\nout = {}\npair = { a.data = 1, b.data = 42 }";
    let project = Workspace::cpp(source, case);
    let code = ".globl __runCodelet_K\n__runCodelet_K: ld32 $m0, $mvertex_base, 0
        ld32 $m1, $mvertex_base, 2; st32 $m1, $m0, 0; exitz $mzero";
    project.write("k.S", code);
    let report = project.clean_run();
    assert_eq!(report["fields"]["out"], 42);
    assert_eq!(report.get("compiler"), None);
}

#[test]
#[ignore = "needs clang"]
fn an_external_class_asks_for_its_assembly() {
    let class =
        "struct K : Vertex { static const bool isExternalCodelet = true; void compute() {} };";
    let workspace = Workspace::cpp(class, "sources = ['k.cpp']\nvertex = 'K'");
    workspace.fails(
        "run k.toml",
        2,
        "add the file that defines `__runCodelet_K`",
    );
}
