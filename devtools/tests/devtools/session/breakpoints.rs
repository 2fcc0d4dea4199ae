//! Locations, conditions and watchpoints.

use ipu_devtools::debug::{Breakpoint, SessionError, Touch, Watch};
use ipu_emulator::AccessKind;
use ipu_isa::Cycles;

use super::*;

/// The worker and the value of `$m2` at each stop of a run with one breakpoint.
fn hits(configure: impl FnOnce(&mut Breakpoint)) -> Vec<(usize, u32)> {
    let mut session = debug("multi", COUNT);
    let id = break_at(&mut session, "k.S:7");
    configure(session.breakpoint_mut(id).unwrap());
    let mut hits = Vec::new();
    while session.resume(Forward).reason == StopReason::Breakpoint(vec![id]) {
        hits.push((session.selected().index(), m(&session, 2)));
    }
    assert!(session.is_finished());
    hits
}

fn touch(session: &mut Session, direction: Direction) -> Touch {
    match session.resume(direction).reason {
        StopReason::Watchpoint(mut touches) => touches.remove(0).1,
        reason => panic!("{reason:?}"),
    }
}

#[test]
fn locations_are_symbols_lines_and_addresses() {
    let source =
        ".macro TWO\n nop\n nop\n.endm\n.align 8\n__runCodelet_K: TWO\n\n {\n nop\n fnop\n }
    TWO\n exitz $mzero; setzi $m0, table\n.data\ntable: .word 1";
    let session = debug("worker", source);
    let entry = session.info().vertices[0].entry;
    let resolve = |text: &str| session.resolve(&text.parse()?);
    for (location, offsets) in [
        ("K", &[0][..]),
        ("K+4", &[4]),
        ("3", &[4, 20]),
        ("6", &[0]),
        ("7", &[8]),
        ("k.S:10", &[8]),
        ("src/k.S:12", &[16]),
        ("/home/project/src/k.S:13", &[24]),
        (&format!("*{}", entry + 16), &[16]),
    ] {
        let expected = offsets.iter().map(|&offset| entry + offset).collect();
        assert_eq!(resolve(location), Ok(expected), "{location}");
    }
    for (location, message) in [
        ("tabel", "there is no symbol `tabel`; did you mean `table`?"),
        ("table", "is not the address of an instruction"),
        ("K+12", "is not the address of an instruction"),
        ("K+2", "is not the address of an instruction"),
        ("*0", "is not the address of an instruction"),
        ("14", "src/k.S has no code at or after line 14"),
        ("lib/k.S:1", "no code comes from a file `lib/k.S`"),
        ("*k", "`*k` is not a location"),
    ] {
        let error = resolve(location).unwrap_err().to_string();
        assert!(error.contains(message), "{location}: {error}");
    }
}

#[test]
fn a_breakpoint_stops_each_worker_in_each_turn() {
    let all = (1..=5).flat_map(|turn| (0..6).map(move |worker| (worker, turn)));
    assert_eq!(hits(|_| {}), all.collect::<Vec<_>>());
}

#[test]
fn a_breakpoint_at_the_entry_stops_the_first_move_but_not_a_step() {
    let mut session = debug("worker", COUNT);
    let id = break_at(&mut session, "K");
    let stop = session.resume(Forward);
    assert_eq!(
        (stop.reason, stop.cycle),
        (StopReason::Breakpoint(vec![id]), Cycles(0))
    );
    assert_eq!(session.resume(Forward).reason, StopReason::Finished);
    session.restart();
    assert_eq!(walk(&mut session, StepKind::Instruction, Forward, 1), [2]);
    assert_eq!(session.breakpoint(id).unwrap().hits, 0);
    session.delete(id).unwrap();
    assert_eq!(session.delete(id), Err(SessionError::NoBreakpoint(id)));
}

#[test]
fn conditions_choose_among_the_hits() {
    let counted = |text: &str| {
        hits(|it| (it.context, it.hit_count) = (Some(Context::WORKERS[3]), text.parse().unwrap()))
    };
    assert_eq!(counted("2"), [(3, 2)]);
    assert_eq!(counted(">3"), [(3, 4), (3, 5)]);
    assert_eq!(counted("%2"), [(3, 2), (3, 4)]);
    assert_eq!(hits(|it| it.tile = Some(1)), []);
    assert_eq!(hits(|it| it.tile = Some(0)).len(), 30);
    assert_eq!(hits(|it| it.is_enabled = false), []);
    assert_eq!(hits(|it| it.is_temporary = true), [(0, 1)]);
}

#[test]
fn an_expression_is_evaluated_in_the_issuing_context() {
    let condition = "$m1 + $m2 == 9".parse().unwrap();
    assert_eq!(hits(|it| it.condition = Some(condition)), [(5, 4), (4, 5)]);

    let mut session = debug("multi", COUNT);
    let id = session.watch(vec![element(2)], Watch::Write).unwrap();
    session.breakpoint_mut(id).unwrap().condition = Some("y[2] == 3".parse().unwrap());
    assert_eq!(touch(&mut session, Forward).new, [3, 0, 0, 0]);
    session.breakpoint_mut(id).unwrap().condition = Some("nothing > 1".parse().unwrap());
    let reason = session.resume(Forward).reason;
    assert!(
        matches!(&reason, StopReason::BadCondition(of, why) if *of == id && why.contains("nothing")),
        "{reason:?}"
    );
}

#[test]
fn a_watchpoint_stops_after_a_store_or_backwards_before_it() {
    let mut session = debug("multi", COUNT);
    session.watch(vec![element(4)], Watch::Write).unwrap();
    touch(&mut session, Forward);
    let second = touch(&mut session, Forward);
    assert_eq!(
        (second.context, second.kind),
        (Context::WORKERS[4], AccessKind::Store)
    );
    assert_eq!(
        (&second.old[..], &second.new[..]),
        (&[1, 0, 0, 0][..], &[2, 0, 0, 0][..])
    );
    assert_eq!((y(&session, 4), y(&session, 5), line(&session)), (2, 1, 8));
    assert_eq!(touch(&mut session, Backward), second);
    assert_eq!(
        (y(&session, 4), line(&session), session.cycle()),
        (1, 7, second.cycle)
    );
    assert_eq!(touch(&mut session, Backward).new, [1, 0, 0, 0]);
    assert_eq!(session.resume(Backward).reason, StopReason::Start);
}

#[test]
fn watchpoints_tell_reads_from_writes_in_memory_and_registers() {
    let source = "K: ld32 $m0, $mvertex_base, 0
    ld64 $a0:1, $m0, $mzero, 0
    st32 $a1, $m0, $mzero, 1
    ld32step $m1, $mzero, $m0+=, 1
    setzi $m0, 0
    exitz $mzero";
    let lines = |place: Place, watch| {
        let mut session = debug("worker", source);
        session.watch(vec![place], watch).unwrap();
        let mut lines = Vec::new();
        while session.resume(Forward).reason != StopReason::Finished {
            lines.push(line(&session) - 1);
        }
        lines
    };
    let one_byte = Place::Memory(Address(Y + 7)..Address(Y + 8));
    assert_eq!(lines(one_byte, Watch::Read), [2]);
    assert_eq!(lines(element(1), Watch::Write), [3]);
    assert_eq!(lines(element(1), Watch::Access), [2, 3]);
    assert_eq!(lines(element(2), Watch::Access), [0_u32; 0]);
    let pointer = || Place::Register(WORKER, Register::m(0));
    assert_eq!(lines(pointer(), Watch::Write), [1, 4, 5]);
    assert_eq!(lines(pointer(), Watch::Read), [2, 3, 4]);
    assert_eq!(
        lines(Place::Register(WORKER, Register::a(1)), Watch::Access),
        [2, 3]
    );
    assert_eq!(
        lines(
            Place::Register(Context::WORKERS[1], Register::m(0)),
            Watch::Access
        ),
        [0_u32; 0]
    );
}

#[test]
fn a_watchpoint_needs_a_place_that_can_change() {
    let mut session = debug("worker", COUNT);
    let mut refusal = |places| session.watch(places, Watch::Write).unwrap_err();
    assert_eq!(refusal(Vec::new()), SessionError::EmptyRange);
    assert_eq!(
        refusal(vec![Place::Memory(Address(Y + 4)..Address(Y))]),
        SessionError::EmptyRange
    );
    let outside = refusal(vec![Place::Memory(Address(0)..Address(u32::MAX))]);
    assert!(matches!(outside, SessionError::OutsideMemory(_)));
    let zero = Register::m(15);
    assert_eq!(
        refusal(vec![Place::Register(WORKER, zero)]),
        SessionError::ReadOnly(WORKER, zero)
    );
}
