//! Planning dynamic sparse products, and what is refused.

use super::layer::{Layer, matrix, training};
use super::patterns::Pattern;
use crate::support::{chip, refused};
use ipu_host::ops::sparse::Xyz;
use ipu_host::ops::sparse::dynamic::{
    self, Constraints, NonZeros, Options, Params, Plan, PlanCache,
};
use ipu_host::{Graph, Program, Scalar, Target};

fn params(shape: [usize; 2], batch: usize, density: f64) -> Params {
    Params::new(Scalar::F32, shape, batch, NonZeros::Ratio(density))
}

fn with(change: impl FnOnce(&mut Options)) -> Options {
    let mut options = Options::default();
    change(&mut options);
    options
}

#[test]
fn a_constrained_plan_prints_its_cut() {
    let options = with(|options| options.constraints = Constraints::splits([3, 2, 2]));
    let plan = Plan::new(&chip(12), &params([100, 64], 7, 0.1), &options).unwrap();
    assert!(
        plan.to_string()
            .starts_with("3 x 2 x 2 parts of 34 x 32 x 4; buckets of ")
    );
    let options = with(|options| options.constraints.y = Some(5));
    let plan = Plan::new(&chip(24), &params([512, 512], 8, 0.1), &options).unwrap();
    assert_eq!(plan.geometry().splits.y, 5);
}

#[test]
fn the_planner_is_near_the_best_of_some_cuts() {
    let pattern = Pattern::random([256, 256], 3276, 1);
    let cycles = |constraints| {
        let options = with(|options| options.constraints = constraints);
        let mut layer = Layer::planned(16, &params([256, 256], 16, 0.05), &options);
        layer.check(&matrix(&pattern, 1)).1.total.cycles().0
    };
    let cuts = [
        [1, 1, 1],
        [16, 1, 1],
        [1, 16, 1],
        [4, 4, 1],
        [8, 1, 2],
        [4, 2, 2],
        [2, 1, 8],
    ];
    let others = cuts.map(|splits| cycles(Constraints::splits(splits)));
    let chosen = cycles(Constraints::default());
    assert!(
        others.iter().all(|&other| chosen * 10 <= other * 11),
        "{chosen} {others:?}"
    );
}

#[test]
fn plans_keep_offsets_within_16_bits() {
    let (wide, whole) = (
        params([8, 20_000], 2, 0.001),
        with(|o| o.constraints.y = Some(1)),
    );
    let Xyz { y, z, .. } = Plan::new(&chip(4), &wide, &Options::default())
        .unwrap()
        .geometry()
        .part;
    assert!((y - 1) * z * 4 < 1 << 16);
    refused(Plan::new(&chip(4), &wide, &whole), "16 bits");
}

#[test]
fn less_memory_gives_smaller_parts_and_never_fails() {
    let slices = |available_memory| {
        let options = with(|options| options.available_memory = available_memory);
        let plan = Plan::new(&chip(64), &params([2048, 2048], 16, 0.1), &options).unwrap();
        let part = plan.geometry().part;
        (part.x + part.y) * part.z + plan.geometry().capacity.values * plan.geometry().splits.z
    };
    assert!(slices(1e-300) <= slices(1.0));
}

#[test]
fn the_cache_tells_all_problems_apart() {
    let (mut cache, small, options) = (
        PlanCache::new(),
        params([32, 32], 4, 0.1),
        Options::default(),
    );
    let mut half = small;
    half.scalar = Scalar::F16;
    let problems = [
        (chip(4), small, options),
        (chip(5), small, options),
        (Graph::new(Target::Ipu1, 4).unwrap(), small, options),
        (chip(4), half, options),
        (chip(4), small.with_block(4), options),
        (chip(4), small, training()),
        (
            chip(4),
            small,
            with(|options| options.constraints.x = Some(2)),
        ),
        (
            chip(4),
            small,
            with(|options| options.partitioner.force_spills = true),
        ),
    ];
    for (graph, params, options) in problems.iter().chain(&problems) {
        let plan = cache.plan(graph, params, options).unwrap();
        assert_eq!(plan, Plan::new(graph, params, options).unwrap());
    }
    assert_eq!(cache.len(), problems.len());
}

#[test]
fn buckets_sized_for_a_pattern_hold_what_uniform_ones_cannot() {
    let (shape, options) = (
        [64, 64],
        with(|o| o.constraints = Constraints::splits([2, 2, 1])),
    );
    let corner = matrix(&Pattern::corner(shape, [20, 20]), 1);
    let mut layer = Layer::planned(4, &params(shape, 2, 0.01), &options);
    refused(
        layer.weights.write(&mut layer.device, &corner),
        "more values",
    );
    let plan = Plan::for_pattern(&chip(4), &params(shape, 2, 0.01), &options, &corner).unwrap();
    let (statistics, _) = Layer::new(chip(4), plan).check(&corner);
    assert_eq!(statistics.distances.triplet, Xyz::new(1, 1, 1));
    assert_eq!(plan.geometry().capacity.values, 400);
}

#[test]
fn a_pattern_too_crowded_for_one_bucket_is_planned_with_spills() {
    let (shape, options) = (
        [600, 600],
        with(|o| o.constraints = Constraints::splits([2, 2, 1])),
    );
    let corner = matrix(&Pattern::corner(shape, [200, 200]), 1);
    let plan = Plan::for_pattern(&chip(4), &params(shape, 2, 0.), &options, &corner).unwrap();
    assert!(Layer::new(chip(4), plan).check(&corner).0.spills.x > 0);
}

#[test]
fn bad_parameters_and_options_are_refused() {
    let good = params([8, 8], 2, 0.5);
    for (params, words) in [
        (params([8, 8], 2, 1.5), "the density is 1.5"),
        (params([8, 8], 2, f64::NAN), "the density is NaN"),
        (
            Params::new(Scalar::F32, [8, 8], 2, NonZeros::Count(65)),
            "cannot have 65",
        ),
        (
            Params::new(Scalar::I32, [8, 8], 2, NonZeros::Count(1)),
            "float or half",
        ),
        (good.with_block(0), "at least 1"),
        (params([usize::MAX, 8], 2, 0.5), "must be at most"),
        (
            params([1 << 30, 1 << 30], 1 << 30, 1.0),
            "does not fit 4 tiles",
        ),
        (params([4096, 8], 4096, 0.001), "bytes of memory"),
        (
            params([8192, 8], 1, 0.001).with_block(4),
            "the block kernels take 1024",
        ),
    ] {
        refused(Plan::new(&chip(4), &params, &Options::default()), words);
    }
    for (options, words) in [
        (with(|o| o.available_memory = 0.0), "available memory is 0"),
        (with(|o| o.oversize = -1.0), "oversize proportion is -1"),
        (with(|o| o.oversize = 1e300), "16 bits"),
        (with(|o| o.constraints.z = Some(0)), "0 parts"),
        (
            with(|o| o.constraints = Constraints::splits([2, 2, 2])),
            "need 8 tiles",
        ),
        (
            with(|o| (o.grad_w, o.constraints.dense) = (true, true)),
            "no GradW",
        ),
    ] {
        refused(Plan::new(&chip(4), &good, &options), words);
    }
}

#[test]
fn operands_must_match_the_plan() {
    let (graph, program) = (&mut chip(4), &mut Program::new());
    let params = params([8, 6], 2, 0.5);
    let plan = Plan::new(graph, &params, &Options::default()).unwrap();
    let weights = plan.create_weights(graph, "weights").unwrap();
    let input = plan.create_input(graph, "input").unwrap();
    let gradient = plan.create_gradient(graph, "gradient").unwrap();
    refused(
        dynamic::forward(graph, program, &weights, &gradient),
        "[2, 6]",
    );
    refused(
        dynamic::grad_a(graph, program, &weights, &gradient),
        "`grad_a`",
    );
    refused(
        dynamic::grad_w(graph, program, &weights, &gradient, &input),
        "`grad_w`",
    );
    refused(weights.with_values(&input), "the values must be");
    refused(plan.create_weights(&mut chip(3), "weights"), "for 4 tiles");
    let other = matrix(&Pattern::random([6, 8], 3, 1), 1);
    refused(
        Plan::for_pattern(graph, &params, &Options::default(), &other),
        "[6, 8]",
    );
}
