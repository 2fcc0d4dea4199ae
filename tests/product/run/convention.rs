//! The checker of the calling convention.

use serde_json::Value;

use crate::workspace::Workspace;

const FUNCTION: &str = "function = 'f'";
const SUPERVISOR_FUNCTION: &str = "function = 'f'\nkind = 'supervisor'";
const WORKER: &str = "vertex = 'f'";
const SUPERVISOR: &str = "vertex = 'f'\nkind = 'supervisor'";

/// Each finding as "severity register line". All must be clobbers.
fn clobbers(project: &Workspace) -> Vec<String> {
    let report = project.ipu("run c.toml --check --json").json();
    assert!(report["fault"].is_null(), "{report}");
    let describe = |it: &Value| {
        assert_eq!(it["kind"], "clobber", "{it}");
        format!("{} {} {}", it["severity"], it["field"], it["line"]).replace('"', "")
    };
    let findings = report["findings"].as_array();
    findings
        .unwrap_or_else(|| panic!("{report}"))
        .iter()
        .map(describe)
        .collect()
}

/// Runs `body`, which has a line for each part, from line 1 on.
#[track_caller]
fn assert_finds(case: &str, body: &str, expected: &[&str]) {
    let source = format!(".globl f; f: {}\n", body.replace("; ", "\n"));
    let case = format!("sources = ['f.S']\n{case}");
    let project = Workspace::new(&[("f.S", &source), ("c.toml", &case)]);
    assert_eq!(clobbers(&project), expected, "{body}");
}

#[test]
fn a_function_must_restore_each_preserved_register() {
    for register in ["$m7", "$m8", "$m9", "$a6", "$a7"] {
        // Zero is also what the emulator had there.
        for value in [0, 5] {
            let change = format!("setzi {register}, {value}");
            assert_finds(
                FUNCTION,
                &format!("nop; {change}; br $lr"),
                &[&format!("error {register} 2")],
            );
            let kept = format!(
                "add $sp, $sp, -8; st32 {register}, $sp, 0; {change}; ld32 {register}, $sp, 0; add $sp, $sp, 8; br $lr"
            );
            assert_finds(FUNCTION, &kept, &[]);
        }
    }
    assert_finds(FUNCTION, "setzi $m6, 1; setzi $a5, 1; br $lr", &[]);
    assert_finds(
        FUNCTION,
        "{; nop; setzi $a7, 1; }; br $lr",
        &["error $a7 3"],
    );
    assert_finds(
        SUPERVISOR_FUNCTION,
        "setzi $m8, 1; br $lr",
        &["error $m8 1"],
    );
}

#[test]
fn functions_and_supervisor_vertices_must_restore_the_stack_pointer() {
    for case in [FUNCTION, SUPERVISOR_FUNCTION, SUPERVISOR] {
        assert_finds(
            case,
            "add $sp, $sp, -16; add $sp, $sp, 8; br $lr",
            &["error $sp 2"],
        );
    }
    assert_finds(
        SUPERVISOR,
        "setzi $m7, 1; setzi $m9, 1; br $lr",
        &["warning $m9 2"],
    );
    assert_finds(WORKER, "setzi $m7, 1; setzi $sp, 1; exitz $mzero", &[]);
}

#[test]
fn a_function_answers_for_its_private_helpers() {
    let helper = "g: setzi $m7, 1; br $m5";
    assert_finds(
        FUNCTION,
        &format!("call $m5, g; br $lr; {helper}"),
        &["error $m7 3"],
    );
    assert_finds(
        FUNCTION,
        &format!("mov $m4, $m7; call $m5, g; mov $m7, $m4; br $lr; {helper}"),
        &[],
    );
    assert_finds(FUNCTION, "call $m7, g; br $lr; g: br $m7", &["error $m7 1"]);
}

#[test]
fn a_private_helper_draws_a_warning_only_if_its_caller_loses_something() {
    let finds = |before: &str, helper: &str, expected: &[&str]| {
        let body =
            format!("{before}; call $lr, g; mov $m0, $m7; exitz $mzero; g: {helper}; br $lr");
        assert_finds(WORKER, &body, expected);
    };
    finds("setzi $m7, 3", "setzi $m7, 1", &["warning $m7 5"]);
    finds("nop", "setzi $m7, 1", &[]);
    finds("setzi $m7, 3", "add $m7, $m7, 1", &[]);
    finds("setzi $m8, 3", "setzi $m8, 1", &[]);
    finds(
        "mov $sp, $mworker_base",
        "add $sp, $sp, -8",
        &["warning $sp 5"],
    );
    finds("setzi $m11, 64", "add $m11, $m11, -8", &[]);
}

#[test]
#[ignore = "needs clang"]
fn assembly_that_cpp_calls_must_keep_the_convention() {
    let cpp = "#include <poplar/Vertex.hpp>
extern \"C\" void helper();
struct K : poplar::Vertex { void compute() { helper(); } };";
    for (register, expected) in [("$m8", &["error $m8 2"][..]), ("$m6", &[])] {
        let project = Workspace::new(&[
            ("k.cpp", cpp),
            (
                "h.S",
                &format!(".globl helper\nhelper: setzi {register}, 1\nbr $lr\n"),
            ),
            ("c.toml", "sources = ['k.cpp', 'h.S']\nvertex = 'K'"),
        ]);
        assert_eq!(clobbers(&project), expected);
    }
}
