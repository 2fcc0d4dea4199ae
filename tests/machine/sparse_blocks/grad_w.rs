//! The GradW pass, and the packers of its operands.

use ipu_isa::Target;
use ipu_kernels::SparseBlockPass::GradW;
use ipu_kernels::SparseBlockWork;

use super::{Bucket, SubGroup, Variant, WANTED, check_cost, plain, variants};
use crate::amp_kernels::{Array, Launch, at_the_end, cells, element, small, supervisor_cycles};
use crate::harness::{Machine, worker};

/// Of the matrix, in blocks.
const SHAPE: [usize; 2] = [3, 8];

const MIXED: &[SubGroup] = &[
    (9, 2, &[(0, &[0, 1])]),
    (WANTED, 6, &[(0, &[7, 0, 3]), (2, &[2])]),
    (4, 0, &[(2, &[1])]),
    (WANTED, 0, &[(1, &[7, 4])]),
];

const LONG: &[SubGroup] = &[(WANTED, 0, &[(0, &[7, 0, 1, 2, 4, 5, 6])])];

/// Writes a matrix of `small` numbers in slabs of 32 bytes, each by columns.
fn set_packed(machine: &mut Machine, array: Array, seed: u32, batch: usize, width: usize) {
    let grain = 32 / array.1.bytes;
    let slabs = cells(batch.div_ceil(grain), width);
    let order = slabs.flat_map(|(slab, x)| (0..grain).map(move |z| (slab * grain + z, x)));
    for (at, (z, x)) in order.enumerate() {
        array.set(machine, at, if z < batch { small(seed, z, x) } else { 0.0 });
    }
}

fn run(variant: Variant, sub_groups: &[SubGroup], batch: usize, zeroes: bool) {
    let Variant {
        target,
        kernel,
        block,
        input,
        partial,
    } = variant;
    let [height, width] = SHAPE.map(|blocks| blocks * block);
    let mut work = SparseBlockWork {
        batch,
        ..Default::default()
    };
    let bucket = Bucket::new(block, sub_groups, &mut work);
    work.zeroed = usize::from(zeroes) * (bucket.values + 4);
    let s_bytes = kernel.packed_len(batch, width) * input.bytes;
    let s = Array(at_the_end(target, s_bytes), input);
    let q_grad = Array(plain(target, 0x1008), input);
    let r_grad = Array(element(target, 0) + 8, partial);
    let (id, meta_info) = (plain(target, 0), plain(target, 0x102));
    let fields = [
        ("rGrad", r_grad.0.0 as usize),
        ("metaInfo", meta_info.0 as usize),
        ("qGrad", q_grad.0.0 as usize),
        ("s", s.0.0 as usize),
        ("subGroupId", id.0 as usize),
        ("zeroCount", work.zeroed),
        ("numZ", batch),
        ("numX", height),
        ("numY", width),
    ];
    let mut launch = Launch::new(target, kernel.vertex(GradW), &fields);
    let machine = &mut launch.machine;
    machine.tile.write(id, &WANTED.to_le_bytes()).unwrap();
    bucket.write(machine, meta_info);
    set_packed(machine, q_grad, 1, batch, height);
    set_packed(machine, s, 2, batch, width);
    for at in (0..bucket.values).filter(|_| !zeroes) {
        r_grad.set(machine, at, small(3, 0, at));
    }
    let what = format!("{variant:?} {work:?}");
    let run = launch.check(&what, batch as u64 % 6, |machine| {
        (0..work.zeroed).for_each(|at| r_grad.set(machine, at, 0.0));
        for &(first, x, y) in &bucket.wanted {
            for (at, (i, j)) in (first..).zip(cells(block, block)) {
                let products = (0..batch).map(|z| small(1, z, x + i) * small(2, z, y + j));
                let before = if zeroes { 0.0 } else { small(3, 0, at) };
                r_grad.set(machine, at, before + products.sum::<f32>());
            }
        }
    });
    let stated = kernel.cycles(GradW, target, work);
    check_cost(supervisor_cycles(&run), stated, &what);
}

#[test]
fn gradients_are_exact_at_the_wanted_blocks() {
    for variant in variants() {
        // Workers share a block of the short rows, and take turns in the long ones.
        run(variant, &[(WANTED, 0, &[(1, &[7])])], 16, true);
        run(variant, MIXED, 19, false);
        run(variant, LONG, 9, true);
    }
}

#[test]
fn without_the_id_or_a_batch_gradients_are_only_cleared() {
    for variant in variants().filter(|variant| variant.target == Target::Ipu2) {
        run(variant, &[], 8, true);
        run(variant, &MIXED[..1], 8, false);
        run(variant, MIXED, 0, true);
    }
}

#[test]
fn operands_are_packed_and_padded_with_zeros() {
    let packers = variants().filter(|v| v.block == 4 && v.input == v.partial);
    for Variant {
        target,
        kernel,
        input,
        ..
    } in packers
    {
        for (batch, width) in [(0, 8), (1, 4), (6, 28), (16, 48), (19, 100)] {
            let stride = width + 4;
            let span = (batch.max(1) - 1) * stride + width;
            let from = Array(at_the_end(target, span * input.bytes), input);
            let to = Array(plain(target, 8), input);
            let fields = [
                ("in", from.0.0 as usize),
                ("out", to.0.0 as usize),
                ("numZ", batch),
                ("width", width),
                ("inStride", stride),
            ];
            let mut launch = Launch::new(target, kernel.packer(), &fields);
            for (z, x) in cells(batch, width) {
                from.set(&mut launch.machine, z * stride + x, small(1, z, x));
            }
            let what = format!("{kernel:?} packs {batch} x {width}");
            let run = launch.check(&what, 0, |machine| {
                set_packed(machine, to, 1, batch, width);
                for (z, x) in cells(batch, width) {
                    to.set(machine, kernel.packed_index(width, z, x), small(1, z, x));
                }
            });
            let slots = (0..6).map(|number| run.issues(worker(number)).len() + 1);
            let cycles = 6 * slots.max().unwrap() + 5;
            check_cost(cycles, kernel.pack_cycles(batch, width), &what);
        }
    }
}
