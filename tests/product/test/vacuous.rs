//! Cases that would pass, or mislead, while checking nothing.

use super::sweep::{DOUBLED, swept};
use super::{CASE, DOUBLE, expecting, with_case};
use crate::workspace::Workspace;

#[test]
fn a_parameter_that_nothing_uses_is_an_error() {
    for (sweep, name) in [("placement_ = 'all'", "placement_"), ("nn = [1, 2]", "nn")] {
        let workspace = with_case(&swept(&format!("n = 1\n{sweep}"), DOUBLED));
        let message = format!("nothing uses the parameter `{name}`");
        workspace.reports("test", 2, &[&message]);
        workspace.fails("run a.toml", 2, &message);
    }
}

#[test]
fn a_swept_macro_that_the_code_ignores_is_reported() {
    let case = swept("n = 1\nu = [1, 2]", DOUBLED);
    let workspace = with_case(&format!("defines = ['UNROL=${{u}}']\n{case}"));
    workspace.reports("test", 0, &["the code is the same"]);
    workspace.write("double.S", format!("{DOUBLE}setzi $m0, UNROL"));
    assert!(!workspace.ok("test").out.contains("warning"));
}

#[test]
fn outputs_that_were_not_checked_are_named() {
    for expect in ["", "cycles = 78", "budget = 78"] {
        with_case(&expecting(expect)).reports("test -q", 0, &["no output was checked"]);
    }
    let empty = swept("n = 0", &format!("{DOUBLED}cycles = 30"));
    with_case(&empty).reports("test", 0, &["no output was checked"]);

    let two =
        format!("{CASE}z = {{ type = 'InOut<float>', data = 1 }}\n[expect]\nfields.y = [2, 4]");
    with_case(&two).reports("test", 0, &["nothing is expected of `z`"]);
    let out = with_case(&format!("scratch = ['z']\n{two}")).ok("test").out;
    assert!(!out.contains("warning"), "{out}");
}

#[test]
fn a_load_past_the_fields_fails_every_kind_of_run() {
    let case = CASE.replace("n = { type = 'unsigned', data = 2 }\n", "");
    let (workspace, message) = (
        with_case(&case),
        "they take 8 bytes, and it loads from offset 8",
    );
    for options in ["", " --engine strict", " --trace t", " --profile p"] {
        workspace.fails(&format!("run a.toml{options}"), 1, message);
    }
    workspace.fails("run a.toml", 1, "double.S:4");
    workspace.reports("test", 1, &["a load at offset 8"]);
    workspace.reports("test --no-check", 1, &[message]);
    workspace.fails("compare a.toml a.toml", 1, message);
}

#[test]
fn it_is_found_late_in_a_run_and_through_any_pointer() {
    let wait = "setzi $m1, 5000\n1: brnzdec $m1, 1b\n";
    let load = "ld32 $m0, $mvertex_base, 1\nexitz $mzero";
    let launch = ".supervisor\nsetzi $m1, w\nrunall $m1, $m0, 0\nsync 2\nbr $lr\n.worker\nw:";
    for (kind, code, status) in [
        (
            "worker",
            format!("{wait}bri 2f\nexitz $mzero\n2: {load}"),
            1,
        ),
        ("supervisor", format!("{launch} {wait}{load}"), 1),
        (
            "supervisor",
            ".supervisor\nld32 $m1, $m0, 1\nbr $lr".into(),
            1,
        ),
        (
            "worker",
            "add $m1, $mvertex_base, 2\nldz16 $m0, $m1, 0\nexitz $mzero".into(),
            1,
        ),
        (
            "worker",
            "ld64 $a0:1, $mvertex_base, 0\nexitz $mzero".into(),
            1,
        ),
        (
            "worker",
            format!("{wait}brz $mzero, 2f\n{load}\n2: exitz $mzero"),
            0,
        ),
        (
            "worker",
            "ld32 $m0, $mvertex_base, 0\nexitz $mzero".into(),
            0,
        ),
    ] {
        let case = format!(
            "sources = ['k.S']\nvertex = 'k'\nkind = '{kind}'\nfields.a = {{ type = 'short', data = 1 }}"
        );
        let workspace = Workspace::new(&[("k.S", &format!("k:\n{code}")), ("a.toml", &case)]);
        let message = if status == 1 { "past its fields" } else { "" };
        workspace.fails("run a.toml", status, message);
    }
}

#[test]
fn init_says_that_a_case_needs_fields() {
    let workspace = Workspace::new(&[("double.S", &format!(".globl double\n{DOUBLE}"))]);
    workspace.reports("init double.S", 0, &["needs editing", "under `[fields]`"]);
}

fn reading(code: &str, interleaved: bool) -> Workspace {
    let source =
        format!("k: ld32 $m0, $mvertex_base, 0\nld32 $m1, $mvertex_base, 1\n{code}\nexitz $mzero");
    let case = format!(
        "sources = ['k.S']\nvertex = 'k'\nconstraints = ['elem(*a) != elem(*b)']
        sweep.placement = 'all'
        fields.a = {{ type = 'Input<Vector<float, ONE_PTR, 8>>', data = [1, 2] }}
        fields.b = {{ type = 'Input<Vector<float, ONE_PTR, 16, {interleaved}>>', data = [3, 4] }}"
    );
    Workspace::new(&[("k.S", &source), ("a.toml", &case)])
}

#[test]
fn a_read_before_a_field_meets_a_neighbour_or_the_start_of_memory() {
    for (back, interleaved, placement) in [
        (16, false, "element-start:b"),
        (16, true, "element-start:b"),
        (8, true, "odd-bank:b"),
    ] {
        let code = format!(
            "add $m1, $m1, -{back}\ntapack $m2:3, $m0, $m1, $mzero\nld2x64pace $a0:1, $a2:3, $m2:3+=, $mzero, 0"
        );
        let command = format!("test --point placement={placement}");
        reading(&code, interleaved).reports(&command, 1, &["CONFLICT"]);
        reading(&code.replace(&format!("-{back}"), "0"), interleaved).ok("test");
    }
    let workspace = reading("add $m0, $m0, -4\nld32 $m0, $m0, 0", false);
    workspace.reports(
        "test",
        1,
        &["memory-start:a", "0x4bffc is outside tile memory"],
    );
}

#[test]
fn a_table_may_leave_out_all_the_placements_at_a_start() {
    let names = [
        "default",
        "packed",
        "unaligned",
        "element-end",
        "straddle",
        "memory-end:x",
        "memory-end:y",
    ];
    let counts = names
        .map(|name| format!("'placement={name}' = 54\n"))
        .concat();
    let case = swept(
        "n = 1\nplacement = 'all'",
        &format!("{DOUBLED}[expect.cycles]\n{counts}"),
    );
    with_case(&case).reports("test", 0, &["11 points", "the cycles of 4 points"]);
    let one_more = format!("{case}'placement=memory-start:x' = 54");
    with_case(&one_more).reports("test", 1, &["(3 of 11 points)", "has no count"]);
}

#[test]
fn compare_covers_every_shared_point() {
    let workspace = with_case(&swept("n = [0, 10, 3]", DOUBLED));
    let slower = DOUBLE.replace("  f32add", "  nop\n  f32add");
    workspace.write("b/double.S", &slower);
    workspace.write("b/a.toml", swept("n = [0, 3, 7, 10]", DOUBLED));
    // 5 + 4n slots against 5 + 5n.
    let finished = workspace.ok("compare a.toml b/a.toml");
    let words = Vec::from_iter(finished.out.split_whitespace()).join(" ");
    assert!(
        words.contains("30 30 n=0 270 330 +60 n=10 102 120 +18 n=3"),
        "{words}"
    );
    assert!(words.ends_with("270 330 +60 total at n=10"), "{words}");
    assert!(finished.err.contains("lacks 1 of the points of b/a.toml"));
    let report = workspace
        .ok("compare a.toml b/a.toml --point n=3 --json")
        .json();
    assert_eq!([&report["old_cycles"], &report["new_cycles"]], [102, 120]);
    workspace.fails("compare a.toml b/a.toml --point m=3", 2, "has no point");

    workspace.write("b/double.S", slower.replace("f32add", "f32mul"));
    workspace.fails("compare a.toml b/a.toml", 1, "b/a.toml at n=10: y[0] is");
    workspace.write("b/a.toml", swept("n = 3", ""));
    workspace.fails(
        "compare a.toml b/a.toml",
        0,
        "different values of `y` at n=3",
    );
    workspace.write("b/a.toml", swept("n = 4", ""));
    workspace.fails("compare a.toml b/a.toml", 2, "share no point");
}

#[test]
fn an_output_operand_need_not_be_listed() {
    let source = r#"int f(int a) { int sum, spare;
        asm("add %[sum], %[a], 5" : [sum] "=r"(sum), [spare] "=r"(spare) : [a] "r"(a)); return sum; }"#;
    let case = "sources = ['f.cpp']\nasm = 1\noperands.a = { type = 'int', data = -9 }\n";
    let workspace = Workspace::new(&[("f.cpp", source), ("a.toml", case)]);
    assert_eq!(
        workspace.ok("run a.toml --check --json").json()["fields"]["sum"],
        -4
    );
    for (value, status) in [(-4, 0), (4, 1)] {
        workspace.write("a.toml", format!("{case}expect.fields.sum = {value}"));
        workspace.reports("test", status, &[]);
    }
}

#[test]
fn a_row_that_overruns_into_the_next_fails() {
    // Three words go to the first row of two, and then the second row is written properly.
    let source = "k: ld32 $m0, $mvertex_base, 0
        ld32 $m1, $m0, 0
        ld32 $m2, $m0, 1
        .irp word, 0, 1, 2
        st32 $mzero, $m1, \\word
        .endr
        st32 $mzero, $m2, 0
        exitz $mzero";
    let case = "sources = ['k.S']\nvertex = 'k'
        fields.y = { type = 'Vector<Output<Vector<int, ONE_PTR>>, ONE_PTR>', len = [2, 1] }
        expect.fields.y = [[0, 0], [0]]";
    let workspace = Workspace::new(&[("k.S", source), ("a.toml", case)]);
    workspace.reports("test", 1, &["out-of-bounds"]);
    workspace.write("k.S", source.replace("0, 1, 2", "0, 1"));
    workspace.reports("test", 0, &["ok"]);
}
