//! Memory is reused when data is dead, and never while it is live.

use crate::rig::{affine, copy, exposed, graph, hidden, sequence};
use crate::support::{poisoned, seeded};
use ipu_host::{Device, Function, Graph, Program, Tensor, TileId};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::rc::Rc;

const LEN: usize = 4;
const HIDDEN: usize = 10;
/// The exposed variables come first: one that steers the branches, and a log of what is read.
const LOG: usize = 40;

/// A plain interpreter, in which every element has a place of its own. `None` is unwritten.
type Memory = Vec<Option<u32>>;

#[derive(Clone)]
struct Twin {
    program: Program,
    model: Rc<dyn Fn(&mut Memory)>,
}

fn twin(program: Program, model: impl Fn(&mut Memory) + 'static) -> Twin {
    Twin {
        program,
        model: Rc::new(model),
    }
}

struct World {
    rng: TestRng,
    graph: Graph,
    /// All variables, end to end.
    all: Tensor,
    functions: Vec<(Function, Twin)>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut graph = graph(2);
        let mut all = vec![
            exposed(&mut graph, "steering", LEN, 0),
            exposed(&mut graph, "log", LOG, 1),
        ];
        all.extend((0..HIDDEN).map(|index| hidden(&mut graph, "t", LEN, u32::from(index > 7))));
        Self {
            rng: TestRng::from_seed(RngAlgorithm::ChaCha, [seed.to_le_bytes(); 4].as_flattened()),
            graph,
            all: Tensor::concat(&all, 0).unwrap(),
            functions: Vec::new(),
        }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.rng.next_u32() as usize % limit
    }

    fn at(&self, start: usize, len: usize) -> Tensor {
        self.all.slice(0, start..start + len).unwrap()
    }

    /// A copy or a vertex, between places that are the same or apart.
    fn assign(&mut self, from: usize, to: usize, len: usize) -> Twin {
        let (views, tile) = ([self.at(from, len), self.at(to, len)], self.below(2) as u32);
        let (program, [scale, offset]) = if self.below(2) == 0 || from.abs_diff(to) < len {
            (copy(&views[0], &views[1]), [1, 0])
        } else {
            let terms = [3, self.below(1000) as u32];
            (
                affine(&mut self.graph, views.each_ref(), terms, tile),
                terms,
            )
        };
        twin(program, move |memory| {
            let map =
                |value: &Option<u32>| Some((*value)?.wrapping_mul(scale).wrapping_add(offset));
            let values: Memory = memory[from..from + len].iter().map(map).collect();
            memory[to..to + len].copy_from_slice(&values);
        })
    }

    fn leaf(&mut self) -> Twin {
        let len = [LEN, LEN, 2, 1][self.below(4)];
        let mut place = || LEN + LOG + self.below(HIDDEN) * LEN + self.below(LEN - len + 1);
        let (a, b) = (place(), place());
        let log = LEN + self.below(LOG - len + 1);
        match self.below(5) {
            0 | 1 => self.assign(log, a, len),
            2 => self.assign(a, b, len),
            _ => self.assign(a, log, len),
        }
    }

    fn step(&mut self, depth: usize) -> Twin {
        let (mut program, steer) = (Program::new(), self.below(LEN));
        match if depth == 0 { 9 } else { self.below(12) } {
            0 | 1 => {
                let (count, body) = (self.below(4), self.sequence(depth - 1));
                program.repeat(count as u32, body.program);
                twin(program, move |memory| {
                    (0..count).for_each(|_| (body.model)(memory))
                })
            }
            2 | 3 => {
                let arms = [(); 3].map(|()| self.sequence(depth - 1));
                let [zero, one, other] = arms.clone().map(|arm| arm.program);
                program
                    .switch(&self.at(steer, 1), [(1, one), (0, zero)], other)
                    .unwrap();
                twin(program, move |memory| {
                    (arms[memory[steer].unwrap().min(2) as usize].model)(memory)
                })
            }
            4 => {
                let (condition, body) = (self.sequence(depth - 1), self.sequence(depth - 1));
                let (passes, left) = (self.at(steer, 1), hidden(&mut self.graph, "left", 1, 0));
                let count_down = crate::rig::bump(&mut self.graph, &left, -1, 0);
                program.copy(&passes, &left).unwrap();
                let pass = sequence([count_down, body.program]);
                program
                    .repeat_while(condition.program, &left, pass)
                    .unwrap();
                twin(program, move |memory| {
                    for _ in 0..memory[steer].unwrap() {
                        (condition.model)(memory);
                        (body.model)(memory);
                    }
                    (condition.model)(memory);
                })
            }
            5 | 6 => {
                if self.functions.is_empty() || self.below(3) == 0 {
                    let body = self.sequence(depth - 1);
                    self.functions
                        .push((self.graph.add_function(body.program.clone()), body));
                }
                let index = self.below(self.functions.len());
                let (function, body) = self.functions[index].clone();
                program.call(function);
                Twin { program, ..body }
            }
            _ => self.leaf(),
        }
    }

    fn sequence(&mut self, depth: usize) -> Twin {
        let steps: Vec<_> = (0..=self.below(3 + 2 * depth))
            .map(|_| self.step(depth))
            .collect();
        let program = sequence(steps.iter().map(|step| step.program.clone()));
        twin(program, move |memory| {
            steps.iter().for_each(|step| (step.model)(memory))
        })
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn random_programs_agree_with_an_interpreter_that_reuses_nothing(seed: u64) {
        let mut world = World::new(seed);
        let twins: Vec<_> = (0..=world.below(2)).map(|_| world.sequence(1 + seed as usize % 2)).collect();
        let programs: Vec<_> = twins.iter().map(|twin| twin.program.clone()).collect();
        let mut device = Device::new(&world.graph.compile(&programs).unwrap(), poisoned()).unwrap();
        let (visible, mut memory) = (world.at(0, LEN + LOG), vec![None; world.all.len()]);
        for run in 0..6 {
            let limit = |index| if index < LEN { 3 } else { 1 << 30 };
            let values: Vec<_> = (0..LEN + LOG).map(|index| world.below(limit(index)) as u32).collect();
            device.write(&visible, &values).unwrap();
            memory.iter_mut().zip(values).for_each(|(place, value)| *place = Some(value));
            let program = world.below(twins.len());
            device.run(program).unwrap();
            (twins[program].model)(&mut memory);
            for (found, expected) in device.read::<u32>(&visible).unwrap().into_iter().zip(&memory) {
                prop_assert!(expected.is_none_or(|value| value == found), "run {}", run);
            }
        }
    }
}

/// Twenty temporaries of 100,000 bytes, each made from the last: three times what the tile holds.
fn chain(graph: &mut Graph, x: &Tensor) -> Program {
    let (mut program, mut last) = (Program::new(), x.clone());
    for _ in 0..20 {
        let next = hidden(graph, "link", x.len(), 0);
        program.append(affine(graph, [&last, &next], [1, 1], 0));
        last = next;
    }
    sequence([program, copy(&last, x)])
}

#[test]
fn temporaries_share_memory_in_sequences_loops_branches_and_functions() {
    let mut graph = graph(1);
    let (x, flag) = (
        exposed(&mut graph, "x", 25_000, 0),
        exposed(&mut graph, "flag", 1, 0),
    );
    let [mut program, twice, branch, body] = [(); 4].map(|()| chain(&mut graph, &x));
    program.repeat(2, twice);
    program.if_else(&flag, branch, Program::new()).unwrap();
    program.call(graph.add_function(body));
    let executable = graph.compile(&[program]).unwrap();
    let memory = executable.fullest_tile().unwrap();
    assert_eq!((memory.tile, memory.data), (TileId(0), 300_008));
    let mut device = Device::new(&executable, poisoned()).unwrap();
    device.write(&x, &[7_u32; 25_000]).unwrap();
    device.write(&flag, &[1_u32]).unwrap();
    device.run(0).unwrap();
    assert_eq!(device.read::<u32>(&x).unwrap(), [107; 25_000]);
}

#[test]
fn state_that_only_some_runs_write_is_kept_for_the_others() {
    let mut graph = graph(1);
    let [first, x, y] = ["first", "x", "y"].map(|name| exposed(&mut graph, name, 1, 0));
    let [state, scratch] = ["state", "scratch"].map(|name| hidden(&mut graph, name, 1, 0));
    let mut program = Program::new();
    program
        .if_else(&first, copy(&x, &state), Program::new())
        .unwrap();
    let spoil = affine(&mut graph, [&x, &scratch], [0, 0], 0);
    let program = sequence([program, copy(&state, &y), spoil]);
    let mut device = crate::support::load(&graph, program);
    for (is_first, value) in [(1_u32, 42_u32), (0, 5)] {
        device.write(&first, &[is_first]).unwrap();
        device.write(&x, &[value]).unwrap();
        device.run(0).unwrap();
        assert_eq!(device.read::<u32>(&y).unwrap(), [42]);
    }
}
