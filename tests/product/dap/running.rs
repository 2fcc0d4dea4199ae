//! Steps, pauses, faults and the end of a run.

use serde_json::json;

use super::editor::{Editor, assert_contains, list};
use super::{CASE, SOURCE, SUM, WORKER, with_code};

const ENDLESS: &str = "nop\nbri sum";

#[test]
fn steps_go_over_into_out_of_and_back() {
    let mut editor = Editor::at_entry(&SUM);
    editor.break_at(json!([{ "line": 13, "hitCondition": "1" }]));
    editor.go("continue", WORKER);
    for (command, line) in [
        ("stepOut", 15),
        ("next", 16),
        ("stepBack", 19),
        ("stepBack", 18),
        ("stepBack", 15),
        ("stepIn", 18),
        ("stepOut", 16),
    ] {
        assert_eq!(editor.go(command, WORKER)["reason"], "step");
        assert_eq!(editor.line(WORKER), line, "{command}");
    }
}

#[test]
fn granularity_chooses_between_lines_and_instructions() {
    let mut editor = with_code("nop; nop; nop\nexitz $mzero");
    for (command, granularity, cycle) in [
        ("next", "instruction", "6"),
        ("stepIn", "line", "18"),
        ("stepBack", "instruction", "12"),
    ] {
        editor.ok(
            command,
            json!({ "threadId": WORKER, "granularity": granularity }),
        );
        editor.event("stopped");
        assert_eq!(editor.value(WORKER, "$cycle"), cycle);
    }
}

#[test]
fn a_running_case_takes_pauses_and_new_breakpoints() {
    let mut editor = with_code(ENDLESS);
    editor.ok("continue", json!({ "threadId": WORKER }));
    assert_eq!(list(&editor.ok("threads", json!({}))["threads"]).len(), 2);
    editor.refused("stackTrace", json!({ "threadId": WORKER }), "running");
    assert_eq!(editor.go("pause", WORKER)["reason"], "pause");

    editor.ok("continue", json!({ "threadId": WORKER }));
    editor.break_at(json!([{ "line": 3 }]));
    assert_eq!(editor.event("stopped")["reason"], "breakpoint");
    assert_eq!(editor.line(WORKER), 3);
}

#[test]
fn an_endless_step_can_be_paused() {
    let mut editor = with_code("call $lr, spin\nexitz $mzero\nspin: bri spin");
    editor.ok("next", json!({ "threadId": WORKER }));
    assert_eq!(editor.go("pause", WORKER)["reason"], "pause");
}

#[test]
fn a_running_case_can_be_restarted_terminated_and_left() {
    let mut editor = with_code(ENDLESS);
    editor.ok("continue", json!({ "threadId": WORKER }));
    editor.refused(
        "restart",
        json!({ "arguments": { "program": "absent.toml" } }),
        "absent",
    );
    assert_eq!(editor.event("stopped")["reason"], "pause");
    editor.ok("continue", json!({ "threadId": WORKER }));
    editor.ok("terminate", json!({}));
    editor.event("terminated");
    editor.ok("restart", json!({}));
    while editor.event("stopped")["reason"] != "entry" {}
    editor.ok("continue", json!({ "threadId": WORKER }));
    editor.close_input();
    assert_eq!(editor.status(), Some(0));
}

#[test]
fn a_fault_stops_before_its_bundle_and_an_edit_gets_past_it() {
    let mut editor = with_code("setzi $m0, 2\nld32 $m1, $m0, 0\ntrap 3\nexitz $mzero");
    editor.ok("setExceptionBreakpoints", json!({ "filters": [] }));
    assert_eq!(editor.go("continue", WORKER)["reason"], "exception");
    assert_eq!(editor.line(WORKER), 3);
    let info = editor.ok("exceptionInfo", json!({ "threadId": WORKER }));
    assert_eq!(info["exceptionId"], "INVALID_ADDR");
    assert_contains(&info["details"]["stackTrace"], "ld32 $m1, $m0, 0");

    editor.ok(
        "setExpression",
        json!({ "expression": "$m0", "value": "0x60000" }),
    );
    assert_contains(&editor.go("continue", WORKER)["text"], "trap 3");
    assert_eq!(editor.finish(), 1);
}

#[test]
fn going_on_from_a_fault_ends_the_session() {
    let mut editor = with_code("ld32 $m1, $mzero, 0");
    editor.ok("setExceptionBreakpoints", json!({ "filters": [] }));
    assert_eq!(editor.go("continue", WORKER)["description"], "INVALID_ADDR");
    assert_eq!(editor.finish(), 1);
}

#[test]
fn findings_stop_unless_their_filter_is_off() {
    let source = SOURCE.replace("$m2, 3", "$m2, 4");
    let mut editor = Editor::at_entry(&[("k.S", &source), ("k.toml", CASE)]);
    assert_eq!(editor.go("continue", WORKER)["reason"], "exception");
    let info = editor.ok("exceptionInfo", json!({ "threadId": WORKER }));
    assert_eq!(info["exceptionId"], "out-of-bounds");
    assert_eq!(
        (editor.line(WORKER), editor.value(WORKER, "$total")),
        (13, "25".into())
    );
    editor.go("reverseContinue", WORKER);
    editor.ok("setExceptionBreakpoints", json!({ "filters": [] }));
    assert_eq!(editor.finish(), 1);
}

#[test]
fn an_unexpected_result_stops_at_the_end() {
    let case = CASE.replace("15, 20", "16, 20");
    let mut editor = Editor::at_entry(&[("k.S", SOURCE), ("k.toml", &case)]);
    assert_eq!(editor.go("continue", WORKER)["description"], "mismatch");
    editor.go("stepBack", WORKER);
    assert_eq!(editor.line(WORKER), 16);
    assert_eq!(editor.go("continue", WORKER)["description"], "mismatch");
    assert_eq!(editor.finish(), 1);
}

#[test]
fn the_end_of_a_good_run_stops_on_request() {
    let mut editor = Editor::at_entry(&SUM);
    editor.ok("setExceptionBreakpoints", json!({ "filters": ["end"] }));
    assert_contains(&editor.go("continue", WORKER)["text"], "after 114 cycles");
    assert_eq!(editor.finish(), 0);
}
