//! Operands that lie on the tiles which will use them.

use super::plan::{Part, Split};
use super::{MatMulOptions, MatMulParams, PlanningCache};
use crate::{Graph, Result, Tensor, TileId};

/// The parts of an axis in all passes.
fn all_parts(split: Split) -> impl Iterator<Item = Part> {
    split.spans().flat_map(move |span| split.parts(&span))
}

/// A new `[groups, m, k]` variable, placed to be the left operand of a product.
pub fn matmul_lhs(
    graph: &mut Graph,
    name: &str,
    params: &MatMulParams,
    options: &MatMulOptions,
    cache: &mut PlanningCache,
) -> Result<Tensor> {
    let plan = cache.plan(graph, params, options)?;
    let a = graph.add_variable(name, params.scalar, &[params.groups, params.m, params.k])?;
    if params.sizes().contains(&0) {
        graph.map_linearly(&a)?;
    }
    for groups in all_parts(plan.groups) {
        for m in all_parts(plan.m) {
            for k in all_parts(plan.k) {
                for share in plan.row_shares(&m.range) {
                    let tile = TileId(plan.place([groups.lane, m.lane, k.lane, share.lane]));
                    let block = a.block([groups.range.clone(), share.range, k.range.clone()])?;
                    graph.set_tile(&block, tile)?;
                }
            }
        }
    }
    Ok(a)
}

/// A new `[groups, k, n]` variable, placed to be the right operand of a product.
pub fn matmul_rhs(
    graph: &mut Graph,
    name: &str,
    params: &MatMulParams,
    options: &MatMulOptions,
    cache: &mut PlanningCache,
) -> Result<Tensor> {
    let plan = cache.plan(graph, params, options)?;
    let b = graph.add_variable(name, params.scalar, &[params.groups, params.k, params.n])?;
    if params.sizes().contains(&0) {
        graph.map_linearly(&b)?;
    }
    for groups in all_parts(plan.groups) {
        for k in all_parts(plan.k) {
            for n in all_parts(plan.n) {
                for share in plan.weight_shares(&k.range, &n.range) {
                    let tile = TileId(plan.place([groups.lane, share.lane, k.lane, n.lane]));
                    let block = b.block([groups.range.clone(), share.rows, share.columns])?;
                    graph.set_tile(&block, tile)?;
                }
            }
        }
    }
    Ok(b)
}
