//! The arguments and results of compiled functions.

use serde_json::{Value, json};

use crate::workspace::Workspace;

/// Types, each with a value that has no two lanes alike.
const TYPES: [(&str, &str); 28] = [
    ("bool", "true"),
    ("half", "-1.5"),
    ("signed char", "-100"),
    ("float2", "[1.5,-2.5]"),
    ("long long", "-81985529216486895"),
    ("unsigned char", "200"),
    ("half2", "[3.0,-4.0]"),
    ("int2", "[-5,6]"),
    ("short", "-30000"),
    ("half8", "[1.0,2.0,3.0,4.0,5.0,6.0,7.0,8.0]"),
    ("double", "0.1"),
    ("unsigned short", "60000"),
    ("float", "0.375"),
    ("char4", "[1,-2,3,-4]"),
    ("half4", "[9.0,10.0,11.0,12.0]"),
    ("unsigned", "4000000000"),
    ("float4", "[0.5,1.5,2.5,3.5]"),
    ("short2", "[-7,8]"),
    ("unsigned long long", "1311768467463790320"),
    ("uchar2", "[250,3]"),
    ("int", "-2000000000"),
    ("short4", "[1,-2,300,-400]"),
    ("int4", "[11,-12,13,-14]"),
    ("float8", "[1.0,2.0,3.0,4.0,5.0,6.0,7.0,8.0]"),
    ("long", "-17"),
    ("ushort2", "[65000,2]"),
    ("longlong2", "[-1,5000000000]"),
    ("char8", "[1,2,3,4,5,6,7,-8]"),
];

const VECTORS: &str =
    "#define VECTOR(T, N, name) typedef T name __attribute__((vector_size(N * sizeof(T))));
VECTOR(char, 4, char4) VECTOR(char, 8, char8) VECTOR(unsigned char, 2, uchar2) VECTOR(int, 4, int4)
VECTOR(float, 8, float8) VECTOR(long long, 2, longlong2)\n";

fn value(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

/// Function `n` takes all the types from the `n`th on and round again. It stores each through a
/// pointer that follows them, and returns the first.
#[test]
#[ignore = "needs clang"]
fn every_type_arrives_and_returns_from_every_position() {
    let order = |first| TYPES.iter().cycle().skip(first).take(TYPES.len()).zip(0..);
    let source = String::from_iter((0..TYPES.len()).map(|first| {
        let values = order(first).map(|((ty, _), n)| format!("{ty} x{n}"));
        let pointers = order(first).map(|((ty, _), n)| format!("{ty} &y{n}"));
        let list = Vec::from_iter(values.chain(pointers)).join(", ");
        let body = String::from_iter(order(first).map(|(_, n)| format!("y{n} = x{n}; ")));
        format!(
            "{} f{first}({list}) {{ {body}return x0; }}\n",
            TYPES[first].0
        )
    }));
    let project = Workspace::cpp(&format!("{VECTORS}{source}"), "");
    project.ok("cc k.cpp -S -o k.s");
    let assembly = project.text("k.s");
    for (first, (returns, result)) in TYPES.into_iter().enumerate() {
        let values = order(first).map(|((_, data), n)| format!("x{n}.data = {data}\n"));
        let pointers = order(first).map(|(_, n)| format!("y{n}.len = 1\n"));
        let arguments = String::from_iter(values.chain(pointers));
        let start = format!("_Z{}f{first}", first.to_string().len() + 1);
        let mut labels = assembly.lines().filter_map(|it| it.strip_suffix(':'));
        let symbol = labels.find(|it| it.starts_with(&start)).unwrap();
        let level = first % 2 * 2;
        for head in [
            format!("sources = ['k.cpp']\nfunction = 'f{first}'\noptimize = {level}"),
            format!("sources = ['k.s']\nfunction = '{symbol}'\nreturns = '{returns}'"),
        ] {
            project.write("k.toml", format!("{head}\n[arguments]\n{arguments}"));
            let fields = &project.clean_run()["fields"];
            assert_eq!(fields["result"], value(result), "{head}");
            for ((ty, data), n) in order(first) {
                let lanes = value(&format!("[{}]", data.trim_matches(['[', ']'])));
                assert_eq!(fields[format!("y{n}")], lanes, "{ty} in {head}");
            }
        }
    }
}

#[test]
#[ignore = "needs clang"]
fn structs_of_every_size_are_passed_and_returned() {
    let large = format!("a = {:?}, b = 9", Vec::from_iter(1..=20));
    for (members, data, a) in [
        ("char a, b;", "a = -3, b = 9", json!(-3)),
        ("char a[2], b;", "a = [1, 2], b = 9", json!([1, 2])),
        ("char a; short b;", "a = 5, b = 9", json!(5)),
        ("short a[2], b;", "a = [1, 2], b = 9", json!([1, 2])),
        ("half a, b;", "a = 0.5, b = 9", json!(0.5)),
        (
            "float a[3], b;",
            "a = [1, 2, 3], b = 9",
            json!([1.0, 2.0, 3.0]),
        ),
        (
            "double a[3], b;",
            "a = [0.1, 2, 3], b = 9",
            json!([0.1, 2.0, 3.0]),
        ),
        ("float a; int b;", "a = 2.5, b = 9", json!(2.5)),
        (
            "long long a; char b;",
            "a = -5000000000, b = 9",
            json!(-5_000_000_000_i64),
        ),
        (
            "half4 a; int b;",
            "a = [1, 2, 3, 4], b = 9",
            json!([1.0, 2.0, 3.0, 4.0]),
        ),
        ("int a[20], b;", &large, json!(Vec::from_iter(1..=20))),
        ("int a, b; ~S() {}", "a = 4, b = 9", json!(4)),
    ] {
        let source = format!(
            "struct S {{ {members} }};\nenum class Step : short {{}};
            S f(Step before, S s, const S &t, int after) {{ s.b += t.b * int(before) + after; return s; }}"
        );
        for level in [0, 2] {
            let case = format!(
                "sources = ['k.cpp']\nfunction = 'f'\noptimize = {level}\n[arguments]
                before.data = -2\ns.data = {{ {data} }}\nafter.data = 100
                t = {{ len = 1, data = {{ {data} }} }}\n[expect.fields]\n'result.b' = 91"
            );
            let fields = &Workspace::cpp(&source, &case).clean_run()["fields"];
            assert_eq!(fields["result.a"], a, "{members}");
            assert_eq!(fields["result.b"].as_f64(), Some(91.0), "{members}");
        }
    }
}

const SHAPES: &str = "struct Point { int x, y; };\nstruct Hidden;\nstruct None {};
namespace plane { Point moved(Point p, const int *by, Hidden *, float **) { return {p.x + by[0], p.y}; } }
int twice(int n) { return 2 * n; }
float twice(float x) { return 2 * x; }
int sum(int n, ...) { return n; }
int nothing(None, int n) { return n; }";

#[test]
#[ignore = "needs clang"]
fn init_writes_cases_for_the_functions_of_cpp() {
    let project = Workspace::cpp(SHAPES, "");
    let report = project.ok("init k.cpp -o a.toml");
    report
        .prints("the function plane::moved")
        .prints("Run it with");
    project.ok("init k.cpp --function _Z5twicef -o b.toml");
    project.ok("run b.toml").prints("result = 2");
    project.fails(
        "init k.cpp --function twice -o c.toml",
        1,
        "several functions",
    );
    project.fails(
        "init k.cpp --function sum -o c.toml",
        1,
        "a variable number",
    );

    project.edit("a.toml", "by = {", "by = { type = 'const float*',");
    let both = "`const float*`, does not match the C++, which has `const int*`";
    project.fails("run a.toml", 2, both);
}

#[test]
#[ignore = "needs clang"]
fn assembly_takes_its_types_from_the_cpp_that_it_replaces() {
    let case = "sources = ['k.cpp', 'k.S']\nfunction = 'f'\narguments.n.data = -4";
    let project = Workspace::cpp("extern \"C\" short f(char n) { return 0; }", case);
    project.write("k.S", ".globl f\nf: add $m0, $m0, 1; br $lr");
    assert_eq!(project.clean_run()["fields"]["result"], -3);
    project.edit("k.toml", "data = -4", "data = 4\narguments.n.type = 'half'");
    project.fails("run k.toml", 2, "which has `char`");
    // This one has the same name, but another symbol.
    project.edit("k.cpp", "extern \"C\" ", "");
    project.ok("run k.toml");
}
