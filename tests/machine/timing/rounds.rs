//! Rounds of `runall` and `sync`, in which the supervisor prepares the next while workers finish.

use ipu_isa::Target;

use crate::harness::{Program, SUPERVISOR};

/// Worker 0 exits 14 slots after its first issue, and the others after 4.
const UNEVEN: &str = "get $m0, $WSR; and $m0, $m0, 7; brnz $m0, 1f; .rept 10; nop; .endr; 1:";

/// The supervisor's issues, from a `runall` in cycle `start` through `code` to the return.
fn after_runall(start: usize, code: &str, work: &str) -> Vec<u64> {
    let code =
        format!("setzi $m0, work; .rept {start} - 1; nop; .endr; runall $m0, $sp, 0; {code}");
    issues(&Program::supervisor(&code, work)).split_off(start)
}

fn issues(program: &Program) -> Vec<u64> {
    let machine = program.machine().supervisor(program.start());
    machine.run().finished().issues(SUPERVISOR)
}

#[test]
fn runall_is_retried_until_its_entry_point_is_ready() {
    let program = Program::supervisor("setzi $m0, work; runall $m0, $sp, 0; sync 2", "");
    assert_eq!(issues(&program)[..2], [0, 7]);
}

#[test]
fn the_longest_worker_hides_the_supervisors_instructions() {
    assert_eq!(after_runall(6, "sync 2", UNEVEN), [6, 43, 104]);
    assert_eq!(
        after_runall(6, ".rept 6; nop; .endr; sync 2", UNEVEN),
        [6, 43, 44, 45, 46, 47, 49, 50, 104]
    );
}

#[test]
fn the_longest_worker_hides_the_supervisors_stalls() {
    let code = "setzi $m1, 1; brnz $m1, 1f; 1: put $FP_ICTL, $mzero; sync 2";
    assert_eq!(after_runall(6, code, UNEVEN), [6, 43, 50, 56, 63, 104]);
}

#[test]
fn workers_of_equal_length_hide_no_stall() {
    assert_eq!(after_runall(6, "sync 2", ""), [6, 18, 25]);
    assert_eq!(after_runall(6, "bri 1f; 1: sync 2", ""), [6, 18, 24, 31]);
}

#[test]
fn a_retry_counts_from_the_first_free_position() {
    // Worker 0 holds cycle 48, so the first attempt is in cycle 49.
    let code = ".rept 4; nop; .endr; setzi $m1, 1; add $m1, $m1, 1; sync 2";
    assert_eq!(after_runall(6, code, UNEVEN)[5..7], [47, 55]);
}

#[test]
fn only_an_uneven_round_depends_on_the_slot_phase() {
    let lengths = |work| -> Vec<u64> {
        let length = |start| after_runall(start, "sync 2", work)[2] - start as u64;
        (6..12).map(length).collect()
    };
    assert_eq!(lengths(""), [19; 6]);
    assert_eq!(lengths(UNEVEN), [98, 103, 102, 101, 100, 99]);
}

#[test]
fn rounds_that_load_weights_repeat_alike_on_ipu2_and_ipu21() {
    let code = "setzi $m0, work; setzi $m1, 2; put $CCCSLOAD, $sp
        1: sync 2; ld128putcs 0; st32 $m0, $sp, 0; ld128putcs 2
        runall $m0, $sp, 0; brnzdec $m1, 1b
        sync 2";
    // Workers exit 18 to 23 cycles after the `runall`, and the branch follows them.
    let round = |sync: u64| [0, 7, 8, 9, 10, 34].map(|cycle| sync + cycle);
    for target in [Target::Ipu2, Target::Ipu21] {
        let issues = issues(&Program::supervisor_on(target, code, "nop; nop"));
        assert_eq!(issues[3..21], [round(9), round(49), round(89)].concat());
        assert_eq!(issues[21..], [124, 131]);
    }
}
