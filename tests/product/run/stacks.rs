//! The call stacks of faults and findings.

use serde_json::Value;

use crate::workspace::Workspace;

const FAULT: &str = "ld32 $m0, $mzero, 0";
const OUTPUT: &str = "[fields]\ny = { type = 'Output<Vector<unsigned, ONE_PTR>>', len = 1 }";

/// A vertex with a line for each part of `body`, from line 3 on.
fn vertex(kind: &str, body: &str, case: &str) -> Workspace {
    let body = body.replace("; ", "\n").replace("FAULT", FAULT);
    Workspace::vertex(kind, &body, case)
}

/// The frames of a fault or a finding, as in `f:5 K:3`.
fn frames(report: &Value) -> String {
    let frame = |it: &Value| format!("{}:{}", it["function"].as_str().unwrap(), it["line"]);
    let frames = Vec::from_iter(report["stack"].as_array().unwrap().iter().map(frame));
    frames.join(" ").replace("__runCodelet_", "")
}

/// The fault must have this stack, whether the checkers follow it or a replay finds it.
#[track_caller]
fn assert_stack(kind: &str, body: &str, expected: &str) {
    let project = vertex(kind, body, "");
    for arguments in ["k.toml", "k.toml --check"] {
        assert_eq!(
            frames(&project.json(arguments, 1)["fault"]),
            expected,
            "{arguments}: {body}"
        );
    }
}

#[test]
fn every_way_to_call_makes_a_frame() {
    for kind in ["worker", "multi", "supervisor"] {
        assert_stack(
            kind,
            "call $lr, f; f_end: nop; f: call $m5, g; nop; g: nop; loop: FAULT",
            "g:8 f:5 K:3",
        );
    }
    assert_stack(
        "worker",
        "setzi $m6, f; setzi $lr, 1f; br $m6; 1: nop; f: FAULT",
        "f:7 K:5",
    );
    assert_stack(
        "worker",
        "setzi $lr, 1f; bri f; 1: nop; f: FAULT",
        "f:6 K:4",
    );
}

#[test]
fn every_way_to_return_ends_its_frames() {
    for callee in [
        "br $lr",
        "mov $m3, $lr; br $m3",
        "bri back",
        "bri g; nop; g: br $lr",
        "call $m5, g; nop; g: br $lr",
    ] {
        assert_stack(
            "worker",
            &format!("call $lr, f; back: FAULT; f: {callee}"),
            "K:4",
        );
    }
}

#[test]
fn a_call_that_is_only_a_jump_does_not_pile_up() {
    assert_stack("worker", "call $m1, 1f; 1: FAULT", "K:4");
    assert_stack("worker", "call $mzero, 1f; nop; 1: FAULT", "K:5");
    let body = "setzi $m0, 9; 1: call $m1, 2f; nop; 2: brnzdec $m0, 1b; FAULT";
    assert_stack("worker", body, "K:7 K:4");
}

#[test]
fn a_tail_call_takes_over_the_frame() {
    assert_stack(
        "worker",
        "call $lr, f; nop; f: bri g; .globl g; g: FAULT",
        "g:7 K:3",
    );
}

#[test]
fn a_worker_that_is_launched_again_starts_with_no_calls() {
    let body = ".supervisor; setzi $m1, quits; runall $m1, $m0, 0; sync 2; setzi $m1, fails; runall $m1, $m0, 0; sync 2; br $lr; \
        .worker; quits: call $lr, 1f; nop; 1: exitz $mzero; .globl fails; fails: FAULT";
    assert_stack("supervisor", body, "fails:16");
}

/// A recursion that is `depth` calls deep. `bottom` is on line 13, and `after` on line 6.
fn recursion(depth: u32, bottom: &str, after: &str) -> Workspace {
    let body = format!(
        "mov $sp, $mworker_base; setzi $m0, {depth}; call $lr, f; {after}; \
        f: add $sp, $sp, -8; st32 $lr, $sp, 0; add $m0, $m0, -1; brz $m0, 2f; call $lr, f; \
        1: bri 3f; 2: {bottom}; bri 1b; 3: ld32 $lr, $sp, 0; add $sp, $sp, 8; br $lr"
    );
    vertex("worker", &body, "stack = 48000")
}

#[test]
fn a_recursion_has_a_frame_for_each_level() {
    let shallow = recursion(3, "FAULT", "nop").json("k.toml", 1);
    assert_eq!(frames(&shallow["fault"]), "f:13 f:11 f:11 K:5");
    let report = recursion(30, "FAULT", "nop").ipu("run k.toml");
    report
        .says("... and 11 more")
        .says("#30 __runCodelet_K at k.S:5");
    let deep = recursion(5000, "FAULT", "nop").ipu("run k.toml");
    deep.says("outer calls, which are not known");
    for arguments in ["k.toml", "k.toml --check"] {
        let unwound = recursion(5000, "nop", "FAULT").json(arguments, 1);
        assert_eq!(frames(&unwound["fault"]), "K:6");
        assert_eq!(unwound["findings"], serde_json::json!([]));
    }
}

#[test]
fn calls_from_long_before_a_fault_are_found() {
    // `f` calls `g` a hundred times, with 6,000 cycles between, and then calls `h`.
    let body = "call $lr, f; nop; f: setzi $m7, 99; 1: call $lr, g; brnzdec $m7, 1b; \
        setzi $m6, h; setzi $lr, 2f; br $m6; 2: nop; \
        g: setzi $m0, 999; 3: brnzdec $m0, 3b; br $lr; h: setzi $m0, 50000; 4: brnzdec $m0, 4b; FAULT";
    assert_stack("multi", body, "h:17 f:10 K:3");
}

#[test]
fn a_constant_that_looks_like_a_return_does_not_spoil_a_long_replay() {
    // The word is that of `br $m0`, and sets the length of the loop. It is far enough away to be read.
    let body = "setzi $m0, 2f; ld32 $m0, $m0, 0; shr $m0, $m0, 16; call $lr, f; nop; \
        f: brnzdec $m0, f; FAULT; .space 0x8000; 2: .word 0x43000000";
    assert_stack("worker", body, "f:9 K:6");
}

#[test]
fn a_wild_jump_is_blamed_on_its_branch() {
    let project = vertex(
        "worker",
        "call $lr, f; exitz $mzero; f: setzi $lr, 0x70000; br $lr",
        "",
    );
    let fault = &project.json("k.toml", 1)["fault"];
    assert_eq!(
        (frames(fault), &fault["line"]),
        ("f:6 K:3".into(), &6.into())
    );
    assert_eq!(fault["jump"]["target"], 0x70000);
    let report = project
        .ipu("run k.toml")
        .says("`br $lr` jumped to 0x70000")
        .says("#1 __runCodelet_K at k.S:3");
    assert!(!report.err.contains("must end with"), "{}", report.err);

    assert_stack(
        "worker",
        "setzi $m6, 0x70000; setzi $lr, 1f; br $m6; 1: nop",
        "K:5",
    );
    let runs_off = vertex("worker", "bri 1f; nop; 1: nop", "");
    assert!(runs_off.json("k.toml", 1)["fault"]["jump"].is_null());
    runs_off.ipu("run k.toml").says("must end with an exit");
}

#[test]
fn a_finding_has_the_stack_of_its_instruction_however_late_it_is_made() {
    // The undefined value is reported when the vertex ends, after this many more calls.
    for calls in [1, 1000] {
        let body = format!(
            "ld32 $m0, $mvertex_base, 0; call $lr, f; setzi $m1, {calls}; 1: call $lr, g; brnzdec $m1, 1b; \
            exitz $mzero; f: st32 $m5, $m0, 0; g: br $lr"
        );
        let project = vertex("worker", &body, OUTPUT);
        assert_eq!(
            frames(&project.json("k.toml --check", 1)["findings"][0]),
            "f:9 K:4"
        );
        project.ipu("run k.toml --check").says("#0 f at k.S:9");
    }
}

#[test]
#[ignore = "needs clang"]
fn cpp_frames_include_inlined_functions_and_blame_the_users_line() {
    let source = "#include <cstring>
static inline __attribute__((always_inline)) void wipe(char *p, unsigned n) {
  std::memset(p, 1, n);
}
__attribute__((noinline)) void reset(unsigned n) {
  wipe(reinterpret_cast<char *>(n), n);
}
void top(unsigned n) {
  reset(n);
}";
    for optimize in [0, 2] {
        let case = format!(
            "sources = ['f.cpp']\nfunction = 'top'\noptimize = {optimize}\narguments.n = {{ type = 'unsigned', data = 64 }}"
        );
        let project = Workspace::new(&[("f.cpp", source), ("f.toml", &case)]);
        let fault = &project.json("f.toml", 1)["fault"];
        assert_eq!(
            (&fault["file"], &fault["line"]),
            (&"f.cpp".into(), &3.into())
        );
        assert!(frames(fault).ends_with(" wipe:3 reset:6 top:9"), "{fault}");
        project.ipu("run f.toml").says("wipe at f.cpp:3 (inlined)");
    }
}
