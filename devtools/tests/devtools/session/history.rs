//! Who wrote a place, and edits as part of the run.

use ipu_devtools::debug::{Edit, LastWrite, SessionError, Watch};
use ipu_isa::{Csr, Cycles};

use super::*;

#[test]
fn the_last_write_is_an_instruction_an_edit_or_none() {
    let mut session = debug("multi", COUNT);
    assert_eq!(session.last_write(&[element(3)]), Ok(LastWrite::Never));
    let end = session.resume(Forward).cycle;
    let Ok(LastWrite::Instruction(touch)) = session.last_write(&[element(1), element(3)]) else {
        panic!("worker 3 wrote last")
    };
    assert_eq!(
        (touch.context, &touch.place),
        (Context::WORKERS[3], &element(3))
    );
    assert_eq!((touch.old[0], touch.new[0], session.cycle()), (4, 5, end));
    assert_eq!(session.last_write(&[element(6)]), Ok(LastWrite::Never));
    let register = Place::Register(Context::WORKERS[5], Register::m(0));
    let first = session.last_write(&[register]);
    assert!(matches!(first, Ok(LastWrite::Instruction(touch)) if touch.cycle == Cycles(5)));

    session.go_to(touch.cycle);
    session
        .edit(Edit::Memory(Address(Y + 15), vec![1]))
        .unwrap();
    assert_eq!(
        session.last_write(&[element(3)]),
        Ok(LastWrite::Edit(touch.cycle))
    );
    session.step(StepKind::Cycle, Forward).unwrap();
    let over_edit = session.last_write(&[element(3)]);
    assert!(matches!(over_edit, Ok(LastWrite::Instruction(touch)) if touch.old == [4, 0, 0, 1]));
}

#[test]
fn an_early_write_is_found_from_far_away() {
    let source = "K: ld32 $m0, $mvertex_base, 0\n setzi $m1, 40000\n st32 $m1, $m0, 2
1: st32 $m1, $m0, 3\n brnzdec $m1, 1b\n exitz $mzero";
    for checks in [Checks::On, Checks::Off] {
        let mut session = Subject::new("worker", source).session(checks);
        session.limit_checkpoints(Cycles(1000), 12);
        assert!(session.resume(Forward).cycle > Cycles(480_000));
        assert_eq!(session.checkpoint_count(), 12);
        let write = session.last_write(&[element(2)]);
        assert!(matches!(write, Ok(LastWrite::Instruction(touch)) if touch.cycle == Cycles(12)));
        session.watch(vec![element(2)], Watch::Access).unwrap();
        break_at(&mut session, "2");
        assert_eq!(session.resume(Backward).cycle, Cycles(12));
        assert_eq!(session.resume(Backward).cycle, Cycles(6));
    }
}

#[test]
fn an_edit_is_replayed_until_an_earlier_one_or_a_restart_drops_it() {
    for checks in [Checks::On, Checks::Off] {
        let mut session = Subject::new("worker", COUNT).session(checks);
        session.limit_checkpoints(Cycles(1), 30);
        let result = |session: &mut Session| {
            assert_eq!(session.resume(Forward).reason, StopReason::Finished);
            assert_eq!(session.findings(), []);
            y(session, 0)
        };
        let add_in_turn = |session: &mut Session, turn: u64, amount| {
            session.go_to(Cycles(0));
            walk(
                session,
                StepKind::Instruction,
                Forward,
                5 + 3 * turn as usize,
            );
            let value = m(session, 2) + amount;
            session
                .edit(Edit::Register(WORKER, Register::m(2), value))
                .unwrap();
            assert_eq!(m(session, 2), value);
        };
        assert_eq!(result(&mut session), 5);
        add_in_turn(&mut session, 2, 100);
        assert_eq!(result(&mut session), 105);
        add_in_turn(&mut session, 4, 1000);
        session.resume(Backward);
        assert_eq!(result(&mut session), 1105);
        add_in_turn(&mut session, 3, 10);
        assert_eq!(result(&mut session), 115);
        assert_eq!(session.restart().reason, StopReason::Start);
        assert_eq!(result(&mut session), 5);
    }
}

#[test]
fn the_checkers_follow_an_edit_in_the_past() {
    let source =
        "K: ld32 $m0, $mvertex_base, 0\n brz $m5, 1f\n1: st32 $mzero, $m0, 7\n exitz $mzero";
    let mut session = debug("worker", source);
    let mut kinds_after = |edit: Option<Edit>| {
        session.go_to(Cycles(6));
        edit.into_iter()
            .for_each(|edit| session.edit(edit).unwrap());
        session.go_to(Cycles(u64::MAX));
        let findings = session.findings();
        Vec::from_iter(findings.iter().map(|finding| finding.kind.to_string()))
    };
    let set = |number, value| Some(Edit::Register(WORKER, Register::m(number), value));
    assert_eq!(kinds_after(None), ["uninitialized"]);
    assert_eq!(kinds_after(set(5, 1)), [""; 0]);
    assert_eq!(kinds_after(set(0, Y + 4)), ["out-of-bounds"]);
}

#[test]
fn the_pc_and_the_accumulators_can_be_set() {
    let mut session = debug("worker", COUNT);
    let exit = session.resolve(&"10".parse().unwrap()).unwrap()[0];
    session.edit(Edit::Csr(WORKER, Csr::Pc, exit.0)).unwrap();
    session.edit(Edit::Accumulator(WORKER, 3, 77)).unwrap();
    session.resume(Forward);
    assert_eq!(session.outcome().unwrap().cycles, Cycles(6));
    assert_eq!(session.tile().accumulators(WORKER)[3], 77);
}

#[test]
fn an_impossible_edit_is_refused() {
    let (mut session, supervisor) = (debug("worker", COUNT), Context::SUPERVISOR);
    let before = session.tile().clone();
    for (edit, message) in [
        (
            Edit::Memory(Address(u32::MAX), vec![1, 2]),
            "do not fit the memory",
        ),
        (Edit::Memory(Address(Y), Vec::new()), "is empty"),
        (
            Edit::Register(WORKER, Register::m(13), 0),
            "worker 0 cannot write",
        ),
        (Edit::Csr(supervisor, Csr::Tas, 0), "supervisor has no $TAS"),
        (
            Edit::Csr(WORKER, Csr::RepeatCount, 0),
            "$REPEAT_COUNT cannot be written",
        ),
        (Edit::Accumulator(WORKER, 32, 0), "has no accumulator 32"),
        (Edit::Accumulator(supervisor, 0, 0), "has no accumulator 0"),
    ] {
        let error: SessionError = session.edit(edit).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
    assert!(*session.tile() == before);
}
