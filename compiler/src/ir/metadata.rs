//! Debug information, which is parsed only as far as it is asked for.

/// The number of a metadata node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(pub u32);

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file, as clang names it.
    pub file: std::sync::Arc<str>,
    /// The line, from 1, or 0 if the optimiser lost it.
    pub line: u32,
    /// The column, from 1, or 0.
    pub column: u32,
}

/// The metadata of a module.
#[derive(Debug, Default)]
pub struct Metadata {}

impl Metadata {
    /// The place of a `DILocation` and then those of the calls that it was inlined into, innermost
    /// first. A `DISubprogram` or a global variable's `!dbg` gives the place of its declaration.
    pub fn places(&self, _node: NodeId) -> Vec<Place> {
        todo!()
    }

    /// For the result and then each parameter that a `DISubprogram` declares, whether it is a
    /// vector of halves. ARM's calling convention writes those as integers.
    pub fn half_vectors(&self, _subprogram: NodeId) -> Option<Vec<bool>> {
        todo!()
    }
}
