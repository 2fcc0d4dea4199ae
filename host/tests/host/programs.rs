//! Control flow, reports, and runs that repeat exactly.

use crate::rig::{affine, bump, copy, execute, exposed, graph, hidden, sequence};
use crate::support::{load, poisoned, spread};
use ipu_emulator::Engine;
use ipu_host::{Cycles, Device, Program, RunError, Scalar, TileId};

#[test]
fn a_while_loop_runs_on_a_condition_from_another_tile() {
    let mut graph = graph(3);
    let [n, power, tests] = [0, 1, 2].map(|tile| exposed(&mut graph, "v", 1, tile));
    let next = hidden(&mut graph, "next", 1, 2);
    let triple = affine(&mut graph, [&power, &next], [3, 0], 0);
    let body = sequence([triple, copy(&next, &power), bump(&mut graph, &n, -1, 1)]);
    let mut program = Program::new();
    program
        .repeat_while(bump(&mut graph, &tests, 1, 2), &n, body)
        .unwrap();
    let mut device = load(&graph, program);
    for passes in [0, 1, 7] {
        for (tensor, value) in [(&n, passes), (&power, 1_u32), (&tests, 0)] {
            device.write(tensor, &[value]).unwrap();
        }
        device.run(0).unwrap();
        let found = [&n, &power, &tests].map(|tensor| device.read::<u32>(tensor).unwrap()[0]);
        assert_eq!(found, [0, 3_u32.pow(passes), passes + 1]);
    }
}

#[test]
fn branches_take_the_arm_that_the_device_chose() {
    let mut graph = graph(2);
    let [x, y] = [0, 1].map(|tile| exposed(&mut graph, "v", 1, tile));
    let (control, flags) = (
        hidden(&mut graph, "control", 1, 1),
        graph.add_variable("flags", Scalar::Bool, &[4]).unwrap(),
    );
    graph.set_tile(&flags, TileId(0)).unwrap();
    graph.expose(&flags).unwrap();
    let [five, big, default, yes, no] =
        [1, 2, 3, 10, 20].map(|amount| bump(&mut graph, &y, amount, 0));
    let mut program = affine(&mut graph, [&x, &control], [1, u32::MAX], 0);
    program
        .switch(&control, [(u32::MAX, big), (5, five)], default)
        .unwrap();
    program.if_else(&flags.index(1).unwrap(), yes, no).unwrap();
    let mut device = load(&graph, program);
    for (value, flag, expected) in [(6_u32, true, 11_u32), (0, false, 22), (0x106, true, 13)] {
        device.write(&x, &[value]).unwrap();
        device.write(&y, &[0_u32]).unwrap();
        device.write(&flags, &[!flag, flag, !flag, !flag]).unwrap();
        device.run(0).unwrap();
        assert_eq!(device.read::<u32>(&y).unwrap(), [expected]);
    }
}

#[test]
fn phases_and_steps_add_up_to_the_whole_and_functions_are_stored_once() {
    let mut graph = graph(2);
    let [x, y] = [0, 1].map(|tile| exposed(&mut graph, "v", 1, tile));
    let body = sequence([bump(&mut graph, &x, 1, 1), copy(&x, &y)]);
    let [mut call, mut thrice, mut program] = [(); 3].map(|()| Program::new());
    call.call(graph.add_function(body));
    thrice.repeat(3, call.clone());
    program.phase("inner", thrice);
    let nested = std::mem::take(&mut program);
    program.phase("once", call.clone());
    program.phase("outer", nested);
    let tables = |program: &Program| {
        let executable = graph.compile(std::slice::from_ref(program)).unwrap();
        executable.memory().map(|tile| tile.tables).sum::<u32>()
    };
    assert_eq!(tables(&program), tables(&call));

    let (mut device, mut progress) = (load(&graph, program), Vec::new());
    device.write(&x, &[0_u32]).unwrap();
    let report = device
        .run_with_progress(0, |now| progress.push((now.done, now.expected)))
        .unwrap();
    assert_eq!(device.read::<u32>(&y).unwrap(), [4]);
    assert_eq!(progress, Vec::from_iter((1..=8).map(|done| (done, 8))));
    let expected = [[("once", 12), ("outer", 36)], [("bump", 32), ("copy", 16)]];
    for (parts, expected) in [&report.phases, &report.steps].into_iter().zip(expected) {
        let bytes = parts
            .iter()
            .map(|(name, cost)| (name.as_str(), cost.exchanged_bytes));
        assert_eq!(Vec::from_iter(bytes), expected);
        assert_eq!(
            parts[0].1.cycles() + parts[1].1.cycles(),
            report.total.cycles()
        );
    }
}

#[test]
fn progress_weighs_a_step_by_its_tiles_and_ends_at_its_total() {
    let mut graph = graph(8);
    let [small, large] = [1, 8000].map(|len| spread(&mut graph, "x", Scalar::F32, &[len]));
    let mut program = Program::new();
    for tensor in [&small, &large] {
        ipu_host::ops::zero(&mut graph, &mut program, tensor).unwrap();
    }
    let mut shares = Vec::new();
    let note = |now: ipu_host::Progress| shares.push(100 * now.work / now.expected_work);
    load(&graph, program).run_with_progress(0, note).unwrap();
    assert!(matches!(shares[..], [0..10, 100]), "{shares:?}");
}

#[test]
fn results_and_cycles_are_the_same_on_any_threads_engine_and_run() {
    const TILES: usize = 96;
    let mut graph = graph(TILES as u32);
    let x = spread(&mut graph, "x", Scalar::U32, &[TILES, TILES]);
    graph.expose(&x).unwrap();
    let (set, columns) = (graph.add_compute_set("columns"), x.transpose().unwrap());
    for tile in 0..TILES {
        for part in 0..=tile % 16 {
            let six = columns
                .block([tile..tile + 1, 6 * part..6 * part + 6])
                .unwrap();
            let vertex = graph.add_vertex(set, ["Workers", "Twice"][part % 2], TileId(tile as u32));
            vertex.unwrap().connect("x", &six).unwrap();
        }
    }
    let mut program = Program::new();
    program.repeat(2, execute(set));
    let executable = graph.compile(&[program]).unwrap();
    let added = |row: usize, column: usize| {
        if row / 6 <= column % 16 {
            2 * (row % 6 + 1) * (row / 6 % 2 + 1)
        } else {
            0
        }
    };
    let expected =
        Vec::from_iter((0..x.len()).map(|at| (at + added(at / TILES, at % TILES)) as u32));
    let mut reports = Vec::new();
    for (threads, engine) in [
        (1, Engine::Strict),
        (1, Engine::Fast),
        (7, Engine::Strict),
        (3, Engine::Fast),
    ] {
        let mut options = poisoned();
        (options.threads, options.engine) = (Some(threads), engine);
        let mut device = Device::new(&executable, options).unwrap();
        for _ in 0..3 {
            device
                .write(&x, &Vec::from_iter(0..x.len() as u32))
                .unwrap();
            reports.push(device.run(0).unwrap());
            assert_eq!(device.read::<u32>(&x).unwrap(), expected);
        }
    }
    for (run, report) in reports.iter().enumerate() {
        // Under the checkers, a device counts the warning about `Twice` over all its runs.
        assert_eq!(*report, reports[run % 3], "run {run}");
        assert_eq!(
            (&report.total, &report.steps),
            (&reports[0].total, &reports[0].steps)
        );
    }
}

#[test]
fn an_endless_loop_ends_at_the_cycle_limit() {
    let mut graph = graph(1);
    let flag = exposed(&mut graph, "flag", 1, 0);
    let mut program = Program::new();
    program
        .repeat_while(Program::new(), &flag, Program::new())
        .unwrap();
    let mut options = poisoned();
    options.max_cycles = Cycles(100_000);
    let mut device = Device::new(&graph.compile(&[program]).unwrap(), options).unwrap();
    assert_eq!(device.run(0), Err(RunError::CycleLimit(Cycles(100_000))));
    assert_eq!(device.run(1), Err(RunError::NoSuchProgram(1)));
    device.write(&flag, &[0_u32]).unwrap();
    assert!(device.run(0).is_ok());
}

#[test]
fn doing_nothing_very_often_takes_no_time() {
    let mut graph = graph(1);
    let mut program = execute(graph.add_compute_set("empty"));
    for _ in 0..80 {
        let function = graph.add_function(std::mem::take(&mut program));
        program.call(function);
        program.call(function);
    }
    let mut repeated = Program::new();
    repeated.repeat(u32::MAX, program);
    assert_eq!(
        load(&graph, repeated).run(0).unwrap().total.cycles(),
        Cycles(0)
    );
}
