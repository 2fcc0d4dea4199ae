//! What the debug information says of the source: places, and the types that were declared.

use std::iter::successors;
use std::sync::Arc;

use super::{Metadata, Node, NodeId};

/// How far a chain of nodes is followed, since it may be a circle.
const LONGEST_CHAIN: usize = 1024;

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file, as clang names it.
    pub file: Arc<str>,
    /// The line, from 1, or 0 if the optimiser lost it.
    pub line: u32,
    /// The column, from 1, or 0.
    pub column: u32,
}

impl Metadata {
    /// The place of a `DILocation` and then those of the calls that it was inlined into, innermost
    /// first. A `DISubprogram` or a global variable's `!dbg` gives the place of its declaration.
    pub fn places(&self, node: NodeId) -> Vec<Place> {
        let first = self.node(node).map(|node| node.node("var").unwrap_or(node));
        successors(first, |node| node.node("inlinedAt"))
            .take(LONGEST_CHAIN)
            .filter_map(|node| self.place(node))
            .collect()
    }

    /// The place of a location, or of any declaration that has a `file`.
    pub fn place(&self, node: Node) -> Option<Place> {
        let file = successors(Some(node), |node| node.node("scope"))
            .take(LONGEST_CHAIN)
            .find_map(|node| node.node("file"))?;
        let number = |name| node.integer(name).and_then(|it| it.try_into().ok());
        Some(Place {
            file: self.path(file)?.into(),
            line: number("line").unwrap_or(0),
            column: number("column").unwrap_or(0),
        })
    }

    /// clang cuts an absolute path in two where it parts from the working directory.
    fn path(&self, file: Node) -> Option<String> {
        let name = file.string("filename")?;
        let directory = file.string("directory").unwrap_or_default();
        let working = || {
            let unit = self.named("llvm.dbg.cu")?.items().next()?.node()?;
            unit.node("file")?.string("directory")
        };
        let is_whole = directory.is_empty()
            || name.starts_with('/')
            || working().is_none_or(|working| working == directory);
        Some(if is_whole {
            name
        } else {
            format!("{directory}/{name}")
        })
    }

    /// For the result and then each parameter that a `DISubprogram` declares, whether it is a
    /// vector of halves. ARM's calling convention writes those as integers.
    pub fn half_vectors(&self, subprogram: NodeId) -> Option<Vec<bool>> {
        half_vectors(self.node(subprogram)?.node("type")?)
    }

    /// The same for each type of function that the source points to, and each virtual function.
    pub fn indirect_half_vectors(&self) -> Vec<Vec<bool>> {
        let pointers = self.nodes_of_kind("DIDerivedType").filter(|it| {
            let is_pointer = it.text("tag").is_some_and(|tag| {
                ["pointer", "ptr", "reference"]
                    .iter()
                    .any(|kind| tag.contains(kind))
            });
            is_pointer
                && it
                    .string("name")
                    .is_none_or(|name| name != "__vtbl_ptr_type")
        });
        let virtuals = self
            .nodes_of_kind("DISubprogram")
            .filter(|it| it.text("virtualIndex").is_some());
        let types = pointers.filter_map(|it| it.node("baseType")?.plain_type());
        types
            .chain(virtuals.filter_map(|it| it.node("type")))
            .filter_map(half_vectors)
            .collect()
    }
}

fn half_vectors(function: Node) -> Option<Vec<bool>> {
    let types = function.node("types")?.items();
    Some(
        types
            .map(|ty| ty.node().is_some_and(is_half_vector))
            .collect(),
    )
}

impl Node<'_> {
    /// The name of a declaration, after those of the namespaces, classes and functions around it.
    pub fn qualified_name(self) -> String {
        let scopes = successors(Some(self), |node| node.node("scope")).take(LONGEST_CHAIN);
        let mut names = Vec::from_iter(scopes.filter_map(|it| it.string("name")));
        names.reverse();
        names.join("::")
    }

    /// A type without its `typedef`s and qualifiers, or `None` for `void`.
    pub fn plain_type(self) -> Option<Self> {
        let is_wrapper = |ty: &Self| {
            matches!(
                ty.text("tag"),
                Some(
                    "DW_TAG_typedef"
                        | "DW_TAG_const_type"
                        | "DW_TAG_volatile_type"
                        | "DW_TAG_restrict_type"
                )
            )
        };
        successors(Some(self), |ty| ty.node("baseType"))
            .take(LONGEST_CHAIN)
            .find(|ty| !is_wrapper(ty))
    }
}

fn is_half_vector(ty: Node) -> bool {
    let vector = ty.plain_type().filter(|ty| ty.has_flag("DIFlagVector"));
    let lane = vector.and_then(|vector| vector.node("baseType")?.plain_type());
    lane.is_some_and(|lane| {
        lane.text("encoding") == Some("DW_ATE_float") && lane.integer("size") == Some(16)
    })
}
