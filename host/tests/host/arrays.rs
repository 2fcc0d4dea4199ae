//! Whole operations on arrays in memory. The commands' tests cover files, methods and verdicts.

use ipu_data::Shape;
use ipu_host::Target;
use ipu_host::ops::arrays::{Error, Input, Job, SpmmOptions};
use ipu_host::ops::sparse::Coo;
use ipu_host::ops::{Number, Pivoting};
use ndarray::{Array2, Array3, array};

fn job() -> Job<'static> {
    Job::new(Target::Ipu2, 2).unwrap()
}

#[test]
fn each_kind_of_input_keeps_its_numbers() {
    let a = Coo::from_triplets([2, 3], [(0, 2, 2.0), (1, 0, -1.0)]).unwrap();
    let b = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let product = job().spmm(&a, &b.t(), SpmmOptions::default()).unwrap();
    assert_eq!(product.c, array![[6.0, 12.0], [-1.0, -4.0]].into_dyn());

    let values = [i64::MIN + 1, i64::MIN + 2, i64::MAX - 1, i64::MAX].map(Number::from);
    let histogram = job().histogram(&values[..], &[values[1], values[3]], &Default::default());
    assert_eq!(histogram.unwrap().counts, [1, 2, 1]);
}

#[test]
fn a_wrong_result_comes_with_the_report_of_its_run() {
    let ended = job().lu(&array![[0.0, 1.0], [1.0, 0.0]], Pivoting::None);
    let Err(Error::Wrong { outcome, .. }) = ended else {
        panic!("{ended:?}");
    };
    let report = serde_json::json!(outcome);
    assert_eq!(report["zero_pivot"], 0);
    assert_eq!(report["cycles"], outcome.cost.cycles().0);
}

#[test]
fn bad_input_is_refused() {
    let (shape, seed) = (Shape(usize::MAX, usize::MAX), 0);
    let (one, mut no_block) = (array![[1.0]], SpmmOptions::default());
    no_block.block = 0;
    let nan = [f64::NAN.into()];
    let refusals = [
        (
            job().qr(Input::Random { shape, seed }).err(),
            "does not fit",
        ),
        (job().qr(&Array2::zeros((0, 3))).err(), "it is empty"),
        (job().qr(&Array3::zeros((2, 2, 2))).err(), "it has 3 axes"),
        (
            job().qr(&array![[1.0, f64::NAN]]).err(),
            "column 2: the entry is NaN",
        ),
        (job().spmm(&one, &one, no_block).err(), "16, not 0"),
        (
            job().histogram(&one, &nan, &Default::default()).err(),
            "NaN",
        ),
    ];
    for (error, words) in refusals {
        let message = error.expect(words).to_string();
        assert!(message.contains(words), "{message}");
    }
}
