//! Corners of the language in which the code of ARM's front end differs from what a tile needs.

use serde_json::{Value, json};

use crate::workspace::Workspace;

/// The two elements of `y` after `f(y, 3)`, with every trap on. `k.S` can hold other functions.
fn run(source: &str, assembly: &str, element: &str) -> Value {
    let results = [0, 2].map(|level| {
        let case = format!(
            "sources = ['k.cpp', 'k.S']\nfunction = 'f'\noptimize = {level}
            fp = ['trap-invalid', 'trap-divide-by-zero', 'trap-overflow']
            [arguments]\ny = {{ type = '{element}*', data = [0, 1000] }}\nn = {{ type = 'int', data = 3 }}"
        );
        let workspace = Workspace::cpp(source, &case);
        workspace.write("k.S", assembly);
        workspace.clean_run()["fields"]["y"].clone()
    });
    assert_eq!(results[0], results[1]);
    results[0].clone()
}

#[test]
#[ignore = "needs clang"]
fn halves_pass_through_pointers_to_functions() {
    let virtual_call = "
        struct Base { virtual half2 apply(half2) const = 0; virtual ~Base() {} };
        struct Twice : Base { half2 apply(half2 x) const override { return x + x; } };
        void f(half *y, int) { Twice twice; Base *volatile base = &twice; *(half2 *)y = base->apply(half2{3, 4}); }";
    assert_eq!(run(virtual_call, "", "half"), json!([6.0, 8.0]));
    let table = "
        static half2 square(half2 x) { return x * x; }
        extern \"C\" half2 doubled(half2);
        half2 (*table[])(half2) = {square, doubled};
        void f(half *y, int n) { *(half2 *)y = table[n - 2](table[n - 3](half2{3, 4})); }";
    let doubled = ".globl doubled\ndoubled: f16v2add $a0, $a0, $a0\nbr $lr";
    assert_eq!(run(table, doubled, "half"), json!([18.0, 32.0]));
}

#[test]
#[ignore = "needs clang"]
fn an_operation_that_the_source_guards_does_not_trap() {
    for (element, expression, expected) in [
        ("float", "x != 0 ? 2000 / x + 1 : 7", [7.0, 3.0]),
        ("float", "x < 4 ? __builtin_sqrtf(4 - x) : x", [2.0, 1000.0]),
        ("half", "x < half(100) ? x * x : x", [0.0, 1000.0]),
    ] {
        let source = format!(
            "void f({element} *y, int n) {{ while (--n) {{ auto x = *y; *y++ = {expression}; }} }}"
        );
        assert_eq!(run(&source, "", element), json!(expected), "{expression}");
    }
}

#[test]
#[ignore = "needs clang"]
fn naked_functions_and_large_frames_keep_the_stack() {
    let source = r#"
        __attribute__((naked, noinline)) int sum(int, int) { asm("add $m0, $m0, $m1\n br $lr"); }
        __attribute__((noinline)) int large(int a, int b, int c, int d, int e) {
          volatile int room[18000];
          room[a] = b + c + d;
          return room[a] * e;
        }
        void f(int *y, int n) { y[0] = sum(n, 4); y[1] = large(n, n, n, n, n + 2); }"#;
    assert_eq!(run(source, "", "int"), json!([7, 45]));
}

#[test]
#[ignore = "needs clang"]
fn the_supervisor_launches_a_function_that_is_marked_for_workers() {
    let source = r#"
        struct Fill : SupervisorVertex { Output<Vector<float>> y; void compute(); };
        __attribute__((target("worker"))) void work() {
          unsigned worker = __builtin_ipu_get(1) & 7;
          ((Fill *)__builtin_ipu_get_vertex_base())->y[worker] = worker * 0.5f;
          asm volatile("exitz $mzero" ::: "memory");
          __builtin_unreachable();
        }
        void Fill::compute() { asm volatile("runall %0, %1, 0\n sync 2" :: "r"(&work), "r"(this) : "memory"); }"#;
    let case = "sources = ['k.cpp']\nvertex = 'Fill'\nfields.y.len = 6";
    let report = Workspace::cpp(source, case).clean_run();
    assert_eq!(report["fields"]["y"], json!([0.0, 0.5, 1.0, 1.5, 2.0, 2.5]));
}

#[test]
#[ignore = "needs clang"]
fn a_trap_for_undefined_behaviour_is_explained() {
    let case = "sources = ['k.cpp']\nfunction = 'f'";
    for source in [
        "int f() { __builtin_unreachable(); }",
        "int g; int f() { if (g) { while (g) {} }\nelse { while (!g) {} }\nreturn 1; }",
    ] {
        Workspace::cpp(source, case).fails("run k.toml", 1, "it stands for undefined behaviour");
    }
}
