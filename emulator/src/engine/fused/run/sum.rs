//! Running sums, which must be added in the order of issue.

use super::LEAST;
use crate::engine::ordinary::Watch;
use crate::state::Row;
use crate::vector::{Group, Lanes, Wide};
use ipu_isa::WORKERS;

/// The most terms that a pass adds to one sum.
pub(in crate::engine::fused) const MOST_TERMS: usize = 8;

/// The members' first sums, and zeros, unless one is too small.
#[inline(always)]
pub(super) fn start<W: Wide>(group: Group<W>, row: &Row) -> Option<Row> {
    let mut watch = Watch::new();
    let sums = watch.term(group.only(group.get(row)));
    (!group.any(watch.amiss_below(LEAST))).then_some(sums.to_row())
}

/// Adds terms of `N` words to each worker's sums, pass by pass. The workers go side by side, as each
/// addition waits for the one before. Fails unless all sums end finite.
#[inline(always)]
pub(super) fn add<const N: usize>(
    sums: &mut [[f32; N]; WORKERS],
    terms: &[[&[u8]; WORKERS]],
    passes: usize,
) -> Option<()> {
    if let &[mut term] = terms {
        term.iter_mut().for_each(|it| *it = &it[..4 * N * passes]);
        (0..passes).for_each(|pass| add_pass(sums, &term, pass));
    } else {
        for pass in 0..passes {
            terms.iter().for_each(|term| add_pass(sums, term, pass));
        }
    }
    let finite = |all, sum: &f32| all & sum.is_finite();
    sums.as_flattened().iter().fold(true, finite).then_some(())
}

#[inline(always)]
fn add_pass<const N: usize>(sums: &mut [[f32; N]; WORKERS], term: &[&[u8]; WORKERS], pass: usize) {
    for worker in 0..WORKERS {
        let words = term[worker].as_chunks().0.as_chunks::<N>().0[pass];
        for word in 0..N {
            sums[worker][word] += f32::from_le_bytes(words[word]);
        }
    }
}
