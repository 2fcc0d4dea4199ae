//! The vertices that lay out the weights of a matmul.

use ipu_isa::Target;
use ipu_kernels::MatMul;

use super::{Array, Format, Launch, at_the_end, cells, element, small};
use crate::harness::worker;

/// Checks the packing of so many blocks, and gives the slots of worker 0.
fn pack(matmul: MatMul, target: Target, [deep, wide]: [usize; 2], negate: bool) -> usize {
    let format = if matmul == MatMul::F32 {
        Format::F32
    } else {
        Format::F16
    };
    let (depth, width) = (
        deep * matmul.block_depth(),
        wide * matmul.block_width(target),
    );
    let stride = width + 24 / format.bytes;
    let b = Array(
        at_the_end(target, ((depth - 1) * stride + width) * format.bytes),
        format,
    );
    let packed = Array(element(target, 0), format);
    let fields = [
        ("b", b.0.0 as usize),
        ("packed", packed.0.0 as usize),
        ("bStride", stride),
        ("depth", depth),
        ("width", width),
        ("negate", usize::from(negate)),
    ];
    let value = |y, x| small(1, y, x) + 8.0 * ((y * width + x) % 251) as f32;
    let mut launch = Launch::new(target, matmul.packer().unwrap(), &fields);
    for (y, x) in cells(depth, width) {
        b.set(&mut launch.machine, y * stride + x, value(y, x));
    }
    let what = format!("{matmul:?} on {target:?}, {depth} x {width}");
    let run = launch.check(&what, 0, |machine| {
        let panel = depth * matmul.block_width(target);
        for (y, x) in cells(depth, width) {
            let value = if negate { -value(y, x) } else { value(y, x) };
            packed.set(machine, matmul.packed_index(target, panel, y, x), value);
        }
    });
    let issues = run.issues(worker(0));
    (issues[issues.len() - 1] - issues[0]) as usize / 6 + 1
}

#[test]
fn every_element_lands_where_the_matmul_takes_it_at_the_stated_cost() {
    let kinds = [
        (MatMul::F32, false),
        (MatMul::F32, true),
        (MatMul::F16, false),
        (MatMul::F16F32, false),
    ];
    for &target in Target::ALL {
        for (matmul, negate) in kinds {
            for [deep, wide] in [[1, 1], [2, 3], [5, 2]] {
                let (bands, width) = ((4usize * deep).div_ceil(6), matmul.block_width(target));
                let slots = 14 + bands * (14 + wide * (2 * width + 5));
                assert_eq!(
                    pack(matmul, target, [deep, wide], negate),
                    slots,
                    "{matmul:?} {deep} {wide}"
                );
            }
        }
    }
}
