//! Frames, variables, memory, code and the console.

use serde_json::{Value, json};

use super::editor::{Editor, assert_contains, list, named};
use super::{SUM, WORKER, with_code};

fn at_line(line: u32) -> Editor {
    let mut editor = Editor::at_entry(&SUM);
    editor.break_at(json!([{ "line": line }]));
    editor.go("continue", WORKER);
    editor
}

fn column(items: &[Value], key: &str) -> Vec<Value> {
    items.iter().map(|item| item[key].clone()).collect()
}

#[test]
fn frames_are_the_macro_chain() {
    let mut editor = at_line(12);
    let frames = editor.frames(WORKER);
    assert_eq!(column(&frames, "line"), [4, 12]);
    assert_contains(&frames[0]["name"], "bump");
    assert_eq!(frames[1]["source"]["path"], editor.path("k.S"));
    let page = editor.ok(
        "stackTrace",
        json!({ "threadId": WORKER, "startFrame": 1, "levels": 5 }),
    );
    assert_eq!(
        page,
        json!({ "stackFrames": [frames[1]], "totalFrames": 2 })
    );
    assert_contains(&editor.frames(7)[0]["name"], "sync");
}

#[test]
fn every_scope_lists_its_variables() {
    let mut editor = at_line(15);
    for scope in ["CSRs", "Accumulators", "Weights"] {
        let reference = editor.scope(WORKER, scope);
        assert!(!editor.variables(&reference).is_empty(), "{scope}");
    }
    let registers = editor.scope(WORKER, "Registers");
    assert_eq!(
        named(&editor.variables(&registers), "$total ($m1)")["value"],
        "20"
    );
    let barrel = editor.scope(WORKER, "Barrel");
    let barrel = editor.variables(&barrel);
    assert_eq!(named(&barrel, "cycle")["value"], "90");
    assert_contains(&named(&barrel, "slot 0")["value"], "worker 0");
}

#[test]
fn a_field_comes_in_pages() {
    let mut editor = at_line(15);
    let fields = editor.scope(WORKER, "Fields");
    let y = named(&editor.variables(&fields), "y");
    assert_eq!(
        (&y["indexedVariables"], &y["memoryReference"]),
        (&json!(4), &json!("0x60000"))
    );
    let mut page = |mut arguments: Value| {
        arguments["variablesReference"] = y["variablesReference"].clone();
        column(
            &list(&editor.ok("variables", arguments)["variables"]),
            "value",
        )
    };
    assert_eq!(
        page(json!({ "filter": "indexed", "start": 1, "count": 2 })),
        ["10", "15"]
    );
    assert_eq!(
        page(json!({ "start": 3, "count": 100, "format": { "hex": true } })),
        ["0x14"]
    );
    assert!(page(json!({ "filter": "named" })).is_empty());
    assert!(page(json!({ "start": u64::MAX })).is_empty());
}

#[test]
fn a_set_register_changes_the_run() {
    let mut editor = at_line(13);
    let registers = editor.scope(WORKER, "Registers");
    editor.variables(&registers);
    let set = json!({ "variablesReference": registers, "name": "$total ($m1)", "value": "6 * 7" });
    assert_eq!(editor.ok("setVariable", set)["value"], "42");
    editor.go("continue", WORKER);
    assert_eq!(editor.value(WORKER, "y[0]"), "42");
    assert_eq!(editor.value(WORKER, "$total"), "47");
}

#[test]
fn memory_is_read_and_written_up_to_its_edges() {
    let mut editor = at_line(15);
    let mut read = |address: &str, offset: i32, count: u64| {
        let arguments = json!({ "memoryReference": address, "offset": offset, "count": count });
        let body = editor.ok("readMemory", arguments);
        (
            list(&json!([body["data"], body["unreadableBytes"]])),
            body["address"].clone(),
        )
    };
    assert_eq!(
        read("0x60000", 4, 6),
        (vec![json!("CgAAAA8A"), json!(0)], json!("0x60004"))
    );
    // The memory of a Mk2 tile is 624 KiB from 0x4c000.
    assert_eq!(read("0x4c000", -8, 16).0, [json!(""), json!(8)]);
    assert_eq!(read("0xe8000", 8, 16).0, [json!(""), json!(16)]);
    assert_eq!(read("0xe8000", -3, 16).0[1], 13);

    editor.ok(
        "writeMemory",
        json!({ "memoryReference": "0x60008", "data": "AQE=" }),
    );
    assert_eq!(editor.value(WORKER, "y[2]"), "257");
    let partial = json!({ "memoryReference": "0xe7fff", "data": "AQE=", "allowPartial": true });
    assert_eq!(editor.ok("writeMemory", partial)["bytesWritten"], 1);
}

#[test]
fn disassembly_has_as_many_rows_as_were_asked_for() {
    let mut editor = Editor::at_entry(&SUM);
    let entry = &editor.frames(WORKER)[0]["instructionPointerReference"];
    let arguments =
        json!({ "memoryReference": entry, "instructionOffset": -50, "instructionCount": 100 });
    let rows = list(&editor.ok("disassemble", arguments)["instructions"]);
    assert_eq!(rows.len(), 100);
    assert_eq!(
        (&rows[50]["address"], &rows[50]["symbol"]),
        (entry, &json!("sum"))
    );
    assert_eq!(column(&rows[50..54], "line"), [8, 9, 10, 4]);
    assert_contains(&rows[52]["instruction"], "setzi $m2, 3");
    assert_eq!(rows[0]["presentationHint"], "invalid");
}

#[test]
fn a_built_in_source_is_served_and_takes_breakpoints() {
    let mut editor =
        with_code("ld32 $m0, $mvertex_base, 0\nsetzi $a0, 1\ncall $lr, __st16f\nexitz $mzero");
    editor.ok(
        "setFunctionBreakpoints",
        json!({ "breakpoints": [{ "name": "__st16f" }] }),
    );
    editor.go("continue", WORKER);
    let frame = &editor.frames(WORKER)[0];
    let (source, line) = (&frame["source"], frame["line"].as_u64().unwrap());
    assert_eq!(
        (source.get("path"), &source["name"]),
        (None, &json!("store_half.S"))
    );
    let text = editor.ok(
        "source",
        json!({ "sourceReference": source["sourceReference"] }),
    );
    assert_eq!(
        text["content"],
        include_str!("../../../asm/src/routines/store_half.S")
    );
    editor.ok(
        "setBreakpoints",
        json!({ "source": source, "breakpoints": [{ "line": line + 2 }] }),
    );
    editor.go("continue", WORKER);
    assert_eq!(editor.line(WORKER), line + 2);
}

#[test]
fn the_console_takes_expressions_assignments_and_commands() {
    let mut editor = at_line(15);
    assert_eq!(editor.evaluate(WORKER, "repl", "y[3] + 1"), "21");
    assert_contains(
        &editor.evaluate(WORKER, "repl", "info barrel").into(),
        "worker 0",
    );
    // The store of the second turn is the eighth instruction.
    assert_contains(
        &editor.evaluate(WORKER, "repl", "who y[1]").into(),
        "cycle 42",
    );
    editor.event("stopped");
    editor.evaluate(WORKER, "repl", "goto 42");
    editor.event("continued");
    editor.event("stopped");
    assert_eq!(editor.line(WORKER), 13);
    assert_eq!(editor.evaluate(WORKER, "repl", "$total = 9"), "9");
    editor.evaluate(WORKER, "repl", "set $total = $total + 2");
    assert_eq!(editor.value(WORKER, "$total"), "11");
    for (line, message) in [
        ("absent", "absent"),
        ("quit", "terminal"),
        ("whatis", "usage"),
    ] {
        editor.refused(
            "evaluate",
            json!({ "expression": line, "context": "repl" }),
            message,
        );
    }
    // A hover never runs a command.
    editor.refused(
        "evaluate",
        json!({ "expression": "continue", "context": "hover" }),
        "continue",
    );
}

#[test]
fn the_threads_are_those_that_run_the_vertex() {
    let case = "sources = ['k.S']\nvertex = 'v'\nlaunch.position = 3";
    let files = [("k.S", ".globl v\nv: nop\nexitz $mzero"), ("k.toml", case)];
    let threads = super::editor::Editor::at_entry(&files).ok("threads", json!({}));
    assert_eq!(
        threads["threads"][0],
        json!({ "id": 4, "name": "worker 3" })
    );
}
