//! Each mistake between tiles fails the run, and names both tiles, their cycles and their lines.

use serde_json::{Value, json};

use super::{FIELDS, RECEIVE, SEND, rows};
use crate::workspace::Workspace;

/// `sides` has the tile, the cycle and the line of each part. Nothing is expected of the outputs.
#[track_caller]
fn assert_mishap(workspace: &Workspace, kind: &str, sides: [[u32; 3]; 2], cure: &str) {
    let finished = workspace.fails(
        "run k.toml --json --max-cycles 1000",
        1,
        &format!("error: {kind}: "),
    );
    let report = finished.json();
    let mut all = report["mishaps"].as_array().unwrap().iter();
    let mishap = all.find(|it| it["kind"] == kind).unwrap();
    let side = |it: &Value| json!([it["tile"], it["cycle"], it["line"]]);
    assert_eq!(
        json!([side(&mishap["at"]), side(&mishap["other"])]),
        json!(sides)
    );
    let mut finished = finished.says(cure);
    for [tile, cycle, line] in sides {
        finished = (finished
            .says(&format!("tile {tile}"))
            .says(&format!("cycle {cycle}")))
        .says(&format!("--> k.S:{line}:"));
    }
    let case = workspace.text("k.toml");
    workspace
        .ipu("test k.toml --bless --max-cycles 1000")
        .exits(1)
        .prints(kind);
    assert_eq!(workspace.text("k.toml"), case);
}

#[test]
fn a_lost_word() {
    let late = rows(SEND, &RECEIVE.replace("12", "13"), FIELDS);
    assert_mishap(
        &late,
        "lost-word",
        [[2, 71, 8], [0, 98, 5]],
        "1 cycle earlier",
    );
    let early = rows(SEND, &RECEIVE.replace("12", "10"), FIELDS);
    assert_mishap(
        &early,
        "lost-word",
        [[2, 68, 8], [0, 98, 5]],
        "2 cycles later",
    );
}

#[test]
fn a_doubled_word() {
    // The pointer goes back to the start in the cycle in which the third word is written.
    let row = RECEIVE.replace("delay 51", "delaypic 49, 0, 0; delay 9");
    let workspace = rows(SEND, &row, FIELDS);
    assert_mishap(
        &workspace,
        "doubled-word",
        [[2, 124, 8], [0, 100, 5]],
        "set the pointer",
    );
}

#[test]
fn a_wrong_direction() {
    let workspace = rows(&SEND.replace("0, 1", "0, 2"), RECEIVE, FIELDS);
    assert_mishap(
        &workspace,
        "wrong-direction",
        [[2, 122, 8], [0, 98, 5]],
        "direction 1",
    );
}

#[test]
fn a_clash() {
    let keys = format!("{FIELDS}tile.2.fields.y.address = 0x4c800");
    let workspace = rows(SEND, RECEIVE, &keys);
    assert_mishap(
        &workspace,
        "clash",
        [[2, 122, 8], [0, 98, 5]],
        "another memory element",
    );
}

#[test]
fn a_word_that_comes_after_its_row() {
    let workspace = rows(SEND, &RECEIVE.replace("51", "5"), FIELDS);
    assert_mishap(
        &workspace,
        "late-word",
        [[2, 122, 8], [0, 98, 5]],
        "wait 52 cycles",
    );
}

#[test]
fn a_barrier_that_cannot_end() {
    let ended = rows("sync 3", "", FIELDS);
    assert_mishap(&ended, "stuck-barrier", [[0, 31, 5], [2, 42, 9]], "`sans`");
    assert_eq!(
        ended.ipu("run k.toml --json").json()["fault"]["kind"],
        "stuck-barrier"
    );
    let spinning = rows("sync 3", "2: bri 2b", FIELDS);
    assert_mishap(
        &spinning,
        "stuck-barrier",
        [[0, 31, 5], [2, 1000, 8]],
        "on tile 2, CYCLE_LIMIT",
    );
}

#[test]
fn silence_is_only_a_warning() {
    rows("sync 3", RECEIVE, FIELDS)
        .ok("run k.toml")
        .says("warning: silence: tile 2 selects tile 0");
}
