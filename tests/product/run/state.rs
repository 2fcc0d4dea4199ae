//! `[state]`: what the code finds in registers, CSRs, accumulators and weights.

use serde_json::json;

use crate::workspace::Workspace;

const SOURCE: &str = r#"void f(float2 x, float2 y, float2 z, float v, int n) {
  asm("f32v2axpy $azeros, %[x], %[y]\n f32v2axpy %[z], $azeros, $azeros" : [z] "=r"(z) : [x] "r"(x), [y] "r"(y));
  asm("f32v2gina %[z], $azeros, 0" : [z] "=r"(z));
  asm(R"(f32sisoamp $azeros, %[v], $azeros, 48
         f32sisoamp %[z], $azero, $azeros, 48)" : [z] "=r"(z) : [v] "r"(v));
  asm("ld32 %[n], $m5, 0\n f16v2tof32 %[z], $a7" : [n] "=r"(n), [z] "=r"(z));
  asm(".supervisor\n get %[n], $CCCSLOAD\n add %[n], %[n], $m7" : [n] "=r"(n));
}
"#;
const XY: &str = "operands.x = { type = 'float2', data = [1, 2] }
operands.y = { type = 'float2', data = [10, 20] }
operands.z = { type = 'float2' }\n";

fn statement(number: usize, rest: &str) -> Workspace {
    let case = format!("sources = ['f.cpp']\nasm = {number}\n{rest}");
    Workspace::new(&[("f.cpp", SOURCE), ("c.toml", &case)])
}

#[test]
fn tas_is_a_float_that_is_defined_and_costs_nothing() {
    let report = statement(1, &format!("{XY}state.'$TAS' = 3")).json("c.toml --check", 0);
    assert_eq!(report["fields"]["z"], json!([13.0, 26.0]));
    assert_eq!(report["cycles"], 12);
    statement(1, XY).fails("run c.toml --check", 1, "under `[state]`");
}

#[test]
fn a_sweep_reaches_the_state() {
    let rest = "sweep.k = [2, -0.5]\nstate.TAS = '${k}'
expect.fields.z = { formula = '${k} * x[i] + y[i]' }";
    statement(1, &format!("{XY}{rest}")).ok("test c.toml");
}

#[test]
fn a_worker_can_have_its_own_state() {
    let rest = "kind = 'multi'\n[state]\nworker4.AACC = 7\nAACC = { formula = '10 + i' }";
    let z = &statement(2, rest).json("c.toml --check", 0)["fields"]["z"];
    assert_eq!((&z[0], &z[4]), (&json!([10.0, 12.0]), &json!([7.0, 7.0])));
}

#[test]
fn each_row_of_weights_is_a_unit_and_the_rest_stay_unset() {
    let case = |weights| {
        let operands = "v = { type = 'float', data = 10 }\nz = { type = 'float2' }";
        let rest = format!("state.AACC = 0\nstate.CWEI = {weights}\n[operands]\n{operands}");
        statement(3, &rest)
    };
    let report = case("[[2], [3]]").json("c.toml --check", 0);
    assert_eq!(report["fields"]["z"], json!([20.0, 30.0]));
    case("[[2]]").fails("run c.toml --check", 1, "$CWEI_1_0");
}

#[test]
fn registers_take_addresses_and_halves() {
    let rest = "operands.table = { type = 'const int*', data = [5, 6, 7] }\n[state]
m5 = { address = 'table', offset = 2 }\na7 = { type = 'half', data = [0.5, -2] }";
    let report = statement(4, rest).json("c.toml --check", 0);
    assert_eq!(report["fields"], json!({ "n": 7, "z": [0.5, -2.0] }));
}

#[test]
fn the_supervisor_has_state_too() {
    let report = statement(5, "[state]\nCCCSLOAD = 0x100\nm7 = 5").json("c.toml --check", 0);
    assert_eq!(report["fields"]["n"], 0x105);
}

#[test]
fn the_state_outlasts_a_supervisors_launch() {
    let body = ".supervisor\nsetzi $m1, work\nrunall $m1, $m0, 0\nsync 2\nbr $lr
.worker\nwork:\nld32 $m0, $mvertex_base, 0\nuget $a0, $TAS\nst32 $a0, $m0, $m7\nexitz $mzero";
    let own = (0..6).map(|worker| format!("worker{worker}.m7 = {worker}\n"));
    let case = format!(
        "fields.y = {{ type = 'Output<Vector<float, ONE_PTR>>', len = 6 }}
[state]\nTAS = 1.5\nworker2.TAS = 4\n{}",
        own.collect::<String>()
    );
    let report = Workspace::vertex("supervisor", body, &case).json("k.toml --check", 0);
    assert_eq!(report["fields"]["y"], json!([1.5, 1.5, 4.0, 1.5, 1.5, 1.5]));
    for (state, message) in [("FP_CTL = 1", "resets it"), ("m0 = 1", "launch sets $m0")] {
        let case = format!("[state]\n{state}");
        Workspace::vertex("supervisor", body, &case).fails("run k.toml", 2, message);
    }
}

#[test]
fn bad_state_is_refused_with_its_reason() {
    for (state, message) in [
        ("tas = 1", "did you mean `TAS`?"),
        ("weights = 1", "did you mean `CWEI`?"),
        ("'AACC[32]' = 1", "AACC[31]"),
        ("a0 = 1", "$a0 holds `z`"),
        ("sp = 1", "the launch sets"),
        ("mzero = 1", "has no storage"),
        ("COUNT_L = 1", "the hardware sets it"),
        ("FP_CTL = 0x100", "cannot hold 0x100"),
        ("FP_SCL = 1", "needs ipu21"),
        ("FP_ICTL = 1", "only launches"),
        ("supervisor.TAS = 1", "has none"),
        ("worker1.CWEI = 1", "share the weights"),
        ("TAS = [1, 2]", "room for 1 value"),
        ("TAS = { type = 'long long', data = 1 }", "too small"),
        ("TAS = {}", "needs `data`"),
        ("CWEI = [[1, 2, 3, 4, 5, 6, 7, 8, 9]]", "room for 8 values"),
        ("CWEI = { type = 'half', data = [1] }", "whole 32-bit words"),
        ("m5 = { address = 'x' }", "no field `x` with data"),
    ] {
        statement(1, &format!("{XY}[state]\n{state}")).fails("run c.toml", 2, message);
    }
}

#[test]
fn a_part_overrides_the_whole_and_nothing_is_given_twice() {
    let report = statement(2, "[state]\n'AACC[0]' = 7\nAACC = 1").json("c.toml --check", 0);
    assert_eq!(report["fields"]["z"], json!([7.0, 1.0]));
    statement(2, "[state]\nAACC = 0\n'$AACC' = 1").fails("run c.toml", 2, "`$AACC` is given twice");
}
