//! Random chains of views, on random mappings, against `ndarray`.

use crate::support::{load, seeded};
use ipu_host::{Element, Graph, Program, Target, Tensor, TileId, VertexClass, VertexKind};
use ndarray::{ArrayD, Axis, IxDyn, Slice, concatenate};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::fmt::Debug;

/// A tensor, and for each of its elements which of all variables' elements it is.
#[derive(Clone)]
struct Twin {
    tensor: Tensor,
    ids: ArrayD<usize>,
}

struct World {
    rng: TestRng,
    graph: Graph,
    variables: Vec<Twin>,
    /// The tile of each element.
    tiles: Vec<u32>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut rng =
            TestRng::from_seed(RngAlgorithm::ChaCha, [seed.to_le_bytes(); 4].as_flattened());
        let (target, tiles) = (
            Target::ALL[rng.next_u32() as usize % 3],
            1 + rng.next_u32() % 5,
        );
        Self {
            rng,
            graph: Graph::new(target, tiles).unwrap(),
            variables: Vec::new(),
            tiles: Vec::new(),
        }
    }

    fn below(&mut self, limit: usize) -> usize {
        self.rng.next_u32() as usize % limit
    }

    fn range(&mut self, len: usize) -> std::ops::Range<usize> {
        let start = self.below(len / 2 + 1);
        start..len - self.below((len - start) / 3 + 1)
    }

    /// A shape with this many elements.
    fn shape(&mut self, mut len: usize) -> Vec<usize> {
        let mut shape = Vec::new();
        for _ in 0..self.below(3) {
            let divisors: Vec<_> = (1..=len.max(1))
                .filter(|&axis| len.is_multiple_of(axis))
                .collect();
            shape.push(divisors[self.below(divisors.len())]);
            len /= shape[shape.len() - 1];
        }
        shape.insert(self.below(shape.len() + 1), len);
        shape
    }

    fn variable<T: Element>(&mut self, shape: &[usize]) -> Twin {
        let tensor = self.graph.add_variable("v", T::SCALAR, shape).unwrap();
        let ids = ArrayD::from_shape_vec(
            IxDyn(shape),
            (self.tiles.len()..).take(tensor.len()).collect(),
        )
        .unwrap();
        self.tiles.resize(self.tiles.len() + tensor.len(), 0);
        self.graph.expose(&tensor).unwrap();
        let twin = Twin { tensor, ids };
        self.variables.push(twin.clone());
        for round in 0..=self.below(5) {
            let part = (0..round.min(2)).fold(twin.clone(), |part, _| self.narrow(part));
            let tile = self.below(self.graph.tiles() as usize) as u32;
            self.graph.set_tile(&part.tensor, TileId(tile)).unwrap();
            part.ids.iter().for_each(|&id| self.tiles[id] = tile);
        }
        twin
    }

    fn reshape(Twin { tensor, ids }: Twin, shape: &[usize]) -> Twin {
        let ids = ArrayD::from_shape_vec(IxDyn(shape), ids.iter().copied().collect()).unwrap();
        Twin {
            tensor: tensor.reshape(shape).unwrap(),
            ids,
        }
    }

    fn shuffle(&mut self, Twin { tensor, ids }: Twin) -> Twin {
        let mut order: Vec<_> = (0..tensor.rank()).collect();
        (1..order.len()).for_each(|last| order.swap(last, self.below(last + 1)));
        Twin {
            tensor: tensor.dim_shuffle(&order).unwrap(),
            ids: ids.permuted_axes(order),
        }
    }

    /// A view that repeats no element.
    fn narrow(&mut self, twin: Twin) -> Twin {
        let (Twin { tensor, ids }, axis) = (&twin, self.below(twin.tensor.rank()));
        match self.below(5) {
            0 | 1 => {
                let range = self.range(ids.shape()[axis]);
                let ids = ids
                    .slice_axis(Axis(axis), Slice::from(range.clone()))
                    .to_owned();
                Twin {
                    tensor: tensor.slice(axis, range).unwrap(),
                    ids,
                }
            }
            2 => {
                let step = 1 + self.below(3);
                let ids = ids
                    .slice_axis(Axis(axis), Slice::new(0, None, step as isize))
                    .to_owned();
                Twin {
                    tensor: tensor.step_by(axis, step).unwrap(),
                    ids,
                }
            }
            3 => self.shuffle(twin),
            _ => Self::reshape(twin.clone(), &self.shape(tensor.len())),
        }
    }

    fn concat(&mut self, first: Twin, second: Twin, axis: usize) -> Twin {
        let [a, b] = if self.below(2) == 0 {
            [first, second]
        } else {
            [second, first]
        };
        let ids = concatenate(Axis(axis), &[a.ids.view(), b.ids.view()]).unwrap();
        Twin {
            tensor: Tensor::concat(&[a.tensor, b.tensor], axis).unwrap(),
            ids,
        }
    }

    /// A chain of views on new variables. Only a source may repeat elements.
    fn chain<T: Element>(&mut self, repeats: bool) -> Twin {
        let len = [12, 60, 64, 210, 360][self.below(5)];
        let shape = self.shape(len);
        let mut twin = self.variable::<T>(&shape);
        for _ in 0..self.below(6) {
            let (mut shape, axis) = (twin.tensor.shape(), self.below(twin.tensor.rank()));
            twin = match self.below(8) {
                0 | 1 => {
                    shape[axis] = self.below(4);
                    let other = self.variable::<T>(&shape);
                    self.concat(twin, other, axis)
                }
                2 if repeats => self.concat(twin.clone(), twin, axis),
                3 if repeats => {
                    shape.insert(axis + 1, 1);
                    let thin = Self::reshape(twin, &shape);
                    shape[axis + 1] = 1 + self.below(3);
                    Twin {
                        tensor: thin.tensor.broadcast(&shape).unwrap(),
                        ids: thin.ids.broadcast(shape).unwrap().to_owned(),
                    }
                }
                _ => self.narrow(twin),
            };
        }
        twin
    }

    /// A source and a destination of one size, which now and then overlap.
    fn pair<T: Element>(&mut self) -> [Twin; 2] {
        let to = self.chain::<T>(false);
        let from = if self.below(4) == 0 {
            self.shuffle(to.clone())
        } else {
            self.chain::<T>(true)
        };
        let len = from.tensor.len().min(to.tensor.len());
        [from, to].map(|twin| {
            if twin.tensor.len() == len {
                return twin;
            }
            let start = self.below(twin.tensor.len() - len + 1);
            let ids = twin.ids.iter().copied().skip(start).take(len).collect();
            Twin {
                tensor: twin.tensor.flatten().slice(0, start..start + len).unwrap(),
                ids: ArrayD::from_shape_vec(vec![len], ids).unwrap(),
            }
        })
    }

    fn check_mapping(&self, twin: &Twin) {
        let mut tiles = vec![u32::MAX; twin.tensor.len()];
        for (tile, ranges) in self.graph.tile_mapping(&twin.tensor).unwrap() {
            ranges
                .into_iter()
                .for_each(|range| tiles[range].fill(tile.0));
        }
        assert_eq!(
            tiles,
            twin.ids
                .iter()
                .map(|&id| self.tiles[id])
                .collect::<Vec<_>>()
        );
    }

    /// Runs a program that must copy `from` to `to` and change nothing else.
    fn check<T: Element + PartialEq + Debug>(
        &self,
        program: Program,
        [from, to]: &[Twin; 2],
        value: fn(usize) -> T,
    ) {
        let mut device = load(&self.graph, program);
        let values = |twin: &Twin, of: &dyn Fn(usize) -> usize| {
            twin.ids.iter().map(|&id| value(of(id))).collect::<Vec<_>>()
        };
        for variable in &self.variables {
            device
                .write(&variable.tensor, &values(variable, &|id| id))
                .unwrap();
        }
        assert_eq!(
            device.read::<T>(&from.tensor).unwrap(),
            values(from, &|id| id)
        );
        device.run(0).unwrap();
        let mut origins: Vec<_> = (0..self.tiles.len()).collect();
        from.ids
            .iter()
            .zip(&to.ids)
            .for_each(|(&from, &to)| origins[to] = from);
        for variable in &self.variables {
            assert_eq!(
                device.read::<T>(&variable.tensor).unwrap(),
                values(variable, &|id| origins[id])
            );
        }
    }
}

fn copies<T: Element + PartialEq + Debug>(seed: u64, value: fn(usize) -> T) {
    let mut world = World::new(seed);
    let pair = world.pair::<T>();
    pair.iter().for_each(|twin| world.check_mapping(twin));
    let mut program = Program::new();
    program.copy(&pair[0].tensor, &pair[1].tensor).unwrap();
    world.check(program, &pair, value);
}

/// Copies `from` to `to` in whole words, which the compiler must make safe.
const MOVE: &str = "
.globl __runCodelet_Move
__runCodelet_Move:
  ld32 $m0, $mvertex_base, 0
  ld32 $m1, $mvertex_base, 1
  ld32 $m2, $mvertex_base, 2
  add $m2, $m2, 1
  shr $m2, $m2, 1
  bri 2f
1:
  ld32step $a0, $mzero, $m0+=, 1
  st32step $a0, $mzero, $m1+=, 1
2:
  brnzdec $m2, 1b
  exitz $mzero
";

fn vertex_moves(seed: u64) {
    let mut world = World::new(seed);
    let pair = world.pair::<u16>();
    let class = VertexClass::new("Move", VertexKind::Worker)
        .field("from", "Input<Vector<unsigned short, ONE_PTR, 4>>")
        .and_then(|class| class.field("to", "Output<Vector<unsigned short, SPAN, 16, true>>"))
        .and_then(|class| class.different_elements("from", "to"));
    world
        .graph
        .add_source("move.S", &ipu_asm::MemoryFiles::new().with("move.S", MOVE))
        .unwrap();
    world.graph.add_class(class.unwrap()).unwrap();
    let (set, tile) = (
        world.graph.add_compute_set("move"),
        world.below(world.graph.tiles() as usize),
    );
    let vertex = world
        .graph
        .add_vertex(set, "Move", TileId(tile as u32))
        .unwrap();
    vertex
        .connect("from", &pair[0].tensor)
        .unwrap()
        .connect("to", &pair[1].tensor)
        .unwrap();
    let mut program = Program::new();
    program.execute(set);
    world.check(program, &pair, |id| id as u16);
}

proptest! {
    #![proptest_config(seeded(250))]

    #[test]
    fn bytes_are_copied_between_any_views(seed: u64) {
        copies(seed, |id| (id % 251) as u8);
    }

    #[test]
    fn half_words_are_copied_between_any_views(seed: u64) {
        copies(seed, |id| id as u16);
    }

    #[test]
    fn words_are_copied_between_any_views(seed: u64) {
        copies(seed, |id| id as f32);
    }

    #[test]
    fn double_words_are_copied_between_any_views(seed: u64) {
        copies(seed, |id| id as u64 * 0x1_0000_0001);
    }

    #[test]
    fn fields_are_gathered_from_and_scattered_to_any_views(seed: u64) {
        vertex_moves(seed);
    }
}
