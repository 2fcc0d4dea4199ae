//! Exchange, loops and branches are the tiles' own code: a bare chip does what the device does.

use crate::rig::{bump, class, copy, execute, exposed, graph, sequence};
use crate::support::{
    KNUTH, chip, load, poisoned, random_words, refused, run_clean, seeded, spread,
};
use ipu_emulator::{Assumptions, Chip, ChipStop, Engine};
use ipu_host::{Cycles, Device, Graph, Program, Scalar, Target, Tensor, TileId, VertexKind};
use proptest::prelude::*;

/// Near and far ones.
const TILES: [u32; 6] = [0, 1, 45, 644, 700, 1471];
const WORDS: usize = 70;

/// A program on a vector for each of [`TILES`].
#[derive(Clone, Debug)]
enum Step {
    /// Each vector takes some words of the one that is so many places on, all at once.
    Rotate {
        by: usize,
        len: usize,
        strides: [usize; 2],
    },
    Copy {
        from: usize,
        to: usize,
        len: usize,
    },
    Bump(usize),
    Repeat(u32, Vec<Step>),
    /// Twice, from a function.
    Call(Vec<Step>),
    /// So many times, by a counter on a tile.
    While(usize, u32, Vec<Step>),
    /// On a value of a tile, whose cases are its multiples of a step. The last arm is the default.
    Switch(usize, u32, u32, Vec<Vec<Step>>),
}

fn steps(next: &mut impl FnMut(usize) -> usize, depth: usize) -> Vec<Step> {
    let step = |_| match next(if depth == 0 { 3 } else { 7 }) {
        0 => Step::Rotate {
            by: 1 + next(5),
            len: 1 + next(WORDS / 3),
            strides: [1 + next(3), 1 + next(3)],
        },
        1 => Step::Copy {
            from: next(6),
            to: next(6),
            len: 1 + next(WORDS),
        },
        2 => Step::Bump(next(6)),
        3 => Step::Repeat(
            [0, 1, 3, 70][next(if depth == 1 { 4 } else { 3 })],
            steps(next, depth - 1),
        ),
        4 => Step::Call(steps(next, depth - 1)),
        5 => Step::While(next(6), next(3) as u32, steps(next, depth - 1)),
        _ => {
            let arms = Vec::from_iter((0..1 + next(9)).map(|_| steps(next, (depth - 1).min(1))));
            Step::Switch(next(6), next(9) as u32, [1, 0x1234_5678][next(2)], arms)
        }
    };
    (0..depth.min(1) + 1).map(step).collect()
}

fn interpret(steps: &[Step], vectors: &mut [Vec<u32>]) {
    for step in steps {
        match step {
            &Step::Rotate { by, len, strides } => {
                let before = vectors.to_vec();
                for (place, vector) in vectors.iter_mut().enumerate() {
                    (0..len).for_each(|i| {
                        vector[i * strides[1]] = before[(place + by) % 6][i * strides[0]]
                    });
                }
            }
            &Step::Copy { from, to, len } => {
                let words = vectors[from][WORDS - len..].to_vec();
                vectors[to][..len].copy_from_slice(&words);
            }
            &Step::Bump(place) => vectors[place][0] = vectors[place][0].wrapping_add(1),
            Step::Repeat(count, body) | Step::While(_, count, body) => {
                (0..*count).for_each(|_| interpret(body, vectors))
            }
            Step::Call(body) => (0..2).for_each(|_| interpret(body, vectors)),
            Step::Switch(_, value, _, arms) => {
                interpret(&arms[(*value as usize).min(arms.len() - 1)], vectors)
            }
        }
    }
}

fn build(graph: &mut Graph, steps: &[Step], vectors: &[Tensor]) -> Program {
    let word = |graph: &mut Graph, place: usize, value: u32| {
        let constant = graph.add_constant("word", &[1], &[value]).unwrap();
        graph.set_tile(&constant, TileId(TILES[place])).unwrap();
        constant
    };
    let mut program = Program::new();
    for step in steps {
        match step {
            &Step::Rotate { by, len, strides } => {
                let [from, to] = [(by, strides[0]), (0, strides[1])].map(|(by, stride)| {
                    let part = |place: usize| {
                        vectors[(place + by) % 6]
                            .step_by(0, stride)?
                            .slice(0, ..len)
                    };
                    Tensor::concat(&Vec::from_iter((0..6).map(|it| part(it).unwrap())), 0).unwrap()
                });
                program.append(copy(&from, &to));
            }
            &Step::Copy { from, to, len } => {
                let from = vectors[from].slice(0, WORDS - len..).unwrap();
                program.append(copy(&from, &vectors[to].slice(0, ..len).unwrap()));
            }
            &Step::Bump(place) => program.append(bump(
                graph,
                &vectors[place].slice(0, ..1).unwrap(),
                1,
                TILES[5 - place],
            )),
            Step::Repeat(count, body) => program.repeat(*count, build(graph, body, vectors)),
            Step::Call(body) => {
                let body = build(graph, body, vectors);
                let function = graph.add_function(body);
                (0..2).for_each(|_| program.call(function));
            }
            &Step::While(place, count, ref body) => {
                let left = exposed(graph, "left", 1, TILES[place]);
                program.append(copy(&word(graph, place, count), &left));
                let pass = sequence([
                    build(graph, body, vectors),
                    bump(graph, &left, -1, TILES[place]),
                ]);
                program.repeat_while(Program::new(), &left, pass).unwrap();
            }
            &Step::Switch(place, value, spacing, ref arms) => {
                let mut arms = Vec::from_iter(arms.iter().map(|arm| build(graph, arm, vectors)));
                let default = arms.pop().unwrap();
                let cases: Vec<_> = (0..).map(|case| case * spacing).zip(arms).take(8).collect();
                program
                    .switch(&word(graph, place, value * spacing), cases, default)
                    .unwrap();
            }
        }
    }
    program
}

/// Runs the first program on the device and on a bare copy of its chip, and demands the same of both.
#[track_caller]
pub fn run_both_ways(device: &mut Device) -> ipu_host::Report {
    let mut bare = device.chip(0).unwrap();
    let start = bare.tiles().next().unwrap().1.now();
    assert_eq!(bare.run(&Engine::Fast, Cycles(u64::MAX)), ChipStop::Idle);
    assert_eq!(bare.mishaps(), []);
    let report = run_clean(device);
    assert_eq!(report.total.cycles(), bare.tally().now - start);
    assert_eq!(report.total.instructions, bare.tally().issues);
    let memories = |chip: &Chip| {
        let (start, len) = (
            chip.target().memory().start,
            chip.target().memory_bytes() as usize,
        );
        Vec::from_iter(
            chip.tiles()
                .map(|(_, tile)| tile.read(start, len).unwrap().to_vec()),
        )
    };
    assert!(memories(&bare) == memories(&device.chip(0).unwrap()));
    report
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn random_programs_do_on_the_tiles_what_they_do_on_the_host(seed: u64) {
        let mut words = random_words(seed, KNUTH);
        let steps = steps(&mut |bound| (words() >> 33) as usize % bound, 3);
        let mut graph = graph(1472);
        let tensors = TILES.map(|tile| exposed(&mut graph, "v", WORDS, tile));
        let program = sequence([build(&mut graph, &steps, &tensors), bump(&mut graph, &tensors[0].slice(0, ..1).unwrap(), 0, 0)]);
        let mut device = load(&graph, program);
        let mut vectors = TILES.map(|tile| Vec::from_iter((0..WORDS as u32).map(|it| 1000 * tile + it)));
        tensors.iter().zip(&vectors).for_each(|(tensor, vector)| device.write(tensor, vector).unwrap());
        run_both_ways(&mut device);
        interpret(&steps, &mut vectors);
        prop_assert_eq!(tensors.map(|it| device.read::<u32>(&it).unwrap()), vectors);
    }
}

#[test]
fn a_transpose_between_all_tiles_has_no_clash_and_assumes_nothing_on_ipu21() {
    for &target in Target::ALL {
        let mut graph = Graph::new(target, 61).unwrap();
        let [from, to] =
            [[122, 300], [300, 122]].map(|shape| spread(&mut graph, "m", Scalar::U32, &shape));
        crate::support::expose(&mut graph, &[&from, &to]);
        let mut device = load(&graph, copy(&from.transpose().unwrap(), &to));
        device
            .write(&from, &Vec::from_iter(0..122 * 300_u32))
            .unwrap();
        let report = run_both_ways(&mut device);
        let expected = (0..122 * 300).map(|at| at % 122 * 300 + at / 122);
        assert_eq!(device.read::<u32>(&to).unwrap(), Vec::from_iter(expected));
        assert_eq!(
            report.assumptions.contains(Assumptions::EXCHANGE),
            target != Target::Ipu21
        );
    }
}

#[test]
fn a_tile_signs_more_barriers_than_one_sans_can() {
    let mut graph = graph(3);
    let [a, b, c] = [0, 1, 2].map(|tile| exposed(&mut graph, "v", 1, tile));
    let mut program = Program::new();
    program.repeat((1 << 19) + 1, copy(&a, &b));
    program.append(copy(&b, &c));
    let mut options = poisoned();
    options.check = false;
    let mut device = Device::new(&graph.compile(&[program]).unwrap(), options).unwrap();
    device.write(&a, &[7_u32]).unwrap();
    assert_eq!(
        device.run(0).unwrap().total.exchanged_bytes,
        4 * ((1 << 19) + 2)
    );
    assert_eq!(device.read::<u32>(&c).unwrap(), [7]);
}

#[test]
fn a_program_that_outgrows_its_estimate_gets_more_room() {
    let mut graph = graph(1);
    let x = exposed(&mut graph, "x", 1, 0);
    let once = bump(&mut graph, &x, 1, 0);
    let mut device = load(&graph, sequence(vec![once; 5000]));
    device.write(&x, &[0_u32]).unwrap();
    run_both_ways(&mut device);
    assert_eq!(device.read::<u32>(&x).unwrap(), [5000]);
    assert_eq!(
        device.executable().fullest_tile().unwrap().exchange_code,
        8 * 5000 + 4
    );
}

#[test]
fn a_program_must_fit_executable_memory() {
    let mut graph = graph(1);
    let x = exposed(&mut graph, "x", 1, 0);
    let once = bump(&mut graph, &x, 1, 0);
    refused(
        graph.compile(&[sequence(vec![once; 30_000])]),
        "240004 bytes of exchange code",
    );
}

#[test]
fn a_vertex_cannot_take_part_in_a_barrier() {
    let source = ".supervisor\n.globl __runCodelet_Early\n__runCodelet_Early: sync 3\nbr $lr";
    let mut graph = chip(1);
    graph
        .add_source(
            "early.S",
            &ipu_asm::MemoryFiles::new().with("early.S", source),
        )
        .unwrap();
    graph
        .add_class(class("Early", VertexKind::Supervisor, &[]))
        .unwrap();
    let set = graph.add_compute_set("early");
    graph.add_vertex(set, "Early", TileId(0)).unwrap();
    refused(
        load(&graph, execute(set)).run(0),
        "early.S:3: the instruction involves other tiles",
    );
}
