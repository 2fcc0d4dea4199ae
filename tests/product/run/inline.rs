//! Inline `asm` statements.

use serde_json::json;

use crate::workspace::Workspace;

const SOURCE: &str = r#"void f(int *out, int n, float x) {
  int sum;
  asm("add %0, %1, %2" : "=r"(sum) : "r"(n), "i"(STEP));
  asm volatile(R"(
      f32add %[x], %[x], %[x]
      st32step %[n], $mzero, %[out]+=, 1
      st32step %[n], $mzero, %[out]+=, 1
    )" : [out] "+r"(out), [x] "+r"(x) : [n] "r"(n) : "memory");
  asm volatile(".supervisor\n add %0, %0, 1\n" : "+r"(n));
}
"#;

const STORE: &str = "out = { type = 'int*', len = 3 }\nx = { type = 'float', data = 1.5 }\n";
const N: &str = "n = { type = 'int', data = -7 }\n";

fn statement(number: usize, operands: &str) -> Workspace {
    let case = format!("sources = ['f.cpp']\nasm = {number}\n[operands]\n{operands}");
    Workspace::new(&[("f.cpp", SOURCE), ("c.toml", &case)])
}

#[test]
fn a_statement_runs_alone_and_counts_its_own_slots() {
    let project = statement(2, &format!("{STORE}{N}"));
    let report = project.json("c.toml", 0);
    assert_eq!(report["fields"], json!({ "out": [-7, -7, 0], "x": 3.0 }));
    assert_eq!(
        (&report["cycles"], &report["contexts"][0]["issues"]),
        (&json!(18), &json!(3))
    );
    project
        .ipu("run c.toml")
        .exits(0)
        .prints("C++ around it was not run");
}

#[test]
fn operands_go_by_position_and_constants_come_from_the_case() {
    let operands =
        "0 = { type = 'int' }\n1 = { type = 'short', data = -5 }\n2 = { type = 'int', data = 3 }";
    assert_eq!(
        statement(1, operands).json("c.toml", 0)["fields"],
        json!({ "0": -2 })
    );
}

#[test]
fn a_supervisor_statement_counts_its_own_cycles() {
    let report = statement(3, "0 = { type = 'int', data = 1 }").json("c.toml", 0);
    assert_eq!(
        (&report["fields"]["0"], &report["cycles"]),
        (&json!(2), &json!(1))
    );
}

#[test]
fn operands_must_match_the_statement() {
    statement(2, STORE)
        .ipu("run c.toml")
        .exits(2)
        .says("operand `n`");
    let blank = format!("{STORE}n = {{ type = 'int' }}");
    statement(2, &blank)
        .ipu("run c.toml")
        .exits(2)
        .says("needs `data`");
    let misspelt = format!("{STORE}nn = {{ type = 'int', data = 1 }}");
    statement(2, &misspelt)
        .ipu("run c.toml")
        .exits(2)
        .says("did you mean `n`?");
    let span = format!("{}{N}", STORE.replace("int*", "InOut<Vector<int>>"));
    statement(2, &span)
        .ipu("run c.toml")
        .exits(2)
        .says("a pointer");
    statement(4, "")
        .ipu("run c.toml")
        .exits(2)
        .says("asm = 4")
        .says("statements 1 to 3");
}

#[test]
fn a_fault_points_into_the_cpp_file() {
    let operands = format!(
        "{}{N}",
        STORE.replace("len = 3", "len = 1, address = 0xe7ffc")
    );
    let fault = statement(2, &operands).json("c.toml", 1)["fault"].take();
    assert_eq!(
        (&fault["file"], &fault["line"]),
        (&json!("f.cpp"), &json!(7))
    );
    assert_eq!(fault["field"], "out");
}
