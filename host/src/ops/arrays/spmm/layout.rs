//! The graph of a sparse product, and the report of how it lies on the tiles. In both builders,
//! `a` is A in whole blocks.

use super::SpmmMethod;
use super::verdict::Operands;
use crate::ops::arrays::Dtype;
use crate::ops::arrays::run::Draft;
use crate::ops::sparse::dynamic::{self, NonZeros, Params, Plan, Transpose};
use crate::ops::sparse::{Coo, StaticMatMul, StaticOptions, StaticPlan, Statistics, Xyz};
use crate::{Result, Tensor, f16};
use serde::{Serialize, Serializer};
use serde_json::json;

/// How the sparse matrix of a product lay on the tiles.
#[derive(Clone, Debug)]
pub enum Layout {
    /// In the buckets of this plan, which were so full.
    Buckets(Box<Plan>, Statistics),
    /// In the bands of this plan.
    Bands(StaticPlan),
    /// Whole.
    Dense,
}

impl Serialize for Layout {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let axes = |Xyz { x, y, z }| [x, y, z];
        let keys = match self {
            Self::Buckets(plan, statistics) => {
                let (geometry, spills) = (plan.geometry(), statistics.spills);
                json!({
                    "plan": { "splits": axes(geometry.splits), "part": axes(geometry.part) },
                    "buckets": {
                        "count": statistics.used.len(),
                        "values": statistics.capacity.values,
                        "meta_info_words": statistics.capacity.forward,
                        "mean_fill": statistics.mean_fill(),
                        "max_fill": statistics.max_fill(),
                    },
                    "spills": {
                        "values": [spills.x, spills.y, spills.z],
                        "distances": axes(statistics.distances.triplet),
                    },
                })
            }
            Self::Bands(plan) => json!({
                "plan": {
                    "bands": plan.bands,
                    "n_splits": plan.n_splits,
                    "tiles": plan.tiles,
                    "passes": plan.passes,
                    "rounds": plan.rounds,
                    "long_rows": plan.long_rows,
                },
            }),
            Self::Dense => json!({}),
        };
        keys.serialize(to)
    }
}

/// Has a variable start with these values, rounded, and then with zeros.
fn feed<'v>(
    draft: &mut Draft,
    tensor: &Tensor,
    values: impl IntoIterator<Item = &'v f64>,
    operands: Operands,
) -> Result<()> {
    let mut floats = Vec::with_capacity(tensor.len());
    (values.into_iter()).for_each(|&value| floats.push(operands.round(value) as f32));
    floats.resize(tensor.len(), 0.0);
    match operands.dtype {
        Dtype::Float => draft.upload(tensor, floats),
        Dtype::Half => draft.upload(tensor, floats.iter().copied().map(f16::from_f32).collect()),
    }
}

/// A transposed A keeps its buckets, and goes through the GradA pass.
pub(super) fn in_buckets(
    draft: &mut Draft,
    a: &Coo<f64>,
    operands: Operands,
    method: SpmmMethod,
) -> Result<(Tensor, Layout)> {
    let (shape, b, transpose) = (operands.a.shape(), operands.b, operands.transpose);
    let non_zeros = NonZeros::Count(a.values().len());
    let params = Params::new(draft.dtype.scalar(), shape, b.ncols(), non_zeros);
    let mut options = dynamic::Options::default();
    (options.grad_a, options.constraints.dense) = (transpose, method == SpmmMethod::Dense);
    let plan = Plan::for_pattern(&draft.graph, &params.with_block(a.block()), &options, a)?;
    let buckets = plan.partitioner()?.partition(a)?;

    let transpose = Transpose {
        lhs: transpose,
        rhs: false,
    };
    let lhs = plan.create_weights(&mut draft.graph, "A")?;
    let rhs = plan.create_rhs(&mut draft.graph, "B", transpose)?;
    draft.upload(lhs.meta_info(), buckets.meta_info)?;
    feed(draft, lhs.values(), &buckets.values, operands)?;
    feed(draft, &rhs, b, operands)?;
    let c = dynamic::matmul(&mut draft.graph, &mut draft.program, &lhs, &rhs, transpose)?;
    Ok(match method {
        SpmmMethod::Dense => (c, Layout::Dense),
        _ => (c, Layout::Buckets(plan.into(), buckets.statistics)),
    })
}

pub(super) fn in_bands(
    draft: &mut Draft,
    a: &Coo<f64>,
    operands: Operands,
) -> Result<(Tensor, Layout)> {
    let (shape, b) = (operands.a.shape(), operands.b);
    let (a, rows) = match operands.transpose {
        true => (&a.transpose(), shape[1]),
        false => (a, shape[0]),
    };
    let (scalar, options) = (draft.dtype.scalar(), StaticOptions::default());
    let product = StaticMatMul::sparse_dense(&draft.graph, a, scalar, b.ncols(), &options)?;
    let lhs = product.add_values(&mut draft.graph, "A")?;
    let rhs = product.add_dense(&mut draft.graph, "B")?;
    feed(draft, &lhs, &product.banded_values(a)?, operands)?;
    feed(draft, &rhs, b, operands)?;
    let c = product.multiply(&mut draft.graph, &mut draft.program, &lhs, &rhs)?;
    Ok((c.slice(0, ..rows)?, Layout::Bands(product.plan())))
}
