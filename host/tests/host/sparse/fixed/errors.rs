//! What a static product refuses.

use super::super::patterns::Pattern;
use super::{Case, matrix, random};
use crate::support::{chip, refused};
use ipu_host::ops::sparse::Coo;
use ipu_host::{Program, Scalar};

#[test]
fn bad_plans_are_refused() {
    let graph = chip(4);
    let pattern = random([32, 32], 1, 0.2);
    let plan = |change: fn(&mut Case)| {
        let mut case = Case::new(Scalar::F32, 1, 8);
        change(&mut case);
        case.plan(&graph, &matrix(&pattern, case.block, 0))
    };
    refused(plan(|case| case.block = 2), "block size is 2");
    refused(plan(|case| case.scalar = Scalar::I32), "float or half");
    refused(plan(|case| case.options.bands = Some(0)), "`bands` is 0");
    refused(plan(|case| case.options.n_splits = Some(33)), "1 to 32");
    refused(
        plan(|case| case.options.available_memory = f64::NAN),
        "is NaN",
    );
    refused(
        plan(|case| case.options.available_memory = 1e-4),
        "and the available memory is",
    );
    refused(plan(|case| case.batch = 9900), "too large for its memory");
    refused(
        plan(|case| (case.batch, case.options.bands) = (9900, Some(1))),
        "use more tiles, bands or n-splits",
    );
    refused(plan(|case| case.batch = usize::MAX), "no partition fits");
    let vast = Coo::from_triplets([1 << 24, 1 << 24], [(0, 0, 1.0)]).unwrap();
    refused(
        Case::new(Scalar::F32, 1, 1).plan(&graph, &vast),
        "no partition fits",
    );
}

#[test]
fn operands_unlike_the_plan_are_refused() {
    let mut graph = chip(4);
    let with =
        |entries: &[[usize; 2]]| matrix(&Pattern::new("", [3, 5], entries.iter().copied()), 1, 0);
    let product = Case::new(Scalar::F32, 1, 2)
        .plan(&graph, &with(&[[0, 1], [2, 2]]))
        .unwrap();
    refused(
        product.banded_values(&with(&[[0, 1], [2, 3]])),
        "entry 1 in row-major order is at (2, 3)",
    );
    refused(
        product.banded_values(&with(&[[0, 1]])),
        "3x5 with 1 entries",
    );
    refused(product.to_csr(&[1.0; 3]), "3 banded values");

    let values = product.add_values(&mut graph, "values").unwrap();
    let dense = product.add_dense(&mut graph, "dense").unwrap();
    let halves = graph.add_variable("halves", Scalar::F16, &[2]).unwrap();
    let mut multiply =
        |values, dense| product.multiply(&mut graph, &mut Program::new(), values, dense);
    let transposed = dense.transpose().unwrap();
    refused(multiply(&values, &transposed), "shape [5, 2]");
    refused(multiply(&halves, &dense), "values must be float");
    let mut other = chip(5);
    refused(
        product.add_values(&mut other, "values"),
        "plan is for 4 tiles",
    );
}
