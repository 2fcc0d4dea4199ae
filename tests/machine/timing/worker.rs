//! The slots that a worker's instructions take (manual 4.1.2).

use crate::harness::{Program, worker};

/// The slots of each issue of `code` before its exit, with `operand` in `$a0` and `$a1`, and the
/// address of some data in `$m0`. The code starts 8-byte aligned.
fn slots_with(operand: f32, code: &str) -> Vec<u64> {
    let program = Program::worker(code);
    let mut machine = program.machine().workers(0..6, program.start());
    for context in (0..6).map(worker) {
        machine.set_register(context, "a0", operand.to_bits());
        machine.set_register(context, "a1", operand.to_bits());
        machine.set_register(context, "m0", 0x80000);
    }
    let issues = machine.run().finished().issues(worker(0));
    assert!(issues.iter().all(|cycle| cycle % 6 == 0), "{issues:?}");
    issues
        .windows(2)
        .map(|pair| (pair[1] - pair[0]) / 6)
        .collect()
}

fn slots(code: &str) -> Vec<u64> {
    slots_with(1.7, code)
}

#[test]
fn plain_instructions_and_bundles_take_one_slot() {
    for code in [
        "mul $m1, $m0, $m0",
        "ld128 $a0:3, $m0, 0",
        "st64 $a0:1, $m0, 0",
        "f32v2mul $a2:3, $a0:1, $a0:1",
        "f32v2aop $a0:1, $a0:1, 0",
        "f32sisoamp $a2:3, $a0, $a4:5, 0",
        "uput $TAS, $a0",
        "put $DBG_DATA, $m0",
        "{ ld64 $a2:3, $m0, 0; f32v2mac $a0:1, $a0:1 }",
    ] {
        assert_eq!(slots(code), [1], "{code}");
    }
}

#[test]
fn a_result_is_ready_for_the_next_slot() {
    let chain = "ld32 $a2, $m0, 0; f32mul $a2, $a2, $a0; atom $m1, $a2; mul $m1, $m1, $m1";
    assert_eq!(slots(chain), [1, 1, 1, 1]);
}

#[test]
fn get_takes_two_slots() {
    assert_eq!(slots("get $m1, $WSR; get $m1, $COUNT_L; nop"), [2, 2, 1]);
}

#[test]
fn a_branch_to_a_solo_instruction_takes_one_slot_at_either_alignment() {
    assert_eq!(slots("bri 1f; 1: nop"), [1, 1]);
    assert_eq!(slots("bri 1f; nop; 1: nop"), [1, 1]);
    assert_eq!(slots("brz $m0, 1f; nop; 1: nop"), [1, 1, 1]);
}

#[test]
fn a_branch_to_an_aligned_bundle_takes_one_slot() {
    assert_eq!(slots("brnz $m0, 1f; nop; 1: { nop; fnop }"), [1, 1]);
    assert_eq!(slots("call $m1, 1f; nop; 1: { nop; fnop }"), [1, 1]);
}

#[test]
fn a_taken_branch_to_a_misaligned_bundle_takes_two_slots() {
    assert_eq!(slots("brnz $m0, 1f; nop; nop; 1: { nop; fnop }"), [2, 1]);
    assert_eq!(slots("call $m1, 1f; nop; nop; 1: { nop; fnop }"), [2, 1]);
    assert_eq!(
        slots("setzi $m1, 1f; br $m1; nop; 1: { nop; fnop }"),
        [1, 2, 1]
    );
}

#[test]
fn falling_into_a_misaligned_bundle_costs_nothing() {
    assert_eq!(slots("brz $m0, 1f; 1: { nop; fnop }"), [1, 1]);
}

#[test]
fn rpt_takes_one_slot_and_its_passes_have_no_overhead() {
    assert_eq!(
        slots("{ rpt 3, 1; fnop }; { nop; fnop }; { nop; fnop }"),
        [1; 7]
    );
    assert_eq!(
        slots("{ rpt 0, 1; fnop }; { nop; fnop }; { nop; fnop }"),
        [1]
    );
}

#[test]
fn a_counted_loop_pays_one_slot_a_pass_for_its_branch() {
    assert_eq!(slots("setzi $m1, 2; 1: nop; brnzdec $m1, 1b"), [1; 7]);
}

#[test]
fn alignment_padding_is_executed() {
    assert_eq!(slots("nop; .align 8; nop"), [1; 3]);
}

#[test]
fn a_loop_that_streams_through_the_amp_takes_one_slot_a_bundle() {
    let code = "setzi $m1, 0x90000; add $m2, $m0, 8; tapack $m4:5, $m1, $m0, $m2; setzi $m3, 3
        { rpt $m3, 1; fnop }
        { ld2xst64pace $a0:3, $a6:7, $m4:5+=, $mzero, 0; f16v4hihov4amp $a6:7, $a0:1, $a2:3, 0 }
        { ld2xst64pace $a0:3, $a4:5, $m4:5+=, $mzero, 0; f16v4hihov4amp $a4:5, $a0:1, $a2:3, 1 }";
    assert_eq!(slots(code), [1; 5 + 3 * 2]);
}

#[test]
fn ldconst_takes_a_second_slot_for_the_top_twelve_bits() {
    assert_eq!(slots("ldconst $m1, 0xfffff"), [1]);
    assert_eq!(slots("ldconst $m1, 0x100000"), [1, 1]);
}

/// The manual's table 4.3.
const SLOW_FLOATS: [(&str, u64); 10] = [
    ("f32div $a2, $a0, $a1", 3),
    ("f32oox $a2, $a0", 3),
    ("f32exp $a2, $a0", 3),
    ("f32exp2 $a2, $a0", 3),
    ("f32oorx $a2, $a0", 4),
    ("f32sqrt $a2, $a0", 5),
    ("f32sigm $a2, $a0", 5),
    ("f32tanh $a2, $a0", 5),
    ("f32ln $a2, $a0", 6),
    ("f32log2 $a2, $a0", 6),
];

#[test]
fn slow_float_operations_take_their_worst_case_on_ordinary_operands() {
    for (code, latency) in SLOW_FLOATS {
        assert_eq!(slots(code), [latency], "{code}");
    }
}

#[test]
fn slow_float_operations_take_one_slot_on_special_operands() {
    for (code, _) in SLOW_FLOATS {
        for operand in [0.0, f32::INFINITY, f32::NAN] {
            assert_eq!(slots_with(operand, code), [1], "{code} of {operand}");
        }
    }
}

#[test]
fn half_transcendentals_take_two_slots_unless_both_lanes_are_special() {
    let pair = |high: u32, low: u32| f32::from_bits(high << 16 | low);
    let ordinary = 0x3ecd;
    for function in ["exp", "exp2", "ln", "log2", "sigm"] {
        let code = format!("f16v2{function} $a2, $a0");
        assert_eq!(slots_with(pair(ordinary, ordinary), &code), [2], "{code}");
        assert_eq!(slots_with(pair(ordinary, 0), &code), [2], "{code}");
        assert_eq!(slots_with(pair(0, 0), &code), [1], "{code}");
    }
    assert_eq!(
        slots_with(pair(ordinary, ordinary), "f16v2tanh $a2, $a0"),
        [1]
    );
}

#[test]
fn a_half_exponential_that_underflows_to_zero_takes_one_slot() {
    // The lowest half, then the operands on either side of the last result above zero.
    for (function, operand, latency) in [
        ("exp", 0xfbff, 1),
        ("exp", 0xcc56, 1),
        ("exp", 0xcc55, 2),
        ("exp2", 0xce40, 1),
        ("exp2", 0xce3f, 2),
        ("sigm", 0xfbff, 2),
    ] {
        let code = format!("f16v2{function} $a2, $a0");
        let slots = slots_with(f32::from_bits(operand << 16), &code);
        assert_eq!(slots, [latency], "{code} of {operand:#x}");
    }
}

#[test]
fn a_bundle_takes_the_longer_of_its_halves() {
    assert_eq!(slots("{ get $m1, $WSR; fnop }"), [2]);
    assert_eq!(slots("{ get $m1, $WSR; f32sqrt $a2, $a0 }"), [5]);
    assert_eq!(
        slots("{ rpt 2, 0; fnop }; { nop; f32div $a2, $a0, $a1 }"),
        [1, 3, 3]
    );
}
