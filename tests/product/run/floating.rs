//! Floating-point modes, FP8, seeds, and what a run says of its assumptions and its target.

use serde_json::json;

use crate::workspace::Workspace;

/// Loads 64 bits of `x` into `$a0:1`, runs `operation`, and stores `$a2:3` to `y`.
fn unary(operation: &str, settings: &str, x: (&str, &str), y: (&str, &str)) -> Workspace {
    let body = format!(
        "ld32 $m0, $mvertex_base, 0\nld32 $m1, $mvertex_base, 1\nld64 $a0:1, $m0, 0\n\
         {operation}\nst64 $a2:3, $m1, 0\nexitz $mzero"
    );
    let case = format!(
        "{settings}\n[fields]\n\
         x = {{ type = 'Input<Vector<{}, ONE_PTR, 8>>', {} }}\n\
         y = {{ type = 'Output<Vector<{}, ONE_PTR, 8>>', {} }}",
        x.0, x.1, y.0, y.1
    );
    Workspace::vertex("worker", &body, &case)
}

const HALVES: (&str, &str) = ("half", "len = 4");
const FLOATS: (&str, &str) = ("float", "len = 2");
const WIDEN: &str = "f8v4tof16 $a2:3, $a0";

#[test]
fn the_modes_decide_what_an_f16_overflow_does() {
    let doubled = |modes| {
        unary(
            "f16v4add $a2:3, $a0:1, $a0:1",
            modes,
            ("half", "data = [1.5, 60000, -60000, 0]"),
            HALVES,
        )
    };
    assert_eq!(
        doubled("").json("k.toml", 0)["fields"]["y"],
        json!([3.0, 65504.0, -65504.0, 0.0])
    );
    assert_eq!(
        doubled("fp = ['nan-on-overflow']").json("k.toml", 0)["fields"]["y"],
        json!([3.0, "nan", "nan", 0.0])
    );
    assert_eq!(
        doubled("fp = ['trap-overflow']").json("k.toml", 1)["fault"]["kind"],
        "FP"
    );
}

#[test]
fn the_seed_steers_stochastic_rounding() {
    // 2049 lies midway between the neighbouring halves 2048 and 2050.
    let sums = |settings: &str| {
        let add = "ldconst $a4, 0x3c003c00\nf16v4add $a2:3, $a4:BL, $a0:1";
        let project = unary(add, settings, ("half", "data = 2048, len = 4"), HALVES);
        serde_json::from_value::<Vec<f64>>(project.json("k.toml", 0)["fields"]["y"].take()).unwrap()
    };
    assert_eq!(sums("seed = 1"), [2048.0; 4]);
    // By the manual (2.14.2, 2.14.6), lane i rounds up if bit 16i + 12 of the first draw is set.
    let stochastic = |seed: u32| sums(&format!("fp = ['stochastic-rounding']\nseed = {seed}"));
    assert_eq!(stochastic(1), [2050.0, 2048.0, 2050.0, 2050.0]);
    assert_eq!(stochastic(123_456_789), [2048.0, 2048.0, 2050.0, 2050.0]);
    assert_eq!(stochastic(987_654_321), [2048.0, 2048.0, 2050.0, 2048.0]);
}

#[test]
fn quarter_data_takes_the_format_and_the_instruction_the_scale() {
    let widened = |fp8: &str, data| {
        let project = unary(
            WIDEN,
            &format!("target = 'ipu21'\n{fp8}"),
            ("quarter", data),
            HALVES,
        );
        project.json("k.toml", 0)["fields"]["y"].take()
    };
    assert_eq!(
        widened(
            "fp8 = { format = 'f143', scale = -2 }",
            "data = [1, -1.125, 240, '0x48']"
        ),
        json!([0.25, -0.28125, 60.0, 0.5])
    );
    assert_eq!(
        widened("", "data = [1.1, 57344, nan, '0x48']"),
        json!([1.0, 57344.0, "nan", 4.0])
    );
    // 2 in F143 is 0x48, which the worker reads as F152.
    assert_eq!(
        widened("", "data = 2, len = 4, format = 'f143'"),
        json!([4.0, 4.0, 4.0, 4.0])
    );
}

#[test]
fn quarter_outputs_print_as_numbers() {
    let settings = "target = 'ipu21'\nfp8 = { format = 'f143', scale = 1 }\nexpect.fields.y = [3, -240, 3, -240, 0, 0, 0, 0]";
    unary(
        "f16v2tof8 $a2, $a0",
        settings,
        ("half", "data = [1.5, -1000, 0, 0]"),
        ("quarter", "len = 8"),
    )
    .ipu("run k.toml")
    .exits(0)
    .prints("y = [3, -240, 3, -240, 0, 0, 0, 0]");
}

#[test]
fn both_formats_and_the_scale_reach_the_worker() {
    let read = |fp8: &str| {
        let body = "uget $a2, $FP_NFMT\nuget $a3, $FP_SCL";
        let project = unary(
            body,
            &format!("target = 'ipu21'\nfp8 = {{ {fp8} }}"),
            FLOATS,
            ("unsigned", "len = 2"),
        );
        project.json("k.toml", 0)["fields"]["y"].take()
    };
    assert_eq!(read("format = 'f143', scale = 31"), json!([3, 31]));
    assert_eq!(read("weights = 'f143', scale = -1"), json!([1, 63]));
}

#[test]
fn wrong_fp8_settings_are_explained() {
    for (settings, x, message) in [
        (
            "fp8.scale = 1",
            HALVES,
            "`fp8` needs ipu21, and this run is for ipu2",
        ),
        ("fp8.scale = 32", HALVES, "-32 to 31"),
        ("fp8.format = 'e4m3'", HALVES, "\"f143\" or \"f152\""),
        (
            "fp8.format = 'f143'",
            ("quarter", "data = [300]"),
            "holds up to 240",
        ),
        ("", ("half", "len = 4, format = 'f143'"), "only `quarter`"),
    ] {
        unary("nop", settings, x, HALVES)
            .ipu("run k.toml")
            .exits(2)
            .says(message);
    }
}

#[test]
fn an_instruction_of_a_later_chip_names_the_target_it_needs() {
    unary(WIDEN, "", HALVES, HALVES)
        .ipu("run k.toml")
        .exits(1)
        .says("f8v4tof16")
        .says("ipu21");
    let amp = unary("f32sisov2amp $a2:3, $a0, $a0:1, 0", "", FLOATS, FLOATS);
    amp.ipu("run k.toml --target ipu1").exits(1).says("ipu2");
    amp.ipu("run k.toml").exits(0);
    // The same `f8v4tof16` as a word, which the assembler does not check.
    let fault = unary(".long 0x52006820", "", HALVES, HALVES).json("k.toml", 1)["fault"].take();
    assert_eq!(fault["kind"], "INVALID_INSTR");
    assert!(
        fault["message"].as_str().unwrap().contains("ipu21"),
        "{fault}"
    );
}

#[test]
fn a_run_names_the_assumptions_that_it_relied_on() {
    let of = |operation| unary(operation, "", ("float", "data = [1.5, 2]"), FLOATS);
    let add = of("f32add $a2, $a0, $a1");
    assert_eq!(add.json("k.toml", 0)["assumptions"], json!([]));
    assert!(!add.ipu("run k.toml").exits(0).out.contains("Assumed"));
    assert_eq!(
        add.json("k.toml --target ipu1", 0)["assumptions"],
        json!(["ipu1-timing"])
    );
    let exp = of("f32exp $a2, $a0");
    assert_eq!(
        exp.json("k.toml", 0)["assumptions"],
        json!(["transcendentals", "float-latency"])
    );
    exp.ipu("run k.toml")
        .exits(0)
        .prints("Assumed (transcendentals): Inexact");
    of("f32exp $a2, $a0\ntrap 0")
        .ipu("run k.toml")
        .exits(1)
        .prints("Assumed (transcendentals)");
}

#[test]
fn amp_rounding_is_assumed_only_where_the_manual_leaves_it_open() {
    let body = "f16v4hihoamp $a0, $azeros, $azero, 0; exitz $mzero";
    let project = Workspace::vertex("worker", body, "fp = ['stochastic-rounding']");
    for (target, is_assumed) in [("ipu1", true), ("ipu2", false), ("ipu21", true)] {
        let report = project.json(&format!("k.toml --target {target}"), 0);
        let assumptions = report["assumptions"].as_array().unwrap();
        assert_eq!(assumptions.contains(&json!("amp-rounding")), is_assumed);
    }
}
