//! Each kind of step, in both directions.

use ipu_devtools::debug::SessionError;
use ipu_isa::Cycles;

use super::*;

const CALLS: &str = ".align 8
K: setzi $m0, 0
    call $lr, outer
    setzi $m1, 1; setzi $m2, 2
    rpt 3, 1
    { add $m0, $m0, 1; fnop }
    { add $m2, $m2, 1; fnop }
    setzi $m3, 1
again: add $m0, $m0, 10
    brnzdec $m3, again
    exitz $mzero
outer: nop
    call $m9, inner
    br $lr
inner: nop
    br $m9";

fn calls() -> Session {
    debug("worker", &CALLS.replace(".align 8\n", ".align 8; nop\n"))
}

fn at(location: &str) -> Session {
    let mut session = calls();
    let id = break_at(&mut session, location);
    session.resume(Forward);
    session.delete(id).unwrap();
    session
}

#[test]
fn instructions_go_into_calls_and_round_an_rpt_and_back_the_same_way() {
    let mut session = calls();
    let path = [
        2, 3, 12, 13, 15, 16, 14, 4, 4, 5, 6, 7, 6, 7, 6, 7, 8, 9, 10, 9, 10, 11,
    ];
    let steps = path.len() - 1;
    assert_eq!(
        walk(&mut session, StepKind::Instruction, Forward, steps),
        path[1..]
    );
    assert_eq!(m(&session, 0), 23);
    let mut back = walk(&mut session, StepKind::Instruction, Backward, steps);
    back.reverse();
    assert_eq!(back, path[..steps]);
    assert_eq!(session.cycle(), Cycles(0));
    assert_eq!(
        session
            .step(StepKind::Instruction, Backward)
            .unwrap()
            .reason,
        StopReason::Start
    );
}

#[test]
fn a_call_counts_as_one_when_stepping_over() {
    let mut session = calls();
    assert_eq!(
        walk(&mut session, StepKind::OverInstruction, Forward, 4),
        [3, 4, 4, 5]
    );
    assert_eq!(
        walk(&mut session, StepKind::OverInstruction, Backward, 4),
        [4, 4, 3, 2]
    );
    assert_eq!(
        walk(&mut session, StepKind::OverLine, Forward, 6),
        [3, 4, 5, 6, 7, 6]
    );
    assert_eq!(
        walk(&mut session, StepKind::OverLine, Backward, 6),
        [7, 6, 5, 4, 3, 2]
    );
}

#[test]
fn lines_go_into_calls() {
    let mut session = calls();
    assert_eq!(
        walk(&mut session, StepKind::Line, Forward, 8),
        [3, 12, 13, 15, 16, 14, 4, 5]
    );
    assert_eq!(walk(&mut session, StepKind::Line, Backward, 3), [4, 14, 16]);
}

#[test]
fn stepping_out_of_a_call_ends_after_it_or_at_it() {
    assert_eq!(
        walk(&mut at("inner"), StepKind::OutOfCall, Forward, 2),
        [14, 4]
    );
    assert_eq!(walk(&mut at("outer"), StepKind::Out, Forward, 1), [4]);
    assert_eq!(
        walk(&mut at("16"), StepKind::OutOfCall, Backward, 2),
        [13, 3]
    );
    assert_eq!(walk(&mut at("14"), StepKind::Out, Backward, 1), [3]);
}

#[test]
fn a_jump_with_its_return_address_in_lr_is_a_call() {
    let source = "K: setzi $lr, 1f\n bri f\n1: nop\n exitz $mzero\nf: nop\n br $lr";
    let mut session = debug("worker", source);
    assert_eq!(walk(&mut session, StepKind::OverLine, Forward, 2), [2, 3]);
    assert_eq!(walk(&mut session, StepKind::OverLine, Backward, 2), [2, 1]);
}

#[test]
fn stepping_over_a_recursive_call_stays_at_its_depth() {
    let source = "K: setzi $m0, 3\n mov $sp, $mworker_base\n call $lr, f\n exitz $mzero
f: add $sp, $sp, -8\n st32 $lr, $sp, 0\n brz $m0, 1f\n add $m0, $m0, -1
    call $lr, f
1: ld32 $lr, $sp, 0\n add $sp, $sp, 8\n br $lr";
    let mut session = debug("worker", source);
    walk(&mut session, StepKind::Line, Forward, 7);
    let stack = m(&session, 11);
    assert_eq!(walk(&mut session, StepKind::OverLine, Forward, 1), [10]);
    assert_eq!((m(&session, 0), m(&session, 11)), (0, stack));
    assert_eq!(walk(&mut session, StepKind::OverLine, Backward, 1), [9]);
    assert_eq!((m(&session, 0), m(&session, 11)), (2, stack));
}

#[test]
fn stepping_out_of_a_loop_leaves_an_rpt_or_a_backward_branch() {
    let mut session = at("7");
    assert_eq!(walk(&mut session, StepKind::OutOfLoop, Forward, 1), [8]);
    assert_eq!(m(&session, 0), 3);
    assert_eq!(
        session.step(StepKind::OutOfLoop, Forward),
        Err(SessionError::NoLoop(WORKER))
    );
    walk(&mut session, StepKind::Instruction, Backward, 1);
    assert_eq!(walk(&mut session, StepKind::OutOfLoop, Backward, 1), [5]);

    let mut session = at("again");
    assert_eq!(walk(&mut session, StepKind::Out, Forward, 1), [11]);
    assert_eq!(m(&session, 0), 23);
    walk(&mut session, StepKind::Instruction, Backward, 1);
    assert_eq!(walk(&mut session, StepKind::Out, Backward, 1), [8]);
}

#[test]
fn a_cycle_is_one_issue_of_the_barrel() {
    let mut session = debug("multi", COUNT);
    let loaded = |session: &Session| {
        let has_pointer =
            |&&worker: &&Context| session.tile().register(worker, Register::m(0)) == Y;
        Context::WORKERS.iter().filter(has_pointer).count()
    };
    for cycle in 1..=6 {
        assert_eq!(
            session.step(StepKind::Cycle, Forward).unwrap().cycle,
            Cycles(cycle)
        );
        assert_eq!(loaded(&session), cycle as usize);
    }
    assert_eq!(
        session.step(StepKind::Cycle, Backward).unwrap().cycle,
        Cycles(5)
    );
    assert_eq!(loaded(&session), 5);
    assert_eq!(session.previous().now(), session.tile().now() + Cycles(1));
}

#[test]
fn a_step_ends_at_the_launch_and_the_exit_of_its_context() {
    let source = ".supervisor\nK: setzi $m1, work\n runall $m1, $m0, 0\n sync 2\n br $lr
.worker\nwork: nop\n exitz $mzero";
    let (mut session, worker) = (debug("supervisor", source), Context::WORKERS[2]);
    assert_eq!(session.selected(), Context::SUPERVISOR);
    session.select(worker);
    assert_eq!(
        walk(&mut session, StepKind::Instruction, Forward, 2),
        [7, 8]
    );
    let stop = session.step(StepKind::Line, Forward).unwrap();
    assert_eq!((stop.reason, stop.context), (StopReason::Exited, worker));
    let stop = session.step(StepKind::OutOfCall, Backward).unwrap();
    assert_eq!((stop.reason, line(&session)), (StopReason::Exited, 7));
    session.select(Context::SUPERVISOR);
    while line(&session) != 5 || session.tile().status(worker) != ipu_emulator::Status::Idle {
        walk(&mut session, StepKind::Instruction, Forward, 1);
    }
    assert_eq!(
        session.step(StepKind::Line, Forward).unwrap().reason,
        StopReason::Finished
    );
}

#[test]
fn only_its_own_breakpoints_stop_a_step() {
    let mut session = debug("multi", COUNT);
    let id = break_at(&mut session, "7");
    session.select(Context::WORKERS[4]);
    let stop = session.step(StepKind::OutOfCall, Forward).unwrap();
    assert_eq!(
        (stop.reason, stop.context),
        (StopReason::Breakpoint(vec![id]), Context::WORKERS[4])
    );
    assert_eq!(walk(&mut session, StepKind::Instruction, Forward, 1), [8]);
    assert_eq!(session.breakpoint(id).unwrap().hits, 1);
}
