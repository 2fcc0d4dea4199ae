//! Reordering the rows of a matrix by indices that are on the device.

use super::check_type;
use crate::ops::cast;
use crate::ops::tiles::{add_on, cut, step};
use crate::{Error, Graph, Program, Result, Scalar, Tensor, TileId};

/// The elements that a vertex aims for. It takes whole columns, and at least one.
const SHARE: usize = 8192;
/// The most columns that a vertex takes.
const WIDEST: usize = 48;

/// A new tensor whose row `i` is row `permutation[i]` of `b`, which is a float or half `[m]` or
/// `[m, k]`. `permutation` is a u32 `[m]`. An index of `m` or more gives a row of NaNs.
///
/// Halves pass through float, so an infinity among them becomes a NaN, as in [`cast`].
pub fn permute_rows(
    graph: &mut Graph,
    program: &mut Program,
    b: &Tensor,
    permutation: &Tensor,
) -> Result<Tensor> {
    check_type("permute_rows", b.scalar())?;
    let refuse = |problem| Err(Error::argument("permute_rows", problem));
    let (height, width) = match b.shape()[..] {
        [height] => (height, 1),
        [height, width] => (height, width),
        _ => return refuse(format!("{b:?} is neither a vector nor a matrix")),
    };
    if permutation.scalar() != Scalar::U32 || permutation.shape() != [height] {
        return refuse(format!(
            "the permutation must be {height} unsigned indices, not {permutation:?}"
        ));
    }
    if b.is_empty() {
        return graph.add_variable("permute_rows", b.scalar(), &b.shape());
    }
    if b.scalar() == Scalar::F16 {
        let floats = cast(graph, program, b, Scalar::F32)?;
        let permuted = permute_rows(graph, program, &floats, permutation)?;
        return cast(graph, program, &permuted, Scalar::F16);
    }
    let (matrix, mut parts) = (b.reshape(&[height, width])?, Vec::new());
    let set = step(graph, program, "permute_rows");
    let shares = cut(0..width, (SHARE / height).clamp(1, WIDEST));
    for (columns, tile) in shares.zip((0..graph.tiles()).map(TileId).cycle()) {
        let shape = [height, columns.len()];
        let part = add_on(graph, "permute_rows", Scalar::F32, &shape, tile)?;
        graph
            .add_vertex(set, "PermuteRows", tile)?
            .connect("from", &matrix.slice(1, columns.clone())?)?
            .connect("order", permutation)?
            .connect("to", &part)?
            .set_count("width", columns.len())?
            .set_count("height", height)?;
        parts.push(part);
    }
    Tensor::concat(&parts, 1)?.reshape(&b.shape())
}
