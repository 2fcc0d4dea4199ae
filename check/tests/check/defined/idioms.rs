//! Correct code that handles undefined values. Each is silent, and is reported once it is broken.

use super::*;

/// `text` is silent, and draws a finding with `right` replaced by `wrong`.
#[track_caller]
fn holds(run: impl Fn(&str) -> Vec<Finding>, text: &str, right: &str, wrong: &str) {
    assert_eq!(run(text), [], "{text}");
    assert_ne!(
        run(&text.replacen(right, wrong, 1)),
        [],
        "{text} with {wrong}"
    );
}

fn worker(text: &str) -> Vec<Finding> {
    Bench::new().worker(text)
}

#[test]
fn integers_that_do_not_depend_on_their_undefined_bits() {
    for (text, right, wrong) in [
        ("xor $m2, $m4, $m4", "$m4", "$m5"),
        ("sub $m2, $m4, $m4", "$m4", "$m5"),
        ("and $m2, $m4, 0", ", 0", ", 1"),
        ("mul $m2, $m4, $mzero", "$mzero", "1"),
        ("shl $m2, $m4, 20; shl $m2, $m2, 12", "12", "11"),
        ("ld32 $m2, $m0, $mzero, 3; shl $m2, $m2, 16", "shl", "shr"),
        (
            "ld32 $m2, $m0, $mzero, 3; add $m2, $m2, 9; and $m2, $m2, 0xfff",
            "and",
            "or",
        ),
        (
            "ld32 $m2, $m0, $mzero, 3; sort4x16lo $m2, $m2, $m2",
            "lo",
            "hi",
        ),
        ("lds8 $m2, $m0, $mzero, 13", "13", "14"),
        ("setzi $m2, 1; movz $m2, $mzero, $m4", "$mzero", "$m2"),
        ("or $m2, $m4, 1; cmpeq $m2, $m2, 0", ", 0", ", 1"),
        ("and $m2, $m4, 7; max $m2, $m2, 8", "8", "6"),
        ("and $m2, $m4, 7; max $m2, $m2, 7", "$m2, 7", "$m2, 6"),
        ("and $m2, $m4, 7; min $m2, $m2, $mzero", "min", "max"),
        ("and $m2, $m4, 7; min $m2, $mzero, $m2", "min", "max"),
    ] {
        let stored = |text: &str| worker(&format!("{text}; st32 $m2, $m1, $mzero, 0"));
        holds(stored, text, right, wrong);
    }
    holds(worker, "or $m2, $m4, 1; brnz $m2, 1f; 1:", ", 1;", ", 0;");
}

#[test]
fn the_last_half_is_merged_with_what_follows_it() {
    let text = "ldb16 $a0, $m0, $mzero, 6; ldb16 $a1, $m1, $mzero, 3; \
        roll16 $a0, $a0, $a1; st32 $a0, $m1, $mzero, 1";
    holds(worker, text, "$a0, $a0, $a1", "$a0, $a1, $a0");
}

#[test]
fn an_undefined_value_may_be_overwritten_before_the_end() {
    let text = "st32 $a3, $m1, $mzero, 0; st32 $azero, $m1, $mzero, 0";
    holds(
        worker,
        text,
        "$azero, $m1, $mzero, 0",
        "$azero, $m1, $mzero, 1",
    );
}

#[test]
fn over_read_lanes_are_computed_on_and_dropped() {
    let text =
        "ld64 $a0:1, $m0, $mzero, 1; f16v4mul $a0:1, $a0:1, $a0:1; st64 $a0:1, $m1, $mzero, 0";
    holds(worker, text, "f16v4mul", "f32v2mul");
    let trapping = |text: &str| Bench::new().traps(FpControl::INV).worker(text);
    let text = "ld32 $a0, $m0, $mzero, 3; f16v2add $a0, $a0:BL, $azero";
    holds(trapping, text, "BL", "BU");
}

#[test]
fn a_load_that_only_steps_leaves_the_zero_registers_defined() {
    let text = "add $m0, $m0, 16; ld64step $azeros, $mzero, $m0+=, 1; ld32step $mzero, $mzero, $m0+=, 1; \
        or $a0, $a14, $azero; st32 $a0, $m1, $mzero, 0";
    holds(worker, text, "$a14", "$a1");
}

#[test]
fn a_bundle_reads_before_its_load_arrives() {
    let text = "zero $a0; {; ld32 $a0, $m0, $mzero, 4; mov $a1, $a0; }; st32 $a1, $m1, $mzero, 0";
    holds(worker, text, "st32 $a1", "st32 $a0");
}

#[test]
fn the_first_result_of_a_pipeline_is_discarded() {
    let axpy = "f32v2axpy $a0:1, $azeros, $azeros";
    let text = format!("uput $TAS, $azero; {axpy}; {axpy}; st32 $a0, $m1, $mzero, 0");
    holds(worker, &text, axpy, "nop");
}

#[test]
fn accumulators_are_cleared_through_fp_clr() {
    let text = "setzi $a0, 8; uput $FP_CLR, $a0; f16v4gacc $a0:1; st64 $a0:1, $m1, $mzero, 0";
    holds(worker, text, "$a0, 8", "$a0, 7");
}

#[test]
fn unused_packed_addresses_and_strides_may_be_undefined() {
    let text = "tapack $m2:3, $m0, $m4, $m1; shl $m5, $m5, 10; \
        ldst64pace $a0:1, $azeros, $m2:3+=, $m5, 5; ldst64pace $a0:1, $azeros, $m2:3+=, $m5, 0";
    holds(worker, text, "$m5, 5", "$m5, 6");
}

#[test]
fn weights_are_cleared_or_loaded_by_the_supervisor() {
    let product = "f32sisoamp $a0:1, $azero, $azeros, TAMP_F32_E4_P0";
    let work =
        format!("setzi $a0, 8; uput $FP_CLR, $a0; {product}; {product}; st32 $a0, $m1, $mzero, 0");
    let launch = "setzi $m1, work; runall $m1, $m0, 0; sync TEXCH_SYNCZONE_LOCAL";
    let run = |text: &str| Bench::new().supervisor(&format!("{text}; {launch}"), &work);
    holds(run, "setzi $m1, 4; put $CR, $m1", "4", "2");
    let load = "setzi $m1, X; put $CCCSLOAD, $m1; ld64putcs 0";
    holds(run, load, "ld64putcs 0", "ld64putcs 1");
    holds(run, load, "X", "X + 16");
}

#[test]
fn workers_keep_their_state_between_launches_of_one_vertex() {
    let sync = "runall $m1, $m0, 0; sync TEXCH_SYNCZONE_LOCAL";
    let text = format!("setzi $m1, work; {sync}; setzi $m1, more; {sync}");
    let work = "zero $a0; exitz $mzero; more:; setzi $m1, Y; st32 $a0, $m1, $mzero, 0";
    holds(
        |text| Bench::new().supervisor(text, work),
        &text,
        "work",
        "more",
    );
}

#[test]
fn the_supervisor_saves_registers_that_it_never_set() {
    let text = "add $sp, $sp, -8; st32 $m9, $sp, $mzero, 0; st32 $lr, $sp, $mzero, 1; \
        ld32 $m9, $sp, $mzero, 0; ld32 $lr, $sp, $mzero, 1; add $sp, $sp, 8";
    holds(
        |text| Bench::new().supervisor(text, "nop"),
        text,
        "st32 $lr",
        "st32 $m8",
    );
}
