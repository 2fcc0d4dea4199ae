//! The block-sparse vertices of `ipu-kernels` against whole-number arithmetic in plain Rust, and
//! against their cost formulas. The tile is poisoned and compared as for the dense AMP vertices.

mod grad_w;
mod product;

use ipu_isa::{Address, Target};
use ipu_kernels::{MatMul, SparseBlock, SparseBlockWork};

use crate::amp_kernels::Format;
use crate::harness::Machine;

/// The id that the vertices are asked for.
const WANTED: u16 = 5;

/// A block size and its types, on a chip.
#[derive(Clone, Copy, Debug)]
struct Variant {
    target: Target,
    kernel: SparseBlock,
    block: usize,
    input: Format,
    partial: Format,
}

/// ipu21 has the code of ipu2, so one block size stands for all there.
fn variants() -> impl Iterator<Item = Variant> {
    let types = [
        (MatMul::F32, Format::F32, Format::F32),
        (MatMul::F16F32, Format::F16, Format::F32),
        (MatMul::F16, Format::F16, Format::F16),
    ];
    Target::ALL.iter().flat_map(move |&target| {
        types.into_iter().flat_map(move |(types, input, partial)| {
            let sizes = [4, 8, 16].into_iter();
            let sizes = sizes.filter(move |&block| target != Target::Ipu21 || block == 8);
            sizes.filter_map(move |block| {
                Some(Variant {
                    target,
                    kernel: SparseBlock::new(types, block)?,
                    block,
                    input,
                    partial,
                })
            })
        })
    })
}

/// An id, a number of GradW entries, and each block row with its block columns.
type SubGroup<'a> = (u16, u16, &'a [(usize, &'a [usize])]);

/// A block of the wanted id: its first value in the bucket, its first row and its first column.
type Block = (usize, usize, usize);

/// The meta-information of some sub-groups, and what it says.
#[derive(Default)]
struct Bucket {
    words: Vec<u16>,
    values: usize,
    wanted: Vec<Block>,
}

impl Bucket {
    /// Also counts the bucket into `work`.
    fn new(block: usize, sub_groups: &[SubGroup], work: &mut SparseBlockWork) -> Self {
        let mut bucket = Self::default();
        for &(id, entries, rows) in sub_groups {
            let blocks: usize = rows.iter().map(|row| row.1.len()).sum();
            let length = 7 + 4 * usize::from(entries) + 2 * rows.len() + blocks;
            let sizes = [blocks * block * block, length, rows.len() - 1].map(|size| size as u16);
            let header = [id, 1, 2, sizes[0], sizes[1], sizes[2], entries];
            bucket.words.extend(header);
            bucket.words.extend(vec![0xffff; 4 * usize::from(entries)]);
            for &(row, columns) in rows {
                let start = [row * block, columns.len() - 1];
                bucket.words.extend(start.map(|word| word as u16));
                for column in columns {
                    bucket.words.push((column * block) as u16);
                    if id == WANTED {
                        let at = (bucket.values, row * block, column * block);
                        bucket.wanted.push(at);
                    }
                    bucket.values += block * block;
                }
            }
            if id == WANTED {
                work.sub_groups += 1;
                work.rows += rows.len();
                work.blocks += blocks;
            } else {
                work.skipped += 1;
            }
        }
        work.buckets += 1;
        bucket.words.push(0);
        bucket
    }

    fn write(&self, machine: &mut Machine, at: Address) {
        let bytes: Vec<_> = self.words.iter().flat_map(|w| w.to_le_bytes()).collect();
        machine.tile.write(at, &bytes).unwrap();
    }
}

/// An address in plain memory, past the code.
fn plain(target: Target, offset: usize) -> Address {
    target.memory().start + 0x4000 + offset as u32
}

/// Demands that a cost formula is near the mark.
#[track_caller]
fn check_cost(cycles: usize, stated: usize, what: &str) {
    assert!(
        cycles.abs_diff(stated) <= cycles / 5 + 120,
        "{cycles} cycles, not about {stated}: {what}"
    );
}
