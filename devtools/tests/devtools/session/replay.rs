//! However a session moves, it shows the states of a plain run.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use ipu_devtools::debug::{SessionError, Watch};
use ipu_emulator::{Engine, Issue, Observer, Tile};
use ipu_isa::Cycles;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

/// Workers race for `y[0]`, part ways in a loop, and draw random numbers in an `rpt` in a call.
const WORK: &str = "
work: ld32 $m0, $mvertex_base, 0
    get $m1, $WSR
    and $m1, $m1, 7
    add $m3, $m1, 6
again: ld32 $m2, $m0, 0
    add $m2, $m2, $m1
    add $m2, $m2, 1
    st32 $m2, $m0, 0
    call $lr, draw
    brnzdec $m3, again
    exitz $mzero
.align 8
draw: add $m4, $m1, 2
    rpt $m4, 1
    { nop; urand32 $a0 }
    { st32 $a0, $m0, $mzero, 1; f32add $a1, $azero, $azero }
    br $lr";

fn supervisor(ending: &str) -> String {
    format!(
        ".supervisor
K: setzi $m1, work
    setzi $m2, 1
twice: runall $m1, $m0, 0
    sync 2
    brnzdec $m2, twice
    call $m3, one
    {ending}
one: nop
    runall $m1, $m0, 0
    br $m3
.worker{WORK}"
    )
}

static SUBJECTS: LazyLock<[Subject; 4]> = LazyLock::new(|| {
    [
        Subject::new("worker", &format!("K:{WORK}")),
        Subject::new("multi", &format!("K:{WORK}")),
        Subject::new("supervisor", &supervisor("sync 2; br $lr")),
        // The workers outlive the supervisor, so the clock skips to the end of their last slot.
        Subject::new("supervisor", &supervisor("br $lr")),
    ]
});

#[derive(Clone, Debug)]
enum Action {
    Step(Context, StepKind, Direction),
    Resume(Direction),
    GoTo(u64),
}

fn action() -> impl Strategy<Value = Action> {
    use StepKind::*;
    let steps = vec![
        Instruction,
        Instruction,
        OverInstruction,
        Line,
        OverLine,
        OutOfCall,
        OutOfLoop,
        Out,
        Cycle,
    ];
    let direction = || select(vec![Forward, Backward]);
    prop_oneof![
        8 => (select(Context::ALL.to_vec()), select(steps), direction())
            .prop_map(|(context, step, direction)| Action::Step(context, step, direction)),
        2 => direction().prop_map(Action::Resume),
        1 => (0..1100_u64).prop_map(Action::GoTo),
    ]
}

struct Issues(Vec<Issue>);

impl Observer for Issues {
    fn before(&mut self, _: &Tile, issue: &Issue) -> ControlFlow<()> {
        self.0.push(*issue);
        ControlFlow::Continue(())
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_mix_of_moves_ends_in_the_state_and_cycles_of_a_plain_run(
        subject in 0..SUBJECTS.len(),
        checks in select(vec![Checks::On, Checks::Off]),
        (spacing, count) in (1..200_u64, 2..32_usize),
        has_breakpoints: bool,
        actions in prop::collection::vec(action(), 1..40),
    ) {
        let subject = &SUBJECTS[subject];
        let (start, mut plain) = (subject.run(), subject.run());
        let mut issues = Issues(Vec::new());
        plain.observe(&mut issues);
        let mut whole = match checks {
            Checks::On => Run::load_checked(&subject.case, &subject.program).unwrap(),
            Checks::Off => subject.run(),
        };
        let outcome = whole.finish(Engine::Strict);
        prop_assert!(outcome.halt.is_none());

        let mut session = subject.session(checks);
        session.limit_checkpoints(Cycles(spacing), count);
        if has_breakpoints {
            break_at(&mut session, "draw");
            session.watch(vec![element(0)], Watch::Write).unwrap();
        }
        for action in actions {
            let before = session.tile().now();
            let (stop, direction) = match action {
                Action::GoTo(thousandths) => {
                    let cycle = Cycles(outcome.cycles.0 * thousandths / 1000);
                    let stop = session.go_to(cycle);
                    prop_assert!(stop.cycle == cycle || session.is_finished());
                    (stop, None)
                }
                Action::Resume(direction) => (session.resume(direction), Some(direction)),
                Action::Step(context, step, direction) => {
                    session.select(context);
                    match session.step(step, direction) {
                        Ok(stop) => (stop, Some(direction)),
                        Err(error) => {
                            prop_assert_eq!(error, SessionError::NoLoop(context));
                            continue;
                        }
                    }
                }
            };
            let now = session.tile().now();
            prop_assert_eq!(now, start.origin() + stop.cycle);
            prop_assert!(direction != Some(Forward) || now >= before);
            prop_assert!(direction != Some(Backward) || now <= before);
            if let Action::Step(context, StepKind::Instruction, direction) = action
                && stop.reason == StopReason::Arrived
            {
                let own = issues.0.iter().filter(|issue| issue.context == context);
                let cycles: Vec<_> = own.map(|issue| issue.cycle).collect();
                let between = before.min(now)..before.max(now);
                let passed = cycles.iter().filter(|cycle| between.contains(cycle)).count();
                prop_assert!(cycles.contains(&now));
                // A context that waits has no instruction to get past.
                prop_assert!(passed == 1 || (passed, direction) == (0, Forward));
            }
            let mut expected = start.tile().clone();
            let deadline = now + Cycles(session.is_finished().into());
            let _ = expected.run(Engine::Strict, deadline);
            prop_assert!(*session.tile() == expected, "after {:?}", action);
            prop_assert!(session.checkpoint_count() <= count);
        }
        let ids: Vec<_> = session.breakpoints().map(|(id, _)| id).collect();
        ids.into_iter().for_each(|id| session.delete(id).unwrap());
        session.stop_at_findings(false);
        prop_assert_eq!(session.resume(Forward).reason, StopReason::Finished);
        prop_assert!(session.tile() == plain.tile());
        prop_assert_eq!(session.outcome(), Some(&outcome));
    }
}

#[test]
fn every_hit_is_found_in_both_directions_however_the_checkpoints_lie() {
    for subject in &*SUBJECTS {
        let (mut run, mut issues) = (subject.run(), Issues(Vec::new()));
        run.observe(&mut issues);
        let draw = subject.program.image.symbol("draw").unwrap().address;
        let hits = issues.0.iter().filter(|issue| issue.pc == draw);
        let expected: Vec<_> = hits.map(|issue| issue.cycle - run.origin()).collect();
        for (checks, spacing, count) in [
            (Checks::On, 7, 40),
            (Checks::On, 1, 3),
            (Checks::Off, 30, 9),
        ] {
            let mut session = subject.session(checks);
            session.limit_checkpoints(Cycles(spacing), count);
            session.stop_at_findings(false);
            break_at(&mut session, "draw");
            for direction in [Forward, Backward] {
                let stops = std::iter::repeat_with(|| session.resume(direction));
                let stops =
                    stops.take_while(|stop| matches!(stop.reason, StopReason::Breakpoint(_)));
                let mut cycles: Vec<_> = stops.map(|stop| stop.cycle).collect();
                if direction == Backward {
                    cycles.reverse();
                }
                assert_eq!(cycles, expected);
            }
            assert_eq!(session.checkpoint_count(), count);
        }
    }
}

#[test]
fn single_cycles_lead_from_the_end_back_through_the_last_slots() {
    for subject in &*SUBJECTS {
        let mut session = subject.session(Checks::Off);
        let mut cycle = session.resume(Forward).cycle;
        for _ in 0..20 {
            let earlier = session.step(StepKind::Cycle, Backward).unwrap().cycle;
            assert!(
                (1..=6).contains(&(cycle - earlier).0),
                "{cycle} to {earlier}"
            );
            cycle = earlier;
        }
    }
}
