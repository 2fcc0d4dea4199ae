//! The checks of local variables: reads of unset ones, and indexes beyond arrays.

use serde_json::Value;

use crate::workspace::Workspace;

const CASE: &str = "sources = ['k.cpp']\nvertex = 'V'
[fields]\nn = { data = 4 }\nx = { data = [1, 2, 3, 4] }\ny = { data = [0, 0, 0, 0] }\n";

const SHARED: &str = "#include <algorithm>
#include <array>
#include <cstring>
#include <ipudef.h>
struct Pair { int a, b; };
struct Mixed { char c; int v[3]; int after; unsigned low : 3, high : 5; half h; };
struct Large { int v[20]; int after; };";

/// A vertex whose `compute` is `body`, in which `n` is 4. Functions go before `//compute`.
fn project(code: &str, optimize: u8) -> Workspace {
    let (functions, body) = code.split_once("//compute").unwrap_or(("", code));
    let source = format!(
        "{SHARED}\n{functions}
struct V : Vertex {{ int n; Input<Vector<int>> x; InOut<Vector<int>> y; void compute() {{\n{body}\n}} }};"
    );
    Workspace::cpp(&source, &format!("optimize = {optimize}\n{CASE}"))
}

/// Runs all the faults in one vertex. Each gives a finding of this kind, on its line that ends in
/// `//!`, with its message.
#[track_caller]
fn finds(kind: &str, faults: &[(&str, &str)]) {
    let (mut functions, mut calls) = (String::new(), String::new());
    for (number, (code, _)) in faults.iter().enumerate() {
        let (before, body) = code.split_once("//compute").unwrap_or(("", code));
        let head = "__attribute__((noinline)) void run(int n, Input<Vector<int>> &x, int *y)";
        functions += &format!("namespace f{number} {{ {before} {head} {{ {body}\n}} }}\n");
        calls += &format!("f{number}::run(n, x, &y[0]); ");
    }
    for optimize in [2, 0] {
        let project = project(&format!("{functions}//compute\n{calls}"), optimize);
        let report = project.ipu("run k.toml --check --json").exits(1).json();
        let source = project.text("k.cpp");
        let lines = (1..).zip(source.lines()).filter(|it| it.1.ends_with("//!"));
        assert_eq!(lines.clone().count(), faults.len());
        for ((line, _), (code, message)) in lines.zip(faults) {
            let is_it = |it: &Value| {
                let text = it["message"].as_str().unwrap();
                it["kind"] == kind && it["line"] == line && text.contains(message)
            };
            assert!(
                report["findings"].as_array().unwrap().iter().any(is_it),
                "at -O{optimize}, expected {message:?} on line {line} for\n{code}\n{report:#}"
            );
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn reads_of_unset_locals_are_found() {
    #[rustfmt::skip]
    finds("uninitialized", &[
        ("int sum;\nfor (int v : x) sum += v; //!\ny[0] = sum;", "`sum` is read before it is set"),
        ("int t;\nif (n > 9) t = 1;\ny[0] = t; //!", "`t` is read"),
        ("Pair p; p.a = 1;\ny[0] = p.b; //!", "`p.b` is read"),
        ("int a[4]; for (int i = 1; i < n; ++i) a[i] = i;\ny[0] = a[n - 4]; //!", "`a[0]` is read"),
        ("half h[2][3]; h[1][0] = 1;\ny[0] = h[1][n - 3]; //!", "`h[1][1]` is read"),
        ("for (int i = 0; i < n; ++i) { int t; if (i == 0) t = 1;\ny[i] = t; //!\n}", "`t` is read"),
        ("int get(int *p) {\nreturn *p; //!\n} //compute\nint t; y[0] = get(&t);", "`t` is read"),
        ("int f(bool set) { int t; if (set) t = 1;\nreturn t; //!\n} //compute\ny[0] = f(n); y[1] = f(!n);", "`t` is read"),
        ("Pair make() { Pair p; p.a = 1; return p; } //compute\nPair q = make();\ny[0] = q.b; //!", "`p`"),
        ("int a[4], b[4]; a[0] = 1; memcpy(b, a, 4 * n);\ny[0] = b[1]; //!", "`b[1]` is read, and holds a part of the local `a`"),
        ("float2 v; v[0] = 1;\nif (v[1] > 0) y[0] = 1; //!", "`v`, declared at k.cpp:"),
        ("bool done;\nif (done) y[0] = 1; //!", "`done` is read"),
        ("char c;\nif (c) y[0] = 1; //!", "`c`"),
        ("Mixed m; m.low = 1;\nif (m.high) y[0] = 1; //!", "`m`"),
        ("int *p;\ny[0] = p == y; //!", "`p` is read"),
        ("int top;\ny[0] = std::max(top, n); //!", "`top` is read"),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn indexes_beyond_local_arrays_are_found() {
    const FOUR: &str = "index 4 is outside the local array `a`, which has 4 elements";
    #[rustfmt::skip]
    finds("out-of-bounds", &[
        ("int a[4], b[4] = {}; for (int i = 0; i <= n; ++i)\na[i] = i; //!\ny[0] = a[1] + b[0];", FOUR),
        ("int a[4] = {};\ny[0] = a[n - 5]; //!", "index -1 is outside"),
        ("int a[4] = {};\ny[0] = a[4]; //!", FOUR),
        ("char a[4] = {};\na[n] = 1; //!", FOUR),
        ("int a[3][4] = {};\ny[0] = a[1][n]; //!", "index 4 is outside the local array `a[1]`, which has 4"),
        ("int a[4][2] = {};\ny[0] = a[n][0]; //!", FOUR),
        ("Mixed m = {};\nm.v[n - 1] = 1; //!\ny[0] = m.after;", "index 3 is outside the local array `m.v`, which has 3"),
        ("void fill(int *p, int n) { while (n--)\n*p++ = 1; //!\n} //compute\nint a[4]; fill(a, n + 1);", FOUR),
        ("int at(int *p, int i) {\nreturn p[i]; //!\n} //compute\nint a[4] = {}, b[40] = {}; y[0] = at(a, 12) + at(b, 0);", "index 12 is outside the local array `a`"),
        ("int a[4];\nmemcpy(a, &x[0], 4 * n + 1); //!", FOUR),
        ("std::array<int, 4> a = {};\ny[0] = a[n]; //!", FOUR),
        ("int get(Mixed m, int i) {\nreturn m.v[i]; //!\n} //compute\ny[0] = get(Mixed{}, n - 1);", "`m.v`"),
        ("int get(Large l, int i) {\nreturn l.v[i]; //!\n} //compute\ny[0] = get(Large{}, 5 * n);", "`l.v`"),
        ("Large make(int i) { Large l = {};\nl.v[i] = 1; //!\nreturn l; } //compute\ny[0] = make(5 * n).after;", "`l.v`"),
    ]);
}

#[test]
#[ignore = "needs clang"]
fn correct_uses_of_partly_set_locals_draw_no_finding() {
    let code = r#"
int first(Pair p) { return p.a; }
Mixed make() { Mixed m; m.c = 1; return m; }
struct Counted { Counted() {} Counted(const Counted &) {} };
struct Holder { int unset; Counted counted; int set; };
int sum(const int *p, const int *end) { int all = 0; while (p != end) all += *p++; return all; }
int depth(int n) { int a[2]; a[1] = n; return n ? depth(n - 1) + a[1] : 0; }
//compute
Pair p; p.a = 1; Pair q = p;
Mixed m = make(), copy; m.low = 2; m.h = 3; memcpy(&copy, &m, sizeof m);
Holder holder; holder.set = 1; Holder other = holder;
y[0] = first(q) + copy.c + copy.low + int(copy.h) + other.set;
half h[3]; h[n - 3] = 2; char c[3]; c[n - 2] = 3;
half4 v; for (int i = 0; i < n; ++i) v[i] = i;
float2 w; w[0] = 4; w = w * 2;
y[1] = int(h[1]) + c[2] + int(v[3]) + int(w[0]);
int a[4], grid[2][2] = {{1, 2}, {3, 4}}; std::copy(x.begin(), x.end(), a); std::sort(a, a + n);
y[2] = sum(a, &a[n]) + sum(&grid[0][0], &grid[2][0]) + (&a[n])[-1];
unsigned out, both; asm("setzi %0, 5" : "=r"(out)); asm("setzi %0, 6" : "+r"(both));
Pair bytes; for (unsigned i = 0; i < sizeof p; ++i) ((unsigned char *)&bytes)[i] = ((unsigned char *)&p)[i];
union { int wide[4]; int narrow[1]; }; wide[n - 1] = 1;
struct Split { int items[2]; int last; }; auto [items, last] = Split{{0, 1}, 2};
y[2] += wide[3] + items[1] - last;
int late; if (n > 0) late = 7;
y[3] = out + both + bytes.a + late + depth(n);"#;
    for optimize in [2, 0] {
        let report = project(code, optimize).clean_run();
        assert_eq!(report["fields"]["y"], serde_json::json!([8, 16, 24, 29]));
    }
}

const OVERRUN: &str = "int a[4];\nfor (int i = 0; i <= n; ++i)\n  a[i] = i;\ny[0] = a[1];";

#[test]
#[ignore = "needs clang"]
fn a_test_fails_with_the_declaration_and_the_cycles_stay_those_of_the_real_code() {
    let project = project(OVERRUN, 2);
    let cycles = |report: Value| report["cycles"].as_u64().unwrap();
    assert_eq!(
        cycles(project.ipu("run k.toml --check --json").exits(1).json()),
        cycles(project.ipu("run k.toml --json").json())
    );
    project.write(
        "k.toml",
        format!("{CASE}[expect]\nfields.y = [1, 0, 0, 0]\n"),
    );
    let test = project.ipu("test k.toml").exits(1);
    let text = test.out + &test.err;
    for part in [
        "a[i] = i;",
        "`a` is declared here",
        "int a[4];",
        "`optimize = 0`",
    ] {
        assert!(text.contains(part), "no {part} in\n{text}");
    }
}

#[test]
#[ignore = "needs clang"]
fn the_debugger_stops_at_an_overrun_in_unoptimised_code() {
    let project = project(OVERRUN, 0);
    project.write("script", "run\n");
    let session = project.ipu("debug k.toml --batch -x script");
    let text = session.out + &session.err;
    for part in ["checking build", "index 4 is outside", "a[i] = i;"] {
        assert!(text.contains(part), "no {part} in\n{text}");
    }
}

#[test]
#[ignore = "needs clang"]
fn a_checking_build_that_does_not_fit_draws_a_warning() {
    // The optimiser removes the array, of which seven would not fit a tile.
    let project = project("int a[30000]; a[7] = n; y[0] = a[7];", 2);
    let report = project.ok("run k.toml --check --json").json();
    assert_eq!(report["fields"]["y"][0], 4);
    assert_eq!(report["findings"][0]["kind"], "unchecked");
}
