//! The graph of a sparse product, and the report of how it lies on the tiles.

use ipu_data::Shape;
use ipu_host::ops::sparse::dynamic::{self, NonZeros, Params, Plan, Transpose};
use ipu_host::ops::sparse::{Coo, StaticMatMul, StaticOptions, StaticPlan, Statistics, Xyz};
use ipu_host::{Error, Tensor};
use ndarray::{Array2, ArrayView1, Axis, s};
use serde_json::{Value, json};

use crate::operation::job::Job;
use crate::operation::report::Summary;
use crate::values::grouped;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Dynamic,
    Static,
    Dense,
}

pub(super) struct Operands<'a> {
    /// Grown to whole blocks.
    pub(super) a: &'a Coo<f64>,
    /// The shape of A before that.
    pub(super) shape: Shape,
    pub(super) transpose: bool,
    pub(super) b: &'a Array2<f64>,
}

pub(super) struct Product {
    pub(super) c: Tensor,
    layout: Layout,
}

enum Layout {
    Buckets(Box<Plan>, Statistics),
    Bands(StaticPlan),
    Dense,
}

impl Method {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Dynamic => "dynamic",
            Self::Static => "static",
            Self::Dense => "dense",
        }
    }

    pub(super) fn build(self, job: &mut Job, operands: &Operands) -> Result<Product, Error> {
        match self {
            Self::Static => in_bands(job, operands),
            _ => in_buckets(job, operands, self == Self::Dense),
        }
    }
}

fn column(values: &[f64]) -> ndarray::ArrayView2<'_, f64> {
    ArrayView1::from(values).insert_axis(Axis(1))
}

/// A transposed A keeps its buckets, and goes through the GradA pass.
fn in_buckets(job: &mut Job, operands: &Operands, dense: bool) -> Result<Product, Error> {
    let &Operands { a, b, shape, .. } = operands;
    let non_zeros = NonZeros::Count(a.values().len());
    let params = Params::new(job.scalar(), [shape.0, shape.1], b.ncols(), non_zeros);
    let mut options = dynamic::Options::default();
    options.grad_a = operands.transpose;
    options.constraints.dense = dense;
    let plan = Plan::for_pattern(&job.graph, &params.with_block(a.block()), &options, a)?;
    let buckets = plan.partitioner()?.partition(a)?;

    let transpose = Transpose {
        lhs: operands.transpose,
        rhs: false,
    };
    let lhs = plan.create_weights(&mut job.graph, "A")?;
    let rhs = plan.create_rhs(&mut job.graph, "B", transpose)?;
    job.upload(lhs.meta_info(), buckets.meta_info)?;
    job.feed(lhs.values(), column(&buckets.values))?;
    job.feed(&rhs, b.view())?;
    let c = dynamic::matmul(&mut job.graph, &mut job.program, &lhs, &rhs, transpose)?;
    let layout = match dense {
        true => Layout::Dense,
        false => Layout::Buckets(plan.into(), buckets.statistics),
    };
    Ok(Product { c, layout })
}

fn in_bands(job: &mut Job, operands: &Operands) -> Result<Product, Error> {
    let &Operands { a, b, shape, .. } = operands;
    let (a, rows) = match operands.transpose {
        true => (&a.transpose(), shape.1),
        false => (a, shape.0),
    };
    let options = StaticOptions::default();
    let product = StaticMatMul::sparse_dense(&job.graph, a, job.scalar(), b.ncols(), &options)?;
    let lhs = product.add_values(&mut job.graph, "A")?;
    let rhs = product.add_dense(&mut job.graph, "B")?;
    let mut padded = Array2::zeros(product.dense_shape());
    padded.slice_mut(s![..b.nrows(), ..]).assign(b);
    job.feed(&lhs, column(&product.banded_values(a)?))?;
    job.feed(&rhs, padded.view())?;
    let c = product.multiply(&mut job.graph, &mut job.program, &lhs, &rhs)?;
    Ok(Product {
        c: c.slice(0, ..rows)?,
        layout: Layout::Bands(product.plan()),
    })
}

impl Product {
    pub(super) fn describe(&self, summary: &mut Summary) {
        match &self.layout {
            Layout::Buckets(plan, statistics) => describe_buckets(summary, plan, statistics),
            Layout::Bands(plan) => {
                summary.fact("plan", format!("static: {plan}"));
                let keys =
                    json!({ "bands": plan.bands, "n_splits": plan.n_splits, "tiles": plan.tiles });
                summary.key("plan", keys);
            }
            Layout::Dense => summary.fact("plan", "dense: all of A is stored".into()),
        }
    }
}

fn axes(Xyz { x, y, z }: Xyz) -> Value {
    json!([x, y, z])
}

fn describe_buckets(summary: &mut Summary, plan: &Plan, statistics: &Statistics) {
    let (geometry, capacity) = (plan.geometry(), statistics.capacity);
    summary.fact("plan", format!("dynamic: {plan}"));
    let keys = json!({ "splits": axes(geometry.splits), "part": axes(geometry.part) });
    summary.key("plan", keys);

    let (mean, fullest) = (statistics.mean_fill(), statistics.fullest().values);
    let fullest = fullest as f64 / capacity.values.max(1) as f64;
    let fill = [mean, fullest].map(|part| format!("{:.0}%", 100.0 * part));
    let fill = format!("{} on average, {} in the fullest", fill[0], fill[1]);
    summary.fact("bucket fill", fill);
    let keys = json!({
        "count": statistics.used.len(),
        "values": capacity.values,
        "meta_info_words": capacity.forward,
        "mean_fill": mean,
        "max_fill": fullest,
    });
    summary.key("buckets", keys);

    let (spills, distances) = (statistics.spills, statistics.distances.triplet);
    let moved = match [spills.x, spills.y, spills.z].map(|count| grouped(count as u128)) {
        _ if spills.x + spills.y + spills.z == 0 => "none".to_owned(),
        [x, y, z] => format!("{x} values along X, {y} along Y, {z} along Z"),
    };
    let Xyz { x, y, z } = distances;
    summary.fact("spills", format!("{moved}; distances ({x}, {y}, {z})"));
    let keys = json!({ "values": [spills.x, spills.y, spills.z], "distances": axes(distances) });
    summary.key("spills", keys);
}
