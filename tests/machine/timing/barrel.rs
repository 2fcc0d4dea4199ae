//! How seven contexts share six positions (manual 2.3).

use ipu_emulator::FaultKind;

use crate::harness::{Program, SUPERVISOR, run_supervisor, run_workers, worker};

#[test]
fn six_workers_take_turns_in_ascending_order() {
    let run = run_workers(0..6, "nop; nop").finished();
    for w in 0..6 {
        let first = u64::from(w);
        assert_eq!(run.issues(worker(w)), [first, first + 6, first + 12]);
    }
}

#[test]
fn a_lone_worker_gets_only_its_own_position() {
    assert_eq!(run_workers([0], "nop; nop").issues(worker(0)), [0, 6, 12]);
    assert_eq!(run_workers([4], "nop; nop").issues(worker(4)), [4, 10, 16]);
}

#[test]
fn a_slow_instruction_delays_no_other_worker() {
    let code = "get $m0, $WSR; and $m0, $m0, 7; brnz $m0, 1f; get $m0, $PC; 1: nop";
    let run = run_workers(0..6, code).finished();
    assert_eq!(run.issues(worker(0)), [0, 12, 18, 24, 36, 42]);
    assert_eq!(run.issues(worker(1)), [1, 13, 19, 25, 31]);
}

#[test]
fn a_lone_supervisor_has_all_six_positions() {
    let run = run_supervisor(".rept 7; nop; .endr");
    assert_eq!(run.issues(SUPERVISOR), [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn the_supervisor_skips_a_workers_position_until_the_exit() {
    let program = Program::supervisor(".rept 13; nop; .endr", "nop");
    let machine = program.machine().supervisor(program.start());
    let run = machine
        .workers([2], program.address("work"))
        .run()
        .finished();
    assert_eq!(run.issues(worker(2)), [2, 8]);
    assert_eq!(
        run.issues(SUPERVISOR),
        [0, 1, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15]
    );
}

#[test]
fn six_workers_stop_the_supervisor() {
    let program = Program::supervisor("nop; nop", "nop; nop");
    let machine = program.machine().supervisor(program.start());
    let run = machine
        .workers(0..6, program.address("work"))
        .run()
        .finished();
    assert_eq!(run.issues(SUPERVISOR), [18, 19, 20]);
}

#[test]
fn workers_that_share_a_bank_do_not_stall() {
    let run = run_workers(
        0..6,
        "setzi $m0, 0x60000; ld32 $m1, $m0, 0; st32 $m1, $m0, 0",
    );
    assert_eq!(run.finished().issues(worker(5)), [5, 11, 17, 23]);
}

#[test]
fn a_bank_clash_faults_instead_of_stalling() {
    let code = "setzi $m0, 0x60000; mov $m1, $m0; ld2x64pace $a0:1, $a2:3, $m0:1+=, $m15, 0";
    assert_eq!(
        run_workers([0], code).fault(),
        Some((FaultKind::Conflict, worker(0), 12))
    );
}
