//! Patterns that take long rows, rounds, packing or passes to fit.

use super::super::patterns::Pattern;
use super::{Case, TYPES};
use ipu_host::{Report, Scalar};

fn has_step(report: &Report, name: &str) -> bool {
    report.steps.iter().any(|step| step.0 == name)
}

/// The diagonal, the first column, and a row in the middle.
fn arrow(order: usize) -> Pattern {
    let entries = (0..order).flat_map(|at| [[at, at], [at, 0], [order / 2, at]]);
    Pattern::new("arrow", [order; 2], entries)
}

#[test]
fn a_long_row_is_shared_out() {
    for (block, order) in [(1, 3000), (4, 600)] {
        for sparse_on_right in [false, true] {
            let case = Case {
                tiles: 32,
                sparse_on_right,
                ..Case::new(Scalar::F32, block, 3)
            };
            let (plan, report) = case.check(&arrow(order));
            assert_eq!(plan.long_rows, 1, "{plan}");
            assert!(plan.most_entries < order / 2, "{plan}");
            assert!(has_step(&report, "static/join"));
        }
    }
}

#[test]
fn scattered_rows_are_packed_and_taken_in_rounds() {
    let order = 24_000;
    // Every task wants the first column too.
    let entries = (0..order).flat_map(|row| [[row, row * 7919 % order], [row, row % 2 * 2]]);
    let pattern = Pattern::new("scattered", [order; 2], entries);
    for scalar in TYPES {
        let case = Case::new(scalar, 1, 2);
        let (plan, report) = case.check(&pattern);
        assert!(plan.rounds > 1, "{plan}");
        assert!(has_step(&report, "static/pack"), "{plan}");
    }
}

#[test]
fn a_batch_that_does_not_fit_at_once_takes_passes() {
    for (block, batch) in [(1, 61), (4, 64)] {
        let mut case = Case::new(Scalar::F32, block, batch);
        (case.options.available_memory, case.runs) = (0.1, 2);
        let (plan, _) = case.check(&arrow(2400 / block));
        assert!(plan.passes > 1 && plan.long_rows == 1, "{plan}");
    }
}

#[test]
fn the_tiles_of_a_band_do_not_wait_for_each_other() {
    let cycles = |tiles: u32| {
        let order = 32 * tiles as usize;
        let near = |row: usize| (row.saturating_sub(40)..order.min(row + 41)).step_by(20);
        let entries = (0..order).flat_map(|row| near(row).map(move |column| [row, column]));
        let mut case = Case::new(Scalar::F32, 4, 4);
        (case.tiles, case.options.bands, case.options.n_splits) = (tiles, Some(1), Some(1));
        let (_, report) = case.check(&Pattern::new("band", [order; 2], entries));
        report.total.cycles().0
    };
    assert!(cycles(256) < 2 * cycles(16));
}
