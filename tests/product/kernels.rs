//! The cases of the kernels and examples pass on the fast engine too. `tests/cases.rs` runs them
//! under the checkers, on the strict one.

use std::process::Command;

use serde_json::Value;

#[test]
fn every_case_passes_on_the_fast_engine_with_its_cycles_pinned() {
    let output = Command::new(env!("CARGO_BIN_EXE_ipu"))
        .args(["test", "--no-check", "--json", "kernels/asm"])
        .args(["examples/axpy", "examples/tally"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    for case in report["cases"].as_array().unwrap() {
        assert_eq!(case["status"], "passed", "{case}");
        assert_eq!(case["warnings"], Value::Array(Vec::new()), "{case}");
        for point in case["points"].as_array().unwrap() {
            assert_eq!(point["expected_cycles"], point["cycles"], "{case}");
        }
    }
    assert!(output.status.success());
}
