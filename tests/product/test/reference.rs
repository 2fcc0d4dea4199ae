//! `expect.reference`, where both sides are assembly.

use super::sweep::swept;
use super::{DOUBLE, expecting};
use crate::workspace::Workspace;

/// The same as `double`, by a multiplication.
fn plain() -> String {
    let product = "setzi $a1, 0\n  or $a1, $a1, 0x40000000\n  f32mul $a0, $a0, $a1";
    let plain = DOUBLE.replace("f32add $a0, $a0, $a0", product);
    plain.replace("double:", ".globl plain\nplain:")
}

fn with_reference(reference: &str, case: &str) -> Workspace {
    let case = case.replace("['double.S']", "['double.S', 'plain.S']");
    let double = format!(".globl double\n{DOUBLE}");
    Workspace::new(&[
        ("double.S", &double),
        ("plain.S", reference),
        ("a.toml", &case),
    ])
    .without_clang()
}

#[test]
fn every_point_is_held_against_the_reference() {
    let expect = "[expect]\nreference = 'plain'\ncycles = '${6 * (5 + 4 * n)}'";
    let workspace = with_reference(&plain(), &swept("n = [0, 1, 9]\nplacement = 'all'", expect));
    let out = workspace.reports("test", 0, &["33 points"]);
    assert!(!out.contains("warning"), "{out}");
    workspace.reports(
        "run a.toml --point n=9",
        0,
        &["As the reference plain gives: y"],
    );
    workspace.write(
        "double.S",
        workspace.text("double.S").replace("f32add", "f32mul"),
    );
    let wrong = "from the reference `plain`";
    workspace.reports("test", 1, &["(22 of 33 points)", wrong]);
    workspace.reports("test --no-check", 1, &["(22 of 33 points)"]);
    workspace.fails("run a.toml --point n=9", 1, wrong);
    workspace.fails("compare a.toml a.toml", 1, wrong);
    workspace
        .ipu("debug a.toml --point n=9 --batch --ex continue")
        .exits(1)
        .prints(wrong);
}

#[test]
fn tolerances_and_explicit_values_stand_beside_it() {
    // One step above 2.
    let rough = plain().replace("setzi $a1, 0", "setzi $a1, 1");
    for (expect, status, text) in [
        ("", 1, "y[0] is 2, expected 2.0000002 from the reference"),
        ("tolerance.ulp = 1", 0, "1 passed"),
        ("fields.y.tolerance.ulp = 1", 0, "1 passed"),
        (
            "tolerance.ulp = 1\nfields.y.tolerance.ulp = 0",
            1,
            "from the reference",
        ),
        ("fields.y = [2, 4]", 1, "from the reference"),
        (
            "tolerance.ulp = 1\nfields.y = [2, 5]",
            1,
            "y[1] is 4, expected 5 (",
        ),
        ("fields.y = {}", 2, "`data` is missing"),
    ] {
        let case = expecting(&format!("reference = 'plain'\n{expect}"));
        with_reference(&rough, &case).reports("test", status, &[text]);
    }
    let case =
        expecting("reference = 'plain'\ntolerance.absolute = 1e30").replace("[1, 2]", "[1, nan]");
    with_reference(&plain(), &case).reports("test", 1, &["NaN is within no tolerance"]);
}

#[test]
fn blessing_pins_the_cycles_of_the_code_under_test() {
    let workspace = with_reference(&plain(), &expecting("reference = 'plain' # kept"));
    workspace.reports("test --bless", 0, &["blessed a.toml (78 cycles)"]);
    assert!(
        workspace
            .text("a.toml")
            .contains("reference = 'plain' # kept\ncycles = 78\n")
    );
}

#[test]
fn a_bad_reference_is_blamed() {
    let head = ".globl plain\nplain:";
    for (name, source, status, text) in [
        ("double", plain(), 2, "`double` is the code under test"),
        (
            "plain",
            format!("{head} bri double"),
            2,
            "`plain` runs the code under test",
        ),
        ("plane", plain(), 2, "did you mean `plain`?"),
        (
            "plain",
            format!("{head} bri nowhere"),
            1,
            "`plain` cannot be built",
        ),
        (
            "plain",
            format!("{head} ld32 $m0, $mzero, 0"),
            1,
            "`plain` is at fault",
        ),
        (
            "plain",
            format!("{head} exitz $mzero"),
            1,
            "`plain` is at fault: unwritten-output",
        ),
        (
            "plain",
            plain().replace("setzi $a1, 0", "nop"),
            1,
            "`plain` is at fault: uninitialized",
        ),
    ] {
        let source = source
            .replace("plain:", "plain:\n")
            .replace(".globl", ".section .text.plain, \"ax\"\n.globl");
        let workspace = with_reference(&source, &expecting(&format!("reference = '{name}'")));
        let case = workspace.text("a.toml");
        workspace.reports("test --no-check", status, &[text]);
        workspace.reports("test --bless", status, &[text]);
        workspace.fails("run a.toml", status, text);
        assert_eq!(workspace.text("a.toml"), case);
    }
    let case = format!("scratch = ['y']\n{}", expecting("reference = 'plain'"));
    with_reference(&plain(), &case).reports("test", 2, &["gives no output"]);
}
