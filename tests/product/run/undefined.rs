//! What a case says about undefined values.

use crate::workspace::Workspace;

/// Parks a register that it never set in `t`, and copies the first word of `y` to its second.
const BODY: &str = "ld32 $m0, $mvertex_base, $mzero, 0
    ld32 $m1, $mvertex_base, $mzero, 1
    st32 $a5, $m0, $mzero, 0
    ld32 $a0, $m1, $mzero, 0
    st32 $a0, $m1, $mzero, 0
    st32 $a0, $m1, $mzero, 1
    exitz $mzero";

fn project(keys: &str, y: &str) -> Workspace {
    let ty = "type = 'Output<Vector<float, ONE_PTR>>'";
    let case = format!("{keys}\n[fields]\nt = {{ {ty}, len = 4 }}\ny = {{ {ty}, {y} }}\n");
    Workspace::vertex("worker", BODY, &case)
}

#[test]
fn a_scratch_field_may_end_undefined_and_unwritten() {
    let run = |keys| project(keys, "data = [1, 2]").ipu("run --check k.toml");
    run("scratch = ['t']").exits(0);
    run("").exits(1).says("4 bytes of `t`").says("$a5");
    run("scratch = ['u']")
        .exits(2)
        .says("`u` is not a writable field");
}

#[test]
fn an_output_without_data_starts_undefined() {
    let report = project("scratch = ['t']", "len = 2").ipu("run --check k.toml");
    report
        .exits(1)
        .says("byte 0 of `y`, an output not yet written")
        .says("k.S:6");
}
