//! What a case with `tiles` can say, and what its run reports.

use serde_json::json;

use super::{FIELDS, RECEIVE, SEND, SWAP, relay, rows};
use crate::workspace::Workspace;

#[test]
fn each_tile_has_its_own_outputs_and_cycles() {
    let workspace = rows(SEND, RECEIVE, FIELDS);
    workspace.write(
        "k.toml",
        workspace.text("k.toml").replace("[0, 2]", "[2, 0]"),
    );
    for options in ["", " --check", " --engine strict"] {
        let report = workspace.ok(&format!("run k.toml --json{options}")).json();
        let tiles = report["tiles"].as_array().unwrap().iter();
        let tiles =
            Vec::from_iter(tiles.map(|it| json!([it["tile"], it["cycles"], it["fields"]["y"]])));
        // Each row is followed by 6 cycles of draining and 6 of return.
        let (sender, receiver) = (58 + 40 + 4 + 12, 58 + 13 + 4 + 52 + 12);
        assert_eq!(
            tiles,
            [
                json!([2, receiver, [1, 2, 3, 4]]),
                json!([0, sender, [0, 0, 0, 0]])
            ]
        );
        assert_eq!(report["cycles"], receiver);
        assert_eq!(
            (&report["mishaps"], &report["findings"]),
            (&json!([]), &json!([]))
        );
    }
}

#[test]
fn workers_compute_between_exchanges() {
    let report = relay().ok("run k.toml --check --json").json();
    assert_eq!(
        report["tiles"][0]["fields"]["x"],
        json!([1001, 1002, 1003, 1004])
    );
    assert_eq!(report["findings"], json!([]));
}

#[test]
fn only_ipu21_needs_no_assumption() {
    let workspace = Workspace::new(&SWAP);
    for (target, is_assumed) in [("ipu21", false), ("ipu2", true), ("ipu1", true)] {
        let report = workspace
            .ok(&format!("run swap.toml --json --target {target}"))
            .json();
        let names = report["assumptions"].as_array().unwrap();
        assert_eq!(names.contains(&json!("exchange")), is_assumed, "{target}");
    }
}

#[test]
fn data_and_expectations_differ_by_tile() {
    let keys = "\
fields.x = { type = 'InOut<Vector<unsigned, ONE_PTR>>', len = 4, data = '${tile + 7}' }
fields.y = { type = 'InOut<Vector<unsigned, ONE_PTR>>', len = 4, random = { seed = 1 } }
expect.fields.x = { formula = '7 + ${tile}' }
expect.fields.y = 7
tile.0 = { fields.y = { len = 2, data = 5 }, expect.fields.y = [5, 5] }
";
    let workspace = rows(SEND, RECEIVE, keys);
    workspace
        .ok("run k.toml")
        .prints("tile 0: y = [5, 5]\ntile 2: x = [9, 9, 9, 9]\ntile 2: y = [7, 7, 7, 7]");
    workspace.ok("run k.toml --out out");
    assert!(workspace.read("out/x.tile2.npy").ends_with(&[9, 0, 0, 0]));
    for (right, wrong, message) in [
        ("y = 7", "y = 8", "on tile 2, y[0] is 7, expected 8"),
        ("[5, 5]", "[5, 6]", "on tile 0, y[1] is 5, expected 6"),
    ] {
        let workspace = rows(SEND, RECEIVE, &keys.replace(right, wrong));
        workspace.fails("run k.toml", 1, message);
        workspace.ipu("test k.toml").exits(1).prints(message);
    }
}

#[test]
fn the_slowest_tile_gives_the_count_that_is_blessed() {
    let workspace = rows(
        SEND,
        RECEIVE,
        &format!("{FIELDS}sweep.placement = 'all'\n[tile.2]\nexpect.fields.y = [1, 2, 3, 4]\n"),
    );
    workspace
        .ok("test k.toml --bless")
        .prints("nothing is expected of `x` on tile 0, `x` on tile 2, `y` on tile 0");
    let blessed = workspace.text("k.toml");
    assert!(blessed.contains("cycles = 139"), "{blessed}");
    workspace.ok("test k.toml");
    workspace.write("k.toml", blessed.replace("139", "114"));
    workspace.fails("run k.toml", 1, "took 139 cycles, expected 114");
}

#[test]
fn the_cycle_limit_is_exact_and_hides_no_lost_word() {
    let workspace = rows(SEND, RECEIVE, FIELDS);
    workspace.ok("run k.toml --max-cycles 139 --check");
    workspace.fails("run k.toml --max-cycles 138", 1, "on tile 2, CYCLE_LIMIT");
    let late = rows(SEND, &RECEIVE.replace("12", "13"), FIELDS);
    late.fails("run k.toml --max-cycles 140", 1, "lost-word");
    (late.fails("run k.toml --check", 1, "lost-word")).prints("Checked: 1 error, no warnings");
}

#[test]
fn a_fault_names_its_tile_and_that_tiles_fields() {
    let row = format!("{RECEIVE}; add $m2, $m2, 1; ld32 $m1, $m2, 0");
    let workspace = rows(
        SEND,
        &row,
        &format!("{FIELDS}tile.2.fields.y.address = 0x60000"),
    );
    let finished = workspace.fails("run k.toml --json", 1, "0x60001 is 1 byte into `y`");
    let fault = &finished.json()["fault"];
    assert_eq!(
        json!([fault["kind"], fault["tile"], fault["line"]]),
        json!(["INVALID_ADDR", 2, 8])
    );
}

#[test]
fn what_cannot_run_on_tiles_is_refused() {
    for (old, new, message) in [
        ("[0, 2]", "[]", "a list of physical ids"),
        ("[0, 2]", "2", "a list of physical ids"),
        ("[0, 2]", "[0, -1]", "a whole number"),
        ("[0, 2]", "[2, 2]", "tile 2 is listed twice"),
        ("[0, 2]", "[0, 1472]", "ipu21 has no tile 1472"),
        ("tiles = [0, 2]", "tile.0.seed = 1", "without `tiles`"),
        (
            "vertex = 'k'",
            "function = 'k'",
            "`function` has no place beside `tiles`",
        ),
        (
            "vertex = 'k'",
            "asm = 1",
            "`asm` has no place beside `tiles`",
        ),
        (
            "vertex = 'k'",
            "vertex = ['k', 'k']",
            "one vertex, and not a list",
        ),
        ("#", "launch.tile = 1", "`tile` has no place beside `tiles`"),
        (
            "#",
            "expect.reference = 'k'",
            "`reference` has no place beside `tiles`",
        ),
        (
            "#",
            "defines = ['N=${tile}']",
            "`defines` is the same for all tiles",
        ),
        (
            "#",
            "expect.cycles = '${tile}'",
            "`cycles` is the same for all tiles",
        ),
        ("#", "sweep.tile = [1]", "rename the sweep's parameter"),
        ("#", "tile = 3", "`tile` takes a table"),
        ("#", "tile.4.seed = 1", "does not list a tile `4`"),
        ("#", "tile.2.stack = 8", "unknown key `stack`"),
        ("#", "tile.2.expect.cycles = 8", "unknown key `cycles`"),
        ("#", "tile.2.fields.z = 1", "`[fields]` has no field `z`"),
        ("#", "tile.2.expect.fields.z = 1", "there is no field `z`"),
        (
            "#",
            "tile.2.fields.x.type = 'InOut<Vector<int>>'",
            "the same type on every tile",
        ),
    ] {
        let workspace = rows(SEND, RECEIVE, &format!("{FIELDS}#"));
        workspace.write("k.toml", workspace.text("k.toml").replace(old, new));
        workspace.fails("run k.toml", 2, message);
    }
}
