//! Writes element-wise sub-groups, with whatever division of the work a test wants.

use std::ops::Range;

use super::{Kernel, Pass};

#[derive(Clone, Debug)]
pub struct SubGroup {
    pub id: u16,
    /// Each row's index and columns.
    pub rows: Vec<(usize, Vec<usize>)>,
    /// The workers that divide the rows, and those that divide pairs of dense columns.
    pub workers: [usize; 2],
}

/// The runs that are not empty, of `total` items in `parts`.
fn runs(total: usize, parts: usize) -> Vec<Range<usize>> {
    let all = (0..parts).map(|part| part * total / parts..(part + 1) * total / parts);
    all.filter(|run| !run.is_empty()).collect()
}

impl SubGroup {
    /// The row and column of each entry.
    pub fn entries(&self) -> Vec<(usize, usize)> {
        let rows = self.rows.iter();
        rows.flat_map(|(row, columns)| columns.iter().map(|&column| (*row, column)))
            .collect()
    }

    /// Where an entry's value lies. Separate GradA buckets name it, and get the reverse order.
    pub fn value_index(pass: Pass, entry: usize, count: usize) -> usize {
        match pass {
            Pass::GradA => count - 1 - entry,
            _ => entry,
        }
    }

    pub fn words(&self, kernel: Kernel, num_z: usize) -> Vec<u16> {
        let count = self.entries().len();
        let (mut body, mut row_words, mut row_values) = (vec![], vec![], vec![]);
        let mut entry = 0;
        for (row, columns) in &self.rows {
            row_words.push(body.len());
            row_values.push(entry);
            body.extend([*row, columns.len()]);
            for column in columns {
                if kernel.pass == Pass::GradA {
                    body.push(Self::value_index(kernel.pass, entry, count) * kernel.size);
                }
                body.push(column * num_z * kernel.size);
                entry += 1;
            }
        }

        let [down, across] = self.workers;
        let (rows, pairs) = (runs(self.rows.len(), down), runs(num_z / 2, across));
        let shares = rows.len() * pairs.len();
        let grad_w = runs(count, down * across);
        let first = 9 + 5 * shares + 1 + 4 * grad_w.len();
        let mut words = vec![self.id.into(), 0, 0, count, first + body.len()];
        words.extend([num_z, self.rows.len() - 1, first, shares]);
        for (rows, pairs) in rows.iter().flat_map(|r| pairs.iter().map(move |p| (r, p))) {
            let values = row_values[rows.start] * usize::from(kernel.pass != Pass::GradA);
            let ahead = first + row_words[rows.start] - words.len();
            words.extend([values, 2 * pairs.len(), 2 * pairs.start]);
            words.extend([rows.len() - 1, ahead]);
        }
        words.push(grad_w.len());
        for run in grad_w {
            let row = row_values.partition_point(|&start| start <= run.start) - 1;
            let ahead = first + row_words[row] - words.len();
            words.extend([run.start, ahead, run.start - row_values[row], run.len()]);
        }
        let all = words.into_iter().chain(body);
        all.map(|word| word.try_into().unwrap()).collect()
    }
}
