//! The order of requests, dialects, and bad input.

use serde_json::json;

use super::editor::{Editor, assert_contains, list};
use super::{CASE, SOURCE, SUM, WORKER};
use crate::workspace::Workspace;

#[test]
fn help_has_an_example() {
    let help = Workspace::new(&[]).ok("dap --help").out;
    assert!(help.contains(r#""request": "launch""#), "{help}");
}

#[test]
fn a_run_reports_as_ipu_run_does() {
    let mut editor = Editor::new(&SUM);
    editor.launch(json!({}));
    editor.ok("configurationDone", json!({}));
    let report = editor.output("y = [5, 10, 15, 20]");
    assert_contains(&report["output"], "114 cycles");
    assert_eq!(editor.event("exited")["exitCode"], 0);
    editor.event("terminated");
    editor.ok("disconnect", json!({}));
    assert_eq!(editor.status(), Some(0));
}

#[test]
fn breakpoints_and_configuration_may_come_before_the_launch() {
    let mut editor = Editor::new(&SUM);
    editor.ok("initialize", json!({}));
    let pending = &editor.break_at(json!([{ "line": 17 }]))[0];
    assert_eq!(pending["verified"], false);
    editor.ok("configurationDone", json!(null));
    editor.ok("launch", json!({ "program": "k.toml" }));
    let bound = &editor.event("breakpoint")["breakpoint"];
    assert_eq!((&bound["id"], &bound["line"]), (&pending["id"], &json!(18)));
    assert_eq!(bound["verified"], true);
    let stop = editor.event("stopped");
    assert_eq!(stop["hitBreakpointIds"], json!([pending["id"]]));
}

#[test]
fn lines_may_start_at_zero_and_paths_may_be_uris() {
    let case = CASE.replace("k.S", "k é.S");
    let mut editor = Editor::new(&[("k é.S", SOURCE), ("k.toml", &case)]);
    let dialect = json!({ "linesStartAt1": false, "columnsStartAt1": false, "pathFormat": "uri" });
    editor.ok("initialize", dialect);
    let [program, path] =
        ["k.toml", "k%20%C3%A9.S"].map(|it| format!("file://{}", editor.path(it)));
    editor.ok("launch", json!({ "program": program }));
    let breakpoints = json!({ "source": { "path": path }, "breakpoints": [{ "line": 9 }] });
    assert_eq!(
        editor.ok("setBreakpoints", breakpoints)["breakpoints"][0]["line"],
        9
    );
    editor.ok("configurationDone", json!({}));
    editor.event("stopped");
    let frame = &editor.frames(WORKER)[0];
    assert_eq!((&frame["line"], &frame["column"]), (&json!(9), &json!(0)));
    assert_eq!(frame["source"]["path"], path);
    assert_eq!(editor.value(WORKER, "$cycle"), "12");
}

#[test]
fn a_failed_launch_says_why_and_may_be_tried_again() {
    let mut editor = Editor::new(&[("k.S", ".globl sum\nsum: frob $m0\n"), ("k.toml", CASE)]);
    editor.ok("initialize", json!({}));
    for (arguments, message) in [
        (json!({}), "missing field `program`"),
        (json!({ "program": "absent.toml" }), "absent.toml"),
        (json!({ "program": "k.S" }), "must be a case file"),
        (
            json!({ "program": "k.toml", "target": "gpu" }),
            "wrong `target`",
        ),
        (json!({ "program": "k.toml", "maxCycles": 0 }), "nonzero"),
        (json!({ "program": "k.toml" }), "k.S:2: "),
    ] {
        editor.refused("launch", arguments, message);
    }
    editor.output("frob");
    std::fs::write(editor.path("k.S"), SOURCE).unwrap();
    editor.ok("launch", json!({ "program": "k.toml" }));
    editor.refused("launch", json!({ "program": "k.toml" }), "already");
}

#[test]
fn restart_builds_again_and_keeps_the_breakpoints() {
    let mut editor = Editor::at_entry(&SUM);
    editor.break_at(json!([{ "line": 15 }]));
    editor.go("continue", WORKER);
    assert_eq!(editor.value(WORKER, "$total"), "20");

    std::fs::write(editor.path("k.S"), "frob").unwrap();
    editor.refused("restart", json!({}), "frob");
    assert_eq!(editor.value(WORKER, "$total"), "20");

    std::fs::write(editor.path("k.S"), SOURCE.replace("bump 5", "bump BY")).unwrap();
    let launch = json!({ "program": "k.toml", "defines": ["BY=6"] });
    editor.ok("restart", json!({ "arguments": launch }));
    assert_eq!(editor.event("stopped")["reason"], "breakpoint");
    assert_eq!(editor.value(WORKER, "$total"), "24");
}

#[test]
fn bad_requests_are_refused() {
    let mut editor = Editor::new(&SUM);
    for command in ["continue", "pause", "stackTrace", "restart"] {
        editor.refused(command, json!({ "threadId": 1 }), "no case is launched");
    }
    editor.launch(json!({ "stopOnEntry": true }));
    editor.ok("configurationDone", json!({}));
    editor.event("stopped");
    let far = json!({ "memoryReference": "0x0", "offset": -1, "count": 1 });
    let many = json!({ "memoryReference": "0x4c000", "instructionCount": 4_000_000_000u32 });
    for (command, arguments, message) in [
        ("frobnicate", json!({}), "does not serve"),
        ("next", json!(3), "must be an object"),
        ("next", json!({ "threadId": "one" }), "wrong arguments"),
        ("next", json!({ "threadId": 8 }), "no thread 8"),
        ("scopes", json!({ "frameId": i64::MIN }), "no frame"),
        (
            "variables",
            json!({ "variablesReference": 0 }),
            "no variables",
        ),
        ("evaluate", json!({ "expression": "absent" }), "absent"),
        (
            "exceptionInfo",
            json!({ "threadId": 1 }),
            "not an exception",
        ),
        ("source", json!({ "sourceReference": 99 }), "no source"),
        (
            "setExceptionBreakpoints",
            json!({ "filters": ["all"] }),
            "findings",
        ),
        ("readMemory", far, "not an address"),
        (
            "writeMemory",
            json!({ "memoryReference": "0x60000", "data": "?" }),
            "base 64",
        ),
        (
            "writeMemory",
            json!({ "memoryReference": "4", "data": "AA==" }),
            "memory",
        ),
        ("disassemble", many, "the most is"),
    ] {
        editor.refused(command, arguments, message);
    }
    assert_eq!(editor.finish(), 0);
}

#[test]
fn the_adapter_carries_on_after_malformed_messages() {
    let mut editor = Editor::at_entry(&SUM);
    for (bytes, message) in [
        (&b"hello\r\n"[..], "expected a Content-Length"),
        (b"\xff\xfe\r\n\r\n", "expected a Content-Length"),
        (b"Content-Length: -1\r\n\r\n", "must be a number"),
        (b"Content-Length: 99999999999\r\n\r\n{}", "must be a number"),
        (b"Content-Length: 3\r\n\r\n{\"seq\": 1}", "not valid JSON"),
        (b"Content-Length: 2\r\n\r\n{}", "needs a number `seq`"),
        (
            b"Content-Length: 7\r\n\r\n[1,\"a\"]",
            "needs a number `seq`",
        ),
    ] {
        editor.write(bytes);
        editor.output(message);
        assert_eq!(list(&editor.ok("threads", json!([]))["threads"]).len(), 2);
    }
    editor.write("Content-Length: 50\r\n\r\n{");
    editor.close_input();
    editor.output("ended inside a message");
    assert_eq!(editor.status(), Some(0));
}
