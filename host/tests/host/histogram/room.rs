//! A job that cannot fit is refused, and the sizes that its message names do fit.

use super::*;
use ipu_data::{Dtype, ReadOptions, Shape, Source, npy};
use ipu_host::ops::Number;
use ipu_host::ops::arrays::{self, Input, Job};

/// The sum of the counts, or the error.
fn count(target: Target, tiles: u32, data: Input, levels: usize) -> Result<u64, String> {
    let levels = Vec::from_iter((0..levels).map(|at| Number::from(at as f64 / levels as f64)));
    let job = Job::new(target, tiles).unwrap();
    let outcome = job.histogram(data, &levels, &arrays::HistogramOptions::default());
    outcome.map(|it| it.values).map_err(|it| it.to_string())
}

fn random(len: usize) -> Input {
    let (shape, seed) = (Shape(len, 1), 0);
    Input::Random { shape, seed }
}

fn doubles(len: usize) -> Input {
    (&ndarray::Array1::from_elem(len, 0.1)).into()
}

/// The number in "at most N `what`".
fn most(message: &str, what: &str) -> usize {
    let mut limits = message
        .split("at most ")
        .filter_map(|it| it.split_once(' '));
    let (number, _) = limits.find(|it| it.1.starts_with(what)).expect(message);
    number.replace(',', "").parse().unwrap()
}

/// Follows the refusals down from a size until it runs. One more must then be refused.
fn follow(mut size: usize, what: &str, run: impl Fn(usize) -> Result<u64, String>) -> (usize, u64) {
    // Doubles are first refused as floats, before they are read.
    for _ in 0..2 {
        size = run(size).map_or_else(|message| most(&message, what), |_| size);
    }
    assert!(run(size + 1).unwrap_err().contains("does not fit"));
    (size, run(size).unwrap())
}

#[test]
fn the_most_values_and_levels_that_a_refusal_names_are_counted() {
    for (target, tiles) in [(Target::Ipu1, 1), (Target::Ipu2, 3)] {
        for data in [random, doubles] {
            let run = |len, levels| count(target, tiles, data(len), levels);
            for levels in [1, 5000] {
                let (len, counted) = follow(500_000, "values", |len| run(len, levels));
                assert_eq!(counted, len as u64);
            }
            assert_eq!(
                follow(100_000, "levels", |levels| run(1000, levels)).1,
                1000
            );
        }
    }
}

#[test]
fn a_refusal_names_the_options_that_would_work() {
    let message = count(Target::Ipu2, 2, random(500_000), 1).unwrap_err();
    let cures = "raise --tiles to 4, or round with --dtype half";
    assert!(message.ends_with(cures), "{message}");
    assert_eq!(count(Target::Ipu2, 4, random(500_000), 1), Ok(500_000));

    let (mut job, mut options) = (
        Job::new(Target::Ipu2, 2).unwrap(),
        arrays::HistogramOptions::default(),
    );
    (job.dtype, options.round) = (Dtype::Half, true);
    let rounded = job.histogram(random(500_000), &[0.1.into()], &options);
    assert_eq!(rounded.unwrap().values, 500_000);
}

#[test]
fn the_start_of_a_file_shows_that_its_doubles_cannot_fit() {
    // The file is cut short, so to read all of it would give another error.
    let start = 0.1_f64.to_le_bytes().repeat(2000);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, npy::write(Scalar::F64, &[100_000], &start).unwrap()).unwrap();
    let run = |tiles| {
        let source = Source::open(file.path(), &ReadOptions::default()).unwrap();
        count(Target::Ipu2, tiles, source.into(), 1).unwrap_err()
    };
    assert!(run(1).contains("does not fit as double"), "{}", run(1));
    assert!(run(2).contains("800000 bytes of data"), "{}", run(2));
}

#[test]
fn what_no_chip_holds_is_refused_without_being_drawn() {
    for (len, levels) in [(usize::MAX, 1), (1, 1_000_000), (usize::MAX, 1_000_000)] {
        let message = count(Target::Ipu2, 1472, random(len), levels).unwrap_err();
        assert!(message.contains("1472 ipu2 tiles for at most"), "{message}");
    }
}
