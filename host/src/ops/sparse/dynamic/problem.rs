//! What a plan is made for.

use super::{Options, Params};
use crate::{Graph, Result, Target};

/// Everything that a plan depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Problem {
    pub(super) params: Params,
    pub(super) options: Options,
    pub(super) target: Target,
    pub(super) tiles: usize,
}

impl Problem {
    pub(super) fn new(graph: &Graph, params: &Params, options: &Options) -> Result<Self> {
        let tiles = graph.tiles() as usize;
        params.check()?;
        options.check(tiles)?;
        Ok(Self {
            params: *params,
            options: *options,
            target: graph.target(),
            tiles,
        })
    }
}
