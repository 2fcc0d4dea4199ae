//! Divides a sub-group among the workers of a tile, by the rules of PopLibs.

use super::layout::WORKERS;
use std::cmp::Reverse;
use std::ops::Range;

/// One worker's rows, and its grains of each.
#[derive(Clone)]
pub(super) struct Job {
    pub rows: Range<usize>,
    pub grains: Range<usize>,
}

/// The jobs of a product. `starts` has the first entry of each row, and then the number of entries.
pub(super) fn product_jobs(starts: &[usize], grains: usize) -> Vec<Job> {
    let ends = &starts[1..];
    if ends.len() <= 2 * WORKERS {
        return grid_jobs(ends.len(), grains);
    }
    let quota = ends[ends.len() - 1].div_ceil(WORKERS);
    let rows_within = |workers: usize| ends.partition_point(|&end| end <= workers * quota);
    let shares = (0..WORKERS).map(|worker| rows_within(worker)..rows_within(worker + 1));
    let shares = shares.filter(|rows| !rows.is_empty());
    shares
        .map(|rows| Job {
            rows,
            grains: 0..grains,
        })
        .collect()
}

/// Each worker's entries in GradW.
pub(super) fn gradient_jobs(entries: usize) -> Vec<Range<usize>> {
    grid_jobs(1, entries)
        .into_iter()
        .map(|job| job.grains)
        .collect()
}

/// Cuts a grid into equal cells, and then halves the largest while a worker is idle.
fn grid_jobs(rows: usize, grains: usize) -> Vec<Job> {
    let quota = (rows * grains).div_ceil(WORKERS);
    let height = quota.div_ceil(grains);
    let width = quota.div_ceil(height);
    let cells = |rows: Range<usize>| {
        steps(grains, width).map(move |grains| Job {
            rows: rows.clone(),
            grains,
        })
    };
    let mut jobs = Vec::from_iter(steps(rows, height).flat_map(cells));
    while jobs.len() < WORKERS {
        jobs.sort_by_key(|job| Reverse(job.rows.len() * job.grains.len()));
        let largest = &mut jobs[0];
        let mut half = largest.clone();
        if largest.rows.len() > largest.grains.len() {
            half.rows = take_half(&mut largest.rows);
        } else if largest.grains.len() > 1 {
            half.grains = take_half(&mut largest.grains);
        } else {
            break;
        }
        jobs.push(half);
    }
    jobs
}

/// Ranges of `step` that cover `size`. The last takes the remainder too.
fn steps(size: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let count = size / step;
    (1..=count).map(move |nth| (nth - 1) * step..if nth == count { size } else { nth * step })
}

fn take_half(range: &mut Range<usize>) -> Range<usize> {
    let half = range.start..range.start + range.len().div_ceil(2);
    range.start = half.end;
    half
}
