//! Breakpoints of every kind.

use serde_json::{Value, json};

use super::editor::{Editor, assert_contains, list, named};
use super::{SUM, WORKER};

fn set(editor: &mut Editor, command: &str, breakpoints: Value) -> Vec<Value> {
    list(&editor.ok(command, json!({ "breakpoints": breakpoints }))["breakpoints"])
}

#[test]
fn a_breakpoint_on_the_first_instruction_stops() {
    let mut editor = Editor::new(&SUM);
    editor.launch(json!({}));
    set(
        &mut editor,
        "setFunctionBreakpoints",
        json!([{ "name": "sum" }]),
    );
    editor.ok("configurationDone", json!({}));
    assert_eq!(editor.event("stopped")["reason"], "function breakpoint");
    assert_eq!(editor.line(WORKER), 8);
    assert_eq!(editor.finish(), 0);
}

#[test]
fn conditions_and_hit_counts_choose_the_turn() {
    let mut editor = Editor::at_entry(&SUM);
    let third = json!({ "line": 14, "hitCondition": "3" });
    editor.break_at(json!([{ "line": 13, "condition": "$total == 10" }, third]));
    editor.go("continue", WORKER);
    assert_eq!(
        (editor.line(WORKER), editor.value(WORKER, "$total")),
        (13, "10".into())
    );
    // Sending a breakpoint again does not reset its count.
    editor.break_at(json!([third]));
    editor.go("continue", WORKER);
    assert_eq!(
        (editor.line(WORKER), editor.value(WORKER, "$total")),
        (14, "15".into())
    );
    assert_eq!(editor.finish(), 0);
}

#[test]
fn a_wrong_breakpoint_is_unverified_and_spares_the_others() {
    let mut editor = Editor::at_entry(&SUM);
    let lines = editor.break_at(json!([
        { "line": 99 },
        { "line": 9, "hitCondition": "often" },
        { "line": 9, "condition": "1 +" },
        { "line": 10, "condition": " " },
    ]));
    let verified: Vec<_> = lines.iter().map(|it| &it["verified"]).collect();
    assert_eq!(verified, [false, false, false, true]);
    assert_contains(&lines[0]["message"], "no code");
    let functions = set(
        &mut editor,
        "setFunctionBreakpoints",
        json!([{ "name": "leef" }]),
    );
    assert_contains(&functions[0]["message"], "did you mean `leaf`");
    let data = set(
        &mut editor,
        "setDataBreakpoints",
        json!([{ "dataId": "y" }]),
    );
    assert_contains(&data[0]["message"], "not a `dataId`");
    let elsewhere = json!({ "source": { "path": editor.path("k.toml") }, "lines": [1] });
    let elsewhere = editor.ok("setBreakpoints", elsewhere);
    assert_contains(
        &elsewhere["breakpoints"][0]["message"],
        "no code of this case",
    );
    editor.go("continue", WORKER);
    assert_eq!(editor.line(WORKER), 10);
}

#[test]
fn an_instruction_breakpoint_takes_an_offset() {
    let mut editor = Editor::at_entry(&SUM);
    let entry = &editor.frames(WORKER)[0]["instructionPointerReference"];
    let breakpoints = json!([{ "instructionReference": entry, "offset": 8 }]);
    assert_eq!(
        set(&mut editor, "setInstructionBreakpoints", breakpoints)[0]["line"],
        10
    );
    assert_eq!(
        editor.go("continue", WORKER)["reason"],
        "instruction breakpoint"
    );
    assert_eq!(editor.line(WORKER), 10);
}

#[test]
fn a_data_breakpoint_stops_in_both_directions() {
    let mut editor = Editor::at_entry(&SUM);
    let fields = editor.scope(WORKER, "Fields");
    let y = named(&editor.variables(&fields), "y")["variablesReference"].clone();
    editor.variables(&y);
    let info = editor.ok(
        "dataBreakpointInfo",
        json!({ "variablesReference": y, "name": "[2]" }),
    );
    assert_eq!(info["description"], "y[2]");
    let watch = set(
        &mut editor,
        "setDataBreakpoints",
        json!([{ "dataId": info["dataId"] }]),
    );
    editor.break_at(json!([{ "line": 16 }]));

    let stop = editor.go("continue", WORKER);
    assert_eq!(stop["reason"], "data breakpoint");
    assert_eq!(stop["hitBreakpointIds"], json!([watch[0]["id"]]));
    assert_contains(&stop["text"], "worker 0 writes y[2]");
    assert_eq!(editor.value(WORKER, "y[2]"), "15");
    assert_eq!(editor.go("continue", WORKER)["reason"], "breakpoint");
    assert_eq!(
        editor.go("reverseContinue", WORKER)["reason"],
        "data breakpoint"
    );
    assert_eq!(
        (editor.line(WORKER), editor.value(WORKER, "$total")),
        (13, "15".into())
    );
    assert_eq!(editor.go("reverseContinue", WORKER)["reason"], "entry");
}

#[test]
fn a_data_breakpoint_may_be_a_register_or_some_bytes() {
    for (place, total) in [
        (json!({ "name": "$m3" }), "20"),
        (
            json!({ "name": "0x60005", "asAddress": true, "bytes": 2 }),
            "10",
        ),
    ] {
        let mut editor = Editor::at_entry(&SUM);
        let id = &editor.ok("dataBreakpointInfo", place)["dataId"];
        set(&mut editor, "setDataBreakpoints", json!([{ "dataId": id }]));
        assert_eq!(editor.go("continue", WORKER)["reason"], "data breakpoint");
        assert_eq!(editor.value(WORKER, "$total"), total);
        let nothing = editor.ok("dataBreakpointInfo", json!({ "name": "absent" }));
        assert_eq!(nothing.get("dataId"), Some(&Value::Null));
    }
}

#[test]
fn without_debugging_nothing_stops() {
    let mut editor = Editor::new(&SUM);
    editor.launch(json!({ "noDebug": true, "stopOnEntry": true }));
    editor.break_at(json!([{ "line": 13 }]));
    editor.ok("configurationDone", json!({}));
    assert_eq!(editor.event("exited")["exitCode"], 0);
}

#[test]
#[ignore = "needs clang"]
fn a_line_of_cpp_takes_a_breakpoint() {
    let source = "void count(int *y, int n) {\n  for (int i = 0; i < n; ++i)\n    y[i] = i + 1;\n}";
    let case = "sources = ['k.cpp']\nfunction = 'count'\noptimize = 0
        arguments = { y.len = 3, n.data = 3 }";
    let mut editor = Editor::at_entry(&[("k.cpp", source), ("k.toml", case)]);
    let source = json!({ "path": editor.path("k.cpp") });
    let breakpoints = json!([{ "line": 3, "hitCondition": "3" }]);
    let request = json!({ "source": source, "breakpoints": breakpoints });
    editor.ok("setBreakpoints", request);
    editor.go("continue", WORKER);
    assert_eq!(editor.line(WORKER), 3);
    assert_eq!(editor.value(WORKER, "y[1]"), "2");
    assert_eq!(editor.value(WORKER, "y[2]"), "0");
}
