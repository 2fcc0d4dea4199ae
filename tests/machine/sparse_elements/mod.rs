//! The element-wise sparse vertices against plain Rust, and against PopLibs' cycles per non-zero.

mod bucket;
mod job;

use ipu_isa::Target;

use bucket::SubGroup;
use job::Job;

/// The id that the vertices process.
const WANTED: u16 = 40_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Pass {
    Forward,
    GradA,
    Transpose,
    GradW,
}

#[derive(Clone, Copy, Debug)]
struct Kernel {
    pass: Pass,
    /// The bytes in an input.
    size: usize,
}

impl Kernel {
    fn all() -> impl Iterator<Item = Self> {
        let passes = [Pass::Forward, Pass::GradA, Pass::Transpose, Pass::GradW].into_iter();
        passes.flat_map(|pass| [4, 2].map(|size| Self { pass, size }))
    }

    fn class(self) -> String {
        format!("Sparse{:?}F{}", self.pass, 8 * self.size)
    }

    /// A job that accumulates one sub-group.
    fn job(self, target: Target, num_z: usize, group: SubGroup) -> Job {
        Job {
            kernel: self,
            target,
            num_z,
            buckets: vec![vec![group]],
            clear: false,
            spare_rows: 0,
        }
    }
}

/// Rows of these lengths, out of `width` columns, a prime. Every other row is absent.
fn group(id: u16, lengths: &[usize], width: usize, workers: [usize; 2]) -> SubGroup {
    let row = |(row, &length): (usize, &usize)| {
        let columns = (0..length).map(|entry| (row + 3 * entry) % width);
        (2 * row, columns.collect())
    };
    let rows = lengths.iter().enumerate().map(row).collect();
    SubGroup { id, rows, workers }
}

/// Short and long rows, other ids, an empty bucket, and workers that divide rows, columns or both.
fn mixed_buckets() -> Vec<Vec<SubGroup>> {
    let group = |id, lengths: &[usize], workers| group(id, lengths, 37, workers);
    vec![
        vec![
            group(7, &[2, 3], [2, 1]),
            group(WANTED, &[1, 3, 2, 0, 1, 7, 1, 2, 4], [6, 1]),
            group(WANTED + 1, &[5], [1, 1]),
            group(WANTED, &[37, 1, 32, 35], [2, 3]),
            group(WANTED, &[1], [1, 6]),
        ],
        vec![],
        vec![group(1, &[3], [1, 1])],
        vec![group(WANTED, &[2, 5], [1, 2])],
    ]
}

fn exact_at_every_width(target: Target, widths: &[usize]) {
    for kernel in Kernel::all() {
        for (turn, &num_z) in widths.iter().enumerate() {
            let job = Job {
                kernel,
                target,
                num_z,
                buckets: mixed_buckets(),
                clear: turn % 2 == 0,
                spare_rows: 1,
            };
            job.run();
        }
    }
}

#[test]
fn products_are_exact_on_ipu1() {
    exact_at_every_width(Target::Ipu1, &[2, 4, 6, 8, 12]);
}

#[test]
fn products_are_exact_on_ipu2() {
    exact_at_every_width(Target::Ipu2, &[4, 2, 8, 6, 12, 14, 16, 28, 52]);
}

#[test]
fn products_are_exact_on_ipu21() {
    exact_at_every_width(Target::Ipu21, &[10, 20]);
}

#[test]
fn an_empty_bucket_only_clears() {
    for kernel in Kernel::all() {
        for clear in [false, true] {
            let mut job = kernel.job(Target::Ipu2, 4, group(WANTED, &[1], 2, [1, 1]));
            (job.buckets, job.clear, job.spare_rows) = (vec![vec![]], clear, 3);
            job.run();
        }
    }
}

#[test]
fn rows_may_be_longer_than_ipu1_repeats() {
    for kernel in Kernel::all() {
        // The short rows keep the transposed product from dealing out the long one.
        let mut long = group(WANTED, &[4099], 4099, [1, 1]);
        if kernel.pass == Pass::Transpose {
            long.rows.extend((1..1100).map(|row| (row, vec![row])));
        }
        kernel.job(Target::Ipu1, 2, long).run();
    }
}

#[test]
fn dot_products_and_clearing_may_be_longer_than_ipu1_repeats() {
    let one = || group(WANTED, &[1], 2, [1, 1]);
    let kernel = |pass, size| Kernel { pass, size };
    for (size, num_z) in [(4, 8196), (2, 8198), (2, 16_392)] {
        let job = kernel(Pass::GradW, size).job(Target::Ipu1, num_z, one());
        job.run();
    }
    let mut job = kernel(Pass::Forward, 4).job(Target::Ipu1, 2, one());
    (job.clear, job.spare_rows) = (true, 6 * 4096 + 1);
    job.run();
}

/// Cycles per non-zero at numZ 2, 4, 8, 16 and 32, in the order of [`Kernel::all`]: by the headers of
/// our sources, and as measured for PopLibs (docs/sparse.md). Its half GradW cannot do numZ 2,
/// so its figure for 4 stands there.
const SLOPES: [([u64; 5], [u64; 5]); 8] = [
    ([2, 3, 6, 12, 24], [2, 3, 6, 12, 24]),
    ([2, 2, 3, 6, 12], [4, 2, 3, 6, 12]),
    ([2, 3, 6, 12, 24], [2, 3, 6, 12, 24]),
    ([2, 2, 3, 6, 12], [4, 2, 3, 6, 12]),
    ([5, 7, 14, 28, 56], [13, 16, 22, 34, 58]),
    ([5, 7, 10, 20, 40], [17, 7, 10, 31, 51]),
    ([4, 5, 12, 16, 24], [4, 5, 15, 19, 27]),
    ([4, 4, 5, 12, 16], [4, 4, 5, 16, 20]),
];

#[test]
fn a_non_zero_costs_no_more_than_in_poplibs() {
    for (kernel, (ours, poplibs)) in Kernel::all().zip(SLOPES) {
        let slopes = [2, 4, 8, 16, 32].map(|num_z| {
            let [short, long] = [24, 30].map(|length| {
                let rows = group(WANTED, &[length; 6], 31, [6, 1]);
                kernel.job(Target::Ipu2, num_z, rows).run()
            });
            (long - short).div_ceil(6 * 6)
        });
        assert_eq!(slopes, ours, "{kernel:?}");
        assert!(slopes.iter().zip(poplibs).all(|(&a, b)| a <= b));
    }
}
