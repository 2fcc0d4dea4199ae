//! C++ variables in an editor.

use serde_json::json;

use super::WORKER;
use super::editor::{Editor, assert_contains, named};
use crate::cpp::values::{KINDS, SOURCE, line};

#[test]
#[ignore = "needs clang"]
fn variables_expand_and_can_be_set_and_watched() {
    let mut editor = Editor::at_entry(&[("k.cpp", SOURCE), ("k.toml", KINDS)]);
    let source = json!({ "path": editor.path("k.cpp") });
    let breakpoints = |lines| json!({ "source": source, "breakpoints": lines });
    editor.ok(
        "setBreakpoints",
        breakpoints(json!([{ "line": line("CALL") }])),
    );
    editor.go("continue", WORKER);
    editor.ok("setBreakpoints", breakpoints(json!([])));

    let locals = editor.scope(WORKER, "Locals");
    let mut parent = locals.clone();
    for name in ["first", "next", "corners", "[1]"] {
        parent = named(&editor.variables(&parent), name)["variablesReference"].take();
    }
    let y = named(&editor.variables(&parent), "y");
    assert_eq!([&y["value"], &y["type"]], ["7", "float"]);
    let set = json!({ "variablesReference": parent, "name": "y", "value": "tenth * 10" });
    assert_eq!(editor.ok("setVariable", set)["value"], "1");
    assert_eq!(
        editor.evaluate(WORKER, "hover", "last.corners[1]"),
        "{x = 6, y = 1}"
    );
    assert_eq!(
        named(&editor.variables(&locals), "wild")["variablesReference"],
        0
    );

    let arguments = editor.scope(WORKER, "Arguments");
    let this = named(&editor.variables(&arguments), "this");
    let x = named(&editor.variables(&this["variablesReference"]), "x");
    assert_eq!(
        (&x["value"], &x["indexedVariables"]),
        (&json!("{1, 2.5, 4}"), &json!(3))
    );

    let wanted = json!({ "variablesReference": locals, "name": "total" });
    let id = editor.ok("dataBreakpointInfo", wanted)["dataId"].take();
    editor.ok(
        "setDataBreakpoints",
        json!({ "breakpoints": [{ "dataId": id }] }),
    );
    for change in ["0 -> 10", "10 -> 21", "21 -> 33"] {
        assert_contains(
            &editor.go("continue", WORKER)["text"],
            &format!("total: {change}"),
        );
    }
    editor.ok("continue", json!({ "threadId": WORKER }));
    editor.output("the call that holds `total` is not under way");
    assert_eq!(editor.event("breakpoint")["reason"], "removed");
}
