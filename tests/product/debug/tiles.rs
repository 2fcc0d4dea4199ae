//! A case with `tiles` at the prompt.

use super::{Project, converse, debug_in};
use crate::tiles::{FIELDS, RECEIVE, SEND, relay, rows};

#[test]
fn a_word_leads_back_to_its_sender() {
    converse(
        rows(SEND, RECEIVE, FIELDS).path(),
        &["k.toml", "--tile", "2"],
        &[
            ("goto 45", &["cycle 45", "waiting for the other tiles"]),
            ("watch y if y[2] == 3", &["Watchpoint 1"]),
            (
                "continue",
                &[
                    "y[2] was received",
                    "cycle 124",
                    "k.S:8",
                    "Tile 0 sent it from 0x50008 at cycle 100",
                    "k.S:5",
                ],
            ),
            ("print y", &["1, 2, 3, 0"]),
            (
                "who y[0]",
                &["cycle 122", "Tile 0 sent it from 0x50000 at cycle 98"],
            ),
            ("who y[3]", &["Nothing has written"]),
            (
                "info exchange",
                &["122 receives 4 words", "tile 0 at cycle 98"],
            ),
            ("goto 99", &["cycle 99"]),
            ("tile 0", &["on tile 0", "cycle 99"]),
            ("print $TILE_ID", &["0"]),
            ("rwatch x[3]", &["watchpoint 2"]),
            ("continue", &["x[3] was sent", "cycle 101"]),
            ("set x[0] = 1", &["error:", "cannot be changed"]),
            ("tile 1", &["error: the case has no tile 1"]),
            ("info tiles", &["* 0 114", "2 139"]),
            (
                "continue",
                &["finished after 139 cycles", "tile 2: y = [1, 2, 3, 4]"],
            ),
        ],
    );
    Project::sum().converse(&[("tile 0", &["error: this is for a case with `tiles`"])]);
}

#[test]
fn a_long_run_goes_back_across_its_exchanges() {
    for checks in ["--check", "--no-check"] {
        converse(
            relay().path(),
            &["k.toml", checks],
            &[
                (
                    "goto end",
                    &["finished", "tile 0: x = [1001, 1002, 1003, 1004]"],
                ),
                ("watch x[0] if x[0] == 700", &["Watchpoint 1"]),
                (
                    "reverse-continue",
                    &["Tile 2 sent it", "Old value = 699 New value = 700"],
                ),
                ("tile 2", &["on tile 2"]),
                ("print y", &["700, 701, 702, 703"]),
                ("who y[1]", &["written by worker 1"]),
            ],
        );
    }
}

#[test]
fn findings_and_mishaps_fail_a_script() {
    let keys = format!("{FIELDS}tile.2.fields.y.len = 3");
    for (workspace, message) in [
        (
            rows(SEND, RECEIVE, &keys),
            "Stopped: [supervisor, cycle 122]",
        ),
        (
            rows(SEND, &RECEIVE.replace("12", "13"), FIELDS),
            "error: lost-word",
        ),
        (rows(SEND, "", FIELDS), "error: stuck-barrier"),
        (rows("", RECEIVE, FIELDS), "error: stuck-barrier"),
    ] {
        let arguments = ["k.toml", "--tile", "2", "--batch", "-ex", "run"];
        let (status, screen) = debug_in(workspace.path(), &arguments, "");
        assert!(status == 1 && screen.contains(message), "{screen}");
    }
}
