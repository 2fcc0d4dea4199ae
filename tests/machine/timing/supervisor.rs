//! The supervisor's pipeline: retries, flushes, launches and waits.

use crate::harness::{Program, Run, SUPERVISOR, run_supervisor, worker};

/// The cycle of each issue of `code`, and last that of the return. `$sp` points to free memory.
fn issues(code: &str) -> Vec<u64> {
    run_supervisor(code).finished().issues(SUPERVISOR)
}

/// Runs `code` from cycle `start`, which is 6 or more, with `$m0` pointing to `work`. Returns the
/// run, and the supervisor's issues from `start` on.
fn launch(start: u64, code: &str, work: &str) -> (Run, Vec<u64>) {
    let code = format!("setzi $m0, work; .rept {start} - 1; nop; .endr; {code}");
    let program = Program::supervisor(&code, work);
    let run = program
        .machine()
        .supervisor(program.start())
        .run()
        .finished();
    let issues = run.issues(SUPERVISOR).split_off(start as usize);
    (run, issues)
}

#[test]
fn plain_instructions_loads_and_stores_issue_every_cycle() {
    assert_eq!(
        issues("mul $m0, $m1, $m1; ld32 $m2, $sp, 0; st32 $m3, $sp, 0"),
        [0, 1, 2, 3]
    );
}

#[test]
fn an_untaken_branch_takes_one_cycle() {
    assert_eq!(issues("brnz $mzero, 1f; nop; 1:"), [0, 1, 2]);
}

#[test]
fn weight_loads_issue_every_cycle() {
    let code = "put $CCCSLOAD, $sp; ld128putcs 0; ld64putcs 2; ld64putcs 3";
    assert_eq!(issues(code), [0, 7, 8, 9, 10]);
}

#[test]
fn a_result_can_be_read_six_cycles_later() {
    for producer in ["setzi $m0, 1", "ld32 $m0, $sp, 0"] {
        let code = format!("{producer}; .rept 5; nop; .endr; add $m1, $m0, 1");
        assert_eq!(issues(&code), [0, 1, 2, 3, 4, 5, 6, 7], "{producer}");
    }
}

#[test]
fn an_early_read_is_retried_six_cycles_after_it_would_have_issued() {
    for gap in 0..5 {
        let issues = issues(&format!(
            "setzi $m0, 1; .rept {gap}; nop; .endr; add $m1, $m0, 1"
        ));
        assert_eq!(
            issues[gap + 1],
            gap as u64 + 1 + 6,
            "after {gap} other instructions"
        );
    }
}

#[test]
fn every_kind_of_operand_is_a_read() {
    for reader in [
        "sub $m1, 1, $m0",
        "xor $m1, $m2, $m0",
        "movz $m1, $m0, $m2",
        "ld32 $m1, $sp, $m0, 0",
        "ld32 $m1, $sp, $mzero, $m0",
        "st32 $m0, $sp, 0",
        "st32step $m1, $sp, $m0+=, 1",
        "brnz $m0, 1f; 1:",
        "put $DBG_DATA, $m0",
    ] {
        assert_eq!(issues(&format!("setzi $m0, 0; {reader}"))[1], 7, "{reader}");
    }
}

#[test]
fn a_stepped_pointer_is_a_result() {
    let code = "st32step $m1, $sp, $m0+=, 1; st32step $m1, $sp, $m0+=, 1";
    assert_eq!(issues(code), [0, 7, 8]);
}

#[test]
fn writing_a_register_twice_or_reading_the_zero_register_costs_nothing() {
    assert_eq!(issues("setzi $m0, 1; setzi $m0, 2"), [0, 1, 2]);
    assert_eq!(issues("ld32 $mzero, $sp, 0; add $m0, $mzero, 1"), [0, 1, 2]);
}

#[test]
fn a_taken_branch_takes_six_cycles() {
    for branch in ["bri 1f", "brz $mzero, 1f", "call $m0, 1f"] {
        assert_eq!(issues(&format!("{branch}; 1: nop")), [0, 6, 7], "{branch}");
    }
    assert_eq!(issues("setzi $m0, 1f; br $m0; 1: nop"), [0, 7, 13, 14]);
}

#[test]
fn a_loops_branch_is_never_predicted() {
    assert_eq!(
        issues("setzi $m0, 3; 1: brnzdec $m0, 1b"),
        [0, 7, 13, 19, 25, 26]
    );
}

#[test]
fn put_takes_seven_cycles() {
    assert_eq!(issues("put $FP_ICTL, $mzero; nop"), [0, 7, 8]);
}

#[test]
fn get_takes_seven_cycles() {
    assert_eq!(issues("get $m0, $FP_ICTL; add $m0, $m0, 1"), [0, 7, 8]);
}

#[test]
fn a_result_becomes_ready_during_another_stall() {
    for (stall, next) in [
        ("put $FP_ICTL, $mzero", 8),
        ("bri 1f; 1:", 7),
        ("sync 2", 8),
    ] {
        let code = format!("setzi $m0, 1; {stall}; add $m1, $m0, 1");
        assert_eq!(issues(&code)[..3], [0, 1, next], "{stall}");
    }
}

#[test]
fn delay_takes_one_cycle_more_than_its_operand() {
    assert_eq!(issues("delay 0; delay 40; nop"), [0, 1, 42, 43]);
}

#[test]
fn a_wait_elapses_while_workers_run_and_ends_in_a_free_position() {
    let program = Program::supervisor("put $FP_ICTL, $mzero", "nop; nop");
    let machine = program.machine().supervisor(program.start());
    let run = machine
        .workers([1, 2], program.address("work"))
        .run()
        .finished();
    assert_eq!(run.issues(SUPERVISOR), [0, 9]);
}

#[test]
fn runall_starts_each_worker_in_its_position_six_to_eleven_cycles_later() {
    for start in 6..12 {
        let (run, _) = launch(start, "runall $m0, $sp, 0; sync 2", "");
        for first in start + 6..start + 12 {
            assert_eq!(
                run.issues(worker((first % 6) as u8)),
                [first],
                "runall at {start}"
            );
        }
    }
}

#[test]
fn an_exit_hands_its_position_back_six_cycles_later() {
    // The workers issue at 14 .. 19, and exit at 20 .. 25.
    let (_, issues) = launch(8, "runall $m0, $sp, 0; nop; nop; sync 2", "nop");
    assert_eq!(issues[..4], [8, 26, 27, 28]);
}

#[test]
fn sync_ends_eight_cycles_after_the_last_exit() {
    let work = "get $m0, $WSR; and $m0, $m0, 7; 1: brnzdec $m0, 1b";
    let (run, issues) = launch(6, "runall $m0, $sp, 0; sync 2", work);
    assert_eq!(run.issues(worker(5)).last(), Some(&71));
    assert_eq!(issues, [6, 42, 79]);
}

#[test]
fn sync_takes_seven_cycles_if_no_worker_is_left() {
    assert_eq!(issues("sync 2"), [0, 7]);
    let (_, issues) = launch(6, "runall $m0, $sp, 0; nop; nop; nop; sync 2", "");
    assert_eq!(issues[4..], [21, 28]);
}

#[test]
fn run_takes_six_cycles_and_one_position() {
    for start in 6..12 {
        let (run, issues) = launch(start, "run $m0, $mzero, 0; nop; sync 2", "");
        let started: Vec<_> = (0..6).flat_map(|w| run.issues(worker(w))).collect();
        let [first] = started[..] else {
            panic!("workers issued at {started:?}")
        };
        assert!(
            (start + 6..start + 12).contains(&first),
            "run at {start}: {first}"
        );
        assert_eq!(issues[1], start + 6 + u64::from(first == start + 6));
    }
}

#[test]
fn the_counters_count_tile_cycles_with_stalls() {
    let code = "get $m0, $SCOUNT_L; setzi $m2, 0; add $m2, $m2, 1; get $m1, $SCOUNT_L";
    let machine = run_supervisor(code).finished().machine;
    assert_eq!(
        machine.register(SUPERVISOR, "m1") - machine.register(SUPERVISOR, "m0"),
        15
    );

    let (run, _) = launch(
        6,
        "runall $m0, $sp, 0; sync 2",
        "get $m0, $COUNT_L; nop; get $m1, $COUNT_L",
    );
    let read = |w, register| run.machine.register(worker(w), register);
    assert_eq!(read(0, "m1") - read(0, "m0"), 18);
    assert_eq!(read(4, "m0") - read(0, "m0"), 4);
}
