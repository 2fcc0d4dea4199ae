//! The cycles of launches, copies and exchanges, against the rules that they follow.

use crate::rig::{copy, execute, exposed, graph};
use crate::support::{load, spread};
use ipu_host::{Cost, Cycles, Graph, Scalar, Tensor, TileId};

fn cost(graph: &Graph, from: &Tensor, to: &Tensor) -> Cost {
    load(graph, copy(from, to)).run(0).unwrap().total
}

/// The cost of so many vertices on tile 0 of a chip. `Spin` takes `slots`.
fn launch(class: &str, vertices: u64, slots: u32) -> Cost {
    let mut graph = graph(1472);
    let set = graph.add_compute_set("launch");
    for _ in 0..vertices {
        let vertex = graph.add_vertex(set, class, TileId(0)).unwrap();
        if class != "Return" {
            vertex.set("count", slots - 3).unwrap();
        }
    }
    load(&graph, execute(set)).run(0).unwrap().total
}

#[test]
fn launches_are_executed() {
    // The dispatch is 5 instructions in 16 cycles, and a call with its return 7 more.
    let [one, eleven] = [1, 11].map(|vertices| launch("Return", vertices, 0));
    assert_eq!(eleven.instructions - one.instructions, 10 * (5 + 7));
    assert_eq!(one.cycles(), one.compute);
    // Two stores, `setzi`, two branches of 6 cycles, a load and a store; then `$m7` is 6 cycles late.
    assert_eq!((eleven.compute - one.compute).0, 10 * (17 + 6 + 16));

    // `runall` takes 6 cycles and `sync` 7, and the supervisor returns in the last worker's place.
    let [one, seven] = [1, 7].map(|vertices| launch("SpinAll", vertices, 100));
    // The tile's own program has two instructions before the launcher and one after, and that has three of its own.
    assert_eq!(one.instructions, 2 + 1 + 5 + 1 + 6 * 100 + 1 + 5 + 2 + 1);
    assert_eq!((seven.compute - one.compute).0, 6 * (6 + 600 + 7 + 16));
}

#[test]
fn six_worker_vertices_run_at_once() {
    for (vertices, rounds) in [(1, 1), (5, 1), (6, 1), (7, 2), (12, 2), (13, 3)] {
        let cycles = launch("Spin", vertices, 10_000).compute.0;
        assert!(
            (rounds * 60_000..rounds * 60_000 + 100 * vertices).contains(&cycles),
            "{vertices}: {cycles}"
        );
    }
}

#[test]
fn on_tile_copies_cost_what_the_runtime_states() {
    // The type, the strides, the elements in a unit, the workers, and the slots for a unit.
    for (scalar, strides, group, workers, slots) in [
        (Scalar::U32, [1, 1], 2, 6, 2),
        (Scalar::U32, [3, 1], 1, 6, 2),
        (Scalar::U16, [3, 1], 2, 6, 4),
        (Scalar::U16, [1, 3], 1, 1, 11),
        (Scalar::U8, [1, 3], 1, 1, 11),
    ] {
        let mut graph = graph(1);
        let [from, to] = strides.map(|stride| {
            let tensor = spread(&mut graph, "v", scalar, &[100 * group * workers * stride]);
            tensor.step_by(0, stride).unwrap()
        });
        let stated = if workers == 6 { 10 } else { 11 } + 10 + 100 * slots;
        let extra = launch("SpinAll", 1, 100).compute.0 - 600;
        let cycles = cost(&graph, &from, &to).compute.0;
        // A lone worker's place in the barrel decides when the supervisor can go on.
        let slack = if workers == 6 { 0 } else { 5 };
        assert!(
            cycles.abs_diff(6 * stated + extra) <= slack,
            "{scalar} {strides:?}: {cycles}"
        );
    }
}

/// The cost of sending so many words along each route. Routes with one label and sender carry the same words.
fn send(routes: impl IntoIterator<Item = (u32, u32, u32)>, words: usize) -> Cost {
    let (mut graph, mut sources) = (graph(1472), std::collections::HashMap::new());
    let mut ends = |(from, to, label)| {
        let source = sources
            .entry((from, label))
            .or_insert_with(|| exposed(&mut graph, "from", words, from));
        (source.clone(), exposed(&mut graph, "to", words, to))
    };
    let (from, to): (Vec<_>, Vec<_>) = routes.into_iter().map(&mut ends).unzip();
    let [from, to] = [from, to].map(|parts| Tensor::concat(&parts, 0).unwrap());
    let cost = cost(&graph, &from, &to);
    assert_eq!(cost.compute, Cycles(0));
    assert_eq!(cost.exchanged_bytes, 4 * to.len() as u64);
    cost
}

fn exchange(routes: impl IntoIterator<Item = (u32, u32, u32)>, words: usize) -> u64 {
    send(routes, words).exchange.0
}

#[test]
fn a_sync_takes_22_cycles_and_more_with_distance() {
    // Tile 2r is in row r, so it is heard r cycles late, and released as late again.
    for row in [0, 1, 10, 22] {
        let cost = send([(2 * row + 1, 2 * row, 0)], 1);
        assert_eq!(cost.sync.0, u64::from(22 + 2 * row));
    }
}

/// A row that receives one word lasts 59 cycles. The branch after it waits 6, and takes 6.
const ONE_WORD: u64 = 59 + 6 + 6;

#[test]
fn one_word_takes_longer_with_distance() {
    for row in [0, 1, 10, 22] {
        assert_eq!(
            exchange([(2 * row + 1, 2 * row, 0)], 1),
            ONE_WORD + u64::from(2 * row)
        );
    }
    // Tile 644 is physical tile 28, at the far end of the fabric: the select comes 46 cycles late.
    assert_eq!(exchange([(0, 1, 0)], 1), ONE_WORD);
    assert_eq!(exchange([(644, 0, 0)], 1), 46 + ONE_WORD);
}

#[test]
fn a_tile_sends_and_receives_four_bytes_a_cycle_at_once() {
    assert_eq!(exchange([(0, 1, 0)], 1001), ONE_WORD + 1000);
    assert_eq!(exchange([(0, 1, 0), (1, 0, 0)], 1001), ONE_WORD + 1000);
    assert_eq!(exchange([(0, 1, 0), (0, 1, 1)], 1001), ONE_WORD + 2001);
    // The farthest tile is in row 22, and is released 59 cycles after the nearest.
    let pairs = |words| exchange((0..1472).map(|tile| (tile, tile ^ 1, 0)), words);
    assert_eq!(
        pairs(101),
        ONE_WORD + 2 * 22 + 59 + 100,
        "the fabric has no contention"
    );
}

#[test]
fn a_multicast_costs_the_sender_nothing_more() {
    for copies in [1, 3] {
        let all = |words| {
            exchange(
                (0..copies).flat_map(|_| (1..1472).map(|tile| (0, tile, 0))),
                words,
            )
        };
        assert_eq!(all(300) - all(200), 100 * copies);
        assert!(all(200) < 200 * copies + 300);
    }
}

#[test]
fn common_patterns_come_near_the_busiest_tile() {
    let others = |tiles: u32, tile: u32| (0..tiles).filter(move |&other| other != tile);
    let all_pairs =
        |tiles| (0..tiles).flat_map(move |from| others(tiles, from).map(move |to| (from, to)));
    let lines = |(from, to): (u32, u32)| {
        (0..16).flat_map(move |line| {
            [
                (16 * line + from, 16 * line + to, 0),
                (16 * from + line, 16 * to + line, 1),
            ]
        })
    };
    let patterns: [(_, Vec<_>, u64, _); 5] = [
        (
            "gather",
            others(1472, 0).map(|from| (from, 0, 0)).collect(),
            1471,
            16,
        ),
        (
            "scatter",
            others(1472, 0).map(|to| (0, to, to)).collect(),
            1471,
            16,
        ),
        (
            "all to all",
            all_pairs(128).map(|(from, to)| (from, to, to)).collect(),
            127,
            64,
        ),
        (
            "all gather",
            all_pairs(128).map(|(from, to)| (from, to, 0)).collect(),
            127,
            64,
        ),
        (
            "rows and columns",
            all_pairs(16).flat_map(lines).collect(),
            30,
            256,
        ),
    ];
    let ratios = patterns.map(|(name, routes, messages, words)| {
        (
            name,
            exchange(routes, words) as f64 / (messages * words as u64) as f64,
        )
    });
    println!("{ratios:?}");
    assert!(
        ratios.iter().all(|(_, ratio)| (1.0..1.15).contains(ratio)),
        "{ratios:?}"
    );
}
