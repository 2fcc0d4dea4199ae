//! Functions, loops, work and expansions, against counts that are made by hand.

use serde_json::{Value, json};

use super::{data, sum};
use crate::workspace::Workspace;

/// `k` takes 2 + 3 * 2 + 1 slots, and each of its three calls of `f` takes 1 + 4 + 1 + 1.
const CALLS: &str = ".align 8
k: setzi $m1, 2
 setzi $m2, 0x50000
1: call $lr, f
 brnzdec $m1, 1b
 exitz $mzero
.align 8
f: { rpt 4, 0 ; fnop }
 { ld64 $a0:1, $m2, $mzero, 0 ; f32v2add $a2:3, $a4:5, $a4:5 }
 { st32 $a0, $m2, $mzero, 0 ; f16v4mul $a2:3, $a4:5, $a4:5 }
 br $lr";

/// The summary with single spaces, and the page's data.
fn profile(source: &str, options: &str) -> (String, Value) {
    let workspace = Workspace::new(&[("k.S", source)]);
    let out = workspace
        .ok(format!("run k.S --entry k --profile p.html {options}").trim_end())
        .out;
    (
        Vec::from_iter(out.split_whitespace()).join(" "),
        data(&workspace),
    )
}

/// Some keys of each function or loop, and then its cycles.
fn rows(list: &Value, keys: &[&str]) -> Value {
    let row = |it: &Value| {
        let cycles = json!(sum(&it["tally"].as_array().unwrap()[..10]));
        let values = keys.iter().map(|&key| it[key].clone());
        values.chain([cycles]).collect::<Value>()
    };
    list.as_array().unwrap().iter().map(row).collect()
}

#[test]
fn functions_and_loops_hold_their_own_cycles() {
    let (summary, data) = profile(CALLS, "");
    assert_eq!(
        rows(&data["functions"], &["name"]),
        json!([["f", 21 * 6], ["k", 9 * 6]])
    );
    assert_eq!(
        rows(&data["loops"], &["passes", "cost"]),
        json!([[12, "1 slot", 12 * 6], [3, "2 slots", 6 * 6]])
    );
    for part in [
        "Hottest functions 126 70.0% f 54 30.0% k",
        "72 40.0% k.S:9 12 passes of 1 slot static: 1 slot a pass, bound by both lanes",
    ] {
        assert!(summary.contains(part), "{summary}");
    }
}

#[test]
fn each_type_of_flop_counts_against_its_own_peak() {
    // The FLOPs are 12 * 2 on f32 and 3 * 4 on f16. An ipu1 has half the AMP units.
    for (target, peaks) in [("ipu2", [32.0, 128.0]), ("ipu1", [16.0, 64.0])] {
        let (_, data) = profile(CALLS, &format!("--target {target}"));
        let flops = 24.0 / peaks[0] + 12.0 / peaks[1];
        let of = |work: &Value, expected: [f64; 3]| {
            let shares = work["shares"].as_array().unwrap().iter();
            let mut pairs = shares.zip(expected);
            assert!(
                pairs.all(|(a, b)| (a.as_f64().unwrap() - b).abs() < 1e-12),
                "{work}"
            );
        };
        assert_eq!(data["work"]["flops"], json!([24, 12, 0]));
        assert_eq!(data["work"]["bytes"], json!([12 * 8, 3 * 4]));
        of(
            &data["work"],
            [flops, 96.0 / 16.0, 12.0 / 8.0].map(|it| it / 180.0),
        );
        of(
            &data["functions"][0]["work"],
            [flops, 6.0, 1.5].map(|it| it / 126.0),
        );
        of(
            &data["loops"][0]["work"],
            [24.0 / peaks[0], 6.0, 0.0].map(|it| it / 72.0),
        );
    }
}

#[test]
fn a_pass_is_the_mean_of_the_paths_that_were_taken() {
    // The count is 3, 2, 1 and 0 at the top, so two passes take 3 slots, and two take 5 with the `get`.
    let source = "k: setzi $m1, 3\n1: and $m2, $m1, 1\n brz $m2, 2f\n get $m3, $WSR\n2: brnzdec $m1, 1b\n exitz $mzero";
    let (summary, _) = profile(source, "--kind multi");
    let expected = "k.S:2 24 passes of 4 slots static: 3 to 5 slots a pass";
    assert!(summary.contains(expected), "{summary}");
}

#[test]
fn a_loop_that_is_entered_in_its_middle_counts_that_pass() {
    // Two passes of 3 slots follow one of 2.
    let source = "k: setzi $m1, 2\n bri 2f\n1: nop\n2: nop\n brnzdec $m1, 1b\n exitz $mzero";
    let (summary, _) = profile(source, "");
    assert!(
        summary.contains("k.S:3 3 passes of 2.67 slots"),
        "{summary}"
    );
}

#[test]
fn the_supervisor_counts_in_cycles_and_a_launched_label_is_a_function() {
    // A `get` takes 7 cycles. The branch takes 6 when it is taken, and 1 in the last pass.
    let source = ".supervisor\nk: setzi $m1, 1\n setzi $m3, w\n1: get $m2, $SCOUNT_L\n brnzdec $m1, 1b\n runall $m3, $mzero, 0\n sync 2\n br $lr\n.worker\nw: nop\nonward: exitz $mzero";
    let (_, data) = profile(source, "--kind supervisor");
    assert_eq!(
        rows(&data["loops"], &["passes", "cost"]),
        json!([[2, "10.5 cycles", 7 + 6 + 7 + 1]])
    );
    let functions = data["functions"].as_array().unwrap();
    let worker = Vec::from_iter(functions.iter().filter(|it| it["isWorker"] == true));
    assert_eq!((functions.len(), &worker[0]["name"]), (2, &json!("w")));
    assert_eq!(worker[0]["tally"][0], 2 * 6);
}

#[test]
fn a_hot_macro_line_shows_what_ran_and_the_calls_that_led_there() {
    let source = r".macro INNER register
 add \register, \register, 1
.endm
.macro OUTER
 INNER $m2
.endm
k: INNER $m0
 setzi $m1, 4
1: OUTER
 brnzdec $m1, 1b
 exitz $mzero";
    let (summary, _) = profile(source, "");
    let expected = "Hottest lines 36 46.2% k.S:2 add $m2, $m2, 1 in INNER at k.S:5, from OUTER at k.S:9; \
        the costliest of 2 expansions, with 30 cycles 30 38.5% k.S:10";
    assert!(summary.contains(expected), "{summary}");
}

#[test]
#[ignore = "needs clang"]
fn an_inlined_function_has_its_own_total() {
    let source = "#include <poplar/Vertex.hpp>
static float cube(float x) { return x * x * x; }
struct K : poplar::Vertex {
  poplar::InOut<float> x;
  void compute() { *x = cube(*x); }
};";
    let case = "sources = ['k.cpp']\nvertex = 'K'\nfields.x = { data = 2 }";
    let workspace = Workspace::new(&[("k.cpp", source), ("k.toml", case)]);
    workspace.ok("run k.toml --profile p.html");
    let data = data(&workspace);
    let mut functions = data["functions"].as_array().unwrap().iter();
    let cube = functions.find(|it| it["name"] == "cube").unwrap();
    assert!(cube["inlinedIn"].is_string());
    assert_eq!(cube["work"]["flops"], json!([2, 0, 0]));
}
