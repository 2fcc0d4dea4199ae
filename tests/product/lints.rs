//! `ipu asm --lint`, and the loops of `ipu asm --list`.

use crate::workspace::Workspace;
use serde_json::{Value, json};

/// `;;` stands for a line break. The code starts on line 2.
fn report(code: &str, option: &str) -> Value {
    let source = format!(".align 8; .globl k; k:\n{}\n", code.replace(";;", "\n"));
    Workspace::new(&[("k.S", &source)])
        .ok(&format!("asm k.S {option} --json"))
        .json()
}

/// Each as its name and line.
#[track_caller]
fn assert_hints(code: &str, expected: &[&str]) {
    let report = report(code, "--lint");
    let name = |hint: &Value| {
        assert_eq!(hint["severity"], "hint");
        format!(
            "{} {}",
            hint["message"].as_str().unwrap().split(':').next().unwrap(),
            hint["line"]
        )
    };
    assert_eq!(
        Vec::from_iter(report["diagnostics"].as_array().unwrap().iter().map(name)),
        expected,
        "{code}"
    );
}

const END: &str = "exitz $mzero";

#[test]
fn padding_is_named_only_in_a_workers_loop() {
    let body = "add $m0, $m0, 1 ;; .align 8 ;; { rpt 3, 0 ; fnop } ;; { nop ; f32mac $a0, $a1 }";
    assert_hints(
        &format!("{body} ;; brnzdec $m1, k ;; {END}"),
        &["padding 3"],
    );
    assert_hints(&format!("{body} ;; {END}"), &[]);
    assert_hints(
        ".supervisor ;; add $m0, $m0, 1 ;; nop ;; brnz $m0, k ;; sync 2 ;; br $lr",
        &[],
    );
    // This padding is jumped over.
    assert_hints(
        &format!("bri 1f ;; .align 8 ;; 1: brnzdec $m1, k ;; {END}"),
        &[],
    );
}

#[test]
fn a_split_fetch_is_named_only_if_the_address_is_known() {
    let code = format!("1: {{ add $m0, $m0, 1 ; f32mac $a0, $a1 }} ;; brnzdec $m1, 1b ;; {END}");
    assert_hints(&format!("zero $m0 ;; {code}"), &["split-fetch 4"]);
    assert_hints(&code, &[]);
    assert_hints(
        &format!(".section .text.j ;; .globl j ;; j: zero $m0 ;; {code}"),
        &[],
    );
}

#[test]
fn neighbours_pair_only_if_a_bundle_does_the_same() {
    for (code, pairs) in [
        ("st32 $a0, $m0, 0 ;; f32add $a0, $a1, $a2", true),
        ("f32add $a0, $a1, $a2 ;; brz $m0, 1f ;; 1:", true),
        ("f32add $a0, $a1, $a2 ;; st32 $a0, $m0, 0", false),
        ("ld64 $a0:1, $m0, 0 ;; f32mac $a1, $a2", false),
        ("brz $m0, 1f ;; f32add $a0, $a1, $a2 ;; 1:", false),
        (
            "add $m0, $m0, 1 ;; 1: f32mac $a0, $a1 ;; 2: brz $m0, 1b",
            false,
        ),
        ("add $m0, $m0, 1 ;; ldconst $a0, 0x12345678", false),
        ("get $m0, $WSR ;; f32add $a0, $a1, $a2", false),
        (
            "add $m0, $m0, 1 ;; f32add $a0, $a1, $a2 ;; 1: brz $m1, 1b ;; br $m0",
            false,
        ),
    ] {
        assert_hints(
            &format!("{code} ;; {END}"),
            &["pair 2"][..usize::from(pairs)],
        );
    }
}

#[test]
fn a_write_is_dead_only_if_every_path_overwrites_it() {
    for (code, is_dead) in [
        ("setzi $m0, 2", true),
        ("brz $m1, 1f ;; add $m1, $m1, 1 ;; 1: setzi $m0, 2", true),
        ("brz $m1, 1f ;; setzi $m0, 2 ;; 1:", false),
        ("movnz $m0, $m1, $m2", false),
        ("call $lr, f ;; setzi $m0, 2", false),
        ("rpt $m1, 0 ;; { setzi $m0, 2 ; f32mac $a0, $a1 }", false),
        ("ld32step $m1, $mzero, $m0+=, 1", false),
        ("", false),
    ] {
        assert_hints(
            &format!("setzi $m0, 1 ;; {code} ;; {END}"),
            &["dead-write 2"][..usize::from(is_dead)],
        );
    }
    // These have other effects.
    assert_hints(
        &format!("urand32 $a0 ;; f32v2gina $a0:1, $azeros, 0 ;; zero $a0:1 ;; {END}"),
        &[],
    );
}

#[test]
fn a_macros_line_gets_a_hint_only_if_it_holds_for_every_call() {
    let start = ".macro CLEAR ;; zero $m0 ;; .endm ;; CLEAR ;; CLEAR";
    assert_hints(&format!("{start} ;; {END}"), &[]);
    assert_hints(
        &format!("{start} ;; setzi $m0, 1 ;; {END}"),
        &["dead-write 3"],
    );
}

#[test]
fn hints_are_printed_only_on_request_and_fail_nothing() {
    let workspace = Workspace::new(&[("k.S", ".globl k\nk: zero $m0\nzero $m0\nexitz $mzero\n")]);
    assert_eq!(workspace.ok("asm k.S").err, "");
    (workspace.ok("asm k.S --lint -o k.o"))
        .says("hint: dead-write: nothing reads what this writes to $m0");
    workspace.ok("disasm k.o");
}

#[test]
fn loops_have_the_costs_and_bounds_that_the_timing_rules_give() {
    let repeated = |bundle: &str| format!("{{ rpt 9, 0 ; fnop }} ;; {{ {bundle} }} ;; {END}");
    let amp = "f16v4hihov4amp $a4:5, $a0:1, $a2:3, 0x30";
    for (code, expected) in [
        (
            repeated("ld64step $a0:1, $mzero, $m0+=, 1 ; fnop"),
            json!([1, 1, "loads and stores", 8, 0]),
        ),
        (
            repeated(&format!(
                "ld2x64pace $a0:1, $a2:3, $m0:1+=, $mzero, 0 ; {amp}"
            )),
            json!([1, 1, "both lanes", 16, 128]),
        ),
        (
            repeated("nop ; f32sqrt $a0, $a1"),
            json!([1, 5, "slow functions", 0, 1]),
        ),
        (
            repeated("nop ; f16v4add $a0:1, $a0:1, $a2:3"),
            json!([1, 1, "the aux lane", 0, 4]),
        ),
        (
            format!("brz $m0, 1f ;; get $m1, $WSR ;; 1: brnzdec $m2, k ;; {END}"),
            json!([2, 4, "the main lane", 0, 0]),
        ),
        (
            format!("call $lr, f ;; brnzdec $m2, k ;; {END}"),
            json!([2, 2, null, 0, 0]),
        ),
        // The branch waits 6 cycles for the load, and takes 6.
        (
            ".supervisor ;; ld32 $m0, $m0, 0 ;; brnz $m0, k ;; sync 2 ;; br $lr".into(),
            json!([13, 13, "results that are not ready (6 cycles)", 4, 0]),
        ),
    ] {
        let found = &report(&code, "--list")["files"][0]["loops"][0];
        let keys = ["least_cost", "cost", "bound", "bytes_loaded", "flops"];
        assert_eq!(json!(keys.map(|key| &found[key])), expected, "{code}");
    }
    // A jump back from code that the loop never reaches is none.
    let report = report(&format!("{END} ;; .globl j ;; j: bri k"), "--list");
    assert_eq!(report["files"][0]["loops"], json!([]));
}
