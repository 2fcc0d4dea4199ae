//! Several statements or vertices in order, and a statement on all six workers.

use serde_json::json;

use crate::workspace::Workspace;

const STATEMENTS: &str = r#"void f(float k, float2 x, float2 z, int n, int t, int *p) {
  asm("uput $TAS, %0" :: "r"(k));
  asm("f32v2axpy $azeros, %[x], %[x]\n f32v2axpy %[z], $azeros, $azeros" : [z] "=r"(z) : [x] "r"(x));
  asm("bri on%=\n on%=: add %[n], %[n], %[n]" : [n] "+r"(n));
  asm("setzi $m0, 1\n add %[t], %[n], $m0" : [t] "=r"(t) : [n] "r"(n) : "$m0");
  asm("st32 %[t], %[p], 0" :: [t] "r"(t), [p] "r"(p) : "memory");
  asm(".supervisor\n nop");
  asm("" ::: "$a0:3", "$a4:7");
  asm("get %[n], $WSR\n cmpeq %[n], %[n], 5\n brz %[n], 1f\n setzi $m7, 0\n 1:" : [n] "=r"(n));
}
"#;

fn statements(list: &str, rest: &str) -> Workspace {
    let case = format!("sources = ['f.cpp']\nasm = {list}\n{rest}");
    Workspace::new(&[("f.cpp", STATEMENTS), ("c.toml", &case)])
}

const SCALED: &str = "operands.asm1_0 = { type = 'float', data = 3 }
operands.x = { type = 'float2', data = [1, 2] }
operands.z = { type = 'float2' }";

#[test]
fn statements_share_the_machines_state_and_count_only_their_slots() {
    let report = statements("[1, 2]", SCALED).json("c.toml --check", 0);
    assert_eq!(report["fields"], json!({ "z": [4.0, 8.0] }));
    assert_eq!(report["cycles"], 3 * 6);
    statements("[2, 1]", SCALED).fails("run c.toml --check", 1, "$TAS");
}

#[test]
fn statements_share_operands_by_name_and_may_repeat() {
    let operands = "[operands]\nn = { type = 'int', data = 5 }\np = { type = 'int*', len = 1 }";
    let report = statements("[3, 3, 4, 5]", operands).json("c.toml --check", 0);
    assert_eq!(report["fields"], json!({ "n": 20, "p": [21], "t": 21 }));
}

#[test]
fn six_workers_have_their_own_operands_and_results() {
    let case = |offset| {
        let operands = format!(
            "kind = 'multi'\n[operands]\nn = {{ type = 'int', data = [1, 2, 3, 4, 5, -6] }}
p = {{ type = 'int*', len = 6, offset = {offset} }}
[expect]\nfields.t = {{ formula = 'n[i] + 1' }}"
        );
        statements("[4, 5]", &operands)
    };
    let report = case("[5, 4, 3, 2, 1, 0]").json("c.toml --check", 0);
    assert_eq!(report["fields"]["p"], json!([-5, 6, 5, 4, 3, 2]));
    assert_eq!(report["cycles"], 3 * 6 + 5);
    assert_eq!(
        case("1").json("c.toml --check", 1)["findings"][0]["kind"],
        "race"
    );
}

#[test]
fn every_worker_is_checked_for_clobbers() {
    let report = statements("8", "kind = 'multi'").json("c.toml --check", 1);
    assert_eq!(report["findings"][0]["kind"], "clobber");
    assert_eq!(report["fields"]["n"], json!([0, 0, 0, 0, 0, 1]));
}

#[test]
fn bad_lists_of_statements_are_refused() {
    let six = "operands.n = { type = 'int', data = [1, 2, 3, 4, 5, 6] }";
    let far = "operands.t = { type = 'int', data = 1 }
operands.p = { type = 'int*', len = 2, offset = 3 }";
    for (list, rest, status, message) in [
        ("[]", "", 2, "a list of 1 to 64"),
        ("[30, 1]", "", 2, "no asm statement 30"),
        ("[7, 6]", "", 1, "one is for the supervisor"),
        ("[7, 1, 2]", SCALED, 1, "no register can hold"),
        ("[3, 4]", "", 2, "reads the operand `n`"),
        ("6", "kind = 'multi'", 2, "cannot run as `multi`"),
        ("3", six, 2, "kind = \"multi\""),
        ("5", far, 2, "from 0 to 2"),
    ] {
        statements(list, rest).fails("run c.toml", status, message);
    }
}

/// `Load` puts one weight in each of two units, `Apply` multiplies by them, and `Twice` doubles.
const VERTICES: &str = "
.section .text.load, \"ax\"
.supervisor
.globl __runCodelet_Load
__runCodelet_Load:
  ld32 $m1, $m0, 0
  put $CCCSLOAD, $m1
  ld64putcs 0
  ld64putcs 4
  br $lr
.section .text.apply, \"ax\"
.worker
.globl __runCodelet_Apply
__runCodelet_Apply:
  ld32 $a0, $mvertex_base, 0
  ld32 $m0, $mvertex_base, 1
  f32sisoamp $azeros, $a0, $azeros, 48
  f32sisoamp $a0:1, $azero, $azeros, 48
  st64 $a0:1, $m0, 0
  exitz $mzero
.section .text.twice, \"ax\"
.globl __runCodelet_Twice
__runCodelet_Twice:
  get $m2, $WSR
  and $m2, $m2, 7
  cmpult $m3, $m2, 2
  brz $m3, 1f
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $a0, $m0, $m2
  f32add $a0, $a0, $a0
  st32 $a0, $m1, $m2
1:
  exitz $mzero
";
const CLASSES: &str = "
class Load : public SupervisorVertex { Input<Vector<float, VectorLayout::ONE_PTR, 8>> w; };
class Apply : public Vertex { float v; Output<Vector<float, VectorLayout::ONE_PTR, 8>> y; };
class [[poplar::constraint(\"elem(*in) != elem(*out)\")]] Twice : public MultiVertex {
  Input<Vector<float, VectorLayout::ONE_PTR>> in;
  Output<Vector<float, VectorLayout::ONE_PTR>> out;
};";
const CHAIN: &str = "'Load', 'Apply', { name = 'Twice', fields = { in = 'y', out = 'z' } }";
const FIELDS: &str = "[fields]\nw = { data = [2, 0, 3, 0] }\nv = { data = 10 }
y = { len = 2 }\nz = { len = 2 }\n";

fn vertices(list: &str, rest: &str) -> Workspace {
    let case = format!("sources = ['k.S', 'k.cpp']\nvertex = [{list}]\nstate.AACC = 0\n{rest}");
    Workspace::new(&[("k.S", VERTICES), ("k.cpp", CLASSES), ("c.toml", &case)]).without_clang()
}

#[test]
fn vertices_run_in_order_on_shared_fields_and_weights() {
    let project = vertices(CHAIN, FIELDS);
    let report = project.json("c.toml --check", 0);
    assert_eq!(
        report["fields"],
        json!({ "y": [20.0, 30.0], "z": [40.0, 60.0] })
    );
    let number = |step: usize, key: &str| report["vertices"][step][key].as_u64().unwrap();
    assert_eq!((number(0, "start"), number(1, "cycles")), (0, 6 * 6));
    assert!(number(1, "start") >= number(0, "cycles"));
    assert_eq!(report["cycles"], number(2, "start") + number(2, "cycles"));
    assert_eq!(project.json("c.toml", 0)["vertices"], report["vertices"]);
    project
        .ok("run c.toml --profile p.html")
        .prints("Apply: 36 cycles");

    let alone = "sources = ['k.S', 'k.cpp']\nvertex = 'Load'\nfields.w = { len = 4 }";
    project.write("alone.toml", alone);
    assert_eq!(project.json("alone.toml", 0)["cycles"], number(0, "cycles"));
}

#[test]
fn a_sequence_is_swept_and_blessed() {
    let rest =
        format!("sweep.placement = 'all'\n{FIELDS}[expect]\nfields.z = [40, 60]\ncycles = 1\n");
    let project = vertices(CHAIN, &rest);
    project.ok("test c.toml --bless");
    let cycles = project.json("c.toml", 0)["cycles"].to_string();
    assert!(project.text("c.toml").contains(&cycles));
    project.ok("test c.toml");
}

#[test]
fn each_vertex_is_checked_by_its_own_fields() {
    let unloaded = "'Apply', 'Load', { name = 'Twice', fields = { in = 'y', out = 'z' } }";
    vertices(unloaded, FIELDS).fails("run c.toml --check", 1, "$CWEI_0_0");
    let short = FIELDS.replace("z = { len = 2 }", "z = { len = 1 }");
    vertices(CHAIN, &short).fails("run c.toml --check", 1, "`out`");
}

#[test]
fn vertices_without_a_class_list_their_fields() {
    let case = |second| {
        let case = format!(
            "sources = ['k.S']\nkind = 'multi'
vertex = [{{ name = 'Twice', fields = ['a', 'b'] }}, {{ name = 'Twice', fields = {second} }}]
fields.a = {{ type = 'InOut<Vector<float, ONE_PTR>>', data = [1, 2] }}
fields.b = {{ type = 'InOut<Vector<float, ONE_PTR>>', len = 2 }}"
        );
        Workspace::new(&[("k.S", VERTICES), ("c.toml", &case)])
    };
    let report = case("['b', 'a']").json("c.toml --check", 0);
    assert_eq!(
        report["fields"],
        json!({ "a": [4.0, 8.0], "b": [2.0, 4.0] })
    );
    let lacking = case("['b']").json("c.toml", 1);
    assert_eq!(lacking["mismatches"].as_array().unwrap().len(), 1);
}

#[test]
fn a_vertex_without_a_class_may_read_the_output_of_an_earlier_one() {
    let case = |list: &str| {
        let case = format!(
            "sources = ['k.S', 'second.S']\nkind = 'multi'\nvertex = [{list}]
fields.a = {{ type = 'Input<Vector<float, ONE_PTR>>', data = [1, 2] }}
fields.b = {{ type = 'Output<Vector<float, ONE_PTR>>', len = 2 }}
fields.c = {{ type = 'Output<Vector<float, ONE_PTR>>', len = 2 }}"
        );
        // `Second` is `Twice` from the second field to the third.
        let second = (VERTICES[VERTICES.find(".section .text.twice").unwrap()..])
            .replace("Twice", "Second")
            .replace("$mvertex_base, 1", "$mvertex_base, 2")
            .replace("$mvertex_base, 0", "$mvertex_base, 1");
        Workspace::new(&[("k.S", VERTICES), ("second.S", &second), ("c.toml", &case)])
    };
    let twice = |fields| format!("{{ name = 'Twice', fields = [{fields}] }}, ");
    for list in [
        twice("'a', 'b'") + &twice("'b', 'c'"),
        "'Twice', 'Second'".into(),
    ] {
        let report = case(&list).json("c.toml --check", 0);
        assert_eq!(
            report["fields"],
            json!({ "b": [2.0, 4.0], "c": [4.0, 8.0] })
        );
    }
    case("'Second', 'Twice'").fails("run c.toml --check", 1, "uninitialized");
    case(&(twice("'a', 'b', 'c'") + "'Second'")).fails("run c.toml --check", 1, "`c` not written");
}

#[test]
fn bad_lists_of_vertices_are_refused() {
    let twice = |fields| format!("'Load', 'Apply', {{ name = 'Twice', fields = {{ {fields} }} }}");
    for (list, message) in [
        (String::new(), "a list of 1 to 64"),
        ("{ kind = 'multi' }".into(), "needs a `name`"),
        ("'Load', 'Aply'".into(), "Apply"),
        (twice("inn = 'y'"), "did you mean `in`?"),
        (twice("in = 'v', out = 'z'"), "`v` cannot be both"),
        (twice("in = 'z', out = 'z'"), "connected to one field"),
        (twice("out = 'z'"), "`in` has no data"),
    ] {
        vertices(&list, FIELDS).fails("run c.toml", 2, message);
    }
}

#[test]
#[ignore = "needs clang"]
fn compiled_vertices_share_one_image() {
    let source = "#include <poplar/Vertex.hpp>
using namespace poplar;
struct Sum : Vertex { Input<Vector<int>> x; Output<int> total;
  void compute() { int s = 0; for (int v : x) s += v; *total = s; } };
struct Less : MultiVertex { InOut<Vector<int>> x; Input<int> by;
  void compute(unsigned w) { for (unsigned i = w; i < x.size(); i += 6) x[i] -= *by; } };";
    let case = "sources = ['k.cpp']
vertex = ['Sum', { name = 'Less', fields.by = 'total' }, 'Sum']
fields = { x = { data = [1, 2, 3] }, total = {} }";
    let project = Workspace::new(&[("k.cpp", source), ("c.toml", case)]);
    let report = project.json("c.toml --check", 0);
    assert_eq!(report["fields"], json!({ "x": [-5, -4, -3], "total": -12 }));
}
