//! Each tile's own exchange time, and live memory, in a graph of copies.

use ipu_asm::MemoryFiles;
use ipu_devtools::profile::{GraphProfiler, LiveMemory, Profile};
use ipu_host::{Cycles, Device, DeviceOptions, Graph, Program, Scalar, Target, Tensor, TileId};

use super::unpack;

fn vector(graph: &mut Graph, name: &str, words: usize, tile: u32) -> Tensor {
    let tensor = graph.add_variable(name, Scalar::U32, &[words]).unwrap();
    graph.set_tile(&tensor, TileId(tile)).unwrap();
    tensor
}

/// Words go from `in` on tile 0 to the variable `via` on tile 1, and on to `out` there.
fn relay(graph: &mut Graph, via: &str, words: usize) -> Program {
    let [from, via, to] =
        [("in", 0), (via, 1), ("out", 1)].map(|(name, tile)| vector(graph, name, words, tile));
    let mut program = Program::new();
    for end in [&from, &to] {
        graph.expose(end).unwrap();
    }
    program.copy(&from, &via).unwrap();
    program.copy(&via, &to).unwrap();
    program
}

fn profile(build: impl FnOnce(&mut Graph) -> Program) -> Profile {
    let mut graph = Graph::new(Target::Ipu21, 2).unwrap();
    let program = build(&mut graph);
    let executable = graph.compile(&[program]).unwrap();
    let mut device = Device::new(&executable, DeviceOptions::default()).unwrap();
    let mut profiler = GraphProfiler::new(&executable);
    // The times of a second run count from its own start.
    let plain = device.run(0).unwrap();
    let watched = device.run_monitored(0, &mut profiler, |_| {}).unwrap();
    assert_eq!(plain.total, watched.total);
    profiler.finish("relay", None, &MemoryFiles::new())
}

/// Each holder's name, and its bytes each time that they change.
fn changes(live: &LiveMemory) -> Vec<(&str, Vec<u64>)> {
    let holders = live.holders.iter().map(|(name, bytes)| {
        let mut bytes = bytes.clone();
        bytes.dedup();
        (&**name, bytes)
    });
    holders.collect()
}

#[test]
fn a_tile_has_its_own_time_in_rows_and_variables_live_in_turn() {
    let profile = profile(|graph| {
        let mut program = relay(graph, "long", 100);
        program.append(relay(graph, "short", 9));
        program
    });
    let chip = profile.chip.as_ref().unwrap();
    // A row that receives one word from its neighbour lasts 59 cycles, and each other word adds one.
    // It then drains for 6.
    assert_eq!(
        chip.tiles[1].exchanging,
        Cycles((59 + 99 + 6) + (59 + 8 + 6))
    );
    assert!((Cycles(109)..chip.tiles[1].exchanging).contains(&chip.tiles[0].exchanging));

    // Nine words take 40 bytes, and variables of one name count together.
    let [all, fullest] = &chip.live[..] else {
        panic!("{:?}", chip.live);
    };
    let on_tile_1 = [
        ("`out`", vec![440]),
        ("`long`", vec![400, 0]),
        ("`short`", vec![0, 40]),
    ];
    assert_eq!((fullest.tile, fullest.peak()), (Some(TileId(1)), 840));
    assert_eq!(changes(fullest), on_tile_1);
    assert_eq!((all.tile, all.peak()), (None, 440 + 840));
}

#[test]
fn a_later_call_holds_all_that_its_function_uses() {
    let profile = profile(|graph| {
        let mut body = relay(graph, "first", 100);
        body.append(relay(graph, "second", 10));
        let function = graph.add_function(body);
        let mut program = Program::new();
        program.call(function);
        program.call(function);
        program.append(relay(graph, "last", 2));
        program
    });
    let expected = [
        ("`out`", vec![448]),
        ("`first`", vec![400, 0]),
        ("`second`", vec![0, 40, 0]),
        ("`last`", vec![0, 8]),
    ];
    assert_eq!(changes(&profile.chip.unwrap().live[1]), expected);
}

#[test]
fn a_branch_has_rows_of_its_own_and_only_its_arm_is_live() {
    let profile = profile(|graph| {
        let zero = vector(graph, "zero", 1, 0);
        graph.expose(&zero).unwrap();
        let [then, otherwise] = ["skipped", "taken"].map(|name| relay(graph, name, 4));
        let mut program = Program::new();
        program.if_else(&zero, then, otherwise).unwrap();
        program
    });
    let chip = profile.chip.unwrap();
    assert_eq!(chip.tiles[1].received, 4 + 16);
    assert_eq!(chip.tiles[1].exchanging, Cycles((59 + 6) + (59 + 3 + 6)));
    let expected = [("`out`", vec![32]), ("`taken`", vec![0, 16])];
    assert_eq!(changes(&chip.live[1]), expected);
}

#[test]
fn the_smaller_variables_count_as_one() {
    let profile = profile(|graph| {
        let mut program = Program::new();
        for words in (1..=8).rev() {
            program.append(relay(graph, &format!("v{words}"), 2 * words));
        }
        program
    });
    let chip = profile.chip.unwrap();
    assert_eq!(changes(&chip.live[1])[7..], [("2 others", vec![0, 16, 8])]);
}

#[test]
fn the_times_of_a_step_that_repeats_are_kept_once() {
    let [few, many] = [5, 500].map(|count| {
        let profile = profile(|graph| {
            let mut program = Program::new();
            program.repeat(count, relay(graph, "via", 4));
            program
        });
        unpack(&profile.to_html())["chip"].take()
    });
    assert_eq!(many["stages"].as_array().unwrap().len(), 1000);
    assert_eq!(few["patterns"], many["patterns"]);
}
