//! `--bless` changes the counts, and no other byte.

use ipu_emulator::TIMING_VERSION;

use super::sweep::{DOUBLED, swept};
use super::{CASE, expecting, with_case};

/// `V` in `after` stands for the version of the timing model.
#[track_caller]
fn blesses(before: &str, after: &str) {
    let after = after.replace("model = V", &format!("model = {TIMING_VERSION}"));
    let workspace = with_case(before);
    workspace.reports("test --bless", 0, &["1 blessed"]);
    assert_eq!(workspace.text("a.toml"), after);
    workspace.reports("test --bless", 0, &[": 1 passed"]);
    assert_eq!(workspace.text("a.toml"), after);
    assert_eq!(workspace.names(), ["a.toml", "double.S"]);
}

#[test]
fn a_count_is_added_or_rewritten_in_every_layout() {
    for (before, after) in [
        ("", "\n[expect]\ncycles = 78\ntiming_model = V\n"),
        (
            "[expect] # soon",
            "[expect] # soon\ncycles = 78\ntiming_model = V",
        ),
        (
            "[expect]\n# why\ncycles  =  1_0 # old\nfields.y = [2,\n 4]\n",
            "[expect]\n# why\ncycles  =  78 # old\ntiming_model = V\nfields.y = [2,\n 4]\n",
        ),
        (
            "[expect]\ntiming_model = 1\ncycles = 78\n",
            "[expect]\ntiming_model = V\ncycles = 78\n",
        ),
        (
            "[expect.fields]\ny = [2, 4]",
            "[expect.fields]\ny = [2, 4]\n\n[expect]\ncycles = 78\ntiming_model = V\n",
        ),
        (
            "[expect]\n[expect.cycles]\n'n=1' = 5 # gone\n",
            "[expect]\ncycles = 78\ntiming_model = V\n# gone\n",
        ),
    ] {
        let (before, after) = (format!("{CASE}{before}"), format!("{CASE}{after}"));
        blesses(&before, &after);
        let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
        blesses(&windows(&before), &windows(&after));
    }
    for (before, after) in [
        (
            "expect.fields.y = [2, 4] # y",
            "expect.fields.y = [2, 4] # y\nexpect.cycles = 78\nexpect.timing_model = V",
        ),
        (
            "expect = { fields.y = [2, 4] }",
            "expect = { timing_model = V, cycles = 78, fields.y = [2, 4] }",
        ),
    ] {
        blesses(&format!("{before}\n{CASE}"), &format!("{after}\n{CASE}"));
    }
}

#[test]
fn a_sweep_gets_a_table_by_the_parameters_that_matter() {
    let case = |rest: &str| {
        swept(
            "target = ['ipu1', 'ipu2']\nn = [1, 2]",
            &format!("{DOUBLED}{rest}"),
        )
    };
    let table = "timing_model = V\n\n[expect.cycles]\n\"n=1\" = 54\n\"n=2\" = 78\n";
    blesses(&case(""), &case(table));
    blesses(&case("cycles = 54\n"), &case(table));
    blesses(
        &case("[expect.cycles]\n'n=9' = 1\n# one\n'n=1' = 50 # fast\n"),
        &case("timing_model = V\n[expect.cycles]\n# one\n'n=1' = 54 # fast\n\"n=2\" = 78\n"),
    );
    blesses(
        &case("cycles = { 'n=1' = 1 }\n"),
        &case("cycles = { \"n=1\" = 54, \"n=2\" = 78 }\ntiming_model = V\n"),
    );
    blesses(
        &case("cycles.'n=1' = 1\n"),
        &case("cycles.'n=1' = 54\ncycles.\"n=2\" = 78\ntiming_model = V\n"),
    );
}

#[test]
fn the_change_is_shown() {
    with_case(&expecting("cycles = 90")).reports(
        "test --bless",
        0,
        &["90 -> 78 cycles (-12)", "expects no output"],
    );
}

#[test]
fn what_is_right_or_must_not_change_is_left_alone() {
    for (expect, status, text) in [
        ("cycles = 78", 0, "1 passed"),
        ("budget = 100", 0, "1 passed"),
        ("cycles = 1\nfields.y = [2, 5]", 1, "not blessed"),
        ("cycles = 1\nbudget = 70", 1, "not blessed"),
        ("cycles = '${6 * 12}'", 1, "is a formula"),
    ] {
        let workspace = with_case(&expecting(expect));
        workspace.reports("test --bless", status, &[text]);
        assert_eq!(workspace.text("a.toml"), expecting(expect));
    }
}

#[test]
fn counts_of_other_settings_are_never_stored() {
    let workspace = with_case(CASE);
    for option in ["--target ipu1", "-D A", "--point n=1", "--no-check"] {
        workspace.fails(&format!("test --bless {option}"), 2, "--bless");
    }
    assert_eq!(workspace.text("a.toml"), CASE);
}

#[test]
fn a_file_that_is_not_utf_8_is_not_damaged() {
    let bytes = [b"# caf\xe9\n", CASE.as_bytes()].concat();
    let workspace = with_case("");
    workspace.write("a.toml", &bytes);
    workspace.reports("test --bless", 2, &["cannot bless a.toml"]);
    assert_eq!(workspace.read("a.toml"), bytes);
}
