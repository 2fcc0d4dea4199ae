//! Runs that do not reach their end, and cases that cannot start.

use serde_json::json;

use crate::workspace::Workspace;

#[test]
fn a_fault_names_the_context_cycle_line_address_and_field() {
    // Only worker 3 reads a fourth word, which lies beyond the last byte of memory.
    let body = "get $m0, $WSR
        and $m0, $m0, 3
        ld32 $m1, $mvertex_base, 0
        ld32 $m2, $m1, $m0
        exitz $mzero";
    let fields = "[fields]
        y = { type = 'InOut<Vector<int>>', data = [1, 2, 3], address = 0xe7ff4 }
        z = { type = 'Input<Vector<int>>', data = [1] }";
    let project = Workspace::vertex("multi", body, fields);
    let report = project.json("k.toml", 1);
    for (key, value) in [
        ("kind", json!("INVALID_ADDR")),
        ("context", json!("worker 3")),
        ("cycle", json!(4 * 6 + 3)),
        ("file", json!("k.S")),
        ("line", json!(6)),
        ("address", json!(0xe8000)),
        ("field", json!("y")),
    ] {
        assert_eq!(report["fault"][key], value, "{key}");
    }
    assert_eq!(report["fields"]["y"], json!([1, 2, 3]));
    let report = project
        .ipu("run k.toml")
        .exits(1)
        .says("worker 3")
        .says("cycle 27");
    report
        .says("k.S:6")
        .says("ld32 $m2, $m1, $m0")
        .says("0xe8000 is just past the end of `y`");
}

#[test]
fn an_address_far_from_every_field_is_blamed_on_none() {
    let fields = "[fields]\ny = { type = 'InOut<Vector<int>>', data = [1] }";
    for (code, address) in [
        ("or $m0, $mzero, 12", "0x0000c"),
        ("add $m0, $mzero, -1", "0xffffffff"),
    ] {
        let body = format!("{code}\nldz8 $m1, $m0, 0\nexitz $mzero");
        let project = Workspace::vertex("worker", &body, fields);
        let fault = &project.json("k.toml", 1)["fault"];
        assert_eq!(
            (&fault["kind"], &fault["field"]),
            (&json!("INVALID_ADDR"), &json!(null))
        );
        for command in ["run k.toml", "run k.toml --check"] {
            let note = format!("{address} is far from every field");
            project.ipu(command).exits(1).says(&note);
        }
    }
}

#[test]
fn fields_conflict_only_when_pinned_to_one_bank() {
    let body = "ld32 $m0, $mvertex_base, 0
        ld32 $m1, $mvertex_base, 1
        tapack $m2:3, $m0, $m1, $mzero
        ld2x64pace $a0:1, $a2:3, $m2:3+=, $mzero, 0
        exitz $mzero";
    let fields = |a, b| {
        format!(
            "[fields]\na = {{ type = 'float*', len = 2{a} }}\nb = {{ type = 'float*', len = 2{b} }}"
        )
    };
    Workspace::vertex("worker", body, &fields("", "")).json("k.toml", 0);
    let pinned = fields(", address = 0x60000", ", address = 0x60100");
    let report = Workspace::vertex("worker", body, &pinned).json("k.toml", 1);
    assert_eq!(
        (&report["fault"]["kind"], &report["fault"]["line"]),
        (&json!("CONFLICT"), &json!(6))
    );
}

#[test]
fn floating_point_traps_only_when_asked_to() {
    let body = "f32div $a0, $azero, $azero\nexitz $mzero";
    Workspace::vertex("worker", body, "").json("k.toml", 0);
    let report = Workspace::vertex("worker", body, "fp = ['trap-invalid']").json("k.toml", 1);
    assert_eq!(report["fault"]["kind"], "FP");
}

#[test]
fn an_endless_loop_stops_at_the_limit_and_says_where_each_context_was() {
    let body = "get $m0, $WSR
        and $m0, $m0, 7
        brz $m0, 2f
        1: bri 1b
        2: exitz $mzero";
    let project = Workspace::vertex("multi", body, "max_cycles = 1000");
    let report = project.json("k.toml", 1);
    assert_eq!(
        (&report["cycles"], &report["fault"]["kind"]),
        (&json!(1000), &json!("CYCLE_LIMIT"))
    );
    assert_eq!(
        (&report["fault"]["context"], &report["fault"]["line"]),
        (&json!("worker 1"), &json!(6))
    );
    let report = project
        .ipu("run k.toml --max-cycles 500")
        .exits(1)
        .says("500 cycles");
    report
        .says("k.S:6")
        .says("worker 0 has exited")
        .says("worker 5");
}

#[test]
fn a_run_may_take_exactly_the_limit() {
    for (kind, body, cycles) in [
        ("worker", "nop\nexitz $mzero", 12),
        ("multi", "nop\nexitz $mzero", 17),
        ("supervisor", ".supervisor\nnop\nbr $lr", 7),
    ] {
        let project = Workspace::vertex(kind, body, "");
        assert_eq!(
            project.json(&format!("k.toml --max-cycles {cycles}"), 0)["cycles"],
            cycles
        );
        let report = project.json(&format!("k.toml --max-cycles {}", cycles - 1), 1);
        assert_eq!(report["fault"]["kind"], "CYCLE_LIMIT");
    }
}

#[test]
fn code_that_runs_off_its_end_faults() {
    for (kind, body) in [("worker", "nop"), ("supervisor", ".supervisor\nnop")] {
        let project = Workspace::vertex(kind, body, "max_cycles = 1000000");
        project
            .ipu("run k.toml")
            .exits(1)
            .says("past the end of the code");
    }
}

#[test]
fn an_assembly_error_gives_status_1_and_json() {
    let project = Workspace::vertex("worker", "ad $m0, $m0, 1", "");
    project.ipu("run k.toml").exits(1).says("k.S:3");
    assert_eq!(project.json("k.toml", 1)["diagnostics"][0]["line"], 3);
    let unlinked = Workspace::vertex("worker", "call $lr, missing", "");
    unlinked.ipu("run k.toml").exits(1).says("missing");
}

#[test]
fn a_wrong_case_or_a_missing_file_gives_status_2() {
    let project = Workspace::vertex("worker", "exitz $mzero", "");
    project
        .ipu("run none.toml")
        .exits(2)
        .says("cannot read none.toml");
    project.write("damaged.o", "\x7fELF");
    for (case, message) in [
        ("sources = ['none.S']\nvertex = 'K'", "cannot read none.S"),
        (
            "sources = ['damaged.o']\nvertex = 'K'",
            "cannot read damaged.o",
        ),
        ("sources = ['k.S']\nvertex = 'k'", "did you mean `K`?"),
        ("sources = ['k.S']\nvertx = 'K'", "did you mean `vertex`?"),
        ("sources = ['k.S']\nasm = 1", "no asm statement"),
    ] {
        project.write("c.toml", case);
        let report = project
            .ipu("run c.toml --json")
            .exits(2)
            .says(message)
            .says("c.toml:");
        assert_eq!(report.out, "");
    }
}
