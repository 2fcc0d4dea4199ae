//! Cases that take their fields from C++, constraints, function calls and `ipu init`.

use serde_json::json;

use crate::workspace::Workspace;

const CLASS: &str = r#"namespace ns {
template <class T, bool B = true>
class [[poplar::constraint("elem(*in) != elem(*out)")]] Add : public MultiVertex {
  Input<T> in;
  Output<Vector<T, VectorLayout::ONE_PTR>> out;
  std::conditional_t<B, short, int> pad;
  ADDEND add;
};
template class Add<int>;
}"#;
/// Each worker writes `in + add`.
const CODE: &str = ".globl __runCodelet_ns__Add___int_true
    __runCodelet_ns__Add___int_true:
    get $m3, $WSR
    and $m3, $m3, 7
    ld32 $m0, $mvertex_base, 0
    ld32 $m1, $mvertex_base, 1
    lds16 $m2, $mvertex_base, $mzero, 5
    ld32 $m0, $m0, 0
    add $m0, $m0, $m2
    stm32 $m0, $m1, $m3
    exitz $mzero";
const CASE: &str = "sources = ['k.S', 'k.cpp']\nvertex = 'Add<int>'\n[fields]
    add = { data = -2 }\npad = { data = 9 }\nout = { len = 6 }\nin = { data = 42 }";

fn project(case: &str) -> Workspace {
    Workspace::new(&[("k.S", CODE), ("k.cpp", CLASS), ("case.toml", case)])
}

#[test]
fn the_class_gives_order_types_kind_and_symbol() {
    let report = project(CASE).json("case.toml -D ADDEND=short", 0);
    assert_eq!(report["fields"], json!({ "out": vec![40; 6] }));
    let by_symbol = CASE.replace(
        "vertex =",
        "vertex = '__runCodelet_ns__Add___int_true'\nclass =",
    );
    assert_eq!(
        project(&by_symbol).json("case.toml -D ADDEND=short", 0),
        report
    );
}

#[test]
fn a_type_that_cannot_be_read_is_spelled_out() {
    project(CASE)
        .ipu("run case.toml")
        .exits(2)
        .says("k.cpp:7")
        .says("give `add` a `type`");
    let report =
        project(&CASE.replace("data = -2", "type = 'short', data = -2")).json("case.toml", 0);
    assert_eq!(report["fields"]["out"][5], 40);
}

#[test]
fn a_case_must_match_its_class() {
    for (old, new, message) in [
        ("pad =", "pod =", "did you mean `pad`?"),
        ("pad =", "# pad =", "the field `pad` has no data"),
        ("Add<int>", "Ad<int>", "did you mean `ns::Add<int, true>`?"),
        ("Add<int>", "Add", "takes 1 to 2 template arguments, not 0"),
        (
            "6 }\nin = {",
            "6, address = 0x80000 }\nin = { address = 0x87000,",
            "against `elem(*in) != elem(*out)`",
        ),
    ] {
        project(&CASE.replace(old, new))
            .ipu("run case.toml -D ADDEND=short")
            .exits(2)
            .says(message);
    }
}

#[test]
fn arguments_take_the_lowest_free_registers() {
    let source =
        "f: ld32 $m0, $m0, 1\nadd $m0, $m0, $m1\nadd $m0, $m0, $m3\nst32 $m0, $sp, 0\nbr $lr
        g: f32add $a0, $a0, $a1\nf32v2mul $a0:1, $a0:B, $a2:3\nbr $lr
        .supervisor\ns: add $m0, $m0, 1\nbr $lr";
    let project = Workspace::new(&[(
        "k.S",
        &source.replace("st32 $m0, $sp", "add $m4, $sp, -4\nst32 $m0, $m4"),
    )]);
    let arguments = "p = { type = 'const int*', data = [1, 100] }\nv = { type = 'int2', data = [5, 20] }\nc = { type = 'char', data = -3 }
        a = { type = 'float', data = 1 }\nw = { type = 'float2', data = [2, 3] }\nb = { type = 'float', data = 4 }";
    let write = |head: &str, arguments: &str| {
        project.write(
            "k.toml",
            format!("sources = ['k.S']\n{head}\n[arguments]\n{arguments}"),
        )
    };
    write(
        "function = 'f'\nreturns = 'int'\nexpect.fields.result = 117",
        arguments,
    );
    assert_eq!(project.json("k.toml", 0)["cycles"], 6 * 6);
    write("function = 'g'\nreturns = 'float2'", arguments);
    assert_eq!(
        project.json("k.toml", 0)["fields"],
        json!({ "result": [10.0, 15.0] })
    );
    write(
        "function = 's'\nkind = 'supervisor'\nreturns = 'int'",
        "n = { type = 'int', data = 6 }",
    );
    project.ipu("run k.toml").exits(0).prints("result = 7");
}

#[test]
fn init_writes_a_case_that_runs_and_replaces_nothing() {
    let project = project("# mine");
    project.write("sub/keep", "");
    project
        .ipu("init k.S k.cpp -D ADDEND=short -o sub/k.toml")
        .exits(0)
        .prints("ns::Add<int, true>");
    assert_eq!(project.json("sub/k.toml", 0)["fields"]["out"][5], 2 + 2);
    project
        .ipu("init k.S -o case.toml")
        .exits(2)
        .says("exists already");
    assert_eq!(project.text("case.toml"), "# mine");
    project.ipu("init k.S").exits(0).prints("needs editing");
    assert!(project.text("k.toml").contains("kind = \"multi\""));
    project.ipu("init absent.S").exits(2).says("cannot read");
    assert!(!project.path().join("absent.toml").exists());
}

#[test]
fn init_asks_for_the_arguments_of_a_template_that_has_no_instance() {
    let project = project("");
    let without_code = "template <class T> class Other : public Vertex {};\n";
    let class = CLASS.replace("template class Add<int>;", "");
    project.write("k.cpp", [without_code, &class].concat());
    let command = "init k.S k.cpp -D ADDEND=short";
    project
        .ipu(command)
        .exits(2)
        .says("`Add<T, B>` is a template")
        .says("--vertex 'Add<T, B>'")
        .says("the code has `__runCodelet_ns__Add___int_true`");
    project
        .ipu(&format!("{command} --vertex Add<int>"))
        .exits(0)
        .prints("ipu run k.toml");
    project
        .ipu("init k.cpp -D ADDEND=short --vertex Other<int> -o other.toml")
        .exits(0)
        .prints("It needs editing before it runs");
}

#[test]
fn init_takes_the_operands_of_a_statement_from_their_declarations() {
    let source = r#"void f(void *raw, float k) {
        auto *p = (float2 *)raw;
        asm("ld64 $a2:3, %[p], 0; f32v2add $a2:3, %[k]:B, $a2:3; st64 $a2:3, %[p], 0" : : [p] "r"(p), [k] "r"(k) : "$a2:3", "memory");
    }"#;
    let project = Workspace::new(&[("s.cpp", source)]);
    project.ipu("init s.cpp").exits(0).prints("ipu run s.toml");
    assert_eq!(
        project.json("s.toml", 0)["fields"]["p"].as_array().unwrap()[..3],
        [2.0, 2.0, 1.0]
    );
    project
        .ipu("init s.cpp --statement 2 -o t.toml")
        .exits(2)
        .says("no asm statement 2");
}
