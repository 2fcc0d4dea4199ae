//! Stopping a running graph.

use std::sync::Arc;

use ipu_devtools::debug::{
    Choice, Direction, Edit, GraphDebugger, GraphError, Next, StopCause, StopReason,
};
use ipu_emulator::Context;
use ipu_host::{Device, Program, RunError, Tensor, TileId};
use ipu_isa::{Address, Cycles};

use crate::graphs::{Rig, faulting_line, sources};

/// `Workers` twice on tiles 7 to 0, and then `Twice` on tile 2, in a phase.
fn rounds() -> (Rig, Vec<Tensor>) {
    let mut rig = Rig::new();
    let xs = Vec::from_iter((0..8).map(|tile| rig.tensor(&[100 * tile; 6], tile)));
    let all = Vec::from_iter(
        (0..8)
            .rev()
            .map(|tile| ("Workers", &xs[tile as usize], tile)),
    );
    (0..2).for_each(|_| rig.step("round", &all));
    let before = std::mem::replace(&mut rig.program, Program::new());
    rig.step("last", &[("Twice", &xs[2], 2)]);
    let body = std::mem::replace(&mut rig.program, before);
    rig.program.phase("ending", body);
    (rig, xs)
}

/// The superstep and the tile of each stop.
fn stops(device: &mut Device, choice: Choice) -> Result<Vec<(u64, u32)>, GraphError> {
    let mut stops = Vec::new();
    GraphDebugger::new(choice).run(device, 0, |stop| {
        stops.push((stop.site().superstep, stop.site().tile.0));
        Next::Match
    })?;
    Ok(stops)
}

fn choice(change: impl FnOnce(&mut Choice)) -> Choice {
    let mut choice = Choice::default();
    change(&mut choice);
    choice
}

#[test]
fn vertices_come_by_superstep_and_tile_on_any_number_of_threads() {
    let (rig, _) = rounds();
    let all = Vec::from_iter(
        (0..16)
            .map(|at| (u64::from(at / 8), at % 8))
            .chain([(2, 2)]),
    );
    for threads in [1, 4] {
        for (choice, expected) in [
            (Choice::default(), &all[..]),
            (choice(|it| it.skip = 11), &all[11..]),
            (Choice::of_class("Twice"), &[(2, 2)]),
            (Choice::at(1, 2), &[(1, 5)]),
            (
                choice(|it| it.tile = Some(TileId(2))),
                &[(0, 2), (1, 2), (2, 2)],
            ),
            (choice(|it| it.phase = Some("ending".into())), &[(2, 2)]),
            (
                choice(|it| it.compute_set = Some("round".into())),
                &all[..16],
            ),
        ] {
            assert_eq!(stops(&mut rig.load(threads), choice).unwrap(), expected);
        }
    }
}

#[test]
fn a_choice_without_a_match_lists_what_there_is() {
    let (rig, _) = rounds();
    let twice_on_3 = choice(|it| (it.class, it.tile) = (Some("Twice".into()), Some(TileId(3))));
    for (choice, ending) in [
        (
            Choice::of_class("Twine"),
            "`Twice`? The classes are `Twice`, `Workers`",
        ),
        (
            twice_on_3,
            "no vertex of class `Twice` on tile 3; the tiles are 2",
        ),
        (
            choice(|it| it.compute_set = Some("r".into())),
            "sets are `last`, `round`",
        ),
        (
            choice(|it| it.phase = Some("end".into())),
            "The phases are `ending`",
        ),
        (Choice::at(9, 0), "in superstep 9; the supersteps are 0-2"),
        (
            choice(|it| it.skip = 17),
            "17 vertices, so there is no number 18",
        ),
    ] {
        let error = stops(&mut rig.load(1), choice).unwrap_err().to_string();
        assert!(error.ends_with(ending), "{error}");
    }
}

#[test]
fn a_session_opens_at_the_entry_and_its_edits_do_not_reach_the_graph() {
    let ((rig, xs), mut count) = (rounds(), 0);
    let mut device = rig.load(2);
    let report = GraphDebugger::new(Choice::at(1, 2)).run(&mut device, 0, |stop| {
        let mut session = stop.session(Arc::new(sources()));
        let vertex = session.info().vertices[0].clone();
        assert_eq!(session.tile().pc(session.selected()), vertex.entry);
        let fourth: Address = vertex.fields[0].ranges[0].start + 12;
        assert_eq!(
            session.tile().read(fourth, 4).unwrap(),
            503_u32.to_le_bytes()
        );
        session
            .edit(Edit::Memory(fourth, vec![1, 0, 0, 0]))
            .unwrap();
        assert_eq!(
            session.resume(Direction::Forward).reason,
            StopReason::Finished
        );
        assert_eq!(session.tile().read(fourth, 4).unwrap(), [4, 0, 0, 0]);
        count += 1;
        Next::Detach
    });
    assert_eq!((count, report.unwrap()), (1, rig.load(1).run(0).unwrap()));
    assert_eq!(
        device.read::<u32>(&xs[5]).unwrap(),
        [500, 502, 504, 506, 508, 510]
    );
}

#[test]
fn the_vertex_of_the_selected_worker_is_the_one_that_is_saved() {
    let mut rig = Rig::new();
    let pair = |n: u32| (rig.tensor(&[n; 20], 3), rig.tensor(&[0; 20], 3));
    let pairs = Vec::from_iter((0..3).map(pair));
    rig.scale(&pairs);
    let (directory, mut indices) = (tempfile::TempDir::new().unwrap(), Vec::new());
    let report = GraphDebugger::new(Choice::default()).run(&mut rig.load(1), 0, |stop| {
        let mut session = stop.session(Arc::new(sources()));
        session.go_to(session.cycle() + Cycles(300));
        for context in Context::ALL {
            session.select(context);
            let path = directory.path().join(format!("{}.toml", context.index()));
            let saved = stop.save_selected(&session, &path).unwrap();
            assert_eq!(saved.difference, None);
            indices.push(saved.site.vertex.unwrap().0);
        }
        Next::Detach
    });
    report.unwrap();
    indices.sort_unstable();
    // The supervisor and the idle workers stand for the match, which is vertex 0.
    assert_eq!(indices, [0, 0, 0, 0, 0, 1, 2]);
}

#[test]
fn detaching_finishes_the_run_and_quitting_does_not() {
    let (rig, xs) = rounds();
    for (next, error, last) in [
        (Next::Detach, None, 10),
        (Next::Quit, Some(RunError::Interrupted.into()), 0),
    ] {
        let (mut device, mut count) = (rig.load(2), 0);
        let ended = GraphDebugger::new(Choice::default()).run(&mut device, 0, |_| {
            count += 1;
            next
        });
        assert_eq!((count, ended.err()), (1, error));
        assert_eq!(device.read::<u32>(&xs[0]).unwrap()[5], last);
    }
}

#[test]
fn a_fault_opens_a_session_before_the_bundle_on_the_lowest_tile() {
    let mut rig = Rig::new();
    let [fine, low, high] = [(0, 0), (2, 3), (1, 6)].map(|(x, tile)| rig.tensor(&[x, 0], tile));
    rig.step("first", &[("Peek", &fine, 0)]);
    rig.step("second", &[("Peek", &high, 6), ("Peek", &low, 3)]);
    let mut faults = 0;
    let ended = GraphDebugger::new(Choice::default()).run(&mut rig.load(4), 0, |stop| {
        let StopCause::Fault(fault) = stop.cause() else {
            return Next::Detach;
        };
        assert_eq!(
            (fault.tile, stop.site().vertex),
            (TileId(3), Some((1, "Peek".into())))
        );
        let mut session = stop.session(Arc::new(sources()));
        assert!(matches!(session.stop().reason, StopReason::Halted(_)));
        assert_eq!(session.selected(), Context::WORKERS[4]);
        let pc = session.tile().pc(session.selected());
        assert_eq!(
            session.info().image.line_at(pc).unwrap().line,
            faulting_line()
        );
        assert_eq!(session.resume(Direction::Backward).cycle, Cycles(0));
        faults += 1;
        Next::Match
    });
    assert_eq!((faults, ended), (1, rig.load(1).run(0).map_err(Into::into)));
}

#[test]
fn a_trap_and_the_cycle_limit_open_a_session_too() {
    for class in ["Trap", "Endless"] {
        let (mut rig, mut reasons) = (Rig::new(), Vec::new());
        let x = rig.tensor(&[0], 1);
        rig.step("only", &[(class, &x, 1)]);
        let ended = GraphDebugger::new(Choice::default()).run(&mut rig.load(1), 0, |stop| {
            reasons.push(stop.session(Arc::new(sources())).stop().reason.clone());
            Next::Match
        });
        assert!(matches!(ended, Err(GraphError::Run(RunError::Vertex(_)))));
        match (class, &reasons[..]) {
            ("Trap", [StopReason::Arrived, StopReason::Trap(1)]) => {}
            ("Endless", [StopReason::Arrived, StopReason::Halted(_)]) => {}
            other => panic!("{other:?}"),
        }
    }
}
