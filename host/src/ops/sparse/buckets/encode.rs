//! Writes meta-information, in the layout of PopLibs.

use super::deal::Entry;
use super::layout::{self, FLAGS_PER_WORD, ROW};
use super::workers::{gradient_jobs, product_jobs};
use super::{Distances, Geometry, Xyz};
use std::ops::Range;

/// The triplet and the flags that open the tensor.
pub(super) fn distances(distances: &Distances) -> Vec<u16> {
    let Xyz { x, y, z } = distances.triplet;
    let word = |flags: &[bool]| {
        flags
            .iter()
            .rev()
            .fold(0, |word, &flag| word << 1 | u16::from(flag))
    };
    let flags = distances.x_flags.chunks(FLAGS_PER_WORD).map(word);
    [x, y, z]
        .map(|count| count as u16)
        .into_iter()
        .chain(flags)
        .collect()
}

/// The Fwd sub-group of some entries of the rectangle at `owner`, with GradW's part if that is on.
pub(super) fn forward(geometry: &Geometry, owner: Xyz, entries: &[Entry]) -> Vec<u16> {
    let gradient = if geometry.passes.grad_w {
        gradient_jobs(entries.len())
    } else {
        Vec::new()
    };
    let mut writer = Writer::new(geometry, entries, false);
    writer.put([
        geometry.sub_group_id(owner.x, owner.y).into(),
        owner.x,
        owner.y,
    ]);
    if geometry.block > 1 {
        writer.blocks(&gradient);
    } else {
        writer.elements(&gradient);
    }
    writer.words
}

/// The separate GradA sub-group of the same entries: their transpose, pointing at the same values.
pub(super) fn grad_a(geometry: &Geometry, owner: Xyz, entries: &[Entry]) -> Vec<u16> {
    let flip = |(source, entry): (usize, &Entry)| Entry {
        row: entry.column,
        column: entry.row,
        source,
    };
    let mut transposed = Vec::from_iter(entries.iter().enumerate().map(flip));
    transposed.sort_unstable_by_key(|entry| (entry.row, entry.column));
    let mut writer = Writer::new(geometry, &transposed, true);
    writer.put([
        geometry.sub_group_id(owner.x, owner.y).into(),
        owner.y,
        owner.x,
    ]);
    writer.elements(&[]);
    writer.words
}

/// Writes one sub-group, which is not empty.
struct Writer<'a> {
    geometry: &'a Geometry,
    entries: &'a [Entry],
    /// The first entry of each row, and then the number of entries.
    starts: Vec<usize>,
    /// Whether each entry says where its value is.
    transposed: bool,
    words: Vec<u16>,
}

impl<'a> Writer<'a> {
    fn new(geometry: &'a Geometry, entries: &'a [Entry], transposed: bool) -> Self {
        let mut starts = vec![0];
        for row in rows(entries) {
            starts.push(starts[starts.len() - 1] + row.len());
        }
        Self {
            geometry,
            entries,
            starts,
            transposed,
            words: Vec::new(),
        }
    }

    /// [`Geometry::check`] has seen to it that the words of a sub-group that fits have 16 bits.
    fn put<const N: usize>(&mut self, words: [usize; N]) {
        self.words.extend(words.map(|word| word as u16));
    }

    /// The words of the rows before `row`.
    fn words_before(&self, row: usize) -> usize {
        ROW * row + self.starts[row] * (1 + usize::from(self.transposed))
    }

    fn elements(&mut self, gradient: &[Range<usize>]) {
        let Geometry { part, z_grain, .. } = *self.geometry;
        let jobs = product_jobs(&self.starts, self.geometry.z_grains());
        let header = layout::header(false, jobs.len(), gradient.len());
        let count = self.starts.len() - 1;
        let length = header + self.words_before(count);
        self.put([
            self.entries.len(),
            length,
            part.z,
            count - 1,
            header,
            jobs.len(),
        ]);
        for job in jobs {
            let first = job.rows.start;
            self.put([
                if self.transposed {
                    0
                } else {
                    self.starts[first]
                },
                job.grains.len() * z_grain,
                job.grains.start * z_grain,
                job.rows.len() - 1,
                header + self.words_before(first) - self.words.len(),
            ]);
        }
        if !gradient.is_empty() {
            self.put([gradient.len()]);
            self.gradient_workers(gradient, header);
        }
        for row in rows(self.entries) {
            self.put([row[0].row.into(), row.len()]);
            for entry in row {
                if self.transposed {
                    self.put([entry.source * self.geometry.value_bytes()]);
                }
                self.put([usize::from(entry.column) * self.geometry.line_bytes()]);
            }
        }
    }

    fn blocks(&mut self, gradient: &[Range<usize>]) {
        let header = layout::header(true, 0, gradient.len());
        let count = self.starts.len() - 1;
        let values = self.entries.len() * self.geometry.area();
        self.put([
            values,
            header + self.words_before(count),
            count - 1,
            gradient.len(),
        ]);
        self.gradient_workers(gradient, header);
        for row in rows(self.entries) {
            self.put([row[0].row.into(), row.len() - 1]);
            self.words.extend(row.iter().map(|entry| entry.column));
        }
    }

    fn gradient_workers(&mut self, jobs: &[Range<usize>], header: usize) {
        for job in jobs {
            let row = self.starts.partition_point(|&start| start <= job.start) - 1;
            self.put([
                job.start * self.geometry.area(),
                header + self.words_before(row) - self.words.len(),
                job.start - self.starts[row],
                job.len(),
            ]);
        }
    }
}

fn rows(entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    entries.chunk_by(|a, b| a.row == b.row)
}
