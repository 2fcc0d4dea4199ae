//! The checkers, traces and profiles of a case with `tiles`.

use serde_json::{Value, json};

use super::{FIELDS, RECEIVE, SEND, rows};

/// The kind, the tile and the line of each finding, and the tile, cycle and line of its sender.
fn findings(row_0: &str, row_2: &str, keys: &str) -> Value {
    let workspace = rows(row_0, row_2, keys);
    workspace.ok("run k.toml");
    let report = workspace.ipu("run k.toml --check --json").exits(1).json();
    let all = report["findings"].as_array().unwrap().iter();
    all.map(|it| {
        let sender = ["tile", "cycle", "line"].map(|key| &it["related"][key]);
        json!([it["kind"], it["tile"], it["line"], sender])
    })
    .collect()
}

#[test]
fn an_undefined_word_stays_so_across_the_exchange() {
    // Tile 0 spoils x[2] with a register that it has not set. That makes it the last to sign, in cycle 37.
    let spoil = format!("st32 $m6, $m1, 2; delay 4; {SEND}");
    let branch = |index| format!("{RECEIVE}; ld32 $m4, $m2, {index}; brz $m4, 2f; 2:");
    let keys = format!("{FIELDS}scratch = ['x', 'y']");
    assert_eq!(
        findings(&spoil, &branch(2), &keys),
        json!([["uninitialized", 2, 8, [0, 59 + 40 + 2, 5]]])
    );
    rows(&spoil, &branch(3), &keys).ok("run k.toml --check");

    // Tile 2 passes the word on in the row in which it arrives.
    let back = format!(
        "{spoil}; delayxpic 33, 0, 2; delayxpic 3, 0, 0x640; delay 51; ld32 $m4, $m2, 2; brz $m4, 2f; 2:"
    );
    let forward = format!("{RECEIVE}; delay 36; send 3, 0, 1");
    let keys = format!(
        "{keys}\ntile.2.fields = {{ x = {{ address = 0x60000 }}, y = {{ address = 0x60000 }} }}"
    );
    assert_eq!(
        findings(&back, &forward, &keys),
        json!([["uninitialized", 0, 5, [2, 59 + 106 + 2, 8]]])
    );
}

#[test]
fn transfers_stay_within_their_fields() {
    let short = |field| format!("{FIELDS}scratch = ['y']\n{field} = {{ len = 3, data = 0 }}");
    assert_eq!(
        findings(SEND, RECEIVE, &short("tile.2.fields.y")),
        json!([["out-of-bounds", 2, 8, [0, 98, 5]]])
    );
    assert_eq!(
        findings(SEND, RECEIVE, &short("tile.0.fields.x"))[0],
        json!(["out-of-bounds", 0, 5, [null, null, null]])
    );
}

#[test]
fn an_output_is_written_only_where_words_arrive() {
    let keys = FIELDS.replace("y = { type = 'InOut", "y = { type = 'Output");
    assert_eq!(
        findings(SEND, RECEIVE, &keys),
        json!([["unwritten-output", 0, 6, [null, null, null]]])
    );
}

#[test]
fn a_trace_has_all_tiles_in_the_order_of_time() {
    let workspace = rows(SEND, RECEIVE, FIELDS);
    let lines = |options: &str| {
        workspace.ok(&format!("run k.toml --trace k.trace{options}"));
        let trace = workspace.text("k.trace");
        let words = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
        Vec::from_iter(trace.lines().map(words))
    };
    let all = lines("");
    assert_eq!(
        all[all.len() - 4..],
        [
            "98 tile 0 supervisor 0x4c024 send 3, 0, 1",
            "108 tile 0 supervisor 0x4c028 br $m10",
            "122 tile 2 receives 0x54000 4 words from 0x50000 of tile 0, sent from cycle 98 by 0x4c024",
            "133 tile 2 supervisor 0x4c03c br $m10",
        ]
    );
    let own = all.iter().filter(|line| line.contains("tile 0 supervisor"));
    assert_eq!(lines(" --tile 0"), Vec::from_iter(own.cloned()));
}

#[test]
fn a_profile_is_of_the_chosen_tile_or_the_slowest() {
    let workspace = rows(SEND, RECEIVE, FIELDS);
    // The line of a row has its wait at the barrier, its timed instructions and 6 cycles of draining.
    for (options, title, row) in [
        ("", "Cycles of tile 2", 22 + 69 + 6),
        (" --tile 0", "Cycles of tile 0", 27 + 44 + 6),
    ] {
        let finished = workspace
            .ok(&format!("run k.toml --profile k.html{options}"))
            .prints(title);
        let hottest = finished.out.split_once("Hottest lines\n").unwrap().1;
        assert!(
            hottest.trim_start().starts_with(&format!("{row} ")),
            "{hottest}"
        );
    }
    workspace.fails(
        "run k.toml --profile k.html --tile 1",
        2,
        "its `tiles` are 0, 2",
    );
    workspace.fails("run k.toml --tile 0", 2, "neither is on");
    workspace.ok("compare k.toml k.toml").prints("139");
}
