//! `ipu run --check`: each kind of finding, beside the correct code that resembles it.

use crate::workspace::Workspace;

/// Each finding as "severity kind line". The exit status must agree with them.
fn findings(files: &[(&str, &str)]) -> Vec<String> {
    let finished = Workspace::new(files).ipu("run c.toml --check --json");
    assert!(finished.status < 2, "{}", finished.err);
    let report = finished.json();
    assert!(report["fault"].is_null(), "{}", finished.err);
    let all = report["findings"].as_array().expect(&finished.err).iter();
    let all: Vec<_> = all
        .map(|one| format!("{} {} {}", one["severity"], one["kind"], one["line"]).replace('"', ""))
        .collect();
    assert_eq!(
        finished.status == 1,
        all.iter().any(|one| one.starts_with("error"))
    );
    all
}

/// Runs `body`, which starts on line 2 with the address of the field `y` in `$m0`.
#[track_caller]
fn assert_finds(keys: &str, ty: &str, body: &str, expected: &[&str]) {
    let source = format!(
        "k: ld32 $m0, $mvertex_base, 0\n{}\nexitz $mzero\n",
        body.replace("; ", "\n")
    );
    let case = format!(
        "sources = ['k.S']\nvertex = 'k'\n{keys}\nfields.y = {{ type = '{ty}', len = 7, address = 0x80000 }}"
    );
    assert_eq!(
        findings(&[("k.S", &source), ("c.toml", &case)]),
        expected,
        "{body}"
    );
}

const FLOATS: &str = "InOut<Vector<float, ONE_PTR, 8>>";
const HALVES: &str = "InOut<Vector<half, ONE_PTR, 8>>";
const MULTI: &str = "kind = 'multi'";

#[test]
fn stores_stay_within_writable_fields() {
    assert_finds("", FLOATS, "st32 $mzero, $m0, 6", &[]);
    assert_finds(
        "",
        FLOATS,
        "st32 $mzero, $m0, 7",
        &["error out-of-bounds 2"],
    );
    assert_finds(
        "",
        "Input<Vector<float>>",
        "st32 $mzero, $m0, 0",
        &["error out-of-bounds 2"],
    );
}

#[test]
fn a_store_at_the_edge_must_keep_its_neighbour() {
    let merge =
        |index| format!("ldb16 $a0, $m0, {index}; sort4x16lo $a0, $azero, $a0; st32 $a0, $m0, 3");
    assert_finds("", HALVES, &merge(7), &[]);
    assert_finds("", HALVES, &merge(6), &["error out-of-bounds 4"]);
    assert_finds(
        "",
        HALVES,
        "ld32 $a0, $m0, 3; st32 $m0, $m0, 3; st32 $a0, $m0, 3",
        &[],
    );
    let doubled = "ld64 $a0:1, $m0, 3; f32v2add $a0:1, $a0:1, $a0:1; st64 $a0:1, $m0, 3";
    assert_finds("", FLOATS, doubled, &["error out-of-bounds 4"]);
}

#[test]
fn the_word_at_the_edge_may_serve_as_scratch() {
    let through = "ldb16 $a2, $m0, 7; st32 $m0, $m0, 3; ld32 $a0, $m0, 3; f32tof16 $a0, $a0";
    let merged = format!("{through}; sort4x16lo $a0, $a0, $a2; st32 $a0, $m0, 3");
    assert_finds("", HALVES, &merged, &[]);
    // What was put back is still not the vertex's to use.
    let reused = format!("{merged}; ldb16 $a0, $m0, 7; st32 $a0, $m0, 0");
    assert_finds("", HALVES, &reused, &["error uninitialized 9"]);
}

#[test]
fn stray_loads_only_warn_unless_they_pass_the_fields() {
    assert_finds("", FLOATS, "ld32 $a0, $m0, 12; ld32 $azero, $m0, 100", &[]);
    assert_finds("", FLOATS, "ld32 $a0, $m0, 13", &["warning over-read 2"]);
    assert_finds(
        "",
        FLOATS,
        "ld32 $a0, $mvertex_base, 1",
        &["error out-of-bounds 2"],
    );
}

#[test]
fn outputs_must_be_written() {
    let fill =
        |last| format!("setzi $m1, {last}; 1: st32step $mzero, $mzero, $m0+=, 1; brnzdec $m1, 1b");
    assert_finds("", "Output<Vector<float>>", &fill(6), &[]);
    assert_finds(
        "",
        "Output<Vector<float>>",
        &fill(5),
        &["error unwritten-output 5"],
    );
}

#[test]
fn a_frame_must_fit_the_stack() {
    let frame = "add $sp, $mworker_base, -72; st32 $m0, $sp, 0";
    assert_finds("stack = 80", FLOATS, frame, &[]);
    assert_finds("stack = 64", FLOATS, frame, &["error stack-overflow 3"]);
}

#[test]
fn workers_that_share_a_word_race_unless_that_is_declared() {
    assert_finds(MULTI, FLOATS, "st32 $m0, $m0, 0", &["warning race 2"]);
    let count = "ld32 $m1, $m0, 0; add $m1, $m1, 1; st32 $m1, $m0, 0";
    assert_finds(MULTI, FLOATS, count, &["error race 4"]);
    let store = "get $m1, $WSR; st32 $m1, $m0, 0";
    assert_finds(MULTI, FLOATS, store, &["error race 3"]);
    assert_finds(
        &format!("{MULTI}\nintended_races = ['y']"),
        FLOATS,
        store,
        &[],
    );
}

#[test]
fn a_load_from_another_share_races_only_if_it_is_used() {
    let body = |stored| {
        format!(
            "get $m1, $WSR; and $m1, $m1, 7; shl $m1, $m1, 2; ld32 $a0, $m0, $m1, 0; ld32 $a1, $m0, $m1, 1; f32v2add $a0:1, $a0:1, $a0:1; st32 {stored}, $m0, $m1, 0"
        )
    };
    assert_finds(MULTI, FLOATS, &body("$a0"), &[]);
    assert_finds(MULTI, FLOATS, &body("$a1"), &["error race 8"]);
}

#[test]
fn launches_and_syncs_order_accesses() {
    let (store, run, sync) = ("st32 $sp, $m1, 0", "run $m2, $m0, 0", "sync 2");
    let case = "sources = ['k.S']\nvertex = 'k'\nkind = 'supervisor'\nfields.y = { type = 'InOut<int>', data = 1 }";
    let check = |steps: &[&str]| {
        let source = format!(
            ".supervisor\nk: ld32 $m1, $m0, 0\nsetzi $m2, w\nsetzi $m3, 0x4c000\nsub $m0, $m0, $m3\n{}\nbr $lr\n.worker\nw: ld32 $m1, $mvertex_base, 0\nst32 $mzero, $m1, 0\nexitz $mzero\n",
            steps.join("\n")
        );
        findings(&[("k.S", &source), ("c.toml", case)])
    };
    assert!(check(&[store, run, sync, store, run, sync]).is_empty());
    assert!(check(&[run, store, sync])[0].starts_with("error race"));
}

#[test]
fn counts_and_strides_must_fit_their_bits() {
    let repeat =
        |count| format!("setzi $m1, {count}; .align 8; {{ rpt $m1, 0 ;fnop }}; {{ nop ;fnop }}");
    assert_finds("", FLOATS, &repeat(65535), &[]);
    assert_finds("", FLOATS, &repeat(65536), &["error truncated 4"]);
    let pace = |halves| {
        format!(
            "setzi $m1, {halves}; shr $m1, $m1, 2; tapack $m2:3, $m0, $m0, $m0; st64pace $azeros, $m2:3+=, $m1, 1"
        )
    };
    assert_finds("", FLOATS, &pace(2044), &[]);
    assert_finds("", FLOATS, &pace(2048), &["error truncated 5"]);
}

#[test]
fn a_statement_changes_only_what_it_declares() {
    let check = |text: &str, clobbers: &str| {
        let source = format!("void f(int n) {{ asm(\"{text}\" : : [n] \"r\"(n) : {clobbers}); }}");
        let case = "sources = ['k.cpp']\nasm = 1\noperands.n = { type = 'int', data = 3 }";
        findings(&[("k.cpp", &source), ("c.toml", case)])
    };
    assert!(check("setzi $a0, 0", "\"$a0\"").is_empty());
    assert_eq!(check("setzi $a0, 0", "\"$a1\""), ["error clobber 1"]);
    assert_eq!(
        check("add %[n], %[n], 1", "\"memory\""),
        ["error clobber 1"]
    );
}

#[test]
#[ignore = "needs IPU_SHARED"]
fn the_lu_statements_have_two_faults_and_a_harmless_over_read() {
    let shared = std::env::var("IPU_SHARED").expect("IPU_SHARED names the reference folder");
    let kinds = |statement, operands| {
        let case = format!(
            "sources = ['{shared}/seeds/lu_codelets.cpp']\nasm = {statement}\n[operands]
             result = {{ type = 'float*', data = [1, 2, 3, 4] }}
             rhs = {{ type = 'const float*', data = [1, 2, 3, 4] }}\n{operands}"
        );
        let mut all = findings(&[("c.toml", &case)]);
        all.iter_mut()
            .for_each(|one| one.truncate(one.rfind(' ').unwrap()));
        all.dedup();
        all
    };
    let row = "lhs = { type = 'float', data = 2 }\nloops = { type = 'int', data = 2 }";
    assert_eq!(kinds(3, row), ["error clobber"]);
    let block = "ptr = { type = 'uint2', pack = ['rhs', 'lhs'] }
        lhs = { type = 'const float*', data = [1, 2, 3, 4] }
        loops = { type = 'int', data = 1 }
        aaccMask = { type = 'unsigned', data = 8 }";
    assert_eq!(kinds(6, block), ["error uninitialized"]);
}
