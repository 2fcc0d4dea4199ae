//! `ipu test`: finding cases, judging them and reporting on them.

mod bless;
mod points;
mod reference;
mod sweep;
mod vacuous;

use crate::workspace::{Finished, Workspace};

/// `y[i] = 2 x[i]` in 5 + 4n slots: three loads, a test, and an exit, and four slots an element.
const DOUBLE: &str = "double:
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  brnzdec $m2, 1f
  exitz $mzero
1:
  ld32step $a0, $mzero, $m0+=, 1
  f32add $a0, $a0, $a0
  st32step $a0, $mzero, $m1+=, 1
  brnzdec $m2, 1b
  exitz $mzero
";

/// Two elements take 13 slots, or 78 cycles.
const CASE: &str = "sources = ['double.S']
vertex = 'double'

[fields]
x = { type = 'Input<Vector<float, ONE_PTR>>', data = [1, 2] }
y = { type = 'Output<Vector<float, ONE_PTR>>', len = 2 }
n = { type = 'unsigned', data = 2 }
";

fn expecting(expect: &str) -> String {
    format!("{CASE}\n[expect]\n{expect}\n")
}

fn with_case(text: &str) -> Workspace {
    Workspace::new(&[("double.S", DOUBLE), ("a.toml", text)])
}

impl Workspace {
    /// Runs a command that must end with this status, and have all of `texts` in its report.
    #[track_caller]
    fn reports(&self, arguments: &str, status: i32, texts: &[&str]) -> String {
        let finished = self.ipu(arguments).exits(status);
        texts.iter().copied().fold(finished, Finished::prints).out
    }
}

#[test]
fn outputs_counts_and_budgets_are_compared() {
    for (expect, status, text) in [
        ("cycles = 78\nfields.y = [2, 4]", 0, "a.toml (78 cycles)"),
        ("cycles = 72", 1, "took 78 cycles, expected 72 (+6)"),
        ("cycles = 90", 1, "took 78 cycles, expected 90 (-12)"),
        ("budget = 78", 0, "1 passed"),
        ("budget = 77", 1, "over its budget of 77 (+1)"),
        ("fields.y = [2, 5]", 1, "y[1] is 4, expected 5"),
        ("fields.y = [2, 5]\ntolerance.absolute = 1", 0, "1 passed"),
        ("fields.y = [2, nan]\ntolerance.absolute = 1e30", 1, "nan"),
        ("", 0, "warning: this case expects nothing"),
    ] {
        let out = with_case(&expecting(expect)).reports("test", status, &[text]);
        assert_eq!(out.contains("rerun: ipu test a.toml\n"), status == 1);
    }
}

#[test]
fn a_count_of_another_timing_model_is_reported_as_such() {
    let text = "blessed under timing model 1";
    with_case(&expecting("cycles = 72\ntiming_model = 1")).reports("test", 1, &[text]);
    with_case(&expecting("cycles = 78\ntiming_model = 1")).reports("test", 0, &[text]);
    let out = with_case(&expecting("cycles = 72")).reports("test", 1, &[]);
    assert!(!out.contains("timing model"), "{out}");
}

#[test]
fn the_checkers_are_on() {
    let workspace = with_case(CASE);
    workspace.write("double.S", DOUBLE.replace("$a0, $a0, $a0", "$a0, $a0, $a1"));
    workspace.reports("test", 1, &["uninitialized", "double.S:10"]);
    workspace.reports("test --no-check", 0, &["1 passed"]);
    workspace.reports("test --bless", 1, &["not blessed"]);
    assert_eq!(workspace.text("a.toml"), CASE);
}

#[test]
fn faults_endless_loops_and_assembly_errors_fail() {
    let workspace = with_case(CASE);
    workspace.write("double.S", "double: bri double");
    workspace.reports("test --max-cycles 999", 1, &["a.toml --max-cycles=999"]);
    workspace.write("double.S", "double: ld32 $m0, $mzero, 0");
    workspace.reports("test", 1, &["FAILED", "double.S:1"]);
    workspace.write("double.S", "double: frob");
    workspace.reports("test", 1, &["FAILED", "frob"]);
}

#[test]
fn other_toml_is_passed_over_but_no_broken_case_is() {
    let workspace = with_case(&expecting("cycles = 78"));
    workspace.write("Cargo.toml", "[package]");
    workspace.write("book.toml", "[book]");
    workspace.write(".git/x.toml", "=");
    workspace.write("target/CACHEDIR.TAG", "");
    workspace.write("target/x.toml", "=");
    let finished = workspace.ok("test . a.toml");
    assert!(finished.out.contains("1 case, 1 run: 1 passed"));
    assert!(finished.err.contains("book.toml") && !finished.err.contains("Cargo"));
    workspace.reports("test book.toml", 2, &["unknown key `book`"]);

    for broken in ["", "sources = [", "source = 'a.S'\nvertex = 'a'", "\0"] {
        workspace.write("deep/b.toml", broken);
        workspace.reports("test", 2, &["BROKEN  deep/b.toml", "1 passed, 1 broken"]);
    }
}

#[test]
fn finding_no_case_is_a_failure() {
    let workspace = with_case(CASE);
    workspace.write("empty/Cargo.toml", "");
    workspace.fails("test empty", 2, "no case file in empty");
    workspace.fails("test a.toml empty", 2, "no case file in empty");
    workspace.fails("test missing", 2, "cannot read missing");
    workspace.fails("test --filter zzz", 2, "no case has `zzz`");
    workspace.fails("test --point n=1", 2, "no case has a point");
}

#[test]
fn shards_and_filters_divide_the_cases_in_order() {
    let workspace = with_case(CASE);
    for name in ["e", "c", "d", "b"] {
        workspace.write(&format!("{name}.toml"), CASE);
    }
    let names = |options: &str| -> String {
        let report = workspace.ok(&format!("test --json {options}")).json();
        let cases = report["cases"].as_array().unwrap().iter();
        cases.map(|it| &it["file"].as_str().unwrap()[..1]).collect()
    };
    assert_eq!(names("."), "abcde");
    assert_eq!(names("--shard 1/2"), "ace");
    assert_eq!(names("--shard 2/2"), "bd");
    assert_eq!(names("--shard 9/9"), "");
    assert_eq!(names("-k d. --filter b."), "bd");
    for shard in ["0/2", "3/2", "1/0", "2"] {
        workspace.fails(&format!("test --shard {shard}"), 2, "write K/N");
    }
}

#[test]
fn junit_and_json_tell_failures_from_broken_cases() {
    let workspace = with_case(&expecting("cycles = 78"));
    workspace.write("b<&>.toml", expecting("cycles = 72"));
    workspace.write("c.toml", "sources = \u{1}");
    let finished = workspace.fails("test --json --junit out/r.xml", 2, "not every case");
    let report = finished.json();
    assert_eq!(["passed", "failed", "broken"].map(|it| &report[it]), [1; 3]);
    let point = &report["cases"][1]["points"][0];
    assert_eq!([&point["expected_cycles"], &point["cycles"]], [72, 78]);
    assert_eq!(point["problems"][0]["kind"], "cycles");
    assert_eq!(point["command"], "ipu test 'b<&>.toml'");

    let xml = workspace.text("out/r.xml");
    for text in [
        r#"<testsuites name="ipu" tests="3" skipped="0" failures="1" errors="1">"#,
        r#"<testcase name="b&lt;&amp;&gt;.toml""#,
        r#"<failure message="the run took 78 cycles, expected 72 (+6)" type="cycles">"#,
        r#"type="case">"#,
        "</error>",
    ] {
        assert!(xml.contains(text), "{text}\n{xml}");
    }
    assert!(!xml.contains('\u{1}'));
    workspace.ok("test a.toml --junit out/r.xml");
    workspace.fails("test --junit double.S", 2, "is not a JUnit report");
    assert_eq!(workspace.text("double.S"), DOUBLE);
}
