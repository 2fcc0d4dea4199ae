//! What `run`, `runall`, `sync` and the exits do to the contexts (manual 3.7.6), and how workers
//! see each other through memory.

use ipu_emulator::FaultKind::{InvalidAddr, InvalidInstr};
use ipu_isa::Address;

use crate::harness::{Program, Run, SUPERVISOR, run_workers, worker};

const DATA: Address = Address(0x80000);

/// Runs supervisor code with `$m0` pointing to `work`, and `$m1` to [`DATA`].
fn launch(code: &str, work: &str) -> Run {
    let code = format!("setzi $m0, work; setzi $m1, {DATA}; {code}");
    let program = Program::supervisor(&code, work);
    program.machine().supervisor(program.start()).run()
}

/// A register of each worker.
fn each(run: &Run, register: &str) -> [u32; 6] {
    [0, 1, 2, 3, 4, 5].map(|w| run.machine.register(worker(w), register))
}

/// Keeps a worker busy for over 100 slots.
const LINGER: &str = "setzi $m9, 100; 1: brnzdec $m9, 1b";

#[test]
fn runall_numbers_the_workers_and_steps_their_vertex_bases_in_words() {
    let run = launch(
        "runall $m0, $m1, 3; sync 2",
        "get $m0, $WSR; mov $m1, $mvertex_base",
    );
    let run = run.finished();
    assert_eq!(each(&run, "m0"), [0, 1, 2, 3, 4, 5]);
    assert_eq!(
        each(&run, "m1"),
        [0, 12, 24, 36, 48, 60].map(|offset| DATA.0 + offset)
    );
}

#[test]
fn run_takes_a_vertex_base_relative_to_the_start_of_memory() {
    let code = "setzi $m1, 0x34000; run $m0, $m1, 5; sync 2";
    let run = launch(code, "st32 $mvertex_base, $mvertex_base, 0").finished();
    assert_eq!(run.machine.words(DATA + 20, 1), [0x80014]);
}

#[test]
fn a_seventh_run_waits_for_a_free_worker() {
    let code = "setzi $m1, 0x34000; .rept 7; run $m0, $m1, 0; add $m1, $m1, 4; .endr; sync 2";
    let work = format!("{LINGER}; get $m0, $WSR; add $m0, $m0, 1; st32 $m0, $mvertex_base, 0");
    let mut workers = launch(code, &work).finished().machine.words(DATA, 7);
    assert_eq!(
        workers.pop(),
        Some(workers[0]),
        "the first to exit runs again"
    );
    workers.sort_unstable();
    assert_eq!(workers, [1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_worker_sees_the_base_that_the_supervisor_gave_it() {
    let code = "put $WORKER4_BASE, $m1; runall $m0, $m1, 0; sync 2";
    let run = launch(code, "mov $m0, $mworker_base; get $m1, $WORKER_BASE").finished();
    assert_eq!(each(&run, "m0"), [0, 0, 0, 0, DATA.0, 0]);
    assert_eq!(each(&run, "m1"), [0, 0, 0, 0, DATA.0, 0]);
}

#[test]
fn a_launch_resets_the_float_flags_and_modes() {
    let code = "setzi $m2, 4; put $FP_ICTL, $m2; .rept 2; runall $m0, $m1, 0; sync 2; .endr";
    let work = "uget $a0, $FP_STS; uget $a1, $FP_CTL; uput $FP_CTL, $azero
                f32div $a2, $azero, $azero; uget $a2, $FP_STS";
    let run = launch(code, work).finished();
    assert_eq!(
        [each(&run, "a0"), each(&run, "a1"), each(&run, "a2")],
        [[0; 6], [4; 6], [1; 6]]
    );
}

#[test]
fn a_launch_keeps_registers_and_accumulators() {
    let code = ".rept 3; runall $m0, $m1, 0; sync 2; .endr";
    let work = "add $m0, $m0, 1; ldconst $a1, 0x3f800000; f32add $a0, $a0, $a1; f32mac $a0, $a1";
    let run = launch(code, work).finished();
    assert_eq!(each(&run, "m0"), [3; 6]);
    assert_eq!(each(&run, "a0"), [3f32.to_bits(); 6]);
    assert_eq!(run.machine.tile.accumulators(worker(5))[0], 6f32.to_bits());
}

#[test]
fn sync_waits_for_every_store() {
    let work = format!("{LINGER}; setzi $m0, 9; st32 $m0, $mvertex_base, 0");
    let code = "setzi $m2, 0x34000; run $m0, $m2, 0; ld32 $m3, $m1, 0; sync 2; ld32 $m4, $m1, 0";
    let machine = launch(code, &work).finished().machine;
    assert_eq!(
        ["m3", "m4"].map(|register| machine.register(SUPERVISOR, register)),
        [0, 9]
    );
}

#[test]
fn exit_statuses_are_anded_into_the_local_consensus() {
    let consensus = |work: &str| {
        let code = "setzi $m2, 2; put $CR, $m2; runall $m0, $m1, 0; sync 2; get $m2, $SSR";
        launch(code, work)
            .finished()
            .machine
            .register(SUPERVISOR, "m2")
            & 1
    };
    for (exit, of_minus_one_zero_and_one) in [
        ("exitz", [0, 1, 0]),
        ("exitnz", [1, 0, 1]),
        ("exitneg", [1, 0, 0]),
        ("exitpos", [0, 1, 1]),
    ] {
        let found = [-1, 0, 1].map(|x| consensus(&format!("add $m0, $mzero, {x}; {exit} $m0")));
        assert_eq!(found, of_minus_one_zero_and_one, "{exit}");
    }
    assert_eq!(consensus("get $m0, $WSR; cmpeq $m0, $m0, 3; exitz $m0"), 0);
}

#[test]
fn the_context_status_shows_who_is_active() {
    let code = "run $m0, $mzero, 0; get $m2, $CTXT_STS; sync 2; get $m3, $CTXT_STS";
    let run = launch(code, LINGER).finished();
    let busy = (0..6).find(|&w| !run.issues(worker(w)).is_empty()).unwrap();
    assert_eq!(run.machine.register(SUPERVISOR, "m2"), 1 | 4 << (2 * busy));
    assert_eq!(run.machine.register(SUPERVISOR, "m3"), 1);
}

#[test]
fn runall_faults_while_a_worker_is_active() {
    let run = launch("run $m0, $mzero, 0; runall $m0, $m1, 0; sync 2", LINGER);
    assert!(
        matches!(run.fault(), Some((InvalidInstr, SUPERVISOR, _))),
        "{:?}",
        run.fault()
    );
}

#[test]
fn an_active_workers_base_cannot_be_changed() {
    let start = |code| {
        let program = Program::supervisor(code, LINGER);
        let machine = program.machine().supervisor(program.start());
        machine.workers([3], program.address("work")).run().fault()
    };
    assert_eq!(
        start("put $WORKER3_BASE, $sp; sync 2"),
        Some((InvalidInstr, SUPERVISOR, 0))
    );
    assert_eq!(start("put $WORKER2_BASE, $sp; sync 2"), None);
}

#[test]
fn a_fault_names_the_one_worker_that_made_it() {
    let code = "get $m0, $WSR; cmpeq $m0, $m0, 4; setzi $m1, 0x80000; ld32 $m2, $m1, $m0, 0";
    assert_eq!(
        run_workers(0..6, code).fault(),
        Some((InvalidAddr, worker(4), 28))
    );
}

#[test]
fn racing_increments_in_lock_step_lose_all_but_one() {
    let code = "setzi $m1, 0x80000; ld32 $m0, $m1, 0; add $m0, $m0, 1; st32 $m0, $m1, 0";
    assert_eq!(
        run_workers(0..6, code).finished().machine.words(DATA, 1),
        [1]
    );
}

#[test]
fn the_last_worker_wins_a_racing_store() {
    let run = run_workers(0..6, "get $m0, $WSR; setzi $m1, 0x80000; st32 $m0, $m1, 0");
    assert_eq!(run.finished().machine.words(DATA, 1), [5]);
}

/// In one instruction, each worker loads a word and stores 6 in the word that the next one loads.
#[test]
fn a_store_is_seen_by_the_next_worker_in_the_same_round() {
    let code = "get $m4, $WSR; shl $m5, $m4, 3; add $m6, $m4, 1; setzi $m7, 0x80000
                st32 $m6, $m7, 64; add $m0, $m7, $m5; add $m2, $m0, 8; ld32 $a2, $m7, 64
                tapack $m0:1, $m0, $mzero, $m2; ldst64pace $a0:1, $a2:3, $m0:1+=, $mzero, 0";
    assert_eq!(
        each(&run_workers(0..6, code).finished(), "a0"),
        [0, 6, 6, 6, 6, 6]
    );
}

#[test]
fn workers_can_pass_a_token_by_spinning() {
    let code = "get $m0, $WSR; sub $m0, 5, $m0; setzi $m1, 0x80000
                1: ld32 $m2, $m1, 0; cmpeq $m3, $m2, $m0; brz $m3, 1b
                add $m2, $m2, 1; st32 $m2, $m1, 0";
    let run = run_workers(0..6, code).finished();
    assert_eq!(each(&run, "m2"), [6, 5, 4, 3, 2, 1]);
}
