//! Sweeps of sizes, defines, targets and placements.

use super::{DOUBLE, with_case};
use crate::workspace::Workspace;

pub(super) fn swept(sweep: &str, expect: &str) -> String {
    format!(
        "sources = ['double.S']
vertex = 'double'
[sweep]
{sweep}
[fields]
x = {{ type = 'Input<Vector<float, ONE_PTR>>', len = '${{n}}', random = {{ seed = 1 }} }}
y = {{ type = 'Output<Vector<float, ONE_PTR>>', len = '${{n}}' }}
n = {{ type = 'unsigned', data = '${{n}}' }}
{expect}"
    )
}

pub(super) const DOUBLED: &str = "[expect]\nfields.y = { formula = '2 * x[i]' }\n";

#[test]
fn every_combination_runs_against_formulas() {
    let sweep = "n = [{ from = 0, to = 6, step = 3 }, 3, 50]\ntarget = ['ipu1', 'ipu21']\nplacement = 'all'";
    let expect = format!("{DOUBLED}cycles = '${{6 * (5 + 4 * n)}}'");
    let workspace = with_case(&swept(sweep, &expect));
    workspace.reports("test", 0, &["(88 points, 30 to 1230 cycles)"]);
    workspace.reports("test --target ipu1 --point n=3", 0, &["(11 points, 102 "]);
    workspace.write("double.S", DOUBLE.replace("f32add", "f32mul"));
    workspace.reports("test", 1, &["(66 of 88 points)"]);
}

#[test]
fn the_command_of_a_failure_runs_that_point_alone() {
    let counts = "[expect.cycles]\n'n=1' = 54\n'n=2' = 77\n'n=3' = 102";
    let workspace = with_case(&swept("n = [1, 2, 3]", counts));
    let out = workspace.reports("test", 1, &["(1 of 3 points)", "expected 77 (+1)"]);
    let (_, command) = out.split_once("rerun: ipu ").unwrap();
    let command = command.lines().next().unwrap();
    workspace.reports(command, 1, &["1 run", "at n=2:", "expected 77 (+1)"]);
    workspace.fails(&command.replace("test", "run"), 1, "expected 77 (+1)");
    workspace.reports("run a.toml", 0, &["Point: n=1", "54 cycles"]);
    workspace.reports("run a.toml --point n=4", 0, &["Point: n=4", "126 cycles"]);
    workspace.fails("run a.toml --point m=1", 2, "did you mean `n`?");
}

#[test]
fn a_table_must_have_every_point() {
    let workspace = with_case(&swept("n = [1, 2]", "[expect.cycles]\n'n=1' = 54"));
    workspace.reports("test", 1, &["at n=2:", "has no count for it"]);
}

#[test]
fn parameters_reach_defines_and_names() {
    let source = "one: .rept N\n nop\n .endr\n exitz $mzero\ntwo: exitz $mzero";
    let case = "sources = ['k.S']\nvertex = '${name}'\ndefines = ['N=${n + 1}']
        sweep = { name = ['one', 'two'], n = [0, 4] }
        [expect.cycles]
        'name=one,n=0' = 12
        'n=4, name=one' = 36
        'name=two,n=0' = 6
        'name=two,n=4' = 6";
    Workspace::new(&[("k.S", source), ("a.toml", case)]).reports("test", 0, &["4 points"]);
}

#[test]
fn placements_are_at_the_edges() {
    let workspace = with_case(&swept("n = 4\nplacement = 'all'", DOUBLED));
    // On ipu2 the code has the element at 0x4c000, elements have 0x4000 bytes, and memory ends at
    // 0xe8000. A field has 16 bytes here, and 24 of padding.
    for (placement, data) in [
        ("default", "x at 0x50000, y at 0x54000"),
        ("packed", "x at 0x50000, y at 0x50028"),
        ("unaligned", "x at 0x50004, y at 0x54004"),
        ("element-end", "x at 0x53ff0, y at 0x57ff0"),
        ("straddle", "x at 0x53ff8, y at 0x57ff8"),
        ("memory-end:y", "x at 0x50000, y at 0xe7fd8"),
        ("element-start:y", "x at 0x78000, y at 0x7c000"),
        ("memory-start:y", "y at 0x4c000"),
    ] {
        let command = format!("run a.toml --point placement={placement}");
        workspace.reports(&command, 0, &[data]);
    }
}

#[test]
fn placements_keep_constraints() {
    let case = swept("n = 4\nplacement = 'straddle'", DOUBLED);
    let workspace = with_case(&format!("constraints = ['elem(*x) != elem(*y)']\n{case}"));
    workspace.reports("run a.toml", 0, &["x at 0x53ff8, y at 0x5bff8"]);
}

#[test]
fn placements_find_a_conflict_of_banks() {
    let source = "k: ld32 $m0, $mvertex_base, 0
        ld32 $m1, $mvertex_base, 1
        tapack $m2:3, $m0, $m1, $mzero
        ld2x64pace $a0:1, $a2:3, $m2:3+=, $mzero, 0
        exitz $mzero";
    let case = "sources = ['k.S']\nvertex = 'k'\nsweep.placement = ['default', 'packed']
        fields.x = { type = 'Input<Vector<float, ONE_PTR, 8>>', data = [1, 2] }
        fields.y = { type = 'Input<Vector<float, ONE_PTR, 8>>', data = [3, 4] }
        expect.cycles = 30";
    let shown = ["(1 of 2 points)", "placement=packed", "CONFLICT"];
    Workspace::new(&[("k.S", source), ("a.toml", case)]).reports("test", 1, &shown);
}

#[test]
fn placements_find_a_false_assumption_of_alignment() {
    let workspace = with_case(&swept("n = 2\nplacement = ['default', 'unaligned']", ""));
    let wide = DOUBLE.replace("  brnzdec $m2, 1f", "ld64 $a0:1, $m0, 0\nbrnzdec $m2, 1f");
    workspace.write("double.S", wide);
    workspace.reports("test", 1, &["(1 of 2 points)", "placement=unaligned"]);
}

#[test]
fn an_output_may_not_depend_on_the_placement() {
    let workspace = with_case(&swept("n = 1\nplacement = 'all'", ""));
    workspace.reports("test", 0, &["11 points"]);
    let leaky = DOUBLE.replace("st32step $a0", "st32step $m0");
    workspace.write("double.S", leaky);
    workspace.reports("test", 1, &["as with the default placement"]);
    let scratch = format!("scratch = ['y']\n{}", workspace.text("a.toml"));
    workspace.write("a.toml", scratch);
    workspace.reports("test", 0, &["11 points"]);
}

#[test]
fn formulas_follow_arithmetic() {
    for (formula, value) in [
        ("1 + 2 * 3 - 8 / 4 / 2", "6"),
        ("-(2 - 5) * -7 % 4", "3"),
        ("ceil(7 / 2) + floor(-0.5) + abs(-2) + sqrt(16)", "9"),
        ("min(1, 2) + max(0x10, 1e1)", "17"),
        ("max(k, 4, 3 * k - k * k) - min(k, 3, k - 5)", "7"),
        ("sum(j, 3, max(k, j + 1, k * j))", "5"),
        ("sum(j, 3, sum(k, j + 1, k + n))", "10"),
    ] {
        let expect = format!("expect.fields.y = {{ formula = '{formula}' }}\n");
        let workspace = with_case(&(expect + &swept("n = 1", "")));
        workspace.reports("test", 1, &[&format!(", expected {value}\n")]);
    }
}

/// The values are those of Python's `math`.
#[test]
fn formulas_have_transcendental_functions() {
    for (formula, value) in [
        ("exp(1.5)", "4.4816890703380645"),
        ("log(7)", "1.9459101490553132"),
        ("tanh(-0.3)", "-0.2913126124515909"),
        ("erf(0.8)", "0.7421009647076605"),
        ("pow(2.5, -1.7)", "0.210621152693478"),
    ] {
        let error = format!("floor(abs({formula} - {value}) * 1e15) + 2 * x[i]");
        let expect = format!("[expect]\nfields.y = {{ formula = '{error}' }}");
        with_case(&swept("n = 1", &expect)).reports("test", 0, &["1 passed"]);
    }
}

#[test]
fn a_softmax_is_a_formula_even_of_many_elements() {
    let case = |data: &str, n| {
        let top = format!("max(k, {n}, y[k])");
        format!(
            "sources = ['k.S']\nvertex = 'k'\nfields.y = {{ type = 'InOut<Vector<float>>', {data} }}
            expect.fields.y.formula = 'exp(y[i] - {top}) / sum(j, {n}, exp(y[j] - {top}))'"
        )
    };
    let workspace = Workspace::new(&[("k.S", "k: exitz $mzero")]);
    // Python gives 0.09003057317038046.
    workspace.write("a.toml", case("data = [1001, 1002, 1003]", 3));
    workspace.reports("test", 1, &["y[0] is 1001, expected 0.0900305"]);
    workspace.write("a.toml", case("len = 8000", 8000));
    workspace.reports("test", 1, &["y[0] is 0, expected 0.000125 (8000 of"]);
}

#[test]
fn mistakes_are_named() {
    let formula = |text: &str| format!("[expect]\nfields.y = {{ formula = '{text}' }}");
    for (sweep, expect, message) in [
        ("m = 1", String::new(), "no parameter `n`"),
        ("n = []", String::new(), "at least one value"),
        ("n = -1", String::new(), "at the point n=-1"),
        ("n = { from = 2, to = 1 }", String::new(), "above `to`"),
        (
            "n = { from = 0, to = 4000000000 }",
            String::new(),
            "10000 points",
        ),
        ("n = 1\ntarget = 'ipu9'", String::new(), "ipu9"),
        (
            "n = 1\nplacement = 'stradle'",
            String::new(),
            "did you mean `straddle`",
        ),
        ("n = 1", "[expect]\ncycles = '${n / 0}'".into(), "is inf"),
        ("n = 1", "[expect]\ncycles = '${n'".into(), "has no `}`"),
        (
            "n = 1",
            "[expect.cycles]\n'n=1' = 1\n'm=1' = 1".into(),
            "other parameters",
        ),
        ("n = 2", formula("x[i + 1]"), "there is no `x[2]`"),
        ("n = 2", formula("x"), "write `x[i]`"),
        ("n = 2", formula("max(k, 0, x[k])"), "cannot have 0 terms"),
        ("n = 2", formula("max(n, 1, 2)"), "takes two values, or"),
        ("n = 2", formula("2 *"), "expected a number or a name"),
        ("n = 2", formula("sum(k, 1e18, k)"), "terms"),
        ("n = 2", formula(&"(".repeat(400)), "may nest"),
    ] {
        with_case(&swept(sweep, &expect)).reports("test", 2, &[message]);
    }
}
