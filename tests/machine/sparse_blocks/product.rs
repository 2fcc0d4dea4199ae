//! The forward and GradA passes.

use ipu_isa::Target;
use ipu_kernels::SparseBlockPass::{self, Forward, GradA};
use ipu_kernels::SparseBlockWork;

use super::{Bucket, SubGroup, Variant, WANTED, check_cost, plain, variants};
use crate::amp_kernels::{Array, Launch, at_the_end, cells, element, small, supervisor_cycles};
use crate::harness::STATE;

/// An empty bucket, one without the id, and two with it, in a matrix of 3 x 3 blocks.
const MIXED: &[&[SubGroup]] = &[
    &[],
    &[(2, 0, &[(1, &[1])])],
    &[
        (9, 2, &[(0, &[0, 1])]),
        (WANTED, 3, &[(0, &[0, 1, 2]), (2, &[2, 0])]),
        (4, 0, &[(2, &[1])]),
        (WANTED, 1, &[(2, &[1])]),
    ],
    &[(WANTED, 0, &[(0, &[0, 1, 2]), (2, &[0, 1, 2, 2, 1])])],
];

#[derive(Clone, Copy, Debug)]
struct Product {
    variant: Variant,
    pass: SparseBlockPass,
    batch: usize,
    zeroes: bool,
    /// Of s and q.
    strides: [usize; 2],
    /// Whether s ends where memory does, or else q.
    s_last: bool,
}

impl Product {
    fn new(variant: Variant, pass: SparseBlockPass, batch: usize) -> Self {
        Self {
            variant,
            pass,
            batch,
            zeroes: batch % 2 == 1,
            strides: [4 * variant.block, 3 * variant.block],
            s_last: batch.is_multiple_of(3),
        }
    }

    /// s and q, with their least alignment.
    fn place(self) -> [Array; 2] {
        let Variant {
            target,
            block,
            input,
            partial,
            ..
        } = self.variant;
        let span = |stride| (self.batch.max(1) - 1) * stride + 3 * block;
        let [s, q] = match self.s_last {
            true => [
                at_the_end(target, span(self.strides[0]) * input.bytes),
                element(target, 0) + 8,
            ],
            false => [
                element(target, 0) + 8,
                at_the_end(target, span(self.strides[1]) * partial.bytes),
            ],
        };
        [Array(s, input), Array(q, partial)]
    }

    /// q afterwards, 3 blocks wide.
    fn expected(self, buckets: &[Bucket]) -> Vec<f32> {
        let (block, width) = (self.variant.block, 3 * self.variant.block);
        let before = |(z, x)| if self.zeroes { 0.0 } else { small(3, z, x) };
        let mut q: Vec<_> = cells(self.batch, width).map(before).collect();
        let s: Vec<_> = (cells(self.batch, width).map(|(z, y)| small(1, z, y))).collect();
        for (number, bucket) in buckets.iter().enumerate() {
            for &(first, x, y) in &bucket.wanted {
                for (i, j) in cells(block, block) {
                    let weight = small(2, number, first + i * block + j);
                    let (to, from) = match self.pass {
                        Forward => (x + i, y + j),
                        _ => (y + j, x + i),
                    };
                    for z in 0..self.batch {
                        q[z * width + to] += weight * s[z * width + from];
                    }
                }
            }
        }
        q
    }

    /// Checks the result and the cost formula, and gives the cycles.
    fn run(self, buckets: &[&[SubGroup]]) -> usize {
        let Variant {
            target,
            kernel,
            block,
            input,
            ..
        } = self.variant;
        let ([s, q], [s_stride, q_stride], width) = (self.place(), self.strides, 3 * block);
        let mut work = SparseBlockWork {
            batch: self.batch,
            zeroed: usize::from(self.zeroes) * self.batch * q_stride,
            ..Default::default()
        };
        let bucket = |sub_groups: &&[SubGroup]| Bucket::new(block, sub_groups, &mut work);
        let buckets: Vec<_> = buckets.iter().map(bucket).collect();
        let (tables, scratch) = (plain(target, 0), Array(plain(target, 0x1008), input));
        let fields = [
            ("r", tables.0 as usize),
            ("metaInfo", tables.0 as usize + 64),
            ("s", s.0.0 as usize),
            ("q", q.0.0 as usize),
            ("subGroupId", WANTED.into()),
            ("zeroCount", work.zeroed),
            ("numZ", self.batch),
            ("sStride", s_stride),
            ("qStride", q_stride),
            ("scratch", scratch.0.0 as usize),
        ];
        let mut launch = Launch::new(target, kernel.vertex(self.pass), &fields);
        let machine = &mut launch.machine;
        machine.set_words(STATE + 8, &[buckets.len() as u32]);
        for (number, bucket) in buckets.iter().enumerate() {
            let meta_info = plain(target, 0x102 + 0x200 * number);
            let values = Array(plain(target, 0x4008 + 0x2000 * number), input);
            machine.set_words(tables + 4 * number as u32, &[values.0.0]);
            machine.set_words(tables + 64 + 4 * number as u32, &[meta_info.0]);
            bucket.write(machine, meta_info);
            for at in (bucket.wanted.iter()).flat_map(|b| b.0..b.0 + block * block) {
                values.set(machine, at, small(2, number, at));
            }
        }
        for (z, column) in cells(self.batch, width) {
            s.set(machine, z * s_stride + column, small(1, z, column));
            if !self.zeroes {
                q.set(machine, z * q_stride + column, small(3, z, column));
            }
        }
        let what = format!("{self:?} {work:?}");
        let run = launch.check(&what, self.batch as u64 % 6, |machine| {
            for ((z, column), value) in cells(self.batch, width).zip(self.expected(&buckets)) {
                q.set(machine, z * q_stride + column, value);
            }
            // The last sub-group is the largest, so `scratch` holds its blocks alone.
            let last = buckets.last().filter(|_| self.pass == GradA);
            for &(first, ..) in last.iter().flat_map(|bucket| &bucket.wanted) {
                for (i, j) in cells(block, block) {
                    let value = small(2, buckets.len() - 1, first + i * block + j);
                    scratch.set(machine, first + j * block + i, value);
                }
            }
        });
        let cycles = supervisor_cycles(&run);
        check_cost(cycles, kernel.cycles(self.pass, target, work), &what);
        cycles
    }
}

fn products(batch: usize) -> impl Iterator<Item = Product> {
    variants().flat_map(move |v| [Forward, GradA].map(|pass| Product::new(v, pass, batch)))
}

#[test]
fn the_wanted_sub_groups_multiply_exactly() {
    // Workers get from 0 to 5 rows.
    for product in [1, 15, 28].into_iter().flat_map(products) {
        product.run(MIXED);
    }
}

#[test]
fn without_the_id_or_a_batch_partials_are_only_cleared() {
    for product in products(7).filter(|product| product.variant.target == Target::Ipu2) {
        product.run(&[]);
        product.run(&MIXED[..2]);
        Product {
            batch: 0,
            ..product
        }
        .run(&MIXED[3..]);
    }
}

#[test]
fn the_greatest_strides_work() {
    for product in products(14).filter(|product| product.variant.target == Target::Ipu2) {
        let kernel = product.variant.kernel;
        let strides = [kernel.max_input_stride(), kernel.max_output_stride()];
        Product { strides, ..product }.run(&MIXED[3..]);
    }
}

#[test]
fn a_further_row_costs_a_block_its_documented_cycles() {
    let forward = |variant, batch| Product::new(variant, Forward, batch).run(&MIXED[3..]);
    let costs = (variants().filter(|variant| variant.target == Target::Ipu2))
        .map(|variant| (forward(variant, 48) - forward(variant, 24)) as f32 / (24.0 * 8.0));
    assert_eq!(Vec::from_iter(costs), [4., 8., 2., 4., 8., 2., 2., 4.]);
}
