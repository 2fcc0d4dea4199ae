//! Undefined values, followed through registers, accumulators and memory.

use std::ops::Range;

use ipu_emulator::{Effects, Fault, Issue, Tile};
use ipu_isa::{Address, Target};

use crate::finding::Site;
use crate::report::Report;
use crate::scope::Scope;

/// Which bytes of a stretch of memory are defined, and where the others come from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Definedness {}

/// What is defined on one tile. At first nothing is.
#[derive(Clone, Debug)]
pub(crate) struct Defined {}

impl Defined {
    pub(crate) fn new(_: Target) -> Self {
        Self {}
    }

    pub(crate) fn define(&mut self, _: Range<Address>) {}

    pub(crate) fn undefine(&mut self, _: Range<Address>, _origin: &str) {}

    pub(crate) fn export(&self, _: Range<Address>) -> Definedness {
        Definedness {}
    }

    pub(crate) fn import(&mut self, _: Address, _: &Definedness) {}

    /// The vertices of the scope are about to run.
    pub(crate) fn begin(&mut self, _: &Tile, _: &Scope) {}

    /// A context is about to make its first issue in a vertex.
    pub(crate) fn enter(&mut self, _: &Tile, _: Site, _: &Scope) {}

    /// A context in a vertex is about to issue.
    pub(crate) fn before(&mut self, _: &Tile, _: &Issue, _: &Scope, _: &mut Report) {}

    /// It has done so.
    pub(crate) fn after(&mut self, _: &Tile, _: &Issue, _: &Effects, _: &Scope, _: &mut Report) {}

    /// It has faulted instead.
    pub(crate) fn fault(&mut self, _: &Tile, _: &Fault, _: &Scope, _: &mut Report) {}

    /// The vertices of the scope have all ended.
    pub(crate) fn end(&mut self, _: &Tile, _: &Scope, _: &mut Report) {}
}
