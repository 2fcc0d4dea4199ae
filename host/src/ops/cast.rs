//! Converting a tensor to another type.

use super::duplicate;
use super::map::{Map, suffix};
use crate::{Error, Graph, Program, Result, Scalar, Tensor};

/// The kernels that lead from one type to another, each with the type of its result.
fn route(from: Scalar, to: Scalar) -> Option<Vec<(Map, Scalar)>> {
    let step = |from, to| {
        Some((
            Map::find("cast", &format!("Cast{}To", suffix(from)?), to)?,
            to,
        ))
    };
    if let Some(direct) = step(from, to) {
        return Some(vec![direct]);
    }
    // The first step is exact wherever the value fits the last type.
    let through = match (from, to) {
        (Scalar::U16, _) | (Scalar::Bool, Scalar::I32) => Scalar::U32,
        _ => Scalar::F32,
    };
    let first = step(from, through)?;
    let rest = if through == Scalar::U32 {
        route(through, to)?
    } else {
        vec![step(through, to)?]
    };
    Some([vec![first], rest].concat())
}

/// A new variable with the values of `a` as floats, halves or 32-bit integers. `a` may also hold
/// `u16`s or bools. A cast to the same type is a copy.
///
/// A float or half result is rounded to nearest, and an integer one toward zero. A float that does
/// not fit becomes `i32::MIN` or `0_u32`. Between `i32` and `u32` the bits are kept.
pub fn cast(graph: &mut Graph, program: &mut Program, a: &Tensor, to: Scalar) -> Result<Tensor> {
    if a.scalar() == to {
        return duplicate(graph, program, a);
    }
    let missing = || {
        Error::argument(
            "cast",
            format!("there is no conversion from {} to {to}", a.scalar()),
        )
    };
    let mut steps = route(a.scalar(), to).ok_or_else(missing)?.into_iter();
    steps.try_fold(a.clone(), |from, (map, to)| {
        map.returning(graph, program, to, &[&from])
    })
}
