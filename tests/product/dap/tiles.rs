//! A case with `tiles` in an editor.

use serde_json::json;

use super::editor::{Editor, assert_contains};
use crate::tiles::SWAP;

const SUPERVISOR: i64 = 7;

#[test]
fn the_launch_chooses_a_tile_and_the_console_switches() {
    let mut editor = Editor::new(&[SWAP[0], ("k.toml", SWAP[1].1)]);
    editor.launch(json!({ "stopOnEntry": true, "tile": 2 }));
    editor.ok("configurationDone", json!({}));
    editor.event("stopped");
    assert_contains(
        &editor.ok("threads", json!({}))["threads"][6]["name"],
        "tile 2, supervisor",
    );
    assert_eq!(editor.value(SUPERVISOR, "x[0]"), "21");

    editor.evaluate(SUPERVISOR, "repl", "goto 130");
    editor.event("stopped");
    assert_eq!(editor.value(SUPERVISOR, "y[0]"), "1");
    editor.evaluate(SUPERVISOR, "repl", "tile 0");
    editor.event("stopped");
    assert_eq!(editor.value(SUPERVISOR, "y[0]"), "21");
    let answer = editor.evaluate(SUPERVISOR, "repl", "who y[1]");
    assert!(
        answer.contains("Tile 2 sent it from 0x50004 at cycle 99"),
        "{answer}"
    );
}
