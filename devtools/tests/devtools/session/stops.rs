//! What stops a session by itself: faults, findings, traps, the cycle limit and interrupts.

use std::sync::atomic::Ordering;

use ipu_check::Kind;
use ipu_devtools::debug::{Edit, LastWrite, SessionError};
use ipu_emulator::Engine;
use ipu_isa::{Csr, Cycles};

use super::*;

const ENDLESS: &str = "K: setzi $m0, 0\n1: add $m0, $m0, 1\n bri 1b";

#[test]
fn a_fault_in_an_rpt_leaves_the_state_from_before_its_bundle_and_an_edit_gets_past_it() {
    let source = ".align 8\nK: setzi $m0, 0xe7ff8\n rpt 4, 0
    { ld32step $m1, $mzero, $m0+=, 1; urand32 $a0 }\n exitz $mzero";
    let subject = Subject::new("worker", source);
    let mut session = subject.session(Checks::Off);
    let stop = session.resume(Forward);
    let plain = subject.run().finish(Engine::Strict);
    assert_eq!(stop.reason, StopReason::Halted(plain.halt.clone().unwrap()));
    assert_eq!(session.outcome(), Some(&plain));
    assert_eq!(
        (stop.cycle, line(&session), m(&session, 0)),
        (Cycles(24), 4, 0xe8000)
    );
    // On the chip, the failing bundle has drawn its random number.
    let mut before = subject.run().tile().clone();
    let _ = before.run(Engine::Strict, before.now() + stop.cycle);
    assert!(*session.tile() == before);
    assert_eq!(session.resume(Forward), stop);
    assert_eq!(session.step(StepKind::Cycle, Forward), Ok(stop.clone()));
    assert_eq!(session.go_to(Cycles(u64::MAX)), stop);

    session
        .edit(Edit::Register(WORKER, Register::m(0), Y))
        .unwrap();
    assert_eq!(session.resume(Forward).reason, StopReason::Finished);
    assert_eq!(m(&session, 0), Y + 8);
}

#[test]
fn a_finding_stops_before_its_bundle_and_the_run_goes_on() {
    let source = "K: ld32 $m0, $mvertex_base, 0\n setzi $m1, 7\n st32 $m1, $m0, 8\n exitz $mzero";
    let mut session = debug("worker", source);
    let id = break_at(&mut session, "3");
    assert_eq!(
        session.resume(Forward).reason,
        StopReason::Breakpoint(vec![id])
    );
    assert_eq!(session.findings(), []);
    let stop = session.resume(Forward);
    let StopReason::Findings(findings) = stop.reason else {
        panic!("{stop:?}")
    };
    assert_eq!(
        (findings[0].kind, findings[0].site.cycle),
        (Kind::OutOfBounds, Cycles(12))
    );
    assert_eq!(
        (stop.cycle, line(&session), y(&session, 8)),
        (Cycles(12), 3, 0)
    );
    assert_eq!(session.findings(), findings);
    assert_eq!(session.resume(Forward).reason, StopReason::Finished);
    assert_eq!(y(&session, 8), 7);
    assert!(!session.outcome().unwrap().passed());

    session.delete(id).unwrap();
    assert_eq!(session.resume(Backward).reason, StopReason::Start);
    assert_eq!(session.findings(), []);
    assert_eq!(
        session.resume(Forward).reason,
        StopReason::Findings(findings)
    );
    session.restart();
    session.stop_at_findings(false);
    assert_eq!(session.resume(Forward).reason, StopReason::Finished);
}

#[test]
fn an_unwritten_output_stops_the_session_at_the_end() {
    let keys = "[fields.out]\ntype = 'Output<unsigned>'";
    let mut session = Subject::with("worker", keys, "K: exitz $mzero").session(Checks::On);
    let reason = session.resume(Forward).reason;
    assert!(matches!(&reason, StopReason::Findings(all) if all[0].kind == Kind::UnwrittenOutput));
    assert_eq!(session.resume(Forward).reason, StopReason::Finished);
}

#[test]
fn a_trap_stops_each_worker_and_then_acts_as_a_nop() {
    let source = ".align 8\nK: { trap 5; setzi $a0, 9 }\n exitz $mzero";
    let plain = Subject::new("multi", &source.replace("trap 5", "nop"))
        .run()
        .finish(Engine::Strict);
    for checks in [Checks::On, Checks::Off] {
        let mut session = Subject::new("multi", source).session(checks);
        for worker in Context::WORKERS {
            let stop = session.resume(Forward);
            assert_eq!((stop.reason, stop.context), (StopReason::Trap(5), worker));
            assert_eq!(session.tile().register(worker, Register::a(0)), 0);
        }
        assert_eq!(session.resume(Forward).reason, StopReason::Finished);
        assert_eq!(session.tile().register(WORKER, Register::a(0)), 9);
        assert_eq!(session.outcome(), Some(&plain));
        assert_eq!(session.resume(Backward).reason, StopReason::Start);
        assert_eq!(session.resume(Forward).reason, StopReason::Trap(5));
    }
}

#[test]
fn the_cycle_limit_is_that_of_a_plain_run() {
    let source = "K: nop\n nop\n exitz $mzero";
    for limit in [7, 17, 18, 19] {
        let subject = Subject::with("worker", &format!("max_cycles = {limit}"), source);
        let (mut session, plain) = (
            subject.session(Checks::On),
            subject.run().finish(Engine::Strict),
        );
        assert_eq!(plain.halt.is_some(), limit < 18);
        let expected = plain
            .halt
            .clone()
            .map_or(StopReason::Finished, StopReason::Halted);
        assert_eq!(session.resume(Forward).reason, expected);
        assert_eq!(session.outcome(), Some(&plain));
        assert_eq!(
            session.edit(Edit::Csr(WORKER, Csr::Pc, 0)),
            Err(SessionError::Ended)
        );
    }
}

#[test]
fn an_interrupt_ends_a_move_or_a_search_once() {
    let mut session = debug("worker", ENDLESS);
    let flag = session.interrupt_flag();
    let interrupt = || flag.store(true, Ordering::Relaxed);
    let stop = std::thread::scope(|scope| {
        scope.spawn(interrupt);
        session.resume(Forward)
    });
    assert_eq!(stop.reason, StopReason::Interrupted);
    interrupt();
    assert_eq!(
        session.go_to(Cycles(u64::MAX)).reason,
        StopReason::Interrupted
    );
    assert_eq!(session.go_to(Cycles(600)).reason, StopReason::Arrived);
    interrupt();
    assert_eq!(
        session.last_write(&[element(0)]),
        Ok(LastWrite::Interrupted)
    );
    interrupt();
    assert_eq!(session.resume(Backward).reason, StopReason::Interrupted);
    assert_eq!(session.resume(Backward).reason, StopReason::Start);
}
